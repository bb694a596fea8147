#include <signal.h>

#include "analysis/core/files.h"
#include "analysis/measure/tools/download.h"
#include "tests/support/testing.h"

/* SHA-256's own test vector. */
static const release_t release = {
    .folder = "set",
    .files = {{"a.gz", "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad", 3}},
};

static const char *mirror_with(const char *name, const char *text)
{
    const char *const folder = path_in(scratch_dir(), "it's a [mirror]");
    write_text(folder, name, text);
    return folder;
}

static bool fetch(const char *data_dir, const char *const *mirrors, download_outcome_t *outcome,
                  GError **error)
{
    skip_without_program("curl");
    const download_t download = {
        .release = &release, .file = release.files, .data_dir = data_dir, .mirrors = mirrors};
    return download_run(&download, outcome, error);
}

static void assert_entries(const char *folder, unsigned count)
{
    g_auto(GStrv) names = folder_list(folder, NULL);
    assert_int_equal(g_strv_length(names), count);
}

static void the_first_right_copy_is_kept(void **state G_GNUC_UNUSED)
{
    const char *const data = scratch_dir();
    download_outcome_t outcome;
    assert_true(fetch(data, STRINGS(mirror_with("a.gz", "abd"), mirror_with("set/a.gz", "abc")),
                      &outcome, NULL));
    assert_int_equal(outcome, DOWNLOAD_FETCHED);
    assert_string_equal(read_text(data, "set/a.gz"), "abc");
    assert_entries(path_in(data, "set"), 1);
    assert_true(fetch(data, STRINGS(scratch_dir()), &outcome, NULL));
    assert_int_equal(outcome, DOWNLOAD_PRESENT);
}

static void a_wrong_download_leaves_nothing(void **state G_GNUC_UNUSED)
{
    const char *const data = scratch_dir();
    download_outcome_t outcome;
    g_autoptr(GError) error = NULL;
    assert_false(fetch(data, STRINGS(mirror_with("a.gz", "ab")), &outcome, &error));
    assert_error(error, PLAB_ERROR_MACHINE, "wrong checksum");
    assert_entries(data, 0);
}

static void a_users_file_is_not_lost(void **state G_GNUC_UNUSED)
{
    const char *const data = scratch_dir();
    write_text(data, "set/a.gz", "mine");
    download_outcome_t outcome;
    assert_false(fetch(data, STRINGS(scratch_dir()), &outcome, NULL));
    assert_string_equal(read_text(data, "set/a.gz"), "mine");
    assert_true(fetch(data, STRINGS(mirror_with("a.gz", "abc")), &outcome, NULL));
    assert_int_equal(outcome, DOWNLOAD_REPLACED);
    assert_string_equal(read_text(data, "set/a.gz.old"), "mine");
}

/* plab data, with a curl that writes half a file and then does `ending`. */
static outcome_t run_with_curl(const char *data, const char *ending)
{
    const char *const tools = scratch_dir();
    g_autofree char *script = g_strconcat(
        "while [ \"$1\" != --output ]; do shift; done\necho half >\"$2\"\n", ending, NULL);
    write_script(tools, "curl", script);
    g_autofree char *path = g_strconcat("PATH=", tools, ":", g_getenv("PATH"), NULL);
    return run_program(STRINGS(path), STRINGS(plab_program(), "data", "--data-dir", data,
                                              "--mirror", tools, "mnist", "cifar10"));
}

static void a_signal_or_a_full_disk_leaves_no_half_file(void **state G_GNUC_UNUSED)
{
    const char *const data = scratch_dir();
    assert_status(run_with_curl(data, "kill -TERM $PPID; sleep 60"), 128 + SIGTERM);
    assert_entries(data, 0);
    const outcome_t full = run_with_curl(data, "exit 23");
    assert_status(full, 3);
    assert_contains(full.err, "free space");
    assert_contains(full.err, "2 of 2 datasets");
    assert_entries(data, 0);
}

static void names_are_checked_first(void **state G_GNUC_UNUSED)
{
    const char *const empty = scratch_dir();
    const outcome_t unknown = PLAB("data", "--mirror", empty, "mnist", "cifar11");
    assert_status(unknown, 2);
    assert_lacks(unknown.err, "idx3");
    assert_status(PLAB("data", "--mirror", empty, "synthetic-3x3"), 2);
}

static void real_mnist_passes_its_checksums(void **state G_GNUC_UNUSED)
{
    skip_without_program("curl");
    g_autofree char *url = g_filename_to_uri(real_file("data"), NULL, NULL);
    const char *const data = scratch_dir();
    assert_status(PLAB("data", "--data-dir", data, "--mirror", url, "MNIST"), 0);
    assert_entries(path_in(data, "mnist"), 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_right_copy_is_kept),
        cmocka_unit_test(a_wrong_download_leaves_nothing),
        cmocka_unit_test(a_users_file_is_not_lost),
        cmocka_unit_test(a_signal_or_a_full_disk_leaves_no_half_file),
        cmocka_unit_test(names_are_checked_first),
        cmocka_unit_test(real_mnist_passes_its_checksums),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
