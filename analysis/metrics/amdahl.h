#include "analysis/metrics/formulas.h"
