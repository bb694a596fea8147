/* places.h: names addresses, and gathers the functions, files and places of formats/recording.h. */
#pragma once

#include "analysis/formats/objdump.h"
#include "analysis/measure/collector.h"
#include "analysis/measure/tools/symbols.h"
#include "analysis/metrics/profile.h"

typedef struct places places_t;

/*
 * With a `confine`, it knows no source outside that folder, which exists: debug information can
 * name any file at all.
 */
places_t *places_new(arena_t *arena, collector_t *collector, const char *confine);

/*
 * The indices of an address's places, innermost first, as a JSON array that `places` owns. An
 * inlined function has a place only if it is from the user's own source: what is inlined from a
 * library counts as the line that called it.
 */
const json_t *places_at(places_t *places, const char *object, guint64 address);

/* The same for what is no code, such as "(not sampled)". */
const json_t *places_nowhere(places_t *places, const char *name);

/* {function, file, line, inlined_at}, which the caller owns. places_to_json demangles its names. */
json_t *places_describe(places_t *places, const char *object, guint64 address);

/* Names a file that is no longer at `path`. It must stay open as `file`, unless that is -1. */
const char *places_add_replaced(places_t *places, const char *path, int file);

/* The function around an address, or NULL. This one adds nothing. */
const symbol_t *places_symbol(places_t *places, const char *object, guint64 address);

/* {functions, files, places} so far, with C++ and Rust names demangled. The arena owns it. */
json_t *places_to_json(places_t *places, GError **error);

/*
 * The `listings` of formats/recording.h: of the functions named in `wanted`, or if that is NULL of
 * the hottest few. `profile` must have been made from `places`. The arena owns the result.
 */
json_t *places_listings(places_t *places, const profile_t *profile, const char *const *wanted,
                        GError **error);

/*
 * Saves NAME.places.json, which names the instructions that callgrind saw in every function that
 * has a sample or a thousandth of the count.
 */
bool places_save_sites(collector_t *collector, const char *name, const callgrind_t *callgrind,
                       const recording_t *sampled, GError **error);

/* Machine code (objdump.c). The caller owns the results. */

/* objdump's output for those addresses of a file, whose path is absolute. */
char *objdump_range(collector_t *collector, const char *file, guint64 start, guint64 end,
                    GError **error);

/*
 * objdump's own lines and labels for the profile's sites, under each object's "file format" line.
 * Sites that their object lacks are looked for in `program`, and otherwise left out.
 */
char *objdump_executed(collector_t *collector, const callgrind_t *profile, const char *program,
                       GError **error);
