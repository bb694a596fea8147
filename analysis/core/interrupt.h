#include "analysis/core/process.h"
