#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "analysis/core/process.h"
#include "tests/support/testing.h"

/* A killed process may linger as a zombie where nothing reaps orphans. */
static bool is_running(const char *pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%s/stat", pid);
    g_autofree char *status = NULL;
    return g_file_get_contents(path, &status, NULL, NULL) && !strstr(status, ") Z ");
}

static void arguments_stay_text(void **state G_GNUC_UNUSED)
{
    const char *const text = "a b; $(exit 9) 'c' \"d\" *";
    g_auto(process_result_t) result = {0};
    assert_true(process_run(&(process_t){.argv = ARGS("printf", "%s", text)}, &result, NULL));
    assert_string_equal(result.out, text);
}

static void each_way_of_failing_is_told_apart(void **state G_GNUC_UNUSED)
{
    const char *const crlf = write_text(scratch_dir(), "run.sh", "#!/bin/sh\r\ntrue\r\n");
    assert_int_equal(chmod(crlf, 0700), 0);
    const struct {
        const char *const *argv;
        plab_error_t code;
        const char *message;
    } cases[] = {
        {ARGS("no-such-program-here"), PLAB_ERROR_UNAVAILABLE, "make setup"},
        {ARGS("sh", "-c", "echo why >&2; exit 4"), PLAB_ERROR_MACHINE, "exit status 4: why"},
        {ARGS("sh", "-c", "kill -KILL $$"), PLAB_ERROR_MACHINE, "killed by a signal"},
        {ARGS(crlf), PLAB_ERROR_MACHINE, "Unix line ends"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        assert_false(process_run(&(process_t){.argv = cases[i].argv}, NULL, &error));
        assert_error(error, cases[i].code, cases[i].message);
    }
}

static void a_child_that_cannot_start_names_the_step(void **state G_GNUC_UNUSED)
{
    g_autoptr(GError) error = NULL;
    assert_false(process_run(&(process_t){.argv = ARGS("true"), .cwd = "/nowhere"}, NULL, &error));
    assert_error(error, PLAB_ERROR_MACHINE, "its folder cannot be entered");
    assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
}

static void a_failure_is_seen_where_sigchld_was_left_ignored(void **state G_GNUC_UNUSED)
{
    signal(SIGCHLD, SIG_IGN);
    g_autoptr(GError) error = NULL;
    assert_false(process_run(&(process_t){.argv = ARGS("false")}, NULL, &error));
    assert_error(error, PLAB_ERROR_MACHINE, "exit status 1");
}

static void a_child_gets_none_of_our_open_files(void **state G_GNUC_UNUSED)
{
    const int ours = dup2(STDERR_FILENO, 50);
    g_auto(process_result_t) result = {0};
    assert_true(process_run(&(process_t){.argv = ARGS("ls", "/proc/self/fd")}, &result, NULL));
    assert_string_equal(result.out, "0\n1\n2\n3\n"); /* the last is the folder that it lists */
    close(ours);
}

static void a_hung_child_is_stopped_with_all_that_it_started(void **state G_GNUC_UNUSED)
{
    const process_t process = {.argv = ARGS("sh", "-c", "trap '' TERM; sleep 600 & echo $!; wait"),
                               .timeout_s = 0.3};
    g_auto(process_result_t) result = {0};
    g_autoptr(GError) error = NULL;
    assert_false(process_run(&process, &result, &error));
    assert_error(error, PLAB_ERROR_MACHINE, "timeout_s");
    assert_true(*g_strchomp(result.out));
    for (int wait = 0; wait < 500 && is_running(result.out); wait++)
        g_usleep(10000);
    assert_false(is_running(result.out));
}

static void much_output_on_both_streams_does_not_block(void **state G_GNUC_UNUSED)
{
    const process_t process = {
        .argv = ARGS("sh", "-c", "yes | head -c 300000 >&2; yes | head -c 200000")};
    g_auto(process_result_t) result = {0};
    assert_true(process_run(&process, &result, NULL));
    assert_int_equal(strlen(result.out), 200000);
    assert_true(strlen(result.err) >= 300000);
}

static bool mark(size_t index, void *done, GError **error)
{
    ((int *)done)[index]++;
    return index != 40 || fail_machine(error, "job %zu", index);
}

static void parallel_jobs_run_once_each_and_report_a_failure(void **state G_GNUC_UNUSED)
{
    int done[41] = {0};
    assert_true(parallel_run(40, mark, done, NULL));
    for (size_t i = 0; i < 40; i++)
        assert_int_equal(done[i], 1);
    g_autoptr(GError) error = NULL;
    assert_false(parallel_run(41, mark, done, &error));
    assert_error(error, PLAB_ERROR_MACHINE, "job 40");
}

static void a_flood_on_stderr_keeps_its_end(void **state G_GNUC_UNUSED)
{
    const process_t process = {.argv =
                                   ARGS("sh", "-c", "yes | head -c 9000000 >&2; printf why >&2")};
    g_auto(process_result_t) result = {0};
    assert_true(process_run(&process, &result, NULL));
    assert_in_range(strlen(result.err), PROCESS_STDERR_KEPT, 2 * PROCESS_STDERR_KEPT);
    assert_true(g_str_has_suffix(result.err, "y\nwhy"));
}

static void work_left_running_is_waited_for(void **state G_GNUC_UNUSED)
{
    const char *const scripts[] = {"(sleep 0.2; echo late >done) &",
                                   "setsid sh -c 'sleep 0.2; echo late >done' >/dev/null 2>&1 &"};
    for (size_t i = 0; i < G_N_ELEMENTS(scripts); i++) {
        const char *const folder = scratch_dir();
        const process_t process = {
            .argv = ARGS("sh", "-c", scripts[i]), .cwd = folder, .awaits_all = true};
        g_auto(process_result_t) result = {0};
        assert_true(process_run(&process, &result, NULL));
        assert_string_equal(read_text(folder, "done"), "late\n");
        require(result.elapsed_s >= 0.2 && result.left_s > 0.0);
    }
    g_auto(process_result_t) tidy = {0};
    const process_t waits = {.argv = ARGS("sh", "-c", "true & wait"), .awaits_all = true};
    assert_true(process_run(&waits, &tidy, NULL));
    assert_near(tidy.left_s, 0, 0);
}

static void work_that_never_ends_is_a_failure(void **state G_GNUC_UNUSED)
{
    const process_t process = {
        .argv = ARGS("sh", "-c", "sleep 600 & echo $!"), .timeout_s = 1, .awaits_all = true};
    g_auto(process_result_t) result = {0};
    g_autoptr(GError) error = NULL;
    assert_false(process_run(&process, &result, &error));
    assert_error(error, PLAB_ERROR_MACHINE, "left work running");
    assert_false(is_running(g_strchomp(result.out)));
}

static void output_past_what_is_kept_is_still_counted(void **state G_GNUC_UNUSED)
{
    const process_t process = {.argv = ARGS("sh", "-c", "yes | head -c 300000"), .kept_bytes = 4};
    g_auto(process_result_t) result = {0};
    assert_true(process_run(&process, &result, NULL));
    assert_string_equal(result.out, "y\ny\n");
    assert_int_equal(result.printed_bytes, 300000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arguments_stay_text),
        cmocka_unit_test(each_way_of_failing_is_told_apart),
        cmocka_unit_test(a_child_that_cannot_start_names_the_step),
        cmocka_unit_test(a_failure_is_seen_where_sigchld_was_left_ignored),
        cmocka_unit_test(a_child_gets_none_of_our_open_files),
        cmocka_unit_test(a_hung_child_is_stopped_with_all_that_it_started),
        cmocka_unit_test(much_output_on_both_streams_does_not_block),
        cmocka_unit_test(parallel_jobs_run_once_each_and_report_a_failure),
        cmocka_unit_test(a_flood_on_stderr_keeps_its_end),
        cmocka_unit_test(work_left_running_is_waited_for),
        cmocka_unit_test(work_that_never_ends_is_a_failure),
        cmocka_unit_test(output_past_what_is_kept_is_still_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
