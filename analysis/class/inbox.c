/* From the paths that were named to a list of students. */
#include "analysis/class/inbox.h"

#include <sys/stat.h>

/* An archive that is named alone may unpack to the larger of the first two, up to the third. */
#define DOWNLOAD_LEAST_BYTES SUBMISSION_UNPACKED_LIMIT
#define DOWNLOAD_RATIO_LIMIT ((size_t)50)
#define DOWNLOAD_BYTES_LIMIT (65536 * MIB)
#define DOWNLOAD_ENTRY_LIMIT ((size_t)1000000)

inbox_t *inbox_new(arena_t *arena)
{
    inbox_t *const inbox = ARENA_MAKE(arena, inbox_t, arena, .handins = arena_pointers(arena),
                                      .notices = arena_pointers(arena));
    arena_keep(arena, &inbox->scratch, (GDestroyNotify)scratch_close);
    return inbox;
}

static handin_t *handin_new(arena_t *arena, origin_t origin, const char *submission)
{
    handin_t *const handin =
        ARENA_MAKE(arena, handin_t, origin, .submission = arena_text(arena, submission),
                   .paths = arena_array(arena, sizeof(shown_path_t)),
                   .group = arena_pointers(arena), .notes = arena_pointers(arena));
    g_ptr_array_add(handin->group, handin);
    return arena_keep(arena, handin, (GDestroyNotify)handin_release);
}

bool handin_leads(const handin_t *handin)
{
    return handin->group->pdata[0] == handin;
}

handin_t *inbox_add(inbox_t *inbox, origin_t origin, const char *submission)
{
    handin_t *const handin = handin_new(inbox->arena, origin, submission);
    g_ptr_array_add(inbox->handins, handin);
    return handin;
}

static void add_typed(inbox_t *inbox, shown_path_t at, const char *submission)
{
    handin_t *const handin = inbox_add(inbox, ORIGIN_PATH, submission);
    handin->is_typed = true;
    g_array_append_val(handin->paths, at);
}

static bool is_output(const inbox_rules_t *rules, const char *path)
{
    g_autofree char *whole = g_canonicalize_filename(path, NULL);
    EACH (const char, output, rules->outputs) {
        g_autofree char *other = g_canonicalize_filename(output, NULL);
        if (strcmp(whole, other) == 0)
            return true;
    }
    return false;
}

/* Of shown_path_t; none if the folder cannot be listed. */
static GArray *entries_of(inbox_t *inbox, const inbox_rules_t *rules, shown_path_t folder)
{
    arena_t *const arena = inbox->arena;
    GArray *const entries = arena_array(arena, sizeof(shown_path_t));
    EACH (const char, name, arena_strv(arena, folder_list(folder.path, NULL))) {
        const char *const path = arena_path(arena, folder.path, name);
        if (!is_clutter(name) && !is_output(rules, path))
            APPEND(entries, shown_path_t, path, arena_path(arena, folder.shown, name));
    }
    return entries;
}

/* One that may hold a class. */
static bool is_plain_folder(const char *path)
{
    return g_file_test(path, G_FILE_TEST_IS_DIR) && !leads_outside(path) &&
           !results_is_folder(path) && !is_checkout(path);
}

/* A folder of several entries, which only what they hold can tell from one student's. */
static void add_unnamed(inbox_t *inbox, const inbox_rules_t *rules, const GArray *entries,
                        const char *submission)
{
    GPtrArray *const parts = arena_pointers(inbox->arena);
    EACH (const shown_path_t, at, entries) {
        handin_t *const part = handin_new(inbox->arena, ORIGIN_PATH, at->shown);
        g_array_append_val(part->paths, *at);
        g_ptr_array_add(parts, part);
    }
    inbox->is_class = rules->marking && entries_are_class(inbox, parts, rules->marking);
    if (inbox->is_class) {
        g_ptr_array_extend(inbox->handins, parts, NULL, NULL);
        inbox_notice(inbox,
                     "%s was read as a class, with a student for each of its %u entries; if "
                     "it is one student's, name the one to check",
                     submission, parts->len);
        return;
    }
    handin_t *const whole = inbox_add(inbox, ORIGIN_PATH, submission);
    g_array_append_vals(whole->paths, entries->data, entries->len);
    /* What was searched to decide is kept. After a failure, handin_search will meet it again. */
    EACH (handin_t, part, parts) {
        if (!handin_search(inbox, part, NULL) || !handin_absorb(whole, part)) {
            handin_release(whole);
            return;
        }
    }
}

/* Adds nobody if the folder is plainly one student's. */
static bool add_folder(inbox_t *inbox, const inbox_rules_t *rules, shown_path_t folder,
                       const char *submission, GError **error)
{
    /* Archives, and the programs that unpack them, put everything in one more folder. */
    for (int depth = 0; depth <= SUBMISSION_DEPTH_LIMIT && is_plain_folder(folder.path); depth++) {
        const GArray *const entries = entries_of(inbox, rules, folder);
        if (!lms_add_students(inbox, entries, error))
            return false;
        if (!inbox->is_class && entries->len > 1)
            add_unnamed(inbox, rules, entries, submission);
        if (inbox->is_class || entries->len != 1)
            break;
        folder = g_array_index(entries, shown_path_t, 0);
    }
    return true;
}

static void tell_owners(inbox_t *inbox, const char *sentence)
{
    char *const kept = arena_text(inbox->arena, sentence);
    bool has_owner = false;
    EACH (handin_t, handin, inbox->handins) {
        bool is_owner = !inbox->is_class;
        EACH (const shown_path_t, at, handin->paths)
            is_owner |=
                g_str_has_prefix(sentence, at->shown) && strchr("/ ", sentence[strlen(at->shown)]);
        if (is_owner)
            g_ptr_array_add(handin->notes, kept);
        has_owner |= is_owner;
    }
    if (!has_owner)
        g_ptr_array_add(inbox->notices, kept);
}

static bool add_archive(inbox_t *inbox, const inbox_rules_t *rules, const char *path,
                        GError **error)
{
    struct stat info = {0};
    stat(path, &info);
    allowance_t allowance = {.bytes = CLAMP((size_t)info.st_size * DOWNLOAD_RATIO_LIMIT,
                                            DOWNLOAD_LEAST_BYTES, DOWNLOAD_BYTES_LIMIT),
                             .entries = DOWNLOAD_ENTRY_LIMIT};
    const char *const name = arena_basename(inbox->arena, path);
    const shown_path_t folder = {
        arena_take(inbox->arena, scratch_folder(&inbox->scratch, name, error)), name};
    g_autoptr(GPtrArray) left_out = g_ptr_array_new_with_free_func(g_free);
    if (!folder.path ||
        !unpack((shown_path_t){path, name}, folder.path, &allowance, left_out, error) ||
        !add_folder(inbox, rules, folder, path, error))
        return false;
    if (inbox->handins->len == 0)
        add_typed(inbox, folder, path);
    EACH (const char, sentence, left_out)
        tell_owners(inbox, sentence);
    return true;
}

/* The archive's name is an LMS's name for one student's. A class's may be like it by chance. */
static bool add_named_archive(inbox_t *inbox, const char *path, GError **error)
{
    handin_t *const named = g_ptr_array_steal_index(inbox->handins, 0);
    if (!add_archive(inbox, &(inbox_rules_t){0}, path, error))
        return false;
    if (!inbox->is_class) {
        handin_t *const handin = inbox->handins->pdata[0];
        handin->origin = named->origin;
        handin->name = named->name;
        handin->id = named->id;
        handin->is_late = named->is_late;
    }
    return true;
}

static bool add_lone(inbox_t *inbox, const inbox_rules_t *rules, shown_path_t at, GError **error)
{
    if (!lms_add_lone(inbox, at, error))
        return false;
    const bool is_named = inbox->handins->len > 0;
    if (!g_file_test(at.path, G_FILE_TEST_IS_REGULAR) || leads_outside(at.path) ||
        file_kind(at.path)->role != FILE_ARCHIVE)
        return is_named || rules->is_one_student || add_folder(inbox, rules, at, at.path, error);
    g_autoptr(GError) problem = NULL;
    if (is_named ? add_named_archive(inbox, at.path, &problem)
                 : add_archive(inbox, rules, at.path, &problem))
        return true;
    /* One student's broken archive still gets its grade, which says what is wrong. */
    if ((is_named || rules->is_one_student) && error_is(problem, PLAB_ERROR_INPUT))
        return lms_add_lone(inbox, at, error);
    return fail_from(error, problem);
}

/* Never what a sheet says of itself, which a student could set to another's. */
static const char *short_key(arena_t *arena, const handin_t *handin)
{
    if (handin->id || handin->email || handin->name)
        return handin->id ? handin->id : handin->email ? handin->email : handin->name;
    return arena_basename(arena, handin->submission);
}

static guint count_one_more(GHashTable *counts, const char *text)
{
    const guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, text)) + 1;
    g_hash_table_insert(counts, (char *)text, GUINT_TO_POINTER(count));
    return count;
}

static void assign_keys(inbox_t *inbox)
{
    g_autoptr(GHashTable) short_counts = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) long_counts = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (handin_t, handin, inbox->handins)
        count_one_more(short_counts, handin->key = short_key(inbox->arena, handin));
    EACH (handin_t, handin, inbox->handins) {
        if (g_hash_table_lookup(short_counts, handin->key) == GUINT_TO_POINTER(1))
            continue;
        const guint count = count_one_more(long_counts, handin->submission);
        handin->key = count == 1 ? handin->submission
                                 : arena_format(inbox->arena, "%s (%u)", handin->submission, count);
    }
}

inbox_t *inbox_open(arena_t *arena, const char *const *paths, const inbox_rules_t *rules,
                    GError **error)
{
    /* Opening one removes the students' work that a killed run left, even if this run needs none.
     */
    scratch_t unused = {0};
    scratch_open(&unused, NULL);
    scratch_close(&unused);

    inbox_t *const inbox = inbox_new(arena);
    GArray *const entries = arena_array(arena, sizeof(shown_path_t));
    EACH (const char, path, paths)
        APPEND(entries, shown_path_t, arena_text(arena, path), arena_text(arena, path));
    if (!(entries->len == 1 ? add_lone(inbox, rules, g_array_index(entries, shown_path_t, 0), error)
                            : lms_add_students(inbox, entries, error)))
        return NULL;
    if (inbox->handins->len == 0) {
        inbox->is_class = entries->len > 1;
        EACH (const shown_path_t, at, entries)
            add_typed(inbox, *at, at->shown);
    }
    assign_keys(inbox);
    return inbox;
}
