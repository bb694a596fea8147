/* A lab's own programs, as the tables that labs/tables.ini lists. The questions are the lab's. */
#include <math.h>
#include <string.h>

#include "analysis/core/pattern.h"
#include "analysis/lab/lab_study.h"
#include "analysis/metrics/formulas.h"
#include "analysis/metrics/scale_fit.h"
#include "analysis/metrics/speed_verdict.h"
#include "analysis/report/method.h"
#include "analysis/report/profile_view.h"

enum {
    PROFILE_ROW_LIMIT = 30
};

typedef struct {
    const char *subject;
    const char *variant;
    double size; /* NAN if the program has no sizes */
    double threads;
    const measurement_t *measurement; /* NULL if it was only profiled */
    series_t elapsed_s;
} run_t;

typedef struct {
    const raw_t *raw;
    section_t *section;
    const json_t *notes;
    run_t *runs;
    size_t count;
} program_t;

/* clang-format off */
#define VARIANT {"variant", "Variant", SHOW_TEXT}
#define SIZE {"size", "Size", SHOW_COUNT}
#define TIME {"time_s", "Time (s)", SHOW_NUMBER}
#define INTERVAL(low, high) {low, "95% from", SHOW_NUMBER}, {high, "to", SHOW_NUMBER}
#define ADD_TABLE(program, name, columns) add_table(program, name, columns, G_N_ELEMENTS(columns))
/* clang-format on */

static table_t *add_table(const program_t *program, const char *name, const column_t *columns,
                          size_t count)
{
    report_t *const report = program->section->report;
    table_t *const table = report_table(
        report, report_format(report, "%s_%s", json_get_text(program->notes, "name"), name),
        columns, count);
    section_text(program->section, "%s:", report_code(report, table->name));
    section_table(program->section, table);
    return table;
}

static cell_t bound(figure_t figure, double end)
{
    return NUMBER(figure_has_interval(figure) ? end : NAN);
}

static bool is_same_size(const run_t *one, const run_t *other)
{
    return one->size == other->size || (isnan(one->size) && isnan(other->size));
}

static void add_times(const program_t *program, const char *name)
{
    static const column_t columns[] = {VARIANT,
                                       SIZE,
                                       TIME,
                                       INTERVAL("ci_low_s", "ci_high_s"),
                                       {"cpu_s", "CPU time (s)", SHOW_NUMBER}};
    table_t *const table = ADD_TABLE(program, name, columns);
    for (const run_t *run = program->runs; run < program->runs + program->count; run++) {
        const figure_t time = series_median(run->elapsed_s);
        TABLE_ADD(table, SOURCE_TIMED, TEXT(run->variant), NUMBER(run->size), NUMBER(time.value),
                  bound(time, time.low), bound(time, time.high),
                  NUMBER(series_median(measurement_series(run->measurement, "cpu_s")).value));
    }
}

static bool present_times(const program_t *program, GError **error G_GNUC_UNUSED)
{
    add_times(program, "times");
    section_text(program->section, "Each time is of the whole command, and is %s.",
                 method_rounds(program->section->report, program->runs->elapsed_s.count));
    return true;
}

static bool present_counts(const program_t *program, GError **error G_GNUC_UNUSED)
{
    static const column_t columns[] = {
        VARIANT,
        SIZE,
        {"instructions", "Instructions", SHOW_COUNT},
        {"cycles", "Cycles", SHOW_COUNT},
        {"l1_accesses", "L1 accesses", SHOW_COUNT},
        {"l1_misses", "L1 misses", SHOW_COUNT},
        {"l1_miss_pct", "L1 misses (%)", SHOW_NUMBER},
        {"branches", "Branches", SHOW_COUNT},
        {"mispredictions", "Mispredictions", SHOW_COUNT},
    };
    table_t *const table = ADD_TABLE(program, "counts", columns);
    for (const run_t *run = program->runs; run < program->runs + program->count; run++) {
        const counts_t *const counts = &run->measurement->counts;
        TABLE_ADD(table, counts_source(counts), TEXT(run->variant), NUMBER(run->size),
                  NUMBER(counts->instructions), NUMBER(round(counts->cycles)),
                  NUMBER(counts->accesses), NUMBER(counts->l1_misses),
                  NUMBER(percent(counts->l1_misses, counts->accesses)), NUMBER(counts->branches),
                  NUMBER(counts->mispredictions));
    }
    method_counts(program->section, program->runs->measurement);
    return true;
}

static bool present_profile(const program_t *program, GError **error)
{
    report_t *const report = program->section->report;
    table_t *const table = report_add_table_as(
        report, "lab_profile",
        report_format(report, "%s_profile", json_get_text(program->notes, "name")));
    section_text(program->section, "%s:", report_code(report, table->name));
    section_table(program->section, table);
    for (const run_t *run = program->runs; run < program->runs + program->count; run++) {
        const profile_t *const profile = profile_sampled(program->raw, run->subject, NULL, error);
        if (!profile)
            return false;
        EACH (const profile_row_t, row, profile->rows[BY_FUNCTION]) {
            if (row_index == PROFILE_ROW_LIMIT)
                break;
            profile_put_row(table, profile, row);
            TABLE_SET(table, PUT("variant", run->variant), PUT("size", run->size));
        }
    }
    return true;
}

static bool present_comparison(const program_t *program, GError **error G_GNUC_UNUSED)
{
    static const column_t columns[] = {VARIANT,
                                       SIZE,
                                       {"verdict", "Verdict", SHOW_TEXT},
                                       {"speedup", "Speedup", SHOW_NUMBER},
                                       INTERVAL("ci_low", "ci_high"),
                                       TIME};
    table_t *const table = ADD_TABLE(program, "comparison", columns);
    for (const run_t *run = program->runs; run < program->runs + program->count; run++) {
        const run_t *baseline = program->runs;
        while (!is_same_size(baseline, run))
            baseline++;
        const figure_t gain = series_speedup(baseline->elapsed_s, run->elapsed_s);
        const speed_verdict_t verdict =
            speed_verdict((speed_evidence_t){.is_baseline = run == baseline, .speedup = gain});
        TABLE_ADD(table, SOURCE_TIMED, TEXT(run->variant), NUMBER(run->size),
                  TEXT(speed_verdict_names[verdict]), NUMBER(gain.value), bound(gain, gain.low),
                  bound(gain, gain.high), NUMBER(series_median(run->elapsed_s).value));
    }
    return true;
}

/* The runs of one variant stand together, as do the thread counts of one size. */
static size_t gather_points(const program_t *program, size_t first, scale_point_t *points)
{
    const run_t *const runs = program->runs + first;
    size_t count = 0;
    for (; first + count < program->count; count++) {
        const run_t *const run = &runs[count];
        if (strcmp(run->variant, runs->variant) != 0 ||
            (run->threads > 0 && !is_same_size(run, runs)))
            break;
        points[count] =
            (scale_point_t){run->threads > 0 ? run->threads : run->size, run->elapsed_s};
    }
    return count;
}

static bool present_growth(const program_t *program, GError **error G_GNUC_UNUSED)
{
    static const column_t columns[] = {VARIANT,
                                       {"law", "Law", SHOW_TEXT},
                                       {"exponent", "Exponent", SHOW_NUMBER},
                                       INTERVAL("ci_low", "ci_high")};
    add_times(program, "growth");
    table_t *const table = ADD_TABLE(program, "growth_fit", columns);
    scale_point_t points[LAB_RUN_LIMIT];
    for (size_t first = 0, count; first < program->count; first += count) {
        count = gather_points(program, first, points);
        const growth_t growth = scale_fit_growth(points, count);
        g_autofree char *law = growth_law_text(&growth);
        TABLE_ADD(table, SOURCE_TIMED, TEXT(program->runs[first].variant), TEXT(law),
                  NUMBER(growth.exponent.value), NUMBER(growth.exponent.low),
                  NUMBER(growth.exponent.high));
    }
    return true;
}

static bool present_threads(const program_t *program, GError **error G_GNUC_UNUSED)
{
    static const column_t each[] = {VARIANT,
                                    SIZE,
                                    {"threads", "Threads", SHOW_COUNT},
                                    TIME,
                                    {"speedup", "Speedup", SHOW_NUMBER}};
    static const column_t fitted[] = {VARIANT,
                                      SIZE,
                                      {"serial_pct", "Serial (%)", SHOW_NUMBER},
                                      INTERVAL("ci_low_pct", "ci_high_pct")};
    table_t *const scaling = ADD_TABLE(program, "thread_scaling", each);
    table_t *const fit = ADD_TABLE(program, "thread_fit", fitted);
    const double free_cores =
        json_get_number(json_object_get(program->notes, "load"), "free_cores");
    double most_threads = 0;
    scale_point_t points[LAB_RUN_LIMIT];
    for (size_t first = 0, count; first < program->count; first += count) {
        count = gather_points(program, first, points);
        const run_t *const one = &program->runs[first];
        for (const run_t *run = one; run < one + count; run++) {
            TABLE_ADD(scaling, SOURCE_TIMED, TEXT(run->variant), NUMBER(run->size),
                      NUMBER(run->threads), NUMBER(series_median(run->elapsed_s).value),
                      NUMBER(series_speedup(one->elapsed_s, run->elapsed_s).value));
            most_threads = fmax(most_threads, run->threads);
        }
        const figure_t serial = figure_times(scale_fit_serial(points, count, free_cores), 100);
        TABLE_ADD(fit, SOURCE_TIMED, TEXT(one->variant), NUMBER(one->size), NUMBER(serial.value),
                  bound(serial, serial.low), bound(serial, serial.high));
    }
    if (most_threads > free_cores)
        section_warning(program->section,
                        "Free cores: %s. More threads than that say nothing about the program, and "
                        "are left out of the fit; measure again on an idle machine with more.",
                        number_exact(free_cores).text);
    return true;
}

static const struct {
    const char *measure;
    const char *runs;
    bool is_timed;
    bool (*present)(const program_t *program, GError **error);
} presenters[] = {
    {"time", "runs", .is_timed = true, present_times},
    {"count", "runs", .is_timed = true, present_counts},
    {"profile", "runs", .is_timed = false, present_profile},
    {"compare", "runs", .is_timed = true, present_comparison},
    {"scale", "runs", .is_timed = true, present_growth},
    {"threads", "thread_runs", .is_timed = true, present_threads},
};

static bool load_runs(program_t *program, const json_t *runs, bool is_timed, GError **error)
{
    program->count = json_array_size(runs);
    if (program->count == 0 || program->count > LAB_RUN_LIMIT)
        return fail_input(error, "a program has no runs, or over %d", LAB_RUN_LIMIT);
    for (size_t i = 0; i < program->count; i++) {
        const json_t *const entry = json_array_get(runs, i);
        run_t *const run = &program->runs[i];
        *run = (run_t){.subject = json_get_text(entry, "subject"),
                       .variant = json_get_text(entry, "variant"),
                       .size = json_get_number(entry, "size"),
                       .threads = json_get_number(entry, "threads")};
        if (!is_timed)
            continue;
        run->measurement = measurement_load(program->raw, error, "%s", run->subject);
        if (!run->measurement)
            return false;
        run->elapsed_s = measurement_series(run->measurement, "elapsed_s");
    }
    return true;
}

static bool render_program(const raw_t *raw, report_t *report, const json_t *notes, GError **error)
{
    /* It becomes part of a file's name. */
    static pattern_t plain = {.source = "^[a-z][a-z0-9_]{0,39}\\z"};
    const char *const name = json_get_text(notes, "name");
    if (!pattern_matches(&plain, name))
        return fail_input(error, "a program has no proper name");
    run_t runs[LAB_RUN_LIMIT];
    program_t program = {
        raw,
        report_section(report, "",
                       report_format(report, "The program %s", report_escape(report, name))),
        notes, runs, 0};
    section_headline(program.section, "Measured for the lab's own questions.");
    for (size_t i = 0; i < G_N_ELEMENTS(presenters); i++) {
        if (!json_is_true(
                json_object_get(json_object_get(notes, "measures"), presenters[i].measure)))
            continue;
        if (!load_runs(&program, json_object_get(notes, presenters[i].runs), presenters[i].is_timed,
                       error) ||
            !presenters[i].present(&program, error))
            return false;
    }
    return true;
}

static bool render(const raw_t *raw, report_t *report, GError **error)
{
    const json_t *const programs = json_object_get(measured_notes(raw), "programs");
    if (json_array_size(programs) > LAB_PROGRAM_LIMIT)
        return fail_input(error, "it is over the limit of %d programs", LAB_PROGRAM_LIMIT);
    for (size_t i = 0; i < json_array_size(programs); i++) {
        if (!render_program(raw, report, json_array_get(programs, i), error))
            return false;
    }
    return true;
}

const study_t study_lab_programs = {
    .name = "lab_programs",
    .question = "",
    .title = "The lab's own programs",
    .group = STUDY_COMMAND,
    .render = render,
};
