/* The parser of callgrind.h. */
#include "analysis/formats/valgrind/callgrind.h"

enum { POSITION_LIMIT = 3 }; /* instr, bb and line, in that order */

/* What a site keeps, each the sum of two events. */
typedef enum {
    SITE_EXECUTIONS,
    SITE_ACCESSES,
    SITE_L1_MISSES,
    SITE_LL_MISSES,
    SITE_MISPREDICTIONS,
    SITE_NONE,
} site_sum_t;
static const char *const site_events[SITE_NONE][2] = {
    {"Ir", ""}, {"Dr", "Dw"}, {"D1mr", "D1mw"}, {"DLmr", "DLmw"}, {"Bcm", "Bim"}};

typedef struct {
    arena_t *arena;
    callgrind_t *callgrind;
    GHashTable *objects; /* each of these three kinds has its own numbering of "(7) name" */
    GHashTable *files;
    GHashTable *names;
    GHashTable *by_pair; /* a function by its object and name; a call by its two functions */
    const char *object;
    const char *file;
    callgrind_function_t *function;
    const char *callee_object; /* NULL: the caller's */
    callgrind_function_t *callee;
    double calls; /* from a calls= line, whose cost is on the next; else NAN */
    guint64 position[POSITION_LIMIT];
    size_t position_count;
    site_sum_t site_sums[CALLGRIND_EVENT_LIMIT]; /* that each event goes into */
    bool has_addresses;
    bool in_command; /* an argument may hold line breaks */
    bool is_open;    /* the closing totals have not come yet */
    double part_total;
} parser_t;

/* Names are interned, so two addresses make a key. */
typedef struct {
    const void *first;
    const void *second;
} pair_t;

static guint hash_pair(const void *key)
{
    const pair_t *const pair = key;
    return g_direct_hash(pair->first) * 1000003U + g_direct_hash(pair->second);
}

static gboolean same_pair(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(pair_t)) == 0;
}

static bool is_within(guint count, int limit, const char *things, GError **error)
{
    return count <= (guint)limit ||
           fail_input(error, "over the limit of %d %s; profile a smaller part", limit, things);
}

static double *new_cost(const parser_t *parser)
{
    return ARENA_NEW(parser->arena, double, parser->callgrind->event_count);
}

static char *next_word(char **rest)
{
    *rest += strspn(*rest, " \t");
    char *const word = *rest;
    *rest += strcspn(word, " \t");
    if (**rest)
        *(*rest)++ = '\0';
    return *word ? word : NULL;
}

static bool parse_number(const char *word, guint64 *number, GError **error)
{
    const bool is_hex = word && g_str_has_prefix(word, "0x");
    return (word && g_ascii_string_to_unsigned(is_hex ? word + 2 : word, is_hex ? 16 : 10, 0,
                                               G_MAXUINT64, number, NULL)) ||
           fail_input(error, "\"%.20s\" stands where a whole number should", word ? word : "");
}

/* "name", or "(7) name", or "(7)" for the name given that number before. */
static const char *parse_name(parser_t *parser, GHashTable *names, char *text, GError **error)
{
    char *end = text;
    const guint64 id =
        text[0] == '(' && g_ascii_isdigit(text[1]) ? g_ascii_strtoull(text + 1, &end, 10) : 0;
    const bool has_id = end != text && *end == ')';
    const char *const given = has_id ? g_strchug(end + 1) : text;
    if (has_id && !*given) {
        const char *const name = g_hash_table_lookup(names, GSIZE_TO_POINTER(id));
        return name ? name : null_input(error, "the name %.20s was never defined", text);
    }
    const char *const name = arena_intern(parser->arena, given);
    /* A name with no number is entered too, so that the limit bounds memory for both. */
    g_hash_table_insert(names, has_id ? GSIZE_TO_POINTER(id) : (void *)name, (void *)name);
    return is_within(g_hash_table_size(names), CALLGRIND_FUNCTION_LIMIT, "names", error) ? name
                                                                                         : NULL;
}

static bool parse_function(parser_t *parser, bool is_callee, char *text, GError **error)
{
    const char *const name = parse_name(parser, parser->names, text, error);
    if (!name)
        return false;
    const char *const object =
        is_callee && parser->callee_object ? parser->callee_object : parser->object;
    GPtrArray *const functions = parser->callgrind->functions;
    callgrind_function_t *function = g_hash_table_lookup(parser->by_pair, &(pair_t){object, name});
    if (!function) {
        function = ARENA_MAKE(parser->arena, callgrind_function_t, name, object, .file = "???",
                              .self = new_cost(parser), .inclusive = new_cost(parser));
        g_ptr_array_add(functions, function);
        g_hash_table_insert(parser->by_pair, ARENA_MAKE(parser->arena, pair_t, object, name),
                            function);
    }
    if (!is_callee && strcmp(function->file, "???") == 0)
        function->file = parser->file;
    *(is_callee ? &parser->callee : &parser->function) = function;
    parser->callee_object = NULL;
    return is_within(functions->len, CALLGRIND_FUNCTION_LIMIT, "functions", error);
}

static bool parse_calls(parser_t *parser, char *text, GError **error)
{
    guint64 count = 0;
    if (!parser->callee)
        return fail_input(error, "calls= comes before any cfn=");
    if (!parse_number(next_word(&text), &count, error))
        return false;
    parser->calls = (double)count;
    return true;
}

/* key=value */
static bool parse_specification(parser_t *parser, const char *key, char *value, GError **error)
{
    if (IS_ONE_OF(key, "fn", "cfn"))
        return parse_function(parser, *key == 'c', value, error);
    if (IS_ONE_OF(key, "calls", "rcalls"))
        return parse_calls(parser, value, error);
    if (IS_ONE_OF(key, "ob", "cob")) {
        const char *const name = parse_name(parser, parser->objects, value, error);
        *(*key == 'c' ? &parser->callee_object : &parser->object) = name;
        return name != NULL;
    }
    if (IS_ONE_OF(key, "fl", "fi", "fe")) {
        parser->file = parse_name(parser, parser->files, value, error);
        return parser->file != NULL;
    }
    if (IS_ONE_OF(key, "cfi", "cfl", "jfi", "jfn"))
        return parse_name(parser, key[2] == 'n' ? parser->names : parser->files, value, error) !=
               NULL;
    return IS_ONE_OF(key, "jump", "jcnd") ||
           fail_input(error, "\"%.20s=\" is not part of the format", key);
}

static bool parse_events(parser_t *parser, char *text, GError **error)
{
    callgrind_t *const callgrind = parser->callgrind;
    const char *events[CALLGRIND_EVENT_LIMIT] = {0};
    size_t count = 0;
    for (const char *word; (word = next_word(&text)); count++) {
        if (count == CALLGRIND_EVENT_LIMIT)
            return fail_input(error, "over the limit of %d events", CALLGRIND_EVENT_LIMIT);
        events[count] = arena_intern(parser->arena, word);
        site_sum_t sum = 0;
        while (sum < SITE_NONE && !IS_ONE_OF(word, site_events[sum][0], site_events[sum][1]))
            sum++;
        parser->site_sums[count] = sum;
    }
    if (callgrind->event_count && memcmp(events, callgrind->events, sizeof events) != 0)
        return fail_input(error, "this part counts other events than the first");
    memcpy(callgrind->events, events, sizeof events);
    callgrind->event_count = count;
    parser->is_open = true;
    return true;
}

static bool parse_positions(parser_t *parser, char *text, GError **error)
{
    parser->has_addresses = g_str_has_prefix(text, "instr");
    for (parser->position_count = 0; next_word(&text);)
        parser->position_count++;
    return (parser->position_count >= 1 && parser->position_count <= POSITION_LIMIT) ||
           fail_input(error, "positions: needs one to three of instr, bb and line");
}

static bool parse_totals(parser_t *parser, char *text, GError **error)
{
    guint64 total = 0;
    const char *const word = next_word(&text);
    if (word && !parse_number(word, &total, error))
        return false;
    if (fabs((double)total - parser->part_total) > 1e-12 * parser->part_total)
        return fail_input(error, "the total is %.0f, but the lines above add up to %.0f",
                          (double)total, parser->part_total);
    parser->part_total = 0.0;
    parser->is_open = false;
    return true;
}

/* key: value */
static bool parse_header(parser_t *parser, const char *key, char *value, GError **error)
{
    if (strcmp(key, "events") == 0)
        return parse_events(parser, value, error);
    if (strcmp(key, "positions") == 0)
        return parse_positions(parser, value, error);
    /* cachegrind closes with summary:. callgrind's comes first, and is wrong for a region. */
    if (strcmp(key, "totals") == 0 || (strcmp(key, "summary") == 0 && parser->part_total > 0.0))
        return parse_totals(parser, value, error);
    parser->in_command = strcmp(key, "cmd") == 0;
    return true;
}

/* A number, or "+4" or "-4" from the last line's, or "*" for the same. */
static bool parse_position(const char *word, guint64 *position, GError **error)
{
    const int sign = word ? *word : '\0';
    guint64 number = 0;
    if (sign == '*')
        return true;
    if (!parse_number(sign == '+' || sign == '-' ? word + 1 : word, &number, error))
        return false;
    *position = sign == '+' ? *position + number : sign == '-' ? *position - number : number;
    return true;
}

static bool add_call(parser_t *parser, const double *cost, GError **error)
{
    callgrind_t *const callgrind = parser->callgrind;
    const callgrind_function_t *const caller = parser->function;
    callgrind_function_t *const callee = parser->callee;
    callgrind_call_t *call = g_hash_table_lookup(parser->by_pair, &(pair_t){caller, callee});
    if (!call) {
        call = ARENA_MAKE(parser->arena, callgrind_call_t, caller, callee, 0.0, new_cost(parser));
        g_ptr_array_add(callgrind->calls, call);
        g_hash_table_insert(parser->by_pair, ARENA_MAKE(parser->arena, pair_t, caller, callee),
                            call);
    }
    for (size_t e = 0; e < callgrind->event_count; e++)
        call->inclusive[e] += cost[e];
    call->calls += parser->calls;
    callee->calls += parser->calls;
    return is_within(callgrind->calls->len, CALLGRIND_CALL_LIMIT, "call edges", error);
}

static bool add_cost(parser_t *parser, const double *cost, GError **error)
{
    callgrind_t *const callgrind = parser->callgrind;
    const bool is_call = !isnan(parser->calls);
    if (is_call && !add_call(parser, cost, error))
        return false;
    double sums[SITE_NONE + 1] = {0};
    for (size_t e = 0; e < callgrind->event_count && !is_call; e++) {
        parser->function->self[e] += cost[e];
        callgrind->totals[e] += cost[e];
        sums[parser->site_sums[e]] += cost[e];
    }
    const callgrind_site_t site = {parser->function,
                                   parser->position[0],
                                   .executions = sums[SITE_EXECUTIONS],
                                   .data_accesses = sums[SITE_ACCESSES],
                                   .calls = is_call ? parser->calls : 0.0,
                                   .l1_misses = sums[SITE_L1_MISSES],
                                   .ll_misses = sums[SITE_LL_MISSES],
                                   .mispredictions = sums[SITE_MISPREDICTIONS]};
    if (parser->has_addresses && site.executions + site.data_accesses + site.calls > 0.0)
        g_array_append_val(callgrind->sites, site);
    parser->part_total += is_call ? 0.0 : cost[0];
    parser->calls = NAN;
    parser->is_open = true;
    return is_within(callgrind->sites->len, CALLGRIND_SITE_LIMIT, "instruction records", error);
}

/* Positions, then a count an event. Trailing zeros are dropped, and "." is zero. */
static bool parse_cost(parser_t *parser, char *text, GError **error)
{
    if (!parser->function)
        return fail_input(error, "a cost comes before any fn=");
    for (size_t i = 0; i < parser->position_count; i++) {
        if (!parse_position(next_word(&text), &parser->position[i], error))
            return false;
    }
    double cost[CALLGRIND_EVENT_LIMIT] = {0};
    size_t count = 0;
    for (const char *word; (word = next_word(&text)); count++) {
        guint64 number = 0;
        if (count == parser->callgrind->event_count)
            return fail_input(error, "more counts than events");
        if (strcmp(word, ".") != 0 && !parse_number(word, &number, error))
            return false;
        cost[count] = (double)number;
    }
    return add_cost(parser, cost, error);
}

static bool parse_line(parser_t *parser, char *line, GError **error)
{
    if (parser->in_command && !g_str_has_prefix(line, "part:") &&
        !g_str_has_prefix(line, "positions:") && !g_str_has_prefix(line, "events:"))
        return true;
    parser->in_command = false;
    if (!*g_strstrip(line) || *line == '#')
        return true;
    if (g_ascii_isdigit(*line) || strchr("+-*", *line))
        return parse_cost(parser, line, error);
    if (!isnan(parser->calls))
        return fail_input(error, "calls= is not followed by its cost");

    char *const end = line + strspn(line, G_CSET_a_2_z);
    const char separator = *end;
    if (separator != ':' && separator != '=')
        return fail_input(error, "this is not a line of a callgrind profile");
    *end = '\0';
    if (separator == ':')
        return parse_header(parser, line, g_strchug(end + 1), error);
    if (parser->callgrind->event_count == 0)
        return fail_input(error, "no events: line comes before this one");
    return parse_specification(parser, line, g_strchug(end + 1), error);
}

/* A call to itself is left out: its cost is already in the function's own. */
static void add_inclusive_costs(const callgrind_t *callgrind)
{
    EACH (const callgrind_call_t, call, callgrind->calls) {
        for (size_t e = 0; e < callgrind->event_count && call->caller != call->callee; e++)
            call->caller->inclusive[e] += call->inclusive[e];
    }
    EACH (const callgrind_function_t, function, callgrind->functions) {
        for (size_t e = 0; e < callgrind->event_count; e++)
            function->inclusive[e] =
                fmin(function->inclusive[e] + function->self[e], callgrind->totals[e]);
    }
}

static int compare_sites(const void *a, const void *b)
{
    const callgrind_site_t *const left = a;
    const callgrind_site_t *const right = b;
    if (left->function->object != right->function->object)
        return strcmp(left->function->object, right->function->object);
    if (left->address != right->address)
        return left->address < right->address ? -1 : 1;
    return strcmp(left->function->name, right->function->name);
}

/* An instruction has a record for every basic block that it is in, and for every call it makes. */
static void merge_sites(GArray *sites)
{
    g_array_sort(sites, compare_sites);
    callgrind_site_t *const merged = (callgrind_site_t *)sites->data;
    guint kept = 0;
    EACH (const callgrind_site_t, site, sites) {
        if (kept == 0 || compare_sites(&merged[kept - 1], site) != 0) {
            merged[kept++] = *site;
            continue;
        }
        callgrind_site_t *const last = &merged[kept - 1];
        last->executions += site->executions;
        last->data_accesses += site->data_accesses;
        last->calls += site->calls;
        last->l1_misses += site->l1_misses;
        last->ll_misses += site->ll_misses;
        last->mispredictions += site->mispredictions;
    }
    g_array_set_size(sites, kept);
}

callgrind_t *callgrind_parse(arena_t *arena, char *text, GError **error)
{
    callgrind_t *const callgrind = ARENA_MAKE(
        arena, callgrind_t, .functions = arena_pointers(arena), .calls = arena_pointers(arena),
        .sites = arena_array(arena, sizeof(callgrind_site_t)));
    parser_t parser = {arena,
                       callgrind,
                       .objects = arena_hashed(arena, NULL, NULL),
                       .files = arena_hashed(arena, NULL, NULL),
                       .names = arena_hashed(arena, NULL, NULL),
                       .by_pair = arena_hashed(arena, hash_pair, same_pair),
                       .calls = NAN,
                       .position_count = 1};
    parser.object = parser.file = arena_intern(arena, "???");
    for (lines_t lines = {.rest = text}; lines_next(&lines);) {
        if (!parse_line(&parser, lines.line, error))
            return null_at(error, "line %zu: ", lines.number);
    }
    if (callgrind->event_count == 0)
        return null_input(error, "no events: line, so this is not a callgrind profile");
    if (parser.is_open)
        return null_input(error, "the profile ends before its totals, so it was cut short");
    add_inclusive_costs(callgrind);
    callgrind_sort_functions(callgrind);
    merge_sites(callgrind->sites);
    return callgrind;
}
