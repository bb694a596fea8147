#include "analysis/cli/timing.h"

#include <stdint.h>
#include <stdio.h>

#include "analysis/measure/pipeline.h"
#include "analysis/report/terminal.h"

void timing_options_clear(timing_options_t *options)
{
    g_free(options->out);
    g_free(options->input);
    g_free(options->config);
    g_free(options->time_limit);
    g_free(options->timeout);
    g_free(options->warm_ups);
}

bool timing_set(config_t *config, const char *option, const char *group, const char *key,
                const char *value, GError **error)
{
    if (!value || config_set(config, group, key, value, error))
        return true;
    g_prefix_error(error, "%s: ", option);
    return false;
}

config_t *timing_config(const timing_options_t *options, GError **error)
{
    g_autoptr(config_t) config = config_load(options->config, error);
    if (!config ||
        !timing_set(config, "--time-limit", "compare", "limit_s", options->time_limit, error) ||
        !timing_set(config, "--timeout", "limits", "timeout_s", options->timeout, error) ||
        !timing_set(config, "--warm-ups", "compare", "warm_ups", options->warm_ups, error))
        return NULL;
    return g_steal_pointer(&config);
}

/* Explanations, pictures and parts of a longer table are for the page. */
static void print_section(const section_t *section)
{
    for (guint i = 0; i < section->blocks->len; i++) {
        const block_t *const block = &g_array_index(section->blocks, block_t, i);
        if (block->kind == BLOCK_TABLE && block->row_count == SIZE_MAX) {
            putchar('\n');
            cli_print_table(block->table, false);
            putchar('\n');
        } else if (block->kind == BLOCK_ANSWER || block->kind == BLOCK_WARNING) {
            g_autofree char *text = terminal_from_markdown(block->text);
            printf("%s%s\n", block->kind == BLOCK_WARNING ? "Note: " : "", text);
        }
    }
}

report_t *timing_run(const timing_options_t *options, const study_t *study,
                     const collector_options_t *collecting, GError **error)
{
    const char *const out_dir = options->out ? options->out : "results";
    g_autoptr(GPtrArray) studies = g_ptr_array_new();
    g_ptr_array_add(studies, (void *)study);
    if (!pipeline_run(out_dir, studies, collecting, error))
        return NULL;
    report_t *const report = studies_render(out_dir, error);
    if (!report)
        return NULL;
    cli_progress_end();
    for (guint i = 0; i < report->sections->len; i++) {
        const section_t *const section = report->sections->pdata[i];
        if (g_str_equal(section->study, study->name))
            print_section(section);
    }
    putchar('\n');
    cli_print_results(out_dir);
    return report;
}

bool timing_found(const report_t *report, const char *table, const char *column, const char *text)
{
    const table_t *const found = report_find_table(report, table);
    for (size_t row = 0; found && row < table_rows(found); row++) {
        if (g_str_equal(table_text(found, row, column), text))
            return true;
    }
    return false;
}
