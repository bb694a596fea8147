#include "analysis/formats/gprof.h"

#define DAMAGED "is cut short, wrapped onto the next line or damaged"

enum {
    NARROWEST_TERMINAL = 72,
    LONGEST_LINE_SEARCHED = 4096, /* for a row behind other text */
};

static gprof_t *gprof_new(arena_t *arena)
{
    return ARENA_MAKE(arena, gprof_t, .functions = arena_array(arena, sizeof(gprof_function_t)),
                      .nodes = arena_array(arena, sizeof(gprof_node_t)),
                      .arcs = arena_array(arena, sizeof(gprof_arc_t)), .sample_s = NAN);
}

/* Sets the total and the shares from the rows' seconds, and puts the hottest first. */
static void gprof_share_out(gprof_t *gprof)
{
    gprof->total_s = 0.0;
    EACH (const gprof_function_t, row, gprof->functions)
        gprof->total_s += row->self_s;
    EACH (gprof_function_t, row, gprof->functions)
        row->self_pct = gprof->total_s > 0.0 ? 100.0 * (row->self_s / gprof->total_s) : NAN;
    SORT_BY(gprof->functions, gprof_function_t, self_s, SORT_FALLING);
}

void gprof_merge_names(gprof_t *gprof)
{
    g_autoptr(GHashTable) firsts = g_hash_table_new(g_str_hash, g_str_equal);
    gprof_function_t *const rows = (gprof_function_t *)gprof->functions->data;
    guint kept = 0;
    EACH (const gprof_function_t, row, gprof->functions) {
        gprof_function_t *const first = g_hash_table_lookup(firsts, row->name);
        if (!first) {
            rows[kept] = *row;
            g_hash_table_insert(firsts, (void *)row->name, &rows[kept++]);
            continue;
        }
        /* Times are printed in hundredths, which a binary sum would blur. */
        first->self_s = round((first->self_s + row->self_s) * 1e6) / 1e6;
        first->self_pct = round((first->self_pct + row->self_pct) * 1e6) / 1e6;
        if (!isnan(row->calls))
            first->calls = isnan(first->calls) ? row->calls : first->calls + row->calls;
    }
    g_array_set_size(gprof->functions, kept);
    SORT_BY(gprof->functions, gprof_function_t, self_s, SORT_FALLING);
    /* gprof's own shares are finer than its seconds, and right even if rows are missing; but its
     * rounding can take one past 100%. */
    if (kept > 0 && rows[0].self_pct > 100.0)
        gprof_share_out(gprof);
}

gprof_t *gprof_sum(arena_t *arena, const gprof_t *const *profiles, size_t count)
{
    gprof_t *const sum = gprof_new(arena);
    for (size_t p = 0; p < count; p++) {
        sum->sample_s = profiles[p]->sample_s;
        sum->total_s += profiles[p]->total_s;
        g_array_append_vals(sum->functions, profiles[p]->functions->data,
                            profiles[p]->functions->len);
    }
    gprof_merge_names(sum);
    if (count > 1)
        gprof_share_out(sum);
    return sum;
}

const gprof_function_t *gprof_find(const gprof_t *gprof, const char *name)
{
    return FIND_BY(gprof->functions, const gprof_function_t, name, name);
}

double gprof_samples(const gprof_t *gprof, double seconds)
{
    return gprof->sample_s > 0.0 ? round(seconds / gprof->sample_s) : NAN;
}

bool gprof_is_misfiled(const gprof_function_t *row)
{
    return IS_ONE_OF(row->name, "frame_dummy", "register_tm_clones", "deregister_tm_clones",
                     "__do_global_dtors_aux", "_init", "_fini", "_start") &&
           (row->self_pct >= 5.0 || row->calls > 1.0);
}

/* ---- The parser ---- */

typedef struct {
    arena_t *arena;
    gprof_t *gprof;
    enum { BEFORE_TABLES, IN_FLAT, IN_GRAPH } place;
    bool has_flat;
    bool has_graph;
    const char *entry; /* the call graph's current function, once its own line has passed */
    size_t width;      /* at which lines may have been wrapped */
    bool may_continue; /* the last line was a row of that width, as a terminal leaves one */
} parser_t;

static char *skip_spaces(char *text)
{
    return text + strspn(text, " \t\f");
}

/* Digits, with a decimal mark if `is_decimal`. gprof never groups digits, so "," is the mark. */
static bool take_number(char **cursor, bool is_decimal, double *value)
{
    static const char digits[] = "0123456789";
    char *const start = skip_spaces(*cursor);
    const size_t whole = strspn(start, digits);
    const bool has_mark = start[whole] == '.' || start[whole] == ',';
    const size_t length = has_mark ? whole + 1 + strspn(start + whole + 1, digits) : whole;
    char text[24] = "";
    if (whole == 0 || has_mark != is_decimal || length >= sizeof text ||
        !strchr(" \t/+", start[length]))
        return false;
    memcpy(text, start, length);
    *value = number_decimal(text);
    *cursor = start + length;
    return true;
}

/* Whether the line starts with these words, in any case and spacing. */
static char *after_words(char *line, const char *words)
{
    for (; *words; words++) {
        line = skip_spaces(line);
        if (*words != ' ' && g_ascii_tolower(*line++) != *words)
            return NULL;
    }
    return line;
}

/* Cuts "name <cycle 1> [3]" down to "name". False if there is no index. */
static bool cut_index(char *name)
{
    char *index = name + strlen(g_strstrip(name));
    while (index > name && !g_ascii_isspace(index[-1]))
        index--;
    static pattern_t bracketed = {.source = "^[[(]\\d+[])]$"};
    if (index == name || !pattern_matches(&bracketed, index))
        return false;
    *index = '\0';
    char *const cycle = g_strrstr(name, " <cycle ");
    if (cycle)
        *cycle = '\0';
    g_strchomp(name);
    return true;
}

/* For a line that starts as no row does: gprof's explanations, or text around the profile. */
static bool check_other_text(const char *line, GError **error)
{
    static pattern_t row = {.source = "(?:\\d[.,]\\d\\d[ \\t|*`]+\\d*){3}"};
    return strlen(line) > LONGEST_LINE_SEARCHED || !pattern_matches(&row, line) ||
           fail_input(error, "this looks like a row, but other text stands before its numbers");
}

/* % time, cumulative s, self s, [calls, self a call, total a call,] name */
static bool read_flat_row(parser_t *parser, char *line, GError **error)
{
    gprof_function_t row = {.calls = NAN};
    double cumulative_s = 0.0;
    double per_call = 0.0;
    if (!take_number(&line, true, &row.self_pct))
        return check_other_text(line, error);
    if (!take_number(&line, true, &cumulative_s) || !take_number(&line, true, &row.self_s) ||
        (take_number(&line, false, &row.calls) &&
         !(take_number(&line, true, &per_call) && take_number(&line, true, &per_call))) ||
        !*g_strstrip(line) || g_ascii_isdigit(*line))
        return fail_input(error, "this row of the flat profile " DAMAGED);
    cut_index(line); /* as `gprof -T` and BSD's gprof print it */
    row.name = arena_intern(parser->arena, line);
    g_array_append_val(parser->gprof->functions, row);
    parser->gprof->total_s = fmax(parser->gprof->total_s, cumulative_s);
    return true;
}

/* NULL without the index, which ends every such line. */
static const char *take_graph_name(parser_t *parser, char *text)
{
    return cut_index(text) ? arena_intern(parser->arena, text) : NULL;
}

/* [index] % time, self s, children s, [calls[+recursive calls]], name */
static bool read_graph_entry(parser_t *parser, char *line, GError **error)
{
    gprof_node_t node = {.calls = NAN};
    const bool has_times = take_number(&line, true, &node.total_pct) &&
                           take_number(&line, true, &node.self_s) &&
                           take_number(&line, true, &node.children_s);
    if (has_times && take_number(&line, false, &node.calls) && *line == '+') {
        line++;
        take_number(&line, false, &node.recursive_calls);
    }
    if (!has_times || !(node.name = take_graph_name(parser, line)))
        return fail_input(error, "this entry of the call graph " DAMAGED);
    g_array_append_val(parser->gprof->nodes, node);
    /* Below a cycle as a whole stand its members, which are no calls. */
    parser->entry = *node.name == '<' ? NULL : node.name;
    return true;
}

/* [self s, children s,] calls[/all calls], name */
static bool read_graph_child(parser_t *parser, char *line, GError **error)
{
    gprof_arc_t arc = {.caller = parser->entry, .time_s = NAN};
    double self_s = 0.0;
    double children_s = 0.0;
    if (take_number(&line, true, &self_s) && take_number(&line, true, &children_s))
        arc.time_s = self_s + children_s;
    const bool has_calls = take_number(&line, false, &arc.calls);
    line += strspn(line, "/+0123456789");
    if (!has_calls || !(arc.callee = take_graph_name(parser, line)))
        return fail_input(error, "this call in the call graph " DAMAGED);
    g_array_append_val(parser->gprof->arcs, arc);
    return true;
}

/* Callers stand above an entry and callees below it, so the lines below give each arc once. */
static bool read_graph_line(parser_t *parser, char *line, GError **error)
{
    const size_t index_length = *line == '[' ? strspn(line + 1, "0123456789") : 0;
    if (index_length > 0) /* from [10000] on, the column has no room for the "]" */
        return read_graph_entry(parser, line + 1 + index_length + (line[1 + index_length] == ']'),
                                error);
    if (*line == '-')
        parser->entry = NULL;
    if (!g_ascii_isdigit(*line))
        return check_other_text(line, error);
    return !parser->entry || read_graph_child(parser, line, error);
}

static bool enter_table(bool *has_table, const char *table, GError **error)
{
    if (*has_table)
        return fail_input(error, "a second %s starts here, and a file can hold only one", table);
    *has_table = true;
    return true;
}

/* Some ports of gprof sample an event instead of a clock. */
static bool check_unit(const char *line, GError **error)
{
    static pattern_t heading = {.source = "(?i)^(?:%|time)\\s+([a-z]{1,20})\\s+\\1\\s+calls\\s"};
    g_auto(GStrv) parts = pattern_groups(&heading, line);
    return !parts ||
           fail_input(error, "this profile's columns are in %s, and only seconds can be read",
                      parts[1]);
}

/* The length of the longest line, if a terminal may have cut lines there; else SIZE_MAX. */
static size_t wrapping_width(const char *text)
{
    size_t width = 0;
    for (const char *line = text; *line; line += *line == '\n') {
        const size_t length = strcspn(line, "\n");
        width = MAX(width, length);
        line += length;
    }
    return width >= NARROWEST_TERMINAL ? width : SIZE_MAX;
}

/* A name that a terminal has wrapped would pass for a shorter one. */
static bool check_wrapping(parser_t *parser, char *line, GError **error)
{
    char *start = skip_spaces(line);
    static pattern_t ends_table = {.source = "(?i)^(?:$|\\.\\.\\.|```|[$#] |call graph)"};
    const bool may_be_tail = parser->may_continue && !pattern_matches(&ends_table, start);
    double share = 0.0;
    const bool is_row = take_number(&start, true, &share);
    if (may_be_tail && !is_row)
        return fail_input(error,
                          "this seems to be the end of the row above, wrapped at %zu columns",
                          parser->width);
    parser->may_continue = parser->place == IN_FLAT && is_row && strlen(line) == parser->width;
    return true;
}

static bool read_line(parser_t *parser, char *line, GError **error)
{
    line = skip_spaces(line);
    char *period = after_words(line, "each sample counts as");
    if (period && take_number(&period, true, &parser->gprof->sample_s))
        return true;
    if (after_words(line, "time seconds seconds")) {
        parser->place = IN_FLAT;
        return enter_table(&parser->has_flat, "flat profile", error);
    }
    if (after_words(line, "index % time self")) {
        parser->place = IN_GRAPH;
        return enter_table(&parser->has_graph, "call graph", error);
    }
    if (after_words(line, "index by function name"))
        parser->place = BEFORE_TABLES;
    if (parser->place == IN_FLAT)
        return read_flat_row(parser, line, error);
    if (parser->place == IN_GRAPH)
        return read_graph_line(parser, line, error);
    return check_unit(line, error);
}

/* `gprof -q` prints no flat profile, but the call graph holds the same times. */
static void flatten_graph(gprof_t *gprof)
{
    EACH (const gprof_node_t, node, gprof->nodes) {
        if (*node->name != '<')
            APPEND(gprof->functions, gprof_function_t, node->name, NAN, node->self_s, node->calls);
    }
    gprof_share_out(gprof);
}

gprof_t *gprof_parse(arena_t *arena, char *text, GError **error)
{
    gprof_t *const gprof = gprof_new(arena);
    parser_t parser = {.arena = arena, .gprof = gprof, .width = wrapping_width(text)};
    for (lines_t lines = {.rest = text}; lines_next(&lines);) {
        if (!check_wrapping(&parser, lines.line, error) || !read_line(&parser, lines.line, error))
            return null_at(error, "line %zu: ", lines.number);
    }
    if (!parser.has_flat && !parser.has_graph)
        return null_input(error,
                          "there is no heading of a flat profile or a call graph in English");
    if (!parser.has_flat)
        flatten_graph(gprof);
    EACH (gprof_function_t, row, gprof->functions)
        row->self_pct = gprof->total_s == 0.0 ? NAN : row->self_pct;
    return gprof;
}
