#include "analysis/metrics/series.h"
