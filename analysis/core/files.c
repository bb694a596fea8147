#include "analysis/core/files.h"

#include <fcntl.h>
#include <ftw.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "analysis/core/process.h"

enum { FOLDER_DEPTH_LIMIT = 16 };

char *home_path(const char *name)
{
    const char *const chosen = g_getenv("PLAB_HOME");
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *home = chosen ? g_strdup(chosen) : g_path_get_dirname(program ? program : ".");
    g_autofree char *path = g_build_filename(home, name, NULL);
    return g_canonicalize_filename(path, NULL);
}

static void walk_into(folder_walk_t *walk)
{
    GError **const error = walk->error ? NULL : &walk->error;
    if (walk->depth + 1 == FOLDER_DEPTH_LIMIT) {
        set_input_error(error, "%s is over the limit of %d folders deep; remove it", walk->path,
                        FOLDER_DEPTH_LIMIT);
        return;
    }
    g_auto(GStrv) names = folder_list(walk->path, error);
    for (guint i = names ? g_strv_length(names) : 0; i-- > 0;)
        g_ptr_array_add(walk->pending, arena_path(walk->arena, walk->relative, names[i]));
}

folder_walk_t folder_walk(const char *root)
{
    arena_t *const arena = arena_new();
    return (folder_walk_t){.path = root,
                           .relative = "",
                           .is_folder = true,
                           .root = root,
                           .pending = arena_pointers(arena),
                           .arena = arena};
}

bool folder_next(folder_walk_t *walk)
{
    if (walk->is_folder && !walk->skips)
        walk_into(walk);
    walk->is_folder = walk->skips = false;
    if (walk->pending->len == 0)
        return false;
    walk->name = walk->relative = g_ptr_array_steal_index(walk->pending, walk->pending->len - 1);
    for (walk->depth = 0; strchr(walk->name, '/'); walk->depth++)
        walk->name = strchr(walk->name, '/') + 1;
    walk->path = arena_path(walk->arena, walk->root, walk->relative);
    struct stat info;
    const bool exists = lstat(walk->path, &info) == 0;
    walk->is_folder = exists && S_ISDIR(info.st_mode);
    walk->is_file = exists && S_ISREG(info.st_mode);
    walk->bytes = walk->is_file ? (size_t)info.st_size : 0;
    return true;
}

bool folder_walked(const folder_walk_t *walk, GError **error)
{
    return !walk->error || fail_from(error, walk->error);
}

void folder_walk_clear(folder_walk_t *walk)
{
    g_clear_error(&walk->error);
    arena_free(walk->arena);
}

bool folder_make(const char *path, GError **error)
{
    if (g_mkdir_with_parents(path, 0777) == 0)
        return true;
    return fail_machine(error,
                        "cannot make the folder %s: %s; choose a place that you can write to", path,
                        g_strerror(errno));
}

bool folder_put(const char *folder, const char *name, const void *bytes, size_t size,
                GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *parent = g_path_get_dirname(path);
    return folder_make(parent, error) && file_write(path, bytes, size, error);
}

bool folder_has(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    struct stat info;
    return lstat(path, &info) == 0;
}

static int remove_entry(const char *path, const struct stat *info G_GNUC_UNUSED,
                        int type G_GNUC_UNUSED, struct FTW *walk G_GNUC_UNUSED)
{
    remove(path);
    return 0;
}

void folder_remove(const char *path)
{
    nftw(path, remove_entry, FOLDER_DEPTH_LIMIT, FTW_DEPTH | FTW_PHYS);
}

static bool copy_entry(const char *from, const char *to, GError **error)
{
    struct stat info;
    if (lstat(from, &info) != 0 || !(S_ISDIR(info.st_mode) || S_ISREG(info.st_mode)))
        return fail_input(error, "%s is not a plain file or folder; remove it", from);
    if (S_ISDIR(info.st_mode))
        return folder_make(to, error);
    g_autoptr(GBytes) bytes = file_read(from, RAW_FILE_LIMIT, error);
    return bytes &&
           folder_put("", to, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), error);
}

bool folder_copy(const char *from, const char *to, GError **error)
{
    if (!copy_entry(from, to, error))
        return false;
    if (!g_file_test(from, G_FILE_TEST_IS_DIR))
        return true;
    g_auto(folder_walk_t) walk = folder_walk(from);
    while (folder_next(&walk)) {
        g_autofree char *target = g_build_filename(to, walk.relative, NULL);
        if (!copy_entry(walk.path, target, error))
            return false;
    }
    return folder_walked(&walk, error);
}

char *path_inside(const char *folder, const char *name, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(name, "/", -1);
    g_autofree char *path = g_strdup(folder);
    struct stat info = {0};
    EACH (const char, part, parts) {
        g_autofree char *parent = g_steal_pointer(&path);
        path = g_build_filename(parent, part, NULL);
        if (lstat(path, &info) != 0)
            return null_input(error, "cannot open %s/%s: %s", folder, name, g_strerror(errno));
        if (S_ISLNK(info.st_mode) || strcmp(part, "..") == 0)
            return null_input(
                error, "%s is a link, which is not followed; put the file itself there", path);
    }
    if (!S_ISREG(info.st_mode))
        return null_input(error, "%s is not a plain file", path);
    return g_steal_pointer(&path);
}

char *bytes_sha256(const void *bytes, size_t size)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    size_t left = size;
    const guchar *at = bytes;
    const bool is_text = left > 0 && !memchr(at, '\0', left);
    while (left > 0) {
        const guchar *const end = is_text ? memchr(at, '\r', left) : NULL;
        const size_t length = end ? (size_t)(end - at) : left;
        g_checksum_update(sum, at, (gssize)length);
        at += MIN(length + 1, left);
        left -= MIN(length + 1, left);
    }
    return g_strdup(g_checksum_get_string(sum));
}

char *file_sha256(const char *path, GError **error)
{
    g_autoptr(GBytes) bytes = file_read(path, RAW_FILE_LIMIT, error);
    return bytes ? bytes_sha256(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)) : NULL;
}

#define SCRATCH_PREFIX "plab-"

/* Made once the folder is locked. A folder that has it, and no lock, is left from a killed run. */
static const char scratch_sign[] = ".plab-scratch";

static int open_locked(const char *path)
{
    const int folder = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder < 0 || flock(folder, LOCK_EX | LOCK_NB) == 0)
        return folder;
    close(folder);
    return -1;
}

static void remove_abandoned(void)
{
    g_auto(GStrv) names = folder_list(g_get_tmp_dir(), NULL);
    EACH (const char, name, names) {
        g_autofree char *path = g_build_filename(g_get_tmp_dir(), name, NULL);
        struct stat info;
        if (!g_str_has_prefix(name, SCRATCH_PREFIX) || lstat(path, &info) != 0 ||
            info.st_uid != geteuid() || !folder_has(path, scratch_sign))
            continue;
        const int lock = open_locked(path);
        if (lock < 0)
            continue;
        folder_remove(path);
        close(lock);
    }
}

bool scratch_open(scratch_t *scratch, GError **error)
{
    remove_abandoned();
    g_autofree char *path = g_dir_make_tmp(SCRATCH_PREFIX "XXXXXX", error);
    if (!path)
        return fail_at(error, "set TMPDIR to a folder that you can write to: ");
    *scratch = (scratch_t){.path = g_canonicalize_filename(path, NULL), .lock = open_locked(path)};
    /* On a file system with no locks it gets no sign, so nobody takes it for abandoned. */
    if (scratch->lock >= 0)
        mkdirat(scratch->lock, scratch_sign, 0700);
    return true;
}

void scratch_close(scratch_t *scratch)
{
    if (!scratch->path)
        return;
    folder_remove(scratch->path);
    g_clear_pointer(&scratch->path, g_free);
    if (scratch->lock >= 0)
        close(scratch->lock);
}

char *scratch_folder(scratch_t *scratch, const char *name, GError **error)
{
    static GMutex one_at_a_time;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&one_at_a_time);
    interrupt_catch();
    if (!scratch->path && !scratch_open(scratch, error))
        return NULL;
    g_autofree char *path =
        g_strdup_printf("%s/%u/%s", scratch->path, scratch->folder_count++, name);
    return folder_make(path, error) ? g_steal_pointer(&path) : NULL;
}
