/* Format 1 had no measured.json: each study kept files of its own, which are read as they are. */
#include <math.h>
#include <string.h>

#include "analysis/core/counts.h"
#include "analysis/core/files.h"
#include "analysis/core/subject.h"
#include "analysis/metrics/formulas.h"
#include "analysis/metrics/upgrade.h"

static G_GNUC_PRINTF(2, 3) json_t *subject(const raw_t *raw, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *name = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    return json_member(json_member(raw->measured, "subjects"), valid);
}

static json_t *part(json_t *subject, const char *name, double units, double whole)
{
    json_t *const part = json_member(subject, name);
    json_object_set_new(part, "units", json_measure(units));
    json_object_set_new(part, "whole", json_measure(whole));
    return part;
}

static void add_reading(json_t *timed, const char *name, double value)
{
    json_t *const rounds = json_member(timed, "rounds");
    if (!json_object_get(rounds, name))
        json_object_set_new(rounds, name, json_array());
    json_array_append_new(json_object_get(rounds, name), json_measure(value));
}

static void add_phases(json_t *timed, const json_t *phases)
{
    for (size_t i = 0; i < PHASE_COUNT; i++) {
        g_autofree char *reading = g_strconcat(phase_names[i], "_s", NULL);
        json_object_set(json_member(timed, "rounds"), reading,
                        json_object_get(phases, phase_names[i]));
    }
}

static double samples_of(const raw_t *raw, size_t workload)
{
    return json_get_number(raw_workload(raw, workload_names[workload]), "samples");
}

/* A file that a later step reads from; the study owns it. */
static G_GNUC_PRINTF(3, 4) json_t *file(const raw_t *raw, GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *name = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    json_t *const json = raw_json(raw, name, error);
    if (json)
        json_array_append_new(raw_keep(raw, json_array(), (GDestroyNotify)json_delete), json);
    return json;
}

/* With no checksum, only its last part shows that gprof's text is whole. */
static bool from_gprof(const raw_t *raw, const char *name, GError **error)
{
    g_autofree char *text_name = g_strconcat(name, ".gprof", NULL);
    g_autofree char *text = raw_text(raw, text_name, error);
    if (!text)
        return false;
    if (!strstr(text, "Index by function name"))
        return fail_input(error, "%s/raw/%s/%s was cut short", raw->results_dir, raw->study,
                          text_name);
    json_t *const record = file(raw, error, "%s.json", name);
    return record && !json_object_update(part(subject(raw, "%s", name), "gprof",
                                              json_get_number(record, "passes"), 1),
                                         record);
}

static bool from_companion_times(const raw_t *raw, const char *name, GError **error)
{
    json_t *const output = file(raw, error, "%s.timed.json", name);
    json_t *const timed = part(subject(raw, "%s", name), "timed", 1, 1);
    json_object_set(timed, "output", output);
    json_object_set_new(timed, "is_unpaired", json_true());
    size_t i;
    const json_t *round;
    json_array_foreach (json_object_get(output, "rounds"), i, round) {
        add_reading(timed, "cpu_s", json_get_number(round, "thread_cpu_s"));
        add_reading(timed, "elapsed_s", json_get_number(round, "realtime_s"));
        add_reading(timed, "clock_hz", json_get_number(output, "clock_hz"));
    }
    return output != NULL;
}

/* For matmul alone, `count` was the turns of a slice. */
static bool from_matmul_slice(const raw_t *raw, const char *name, GError **error)
{
    const json_t *const output = file(raw, error, "%s.simulated.json", name);
    const double size = json_get_number(output, "size");
    const double turns = json_get_number(output, "count");
    part(subject(raw, "%s", name), "callgrind", turns > 0 && turns < size ? turns : size, size);
    return output != NULL;
}

static bool from_file(const raw_t *raw, const char *file_name, GError **error)
{
    g_autofree char *name = g_strndup(file_name, strcspn(file_name, "."));
    const char *const ending = file_name + strlen(name);
    if (g_str_equal(ending, ".callgrind"))
        part(subject(raw, "%s", name), "callgrind", 1, 1);
    if (g_str_equal(ending, ".perf.json"))
        part(subject(raw, "%s", name), "perf", 1, 1);
    if (g_str_equal(ending, ".timed.json"))
        return from_companion_times(raw, name, error);
    if (g_str_equal(ending, ".simulated.json") && g_str_equal(raw->study, "matmul"))
        return from_matmul_slice(raw, name, error);
    if (g_str_equal(ending, ".gprof") && !g_str_equal(raw->study, "program"))
        return from_gprof(raw, name, error);
    return true;
}

static bool from_routes(const raw_t *raw, GError **error)
{
    const json_t *const record = file(raw, error, "routes.json");
    json_object_set(raw->measured, "problems", json_object_get(record, "problems"));
    const char *name;
    json_t *entry;
    json_object_foreach (json_object_get(raw->measured, "subjects"), name, entry) {
        for (count_kind_t kind = 0; kind < COUNT_HARDWARE_KINDS; kind++) {
            const json_t *const route =
                json_object_get(json_object_get(record, "quantities"), count_names[kind]);
            json_object_set(json_member(entry, "routes"), count_names[kind],
                            json_object_get(route, "route"));
            if (!json_object_get(route, "event"))
                continue;
            json_t *const papi = part(entry, "papi", 1, 1);
            json_object_set(papi, "output",
                            json_object_get(json_object_get(entry, "timed"), "output"));
            json_object_set(json_member(papi, "events"), count_names[kind],
                            json_object_get(route, "event"));
        }
    }
    return record != NULL;
}

/* Counters served if they had every wanted kind, or if callgrind had not run. */
static bool from_trainer_counts(const raw_t *raw, const char *const *wanted, GError **error)
{
    const json_t *const record = file(raw, error, "counts.json");
    json_t *const problems = json_member(raw->measured, "problems");
    json_object_set(problems, "perf", json_object_get(record, "no_counters"));
    json_object_set(problems, "callgrind", json_object_get(record, "no_callgrind"));
    for (build_t build = 0; record && build < BUILD_COUNT; build++) {
        for (size_t w = 0; w < WORKLOAD_COUNT; w++) {
            g_autofree char *name = g_strjoin("-", build_names[build], workload_names[w], NULL);
            json_t *const entry = subject(raw, "%s", name);
            const double epochs = json_get_number(json_object_get(record, "perf_epochs"), name);
            const double counted =
                json_get_number(json_object_get(record, "callgrind_samples"), name);
            if (!isnan(epochs))
                part(entry, "perf", epochs, 1);
            if (!isnan(counted))
                part(entry, "callgrind", counted, samples_of(raw, w));
            const json_t *const plan = file(raw, NULL, "%s.perf.json", name);
            bool by_perf = true;
            for (const char *const *kind = wanted; *kind; kind++)
                by_perf &=
                    json_object_get(json_object_get(plan, "quantities"), *kind) || isnan(counted);
            for (const char *const *kind = wanted; *kind; kind++)
                json_object_set_new(json_member(entry, "routes"), *kind,
                                    json_string(by_perf ? "perf" : "callgrind"));
        }
    }
    return record != NULL;
}

static bool from_mix(const raw_t *raw, GError **error)
{
    subject(raw, "functions-O0");
    subject(raw, "functions-O0-pg");
    return from_trainer_counts(
        raw, (const char *const[]){"instructions", "mem_ops", "branches", "uncond_branches", NULL},
        error);
}

static void add_equation_run(json_t *entry, const json_t *run, double whole, double clock_hz)
{
    json_t *const timed = part(
        entry, "timed", json_get_number(run, "samples") * json_get_number(run, "epochs"), whole);
    add_reading(timed, "elapsed_s", json_get_number(run, "train_s"));
    add_reading(timed, "cpu_s", json_get_number(run, "train_cpu_s"));
    add_reading(timed, "clock_hz", clock_hz);
}

/* Each round mapped a workload to {clock_hz, BUILD: {plain, short}}; O0-pg had no plain run. */
static bool from_equation(const raw_t *raw, GError **error)
{
    const json_t *const rounds = file(raw, error, "timings.json");
    if (!rounds)
        return false;
    for (size_t r = 0; r < json_array_size(rounds); r++) {
        for (size_t w = 0; w < WORKLOAD_COUNT; w++) {
            const json_t *const turn =
                json_object_get(json_array_get(rounds, r), workload_names[w]);
            const double clock_hz = json_get_number(turn, "clock_hz");
            for (build_t build = 0; build < BUILD_COUNT; build++) {
                const json_t *const runs = json_object_get(turn, build_names[build]);
                add_equation_run(subject(raw, "%s-%s", build_names[build], workload_names[w]),
                                 json_object_get(runs, build == BUILD_O0_PG ? "short" : "plain"),
                                 samples_of(raw, w), clock_hz);
                add_equation_run(subject(raw, "%s-%s-short", build_names[build], workload_names[w]),
                                 json_object_get(runs, "short"), samples_of(raw, w), clock_hz);
            }
        }
    }
    return from_trainer_counts(raw, (const char *const[]){"instructions", NULL}, error);
}

static bool from_whatif(const raw_t *raw, GError **error)
{
    json_t *const timings = file(raw, error, "timings.json");
    const char *variant;
    json_t *workloads;
    json_object_foreach (timings, variant, workloads) {
        for (size_t w = 0; w < WORKLOAD_COUNT; w++) {
            json_t *const timed =
                part(subject(raw, "%s-%s", variant, workload_names[w]), "timed", 1, 1);
            json_t *const seconds = json_object_get(workloads, workload_names[w]);
            json_object_set(json_member(timed, "rounds"), "elapsed_s", seconds);
            add_phases(timed, seconds);
        }
    }
    return timings != NULL;
}

static void add_shape(json_t *entry, json_t *record)
{
    const double samples = json_get_number(record, "samples");
    json_t *const timed = part(entry, "timed", samples, samples);
    json_object_set(timed, "output", record);
    add_phases(timed, json_object_get(record, "phase_s"));
}

static bool from_scaling(const raw_t *raw, GError **error)
{
    const json_t *const timings = file(raw, error, "timings.json");
    for (size_t w = 0; w < WORKLOAD_COUNT; w++) {
        add_shape(subject(raw, "%s", workload_names[w]),
                  json_array_get(json_object_get(timings, "workloads"), w));
        add_shape(subject(raw, "%s-padded", workload_names[w]),
                  json_array_get(json_object_get(timings, "padded"), w));
    }
    size_t i;
    json_t *record;
    json_array_foreach (json_object_get(timings, "sweep"), i, record)
        add_shape(subject(raw, "shape-%zu", i), record);

    g_autofree char *problem = raw_text(raw, "no-simulation.txt", NULL);
    if (problem) {
        json_object_set_new(json_member(raw->measured, "problems"), "callgrind",
                            json_text(problem));
        const char *name;
        json_object_foreach (json_object_get(raw->measured, "subjects"), name, record)
            json_object_del(record, "callgrind");
    }
    return timings != NULL;
}

static bool from_dvfs(const raw_t *raw, GError **error)
{
    json_t *const record = file(raw, error, "work.json");
    json_object_set(raw->measured, "notes", record);
    /* One note served for both. */
    json_object_set(record, "is_range_stated", json_object_get(record, "is_origin_stated"));
    json_t *const timed = part(subject(raw, "work"), "timed", 1, 1);
    size_t i;
    const json_t *run;
    json_array_foreach (json_object_get(record, "runs"), i, run) {
        add_reading(timed, "elapsed_s",
                    ratio(json_get_number(run, "train_s"), json_get_number(run, "passes")));
        add_reading(timed, "clock_hz", 1e6 * json_get_number(run, "mhz"));
    }
    return record != NULL;
}

static bool from_intensity(const raw_t *raw, GError **error)
{
    json_t *const machine = file(raw, error, "machine.json");
    json_object_set(raw->measured, "notes", machine);
    const char *kernel;
    json_t *trainer;
    json_object_foreach (json_object_get(machine, "trainers"), kernel, trainer) {
        json_t *const timed = part(subject(raw, "%s", kernel), "timed", 1, 1);
        json_object_set(timed, "output", trainer);
        json_object_set(json_member(timed, "rounds"), "cpu_s",
                        json_object_get(trainer, "train_cpu_s"));
    }
    /* Only the rate was kept: as multiply-adds, in one second. */
    json_t *const peak = part(subject(raw, "peak"), "timed", 1, 1);
    json_object_set_new(json_member(peak, "output"), "checksum",
                        json_measure(json_get_number(machine, "peak_gflops") * 1e9 / 2));
    add_reading(peak, "cpu_s", 1.0);
    return machine != NULL;
}

/* A tool that failed may have left half a file. */
static bool from_program(const raw_t *raw, GError **error)
{
    const json_t *const record = file(raw, error, "runs.json");
    json_t *const entry = subject(raw, "program");
    if (*json_get_text(json_object_get(json_object_get(record, "runs"), "callgrind"), "problem"))
        json_object_del(entry, "callgrind");
    return record != NULL;
}

static const struct {
    const char *study;
    bool (*upgrade)(const raw_t *raw, GError **error);
} upgrades[] = {
    {"mix", from_mix},         {"equation", from_equation},
    {"whatif", from_whatif},   {"scaling", from_scaling},
    {"dvfs", from_dvfs},       {"flops", from_routes},
    {"layout", from_routes},   {"branches", from_routes},
    {"matmul", from_routes},   {"intensity", from_intensity},
    {"program", from_program},
};

bool upgrade_format1(const raw_t *raw, GError **error)
{
    g_autofree char *folder = g_build_filename(raw->results_dir, "raw", raw->study, NULL);
    g_auto(GStrv) names = folder_list(folder, error);
    if (!names)
        return false;
    for (char **name = names; *name; name++) {
        if (**name != '.' && !from_file(raw, *name, error))
            return false;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(upgrades); i++) {
        if (g_str_equal(upgrades[i].study, raw->study))
            return upgrades[i].upgrade(raw, error);
    }
    return true;
}
