/*
 * What commit edec2c5 stored opens, whole. format1.tar.gz holds its output on synthetic data:
 *
 *     results/    every study, with the settings in small.ini
 *     counters/   some of them again, on the stand-ins for perf and PAPI
 *     sweep/      a sweep on a fake tree;  import/  a course's files;  profile/  a small program
 *     blank.md, key.md, marks.csv    the sheet, its answer key, and the gradebook of all these
 */
#include <string.h>
#include <unistd.h>

#include "analysis/core/files.h"
#include "analysis/core/results.h"
#include "tests/support/releases.h"

static const char *const folders[] = {"results", "counters", "sweep", "import", "profile", NULL};

/*
 * The only columns whose cells may change when a folder is rendered again. Each was a ratio of two
 * medians, or followed from one, and is now the median of the rounds' ratios, as its interval is.
 */
static const char *const corrected[] = {
    "performance_equation.actual_speedup", "performance_equation.accuracy_pct",
    "gprof_overhead.time_ratio", "scaling.relative_time", "scaling.time_over_estimate",
    "scaling_evidence.relative_time", "scaling_evidence.padded_relative_time",
    /* These two ignored an interval: the time's, and the factor's. */
    "scaling.outlier", "amdahl_experiment.predicted_low", "amdahl_experiment.predicted_high", NULL};

static const char *unpacked(void)
{
    return release_unpacked("format1.tar.gz");
}

static void rendering_again_changes_only_corrected_results(void **state G_GNUC_UNUSED)
{
    const char *const root = unpacked();
    for (size_t i = 0; folders[i]; i++)
        assert_status(run_program(STRINGS("PATH=/nowhere"),
                                  STRINGS(plab_program(), "render", path_in(root, folders[i]))),
                      0);
    assert_near(results_published_version(path_in(root, "results")), RESULTS_FORMAT_VERSION, 0);
    assert_int_equal(assert_same_tables(root, unpacked(), folders, corrected), 84);
}

static void assert_marks_stand(const char *root, const char *const *env)
{
    const outcome_t run =
        run_program(env, STRINGS("env", "-C", root, plab_program(), "check", "key.md", "results",
                                 "sweep", "import", "profile", "counters"));
    assert_status(run, 0);
    assert_lacks(run.out, "version");
    assert_same_rows("marks", run.out, read_text(root, "marks.csv"), STRINGS("marks.review"));
}

static void every_mark_stands(void **state G_GNUC_UNUSED)
{
    assert_marks_stand(unpacked(), NULL);
}

static void marks_do_not_depend_on_today_s_ranges(void **state G_GNUC_UNUSED)
{
    const char *const home = scratch_dir();
    g_auto(GStrv) names = folder_list(source_file("configs"), NULL);
    /* Every integer's range shrinks to its default alone. */
    g_autoptr(GRegex) range =
        g_regex_new("allowed: integer \\S+\\n(\\w+ = (\\d+))$", G_REGEX_MULTILINE, 0, NULL);
    for (char **name = names; *name; name++) {
        if (!g_str_has_suffix(*name, ".ini"))
            continue;
        g_autofree char *narrow = g_regex_replace(range, read_text(source_file("configs"), *name),
                                                  -1, 0, "allowed: integer \\2..\\2\n\\1", 0, NULL);
        write_text(path_in(home, "configs"), *name, narrow);
    }
    assert_contains(read_text(home, "configs/lab.ini"), "integer 200..200");
    require(symlink(source_file("configs/tables"), path_in(home, "configs/tables")) == 0);
    require(symlink(built_file("labs"), path_in(home, "labs")) == 0);
    g_autofree char *setting = g_strconcat("PLAB_HOME=", home, NULL);
    assert_marks_stand(unpacked(), STRINGS(setting));
}

static void an_edited_table_and_a_cut_profile_are_still_noticed(void **state G_GNUC_UNUSED)
{
    const char *const folder = path_in(unpacked(), "results");
    g_autoptr(GString) table = g_string_new(read_text(folder, "tables/performance_equation.csv"));
    assert_int_equal(g_string_replace(table, "actual_speedup", "other", 0), 1);
    write_text(folder, "tables/performance_equation.csv", table->str);
    g_autofree char *profile = g_strdup(read_text(folder, "raw/profile/O3-pg-mnist.gprof"));
    *strstr(profile, "\n  0.00 ") = '\0';
    write_text(folder, "raw/profile/O3-pg-mnist.gprof", profile);

    const outcome_t run = PLAB("check", folder);
    assert_status(run, 1);
    assert_contains(run.out, "the column actual_speedup is missing");
    assert_contains(run.out, "raw/profile/O3-pg-mnist.gprof was cut short");
    assert_contains(run.out, "tables/instruction_mix.csv");
}

static void the_answer_key_is_the_same_and_the_old_blank_is_read(void **state G_GNUC_UNUSED)
{
    const char *const root = unpacked();
    const outcome_t key = PLAB("worksheet", "--from", path_in(root, "results"));
    assert_status(key, 0);
    g_auto(GStrv) lines = g_strsplit(read_text(root, "key.md"), "\n", -1);
    for (char **line = lines; *line; line++) {
        if (g_regex_match_simple("^\\|.*[0-9] \\|$", *line, 0, 0))
            assert_contains(key.out, *line);
    }
    assert_contains(PLAB("check", "--csv", path_in(root, "blank.md")).out, ",sheet,0,210,");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rendering_again_changes_only_corrected_results),
        cmocka_unit_test(marks_do_not_depend_on_today_s_ranges),
        cmocka_unit_test(an_edited_table_and_a_cut_profile_are_still_noticed),
        cmocka_unit_test(every_mark_stands),
        cmocka_unit_test(the_answer_key_is_the_same_and_the_old_blank_is_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
