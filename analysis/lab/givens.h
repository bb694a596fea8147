#include "analysis/lab/lab.h"
