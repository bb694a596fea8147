#include "analysis/class/gradescope.h"

#include <string.h>
#include <yaml.h>

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(yaml_parser_t, yaml_parser_delete)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(yaml_event_t, yaml_event_delete)

/* The collections that lead to a submitter, from the outside in. */
enum {
    IN_EXPORT = 1,
    IN_SUBMISSION,
    IN_SUBMITTERS,
    IN_SUBMITTER,
};

typedef struct {
    bool is_mapping;
    bool has_key; /* so what comes next is its value */
    char key[256];
} level_t;

/* Events are read one at a time: the whole document of a large class would fill the memory. */
typedef struct {
    level_t levels[GRADESCOPE_DEPTH_LIMIT + 1];
    size_t depth;
    GPtrArray *submitters;
} reader_t;

static void submitter_free(void *pointer)
{
    submitter_t *const submitter = pointer;
    g_free(submitter->entry);
    g_free(submitter->name);
    g_free(submitter->sid);
    g_free(submitter->email);
    g_free(submitter);
}

/* Ruby writes its symbols with a colon in front. */
static bool key_is(const level_t *level, const char *key)
{
    return strcmp(level->key + (level->key[0] == ':'), key) == 0;
}

static bool is_in_submitter(const reader_t *reader)
{
    return reader->depth == IN_SUBMITTER && reader->levels[IN_SUBMITTER].is_mapping &&
           reader->levels[IN_SUBMISSION].has_key &&
           key_is(&reader->levels[IN_SUBMISSION], "submitters");
}

static void finish_node(reader_t *reader)
{
    level_t *const level = &reader->levels[reader->depth];
    level->has_key = level->is_mapping && !level->has_key;
}

static void keep_value(reader_t *reader, const yaml_event_t *event)
{
    const level_t *const level = &reader->levels[IN_SUBMITTER];
    submitter_t *const submitter = reader->submitters->pdata[reader->submitters->len - 1];
    char **field = NULL;
    if (key_is(level, "name"))
        field = &submitter->name;
    else if (key_is(level, "sid"))
        field = &submitter->sid;
    else if (key_is(level, "email"))
        field = &submitter->email;
    const char *const text = (const char *)event->data.scalar.value;
    const bool is_null = event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
                         (strcmp(text, "~") == 0 || strcmp(text, "null") == 0);
    if (field && !*field && *text && !is_null)
        *field = g_utf8_make_valid(text, -1);
}

static void read_scalar(reader_t *reader, const yaml_event_t *event)
{
    level_t *const level = &reader->levels[reader->depth];
    if (level->is_mapping && !level->has_key)
        g_strlcpy(level->key, (const char *)event->data.scalar.value, sizeof level->key);
    else if (is_in_submitter(reader))
        keep_value(reader, event);
    finish_node(reader);
}

static bool open_collection(reader_t *reader, const yaml_event_t *event, GError **error)
{
    if (reader->depth == GRADESCOPE_DEPTH_LIMIT ||
        reader->submitters->len == GRADESCOPE_SUBMITTER_LIMIT)
        return fail_input(error, "line %zu is over the limit of %d levels or %d students",
                          event->start_mark.line + 1, GRADESCOPE_DEPTH_LIMIT,
                          GRADESCOPE_SUBMITTER_LIMIT);
    reader->levels[++reader->depth] =
        (level_t){.is_mapping = event->type == YAML_MAPPING_START_EVENT};
    if (is_in_submitter(reader)) {
        submitter_t *const submitter = g_new0(submitter_t, 1);
        submitter->entry = g_strdup(reader->levels[IN_EXPORT].key);
        g_ptr_array_add(reader->submitters, submitter);
    }
    return true;
}

static bool read_event(reader_t *reader, const yaml_event_t *event, GError **error)
{
    switch (event->type) {
    case YAML_MAPPING_START_EVENT:
    case YAML_SEQUENCE_START_EVENT:
        return open_collection(reader, event, error);
    case YAML_MAPPING_END_EVENT:
    case YAML_SEQUENCE_END_EVENT:
        reader->depth--;
        finish_node(reader);
        return true;
    case YAML_ALIAS_EVENT:
        finish_node(reader);
        return true;
    case YAML_SCALAR_EVENT:
        read_scalar(reader, event);
        return true;
    default:
        return true;
    }
}

GPtrArray *gradescope_parse(const char *yaml, size_t size, GError **error)
{
    g_auto(yaml_parser_t) parser = {0};
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_string(&parser, (const unsigned char *)(size ? yaml : ""), size);
    g_autoptr(GPtrArray) submitters = g_ptr_array_new_with_free_func(submitter_free);
    reader_t reader = {.submitters = submitters};
    for (bool is_at_end = false; !is_at_end;) {
        g_auto(yaml_event_t) event = {0};
        if (!yaml_parser_parse(&parser, &event)) {
            set_input_error(error, "line %zu is not YAML (%s); export the submissions again",
                            parser.problem_mark.line + 1, parser.problem ? parser.problem : "");
            return NULL;
        }
        if (!read_event(&reader, &event, error))
            return NULL;
        is_at_end = event.type == YAML_STREAM_END_EVENT;
    }
    if (submitters->len == 0) {
        set_input_error(error, "it names no submitters; export the submissions again");
        return NULL;
    }
    return g_steal_pointer(&submitters);
}
