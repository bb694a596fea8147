#include "analysis/core/counts.h"
