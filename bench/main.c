/* bench: the tuned trainer against OpenBLAS, the reference and this core's FMA peak. */
#include <stdio.h>
#include <stdlib.h>

#include "analysis/core/machine.h"
#include "analysis/core/process.h"
#include "analysis/measure/measure.h"
#include "analysis/report/writers.h"
#include "bench/blas.h"
#include "bench/targets.h"
#include "bench/trial.h"
#include "common/text.h"
#include "perceptron/tuned/tuned.h"

/* In the order of workload_names: enough that setting up is a few percent of a trial. */
static const size_t workload_samples[WORKLOAD_COUNT] = {20000, 5000, 5000, 2000};

typedef struct {
    char *data_dir;
    gboolean is_strict;
    trial_t trial; /* when the benchmark runs this program as one of its subjects */
} settings_t;

static bool parse(settings_t *settings, int argc, char **argv, GError **error)
{
    const int hidden = G_OPTION_FLAG_HIDDEN;
    const GOptionEntry entries[] = {
        {"data-dir", 0, 0, G_OPTION_ARG_FILENAME, &settings->data_dir,
         "Where the datasets are (default: as for perceptron)", "DIR"},
        {"strict", 0, 0, G_OPTION_ARG_NONE, &settings->is_strict, "Exit 1 if a guard is missed",
         NULL},
        {"trial", 0, hidden, G_OPTION_ARG_FILENAME, &settings->trial.trainer, NULL, NULL},
        {"pack", 0, hidden, G_OPTION_ARG_FILENAME, &settings->trial.pack, NULL, NULL},
        {"steps", 0, hidden, G_OPTION_ARG_INT, &settings->trial.steps, NULL, NULL},
        {"threads", 0, hidden, G_OPTION_ARG_INT, &settings->trial.threads, NULL, NULL},
        {"check", 0, hidden, G_OPTION_ARG_NONE, &settings->trial.check, NULL, NULL},
        {0},
    };
    g_autoptr(GOptionContext) context = g_option_context_new("- time the tuned trainer");
    g_option_context_add_main_entries(context, entries, NULL);
    return g_option_context_parse(context, &argc, &argv, error) &&
           (argc == 1 || fail_input(error, "unexpected argument \"%s\"; see --help", argv[1]));
}

static void add_speed(table_t *table, const contest_t *contest, const char *trainer,
                      series_t times_s, size_t isa, double difference)
{
    g_autofree char *gap = g_strdup_printf("%.1g", difference);
    TABLE_ROW(table, SOURCE_TIMED, PUT("workload", contest->name), PUT("trainer", trainer),
              PUT("sample_us", 1e6 * series_median(times_s).value),
              PUT("gflops", contest_gflops(contest, times_s)),
              PUT("peak_gflops", series_median(contest->peak_gflops[isa]).value),
              PUT("speedup", series_ratio(contest->blas_s, times_s)), PUT("difference", gap));
}

static table_t *summary_speed(const contest_t contests[WORKLOAD_COUNT])
{
    table_t *const table = table_declared("bench_speed");
    for (const contest_t *contest = contests; contest < contests + WORKLOAD_COUNT; contest++) {
        add_speed(table, contest, "reference", contest->reference_s, 0, 0.0);
        add_speed(table, contest, "OpenBLAS", contest->blas_s, 0, contest->blas_difference);
        for (size_t i = 0; i < CONTEST_MAX_ISAS && tuned_isa_name(i); i++)
            add_speed(table, contest, tuned_isa_name(i), contest->tuned_s[i], i,
                      contest->tuned_difference[i]);
    }
    return table;
}

static table_t *summary_growth(const contest_t contests[WORKLOAD_COUNT])
{
    table_t *const table = table_declared("bench_growth");
    for (const contest_t *contest = contests; contest < contests + WORKLOAD_COUNT; contest++)
        TABLE_ROW(table, SOURCE_TIMED, PUT("workload", contest->name), PUT("kind", contest->data),
                  PUT("samples", contest->samples),
                  PUT("thread_gain", contest_thread_gain(contest)),
                  PUT("core_gain", series_median(contest->two_core_gain).value),
                  PUT("time_growth", contest_time_growth(contest)),
                  PUT("tenth_mib", contest->tenth_mib), PUT("full_mib", contest->full_mib));
    return table;
}

static table_t *summary_targets(const target_t targets[TARGET_COUNT])
{
    static const char *const outcomes[] = {
        [TARGET_MET] = "met",
        [TARGET_MISSED] = "MISSED",
        [TARGET_NO_FLOOR] = "not judged: this floor is for AVX2",
        [TARGET_NOT_JUDGED] = "not judged: no two free cores",
    };
    table_t *const table = table_declared("bench_targets");
    for (const target_t *target = targets; target < targets + TARGET_COUNT; target++) {
        g_autofree char *shown = g_strdup_printf("%.3g", target->value);
        TABLE_ROW(table, SOURCE_TIMED, PUT("target", target->text), PUT("value", shown),
                  PUT("verdict", outcomes[target->outcome]));
    }
    return table;
}

/* Frees the table. */
static void print_table(const char *title, table_t *table)
{
    g_autofree char *text = terminal_from_table(table);
    printf("\n%s\n\n%s", title, text);
    table_free(table);
}

static void print_setting(const char *core, const char *core_timings)
{
    json_t *const machine = machine_describe();
    printf("%s, %u CPUs; %s\n", json_string_value(json_object_get(machine, "cpu")),
           machine_cpu_count(), json_string_value(json_object_get(machine, "compiler")));
    json_decref(machine);
    printf("%s\nIt runs on one thread, with the fastest of its kernels here, %s.\n"
           "Their us/sample: %s.\n",
           blas_version(), core, core_timings);
    printf("Medians of %d interleaved rounds at rate %g; weights compared after %d samples.\n",
           CONTEST_ROUNDS, TRIAL_RATE, CONTEST_CHECKED_SAMPLES);
}

static void tell(const char *text)
{
    fprintf(stderr, "bench: %s\n", text);
}

static bool load_workloads(collector_t *collector, const workload_t *workloads[WORKLOAD_COUNT],
                           GError **error)
{
    for (size_t i = 0; i < WORKLOAD_COUNT; i++) {
        workloads[i] = collector_workload(collector, workload_names[i], workload_samples[i], error);
        if (!workloads[i])
            return false;
        if (workloads[i]->samples < 10)
            return fail_input(error, "%s has only %zu training samples; the benchmark needs 10",
                              workload_names[i], workloads[i]->samples);
    }
    return true;
}

static bool run_contests(collector_t *collector, size_t *missed, GError **error)
{
    const workload_t *workloads[WORKLOAD_COUNT];
    if (!load_workloads(collector, workloads, error))
        return false;
    g_autoptr(GString) core_timings = g_string_new(NULL);
    g_autofree char *core = blas_core_choose(collector, workloads, core_timings, error);
    if (!core)
        return false;
    g_autoptr(plan_t) plan = plan_new(collector);
    for (size_t i = 0; i < WORKLOAD_COUNT; i++)
        contest_plan(plan, workloads[i], core);
    if (!measure_plan(plan, error))
        return false;
    g_autoptr(raw_t) raw = collector_open_raw(collector, error);
    contest_t contests[WORKLOAD_COUNT];
    for (size_t i = 0; i < WORKLOAD_COUNT; i++) {
        if (!raw || !contest_load(raw, workloads[i], &contests[i], error))
            return false;
    }
    print_setting(core, core_timings->str);
    print_table("One thread, by its CPU time. GFLOP/s counts 4 m n a sample, zero pixels too.",
                summary_speed(contests));
    print_table("Gain from a second thread, by the wall clock; growth from a tenth of the samples.",
                summary_growth(contests));
    target_t targets[TARGET_COUNT];
    *missed = targets_judge(contests, targets);
    print_table("Guards against getting slower, for the best instruction set.",
                summary_targets(targets));
    return true;
}

static bool run(const settings_t *settings, size_t *missed, GError **error)
{
    if (settings->trial.trainer && settings->trial.pack)
        return trial_run(&settings->trial, error);
    interrupt_catch();
    g_autoptr(config_t) config = config_load(NULL, error);
    if (!config)
        return false;
    const collector_options_t options = {
        .config = config, .data_dir = settings->data_dir, .notice = tell};
    g_autoptr(collector_t) collector = collector_new(&options, error);
    return collector && run_contests(collector, missed, error);
}

int main(int argc, char **argv)
{
    output_init();
    g_autoptr(GError) error = NULL;
    settings_t settings = {.trial.threads = 1};
    size_t missed = 0;
    const bool finished = parse(&settings, argc, argv, &error) && run(&settings, &missed, &error) &&
                          output_finish(&error);
    g_free(settings.data_dir);
    g_free(settings.trial.trainer);
    g_free(settings.trial.pack);
    interrupt_resume();
    if (finished)
        return settings.is_strict && missed > 0 ? EXIT_FAILURE : EXIT_SUCCESS;
    fprintf(stderr, "bench: %s\n", error->message);
    return error_exit_status(error);
}
