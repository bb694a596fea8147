#include "analysis/formats/valgrind/callgrind.h"

#include <math.h>
#include <string.h>

#include "common/containers.h"
#include "common/text.h"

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

static int compare_texts(const char *left, const char *right)
{
    return left == right ? 0 : strcmp(left, right);
}

static int compare_functions(const void *a, const void *b)
{
    const callgrind_function_t *const left = *(const callgrind_function_t *const *)a;
    const callgrind_function_t *const right = *(const callgrind_function_t *const *)b;
    if (left->self[0] != right->self[0])
        return left->self[0] > right->self[0] ? -1 : 1;
    return compare_texts(left->name, right->name);
}

void callgrind_sort_functions(callgrind_t *callgrind)
{
    g_ptr_array_sort(callgrind->functions, compare_functions);
}

static int compare_sites(const void *a, const void *b)
{
    const callgrind_site_t *const left = a;
    const callgrind_site_t *const right = b;
    if (left->function->object != right->function->object)
        return strcmp(left->function->object, right->function->object);
    if (left->address != right->address)
        return left->address < right->address ? -1 : 1;
    return compare_texts(left->function->name, right->function->name);
}

/* An instruction has a record for every basic block that it is in, and for every call it makes. */
static void merge_sites(GArray *sites)
{
    g_array_sort(sites, compare_sites);
    guint kept = 0;
    for (guint i = 0; i < sites->len; i++) {
        const callgrind_site_t site = g_array_index(sites, callgrind_site_t, i);
        callgrind_site_t *const last =
            kept ? &g_array_index(sites, callgrind_site_t, kept - 1) : NULL;
        if (last && last->function == site.function && last->address == site.address) {
            last->executions += site.executions;
            last->data_accesses += site.data_accesses;
            last->calls += site.calls;
            last->l1_misses += site.l1_misses;
            last->ll_misses += site.ll_misses;
            last->mispredictions += site.mispredictions;
        } else {
            g_array_index(sites, callgrind_site_t, kept++) = site;
        }
    }
    g_array_set_size(sites, kept);
}

void callgrind_finish(callgrind_t *callgrind)
{
    add_inclusive_costs(callgrind);
    callgrind_sort_functions(callgrind);
    merge_sites(callgrind->sites);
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
    EACH (const callgrind_function_t, function, callgrind->functions) {
        if (strcmp(function->name, name) == 0)
            return function;
    }
    return NULL;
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
    GString *header;
    GString *body;
    GHashTable *numbers; /* a kind's letter and a name, to the number that it has here */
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
static void add_name(joined_t *joined, GHashTable *own, const char *key, char *value)
{
    char *const end = strchr(value, ')');
    *end = '\0';
    g_autofree char *id = g_strdup_printf("%c%s", name_kind(key), value);
    if (end[1] == ' ')
        g_hash_table_insert(own, g_strdup(id), g_strdup_printf("%c%s", *id, end + 2));
    const char *const known = g_hash_table_lookup(own, id);
    const char *const name = known ? known : "????";
    const guint number = GPOINTER_TO_UINT(g_hash_table_lookup(joined->numbers, name));
    if (number) {
        g_string_append_printf(joined->body, "%s=(%u)\n", key, number);
        return;
    }
    const guint next = g_hash_table_size(joined->numbers) + 1;
    g_hash_table_insert(joined->numbers, g_strdup(name), GUINT_TO_POINTER(next));
    g_string_append_printf(joined->body, "%s=(%u) %s\n", key, next, name + 1);
}

static void add_totals(joined_t *joined, const char *text)
{
    for (size_t event = 0; event < CALLGRIND_EVENT_LIMIT && *text == ' '; event++) {
        char *end = NULL;
        joined->totals[event] += g_ascii_strtoull(text, &end, 10);
        text = end;
        joined->event_count = MAX(joined->event_count, event + 1);
    }
}

static void add_body_line(joined_t *joined, GHashTable *own, char *line)
{
    char *const end = line + strspn(line, G_CSET_a_2_z);
    if (end > line && g_str_has_prefix(end, "=(") && g_ascii_isdigit(end[2]) && strchr(end, ')')) {
        *end = '\0';
        add_name(joined, own, line, end + 1);
    } else if (*line && !g_str_has_prefix(line, "summary:")) {
        g_string_append_c(g_string_append(joined->body, line), '\n');
    }
}

static void add_process(joined_t *joined, char *text, GString *header)
{
    g_autoptr(GHashTable) own = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    bool is_in_body = false;
    lines_t lines = {0};
    for (lines.rest = text; lines_next(&lines);) {
        if (is_in_body && g_str_has_prefix(lines.line, "totals:")) {
            add_totals(joined, lines.line + strlen("totals:"));
            is_in_body = false;
            header = NULL;
        } else if (is_in_body) {
            add_body_line(joined, own, lines.line);
        } else {
            is_in_body = g_str_has_prefix(lines.line, "events:");
            if (header && !g_str_has_prefix(lines.line, "desc: T"))
                g_string_append_printf(header, "%s\n", lines.line);
        }
    }
}

char *callgrind_join(const GPtrArray *texts)
{
    g_autoptr(GPtrArray) finished = g_ptr_array_new();
    const char *busiest = NULL;
    double most = -1.0;
    for (guint i = 0; i < texts->len; i++) {
        const double total = written_total(texts->pdata[i]);
        if (total >= 0.0)
            g_ptr_array_add(finished, texts->pdata[i]);
        if (total > most)
            busiest = texts->pdata[i];
        most = MAX(most, total);
    }
    if (!busiest)
        return NULL;

    g_autoptr(GString) body = g_string_new(NULL);
    g_autoptr(GHashTable) numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    joined_t joined = {.header = g_string_new(NULL), .body = body, .numbers = numbers};
    for (guint i = 0; i < finished->len; i++)
        add_process(&joined, finished->pdata[i],
                    finished->pdata[i] == busiest ? joined.header : NULL);

    g_autoptr(GString) totals = g_string_new(NULL);
    for (size_t event = 0; event < joined.event_count; event++)
        g_string_append_printf(totals, " %" G_GUINT64_FORMAT, joined.totals[event]);
    g_string_append_printf(joined.header, "summary:%s\n\n", totals->str);
    g_string_append_len(joined.header, body->str, (gssize)body->len);
    g_string_append_printf(joined.header, "\ntotals:%s\n", totals->str);
    return g_string_free(joined.header, false);
}
