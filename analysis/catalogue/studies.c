/* The table of studies, in the order that they run. Each row is a study_NAME of a folder below. */
#include "analysis/measure/study.h"

// clang-format off
#define STUDIES(ROW) \
    ROW(lab) \
    ROW(lab_programs) \
    ROW(profile) \
    ROW(scaling) \
    ROW(mix) \
    ROW(equation) \
    ROW(dvfs) \
    ROW(whatif) \
    ROW(accesses) \
    ROW(loops) \
    ROW(flops) \
    ROW(layout) \
    ROW(branches) \
    ROW(matmul) \
    ROW(intensity) \
    ROW(memcheck) \
    ROW(calls) \
    ROW(trace) \
    ROW(machine) \
    ROW(race) \
    ROW(sweep) \
    ROW(imported) \
    ROW(compare) \
    ROW(scale) \
    ROW(threads) \
    ROW(program)
// clang-format on

#define STUDY_DECLARED(name) extern const study_t study_##name;
STUDIES(STUDY_DECLARED)

#define STUDY_LISTED(name) &study_##name,
static const study_t *const studies[] = {STUDIES(STUDY_LISTED)};

const study_t *study_at(size_t index)
{
    return index < G_N_ELEMENTS(studies) ? studies[index] : NULL;
}
