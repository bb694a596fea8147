#include "analysis/worksheet/worksheet.h"
