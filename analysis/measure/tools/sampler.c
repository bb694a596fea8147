#include "analysis/measure/tools/sampler.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "analysis/core/files.h"
#include "analysis/measure/tools/listings.h"
#include "analysis/measure/tools/sampler_log.h"
#include "analysis/metrics/profile.h"

enum {
    RUN_LIMIT = 200
};

typedef struct {
    collector_t *collector;
    const sampler_job_t *job;
    const char *library; /* as the loader is given it */
    sampler_log_t *log;
    stack_tally_t *tally;
    sampled_run_t sum;
    double own_s; /* the sampler's */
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

static void prepend_to_variable(GPtrArray *env, const char *name, const char *value)
{
    const char *const before = g_getenv(name);
    g_ptr_array_add(env, g_strdup_printf("%s=%s%s%s", name, value, before && *before ? ":" : "",
                                         before ? before : ""));
}

static GPtrArray *environment(const sampling_t *sampling, const char *log_path)
{
    GPtrArray *const env = g_ptr_array_new_with_free_func(g_free);
    args_add(env, sampling->job->process.env);
    g_ptr_array_add(env, g_strconcat(SAMPLER_LOG_VARIABLE "=", log_path, NULL));
    prepend_to_variable(env, "LD_PRELOAD", sampling->library);
    /* Or a sanitized program would refuse to start after another library. */
    prepend_to_variable(env, "ASAN_OPTIONS", "verify_asan_link_order=0");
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

static void add_run(sampling_t *sampling, const process_result_t *result)
{
    const sampler_totals_t *const totals = &sampling->log->totals;
    sampled_run_t *const sum = &sampling->sum;
    stack_tally_add(sampling->tally, sampling->log);
    sum->runs++;
    sum->elapsed_s += result->elapsed_s;
    sum->user_s += result->user_s;
    sum->system_s += result->system_s;
    sum->queued_s += 1e-9 * (double)totals->queued_ns;
    if (totals->regions)
        sum->region_s = fmax(sum->region_s, 0.0) + 1e-9 * (double)totals->region_ns;
    sum->peak_bytes = fmax(sum->peak_bytes, peak_bytes(result, totals));
    sum->threads = fmax(sum->threads, totals->most_threads);
    sampling->own_s += 1e-9 * (double)totals->own_ns;
    sampling->troubles |= totals->troubles;
}

static const char *describe_trouble(const sampling_t *sampling)
{
    if (sampling->troubles & SAMPLER_OLD_LIBC)
        return "the sampler needs glibc 2.35 or later";
    if (sampling->troubles & SAMPLER_SIGNAL_TAKEN)
        return "the program uses SIGURG, the sampler's signal, so sampling stopped when it took it";
    if (sampling->troubles & SAMPLER_NO_TIMER)
        return "a thread got no CPU timer: there were over 4096, `ulimit -i` is too low, or this "
               "system has none";
    if (sampling->troubles & SAMPLER_LOG_FULL)
        return "the log of samples filled up; give the program a smaller input";
    if (sampling->log->totals.skips_callers)
        return "reading its call stack crashed the program, whose unwind tables must be wrong, so "
               "it was run again and callers are not known";
    return "";
}

static bool run_once(sampling_t *sampling, const process_t *process, process_result_t *result,
                     GError **error)
{
    sampler_totals_t *const totals = &sampling->log->totals;
    sampler_log_reset(sampling->log);
    if (!collector_run(sampling->collector, process, result, error))
        return false;
    if (totals->walking && result->exit_status != 0 && !result->timed_out &&
        !totals->skips_callers) {
        totals->skips_callers = true;
        process_result_clear(result);
        return run_once(sampling, process, result, error);
    }
    return totals->images ||
           fail_unavailable(error,
                            "%s did not load the sampler, as a static, set-user-ID or 32-bit "
                            "program does not; link it without -static",
                            process->argv[0]);
}

static bool wants_more(const sampling_t *sampling)
{
    const sampled_run_t *const sum = &sampling->sum;
    return sampling->tally->samples < (double)sampling->job->samples && sum->runs < RUN_LIMIT &&
           sum->elapsed_s * (sum->runs + 1) / sum->runs <= sampling->job->budget_s &&
           !(sampling->troubles && sampling->tally->samples == 0.0);
}

static bool run_enough(sampling_t *sampling, const process_t *process, process_result_t *first,
                       GError **error)
{
    if (!run_once(sampling, process, first, error))
        return false;
    add_run(sampling, first);
    while (first->exit_status >= 0 && wants_more(sampling)) {
        g_auto(process_result_t) result = {0};
        if (!run_once(sampling, process, &result, error))
            return false;
        /* Such as one that finds its own output in the way: that is other work. */
        if (result.exit_status != first->exit_status)
            break;
        add_run(sampling, &result);
    }
    return sampling->tally->samples > 0.0 || !sampling->troubles ||
           fail_unavailable(error, "%s", describe_trouble(sampling));
}

static json_t *run_json(const sampling_t *sampling)
{
    const sampled_run_t *const sum = &sampling->sum;
    return json_pack("{s:f, s:f, s:f, s:f, s:f, s:o, s:f, s:o, s:f, s:I, s:s}", "runs", sum->runs,
                     "elapsed_s", sum->elapsed_s, "user_s", sum->user_s, "system_s", sum->system_s,
                     "queued_s", sum->queued_s, "region_s", json_measure(sum->region_s), "serial_s",
                     sampling->tally->serial_s, "peak_bytes", json_measure(sum->peak_bytes),
                     "threads", sum->threads, "workers", (json_int_t)sampling->tally->workers,
                     "trouble", describe_trouble(sampling));
}

/* Starting and ending a process, and any that did not load the sampler: never dropped. */
static void add_unsampled(const sampling_t *sampling, places_t *places, json_t *stacks)
{
    const double missing_s =
        sampling->sum.user_s + sampling->sum.system_s - sampling->own_s - sampling->tally->seconds;
    if (!isnan(sampling->sum.region_s) || missing_s < 1e-6)
        return;
    json_t *const row = json_pack("[i, f]", 0, missing_s);
    json_array_extend(row, (json_t *)places_nowhere(places, NOT_SAMPLED));
    json_array_append_new(stacks, row);
}

static bool save(const sampling_t *sampling, GError **error)
{
    g_autoptr(places_t) places = places_new();
    g_autoptr(json_t) stacks =
        stack_tally_json(sampling->tally, sampling->log, sampling->library, places);
    add_unsampled(sampling, places, stacks);
    g_autoptr(json_t) json = places_to_json(places, sampling->collector, error);
    if (!json)
        return false;
    json_object_set_new(json, "run", run_json(sampling));
    json_object_set(json, "stacks", stacks);

    g_autoptr(arena_t) arena = arena_new();
    const recording_t *const recording = recording_read(arena, json, error);
    if (!recording)
        return false;
    json_t *const listings =
        listings_collect(sampling->collector, places, profile_of_recording(arena, recording),
                         sampling->job->listed, error);
    if (!listings)
        return false;
    json_object_set_new(json, "listings", listings);
    g_autofree char *file = g_strconcat(sampling->job->name, RECORDING_SUFFIX, NULL);
    json_object_set(collector_memory(sampling->collector),
                    collector_raw_path(sampling->collector, "%s", file), json);
    return places_save(sampling->collector, file, json, error);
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
    g_auto(process_result_t) unwanted = {0};
    g_auto(stack_tally_t) tally = stack_tally_start();
    g_autofree char *library = home_path("sampler.so");
    sampling_t sampling = {.collector = collector,
                           .job = job,
                           .library = preloadable(collector, job->name, library, error),
                           .tally = &tally,
                           .sum = {.region_s = NAN, .peak_bytes = NAN}};
    if (!sampling.library)
        return false;
    const char *const log_path = collector_scratch_path(collector, "%s.samples", job->name);
    g_autoptr(sampler_log_t) log = sampler_log_new(log_path, error);
    if (!log)
        return false;
    sampling.log = log;

    g_autoptr(GPtrArray) env = environment(&sampling, log_path);
    process_t process = job->process;
    process.env = (const char *const *)env->pdata;
    const bool is_done = run_enough(&sampling, &process, result ? result : &unwanted, error) &&
                         save(&sampling, error);
    unlink(log_path);
    return is_done;
}
