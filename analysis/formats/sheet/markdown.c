#include "analysis/formats/sheet/markdown.h"

#include <md4c.h>

enum {
    SHORT_LINE_BYTES = 60,
    TITLE_COUNT = 16,
};

/* Put before the text, so that "- 5" or "1. 5" cannot start a list. */
#define LEAD "a "

typedef struct {
    GString *text;
    bool is_product; /* the open emphasis began right after a digit */
} plain_t;

static const struct replacement {
    const char *markup;
    const char *text;
} replacements[] = {
    {"&nbsp;", " "},  {"&thinsp;", " "}, {"&times;", "x"},   {"&micro;", "u"}, {"&mu;", "u"},
    {"&asymp;", "="}, {"&approx;", "="}, {"&infin;", "inf"}, {"&minus;", "-"}, {"&amp;", "&"},
    {"&lt;", "<"},    {"&gt;", ">"},     {"<sup>", "^"},     {"</sup>", " "},  {"<br>", ";"},
    {"<br/>", ";"},   {"<br />", ";"},
};

static int on_block(MD_BLOCKTYPE type G_GNUC_UNUSED, void *detail G_GNUC_UNUSED,
                    void *context G_GNUC_UNUSED)
{
    return 0;
}

static int leave_span(MD_SPANTYPE type, void *detail G_GNUC_UNUSED, void *context)
{
    plain_t *const plain = context;
    if (plain->is_product && (type == MD_SPAN_EM || type == MD_SPAN_STRONG))
        g_string_append(plain->text, type == MD_SPAN_EM ? "*" : "**");
    return 0;
}

static int enter_span(MD_SPANTYPE type, void *detail, void *context)
{
    plain_t *const plain = context;
    if (type == MD_SPAN_EM || type == MD_SPAN_STRONG)
        plain->is_product =
            plain->text->len && g_ascii_isdigit(plain->text->str[plain->text->len - 1]);
    if (type == MD_SPAN_IMG)
        g_string_append(plain->text, "image: ");
    return leave_span(type, detail, context);
}

static const char *markup_text(const char *markup)
{
    static pattern_t styling = {
        .source = "(?i)^</?(b|i|u|em|strong|code|tt|p|span|font|mark|center|div)\\b"};
    EACH (const struct replacement, known, ROWS(replacements)) {
        if (g_ascii_strcasecmp(markup, known->markup) == 0)
            return known->text;
    }
    return pattern_matches(&styling, markup) ? " " : markup;
}

static int on_text(MD_TEXTTYPE type, const char *text, MD_SIZE size, void *context)
{
    g_autofree char *piece = g_strndup(text, size);
    const bool is_markup = type == MD_TEXT_ENTITY || type == MD_TEXT_HTML;
    g_string_append(((plain_t *)context)->text, is_markup ? markup_text(piece) : piece);
    return 0;
}

char *markdown_inline_text(const char *markdown)
{
    if (!strpbrk(markdown, "*_`~<&[\\$"))
        return g_strstrip(g_strdup(markdown));
    /* md4c would also strike out between single tildes, which people type for "about". */
    static pattern_t struck = {.source = "(?i)~~[^~]++~~|<(s|del|strike)>[^<]*+</\\1>"};
    g_autofree char *standing = pattern_replace(&struck, markdown, " ");
    g_autofree char *line = g_strconcat(LEAD, standing, NULL);
    const MD_PARSER parser = {.flags = MD_FLAG_LATEXMATHSPANS,
                              .enter_block = on_block,
                              .leave_block = on_block,
                              .enter_span = enter_span,
                              .leave_span = leave_span,
                              .text = on_text};
    plain_t plain = {.text = g_string_new(NULL)};
    md_parse(line, (MD_SIZE)strlen(line), &parser, &plain);
    g_string_erase(plain.text, 0, plain.text->len > 0);
    return g_strstrip(g_string_free(plain.text, false));
}

typedef struct {
    arena_t *arena;
    GPtrArray *tables;
    GPtrArray *titles;
    markdown_table_t *open; /* the table that the next row may belong to */
    bool has_rule;          /* under a row of the open table */
    bool is_after_gap;
    bool is_in_code;
    size_t cell_count;
    size_t plain_cell_count; /* past the limit, plain text is no longer searched for tables */
} reader_t;

char *markdown_without_comments(const char *text)
{
    GString *const kept = g_string_new(NULL);
    for (const char *at = text; *at; at++) {
        const bool opens = *at == '<' && strncmp(at, "<!--", 4) == 0;
        if (!opens || (at > text && at[-1] == '`')) {
            g_string_append_c(kept, *at);
            continue;
        }
        const char *end = at + 2;
        while (*end && (*end != '-' || strncmp(end, "-->", 3) != 0))
            end++;
        if (!*end) {
            g_string_append(kept, at);
            break;
        }
        for (; at < end + 2; at++) {
            if (*at == '\n')
                g_string_append_c(kept, '\n');
        }
    }
    return g_string_free(kept, false);
}

static const char *find_bar(const char *text)
{
    for (; *text && *text != '|'; text++)
        text += text[0] == '\\' && text[1];
    return text;
}

GPtrArray *markdown_row_split(const char *line)
{
    GPtrArray *const cells = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *whole = g_strstrip(g_strdup(line));
    const char *start = whole + (*whole == '|');
    do {
        const char *const end = find_bar(start);
        g_ptr_array_add(cells, g_strndup(start, (size_t)(end - start)));
        start = end + (*end == '|');
    } while (cells->len <= MARKDOWN_CELL_COUNT_LIMIT && *start);
    return cells;
}

/* Strips `typed` in place. The caller owns the result. */
static char *cell_text(char *typed)
{
    if (strlen(g_strstrip(typed)) <= MARKDOWN_CELL_BYTES_LIMIT)
        return markdown_inline_text(typed);
    g_autofree char *head = g_utf8_make_valid(typed, SHORT_LINE_BYTES);
    return g_strconcat(head, "…", NULL);
}

static GPtrArray *texts_new(arena_t *arena)
{
    return arena_keep(arena, g_ptr_array_new_with_free_func(g_free),
                      (GDestroyNotify)g_ptr_array_unref);
}

static void start_table(reader_t *reader, char separator)
{
    reader->open = ARENA_NEW(reader->arena, markdown_table_t, 1);
    *reader->open = (markdown_table_t){.rows = arena_array(reader->arena, sizeof(markdown_row_t)),
                                       .titles = reader->titles,
                                       .is_in_code = reader->is_in_code,
                                       .separator = separator};
    g_ptr_array_add(reader->tables, reader->open);
    reader->titles = texts_new(reader->arena);
    reader->has_rule = false;
}

static bool is_open(const reader_t *reader, char separator)
{
    return reader->open && reader->open->separator == separator;
}

static void add_row(reader_t *reader, const char *line, size_t number)
{
    const markdown_row_t row = {number, texts_new(reader->arena)};
    g_autoptr(GPtrArray) typed = markdown_row_split(line);
    EACH (char, cell, typed)
        g_ptr_array_add(row.cells, cell_text(cell));
    reader->cell_count += typed->len;
    const bool goes_on = reader->open && reader->has_rule &&
                         row.cells->len == markdown_table_row(reader->open, 0)->cells->len;
    if (!is_open(reader, '|') || (reader->is_after_gap && !goes_on))
        start_table(reader, '|');
    g_array_append_val(reader->open->rows, row);
}

/* Several labels and no number. */
static bool looks_like_header(const markdown_row_t *row)
{
    size_t labels = 0;
    EACH (const char, text, row->cells) {
        if (g_ascii_isdigit(text[strspn(text, "~.")]) || strchr(text, '='))
            return false;
        labels += g_ascii_isalpha(*text) && g_ascii_strcasecmp(text, "n/a") != 0;
    }
    return labels > 1;
}

/* A rule ends a header, but people also draw one under every row, or under the last. */
static void add_rule(reader_t *reader)
{
    if (!is_open(reader, '|'))
        return;
    GArray *const rows = reader->open->rows;
    const markdown_row_t *const header = &g_array_index(rows, markdown_row_t, rows->len - 1);
    if (rows->len > 1 && looks_like_header(header)) {
        start_table(reader, '|');
        g_array_append_val(reader->open->rows, *header);
        g_array_set_size(rows, rows->len - 1);
    }
    reader->has_rule = true;
}

static void add_title(reader_t *reader, const char *line)
{
    const bool is_fence = g_str_has_prefix(line, "```") || g_str_has_prefix(line, "~~~");
    if (is_fence && !strchr(line + strspn(line, "`~"), *line)) {
        reader->is_in_code = !reader->is_in_code;
    } else if (!reader->is_in_code && (*line == '#' || strlen(line) <= SHORT_LINE_BYTES)) {
        if (reader->titles->len == TITLE_COUNT)
            g_ptr_array_remove_index(reader->titles, 0);
        g_ptr_array_add(reader->titles,
                        g_utf8_make_valid(line, (gssize)strnlen(line, MARKDOWN_CELL_BYTES_LIMIT)));
    }
}

/* A spreadsheet puts one tab between cells; people put two spaces or more. */
static void add_plain_row(reader_t *reader, const char *line, size_t number)
{
    static pattern_t gap = {.source = "  +"};
    const char *const start = line + strspn(line, " \t");
    const char separator = strchr(start, '\t') ? '\t' : ' ';
    const bool is_underline = !line[strspn(line, "-=_ \t")];
    if (is_underline && !is_open(reader, '|'))
        return;
    if (*start == '#' || (separator == ' ' && !strstr(start, "  ")) ||
        reader->plain_cell_count > MARKDOWN_CELL_COUNT_LIMIT) {
        reader->open = NULL;
        return;
    }
    if (!is_open(reader, separator) || reader->is_after_gap)
        start_table(reader, separator);
    g_autofree char *tabbed =
        separator == ' ' ? pattern_replace(&gap, start, "\t") : g_strdup(line);
    const markdown_row_t row = {number, texts_new(reader->arena)};
    for (char *rest = tabbed, *cell;
         reader->plain_cell_count++ <= MARKDOWN_CELL_COUNT_LIMIT && (cell = strsep(&rest, "\t"));)
        g_ptr_array_add(row.cells, cell_text(cell));
    g_array_append_val(reader->open->rows, row);
}

/* Whether people typed as many tabs as lined the columns up, so that none shows an empty cell. */
static bool is_lined_up(const markdown_table_t *table)
{
    const guint width = markdown_table_row(table, 0)->cells->len;
    bool is_so = table->separator == ' ';
    for (guint i = 1; i + 1 < width; i++)
        is_so |= !*markdown_table_cell(table, 0, i) && *markdown_table_cell(table, 0, i + 1);
    EACH (const markdown_row_t, row, table->rows)
        is_so |= row->cells->len > width;
    return is_so;
}

/* Editors drop the tabs that end a line. */
static void even_out(const markdown_table_t *table)
{
    const bool has_false_cells = is_lined_up(table);
    EACH (const markdown_row_t, row, table->rows) {
        while (!has_false_cells && row->cells->len < markdown_table_row(table, 0)->cells->len)
            g_ptr_array_add(row->cells, g_strdup(""));
        for (guint i = row->cells->len; has_false_cells && i-- > 1;) {
            if (!*(const char *)row->cells->pdata[i])
                g_ptr_array_remove_index(row->cells, i);
        }
    }
}

static void add_line(reader_t *reader, const lines_t *lines, bool takes_plain_text)
{
    g_autofree char *copy = g_strdup(lines->line + strspn(lines->line, " \t>"));
    const char *const line = g_strchomp(copy);
    if (markdown_is_rule(line)) {
        add_rule(reader);
    } else if (*find_bar(line)) {
        add_row(reader, line, lines->number);
    } else if (*line) {
        add_title(reader, line);
        if (takes_plain_text)
            add_plain_row(reader, lines->line, lines->number);
        else
            reader->open = NULL;
    }
    reader->is_after_gap = !*line;
}

bool markdown_is_rule(const char *line)
{
    return !line[strspn(line, "|+-=: \t")] && strpbrk(line, "-=") && strpbrk(line, "|+");
}

GPtrArray *markdown_tables_parse(arena_t *arena, const char *text, bool takes_plain_text,
                                 GError **error)
{
    g_autofree char *uncommented = markdown_without_comments(text);
    g_autofree char *visible = markdown_with_bars(uncommented);
    GPtrArray *const tables = arena_pointers(arena);
    reader_t reader = {.arena = arena, .tables = tables, .titles = texts_new(arena)};
    lines_t lines = {.rest = visible};
    while (reader.cell_count <= MARKDOWN_CELL_COUNT_LIMIT && lines_next(&lines))
        add_line(&reader, &lines, takes_plain_text);
    EACH (const markdown_table_t, table, tables) {
        if (table->separator != '|')
            even_out(table);
    }
    if (reader.cell_count > MARKDOWN_CELL_COUNT_LIMIT)
        return null_input(error, "line %zu: over the limit of %d table cells; remove pasted output",
                          lines.number, MARKDOWN_CELL_COUNT_LIMIT);
    return tables;
}

const markdown_row_t *markdown_table_row(const markdown_table_t *table, size_t row)
{
    return &g_array_index(table->rows, markdown_row_t, row);
}

const char *markdown_table_cell(const markdown_table_t *table, size_t row, size_t column)
{
    if (row >= table->rows->len || column >= markdown_table_row(table, row)->cells->len)
        return "";
    return markdown_table_row(table, row)->cells->pdata[column];
}
