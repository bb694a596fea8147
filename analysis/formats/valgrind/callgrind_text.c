/* The parser of callgrind.h. */
#include "analysis/formats/valgrind/callgrind.h"

enum { POSITION_LIMIT = 3 }; /* instr, bb and line, in that order */

/* A site's executions, accesses, L1 misses, LL misses and mispredictions each sum two events. */
enum { SITE_NONE = 5 };
static const char *const site_events[SITE_NONE][2] = {
    {"Ir", ""}, {"Dr", "Dw"}, {"D1mr", "D1mw"}, {"DLmr", "DLmw"}, {"Bcm", "Bim"}};

typedef struct {
    arena_t *arena;
    callgrind_t *callgrind;
    GError *error;       /* the first; parsing ends with that line */
    char *rest;          /* of the line */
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
    size_t site_sums[CALLGRIND_EVENT_LIMIT]; /* that each event goes into */
    bool has_addresses;
    bool in_command; /* an argument may hold line breaks */
    bool is_open;    /* the closing totals have not come yet */
    double part_total;
} parser_t;

#define refuse(parser, ...) set_input_error((parser)->error ? NULL : &(parser)->error, __VA_ARGS__)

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

static void check_limit(parser_t *parser, size_t count, size_t limit, const char *things)
{
    if (count > limit)
        refuse(parser, "over the limit of %zu %s; profile a smaller part", limit, things);
}

static double *new_cost(const parser_t *parser)
{
    return ARENA_NEW(parser->arena, double, parser->callgrind->event_count);
}

/* NULL at the end of the line. */
static char *next_word(parser_t *parser)
{
    return strtok_r(NULL, " \t", &parser->rest);
}

static guint64 parse_number(parser_t *parser, const char *word)
{
    guint64 number = 0;
    const bool is_hex = word && g_str_has_prefix(word, "0x");
    if (!word || !g_ascii_string_to_unsigned(is_hex ? word + 2 : word, is_hex ? 16 : 10, 0,
                                             G_MAXUINT64, &number, NULL))
        refuse(parser, "\"%.20s\" stands where a whole number should", word ? word : "");
    return number;
}

/* "name", or "(7) name", or "(7)" for the name given that number before. */
static const char *parse_name(parser_t *parser, GHashTable *names)
{
    char *const text = parser->rest;
    char *end = text;
    const guint64 id =
        text[0] == '(' && g_ascii_isdigit(text[1]) ? g_ascii_strtoull(text + 1, &end, 10) : 0;
    const bool has_id = end != text && *end == ')';
    const char *const given = has_id ? g_strchug(end + 1) : text;
    if (has_id && !*given) {
        if (!g_hash_table_contains(names, GSIZE_TO_POINTER(id)))
            refuse(parser, "the name %.20s was never defined", text);
        return g_hash_table_lookup(names, GSIZE_TO_POINTER(id));
    }
    const char *const name = arena_intern(parser->arena, given);
    /* A name with no number is entered too, so that the limit bounds memory for both. */
    g_hash_table_insert(names, has_id ? GSIZE_TO_POINTER(id) : (void *)name, (void *)name);
    check_limit(parser, g_hash_table_size(names), CALLGRIND_FUNCTION_LIMIT, "names");
    return name;
}

static callgrind_function_t *parse_function(parser_t *parser, const char *object)
{
    const pair_t key = {object, parse_name(parser, parser->names)};
    callgrind_function_t *function = g_hash_table_lookup(parser->by_pair, &key);
    if (!function) {
        function =
            ARENA_MAKE(parser->arena, callgrind_function_t, key.second, object, .file = "???",
                       .self = new_cost(parser), .inclusive = new_cost(parser));
        g_hash_table_insert(parser->by_pair, ARENA_MAKE(parser->arena, pair_t, object, key.second),
                            function);
        g_ptr_array_add(parser->callgrind->functions, function);
    }
    check_limit(parser, parser->callgrind->functions->len, CALLGRIND_FUNCTION_LIMIT, "functions");
    parser->callee_object = NULL;
    return function;
}

/* key=value */
static void parse_specification(parser_t *parser, const char *key)
{
    if (g_str_equal(key, "fn")) {
        parser->function = parse_function(parser, parser->object);
        if (g_str_equal(parser->function->file, "???"))
            parser->function->file = parser->file;
    } else if (g_str_equal(key, "cfn")) {
        parser->callee =
            parse_function(parser, parser->callee_object ? parser->callee_object : parser->object);
    } else if (IS_ONE_OF(key, "calls", "rcalls")) {
        if (!parser->callee)
            refuse(parser, "calls= comes before any cfn=");
        parser->calls = (double)parse_number(parser, next_word(parser));
    } else if (IS_ONE_OF(key, "ob", "cob")) {
        *(*key == 'c' ? &parser->callee_object : &parser->object) =
            parse_name(parser, parser->objects);
    } else if (IS_ONE_OF(key, "fl", "fi", "fe")) {
        parser->file = parse_name(parser, parser->files);
    } else if (IS_ONE_OF(key, "cfi", "cfl", "jfi", "jfn")) {
        parse_name(parser, key[2] == 'n' ? parser->names : parser->files);
    } else if (!IS_ONE_OF(key, "jump", "jcnd")) {
        refuse(parser, "\"%.20s=\" is not part of the format", key);
    }
}

static void parse_events(parser_t *parser)
{
    callgrind_t *const callgrind = parser->callgrind;
    const char *events[CALLGRIND_EVENT_LIMIT] = {0};
    size_t count = 0;
    for (const char *word; count < CALLGRIND_EVENT_LIMIT && (word = next_word(parser)); count++) {
        events[count] = arena_intern(parser->arena, word);
        size_t sum = 0;
        while (sum < SITE_NONE && !IS_ONE_OF(word, site_events[sum][0], site_events[sum][1]))
            sum++;
        parser->site_sums[count] = sum;
    }
    if (next_word(parser))
        refuse(parser, "over the limit of %d events", CALLGRIND_EVENT_LIMIT);
    if (callgrind->event_count && memcmp(events, callgrind->events, sizeof events) != 0)
        refuse(parser, "this part counts other events than the first");
    memcpy(callgrind->events, events, sizeof events);
    callgrind->event_count = count;
    parser->is_open = true;
}

static void parse_positions(parser_t *parser)
{
    parser->has_addresses = g_str_has_prefix(parser->rest, "instr");
    for (parser->position_count = 0; next_word(parser);)
        parser->position_count++;
    if (parser->position_count == 0 || parser->position_count > POSITION_LIMIT)
        refuse(parser, "positions: needs one to three of instr, bb and line");
}

static void parse_totals(parser_t *parser)
{
    const double total = *parser->rest ? (double)parse_number(parser, next_word(parser)) : 0.0;
    if (fabs(total - parser->part_total) > 1e-12 * parser->part_total)
        refuse(parser, "the total is %.0f, but the lines above add up to %.0f", total,
               parser->part_total);
    parser->part_total = 0.0;
    parser->is_open = false;
}

/* key: value */
static void parse_header(parser_t *parser, const char *key)
{
    parser->in_command = g_str_equal(key, "cmd");
    if (g_str_equal(key, "events"))
        parse_events(parser);
    if (g_str_equal(key, "positions"))
        parse_positions(parser);
    /* cachegrind closes with summary:. callgrind's comes first, and is wrong for a region. */
    if (g_str_equal(key, "totals") || (g_str_equal(key, "summary") && parser->part_total > 0.0))
        parse_totals(parser);
}

/* A number, or "+4" or "-4" from the last line's, or "*" for the same. */
static guint64 parse_position(parser_t *parser, guint64 last)
{
    const char *const word = next_word(parser);
    if (!word || !strchr("+-*", *word))
        return parse_number(parser, word);
    const guint64 step = *word == '*' ? 0 : parse_number(parser, word + 1);
    return *word == '+' ? last + step : last - step;
}

static void add_call(parser_t *parser, const double *cost, callgrind_site_t *site)
{
    callgrind_t *const callgrind = parser->callgrind;
    const pair_t key = {parser->function, parser->callee};
    callgrind_call_t *call = g_hash_table_lookup(parser->by_pair, &key);
    if (!call) {
        call = ARENA_MAKE(parser->arena, callgrind_call_t, key.first, key.second, 0.0,
                          new_cost(parser));
        g_hash_table_insert(parser->by_pair,
                            ARENA_MAKE(parser->arena, pair_t, key.first, key.second), call);
        g_ptr_array_add(callgrind->calls, call);
    }
    check_limit(parser, callgrind->calls->len, CALLGRIND_CALL_LIMIT, "call edges");
    for (size_t e = 0; e < callgrind->event_count; e++)
        call->inclusive[e] += cost[e];
    call->calls += parser->calls;
    parser->callee->calls += parser->calls;
    site->calls = parser->calls;
    parser->calls = NAN;
}

static void add_own_cost(parser_t *parser, const double *cost, callgrind_site_t *site)
{
    double *const sums[SITE_NONE] = {&site->executions, &site->data_accesses, &site->l1_misses,
                                     &site->ll_misses, &site->mispredictions};
    for (size_t e = 0; e < parser->callgrind->event_count; e++) {
        parser->function->self[e] += cost[e];
        parser->callgrind->totals[e] += cost[e];
        if (parser->site_sums[e] != SITE_NONE)
            *sums[parser->site_sums[e]] += cost[e];
    }
    parser->part_total += cost[0];
}

/* Positions, then a count an event. Trailing zeros are dropped, and "." is zero. */
static void parse_cost(parser_t *parser)
{
    callgrind_t *const callgrind = parser->callgrind;
    for (size_t i = 0; i < parser->position_count; i++)
        parser->position[i] = parse_position(parser, parser->position[i]);
    double cost[CALLGRIND_EVENT_LIMIT] = {0};
    const char *word = next_word(parser);
    for (size_t e = 0; e < callgrind->event_count && word; e++, word = next_word(parser))
        cost[e] = g_str_equal(word, ".") ? 0.0 : (double)parse_number(parser, word);
    if (word)
        refuse(parser, "more counts than events");

    callgrind_site_t site = {.function = parser->function, .address = parser->position[0]};
    if (isnan(parser->calls))
        add_own_cost(parser, cost, &site);
    else
        add_call(parser, cost, &site);
    if (parser->has_addresses && site.executions + site.data_accesses + site.calls > 0.0)
        g_array_append_val(callgrind->sites, site);
    check_limit(parser, callgrind->sites->len, CALLGRIND_SITE_LIMIT, "instruction records");
    parser->is_open = true;
}

static void parse_line(parser_t *parser, char *line)
{
    static pattern_t after_command = {.source = "^(part|positions|events):"};
    parser->in_command = parser->in_command && !pattern_matches(&after_command, line);
    if (parser->in_command || !*g_strstrip(line) || *line == '#')
        return;
    const bool is_cost = g_ascii_isdigit(*line) || strchr("+-*", *line);
    char *const key_end = line + strspn(line, G_CSET_a_2_z);
    const char separator = *key_end;
    if (is_cost && parser->function) {
        parser->rest = line;
        parse_cost(parser);
    } else if (is_cost) {
        refuse(parser, "a cost comes before any fn=");
    } else if (!isnan(parser->calls)) {
        refuse(parser, "calls= is not followed by its cost");
    } else if (separator != ':' && separator != '=') {
        refuse(parser, "this is not a line of a callgrind profile");
    } else if (separator == '=' && parser->callgrind->event_count == 0) {
        refuse(parser, "no events: line comes before this one");
    } else {
        *key_end = '\0';
        parser->rest = g_strchug(key_end + 1);
        (separator == ':' ? parse_header : parse_specification)(parser, line);
    }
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
    lines_t lines = {0};
    for (lines.rest = text; lines_next(&lines);) {
        parse_line(&parser, lines.line);
        if (parser.error) {
            g_propagate_prefixed_error(error, parser.error, "line %zu: ", lines.number);
            return NULL;
        }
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
