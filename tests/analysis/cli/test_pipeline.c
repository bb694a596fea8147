/* What a results folder survives: missing tools, failing children, signals and full disks. */
#include <glib/gstdio.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "analysis/core/results.h"
#include "tests/support/timed_runs.h"

static const char *small_config(const char *more)
{
    g_autofree char *text =
        g_strconcat("[workloads]\nmnist=4\nemnist=2\ncifar10=2\ncifar100=1\n"
                    "[profile]\nsamples=10\n[scaling]\nrounds=1\nrun_s=0.001\nsweep_outputs=\n",
                    more, NULL);
    return write_text(scratch_dir(), "small.ini", text);
}

static void describe(GString *contents, const char *folder, const char *name)
{
    g_auto(GStrv) names = folder_list(path_in(folder, name), NULL);
    g_autoptr(GBytes) bytes = names ? NULL : file_read(path_in(folder, name), 64 * MIB, NULL);
    g_autofree char *sum = bytes ? g_compute_checksum_for_bytes(G_CHECKSUM_MD5, bytes) : NULL;
    g_string_append_printf(contents, "%s %s\n", name, sum ? sum : "");
    for (char **child = names; child && *child; child++)
        describe(contents, folder, path_in(name, *child));
}

/* Every name and checksum under folder/name. */
static char *contents_of(const char *folder, const char *name)
{
    GString *const contents = g_string_new(NULL);
    describe(contents, folder, name);
    return g_string_free(contents, false);
}

static const char *earlier_results(void)
{
    skip_without_program("gnuplot");
    const char *const folder = scratch_dir();
    assert_status(PLAB("report", "--only=trace", "--out", folder), 0);
    return folder;
}

/* A home like the real one, but whose -O3 trainer is this script. */
static char *home_with_trainer(const char *script)
{
    const char *const home = scratch_dir();
    require(symlink(built_file("configs"), path_in(home, "configs")) == 0);
    require(symlink(built_file("plots"), path_in(home, "plots")) == 0);
    write_script(home, "O3/perceptron-pack", script);
    return g_strconcat("PLAB_HOME=", home, NULL);
}

/* Measure again through `shell`, which gets the command as "$@"; nothing may change or stay. */
static outcome_t fail_to_measure(const char *shell, const char *trainer, const char *settings)
{
    const char *const folder = earlier_results();
    const char *const temporary = scratch_dir();
    g_autofree char *before = contents_of(folder, ".");
    g_autofree char *home = trainer ? home_with_trainer(trainer) : NULL;
    g_autofree char *tmpdir = g_strconcat("TMPDIR=", temporary, NULL);
    const outcome_t outcome =
        run_program(STRINGS(tmpdir, home),
                    STRINGS("sh", "-c", shell, "sh", plab_program(), "report", "--only=trace",
                            "--out", folder, "--config", small_config(settings)));
    g_autofree char *after = contents_of(folder, ".");
    assert_string_equal(after, before);
    assert_int_equal(g_rmdir(temporary), 0);
    return outcome;
}

static const char plainly[] = "exec \"$@\"";

static void a_failed_child_leaves_the_earlier_results(void **state G_GNUC_UNUSED)
{
    const char *const cases[][3] = {
        {"kill -KILL $$", "", "killed by a signal"},
        {"exit 0", "", "without reporting its result"},
        {"sleep 600", "[limits]\ntimeout_s=0.2\n", "timeout_s"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const outcome_t outcome = fail_to_measure(plainly, cases[i][0], cases[i][1]);
        assert_status(outcome, 3);
        assert_contains(outcome.err, cases[i][2]);
    }
}

static void a_signal_leaves_the_earlier_results(void **state G_GNUC_UNUSED)
{
    assert_status(fail_to_measure(plainly, "kill -TERM $PPID; sleep 600", ""), 128 + SIGTERM);
}

static void no_room_to_write_leaves_the_earlier_results(void **state G_GNUC_UNUSED)
{
    /* In blocks of 512 bytes: room for some files, and not for the next larger kind. */
    const char *const limits[] = {"ulimit -f 1; exec \"$@\"", "ulimit -f 30; exec \"$@\"",
                                  "ulimit -f 60; exec \"$@\""};
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++)
        assert_status(fail_to_measure(limits[i], NULL, ""), 3);
}

static void bad_settings_and_data_leave_the_earlier_results(void **state G_GNUC_UNUSED)
{
    const outcome_t unknown = fail_to_measure(plainly, NULL, "[limits]\npatience=1\n");
    assert_status(unknown, 2);
    assert_contains(unknown.err, "small.ini:13: [limits] patience");
    assert_status(fail_to_measure("exec \"$@\" --data-dir .", NULL, ""), 2);
}

static void a_folder_that_cannot_be_written_is_named(void **state G_GNUC_UNUSED)
{
    const outcome_t outcome = PLAB("report", "--only=trace", "--out", "/proc/results");
    assert_status(outcome, 3);
    assert_contains(outcome.err, "/proc/results");
}

static void a_missing_tool_costs_only_its_sections(void **state G_GNUC_UNUSED)
{
    const char *const folder = scratch_dir();
    const outcome_t outcome =
        run_program(STRINGS("PATH=/nowhere"),
                    STRINGS(plab_program(), "report", "--only=profile,scaling,accesses", "--out",
                            folder, "--config", small_config("")));
    assert_status(outcome, 0);
    const char *const page = read_text(folder, "report.md");
    assert_contains(page, "gprof is not installed; run `make setup`");
    assert_contains(page, "The miss rates are not known: valgrind is not installed");
    assert_contains(page, "gnuplot is not installed");
    assert_true(file_exists(folder, "tables/scaling.csv"));
    assert_false(file_exists(folder, "tables/profile.csv"));
}

static void only_keeps_the_rest_and_render_needs_nothing_but_raw(void **state G_GNUC_UNUSED)
{
    const char *const folder = earlier_results();
    const char *const trace = read_text(folder, "tables/trace.csv");
    write_text(folder, "plots/mine.png", "my own");
    assert_status(PLAB("report", "--only=Profile", "--out", folder, "--config", small_config("")),
                  0);
    assert_string_equal(read_text(folder, "tables/trace.csv"), trace);
    assert_string_equal(read_text(folder, "plots/mine.png"), "my own");

    const char *const copy = path_in(scratch_dir(), "copy");
    require(folder_make(copy, NULL) &&
            folder_copy(path_in(folder, "raw"), path_in(copy, "raw"), NULL));
    assert_status(run_program(STRINGS("PATH=/nowhere", "LC_ALL=de_DE.UTF-8"),
                              STRINGS(plab_program(), "render", copy)),
                  0);
    g_autofree char *measured = contents_of(folder, "tables");
    g_autofree char *rebuilt = contents_of(copy, "tables");
    assert_string_equal(rebuilt, measured);
}

static void damage_is_named_and_costs_only_its_study(void **state G_GNUC_UNUSED)
{
    const char *const folder = earlier_results();
    const char *const table = read_text(folder, "tables/trace.csv");
    g_autofree char *cut = g_strdup(read_text(folder, "raw/trace/trace.json"));
    g_strlcpy(strstr(cut, "},\n"), "}]}", 4); /* still good JSON */
    write_text(folder, "raw/trace/trace.json", cut);

    const outcome_t outcome =
        PLAB("report", "--only=dvfs", "--out", folder, "--config", small_config(""));
    assert_status(outcome, 2);
    assert_contains(outcome.err, "raw/trace/trace.json was changed or cut short");
    assert_contains(read_text(folder, "report.md"), "| Damaged. |");
    assert_contains(read_text(folder, "tables/dvfs.csv"), "modelled");
    assert_string_equal(read_text(folder, "tables/trace.csv"), table);

    const outcome_t graded = PLAB("check", folder);
    assert_status(graded, 1);
    assert_contains(graded.out, "the trace study is damaged");
    assert_contains(graded.out, "tables/dvfs.csv");
    assert_status(PLAB("report", "--only=trace", "--out", folder), 0);
}

static void a_later_command_does_not_repeat_that_the_machine_was_busy(void **state G_GNUC_UNUSED)
{
    const timed_run_t run = TIMED_RUN("compare", "--only=time", "true", "true");
    timed_run_set(run, "compare", (const double[]){1.0, 2.0});
    g_autoptr(json_t) measured =
        json_read(path_in(run.folder, "raw/compare/" RAW_MEASURED), MIB, NULL);
    for (members_t at = {.object = json_at(measured, "subjects")}; members_next(&at);)
        json_object_set_new(json_at(at.value, "timed"), "load",
                            json_pack("{s:i, s:f}", "cpus", 4, "others", 3.5));
    g_autofree char *text = json_print(measured);
    rewrite_raw(run.folder, "compare/" RAW_MEASURED, text);

    const outcome_t later = PLAB("render", run.folder);
    assert_status(later, 0);
    assert_lacks(later.err, "busy");
    assert_contains(read_text(run.folder, "report.md"), "busy while these were timed: compare");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_failed_child_leaves_the_earlier_results),
        cmocka_unit_test(a_signal_leaves_the_earlier_results),
        cmocka_unit_test(no_room_to_write_leaves_the_earlier_results),
        cmocka_unit_test(bad_settings_and_data_leave_the_earlier_results),
        cmocka_unit_test(a_folder_that_cannot_be_written_is_named),
        cmocka_unit_test(a_missing_tool_costs_only_its_sections),
        cmocka_unit_test(only_keeps_the_rest_and_render_needs_nothing_but_raw),
        cmocka_unit_test(damage_is_named_and_costs_only_its_study),
        cmocka_unit_test(a_later_command_does_not_repeat_that_the_machine_was_busy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
