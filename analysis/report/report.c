#include "analysis/report/report.h"

#include <stdint.h>
#include <string.h>

#include "analysis/report/writers.h"

static void table_release(void *table)
{
    table_free(table);
}

report_t *report_new(void)
{
    arena_t *const arena = arena_new();
    report_t *const report = ARENA_NEW(arena, report_t, 1);
    const GDestroyNotify unref = (GDestroyNotify)g_hash_table_unref;
    *report = (report_t){
        .arena = arena,
        .sections = arena_pointers(arena),
        .tables = arena_pointers(arena),
        .files = arena_keep(arena, g_hash_table_new(g_str_hash, g_str_equal), unref),
        .damage = arena_keep(arena, g_hash_table_new(g_str_hash, g_str_equal), unref),
        .alerts = arena_pointers(arena),
        .disturbed = arena_pointers(arena),
    };
    return report;
}

void report_free(report_t *report)
{
    if (report)
        arena_free(report->arena);
}

static char *kept(report_t *report, const char *text)
{
    return arena_take(report->arena, g_strdup(text));
}

section_t *report_section(report_t *report, const char *question, const char *title)
{
    section_t *const section = ARENA_NEW(report->arena, section_t, 1);
    *section = (section_t){
        .report = report,
        .study = report->study,
        .question = kept(report, question ? question : ""),
        .title = kept(report, title),
        .blocks = arena_array(report->arena, sizeof(block_t)),
    };
    g_ptr_array_add(report->sections, section);
    return section;
}

table_t *report_add_table(report_t *report, const char *declaration)
{
    return report_add_table_as(report, declaration, declaration);
}

table_t *report_add_table_as(report_t *report, const char *declaration, const char *name)
{
    table_t *const table = arena_keep(report->arena, table_declared(declaration), table_release);
    g_free(table->name);
    table->name = g_strdup(name);
    table->needs_source = true;
    g_ptr_array_add(report->tables, table);
    return table;
}

table_t *report_add_view(report_t *report, const char *declaration, const table_t *from)
{
    table_t *const view = arena_keep(report->arena, table_declared(declaration), table_release);
    for (size_t row = 0; from && row < table_rows(from); row++)
        table_copy_row(view, from, row);
    return view;
}

void report_file(report_t *report, const char *name, const char *text)
{
    g_hash_table_insert(report->files, kept(report, name), kept(report, text));
}

report_mark_t report_mark(const report_t *report)
{
    return (report_mark_t){report->sections->len, report->tables->len, report->alerts->len};
}

void report_rewind(report_t *report, report_mark_t mark)
{
    g_ptr_array_set_size(report->sections, (int)mark.sections);
    g_ptr_array_set_size(report->tables, (int)mark.tables);
    g_ptr_array_set_size(report->alerts, (int)mark.alerts);
}

void report_alert(report_t *report, const char *text)
{
    g_ptr_array_add(report->alerts, (void *)kept(report, text));
}

const table_t *report_find_table(const report_t *report, const char *name)
{
    EACH (const table_t, table, report->tables) {
        if (strcmp(table->name, name) == 0)
            return table;
    }
    return NULL;
}

const char *report_code(report_t *report, const char *text)
{
    return arena_take(report->arena, markdown_code(text));
}

const char *report_escape(report_t *report, const char *text)
{
    return arena_take(report->arena, markdown_escape(text));
}

const char *report_format(report_t *report, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *const text = arena_vformat(report->arena, format, arguments);
    va_end(arguments);
    return text;
}

void section_screen(section_t *section, unsigned screen)
{
    section->screen = screen | (section->screen & SCREEN_HEADLINE);
}

static void add_block(section_t *section, block_t block)
{
    block.is_on_screen = section->screen & (1U << block.kind);
    block.is_off_page = block.is_on_screen && (section->screen & SCREEN_ONLY);
    g_array_append_val(section->blocks, block);
}

void section_paragraph(section_t *section, block_kind_t kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *const text = arena_vformat(section->report->arena, format, arguments);
    va_end(arguments);
    add_block(section, (block_t){.kind = kind, .text = text});
}

void section_headline(section_t *section, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    section->headline = arena_vformat(section->report->arena, format, arguments);
    va_end(arguments);
}

void section_listing(section_t *section, const char *text)
{
    add_block(section, (block_t){.kind = BLOCK_LISTING, .text = kept(section->report, text)});
}

void section_table(section_t *section, const table_t *table)
{
    section_rows(section, table, 0, SIZE_MAX);
}

void section_rows(section_t *section, const table_t *table, size_t first, size_t count)
{
    add_block(
        section,
        (block_t){.kind = BLOCK_TABLE, .table = table, .first_row = first, .row_count = count});
}

void section_plot(section_t *section, plot_t plot)
{
    report_t *const report = section->report;
    plot.name = kept(report, plot.name);
    plot.script = plot.script ? kept(report, plot.script) : plot.name;
    plot.argument = kept(report, plot.argument ? plot.argument : "");
    plot.dot = kept(report, plot.dot);
    plot.svg = kept(report, plot.svg);
    plot.caption = plot.caption ? kept(report, plot.caption) : plot.name;
    if (plot.svg)
        report_file(report, report_format(report, "plots/%s.svg", plot.name), plot.svg);
    add_block(section, (block_t){.kind = BLOCK_PLOT, .plot = plot, .table = plot.table});
}

const char *report_message(report_t *report, const char *message)
{
    g_auto(GStrv) parts = g_strsplit(message, "`", -1);
    GString *const text = g_string_new(NULL);
    for (size_t i = 0; parts[i]; i++) {
        const char *const part = parts[i];
        const bool is_code = i % 2 == 1 && parts[i + 1];
        g_string_append_printf(text, "%s%s%s", g_str_has_prefix(part, " ") ? " " : "",
                               (is_code ? report_code : report_escape)(report, part),
                               g_str_has_suffix(part, " ") ? " " : "");
    }
    return arena_take(report->arena, g_string_free(text, false));
}
