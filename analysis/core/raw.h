#include "analysis/core/results.h"
