/* The free cores, from made-up readings and control groups. */
#include "analysis/core/json.h"
#include "analysis/core/machine.h"
#include "tests/support/testing.h"

/* Over 10 s on 8 CPUs, in which we used 30 s of CPU time. */
static double free_cores(double busy_s, const char *root)
{
    g_autoptr(json_t) load =
        cpu_load_between((cpu_load_t){0}, (cpu_load_t){10.0, busy_s, 30.0}, 8, root);
    return json_get_number(load, "free_cores");
}

static void others_take_cores_and_our_own_runs_do_not(void **state)
{
    (void)state;
    const char *const root = scratch_dir();
    assert_near(free_cores(29.9, root), 8, 0);
    assert_near(free_cores(31.0, root), 8, 0);
    assert_near(free_cores(60.0, root), 5, 0);
    assert_near(free_cores(110.0, root), 1, 0);
    assert_near(free_cores(NAN, root), 8, 0);
}

static void a_quota_limits_them_in_both_versions(void **state)
{
    (void)state;
    const char *const second = scratch_dir();
    write_text(second, "proc/self/cgroup", "0::/jobs/mine\n");
    write_text(second, "sys/fs/cgroup/jobs/mine/cpu.max", "max 100000\n");
    assert_near(free_cores(30.0, second), 8, 0);
    write_text(second, "sys/fs/cgroup/jobs/cpu.max", "250000 100000\n");
    assert_near(free_cores(30.0, second), 2, 0);

    const char *const first = scratch_dir();
    write_text(first, "proc/self/cgroup", "4:memory:/a\n1:cpu,cpuacct:/docker/a\n");
    write_text(first, "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "300000\n");
    write_text(first, "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
    assert_near(free_cores(30.0, first), 3, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(others_take_cores_and_our_own_runs_do_not),
        cmocka_unit_test(a_quota_limits_them_in_both_versions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
