#include "analysis/metrics/rounds.h"
