/* Tables whose columns are marked out by a rule: see markdown_with_bars. */
#include "analysis/formats/sheet/markdown.h"

enum {
    COLUMN_LIMIT = 100,
    HEADER_LINE_LIMIT = 8,
    LINE_LIMIT = 100000, /* what follows is pasted output, and stays as it is */
};

typedef struct {
    size_t count;
    size_t starts[COLUMN_LIMIT]; /* in letters */
} columns_t;

typedef struct {
    char **lines;
    size_t count;
} page_t;

static bool is_blank(const char *line)
{
    return !line[strspn(line, " \t")];
}

static bool is_dashes(const char *line)
{
    return (!line[strspn(line, " -")] && strstr(line, "--")) ||
           (!line[strspn(line, " =")] && strstr(line, "=="));
}

static bool is_grid_rule(const char *line)
{
    line += strspn(line, " ");
    return *line == '+' && !line[strspn(line, "+-=: ")] && strpbrk(line, "-=");
}

/* Where each run of dashes starts. */
static columns_t columns_of(const char *rule)
{
    columns_t columns = {0};
    for (size_t i = 0; rule[i] && columns.count < COLUMN_LIMIT; i++) {
        if (rule[i] != ' ' && (i == 0 || rule[i - 1] == ' '))
            columns.starts[columns.count++] = i;
    }
    return columns;
}

/* The cell that the letter at each place of a line is in. A word is never cut in two. */
static void add_spaced(GString **cells, const columns_t *columns, const char *line)
{
    size_t column = 0;
    size_t place = 0;
    for (const char *at = line; *at; at = g_utf8_next_char(at), place++) {
        const bool starts_word = *at != ' ' && (at == line || at[-1] == ' ');
        while (starts_word && column + 1 < columns->count && place >= columns->starts[column + 1])
            column++;
        if (starts_word && cells[column]->len > 0)
            g_string_append_c(cells[column], ' ');
        if (*at != ' ')
            g_string_append_unichar(cells[column], g_utf8_get_char(at));
    }
}

static void add_barred(GString **cells, size_t count, const char *line)
{
    g_autoptr(GPtrArray) pieces = markdown_row_split(line);
    for (size_t column = 0; column < MIN(count, pieces->len); column++) {
        const size_t width = strlen(pieces->pdata[column]);
        char *const piece = g_strstrip(pieces->pdata[column]);
        /* Pandoc cuts a word that is wider than its column so that the end fills a line. */
        const bool ends_word = !strchr(piece, ' ') && strlen(piece) + 2 == width;
        /* A backslash ends a line that goes on. */
        if (g_str_has_suffix(piece, "\\"))
            piece[strlen(piece) - 1] = ';';
        g_string_append_printf(cells[column], "%s%s",
                               cells[column]->len && *piece && !ends_word ? " " : "", piece);
    }
}

static void set_line(const page_t *page, size_t index, const char *text)
{
    g_free(page->lines[index]);
    page->lines[index] = g_strdup(text);
}

/* Lines `first` up to `end` become one row, and then empty lines. No starts: they have bars. */
static void join_row(const page_t *page, size_t first, size_t end, size_t count,
                     const columns_t *columns)
{
    GString *cells[COLUMN_LIMIT];
    for (size_t column = 0; column < count; column++)
        cells[column] = g_string_new(NULL);
    for (size_t i = first; i < end; i++) {
        if (columns)
            add_spaced(cells, columns, page->lines[i]);
        else
            add_barred(cells, count, page->lines[i]);
        set_line(page, i, "");
    }
    g_autoptr(GString) row = g_string_new("|");
    for (size_t column = 0; column < count; column++) {
        g_string_append_printf(row, " %s |", cells[column]->str);
        g_string_free(cells[column], true);
    }
    set_line(page, first, row->str);
}

/* The line of dashes above the header of a multiline table; `rule` itself if there is none. */
static size_t find_top(const page_t *page, size_t rule)
{
    for (size_t i = rule; i-- > 0 && rule - i <= HEADER_LINE_LIMIT && !is_blank(page->lines[i]);) {
        if (is_dashes(page->lines[i]))
            return i + 1 < rule ? i : rule;
    }
    return rule;
}

static size_t run_end(const page_t *page, size_t from)
{
    while (from < page->count && !is_blank(page->lines[from]) && !is_dashes(page->lines[from]))
        from++;
    return from;
}

/* The closing dashes, if every paragraph up to them is indented as the table is; otherwise 0. */
static size_t find_bottom(const page_t *page, size_t rule)
{
    const size_t indent = strspn(page->lines[rule], " ");
    for (size_t i = rule + 1; i < page->count; i++) {
        const char *const line = page->lines[i];
        if (is_dashes(line))
            return i + 1 == page->count || is_blank(page->lines[i + 1]) ? i : 0;
        if (!is_blank(line) && (strspn(line, " ") < indent || *line == '#'))
            return 0;
    }
    return 0;
}

/* Gives the last line of the table. */
static size_t convert_spaced(const page_t *page, size_t rule, const columns_t *columns)
{
    const size_t top = find_top(page, rule);
    const bool has_header = rule > 0 && !is_blank(page->lines[rule - 1]);
    const size_t bottom = top < rule || !has_header ? find_bottom(page, rule) : 0;
    const size_t end = bottom ? bottom : run_end(page, rule + 1);
    /* Only empty lines between its rows show that a row may have several lines. */
    const bool is_multiline = bottom && run_end(page, rule + 1) < bottom;
    if (has_header)
        join_row(page, top < rule ? top + 1 : rule - 1, rule, columns->count, columns);
    set_line(page, top, "");
    set_line(page, rule, has_header ? "|-|" : "");
    /* The gaps between rows stay empty, as a rule would make a header of a row of words. A table
     * with no header needs one, or an empty line would end it. */
    bool has_rule = has_header;
    for (size_t i = rule + 1; i < end; i++) {
        if (is_blank(page->lines[i])) {
            set_line(page, i, has_rule ? "" : "|-|");
            has_rule = true;
            continue;
        }
        const size_t row_end = is_multiline ? run_end(page, i) : i + 1;
        join_row(page, i, row_end, columns->count, columns);
        i = row_end - 1;
    }
    if (bottom)
        set_line(page, bottom, ".");
    return bottom ? bottom : end - 1;
}

static bool is_barred(const char *line)
{
    return line[strspn(line, " ")] == '|';
}

/* People also draw grids by hand, with no rule between rows; pandoc puts = under the header. */
static size_t convert_grid(const page_t *page, size_t top)
{
    size_t end = top;
    bool is_pandocs = false;
    for (; end < page->count && (is_grid_rule(page->lines[end]) || is_barred(page->lines[end]));
         end++)
        is_pandocs |= is_grid_rule(page->lines[end]) && strchr(page->lines[end], '=');
    size_t count = 0;
    for (const char *at = page->lines[top]; *at; at++)
        count += *at == '+';
    if (!is_pandocs || count < 3 || count > COLUMN_LIMIT)
        return end - 1;
    for (size_t i = top; i < end; i++) {
        size_t row_end = i;
        while (row_end < end && is_barred(page->lines[row_end]))
            row_end++;
        if (row_end > i) {
            join_row(page, i, row_end, count - 1, NULL);
            i = row_end - 1;
        } else if (!strchr(page->lines[i], '=')) {
            set_line(page, i, i == top || i + 1 == end ? "." : "");
        }
    }
    return end - 1;
}

/* A rule above the header that repeats the one below it. */
static bool is_overline(const page_t *page, size_t i)
{
    return is_dashes(page->lines[i]) && i + 3 < page->count && !is_blank(page->lines[i + 3]) &&
           (i == 0 || is_blank(page->lines[i - 1])) &&
           strcmp(page->lines[i], page->lines[i + 2]) == 0;
}

char *markdown_with_bars(const char *text)
{
    static pattern_t any_rule = {.source = "--(  | --)|==(  | ==)|=:?\\+"};
    if (!pattern_matches(&any_rule, text))
        return g_strdup(text);
    g_auto(GStrv) lines = g_strsplit_set(text, "\n", LINE_LIMIT + 1);
    const page_t page = {lines, MIN(g_strv_length(lines), LINE_LIMIT)};
    for (size_t i = 0; i < page.count; i++) {
        if (is_grid_rule(lines[i])) {
            i = convert_grid(&page, i);
        } else if (is_overline(&page, i)) {
            set_line(&page, i, "");
        } else if (is_dashes(lines[i]) && i + 1 < page.count && !is_blank(lines[i + 1])) {
            const columns_t columns = columns_of(lines[i]);
            if (columns.count > 1 && (i == 0 || !is_barred(lines[i - 1])))
                i = convert_spaced(&page, i, &columns);
        }
    }
    return g_strjoinv("\n", lines);
}
