#include "analysis/core/files.h"
