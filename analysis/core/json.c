#include "analysis/core/json.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/text.h"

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
    if (!json)
        set_input_error(error, "line %d is not valid JSON: %s", cause.line, cause.text);
    return json;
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

static double number_or_nan(const json_t *json)
{
    return json_is_number(json) ? json_number_value(json) : NAN;
}

double json_get_number(const json_t *object, const char *key)
{
    return number_or_nan(json_object_get(object, key));
}

const char *json_get_text(const json_t *object, const char *key)
{
    const char *const text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

GArray *json_numbers(const json_t *array)
{
    GArray *const numbers = g_array_new(false, false, sizeof(double));
    for (size_t i = 0; i < json_array_size(array); i++) {
        const double value = number_or_nan(json_array_get(array, i));
        g_array_append_val(numbers, value);
    }
    return numbers;
}

json_t *json_read(const char *path, size_t max_bytes, GError **error)
{
    g_autofree char *text = text_read(path, max_bytes, error);
    if (!text)
        return NULL;
    json_t *const json = json_parse(text, error);
    if (!json)
        g_prefix_error(error, "%s: ", path);
    return json;
}

json_t *json_member(json_t *object, const char *key)
{
    if (!json_object_get(object, key))
        json_object_set_new(object, key, json_object());
    return json_object_get(object, key);
}
