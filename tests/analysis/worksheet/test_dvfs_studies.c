/* Whole sweeps against the fake kernel, and the model, from collecting to the written folder. */
#include <errno.h>

#include "analysis/catalogue/studies.h"
#include "analysis/core/files.h"
#include "analysis/measure/study.h"
#include "analysis/sweep/sweep.h"
#include "tests/support/fake_kernel.h"
#include "tests/support/tables.h"

#define QUICK_MODEL "[model]\nin_worksheet = no\n[dvfs_model]\nseconds = 0.01\nrepeats = 1\n"

static void run_study(const study_t *study, const char *out, const char *settings,
                      fake_kernel_t *kernel)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(config_t) config = config_load(write_text(scratch_dir(), "a.ini", settings), &error);
    assert_no_error(error);
    g_autoptr(GPtrArray) studies = g_ptr_array_new();
    g_ptr_array_add(studies, (void *)study);
    const sweep_request_t request =
        kernel ? (sweep_request_t){kernel->sysfs, &kernel->load} : (sweep_request_t){0};
    pipeline_run(
        out, studies,
        &(collector_options_t){.config = config, .catalogue = all_studies(), .request = &request},
        NULL, &error);
    assert_no_error(error);
}

static report_t *swept(fake_kernel_t *kernel, const char *out, const char *settings)
{
    run_study(FIND_BY(all_studies(), const study_t, name, "sweep"), out, settings, kernel);
    return rendered(out);
}

static double fitted(const report_t *report, const char *column)
{
    return table_number(report_find_table(report, "dvfs_fit"), 0, column);
}

static void assert_laws_recovered(const report_t *report, double packages)
{
    assert_near(fitted(report, "time_a_gcycles"), LAW_A, 1e-9);
    assert_near(fitted(report, "time_b_s"), LAW_B, 1e-9);
    assert_near(fitted(report, "power_p0_w"), packages * LAW_P0, 1e-3);
    assert_near(fitted(report, "power_k"), packages * LAW_K, 1e-3);
    assert_near(fitted(report, "power_n"), LAW_N, 1e-3);
}

static void a_sweep_recovers_the_laws_behind_it(void **state G_GNUC_UNUSED)
{
    /* By the laws, energy is least near 1.15 GHz and energy x time near 2.0 GHz. */
    const struct {
        fake_cpu_t cpu;
        fake_rapl_t rapl;
        const char *settings;
        size_t rows;
        double packages, drams, least_energy_mhz, least_energy_delay_mhz;
    } cases[] = {
        {CPU_INTEL_LAPTOP, RAPL_INTEL_CLIENT, "", 15, 1, 1, 1100, 1800},
        {CPU_OLD_SERVER, RAPL_TWO_SOCKETS, "", 7, 2, 2, 1200, 1800},
        {CPU_AMD_LAPTOP, RAPL_AMD, "[sweep]\nseconds = 600\n", 29, 1, 0, 1100, 1800},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(fake_kernel_t) kernel = fake_kernel_new(fake_sysfs(cases[i].cpu, cases[i].rapl));
        g_autoptr(report_t) report = swept(kernel, scratch_dir(), cases[i].settings);
        assert_laws_recovered(report, cases[i].packages);
        assert_near(fitted(report, "least_energy_mhz"), cases[i].least_energy_mhz, 0);
        assert_near(fitted(report, "least_energy_delay_mhz"), cases[i].least_energy_delay_mhz, 0);

        const table_t *const table = report_find_table(report, "dvfs");
        assert_int_equal(table_rows(table), cases[i].rows);
        assert_int_equal(kernel->runs, 3 * cases[i].rows);
        assert_string_equal(source_name(table_source(table)), "timed+simulated+estimated");
        for (size_t row = 0; row < table_rows(table); row++) {
            const double dram_w =
                table_number(table, row, "dram_j") / table_number(table, row, "time_s");
            require(cases[i].drams ? fabs(dram_w - cases[i].drams * LAW_DRAM_W) < 1e-4
                                   : isnan(dram_w));
            assert_near(table_number(table, row, "idle_w"), cases[i].packages * LAW_IDLE_W, 1e-4);
            assert_string_equal(table_text(table, row, "status"), "ok");
        }
    }
}

static void points_that_missed_are_flagged_and_not_fitted(void **state G_GNUC_UNUSED)
{
    g_autoptr(fake_kernel_t) kernel = fake_kernel_new(fake_sysfs(CPU_INTEL_LAPTOP, RAPL_AMD));
    kernel->hidden_cap_mhz = 1500;
    kernel->daemon_mhz = 700;
    const char *const out = scratch_dir();
    g_autoptr(report_t) report = swept(kernel, out, "");
    assert_laws_recovered(report, 1);
    const char *const page = read_text(out, "report.md");
    assert_contains(page, "answers: 1600, 1700, 1800 MHz. The achieved clock");
    assert_contains(page, "answers: 700 MHz. The limits did not read back");
    assert_contains(page, "Simulated: this sweep ran on a folder");
    assert_near(table_number(report_find_table(report, "dvfs"), 14, "achieved_mhz"), 1500, 1e-9);
}

static void without_readable_rapl_there_is_still_time(void **state G_GNUC_UNUSED)
{
    for (int is_forbidden = 0; is_forbidden <= 1; is_forbidden++) {
        g_autoptr(fake_kernel_t) kernel =
            fake_kernel_new(fake_sysfs(CPU_RASPBERRY_PI, is_forbidden ? RAPL_AMD : RAPL_NONE));
        kernel->unreadable = "energy_uj";
        kernel->read_errno = EACCES;
        kernel->failing_reads = SIZE_MAX;
        const char *const out = scratch_dir();
        g_autoptr(report_t) report = swept(kernel, out, "");
        assert_near(fitted(report, "time_a_gcycles"), LAW_A, 1e-9);
        assert_near(table_number(table_named(report, "dvfs"), 0, "time_s"), 0.022, 1e-12);
        require(isnan(table_number(table_named(report, "dvfs"), 0, "energy_j")));
        assert_contains(read_text(out, "report.md"), is_forbidden ? "sudo chmod" : "modprobe");
        require(!file_exists(out, "plots/dvfs_energy.png"));
    }
}

static void without_cpufreq_there_is_still_energy(void **state G_GNUC_UNUSED)
{
    g_autoptr(fake_kernel_t) kernel = fake_kernel_new(fake_sysfs(CPU_NONE, RAPL_AMD));
    const char *const out = scratch_dir();
    g_autoptr(report_t) report = swept(kernel, out, "");
    const table_t *const table = report_find_table(report, "dvfs");
    require(table_rows(table) == 1 && isnan(table_number(table, 0, "mhz")) && kernel->writes == 0);
    assert_near(table_number(table, 0, "achieved_mhz"), 2000, 1e-9);
    assert_near(table_number(table, 0, "energy_j"), 0.008 * (LAW_P0 + LAW_K * pow(2, LAW_N)), 1e-6);
    assert_contains(read_text(out, "report.md"), "Only the present clock was measured");
}

static void the_model_follows_its_parameters(void **state G_GNUC_UNUSED)
{
    const char *const out = scratch_dir();
    run_study(FIND_BY(all_studies(), const study_t, name, "dvfs"), out,
              QUICK_MODEL "fixed_share_pct = 25\nk = 2\nn = 3\n", NULL);
    assert_contains(read_text(out, "report.md"), "4.94 + 2 f^3 W, from your configuration");

    /* 0.2 s a pass at 3 GHz: 0.45e9 cycles and 0.05 s. */
    g_autoptr(json_t) measured = json_parse(read_text(out, "raw/dvfs/measured.json"), NULL);
    json_object_set_new(json_object_get(json_object_get(measured, "subjects"), "work"), "timed",
                        json_pack("{s:i, s:i, s:{s:[f], s:[f]}}", "units", 5, "whole", 1, "rounds",
                                  "elapsed_s", 1.0, "clock_hz", 3e9));
    g_autofree char *text = json_print(measured);
    rewrite_raw(out, "dvfs/measured.json", text);
    g_autoptr(report_t) report = rendered(out);
    const table_t *const table = report_find_table(report, "dvfs");
    require(table_rows(table) == 17 && table_source(table) == SOURCE_MODELLED);
    assert_near(table_number(table, 0, "time_s"), 0.55, 1e-12);
    assert_near(table_number(table, 11, "power_w"), 20.94, 1e-12);
    assert_near(table_number(table, 11, "energy_j"), 0.275 * 20.94, 1e-12);
    assert_near(table_number(table, 16, "mhz"), 3000, 0);
    assert_near(table_number(table, 16, "time_s"), 0.2, 1e-12);
    require(isnan(table_number(table, 0, "achieved_mhz")));
}

static void the_model_stands_in_until_there_is_a_sweep(void **state G_GNUC_UNUSED)
{
    skip_without_program("gnuplot");
    const char *const out = scratch_dir();
    run_study(FIND_BY(all_studies(), const study_t, name, "dvfs"), out, QUICK_MODEL, NULL);
    for (const char *const *part =
             STRINGS("modelled, not measured", "published RAPL sweep", "sudo make sweep",
                     "dvfs_time.png", "dvfs_energy.png", "dvfs_power.png");
         *part; part++)
        assert_contains(read_text(out, "report.md"), *part);

    g_autoptr(fake_kernel_t) kernel = fake_kernel_new(fake_sysfs(CPU_OLD_SERVER, RAPL_AMD));
    run_study(FIND_BY(all_studies(), const study_t, name, "sweep"), out, "", kernel);
    const char *const measured = read_text(out, "tables/dvfs.csv");
    assert_lacks(measured, "modelled");
    run_study(FIND_BY(all_studies(), const study_t, name, "dvfs"), out, QUICK_MODEL, NULL);
    assert_string_equal(read_text(out, "tables/dvfs.csv"), measured);
}

static void any_raw_content_renders_or_is_refused(void **state G_GNUC_UNUSED)
{
    const char *const out = scratch_dir();
    g_autoptr(fake_kernel_t) kernel = fake_kernel_new(fake_sysfs(CPU_NONE, RAPL_AMD));
    run_study(FIND_BY(all_studies(), const study_t, name, "dvfs"), out, QUICK_MODEL, NULL);
    run_study(FIND_BY(all_studies(), const study_t, name, "sweep"), out, "", kernel);
    const char *const extremes = "{\"passes\": 1, \"driver\": \"<b>`\", \"runs\": ["
                                 "{\"mhz\": 1e308, \"passes\": 1, \"train_s\": 1e308}, "
                                 "{\"mhz\": 1e-9, \"passes\": 1, \"train_s\": 1e14}]}";
    const char *const *const contents =
        STRINGS("[]", "{\"runs\": 3}", "{\"runs\": [null, [], {\"mhz\": \"x\"}]}",
                "{\"passes\": 0, \"runs\": [{\"mhz\": -1, \"train_s\": 0}]}", extremes);
    for (const char *const *file = STRINGS("raw/sweep/sweep.json", "raw/dvfs/work.json"); *file;
         file++) {
        for (const char *const *content = contents; *content; content++) {
            write_text(out, *file, *content);
            g_autoptr(GError) error = NULL;
            g_autoptr(report_t) report = studies_render(all_studies(), out, &error);
            if (!report)
                assert_error(error, PLAB_ERROR_INPUT, *file);
        }
        folder_remove(path_in(out, "raw/sweep"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sweep_recovers_the_laws_behind_it),
        cmocka_unit_test(points_that_missed_are_flagged_and_not_fitted),
        cmocka_unit_test(without_readable_rapl_there_is_still_time),
        cmocka_unit_test(without_cpufreq_there_is_still_energy),
        cmocka_unit_test(the_model_follows_its_parameters),
        cmocka_unit_test(the_model_stands_in_until_there_is_a_sweep),
        cmocka_unit_test(any_raw_content_renders_or_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
