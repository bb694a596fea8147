#include "analysis/metrics/upgrade.h"

#include "analysis/core/command_line.h"
#include "analysis/core/subject.h"
#include "analysis/formats/outputs.h"

/* From format 2 to 3. raw->measured may hold anything at all. */

static json_t *subject_of(const raw_t *raw, const char *name)
{
    return json_at(raw->measured, "subjects", name);
}

/* `why` may be NULL. */
static void set_failure(json_t *subject, const char *step, json_t *why)
{
    json_object_set(json_member(subject, "failures"), step, why);
}

/* A subject's one `failure` was always that of its timing. */
static void move_failures(const raw_t *raw)
{
    for (members_t at = {.object = json_at(raw->measured, "subjects")}; members_next(&at);) {
        if (json_is_string(json_at(at.value, "failure")))
            set_failure(at.value, "time", json_at(at.value, "failure"));
    }
}

/* Each command's output was kept as a checksum and its start, and compared when rendering. */
static void judge_output(json_t *timed, const json_t *first)
{
    const json_t *const own = json_at(timed, "output");
    json_t *const findings = json_member(timed, "stdout");
    const double bytes = json_get_number(own, "stdout_bytes");
    json_set_flag(findings, "has_lines", bytes > 0);
    if (bytes > (double)(PROCESS_OUTPUT_LIMIT - MIB))
        json_set_flag(findings, "is_cut", true);
    if (json_get_flag(own, "stdout_varies"))
        json_object_set_new(findings, "varies", json_object());
    if (g_str_equal(json_get_text(own, "stdout_sha256"), json_get_text(first, "stdout_sha256")))
        return;
    const char *const starts[] = {json_get_text(own, "stdout_start"),
                                  json_get_text(first, "stdout_start")};
    g_autoptr(GBytes) one = g_bytes_new(starts[0], strlen(starts[0]));
    g_autoptr(GBytes) other = g_bytes_new(starts[1], strlen(starts[1]));
    json_t *const difference = outputs_difference(one, other, &(const output_rule_t){0});
    json_object_set_new(findings, "difference", difference ? difference : json_object());
}

/* What is now in a command's own entry stood in the notes, which did not name its subject. */
static void move_command_notes(const raw_t *raw)
{
    EACH (json_t, note, json_at(raw->measured, "notes", "commands")) {
        const char *const name = arena_format(raw->arena, "command-%u", note_index + 1);
        json_t *const subject = subject_of(raw, name);
        json_t *const timed = json_at(subject, "timed");
        json_set_text(note, "subject", name);
        if (!json_is_object(timed))
            continue;
        json_object_set(timed, "load", json_at(raw->measured, "notes", "load"));
        json_object_set(subject, "peak_bytes", json_at(note, "peak_bytes"));
        json_t *const failures = json_member(subject, "failures");
        json_object_update(failures, json_at(note, "problems"));
        if (json_at(note, "simulation_s") && !json_at(subject, "perf"))
            json_set_text(failures, "counts", "callgrind would have taken too long");
        judge_output(timed, json_at(subject_of(raw, "command-1"), "timed", "output"));
    }
}

/* A lab's runs had no `value`, and only the program had a load. */
static void move_program_notes(const raw_t *raw)
{
    EACH (const json_t, program, json_at(raw->measured, "notes", "programs")) {
        EACH (json_t, run, json_at(program, "runs"))
            json_object_set(run, "value", json_at(run, "size"));
        EACH (json_t, run, json_at(program, "thread_runs")) {
            json_object_set(run, "value", json_at(run, "threads"));
            json_object_set(json_at(subject_of(raw, json_get_text(run, "subject")), "timed"),
                            "load", json_at(program, "load"));
        }
    }
}

/* `plab profile` kept its notes, its runs and their problems in a file of their own. */
static void move_program_runs(const raw_t *raw)
{
    g_autoptr(json_t) notes = raw_json(raw, "runs.json", NULL);
    if (!json_is_object(notes))
        return;
    json_object_set(raw->measured, "notes", notes);
    json_t *const entry = json_member(json_member(raw->measured, "subjects"), "program");
    for (members_t run = {.object = json_at(notes, "runs")}; members_next(&run);) {
        json_object_set(json_member(entry, "runs"), run.key, run.value);
        set_failure(entry, run.key, json_at(run.value, "problem"));
    }
    GPtrArray *const words = arena_pointers(raw->arena);
    EACH (const json_t, word, json_at(notes, "command"))
        g_ptr_array_add(words, (void *)json_string_value(word));
    g_autofree char *typed = command_line_join(texts_ended(words));
    json_set_text(notes, "typed", typed);
    /* Format 1 had no choice of parts and no sampler, and ranked callgrind's costs as they came. */
    if (!json_at(notes, "parts"))
        json_object_update_new(notes, json_pack("{s:{s:b, s:b, s:b}, s:b}", "parts", "counts", 1,
                                                "heap", 1, "errors", 1, "is_unsettled", 1));
}

/* The perceptron's checker gave an array, an index and a kind of fault, and now gives words. */
static json_t *race_notes_of(arena_t *arena, const json_t *old, const char *dataset)
{
    json_t *const said = json_object();
    EACH (const char, key, ARGS("phase", "expected", "got", "max_error", "inputs", "outputs")) {
        if (json_is_number(json_at(old, key)))
            json_set_text(said, key, number_exact(json_get_number(old, key)).text);
        else
            json_object_set(said, key, json_at(old, key));
    }
    const char *const array = json_get_text(old, "array");
    const double index = json_get_number(old, "index");
    const double inputs = json_get_number(old, "inputs");
    const bool is_outside = g_str_equal(json_get_text(old, "fault"), "outside");
    if (!*dataset && inputs > 0)
        json_set_text(said, "setting",
                      arena_format(arena, "on a layer of %.0f inputs x %.0f outputs", inputs,
                                   json_get_number(old, "outputs")));
    if (!*array)
        return said;
    const char *element = arena_format(arena, "%s[%.0f]", array, index);
    if (is_outside)
        json_set_text(said, "outside", "yes");
    else if (g_str_equal(array, "weights"))
        element = arena_format(arena, "weights[neuron %.0f][input %.0f]", floor(index / inputs),
                               fmod(index, inputs));
    json_set_text(said, "element", element);
    if (!g_str_equal(json_get_text(old, "fault"), "differs"))
        json_set_text(said, "wrong",
                      arena_format(arena, "writes to %s, %s", element,
                                   is_outside ? "outside the array" : "which it must leave alone"));
    return said;
}

static void move_race_entry(const raw_t *raw, json_t *entry, size_t index)
{
    json_t *const stop = json_at(entry, "stop");
    const char *const stage = json_get_text(stop, "stage");
    const char *const dataset = json_get_text(stop, "dataset");
    if (!IS_ONE_OF(stage, "asan", "timing"))
        json_set_text(stop, "stage", g_str_equal(stage, "compile") ? "building" : "checking");
    json_set_text(stop, "case", dataset);
    json_object_set(stop, "asan_log", json_at(entry, "asan_log"));
    json_object_set_new(stop, "said", race_notes_of(raw->arena, json_at(stop, "said"), dataset));
    json_object_set(json_member(entry, "stops"), "0", stop);
    for (size_t w = 0; w < WORKLOAD_COUNT; w++) {
        const char *const name = arena_format(raw->arena, "e%zu-%s", index, workload_names[w]);
        json_t *const subject = subject_of(raw, name);
        if (!subject)
            continue;
        json_t *const rounds = json_at(subject, "timed", "rounds");
        json_object_set(rounds, "other_s", json_at(rounds, "load_sample_s"));
        json_object_del(json_at(subject, "timed", "output", "region"), "load_sample_s");
        set_failure(subject, "counts", json_at(entry, "count_problem"));
        set_failure(subject, "functions", json_at(entry, "sample_problem"));
        if (g_str_equal(json_get_text(entry, "sampled"), workload_names[w]))
            json_object_set_new(
                entry, "explained",
                json_pack("{s:s, s:s}", "subject", name, "size", workload_names[w]));
    }
}

/* `plab race` had one exercise, which its settings described, and kept its entries in a file. */
static void move_race(const raw_t *raw)
{
    g_autoptr(json_t) notes = raw_json(raw, "race.json", NULL);
    EACH (json_t, entry, json_at(notes, "entries"))
        move_race_entry(raw, entry, entry_index);
    json_t *const heat =
        json_pack("{s:s, s:b, s:b, s:f, s:[{s:f}]}", "exercise", "phases", "has_workloads", 1,
                  "has_seed", 1, "tolerance", config_number(raw->config, "race", "tolerance"),
                  "awards", "points", config_number(raw->config, "race", "right_points"));
    for (size_t w = 0; w < WORKLOAD_COUNT; w++)
        json_push(heat, "cases", json_pack("{s:s}", "name", workload_names[w]));
    g_autoptr(GArray) thresholds = config_numbers(raw->config, "race", "thresholds");
    EACH (const double, threshold, thresholds)
        json_push(heat, "awards",
                  json_pack("{s:i, s:f, s:f}", "kind", 1, "from", *threshold, "points",
                            config_number(raw->config, "race", "threshold_points")));
    json_object_set_new(notes, "heats", json_pack("[o]", heat));
    json_object_set(raw->measured, "notes", notes);
}

static void upgrade_format2(const raw_t *raw)
{
    move_failures(raw);
    move_command_notes(raw);
    if (g_str_equal(raw->study, "lab_programs"))
        move_program_notes(raw);
    if (g_str_equal(raw->study, "program"))
        move_program_runs(raw);
    if (g_str_equal(raw->study, "race"))
        move_race(raw);
}

bool raw_upgrade(const raw_t *raw)
{
    const double format = json_get_number(raw->record, "format_version");
    if (isnan(format))
        upgrade_format1(raw);
    if (!(format > 2))
        upgrade_format2(raw);
    return !*raw->damage;
}

static const struct {
    double last_format; /* that worked it out the earlier way */
    const char *table;
    const char *column;
} revised[] = {
    /* Each was a ratio of two medians, or followed from one, and is the median of the ratios. */
    {1, "performance_equation", "actual_speedup"},
    {1, "performance_equation", "accuracy_pct"},
    {1, "gprof_overhead", "time_ratio"},
    {1, "scaling", "relative_time"},
    {1, "scaling", "time_over_estimate"},
    {1, "scaling_evidence", "relative_time"},
    {1, "scaling_evidence", "padded_relative_time"},
    /* These ignored an interval: the time's, and the factor's. */
    {1, "scaling", "outlier"},
    {1, "amdahl_experiment", "predicted_low"},
    {1, "amdahl_experiment", "predicted_high"},
};

bool upgrade_is_revised(double format, const char *table, const char *column)
{
    for (size_t i = 0; i < G_N_ELEMENTS(revised); i++) {
        if (format <= revised[i].last_format && g_str_equal(revised[i].table, table) &&
            g_str_equal(revised[i].column, column))
            return true;
    }
    return false;
}

bool upgrade_may_lack(double format, const char *table, const char *column)
{
    return format < RESULTS_FORMAT_VERSION && !upgrade_is_revised(format, table, column);
}

/* A profile and a race share these two, and release 2.0.0 labelled the rows of only the first. */
bool upgrade_has_stray_data(double format, const char *table)
{
    return format <= 3 && IS_ONE_OF(table, "program_limits", "cycle_stack");
}
