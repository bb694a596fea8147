/* Keeps a snapshot on disk while a sweep runs. */
#include "analysis/sweep/cpufreq.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "analysis/core/files.h"

#define SAVED "cpufreq.json"
#define DRAFT "cpufreq.draft"
#define SAVED_LIMIT (16 * MIB)

/* Files are reached through the folder's descriptor, so the folder checked is the folder used. */
typedef struct {
    const sysfs_t *sysfs;
    const char *path;
    int folder;
} store_t;

static const char *store_folder(const sysfs_t *sysfs)
{
    const bool is_real =
        sysfs_is_own(sysfs) || sysfs_source(sysfs, CPUFREQ_CPUS) == SOURCE_HARDWARE;
    return is_real ? "/run/perceptron-lab" : sysfs_path(sysfs, ".plab-saved", NULL);
}

/* Root, for the machine's own tree, from here until the store is cleared. */
static store_t store_begin(const sysfs_t *sysfs)
{
    const store_t store = {sysfs, store_folder(sysfs), .folder = -1};
    sysfs_raise(sysfs);
    return store;
}

static void store_clear(store_t *store)
{
    if (store->folder >= 0)
        close(store->folder);
    sysfs_release(store->sysfs);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(store_t, store_clear)

static bool fail_errno(const store_t *store, const char *action, GError **error)
{
    if (errno == EACCES || errno == EPERM)
        return fail_forbidden(error, "there is no permission to %s the saved settings in %s",
                              action, store->path);
    return fail_machine(error, "cannot %s the saved settings in %s: %s; check that folder", action,
                        store->path, g_strerror(errno));
}

static bool check_private(const store_t *store, int file, mode_t type, GError **error)
{
    struct stat info;
    if (fstat(file, &info) != 0)
        return fail_errno(store, "check", error);
    if (info.st_uid == 0 && geteuid() != 0)
        return fail_forbidden(error, "the settings saved in %s are root's", store->path);
    if (info.st_uid == geteuid() && (info.st_mode & (S_IFMT | S_IWGRP | S_IWOTH)) == type)
        return true;
    return fail_input(error,
                      "another user could have written to %s, so it is not used; check the "
                      "machine's settings by hand and remove that folder",
                      store->path);
}

static bool store_open(store_t *store, GError **error)
{
    store->folder = open(store->path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    return store->folder >= 0 ? check_private(store, store->folder, S_IFDIR, error)
                              : fail_errno(store, "open", error);
}

const char *cpufreq_store_path(const sysfs_t *sysfs)
{
    return sysfs_keep_path(g_build_filename(store_folder(sysfs), SAVED, NULL));
}

bool cpufreq_store_exists(const sysfs_t *sysfs)
{
    struct stat info;
    return lstat(cpufreq_store_path(sysfs), &info) == 0;
}

static bool write_draft(const store_t *store, const char *text)
{
    unlinkat(store->folder, DRAFT, 0);
    const int file = openat(store->folder, DRAFT, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    if (file < 0)
        return false;
    errno = ENOSPC; /* what a short write means */
    const bool written = write(file, text, strlen(text)) == (ssize_t)strlen(text);
    return close(file) == 0 && written;
}

static void tidy(const store_t *store)
{
    unlinkat(store->folder, DRAFT, 0);
    rmdir(store->path);
}

bool cpufreq_store_save(const sysfs_t *sysfs, const GArray *settings, GError **error)
{
    g_auto(store_t) store = store_begin(sysfs);
    if (mkdir(store.path, 0755) != 0 && errno != EEXIST)
        return fail_errno(&store, "write", error);
    if (!store_open(&store, error))
        return false;
    /* Whatever the umask, anybody's `plab doctor` must be able to see the file. */
    fchmod(store.folder, 0755);
    g_autofree char *text = cpufreq_settings_print(settings);
    if (write_draft(&store, text) && renameat(store.folder, DRAFT, store.folder, SAVED) == 0)
        return true;
    (void)fail_errno(&store, "write", error);
    tidy(&store);
    return false;
}

static char *read_saved(const store_t *store, GError **error)
{
    const int file = openat(store->folder, SAVED, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (file < 0) {
        (void)fail_errno(store, "read", error);
        return NULL;
    }
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", file);
    char *text = NULL;
    if (check_private(store, file, S_IFREG, error) && !(text = text_read(path, SAVED_LIMIT, NULL)))
        text = g_strdup(""); /* too large or not text: as damaged as an empty file */
    close(file);
    return text;
}

GArray *cpufreq_store_load(const sysfs_t *sysfs, GError **error)
{
    g_auto(store_t) store = store_begin(sysfs);
    g_autofree char *text = store_open(&store, error) ? read_saved(&store, error) : NULL;
    if (!text)
        return NULL;
    g_autoptr(GError) cause = NULL;
    GArray *const settings = cpufreq_settings_parse(text, &cause);
    if (cause)
        set_input_error(error,
                        "%s/" SAVED " is damaged (%s), so nothing was restored; reboot, or set "
                        "cpufreq by hand and remove the file",
                        store.path, cause->message);
    return settings;
}

bool cpufreq_store_remove(const sysfs_t *sysfs, GError **error)
{
    g_auto(store_t) store = store_begin(sysfs);
    if (!store_open(&store, error))
        return false;
    if (unlinkat(store.folder, SAVED, 0) != 0)
        return fail_errno(&store, "remove", error);
    tidy(&store);
    return true;
}

/* On the tree itself, so it needs no file, and is the same for every user and results folder. */
int cpufreq_store_lock(const sysfs_t *sysfs, GError **error)
{
    const int root = open(sysfs->root, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (root < 0) {
        set_input_error(error, "cannot open %s: %s; --sysfs names a folder that stands for /sys",
                        sysfs->root, g_strerror(errno));
        return -1;
    }
    if (flock(root, LOCK_EX | LOCK_NB) == 0)
        return root;
    if (errno == EWOULDBLOCK)
        set_machine_error(error, "another sweep is running on %s; wait for it to end", sysfs->root);
    else
        set_machine_error(error, "cannot lock %s against a second sweep: %s; use a local folder",
                          sysfs->root, g_strerror(errno));
    close(root);
    return -1;
}
