/* The shipped course. What rests on time is shown by `make bench-race`. */
#include "tests/support/kernels.h"

static const struct {
    const char *name;
    bool is_counted;
    const char *from; /* in the answer: a planted bug */
    const char *to;
} exercises[] = {
    {"orders", true, "k < depth", "k < depth - 1"},
    {"layout", true, "i < dataset->count", "i < dataset->count - 1000"},
    {"tiles", true, "left < n", "left + TILE <= n"},
    {"branch", true, ">= 128", "> 128"},
    {"vectors", true, " + 1) / 2", ") / 2"},
    {"chain", false, "for (; i < count;", "for (; i < 0;"},
    {"calls", false, "while ((size", "if ((size"},
};

static void
the_start_is_right_the_answer_is_full_and_a_bug_earns_nothing(void **state G_GNUC_UNUSED)
{
    skip_without_program("valgrind");
    skip_without_program("objdump");
    const char *const lab = source_file("labs/faster");
    const char *const class = scratch_dir();
    for (size_t i = 0; i < G_N_ELEMENTS(exercises); i++) {
        g_autofree char *file = g_strconcat(exercises[i].name, ".c", NULL);
        g_autoptr(GString) answer = g_string_new(read_text(path_in(lab, "private"), file));
        write_text(class, path_in("unchanged", file), read_text(lab, file));
        write_text(class, path_in("answer", file), answer->str);
        require(g_string_replace(answer, exercises[i].from, exercises[i].to, 0) > 0);
        write_text(class, path_in("bug", file), answer->str);
    }
    const char *const results = scratch_dir();
    assert_status(PLAB("race", "--lab", lab, class, "--no-sandbox", "--out", results, "--config",
                       race_settings("explained = 0\ntimeout_s = 60")),
                  1);
    g_autoptr(report_t) report = rendered(results);
    const table_t *const ranks = table_named(report, "race_ranking");
    for (size_t i = 0; i < G_N_ELEMENTS(exercises); i++) {
        const char *const name = exercises[i].name;
        const double full = CELL(ranks, "max_points", "exercise", name);
        const double start = CELL(ranks, "points", "exercise", name, "student", "unchanged");
        const double answer = CELL(ranks, "points", "exercise", name, "student", "answer");
        require(start > 0.0 && answer > 0.0);
        require(!exercises[i].is_counted || (start < full / 2 && answer == full));
        assert_near(CELL(ranks, "points", "exercise", name, "student", "bug", "verdict", "wrong"),
                    0, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_start_is_right_the_answer_is_full_and_a_bug_earns_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
