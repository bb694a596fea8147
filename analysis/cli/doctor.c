#include <stdio.h>
#include <stdlib.h>

#include "analysis/cli/commands.h"
#include "analysis/core/machine.h"
#include "analysis/measure/tools/doctor.h"
#include "analysis/report/terminal.h"

static const findings_check_t checks[] = {tools_doctor, perf_doctor, papi_doctor, cpufreq_doctor,
                                          rapl_doctor};

static int run(const call_t *call, GError **error G_GNUC_UNUSED)
{
    g_autoptr(GPtrArray) findings = findings_new();
    g_autoptr(json_t) machine = machine_describe();
    findings_add(findings, "machine", true, "%s, %u CPU%s, Linux %s", json_get_text(machine, "cpu"),
                 machine_cpu_count(), machine_cpu_count() == 1 ? "" : "s",
                 json_get_text(machine, "kernel"));
    for (size_t i = 0; i < G_N_ELEMENTS(checks); i++)
        checks[i](call->config, call_text(call, "sysfs"), findings);
    data_doctor(call_text(call, "data-dir"), findings);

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
    .shared_flags = "config data-dir sysfs",
    .action = run,
};
