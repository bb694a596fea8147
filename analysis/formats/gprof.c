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

typedef enum { OUTSIDE, IN_FLAT, IN_GRAPH, PARTS } part_t;

typedef struct {
    arena_t *arena;
    gprof_t *gprof;
    part_t place;
    bool has[PARTS];
    const char *entry; /* the call graph's current function, once its own line has passed */
    size_t width;      /* at which lines may have been wrapped */
    bool may_continue; /* the last line was a row of that width, as a terminal leaves one */
} parser_t;

/* A number in a row, as a group. gprof never groups digits, so a "," is the decimal mark. */
#define DECIMAL "[ \\t\\f]*+(\\d{1,20}+[.,]\\d{0,20}+)(?![^ \\t/+])"
#define WHOLE "[ \\t\\f]*+(\\d{1,23}+)(?![^ \\t/+])"

static pattern_t row_start = {.source = "^" DECIMAL};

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

static bool read_flat_row(parser_t *parser, const char *line, GError **error)
{
    /* % time, cumulative s, self s, [calls, self a call, total a call,] name */
    static pattern_t row = {.source = "^" DECIMAL DECIMAL DECIMAL "(?:" WHOLE DECIMAL DECIMAL
                                      ")?\\s*+(\\D.*)"};
    g_auto(GStrv) parts = pattern_groups(&row, line);
    if (!parts && pattern_matches(&row_start, line))
        return fail_input(error, "this row of the flat profile " DAMAGED);
    if (!parts)
        return check_other_text(line, error);
    cut_index(parts[7]); /* as `gprof -T` and BSD's gprof print it */
    APPEND(parser->gprof->functions, gprof_function_t, arena_intern(parser->arena, parts[7]),
           .self_pct = number_decimal(parts[1]), .self_s = number_decimal(parts[3]),
           .calls = number_decimal(parts[4]));
    parser->gprof->total_s = fmax(parser->gprof->total_s, number_decimal(parts[2]));
    return true;
}

static bool read_graph_entry(parser_t *parser, const char *line, GError **error)
{
    /* [index] % time, self s, children s, [calls[+recursive calls]], name. From [10000] on, the
     * column has no room for the "]". */
    static pattern_t entry = {.source = "^\\[\\d++\\]?" DECIMAL DECIMAL DECIMAL "(?:" WHOLE
                                        "(?:\\+(?:" WHOLE ")?)?)?(.*)"};
    g_auto(GStrv) parts = pattern_groups(&entry, line);
    if (!parts || !cut_index(parts[6]))
        return fail_input(error, "this entry of the call graph " DAMAGED);
    const char *const name = arena_intern(parser->arena, parts[6]);
    APPEND(parser->gprof->nodes, gprof_node_t, name, number_decimal(parts[1]),
           number_decimal(parts[2]), number_decimal(parts[3]), number_decimal(parts[4]),
           *parts[5] ? number_decimal(parts[5]) : 0.0);
    /* Below a cycle as a whole stand its members, which are no calls. */
    parser->entry = *name == '<' ? NULL : name;
    return true;
}

static bool read_graph_child(parser_t *parser, const char *line, GError **error)
{
    /* [self s, children s,] calls[/all calls], name */
    static pattern_t child = {.source = "^(?:" DECIMAL "(?:" DECIMAL ")?)?" WHOLE "[/+\\d]*(.*)"};
    g_auto(GStrv) parts = pattern_groups(&child, line);
    if (!parts || !cut_index(parts[4]))
        return fail_input(error, "this call in the call graph " DAMAGED);
    APPEND(parser->gprof->arcs, gprof_arc_t, parser->entry, arena_intern(parser->arena, parts[4]),
           number_decimal(parts[3]), .time_s = number_decimal(parts[1]) + number_decimal(parts[2]));
    return true;
}

/* Callers stand above an entry and callees below it, so the lines below give each arc once. */
static bool read_graph_line(parser_t *parser, const char *line, GError **error)
{
    if (line[0] == '[' && g_ascii_isdigit(line[1]))
        return read_graph_entry(parser, line, error);
    if (*line == '-')
        parser->entry = NULL;
    if (!g_ascii_isdigit(*line))
        return check_other_text(line, error);
    return !parser->entry || read_graph_child(parser, line, error);
}

static bool enter_table(parser_t *parser, part_t table, const char *name, GError **error)
{
    if (parser->has[table])
        return fail_input(error, "a second %s starts here, and a file can hold only one", name);
    parser->has[table] = true;
    parser->place = table;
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
static bool check_wrapping(parser_t *parser, const char *line, GError **error)
{
    static pattern_t ends_table = {.source = "(?i)^[ \\t\\f]*(?:$|\\.\\.\\.|```|[$#] |call graph)"};
    if (parser->may_continue && !pattern_matches(&ends_table, line) &&
        !pattern_matches(&row_start, line))
        return fail_input(error,
                          "this seems to be the end of the row above, wrapped at %zu columns",
                          parser->width);
    parser->may_continue = parser->place == IN_FLAT && strlen(line) == parser->width &&
                           pattern_matches(&row_start, line);
    return true;
}

static bool read_line(parser_t *parser, const char *line, GError **error)
{
    static pattern_t period = {.source = "(?i)^each\\s*sample\\s*counts\\s*as" DECIMAL};
    static pattern_t flat_heading = {.source = "(?i)^time\\s*seconds\\s*seconds"};
    static pattern_t graph_heading = {.source = "(?i)^index\\s*%\\s*time\\s*self"};
    static pattern_t index_heading = {.source = "(?i)^index\\s*by\\s*function\\s*name"};
    line += strspn(line, " \t\f");
    g_auto(GStrv) stated = pattern_groups(&period, line);
    if (stated) {
        parser->gprof->sample_s = number_decimal(stated[1]);
        return true;
    }
    if (pattern_matches(&flat_heading, line))
        return enter_table(parser, IN_FLAT, "flat profile", error);
    if (pattern_matches(&graph_heading, line))
        return enter_table(parser, IN_GRAPH, "call graph", error);
    if (pattern_matches(&index_heading, line))
        parser->place = OUTSIDE;
    if (parser->place == IN_FLAT)
        return read_flat_row(parser, line, error);
    return parser->place == IN_GRAPH ? read_graph_line(parser, line, error)
                                     : check_unit(line, error);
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
    if (!parser.has[IN_FLAT] && !parser.has[IN_GRAPH])
        return null_input(error,
                          "there is no heading of a flat profile or a call graph in English");
    if (!parser.has[IN_FLAT])
        flatten_graph(gprof);
    EACH (gprof_function_t, row, gprof->functions)
        row->self_pct = gprof->total_s == 0.0 ? NAN : row->self_pct;
    return gprof;
}
