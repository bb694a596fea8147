#include <math.h>

#include "analysis/course/sections.h"
#include "analysis/metrics/formulas.h"
#include "analysis/worksheet/profile_present.h"
#include "analysis/worksheet/scaling_present.h"

/* Each level's profile of each workload, and last that of all together; NULL if not there. */
typedef const input_profile_t *profiles_t[LEVEL_UNKNOWN][WORKLOAD_COUNT + 1];

static void sort_profiles(const import_t *import, profiles_t profiles)
{
    for (guint i = 0; i < import->inputs->profiles->len; i++) {
        const input_profile_t *const input =
            &g_array_index(import->inputs->profiles, input_profile_t, i);
        const file_hints_t hints = file_hints(input->file);
        if (hints.level == LEVEL_UNKNOWN)
            course_note(import->notes, NOTE_UNUSED, input->file,
                        "a profile does not state its build; start its name with baseline or "
                        "optimized");
        else if (profiles[hints.level][hints.workload])
            course_note(import->notes, NOTE_DUPLICATED, input->file,
                        "a second profile of the run in %s, which is used",
                        profiles[hints.level][hints.workload]->file);
        else
            profiles[hints.level][hints.workload] = input;
    }
}

static void show_shares(const import_t *import, profiles_t profiles)
{
    g_autoptr(GArray) runs = g_array_new(false, false, sizeof(gprof_run_t));
    for (level_t level = 0; level < LEVEL_UNKNOWN; level++) {
        const guint before = runs->len;
        /* The workloads are in the profile of all, and must not count twice. */
        for (size_t i = profiles[level][WORKLOAD_COUNT] ? WORKLOAD_COUNT : 0; i <= WORKLOAD_COUNT;
             i++) {
            if (!profiles[level][i])
                continue;
            const gprof_run_t run = {build_names[build_of(level, true)],
                                     i < WORKLOAD_COUNT ? workload_names[i] : "all",
                                     profiles[level][i]->profile, NAN, NAN};
            g_array_append_val(runs, run);
        }
        if (runs->len == before)
            course_note(import->notes, NOTE_MISSING,
                        level == LEVEL_O0 ? "baseline.gprof" : "optimized.gprof",
                        "no profile of the %s build", build_names[build_of(level, true)]);
    }
    if (runs->len > 0) {
        profile_present(import->report, runs, import->config, SOURCE_IMPORTED);
        return;
    }
    import_show_gap(import, "W1", "Profile at -O0", "`baseline.gprof`");
    import_show_gap(import, "W7", "Profile at -O3", "`optimized.gprof`");
}

static const char *hottest_called(const input_profile_t *input)
{
    for (guint i = 0; input && i < input->profile->functions->len; i++) {
        const gprof_function_t *const row =
            &g_array_index(input->profile->functions, gprof_function_t, i);
        if (row->calls > 0)
            return row->name;
    }
    return NULL;
}

/* One function's time a call, unless so few samples hit it that the time would be their period. */
static double sampled_time_s(const import_t *import, const input_profile_t *input, const char *name)
{
    const gprof_function_t *const row = input && name ? gprof_find(input->profile, name) : NULL;
    if (!row)
        return NAN;
    const size_t least = config_size(import->config, "import", "least_samples");
    if (gprof_samples(input->profile, row->self_s) >= (double)least)
        return ratio(row->self_s, row->calls);
    course_note(import->notes, NOTE_UNUSED, input->file,
                "fewer than %zu samples hit %.60s: too few to give its time a call", least, name);
    return NAN;
}

static bool can_compare(const scaling_point_t points[WORKLOAD_COUNT])
{
    size_t known = 0;
    for (size_t i = 0; i < WORKLOAD_COUNT; i++)
        known += points[i].time_per_call_s > 0;
    return points[0].time_per_call_s > 0 && known >= 2;
}

static void show_scaling(const import_t *import, const input_profile_t *const *profiles)
{
    const input_profile_t *const whole = profiles[WORKLOAD_COUNT];
    const char *const function = hottest_called(whole ? whole : profiles[0]);
    scaling_point_t points[WORKLOAD_COUNT];
    for (size_t i = 0; i < WORKLOAD_COUNT; i++) {
        points[i] =
            (scaling_point_t){function, workload_names[i], .calls = NAN,
                              .time_per_call_s = sampled_time_s(import, profiles[i], function)};
        import_shape(import, i, &points[i].inputs, &points[i].outputs);
    }
    const bool is_sampled = can_compare(points);
    const runs_t *const runs = &import->runs;
    const build_t build = runs_has_build(runs, BUILD_O3) ? BUILD_O3 : BUILD_O3_PG;
    for (size_t i = 0; i < WORKLOAD_COUNT && !is_sampled; i++) {
        points[i].function = "training step";
        points[i].time_per_call_s = ratio(runs_number(runs, build, i, COUNTERS_PE, FIELD_TIME_S),
                                          runs_number(runs, build, i, COUNTERS_PE, FIELD_INPUTS));
    }
    if (!can_compare(points)) {
        import_show_gap(import, "W9", "O(mn)",
                        "-O3 runs of mnist and another workload, in `optimized-pe.csv` or as "
                        "profiles such as `optimized-mnist.gprof`");
        return;
    }
    section_t *const section =
        scaling_present(import->report, points, WORKLOAD_COUNT, import->config, SOURCE_IMPORTED)
            .section;
    if (!is_sampled)
        section_warning(section,
                        "The files do not time one function on each workload, so this is the "
                        "whole training step: the %s build's run time over its training inputs. "
                        "Profiles such as `optimized-mnist.gprof` would give the hottest function.",
                        build_names[build]);
}

void import_show_profiles(const import_t *import)
{
    profiles_t profiles = {0};
    sort_profiles(import, profiles);
    show_shares(import, profiles);
    show_scaling(import, profiles[LEVEL_O3]);
}
