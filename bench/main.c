/* bench: the tuned trainer against OpenBLAS, the reference and this core's FMA peak. */
#include <cblas.h>

#include "analysis/core/machine.h"
#include "analysis/report/writers.h"
#include "bench/bench.h"
#include "perceptron/tuned/tuned.h"

static const char *data_dir;
static gboolean is_strict;
static trial_t trial = {.threads = 1}; /* when the benchmark runs this program as a subject */

static const GOptionEntry options[] = {
    {"data-dir", 0, 0, G_OPTION_ARG_FILENAME, &data_dir,
     "Where the datasets are (default: as for perceptron)", "DIR"},
    {"strict", 0, 0, G_OPTION_ARG_NONE, &is_strict, "Exit 1 if a guard is missed", NULL},
    {"trial", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_FILENAME, &trial.trainer, NULL, NULL},
    {"pack", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_FILENAME, &trial.pack, NULL, NULL},
    {"steps", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_INT, &trial.steps, NULL, NULL},
    {"threads", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_INT, &trial.threads, NULL, NULL},
    {"check", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &trial.check, NULL, NULL},
    {0},
};

static bool parse(int argc, char **argv, GError **error)
{
    g_autoptr(GOptionContext) context = g_option_context_new("- time the tuned trainer");
    g_option_context_add_main_entries(context, options, NULL);
    return g_option_context_parse(context, &argc, &argv, error) &&
           (argc == 1 || fail_input(error, "unexpected argument \"%s\"; see --help", argv[1]));
}

static void print_setting(const tournament_t *tournament)
{
    g_autoptr(json_t) machine = machine_describe();
    printf("%s, %u CPUs; %s\n", json_get_text(machine, "cpu"), machine_cpu_count(),
           json_get_text(machine, "compiler"));
    printf("%s\nIt runs on one thread, with the fastest of its kernels here, %s.\n"
           "Their us/sample: %s.\n",
           openblas_get_config(), tournament->blas_core, tournament->blas_trials->str);
    printf("Medians of %d interleaved rounds at rate %g; weights compared after %d samples.\n",
           CONTEST_ROUNDS, TRIAL_RATE, CONTEST_CHECKED_SAMPLES);
}

static void print_table(const table_t *table, const char *title)
{
    g_autofree char *text = terminal_from_table(table);
    printf("\n%s\n\n%s", title, text);
}

static void add_speed(table_t *table, const contest_t *contest, const char *trainer,
                      series_t times_s, size_t isa, double difference)
{
    g_autofree char *gap = g_strdup_printf("%.1g", difference);
    TABLE_ROW(table, SOURCE_TIMED, PUT("workload", contest->workload->name),
              PUT("trainer", trainer), PUT("sample_us", 1e6 * series_median(times_s).value),
              PUT("gflops", contest_gflops(contest, times_s)),
              PUT("peak_gflops", series_median(contest->peak_gflops[isa]).value),
              PUT("speedup", series_ratio(contest->blas_s, times_s)), PUT("difference", gap));
}

static void print_contests(const contest_t contests[WORKLOAD_COUNT])
{
    g_autoptr(table_t) speed = table_declared("bench_speed");
    g_autoptr(table_t) growth = table_declared("bench_growth");
    for (const contest_t *contest = contests; contest < contests + WORKLOAD_COUNT; contest++) {
        add_speed(speed, contest, "reference", contest->reference_s, 0, 0.0);
        add_speed(speed, contest, "OpenBLAS", contest->blas_s, 0, contest->blas_difference);
        for (size_t i = 0; i < CONTEST_MAX_ISAS && tuned_isa_name(i); i++)
            add_speed(speed, contest, tuned_isa_name(i), contest->tuned_s[i], i,
                      contest->tuned_difference[i]);
        TABLE_ROW(growth, SOURCE_TIMED, PUT("workload", contest->workload->name),
                  PUT("kind", contest->workload->is_real ? "real" : "synthetic"),
                  PUT("samples", contest->samples),
                  PUT("thread_gain", contest_thread_gain(contest)),
                  PUT("core_gain", series_median(contest->two_core_gain).value),
                  PUT("time_growth", contest_time_growth(contest)),
                  PUT("tenth_mib", contest->tenth_mib), PUT("full_mib", contest->full_mib));
    }
    print_table(speed,
                "One thread, by its CPU time. GFLOP/s counts 4 m n a sample, zero pixels too.");
    print_table(
        growth,
        "Gain from a second thread, by the wall clock; growth from a tenth of the samples.");
}

static void print_targets(const target_t targets[TARGET_COUNT])
{
    static const char *const outcomes[] = {
        [TARGET_MET] = "met",
        [TARGET_MISSED] = "MISSED",
        [TARGET_NO_FLOOR] = "not judged: this floor is for AVX2",
        [TARGET_NOT_JUDGED] = "not judged: no two free cores",
    };
    g_autoptr(table_t) table = table_declared("bench_targets");
    for (const target_t *target = targets; target < targets + TARGET_COUNT; target++) {
        g_autofree char *shown = g_strdup_printf("%.3g", target->value);
        TABLE_ROW(table, SOURCE_TIMED, PUT("target", target->text), PUT("value", shown),
                  PUT("verdict", outcomes[target->outcome]));
    }
    print_table(table, "Guards against getting slower, for the best instruction set.");
}

static void tell(const char *text)
{
    fprintf(stderr, "bench: %s\n", text);
}

static bool run(size_t *missed, GError **error)
{
    if (trial.trainer && trial.pack)
        return trial_run(&trial, error);
    interrupt_catch();
    g_autoptr(config_t) config = config_load(NULL, error);
    const collector_options_t wanted = {.config = config, .data_dir = data_dir, .notice = tell};
    g_autoptr(collector_t) collector = config ? collector_new(&wanted, error) : NULL;
    plan_t *const plan = collector ? plan_new(collector) : NULL;
    tournament_t tournament;
    if (!plan || !tournament_run(plan, &tournament, error))
        return false;
    target_t targets[TARGET_COUNT];
    *missed = targets_judge(tournament.contests, tuned_isa_name(0), targets);
    print_setting(&tournament);
    print_contests(tournament.contests);
    print_targets(targets);
    return true;
}

int main(int argc, char **argv)
{
    output_init();
    g_autoptr(GError) error = NULL;
    size_t missed = 0;
    const bool finished = parse(argc, argv, &error) && run(&missed, &error) && output_flush(&error);
    interrupt_resume();
    if (finished)
        return is_strict && missed > 0 ? EXIT_FAILURE : EXIT_SUCCESS;
    tell(error->message);
    return error_exit_status(error);
}
