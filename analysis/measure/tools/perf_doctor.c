#include "analysis/core/machine.h"
#include "analysis/measure/tools/doctor.h"
#include "analysis/measure/tools/perf_events.h"

static void describe_events(perf_t *perf, GPtrArray *findings)
{
    g_autoptr(GString) missing = g_string_new(NULL);
    for (count_kind_t kind = 0; kind < COUNT_HARDWARE_KINDS; kind++) {
        g_autofree char *verdict = perf_verdict(perf, kind);
        const bool is_used = perf_can_count(perf, COUNT_BIT(kind));
        if (verdict)
            findings_add(findings, "perf", is_used, "%s%s", verdict,
                         is_used ? "" : ". So it is not used");
        else
            g_string_append_printf(missing, "%s%s", missing->len ? ", " : "", count_names[kind]);
    }
    if (missing->len)
        findings_add(findings, "perf", false,
                     "no retired event is known here for %s, so callgrind counts or simulates "
                     "those. Fix, if the CPU has one: a newer perf, or name it under [events.*]",
                     missing->str);
}

static void describe_counters(perf_t *perf, const char *sysfs, GPtrArray *findings)
{
    g_autofree char *atom = g_build_filename(sysfs, "bus/event_source/devices/cpu_atom", NULL);
    findings_add(findings, "perf", true,
                 "hardware counters work on CPU %u, with the %s events%s%s%s", machine_timing_cpu(),
                 perf_family(perf), perf->pmu ? " of " : "", perf->pmu ? perf->pmu : "",
                 g_file_test(atom, G_FILE_TEST_EXISTS)
                     ? "; the CPU is hybrid, and runs stay on that one core"
                     : "");
    describe_events(perf, findings);
}

void perf_doctor(const config_t *config, const char *sysfs, GPtrArray *findings)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(collector_t) collector =
        collector_new(&(const collector_options_t){.config = config}, &error);
    g_autoptr(perf_t) perf = collector ? perf_open(collector, &error) : NULL;
    if (perf)
        describe_counters(perf, sysfs, findings);
    else
        findings_add(findings, "perf", false, "%s%s", error->message,
                     error_is(error, PLAB_ERROR_UNAVAILABLE) ? ". Until then callgrind counts"
                                                             : "");
}
