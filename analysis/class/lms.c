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
#include <yaml.h>

#include "analysis/class/inbox.h"

#define EXPORT_METADATA "submission_metadata.yml"
#define AUTOGRADER_METADATA "submission_metadata.json"
/* Either holds the autograder's output for every earlier attempt. */
#define METADATA_BYTES_LIMIT (1024 * MIB)

enum {
    GRADESCOPE_DEPTH_LIMIT = 64,
    GRADESCOPE_SUBMITTER_LIMIT = 100000,
    LEAST_FILE_ID_DIGITS = 4, /* nothing else tells Canvas's names from lab_2_1_notes.md */
};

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

static named_t read_name(arena_t *arena, shown_path_t at, bool may_be_moodles)
{
    const char *const name = arena_basename(arena, at.path);
    named_t named = {at, ORIGIN_MOODLE,
                     .parts = may_be_moodles ? arena_groups(arena, &moodle_name, name) : NULL};
    if (named.parts)
        return named;
    named.parts = arena_groups(arena, &canvas_name, name);
    named.origin = named.parts ? ORIGIN_CANVAS : ORIGIN_PATH;
    GStrv other = named.parts ? arena_groups(arena, &canvas_numbered_name, name) : NULL;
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

const char *lms_canvas_file_id(arena_t *arena, const handin_t *handin, const char *name)
{
    const named_t named = read_name(arena, (shown_path_t){name, name}, false);
    const bool is_other =
        named.other_parts && g_strcmp0(named.other_parts[PART_USER], handin->id) == 0;
    GStrv parts = is_other ? named.other_parts : named.parts;
    return parts && *parts[PART_FILE] ? parts[PART_FILE] : NULL;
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

/* NULL if it is empty. */
static const char *valid_text(arena_t *arena, const char *text)
{
    return *text ? arena_take(arena, g_utf8_make_valid(text, -1)) : NULL;
}

/* False, with nobody added, unless the entries are Canvas's or Moodle's. */
static bool add_named(inbox_t *inbox, const GArray *entries)
{
    const GArray *const names = read_names(inbox->arena, entries);
    if (!is_download(inbox, names))
        return false;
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
        handin->name = valid_text(inbox->arena, parts[PART_STUDENT]);
        handin->id = *parts[PART_USER] ? parts[PART_USER] : NULL;
        handin->is_late |= *parts[PART_LATE] != '\0';
        if (named->other_parts)
            g_ptr_array_add(
                handin->notes,
                arena_format(inbox->arena,
                             "%s was taken for Canvas's user %s; its name could also mean user %s",
                             named->at.shown, handin->id, named->other_parts[PART_USER]));
    }
    return true;
}

/* Gradescope */

/* The collections that lead to a submitter, from the outside in. */
enum { IN_EXPORT = 1, IN_SUBMISSION, IN_SUBMITTERS, IN_SUBMITTER };

/* Events are read one at a time: the whole document of a large class would fill the memory. */
typedef struct {
    inbox_t *inbox;
    yaml_parser_t parser;
    yaml_event_t event;
    char keys[GRADESCOPE_DEPTH_LIMIT + 1][256]; /* of what is being read, in each collection */
} reader_t;

static bool next_event(reader_t *reader, GError **error)
{
    yaml_event_delete(&reader->event);
    return yaml_parser_parse(&reader->parser, &reader->event) ||
           fail_input(error, "line %zu is not YAML (%s); export the submissions again",
                      reader->parser.problem_mark.line + 1,
                      reader->parser.problem ? reader->parser.problem : "");
}

/* Ruby writes its symbols with a colon in front. */
static bool key_is(const char *key, const char *wanted)
{
    return strcmp(key + (*key == ':'), wanted) == 0;
}

static void keep_value(const reader_t *reader, handin_t *submitter, const char *text)
{
    const char *const key = reader->keys[IN_SUBMITTER];
    if (reader->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE && IS_ONE_OF(text, "~", "null"))
        return;
    if (key_is(key, "name") && !submitter->name)
        submitter->name = valid_text(reader->inbox->arena, text);
    if (key_is(key, "sid") && !submitter->id)
        submitter->id = valid_text(reader->inbox->arena, text);
    if (key_is(key, "email") && !submitter->email)
        submitter->email = valid_text(reader->inbox->arena, text);
}

/* The rest of a collection that has just started; at depth 0, the whole file. */
static bool read_collection(reader_t *reader, size_t depth, GError **error)
{
    const yaml_event_t *const event = &reader->event;
    if (depth > GRADESCOPE_DEPTH_LIMIT || reader->inbox->handins->len == GRADESCOPE_SUBMITTER_LIMIT)
        return fail_input(error, "line %zu is over the limit of %d levels or %d students",
                          event->start_mark.line + 1, GRADESCOPE_DEPTH_LIMIT,
                          GRADESCOPE_SUBMITTER_LIMIT);
    const bool is_mapping = event->type == YAML_MAPPING_START_EVENT;
    handin_t *submitter = NULL;
    if (depth == IN_SUBMITTER && is_mapping && key_is(reader->keys[IN_SUBMISSION], "submitters"))
        submitter = inbox_add(reader->inbox, ORIGIN_GRADESCOPE, reader->keys[IN_EXPORT]);
    *reader->keys[depth] = '\0';
    for (size_t place = 0; next_event(reader, error); place++) {
        const yaml_event_type_t type = event->type;
        if (type == YAML_MAPPING_END_EVENT || type == YAML_SEQUENCE_END_EVENT ||
            type == YAML_STREAM_END_EVENT)
            return true;
        const char *const text = type == YAML_SCALAR_EVENT ? (char *)event->data.scalar.value : "";
        if (is_mapping && place % 2 == 0)
            g_strlcpy(reader->keys[depth], text, sizeof *reader->keys);
        else if (submitter && *text)
            keep_value(reader, submitter, text);
        if ((type == YAML_MAPPING_START_EVENT || type == YAML_SEQUENCE_START_EVENT) &&
            !read_collection(reader, depth + 1, error))
            return false;
    }
    return false;
}

bool lms_parse_gradescope(inbox_t *inbox, const char *yaml, size_t size, GError **error)
{
    reader_t reader = {.inbox = inbox};
    yaml_parser_initialize(&reader.parser);
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)(size ? yaml : ""), size);
    const bool is_read = read_collection(&reader, 0, error);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    return is_read && (inbox->handins->len > 0 ||
                       fail_input(error, "it names no submitters; export the submissions again"));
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
                              g_mapped_file_get_length(file), error))
        return fail_at(error, "%s: ", shown);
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

static const char *text_or_null(arena_t *arena, const json_t *value)
{
    if (json_is_integer(value))
        return arena_format(arena, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    return valid_text(arena, json_as_text(value));
}

static bool add_autograded(inbox_t *inbox, shown_path_t entry, const char *path, GError **error)
{
    g_autoptr(json_t) metadata = json_read(path, METADATA_BYTES_LIMIT, error);
    EACH (const json_t, user, json_at(metadata, "users")) {
        handin_t *const handin = inbox_add(inbox, ORIGIN_GRADESCOPE, entry.shown);
        handin->name = text_or_null(inbox->arena, json_at(user, "name"));
        handin->id = text_or_null(inbox->arena, json_at(user, "sid"));
        handin->email = text_or_null(inbox->arena, json_at(user, "email"));
        if (user_index == 0)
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
    inbox->is_class = add_named(inbox, entries);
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
        add_named(inbox, entries);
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
