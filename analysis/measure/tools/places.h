/* places.h: names addresses, and gathers the functions, files and places of formats/recording.h. */
#pragma once

#include "analysis/formats/recording.h"
#include "analysis/measure/collector.h"
#include "analysis/measure/tools/symbols.h"

typedef struct places places_t;

places_t *places_new(void);
void places_free(places_t *places);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(places_t, places_free)

/*
 * The indices of an address's places, innermost first, as a JSON array that `places` owns. An
 * inlined function has a place only if it is from the user's own source: what is inlined from a
 * library counts as the line that called it.
 */
const json_t *places_at(places_t *places, const char *object, guint64 address);

/* The same for what is no code, such as "(not sampled)". */
const json_t *places_nowhere(places_t *places, const char *name);

/* The line of an address's innermost place, or 0. */
unsigned places_line(places_t *places, const char *object, guint64 address);

/* The function around an address, or NULL. This one adds nothing. */
const symbol_t *places_symbol(places_t *places, const char *object, guint64 address);

/* What tells that function from the object's others. The caller owns it. */
char *places_symbol_name(const symbol_t *symbol, const char *object);

/* {functions, files, places} so far, with C++ and Rust names demangled. The caller owns it. */
json_t *places_to_json(places_t *places, collector_t *collector, GError **error);

/* As raw/FILE, without the indentation that would be most of it. */
bool places_save(collector_t *collector, const char *file, const json_t *json, GError **error);
