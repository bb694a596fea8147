/* What every command shares, and the calculator. */
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/testing.h"

static void every_command_has_help_and_is_in_the_manual(void **state G_GNUC_UNUSED)
{
    const char *const manual = read_text(source_file("docs"), "commands.md");
    g_auto(GStrv) lines = g_strsplit(strstr(PLAB("--help").out, "Commands:\n"), "\n", -1);
    size_t count = 0;
    for (char **line = lines + 1; **line; line++, count++) {
        const char *const name = g_strdelimit(g_strchug(*line), " ", '\0');
        const outcome_t help = PLAB(name, "--help");
        assert_status(help, 0);
        assert_contains(help.out, "Examples:\n  ");
        assert_status(PLAB(name, "--no-such-option"), 2);
        g_autofree char *row = g_strconcat("\n| `plab ", name, NULL);
        assert_contains(manual, row);
    }
    assert_int_equal(count, 19);
    assert_contains(PLAB("--version").out, PLAB_VERSION);
    assert_contains(RUN(perceptron_program(), "--version").out, PLAB_VERSION);
    assert_status(PLAB("frobnicate"), 2);
    assert_status(PLAB("report", "--only=profil"), 2);
}

static void a_flag_follows_its_setting_and_its_choices(void **state G_GNUC_UNUSED)
{
    assert_contains(PLAB("compare", "--help").out, "has failed (default: 900)");
    const outcome_t never = PLAB("compare", "--timeout=never", "true", "true");
    assert_status(never, 2);
    assert_contains(never.err, "--timeout: [limits] timeout_s = never is not allowed");
    assert_contains(PLAB("compare", "--only=Time; colour", "true", "true").err,
                    "--only: \"colour\" is none of time, ");
}

static void
progress_is_one_line_on_a_terminal_and_a_line_a_study_elsewhere(void **state G_GNUC_UNUSED)
{
    skip_without_program("script");
    g_autofree char *command = g_strdup_printf("'%s' report --only=trace", plab_program());
    const char *const shown = RUN("script", "-qec", command, "/dev/null").out;
    assert_true(g_regex_match_simple("\rabout \\d+ s left \\| \\[1/1\\] [^\r\n]+: writing tables",
                                     shown, 0, 0));
    assert_false(g_regex_match_simple(" left [^\r]*\r\n", shown, 0, 0));

    const char *const logged = PLAB("report", "--only=trace").err;
    assert_true(g_regex_match_simple("^\\[1/1\\] .*\n(plab: .*\n)*$", logged, 0, 0));
}

static void amdahl_takes_shares_as_people_type_them(void **state G_GNUC_UNUSED)
{
    const char *const shares[] = {"0.467", "46.7%", "46,7 %", "0,467", ".467"};
    for (size_t i = 0; i < G_N_ELEMENTS(shares); i++) {
        const outcome_t outcome = PLAB("amdahl", shares[i], "3x");
        assert_contains(outcome.out, "speedup 1.452 ");
        assert_contains(outcome.out, "bound   1.876 ");
    }
    assert_contains(PLAB("amdahl", "100%").out, "unbounded");
    assert_contains(PLAB("amdahl", "99.99999%").out, "1e+07 = 1 / (1 - 0.9999999)");
    assert_contains(PLAB("amdahl", "46.7").err, "write 46.7%");
    assert_status(PLAB("amdahl", "101%"), 2);
    assert_status(PLAB("amdahl", "0.5", "0"), 2);
    assert_status(PLAB("amdahl", "half"), 2);
}

static void output_that_does_not_arrive_is_an_error(void **state G_GNUC_UNUSED)
{
    const char *const to_full_disk = "exec \"$@\" >/dev/full";
    const outcome_t outcome = RUN("sh", "-c", to_full_disk, "sh", plab_program(), "amdahl", "0.5");
    assert_status(outcome, 3);
    assert_contains(outcome.err, "standard output");
    assert_status(
        RUN("sh", "-c", to_full_disk, "sh", perceptron_program(), "--dataset=synthetic-8x2"), 3);
}

static void doctor_names_what_is_missing_and_the_fix(void **state G_GNUC_UNUSED)
{
    const outcome_t outcome = run_program(
        STRINGS("PATH=/nowhere"), STRINGS(plab_program(), "doctor", "--sysfs", scratch_dir()));
    assert_status(outcome, 0);
    assert_contains(outcome.out, "no   gnuplot");
    assert_contains(outcome.out, "make setup");
    assert_contains(outcome.out, "no   cpufreq");
}

static void the_trainer_saves_only_to_plain_files(void **state G_GNUC_UNUSED)
{
    const char *const folder = scratch_dir();
    assert_int_equal(mkfifo(path_in(folder, "pipe"), 0600), 0);
    assert_int_equal(symlink(write_text(folder, "kept", "x"), path_in(folder, "link")), 0);
    for (const char *const *name = STRINGS("pipe", "link", ".", "absent/w.npy"); *name; name++) {
        for (const char *const *flag = STRINGS("--save-weights", "--trace"); *flag; flag++) {
            const outcome_t outcome =
                RUN(perceptron_program(), "--dataset=synthetic-8x2", *flag, path_in(folder, *name));
            assert_status(outcome, 2);
            assert_contains(outcome.err, "cannot save to");
        }
    }
    assert_string_equal(read_text(folder, "link"), "x");

    const char *const small = scratch_dir();
    assert_status(RUN("sh", "-c", "ulimit -f 1; exec \"$@\"", "sh", perceptron_program(),
                      "--dataset=synthetic-80x9", "--save-weights", path_in(small, "w.npy")),
                  3);
    assert_int_equal(rmdir(small), 0);
}

static void gprofs_own_inputs_are_told_from_its_output(void **state G_GNUC_UNUSED)
{
    const char *const counts = write_bytes(scratch_dir(), "gmon.out", "gmon\1\0\0\0", 8);
    for (const char *const *path = STRINGS(counts, built_file("O0-pg/perceptron")); *path; path++) {
        const outcome_t outcome = PLAB("gprof", *path);
        assert_status(outcome, 2);
        assert_contains(outcome.err, "one of gprof's inputs");
        assert_contains(outcome.err, "gprof PROGRAM gmon.out");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_command_has_help_and_is_in_the_manual),
        cmocka_unit_test(a_flag_follows_its_setting_and_its_choices),
        cmocka_unit_test(progress_is_one_line_on_a_terminal_and_a_line_a_study_elsewhere),
        cmocka_unit_test(amdahl_takes_shares_as_people_type_them),
        cmocka_unit_test(output_that_does_not_arrive_is_an_error),
        cmocka_unit_test(doctor_names_what_is_missing_and_the_fix),
        cmocka_unit_test(the_trainer_saves_only_to_plain_files),
        cmocka_unit_test(gprofs_own_inputs_are_told_from_its_output),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
