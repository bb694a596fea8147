#include <stdio.h>
#include <stdlib.h>

#include "analysis/cli/commands.h"
#include "analysis/core/machine.h"
#include "analysis/measure/tools/doctor.h"
#include "analysis/report/terminal.h"

static const findings_check_t checks[] = {tools_doctor, perf_doctor, papi_doctor, cpufreq_doctor,
                                          rapl_doctor};

static int run(const command_t *command, int argc, char **argv, GError **error)
{
    g_autofree char *config_path = NULL;
    g_autofree char *data_dir = NULL;
    g_autofree char *sysfs = NULL;
    const GOptionEntry options[] = {
        OPTION_CONFIG(config_path),
        OPTION_DATA_DIR(data_dir),
        OPTION_SYSFS(sysfs),
        G_OPTION_ENTRY_NULL,
    };
    g_auto(GStrv) arguments = cli_parse(command, options, argc, argv, error);
    if (!arguments)
        return EXIT_BAD_INPUT;
    g_autoptr(config_t) config = config_load(config_path, error);
    if (!config)
        return EXIT_BAD_INPUT;

    g_autoptr(GPtrArray) findings = findings_new();
    g_autoptr(json_t) machine = machine_describe();
    findings_add(findings, "machine", true, "%s, %u CPU%s, Linux %s", json_get_text(machine, "cpu"),
                 machine_cpu_count(), machine_cpu_count() == 1 ? "" : "s",
                 json_get_text(machine, "kernel"));
    for (size_t i = 0; i < G_N_ELEMENTS(checks); i++)
        checks[i](config, sysfs ? sysfs : "/sys", findings);
    data_doctor(data_dir, findings);

    for (guint i = 0; i < findings->len; i++) {
        const finding_t *const finding = findings->pdata[i];
        g_autofree char *detail = terminal_escape(finding->detail);
        printf("%-3s  %-9s  %s\n", finding->ok ? "ok" : "no", finding->topic, detail);
    }
    return EXIT_SUCCESS;
}

const command_t command_doctor = {
    .name = "doctor",
    .arguments = "",
    .summary = "say what this machine can measure, why not, and the fix",
    .examples = "  plab doctor\n  plab doctor --data-dir ~/datasets\n",
    .run = run,
};
