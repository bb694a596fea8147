#include "analysis/report/publish.h"
