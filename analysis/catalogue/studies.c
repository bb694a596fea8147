/*
 * The table of studies, in the order that they run. Each row is a study_NAME of a folder below, and
 * the seconds that it typically takes, to tell the time left: 0 where the user's programs decide.
 */
#include "analysis/measure/study.h"

// clang-format off
#define STUDIES(ROW) \
    ROW(lab, 0) \
    ROW(lab_programs, 0) \
    ROW(profile, 3) \
    ROW(scaling, 5) \
    ROW(mix, 3) \
    ROW(equation, 8) \
    ROW(dvfs, 1) \
    ROW(whatif, 3) \
    ROW(accesses, 1) \
    ROW(loops, 1) \
    ROW(flops, 1) \
    ROW(layout, 1) \
    ROW(branches, 1) \
    ROW(matmul, 14) \
    ROW(intensity, 7) \
    ROW(memcheck, 2) \
    ROW(calls, 3) \
    ROW(trace, 1) \
    ROW(machine, 2) \
    ROW(race, 0) \
    ROW(sweep, 0) \
    ROW(imported, 0) \
    ROW(compare, 0) \
    ROW(scale, 0) \
    ROW(threads, 0) \
    ROW(program, 0)
// clang-format on

#define STUDY_DECLARED(name, typical_s) extern const study_t study_##name;
STUDIES(STUDY_DECLARED)

#define STUDY_LISTED(name, typical_s) &study_##name,
static const study_t *const studies[] = {STUDIES(STUDY_LISTED)};

const study_t *study_at(size_t index)
{
    return index < G_N_ELEMENTS(studies) ? studies[index] : NULL;
}

double study_typical_s(const study_t *study)
{
#define STUDY_SECONDS(name, typical_s) typical_s,
    static const double seconds[] = {STUDIES(STUDY_SECONDS)};
    for (size_t i = 0; i < G_N_ELEMENTS(studies); i++) {
        if (studies[i] == study)
            return seconds[i];
    }
    return 0.0;
}
