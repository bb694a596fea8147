#include "analysis/measure/tools/tracer.h"

#include <signal.h>

#include "analysis/cycles/diagnosis.h"
#include "analysis/cycles/model.h"
#include "analysis/measure/tools/sampler.h"
#include "analysis/measure/tools/valgrind.h"

#ifdef __aarch64__
#define PLATFORM "-arm64-linux"
#define OBJDUMP_MACHINE "aarch64"
#define HOST_ARCH ARCH_AARCH64
#else
#define PLATFORM "-amd64-linux"
#define OBJDUMP_MACHINE "i386:x86-64"
#define HOST_ARCH ARCH_X86_64
#endif

enum { DEEPEST_VALGRIND_FOLDER = 24 };

/* How far the model may be from the clock on a known loop, either way. */
static const double proof_tolerance = 1.6;

/* ---- Tracing ---- */

bool tracer_require(GError **error)
{
    g_autofree char *tool = home_path("companions/tracer" PLATFORM);
    return process_require("valgrind", error) &&
           (g_file_test(tool, G_FILE_TEST_IS_EXECUTABLE) ||
            fail_unavailable(error,
                             "the tracer was not built, for want of valgrind's headers and "
                             "static libraries for x86-64 or aarch64; run `make setup all`"));
}

/* valgrind takes a tool's name for a path from its own folder. */
static const char *tool_option(arena_t *arena)
{
    GString *const option = g_string_append(arena_string(arena), "--tool=..");
    for (int i = 1; i < DEEPEST_VALGRIND_FOLDER; i++)
        g_string_append(option, "/..");
    return g_string_append(option, arena_take(arena, home_path("companions/tracer")))->str;
}

static bool read_traces(trace_t *trace, const GPtrArray *paths, GError **error)
{
    EACH (const char, path, paths) {
        if (!g_str_has_prefix(strrchr(path, '/'), "/trace."))
            continue;
        g_autoptr(GBytes) bytes = file_read(path, RAW_FILE_LIMIT, error);
        if (!bytes ||
            !trace_read(trace, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), error))
            return false;
    }
    return true;
}

/* `options` are NULL for a plain count. With `may_stop`, to run out of time is no failure. */
static trace_t *run_traced(launch_t *launch, const char *const *options, bool may_stop,
                           GError **error)
{
    arena_t *const arena = launch->arena;
    /* valgrind runs `rep stosb` a byte at a time. A count is of the program as it is. */
    if (options)
        launch->process.env =
            ARGS_JOINED(arena,
                        ARGS("GLIBC_TUNABLES=glibc.cpu.x86_rep_stosb_threshold=0x7fffffff"
                             ":glibc.cpu.x86_rep_movsb_threshold=0x7fffffff"),
                        launch->process.env);
    tool_run_t run = {
        .options = ARGS_JOINED(
            arena, ARGS(tool_option(arena), launch->is_region ? "--region=yes" : NULL), options)};
    g_autoptr(trace_t) trace = trace_new();
    if (!tracer_require(error) || !valgrind_count(launch, &run, error) ||
        !read_traces(trace, run.paths, error))
        return NULL;
    folder_remove(launch->process.writes); /* it is large, and the launch may last long */

    const process_result_t *const result = &launch->result;
    const char *const program = launch->process.argv[0];
    if (result->signal == SIGILL)
        return null_unavailable(error,
                                "%s has an instruction that valgrind cannot run, most likely "
                                "of AVX-512 or SVE; on x86-64, build it with -march=x86-64-v3",
                                program);
    const bool is_excused =
        result->timed_out ? may_stop : launch->subject->may_fail && trace->threads > 0;
    if (result->exit_status != 0 && !is_excused && !valgrind_fail(launch, &run, "failed", error))
        return NULL;
    if (launch->is_region && trace->regions == 0 && result->exit_status == 0)
        return null_unavailable(error, "%s marked no region under valgrind", program);
    return g_steal_pointer(&trace);
}

bool tracer_count(launch_t *launch, double *instructions, GError **error)
{
    g_autoptr(trace_t) trace = run_traced(launch, NULL, launch->subject->may_fail, error);
    const bool is_whole = trace && !trace->is_cut_short && launch->result.exit_status >= 0;
    *instructions = is_whole ? trace->instructions : NAN;
    return trace != NULL;
}

const GArray *tracer_accesses(launch_t *launch, GError **error)
{
    trace_t *const trace = run_traced(launch, ARGS("--accesses=yes"), false, error);
    return arena_keep(launch->arena, trace, (GDestroyNotify)trace_free) ? trace->accesses : NULL;
}

/* ---- From a trace to findings ---- */

static bool disassemble(collector_t *collector, trace_t *trace, GError **error)
{
    g_autoptr(GByteArray) code = trace_code(trace);
    const char *const path = collector_scratch_path(collector, "code-%p", (void *)trace);
    const process_t process = {.argv = ARGS("objdump", "-D", "-z", "--no-show-raw-insn", "-b",
                                            "binary", "-m", OBJDUMP_MACHINE, path)};
    if (!file_write(path, code->data, code->len, error) ||
        !collector_require(collector, "objdump", error))
        return false;
    g_autofree char *text = collector_output(collector, &process, error);
    return text && trace_decode(trace, HOST_ARCH, text, error);
}

static uint64_t function_start(void *places, const char *object, uint64_t address)
{
    const symbol_t *const symbol = places_symbol(places, object, address);
    return symbol ? symbol->start : 0;
}

static json_t *describe(void *places, const char *object, uint64_t address)
{
    return places_describe(places, object, address);
}

typedef struct {
    launch_t launch;
    const cpu_t *cpu;
    const recording_t *samples; /* may be NULL */
    double sampled_units;       /* of work, in all their runs */
    const char *key;
    json_t *findings; /* the collector's */
} job_t;

/* With a region, the kernel's time is known only as far as the rest of the run cannot hold it. */
static void add_times(const job_t *job, double scale, json_t *findings)
{
    const sampled_run_t *const run = &job->samples->run;
    double sampled_s = 0.0;
    EACH (const sampled_stack_t, stack, job->samples->stacks)
        sampled_s += stack->seconds;
    const double system_s =
        isnan(run->region_s) ? run->system_s : fmax(0.0, sampled_s - run->user_s);
    json_set_number(findings, "sampled_s", scale * sampled_s);
    json_set_number(findings, "system_s", scale * system_s);
}

static json_t *find(job_t *job, GError **error)
{
    launch_t *const launch = &job->launch;
    collector_t *const collector = launch->collector;
    const cpu_t *const cpu = job->cpu;
    const double *const bytes = cpu->cache_bytes;
    const double *const ways = cpu->cache_ways;
    g_autoptr(arena_t) arena = arena_new();
    const char *const *const options =
        ARGS(arena_format(arena, "--sizes=%.0f,%.0f,%.0f,%.0f,%.0f,%.0f,%.0f,%.0f,%.0f", bytes[0],
                          bytes[1], bytes[2], ways[0], ways[1], ways[2], cpu->tlb_entries[0],
                          cpu->tlb_entries[1], cpu->prefetch_stride),
             arena_format(arena, "--huge-pages=%.0f", cpu->huge_pages));
    g_autoptr(trace_t) trace = run_traced(launch, options, true, error);
    if (!trace)
        return NULL;
    const bool was_stopped = launch->result.timed_out;
    if (trace->windows->len == 0)
        return null_machine(error, was_stopped
                                       ? "nothing was traced within [model] limit_s; raise it"
                                       : "the run is too short to model; give it more to do");
    if (!disassemble(collector, trace, error))
        return NULL;
    places_t *const places = places_new(arena, collector, NULL);
    const locator_t locator = {function_start, describe, places};
    g_autoptr(json_t) output =
        launch->subject->kind == SUBJECT_COMMAND ? NULL : json_parse(launch->result.out, NULL);
    const double units = launch_units(output, launch->units);
    const double scale = units / job->sampled_units;
    json_t *const findings =
        json_keep(collector->arena, model_findings(trace, cpu, &locator, job->samples, scale));
    json_set_number(findings, "units", units);
    if (job->samples)
        add_times(job, scale, findings);
    if (was_stopped)
        json_set_number(findings, "stopped_s", launch->process.timeout_s);
    json_set_flag(findings, "hides_avx512", cpu->has_avx512 > 0);
    return places_to_json(places, error) ? findings : NULL; /* for the demangling */
}

/* Notes the cause as why the model declined, unless it is a signal. */
static bool decline(json_t *json, const GError *cause, GError **error)
{
    json_set_text(json, "declined", cause->message);
    return !error_is(cause, PLAB_ERROR_INTERRUPTED) || fail_from(error, cause);
}

/* ---- Calibration, and the model's proof ---- */

/* The collector owns its arguments. `mode` may be NULL. */
static subject_t calibrator(collector_t *collector, const char *mode)
{
    g_autofree char *program = home_path("companions/calibrate");
    return (subject_t){.kind = SUBJECT_MARKED,
                       .argv = ARGS_JOINED(collector->arena, ARGS(program, mode))};
}

static json_t *run_calibrator(collector_t *collector, const char *mode, GError **error)
{
    const process_t process = {
        .argv = calibrator(collector, mode).argv, .pin = true, .cpu = machine_timing_cpu()};
    g_autofree char *text = collector_output(collector, &process, error);
    return text ? json_keep(collector->arena, json_parse(text, error)) : NULL;
}

/* {limit, timed_cycles, modelled_cycles, named} for the known loop of that limit. */
static json_t *proof_row(const json_t *calibration, const json_t *findings, limit_t limit)
{
    g_autofree char *name = g_strconcat("proves_", limit_names[limit], NULL);
    const json_t *loop = NULL;
    EACH (const json_t, found, json_at(findings, "loops")) {
        if (!loop && g_str_equal(json_get_text(found, "function"), name))
            loop = found;
    }
    const json_t *const cpi = json_at(loop, "cpi");
    const double cycles =
        json_get_number(cpi, "full") * json_get_number(loop, "iteration_instructions");
    return json_pack("{s:s, s:O?, s:o, s:s}", "limit", limit_names[limit], "timed_cycles",
                     json_array_get(json_at(calibration, "proof_cycles"), limit), "modelled_cycles",
                     json_measure(cycles), "named",
                     cpi ? limit_names[limit_with_most_gain(cpi)] : "");
}

static bool prove(collector_t *collector, json_t *calibration, GError **error)
{
    cpu_t cpu;
    if (!cpu_from_json(&cpu, calibration, error))
        return false;
    const subject_t subject = calibrator(collector, "proof");
    job_t job = {launch_of(collector, &subject, 0, NULL), .cpu = &cpu};
    job.launch.is_region = false;
    const json_t *const findings = find(&job, error);
    launch_clear(&job.launch);
    if (!findings)
        return false;
    for (limit_t limit = 0; limit < LIMITS_MODELLED; limit++)
        json_push(calibration, "proof", proof_row(calibration, findings, limit));
    EACH (const json_t, row, json_at(calibration, "proof")) {
        const char *const limit = json_get_text(row, "limit");
        const char *const named = json_get_text(row, "named");
        const double timed = json_get_number(row, "timed_cycles");
        const double modelled = json_get_number(row, "modelled_cycles");
        if (!(fabs(log(modelled / timed)) < log(proof_tolerance)) || !g_str_equal(named, limit))
            return fail_unavailable(
                error,
                "the cycle model failed its proof on this CPU: a loop that is limited by %s "
                "takes %.3g cycles a turn, where the model gives %.3g and blames %s. If "
                "the machine was busy, try again",
                limit, timed, modelled, named);
    }
    return true;
}

/* Taken once, and saved in each study that asks. The collector owns it. */
static const json_t *calibration_of(collector_t *collector, GError **error)
{
    json_t *calibration = json_at(collector->memory, "calibration");
    if (!calibration) {
        collector_progress(collector, "calibrating the cycle model");
        g_autoptr(GError) cause = NULL;
        calibration = run_calibrator(collector, NULL, &cause);
        if (calibration)
            prove(collector, calibration, &cause);
        else
            calibration = json_keep(collector->arena, json_object());
        if (cause && !decline(calibration, cause, error))
            return NULL;
        json_object_set(collector->memory, "calibration", calibration);
    }
    return collector_save_compact(collector, CALIBRATION_FILE, calibration, error) ? calibration
                                                                                   : NULL;
}

bool measure_machine(collector_t *collector, GError **error)
{
    const json_t *const ladder =
        calibration_of(collector, error) ? run_calibrator(collector, "ladder", error) : NULL;
    return ladder && collector_save_compact(collector, LADDER_FILE, ladder, error);
}

/* ---- Subjects ---- */

/* Without samples the model still has its say, so only a signal is an error. */
static bool take_samples(job_t *job, GError **error)
{
    collector_t *const collector = job->launch.collector;
    subject_t subject = *job->launch.subject;
    const json_t *const entry = subject_entry(collector, &subject);
    if (subject.sampled_s == MODEL_UNSAMPLED)
        return true;
    subject.sampled_s = config_number(collector->config, "model", "sampled_s");
    subject.listed = ARGS(NULL);
    const size_t samples = config_size(collector->config, "program", "samples");
    if (!json_at(entry, "sampler") && !measure_samples(collector, &subject, samples, NULL))
        return interrupt_check(error);
    job->samples = sampler_recording(job->launch.arena, collector, subject.name);
    if (job->samples)
        job->sampled_units = job->samples->run.runs * json_get_number(entry, "sampler", "units");
    return true;
}

static bool run_job(size_t index, void *jobs, GError **error)
{
    job_t *const job = array_item(jobs, index);
    g_autoptr(GError) cause = NULL;
    job->findings = job->findings ? job->findings : find(job, &cause);
    if (job->findings)
        return true;
    job->findings = json_keep(job->launch.collector->arena, json_object());
    return decline(job->findings, cause, error);
}

static void job_clear(void *job)
{
    launch_clear(&((job_t *)job)->launch);
}

bool measure_model(collector_t *collector, const subject_t *subjects, size_t count, GError **error)
{
    g_autoptr(GError) lack = NULL;
    const json_t *const calibration =
        tracer_require(&lack) ? calibration_of(collector, error) : NULL;
    if (!calibration && !lack)
        return false;
    cpu_t cpu;
    const char *const refusal = lack ? lack->message : json_get_text(calibration, "declined");
    if (!*refusal && !cpu_from_json(&cpu, calibration, error))
        return false;

    json_t *const known = json_member(collector->memory, "findings");
    const double limit_s = config_number(collector->config, "model", "limit_s");
    g_autoptr(GArray) jobs = g_array_new(false, false, sizeof(job_t));
    g_array_set_clear_func(jobs, job_clear);
    bool are_marked = true;
    EACH (const subject_t, subject, FIRST_ROWS(subjects, count)) {
        job_t *const job = APPEND(
            jobs, job_t, launch_of(collector, subject, subject->work.simulated, NULL), .cpu = &cpu);
        job->launch.process.timeout_s =
            subject->timeout_s > 0.0 ? fmin(limit_s, subject->timeout_s) : limit_s;
        job->key = launch_key(&job->launch);
        are_marked &= subject->kind != SUBJECT_COMMAND;
        if (*refusal)
            job->findings =
                json_keep(collector->arena, json_pack("{s:o}", "declined", json_text(refusal)));
        else if (subject->kind != SUBJECT_COMMAND && !subject->wrapper)
            job->findings = json_at(known, job->key);
        if (!job->findings && !take_samples(job, error))
            return false;
    }
    collector_progress(collector, "tracing for the cycle model");
    if (are_marked && !parallel_run(count, run_job, jobs, error))
        return false;
    EACH (job_t, job, jobs) {
        const subject_t *const subject = job->launch.subject;
        const char *const name = collector_format(collector, "%s" MODEL_SUFFIX, subject->name);
        if (!run_job(job_index, jobs, error) ||
            !collector_save_compact(collector, name, job->findings, error))
            return false;
        json_object_set(known, job->key, job->findings);
        subject_part(collector, subject, "model", NULL, job->launch.units);
    }
    return true;
}
