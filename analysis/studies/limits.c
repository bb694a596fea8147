#include "analysis/studies/limits.h"

#include <math.h>

static table_t *table_named(report_t *report, const char *name)
{
    table_t *const table = (table_t *)report_find_table(report, name);
    return table ? table : report_add_table(report, name);
}

static source_t source_of(const hot_loop_t *loop)
{
    return SOURCE_MODELLED | (isnan(loop->time_pct) ? 0 : SOURCE_SAMPLED);
}

void limits_put_row(table_t *table, const hot_loop_t *loop, const char *subject)
{
    TABLE_ROW(table, source_of(loop), PUT("function", loop->function), PUT("file", loop->file),
              PUT("line", loop->line), PUT("time_pct", loop->time_pct),
              PUT("limit", limit_names[loop->limit]), PUT("detail", loop->detail),
              PUT("cpi", loop->cpi), PUT("modelled_cpi", loop->modelled_cpi),
              PUT("unexplained_pct", loop->unexplained_pct), PUT("max_speedup", loop->max_speedup),
              PUT("iteration_instructions", loop->iteration_instructions),
              PUT("iteration_cycles", loop->iteration_cycles), PUT("peak_pct", loop->peak_pct),
              PUT("subject", subject));
}

/* The rows of those two tables, and nothing on the page. */
static void limits_tabulate(report_t *report, const diagnosis_t *diagnosis, const char *subject)
{
    for (size_t i = 0; i < diagnosis->loop_count; i++) {
        const hot_loop_t *const loop = &diagnosis->loops[i];
        limits_put_row(table_named(report, "program_limits"), loop, subject);
        for (limit_t limit = 0; limit < LIMIT_SHARES; limit++)
            TABLE_ROW(table_named(report, "cycle_stack"), source_of(loop),
                      PUT("function", loop->function), PUT("line", loop->line),
                      PUT("limit", limit_names[limit]), PUT("share_pct", loop->share_pct[limit]),
                      PUT("time_pct", loop->time_pct), PUT("subject", subject));
    }
}

static void explain(section_t *section, const hot_loop_t *loop, bool with_finding)
{
    GString *const text = arena_string(section->report->arena);
    if (with_finding)
        g_string_append(text, arena_take(section->report->arena, hot_loop_finding(loop)));
    if (loop->iteration_cycles > 0.0)
        list_append(text, " ",
                    "An iteration takes %.1f instructions and %.1f cycles, which is %.0f%% of this "
                    "CPU's peak rate.",
                    loop->iteration_instructions, loop->iteration_cycles, loop->peak_pct);
    if (loop->limit <= LIMIT_SYSTEM && loop->limit != LIMIT_INSTRUCTIONS &&
        isfinite(loop->max_speedup))
        list_append(text, " ",
                    "With these instructions and without that limit, it would be at most %.1f "
                    "times as fast.",
                    loop->max_speedup);
    if (text->len)
        section_text(section, "%s", report_message(section->report, text->str));
}

static const table_t *points_table(report_t *report, const char *name, const hot_loop_t *loop,
                                   const json_t *points, source_t source)
{
    table_t *const table = report_add_table(report, name);
    for (size_t i = 0; i < json_array_size(points); i++) {
        const json_t *const point = json_array_get(points, i);
        TABLE_ROW(table, source, PUT("function", loop->function),
                  PUT(table->columns[1].name, json_number_value(json_array_get(point, 0))),
                  PUT(table->columns[2].name, json_number_value(json_array_get(point, 1))));
    }
    return table;
}

/* Of the hottest loop of a report that waits for memory. */
static void draw_memory(section_t *section, const hot_loop_t *loop)
{
    report_t *const report = section->report;
    if (json_array_size(loop->addresses) < 2 || json_array_size(loop->miss_curve) < 2 ||
        report_find_table(report, "loop_addresses"))
        return;
    section_plot(section,
                 (plot_t){.name = "loop_addresses",
                          .table = points_table(report, "loop_addresses", loop, loop->addresses,
                                                SOURCE_COUNTED),
                          .caption = "The addresses of the access that costs most, against time"});
    section_plot(section, (plot_t){.name = "loop_misses",
                                   .table = points_table(report, "loop_misses", loop,
                                                         loop->miss_curve, SOURCE_SIMULATED),
                                   .caption = "The loop's misses against the size of the cache"});
}

void limits_present(section_t *section, const diagnosis_t *diagnosis, const char *subject)
{
    report_t *const report = section->report;
    g_autofree char *answer = diagnosis_answer(diagnosis);
    section_paragraph(section, diagnosis->declined ? BLOCK_WARNING : BLOCK_ANSWER, "%s",
                      report_message(report, answer));
    if (diagnosis->declined)
        return;
    limits_tabulate(report, diagnosis, subject);
    const table_t *const limits = report_find_table(report, "program_limits");
    const size_t first = table_rows(limits) - diagnosis->loop_count;
    section_rows(section, limits, first, diagnosis->loop_count);
    EACH (const char, note, diagnosis->notes)
        section_warning(section, "%s", report_message(report, note));
    section_plot(
        section,
        (plot_t){.name = first ? report_format(report, "cycle_stack_%zu", first) : "cycle_stack",
                 .script = "cycle_stack",
                 .table = report_find_table(report, "cycle_stack"),
                 .argument = report_format(report, "%zu %zu", first, diagnosis->loop_count),
                 .caption = "What each limit costs each hot loop"});
    for (size_t i = 0; i < diagnosis->loop_count; i++) {
        explain(section, &diagnosis->loops[i], i > 0);
        draw_memory(section, &diagnosis->loops[i]);
    }
}
