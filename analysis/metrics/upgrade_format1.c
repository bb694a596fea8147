/* Format 1 had no measured.json: each study kept files of its own, which are read as they are. */
#include "analysis/metrics/upgrade.h"

#include "analysis/core/subject.h"
#include "analysis/metrics/formulas.h"

static json_t *subject(const raw_t *raw, const char *name)
{
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    return json_member(json_member(raw->measured, "subjects"), valid);
}

/* "O0-mnist". */
static const char *name_on(const raw_t *raw, const char *variant, size_t workload)
{
    return arena_format(raw->arena, "%s-%s", variant, workload_names[workload]);
}

static json_t *part(json_t *subject, const char *name, double units, double whole)
{
    json_t *const part = json_member(subject, name);
    json_set_number(part, "units", units);
    json_set_number(part, "whole", whole);
    return part;
}

static void add_reading(json_t *timed, const char *name, double value)
{
    json_push(json_member(timed, "rounds"), name, json_measure(value));
}

static void add_phases(json_t *timed, const json_t *phases)
{
    for (size_t i = 0; i < PHASE_COUNT; i++) {
        g_autofree char *reading = g_strconcat(phase_names[i], "_s", NULL);
        json_object_set(json_member(timed, "rounds"), reading, json_at(phases, phase_names[i]));
    }
}

static double samples_of(const raw_t *raw, size_t workload)
{
    return json_get_number(raw_workload(raw, workload_names[workload]), "samples");
}

/* The study owns it. Without it the study is damaged, and this is NULL. */
static json_t *file(const raw_t *raw, const char *name)
{
    return json_keep(raw->arena, raw_json(raw, name, raw_error(raw)));
}

/* With no checksum, only its last part shows that gprof's text is whole. */
static void from_gprof(const raw_t *raw, const char *name, const char *file_name)
{
    g_autofree char *text = raw_text(raw, file_name, raw_error(raw));
    if (text && !strstr(text, "Index by function name"))
        set_input_error(raw_error(raw), "%s/raw/%s/%s was cut short", raw->results_dir, raw->study,
                        file_name);
    json_t *const record = file(raw, arena_format(raw->arena, "%s.json", name));
    json_object_update(part(subject(raw, name), "gprof", json_get_number(record, "passes"), 1),
                       record);
}

static void from_companion_times(json_t *subject, json_t *output)
{
    json_t *const timed = part(subject, "timed", 1, 1);
    json_object_set(timed, "output", output);
    json_set_flag(timed, "is_unpaired", true);
    EACH (const json_t, round, json_at(output, "rounds")) {
        add_reading(timed, "cpu_s", json_get_number(round, "thread_cpu_s"));
        add_reading(timed, "elapsed_s", json_get_number(round, "realtime_s"));
        add_reading(timed, "clock_hz", json_get_number(output, "clock_hz"));
    }
}

/* For matmul alone, `count` was the turns of a slice. */
static void from_matmul_slice(json_t *subject, const json_t *output)
{
    const double size = json_get_number(output, "size");
    const double turns = json_get_number(output, "count");
    part(subject, "callgrind", turns > 0 && turns < size ? turns : size, size);
}

static void from_file(const raw_t *raw, const char *file_name)
{
    const char *const name = arena_prefix(raw->arena, file_name, strcspn(file_name, "."));
    const char *const ending = file_name + strlen(name);
    if (g_str_equal(ending, ".callgrind"))
        part(subject(raw, name), "callgrind", 1, 1);
    if (g_str_equal(ending, ".perf.json"))
        part(subject(raw, name), "perf", 1, 1);
    if (g_str_equal(ending, ".timed.json"))
        from_companion_times(subject(raw, name), file(raw, file_name));
    if (g_str_equal(ending, ".simulated.json") && g_str_equal(raw->study, "matmul"))
        from_matmul_slice(subject(raw, name), file(raw, file_name));
    if (g_str_equal(ending, ".gprof") && !g_str_equal(raw->study, "program"))
        from_gprof(raw, name, file_name);
}

static void from_routes(const raw_t *raw)
{
    const json_t *const record = file(raw, "routes.json");
    json_object_set(raw->measured, "problems", json_at(record, "problems"));
    for (members_t at = {.object = json_at(raw->measured, "subjects")}; members_next(&at);) {
        for (count_kind_t kind = 0; kind < COUNT_HARDWARE_KINDS; kind++) {
            const char *const count = count_names[kind];
            const json_t *const route = json_at(record, "quantities", count);
            json_object_set(json_member(at.value, "routes"), count, json_at(route, "route"));
            if (!json_at(route, "event"))
                continue;
            json_t *const papi = part(at.value, "papi", 1, 1);
            json_object_set(papi, "output", json_at(at.value, "timed", "output"));
            json_object_set(json_member(papi, "events"), count, json_at(route, "event"));
        }
    }
}

/* Counters served if they had every wanted kind, or if callgrind had not run. */
static void from_trainer_counts(const raw_t *raw, const char *const *wanted)
{
    const json_t *const record = file(raw, "counts.json");
    json_t *const problems = json_member(raw->measured, "problems");
    json_object_set(problems, "perf", json_at(record, "no_counters"));
    json_object_set(problems, "callgrind", json_at(record, "no_callgrind"));
    for (build_t build = 0; build < BUILD_COUNT; build++) {
        for (size_t w = 0; w < WORKLOAD_COUNT; w++) {
            const char *const name = name_on(raw, build_names[build], w);
            json_t *const entry = subject(raw, name);
            const double epochs = json_get_number(record, "perf_epochs", name);
            const double counted = json_get_number(record, "callgrind_samples", name);
            if (!isnan(epochs))
                part(entry, "perf", epochs, 1);
            if (!isnan(counted))
                part(entry, "callgrind", counted, samples_of(raw, w));
            g_autoptr(json_t) plan =
                raw_json(raw, arena_format(raw->arena, "%s.perf.json", name), NULL);
            bool by_perf = true;
            EACH (const char, kind, wanted)
                by_perf &= json_at(plan, "quantities", kind) || isnan(counted);
            EACH (const char, kind, wanted)
                json_set_text(json_member(entry, "routes"), kind, by_perf ? "perf" : "callgrind");
        }
    }
}

static void from_mix(const raw_t *raw)
{
    subject(raw, "functions-O0");
    subject(raw, "functions-O0-pg");
    from_trainer_counts(raw, ARGS("instructions", "mem_ops", "branches", "uncond_branches"));
}

static void add_equation_run(json_t *entry, const json_t *run, double whole, double clock_hz)
{
    const double units = json_get_number(run, "samples") * json_get_number(run, "epochs");
    json_t *const timed = part(entry, "timed", units, whole);
    add_reading(timed, "elapsed_s", json_get_number(run, "train_s"));
    add_reading(timed, "cpu_s", json_get_number(run, "train_cpu_s"));
    add_reading(timed, "clock_hz", clock_hz);
}

/* Each round mapped a workload to {clock_hz, BUILD: {plain, short}}; O0-pg had no plain run. */
static void from_equation(const raw_t *raw)
{
    const json_t *const rounds = file(raw, "timings.json");
    for (size_t w = 0; w < WORKLOAD_COUNT; w++) {
        for (build_t build = 0; build < BUILD_COUNT; build++) {
            const char *const name = name_on(raw, build_names[build], w);
            const char *const short_name = arena_format(raw->arena, "%s-short", name);
            EACH (const json_t, round, rounds) {
                const json_t *const runs = json_at(round, workload_names[w], build_names[build]);
                const double clock_hz = json_get_number(round, workload_names[w], "clock_hz");
                add_equation_run(subject(raw, name),
                                 json_at(runs, build == BUILD_O0_PG ? "short" : "plain"),
                                 samples_of(raw, w), clock_hz);
                add_equation_run(subject(raw, short_name), json_at(runs, "short"),
                                 samples_of(raw, w), clock_hz);
            }
        }
    }
    from_trainer_counts(raw, ARGS("instructions"));
}

static void from_whatif(const raw_t *raw)
{
    for (members_t variant = {.object = file(raw, "timings.json")}; members_next(&variant);) {
        for (size_t w = 0; w < WORKLOAD_COUNT; w++) {
            json_t *const timed = part(subject(raw, name_on(raw, variant.key, w)), "timed", 1, 1);
            json_t *const seconds = json_at(variant.value, workload_names[w]);
            json_object_set(json_member(timed, "rounds"), "elapsed_s", seconds);
            add_phases(timed, seconds);
        }
    }
}

static void add_shape(json_t *entry, json_t *record)
{
    const double samples = json_get_number(record, "samples");
    json_t *const timed = part(entry, "timed", samples, samples);
    json_object_set(timed, "output", record);
    add_phases(timed, json_at(record, "phase_s"));
}

static void from_scaling(const raw_t *raw)
{
    const json_t *const timings = file(raw, "timings.json");
    for (size_t w = 0; w < WORKLOAD_COUNT; w++) {
        add_shape(subject(raw, workload_names[w]),
                  json_array_get(json_at(timings, "workloads"), w));
        add_shape(subject(raw, arena_format(raw->arena, "%s-padded", workload_names[w])),
                  json_array_get(json_at(timings, "padded"), w));
    }
    EACH (json_t, record, json_at(timings, "sweep"))
        add_shape(subject(raw, arena_format(raw->arena, "shape-%u", record_index)), record);

    g_autofree char *problem = raw_text(raw, "no-simulation.txt", NULL);
    if (!problem)
        return;
    json_set_text(json_member(raw->measured, "problems"), "callgrind", problem);
    for (members_t at = {.object = json_at(raw->measured, "subjects")}; members_next(&at);)
        json_object_del(at.value, "callgrind");
}

static void from_dvfs(const raw_t *raw)
{
    json_t *const record = file(raw, "work.json");
    json_object_set(raw->measured, "notes", record);
    /* One note served for both. */
    json_object_set(record, "is_range_stated", json_at(record, "is_origin_stated"));
    json_t *const timed = part(subject(raw, "work"), "timed", 1, 1);
    EACH (const json_t, run, json_at(record, "runs")) {
        add_reading(timed, "elapsed_s",
                    ratio(json_get_number(run, "train_s"), json_get_number(run, "passes")));
        add_reading(timed, "clock_hz", 1e6 * json_get_number(run, "mhz"));
    }
}

static void from_intensity(const raw_t *raw)
{
    json_t *const machine = file(raw, "machine.json");
    json_object_set(raw->measured, "notes", machine);
    for (members_t trainer = {.object = json_at(machine, "trainers")}; members_next(&trainer);) {
        json_t *const timed = part(subject(raw, trainer.key), "timed", 1, 1);
        json_object_set(timed, "output", trainer.value);
        json_object_set(json_member(timed, "rounds"), "cpu_s",
                        json_at(trainer.value, "train_cpu_s"));
    }
    /* Only the rate was kept: as multiply-adds, in one second. */
    json_t *const peak = part(subject(raw, "peak"), "timed", 1, 1);
    json_set_number(json_member(peak, "output"), "checksum",
                    json_get_number(machine, "peak_gflops") * 1e9 / 2);
    add_reading(peak, "cpu_s", 1.0);
}

/* A tool that failed may have left half a file. */
static void from_program(const raw_t *raw)
{
    json_t *const entry = subject(raw, "program");
    if (*json_get_text(file(raw, "runs.json"), "runs", "callgrind", "problem"))
        json_object_del(entry, "callgrind");
}

static const struct upgrade {
    const char *study;
    void (*apply)(const raw_t *raw);
} upgrades[] = {
    {"mix", from_mix},         {"equation", from_equation},
    {"whatif", from_whatif},   {"scaling", from_scaling},
    {"dvfs", from_dvfs},       {"flops", from_routes},
    {"layout", from_routes},   {"branches", from_routes},
    {"matmul", from_routes},   {"intensity", from_intensity},
    {"program", from_program},
};

void upgrade_format1(const raw_t *raw)
{
    const char *const folder = arena_path(raw->arena, raw->results_dir, "raw", raw->study);
    EACH (const char, name, arena_strv(raw->arena, folder_list(folder, raw_error(raw)))) {
        if (*name != '.')
            from_file(raw, name);
    }
    const struct upgrade *const own =
        FIND_BY(ROWS(upgrades), const struct upgrade, study, raw->study);
    if (own)
        own->apply(raw);
}
