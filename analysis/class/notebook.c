#include "analysis/class/notebook.h"

#include <string.h>

#include "analysis/core/json.h"

/* A notebook stores a text as one string, or as a list of its lines. */
static void append_text(GString *markdown, const json_t *text)
{
    if (!text)
        return;
    if (json_is_string(text))
        g_string_append(markdown, json_string_value(text));
    for (size_t i = 0; i < json_array_size(text); i++) {
        const char *const line = json_string_value(json_array_get(text, i));
        g_string_append(markdown, line ? line : "");
    }
    /* The rule keeps the tables of two cells apart. */
    g_string_append(markdown, "\n\n***\n\n");
}

char *notebook_markdown(const char *json, GError **error)
{
    g_autoptr(json_t) notebook = json_parse(json, error);
    if (!notebook)
        return NULL;
    const json_t *const cells = json_object_get(notebook, "cells");
    if (!json_is_array(cells)) {
        set_input_error(error, "it has no cells; save it again with a current Jupyter");
        return NULL;
    }
    GString *const markdown = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(cells); i++) {
        const json_t *const cell = json_array_get(cells, i);
        if (strcmp(json_get_text(cell, "cell_type"), "code") != 0)
            append_text(markdown, json_object_get(cell, "source"));
        const json_t *const outputs = json_object_get(cell, "outputs");
        for (size_t j = 0; j < json_array_size(outputs); j++) {
            const json_t *const data = json_object_get(json_array_get(outputs, j), "data");
            append_text(markdown, json_object_get(data, "text/markdown"));
        }
    }
    return g_string_free(markdown, false);
}
