#include <errno.h>
#include <unistd.h>

#include "analysis/core/files.h"
#include "analysis/measure/tools/doctor.h"
#include "tests/support/fake_kernel.h"

static rapl_t *open_meter(const sysfs_t *sysfs)
{
    g_autoptr(GError) error = NULL;
    rapl_t *const meter = rapl_open(test_arena(), sysfs, &error);
    assert_no_error(error);
    return meter;
}

static void packages_are_summed_and_dram_kept_apart(void **state G_GNUC_UNUSED)
{
    const struct {
        fake_rapl_t tree;
        const char *zones;
        double package_j;
        double dram_j;
    } cases[] = {
        {RAPL_INTEL_CLIENT, "package-0, dram", 30, 2 * LAW_DRAM_W},
        {RAPL_TWO_SOCKETS, "package-1, dram, package-0, dram", 60, 4 * LAW_DRAM_W}, /* one wraps */
        {RAPL_AMD, "package-0", 30, NAN},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(fake_kernel_t) kernel = fake_kernel_new(fake_sysfs(CPU_NONE, cases[i].tree));
        rapl_t *const meter = open_meter(&kernel->sysfs);
        fake_kernel_advance(kernel, 0.1, 15);
        rapl_start(meter);
        fake_kernel_advance(kernel, 2, 15);
        const rapl_energy_t energy = rapl_stop(meter);
        assert_string_equal(meter->names->str, cases[i].zones);
        assert_near(energy.package_j, cases[i].package_j, 1e-6);
        assert_near(energy.elapsed_s, 2, 1e-9);
        require(isnan(cases[i].dram_j) ? isnan(energy.dram_j)
                                       : fabs(energy.dram_j - cases[i].dram_j) < 1e-6);
        assert_int_equal(meter->source, SOURCE_SIMULATED);
    }
}

static void ticks_carry_the_count_over_many_wraps(void **state G_GNUC_UNUSED)
{
    g_autoptr(fake_kernel_t) kernel = fake_kernel_new(fake_sysfs(CPU_NONE, RAPL_AMD));
    rapl_t *const meter = open_meter(&kernel->sysfs);
    for (int tick = 0; tick < 40; tick++) {
        fake_kernel_advance(kernel, 30, 280);
        rapl_tick(meter);
    }
    assert_near(rapl_stop(meter).package_j, 40 * 30 * 280, 1e-3); /* five ranges of 65,533 J */
}

static void plain_files_wrap_too(void **state G_GNUC_UNUSED)
{
    const char *const root = fake_sysfs(CPU_NONE, RAPL_TWO_SOCKETS);
    rapl_t *const meter = open_meter(&(sysfs_t){.root = root});
    require(isnan(rapl_stop(meter).package_j)); /* nothing moved, which is not 0 J */
    fake_set(root, FAKE_ZONE("0") "energy_uj", "1000000");
    assert_near(rapl_stop(meter).package_j, 3.328850 + 1, 1e-9);
}

static void a_wrap_of_unknown_range_is_unknown(void **state G_GNUC_UNUSED)
{
    const char *const root = fake_sysfs(CPU_NONE, RAPL_AMD);
    unlink(path_in(root, FAKE_ZONE("0") "max_energy_range_uj"));
    rapl_t *const meter = open_meter(&(sysfs_t){.root = root});
    fake_set(root, FAKE_ZONE("0") "energy_uj", "5");
    require(isnan(rapl_stop(meter).package_j));
}

static void dies_that_mirror_one_counter_count_once(void **state G_GNUC_UNUSED)
{
    const char *const root = fake_sysfs(CPU_NONE, RAPL_NONE);
    fake_zone(root, "intel-rapl:0", "package-0-die-0", "7000000000", "65532610987");
    fake_zone(root, "intel-rapl:1", "package-0-die-1", "7000090000", "65532610987");
    fake_zone(root, "intel-rapl:2", "package-1-die-0", "7000000000", "65532610987");
    fake_zone(root, "intel-rapl:3", "package-1-die-1", "9000000000", "65532610987");
    rapl_t *const meter = open_meter(&(sysfs_t){.root = root});
    assert_string_equal(meter->names->str, "package-0-die-0, package-1-die-0, package-1-die-1");
}

static void break_reads(fake_kernel_t *kernel, const char *path_part, int cause, size_t reads)
{
    kernel->unreadable = path_part;
    kernel->read_errno = cause;
    kernel->failing_reads = reads;
}

static void a_failed_read_is_retried_and_never_guessed(void **state G_GNUC_UNUSED)
{
    g_autoptr(fake_kernel_t) kernel = fake_kernel_new(fake_sysfs(CPU_NONE, RAPL_TWO_SOCKETS));
    rapl_t *const meter = open_meter(&kernel->sysfs);
    fake_kernel_advance(kernel, 1, 10);
    break_reads(kernel, "intel-rapl:1/energy_uj", EIO, 3);
    rapl_tick(meter);
    break_reads(kernel, "intel-rapl:1/energy_uj", EIO, 1);
    assert_near(rapl_stop(meter).package_j, 20, 0.02);

    break_reads(kernel, "intel-rapl:1/energy_uj", EIO, SIZE_MAX);
    const rapl_energy_t energy = rapl_stop(meter);
    require(isnan(energy.package_j));
    assert_near(energy.dram_j, 2 * LAW_DRAM_W, 0.02);
}

static void assert_unavailable(const sysfs_t *sysfs, const char *remedy, bool is_forbidden)
{
    g_autoptr(GError) error = NULL;
    assert_null(rapl_open(test_arena(), sysfs, &error));
    assert_contains(error->message, remedy);
    require(is_forbidden ? g_error_matches(error, NEEDS_ROOT, 0)
                         : error_is(error, PLAB_ERROR_UNAVAILABLE));
}

static void each_reason_for_no_meter_has_its_remedy(void **state G_GNUC_UNUSED)
{
    assert_unavailable(&(sysfs_t){.root = fake_sysfs(CPU_NONE, RAPL_NONE)}, "modprobe", false);

    const char *const masked = fake_sysfs(CPU_NONE, RAPL_AMD);
    folder_remove(path_in(masked, "devices/virtual"));
    assert_unavailable(&(sysfs_t){.root = masked}, "container", false);

    g_autoptr(fake_kernel_t) kernel = fake_kernel_new(fake_sysfs(CPU_NONE, RAPL_TWO_SOCKETS));
    break_reads(kernel, "intel-rapl:1/energy_uj", EACCES, SIZE_MAX);
    assert_unavailable(&kernel->sysfs, "sudo chmod", true);
    break_reads(kernel, "energy_uj", EIO, SIZE_MAX);
    assert_unavailable(&kernel->sysfs, "Input/output error", false);
}

static void no_meter_measures_unknown(void **state G_GNUC_UNUSED)
{
    rapl_start(NULL);
    rapl_tick(NULL);
    require(isnan(rapl_stop(NULL).package_j));
}

static void the_doctor_names_the_zones_or_the_fix(void **state G_GNUC_UNUSED)
{
    g_autoptr(GString) findings = g_string_new(NULL);
    rapl_doctor(
        &(doctor_t){.sysfs = fake_sysfs(CPU_NONE, RAPL_INTEL_CLIENT), .findings = findings});
    rapl_doctor(&(doctor_t){.sysfs = fake_sysfs(CPU_NONE, RAPL_NONE), .findings = findings});
    assert_true(g_regex_match_simple(
        "^ok .*package-0, dram \\(simulated: not a real sysfs\\)\nno .*intel_rapl_msr",
        findings->str, 0, 0));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(packages_are_summed_and_dram_kept_apart),
        cmocka_unit_test(ticks_carry_the_count_over_many_wraps),
        cmocka_unit_test(plain_files_wrap_too),
        cmocka_unit_test(a_wrap_of_unknown_range_is_unknown),
        cmocka_unit_test(dies_that_mirror_one_counter_count_once),
        cmocka_unit_test(a_failed_read_is_retried_and_never_guessed),
        cmocka_unit_test(each_reason_for_no_meter_has_its_remedy),
        cmocka_unit_test(no_meter_measures_unknown),
        cmocka_unit_test(the_doctor_names_the_zones_or_the_fix),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
