#include "analysis/studies/valgrind_view.h"
