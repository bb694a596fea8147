#include <glib/gstdio.h>
#include <unistd.h>

#include "analysis/core/files.h"
#include "analysis/core/results.h"
#include "analysis/core/writer.h"
#include "common/number.h"
#include "tests/support/testing.h"

static const char *folder_with(const char *page)
{
    const char *const folder = path_in(scratch_dir(), "results");
    g_autoptr(results_t) results = results_open(folder, NULL);
    require(results);
    write_text(results_draft(results), "report.md", page);
    write_text(results_draft(results), "raw/study/numbers", page);
    require(results_commit(results, NULL));
    return folder;
}

static void an_abandoned_draft_changes_nothing(void **state G_GNUC_UNUSED)
{
    const char *const folder = folder_with("first");
    results_t *const results = results_open(folder, NULL);
    assert_string_equal(read_text(results_draft(results), "raw/study/numbers"), "first");
    write_text(results_draft(results), "raw/study/numbers", "second");
    results_free(results);
    assert_string_equal(read_text(folder, "raw/study/numbers"), "first");
    g_auto(GStrv) names = folder_list(folder, NULL);
    assert_int_equal(g_strv_length(names), 3) /* raw, the page and the record */;
}

static void a_second_writer_is_refused(void **state G_GNUC_UNUSED)
{
    const char *const folder = folder_with("first");
    g_autoptr(results_t) first = results_open(folder, NULL);
    g_autoptr(GError) error = NULL;
    assert_null(results_open(folder, &error));
    assert_error(error, PLAB_ERROR_MACHINE, "another plab");
    assert_true(file_exists(results_draft(first), "raw/study/numbers"));
}

static void somebody_elses_folder_is_left_alone(void **state G_GNUC_UNUSED)
{
    const char *const folder = scratch_dir();
    write_text(folder, "raw/thesis.txt", "mine");
    write_text(folder, "manifest.json", "{\"format\": \"another program's\"}");
    g_autoptr(GError) error = NULL;
    assert_null(results_open(folder, &error));
    assert_error(error, PLAB_ERROR_INPUT, "not a results folder");
    assert_string_equal(read_text(folder, "raw/thesis.txt"), "mine");
}

static void a_commit_that_was_cut_short_is_finished(void **state G_GNUC_UNUSED)
{
    const char *const folder = folder_with("first");
    write_text(folder, ".plab-ready/report.md", "second");
    require(g_rename(path_in(folder, "raw"), path_in(folder, ".plab-ready/raw")) == 0);
    g_autoptr(results_t) results = results_open(folder, NULL);
    assert_non_null(results);
    assert_string_equal(read_text(folder, "report.md"), "second");
    assert_string_equal(read_text(folder, "raw/study/numbers"), "first");
}

static void a_newer_format_is_refused_by_name(void **state G_GNUC_UNUSED)
{
    const char *const folder = folder_with("first");
    write_text(folder, "manifest.json",
               "{\"format\": \"" RESULTS_FORMAT "\", \"format_version\": 99}");
    g_autoptr(GError) error = NULL;
    assert_null(results_open(folder, &error));
    assert_error(error, PLAB_ERROR_INPUT, "format version 99 is newer");
    assert_string_equal(read_text(folder, "report.md"), "first");
}

static void links_are_not_followed(void **state G_GNUC_UNUSED)
{
    const char *const outside = scratch_dir();
    const char *const folder = scratch_dir();
    write_text(outside, "secret", "kept");
    require(symlink(outside, path_in(folder, "link")) == 0);
    assert_null(path_inside(folder, "link/secret", NULL));
    assert_null(path_inside(folder, "../secret", NULL));
    assert_false(folder_copy(folder, path_in(scratch_dir(), "copy"), NULL));
    folder_remove(folder);
    assert_string_equal(read_text(outside, "secret"), "kept");
}

static void rewrite(const char *folder, const char *text)
{
    g_autoptr(results_t) results = results_open(folder, NULL);
    require(results && results_keep_earlier(results, "study", RESULTS_EARLIER_RUNS, NULL));
    folder_remove(path_in(results_draft(results), "raw/study"));
    write_text(results_draft(results), "report.md", text);
    write_text(results_draft(results), "raw/study/numbers", text);
    write_text(path_in(results_draft(results), "tables"), text, text);
    require(results_commit(results, NULL));
}

static void only_what_plab_wrote_is_replaced_or_removed(void **state G_GNUC_UNUSED)
{
    const char *const folder = folder_with("first");
    rewrite(folder, "second");
    const char *const mine[] = {"notes", "tables/mine.csv", "raw/study/notes", "raw/\xFF",
                                "report.md"};
    for (size_t i = 0; i < G_N_ELEMENTS(mine); i++)
        write_text(folder, mine[i], "mine");
    require(symlink("nowhere", path_in(folder, "raw/link")) == 0);
    rewrite(folder, "third");
    rewrite(folder, "fourth");
    for (size_t i = 0; i < G_N_ELEMENTS(mine); i++)
        assert_string_equal(read_text(folder, mine[i]), "mine");
    assert_true(folder_has(folder, "raw/link"));
    assert_string_equal(read_text(folder, "report.new.md"), "fourth");
    assert_string_equal(read_text(folder, "raw/study/numbers"), "fourth");
    assert_false(file_exists(folder, "tables/third"));
    assert_true(file_exists(folder, "tables/fourth"));
}

static void a_changed_raw_file_makes_way_and_is_kept(void **state G_GNUC_UNUSED)
{
    const char *const folder = folder_with("first");
    write_text(folder, "raw/study/numbers", "edited");
    g_autoptr(results_t) rendering = results_open(folder, NULL);
    require(results_commit(rendering, NULL));
    g_clear_pointer(&rendering, results_free);
    rewrite(folder, "second");
    assert_string_equal(read_text(folder, "raw/study/numbers"), "second");
    assert_string_equal(read_text(folder, "raw/study/numbers.kept"), "edited");
}

static void the_last_ten_runs_are_kept(void **state G_GNUC_UNUSED)
{
    const char *const folder = folder_with("0");
    for (int run = 1; run <= 12; run++)
        rewrite(folder, number_exact(run).text);
    g_autoptr(GPtrArray) runs = results_earlier(folder, "study");
    assert_int_equal(runs->len, 10);
    EACH (const char, run, runs) {
        assert_true(results_check(run, NULL));
        assert_string_equal(read_text(run, "raw/study/numbers"), number_exact(run_index + 2).text);
    }
    assert_false(file_exists(folder, "earlier/study/2"));
}

/* A file where the draft has a folder cannot be moved aside under too long a name. */
static void a_commit_that_failed_half_way_is_finished_later(void **state G_GNUC_UNUSED)
{
    const char *const folder = folder_with("first");
    g_autofree char *name = g_strnfill(255, 's');
    require(g_rename(write_text(folder, "mine", "mine"), path_in(folder, name)) == 0);
    g_autoptr(results_t) results = results_open(folder, NULL);
    write_text(results_draft(results), "report.md", "second");
    write_text(path_in(results_draft(results), name), "last", "second");
    assert_false(results_commit(results, NULL));
    g_clear_pointer(&results, results_free);

    require(g_rename(path_in(folder, name), path_in(folder, "mine")) == 0);
    results_free(results_open(folder, NULL));
    assert_string_equal(read_text(path_in(folder, name), "last"), "second");
    assert_true(writer_owns(path_in(folder, "report.md")));
    assert_false(file_exists(folder, ".plab-ready"));
}

static void an_earlier_releases_outputs_count_as_plabs(void **state G_GNUC_UNUSED)
{
    const char *const folder = scratch_dir();
    write_text(folder, "manifest.json",
               "{\"format\": \"" RESULTS_FORMAT "\", \"format_version\": 2, "
               "\"files\": [\"tables/old.csv\", \"../outside\"]}");
    const char *const names[] = {"report.md", "tables/old.csv", "tables/mine.csv", "raw/notes"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        write_text(folder, names[i], "old");
    rewrite(folder, "new");
    assert_string_equal(read_text(folder, "report.md"), "new");
    assert_false(file_exists(folder, "tables/old.csv"));
    assert_true(file_exists(folder, "tables/mine.csv") && file_exists(folder, "raw/notes"));
}

static void one_file_follows_the_same_rule(void **state G_GNUC_UNUSED)
{
    const char *const folder = scratch_dir();
    const char *const path = path_in(folder, "canvas.csv");
    require(writer_check(path, NULL) && writer_save(path, "1", 1, NULL));
    require(writer_owns(path) && writer_save(path, "2", 1, NULL));
    assert_string_equal(read_text(folder, "canvas.csv"), "2");

    write_text(folder, "canvas.csv", "edited");
    g_autoptr(GError) error = NULL;
    assert_false(writer_check(path, &error));
    assert_error(error, PLAB_ERROR_INPUT, "was changed after plab wrote it");
    require(writer_adopt(path, NULL) && writer_save(path, "3", 1, NULL));
    write_text(folder, "canvas.new.csv", "edited too");
    require(writer_save(path, "4", 1, NULL));
    assert_string_equal(read_text(folder, "canvas.csv"), "edited");
    assert_string_equal(read_text(folder, "canvas.new.csv"), "edited too");
    assert_string_equal(read_text(folder, "canvas.new2.csv"), "4");
}

static void deleting_a_checksum_hides_no_edit(void **state G_GNUC_UNUSED)
{
    const char *const folder = folder_with("first");
    write_text(folder, "raw/study/" RAW_RECORD, "{\"format_version\": 2}");
    write_text(folder, "raw/study/" RAW_MEASURED, "{}");
    g_autoptr(GError) error = NULL;
    assert_null(raw_open(folder, "study", &error));
    assert_error(error, PLAB_ERROR_INPUT, "has no checksum");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_abandoned_draft_changes_nothing),
        cmocka_unit_test(a_second_writer_is_refused),
        cmocka_unit_test(somebody_elses_folder_is_left_alone),
        cmocka_unit_test(a_commit_that_was_cut_short_is_finished),
        cmocka_unit_test(a_newer_format_is_refused_by_name),
        cmocka_unit_test(only_what_plab_wrote_is_replaced_or_removed),
        cmocka_unit_test(a_changed_raw_file_makes_way_and_is_kept),
        cmocka_unit_test(the_last_ten_runs_are_kept),
        cmocka_unit_test(an_earlier_releases_outputs_count_as_plabs),
        cmocka_unit_test(one_file_follows_the_same_rule),
        cmocka_unit_test(deleting_a_checksum_hides_no_edit),
        cmocka_unit_test(a_commit_that_failed_half_way_is_finished_later),
        cmocka_unit_test(links_are_not_followed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
