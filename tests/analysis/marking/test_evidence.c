/* Hiding or changing evidence never scores above handing it in, and a slip costs once. */
#include <string.h>

#include "analysis/catalogue/studies.h"
#include "analysis/core/files.h"
#include "tests/support/classes.h"
#include "tests/support/sheets.h"

/* With its results an honest student has 4 of 12: the net misses are over the budget. */
static const char settings[] = "[lab]\nname = budget\nset = callgrind.d1_kib = 1\n"
                               "[given n]\nrange = 1..9999\n"
                               "[program walk]\nrun = sh walk.sh {variant}\nvariants = mine, none\n"
                               "measure = output\n"
                               "[answer misses]\nunit = count\npoints = 2\n"
                               "reading = walk_output.value where variant={case}\n"
                               "[answer net]\nunit = count\npoints = 8\n"
                               "formula = misses[mine] - misses[none]\n"
                               "must = net < 300 : over the budget\n";

static const char blank[] = "## Q1. Misses\n\n| Walk | Misses |\n|-|-|\n| mine | |\n| none | |\n\n"
                            "| Result | Answer |\n|-|-|\n| Net | |\n";

static const char *lab_with(const char *ini)
{
    const char *const folder = scratch_dir();
    write_text(folder, "lab.ini", ini);
    write_text(folder, "sheet.md", blank);
    write_text(folder, "walk.sh", "[ $1 = mine ] && echo misses = 13284 || echo misses = 12874\n");
    return folder;
}

static const char *measure(const char *ini)
{
    const char *const out = path_in(scratch_dir(), "work");
    assert_status(PLAB("measure", "--lab", lab_with(ini), "--student", "a123", "--out", out), 0);
    return out;
}

static const char *sheet_of(const char *mine, const char *none, const char *net)
{
    const char *const sheet = with_cell(with_cell(blank, "mine", 1, mine), "none", 1, none);
    return edited(with_cell(sheet, "Net", 1, net), "## Q1", "Student ID: a123\n\n## Q1");
}

static const char *honest(void)
{
    return sheet_of("13284", "12874", "410");
}

static const char *invented(void)
{
    return sheet_of("12974", "12874", "100");
}

/* A copy of one measured folder, with this sheet in it. */
static const char *work_with(const char *sheet)
{
    static const char *measured;
    measured = measured ? measured : measure(settings);
    const char *const copy = path_in(scratch_dir(), "work");
    require(folder_copy(measured, copy, NULL));
    write_text(copy, "worksheet.md", sheet);
    return copy;
}

static const char *book_of(const char *ini, const char *work)
{
    return PLAB("check", "--csv", "--lab", lab_with(ini), work).out;
}

static const char *total_of(const char *ini, const char *work)
{
    return book_cell(book_of(ini, work), work, "total");
}

static void assert_no_total(const char *ini, const char *work, const char *reason)
{
    const char *const book = book_of(ini, work);
    assert_string_equal(book_cell(book, work, "total"), "");
    assert_contains(book_cell(book, work, "review"), reason);
}

static const char *with_results(const char *rule)
{
    g_autofree char *line = g_strdup_printf("[lab]\nresults = %s", rule);
    return edited(settings, "[lab]", line);
}

static void a_budget_is_judged_on_what_was_measured(void **state G_GNUC_UNUSED)
{
    assert_string_equal(total_of(settings, work_with(honest())), "4");
    assert_string_equal(total_of(settings, work_with(sheet_of("13,000", "12874", "126"))), "4");
    assert_string_equal(total_of(settings, work_with(sheet_of("12000", "11900", "100"))), "0");
    /* Nor does rounding miss a budget that was met. */
    assert_string_equal(
        total_of(edited(settings, "< 300", "< 420"), work_with(sheet_of("13,300", "12874", "426"))),
        "12");
}

static void a_reading_over_its_budget_earns_nothing(void **state G_GNUC_UNUSED)
{
    const char *const ini = edited(edited(settings, "< 300", "< 999"), "points = 2\n",
                                   "points = 2\nmust[mine] = misses < 13000 : too many\n");
    assert_string_equal(total_of(ini, work_with(honest())), "2");
    const char *const work = work_with(honest());
    const char *const book = book_of(edited(ini, "must[mine]", "possible[mine]"), work);
    assert_string_equal(book_cell(book, work, "total"), "12");
    assert_contains(book_cell(book, work, "review"), "the results have it so, but too many");
}

static void a_wrong_prediction_does_not_excuse_a_miscopy(void **state G_GNUC_UNUSED)
{
    const char *const lab =
        lab_with(edited(settings, "[answer net]",
                        "[answer guess]\nunit = count\npredict = yes\nreading = walk_output.value "
                        "where variant=mine\n[answer net]"));
    const char *const guess = "| Before | Guess |\n|-|-|\n| I expect | |\n\n| Walk";
    write_text(lab, "sheet.md", edited(blank, "| Walk", guess));
    const char *const work =
        work_with(with_cell(edited(invented(), "| Walk", guess), "I expect", 1, "12974"));
    const char *const book = PLAB("check", "--csv", "--lab", lab, work).out;
    assert_string_equal(book_cell(book, work, "total"), "3");
    assert_contains(book_cell(book, work, "wrong_cells"), "Q1 mine: Misses");
}

static void a_sheet_alone_has_a_score_and_no_total(void **state G_GNUC_UNUSED)
{
    const char *const sheet = write_text(scratch_dir(), "sheet.md", invented());
    assert_string_equal(book_cell(book_of(settings, sheet), sheet, "score"), "12");
    assert_no_total(settings, sheet, "no results folder came with the sheet");
    assert_string_equal(book_cell(book_of(with_results("required"), sheet), sheet, "score"), "0");
    assert_no_total(with_results("required"), sheet, "no results folder came with the sheet");
    assert_string_equal(total_of(with_results("optional"), sheet), "12");
    const char *const lab = lab_with(settings);
    const char *const rubric = file_with("[rubric]\nresults = optional\n");
    assert_string_equal(
        book_cell(PLAB("check", "--csv", "--lab", lab, "--config", rubric, sheet).out, sheet,
                  "total"),
        "12");
    const char *const marks =
        write_text(scratch_dir(), "m.csv", "student,item,points\nsheet.md,total,3\n");
    assert_string_equal(book_cell(PLAB("check", "--csv", "--lab", lab, "--marks", marks, sheet).out,
                                  sheet, "total"),
                        "3");
    g_autoptr(json_t) results = json_parse(PLAB("check", "--json", "--lab", lab, sheet).out, NULL);
    assert_near(json_get_number(results, "score"), 0, 0);
    assert_contains(json_get_text(results, "output"), "hand in the whole folder");
}

static void the_courses_layout_stays_on_trust(void **state G_GNUC_UNUSED)
{
    assert_null(graded(course_sheet())->withheld);
    assert_non_null(graded(full_sheet())->withheld);
    assert_non_null(
        graded(read_text(source_file("tests/analysis/marking/sheets"), "nonsense.md"))->withheld);
}

static void an_edited_number_in_raw_costs_the_total(void **state G_GNUC_UNUSED)
{
    const char *const work = work_with(invented());
    GString *const text = g_string_new(read_text(work, "raw/lab_programs/measured.json"));
    require(g_string_replace(text, "13284", "12974", 0) > 0);
    write_text(work, "raw/lab_programs/measured.json", text->str);
    g_string_free(text, true);
    assert_no_total(settings, work, "was changed or cut short after it was measured");
    const outcome_t trusting = PLAB("check", "--lab", lab_with(with_results("optional")), work);
    assert_status(trusting, 1);
    assert_contains(trusting.out, "the results count as not handed in");
}

static void so_does_a_study_that_is_left_out(void **state G_GNUC_UNUSED)
{
    const char *const work = work_with(invented());
    folder_remove(path_in(work, "raw/lab_programs"));
    assert_string_equal(total_of(settings, work), "");

    /* The other studies are whole, and the invented readings are of the one that is gone. */
    const char *const folder = scratch_dir();
    require(folder_copy(path_in(released_files(), "results"), path_in(folder, "results"), NULL));
    write_text(folder, "sheet.md", read_text(released_files(), "key.md"));
    folder_remove(path_in(folder, "results/raw/dvfs"));
    assert_contains(book_cell(PLAB("check", "--csv", folder).out, folder, "review"),
                    "the results lack 9 of the readings");
}

static void results_must_name_the_student(void **state G_GNUC_UNUSED)
{
    assert_no_total(settings, work_with(edited(honest(), "a123", "b456")),
                    "measured for the student \"a123\", not for b456");
    assert_string_equal(total_of(settings, work_with(edited(honest(), "a123", "A 123"))), "4");
    const char *const work = work_with(edited(honest(), "a123", "b456"));
    const char *const book = book_of(edited(settings, "[given n]\nrange = 1..9999\n", ""), work);
    assert_string_equal(book_cell(book, work, "total"), "4");
    assert_contains(book_cell(book, work, "review"), "were used, though they were measured for");
    folder_remove(path_in(work, "raw/lab"));
    assert_no_total(with_results("required"), work, "they name no student");
    assert_string_equal(book_cell(book_of(with_results("required"), work), work, "score"), "0");
}

static void results_must_have_the_labs_settings_and_givens(void **state G_GNUC_UNUSED)
{
    const char *const work = work_with(honest());
    assert_no_total(edited(settings, "d1_kib = 1", "d1_kib = 2"), work,
                    "measured with callgrind.d1_kib = \"1\", and the lab sets 2");
    assert_no_total(edited(settings, "[given n]", "set = callgrind.d1_ways = 1\n[given n]"), work,
                    "callgrind.d1_ways");
    assert_no_total(edited(settings, "1..9999", "10000..19999"), work,
                    "they were measured with n = ");
}

static const grade_t *handed_in_by(const char *const *submitters, const char *sheet)
{
    static lab_t *lab;
    lab = lab ? lab : lab_load(all_studies(), lab_with(with_results("optional")), NULL);
    return graded_by(sheet, (marking_t){.lab = lab, .submitters = submitters});
}

static void the_sheets_id_is_checked_against_the_submitter(void **state G_GNUC_UNUSED)
{
    assert_null(handed_in_by(STRINGS("b456", "A123"), honest())->withheld);
    assert_null(handed_in_by(STRINGS("77", "a123@example.edu"), honest())->withheld);
    const grade_t *const borrowed = handed_in_by(STRINGS("b456"), honest());
    assert_contains(borrowed->withheld, "--student b456");
    assert_contains(notices(borrowed), "the ID on the sheet, \"a123\", is not the submitter's");
    /* An email says nothing of which ID is theirs. */
    const grade_t *const unknown = handed_in_by(STRINGS("someone@example.edu"), honest());
    assert_null(unknown->withheld);
    assert_contains(notices(unknown), "is not the submitter's");
}

static void a_key_that_is_handed_in_is_named(void **state G_GNUC_UNUSED)
{
    const char *const work = work_with(honest());
    assert_lacks(book_of(settings, work), "answer key");
    write_text(work, "worksheet.md",
               PLAB("worksheet", "--lab", lab_with(settings), "--from", work).out);
    assert_contains(book_cell(book_of(settings, work), work, "review"), "answer key");
}

static void a_student_can_check_with_the_handout(void **state G_GNUC_UNUSED)
{
    const char *const handout = path_in(scratch_dir(), "handout");
    assert_status(PLAB("lab", "handout", lab_with(settings), "--out", handout), 0);
    assert_status(PLAB("check", "--lab", handout, work_with(sheet_of("13284", "12874", "-5"))), 0);
    const outcome_t run =
        PLAB("check", "--lab", handout, work_with(sheet_of("31284", "", "1 or 2")));
    assert_status(run, 1);
    require(g_str_has_prefix(run.out, "wrong          Q1 mine: Misses"));
    assert_contains(run.out, "the results have 13,284");
    assert_contains(run.out, "1 to correct, 1 unreadable, 1 missing");
    assert_lacks(run.out, "budget");
}

/* work/ and, beside it, results/ of another command, whose own tables are all in order. */
static const char *beside_other_results(const char *folder, const char *sheet)
{
    static const char *other;
    if (!other) {
        other = path_in(scratch_dir(), "results");
        assert_status(PLAB("compare", "--out", other, "--time-limit", "1", "true", "true 1"), 0);
    }
    require(folder_copy(other, path_in(folder, "results"), NULL));
    require(folder_copy(work_with(sheet), path_in(folder, "work"), NULL));
    return folder;
}

static void results_of_another_command_change_no_mark(void **state G_GNUC_UNUSED)
{
    const char *const folder = beside_other_results(scratch_dir(), honest());
    const char *const book = book_of(settings, folder);
    assert_string_equal(book_cell(book, folder, "total"), "4");
    assert_string_equal(book_cell(book, folder, "right"), "2");
    assert_lacks(book_cell(book, folder, "review"), "results");
    const char *const false_ones = sheet_of("12000", "11900", "100");
    assert_string_equal(total_of(settings, beside_other_results(scratch_dir(), false_ones)), "0");
}

static void nor_does_a_run_that_lacks_the_readings(void **state G_GNUC_UNUSED)
{
    const char *const folder = scratch_dir();
    write_text(folder, "sheet.md", sheet_of("12000", "11900", "100"));
    require(folder_copy(work_with(""), path_in(folder, "b"), NULL));
    require(folder_copy(work_with(""), path_in(folder, "a"), NULL));
    folder_remove(path_in(folder, "a/raw/lab_programs"));
    const char *const book = book_of(settings, folder);
    assert_string_equal(book_cell(book, folder, "total"), "0");
    assert_contains(book_cell(book, folder, "review"), "there are 2 results folders");
}

static void a_student_can_check_the_handout_that_they_work_in(void **state G_GNUC_UNUSED)
{
    const char *const handout = path_in(scratch_dir(), "handout");
    assert_status(PLAB("lab", "handout", lab_with(settings), "--out", handout), 0);
    require(folder_copy(work_with(blank), path_in(handout, "first"), NULL));
    beside_other_results(handout, sheet_of("31284", "12874", "1"));
    const outcome_t run = PLAB_IN(handout, "check", "--lab", ".", ".");
    assert_status(run, 1);
    assert_contains(run.out, "the results have 13,284");
}

static void a_wrong_unit_costs_once(void **state G_GNUC_UNUSED)
{
    const char *const once = "wrong: W6 Unoptimized: Cycle time\n";
    const char *const in_ms = edited(full_sheet(), "| 0.5ns | 0.5 ns |", "| 0.5 ms | 0.5 ms |");
    assert_string_equal(faults(graded(in_ms)), once);
    assert_near(grade_tally(graded(in_ms), NULL).score, 209, 0);
    const char *const carried =
        edited(edited(in_ms, "1.785s", "1.785e6 s"), "0.041637 s", "41637 s");
    assert_string_equal(faults(graded(carried)), once);
    const char *const derived =
        edited(edited(full_sheet(), "1.785s", "1.785 ms"), "0.041637 s", "0.041637 ms");
    assert_string_equal(faults(graded(derived)),
                        "wrong: W6 Unoptimized: Projected execution time\n");
    assert_contains(faults(graded(edited(in_ms, "1.785s", "2.9 s"))),
                    "wrong: W6 Unoptimized: Projected execution time");
}

static const grade_t *graded_against(const char *sheet, const lab_t *lab, report_t *report)
{
    const evidence_t evidence = {report->arena, "/nonexistent", "", report, .is_readings = true};
    return graded_with(sheet, (marking_t){.lab = lab}, &evidence);
}

static void the_reports_own_speedup_is_right(void **state G_GNUC_UNUSED)
{
    g_autoptr(report_t) report = report_new();
    table_t *const table = report_add_table(report, "performance_equation");
    TABLE_ROW(table, SOURCE_TIMED, PUT("build", "O0"), PUT("actual_s", 1.0586),
              PUT("cycle_time_ns", 0.5));
    TABLE_ROW(table, SOURCE_TIMED, PUT("build", "O3"), PUT("actual_s", 0.026),
              PUT("cycle_time_ns", 0.5), PUT("actual_speedup", 36.68), PUT("accuracy_pct", 85.6));
    report_alert(report, "The machine was busy.");
    const char *const as_reported =
        edited(edited(full_sheet(), "40.71x", "36.7"), "95.05%", "85.6%");
    const grade_t *const grade = graded_against(as_reported, NULL, report);
    assert_string_equal(faults(grade), "");
    assert_contains(notices(grade), "The machine was busy.");
    assert_string_equal(faults(graded_against(full_sheet(), NULL, report)), "");
    assert_string_equal(
        faults(graded_against(edited(full_sheet(), "40.71x", "38.5"), NULL, report)),
        "wrong: W6 Optimized: Actual speedup vs unoptimized\n");
    assert_string_equal(
        faults(graded_against(edited(full_sheet(), "| 0.5ns | 0.5 ns |", "| 0.5 ms | 0.5 ms |"),
                              NULL, report)),
        "wrong: W6 Unoptimized: Cycle time\n");
}

static void so_is_that_of_a_labs_own_program(void **state G_GNUC_UNUSED)
{
    g_autoptr(lab_t) lab =
        lab_load(all_studies(),
                 lab_with("[program walk]\nrun = sh walk.sh {variant}\nvariants = none, mine\n"
                          "measure = time, compare\n"
                          "[answer time]\nlabel = Misses\nunit = s\nreading = walk_times.time_s "
                          "where variant={case}\n"
                          "[answer net]\nunit = x\nformula = speedup(time[none], time[mine])\n"),
                 NULL);
    g_autoptr(report_t) report = report_new();
    table_t *const times = report_add_table_as(report, "lab_times", "walk_times");
    TABLE_ROW(times, SOURCE_TIMED, PUT("variant", "none"), PUT("time_s", 6));
    TABLE_ROW(times, SOURCE_TIMED, PUT("variant", "mine"), PUT("time_s", 2));
    table_t *const compared = report_add_table_as(report, "lab_comparison", "walk_comparison");
    table_copy_row(compared, times, 0);
    table_copy_row(compared, times, 1);
    TABLE_SET(compared, PUT("speedup", 2.71));
    assert_string_equal(faults(graded_against(sheet_of("2", "6", "2.71"), lab, report)), "");
    assert_string_equal(faults(graded_against(sheet_of("2", "6", "3"), lab, report)), "");
    assert_string_equal(faults(graded_against(sheet_of("2", "6", "2.5"), lab, report)),
                        "wrong: Q1: Net\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_budget_is_judged_on_what_was_measured),
        cmocka_unit_test(a_reading_over_its_budget_earns_nothing),
        cmocka_unit_test(a_wrong_prediction_does_not_excuse_a_miscopy),
        cmocka_unit_test(a_sheet_alone_has_a_score_and_no_total),
        cmocka_unit_test(the_courses_layout_stays_on_trust),
        cmocka_unit_test(an_edited_number_in_raw_costs_the_total),
        cmocka_unit_test(so_does_a_study_that_is_left_out),
        cmocka_unit_test(results_must_name_the_student),
        cmocka_unit_test(results_must_have_the_labs_settings_and_givens),
        cmocka_unit_test(the_sheets_id_is_checked_against_the_submitter),
        cmocka_unit_test(a_key_that_is_handed_in_is_named),
        cmocka_unit_test(a_student_can_check_with_the_handout),
        cmocka_unit_test(results_of_another_command_change_no_mark),
        cmocka_unit_test(nor_does_a_run_that_lacks_the_readings),
        cmocka_unit_test(a_student_can_check_the_handout_that_they_work_in),
        cmocka_unit_test(a_wrong_unit_costs_once),
        cmocka_unit_test(the_reports_own_speedup_is_right),
        cmocka_unit_test(so_is_that_of_a_labs_own_program),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
