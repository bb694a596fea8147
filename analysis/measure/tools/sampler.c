#include "analysis/measure/tools/sampler.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "analysis/core/files.h"
#include "analysis/measure/tools/sampler_log.h"
#include "analysis/metrics/profile.h"

/* The first run is shown alone if a function's share in it is that far from the later runs'. */
#define OTHER_WORK_SHARE 0.2
#define OTHER_WORK_SIGMAS 4.0
#define SERIAL_DOUBT 0.15 /* of the CPU time: with its bounds further apart, that is unknown */
#define TICKS_NEED_BURSTS_S 0.02 /* shorter ones keep step with the tick */
enum {
    RUN_LIMIT = 200,
    LEAST_FIRST_SAMPLES = 20, /* for the normal approximation */
};

/* Some runs, added up. */
typedef struct {
    stack_tally_t tally;
    sampled_run_t run;
    double own_s; /* the sampler's */
    double bursts;
} sum_t;

typedef struct {
    collector_t *collector;
    const sampler_job_t *job;
    const char *library; /* as the loader is given it */
    log_file_t *log;
    sum_t first;
    sum_t all;
    unsigned troubles;
} sampling_t;

/* LD_PRELOAD is split at spaces and colons, and has no escape for them. */
static const char *preloadable(collector_t *collector, const char *name, const char *library,
                               GError **error)
{
    if (!g_file_test(library, G_FILE_TEST_IS_REGULAR)) {
        g_set_error(error, PLAB_ERROR, PLAB_ERROR_UNAVAILABLE, "%s is missing; run `make`",
                    library);
        return NULL;
    }
    if (!strpbrk(library, " :"))
        return library;
    const char *const link = collector_scratch_path(collector, "%s.sampler.so", name);
    if (!strpbrk(link, " :") && (symlink(library, link) == 0 || errno == EEXIST))
        return link;
    g_set_error(error, PLAB_ERROR, PLAB_ERROR_UNAVAILABLE,
                "the loader cannot preload %s from a path with a space or a colon; set TMPDIR to a "
                "folder without either",
                library);
    return NULL;
}

static void prepend_to_variable(GPtrArray *env, const process_t *process, const char *name,
                                const char *value)
{
    const char *const own = g_environ_getenv((char **)process->env, name);
    const char *const before = own ? own : g_getenv(name);
    g_ptr_array_add(env, g_strdup_printf("%s=%s%s%s", name, value, before && *before ? ":" : "",
                                         before ? before : ""));
}

static GPtrArray *environment(const sampling_t *sampling, const char *log_path)
{
    GPtrArray *const env = g_ptr_array_new_with_free_func(g_free);
    args_add(env, sampling->job->process.env);
    g_ptr_array_add(env, g_strconcat(SAMPLER_LOG_VARIABLE "=", log_path, NULL));
    prepend_to_variable(env, &sampling->job->process, "LD_PRELOAD", sampling->library);
    /* Or a sanitized program would refuse to start after another library. */
    prepend_to_variable(env, &sampling->job->process, "ASAN_OPTIONS", "verify_asan_link_order=0");
    g_ptr_array_add(env, NULL);
    return env;
}

/* The kernel's figure for a child starts from its parent's size; the sampler's needs an exit(). */
static double peak_bytes(const process_result_t *result, const sampler_totals_t *totals)
{
    struct rusage own = {0};
    getrusage(RUSAGE_SELF, &own);
    if (result->peak_bytes > 1024.0 * (double)own.ru_maxrss)
        return result->peak_bytes;
    return totals->peak_kib ? 1024.0 * (double)totals->peak_kib : NAN;
}

static void add_run(sum_t *sum, const sampler_log_t *log, const process_result_t *result)
{
    const sampler_totals_t *const totals = &log->totals;
    sampled_run_t *const run = &sum->run;
    stack_tally_add(&sum->tally, log);
    run->runs++;
    run->elapsed_s += result->elapsed_s;
    run->user_s += result->user_s;
    run->system_s += result->system_s;
    run->queued_s += 1e-9 * (double)totals->queued_ns;
    if (totals->regions)
        run->region_s = fmax(run->region_s, 0.0) + 1e-9 * (double)totals->region_ns;
    run->peak_bytes = fmax(run->peak_bytes, peak_bytes(result, totals));
    run->threads = fmax(run->threads, (double)totals->most_threads);
    sum->own_s += 1e-9 * (double)totals->own_ns;
    sum->bursts += (double)totals->bursts;
}

static const char *describe_trouble(const sampling_t *sampling)
{
    if (sampling->troubles & SAMPLER_OLD_LIBC)
        return "the sampler needs glibc 2.35 or later";
    if (sampling->troubles & SAMPLER_THREAD_SANITIZER)
        return "ThreadSanitizer holds the sampler's signal back, and takes most of the time "
               "itself; build the program without -fsanitize=thread";
    if (sampling->troubles & SAMPLER_SIGNAL_TAKEN)
        return "the program uses SIGURG, the sampler's signal, so sampling stopped when it took it";
    if (sampling->troubles & SAMPLER_NO_TIMER)
        return "a thread got no CPU timer: there were over 4096, `ulimit -i` is too low, or this "
               "system has none";
    if (sampling->troubles & SAMPLER_LOG_FULL)
        return "the log of samples filled up; give the program a smaller input";
    if (sampling->log->copy->options.skips_callers)
        return "reading its call stack crashed the program, whose unwind tables must be wrong, so "
               "it was run again and callers are not known";
    if (sampling->log->copy->options.uses_ticks)
        return "the sampler's signal broke off a system call that cannot be resumed, so the "
               "program was run again and sampled only at the kernel's ticks";
    return "";
}

/* A run that the sampler may have disturbed does not count, and is made again with more care. */
static bool run_once(sampling_t *sampling, const process_t *process, process_result_t *result,
                     GError **error)
{
    const sampler_totals_t *const totals = &sampling->log->copy->totals;
    sampler_options_t *const options = &sampling->log->copy->options;
    if (!log_file_reset(sampling->log, error))
        return false;
    g_autoptr(GError) failure = NULL;
    collector_run(sampling->collector, process, result, &failure);
    log_file_read(sampling->log);
    const sampler_options_t before = *options;
    options->skips_callers |= totals->walking && result->exit_status != 0 && !result->timed_out;
    options->uses_ticks |= (totals->troubles & SAMPLER_INTERRUPTED) != 0;
    if (memcmp(&before, options, sizeof before) != 0 &&
        !error_is(failure, PLAB_ERROR_INTERRUPTED)) {
        process_result_clear(result);
        return run_once(sampling, process, result, error);
    }
    if (failure) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    sampling->troubles |= totals->troubles;
    return totals->images ||
           fail_unavailable(error,
                            "%s did not load the sampler, as a static, set-user-ID or 32-bit "
                            "program does not; link it without -static",
                            process->argv[0]);
}

static bool wants_more(const sampling_t *sampling)
{
    const sampled_run_t *const run = &sampling->all.run;
    const double samples = sampling->all.tally.samples;
    return samples < (double)sampling->job->samples && run->runs < RUN_LIMIT &&
           run->elapsed_s * (run->runs + 1) / run->runs <= sampling->job->budget_s &&
           !(sampling->troubles && samples == 0.0);
}

static bool run_enough(sampling_t *sampling, const process_t *process, process_result_t *first,
                       GError **error)
{
    if (!run_once(sampling, process, first, error))
        return false;
    add_run(&sampling->first, sampling->log->copy, first);
    add_run(&sampling->all, sampling->log->copy, first);
    while (first->exit_status >= 0 && wants_more(sampling)) {
        g_auto(process_result_t) result = {0};
        if (!run_once(sampling, process, &result, error))
            return false;
        /* Such as one that finds its own output in the way: that is other work. */
        if (result.exit_status != first->exit_status)
            break;
        add_run(&sampling->all, sampling->log->copy, &result);
    }
    const sum_t *const all = &sampling->all;
    if (sampling->log->copy->options.uses_ticks &&
        all->run.user_s + all->run.system_s < TICKS_NEED_BURSTS_S * all->bursts)
        return fail_unavailable(error, "%s, which misjudge work in such short bursts as it does",
                                describe_trouble(sampling));
    return all->tally.samples > 0.0 || !sampling->troubles ||
           fail_unavailable(error, "%s", describe_trouble(sampling));
}

/* The test of two proportions, for each function. `all` includes `first`. */
static bool does_other_work(const profile_t *first, const profile_t *all)
{
    const double later_samples = all->samples - first->samples;
    if (first->samples < LEAST_FIRST_SAMPLES || later_samples == 0.0)
        return false;
    EACH (const profile_row_t, row, all->rows[BY_FUNCTION]) {
        const profile_row_t *const early = profile_row_at(first, BY_FUNCTION, &row->place);
        const double share = row->self / all->total;
        const double first_share = early ? early->self / first->total : 0.0;
        const double gap = fabs(first_share - share) * all->samples / later_samples;
        const double sigma =
            sqrt(share * (1.0 - share) * (1.0 / first->samples + 1.0 / later_samples));
        if (gap > OTHER_WORK_SHARE && gap > OTHER_WORK_SIGMAS * sigma)
            return true;
    }
    return false;
}

static json_t *run_json(const sampling_t *sampling, const sum_t *sum)
{
    const sampled_run_t *const run = &sum->run;
    const stack_tally_t *const tally = &sum->tally;
    const double serial_share = (tally->least_serial_s + tally->most_serial_s) / 2 / tally->seconds;
    const bool is_known =
        tally->most_serial_s - tally->least_serial_s <= SERIAL_DOUBT * tally->seconds;
    const double serial_s = is_known ? serial_share * (tally->seconds + tally->rounding_s) : NAN;
    return json_pack("{s:f, s:f, s:f, s:f, s:f, s:o, s:o, s:o, s:f, s:I, s:b, s:s}", "runs",
                     run->runs, "elapsed_s", run->elapsed_s, "user_s", run->user_s, "system_s",
                     run->system_s, "queued_s", run->queued_s, "region_s",
                     json_measure(run->region_s), "serial_s", json_measure(serial_s), "peak_bytes",
                     json_measure(run->peak_bytes), "threads", run->threads, "workers",
                     (json_int_t)tally->workers, "is_first_alone", sum == &sampling->first,
                     "trouble", describe_trouble(sampling));
}

/* Starting and ending a process, and any that did not load the sampler: never dropped. */
static void add_unsampled(const sum_t *sum, double sampled_s, places_t *places, json_t *stacks)
{
    const double missing_s = sum->run.user_s + sum->run.system_s - sum->own_s - sampled_s;
    if (!isnan(sum->run.region_s) || missing_s < 1e-6)
        return;
    json_t *const row = json_pack("[i, f]", 0, missing_s);
    json_array_extend(row, (json_t *)places_nowhere(places, NOT_SAMPLED));
    json_array_append_new(stacks, row);
}

/* Makes `stacks` those of `json`. */
static const profile_t *profile_with(arena_t *arena, json_t *json, json_t *stacks, GError **error)
{
    json_object_set(json, "stacks", stacks);
    const recording_t *const recording = recording_read(arena, json, error);
    return recording ? profile_of_recording(arena, recording) : NULL;
}

static bool save(const sampling_t *sampling, GError **error)
{
    collector_t *const collector = sampling->collector;
    g_autoptr(arena_t) arena = arena_new();
    g_autoptr(places_t) places = places_new();
    if (sampling->job->process.wrapper)
        places_confine(places, sampling->job->process.cwd);
    const char *const *const objects =
        log_file_objects(arena, sampling->log, sampling->library, places);
    g_autoptr(json_t) first_stacks = stack_tally_json(&sampling->first.tally, objects, places);
    g_autoptr(json_t) all_stacks = stack_tally_json(&sampling->all.tally, objects, places);
    g_autoptr(json_t) json = places_to_json(places, collector, error);
    const profile_t *const first = json ? profile_with(arena, json, first_stacks, error) : NULL;
    const profile_t *profile = first ? profile_with(arena, json, all_stacks, error) : NULL;
    if (!profile)
        return false;
    const sum_t *sum = &sampling->all;
    if (does_other_work(first, profile)) {
        sum = &sampling->first;
        profile = first;
        json_object_set(json, "stacks", first_stacks);
    }
    add_unsampled(sum, profile->total, places, json_object_get(json, "stacks"));
    json_object_set_new(json, "run", run_json(sampling, sum));
    json_t *const listings =
        places_listings(collector, places, profile, sampling->job->listed, error);
    if (!listings)
        return false;
    json_object_set_new(json, "listings", listings);
    const char *const file = arena_format(arena, "%s" RECORDING_SUFFIX, sampling->job->name);
    json_object_set(collector_memory(collector), collector_raw_path(collector, "%s", file), json);
    return places_save(collector, file, json, error);
}

const recording_t *sampler_recording(arena_t *arena, collector_t *collector, const char *name)
{
    const json_t *const json = json_object_get(
        collector_memory(collector), collector_raw_path(collector, "%s" RECORDING_SUFFIX, name));
    return json ? recording_read(arena, json, NULL) : NULL;
}

bool sampler_run(collector_t *collector, const sampler_job_t *job, process_result_t *result,
                 GError **error)
{
    g_autofree char *program = g_find_program_in_path(job->process.argv[0]);
    if (program && executable_traits(program).is_go)
        return fail_unavailable(error,
                                "%s is a Go program, whose runtime makes its own threads and takes "
                                "the sampler's signal; use Go's pprof",
                                job->process.argv[0]);
    g_auto(process_result_t) unwanted = {0};
    g_autofree char *library = home_path("sampler.so");
    const sum_t nothing = {.run = {.region_s = NAN, .peak_bytes = NAN}};
    sampling_t sampling = {.collector = collector,
                           .job = job,
                           .library = preloadable(collector, job->name, library, error),
                           .first = nothing,
                           .all = nothing};
    if (!sampling.library)
        return false;
    const char *const log_path = collector_scratch_path(collector, "%s.samples", job->name);
    g_autoptr(log_file_t) log = sampling.log = log_file_new(log_path, error);
    if (!log)
        return false;

    g_autoptr(GPtrArray) env = environment(&sampling, log_path);
    process_t process = job->process;
    process.env = (const char *const *)env->pdata;
    process.writes = log_path;
    process.tick = log_file_hold_objects;
    process.context = log;
    const bool is_done = run_enough(&sampling, &process, result ? result : &unwanted, error) &&
                         save(&sampling, error);
    stack_tally_clear(&sampling.first.tally);
    stack_tally_clear(&sampling.all.tally);
    unlink(log_path);
    return is_done;
}
