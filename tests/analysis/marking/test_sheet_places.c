/* Prose, graphs, predictions, and tables that are not Markdown's or that hold one answer. */
#include <string.h>

#include "analysis/catalogue/studies.h"
#include "analysis/core/files.h"
#include "tests/support/classes.h"
#include "tests/support/sheets.h"

static const char settings[] =
    "[lab]\nresults = optional\n"
    "[program walk]\nrun = true {variant} {size}\nvariants = rows, columns\nsizes = 32, 64\n"
    "measure = time\n"
    "[answer time]\nunit = ms\nreading = walk_times.time_s where variant={case}, size={column}\n"
    "[answer gain]\nunit = x\nformula = speedup(time[columns, 64], time[rows, 64])\n"
    "[answer guess]\nchoices = rows, columns\npredict = yes\nright = rows\n"
    "[answer why]\nquestion = Q1\nperson = prose\npoints = 2\ndeduct = 0.5 : No cache line\n"
    "[answer why_not]\nquestion = Q1\nperson = prose\n"
    "[answer picture]\nquestion = Q2\nperson = graph\ngraphs = Small, Large\npoints = 4\n"
    "plot = lines of time\n";

static const char questions[] =
    "# Walks\n\n## Q1. Times\n\n"
    "| Time | 32 | 64 |\n|-|-|-|\n| rows | | |\n| columns | | |\n\n"
    "Explain the difference, in a sentence that runs on\nfor two lines.\n\n"
    "## Q2. Gain\n\n| Result | Answer |\n|-|-|\n| Guess | |\n| Gain | |\n\n"
    "## Handing in\n\nSend the folder.\n";

#define WHY "**Your answer (Q1: Why):**"

static const char *folder_with(const char *ini)
{
    const char *const folder = scratch_dir();
    write_text(folder, "lab.ini", ini);
    write_text(folder, "sheet.md", questions);
    return folder;
}

static const lab_t *walks(void)
{
    static lab_t *lab;
    g_autoptr(GError) error = NULL;
    lab = lab ? lab : lab_load(all_studies(), folder_with(settings), &error);
    assert_no_error(error);
    return lab;
}

static const char *blank(void)
{
    static char *text;
    const givens_t givens = {walks(), NULL};
    return text = text ? text : worksheet_for_folder(&givens, "some/folder");
}

static const char *filled(void)
{
    const char *sheet = with_cell(with_cell(blank(), "rows", 1, "1"), "rows", 2, "4");
    sheet = with_cell(with_cell(sheet, "columns", 1, "2"), "columns", 2, "12 ms");
    return with_cell(with_cell(sheet, "Gain", 1, "3"), "Guess", 1, "columns");
}

static const mark_t *mark_in(const char *sheet, const char *name)
{
    return mark_named(graded_by(sheet, (marking_t){.lab = walks()}), name);
}

static void an_empty_place_needs_no_person(void **state G_GNUC_UNUSED)
{
    for (const char *const *name = STRINGS("Q1: Why", "Q1: Why not", "Q2 Large: Picture"); *name;
         name++) {
        const mark_t *const mark = mark_in(filled(), *name);
        require(mark->kind == MARK_FOR_PERSON && !mark_is_awaited(mark) && mark_earned(mark) == 0);
    }
    require(!mark_is_awaited(mark_in(edited(filled(), "## Q2. Gain", "## Q2"), "Q1: Why not")));
    const char *const sheet = write_text(scratch_dir(), "s.md", filled());
    const char *const book = PLAB("check", "--csv", "--lab", folder_with(settings), sheet).out;
    assert_string_equal(book_cell(book, sheet, "total"), "7");
    assert_string_equal(book_cell(book, sheet, "max_total"), "18");
}

static void choices_are_shown_in_an_order_that_tells_nothing(void **state G_GNUC_UNUSED)
{
    const char *const lab =
        folder_with(edited(settings, "choices = rows,", "choices = rows | across,"));
    const char *const handout = path_in(scratch_dir(), "handout");
    assert_status(PLAB("lab", "handout", lab, "--out", handout), 0);
    assert_lacks(read_text(handout, "lab.ini"), "across");
    for (const char *const *copy = STRINGS(lab, handout); *copy; copy++)
        assert_contains(PLAB("worksheet", "--lab", *copy).out,
                        "For \"Guess\", write one of: columns, rows.\n");
    const char *const sheet =
        write_text(scratch_dir(), "s.md", with_cell(filled(), "Guess", 1, "across"));
    assert_status(PLAB("check", "--lab", handout, sheet), 0);
}

static void a_question_of_prose_alone_has_its_points_in_its_column(void **state G_GNUC_UNUSED)
{
    const char *const lab = folder_with(
        edited(settings, "[answer why_not]\nquestion = Q1", "[answer why_not]\nquestion = Q3"));
    write_text(lab, "sheet.md", edited(questions, "## Handing in", "## Q3. Why not"));
    write_text(lab, "s.md",
               edited(filled(), "Send the folder.", "**Your answer (Q3: Why not):** No."));
    assert_string_equal(
        book_cell(PLAB_IN(lab, "check", "--csv", "--lab", ".", "s.md").out, "s.md", "q3"), "");
    write_text(lab, "m.csv", "student,item,points\ns.md,why_not,0.5\n");
    const char *const book =
        PLAB_IN(lab, "check", "--csv", "--lab", ".", "s.md", "--marks", "m.csv").out;
    assert_string_equal(book_cell(book, "s.md", "q3"), "0.5");
}

static void anything_else_goes_to_one(void **state G_GNUC_UNUSED)
{
    static const char *const edits[][3] = {
        {WHY, WHY " A line\n\n### holds\n\n`8` doubles.", "A line\n\n### holds\n\n`8` doubles."},
        {WHY, "Your answer (Q1: Why):\n\nidk", "idk"},
        {"two lines.", "two lines.\nIt missed its place.", "It missed its place."},
        {WHY, "", NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(edits); i++) {
        const mark_t *const mark = mark_in(edited(filled(), edits[i][0], edits[i][1]), "Q1: Why");
        require(mark_is_awaited(mark) && g_strcmp0(mark->typed, edits[i][2]) == 0);
    }
    const char *const one = edited(edited(filled(), WHY, WHY " Yes."), "Small: Picture):**",
                                   "Small: Picture):** small.png");
    assert_string_equal(mark_in(one, "Q2 Small: Picture")->typed, "small.png");
    require(!mark_is_awaited(mark_in(one, "Q1: Why not")) &&
            !mark_is_awaited(mark_in(one, "Q2 Large: Picture")));
}

static void places_survive_a_word_processor(void **state G_GNUC_UNUSED)
{
    const char *const document = document_from(edited(filled(), WHY, WHY "\n\nLines."), "lab.docx");
    const outcome_t run = PLAB("check", "--lab", folder_with(settings), document);
    assert_contains(run.out, "Q1: Why  (\"Lines.\"");
    assert_lacks(run.out, "for a person   Q1: Why not");
    assert_contains(run.out, "Score: 7 of 7");
}

static void a_marker_gets_deductions_and_the_students_own_graph(void **state G_GNUC_UNUSED)
{
    const lab_deduction_t *const deduction =
        mark_in(filled(), "Q1: Why")->cell->answer->deductions->pdata[0];
    require(deduction->points == 0.5 && strcmp(deduction->text, "No cache line") == 0);
    g_autoptr(json_t) wanted =
        json_parse("{\"kind\": \"lines\", \"x\": \"\", \"y\": \"Time (ms)\", \"series\": ["
                   "{\"name\": \"rows\", \"x\": [\"32\", \"64\"], \"y\": [1.0, 4.0]},"
                   "{\"name\": \"columns\", \"x\": [\"32\", \"64\"], \"y\": [2.0, 12.0]}]}",
                   NULL);
    require(json_equal(mark_in(filled(), "Q2 Small: Picture")->plot, wanted));
    assert_null(mark_in(blank(), "Q2 Small: Picture")->plot);

    const json_t *const power = json_object_get(
        mark_named(graded(full_sheet()), "W10 Power: Graphs of time, energy and power")->plot,
        "series");
    assert_near(
        json_number_value(json_array_get(json_object_get(json_array_get(power, 0), "x"), 2)), 2000,
        0);
}

static void every_shipped_graph_has_deductions(void **state G_GNUC_UNUSED)
{
    for (const char *const *name = STRINGS("perceptron", "companions", "course"); *name; name++) {
        g_autoptr(lab_t) lab = lab_load(all_studies(), *name, NULL);
        EACH (const lab_answer_t, answer, lab->answers)
            require(!answer->is_graph || (answer->deductions->len >= 3 && answer->points == 4));
    }
}

static void a_prediction_earns_its_point_for_being_made(void **state G_GNUC_UNUSED)
{
    const mark_t *const mistaken = mark_in(filled(), "Q2: Guess");
    assert_near(mark_earned(mistaken), 1, 0);
    assert_contains(mistaken->detail, "the outcome is rows");
    assert_near(mark_earned(mark_in(with_cell(filled(), "Guess", 1, "rows"), "Q2: Guess")), 1, 0);
    assert_near(
        mark_earned(mark_in(with_cell(filled(), "Guess", 1, "rows or columns"), "Q2: Guess")), 0,
        0);
    assert_near(mark_earned(mark_in(blank(), "Q2: Guess")), 0, 0);
}

static void tables_need_no_bars(void **state G_GNUC_UNUSED)
{
    static const char *const tables[] = {
        "Time\t32\t64\nrows\t1\t4\ncolumns\t2\t12 ms\n",
        "Q1\t\t\nTime (ms)\t32\t64\nrows\t1\t4\ncolumns\t2\t12\n",
        "Time\t\t32\t64\nrows\t\t1\t4\ncolumns\t2\t12\n",
        "Time\trows\tcolumns\n32\t1\t2\n64\t4\t12\n",
        "Time      32    64\nrows       1     4\ncolumns    2    12 ms\n",
        "Time      32    64\n--------------------\nrows      1     4\ncolumns   2     12\n",
        "Time      32    64\n====      ==    ==\nrows      1     4\ncolumns   2     12\n",
        "======= == ==\nTime    32 64\n======= == ==\nrows    1  4\ncolumns 2  12\n======= == ==\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        assert_near(mark_in(tables[i], "Q1 32 columns: Time")->value, 0.002, 1e-12);
        assert_near(mark_in(tables[i], "Q1 64 columns: Time")->value, 0.012, 1e-12);
    }
    /* A tab shows which cell is empty, and spaces do not. */
    const char *const tabbed = "Time\t32\t64\nrows\t\t4\ncolumns\t2\n";
    assert_near(mark_in(tabbed, "Q1 64 rows: Time")->value, 0.004, 1e-12);
    assert_near(mark_in(tabbed, "Q1 32 columns: Time")->value, 0.002, 1e-12);
    assert_int_equal(mark_in("Time  32  64\nrows      4\n", "Q1 32 rows: Time")->verdict,
                     VERDICT_NOT_CHECKABLE);
    /* Output that was pasted beside the sheet's own table is not a second answer. */
    const char *const both = edited(filled(), "Explain", "Time  32  64\nrows  7  8\n\nExplain");
    assert_near(mark_in(both, "Q1 32 rows: Time")->value, 0.001, 1e-12);
}

static void any_question_can_be_weighed(void **state G_GNUC_UNUSED)
{
    const char *const sheet = write_text(scratch_dir(), "s.md", filled());
    const char *const lab = folder_with(settings);
    assert_contains(
        PLAB("check", "--lab", lab, "--config", file_with("[weights]\nq2 = 3\n"), sheet).out,
        "Score: 13 of 13");
    const outcome_t typo =
        PLAB("check", "--lab", lab, "--config", file_with("[weights]\nq7 = 3\n"), sheet);
    assert_status(typo, 2);
    assert_contains(typo.err, "its questions are q1, q2");
}

static void the_new_keys_have_their_faults(void **state G_GNUC_UNUSED)
{
    static const char *const edits[][3] = {
        {"0.5 : No cache line", "No cache line", "this is no deduction"},
        {"0.5 : No", "3 : No", "this is no deduction"},
        {"predict = yes", "deduct = 1 : Wrong", "is for an answer that a person marks"},
        {"lines of time", "a pie", "this is no plot"},
        {"lines of time", "lines of why", "why is no number in a table"},
        {"lines of time", "lines of data", "data must name"},
        {"Small, Large", "Small, small", "a name of its own"},
        {"[lab]", "[lab]\nlayout = course", "does not fit this lab"},
        {"[lab]", "[lab]\nlayout = example", "no layout"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(edits); i++) {
        g_autoptr(GError) error = NULL;
        assert_null(lab_load(all_studies(), folder_with(edited(settings, edits[i][0], edits[i][1])),
                             &error));
        assert_error(error, PLAB_ERROR_INPUT, edits[i][2]);
    }
}

static void a_layout_may_stand_in_a_labs_own_file(void **state G_GNUC_UNUSED)
{
    const char *const inline_layout =
        "[layout course]\nanswers = time\ntrusted = gain\n"
        "[answer half]\nquestion = Q2\nprompt = What is half of it\nunit = x\n"
        "formula = gain / 2\n[lab]";
    g_autoptr(lab_t) lab =
        lab_load(all_studies(), folder_with(edited(settings, "[lab]", inline_layout)), NULL);
    g_autoptr(config_t) rubric = config_load(NULL, NULL);
    require(lab && config_set(rubric, "rubric", "layout", "course", NULL));
    const char *const sheet = edited(with_cell(filled(), "Gain", 1, "5"), "Send the folder.",
                                     "What is half of it?\n\n2.5");
    const grade_t *const other = graded_by(sheet, (marking_t){.lab = lab, .rubric = rubric});
    assert_near(grade_tally(other, NULL).score, 5, 0);
    assert_near(grade_tally_kind(other, MARK_SHORT).score, 2, 0);
    const grade_t *const own = graded_by(sheet, (marking_t){.lab = lab, .is_named = true});
    assert_string_equal(faults(own), "wrong: Q2: Gain\n");
    assert_int_equal(grade_tally_kind(own, MARK_SHORT).count, 0);
    assert_contains(
        PLAB("check", "--lab", "course", write_text(scratch_dir(), "s.md", course_sheet())).out,
        "Score: 104 of 104");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_empty_place_needs_no_person),
        cmocka_unit_test(choices_are_shown_in_an_order_that_tells_nothing),
        cmocka_unit_test(a_question_of_prose_alone_has_its_points_in_its_column),
        cmocka_unit_test(anything_else_goes_to_one),
        cmocka_unit_test(places_survive_a_word_processor),
        cmocka_unit_test(a_marker_gets_deductions_and_the_students_own_graph),
        cmocka_unit_test(every_shipped_graph_has_deductions),
        cmocka_unit_test(a_prediction_earns_its_point_for_being_made),
        cmocka_unit_test(tables_need_no_bars),
        cmocka_unit_test(any_question_can_be_weighed),
        cmocka_unit_test(the_new_keys_have_their_faults),
        cmocka_unit_test(a_layout_may_stand_in_a_labs_own_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
