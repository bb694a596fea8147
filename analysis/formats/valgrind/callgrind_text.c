/* The parser of callgrind.h. */
#include "analysis/formats/valgrind/callgrind.h"

#include <math.h>
#include <string.h>

#include "common/text.h"

enum {
    POSITION_LIMIT = 3,                    /* instr, bb and line, in that order */
    ABSENT_COLUMN = CALLGRIND_EVENT_LIMIT, /* of a cost; always 0 */
};

/* What a site keeps, each the sum of two events. */
typedef enum {
    SITE_EXECUTIONS,
    SITE_ACCESSES,
    SITE_L1_MISSES,
    SITE_LL_MISSES,
    SITE_MISPREDICTIONS,
    SITE_EVENTS,
} site_event_t;
static const char *const site_events[SITE_EVENTS][2] = {
    {"Ir", ""}, {"Dr", "Dw"}, {"D1mr", "D1mw"}, {"DLmr", "DLmw"}, {"Bcm", "Bim"}};

/* Each kind has its own numbering of "(7) name". */
typedef enum {
    NAME_OBJECT,
    NAME_FILE,
    NAME_FUNCTION,
    NAME_KINDS,
} name_kind_t;

typedef struct {
    arena_t *arena;
    callgrind_t *callgrind;
    GHashTable *functions; /* sets over its own */
    GHashTable *calls_seen;
    GHashTable *names[NAME_KINDS];
    const char *object;
    const char *file;
    callgrind_function_t *function;
    const char *callee_object; /* NULL: the caller's */
    callgrind_function_t *callee;
    double calls; /* from a calls= line, whose cost is on the next; else NAN */
    guint64 position[POSITION_LIMIT];
    size_t position_count;
    size_t site_columns[SITE_EVENTS][2];
    bool has_addresses;
    bool in_command; /* an argument may hold line breaks */
    bool is_open;    /* the closing totals have not come yet */
    double part_total;
} parser_t;

static guint hash_pair(const void *first, const void *second)
{
    return g_direct_hash(first) * 1000003U + g_direct_hash(second);
}

static guint hash_function(const void *data)
{
    const callgrind_function_t *const function = data;
    return hash_pair(function->object, function->name);
}

static gboolean same_function(const void *a, const void *b)
{
    const callgrind_function_t *const left = a;
    const callgrind_function_t *const right = b;
    return left->object == right->object && left->name == right->name;
}

static guint hash_call(const void *data)
{
    const callgrind_call_t *const call = data;
    return hash_pair(call->caller, call->callee);
}

static gboolean same_call(const void *a, const void *b)
{
    const callgrind_call_t *const left = a;
    const callgrind_call_t *const right = b;
    return left->caller == right->caller && left->callee == right->callee;
}

static bool has_room(size_t count, int limit, const char *things, GError **error)
{
    return count < (size_t)limit ||
           fail_input(error, "over the limit of %d %s; profile a smaller part", limit, things);
}

/* This and the next find or add; NULL past a limit. */
static callgrind_function_t *function_for(parser_t *parser, const char *object, const char *name,
                                          GError **error)
{
    const callgrind_function_t key = {.name = name, .object = object, .file = "???"};
    callgrind_function_t *function = g_hash_table_lookup(parser->functions, &key);
    const callgrind_t *const callgrind = parser->callgrind;
    if (function ||
        !has_room(callgrind->functions->len, CALLGRIND_FUNCTION_LIMIT, "functions", error))
        return function;

    /* Its two costs follow it in the same block. */
    function = arena_take(parser->arena,
                          g_malloc0(sizeof key + 2 * callgrind->event_count * sizeof(double)));
    *function = key;
    function->self = (double *)(function + 1);
    function->inclusive = function->self + callgrind->event_count;
    g_ptr_array_add(callgrind->functions, function);
    g_hash_table_add(parser->functions, function);
    return function;
}

static callgrind_call_t *call_for(parser_t *parser, const callgrind_function_t *caller,
                                  const callgrind_function_t *callee, GError **error)
{
    const callgrind_call_t key = {.caller = caller, .callee = callee};
    callgrind_call_t *call = g_hash_table_lookup(parser->calls_seen, &key);
    const callgrind_t *const callgrind = parser->callgrind;
    if (call || !has_room(callgrind->calls->len, CALLGRIND_CALL_LIMIT, "call edges", error))
        return call;

    call =
        arena_take(parser->arena, g_malloc0(sizeof key + callgrind->event_count * sizeof(double)));
    *call = key;
    call->inclusive = (double *)(call + 1);
    g_ptr_array_add(callgrind->calls, call);
    g_hash_table_add(parser->calls_seen, call);
    return call;
}

static bool add_site(parser_t *parser, callgrind_site_t site, GError **error)
{
    GArray *const sites = parser->callgrind->sites;
    if (!has_room(sites->len, CALLGRIND_SITE_LIMIT, "instruction records", error))
        return false;
    g_array_append_val(sites, site);
    return true;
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
static const char *parse_name(parser_t *parser, name_kind_t kind, char *text, GError **error)
{
    char *end = text;
    const guint64 id =
        text[0] == '(' && g_ascii_isdigit(text[1]) ? g_ascii_strtoull(text + 1, &end, 10) : 0;
    const bool has_id = end != text && *end == ')';
    const char *const given = has_id ? g_strchug(end + 1) : text;
    GHashTable *const names = parser->names[kind];
    if (has_id && !*given) {
        const char *const name = g_hash_table_lookup(names, GSIZE_TO_POINTER(id));
        if (!name)
            set_input_error(error, "the name %.20s was never defined", text);
        return name;
    }
    const char *const name = arena_intern(parser->arena, given);
    /* A name with no number is entered too, so that the limit bounds memory for both. */
    g_hash_table_insert(names, has_id ? GSIZE_TO_POINTER(id) : (void *)name, (void *)name);
    if (g_hash_table_size(names) <= CALLGRIND_FUNCTION_LIMIT)
        return name;
    set_input_error(error, "over the limit of %d names; profile a smaller part",
                    CALLGRIND_FUNCTION_LIMIT);
    return NULL;
}

static bool parse_function(parser_t *parser, bool is_callee, char *text, GError **error)
{
    const char *const name = parse_name(parser, NAME_FUNCTION, text, error);
    if (!name)
        return false;
    const char *const object =
        is_callee && parser->callee_object ? parser->callee_object : parser->object;
    callgrind_function_t *const function = function_for(parser, object, name, error);
    if (!function)
        return false;
    if (is_callee) {
        parser->callee = function;
    } else {
        parser->function = function;
        if (strcmp(function->file, "???") == 0)
            function->file = parser->file;
    }
    parser->callee_object = NULL;
    return true;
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
        const char *const name = parse_name(parser, NAME_OBJECT, value, error);
        *(*key == 'c' ? &parser->callee_object : &parser->object) = name;
        return name != NULL;
    }
    if (IS_ONE_OF(key, "fl", "fi", "fe")) {
        parser->file = parse_name(parser, NAME_FILE, value, error);
        return parser->file != NULL;
    }
    if (IS_ONE_OF(key, "cfi", "cfl", "jfi", "jfn"))
        return parse_name(parser, key[2] == 'n' ? NAME_FUNCTION : NAME_FILE, value, error) != NULL;
    return IS_ONE_OF(key, "jump", "jcnd") ||
           fail_input(error, "\"%.20s=\" is not part of the format", key);
}

static size_t column_of(const callgrind_t *callgrind, const char *event)
{
    for (size_t column = 0; column < callgrind->event_count; column++) {
        if (strcmp(callgrind->events[column], event) == 0)
            return column;
    }
    return ABSENT_COLUMN;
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
    }
    if (callgrind->event_count && memcmp(events, callgrind->events, sizeof events) != 0)
        return fail_input(error, "this part counts other events than the first");
    memcpy(callgrind->events, events, sizeof events);
    callgrind->event_count = count;
    for (site_event_t event = 0; event < SITE_EVENTS; event++) {
        parser->site_columns[event][0] = column_of(callgrind, site_events[event][0]);
        parser->site_columns[event][1] = column_of(callgrind, site_events[event][1]);
    }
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
    if (strcmp(key, "cmd") == 0) {
        if (!*parser->callgrind->command)
            parser->callgrind->command = arena_intern(parser->arena, value);
        parser->in_command = true;
    }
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
    callgrind_call_t *const call = call_for(parser, parser->function, parser->callee, error);
    if (!call)
        return false;
    for (size_t e = 0; e < parser->callgrind->event_count; e++)
        call->inclusive[e] += cost[e];
    call->calls += parser->calls;
    parser->callee->calls += parser->calls;
    return true;
}

static double site_cost(const parser_t *parser, const double *cost, site_event_t event)
{
    return cost[parser->site_columns[event][0]] + cost[parser->site_columns[event][1]];
}

static bool add_cost(parser_t *parser, const double *cost, GError **error)
{
    callgrind_t *const callgrind = parser->callgrind;
    callgrind_site_t site = {.function = parser->function, .address = parser->position[0]};
    if (isnan(parser->calls)) {
        for (size_t e = 0; e < callgrind->event_count; e++) {
            parser->function->self[e] += cost[e];
            callgrind->totals[e] += cost[e];
        }
        parser->part_total += cost[0];
        site.executions = site_cost(parser, cost, SITE_EXECUTIONS);
        site.data_accesses = site_cost(parser, cost, SITE_ACCESSES);
        site.l1_misses = site_cost(parser, cost, SITE_L1_MISSES);
        site.ll_misses = site_cost(parser, cost, SITE_LL_MISSES);
        site.mispredictions = site_cost(parser, cost, SITE_MISPREDICTIONS);
    } else {
        if (!add_call(parser, cost, error))
            return false;
        site.calls = parser->calls;
        parser->calls = NAN;
    }
    parser->is_open = true;
    return !parser->has_addresses || site.executions + site.data_accesses + site.calls == 0.0 ||
           add_site(parser, site, error);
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
    double cost[ABSENT_COLUMN + 1] = {0};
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

callgrind_t *callgrind_parse(arena_t *arena, char *text, GError **error)
{
    callgrind_t *const callgrind = ARENA_NEW(arena, callgrind_t, 1);
    *callgrind = (callgrind_t){
        .command = "",
        .functions = arena_pointers(arena),
        .calls = arena_pointers(arena),
        .sites = arena_array(arena, sizeof(callgrind_site_t)),
    };
    g_autoptr(GHashTable) functions = g_hash_table_new(hash_function, same_function);
    g_autoptr(GHashTable) calls = g_hash_table_new(hash_call, same_call);
    g_autoptr(GHashTable) objects = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) files = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
    parser_t parser = {arena,        callgrind,          functions, calls, {objects, files, names},
                       .calls = NAN, .position_count = 1};
    parser.object = parser.file = arena_intern(arena, "???");

    lines_t lines = {0};
    for (lines.rest = text; lines_next(&lines);) {
        if (!parse_line(&parser, lines.line, error)) {
            g_prefix_error(error, "line %zu: ", lines.number);
            return NULL;
        }
    }
    if (callgrind->event_count == 0 || parser.is_open) {
        set_input_error(error, callgrind->event_count
                                   ? "the profile ends before its totals, so it was cut short"
                                   : "no events: line, so this is not a callgrind profile");
        return NULL;
    }
    callgrind_finish(callgrind);
    return callgrind;
}
