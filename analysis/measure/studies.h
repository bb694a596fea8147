#include "analysis/measure/study.h"

extern const study_t study_race, study_dvfs, study_accesses, study_lab_programs;
