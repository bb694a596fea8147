#include "analysis/report/writers.h"
