#include "analysis/measure/tools/sampler.h"

/* The first run is shown alone if a function's share in it is that far from the later runs'. */
#define OTHER_WORK_SHARE 0.2
#define OTHER_WORK_SIGMAS 4.0
#define SERIAL_DOUBT 0.15 /* of the CPU time: with its bounds further apart, that is unknown */
#define TICKS_NEED_BURSTS_S 0.02 /* shorter ones keep step with the tick */
enum {
    RUN_LIMIT = 200,
    LEAST_FIRST_SAMPLES = 20, /* for the normal approximation */
};

typedef struct {
    launch_t *launch;
    const char *library; /* as the loader is given it */
    log_file_t *log;
    run_sum_t first;
    run_sum_t all;
    unsigned troubles;
} sampling_t;

/* LD_PRELOAD is split at spaces and colons, and has no escape for them. */
static const char *preloadable_library(collector_t *collector, GError **error)
{
    const char *const library = arena_take(collector->arena, home_path("sampler.so"));
    if (!g_file_test(library, G_FILE_TEST_IS_REGULAR))
        return null_unavailable(error, "%s is missing; run `make`", library);
    if (!strpbrk(library, " :"))
        return library;
    const char *const link = collector_scratch_path(collector, "sampler.so");
    if (!strpbrk(link, " :") && (symlink(library, link) == 0 || errno == EEXIST))
        return link;
    return null_unavailable(error,
                            "the loader cannot preload %s from a path with a space or a colon; set "
                            "TMPDIR to a folder without either",
                            library);
}

/* NAME=VALUE, and after a colon what the launch would otherwise have had there. */
static const char *prepended(const launch_t *launch, const char *name, const char *value)
{
    const char *const own = g_environ_getenv((char **)launch->process.env, name);
    const char *const before = own ? own : g_getenv(name);
    return before && *before ? arena_format(launch->arena, "%s=%s:%s", name, value, before)
                             : arena_format(launch->arena, "%s=%s", name, value);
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
static bool run_once(sampling_t *sampling, process_result_t *result, GError **error)
{
    const process_t *const process = &sampling->launch->process;
    const sampler_totals_t *const totals = &sampling->log->copy->totals;
    sampler_options_t *const options = &sampling->log->copy->options;
    if (!log_file_reset(sampling->log, error))
        return false;
    g_autoptr(GError) failure = NULL;
    collector_run(sampling->launch->collector, process, result, &failure);
    log_file_read(sampling->log);
    const sampler_options_t before = *options;
    options->skips_callers |= totals->walking && result->exit_status != 0 && !result->timed_out;
    options->uses_ticks |= (totals->troubles & SAMPLER_INTERRUPTED) != 0;
    if (memcmp(&before, options, sizeof before) != 0 &&
        !error_is(failure, PLAB_ERROR_INTERRUPTED)) {
        process_result_clear(result);
        return run_once(sampling, result, error);
    }
    if (failure)
        return fail_from(error, failure);
    sampling->troubles |= totals->troubles;
    return totals->images ||
           fail_unavailable(error,
                            "%s did not load the sampler, as a static, set-user-ID or 32-bit "
                            "program does not; link it without -static",
                            process->argv[0]);
}

static bool wants_more(const sampling_t *sampling, size_t wanted)
{
    const sampled_run_t *const run = &sampling->all.run;
    const double samples = sampling->all.samples;
    return samples < (double)wanted && run->runs < RUN_LIMIT &&
           run->elapsed_s * (run->runs + 1) / run->runs <= sampling->launch->subject->sampled_s &&
           !(sampling->troubles && samples == 0.0);
}

static bool run_enough(sampling_t *sampling, size_t samples, GError **error)
{
    process_result_t *const first = &sampling->launch->result;
    if (!run_once(sampling, first, error))
        return false;
    run_sum_add(&sampling->first, sampling->log->copy, first);
    run_sum_add(&sampling->all, sampling->log->copy, first);
    while (first->exit_status >= 0 && wants_more(sampling, samples)) {
        g_auto(process_result_t) result = {0};
        if (!run_once(sampling, &result, error))
            return false;
        /* Such as one that finds its own output in the way: that is other work. */
        if (result.exit_status != first->exit_status)
            break;
        run_sum_add(&sampling->all, sampling->log->copy, &result);
    }
    const run_sum_t *const all = &sampling->all;
    if (sampling->log->copy->options.uses_ticks &&
        all->run.user_s + all->run.system_s < TICKS_NEED_BURSTS_S * all->bursts)
        return fail_unavailable(error, "%s, which misjudge work in such short bursts as it does",
                                describe_trouble(sampling));
    return all->samples > 0.0 || !sampling->troubles ||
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

static json_t *run_json(const sampling_t *sampling, const run_sum_t *sum)
{
    const sampled_run_t *const run = &sum->run;
    const double serial_share = (sum->least_serial_s + sum->most_serial_s) / 2 / sum->seconds;
    const bool is_known = sum->most_serial_s - sum->least_serial_s <= SERIAL_DOUBT * sum->seconds;
    const double serial_s = is_known ? serial_share * (sum->seconds + sum->rounding_s) : NAN;
    return json_pack("{s:f, s:f, s:f, s:f, s:f, s:o, s:o, s:o, s:f, s:I, s:b, s:s}", "runs",
                     run->runs, "elapsed_s", run->elapsed_s, "user_s", run->user_s, "system_s",
                     run->system_s, "queued_s", run->queued_s, "region_s",
                     json_measure(run->region_s), "serial_s", json_measure(serial_s), "peak_bytes",
                     json_measure(run->peak_bytes), "threads", run->threads, "workers",
                     (json_int_t)run->workers, "is_first_alone", sum == &sampling->first, "trouble",
                     describe_trouble(sampling));
}

/* Starting and ending a process, and any that did not load the sampler: never dropped. */
static void add_unsampled(const run_sum_t *sum, double sampled_s, places_t *places, json_t *stacks)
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
    const launch_t *const launch = sampling->launch;
    collector_t *const collector = launch->collector;
    arena_t *const arena = launch->arena;
    places_t *const places =
        places_new(arena, collector, launch->process.wrapper ? launch->process.cwd : NULL);
    const char *const *const objects =
        log_file_objects(arena, sampling->log, sampling->library, places);
    json_t *const first_stacks = run_sum_stacks(&sampling->first, objects, places);
    json_t *const all_stacks = run_sum_stacks(&sampling->all, objects, places);
    json_t *const json = places_to_json(places, error);
    const profile_t *const first = json ? profile_with(arena, json, first_stacks, error) : NULL;
    const profile_t *profile = first ? profile_with(arena, json, all_stacks, error) : NULL;
    if (!profile)
        return false;
    const run_sum_t *sum = &sampling->all;
    if (does_other_work(first, profile)) {
        sum = &sampling->first;
        profile = first;
        json_object_set(json, "stacks", first_stacks);
    }
    add_unsampled(sum, profile->total, places, json_at(json, "stacks"));
    json_object_set_new(json, "run", run_json(sampling, sum));
    json_t *const listings = places_listings(places, profile, launch->subject->listed, error);
    if (!listings)
        return false;
    json_object_set(json, "listings", listings);
    const char *const file = arena_format(arena, "%s" RECORDING_SUFFIX, launch->subject->name);
    json_object_set(json_member(collector->memory, "recordings"), launch->subject->name, json);
    return collector_save_compact(collector, file, json, error);
}

const recording_t *sampler_recording(arena_t *arena, collector_t *collector, const char *name)
{
    COLLECTOR_LOCKED(collector);
    const json_t *const json = json_at(collector->memory, "recordings", name);
    return json ? recording_read(arena, json, NULL) : NULL;
}

bool sampler_run(launch_t *launch, size_t samples, GError **error)
{
    arena_t *const arena = launch->arena;
    process_t *const process = &launch->process;
    g_autofree char *program = g_find_program_in_path(process->argv[0]);
    if (program && executable_traits(program).is_go)
        return fail_unavailable(error,
                                "%s is a Go program, whose runtime makes its own threads and takes "
                                "the sampler's signal; use Go's pprof",
                                process->argv[0]);
    const char *const library = preloadable_library(launch->collector, error);
    process->writes =
        collector_scratch_path(launch->collector, "%s.samples", launch->subject->name);
    log_file_t *const log = library ? log_file_new(arena, process->writes, error) : NULL;
    if (!log)
        return false;
    process->env =
        ARGS_JOINED(arena, process->env,
                    ARGS(arena_format(arena, SAMPLER_LOG_VARIABLE "=%s", log->path),
                         prepended(launch, "LD_PRELOAD", library),
                         /* Or a sanitized program would refuse to start after another library. */
                         prepended(launch, "ASAN_OPTIONS", "verify_asan_link_order=0")));
    process->tick = log_file_hold_objects;
    process->context = log;
    sampling_t sampling = {launch, library, log, .first = run_sum_new(arena),
                           .all = run_sum_new(arena)};
    return run_enough(&sampling, samples, error) && save(&sampling, error);
}
