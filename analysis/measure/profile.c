/* Profiles: by gprof of marked subjects that were built with -pg, by the sampler of all others. */
#include <math.h>
#include <string.h>
#include <sys/gmon_out.h>
#include <unistd.h>

#include "analysis/core/files.h"
#include "analysis/core/machine.h"
#include "analysis/formats/gprof.h"
#include "analysis/measure/measure.h"
#include "analysis/measure/tools/sampler.h"

enum { GPROF_USUAL_HZ = 100 };

/* Past this many times the CPU time that the samples should take, the timer is not ticking. */
static const double patience = 25.0;
static const double spare_share = 1.03; /* aimed for, so that one more round is seldom needed */

/* A bin of gmon.out holds 16 bits, and in the worst case a run's ticks all fall in one. */
static const double ticks_a_run_limit = 60000.0;

typedef struct {
    double units;
    double cpu_s;
    double samples;
    double longest_s;
    bool has_wrapped;
} tally_t;

typedef struct {
    collector_t *collector;
    const subject_t *subjects;
    size_t count;
    unsigned rate_hz;
    double passes;
    tally_t *tallies;
} sampling_t;

static bool keep_file(const char *from, const char *to, guint32 rate_hz, double *samples,
                      GError **error)
{
    g_autofree char *bytes = NULL;
    size_t size = 0;
    if (!g_file_get_contents(from, &bytes, &size, error))
        return false;
    /* The histogram comes first, after one byte for its tag. */
    const size_t header_at = sizeof(struct gmon_hdr) + 1;
    const size_t bins_at = header_at + sizeof(struct gmon_hist_hdr);
    guint32 bins = 0;
    if (size >= bins_at)
        memcpy(&bins, bytes + header_at + offsetof(struct gmon_hist_hdr, hist_size), sizeof bins);
    if (size < bins_at + bins * sizeof(guint16) || bytes[header_at - 1] != GMON_TAG_TIME_HIST)
        return fail_machine(error, "%s was cut short; check the free space in TMPDIR", from);
    memcpy(bytes + header_at + offsetof(struct gmon_hist_hdr, prof_rate), &rate_hz, sizeof rate_hz);
    for (size_t i = 0; i < bins; i++) {
        guint16 ticks;
        memcpy(&ticks, bytes + bins_at + i * sizeof ticks, sizeof ticks);
        *samples += ticks;
    }
    unlink(from);
    return file_write(to, bytes, size, error);
}

/*
 * Take the file PREFIX.PID that a run left in `folder` among its gmon files, and add its ticks to
 * *samples. glibc always writes the usual rate into it; it gets the true one.
 */
static bool gprof_keep_run(const char *folder, const char *prefix, unsigned rate_hz,
                           double *samples, GError **error)
{
    g_auto(GStrv) names = folder_list(folder, error);
    if (!names)
        return false;
    for (char **name = names; *name; name++) {
        if (!g_str_has_prefix(*name, prefix))
            continue;
        g_autofree char *from = g_build_filename(folder, *name, NULL);
        g_autofree char *to = g_strdup_printf("%s/gmon.%u", folder, g_strv_length(names));
        return keep_file(from, to, rate_hz, samples, error);
    }
    return fail_machine(error,
                        "the run left no profile in %s; check the free space in TMPDIR, and that "
                        "it was built with -pg",
                        folder);
}

char *gprof_text(collector_t *collector, const char *program, const char *folder, GError **error)
{
    g_auto(GStrv) names = folder_list(folder, error);
    if (!names || !collector_require(collector, "gprof", error))
        return NULL;
    g_autoptr(GPtrArray) argv = g_ptr_array_new_with_free_func(g_free);
    args_add(argv, ARGS("gprof", "-b", program));
    for (char **name = names; *name; name++) {
        if (g_str_has_prefix(*name, "gmon"))
            g_ptr_array_add(argv, g_strdup(*name));
    }
    g_ptr_array_add(argv, NULL);
    const process_t process = {.argv = (const char *const *)argv->pdata, .cwd = folder};
    g_auto(process_result_t) result = {0};
    return collector_run(collector, &process, &result, error) ? g_steal_pointer(&result.out) : NULL;
}

static const char *gmon_folder(const sampling_t *sampling, size_t index)
{
    return collector_scratch_path(sampling->collector, "gmon-%zu", index);
}

static bool sample_more(const sampling_t *sampling, size_t index, size_t passes, GError **error)
{
    const subject_t *const subject = &sampling->subjects[index];
    const char *const folder = gmon_folder(sampling, index);
    g_auto(launch_t) launch =
        launch_of(sampling->collector, subject, passes * subject->work.whole, NULL);
    g_autofree char *rate = g_strdup_printf("PLAB_GPROF_HZ=%u", sampling->rate_hz);
    g_autoptr(GPtrArray) env = g_ptr_array_new_with_free_func(g_free);
    args_add(env, subject->env);
    args_add(env, ARGS(rate, "GMON_OUT_PREFIX=new"));
    g_ptr_array_add(env, NULL);
    launch.process.env = (const char *const *)env->pdata;
    launch.process.cwd = folder;
    launch.process.pin = !subject->is_unpinned;
    launch.process.cpu = machine_timing_cpu();

    tally_t *const tally = &sampling->tallies[index];
    g_auto(process_result_t) result = {0};
    if (!folder_make(folder, error) ||
        !collector_run(sampling->collector, &launch.process, &result, error))
        return false;
    g_autoptr(json_t) output = launch_output(subject, result.out, error);
    if (!output || !gprof_keep_run(folder, "new", sampling->rate_hz, &tally->samples, error))
        return false;
    const double units = launch_units(output, launch.units);
    const double cpu_s = json_get_number(json_object_get(output, "region"), "cpu_s");
    tally->units += units;
    tally->cpu_s += cpu_s;
    tally->longest_s = fmax(tally->longest_s, cpu_s);
    tally->has_wrapped |= units * subject->work.calls > G_MAXUINT32;
    return true;
}

static void start_again(sampling_t *sampling, unsigned rate_hz)
{
    sampling->rate_hz = rate_hz;
    sampling->passes = 0.0;
    for (size_t i = 0; i < sampling->count; i++) {
        sampling->tallies[i] = (tally_t){0};
        folder_remove(gmon_folder(sampling, i));
    }
}

static size_t passes_still_needed(const sampling_t *sampling, const tally_t *total, double samples)
{
    /* A handful of samples is no guide to their rate; the CPU time gives its upper limit. */
    const double so_far =
        total->samples >= 20.0 ? total->samples : total->cpu_s * sampling->rate_hz;
    const double needed =
        (spare_share * samples - total->samples) * sampling->passes / fmax(so_far, 1e-6);
    /* The first passes are slowed by cold caches: do not trust them for more than a 200-fold. */
    const double trusted = 200.0 * sampling->passes;
    const double fitting =
        sampling->passes * ticks_a_run_limit / 2 / (total->cpu_s * sampling->rate_hz);
    return (size_t)fmax(fmin(ceil(needed), fmin(trusted, fitting)), 1.0);
}

static bool sample(sampling_t *sampling, size_t samples, GError **error)
{
    for (size_t passes = 1;;) {
        tally_t total = {0};
        for (size_t i = 0; i < sampling->count; i++) {
            if (!sample_more(sampling, i, passes, error))
                return false;
            total.cpu_s += sampling->tallies[i].cpu_s;
            total.samples += sampling->tallies[i].samples;
            total.longest_s = fmax(total.longest_s, sampling->tallies[i].longest_s);
        }
        sampling->passes += (double)passes;
        if (sampling->rate_hz > GPROF_USUAL_HZ &&
            total.longest_s * sampling->rate_hz > ticks_a_run_limit) {
            start_again(sampling, GPROF_USUAL_HZ);
            passes = 1;
            continue;
        }
        if (total.samples >= (double)samples)
            return true;
        if (total.cpu_s * sampling->rate_hz > patience * fmax(total.samples, 20.0))
            return fail_unavailable(
                error,
                "gprof took %.0f samples in %.1f s of CPU time, so this system does not deliver "
                "its profiling timer (WSL 1 and some sandboxes do not); use another kernel",
                total.samples, total.cpu_s);
        passes = passes_still_needed(sampling, &total, (double)samples);
    }
}

static bool save(const sampling_t *sampling, size_t index, GError **error)
{
    const subject_t *const subject = &sampling->subjects[index];
    const tally_t *const tally = &sampling->tallies[index];
    g_autofree char *text =
        gprof_text(sampling->collector, subject->argv[0], gmon_folder(sampling, index), error);
    g_autofree char *name = g_strconcat(subject->name, ".gprof", NULL);
    if (!text || !collector_save_text(sampling->collector, name, text, error))
        return false;
    g_autoptr(GError) cause = NULL;
    g_autoptr(arena_t) arena = arena_new();
    const gprof_t *const profile = gprof_parse(arena, text, &cause);
    if (!profile)
        return fail_machine(error, "gprof's output cannot be read (%s); use GNU binutils' gprof",
                            cause->message);
    json_object_update_new(
        subject_part(sampling->collector, subject, "gprof", NULL, (size_t)tally->units),
        json_pack("{s:f, s:f, s:i, s:b}", "cpu_s", tally->cpu_s, "samples", tally->samples,
                  "rate_hz", (int)sampling->rate_hz, "calls_wrapped", tally->has_wrapped));
    return true;
}

/* A subject's share of the samples depends on the others, so its key names them all. */
static char *profile_key(collector_t *collector, const subject_t *subjects, size_t count,
                         size_t index)
{
    GString *const key = g_string_new(NULL);
    g_string_printf(key, "gprof %zu", index);
    for (size_t i = 0; i < count; i++) {
        g_auto(launch_t) launch = launch_of(collector, &subjects[i], 0, NULL);
        g_autofree char *one = launch_key(&launch);
        g_string_append(key, one);
    }
    return g_string_free(key, false);
}

static bool recall(collector_t *collector, const subject_t *subjects, size_t count, size_t samples)
{
    for (size_t i = 0; i < count; i++) {
        g_autofree char *key = profile_key(collector, subjects, count, i);
        if (!(json_get_number(subject_remembered(collector, key), "samples") >= (double)samples) ||
            !subject_recall(collector, &subjects[i], "gprof", key, ARGS(".gprof")))
            return false;
    }
    return true;
}

static bool profile_by_gprof(collector_t *collector, const subject_t *subjects, size_t count,
                             size_t samples, GError **error)
{
    if (!collector_require(collector, "gprof", error))
        return false;
    if (recall(collector, subjects, count, samples))
        return true;
    collector_progress(collector, "running until gprof has %zu samples", samples);
    g_autofree tally_t *tallies = g_new(tally_t, count);
    sampling_t sampling = {
        .collector = collector, .subjects = subjects, .count = count, .tallies = tallies};
    start_again(&sampling,
                (unsigned)config_size(collector_config(collector), "profile", "rate_hz"));
    if (!sample(&sampling, samples, error))
        return false;
    g_autoptr(json_t) terms = json_pack("{s:I}", "samples", (json_int_t)samples);
    for (size_t i = 0; i < count; i++) {
        if (!save(&sampling, i, error))
            return false;
        g_autofree char *key = profile_key(collector, subjects, count, i);
        subject_remember(collector, &subjects[i], "gprof", key, terms);
    }
    return true;
}

/* Work that comes in units is done in one long run, so that little of it is cold. */
static bool profile_by_sampler(collector_t *collector, const subject_t *subject, size_t samples,
                               GError **error)
{
    size_t units = 0;
    if (subject->work.flag && !measure_units(collector, subject, subject->sampled_s, &units, error))
        return false;
    collector_progress(collector, "sampling %s", subject->name);
    g_auto(launch_t) launch = launch_of(collector, subject, units, NULL);
    const sampler_job_t job = {.name = subject->name,
                               .process = launch.process,
                               .samples = samples,
                               .budget_s = subject->sampled_s,
                               .listed = subject->listed};
    g_auto(process_result_t) result = {0};
    const bool is_sampled = sampler_run(collector, &job, &result, error);
    subject_note_run(collector, subject, "sampled", &result);
    if (!is_sampled)
        return false;
    /* The trainer rounds its units down to whole passes, and says so. */
    g_autoptr(json_t) output = launch_output(subject, result.out, NULL);
    subject_part(collector, subject, "sampler", NULL, (size_t)launch_units(output, launch.units));
    return true;
}

bool measure_profile(collector_t *collector, const subject_t *subjects, size_t count,
                     size_t samples, GError **error)
{
    if (count > 0 && subjects->is_for_gprof)
        return profile_by_gprof(collector, subjects, count, samples, error);
    for (size_t i = 0; i < count; i++) {
        if (!profile_by_sampler(collector, &subjects[i], samples, error))
            return false;
    }
    return true;
}
