#include "analysis/core/machine.h"
