#include "analysis/measure/tools/valgrind.h"
