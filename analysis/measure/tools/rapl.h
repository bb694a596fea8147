#include "analysis/measure/tools/sysfs.h"
