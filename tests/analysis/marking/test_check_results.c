/* plab worksheet --from and plab check, on a results folder that is really measured. */
#include <string.h>
#include <unistd.h>

#include "analysis/core/files.h"
#include "analysis/marking/marking.h"
#include "tests/support/sheets.h"

static const char small_config[] = "[dvfs_model]\nseconds = 0.01\nrepeats = 1\n";

/* A copy of one folder that all tests share. */
static const char *results(void)
{
    static const char *measured;
    skip_without_program("gnuplot");
    if (!measured) {
        const char *const out = path_in(scratch_dir(), "results");
        assert_status(PLAB("report", "--only", "dvfs", "--out", out, "--config",
                           write_text(scratch_dir(), "small.ini", small_config)),
                      0);
        measured = out;
    }
    const char *const copy = path_in(scratch_dir(), "results");
    require(folder_copy(measured, copy, NULL));
    return copy;
}

static void edit_file(const char *folder, const char *name, const char *old,
                      const char *replacement)
{
    write_text(folder, name, edited(read_text(folder, name), old, replacement));
}

static void an_untouched_folder_passes_with_no_tool(void **state G_GNUC_UNUSED)
{
    const outcome_t outcome =
        run_program(STRINGS("PATH=/nonexistent"), STRINGS(plab_program(), "check", results()));
    assert_status(outcome, 0);
    assert_contains(outcome.out, "right          tables/dvfs.csv");
    assert_contains(outcome.out, "right          plots/dvfs_power.png");
    assert_contains(outcome.out, "lack these studies: profile, scaling");
}

static void only_the_students_own_files_are_named_as_no_sheets(void **state G_GNUC_UNUSED)
{
    const char *const folder = results();
    EACH (const char, name, STRINGS("race.json", "race.txt", "trace.json", "mine.txt"))
        write_text(folder, name, "{}\n");
    assert_contains(PLAB("check", folder).out, "/mine.txt is not a sheet.");
}

static void its_key_is_right_as_far_as_it_goes(void **state G_GNUC_UNUSED)
{
    const outcome_t key = PLAB("worksheet", "--from", results());
    assert_status(key, 0);
    assert_contains(key.err, "cells stay empty");
    assert_contains(key.out, "modelled");
    const grade_t *const grade = graded(key.out);
    assert_near(grade_tally(grade, "w10").score, 15, 0);
    assert_near(grade_tally(grade, NULL).score, 15, 0);
    assert_status(PLAB("worksheet", "--from", scratch_dir()), 2);
}

static void an_edited_cell_is_named(void **state G_GNUC_UNUSED)
{
    const char *const folder = results();
    edit_file(folder, "tables/dvfs.csv", "\n1000,", "\n1000.001,");
    const outcome_t outcome = PLAB("check", folder);
    assert_status(outcome, 1);
    assert_contains(outcome.out, "row 3 (1000), mhz: \"1000.001\" in the file, \"1000\" from raw/");
    assert_lacks(outcome.out, "version");

    /* Only a later version can have corrected something that this one does not know of. */
    edit_file(folder, "manifest.json", "\"" PLAB_VERSION "\"", "\"0.0.0\"");
    assert_contains(PLAB("check", folder).out, "as if edited by hand");
    edit_file(folder, "manifest.json", "\"0.0.0\"", "\"99.0.0\"");
    assert_contains(PLAB("check", folder).out,
                    "a later version of the program made the results (\"99.0.0\"");
}

static void lost_linked_and_unfounded_files_earn_nothing(void **state G_GNUC_UNUSED)
{
    const char *const folder = results();
    require(unlink(path_in(folder, "plots/dvfs_time.png")) == 0);
    write_text(folder, "plots/dvfs_power.png", "");
    require(unlink(path_in(folder, "tables/dvfs.csv")) == 0);
    require(symlink(path_in(results(), "tables/dvfs.csv"), path_in(folder, "tables/dvfs.csv")) ==
            0);
    write_text(folder, "tables/scaling.csv", "function\n");
    const outcome_t outcome = PLAB(
        "check", "--config",
        write_text(scratch_dir(), "r.ini", "[rubric]\nrequired_tables = dvfs, profile\n"), folder);
    assert_status(outcome, 1);
    assert_contains(outcome.out, "missing        plots/dvfs_time.png");
    assert_contains(outcome.out, "wrong          plots/dvfs_power.png");
    assert_contains(outcome.out, "dvfs.csv is a link");
    assert_contains(outcome.out, "nothing in raw/ gives tables/scaling.csv");
    assert_contains(outcome.out, "missing        tables/profile.csv");
    const char *const gradebook = PLAB("check", "--csv", folder).out;
    assert_contains(gradebook, "dvfs.csv is a link");
    assert_contains(gradebook, "plots/dvfs_time.png (cannot open");
}

static void an_old_folder_need_not_have_what_is_new(void **state G_GNUC_UNUSED)
{
    const char *const folder = results();
    require(unlink(path_in(folder, "tables/dvfs_fit.csv")) == 0);
    edit_file(folder, "manifest.json", "tables/dvfs_fit.csv", "report.md");
    assert_contains(PLAB("check", folder).out, "missing        tables/dvfs_fit.csv");
    edit_file(folder, "manifest.json", "\"format_version\": 3", "\"format_version\": 2");
    assert_status(PLAB("check", folder), 0);
}

static void only_real_differences_count(void **state G_GNUC_UNUSED)
{
    static const column_t columns[] = {{.name = "dataset"},
                                       {.name = "time_s", .show = SHOW_NUMBER}};
    static const char *const files[][2] = {
        {"source,time_s,dataset\n\"timed\",2.5000000001E-01,mnist\n,,\ntimed,,emnist\n", ""},
        {"dataset,time_s,source\nmnist,0.250000001,timed\nemnist,,timed\n",
         "row 2 (mnist), time_s: \"0.250000001\" in the file, \"0.25\" from raw/"},
        {"dataset,time_s,source\nmnist,0.25,timed\nemnist,0,timed\n",
         "row 3 (emnist), time_s: \"0\" in the file, \"\" from raw/"},
        {"dataset;time_s;source\nmnist;0,25;timed\nemnist;;timed\n", ""},
        {"My times\ndataset,time_s,source\nmnist,0.25,timed\nemnist,,timed\n",
         "the file does not start with the table's header"},
        {"dataset,time_s,source\nmnist,0.25,timed\n",
         "the file ends after 2 of the 3 rows from raw/, counting the header"},
        {"dataset,time_s,origin\nmnist,0.25,timed\nemnist,,timed\ncifar10,1,timed\n",
         "the column source is missing\nthe column \"origin\" does not come from raw/\n"
         "row 4 does not come from raw/"},
    };
    g_autoptr(table_t) table = table_new("times", columns, G_N_ELEMENTS(columns));
    TABLE_ROW(table, SOURCE_TIMED, PUT("dataset", "mnist"), PUT("time_s", 0.25));
    TABLE_ROW(table, SOURCE_TIMED, PUT("dataset", "emnist"), PUT("time_s", NAN));
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autofree char *differences = table_diff(table, files[i][0], NAN, 1e-9);
        assert_string_equal(differences, files[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_untouched_folder_passes_with_no_tool),
        cmocka_unit_test(only_the_students_own_files_are_named_as_no_sheets),
        cmocka_unit_test(its_key_is_right_as_far_as_it_goes),
        cmocka_unit_test(an_edited_cell_is_named),
        cmocka_unit_test(lost_linked_and_unfounded_files_earn_nothing),
        cmocka_unit_test(an_old_folder_need_not_have_what_is_new),
        cmocka_unit_test(only_real_differences_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
