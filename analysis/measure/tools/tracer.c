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
    trace_t *const trace = arena_keep(arena, trace_new(), (GDestroyNotify)trace_free);
    if (!tracer_require(error) || !valgrind_count(launch, &run, error) ||
        !read_traces(trace, run.paths, error))
        return NULL;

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
    return trace;
}

bool tracer_count(launch_t *launch, double *instructions, GError **error)
{
    const trace_t *const trace = run_traced(launch, NULL, launch->subject->may_fail, error);
    const bool is_whole = trace && !trace->is_cut_short && launch->result.exit_status >= 0;
    *instructions = is_whole ? trace->instructions : NAN;
    return trace != NULL;
}

const GArray *tracer_accesses(launch_t *launch, GError **error)
{
    const trace_t *const trace = run_traced(launch, ARGS("--accesses=yes"), false, error);
    return trace ? trace->accesses : NULL;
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

/* With a region, the kernel's time is known only as far as the rest of the run cannot hold it. */
static void add_times(const recording_t *samples, double scale, json_t *findings)
{
    const sampled_run_t *const run = &samples->run;
    double sampled_s = 0.0;
    EACH (const sampled_stack_t, stack, samples->stacks)
        sampled_s += stack->seconds;
    const double system_s =
        isnan(run->region_s) ? run->system_s : fmax(0.0, sampled_s - run->user_s);
    json_set_number(findings, "sampled_s", scale * sampled_s);
    json_set_number(findings, "system_s", scale * system_s);
}

/* `samples` may be NULL; `sampled_units` is the work in all their runs. The collector owns it. */
static json_t *find(launch_t *launch, const cpu_t *cpu, const recording_t *samples,
                    double sampled_units, GError **error)
{
    collector_t *const collector = launch->collector;
    arena_t *const arena = launch->arena;
    const double *const bytes = cpu->cache_bytes;
    const double *const ways = cpu->cache_ways;
    const char *const *const options =
        ARGS(arena_format(arena, "--sizes=%.0f,%.0f,%.0f,%.0f,%.0f,%.0f,%.0f,%.0f,%.0f", bytes[0],
                          bytes[1], bytes[2], ways[0], ways[1], ways[2], cpu->tlb_entries[0],
                          cpu->tlb_entries[1], cpu->prefetch_stride),
             arena_format(arena, "--huge-pages=%.0f", cpu->huge_pages));
    trace_t *const trace = run_traced(launch, options, true, error);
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
    const double scale = units / sampled_units;
    json_t *const findings =
        json_keep(collector->arena, model_findings(trace, cpu, &locator, samples, scale));
    json_set_number(findings, "units", units);
    if (samples)
        add_times(samples, scale, findings);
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
    g_auto(launch_t) launch = launch_of(collector, &subject, 0, NULL);
    launch.is_region = false;
    const json_t *const findings = find(&launch, &cpu, NULL, 0.0, error);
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
static bool take_samples(collector_t *collector, subject_t subject, GError **error)
{
    if (subject.sampled_s == MODEL_UNSAMPLED ||
        json_at(subject_entry(collector, &subject), "sampler"))
        return true;
    subject.sampled_s = config_number(collector->config, "model", "sampled_s");
    subject.listed = ARGS(NULL);
    const size_t samples = config_size(collector->config, "program", "samples");
    return measure_samples(collector, &subject, samples, NULL) || interrupt_check(error);
}

static bool save_findings(const launch_t *launch, const char *key, json_t *findings, GError **error)
{
    collector_t *const collector = launch->collector;
    const char *const name = collector_format(collector, "%s" MODEL_SUFFIX, launch->subject->name);
    COLLECTOR_LOCKED(collector);
    json_object_set(json_member(collector->memory, "findings"), key, findings);
    return collector_save_compact(collector, name, findings, error) &&
           subject_part(collector, launch->subject, "model", NULL, launch->units);
}

static bool model_subject(const task_t *task, const subject_t *subject, GError **error)
{
    collector_t *const collector = task->collector;
    g_auto(launch_t) launch = launch_of(collector, subject, subject->work.simulated, NULL);
    const char *const key = launch_key(&launch);
    const double limit_s = config_number(collector->config, "model", "limit_s");
    launch.process.timeout_s =
        subject->timeout_s > 0.0 ? fmin(limit_s, subject->timeout_s) : limit_s;
    const recording_t *const samples =
        subject->sampled_s == MODEL_UNSAMPLED
            ? NULL
            : sampler_recording(launch.arena, collector, subject->name);
    const double units_a_run =
        json_get_number(subject_entry(collector, subject), "sampler", "units");
    g_autoptr(GError) cause = NULL;
    json_t *findings = find(&launch, task->context, samples,
                            samples ? samples->run.runs * units_a_run : 0.0, &cause);
    if (!findings && !decline(findings = json_keep(launch.arena, json_object()), cause, error))
        return false;
    return save_findings(&launch, key, findings, error);
}

bool measure_model(const task_t *task, GError **error)
{
    collector_t *const collector = task->collector;
    g_autoptr(GError) lack = NULL;
    const json_t *const calibration =
        tracer_require(&lack) ? calibration_of(collector, error) : NULL;
    if (!calibration && !lack)
        return false;
    cpu_t cpu;
    const char *const refusal = lack ? lack->message : json_get_text(calibration, "declined");
    if (!*refusal && !cpu_from_json(&cpu, calibration, error))
        return false;

    /* Sampling needs the machine to itself, so all of it comes before any tracing. */
    g_autoptr(GArray) left = g_array_new(false, false, sizeof(subject_t));
    EACH (const subject_t, subject, FIRST_ROWS(task->subjects, task->count)) {
        g_auto(launch_t) launch = launch_of(collector, subject, subject->work.simulated, NULL);
        const char *const key = launch_key(&launch);
        json_t *known = NULL;
        if (*refusal)
            known = json_keep(launch.arena, json_pack("{s:o}", "declined", json_text(refusal)));
        else if (subject_is_shipped(subject))
            known = json_at(collector->memory, "findings", key);
        if (!known)
            g_array_append_vals(left, subject, 1);
        if (!(known ? save_findings(&launch, key, known, error)
                    : take_samples(collector, *subject, error)))
            return false;
    }
    collector_progress(collector, "tracing for the cycle model");
    const task_t tracing = {task->plan,         collector, task->step, task->name,
                            (void *)left->data, left->len, &cpu};
    return task_each(&tracing, JOB_BESIDE, model_subject, error);
}
