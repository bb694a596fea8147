#include "analysis/core/json.h"

static void release(void *json)
{
    json_decref(json);
}

json_t *json_keep(arena_t *arena, json_t *json)
{
    return arena_keep(arena, json, release);
}

json_t *json_parse(const char *text, GError **error)
{
    json_error_t cause;
    json_t *const json = json_loads(text, 0, &cause);
    return json ? json : null_input(error, "line %d is not valid JSON: %s", cause.line, cause.text);
}

json_t *json_read(const char *path, size_t max_bytes, GError **error)
{
    g_autofree char *text = text_read(path, max_bytes, error);
    if (!text)
        return NULL;
    json_t *const json = json_parse(text, error);
    return json ? json : null_at(error, "%s: ", path);
}

char *json_print(const json_t *json)
{
    char *const dumped = json_dumps(json, JSON_INDENT(2) | JSON_ENCODE_ANY);
    char *const text = g_strconcat(dumped ? dumped : "null", "\n", NULL);
    free(dumped);
    return text;
}

bool json_save(const json_t *json, const char *path, GError **error)
{
    g_autofree char *text = json_print(json);
    return file_write(path, text, strlen(text), error);
}

json_t *json_measure(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *json_text(const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    return valid ? json_string(valid) : json_null();
}

json_t *json_texts(const char *const *texts)
{
    json_t *const array = json_array();
    EACH (const char, text, texts)
        json_array_append_new(array, json_text(text));
    return array;
}

void json_set_number(json_t *object, const char *key, double value)
{
    json_object_set_new(object, key, json_measure(value));
}

void json_set_text(json_t *object, const char *key, const char *text)
{
    json_object_set_new(object, key, json_text(text));
}

void json_set_flag(json_t *object, const char *key, bool flag)
{
    json_object_set_new(object, key, json_boolean(flag));
}

json_t *json_follow(const json_t *object, const char *const *keys)
{
    if (!*keys)
        return NULL;
    EACH (const char, key, keys)
        object = json_object_get(object, key);
    return (json_t *)object;
}

double json_as_number(const json_t *json)
{
    return json_is_number(json) ? json_number_value(json) : NAN;
}

const char *json_as_text(const json_t *json)
{
    return json_is_string(json) ? json_string_value(json) : "";
}

bool json_as_flag(const json_t *json)
{
    return json_is_true(json);
}

json_t *json_member(json_t *object, const char *key)
{
    if (!json_object_get(object, key))
        json_object_set_new(object, key, json_object());
    return json_object_get(object, key);
}

void json_push(json_t *object, const char *key, json_t *item)
{
    if (!json_object_get(object, key))
        json_object_set_new(object, key, json_array());
    json_array_append_new(json_object_get(object, key), item);
}

GArray *json_numbers(const json_t *array)
{
    GArray *const numbers = g_array_new(false, false, sizeof(double));
    EACH (const json_t, item, array)
        APPEND(numbers, double, json_as_number(item));
    return numbers;
}

bool members_next(members_t *members)
{
    json_t *const object = (json_t *)members->object;
    void *const next = members->key
                           ? json_object_iter_next(object, json_object_key_to_iter(members->key))
                           : json_object_iter(object);
    members->key = json_object_iter_key(next);
    members->value = json_object_iter_value(next);
    return next != NULL;
}
