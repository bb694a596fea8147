/* Profiles: by gprof of marked subjects that were built with -pg, by the sampler of all others. */
#include <sys/gmon_out.h>

#include "analysis/formats/gprof.h"
#include "analysis/measure/tools/sampler.h"

enum { GPROF_USUAL_HZ = 100 };

/* Past this many times the CPU time that the samples should take, the timer is not ticking. */
static const double patience = 25.0;
static const double spare_share = 1.03; /* aimed for, so that one more round is seldom needed */

/* A bin of gmon.out holds 16 bits, and in the worst case a run's ticks all fall in one. */
static const double ticks_a_run_limit = 60000.0;

/* One subject's runs so far. */
typedef struct {
    const subject_t *subject;
    const char *folder; /* of their gmon files */
    double units;
    double cpu_s;
    double samples;
    double longest_s;
    bool has_wrapped;
} tally_t;

/* Add a file's ticks to the tally. glibc always writes the usual rate; it gets the true one. */
static bool keep_file(tally_t *tally, const char *from, const char *to, guint32 rate_hz,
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
        tally->samples += ticks;
    }
    unlink(from);
    return file_write(to, bytes, size, error);
}

/* The run leaves new.PID in the folder, which then joins the gmon files there. */
static bool sample_more(collector_t *collector, tally_t *tally, size_t passes, unsigned rate_hz,
                        GError **error)
{
    const subject_t *const subject = tally->subject;
    g_auto(launch_t) launch = launch_of(collector, subject, passes * subject->work.whole, NULL);
    arena_t *const arena = launch.arena;
    launch.process.env =
        ARGS_JOINED(arena, subject->env,
                    ARGS(arena_format(arena, "PLAB_GPROF_HZ=%u", rate_hz), "GMON_OUT_PREFIX=new"));
    launch.process.cwd = tally->folder;
    if (!subject->is_unpinned)
        launch_pin(&launch);
    if (!folder_make(tally->folder, error) || !launch_run(&launch, error))
        return false;
    g_autoptr(json_t) output = launch_output(subject, launch.result.out, error);
    g_auto(GStrv) names = output ? folder_list(tally->folder, error) : NULL;
    if (!names)
        return false;
    const double units = launch_units(output, launch.units);
    const double cpu_s = json_get_number(output, "region", "cpu_s");
    tally->units += units;
    tally->cpu_s += cpu_s;
    tally->longest_s = fmax(tally->longest_s, cpu_s);
    tally->has_wrapped |= units * subject->work.calls > G_MAXUINT32;
    const char *const kept = arena_format(arena, "%s/gmon.%u", tally->folder, g_strv_length(names));
    EACH (const char, name, names) {
        if (g_str_has_prefix(name, "new"))
            return keep_file(tally, arena_path(arena, tally->folder, name), kept, rate_hz, error);
    }
    return fail_machine(error,
                        "the run left no profile in %s; check the free space in TMPDIR, and that "
                        "it was built with -pg",
                        tally->folder);
}

char *gprof_text(collector_t *collector, const char *program, const char *folder, GError **error)
{
    g_auto(GStrv) names = folder_list(folder, error);
    if (!names || !collector_require(collector, "gprof", error))
        return NULL;
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    EACH (char, name, names) {
        if (g_str_has_prefix(name, "gmon"))
            g_ptr_array_add(files, name);
    }
    const process_t process = {
        .argv = ARGS_JOINED(collector->arena, ARGS("gprof", "-b", program), texts_ended(files)),
        .cwd = folder};
    return collector_output(collector, &process, error);
}

static bool save(collector_t *collector, const tally_t *tally, unsigned rate_hz, GError **error)
{
    const subject_t *const subject = tally->subject;
    g_autofree char *text = gprof_text(collector, subject->argv[0], tally->folder, error);
    const char *const name = collector_format(collector, "%s.gprof", subject->name);
    if (!text || !collector_save_text(collector, name, text, error))
        return false;
    g_autoptr(GError) cause = NULL;
    g_autoptr(arena_t) arena = arena_new();
    if (!gprof_parse(arena, text, &cause))
        return fail_machine(error, "gprof's output cannot be read (%s); use GNU binutils' gprof",
                            cause->message);
    json_object_update_new(subject_part(collector, subject, "gprof", NULL, (size_t)tally->units),
                           json_pack("{s:f, s:f, s:i, s:b}", "cpu_s", tally->cpu_s, "samples",
                                     tally->samples, "rate_hz", (int)rate_hz, "calls_wrapped",
                                     tally->has_wrapped));
    return true;
}

/* `total` is of all subjects, over `passes`. */
static size_t passes_still_needed(const tally_t *total, double passes, unsigned rate_hz,
                                  double samples)
{
    /* A handful of samples is no guide to their rate; the CPU time gives its upper limit. */
    const double so_far = total->samples >= 20.0 ? total->samples : total->cpu_s * rate_hz;
    const double needed = (spare_share * samples - total->samples) * passes / fmax(so_far, 1e-6);
    /* The first passes are slowed by cold caches: do not trust them for more than a 200-fold. */
    const double trusted = 200.0 * passes;
    const double fitting = passes * ticks_a_run_limit / 2 / (total->cpu_s * rate_hz);
    return (size_t)fmax(fmin(ceil(needed), fmin(trusted, fitting)), 1.0);
}

/* A run that is too long for this rate makes all start again, at the usual one. */
static bool sample_at(const task_t *task, unsigned rate_hz, GError **error)
{
    g_autoptr(GArray) tallies = g_array_new(false, false, sizeof(tally_t));
    for (size_t i = 0; i < task->count; i++) {
        const char *const folder = collector_scratch_path(task->collector, "gmon-%zu", i);
        APPEND(tallies, tally_t, &task->subjects[i], .folder = folder);
        folder_remove(folder);
    }
    const double samples = (double)task->step->samples;
    for (size_t passes = 1, passes_done = 0;;) {
        tally_t total = {0};
        EACH (tally_t, tally, tallies) {
            if (!sample_more(task->collector, tally, passes, rate_hz, error))
                return false;
            total.cpu_s += tally->cpu_s;
            total.samples += tally->samples;
            total.longest_s = fmax(total.longest_s, tally->longest_s);
        }
        passes_done += passes;
        if (rate_hz > GPROF_USUAL_HZ && total.longest_s * rate_hz > ticks_a_run_limit)
            return sample_at(task, GPROF_USUAL_HZ, error);
        if (total.samples >= samples)
            break;
        if (total.cpu_s * rate_hz > patience * fmax(total.samples, 20.0))
            return fail_unavailable(
                error,
                "gprof took %.0f samples in %.1f s of CPU time, so this system does not deliver "
                "its profiling timer (WSL 1 and some sandboxes do not); use another kernel",
                total.samples, total.cpu_s);
        passes = passes_still_needed(&total, (double)passes_done, rate_hz, samples);
    }
    EACH (const tally_t, tally, tallies) {
        if (!save(task->collector, tally, rate_hz, error))
            return false;
    }
    return true;
}

/* A subject's share of the samples depends on the others, so its key names them all. */
static const reusable_t *reusable_profile(const task_t *task, size_t index)
{
    arena_t *const arena = task->plan->arena;
    static const char *const endings[] = {".gprof", NULL};
    GString *const key = arena_string(arena);
    g_string_printf(key, "gprof %zu", index);
    for (size_t i = 0; i < task->count; i++) {
        g_auto(launch_t) launch = launch_of(task->collector, &task->subjects[i], 0, NULL);
        g_string_append(key, launch_key(&launch));
    }
    json_t *const terms = json_pack("{s:I}", "samples", (json_int_t)task->step->samples);
    return ARENA_MAKE(arena, reusable_t, "gprof", key->str, json_keep(arena, terms), endings);
}

static bool profile_by_gprof(const task_t *task, GError **error)
{
    collector_t *const collector = task->collector;
    if (!collector_require(collector, "gprof", error))
        return false;
    bool is_known = true;
    for (size_t i = 0; i < task->count && is_known; i++)
        is_known = subject_recall(collector, &task->subjects[i], reusable_profile(task, i));
    if (is_known)
        return true;
    collector_progress(collector, "running until gprof has %zu samples", task->step->samples);
    if (!sample_at(task, (unsigned)config_size(collector->config, "profile", "rate_hz"), error))
        return false;
    for (size_t i = 0; i < task->count; i++)
        subject_remember(collector, &task->subjects[i], reusable_profile(task, i));
    return true;
}

/* Work that comes in units is done in one long run, so that little of it is cold. */
bool measure_samples(collector_t *collector, const subject_t *subject, size_t samples,
                     GError **error)
{
    size_t units = 0;
    if (subject->work.flag && !measure_units(collector, subject, subject->sampled_s, &units, error))
        return false;
    collector_progress(collector, "sampling %s", subject->name);
    g_auto(launch_t) launch = launch_of(collector, subject, units, NULL);
    const bool is_sampled = sampler_run(&launch, samples, error);
    launch_note_ending(&launch, "sampled");
    if (!is_sampled)
        return false;
    /* The trainer rounds its units down to whole passes, and says so. */
    g_autoptr(json_t) output = launch_output(subject, launch.result.out, NULL);
    subject_part(collector, subject, "sampler", NULL, (size_t)launch_units(output, launch.units));
    return true;
}

static bool profile_by_sampler(const task_t *task, const subject_t *subject, GError **error)
{
    return measure_samples(task->collector, subject, task->step->samples, error);
}

bool measure_profile(const task_t *task, GError **error)
{
    return task->subjects->is_for_gprof ? profile_by_gprof(task, error)
                                        : task_each(task, JOB_ALONE, profile_by_sampler, error);
}
