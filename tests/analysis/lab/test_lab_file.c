/* A lab of somebody's own: what its author is told, and how its sheets are marked. */
#include <string.h>

#include "analysis/catalogue/studies.h"
#include "analysis/lab/sheet.h"
#include "tests/support/sheets.h"

static const char settings[] = "[lab]\n"
                               "name = tiny\n"
                               "studies = layout\n"
                               "[given factor]\n"
                               "range = 2..9\n"
                               "[answer gain]\n"
                               "unit = x\n"
                               "formula = speedup(time[aos], time)\n"
                               "wrong = (time[aos] - time) / time : a speedup is a ratio\n"
                               "[answer time]\n"
                               "unit = ms\n"
                               "reading = layout.time_s where variant={case}\n"
                               "should[soa] = time < time[aos] : soa should win\n"
                               "[answer later]\n"
                               "label = Time then\n"
                               "unit = ms\n"
                               "points = 5\n"
                               "formula = time[soa] / factor\n"
                               "[answer winner]\n"
                               "choices = aos | array of structs, soa | struct of arrays, none\n"
                               "formula = if(gain > 1, \"soa\", \"aos\")\n"
                               "[answer why]\n"
                               "question = Q2\n"
                               "person = prose\n";

static const char sheet[] = "# Tiny\n\n"
                            "## Q1. Time\n\n"
                            "| Layout | Time | Gain |\n|-|-|-|\n| aos | | - |\n| soa | | |\n\n"
                            "<!-- key: Lines are shared. -->\n\n"
                            "## Q2. Later\n\nSuppose that soa were {factor} times faster.\n\n"
                            "| Result | Answer |\n|-|-|\n| Time then | |\n| Winner | |\n";

static const char *lab_folder(const char *ini, const char *markdown)
{
    const char *const folder = scratch_dir();
    write_text(folder, LAB_SETTINGS_FILE, ini);
    write_text(folder, LAB_SHEET_FILE, markdown);
    return folder;
}

static lab_t *loaded(const char *ini)
{
    g_autoptr(GError) error = NULL;
    lab_t *const lab = lab_load(all_studies(), lab_folder(ini, sheet), &error);
    assert_no_error(error);
    return lab;
}

static void assert_fault(const char *ini, const char *markdown, const char *message)
{
    g_autoptr(GError) error = NULL;
    assert_null(lab_load(all_studies(), lab_folder(ini, markdown), &error));
    assert_error(error, PLAB_ERROR_INPUT, message);
}

static void each_fault_has_its_file_line_and_remedy(void **state G_GNUC_UNUSED)
{
    static const char *const faults[][3] = {
        {"/ factor", "/ facter", "lab.ini:18: unknown name facter; use an answer (gain, later,"},
        {"speedup(time[aos], time)", "later / time", NULL},
        {"speedup(", "speed(", "lab.ini:8: unknown function speed; there are ratio, percent"},
        {"time[soa] / factor", "later / factor",
         "lab.ini:18: this formula is circular; later needs later"},
        {"time[soa] / factor", "time / factor", "lab.ini:18: time could be any of several cells"},
        {"time[soa] / factor", "time[sao]",
         "lab.ini:18: the sheet asks for no time[sao]; its rows are aos, soa"},
        {"layout.time_s", "layout.time",
         "lab.ini:12: nothing writes a column time in layout; its columns are variant,"},
        {"layout.time_s", "lay.time_s", "lab.ini:12: there is no table lay"},
        {"layout.time_s", "branches.time_s",
         "lab.ini:12: this lab does not measure branches; add branches to studies"},
        {"layout.time_s", "layout.l1_misses", "lab.ini:12: unit mismatch: layout.l1_misses"},
        {"time[soa] / factor", "gain / factor",
         "lab.ini:18: unit mismatch: later needs a time, and gets a plain number"},
        {"time[soa] / factor", "time[soa] + gain", "lab.ini:18: unit mismatch: + needs a time"},
        {"time[soa] / factor", "1000 * time[soa]",
         "lab.ini:18: unit mismatch: a formula works in s, and plab converts to ms"},
        {"unit = x", "unit = %",
         "lab.ini:8: unit mismatch: gain needs a percentage, and gets a plain number; multiply by "
         "100"},
        {"unit = x", "unit = furlong", "lab.ini:7: there is no unit furlong"},
        {"= Time then", "= Time later", "lab.ini:15: sheet.md lacks the label \"Time later\""},
        {"question = Q2", "question = Q7",
         "lab.ini:23: sheet.md has no question Q7; its headings give q1, q2"},
        {"\"aos\")", "\"oas\")",
         "lab.ini:21: unknown name \"oas\"; use one of the answer's choices"},
        {"points = 5", "point = 5", "lab.ini:17: [answer] has no key point; its keys are"},
        {"points = 5", "points 5", "lab.ini:17: expected key = value"},
        {"points = 5", "unit = s", "lab.ini:17: unit is set twice"},
        {"should[soa]", "should[so]", "lab.ini:13: this answer has no row \"so\""},
        {" : soa should win", "", "lab.ini:13: this has nothing to tell the student"},
        {"time < time[aos]", "time", "lab.ini:13: this is a value, and a condition is needed"},
        {"time[soa] / factor", "(time[soa] / 2", "lab.ini:18: expected a closing ) at the end"},
        {"2..9", "9..2", "lab.ini:5: this range cannot be drawn from"},
        {"studies = layout", "studies = layout, lay", "lab.ini:3: there is no study lay"},
        {"name = tiny", "", "lab.ini:1: the givens are drawn from the lab's name"},
        {"name = tiny", "set = layout.particle = 5",
         "lab.ini:2: [layout] particle is not a setting"},
        {"[answer why]", "[answer gain]", "lab.ini:22: an earlier section is also [answer gain]"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        const char *const ini = edited(settings, faults[i][0], faults[i][1]);
        if (faults[i][2])
            assert_fault(ini, sheet, faults[i][2]);
        else
            assert_fault(edited(ini, "time[soa] / factor", "time[soa] * gain"), sheet,
                         "gain.soa needs later needs gain.soa");
    }
    assert_fault(settings, edited(sheet, "{factor}", "{facter}"),
                 "sheet.md:14: unknown name {facter}");
    assert_fault(settings, edited(sheet, "| soa | |", "| soa | 3 ms |"),
                 "sheet.md:8: an answer's cell holds");
    assert_fault(settings, edited(sheet, "| soa |", "| aos |"), "sheet.md:8: \"aos\" will not do");
    assert_fault(settings, edited(sheet, "## Q2", "## Q3. Think\n## Q2"),
                 "sheet.md:12: nothing would mark Q3");
    assert_fault(settings, "", "sheet.md:1: there is no question");
}

static void no_damage_to_a_lab_is_fatal(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(14);
    const char *const folder = scratch_dir();
    size_t refused = 0;
    for (int round = 0; round < 90; round++) {
        g_autofree char *ini = g_strdup(settings);
        g_autofree char *markdown = g_strdup(sheet);
        char *const text = round % 3 ? ini : markdown;
        text[g_rand_int_range(random, 0, (int)strlen(text))] =
            "\n|[]{}()=:\",.-#9 x"[g_rand_int_range(random, 0, 18)];
        write_text(folder, LAB_SETTINGS_FILE, ini);
        write_text(folder, LAB_SHEET_FILE, markdown);
        g_autoptr(lab_t) lab = lab_load(all_studies(), folder, NULL);
        refused += !lab;
        if (lab)
            assert_near(grade_tally(graded_by(sheet, (marking_t){.lab = lab}), NULL).score, 0, 0);
    }
    assert_in_range(refused, 30, 89);
    g_autofree char *deep = g_strnfill(3000, '(');
    assert_fault(edited(settings, "time[soa] / factor", deep), sheet,
                 "over the limit of 200 terms");
}

static void the_order_of_the_file_does_not_matter(void **state G_GNUC_UNUSED)
{
    g_auto(GStrv) sections = g_strsplit(settings + 1, "\n[", -1);
    g_autoptr(GString) reversed = g_string_new(NULL);
    for (guint i = g_strv_length(sections); i-- > 0;)
        g_string_append_printf(reversed, "[%s\r\n", sections[i]);
    g_autoptr(lab_t) one = loaded(settings);
    g_autoptr(lab_t) other = loaded(reversed->str);
    assert_int_equal(one->cells->len, 6);
    EACH (const lab_cell_t, cell, one->cells)
        assert_int_equal(lab_cell_named(other, cell->id)->index, cell->index);
}

static void givens_are_the_students_own_and_never_change(void **state G_GNUC_UNUSED)
{
    g_autoptr(lab_t) lab = loaded(settings);
    /* 2 + the first 8 bytes of sha256("tiny\nfactor\nID"), modulo 8. */
    static const char *const drawn[][2] = {
        {"student-01", "2"}, {"Student-01 ", "2"}, {"student-02", "8"}};
    for (size_t i = 0; i < G_N_ELEMENTS(drawn); i++) {
        const givens_t givens = {lab, drawn[i][0]};
        g_autofree char *factor = givens_text(&givens, lab->givens->pdata[0]);
        assert_string_equal(factor, drawn[i][1]);
    }
    const givens_t givens = {lab, "student-01"};
    g_autofree char *blank = worksheet_markdown(&givens, NULL);
    assert_contains(blank, "# Tiny\n\nName:\n\nStudent ID: student-01\n");
    assert_contains(blank, "were 2 times faster");
    assert_contains(blank, "`readings/layout.csv`");
    assert_contains(blank, "or else give Time in ms.");
    assert_lacks(blank, "shared");
}

static report_t *measured(void)
{
    report_t *const report = report_new();
    table_t *const table = report_add_table(report, "layout");
    TABLE_ROW(table, SOURCE_TIMED, PUT("variant", "aos"), PUT("time_s", 0.03604));
    TABLE_ROW(table, SOURCE_TIMED, PUT("variant", "soa"), PUT("time_s", 0.01199));
    return report;
}

static const char answered[] =
    "**Name:** Student One\n**Student ID:** student-01\n\n"
    "| Layout | Time | Gain |\n|-|-|-|\n| aos | 36 | - |\n| soa | 12.0 ms | 3 |\n\n"
    "| Result | Answer |\n|-|-|\n| Time then | 6 ms |\n"
    "| Winner | the struct of arrays |\n";

static void a_sheet_is_marked_by_its_own_givens_and_results(void **state G_GNUC_UNUSED)
{
    g_autoptr(lab_t) lab = loaded(settings);
    g_autoptr(report_t) report = measured();
    g_autoptr(arena_t) arena = arena_new();
    const evidence_t evidence = {arena,  "/nonexistent",          "",
                                 report, .student = "student-01", .is_readings = true};
    const marking_t marking = {.lab = lab};
    const grade_t *const right = graded_with(answered, marking, &evidence);
    assert_string_equal(faults(right), "");
    assert_string_equal(notices(right), "");
    assert_string_equal(right->student_name, "Student One");
    assert_near(grade_tally(right, "q2").score, 7, 0);
    assert_int_equal(grade_tally_kind(right, MARK_FOR_PERSON).count, 1);
    require(mark_named(right, "Q1 aos: Time")->is_timed);

    const grade_t *const borrowed =
        graded_with(edited(answered, "student-01", "student-02"), marking, &evidence);
    assert_string_equal(faults(borrowed), "wrong: Q2: Time then\n");
    assert_contains(borrowed->withheld,
                    "measured for the student \"student-01\", not for student-02");
    const char *const nameless = edited(answered, "student-01", "");
    assert_string_equal(faults(graded_with(nameless, marking, &evidence)), "");
    assert_string_equal(faults(graded_by(nameless, (marking_t){.lab = lab})),
                        "not checkable: Q2: Time then\n");

    const grade_t *const miscopied = graded_with(
        edited(edited(answered, "| 36 |", "| 63 |"), "| 3 |", "| 5.25 |"), marking, &evidence);
    assert_string_equal(faults(miscopied), "wrong: Q1 aos: Time\n");
    assert_contains(mark_named(miscopied, "Q1 aos: Time")->detail, "the results have 36.04 ms");
    assert_string_equal(
        mark_named(graded_with(edited(answered, "| 3 |", "| 2 |"), marking, &evidence),
                   "Q1 soa: Gain")
            ->slip,
        "a speedup is a ratio");
    assert_string_equal(
        faults(graded_with(edited(answered, "the struct of arrays", "none"), marking, &evidence)),
        "wrong: Q2: Winner\n");
}

static void a_lab_can_require_results(void **state G_GNUC_UNUSED)
{
    g_autoptr(lab_t) lab = loaded(edited(settings, "[lab]", "[lab]\nresults = required"));
    const grade_t *const grade = graded_by(answered, (marking_t){.lab = lab});
    assert_string_equal(faults(grade),
                        "not checkable: Q1 aos: Time\nnot checkable: Q1 soa: Time\n");
    assert_contains(notices(grade), "requires the student's results folder");
}

static void the_key_shows_the_worked_answers(void **state G_GNUC_UNUSED)
{
    g_autoptr(lab_t) lab = loaded(settings);
    g_autoptr(report_t) report = measured();
    const givens_t givens = {lab, "student-01"};
    g_autoptr(answer_key_t) key = answer_key_new(&givens, report, default_rubric());
    g_autofree char *text = worksheet_markdown(&givens, key);
    assert_contains(text, "| soa    | 11.99 ms | 3.006 |");
    assert_contains(text, "Lines are shared.");
    assert_string_equal(faults(graded_by(text, (marking_t){.lab = lab})), "");
}

static void a_lab_may_be_in_any_language(void **state G_GNUC_UNUSED)
{
    const char *const folder =
        lab_folder(edited(settings, "= Time then", "= Время в тех же условиях"),
                   edited(sheet, "Time then", "Время в тех же условиях"));
    g_autoptr(lab_t) lab = lab_load(all_studies(), folder, NULL);
    require(lab);
    const char *const typed =
        edited(edited(answered, "Time then", "ВРЕМЯ в тех же условиях"), "Student One", "Å-01");
    const grade_t *const grade = graded_by(typed, (marking_t){.lab = lab});
    assert_string_equal(faults(grade), "");
    assert_string_equal(grade->student_name, "Å-01");
}

static void operators_bind_as_in_arithmetic(void **state G_GNUC_UNUSED)
{
    g_autoptr(lab_t) lab = loaded(
        edited(settings, "time[soa] / factor", "(-2^2 + 2^3^2 / 64 / 2 - 1 - 1 + 5) * 2 ms"));
    assert_string_equal(faults(graded_by(edited(answered, "6 ms", "6"), (marking_t){.lab = lab})),
                        "");
}

static void an_unknown_value_settles_nothing(void **state G_GNUC_UNUSED)
{
    static const struct {
        const char *condition;
        double holds; /* with `time` unknown */
    } cases[] = {
        {"1 < 2 and 2 <= 2 and 3 > 2 and 2 >= 2 and 2 == 2 and 1 != 2", 1},
        {"2 < 2 or 3 <= 2 or 2 > 2 or 1 >= 2 or 1 == 2 or 2 != 2", 0},
        {"near(101, 100, 1) and not near(102, 100, 1) and min(1, 2) < max(1, 2)", 1},
        {"time > 0 and 1 > 2", 0},
        {"time > 0 or 2 > 1", 1},
        {"time > 0 and 2 > 1", NAN},
        {"not time != 0", NAN},
        {"min(1, time) > 0 or max(1, time) > 0 or near(time, 1, 5)", NAN},
        {"if(time > 0, 1, 1) == 1", NAN},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(lab_t) lab = loaded(edited(settings, "time < time[aos]", cases[i].condition));
        const lab_rule_t *const rule = lab_cell_named(lab, "time.soa")->shoulds->pdata[0];
        const double holds = rule_evaluate(rule, (const double[]){NAN});
        require(isnan(cases[i].holds) ? isnan(holds) : holds == cases[i].holds);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_fault_has_its_file_line_and_remedy),
        cmocka_unit_test(no_damage_to_a_lab_is_fatal),
        cmocka_unit_test(the_order_of_the_file_does_not_matter),
        cmocka_unit_test(givens_are_the_students_own_and_never_change),
        cmocka_unit_test(a_sheet_is_marked_by_its_own_givens_and_results),
        cmocka_unit_test(a_lab_can_require_results),
        cmocka_unit_test(the_key_shows_the_worked_answers),
        cmocka_unit_test(a_lab_may_be_in_any_language),
        cmocka_unit_test(operators_bind_as_in_arithmetic),
        cmocka_unit_test(an_unknown_value_settles_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
