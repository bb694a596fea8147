#include "analysis/formats/valgrind/memory.h"

/* ---- massif ---- */

static const massif_snapshot_t unread = {NAN, NAN, NAN};

/* What follows `key`, or NULL if the line does not start with it. */
static char *after(char *line, const char *key)
{
    return g_str_has_prefix(line, key) ? line + strlen(key) : NULL;
}

static bool read_amount(const char *text, double *amount, GError **error)
{
    return (number_parse(text, amount) && *amount >= 0.0) ||
           fail_input(error, "\"%.40s\" is not an amount", text);
}

/* heap_tree= is a snapshot's last key; its tree, if any, follows. */
static bool end_snapshot(massif_t *massif, massif_snapshot_t *snapshot, const char *tree,
                         GError **error)
{
    GArray *const snapshots = massif->snapshots;
    if (isnan(snapshot->time + snapshot->heap_bytes + snapshot->extra_bytes))
        return fail_input(error, "this snapshot lacks its time or its sizes");
    if (snapshots->len == MASSIF_SNAPSHOT_LIMIT)
        return fail_input(error, "over %d snapshots", MASSIF_SNAPSHOT_LIMIT);
    g_array_append_val(snapshots, *snapshot);
    const double peak_bytes = g_array_index(snapshots, massif_snapshot_t, massif->peak).heap_bytes;
    const bool is_marked = strcmp(tree, "peak") == 0;
    if (snapshot->heap_bytes > peak_bytes || (is_marked && snapshot->heap_bytes == peak_bytes)) {
        massif->peak = snapshots->len - 1;
        massif->is_peak_exact = is_marked;
        g_array_set_size(massif->peak_sites, 0);
    }
    *snapshot = unread;
    return true;
}

/* "1: 4096 0x4011F6: name (file.c:12)", or "0: 96 in 3 places, all below massif's threshold". */
static bool read_site(arena_t *arena, massif_t *massif, char *node, GError **error)
{
    massif_site_t site = {.function = "", .place = ""};
    strsep(&node, " ");
    const char *const bytes = strsep(&node, " ");
    if (!node || massif->peak_sites->len == MASSIF_SITE_LIMIT)
        return fail_input(error, "this is not a node of a heap tree");
    if (!read_amount(bytes, &site.bytes, error))
        return false;
    char *const name = g_str_has_prefix(node, "0x") ? strstr(node, ": ") : NULL;
    if (name) {
        char *const place = g_str_has_suffix(name, ")") ? g_strrstr(name + 2, " (") : NULL;
        if (place) {
            place[strlen(place) - 1] = '\0';
            *place = '\0';
            site.place = arena_intern(arena, place + 2);
        }
        site.function = arena_intern(arena, name + 2);
    }
    g_array_append_val(massif->peak_sites, site);
    return true;
}

static bool read_line(arena_t *arena, massif_t *massif, massif_snapshot_t *snapshot, char *line,
                      GError **error)
{
    char *rest = NULL;
    if ((rest = after(line, "time=")))
        return read_amount(rest, &snapshot->time, error);
    if ((rest = after(line, "mem_heap_B=")))
        return read_amount(rest, &snapshot->heap_bytes, error);
    if ((rest = after(line, "mem_heap_extra_B=")))
        return read_amount(rest, &snapshot->extra_bytes, error);
    if ((rest = after(line, "heap_tree=")))
        return end_snapshot(massif, snapshot, rest, error);
    /* A tree is indented by one space a level. */
    if ((rest = after(line, " n")) && massif->peak + 1 == massif->snapshots->len)
        return read_site(arena, massif, rest, error);
    if ((rest = after(line, "time_unit: ")))
        massif->time_unit = arena_intern(arena, rest);
    return true;
}

massif_t *massif_parse(arena_t *arena, char *text, GError **error)
{
    massif_t *const massif =
        ARENA_MAKE(arena, massif_t, .snapshots = arena_array(arena, sizeof(massif_snapshot_t)),
                   .peak_sites = arena_array(arena, sizeof(massif_site_t)));
    const bool ends_in_newline = g_str_has_suffix(text, "\n");
    massif_snapshot_t snapshot = unread;
    for (lines_t lines = {.rest = text}; lines_next(&lines);) {
        if (!read_line(arena, massif, &snapshot, lines.line, error))
            return null_at(error, "line %zu: ", lines.number);
    }
    if (!massif->time_unit || massif->snapshots->len == 0)
        return null_input(error, "this is not massif's output: it has no time_unit or no snapshot");
    if (!ends_in_newline || !isnan(snapshot.time))
        return null_input(error, "massif's output is cut short");
    return massif;
}

/* ---- memcheck ---- */

typedef struct {
    arena_t *arena;
    memcheck_t *log;
    size_t depth;
    bool is_memcheck;
    GHashTable *by_unique; /* to the error's index + 1 */

    /* Of the record being read: an error, a pair of errorcounts, or the fatal signal. */
    memcheck_error_t error;
    const char *unique;
    size_t stacks;
    memcheck_place_t frame;
    memcheck_place_t best; /* of the stack so far */
    int best_rank;
} reader_t;

static const memcheck_place_t nowhere = {.function = "", .file = "", .object = "", .line = NAN};

/* A fault inside malloc or strlen is the fault of whoever called it. */
static int frame_rank(const memcheck_place_t *frame)
{
    if (strstr(frame->object, "/vgpreload_"))
        return 1;
    if (g_str_has_prefix(frame->object, "/usr/lib") || g_str_has_prefix(frame->object, "/lib"))
        return 2;
    return *frame->object ? 3 : 1;
}

static void on_start(GMarkupParseContext *context G_GNUC_UNUSED, const char *name,
                     const char **keys G_GNUC_UNUSED, const char **values G_GNUC_UNUSED, void *data,
                     GError **error)
{
    reader_t *const reader = data;
    if (++reader->depth > MEMCHECK_DEPTH_LIMIT)
        set_input_error(error, "elements are nested over %d deep", MEMCHECK_DEPTH_LIMIT);
    if (reader->depth <= 2 || strcmp(name, "pair") == 0) {
        reader->error = (memcheck_error_t){"", "", nowhere, "", nowhere, NAN, NAN};
        reader->unique = "";
        reader->stacks = 0;
    } else if (strcmp(name, "stack") == 0) {
        reader->best = nowhere;
        reader->best_rank = 0;
    } else if (strcmp(name, "frame") == 0) {
        reader->frame = nowhere;
    }
}

static const char **text_field(reader_t *reader, const char *name)
{
    const struct field {
        const char *name;
        const char **text;
    } fields[] = {
        {"unique", &reader->unique},        {"kind", &reader->error.kind},
        {"what", &reader->error.message},   {"text", &reader->error.message},
        {"auxwhat", &reader->error.detail}, {"fn", &reader->frame.function},
        {"file", &reader->frame.file},      {"obj", &reader->frame.object},
        {"signame", &reader->log->signal},
    };
    const struct field *const field = FIND_BY(ROWS(fields), const struct field, name, name);
    return field ? field->text : NULL;
}

static void on_text(GMarkupParseContext *context, const char *bytes, gsize length, void *data,
                    GError **error G_GNUC_UNUSED)
{
    reader_t *const reader = data;
    const char *const name = g_markup_parse_context_get_element(context);
    if (!name)
        return;
    g_autofree char *text = g_strstrip(g_strndup(bytes, length));
    const char **const field = text_field(reader, name);
    double number = NAN;
    /* An error can have several explanations; the first is the one that matters. */
    if (field && !**field)
        *field = arena_intern(reader->arena, text);
    else if (strcmp(name, "protocoltool") == 0)
        reader->is_memcheck = strcmp(text, "memcheck") == 0;
    else if (!number_parse(text, &number) || number < 0.0)
        return;
    else if (strcmp(name, "line") == 0)
        reader->frame.line = number;
    else if (strcmp(name, "count") == 0)
        reader->error.count = number;
    else if (strcmp(name, "leakedbytes") == 0)
        reader->error.leaked_bytes = number;
}

static void end_error(reader_t *reader, GError **error)
{
    GArray *const errors = reader->log->errors;
    if (errors->len == MEMCHECK_ERROR_LIMIT)
        set_input_error(error, "there are over %d distinct errors", MEMCHECK_ERROR_LIMIT);
    /* Leaks are found once, at the end, and are not among the errorcounts. */
    if (!isnan(reader->error.leaked_bytes))
        reader->error.count = 1.0;
    g_array_append_val(errors, reader->error);
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    g_hash_table_insert(reader->by_unique, (void *)reader->unique, GUINT_TO_POINTER(errors->len));
}

static void on_end(GMarkupParseContext *context G_GNUC_UNUSED, const char *name, void *data,
                   GError **error)
{
    reader_t *const reader = data;
    memcheck_t *const log = reader->log;
    log->is_complete = --reader->depth == 0;
    if (strcmp(name, "frame") == 0 && frame_rank(&reader->frame) > reader->best_rank) {
        reader->best = reader->frame;
        reader->best_rank = frame_rank(&reader->frame);
    } else if (strcmp(name, "stack") == 0 && ++reader->stacks <= 2) {
        *(reader->stacks == 1 ? &reader->error.place : &reader->error.detail_place) = reader->best;
    } else if (strcmp(name, "error") == 0) {
        end_error(reader, error);
    } else if (strcmp(name, "fatal_signal") == 0) {
        log->signal_place = reader->error.place;
    } else if (strcmp(name, "pair") == 0 && *reader->unique) {
        const guint number =
            GPOINTER_TO_UINT(g_hash_table_lookup(reader->by_unique, reader->unique));
        if (number)
            g_array_index(log->errors, memcheck_error_t, number - 1).count = reader->error.count;
    }
}

memcheck_t *memcheck_parse(arena_t *arena, const char *text, GError **error)
{
    static const GMarkupParser handlers = {
        .start_element = on_start, .end_element = on_end, .text = on_text};
    memcheck_t *const log =
        ARENA_MAKE(arena, memcheck_t, .errors = arena_array(arena, sizeof(memcheck_error_t)),
                   .signal = "", .signal_place = nowhere);
    reader_t reader = {arena, log, .by_unique = arena_table(arena), .frame = nowhere,
                       .best = nowhere};
    g_autoptr(GMarkupParseContext) context =
        g_markup_parse_context_new(&handlers, G_MARKUP_PREFIX_ERROR_POSITION, &reader, NULL);

    /* The parse is never ended, because a log that stops short still holds its errors so far. */
    g_autoptr(GError) cause = NULL;
    if (!g_markup_parse_context_parse(context, text, (gssize)strlen(text), &cause))
        return null_input(error, "this is not memcheck's XML: %.200s", cause->message);
    if (!reader.is_memcheck)
        return null_input(error, "this is not memcheck's XML: its protocoltool is not memcheck");
    return log;
}
