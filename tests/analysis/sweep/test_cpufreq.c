#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/core/files.h"
#include "analysis/sweep/cpufreq.h"
#include "tests/support/fake_kernel.h"

/* The plan in MHz, or the error's message. The caller owns it. */
static char *plan_for(const char *root, unsigned cpu, double step_mhz, double wanted_mhz)
{
    const sysfs_t sysfs = {.root = root};
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) wanted = g_array_new(false, false, sizeof(double));
    if (wanted_mhz > 0)
        g_array_append_val(wanted, wanted_mhz);
    g_autoptr(arena_t) arena = arena_new();
    const cpufreq_t *const cpufreq = cpufreq_open(arena, &sysfs, cpu, &error);
    const GArray *const plan = cpufreq ? cpufreq_plan(cpufreq, wanted, step_mhz, &error) : NULL;
    GString *const text = g_string_new(plan ? "" : error->message);
    for (guint i = 0; plan && i < plan->len; i++)
        g_string_append_printf(text, "%s%g", i ? " " : "", g_array_index(plan, double, i) / 1e3);
    return g_string_free(text, false);
}

static void assert_plan(const char *root, unsigned cpu, double step_mhz, double wanted_mhz,
                        const char *expected)
{
    g_autofree char *plan = plan_for(root, cpu, step_mhz, wanted_mhz);
    if (g_ascii_isdigit(*plan))
        assert_string_equal(plan, expected);
    assert_contains(plan, expected);
}

static void each_driver_gives_its_own_range_without_turbo(void **state G_GNUC_UNUSED)
{
    assert_plan(fake_sysfs(CPU_INTEL_LAPTOP, RAPL_NONE), 0, 500, 0, "400 1000 1500 1800");
    const char *const amd = fake_sysfs(CPU_AMD_LAPTOP, RAPL_NONE);
    fake_set(amd, FAKE_CPUS "cpu9/acpi_cppc/nominal_freq", "2000");
    assert_plan(amd, 1, 800, 0, "400 800 1600 2400 3200");
    assert_plan(amd, 9, 800, 0, "400 800 1600 2000");
    assert_plan(fake_sysfs(CPU_OLD_SERVER, RAPL_NONE), 0, 100, 0,
                "1200 1400 1600 1800 2000 2200 2400");
    assert_plan(fake_sysfs(CPU_RASPBERRY_PI, RAPL_NONE), 63, 500, 0,
                "600 700 800 900 1000 1100 1200 1300 1400 1500");
    assert_plan(fake_sysfs(CPU_NONE, RAPL_NONE), 0, 100, 0, "no cpufreq driver");
}

static void a_clock_that_the_cpu_lacks_is_refused(void **state G_GNUC_UNUSED)
{
    const char *const server = fake_sysfs(CPU_OLD_SERVER, RAPL_NONE);
    assert_plan(server, 0, 100, 1300, "offers 1200 1400 1600 1800 2000 2200 2400 MHz");
    assert_plan(server, 0, 100, 2401, "2400");
    const char *const laptop = fake_sysfs(CPU_INTEL_LAPTOP, RAPL_NONE);
    assert_plan(laptop, 0, 100, 2000, "offers 400 to 1800 MHz");
    assert_plan(laptop, 0, 100, 950, "950");
    fake_set(laptop, FAKE_POLICY(3) "cpuinfo_max_freq", "<unknown>");
    assert_plan(laptop, 0, 100, 950, "policy3 gives no clock range");
}

static void each_cluster_is_pinned_to_a_step_of_its_own(void **state G_GNUC_UNUSED)
{
    const char *const root = fake_sysfs(CPU_RASPBERRY_PI, RAPL_NONE);
    require(folder_copy(path_in(root, FAKE_POLICY(0)), path_in(root, FAKE_POLICY(4)), NULL));
    fake_set(root, FAKE_CPUS "online", "0-3,4,5");
    fake_set(root, FAKE_POLICY(4) "affected_cpus", "4 5 ");
    fake_set(root, FAKE_POLICY(4) "cpuinfo_max_freq", "2208000");
    fake_set(root, FAKE_POLICY(4) "scaling_available_frequencies",
             "2208000 816000 1416000 816000 ");
    assert_plan(root, 5, 100, 0, "816 1416 2208");
    assert_plan(root, 5, 100, 2200, "2208");
    assert_plan(root, 1, 100, 2200, "offers 600 700");

    const sysfs_t sysfs = {.root = root};
    g_autoptr(arena_t) arena = arena_new();
    const cpufreq_t *const cpufreq = cpufreq_open(arena, &sysfs, 5, NULL);
    require(cpufreq_pin(cpufreq, 1416000, 5, NULL));
    assert_string_equal(read_text(root, FAKE_POLICY(0) "scaling_min_freq"), "1400000\n");
    assert_string_equal(read_text(root, FAKE_POLICY(4) "scaling_max_freq"), "1416000\n");
    require(policy_is_pinned(&sysfs, cpufreq->timed, 1416000, 5) &&
            !policy_is_pinned(&sysfs, cpufreq->timed, 816000, 5));

    fake_set(root, FAKE_CPUS "online", "0-3,6");
    assert_plan(root, 5, 100, 2200, "offers 600 700");
}

static void a_write_neither_creates_a_file_nor_follows_a_link(void **state G_GNUC_UNUSED)
{
    const sysfs_t sysfs = {.root = scratch_dir()};
    require(symlink(write_text(sysfs.root, "precious", "kept"), path_in(sysfs.root, "link")) == 0);
    assert_int_not_equal(sysfs_write(&sysfs, ".", "link", "1"), 0);
    assert_int_not_equal(sysfs_write(&sysfs, ".", "absent", "1"), 0);
    assert_string_equal(read_text(sysfs.root, "precious"), "kept");
    require(!file_exists(sysfs.root, "absent"));
}

/* A tree with its settings saved and then changed, as a killed sweep leaves it. */
static sysfs_t abandoned_tree(void)
{
    const sysfs_t sysfs = {.root = fake_sysfs(CPU_RASPBERRY_PI, RAPL_NONE)};
    g_autoptr(arena_t) arena = arena_new();
    const cpufreq_t *const cpufreq = cpufreq_open(arena, &sysfs, 0, NULL);
    const GArray *const settings = cpufreq_snapshot(cpufreq, NULL);
    require(cpufreq_store_save(&sysfs, settings, NULL) && cpufreq_take_over(cpufreq, NULL));
    return sysfs;
}

static void assert_not_restored(const sysfs_t *sysfs, const char *reason)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) doubts = g_ptr_array_new_with_free_func(g_free);
    require(!sweep_restore(sysfs, doubts, &error));
    assert_contains(error->message, reason);
    assert_string_equal(read_text(sysfs->root, FAKE_POLICY(0) "scaling_governor"), "performance\n");
    require(cpufreq_store_exists(sysfs));
}

static void saved_settings_that_others_could_write_are_not_used(void **state G_GNUC_UNUSED)
{
    const sysfs_t sysfs = abandoned_tree();
    const char *const folder = path_in(sysfs.root, ".plab-saved");
    const char *const file = path_in(folder, "cpufreq.json");
    require(chmod(folder, 0775) == 0);
    assert_not_restored(&sysfs, "another user could have written");
    require(chmod(folder, 0755) == 0 && chmod(file, 0646) == 0);
    assert_not_restored(&sysfs, "another user could have written");
    require(chmod(file, 0644) == 0);
    if (chown(file, geteuid() + 1, (gid_t)-1) == 0) {
        assert_not_restored(&sysfs, "another user could have written");
        require(chown(file, geteuid(), (gid_t)-1) == 0);
    }
    const char *const moved = path_in(sysfs.root, "elsewhere");
    require(rename(folder, moved) == 0 && symlink(moved, folder) == 0);
    assert_not_restored(&sysfs, "cannot open the saved settings");

    require(unlink(folder) == 0 && rename(moved, folder) == 0);
    g_autoptr(GPtrArray) doubts = g_ptr_array_new_with_free_func(g_free);
    require(sweep_restore(&sysfs, doubts, NULL) && doubts->len == 0 && !file_exists(folder, "."));
    assert_string_equal(read_text(sysfs.root, FAKE_POLICY(0) "scaling_governor"), "ondemand\n");
}

static void damaged_settings_restore_nothing(void **state G_GNUC_UNUSED)
{
    const sysfs_t sysfs = abandoned_tree();
    const char *const text = read_text(sysfs.root, ".plab-saved/cpufreq.json");
    write_bytes(sysfs.root, ".plab-saved/cpufreq.json", text, strlen(text) - 10);
    assert_not_restored(&sysfs, "cpufreq.json is damaged");
    write_text(sysfs.root, ".plab-saved/cpufreq.json", "\xff");
    assert_not_restored(&sysfs, "cpufreq.json is damaged");
}

static void a_cap_during_the_restore_is_reported_and_not_an_error(void **state G_GNUC_UNUSED)
{
    const sysfs_t plain = abandoned_tree();
    g_autoptr(fake_kernel_t) kernel = fake_kernel_new(plain.root);
    kernel->cap_khz = 1000000;
    g_autoptr(GPtrArray) doubts = g_ptr_array_new_with_free_func(g_free);
    require(sweep_restore(&kernel->sysfs, doubts, NULL) && !cpufreq_store_exists(&plain));
    assert_int_equal(doubts->len, 1);
    assert_contains(doubts->pdata[0], "scaling_max_freq was 1500000, and now reads 1000000");
    assert_contains(doubts->pdata[0], "`echo 1500000 | sudo tee /");
}

static void a_policy_gone_offline_keeps_the_settings_saved(void **state G_GNUC_UNUSED)
{
    const sysfs_t plain = abandoned_tree();
    fake_set(plain.root, FAKE_POLICY(0) "affected_cpus", "");
    g_autoptr(fake_kernel_t) kernel = fake_kernel_new(plain.root);
    assert_not_restored(&kernel->sysfs, "is its CPU offline?");
}

static void the_lock_is_one_a_tree(void **state G_GNUC_UNUSED)
{
    const sysfs_t tree = {.root = scratch_dir()};
    const int first = cpufreq_store_lock(&tree, NULL);
    const int other = cpufreq_store_lock(&(sysfs_t){.root = scratch_dir()}, NULL);
    g_autoptr(GError) error = NULL;
    require(first >= 0 && other >= 0);
    require(cpufreq_store_lock(&(sysfs_t){.root = path_in(tree.root, ".")}, &error) < 0);
    assert_error(error, PLAB_ERROR_MACHINE, "another sweep is running");
    close(first);
    close(other);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_driver_gives_its_own_range_without_turbo),
        cmocka_unit_test(a_clock_that_the_cpu_lacks_is_refused),
        cmocka_unit_test(each_cluster_is_pinned_to_a_step_of_its_own),
        cmocka_unit_test(a_write_neither_creates_a_file_nor_follows_a_link),
        cmocka_unit_test(saved_settings_that_others_could_write_are_not_used),
        cmocka_unit_test(damaged_settings_restore_nothing),
        cmocka_unit_test(a_cap_during_the_restore_is_reported_and_not_an_error),
        cmocka_unit_test(a_policy_gone_offline_keeps_the_settings_saved),
        cmocka_unit_test(the_lock_is_one_a_tree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
