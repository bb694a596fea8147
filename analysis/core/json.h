/* json.h: jansson, with "unknown" as NAN and nothing that trusts a file's shape. */
#pragma once

#include <jansson.h>

#include "common/containers.h"
#include "common/error.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* Gives `json` back, which may be NULL, and releases it with the arena. */
json_t *json_keep(arena_t *arena, json_t *json);

/* The caller owns the result; the error gives the line. */
json_t *json_parse(const char *text, GError **error);
json_t *json_read(const char *path, size_t max_bytes, GError **error);

/* Indented, ending in a newline. The caller owns it. */
char *json_print(const json_t *json);
bool json_save(const json_t *json, const char *path, GError **error);

/* A number, or null for NAN and infinity. A string, made valid UTF-8, or null for NULL. */
json_t *json_measure(double value);
json_t *json_text(const char *text);

/* NAN, or "", when `object` is NULL or the member is missing or of another type. */
double json_get_number(const json_t *object, const char *key);
const char *json_get_text(const json_t *object, const char *key);

/* The object under `key`, which is added if it is not there. */
json_t *json_member(json_t *object, const char *key);

/* An array as doubles, NAN for what is not a number; empty if it is no array. Caller owns it. */
GArray *json_numbers(const json_t *array);
