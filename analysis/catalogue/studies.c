#include "analysis/catalogue/studies.h"

/* Each is a study_NAME of a folder below. */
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

static void *list_studies(void *unused G_GNUC_UNUSED)
{
    GPtrArray *const studies = g_ptr_array_new();
#define STUDY_ADDED(name) g_ptr_array_add(studies, (void *)&study_##name);
    STUDIES(STUDY_ADDED)
    return studies;
}

const GPtrArray *all_studies(void)
{
    static GOnce once = G_ONCE_INIT;
    return g_once(&once, list_studies, NULL);
}
