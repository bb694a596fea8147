#include "analysis/core/writer.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "analysis/core/json.h"

/* A draft that is renamed to READY is complete: from then on the only way is forward. */
#define DRAFT WRITER_PREFIX "draft"
#define READY WRITER_PREFIX "ready"
/* {name: SHA-256}. Names are escaped as in a URI, because JSON holds nothing but UTF-8. */
#define RECORD WRITER_PREFIX "written"
#define RECORD_LIMIT (16 * MIB)

struct writer {
    arena_t *arena;
    const char *folder;
    const char *draft; /* NULL until the folder is locked */
    json_t *record;
    GPtrArray *pruned, *insisted; /* parts */
    int lock;
    bool is_new;
    const char *name; /* of the file, when it is for one */
};

static const char *path_of(const writer_t *writer, const char *name)
{
    return arena_path(writer->arena, writer->folder, name);
}

static const char *key_of(const writer_t *writer, const char *name)
{
    return arena_take(writer->arena, g_uri_escape_string(name, "/ ", true));
}

/* NULL unless it is a plain file, reached through no link. */
static const char *checksum_of(const writer_t *writer, const char *folder, const char *name)
{
    g_autofree char *path = path_inside(folder, name, NULL);
    return path ? arena_take(writer->arena, file_sha256(path, NULL)) : NULL;
}

/* A record that is missing or damaged lists nothing, so nothing is replaced. */
static json_t *record_read(const writer_t *writer, const char *folder)
{
    g_autofree char *path = path_inside(folder, RECORD, NULL);
    json_t *const record =
        json_keep(writer->arena, path ? json_read(path, RECORD_LIMIT, NULL) : NULL);
    return json_is_object(record) ? record : json_keep(writer->arena, json_object());
}

/* Sorted, so that the same files give the same record. */
static bool record_save(const json_t *record, const char *folder, GError **error)
{
    g_autofree char *text = json_dumps(record, JSON_INDENT(1) | JSON_SORT_KEYS);
    return folder_put(folder, RECORD, text, strlen(text), error);
}

static const char *recorded(const writer_t *writer, const char *name)
{
    return json_string_value(json_object_get(writer->record, key_of(writer, name)));
}

static bool is_owned(const writer_t *writer, const char *name)
{
    const char *const written = recorded(writer, name);
    return written && g_strcmp0(written, checksum_of(writer, writer->folder, name)) == 0;
}

static bool is_within(const GPtrArray *parts, const char *name)
{
    EACH (const char, part, parts) {
        const size_t length = strlen(part);
        if (length == 0 || (g_str_has_prefix(name, part) && strchr("/", name[length])))
            return true;
    }
    return false;
}

/* "tables/a.csv" with a word in it: "tables/a.new.csv", and from the second try "a.new2.csv". */
static const char *variant(const writer_t *writer, const char *name, const char *word, int try)
{
    const char *const dot = strrchr(name, '.');
    const bool has_ending = dot && dot > name && dot[-1] != '/' && !strchr(dot, '/');
    const char *const ending = has_ending ? dot : name + strlen(name);
    return arena_format(writer->arena, "%.*s.%s%s%s", (int)(ending - name), name, word,
                        try > 1 ? arena_format(writer->arena, "%d", try) : "", ending);
}

static const char *why_not_owned(const writer_t *writer, const char *name)
{
    return recorded(writer, name) ? "was changed after plab wrote it" : "was not written by plab";
}

/* Where a file with this checksum goes: to `name`, or beside the user's file of that name. */
static const char *choose_name(const writer_t *writer, const char *name, const char *checksum)
{
    const char *chosen = name;
    for (int try = 1; folder_has(writer->folder, chosen) && !is_owned(writer, chosen) &&
                      g_strcmp0(checksum, checksum_of(writer, writer->folder, chosen)) != 0;
         try++)
        chosen = variant(writer, name, "new", try);
    if (chosen != name)
        g_message("%s %s, so it stays, and the new one is %s; delete the first to have it replaced",
                  path_of(writer, name), why_not_owned(writer, name), path_of(writer, chosen));
    return chosen;
}

static writer_t *writer_new(const char *folder)
{
    arena_t *const arena = arena_new();
    writer_t *const writer = ARENA_NEW(arena, writer_t, 1);
    *writer = (writer_t){.arena = arena,
                         .folder = arena_text(arena, folder),
                         .pruned = arena_pointers(arena),
                         .insisted = arena_pointers(arena),
                         .lock = -1};
    writer->record = record_read(writer, folder);
    return writer;
}

void writer_free(writer_t *writer)
{
    if (!writer)
        return;
    if (writer->draft)
        folder_remove(writer->draft);
    if (writer->is_new)
        rmdir(writer->folder); /* succeeds only if nothing was committed */
    if (writer->lock >= 0)
        close(writer->lock);
    arena_free(writer->arena);
}

void writer_claim(writer_t *writer, const char *name, const char *checksum)
{
    if (recorded(writer, name))
        return;
    const char *const sum = checksum ? checksum : checksum_of(writer, writer->folder, name);
    if (sum)
        json_set_text(writer->record, key_of(writer, name), sum);
}

/* One file */

static writer_t *writer_around(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    writer_t *const writer = writer_new(folder);
    writer->name = arena_basename(writer->arena, path);
    return writer;
}

bool writer_owns(const char *path)
{
    g_autoptr(writer_t) writer = writer_around(path);
    return is_owned(writer, writer->name);
}

bool writer_check(const char *path, GError **error)
{
    g_autoptr(writer_t) writer = writer_around(path);
    return file_check_target(path, error) &&
           (!folder_has(writer->folder, writer->name) || is_owned(writer, writer->name) ||
            fail_input(error, "%s %s, so it is not replaced; delete it, or choose another name",
                       path, why_not_owned(writer, writer->name)));
}

bool writer_adopt(const char *path, GError **error)
{
    g_autoptr(writer_t) writer = writer_around(path);
    writer_claim(writer, writer->name, NULL);
    return !recorded(writer, writer->name) || record_save(writer->record, writer->folder, error);
}

bool writer_save(const char *path, const void *bytes, size_t size, GError **error)
{
    g_autoptr(writer_t) writer = writer_around(path);
    g_autofree char *checksum = bytes_sha256(bytes, size);
    const char *const name = choose_name(writer, writer->name, checksum);
    json_set_text(writer->record, key_of(writer, name), checksum);
    return file_write(path_of(writer, name), bytes, size, error) &&
           record_save(writer->record, writer->folder, error);
}

/* A folder */

static bool move(const char *from, const char *to, GError **error)
{
    return rename(from, to) == 0 ||
           fail_machine(error, "cannot move %s to %s: %s", from, to, g_strerror(errno));
}

static bool move_aside(const writer_t *writer, const char *name, GError **error)
{
    const char *aside = name;
    for (int try = 1; folder_has(writer->folder, aside); try++)
        aside = variant(writer, name, "kept", try);
    const char *const from = path_of(writer, name);
    const char *const to = path_of(writer, aside);
    if (!move(from, to, error))
        return false;
    g_message("%s %s, and its name is needed; it is now %s", from, why_not_owned(writer, name), to);
    return true;
}

/* Remove a file, and the folders that this leaves empty. */
static void remove_owned(const writer_t *writer, const char *name)
{
    char *const part = arena_text(writer->arena, name);
    while (remove(path_of(writer, part)) == 0 && strchr(part, '/'))
        *strrchr(part, '/') = '\0';
}

static bool place(const writer_t *writer, const folder_walk_t *entry, GError **error)
{
    const char *const target = path_of(writer, entry->relative);
    struct stat info;
    if (lstat(target, &info) == 0) {
        if (entry->is_folder && S_ISDIR(info.st_mode))
            return true;
        if (!is_owned(writer, entry->relative) && !move_aside(writer, entry->relative, error))
            return false;
        if (entry->is_folder)
            unlink(target);
    }
    return entry->is_folder ? folder_make(target, error) : move(entry->path, target, error);
}

/* Each step can be repeated, and the new record moves last, so this can be cut short anywhere. */
static bool finish_commit(writer_t *writer, GError **error)
{
    const char *const ready = path_of(writer, READY);
    struct stat info;
    if (lstat(ready, &info) != 0 || !S_ISDIR(info.st_mode))
        return true;
    /* Without a record of its own, it is all in place, or an earlier release left it. */
    const bool has_record = folder_has(ready, RECORD);
    json_t *const new_record = has_record ? record_read(writer, ready) : writer->record;
    for (members_t old = {.object = writer->record}; members_next(&old);) {
        g_autofree char *name = g_uri_unescape_string(old.key, NULL);
        if (name && !json_object_get(new_record, old.key) && is_owned(writer, name))
            remove_owned(writer, name);
    }
    g_auto(folder_walk_t) walk = folder_walk(ready);
    while (folder_next(&walk)) {
        if (strcmp(walk.relative, RECORD) != 0 && !place(writer, &walk, error))
            return false;
    }
    if (!folder_walked(&walk, error) ||
        (has_record && !move(path_of(writer, READY "/" RECORD), path_of(writer, RECORD), error)))
        return false;
    writer->record = new_record;
    folder_remove(ready);
    return true;
}

static bool lock_folder(writer_t *writer, GError **error)
{
    writer->lock = open(writer->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (writer->lock < 0)
        return fail_machine(error, "cannot open %s: %s", writer->folder, g_strerror(errno));
    /* Some network and VM file systems have no locks; that is no reason to refuse the work. */
    if (flock(writer->lock, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
        return true;
    return fail_machine(error,
                        "another plab is writing to %s; wait for it, or choose another folder",
                        writer->folder);
}

writer_t *writer_open(const char *folder, GError **error)
{
    const bool is_new = !g_file_test(folder, G_FILE_TEST_EXISTS);
    if (!is_new && !g_file_test(folder, G_FILE_TEST_IS_DIR))
        return null_input(error, "%s is a file; give a folder", folder);
    g_autoptr(writer_t) writer = writer_new(folder);
    if (!folder_make(folder, error) || !lock_folder(writer, error))
        return NULL;
    writer->is_new = is_new;
    writer->record = record_read(writer, folder); /* another run may have ended just now */
    writer->draft =
        arena_take(writer->arena, g_canonicalize_filename(path_of(writer, DRAFT), NULL));
    folder_remove(writer->draft);
    return finish_commit(writer, error) && folder_make(writer->draft, error)
               ? g_steal_pointer(&writer)
               : NULL;
}

const char *writer_draft(const writer_t *writer)
{
    return writer->draft;
}

bool writer_add_text(writer_t *writer, const char *name, const char *text, GError **error)
{
    return folder_put(writer->draft, name, text, strlen(text), error);
}

void writer_prune(writer_t *writer, const char *part)
{
    g_ptr_array_add(writer->pruned, arena_text(writer->arena, part));
}

void writer_insist(writer_t *writer, const char *part)
{
    g_ptr_array_add(writer->insisted, arena_text(writer->arena, part));
}

/* Give a file of the draft its final name, and its place in the new record. */
static bool settle(const writer_t *writer, const folder_walk_t *file, json_t *new_record,
                   GError **error)
{
    const char *checksum = arena_take(writer->arena, file_sha256(file->path, error));
    if (!checksum)
        return false;
    const bool insists = is_within(writer->insisted, file->relative);
    const char *const name =
        insists ? file->relative : choose_name(writer, file->relative, checksum);
    const bool is_there = g_strcmp0(checksum, checksum_of(writer, writer->folder, name)) == 0;
    /* It may be a user's file that was only copied into the draft, and it stays theirs. */
    if (is_there && (insists || recorded(writer, name)))
        checksum = recorded(writer, name);
    if (checksum)
        json_set_text(new_record, key_of(writer, name), checksum);
    if (is_there)
        unlink(file->path);
    return is_there || move(file->path, arena_path(writer->arena, writer->draft, name), error);
}

bool writer_commit(writer_t *writer, GError **error)
{
    g_autoptr(json_t) new_record = json_object();
    for (members_t old = {.object = writer->record}; members_next(&old);) {
        g_autofree char *name = g_uri_unescape_string(old.key, NULL);
        if (name && folder_has(writer->folder, name) &&
            !(is_within(writer->pruned, name) && is_owned(writer, name)))
            json_object_set(new_record, old.key, old.value);
    }
    g_auto(folder_walk_t) walk = folder_walk(writer->draft);
    while (folder_next(&walk)) {
        if (walk.is_file && !settle(writer, &walk, new_record, error))
            return false;
    }
    /* The claims are saved first, for a run that has to finish this commit. */
    const bool has_claims = !json_equal(writer->record, record_read(writer, writer->folder));
    return folder_walked(&walk, error) && record_save(new_record, writer->draft, error) &&
           (!has_claims || record_save(writer->record, writer->folder, error)) &&
           move(writer->draft, path_of(writer, READY), error) && finish_commit(writer, error);
}
