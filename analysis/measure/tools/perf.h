#include "analysis/measure/tools/hardware.h"
