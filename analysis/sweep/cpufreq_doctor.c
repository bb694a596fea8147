#include <unistd.h>

#include "analysis/core/machine.h"
#include "analysis/measure/tools/doctor.h"
#include "analysis/sweep/cpufreq_snapshot.h"
#include "analysis/sweep/cpufreq_store.h"

static void check_leftovers(const sysfs_t *sysfs, GPtrArray *findings)
{
    if (!cpufreq_store_exists(sysfs))
        return;
    g_autofree char *path = cpufreq_store_path(sysfs);
    g_autofree char *remedy = cpufreq_store_remedy(sysfs);
    const int lock = cpufreq_store_lock(sysfs, NULL);
    if (lock < 0) {
        findings_add(findings, "sweep", false,
                     "one is running, so the clock is pinned. Wait for it before timing anything");
        return;
    }
    close(lock);
    findings_add(findings, "sweep", false,
                 "one ended without restoring the clock settings, which are saved in %s. Fix: `%s`",
                 path, remedy);
}

void cpufreq_doctor(const config_t *config G_GNUC_UNUSED, const char *sysfs, GPtrArray *findings)
{
    const sysfs_t tree = {.root = sysfs};
    check_leftovers(&tree, findings);
    g_autoptr(GError) error = NULL;
    g_autoptr(cpufreq_t) cpufreq = cpufreq_open(&tree, machine_timing_cpu(), &error);
    if (!cpufreq) {
        findings_add(findings, "cpufreq", false, "W10 is modelled: %s", error->message);
        return;
    }
    g_autofree char *range = g_strdup_printf(
        "%s, %.0f to %.0f MHz%s", cpufreq->driver, (double)cpufreq->timed->lowest_khz / 1e3,
        (double)cpufreq->timed->highest_khz / 1e3,
        sysfs_source(&tree, CPUFREQ_CPUS) == SOURCE_HARDWARE ? ""
                                                             : " (simulated: not a real sysfs)");
    if (cpufreq_check_writable(cpufreq, &error))
        findings_add(findings, "cpufreq", true, "%s; `make sweep` measures W10", range);
    else if (g_error_matches(error, NEEDS_ROOT, 0))
        findings_add(findings, "cpufreq", false,
                     "%s, but only root may set the clock. Fix: `sudo make sweep`", range);
    else
        findings_add(findings, "cpufreq", false, "%s, but %s", range, error->message);
}
