#include "analysis/metrics/upgrade.h"

#include "analysis/core/command_line.h"

#include <math.h>

#include "analysis/core/process.h"
#include "analysis/core/results.h"
#include "analysis/formats/outputs.h"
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

static const struct {
    const char *study; /* NULL: every one */
    void (*upgrade)(const raw_t *raw);
} from_format2[] = {
    {NULL, move_failures},
    {NULL, move_command_notes},
    {"lab_programs", move_program_notes},
    {"program", move_program_runs},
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
