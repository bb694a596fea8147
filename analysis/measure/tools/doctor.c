#include "analysis/measure/tools/doctor.h"

#include "analysis/core/process.h"
#include "analysis/core/workloads.h"
#include "analysis/measure/tools/tracer.h"
#include "datasets/dataset.h"

static void finding_free(void *data)
{
    finding_t *const finding = data;
    g_free(finding->topic);
    g_free(finding->detail);
    g_free(finding);
}

GPtrArray *findings_new(void)
{
    return g_ptr_array_new_with_free_func(finding_free);
}

void findings_add(GPtrArray *findings, const char *topic, bool ok, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    finding_t *const finding = g_new(finding_t, 1);
    *finding = (finding_t){g_strdup(topic), ok, g_strdup_vprintf(format, arguments)};
    va_end(arguments);
    g_ptr_array_add(findings, finding);
}

static const struct {
    const char *program;
    const char *purpose;
} tools[] = {
    {"gprof", "the profiles and the Amdahl experiment"},
    {"valgrind", "counting without counters, the cache models and the memory studies"},
    {"objdump", "telling branches and FLOPs apart without counters"},
    {"gnuplot", "the graphs"},
    {"dot", "the call graphs; it comes with graphviz"},
    {"curl", "downloading the datasets"},
};

/* A tool that is installed but slow, as on a cold disk or under emulation, is not a missing one. */
static void check_tool(size_t index, GPtrArray *findings)
{
    const char *const program = tools[index].program;
    if (!process_require(program, NULL)) {
        findings_add(findings, program, false,
                     "not installed. It is needed for %s. Fix: `make setup`", tools[index].purpose);
        return;
    }
    g_autofree char *version = process_version(program);
    if (version)
        findings_add(findings, program, true, "%.60s", version);
    else
        findings_add(findings, program, false,
                     "installed, but it fails, or takes minutes, to give its version. It is needed "
                     "for %s. Fix: run it by hand to see why",
                     tools[index].purpose);
}

void tools_doctor(const config_t *config G_GNUC_UNUSED, const char *sysfs G_GNUC_UNUSED,
                  GPtrArray *findings)
{
    for (size_t i = 0; i < G_N_ELEMENTS(tools); i++)
        check_tool(i, findings);
    g_autoptr(GError) lack = NULL;
    if (tracer_require(&lack))
        findings_add(findings, "tracer", true,
                     "built; `plab report --only machine` tests the cycle model here");
    else
        findings_add(findings, "tracer", false, "%s. It is needed for saying why code is slow",
                     lack->message);
#ifndef PLAB_HAVE_VALGRIND
    findings_add(findings, "valgrind", false,
                 "its headers were missing when this was built, so it "
                 "cannot count the training loop. Fix: `make setup all`");
#endif
}

void data_doctor(const char *data_dir, GPtrArray *findings)
{
    for (size_t i = 0; i < WORKLOAD_COUNT; i++) {
        const dataset_request_t request = {
            .name = workload_names[i], .data_dir = data_dir, .train_count = 1};
        g_autoptr(GError) error = NULL;
        g_autoptr(dataset_t) dataset = dataset_load(&request, &error);
        if (!dataset)
            findings_add(findings, request.name, false, "%s", error->message);
        else if (dataset->is_real)
            findings_add(findings, request.name, true, "real data in %s", dataset->origin);
        else
            findings_add(
                findings, request.name, false,
                "not found, so the synthetic stand-in runs. Fix: `make data`, or `plab data`");
    }
}
