#include "analysis/measure/tools/doctor.h"

#include "analysis/measure/tools/tracer.h"
#include "datasets/dataset.h"

void doctor_say(const doctor_t *doctor, const char *topic, bool ok, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *detail = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_string_append_printf(doctor->findings, "%-3s  %-9s  %s\n", ok ? "ok" : "no", topic, detail);
}

/* A tool that is installed but slow, as on a cold disk or under emulation, is not a missing one. */
static void check_tool(const doctor_t *doctor, const char *program, const char *purpose)
{
    if (!process_require(program, NULL)) {
        doctor_say(doctor, program, false, "not installed. It is needed for %s. Fix: `make setup`",
                   purpose);
        return;
    }
    g_autofree char *version = process_version(program);
    if (version)
        doctor_say(doctor, program, true, "%.60s", version);
    else
        doctor_say(doctor, program, false,
                   "installed, but it fails, or takes minutes, to give its version. It is needed "
                   "for %s. Fix: run it by hand to see why",
                   purpose);
}

void tools_doctor(const doctor_t *doctor)
{
    g_autoptr(json_t) machine = machine_describe();
    doctor_say(doctor, "machine", true, "%s, %u CPU%s, Linux %s", json_get_text(machine, "cpu"),
               machine_cpu_count(), plural(machine_cpu_count()), json_get_text(machine, "kernel"));
    check_tool(doctor, "gprof", "the profiles and the Amdahl experiment");
    check_tool(doctor, "valgrind",
               "counting without counters, the cache models and the memory studies");
    check_tool(doctor, "objdump", "telling branches and FLOPs apart without counters");
    check_tool(doctor, "gnuplot", "the graphs");
    check_tool(doctor, "dot", "the call graphs; it comes with graphviz");
    check_tool(doctor, "curl", "downloading the datasets");
    g_autoptr(GError) lack = NULL;
    if (tracer_require(&lack))
        doctor_say(doctor, "tracer", true,
                   "built; `plab report --only machine` tests the cycle model here");
    else
        doctor_say(doctor, "tracer", false, "%s. It is needed for saying why code is slow",
                   lack->message);
#ifndef PLAB_HAVE_VALGRIND
    doctor_say(doctor, "valgrind", false,
               "its headers were missing when this was built, so it "
               "cannot count the training loop. Fix: `make setup all`");
#endif
}

void data_doctor(const doctor_t *doctor)
{
    for (size_t i = 0; i < WORKLOAD_COUNT; i++) {
        const dataset_request_t request = {
            .name = workload_names[i], .data_dir = doctor->data_dir, .train_count = 1};
        g_autoptr(GError) error = NULL;
        g_autoptr(dataset_t) dataset = dataset_load(&request, &error);
        if (!dataset)
            doctor_say(doctor, request.name, false, "%s", error->message);
        else if (dataset->is_real)
            doctor_say(doctor, request.name, true, "real data in %s", dataset->origin);
        else
            doctor_say(
                doctor, request.name, false,
                "not found, so the synthetic stand-in runs. Fix: `make data`, or `plab data`");
    }
}
