#include "analysis/metrics/placed_counts.h"

#include <math.h>

#include "analysis/metrics/time_profile.h"

typedef enum {
    ROW_FUNCTION,
    ROW_HOLDER,
} row_kind_t;

/* Without a file, of the whole function. */
static char *row_key(row_kind_t kind, const sampled_function_t *function,
                     const sampled_file_t *file, unsigned line)
{
    return g_strdup_printf("%d\n%s\n%s\n%s\n%u", kind, function->object, function->symbol,
                           file ? file->path : "", line);
}

/* No counts yet: 0 for the events that the profile has. */
static placed_t empty_row(const placed_counts_t *counts, const sampled_function_t *function)
{
    return (placed_t){.function = function,
                      .l1_misses = 0.0 * counts->total.l1_misses,
                      .ll_misses = 0.0 * counts->total.ll_misses,
                      .mispredictions = 0.0 * counts->total.mispredictions};
}

static void add_to_row(placed_counts_t *counts, row_kind_t kind, const place_t *place,
                       const callgrind_site_t *site)
{
    const sampled_function_t *const function = kind == ROW_HOLDER ? place->holder : place->function;
    g_autofree char *key = row_key(kind, function, place->file, place->line);
    placed_t *row = g_hash_table_lookup(counts->rows, key);
    if (!row) {
        row = g_new(placed_t, 1);
        *row = empty_row(counts, function);
        g_hash_table_insert(counts->rows, g_steal_pointer(&key), row);
        if (kind == ROW_FUNCTION && !place->file)
            g_ptr_array_add(counts->functions, row);
    }
    row->instructions += site->executions;
    row->l1_misses += site->l1_misses;
    row->ll_misses += site->ll_misses;
    row->mispredictions += site->mispredictions;
}

static char *address_key(const char *object, guint64 address)
{
    return g_strdup_printf("%" G_GINT64_MODIFIER "x %s", address, object);
}

static GHashTable *innermost_places(const samples_t *names)
{
    GHashTable *const places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = names->places->len; i-- > 0;) {
        place_t *const place = &g_array_index(names->places, place_t, i);
        g_hash_table_insert(places, address_key(place->holder->object, place->address), place);
    }
    return places;
}

static int most_instructions_first(const void *a, const void *b)
{
    const double left = (*(const placed_t *const *)a)->instructions;
    const double right = (*(const placed_t *const *)b)->instructions;
    return (left < right) - (left > right);
}

static double total_of(const callgrind_t *profile, const char *first, const char *second)
{
    return callgrind_cost(profile, profile->totals, first) +
           callgrind_cost(profile, profile->totals, second);
}

placed_counts_t *placed_counts_new(samples_t *names, const callgrind_t *profile)
{
    placed_counts_t *const counts = g_new(placed_counts_t, 1);
    *counts = (placed_counts_t){
        .names = names,
        .total = {.instructions = callgrind_cost(profile, profile->totals, "Ir"),
                  .l1_misses = total_of(profile, "D1mr", "D1mw"),
                  .ll_misses = total_of(profile, "DLmr", "DLmw"),
                  .mispredictions = total_of(profile, "Bcm", "Bim")},
        .functions = g_ptr_array_new(),
        .rows = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
    };
    g_autoptr(GHashTable) places = innermost_places(names);
    for (guint i = 0; i < profile->sites->len; i++) {
        const callgrind_site_t *const site = &g_array_index(profile->sites, callgrind_site_t, i);
        g_autofree char *key = address_key(site->function->object, site->address);
        const place_t *const place = g_hash_table_lookup(places, key);
        if (!place)
            continue;
        const place_t whole = {.function = place->function, .holder = place->holder};
        for (row_kind_t kind = ROW_FUNCTION; kind <= ROW_HOLDER; kind++) {
            add_to_row(counts, kind, &whole, site);
            if (place->file)
                add_to_row(counts, kind, place, site);
        }
    }
    g_ptr_array_sort(counts->functions, most_instructions_first);
    return counts;
}

void placed_counts_free(placed_counts_t *counts)
{
    if (!counts)
        return;
    samples_free(counts->names);
    g_ptr_array_unref(counts->functions);
    g_hash_table_unref(counts->rows);
    g_free(counts);
}

bool placed_counts_load(const raw_t *raw, const char *name, const callgrind_t *profile,
                        const placed_counts_t **counts, GError **error)
{
    g_autofree char *file = g_strconcat(name, PLACES_SUFFIX, NULL);
    *counts = NULL;
    if (!profile || profile->sites->len == 0 || !raw_has(raw, file))
        return true;
    samples_t *const names = samples_load(raw, file, error);
    if (!names)
        return false;
    *counts = raw_keep(raw, placed_counts_new(names, profile), (GDestroyNotify)placed_counts_free);
    return true;
}

static placed_t look_up(const placed_counts_t *counts, row_kind_t kind,
                        const sampled_function_t *function, const sampled_file_t *file,
                        unsigned line)
{
    g_autofree char *whole = row_key(kind, function, NULL, 0);
    if (!counts || !g_hash_table_contains(counts->rows, whole))
        return (placed_t){function, NAN, NAN, NAN, NAN};
    g_autofree char *key = row_key(kind, function, file, line);
    const placed_t *const row = g_hash_table_lookup(counts->rows, key);
    return row ? *row : empty_row(counts, function);
}

placed_t placed_in_function(const placed_counts_t *counts, const sampled_function_t *function)
{
    return look_up(counts, ROW_FUNCTION, function, NULL, 0);
}

placed_t placed_on_line(const placed_counts_t *counts, const place_t *place)
{
    return look_up(counts, ROW_FUNCTION, place->function, place->file, place->line);
}

placed_t placed_on_held_line(const placed_counts_t *counts, const sampled_function_t *holder,
                             const sampled_file_t *file, unsigned line)
{
    return look_up(counts, ROW_HOLDER, holder, file, line);
}
