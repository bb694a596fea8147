/*
 * Whose files are whose. Canvas and Moodle say so in the names:
 *
 *     lastfirst_[LATE_]USER_FILE_name.ext        Canvas: an upload
 *     lastfirst_[LATE_]USER_text.html            a text entry; link.html for a URL
 *     [LATE_]anon_ID_FILE_name.ext               under anonymous grading
 *     Full Name_ID_assignsubmission_file/        Moodle, in folders; also _onlinetext
 *     Full Name_ID_assignsubmission_file_name.ext    and without them
 *
 * Gradescope says so in a file: submission_metadata.yml in an export, and
 * submission_metadata.json beside an autograder's submission/.
 */
#include <stdlib.h>
#include <string.h>
#include <yaml.h>

#include "analysis/class/inbox.h"
#include "analysis/core/json.h"
#include "common/text.h"

#define EXPORT_METADATA "submission_metadata.yml"
#define AUTOGRADER_METADATA "submission_metadata.json"
/* Either holds the autograder's output for every earlier attempt. */
#define METADATA_BYTES_LIMIT (1024 * MIB)

enum {
    GRADESCOPE_DEPTH_LIMIT = 64,
    GRADESCOPE_SUBMITTER_LIMIT = 100000,
    LEAST_FILE_ID_DIGITS = 4, /* nothing else tells Canvas's names from lab_2_1_notes.md */
};

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(yaml_parser_t, yaml_parser_delete)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(yaml_event_t, yaml_event_delete)

/* Canvas and Moodle */

/* The groups of each pattern below. */
enum {
    PART_STUDENT = 1,
    PART_LATE,
    PART_USER,
    PART_FILE,
    PART_OWN_NAME,
};

#define CANVAS_IDS                                                                                 \
    "((?i:late)_)?([1-9][0-9]*|anon_[0-9A-Za-z]+)_"                                                \
    "(?:(?=(?:text|link)\\.html$)|([1-9][0-9]*)_)(.+)$"

/* Canvas keeps _123_ out of the student's part, so the first such number is the user's... */
static pattern_t canvas_name = {.source = "(?s)^(?:(?=(?:LATE_)?anon_)|(.*?)_)" CANVAS_IDS};
/* ...unless that part ends in it, as a group's may: team_1_41001_90001_lab.md. */
static pattern_t canvas_numbered_name = {.source = "(?s)^(.*?_[0-9]+)_" CANVAS_IDS};
/* Moodle's default team has no number. */
static pattern_t moodle_name = {
    .source = "(?s)^(.*?)()(?:_([0-9]+))?_assignsubmission_[a-z]+()(?:_(.*))?$"};

/* An entry of a download, and its name in parts. */
typedef struct {
    shown_path_t at;
    origin_t origin; /* ORIGIN_PATH if the name is no LMS's */
    GStrv parts;
    GStrv other_parts; /* NULL unless there is a second way to read it */
} named_t;

static GStrv parts_of(arena_t *arena, pattern_t *pattern, const char *name)
{
    return arena_keep(arena, pattern_groups(pattern, name), (GDestroyNotify)g_strfreev);
}

static named_t read_name(arena_t *arena, shown_path_t at, bool may_be_moodles)
{
    g_autofree char *name = g_path_get_basename(at.path);
    named_t named = {at, ORIGIN_MOODLE, may_be_moodles ? parts_of(arena, &moodle_name, name) : NULL,
                     NULL};
    if (named.parts)
        return named;
    named.parts = parts_of(arena, &canvas_name, name);
    named.origin = named.parts ? ORIGIN_CANVAS : ORIGIN_PATH;
    GStrv other = named.parts ? parts_of(arena, &canvas_numbered_name, name) : NULL;
    /* A Canvas site has more files than users, so their IDs are no shorter. */
    if (other && strcmp(other[PART_USER], named.parts[PART_FILE]) == 0 &&
        (!*other[PART_FILE] || strlen(other[PART_FILE]) >= strlen(other[PART_USER])))
        named.other_parts = other;
    return named;
}

/*
 * In team_1_41001_90001_lab.md the user is 1 or 41001: whichever is nearer in length to the IDs
 * that are beyond doubt. With none of those, a short first number is a group's.
 */
static void settle_name(named_t *named, int usual_digits)
{
    const int first = (int)strlen(named->parts[PART_USER]);
    const int second = (int)strlen(named->other_parts[PART_USER]);
    const bool is_second = usual_digits ? abs(second - usual_digits) < abs(first - usual_digits)
                                        : first < second && (first <= 2 || second - first >= 2);
    if (is_second) {
        GStrv taken = named->other_parts;
        named->other_parts = named->parts;
        named->parts = taken;
    }
}

static GArray *read_names(arena_t *arena, const GArray *entries)
{
    GArray *const names = arena_array(arena, sizeof(named_t));
    /* A student's own part of a name may look like the other LMS's, so the most names decide. */
    guint moodle_count = 0;
    guint canvas_count = 0;
    EACH (const shown_path_t, at, entries) {
        g_autofree char *name = g_path_get_basename(at->path);
        moodle_count += pattern_matches(&moodle_name, name) ? 1 : 0;
        canvas_count += pattern_matches(&canvas_name, name) ? 1 : 0;
    }
    int usual_digits = 0;
    EACH (const shown_path_t, at, entries) {
        const named_t named = read_name(arena, *at, moodle_count >= canvas_count);
        if (named.origin == ORIGIN_CANVAS && !named.other_parts)
            usual_digits = MAX(usual_digits, (int)strlen(named.parts[PART_USER]));
        g_array_append_val(names, named);
    }
    EACH (named_t, named, names) {
        if (named->other_parts)
            settle_name(named, usual_digits);
    }
    return names;
}

const char *lms_own_name(const char *name)
{
    g_autoptr(arena_t) arena = arena_new();
    named_t named = read_name(arena, (shown_path_t){name, name}, true);
    if (named.other_parts)
        settle_name(&named, 0);
    return named.parts && *named.parts[PART_OWN_NAME]
               ? name + strlen(name) - strlen(named.parts[PART_OWN_NAME])
               : name;
}

char *lms_canvas_file_id(const handin_t *handin, const char *name)
{
    g_autoptr(arena_t) arena = arena_new();
    const named_t named = read_name(arena, (shown_path_t){name, name}, false);
    if (named.origin != ORIGIN_CANVAS)
        return NULL;
    const bool is_other =
        named.other_parts && g_strcmp0(named.other_parts[PART_USER], handin->id) == 0;
    const char *const id = (is_other ? named.other_parts : named.parts)[PART_FILE];
    return *id ? g_strdup(id) : NULL;
}

/* Whether this name alone shows its LMS. A program's walk_1024_2048_plot.png does not. */
static bool is_telling(const named_t *named)
{
    if (named->origin != ORIGIN_CANVAS)
        return named->origin == ORIGIN_MOODLE;
    const size_t digits = strlen(named->parts[PART_FILE]);
    if (!g_file_test(named->at.path, G_FILE_TEST_IS_REGULAR) ||
        (digits > 0 && digits < LEAST_FILE_ID_DIGITS))
        return false;
    const file_role_t role = file_kind(named->at.path)->role;
    return role != FILE_IMAGE && role != FILE_OTHER && role != FILE_TEXT;
}

static bool is_download(inbox_t *inbox, const GArray *names)
{
    g_autoptr(GHashTable) students = g_hash_table_new(g_str_hash, g_str_equal);
    guint matching = 0;
    bool has_telling_name = false;
    EACH (const named_t, named, names) {
        if (named->origin == ORIGIN_PATH)
            continue;
        /* Names such as ada_2024_10_15.md fit Canvas's pattern too. */
        const char *const known = g_hash_table_lookup(students, named->parts[PART_USER]);
        if (known && named->origin == ORIGIN_CANVAS &&
            strcmp(known, named->parts[PART_STUDENT]) != 0) {
            inbox_notice(inbox,
                         "%s is named as Canvas would, but gives the ID %s to a second "
                         "student; so no ID was taken from any name",
                         named->at.shown, named->parts[PART_USER]);
            return false;
        }
        g_hash_table_insert(students, named->parts[PART_USER], named->parts[PART_STUDENT]);
        has_telling_name = has_telling_name || is_telling(named);
        matching++;
    }
    return has_telling_name || (matching * 2 > names->len && g_hash_table_size(students) > 1);
}

static void add_named(inbox_t *inbox, const GArray *names)
{
    g_autoptr(GHashTable) by_user = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (const named_t, named, names) {
        char *const *const parts = named->parts;
        handin_t *handin = parts ? g_hash_table_lookup(by_user, parts[PART_USER]) : NULL;
        if (!handin)
            handin = inbox_add(inbox, named->origin, named->at.shown);
        g_array_append_val(handin->paths, named->at);
        handin->is_stray = !parts;
        if (!parts)
            continue;
        g_hash_table_insert(by_user, parts[PART_USER], handin);
        handin->name = *parts[PART_STUDENT]
                           ? arena_take(inbox->arena, g_utf8_make_valid(parts[PART_STUDENT], -1))
                           : NULL;
        handin->id = *parts[PART_USER] ? parts[PART_USER] : NULL;
        handin->is_late |= *parts[PART_LATE] != '\0';
        if (named->other_parts)
            g_ptr_array_add(
                handin->notes,
                arena_format(inbox->arena,
                             "%s was taken for Canvas's user %s; its name could also mean user %s",
                             named->at.shown, handin->id, named->other_parts[PART_USER]));
    }
}

/* Gradescope */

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
    inbox_t *inbox;
    handin_t *submitter; /* the latest */
} reader_t;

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
    handin_t *const submitter = reader->submitter;
    const char **field = NULL;
    if (key_is(level, "name"))
        field = &submitter->name;
    else if (key_is(level, "sid"))
        field = &submitter->id;
    else if (key_is(level, "email"))
        field = &submitter->email;
    const char *const text = (const char *)event->data.scalar.value;
    const bool is_null = event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
                         (strcmp(text, "~") == 0 || strcmp(text, "null") == 0);
    if (field && !*field && *text && !is_null)
        *field = arena_take(reader->inbox->arena, g_utf8_make_valid(text, -1));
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
        reader->inbox->handins->len == GRADESCOPE_SUBMITTER_LIMIT)
        return fail_input(error, "line %zu is over the limit of %d levels or %d students",
                          event->start_mark.line + 1, GRADESCOPE_DEPTH_LIMIT,
                          GRADESCOPE_SUBMITTER_LIMIT);
    reader->levels[++reader->depth] =
        (level_t){.is_mapping = event->type == YAML_MAPPING_START_EVENT};
    if (is_in_submitter(reader))
        reader->submitter =
            inbox_add(reader->inbox, ORIGIN_GRADESCOPE, reader->levels[IN_EXPORT].key);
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

bool lms_parse_gradescope(inbox_t *inbox, const char *yaml, size_t size, GError **error)
{
    g_auto(yaml_parser_t) parser = {0};
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_string(&parser, (const unsigned char *)(size ? yaml : ""), size);
    reader_t reader = {.inbox = inbox};
    for (bool is_at_end = false; !is_at_end;) {
        g_auto(yaml_event_t) event = {0};
        if (!yaml_parser_parse(&parser, &event))
            return fail_input(error, "line %zu is not YAML (%s); export the submissions again",
                              parser.problem_mark.line + 1, parser.problem ? parser.problem : "");
        if (!read_event(&reader, &event, error))
            return false;
        is_at_end = event.type == YAML_STREAM_END_EVENT;
    }
    return reader.submitter ||
           fail_input(error, "it names no submitters; export the submissions again");
}

static void join_group(handin_t *member, handin_t *first)
{
    member->paths = first->paths;
    member->group = first->group;
    g_ptr_array_add(first->group, member);
}

/* Only entries that are there are used, whatever the metadata calls one. */
static bool add_export(inbox_t *inbox, const GArray *entries, const char *path, const char *shown,
                       GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, &cause);
    if (!file || g_mapped_file_get_length(file) > METADATA_BYTES_LIMIT)
        return fail_input(error, "cannot read %s: %s", shown,
                          cause ? cause->message : "it is over the limit of 1 GiB");
    if (!lms_parse_gradescope(inbox, g_mapped_file_get_contents(file),
                              g_mapped_file_get_length(file), error)) {
        g_prefix_error(error, "%s: ", shown);
        return false;
    }
    g_autoptr(GHashTable) firsts = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (handin_t, handin, inbox->handins) {
        handin_t *const first = g_hash_table_lookup(firsts, handin->submission);
        if (first)
            join_group(handin, first);
        else
            g_hash_table_insert(firsts, (char *)handin->submission, handin);
    }
    EACH (const shown_path_t, at, entries) {
        g_autofree char *name = g_path_get_basename(at->path);
        const handin_t *const first = g_hash_table_lookup(firsts, name);
        if (first) {
            g_array_append_val(first->paths, *at);
            EACH (handin_t, member, first->group)
                member->submission = at->shown;
        } else if (strcmp(name, EXPORT_METADATA) != 0) {
            inbox_notice(inbox,
                         "%s belongs to no student of this Gradescope download, and was not graded",
                         at->shown);
        }
    }
    return true;
}

static const char *text_or_null(arena_t *arena, const json_t *user, const char *key)
{
    const json_t *const value = json_object_get(user, key);
    if (json_is_integer(value))
        return arena_format(arena, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    return json_string_length(value) ? arena_text(arena, json_string_value(value)) : NULL;
}

static bool add_autograded(inbox_t *inbox, shown_path_t entry, const char *path, GError **error)
{
    g_autoptr(json_t) metadata = json_read(path, METADATA_BYTES_LIMIT, error);
    const json_t *const users = json_object_get(metadata, "users");
    for (size_t i = 0; i < json_array_size(users); i++) {
        handin_t *const handin = inbox_add(inbox, ORIGIN_GRADESCOPE, entry.shown);
        handin->name = text_or_null(inbox->arena, json_array_get(users, i), "name");
        handin->id = text_or_null(inbox->arena, json_array_get(users, i), "sid");
        handin->email = text_or_null(inbox->arena, json_array_get(users, i), "email");
        if (i == 0)
            g_array_append_val(handin->paths, entry);
        else
            join_group(handin, inbox->handins->pdata[0]);
    }
    return metadata != NULL;
}

bool handin_has_school_ids(const handin_t *handin)
{
    EACH (const handin_t, member, handin->group) {
        if (member->origin != ORIGIN_GRADESCOPE || !member->id)
            return false;
    }
    return true;
}

/* Any of them */

bool lms_add_students(inbox_t *inbox, const GArray *entries, GError **error)
{
    EACH (const shown_path_t, at, entries) {
        g_autofree char *name = g_path_get_basename(at->path);
        if (strcmp(name, EXPORT_METADATA) == 0 && g_file_test(at->path, G_FILE_TEST_IS_REGULAR)) {
            inbox->is_class = true;
            return add_export(inbox, entries, at->path, at->shown, error);
        }
    }
    const GArray *const names = read_names(inbox->arena, entries);
    inbox->is_class = is_download(inbox, names);
    if (inbox->is_class)
        add_named(inbox, names);
    return true;
}

bool lms_add_lone(inbox_t *inbox, shown_path_t entry, GError **error)
{
    static pattern_t exported = {.source = "^submission_[0-9]+$|^[0-9]+\\.pdf$"};
    g_autofree char *whole = g_canonicalize_filename(entry.path, NULL);
    g_autofree char *name = g_path_get_basename(whole);
    g_autofree char *parent = g_path_get_dirname(whole);
    g_autofree char *json = path_inside(parent, AUTOGRADER_METADATA, NULL);
    g_autofree char *yaml = path_inside(parent, EXPORT_METADATA, NULL);
    if (json && strcmp(name, "submission") == 0)
        return add_autograded(inbox, entry, json, error);

    GArray *const entries = arena_array(inbox->arena, sizeof entry);
    g_array_append_val(entries, entry);
    if (!yaml || !pattern_matches(&exported, name)) {
        const GArray *const names = read_names(inbox->arena, entries);
        if (is_download(inbox, names))
            add_named(inbox, names);
        return true;
    }
    if (!add_export(inbox, entries, yaml, yaml, error))
        return false;
    for (guint i = inbox->handins->len; i-- > 0;) {
        if (((const handin_t *)inbox->handins->pdata[i])->paths->len == 0)
            g_ptr_array_remove_index(inbox->handins, i);
    }
    return true;
}
