#include "analysis/core/subject.h"
