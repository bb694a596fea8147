/* `plab sweep` itself, on trees of plain files. Every run names one: none may touch /sys. */
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analysis/core/files.h"
#include "tests/support/fake_sysfs.h"
#include "tests/support/tables.h"

#define USER "54321"
#define QUICK "[sweep]\ndataset = mnist\nmhz = 1200 1400\nrepeats = 1\nidle_s = 0\n"

typedef struct {
    const char *root;
    const char *out;
    const char *config;
    char *listing; /* of the tree at the start */
} place_t;

static void place_clear(place_t *place)
{
    g_free(place->listing);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(place_t, place_clear)

static place_t place_new(fake_cpu_t cpu, fake_rapl_t rapl)
{
    const char *const root = fake_sysfs(cpu, rapl);
    const char *const folder = scratch_dir();
    return (place_t){root, path_in(folder, "my results"),
                     write_text(folder, "quick.ini", QUICK "seconds = 0.01\n"), fake_listing(root)};
}

#define SWEEP_ARGS(place)                                                                          \
    "sweep", "--sysfs", (place)->root, "--out", (place)->out, "--config", (place)->config

static outcome_t sweep(const place_t *place)
{
    return run_program(STRINGS("SUDO_UID="), STRINGS(plab_program(), SWEEP_ARGS(place)));
}

static bool is_as_it_began(const place_t *place)
{
    g_autofree char *listing = fake_listing(place->root);
    return strcmp(listing, place->listing) == 0;
}

/* Returns once a sweep that would train for minutes has pinned its first clock. */
static GPid start_long_sweep(const place_t *place)
{
    place_t slow = *place;
    slow.config = write_text(scratch_dir(), "slow.ini", QUICK "seconds = 120\n");
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "TMPDIR", scratch_dir(), true);
    environment = g_environ_unsetenv(environment, "SUDO_UID");
    signal(SIGHUP, SIG_DFL); /* the tests may be under nohup */
    GPid pid = 0;
    require(g_spawn_async(NULL, (char **)STRINGS(plab_program(), SWEEP_ARGS(&slow)), environment,
                          G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &pid,
                          NULL));
    while (strcmp(read_text(place->root, FAKE_POLICY(0) "scaling_min_freq"), "1400000\n") != 0) {
        require(waitpid(pid, NULL, WNOHANG) == 0);
        g_usleep(5000);
    }
    return pid;
}

static void stop(GPid pid, int signal_number)
{
    int status = 0;
    require(kill(pid, signal_number) == 0 && waitpid(pid, &status, 0) == pid);
    require(WIFSIGNALED(status) && WTERMSIG(status) == signal_number);
}

static void every_tree_is_swept_and_restored(void **state G_GNUC_UNUSED)
{
    for (fake_cpu_t cpu = 0; cpu < CPU_NONE; cpu++) {
        g_auto(place_t) place = place_new(cpu, (fake_rapl_t)cpu);
        assert_status(sweep(&place), 0);
        require(is_as_it_began(&place));
        const char *const table = read_text(place.out, "tables/dvfs.csv");
        g_autoptr(json_t) rows = csv_rows(table);
        size_t found = 0;
        for (size_t i = 0; i < json_array_size(rows); i++) {
            const json_t *const row = json_array_get(rows, i);
            found += g_str_equal(json_get_text(row, "mhz"), "1400");
            require(*json_get_text(row, "time_s") && !*json_get_text(row, "energy_j"));
            assert_contains(json_get_text(row, "source"), "simulated");
        }
        assert_int_equal(found, 1);
        assert_lacks(table, "hardware");
    }
}

static void a_signal_restores_the_tree(void **state G_GNUC_UNUSED)
{
    const int signals[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP};
    require(setrlimit(RLIMIT_CORE, &(const struct rlimit){0}) == 0);
    for (fake_cpu_t cpu = 0; cpu < CPU_NONE; cpu++) {
        g_auto(place_t) place = place_new(cpu, RAPL_NONE);
        for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
            stop(start_long_sweep(&place), signals[i]);
            require(is_as_it_began(&place) && !file_exists(place.out, "."));
        }
    }
}

static void after_sigkill_restore_puts_it_back(void **state G_GNUC_UNUSED)
{
    for (fake_cpu_t cpu = 0; cpu < CPU_NONE; cpu++) {
        g_auto(place_t) place = place_new(cpu, RAPL_NONE);
        stop(start_long_sweep(&place), SIGKILL);
        require(!is_as_it_began(&place));
        assert_contains(PLAB("sweep", "--restore", "--sysfs", place.root).out, "Restored");
        require(is_as_it_began(&place));
        const outcome_t again = PLAB("sweep", "--restore", "--sysfs", place.root);
        assert_status(again, 0);
        assert_contains(again.out, "Nothing to restore");
    }
}

static void the_doctor_notices_and_the_next_sweep_restores(void **state G_GNUC_UNUSED)
{
    g_auto(place_t) place = place_new(CPU_INTEL_LAPTOP, RAPL_NONE);
    stop(start_long_sweep(&place), SIGKILL);
    const char *const findings = PLAB("doctor", "--sysfs", place.root).out;
    assert_contains(findings, "/plab' sweep --restore --sysfs '/");
    assert_contains(findings, "intel_pstate, 400 to 1800 MHz (simulated");
    const outcome_t next = sweep(&place);
    assert_status(next, 0);
    assert_contains(next.err, "first restored");
    require(is_as_it_began(&place));
}

static void a_second_sweep_is_refused(void **state G_GNUC_UNUSED)
{
    g_auto(place_t) place = place_new(CPU_RASPBERRY_PI, RAPL_NONE);
    const GPid first = start_long_sweep(&place);
    place.out = scratch_dir();
    const outcome_t second = sweep(&place);
    const outcome_t restore = PLAB("sweep", "--restore", "--sysfs", place.root);
    const char *const governor = read_text(place.root, FAKE_POLICY(0) "scaling_governor");
    stop(first, SIGTERM);
    assert_status(second, EXIT_MACHINE);
    assert_status(restore, EXIT_MACHINE);
    assert_contains(second.err, "another sweep is running");
    assert_string_equal(governor, "performance\n");
    require(is_as_it_began(&place));
}

static void assert_refused(const place_t *place, outcome_t outcome, int status, const char *message)
{
    assert_status(outcome, status);
    assert_contains(outcome.err, message);
    require(is_as_it_began(place) && !file_exists(place->out, "."));
}

static void a_sweep_that_cannot_run_changes_nothing(void **state G_GNUC_UNUSED)
{
    g_auto(place_t) bare = place_new(CPU_NONE, RAPL_NONE);
    assert_refused(&bare, sweep(&bare), EXIT_MACHINE, "`make report` draws the three graphs");
    assert_refused(&bare, PLAB("sweep", "--sysfs", path_in(bare.root, "absent")), EXIT_BAD_INPUT,
                   "stands for /sys");
    g_auto(place_t) pi = place_new(CPU_RASPBERRY_PI, RAPL_NONE);
    pi.config = write_text(scratch_dir(), "fast.ini", "[sweep]\nmhz = 900, 2000\n");
    assert_refused(&pi, sweep(&pi), EXIT_BAD_INPUT, "asks for 2000");
}

/* A copy of the product that another user can run, wherever the checkout is. */
static const char *public_home(const place_t *place)
{
    skip_without_program("setpriv");
    const char *const home = scratch_dir();
    if (RUN("setpriv", "--reuid", USER, "--regid", USER, "--clear-groups", "true").status != 0)
        skip_because("needs root, to act as another user");
    require(folder_make(path_in(home, "O3"), NULL));
    assert_status(
        RUN("cp", "-rL", plab_program(), built_file("configs"), built_file("plots"), home), 0);
    assert_status(RUN("cp", built_file("O3/perceptron-pack"), path_in(home, "O3")), 0);
    g_autofree char *work = g_path_get_dirname(place->out);
    assert_status(RUN("chmod", "-R", "a+rX", home, place->root), 0);
    assert_status(RUN("chmod", "a+x", path_in(home, "..")), 0);
    assert_status(RUN("chown", "-R", USER, work), 0);
    return home;
}

static void without_permission_it_prints_the_command(void **state G_GNUC_UNUSED)
{
    g_auto(place_t) place = place_new(CPU_INTEL_LAPTOP, RAPL_NONE);
    require(chmod(path_in(place.root, FAKE_POLICY(7) "scaling_min_freq"), 0444) == 0);
    const char *const home = geteuid() == 0 ? public_home(&place) : NULL;
    const outcome_t outcome =
        home ? RUN("setpriv", "--reuid", USER, "--regid", USER, "--clear-groups", "env", "-u",
                   "PLAB_HOME", path_in(home, "plab"), "sweep", "--sysfs", place.root, "--out",
                   place.out)
             : sweep(&place);
    assert_refused(&place, outcome, EXIT_MACHINE, "Nothing was changed. Run: sudo /");
    assert_true(g_regex_match_simple("/plab'? sweep --sysfs ", outcome.err, 0, 0));
    assert_contains(outcome.err, "/my results'");
}

/* As sudo starts it: root, with the caller's numbers in the environment. */
static outcome_t sudo_sweep(const place_t *place, const char *home)
{
    g_autofree char *variable = g_strconcat("PLAB_HOME=", home, NULL);
    return run_program(STRINGS("SUDO_UID=" USER, "SUDO_GID=" USER, "TMPDIR=/root", variable),
                       STRINGS(path_in(home, "plab"), SWEEP_ARGS(place)));
}

static void under_sudo_no_file_is_root_s(void **state G_GNUC_UNUSED)
{
    g_auto(place_t) place = place_new(CPU_INTEL_LAPTOP, RAPL_INTEL_CLIENT);
    const char *const home = public_home(&place);
    assert_status(RUN("chown", "-R", USER, place.root), 0);
    assert_status(sudo_sweep(&place, home), 0);
    assert_contains(read_text(place.out, "report.md"), "Zones read: package-0, dram");
    assert_string_equal(RUN("find", place.out, "!", "-uid", USER, "-o", "!", "-gid", USER).out, "");
    require(is_as_it_began(&place));
}

static void under_sudo_the_caller_s_paths_are_opened_as_the_caller(void **state G_GNUC_UNUSED)
{
    g_auto(place_t) place = place_new(CPU_RASPBERRY_PI, RAPL_NONE);
    const char *const home = public_home(&place);
    assert_refused(&place, sudo_sweep(&place, home), EXIT_MACHINE, "needs permission to write");
    assert_status(RUN("chown", "-R", USER, place.root), 0);

    place_t other = place;
    other.out = path_in(home, "results");
    assert_refused(&other, sudo_sweep(&other, home), EXIT_MACHINE, "cannot write the results to");

    other = place;
    other.config = write_text(home, "private.ini", "[sweep]\nunseen = 1\n");
    require(chmod(other.config, 0600) == 0);
    const outcome_t outcome = sudo_sweep(&other, home);
    assert_refused(&other, outcome, EXIT_BAD_INPUT, "Permission denied");
    assert_lacks(outcome.err, "unseen");

    assert_refused(&place,
                   run_program(STRINGS("SUDO_UID=x"), STRINGS(plab_program(), SWEEP_ARGS(&place))),
                   EXIT_BAD_INPUT, "SUDO_UID is not");
}

static void under_sudo_the_build_is_the_user_s(void **state G_GNUC_UNUSED)
{
    g_auto(place_t) place = place_new(CPU_NONE, RAPL_NONE);
    const char *const roots_own = public_home(&place);
    g_autofree char *checkout = g_path_get_dirname(place.out);
    const char *const *const sudo = STRINGS("SUDO_UID=" USER, "SUDO_GID=" USER);
    const char *const script = source_file("scripts/as-invoker.sh");
    assert_string_equal(run_program(sudo, STRINGS("env", "-C", checkout, script, "id", "-u")).out,
                        USER "\n");
    assert_string_equal(run_program(sudo, STRINGS("env", "-C", roots_own, script, "id", "-u")).out,
                        "0\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_tree_is_swept_and_restored),
        cmocka_unit_test(a_signal_restores_the_tree),
        cmocka_unit_test(after_sigkill_restore_puts_it_back),
        cmocka_unit_test(the_doctor_notices_and_the_next_sweep_restores),
        cmocka_unit_test(a_second_sweep_is_refused),
        cmocka_unit_test(a_sweep_that_cannot_run_changes_nothing),
        cmocka_unit_test(without_permission_it_prints_the_command),
        cmocka_unit_test(under_sudo_no_file_is_root_s),
        cmocka_unit_test(under_sudo_the_caller_s_paths_are_opened_as_the_caller),
        cmocka_unit_test(under_sudo_the_build_is_the_user_s),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
