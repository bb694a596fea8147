/* studies.h: the list of studies, for the folders above this one to pass down. */
#pragma once

#include "analysis/measure/study.h"

/* Of study_t, in the order that they run. It lasts as long as the program. */
const GPtrArray *all_studies(void);
