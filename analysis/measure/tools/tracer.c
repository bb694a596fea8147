#include "analysis/measure/tools/tracer.h"

#include <math.h>
#include <signal.h>
#include <string.h>

#include "analysis/core/machine.h"
#include "analysis/core/process.h"
#include "analysis/cycles/diagnosis.h"
#include "analysis/cycles/model.h"
#include "analysis/measure/measure.h"
#include "analysis/measure/tools/places.h"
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

enum {
    QUOTED_LOG_BYTES = 400,
    DEEPEST_VALGRIND_FOLDER = 24,
};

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
static char *tool_option(void)
{
    g_autofree char *tool = home_path("companions/tracer");
    GString *const option = g_string_new("--tool=..");
    for (int i = 1; i < DEEPEST_VALGRIND_FOLDER; i++)
        g_string_append(option, "/..");
    return g_string_free(g_string_append(option, tool), false);
}

static bool read_folder(trace_t *trace, const char *folder, GString *log, GError **error)
{
    g_auto(folder_walk_t) walk = folder_walk(folder);
    while (folder_next(&walk)) {
        const bool is_log = g_str_has_prefix(walk.name, "log.");
        if (!walk.is_file || !(is_log || g_str_has_prefix(walk.name, "trace.")))
            continue;
        g_autoptr(GBytes) bytes = file_read(walk.path, RAW_FILE_LIMIT, error);
        size_t size = 0;
        const char *const data = bytes ? g_bytes_get_data(bytes, &size) : NULL;
        if (!bytes || (!is_log && !trace_read(trace, data, size, error)))
            return false;
        if (is_log && size)
            g_string_append_len(log, data, (gssize)size);
    }
    return folder_walked(&walk, error);
}

static bool check_ending(const process_t *process, const process_result_t *result,
                         const trace_t *trace, const char *log, GError **error)
{
    const char *const program = process->argv[0];
    if (result->signal == SIGILL)
        return fail_unavailable(error,
                                "%s has an instruction that valgrind cannot run, most likely "
                                "of AVX-512 or SVE; on x86-64, build it with -march=x86-64-v3",
                                program);
    if (result->exit_status == 0 ||
        (process->may_fail && (trace->threads > 0 || result->timed_out)))
        return true;
    if (result->timed_out)
        return fail_machine(error,
                            "%s ran out of time under valgrind; if it needs longer, raise "
                            "[limits] timeout_s",
                            program);
    const char *const said = *result->err ? result->err : log;
    const size_t length = strlen(said);
    g_autofree char *tail =
        g_strstrip(g_utf8_make_valid(said + length - MIN(length, QUOTED_LOG_BYTES), -1));
    return fail_machine(error, "%s failed under valgrind%s%s", program, *tail ? ": " : "", tail);
}

static trace_t *run_traced(collector_t *collector, const process_t *process, bool is_region,
                           const char *const *more_options, process_result_t *result,
                           GError **error)
{
    static gint runs;
    const char *const folder =
        collector_scratch_path(collector, "trace-%d", g_atomic_int_add(&runs, 1));
    g_autoptr(GPtrArray) options = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(options, tool_option());
    g_ptr_array_add(options, g_strconcat("--folder=", folder, NULL));
    valgrind_add_output(options, "--log-file", folder, "log");
    args_add(options, ARGS("-q", "--trace-children=yes", is_region ? "--region=yes" : NULL));
    args_add(options, more_options);

    g_autoptr(GPtrArray) env = g_ptr_array_new_with_free_func(g_free);
    /* Or a region would pay for looking up each library function that it is first to call. */
    args_add(env, is_region ? ARGS("LD_BIND_NOW=1") : NULL);
    /* valgrind runs `rep stosb` a byte at a time. A count is of the program as it is. */
    args_add(env, more_options ? ARGS("GLIBC_TUNABLES=glibc.cpu.x86_rep_stosb_threshold=0x7fffffff"
                                      ":glibc.cpu.x86_rep_movsb_threshold=0x7fffffff")
                               : NULL);
    args_add(env, process->env);
    g_ptr_array_add(env, NULL);
    process_t traced = *process;
    traced.env = (const char *const *)env->pdata;
    traced.may_fail = true;
    traced.writes = folder;

    g_autoptr(trace_t) trace = trace_new();
    g_autoptr(GString) log = g_string_new(NULL);
    const bool is_read = tracer_require(error) && folder_make(folder, error) &&
                         valgrind_run(collector, options, &traced, result, error) &&
                         read_folder(trace, folder, log, error);
    folder_remove(folder);
    if (!is_read || !check_ending(process, result, trace, log->str, error))
        return NULL;
    if (is_region && trace->regions == 0 && result->exit_status == 0) {
        g_set_error(error, PLAB_ERROR, PLAB_ERROR_UNAVAILABLE, "%s marked no region under valgrind",
                    process->argv[0]);
        return NULL;
    }
    return g_steal_pointer(&trace);
}

bool tracer_count(collector_t *collector, const process_t *process, bool is_region,
                  double *instructions, process_result_t *result, GError **error)
{
    g_auto(process_result_t) unwanted = {0};
    result = result ? result : &unwanted;
    g_autoptr(trace_t) trace = run_traced(collector, process, is_region, NULL, result, error);
    *instructions =
        trace && !trace->is_cut_short && result->exit_status >= 0 ? trace->instructions : NAN;
    return trace != NULL;
}

GArray *tracer_accesses(collector_t *collector, const process_t *process, double *instructions,
                        process_result_t *result, GError **error)
{
    g_autoptr(trace_t) trace =
        run_traced(collector, process, true, ARGS("--accesses=yes"), result, error);
    if (!trace)
        return NULL;
    *instructions = trace->instructions;
    return g_array_ref(trace->accesses);
}

/* ---- From a trace to findings ---- */

static bool disassemble(collector_t *collector, trace_t *trace, GError **error)
{
    g_autoptr(GByteArray) code = trace_code(trace);
    const char *const path = collector_scratch_path(collector, "code-%p", (void *)trace);
    const process_t process = {.argv = ARGS("objdump", "-D", "-z", "--no-show-raw-insn", "-b",
                                            "binary", "-m", OBJDUMP_MACHINE, path)};
    g_auto(process_result_t) result = {0};
    return file_write(path, code->data, code->len, error) &&
           collector_require(collector, "objdump", error) &&
           collector_run(collector, &process, &result, error) &&
           trace_decode(trace, HOST_ARCH, result.out, error);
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
    collector_t *collector;
    const cpu_t *cpu;
    launch_t launch;
    bool is_marked;
    bool is_region;
    const recording_t *samples; /* may be NULL */
    double sampled_units;       /* of work, in all their runs */
    char *key;
    json_t *findings;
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
    json_object_set_new(findings, "sampled_s", json_measure(scale * sampled_s));
    json_object_set_new(findings, "system_s", json_measure(scale * system_s));
}

static json_t *find(const job_t *job, GError **error)
{
    const cpu_t *const cpu = job->cpu;
    const double *const bytes = cpu->cache_bytes;
    const double *const ways = cpu->cache_ways;
    g_autofree char *pages = g_strdup_printf("--huge-pages=%.0f", cpu->huge_pages);
    g_autofree char *sizes = g_strdup_printf(
        "--sizes=%.0f,%.0f,%.0f,%.0f,%.0f,%.0f,%.0f,%.0f,%.0f", bytes[0], bytes[1], bytes[2],
        ways[0], ways[1], ways[2], cpu->tlb_entries[0], cpu->tlb_entries[1], cpu->prefetch_stride);
    process_t process = job->launch.process;
    const bool may_fail = process.may_fail;
    process.may_fail = true;
    g_auto(process_result_t) result = {0};
    g_autoptr(trace_t) trace =
        run_traced(job->collector, &process, job->is_region, ARGS(sizes, pages), &result, error);
    if (!trace)
        return NULL;
    process.may_fail = may_fail || result.timed_out;
    if (!check_ending(&process, &result, trace, "", error))
        return NULL;
    if (trace->windows->len == 0) {
        set_machine_error(error, result.timed_out
                                     ? "nothing was traced within [model] limit_s; raise it"
                                     : "the run is too short to model; give it more to do");
        return NULL;
    }
    if (!disassemble(job->collector, trace, error))
        return NULL;
    g_autoptr(places_t) places = places_new();
    const locator_t locator = {function_start, describe, places};
    g_autoptr(json_t) output = job->is_marked ? json_parse(result.out, NULL) : NULL;
    const double units = launch_units(output, job->launch.units);
    const double scale = units / job->sampled_units;
    g_autoptr(json_t) findings = model_findings(trace, cpu, &locator, job->samples, scale);
    json_object_set_new(findings, "units", json_measure(units));
    if (job->samples)
        add_times(job, scale, findings);
    if (result.timed_out)
        json_object_set_new(findings, "stopped_s", json_measure(process.timeout_s));
    json_object_set_new(findings, "hides_avx512", json_boolean(cpu->has_avx512 > 0));
    g_autoptr(json_t) demangled = places_to_json(places, job->collector, error);
    return demangled ? g_steal_pointer(&findings) : NULL;
}

/* ---- Calibration, and the model's proof ---- */

static json_t *run_calibrator(collector_t *collector, const char *mode, GError **error)
{
    g_autofree char *program = home_path("companions/calibrate");
    const process_t process = {
        .argv = ARGS(program, mode), .pin = true, .cpu = machine_timing_cpu()};
    g_auto(process_result_t) result = {0};
    return collector_run(collector, &process, &result, error) ? json_parse(result.out, error)
                                                              : NULL;
}

/* Adds {limit, timed_cycles, modelled_cycles, named} for each known loop to the calibration. */
static bool prove(collector_t *collector, json_t *calibration, GError **error)
{
    cpu_t cpu;
    g_autofree char *program = home_path("companions/calibrate");
    const job_t job = {collector, &cpu, .launch.process.argv = ARGS(program, "proof")};
    g_autoptr(json_t) findings = cpu_from_json(&cpu, calibration, error) ? find(&job, error) : NULL;
    if (!findings)
        return false;
    json_t *const proof = json_array();
    json_object_set_new(calibration, "proof", proof);
    const json_t *const loops = json_object_get(findings, "loops");
    for (limit_t limit = 0; limit < LIMITS_MODELLED; limit++) {
        g_autofree char *name = g_strconcat("proves_", limit_names[limit], NULL);
        size_t i = 0;
        while (i < json_array_size(loops) &&
               strcmp(json_get_text(json_array_get(loops, i), "function"), name) != 0)
            i++;
        const json_t *const cpi = json_object_get(json_array_get(loops, i), "cpi");
        const double cycles = json_get_number(cpi, "full") *
                              json_get_number(json_array_get(loops, i), "iteration_instructions");
        json_array_append_new(
            proof, json_pack("{s:s, s:O?, s:o, s:s}", "limit", limit_names[limit], "timed_cycles",
                             json_array_get(json_object_get(calibration, "proof_cycles"), limit),
                             "modelled_cycles", json_measure(cycles), "named",
                             cpi ? limit_names[limit_with_most_gain(cpi)] : ""));
    }
    for (size_t i = 0; i < json_array_size(proof); i++) {
        const json_t *const row = json_array_get(proof, i);
        const double timed = json_get_number(row, "timed_cycles");
        const double modelled = json_get_number(row, "modelled_cycles");
        if (!(fabs(log(modelled / timed)) < log(proof_tolerance)) ||
            strcmp(json_get_text(row, "named"), limit_names[i]) != 0)
            return fail_unavailable(
                error,
                "the cycle model failed its proof on this CPU: a loop that is limited by %s "
                "takes %.3g cycles a turn, where the model gives %.3g and blames %s. If "
                "the machine was busy, try again",
                limit_names[i], timed, modelled, json_get_text(row, "named"));
    }
    return true;
}

/* Puts the cause in *json as why the model declined, unless it is a signal. */
static bool decline(json_t **json, GError *cause, GError **error)
{
    if (error_is(cause, PLAB_ERROR_INTERRUPTED)) {
        g_propagate_error(error, cause);
        return false;
    }
    *json = *json ? *json : json_object();
    json_object_set_new(*json, "declined", json_text(cause->message));
    g_error_free(cause);
    return true;
}

/* Taken once, and saved in each study that asks. The collector owns it. */
static json_t *calibration_of(collector_t *collector, GError **error)
{
    json_t *calibration = json_object_get(collector_memory(collector), "calibration");
    if (!calibration) {
        collector_progress(collector, "calibrating the cycle model");
        GError *cause = NULL;
        calibration = run_calibrator(collector, NULL, &cause);
        if ((!calibration || !prove(collector, calibration, &cause)) &&
            !decline(&calibration, cause, error)) {
            json_decref(calibration);
            return NULL;
        }
        json_object_set_new(collector_memory(collector), "calibration", calibration);
    }
    return places_save(collector, CALIBRATION_FILE, calibration, error) ? calibration : NULL;
}

bool measure_machine(collector_t *collector, GError **error)
{
    g_autoptr(json_t) ladder =
        calibration_of(collector, error) ? run_calibrator(collector, "ladder", error) : NULL;
    return ladder && places_save(collector, LADDER_FILE, ladder, error);
}

/* ---- Subjects ---- */

/* Without samples the model still has its say, so only a signal is an error. */
static bool take_samples(job_t *job, arena_t *arena, const subject_t *subject, GError **error)
{
    const config_t *const config = collector_config(job->collector);
    const json_t *const entry = subject_entry(job->collector, subject);
    if (subject->sampled_s == MODEL_UNSAMPLED)
        return true;
    if (!json_object_get(entry, "sampler")) {
        subject_t sampled = *subject;
        sampled.is_for_gprof = false;
        sampled.sampled_s = config_number(config, "model", "sampled_s");
        sampled.listed = (const char *const[]){NULL};
        if (!measure_profile(job->collector, &sampled, 1, config_size(config, "program", "samples"),
                             NULL))
            return interrupt_check(error);
    }
    job->samples = sampler_recording(arena, job->collector, subject->name);
    if (job->samples)
        job->sampled_units =
            job->samples->run.runs * json_get_number(json_object_get(entry, "sampler"), "units");
    return true;
}

static bool run_job(size_t index, void *jobs, GError **error)
{
    job_t *const job = ((GPtrArray *)jobs)->pdata[index];
    GError *cause = NULL;
    job->findings = job->findings ? job->findings : find(job, &cause);
    return job->findings || decline(&job->findings, cause, error);
}

static void job_free(void *data)
{
    job_t *const job = data;
    launch_clear(&job->launch);
    json_decref(job->findings);
    g_free(job->key);
    g_free(job);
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

    json_t *const known = json_member(collector_memory(collector), "findings");
    g_autoptr(arena_t) arena = arena_new();
    g_autoptr(GPtrArray) jobs = g_ptr_array_new_with_free_func(job_free);
    bool are_marked = true;
    for (const subject_t *subject = subjects; subject < subjects + count; subject++) {
        job_t *const job = g_new(job_t, 1);
        *job =
            (job_t){collector, &cpu, launch_of(collector, subject, subject->work.simulated, NULL),
                    .is_marked = subject->kind != SUBJECT_COMMAND,
                    .is_region = subject->kind != SUBJECT_COMMAND || subject->has_region};
        g_ptr_array_add(jobs, job);
        job->launch.process.timeout_s =
            fmin(config_number(collector_config(collector), "model", "limit_s"),
                 subject->timeout_s > 0.0 ? subject->timeout_s : INFINITY);
        job->key = launch_key(&job->launch);
        are_marked &= job->is_marked;
        if (*refusal)
            job->findings = json_pack("{s:o}", "declined", json_text(refusal));
        else if (job->is_marked && !subject->wrapper)
            job->findings = json_incref(json_object_get(known, job->key));
        if (!job->findings && !take_samples(job, arena, subject, error))
            return false;
    }
    collector_progress(collector, "tracing for the cycle model");
    if (are_marked && !parallel_run(count, run_job, jobs, error))
        return false;
    EACH (job_t, job, jobs) {
        const subject_t *const subject = &subjects[job_index];
        if (!run_job(job_index, jobs, error) ||
            !places_save(collector, arena_format(arena, "%s" MODEL_SUFFIX, subject->name),
                         job->findings, error))
            return false;
        json_object_set(known, job->key, job->findings);
        subject_part(collector, subject, "model", NULL, job->launch.units);
    }
    return true;
}
