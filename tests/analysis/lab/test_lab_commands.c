/* From `plab lab new` to the marks, on programs that are really built and measured. */
#include <string.h>

#include "analysis/catalogue/studies.h"
#include "analysis/lab/sheet.h"
#include "tests/support/sheets.h"
#include "tests/support/tables.h"

static void edit_file(const char *folder, const char *name, const char *old,
                      const char *replacement)
{
    write_text(folder, name, edited(read_text(folder, name), old, replacement));
}

/* The example, on matrices that are small enough for a test. */
static const char *small_lab(void)
{
    const char *const lab = path_in(scratch_dir(), "mylab");
    assert_status(PLAB("lab", "new", lab), 0);
    edit_file(lab, "lab.ini", "900..1300\nstep = 10", "70..130");
    edit_file(lab, "lab.ini", "[lab]\n",
              "[lab]\nresults = required\nset = lab_programs.rounds = 8\n");
    return lab;
}

static void assert_as_listed(const lab_t *lab, const report_t *report, bool is_of_programs)
{
    EACH (const lab_table_t, listed, lab->tables) {
        const bool is_asked_for =
            listed->program || g_strv_contains((const char *const *)lab->studies, listed->study);
        if ((listed->program != NULL) != is_of_programs || !is_asked_for)
            continue;
        const table_t *const table = table_named(report, listed->name);
        EACH (const lab_column_t, each, listed->columns) {
            const size_t column = table_find_column(table, each->name);
            if (column == table->column_count ||
                (table_rows(table) && each->is_text != table->columns[column].is_text &&
                 table->columns[column].show != SHOW_NEVER))
                test_fail(__FILE__, __LINE__, "configs/tables/ is wrong about %s.%s", table->name,
                          each->name);
        }
        if (listed->columns->len != table->column_count)
            test_fail(__FILE__, __LINE__, "configs/tables/ lacks a column of %s", table->name);
    }
}

/* With one cell multiplied, in the last row that starts so. */
static const char *with_slip(const char *sheet, const char *row_start, size_t column, double factor)
{
    const char *const row = g_strrstr(sheet, row_start);
    require(row);
    g_autofree char *line = g_strndup(row, strcspn(row, "\n"));
    g_auto(GStrv) cells = g_strsplit(line, "|", -1);
    char *unit = NULL;
    const double value = g_ascii_strtod(cells[column + 1], &unit);
    g_autofree char *old = cells[column + 1];
    cells[column + 1] = g_strdup_printf(" %.4g%s", value * factor, unit);
    g_autofree char *slipped = g_strjoinv("|", cells);
    return edited(sheet, line, slipped);
}

static void two_students_get_their_own_numbers_and_slips_are_caught(void **state G_GNUC_UNUSED)
{
    skip_without_program("valgrind");
    skip_without_program("cc");
    const char *const lab = small_lab();
    const char *const handout = path_in(scratch_dir(), "handout");
    assert_status(PLAB("lab", "handout", lab, "--out", handout), 0);
    const char *const class = scratch_dir();
    const char *const one = path_in(class, "student-01");
    const char *const other = path_in(class, "student-02");
    assert_status(PLAB("measure", "--lab", handout, "--student", "student-01", "--out", one), 0);
    assert_status(PLAB("measure", "--lab", handout, "--student", "student-02", "--out", other), 0);

    const char *const counts = read_text(one, "readings/walk_counts.csv");
    assert_contains(counts, "variant,size,l1_accesses,l1_misses,source");
    assert_string_not_equal(counts, read_text(other, "readings/walk_counts.csv"));
    assert_lacks(read_text(one, "readings/team_thread_scaling.csv"), "speedup");
    require(!file_exists(one, "tables") && !file_exists(one, "plots") &&
            !file_exists(one, "report.md"));
    assert_contains(read_text(one, "worksheet.md"), "Student ID: student-01");
    assert_contains(PLAB("check", "--lab", lab, one).out, "Score: 0 of 19");

    write_text(one, "worksheet.md", PLAB("worksheet", "--lab", lab, "--from", one).out);
    const char *sheet = PLAB("worksheet", "--lab", lab, "--from", other).out;
    sheet = with_slip(sheet, "| Serial fraction", 1, 1.3);
    sheet = with_slip(sheet, "| rows ", 2, 1.3);
    sheet = with_slip(sheet, strstr(sheet, "| columns "), 3, 0.01);
    write_text(other, "worksheet.md", sheet);
    /* With nothing on the path, nothing of the lab's can have run. */
    const outcome_t book = run_program(STRINGS("PATH=/nonexistent"),
                                       STRINGS(plab_program(), "check", "--lab", lab, one, other));
    assert_status(book, 1);
    assert_contains(book.out, "not_checkable,q1,q2,q3,tables");
    assert_contains(book.out, ",19,19,13,0,0,0,0,8,4,7,");
    assert_contains(book.out, ",12,19,10,0,3,0,0,6,2,4,");
    assert_contains(book.out, "a fraction where a percentage was asked");

    assert_contains(PLAB("check", one).out, "measured for the lab \"mylab\"");
    assert_contains(PLAB("report", "--out", one).err, "holds the readings");
}

static void every_measure_writes_the_listed_tables(void **state G_GNUC_UNUSED)
{
    skip_without_program("cc");
    const char *const lab = scratch_dir();
    write_script(lab, "say.sh", "read word; test \"$word $OMP_NUM_THREADS\" = \"hello $2\"");
    write_text(lab, "in.txt", "hello\n");
    write_text(lab, "spin.c",
               "void spin(void) { for (volatile long i = 0; i < 30000000; i++); }\n"
               "int main(void) { spin(); }\n");
    write_text(lab, "sheet.md", "## 1. Which\n\n| Variant | Verdict |\n|-|-|\n| a | |\n");
    write_text(lab, "lab.ini",
               "[lab]\nset = lab_programs.rounds = 2\nset = lab_programs.samples = 50\n"
               "[program say]\nrun = ./say.sh '{variant} {size}' {threads}\ninput = in.txt\n"
               "variants = a, b\nsizes = 1, 2, 4, 8\nthreads = 1, 2\n"
               "measure = time, compare, scale, threads\n"
               "[program spin]\nbuild = cc -g -o spin spin.c\nrun = ./spin\nmeasure = profile\n"
               "[answer verdict]\nchoices = baseline, faster\n"
               "reading = say_comparison.verdict where variant={case}, size=4\n");
    const char *const out = path_in(lab, "results");
    assert_status(PLAB("report", "--lab", lab, "--out", out), 0);
    g_autoptr(lab_t) loaded = lab_load(all_studies(), lab, NULL);
    g_autoptr(report_t) report = rendered(out);
    assert_as_listed(loaded, report, true);
    assert_int_equal(table_rows(table_named(report, "say_thread_scaling")), 16);
    assert_int_equal(table_rows(table_named(report, "say_thread_fit")), 8);
    assert_int_equal(table_rows(table_named(report, "say_growth_fit")), 2);
    assert_string_equal(table_text(table_named(report, "spin_profile"), 0, "function"), "spin");
    assert_contains(PLAB("worksheet", "--lab", lab, "--from", out).out, "| a       | baseline |");

    write_text(lab, "in.txt", "goodbye\n");
    const outcome_t failed = PLAB("report", "--lab", lab, "--out", out);
    assert_status(failed, 3);
    assert_contains(failed.err, "[program say]");
    require(file_exists(out, "tables/say_times.csv"));
    edit_file(lab, "lab.ini", "./say.sh", "./sya.sh");
    assert_contains(PLAB("report", "--lab", lab, "--out", out).err,
                    "there is no program \"./sya.sh\"");
}

static void a_reading_may_be_printed_or_of_a_function_or_a_region(void **state G_GNUC_UNUSED)
{
    skip_without_program("cc");
    skip_without_program("valgrind");
    const char *const lab = scratch_dir();
    write_text(lab, "walk.c",
               "#include <plab_region.h>\n#include <stdio.h>\n#include <stdlib.h>\n"
               "static volatile double lines[100000][8];\n"
               "double touch(int i) { return lines[i][0] * 3; }\n"
               "double walk(int n) { double s = 0; while (n--) s += touch(n); return s; }\n"
               "int main(int c, char **v) { int n = atoi(v[1]); plab_region_begin(); walk(n);\n"
               "  plab_region_end(); printf(\"lines: %d\\n\", n); return remove(\"fresh\"); }\n");
    write_text(lab, "sheet.md", "## 1. How many\n\n| Size | Lines |\n|-|-|\n| 2000 | |\n");
    write_text(lab, "lab.ini",
               "[lab]\nset = lab_programs.rounds = 2\nset = counters.route = callgrind\n"
               "[program walk]\nbuild = cc -g -o walk walk.c\nrun = A=1 ./walk {size}\n"
               "prepare = touch fresh\nsizes = 2000\nregion = yes\n"
               "measure = output, count, functions\n"
               "[answer lines]\nunit = count\n"
               "reading = walk_output.value where size={case}, name=lines\n");
    const char *const out = path_in(lab, "results");
    assert_status(PLAB("report", "--lab", lab, "--out", out), 0);
    g_autoptr(report_t) report = rendered(out);
    assert_near(CELL(table_named(report, "walk_output"), "value", "name", "lines"), 2000, 0);
    /* A line each, where starting the program would add over a thousand. */
    const table_t *const counts = table_named(report, "walk_counts");
    assert_near(table_number(counts, 0, "l1_misses"), 2000, 20);
    assert_near(table_number(counts, 0, "ll_misses"), 2000, 20);
    assert_near(table_number(counts, 0, "flops"), 2 * 2000, 0);
    require(isnan(table_number(counts, 0, "cycles")));
    const table_t *const functions = table_named(report, "walk_functions");
    assert_near(CELL(functions, "calls", "function", "touch"), 2000, 0);
    assert_near(CELL(functions, "l1_misses", "function", "walk"), 2000, 20);
    assert_contains(PLAB("worksheet", "--lab", lab, "--from", out).out, "2,000");
}

static void the_shipped_labs_fit_the_studies(void **state G_GNUC_UNUSED)
{
    const char *const root = scratch_dir();
    assert_status(
        RUN("tar", "-xzf", source_file("tests/releases/format1.tar.gz"), "-C", root, "results"), 0);
    const char *const results = path_in(root, "results");
    g_autoptr(arena_t) arena = arena_new();
    const evidence_t *const evidence = evidence_open(arena, results, results, NULL);
    for (const char *const *name = STRINGS("perceptron", "companions"); *name; name++) {
        g_autoptr(lab_t) lab = lab_load(all_studies(), *name, NULL);
        assert_as_listed(lab, evidence->report, false);
        const givens_t givens = {lab, NULL};
        g_autoptr(answer_key_t) key = answer_key_new(&givens, evidence->report, default_rubric());
        assert_int_equal(key->empty_cells, 0);
        g_autofree char *text = worksheet_markdown(&givens, key);
        const grade_t *const grade = graded_with(text, (marking_t){.lab = lab}, evidence);
        assert_string_equal(faults(grade), "");
        assert_string_equal(notices(grade),
                            "the sheet has the \"Source:\" lines of an answer key, as "
                            "`plab worksheet --from` prints it\n");
        assert_status(PLAB("lab", "handout", *name, "--out", path_in(root, *name)), 0);
        assert_status(PLAB("lab", "check", path_in(root, *name)), 0);
    }
}

static char *code_block(const char *page, const char *fence)
{
    const char *const start = strstr(page, fence);
    require(start);
    return g_strndup(start + strlen(fence),
                     (size_t)(strstr(start + 1, "```") - start) - strlen(fence));
}

static void the_manuals_lab_is_sound_and_a_fault_is_exit_1(void **state G_GNUC_UNUSED)
{
    const char *const page = read_text(source_file("docs"), "labs.md");
    g_autofree char *sheet = code_block(page, "```markdown\n");
    g_autofree char *settings = code_block(page, "```ini\n");
    const char *const lab = scratch_dir();
    write_text(lab, "sheet.md", sheet);
    write_text(lab, "lab.ini", settings);
    assert_contains(PLAB("lab", "check", lab).out, "is sound");
    edit_file(lab, "lab.ini", " where variant={case}", "");
    const outcome_t outcome = PLAB("lab", "check", lab);
    assert_status(outcome, 1);
    assert_contains(outcome.out, "walk_counts has a row for each variant");
    assert_status(PLAB("lab", "check", "nowhere"), 2);
    assert_status(PLAB("lab", "new", lab), 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_students_get_their_own_numbers_and_slips_are_caught),
        cmocka_unit_test(every_measure_writes_the_listed_tables),
        cmocka_unit_test(a_reading_may_be_printed_or_of_a_function_or_a_region),
        cmocka_unit_test(the_shipped_labs_fit_the_studies),
        cmocka_unit_test(the_manuals_lab_is_sound_and_a_fault_is_exit_1),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
