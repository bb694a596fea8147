#include "analysis/measure/study.h"
