/* Tables and other people's text as CSV and as Markdown. */
#include "analysis/report/writers.h"

/*
 * Whether a spreadsheet could take text[at] for the start of a formula. One that is told of another
 * separator than the file's own heeds no quotes, and starts a cell after each of those.
 */
static bool starts_formula(const char *text, size_t at, char separator)
{
    if (!strchr("=+-@", text[at]))
        return false;
    size_t start = at;
    while (start > 0 && strchr(" \"", text[start - 1]))
        start--;
    if (start == 0 || (text[start - 1] != separator && strchr(",;|\t\r\n", text[start - 1])))
        return true;
    /* A space may be chosen too, but "a = b" and "cc -O2" give it no formula. */
    return text[at] == '=' && text[at - 1] == ' ' && !strchr(" =", text[at + 1]);
}

void csv_append_field(GString *csv, const char *text, char separator)
{
    const bool is_quoted = strpbrk(text, ",;\t\"\r\n") || strchr(text, separator);
    g_string_append(csv, is_quoted ? "\"" : "");
    g_string_append(csv, *text == '\t' || *text == '\r' ? "'" : "");
    for (size_t at = 0; text[at]; at++) {
        if (starts_formula(text, at, separator))
            g_string_append_c(csv, '\'');
        if (text[at] == '"')
            g_string_append_c(csv, '"');
        g_string_append_c(csv, text[at]);
    }
    g_string_append(csv, is_quoted ? "\"" : "");
}

void csv_append_text(GString *csv, const char *text)
{
    csv_append_field(csv, text, ',');
}

char *csv_from_table(const table_t *table)
{
    const bool has_source = table_source(table) != 0;
    bool has_data = false;
    EACH (const char, kind, table->data)
        has_data |= kind && *kind;
    GString *const csv = g_string_new(NULL);
    for (size_t column = 0; column < table->column_count; column++) {
        g_string_append(csv, column ? "," : "");
        csv_append_text(csv, table->columns[column].name);
    }
    g_string_append_printf(csv, "%s%s\r\n", has_source ? ",source" : "", has_data ? ",data" : "");

    for (size_t row = 0; row < table_rows(table); row++) {
        for (size_t column = 0; column < table->column_count; column++) {
            const cell_t cell = table_cell(table, row, column);
            g_string_append(csv, column ? "," : "");
            if (cell.text)
                csv_append_text(csv, cell.text);
            else
                g_string_append(csv, number_exact(cell.number).text);
        }
        if (has_source)
            g_string_append_printf(csv, ",%s",
                                   source_name(g_array_index(table->sources, source_t, row)));
        const char *const kind = table->data->pdata[row];
        if (has_data)
            g_string_append_printf(csv, ",%s", kind ? kind : "");
        g_string_append(csv, "\r\n");
    }
    return g_string_free(csv, false);
}

static char *one_line(const char *text)
{
    return g_strdelimit(terminal_escape(text), "\n", ' ');
}

char *markdown_escape(const char *text)
{
    g_autofree char *line = g_strstrip(one_line(text));
    GString *const safe = g_string_new(NULL);
    for (const char *at = line; *at; at++) {
        const bool is_in_word = at > line && g_ascii_isalnum(at[-1]) && g_ascii_isalnum(at[1]);
        const bool starts_block = at == line && strchr("#+-=", *at) && !g_ascii_isalnum(at[1]);
        if (strchr("\\`*[]<>&|~$", *at) || (*at == '_' && !is_in_word) || starts_block)
            g_string_append_c(safe, '\\');
        g_string_append_c(safe, *at);
    }
    return g_string_free(safe, false);
}

char *markdown_code(const char *text)
{
    /* Inside a table, renderers disagree about a bar in a code span, so that is plain text. */
    g_autofree char *line = g_strstrip(one_line(text));
    if (!*line || strpbrk(line, "`|"))
        return markdown_escape(line);
    return g_strconcat("`", line, "`", NULL);
}

void markdown_append_table(GString *page, const table_t *table, size_t first, size_t count)
{
    g_autoptr(arena_t) arena = arena_new();
    EACH (const GArray, line, table_show(arena, table, first, count)) {
        EACH (const shown_cell_t, cell, line) {
            g_autofree char *safe = (cell->is_code ? markdown_code : markdown_escape)(cell->text);
            g_string_append_printf(page, "| %s ", safe);
        }
        g_string_append(page, "|\n");
        if (line_index > 0)
            continue;
        EACH (const shown_cell_t, heading, line)
            g_string_append(page, heading->is_words ? "|---" : "|--:");
        g_string_append(page, "|\n");
    }
    g_string_append_c(page, '\n');
}

void markdown_append_listing(GString *page, const char *text)
{
    g_autofree char *safe = g_strchomp(terminal_escape(text));
    size_t longest = 2; /* run of backticks, which the fence must outdo */
    for (const char *at = safe; (at = strchr(at, '`')); at += strspn(at, "`"))
        longest = MAX(longest, strspn(at, "`"));
    g_autofree char *fence = g_strnfill(longest + 1, '`');
    g_string_append_printf(page, "%s\n%s\n%s\n\n", fence, safe, fence);
}
