/* Whatever fails, and whenever, the machine ends as it began. */
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/core/files.h"
#include "tests/support/fake_kernel.h"

typedef struct {
    config_t *config;
    collector_t *collector;
} fixture_t;

static GString *notices; /* of the last sweep */

static void note(const char *text)
{
    g_string_append_printf(notices, "%s\n", text);
}

static int set_up(void **state)
{
    static fixture_t fixture;
    /* Each of a thousand sweeps makes and removes a folder, which is slow on some disks. */
    if (access("/dev/shm", W_OK) == 0)
        g_setenv("TMPDIR", "/dev/shm", true);
    fixture.config = config_load(NULL, NULL);
    require(config_set(fixture.config, "sweep", "mhz", "1200 1400", NULL) &&
            config_set(fixture.config, "sweep", "repeats", "1", NULL));
    fixture.collector =
        collector_new(&(collector_options_t){.config = fixture.config, .notice = note}, NULL);
    notices = g_string_new(NULL);
    *state = &fixture;
    return 0;
}

static int tear_down(void **state)
{
    const fixture_t *const fixture = *state;
    collector_free(fixture->collector);
    config_free(fixture->config);
    g_string_free(notices, true);
    return 0;
}

static bool run_sweep(void **state, fake_kernel_t *kernel, GError **error)
{
    const fixture_t *const fixture = *state;
    g_string_truncate(notices, 0);
    g_autoptr(json_t) record =
        sweep_measure(fixture->collector, &kernel->sysfs, &kernel->load, error);
    return record != NULL;
}

static void assert_settings(fake_kernel_t *kernel, const char *expected)
{
    g_autofree char *settings = fake_kernel_settings(kernel);
    assert_string_equal(settings, expected);
    require(!file_exists(kernel->sysfs.root, ".plab-saved"));
}

/* Gives how many writes it took. */
static size_t assert_clean_sweep(void **state, fake_kernel_t *kernel)
{
    g_autofree char *before = fake_kernel_settings(kernel);
    g_autoptr(GError) error = NULL;
    run_sweep(state, kernel, &error);
    assert_no_error(error);
    assert_settings(kernel, before);
    assert_contains(notices->str, "are restored, and read as before");
    require(kernel->runs == 2 && kernel->writes > 0 && !kernel->wrote_before_saving);
    assert_int_equal(kernel->runs_with_turbo, 0);
    assert_int_equal(kernel->refusals, 0);
    return kernel->writes;
}

/* On a kernel that applies limits late, and on an old one that refuses min > max. */
static void assert_clean_on_both_kernels(void **state, const char *root)
{
    for (int is_old = 0; is_old <= 1; is_old++) {
        g_autoptr(fake_kernel_t) kernel = fake_kernel_new(root);
        kernel->lag_s = is_old ? 0.0 : 0.4;
        assert_clean_sweep(state, kernel);
    }
}

static void no_driver_refuses_a_write_and_all_are_restored(void **state)
{
    for (fake_cpu_t cpu = 0; cpu < CPU_NONE; cpu++)
        assert_clean_on_both_kernels(state, fake_sysfs(cpu, RAPL_NONE));
}

static const char *userspace_tree(void)
{
    const char *const root = fake_sysfs(CPU_RASPBERRY_PI, RAPL_NONE);
    fake_set_policies(root, "scaling_governor", "userspace");
    fake_set_policies(root, "scaling_setspeed", "700000");
    return root;
}

static void unusual_starting_points_are_restored(void **state)
{
    assert_clean_on_both_kernels(state, userspace_tree());

    const char *const narrowed = fake_sysfs(CPU_INTEL_LAPTOP, RAPL_NONE);
    fake_set(narrowed, FAKE_POLICY(1) "scaling_max_freq", "800000");
    fake_set(narrowed, FAKE_POLICY(2) "scaling_min_freq", "3000000");
    fake_set(narrowed, FAKE_POLICY(3) "energy_performance_preference", "179");
    fake_set(narrowed, FAKE_POLICY(4) "scaling_governor", "performance");
    fake_set(narrowed, FAKE_POLICY(4) "energy_performance_preference", "performance");
    assert_clean_on_both_kernels(state, narrowed);

    const char *const amd = fake_sysfs(CPU_AMD_LAPTOP, RAPL_NONE);
    fake_set(amd, FAKE_POLICY(5) "boost", "0");
    assert_clean_on_both_kernels(state, amd);
    require(unlink(path_in(amd, FAKE_CPUS "cpufreq/boost")) == 0);
    assert_clean_on_both_kernels(state, amd);
}

static void turbo_that_firmware_locked_off_is_left_alone(void **state)
{
    const char *const root = fake_sysfs(CPU_INTEL_LAPTOP, RAPL_NONE);
    fake_set(root, FAKE_CPUS "intel_pstate/no_turbo", "1");
    g_autoptr(fake_kernel_t) kernel = fake_kernel_new(root);
    kernel->is_turbo_locked = true;
    assert_clean_sweep(state, kernel);
}

static void assert_doubted(const char *part)
{
    assert_contains(notices->str, part);
    assert_lacks(notices->str, "are restored");
}

static void policy_switches_that_misreport_do_not_end_turbo(void **state)
{
    /* Turbo shows in the range on the second, and not on the first. */
    for (fake_cpu_t cpu = CPU_OLD_SERVER; cpu <= CPU_AMD_LAPTOP; cpu++) {
        const char *const root = fake_sysfs(cpu, RAPL_NONE);
        fake_set_policies(root, "boost", "1");
        g_autoptr(fake_kernel_t) kernel = fake_kernel_new(root);
        g_autofree char *boosting = fake_kernel_settings(kernel);
        kernel->shows_false_boost = true;
        require(run_sweep(state, kernel, NULL));
        assert_settings(kernel, boosting);
        assert_doubted("}/boost was 0, and now reads 1");
        assert_doubted("`echo 0 | sudo tee ");
    }
}

static void policy_switches_that_were_really_off_stay_off(void **state)
{
    const char *const server = fake_sysfs(CPU_OLD_SERVER, RAPL_NONE);
    fake_set_policies(server, "boost", "1");
    fake_set(server, FAKE_POLICY(3) "boost", "0");
    assert_clean_on_both_kernels(state, server);

    const char *const amd = fake_sysfs(CPU_AMD_LAPTOP, RAPL_NONE);
    fake_set_policies(amd, "boost", "0");
    assert_clean_on_both_kernels(state, amd);
}

static void governor_tunables_are_restored(void **state)
{
    const char *const shared = fake_sysfs(CPU_OLD_SERVER, RAPL_NONE);
    fake_set(shared, FAKE_CPUS "cpufreq/ondemand/up_threshold", "50");
    fake_set(shared, FAKE_CPUS "cpufreq/ondemand/sampling_rate_min", "20000");
    require(chmod(path_in(shared, FAKE_CPUS "cpufreq/ondemand/sampling_rate_min"), 0444) == 0);
    fake_set(shared, FAKE_POLICY(2) "scaling_governor", "schedutil");
    fake_set(shared, FAKE_POLICY(2) "schedutil/rate_limit_us", "5000");
    assert_clean_on_both_kernels(state, shared);

    /* The first is refused until the second is back. */
    const char *const ordered = fake_sysfs(CPU_RASPBERRY_PI, RAPL_NONE);
    fake_set_policies(ordered, "scaling_governor", "conservative");
    fake_set_policies(ordered, "conservative/down_threshold", "85");
    fake_set_policies(ordered, "conservative/up_threshold", "95");
    g_autoptr(fake_kernel_t) kernel = fake_kernel_new(ordered);
    g_autofree char *before = fake_kernel_settings(kernel);
    require(run_sweep(state, kernel, NULL) && kernel->refusals == 1);
    assert_settings(kernel, before);
}

static void a_passing_limit_does_not_outlast_its_cause(void **state)
{
    for (fake_cpu_t cpu = 0; cpu < CPU_NONE; cpu++) {
        g_autoptr(fake_kernel_t) kernel = fake_kernel_new(fake_sysfs(cpu, RAPL_NONE));
        g_autofree char *before = fake_kernel_settings(kernel);
        kernel->cap_khz = 1400000;
        require(run_sweep(state, kernel, NULL));
        assert_settings(kernel, before);
        assert_doubted("policy0/scaling_max_freq was held at 1400000");
    }
    g_autoptr(fake_kernel_t) kernel = fake_kernel_new(fake_sysfs(CPU_OLD_SERVER, RAPL_NONE));
    g_autofree char *before = fake_kernel_settings(kernel);
    kernel->floor_khz = 1600000;
    require(run_sweep(state, kernel, NULL));
    assert_settings(kernel, before);
    assert_doubted("policy0/scaling_min_freq was held at 1600000");
}

static void a_minimum_that_a_cap_hid_is_doubted(void **state)
{
    const char *const root = fake_sysfs(CPU_OLD_SERVER, RAPL_NONE);
    fake_set(root, FAKE_POLICY(0) "scaling_min_freq", "2000000");
    g_autoptr(fake_kernel_t) kernel = fake_kernel_new(root);
    kernel->cap_khz = 1600000;
    require(run_sweep(state, kernel, NULL));
    assert_doubted("policy0/scaling_min_freq is set back to 1600000, which may have been only");
}

static void turbo_being_off_does_not_become_a_limit(void **state)
{
    const char *const root = fake_sysfs(CPU_INTEL_LAPTOP, RAPL_NONE);
    fake_set(root, FAKE_CPUS "intel_pstate/no_turbo", "1");
    assert_clean_on_both_kernels(state, root);
}

static void without_hwp_the_sweep_stops_below_turbo(void **state G_GNUC_UNUSED)
{
    g_autoptr(config_t) config = config_load(NULL, NULL);
    require(config_set(config, "sweep", "repeats", "1", NULL));
    g_autoptr(collector_t) collector =
        collector_new(&(collector_options_t){.config = config, .notice = note}, NULL);
    g_autoptr(fake_kernel_t) kernel = fake_kernel_new(fake_sysfs(CPU_INTEL_NO_HWP, RAPL_NONE));
    kernel->base_khz = 3400000;
    kernel->keeps_turbo_listed = true;
    g_autofree char *before = fake_kernel_settings(kernel);
    g_autoptr(json_t) record = sweep_measure(collector, &kernel->sysfs, &kernel->load, NULL);
    const json_t *const runs = json_object_get(record, "runs");
    assert_int_equal(json_array_size(runs), 27); /* 800 to 3400 by 100 */
    assert_near(json_get_number(json_array_get(runs, 0), "mhz"), 3400, 0);
    assert_contains(notices->str, "the sweep ends at 3400 MHz");
    assert_settings(kernel, before);

    /* Within 5% of the base clock, so no later check would catch it. */
    require(config_set(config, "sweep", "mhz", "3500", NULL));
    g_autoptr(GError) error = NULL;
    assert_null(sweep_measure(collector, &kernel->sysfs, &kernel->load, &error));
    assert_error(error, PLAB_ERROR_INPUT, "offers 800 to 3400 MHz");
    assert_settings(kernel, before);
}

static void a_setting_that_does_not_read_back_is_not_called_restored(void **state)
{
    g_autoptr(fake_kernel_t) kernel = fake_kernel_new(fake_sysfs(CPU_INTEL_NO_HWP, RAPL_NONE));
    g_autofree char *before = fake_kernel_settings(kernel);
    kernel->overridden = "rate_limit_us";
    require(run_sweep(state, kernel, NULL));
    assert_lacks(notices->str, "restored");
    g_autoptr(GPtrArray) doubts = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GError) error = NULL;
    require(!sweep_restore(&kernel->sysfs, doubts, &error));
    assert_error(error, PLAB_ERROR_MACHINE, "schedutil/rate_limit_us was 500, and now reads 10");
    assert_contains(error->message, "sweep --restore");

    kernel->overridden = NULL;
    require(sweep_restore(&kernel->sysfs, doubts, NULL) && doubts->len == 0);
    assert_settings(kernel, before);
}

/* One kernel serves every round, since each must leave it as it was. */
static void fail_every_write(void **state, const char *root, fail_mode_t mode)
{
    g_autoptr(fake_kernel_t) kernel = fake_kernel_new(root);
    g_autofree char *before = fake_kernel_settings(kernel);
    const size_t writes = assert_clean_sweep(state, kernel);
    size_t failed_sweeps = 0;
    for (size_t write = 1; write <= writes; write++) {
        kernel->writes = 0;
        kernel->failing_write = write;
        kernel->fail_mode = mode;
        g_autoptr(GError) error = NULL;
        if (!run_sweep(state, kernel, &error)) {
            assert_error(error, PLAB_ERROR_MACHINE, "Input/output error");
            failed_sweeps++;
        }
        require(kernel->broken_path);
        g_clear_pointer(&kernel->broken_path, g_free);
        kernel->failing_write = 0;
        /* What could not be put back at once is still saved, for when the fault has gone. */
        g_autoptr(GPtrArray) doubts = g_ptr_array_new_with_free_func(g_free);
        if (mode != FAIL_ONCE)
            require(sweep_restore(&kernel->sysfs, doubts, NULL));
        for (guint i = 0; i < doubts->len; i++)
            assert_contains(doubts->pdata[i], "may have been only a passing limit");
        assert_settings(kernel, before);
    }
    require(failed_sweeps > writes / 2 && failed_sweeps < writes);
}

static void one_failure_at_any_write_is_undone_at_once(void **state)
{
    for (fake_cpu_t cpu = 0; cpu < CPU_NONE; cpu++)
        fail_every_write(state, fake_sysfs(cpu, RAPL_NONE), FAIL_ONCE);
    fail_every_write(state, userspace_tree(), FAIL_ONCE);
}

/* All policies are written alike, so two show what sixteen would. */
static const char *two_policies_of(fake_cpu_t cpu)
{
    const char *const root = fake_sysfs(cpu, RAPL_NONE);
    for (unsigned policy = 2; policy < 16; policy++) {
        g_autofree char *name = g_strdup_printf(FAKE_CPUS "cpufreq/policy%u", policy);
        folder_remove(path_in(root, name));
    }
    return root;
}

static void a_lasting_failure_from_any_write_is_undone_later(void **state)
{
    for (fail_mode_t mode = FAIL_THAT_FILE; mode <= FAIL_ALL; mode++) {
        for (fake_cpu_t cpu = 0; cpu < CPU_NONE; cpu++)
            fail_every_write(state, two_policies_of(cpu), mode);
        fail_every_write(state, userspace_tree(), mode);
    }
}

static void a_trainer_that_fails_is_cleaned_up_after(void **state)
{
    g_autoptr(fake_kernel_t) kernel = fake_kernel_new(fake_sysfs(CPU_OLD_SERVER, RAPL_NONE));
    g_autofree char *before = fake_kernel_settings(kernel);
    kernel->failing_run = 2;
    g_autoptr(GError) error = NULL;
    require(!run_sweep(state, kernel, &error));
    assert_error(error, PLAB_ERROR_MACHINE, "the trainer crashed");
    assert_settings(kernel, before);
}

static void nothing_is_written_unless_it_was_saved(void **state)
{
    const char *const blocked = fake_sysfs(CPU_RASPBERRY_PI, RAPL_NONE);
    write_text(blocked, ".plab-saved", "a file where the folder goes");
    const char *const odd = fake_sysfs(CPU_RASPBERRY_PI, RAPL_NONE);
    fake_set_policies(odd, "scaling_governor", "<unknown>");
    for (const char *const *root = STRINGS(blocked, odd); *root; root++) {
        g_autoptr(fake_kernel_t) kernel = fake_kernel_new(*root);
        g_autoptr(GError) error = NULL;
        require(!run_sweep(state, kernel, &error));
        assert_error(error, PLAB_ERROR_MACHINE, "save");
        assert_int_equal(kernel->writes, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_driver_refuses_a_write_and_all_are_restored),
        cmocka_unit_test(unusual_starting_points_are_restored),
        cmocka_unit_test(turbo_that_firmware_locked_off_is_left_alone),
        cmocka_unit_test(policy_switches_that_misreport_do_not_end_turbo),
        cmocka_unit_test(policy_switches_that_were_really_off_stay_off),
        cmocka_unit_test(governor_tunables_are_restored),
        cmocka_unit_test(a_passing_limit_does_not_outlast_its_cause),
        cmocka_unit_test(a_minimum_that_a_cap_hid_is_doubted),
        cmocka_unit_test(turbo_being_off_does_not_become_a_limit),
        cmocka_unit_test(without_hwp_the_sweep_stops_below_turbo),
        cmocka_unit_test(a_setting_that_does_not_read_back_is_not_called_restored),
        cmocka_unit_test(one_failure_at_any_write_is_undone_at_once),
        cmocka_unit_test(a_lasting_failure_from_any_write_is_undone_later),
        cmocka_unit_test(a_trainer_that_fails_is_cleaned_up_after),
        cmocka_unit_test(nothing_is_written_unless_it_was_saved),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
