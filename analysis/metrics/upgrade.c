#include "analysis/metrics/upgrade.h"

#include "analysis/core/command_line.h"

#include <math.h>

#include "analysis/core/process.h"
#include "analysis/core/results.h"
#include "analysis/core/subject.h"
#include "analysis/formats/outputs.h"
#include "common/number.h"
#include "common/text.h"

/* A subject's one `failure` was always that of its timing. */
static void move_failures(const raw_t *raw)
{
    const char *name;
    json_t *subject;
    json_object_foreach (json_object_get(raw->measured, "subjects"), name, subject) {
        json_t *const failure = json_object_get(subject, "failure");
        if (json_is_string(failure))
            json_object_set(json_member(subject, "failures"), "time", failure);
    }
}

/* Each command's output was kept as a checksum and its start, and compared when rendering. */
static void judge_output(json_t *timed, const json_t *first_timed)
{
    const json_t *const own = json_object_get(timed, "output");
    const json_t *const first = json_object_get(first_timed, "output");
    json_t *const findings = json_member(timed, "stdout");
    const double bytes = json_get_number(own, "stdout_bytes");
    json_object_set_new(findings, "has_lines", json_boolean(bytes > 0));
    if (bytes > (double)(PROCESS_OUTPUT_LIMIT - MIB))
        json_object_set_new(findings, "is_cut", json_true());
    if (json_is_true(json_object_get(own, "stdout_varies")))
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

static json_t *subject_of(const raw_t *raw, const char *name)
{
    return json_object_get(json_object_get(raw->measured, "subjects"), name);
}

/* What is now in a command's own entry stood in the notes, which did not name its subject. */
static void move_command_notes(const raw_t *raw)
{
    const json_t *const notes = json_object_get(raw->measured, "notes");
    size_t index;
    json_t *note;
    json_array_foreach (json_object_get(notes, "commands"), index, note) {
        const char *const name = arena_format(raw->arena, "command-%zu", index + 1);
        json_t *const subject = subject_of(raw, name);
        json_t *const timed = json_object_get(subject, "timed");
        json_object_set_new(note, "subject", json_text(name));
        if (!json_is_object(timed))
            continue;
        json_object_set(timed, "load", json_object_get(notes, "load"));
        json_object_set(subject, "peak_bytes", json_object_get(note, "peak_bytes"));
        json_object_update(json_member(subject, "failures"), json_object_get(note, "problems"));
        if (json_object_get(note, "simulation_s") && !json_object_get(subject, "perf"))
            json_object_set_new(json_member(subject, "failures"), "counts",
                                json_text("callgrind would have taken too long"));
        judge_output(timed, json_object_get(subject_of(raw, "command-1"), "timed"));
    }
}

/* A lab's runs had no `value`, and only the program had a load. */
static void move_program_notes(const raw_t *raw)
{
    const json_t *const notes = json_object_get(raw->measured, "notes");
    size_t p, r;
    json_t *program, *run;
    json_array_foreach (json_object_get(notes, "programs"), p, program) {
        json_array_foreach (json_object_get(program, "runs"), r, run)
            json_object_set(run, "value", json_object_get(run, "size"));
        json_array_foreach (json_object_get(program, "thread_runs"), r, run) {
            json_object_set(run, "value", json_object_get(run, "threads"));
            json_object_set(
                json_object_get(subject_of(raw, json_get_text(run, "subject")), "timed"), "load",
                json_object_get(program, "load"));
        }
    }
}

/* From format 2 to 3, in order. raw->measured may hold anything at all. */
/* `plab profile` kept its notes, its runs and their problems in a file of their own. */
static void move_program_runs(const raw_t *raw)
{
    g_autoptr(json_t) notes = raw_json(raw, "runs.json", NULL);
    if (!json_is_object(notes))
        return;
    json_object_set(raw->measured, "notes", notes);
    json_t *const entry = json_member(json_member(raw->measured, "subjects"), "program");
    const char *name;
    json_t *run;
    json_object_foreach (json_object_get(notes, "runs"), name, run) {
        json_object_set(json_member(entry, "runs"), name, run);
        json_object_set(json_member(entry, "failures"), name, json_object_get(run, "problem"));
    }
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    const json_t *const command = json_object_get(notes, "command");
    for (size_t i = 0; i < json_array_size(command); i++)
        g_ptr_array_add(words, (void *)json_string_value(json_array_get(command, i)));
    g_ptr_array_add(words, NULL);
    g_autofree char *typed = command_line_join((const char *const *)words->pdata);
    json_object_set_new(notes, "typed", json_text(typed));
    /* Format 1 had no choice of parts and no sampler, and ranked callgrind's costs as they came. */
    if (!json_object_get(notes, "parts"))
        json_object_update_new(notes, json_pack("{s:{s:b, s:b, s:b}, s:b}", "parts", "counts", 1,
                                                "heap", 1, "errors", 1, "is_unsettled", 1));
}

/* The perceptron's checker gave an array, an index and a kind of fault, and now says it in words.
 */
static json_t *race_notes_of(const json_t *old, const char *dataset)
{
    json_t *const said = json_object();
    const char *const keys[] = {"phase", "expected", "got", "max_error", "inputs", "outputs"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        json_t *const value = json_object_get(old, keys[i]);
        json_object_set_new(said, keys[i],
                            json_is_number(value)
                                ? json_string(number_exact(json_number_value(value)).text)
                                : json_incref(value));
    }
    const char *const array = json_get_text(old, "array");
    const char *const fault = json_get_text(old, "fault");
    const double index = json_get_number(old, "index");
    const double inputs = json_get_number(old, "inputs");
    const bool is_outside = g_str_equal(fault, "outside");
    if (!*dataset && inputs > 0)
        json_object_set_new(said, "setting",
                            json_sprintf("on a layer of %.0f inputs x %.0f outputs", inputs,
                                         json_get_number(old, "outputs")));
    if (!*array)
        return said;
    json_object_set_new(said, "element",
                        g_str_equal(array, "weights") && !is_outside
                            ? json_sprintf("weights[neuron %.0f][input %.0f]",
                                           floor(index / inputs), fmod(index, inputs))
                            : json_sprintf("%s[%.0f]", array, index));
    if (is_outside)
        json_object_set_new(said, "outside", json_string("yes"));
    if (!g_str_equal(fault, "differs"))
        json_object_set_new(
            said, "wrong",
            json_sprintf("writes to %s, %s", json_get_text(said, "element"),
                         is_outside ? "outside the array" : "which it must leave alone"));
    return said;
}

static void move_race_entry(const raw_t *raw, json_t *entry, size_t index)
{
    json_t *const stop = json_object_get(entry, "stop");
    const char *const stage = json_get_text(stop, "stage");
    const char *const dataset = json_get_text(stop, "dataset");
    const bool is_same = g_str_equal(stage, "asan") || g_str_equal(stage, "timing");
    json_object_set(stop, "asan_log", json_object_get(entry, "asan_log"));
    json_object_update_new(stop, json_pack("{s:s, s:s, s:o}", "stage",
                                           is_same                         ? stage
                                           : g_str_equal(stage, "compile") ? "building"
                                                                           : "checking",
                                           "case", dataset, "said",
                                           race_notes_of(json_object_get(stop, "said"), dataset)));
    json_object_set(json_member(entry, "stops"), "0", stop);
    for (size_t w = 0; w < WORKLOAD_COUNT; w++) {
        g_autofree char *name = g_strdup_printf("e%zu-%s", index, workload_names[w]);
        json_t *const subject = json_object_get(json_object_get(raw->measured, "subjects"), name);
        json_t *const rounds = json_object_get(json_object_get(subject, "timed"), "rounds");
        json_object_set(rounds, "other_s", json_object_get(rounds, "load_sample_s"));
        json_object_del(
            json_object_get(json_object_get(json_object_get(subject, "timed"), "output"), "region"),
            "load_sample_s");
        if (!subject)
            continue;
        json_object_set(json_member(subject, "failures"), "counts",
                        json_object_get(entry, "count_problem"));
        json_object_set(json_member(subject, "failures"), "functions",
                        json_object_get(entry, "sample_problem"));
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
    const json_t *const entries = json_object_get(notes, "entries");
    for (size_t i = 0; i < json_array_size(entries); i++)
        move_race_entry(raw, json_array_get(entries, i), i);
    json_t *const cases = json_array();
    for (size_t w = 0; w < WORKLOAD_COUNT; w++)
        json_array_append_new(cases, json_pack("{s:s}", "name", workload_names[w]));
    json_t *const awards =
        json_pack("[{s:f}]", "points", config_number(raw->config, "race", "right_points"));
    g_autoptr(GArray) thresholds = config_numbers(raw->config, "race", "thresholds");
    EACH (const double, threshold, thresholds)
        json_array_append_new(awards,
                              json_pack("{s:i, s:f, s:f}", "kind", 1, "from", *threshold, "points",
                                        config_number(raw->config, "race", "threshold_points")));
    json_object_set_new(notes, "heats",
                        json_pack("[{s:s, s:b, s:b, s:f, s:o, s:o}]", "exercise", "phases",
                                  "has_workloads", 1, "has_seed", 1, "tolerance",
                                  config_number(raw->config, "race", "tolerance"), "cases", cases,
                                  "awards", awards));
    json_object_set(raw->measured, "notes", notes);
}

static const struct {
    const char *study; /* NULL: every one */
    void (*upgrade)(const raw_t *raw);
} from_format2[] = {
    {NULL, move_failures},
    {NULL, move_command_notes},
    {"lab_programs", move_program_notes},
    {"program", move_program_runs},
    {"race", move_race},
};

bool raw_upgrade(const raw_t *raw, GError **error)
{
    const double format = json_get_number(raw->record, "format_version");
    if (isnan(format) && !upgrade_format1(raw, error))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(from_format2) && !(format > 2); i++) {
        if (!from_format2[i].study || g_str_equal(from_format2[i].study, raw->study))
            from_format2[i].upgrade(raw);
    }
    return true;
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
