#include "analysis/formats/valgrind/callgrind_builder.h"

#include <math.h>
#include <string.h>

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

builder_t builder_start(void)
{
    callgrind_t *const profile = g_new(callgrind_t, 1);
    *profile = (callgrind_t){
        .command = "",
        .functions = g_ptr_array_new_with_free_func(g_free),
        .calls = g_ptr_array_new_with_free_func(g_free),
        .sites = g_array_new(FALSE, FALSE, sizeof(callgrind_site_t)),
        .strings = g_string_chunk_new(4096),
    };
    return (builder_t){
        .profile = profile,
        .functions = g_hash_table_new(hash_function, same_function),
        .calls = g_hash_table_new(hash_call, same_call),
    };
}

void builder_clear(builder_t *builder)
{
    g_hash_table_unref(builder->functions);
    g_hash_table_unref(builder->calls);
    callgrind_free(builder->profile);
}

const char *builder_intern(builder_t *builder, const char *text)
{
    return g_string_chunk_insert_const(builder->profile->strings, text);
}

static bool has_room(size_t count, int limit, const char *things, GError **error)
{
    return count < (size_t)limit ||
           fail_input(error, "over the limit of %d %s; profile a smaller part", limit, things);
}

callgrind_function_t *builder_function(builder_t *builder, const char *object, const char *name,
                                       GError **error)
{
    const callgrind_function_t key = {.name = name, .object = object, .file = "???"};
    callgrind_function_t *function = g_hash_table_lookup(builder->functions, &key);
    const callgrind_t *const profile = builder->profile;
    if (function ||
        !has_room(profile->functions->len, CALLGRIND_FUNCTION_LIMIT, "functions", error))
        return function;

    /* Its two costs follow it in the same block. */
    function = g_malloc0(sizeof key + 2 * profile->event_count * sizeof(double));
    *function = key;
    function->self = (double *)(function + 1);
    function->inclusive = function->self + profile->event_count;
    g_ptr_array_add(profile->functions, function);
    g_hash_table_add(builder->functions, function);
    return function;
}

callgrind_call_t *builder_call(builder_t *builder, const callgrind_function_t *caller,
                               const callgrind_function_t *callee, GError **error)
{
    const callgrind_call_t key = {.caller = caller, .callee = callee};
    callgrind_call_t *call = g_hash_table_lookup(builder->calls, &key);
    const callgrind_t *const profile = builder->profile;
    if (call || !has_room(profile->calls->len, CALLGRIND_CALL_LIMIT, "call edges", error))
        return call;

    call = g_malloc0(sizeof key + profile->event_count * sizeof(double));
    *call = key;
    call->inclusive = (double *)(call + 1);
    g_ptr_array_add(profile->calls, call);
    g_hash_table_add(builder->calls, call);
    return call;
}

bool builder_site(builder_t *builder, callgrind_site_t site, GError **error)
{
    GArray *const sites = builder->profile->sites;
    if (!has_room(sites->len, CALLGRIND_SITE_LIMIT, "instruction records", error))
        return false;
    g_array_append_val(sites, site);
    return true;
}

/* A call to itself is left out: its cost is already in the function's own. */
static void add_inclusive_costs(const callgrind_t *profile)
{
    for (guint i = 0; i < profile->calls->len; i++) {
        const callgrind_call_t *const call = profile->calls->pdata[i];
        for (size_t e = 0; e < profile->event_count && call->caller != call->callee; e++)
            call->caller->inclusive[e] += call->inclusive[e];
    }
    for (guint i = 0; i < profile->functions->len; i++) {
        const callgrind_function_t *const function = profile->functions->pdata[i];
        for (size_t e = 0; e < profile->event_count; e++)
            function->inclusive[e] =
                fmin(function->inclusive[e] + function->self[e], profile->totals[e]);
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

void callgrind_sort_functions(callgrind_t *profile)
{
    g_ptr_array_sort(profile->functions, compare_functions);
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

callgrind_t *builder_finish(builder_t *builder)
{
    add_inclusive_costs(builder->profile);
    callgrind_sort_functions(builder->profile);
    merge_sites(builder->profile->sites);
    return g_steal_pointer(&builder->profile);
}

void callgrind_free(callgrind_t *profile)
{
    if (!profile)
        return;
    g_ptr_array_unref(profile->functions);
    g_ptr_array_unref(profile->calls);
    g_array_unref(profile->sites);
    g_string_chunk_free(profile->strings);
    g_free(profile);
}

double callgrind_cost(const callgrind_t *profile, const double *cost, const char *event)
{
    for (size_t i = 0; i < profile->event_count; i++) {
        if (strcmp(profile->events[i], event) == 0)
            return cost[i];
    }
    return NAN;
}

const callgrind_function_t *callgrind_find(const callgrind_t *profile, const char *name)
{
    for (guint i = 0; i < profile->functions->len; i++) {
        const callgrind_function_t *const function = profile->functions->pdata[i];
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
