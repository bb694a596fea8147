/* `plab race` catches each kind of wrong kernel, and says what is the matter with it. */
#include <string.h>

#include "analysis/core/process.h"
#include "tests/support/kernels.h"

#define ACTIVATE "void fc_activate(const fc_layer_t *layer)\n{\n"
#define GRADS "void fc_calc_grads(const fc_layer_t *layer)\n{\n"
#define FIX "void fc_fix_weights(const fc_layer_t *layer)\n{\n"

static const struct {
    const char *name;
    const char *from;
    const char *to;
    const char *verdict;
    const char *outcome;
    const char *phase;
    const char *element; /* its start */
    const char *said;
} faults[] = {
    {"no-decay.c", " + FC_DECAY * *weight", "", "wrong", "wrong value", "fc_fix_weights",
     "weights[neuron 0][input ", "A small term may be missing"},
    {"no-momentum.c", " + FC_MOMENTUM * *velocity", "", "wrong", "wrong value", "fc_fix_weights",
     "velocity[", "where the baseline gives"},
    {"no-input-gradient.c",
     "for (int i = 0; i < layer->inputs; i++)\n            *tensor_at(&layer->grads_in",
     "for (int i = 0; i < 0; i++) *tensor_at(&layer->grads_in", "wrong", "wrong value",
     "fc_calc_grads", "grads_in[0]", "gives grads_in[0] = 0, where"},
    {"no-remainder.c", "i < layer->inputs; i++) {\n            double *const weight",
     "i < layer->inputs / 4 * 4; i++) { double *const weight", "wrong", "wrong value",
     "fc_fix_weights", "weights[neuron 0][input 36]", "lack its remainder"},
    {"remembered.c", ACTIVATE, ACTIVATE "static int calls; if (calls++) return;", "wrong",
     "wrong value", "fc_activate", "sums[0]", "from one call to the next"},
    {"tires.c", FIX,
     FIX "static int run, m; run = m == layer->inputs ? run + 1 : 0; m = layer->inputs;"
         "if (run > 10) return;",
     "wrong", "wrong value", "fc_fix_weights", "velocity[", "in sample 12 of training, on mnist"},
    {"not-a-number.c", "1.0 / (1.0 + exp", "NAN / (1.0 + exp", "wrong", "wrong value",
     "fc_activate", "out[0]", "nan, where"},
    {"spoils.c", GRADS, GRADS "layer->in.data[3] = 7;", "wrong", "wrong value", "fc_calc_grads",
     "in[3]", "must leave in[3] alone"},
    {"overruns.c", ACTIVATE, ACTIVATE "layer->sums.data[layer->outputs] = 0;", "wrong",
     "memory error", "fc_activate", "sums[32]", "outside the array"},
    {"typo.c", FIX, FIX "no_such_name++;", "failed", "compile error", "", "", "no_such_name"},
    {"two-phases.c", "void fc_calc_grads(", "void other(", "failed", "compile error", "", "",
     "undefined"},
    {"needs-flags.c", FIX, "#error target specific option mismatch\n" FIX, "failed",
     "compile error", "", "", "-march=native"},
    {"crashes.c", GRADS, GRADS "*(volatile int *)8 = 1;", "failed", "crash", "fc_calc_grads", "",
     "fc_calc_grads crashed (Segmentation fault)"},
    {"quits.c", FIX, FIX "puts(\"{\\\"max_error\\\": \\\"0\\\"}\"); exit(0);", "failed",
     "early exit", "fc_fix_weights", "", "ended the program"},
    {"endless.c", ACTIVATE, ACTIVATE "for (volatile int on = 1; on;) {}", "failed", "endless loop",
     "fc_activate", "", "fc_activate timed out"},
};

static void each_fault_is_named_and_earns_no_speedup(void **state G_GNUC_UNUSED)
{
    const char *const folder = scratch_dir();
    const char *const results = scratch_dir();
    g_autoptr(GPtrArray) argv = g_ptr_array_new_with_free_func(g_free);
    args_add(argv, STRINGS(plab_program(), "race", "--flags=-O1", "--out", results, "--config",
                           race_settings("timeout_s = 4")));
    for (size_t i = G_N_ELEMENTS(faults); i-- > 0;)
        args_add(argv,
                 STRINGS(kernel_edited(folder, faults[i].name, faults[i].from, faults[i].to)));
    g_ptr_array_add(argv, NULL);
    const outcome_t outcome = run_program(NULL, (const char *const *)argv->pdata);
    assert_status(outcome, 1);

    g_autoptr(report_t) report = rendered(results);
    const table_t *const race = table_named(report, "race");
    const table_t *const checks = table_named(report, "race_checks");
    const char *const screen = outcome.out;
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        const char *const entry = path_in(folder, faults[i].name);
        const size_t check = row_where(checks, STRINGS("entry", entry));
        assert_string_equal(table_text(checks, check, "outcome"), faults[i].outcome);
        assert_string_equal(table_text(checks, check, "phase"), faults[i].phase);
        assert_contains(table_text(checks, check, "element"), faults[i].element);
        const size_t row = row_where(race, STRINGS("entry", entry, "dataset", "all"));
        assert_string_equal(table_text(race, row, "verdict"), faults[i].verdict);
        require(isnan(table_number(race, row, "speedup")));
        require(isnan(table_number(race, row, "time_per_sample_s")));

        g_autofree char *heading = g_strdup_printf("\n%s:\n", entry);
        const char *const part = strstr(screen, heading);
        require(part);
        const char *const end = strstr(part, "\nPoints");
        g_autofree char *own = g_strndup(part, end ? (size_t)(end - part) : strlen(part));
        assert_contains(own, faults[i].said);
    }
    assert_near(CELL(checks, "got", "element", "in[3]"), 7.0, 0.0);
}

static void asan_finds_a_read_that_changes_no_result(void **state G_GNUC_UNUSED)
{
    const char *const results = scratch_dir();
    const char *const kernel =
        kernel_edited(scratch_dir(), "peeks.c", ACTIVATE,
                      ACTIVATE "(void)*(volatile double *)&layer->in.data[layer->inputs];");
    const outcome_t outcome = PLAB("race", kernel, "--json", "--out", results, "--config",
                                   race_settings("explained = 0\ntimeout_s = 60"));
    if (strstr(outcome.out, "Not checked by ASan"))
        skip_for_missing_tool("cc has no AddressSanitizer");
    assert_status(outcome, 1);
    g_autoptr(json_t) grade = json_parse(outcome.out, NULL);
    assert_contains(json_get_text(grade, "output"), "heap-buffer-overflow");
    assert_string_equal(json_get_text(json_object_get(grade, "extra_data"), "verdict"), "wrong");
    assert_near(json_get_number(grade, "score"), 0.0, 0.0);
    assert_int_equal(json_array_size(json_object_get(grade, "leaderboard")), 0);
}

static void bad_requests_are_refused_before_anything_runs(void **state G_GNUC_UNUSED)
{
    const char *const folder = scratch_dir();
    const char *const mine = path_in(folder, "mine.c");
    assert_status(PLAB("race", "--new", mine), 0);
    assert_contains(read_text(folder, "mine.c"), "void fc_fix_weights(");
    write_text(folder, "mine.c", "an hour's work");
    const char *const cases[][4] = {
        {"exists", "--new", mine},
        {"--new", "missing.c"},
        {"holds none of", scratch_dir()},
        {"twice", mine, mine},
        {"no compiler", "--cc=no-such-compiler"},
        {"--flags", "--flags='-O2"},
        {"--flags", "--flags=O2"},
        {"no exercise", "--exercise=other"},
        {"has no [exercise]", "--lab=example"},
        {"choose with --exercise", "--lab=faster", mine},
        {"--marks", "--marks=code.csv"},
        {"--tolerance", "--tolerance=-1"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const outcome_t outcome = PLAB("race", cases[i][1], cases[i][2]);
        assert_status(outcome, 2);
        assert_contains(outcome.err, cases[i][0]);
    }
    assert_string_equal(read_text(folder, "mine.c"), "an hour's work");
}

static void a_missing_file_still_gives_an_autograder_its_json(void **state G_GNUC_UNUSED)
{
    const outcome_t outcome = PLAB("race", "--lab", transpose_lab(""), "--json", "mine.c");
    assert_status(outcome, 1);
    g_autoptr(json_t) grade = json_parse(outcome.out, NULL);
    assert_near(json_get_number(grade, "score"), 0.0, 0.0);
    assert_contains(json_get_text(grade, "output"), "there is no file mine.c");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_fault_is_named_and_earns_no_speedup),
        cmocka_unit_test(asan_finds_a_read_that_changes_no_result),
        cmocka_unit_test(bad_requests_are_refused_before_anything_runs),
        cmocka_unit_test(a_missing_file_still_gives_an_autograder_its_json),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
