#include "analysis/report/report.h"

#include "analysis/report/writers.h"

/* This thread's reports, the newest first. */
static _Thread_local GSList *open_reports;

/* Takes over `text`. */
static const char *keep_phrase(char *text)
{
    g_autofree char *given = text;
    g_assert(open_reports);
    const report_t *const newest = open_reports->data;
    return arena_intern(newest->arena, given);
}

report_t *report_new(void)
{
    arena_t *const arena = arena_new();
    report_t *const report = ARENA_MAKE(
        arena, report_t, .arena = arena, .sections = arena_pointers(arena),
        .tables = arena_pointers(arena), .files = arena_table(arena), .damage = arena_table(arena),
        .alerts = arena_pointers(arena), .disturbed = arena_pointers(arena));
    open_reports = g_slist_prepend(open_reports, report);
    return report;
}

void report_free(report_t *report)
{
    if (!report)
        return;
    open_reports = g_slist_remove(open_reports, report);
    arena_free(report->arena);
}

section_t *report_section(report_t *report, const char *question, const char *title)
{
    section_t *const section =
        ARENA_MAKE(report->arena, section_t, .report = report, .study = report->study,
                   .question = arena_text(report->arena, question ? question : ""),
                   .title = arena_text(report->arena, title),
                   .blocks = arena_array(report->arena, sizeof(block_t)));
    g_ptr_array_add(report->sections, section);
    return section;
}

table_t *report_add_table(report_t *report, const char *declaration)
{
    return report_add_table_as(report, declaration, declaration);
}

table_t *report_add_table_as(report_t *report, const char *declaration, const char *name)
{
    table_t *const table = report_add_view(report, declaration, NULL);
    table->name = arena_text(table->arena, name);
    table->needs_source = true;
    g_ptr_array_add(report->tables, table);
    return table;
}

table_t *report_add_view(report_t *report, const char *declaration, const table_t *from)
{
    table_t *const view =
        arena_keep(report->arena, table_declared(declaration), (GDestroyNotify)table_free);
    for (size_t row = 0; from && row < table_rows(from); row++)
        table_copy_row(view, from, row);
    return view;
}

void report_file(report_t *report, const char *name, const char *text)
{
    g_hash_table_insert(report->files, arena_text(report->arena, name),
                        arena_text(report->arena, text));
}

report_mark_t report_mark(const report_t *report)
{
    size_t *const rows = ARENA_NEW(report->arena, size_t, report->tables->len);
    EACH (const table_t, table, report->tables)
        rows[table_index] = table_rows(table);
    return (report_mark_t){report->sections->len, report->tables->len, report->alerts->len, rows};
}

void report_rewind(report_t *report, report_mark_t mark)
{
    g_ptr_array_set_size(report->sections, (int)mark.sections);
    g_ptr_array_set_size(report->tables, (int)mark.tables);
    g_ptr_array_set_size(report->alerts, (int)mark.alerts);
    EACH (table_t, table, report->tables)
        table_truncate(table, mark.rows[table_index]);
}

void report_alert(report_t *report, const char *text)
{
    g_ptr_array_add(report->alerts, arena_text(report->arena, text));
}

const table_t *report_find_table(const report_t *report, const char *name)
{
    return FIND_BY(report->tables, const table_t, name, name);
}

const char *phrase(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *const text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return keep_phrase(text);
}

const char *phrase_code(const char *text)
{
    return keep_phrase(markdown_code(text));
}

const char *phrase_text(const char *text)
{
    return keep_phrase(markdown_escape(text));
}

const char *phrase_message(const char *message)
{
    g_auto(GStrv) parts = g_strsplit(message, "`", -1);
    GString *const text = g_string_new(NULL);
    EACH (const char, part, parts) {
        const bool is_code = part_index % 2 == 1 && parts[part_index + 1];
        g_string_append_printf(text, "%s%s%s", g_str_has_prefix(part, " ") ? " " : "",
                               is_code ? phrase_code(part) : phrase_text(part),
                               g_str_has_suffix(part, " ") ? " " : "");
    }
    return keep_phrase(g_string_free(text, false));
}

const char *phrase_plain(const char *markdown)
{
    return keep_phrase(terminal_from_markdown(markdown));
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
    add_block(section,
              (block_t){.kind = BLOCK_LISTING, .text = arena_text(section->report->arena, text)});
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

table_t *section_add_table(section_t *section, const char *declaration)
{
    table_t *const table = report_add_table(section->report, declaration);
    section_table(section, table);
    return table;
}

table_t *section_add_view(section_t *section, const char *declaration, const table_t *from)
{
    table_t *const view = report_add_view(section->report, declaration, from);
    section_table(section, view);
    return view;
}

void section_plot(section_t *section, plot_t plot)
{
    report_t *const report = section->report;
    plot.name = arena_text(report->arena, plot.name ? plot.name : plot.table->name);
    plot.script = plot.script ? arena_text(report->arena, plot.script) : plot.name;
    plot.argument = arena_text(report->arena, plot.argument ? plot.argument : "");
    plot.dot = arena_text(report->arena, plot.dot);
    plot.svg = arena_text(report->arena, plot.svg);
    plot.caption = plot.caption ? arena_text(report->arena, plot.caption) : plot.name;
    if (plot.svg)
        report_file(report, phrase("plots/%s.svg", plot.name), plot.svg);
    add_block(section, (block_t){.kind = BLOCK_PLOT, .plot = plot, .table = plot.table});
}
