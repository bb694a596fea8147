/* The same answers, however the tables are typed. */
#include <string.h>

#include "analysis/formats/sheet/markdown.h"
#include "analysis/lab/sheet.h"
#include "tests/support/sheets.h"

static const char scaling_header[] =
    "| dataset | measured ET | ET rel. to mnist | Big-O estimate rel. to mnist |\n";

static char *rewritten(const char *text, const char *pattern, const char *replacement)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);
    char *const changed = g_regex_replace(regex, text, -1, 0, replacement, 0, NULL);
    assert_string_not_equal(changed, text);
    return changed;
}

static void ways_of_typing_a_table_do_not_matter(void **state G_GNUC_UNUSED)
{
    static const char *const rewrites[][2] = {
        {".+", "\\U\\0"},                              /* capitals */
        {"\\| ([^|`\n]+) (?=\\|)", "| **\\1** "},      /* bold */
        {"^\\| (.*) \\|$", "\\1"},                     /* no outer bars */
        {"^\\|---.*\n", ""},                           /* no rule */
        {"^\\|.*\n", "\\0\n"},                         /* empty lines between rows */
        {"^\\| .*\n", "\\0+--+--+\n"},                 /* a rule under every row */
        {"^\\|", "    |"},                             /* indented */
        {"^\\|", "> |"},                               /* quoted */
        {"\\|$", "| |"},                               /* an empty last column */
        {"\n\n\\| ", "\nSee a | b below:\n| "},        /* prose right above */
        {"^\\| Dataset", "| Title |\n|-|\n| Dataset"}, /* a title row */
        {"cifar", "CIFAR-"},
        {"(\\d)\\.(\\d)", "\\1,\\2"},                            /* decimal commas */
        {"^(\\| mnist.*\n)(\\| emnist.*\n)(.*\n)", "\\3\\2\\1"}, /* rows reordered */
        {"^\\|( [^|\n]*\\|)([^|\n]*\\|)(.*)$", "|\\3\\2\\1"},    /* columns reordered */
        {"(^\\| Assembly(.+\n)+)", "```\n\\1```\n"},             /* in a code block */
    };
    const char *const plain = edited(course_sheet(), "29,000K", "29000K");
    for (size_t i = 0; i < G_N_ELEMENTS(rewrites); i++) {
        g_autofree char *text = rewritten(plain, rewrites[i][0], rewrites[i][1]);
        const char *const sheet = strstr(text, "1,723,456,789") && strstr(text, "70,6")
                                      ? edited(text, "1,723,456,789", "1.723.456.789")
                                      : text;
        if (*faults(graded(sheet)))
            test_fail(__FILE__, __LINE__, "%s:\n%s", rewrites[i][0], faults(graded(sheet)));
    }
}

static const char *with_scaling(const char *table)
{
    return edited(course_sheet(), strstr(course_sheet(), scaling_header), table);
}

static void a_table_may_be_turned_and_name_its_unit(void **state G_GNUC_UNUSED)
{
    const grade_t *const grade =
        graded(with_scaling("| | mnist | emnist | cifar10 | cifar100 |\n"
                            "| measured ET in ms | 10 | 0.05 s | 40 | 400 |\n"
                            "| ET rel. to mnist | | 5.0 | 4.0 | 40 |\n"
                            "| Big-O estimate | n/a | 3.6 | 3.92 | 33.8 |\n"));
    assert_string_equal(faults(grade), "");
}

static void two_answers_for_one_cell_are_flagged(void **state G_GNUC_UNUSED)
{
    const grade_t *const grade =
        graded(edited(course_sheet(), "| 50.32 | 39.18 |\n",
                      "| 50.32 | 39.18 |\n| cifar100 | | 60.1 | 39.18 |\n"));
    assert_string_equal(faults(grade), "not checkable: W9 cifar100: ET rel. to mnist\n");
    assert_contains(mark_named(grade, "W9 cifar100: ET rel. to mnist")->detail, "another answer");
}

static void a_row_with_shifted_cells_is_flagged(void **state G_GNUC_UNUSED)
{
    static const char *const rows[] = {"| emnist | 70 | 5 | 6.5 | 6.1 |",
                                       "| emnist | 70.5 | 6.1 |"};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        const grade_t *const grade =
            graded(edited(course_sheet(), "| emnist | 70.5 | 6.5 | 6.1 |", rows[i]));
        assert_int_equal(mark_named(grade, "W4 -O0 emnist: Branches")->verdict,
                         VERDICT_NOT_CHECKABLE);
    }
}

static void unknown_labels_are_reported(void **state G_GNUC_UNUSED)
{
    const grade_t *const grade =
        graded(edited(course_sheet(), "| cifar10 | 70.4", "| cfiar10 | 70.4"));
    assert_int_equal(grade_tally(grade, NULL).verdicts[VERDICT_MISSING], 3);
    assert_contains(notices(grade), "\"cfiar10\"");
}

static void templates_examples_and_notes_give_way(void **state G_GNUC_UNUSED)
{
    static const char *const extras[] = {
        "| Dataset | Memory insts | Branches | uncond. branches |\n|-|-|-|-|\n| mnist | | | "
        "|\n\n# ",
        "```\n| Dataset | Memory insts | Branches | uncond. branches |\n| mnist | 1 | 2 | 3 "
        "|\n```\n# ",
        "| dataset | insts | mem_ops | branches | uncond_branches |\n|-|-|-|-|-|\n| mnist | 9e8 | "
        "6e8 | 5e7 | 4e7 |\n\n# ",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(extras); i++)
        assert_string_equal(faults(graded(edited(course_sheet(), "# ", extras[i]))), "");
}

static void titles_can_put_the_optimised_table_first(void **state G_GNUC_UNUSED)
{
    g_autoptr(sheet_t) sheet = sheet_parse(default_lab(),
                                           "## With -O3\n"
                                           "Dataset | Memory insts | Branches\n"
                                           "mnist | 35 | 11\n"
                                           "## Unoptimized\n"
                                           "Dataset | Memory insts | Branches\n"
                                           "mnist | 70 | 6\n",
                                           NULL);
    assert_near(sheet_number(sheet, lab_cell_named(default_lab(), "memory_pct.o0.mnist")), 70, 0);
    assert_near(sheet_number(sheet, lab_cell_named(default_lab(), "memory_pct.o3.mnist")), 35, 0);
}

static void a_third_filled_table_is_not_guessed_at(void **state G_GNUC_UNUSED)
{
    const grade_t *const grade = graded(edited(course_sheet(), "Now the sizes.",
                                               "Again:\n| Dataset | Memory insts | Branches | "
                                               "uncond. branches |\n| mnist | 50 | 9 | 3 |"));
    assert_contains(faults(grade), "not checkable: W4 -O0 mnist: Branches");
    assert_contains(faults(grade), "not checkable: W4 -O3 mnist: Branches");
    assert_contains(notices(grade), "more than the 2");
}

static void a_deleted_table_is_missing_and_not_excused(void **state G_GNUC_UNUSED)
{
    const tally_t whole = grade_tally(graded(course_sheet()), NULL);
    const tally_t part = grade_tally(graded(with_scaling("")), NULL);
    assert_near(part.max_score, whole.max_score, 0);
    assert_int_equal(part.verdicts[VERDICT_MISSING], 12);
    assert_contains(notices(graded(with_scaling(""))), "have other labels: W9 (measured ET)");
}

static void too_many_cells_are_refused(void **state G_GNUC_UNUSED)
{
    g_autofree char *bars = g_strnfill(MARKDOWN_CELL_COUNT_LIMIT + 2, '|');
    g_autoptr(GError) error = NULL;
    assert_null(sheet_parse(default_lab(), bars, &error));
    assert_error(error, PLAB_ERROR_INPUT, "line 1: over the limit");
}

static void an_overlong_cell_is_flagged(void **state G_GNUC_UNUSED)
{
    g_autofree char *zeros = g_strnfill(MARKDOWN_CELL_BYTES_LIMIT, '0');
    g_autofree char *cell = g_strconcat("40.71", zeros, NULL);
    assert_string_equal(faults(graded(edited(course_sheet(), "40.71x", cell))),
                        "not checkable: W6 Optimized: Actual speedup vs unoptimized\n");
}

static void the_level_taken_for_a_lone_table_is_stated(void **state G_GNUC_UNUSED)
{
    const char *const table = "## Again\nDataset | Memory insts | Branches\nmnist | 35 | 11\n";
    assert_contains(notices(graded(table)), "line 2 stands alone, and was read as the -O0 one");
    assert_contains(notices(graded(edited(table, "Again", "At -O3"))), "read as the -O3 one");
}

static void pandocs_table_styles_are_read(void **state G_GNUC_UNUSED)
{
    skip_without_program("pandoc");
    static const char *const styles[] = {
        "markdown-multiline_tables-grid_tables-pipe_tables-raw_html-smart",
        "markdown-simple_tables-grid_tables-pipe_tables-raw_html-smart",
        "markdown-simple_tables-multiline_tables-pipe_tables-raw_html-smart",
    };
    g_autofree char *tidy =
        rewritten(strstr(full_sheet(), "-->") + 3, "^(\\|---){5}\\|$", "|-|-|-|-|-|-|-|-|");
    const char *const path = write_text(scratch_dir(), "sheet.md", tidy);
    for (size_t i = 0; i < G_N_ELEMENTS(styles); i++) {
        /* In 120 columns, it wraps the wide tables' cells over several lines. */
        const outcome_t converted =
            RUN("pandoc", "--columns", i ? "120" : "400", "-f", "markdown", "-t", styles[i], path);
        assert_status(converted, 0);
        assert_lacks(converted.out, "\n| mnist | 70.6% | 6.55");
        if (*faults(graded(converted.out)))
            test_fail(__FILE__, __LINE__, "%s\n%s", converted.out, faults(graded(converted.out)));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ways_of_typing_a_table_do_not_matter),
        cmocka_unit_test(a_table_may_be_turned_and_name_its_unit),
        cmocka_unit_test(two_answers_for_one_cell_are_flagged),
        cmocka_unit_test(a_row_with_shifted_cells_is_flagged),
        cmocka_unit_test(unknown_labels_are_reported),
        cmocka_unit_test(templates_examples_and_notes_give_way),
        cmocka_unit_test(titles_can_put_the_optimised_table_first),
        cmocka_unit_test(a_third_filled_table_is_not_guessed_at),
        cmocka_unit_test(a_deleted_table_is_missing_and_not_excused),
        cmocka_unit_test(pandocs_table_styles_are_read),
        cmocka_unit_test(too_many_cells_are_refused),
        cmocka_unit_test(an_overlong_cell_is_flagged),
        cmocka_unit_test(the_level_taken_for_a_lone_table_is_stated),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
