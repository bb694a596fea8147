#include "analysis/formats/valgrind/callgrind.h"

static int compare_functions(const void *a, const void *b)
{
    const callgrind_function_t *const left = *(const callgrind_function_t *const *)a;
    const callgrind_function_t *const right = *(const callgrind_function_t *const *)b;
    if (left->self[0] != right->self[0])
        return left->self[0] > right->self[0] ? -1 : 1;
    return strcmp(left->name, right->name);
}

void callgrind_sort_functions(callgrind_t *callgrind)
{
    g_ptr_array_sort(callgrind->functions, compare_functions);
}

double callgrind_cost(const callgrind_t *callgrind, const double *cost, const char *event)
{
    for (size_t i = 0; i < callgrind->event_count; i++) {
        if (strcmp(callgrind->events[i], event) == 0)
            return cost[i];
    }
    return NAN;
}

const callgrind_function_t *callgrind_find(const callgrind_t *callgrind, const char *name)
{
    return FIND_BY(callgrind->functions, const callgrind_function_t, name, name);
}

bool callgrind_has_symbol(const callgrind_function_t *function)
{
    return !g_str_has_prefix(function->name, "0x") && strcmp(function->name, "???") != 0;
}

char *callgrind_name(const callgrind_function_t *function)
{
    if (callgrind_has_symbol(function))
        return g_strdup(function->name);
    g_autofree char *object = g_path_get_basename(function->object);
    return g_strdup_printf("%s+0x%" G_GINT64_MODIFIER "x", object,
                           g_ascii_strtoull(function->name, NULL, 16));
}

/* ---- Joining the files of several processes ---- */

typedef struct {
    arena_t *arena;
    GString *body;
    GHashTable *numbers; /* a kind's letter and a name, to the number that it has here */
    GHashTable *own;     /* a kind's letter and a number of the current process, to that name */
    guint64 totals[CALLGRIND_EVENT_LIMIT];
    size_t event_count;
} joined_t;

/* The instructions in all of its parts; -1 for a file that was never finished. */
static double written_total(const char *text)
{
    static const char mark[] = "\ntotals: ";
    double total = -1.0;
    const char *last = NULL;
    for (; (text = strstr(text, mark)); last = ++text)
        total = MAX(total, 0.0) + g_ascii_strtod(text + strlen(mark), NULL);
    return last && !strstr(last, "\npart: ") ? total : -1.0;
}

/* Objects, files and functions are each numbered apart. 0 for a line that names nothing. */
static char name_kind(const char *key)
{
    if (g_str_has_suffix(key, "ob"))
        return 'o';
    if (g_str_has_suffix(key, "fn"))
        return 'n';
    return strchr(key, 'f') ? 'f' : '\0';
}

/* Each process numbers its names in its own way: "fn=(7) main", and later "fn=(7)". */
static void add_name(joined_t *joined, const char *key, char *value)
{
    g_autofree char *id = g_strdup_printf("%c%s", name_kind(key), strsep(&value, ")"));
    if (*value == ' ')
        g_hash_table_insert(joined->own, arena_text(joined->arena, id),
                            arena_format(joined->arena, "%c%s", *id, value + 1));
    const char *const known = g_hash_table_lookup(joined->own, id);
    const char *const name = known ? known : "????";
    const guint number = GPOINTER_TO_UINT(g_hash_table_lookup(joined->numbers, name));
    if (number) {
        g_string_append_printf(joined->body, "%s=(%u)\n", key, number);
        return;
    }
    const guint next = g_hash_table_size(joined->numbers) + 1;
    g_hash_table_insert(joined->numbers, (void *)name, GUINT_TO_POINTER(next));
    g_string_append_printf(joined->body, "%s=(%u) %s\n", key, next, name + 1);
}

static void add_totals(joined_t *joined, char *text)
{
    for (size_t event = 0; event < CALLGRIND_EVENT_LIMIT && *text == ' '; event++) {
        joined->totals[event] += g_ascii_strtoull(text, &text, 10);
        joined->event_count = MAX(joined->event_count, event + 1);
    }
}

static void add_body_line(joined_t *joined, char *line)
{
    char *const end = line + strspn(line, G_CSET_a_2_z);
    if (end > line && g_str_has_prefix(end, "=(") && g_ascii_isdigit(end[2]) && strchr(end, ')')) {
        *end = '\0';
        add_name(joined, line, end + 1);
    } else if (*line && !g_str_has_prefix(line, "summary:")) {
        g_string_append_c(g_string_append(joined->body, line), '\n');
    }
}

static void add_process(joined_t *joined, char *text, GString *header)
{
    g_hash_table_remove_all(joined->own);
    bool is_in_body = false;
    lines_t lines = {0};
    for (lines.rest = text; lines_next(&lines);) {
        if (is_in_body && g_str_has_prefix(lines.line, "totals:")) {
            add_totals(joined, lines.line + strlen("totals:"));
            is_in_body = false;
            header = NULL;
        } else if (is_in_body) {
            add_body_line(joined, lines.line);
        } else {
            is_in_body = g_str_has_prefix(lines.line, "events:");
            if (header && !g_str_has_prefix(lines.line, "desc: T"))
                g_string_append_printf(header, "%s\n", lines.line);
        }
    }
}

char *callgrind_join(const GPtrArray *texts)
{
    const char *busiest = NULL;
    double most = -1.0;
    EACH (const char, text, texts) {
        const double total = written_total(text);
        busiest = total > most ? text : busiest;
        most = fmax(most, total);
    }
    if (!busiest)
        return NULL;

    g_autoptr(arena_t) arena = arena_new();
    joined_t joined = {arena, arena_string(arena), .numbers = arena_table(arena),
                       .own = arena_table(arena)};
    GString *const file = g_string_new(NULL);
    EACH (char, text, texts) {
        if (written_total(text) >= 0.0)
            add_process(&joined, text, text == busiest ? file : NULL);
    }
    GString *const totals = arena_string(arena);
    for (size_t event = 0; event < joined.event_count; event++)
        g_string_append_printf(totals, " %" G_GUINT64_FORMAT, joined.totals[event]);
    g_string_append_printf(file, "summary:%s\n\n%s\ntotals:%s\n", totals->str, joined.body->str,
                           totals->str);
    return g_string_free(file, false);
}
