#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "analysis/cli/commands.h"
#include "analysis/core/interrupt.h"
#include "analysis/worksheet/overview.h"
#include "analysis/worksheet/profile_table.h"

enum {
    FUNCTIONS_SHOWN = 5
};

static const column_t profile_columns[] = {
    {"", "Build", SHOW_TEXT},          {"", "Function", SHOW_CODE},
    {"", "Self (%)", SHOW_NUMBER},     {"", "95% interval", SHOW_TEXT},
    {"", "Amdahl bound", SHOW_NUMBER},
};

static void print_training(const json_t *training, bool is_capped)
{
    printf("%s (%s data): %s inputs, %s outputs\n", json_get_text(training, "dataset"),
           json_get_text(training, "data"),
           number_grouped(json_get_number(training, "inputs")).text,
           number_grouped(json_get_number(training, "outputs")).text);
    printf("Trained on %s %s samples in %s s (timed; tuned kernel, %s).\n",
           is_capped ? "the first" : "all",
           number_grouped(json_get_number(training, "train_samples")).text,
           number_rounded(json_get_number(training, "train_s")).text,
           json_get_text(training, "isa"));
}

static void print_accuracy(const overview_t *overview)
{
    const json_t *const training = overview->training;
    const json_t *const textbook = overview->textbook;
    printf("Test accuracy%s: %.2f%% on %s samples.\n", textbook ? " of the tuned kernel" : "",
           json_get_number(training, "test_accuracy_pct"),
           number_grouped(json_get_number(training, "test_samples")).text);
    if (!textbook) {
        puts("The textbook, optimised and tuned code give the same weights, within 1e-9.\n");
        return;
    }
    printf("Test accuracy of the textbook code: %.2f%% on %s samples, after training on %s.\n"
           "%s\nUntil they agree, the times below are of different work.\n\n",
           json_get_number(textbook, "test_accuracy_pct"),
           number_grouped(json_get_number(textbook, "test_samples")).text,
           number_grouped(json_get_number(textbook, "train_samples")).text, overview->disagreement);
}

static void print_kernels(const overview_t *overview)
{
    const column_t columns[] = {
        {"", "Build", SHOW_TEXT},
        {"", "Time a sample (us)", SHOW_NUMBER},
        {"", "Speedup", SHOW_NUMBER},
        {"", "95% interval", SHOW_TEXT},
        {"", "Joules a sample", overview->energy_source ? SHOW_NUMBER : SHOW_NEVER},
    };
    g_autoptr(table_t) table = table_new("", columns, G_N_ELEMENTS(columns));
    for (size_t k = 0; k < OVERVIEW_KERNELS; k++) {
        const figure_t speedup = overview->kernels[k].speedup;
        g_autofree char *interval = g_strdup_printf("%s to %s", number_rounded(speedup.low).text,
                                                    number_rounded(speedup.high).text);
        TABLE_ADD(table, SOURCE_TIMED | overview->energy_source, TEXT(overview->kernels[k].name),
                  NUMBER(1e6 * overview->kernels[k].sample_s), NUMBER(speedup.value),
                  TEXT(k == 0 ? "" : interval), NUMBER(overview->kernels[k].sample_j));
    }
    cli_print_table(table, false);
}

static void add_profile(table_t *view, GString *notes, const gprof_run_t *run)
{
    g_autoptr(report_t) report = report_new();
    table_t *const table = profile_table_new(report);
    profile_table_add(table, run, SOURCE_SAMPLED);
    g_autofree char *level = g_strdup_printf("-%.2s", run->build);
    for (size_t row = 0; row < MIN(table_rows(table), FUNCTIONS_SHOWN); row++) {
        g_autofree char *interval =
            g_strdup_printf("%4.1f to %4.1f", table_number(table, row, "ci_low_pct"),
                            table_number(table, row, "ci_high_pct"));
        if (table_number(table, row, "self_s") > 0.0)
            TABLE_ADD(view, SOURCE_SAMPLED, TEXT(level), TEXT(table_text(table, row, "function")),
                      NUMBER(table_number(table, row, "self_pct")), TEXT(interval),
                      NUMBER(table_number(table, row, "amdahl_max")));
    }
    g_string_append_printf(
        notes, "At %s gprof took %.0f samples, and did not see %.0f%% of the CPU time.\n", level,
        gprof_samples(run->profile, run->profile->total_s), profile_unseen_pct(run));
}

static void print_profiles(const GArray *runs)
{
    g_autoptr(table_t) view = table_new("", profile_columns, G_N_ELEMENTS(profile_columns));
    g_autoptr(GString) notes = g_string_new(NULL);
    for (guint i = 0; i < runs->len; i++)
        add_profile(view, notes, &g_array_index(runs, gprof_run_t, i));
    putchar('\n');
    cli_print_table(view, false);
    fputs(notes->str, stdout);
}

static int run(const command_t *command, int argc, char **argv, GError **error)
{
    g_autofree char *config_path = NULL;
    g_autofree char *data_dir = NULL;
    g_autofree char *samples = NULL;
    g_autofree char *sysfs = NULL;
    const GOptionEntry options[] = {
        OPTION_CONFIG(config_path),
        OPTION_DATA_DIR(data_dir),
        {"samples", 0, 0, G_OPTION_ARG_FILENAME, &samples,
         "Train and test on the first N samples (default: all)", "N"},
        OPTION_SYSFS(sysfs),
        G_OPTION_ENTRY_NULL,
    };
    g_auto(GStrv) arguments = cli_parse(command, options, argc, argv, error);
    if (!arguments)
        return EXIT_BAD_INPUT;
    g_autoptr(config_t) config = config_load(config_path, error);
    if (!config)
        return EXIT_BAD_INPUT;
    const bool is_capped = samples && g_ascii_strcasecmp(samples, "all") != 0;
    if (is_capped && !g_ascii_string_to_unsigned(samples, 10, 1, G_MAXUINT32, NULL, NULL)) {
        set_input_error(error, "--samples %s: give a whole number above 0, or all", samples);
        return EXIT_BAD_INPUT;
    }

    interrupt_catch();
    const collector_options_t collector_options = cli_collector_options(config, data_dir);
    g_autoptr(collector_t) collector = collector_new(&collector_options, error);
    const overview_request_t request = {arguments[0], data_dir, is_capped ? samples : "all",
                                        sysfs ? sysfs : "/sys"};
    g_auto(overview_t) overview = {0};
    if (!collector || !overview_measure(collector, &request, &overview, error))
        return EXIT_MACHINE;
    cli_progress_end();
    print_training(overview.training, is_capped);
    print_accuracy(&overview);
    print_kernels(&overview);
    if (overview.profiles->len > 0)
        print_profiles(overview.profiles);
    return overview.disagreement ? EXIT_WRONG_ANSWERS : EXIT_SUCCESS;
}

const command_t command_run = {
    .name = "run",
    .arguments = "DATASET",
    .min_arguments = 1,
    .max_arguments = 1,
    .summary = "train and test on one dataset, and show where the time goes",
    .examples =
        "  plab run cifar10\n  plab run emnist-letters --samples 10000 --data-dir ~/datasets\n",
    .run = run,
};
