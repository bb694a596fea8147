#include "analysis/exercise/race_admit.h"

#include <math.h>
#include <string.h>

#include "analysis/measure/measure.h"
#include "analysis/measure/tools/compiler.h"
#include "common/number.h"
#include "common/text.h"

enum {
    LOG_BYTES = 4000,
    LEAST_TRAINED = 16,
    /* In timeouts of a plain run. */
    COMPILER_PATIENCE = 12,
    ASAN_PATIENCE = 6,
};

/* Our own code reorders sums, so it cannot be held to less. */
static const double shipped_tolerance = 1e-9;

typedef struct {
    collector_t *collector;
    racer_t *racer;
    const workload_t *const *workloads;
    double timeout_s;
    number_text_t tolerance;
    double max_error;
} admission_t;

/* A compiler's and ASan's first words matter most. */
static json_t *log_of(const char *text)
{
    g_autofree char *start = g_strndup(text, LOG_BYTES);
    return json_text(start);
}

static void set(const admission_t *admission, const char *key, json_t *value)
{
    json_object_set_new(admission->racer->record, key, value);
}

static json_t *stop(const admission_t *admission, const char *stage, const char *dataset,
                    const process_result_t *result)
{
    json_t *const record = json_pack(
        "{s:s, s:s*, s:b, s:s*, s:i, s:o}", "stage", stage, "dataset", dataset, "timed_out",
        result->timed_out, "signal", result->signal ? g_strsignal(result->signal) : NULL,
        "exit_status", result->exit_status, "log", log_of(result->err ? result->err : ""));
    set(admission, "stop", record);
    return record;
}

static compile_job_t compile_job(const admission_t *admission)
{
    const racer_t *const racer = admission->racer;
    return (compile_job_t){.cc = racer->cc,
                           .source = racer->source,
                           .flags = (const char *const *)racer->flags,
                           .program = racer->program,
                           .timeout_s = COMPILER_PATIENCE * admission->timeout_s};
}

static bool save_valid(const admission_t *admission, const char *ending, const char *bytes,
                       size_t size, GError **error)
{
    g_autofree char *name = g_strdup_printf("e%zu%s", admission->racer->index, ending);
    g_autofree char *text = g_utf8_make_valid(size ? bytes : "", (gssize)size);
    return collector_save_text(admission->collector, name, text, error);
}

static bool compile(const admission_t *admission, GError **error)
{
    g_autoptr(GBytes) source = file_read(admission->racer->source, RACE_SOURCE_LIMIT, error);
    if (!source || !save_valid(admission, ".c", g_bytes_get_data(source, NULL),
                               g_bytes_get_size(source), error))
        return false;
    compile_job_t job = compile_job(admission);
    job.with_remarks = true;
    g_auto(process_result_t) result = {0};
    if (!compiler_run(admission->collector, &job, &result, error))
        return false;
    if (result.exit_status == 0)
        return save_valid(admission, ".remarks", result.err, strlen(result.err), error);

    /* Again, for errors with no remarks among them. */
    job.with_remarks = false;
    if (!result.timed_out) {
        process_result_clear(&result);
        if (!compiler_run(admission->collector, &job, &result, error))
            return false;
    }
    if (result.exit_status != 0)
        stop(admission, "compile", NULL, &result);
    return true;
}

/* Every run has a seed of its own, so there is no answer to remember. */
static bool run_checker(const admission_t *admission, const char *program, const char *mode,
                        const char *const *more, process_result_t *result, GError **error)
{
    g_autofree char *seed = g_strdup_printf("%u", g_random_int());
    g_autoptr(GPtrArray) argv = g_ptr_array_new_with_free_func(g_free);
    args_add(argv, ARGS(program, mode, seed, admission->tolerance.text));
    args_add(argv, more);
    g_ptr_array_add(argv, NULL);
    const bool is_sanitised = program != admission->racer->program;
    const process_t process = {
        .argv = (const char *const *)argv->pdata,
        .env = ARGS("ASAN_OPTIONS=detect_leaks=0:color=never:print_legend=0", "DEBUGINFOD_URLS="),
        .cwd = collector_scratch_path(admission->collector, "."),
        .timeout_s = (is_sanitised ? ASAN_PATIENCE : 1) * admission->timeout_s,
        .may_fail = true,
    };
    return collector_run(admission->collector, &process, result, error);
}

static json_t *last_said(const process_result_t *result)
{
    const char *const end = strrchr(result->out, '\n');
    const char *const before = end ? g_strrstr_len(result->out, end - result->out, "\n") : NULL;
    return json_parse(before ? before : result->out, NULL);
}

/* Only the checker's last line is a pass: an entry may well call exit(0). */
static bool is_pass(const process_result_t *result, const json_t *said)
{
    return result->exit_status == 0 && json_object_get(said, "max_error") &&
           !json_object_get(said, "array");
}

static void judge(admission_t *admission, const char *stage, const char *dataset,
                  const process_result_t *result)
{
    g_autoptr(json_t) said = last_said(result);
    if (!is_pass(result, said)) {
        json_object_set(stop(admission, stage, dataset, result), "said", said);
        return;
    }
    admission->max_error =
        fmax(admission->max_error, g_ascii_strtod(json_get_text(said, "max_error"), NULL));
    set(admission, "max_error", json_measure(admission->max_error));
    if (!dataset)
        set(admission, "shapes", json_measure(json_get_number(said, "shapes_passed")));
}

static GStrv workload_shapes(const admission_t *admission)
{
    GStrv shapes = g_new0(char *, WORKLOAD_COUNT + 1);
    for (size_t w = 0; w < WORKLOAD_COUNT; w++)
        shapes[w] = g_strdup_printf("%zux%zu", admission->workloads[w]->inputs,
                                    admission->workloads[w]->outputs);
    return shapes;
}

static bool check_phases(admission_t *admission, GError **error)
{
    g_auto(GStrv) shapes = workload_shapes(admission);
    g_auto(process_result_t) result = {0};
    if (!run_checker(admission, admission->racer->program, "phases", (const char *const *)shapes,
                     &result, error))
        return false;
    judge(admission, "phases", NULL, &result);
    return true;
}

/* Also after a crash or a stray write, for the line that did it. */
static bool is_worth_sanitising(const racer_t *racer)
{
    const json_t *const why = json_object_get(racer->record, "stop");
    if (racer->role != RACE_ENTRY || json_is_true(json_object_get(why, "timed_out")))
        return false;
    return !why || json_object_get(why, "signal") ||
           g_str_equal(json_get_text(json_object_get(why, "said"), "fault"), "outside");
}

static bool check_memory(admission_t *admission, GError **error)
{
    compile_job_t job = compile_job(admission);
    job.with_asan = true;
    job.program =
        collector_scratch_path(admission->collector, "e%zu-asan", admission->racer->index);
    g_auto(process_result_t) result = {0};
    if (!compiler_run(admission->collector, &job, &result, error))
        return false;
    if (result.exit_status != 0) {
        set(admission, "asan", json_text("this compiler cannot build it with -fsanitize=address"));
        return true;
    }
    process_result_clear(&result);
    g_auto(GStrv) shapes = workload_shapes(admission);
    if (!run_checker(admission, job.program, "bare", (const char *const *)shapes, &result, error))
        return false;

    g_autoptr(json_t) said = last_said(&result);
    const char *const finding = strstr(result.err, "ERROR: AddressSanitizer: ");
    if (finding && said) {
        set(admission, "asan_log", log_of(finding));
        if (!racer_is_out(admission->racer))
            json_object_set(stop(admission, "asan", NULL, &result), "said", said);
    } else if (json_object_get(said, "array") && !racer_is_out(admission->racer)) {
        judge(admission, "phases", NULL, &result);
    } else {
        set(admission, "asan",
            json_text(is_pass(&result, said) ? "clean" : "the sanitised program did not finish"));
    }
    return true;
}

/* For longer than a timed run, so that an entry which stops working after a while is caught. */
static bool check_training(admission_t *admission, size_t w, GError **error)
{
    racer_t *const racer = admission->racer;
    const workload_t *const workload = admission->workloads[w];
    const subject_t subject = {.kind = SUBJECT_MARKED,
                               .argv = ARGS(racer->program, "whole", workload->pack_path),
                               .timeout_s = admission->timeout_s,
                               .work.flag = "--steps"};
    const double run_s = config_number(collector_config(admission->collector), "race", "run_s");
    g_autoptr(GError) cause = NULL;
    if (!measure_units(admission->collector, &subject, run_s, &racer->steps[w], &cause)) {
        if (error_is(cause, PLAB_ERROR_INTERRUPTED)) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return false;
        }
        json_object_set_new(stop(admission, "timing", workload->name, &(process_result_t){0}),
                            "message", json_text(cause->message));
        return true;
    }
    const size_t samples = MAX(2 * racer->steps[w], LEAST_TRAINED);
    g_autofree char *count = g_strdup_printf("%zu", samples);
    g_auto(process_result_t) result = {0};
    if (!run_checker(admission, racer->program, "training", ARGS(workload->pack_path, count),
                     &result, error))
        return false;
    judge(admission, "training", workload->name, &result);
    set(admission, "samples",
        json_real(fmax(json_get_number(racer->record, "samples"), 0.0) + (double)samples));
    return true;
}

bool race_admit(collector_t *collector, racer_t *racer, const workload_t *const *workloads,
                GError **error)
{
    const config_t *const config = collector_config(collector);
    const double tolerance = config_number(config, "race", "tolerance");
    admission_t admission = {
        .collector = collector,
        .racer = racer,
        .workloads = workloads,
        .timeout_s = config_number(config, "race", "timeout_s"),
        .tolerance = number_exact(racer->role == RACE_ENTRY ? tolerance : shipped_tolerance),
    };
    if (!compile(&admission, error))
        return false;
    if (racer_is_out(racer))
        return true;
    if (!check_phases(&admission, error) ||
        (is_worth_sanitising(racer) && !check_memory(&admission, error)))
        return false;
    for (size_t w = 0; w < WORKLOAD_COUNT && !racer_is_out(racer); w++) {
        if (!check_training(&admission, w, error))
            return false;
    }
    return true;
}
