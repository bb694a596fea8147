/* json.h: jansson, with "unknown" as NAN and nothing that trusts a file's shape. */
#pragma once

#include "common/common.h"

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

/* An array of such strings. */
json_t *json_texts(const char *const *texts);

/* Set a member to one of those, or to a boolean. */
void json_set_number(json_t *object, const char *key, double value);
void json_set_text(json_t *object, const char *key, const char *text);
void json_set_flag(json_t *object, const char *key, bool flag);

/* `json_at(record, "machine", "flags")` is a member of a member, or NULL. */
#define json_at(object, ...) json_follow(object, ARGS(__VA_ARGS__))
json_t *json_follow(const json_t *object, const char *const *keys);

/* The same as a value: NAN, "" or false if it is missing or of another type. */
#define json_get_number(object, ...) json_as_number(json_at(object, __VA_ARGS__))
#define json_get_text(object, ...) json_as_text(json_at(object, __VA_ARGS__))
#define json_get_flag(object, ...) json_as_flag(json_at(object, __VA_ARGS__))
double json_as_number(const json_t *json);
const char *json_as_text(const json_t *json);
bool json_as_flag(const json_t *json);

/* The object under `key`, which is added if it is not there. */
json_t *json_member(json_t *object, const char *key);

/* Add `item`, and its reference, to the array under `key`, which is added if it is not there. */
void json_push(json_t *object, const char *key, json_t *item);

/* An array as doubles, NAN for what is not a number; empty if it is no array. Caller owns it. */
GArray *json_numbers(const json_t *array);

/* `for (members_t at = {.object = json}; members_next(&at);)` visits an object in its order. */
typedef struct {
    const json_t *object;
    const char *key;
    json_t *value;
} members_t;

bool members_next(members_t *members);
