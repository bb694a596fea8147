#include "analysis/measure/tools/sites.h"

#include "analysis/formats/valgrind/callgrind.h"
#include "analysis/measure/tools/places.h"
#include "analysis/measure/tools/sampler.h"
#include "common/text.h"

#define LEAST_SHARE 0.001

static GHashTable *sampled_symbols(const recording_t *samples, places_t *places)
{
    GHashTable *const symbols = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < samples->places->len; i++) {
        const place_t *const place = &g_array_index(samples->places, place_t, i);
        const symbol_t *const symbol = places_symbol(places, place->holder->object, place->address);
        if (symbol)
            g_hash_table_add(symbols, (void *)symbol);
    }
    return symbols;
}

static void name_sites(places_t *places, const callgrind_t *profile, const recording_t *samples)
{
    g_autoptr(GHashTable) wanted = sampled_symbols(samples, places);
    for (guint i = 0; i < profile->sites->len; i++) {
        const callgrind_site_t *const site = &g_array_index(profile->sites, callgrind_site_t, i);
        const char *const object = site->function->object;
        if (site->executions > 0.0 && g_path_is_absolute(object) &&
            (site->function->self[0] >= LEAST_SHARE * profile->totals[0] ||
             g_hash_table_contains(wanted, places_symbol(places, object, site->address))))
            places_at(places, object, site->address);
    }
}

bool sites_name(collector_t *collector, const char *name, GError **error)
{
    g_autoptr(arena_t) arena = arena_new();
    const recording_t *const samples = sampler_recording(arena, collector, name);
    if (!samples)
        return true;
    g_autofree char *counted =
        text_read(collector_raw_path(collector, "%s.callgrind", name), RAW_FILE_LIMIT, NULL);
    if (!counted)
        return true;
    g_autoptr(callgrind_t) profile = callgrind_parse(counted, error);
    if (!profile)
        return false;
    g_autoptr(places_t) places = places_new();
    name_sites(places, profile, samples);
    g_autoptr(json_t) json = places_to_json(places, collector, error);
    g_autofree char *file = g_strconcat(name, PLACES_SUFFIX, NULL);
    return json && places_save(collector, file, json, error);
}
