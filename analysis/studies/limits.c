#include "analysis/studies/limits.h"

static table_t *table_named(report_t *report, const char *name)
{
    table_t *const table = (table_t *)report_find_table(report, name);
    return table ? table : report_add_table(report, name);
}

void limits_put_row(table_t *table, const hot_loop_t *loop, const char *subject)
{
    TABLE_ROW(table, SOURCE_MODELLED | (isnan(loop->time_pct) ? 0 : SOURCE_SAMPLED),
              PUT("function", loop->function), PUT("file", loop->file), PUT("line", loop->line),
              PUT("time_pct", loop->time_pct), PUT("limit", limit_names[loop->limit]),
              PUT("detail", loop->detail), PUT("cpi", loop->cpi),
              PUT("modelled_cpi", loop->modelled_cpi),
              PUT("unexplained_pct", loop->unexplained_pct), PUT("max_speedup", loop->max_speedup),
              PUT("iteration_instructions", loop->iteration_instructions),
              PUT("iteration_cycles", loop->iteration_cycles), PUT("peak_pct", loop->peak_pct),
              PUT("subject", subject));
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
        section_text(section, "%s", phrase_message(text->str));
}

static void plot_points(section_t *section, const char *name, const hot_loop_t *loop,
                        const json_t *points, source_t source, const char *caption)
{
    table_t *const table = report_add_table(section->report, name);
    EACH (const json_t, point, points)
        TABLE_ROW(table, source, PUT("function", loop->function),
                  PUT(table->columns[1].name, json_as_number(json_array_get(point, 0))),
                  PUT(table->columns[2].name, json_as_number(json_array_get(point, 1))));
    SECTION_PLOT(section, table, caption);
}

/* Of the hottest loop of a report that waits for memory. */
static void draw_memory(section_t *section, const hot_loop_t *loop)
{
    if (json_array_size(loop->addresses) < 2 || json_array_size(loop->miss_curve) < 2 ||
        report_find_table(section->report, "loop_addresses"))
        return;
    plot_points(section, "loop_addresses", loop, loop->addresses, SOURCE_COUNTED,
                "The addresses of the access that costs most, against time");
    plot_points(section, "loop_misses", loop, loop->miss_curve, SOURCE_SIMULATED,
                "The loop's misses against the size of the cache");
}

void limits_present(section_t *section, const diagnosis_t *diagnosis, const char *subject)
{
    report_t *const report = section->report;
    g_autofree char *answer = diagnosis_answer(diagnosis);
    section_paragraph(section, diagnosis->declined ? BLOCK_WARNING : BLOCK_ANSWER, "%s",
                      phrase_message(answer));
    if (diagnosis->declined)
        return;
    table_t *const limits = table_named(report, "program_limits");
    table_t *const stack = table_named(report, "cycle_stack");
    const size_t first = table_rows(limits);
    section_rows(section, limits, first, diagnosis->loop_count);
    EACH (const char, note, diagnosis->notes)
        section_warning(section, "%s", phrase_message(note));
    SECTION_PLOT(section, stack, "What each limit costs each hot loop", .script = "cycle_stack",
                 .name = first ? phrase("cycle_stack_%zu", first) : NULL,
                 .argument = phrase("%zu %zu", first, diagnosis->loop_count));
    EACH (const hot_loop_t, loop, FIRST_ROWS(diagnosis->loops, diagnosis->loop_count)) {
        limits_put_row(limits, loop, subject);
        for (limit_t limit = 0; limit < LIMIT_SHARES; limit++) {
            table_copy_row(stack, limits, first + loop_index);
            TABLE_SET(stack, PUT("limit", limit_names[limit]),
                      PUT("share_pct", loop->share_pct[limit]));
        }
        explain(section, loop, loop_index > 0);
        draw_memory(section, loop);
    }
}
