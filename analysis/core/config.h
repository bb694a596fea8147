/*
 * config.h: settings, from the INI files in configs/ and then a user's own file.
 *
 * The files in configs/ define which keys exist. The last comment line above each key is its
 * rule, which a user's value must meet:
 *
 *     # allowed: integer 1..100        # allowed: integers 1..100    (a list, maybe empty)
 *     # allowed: number 0..1           # allowed: numbers 0..1, at least one
 *     # allowed: one of auto perf      # allowed: text
 *     # allowed: dataset
 *
 * A key "*" gives the rule and the default of every other key in its group.
 *
 * Values are checked on loading, so the getters cannot fail. Asking for an unknown key is a bug,
 * which test_config finds in the source; at run time it is a critical, and the value is unknown.
 */
#pragma once

#include "common/common.h"

typedef struct config config_t;

/* `path` may be NULL for the defaults alone. The caller owns the result. */
config_t *config_load(const char *path, GError **error);
void config_free(config_t *config);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(config_t, config_free)

/* Change one setting, under its rule. */
bool config_set(config_t *config, const char *group, const char *key, const char *value,
                GError **error);

/* As {group: {key: text}}, and back. Keys that the record lacks keep their defaults, and
 * its values need not be within today's ranges. */
json_t *config_to_json(const config_t *config);
config_t *config_from_json(const json_t *record, GError **error);

const char *config_text(const config_t *config, const char *group, const char *key);
size_t config_size(const config_t *config, const char *group, const char *key);
double config_number(const config_t *config, const char *group, const char *key);

/* A list, as doubles. The caller owns it. */
GArray *config_numbers(const config_t *config, const char *group, const char *key);

/* The same as size_t, in rising order, each value once. */
GArray *config_rising_sizes(const config_t *config, const char *group, const char *key);

typedef struct {
    size_t bytes;
    size_t ways;
    size_t line_bytes;
} cache_geometry_t;

/* A simulated cache of [callgrind]: `level` is "d1", "l2" or "ll". */
cache_geometry_t cache_geometry(const config_t *config, const char *level);
