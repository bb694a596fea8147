#include "analysis/measure/tools/sysfs.h"

#include <fcntl.h>
#include <grp.h>
#include <linux/magic.h>
#include <pwd.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "analysis/core/files.h"
#include "analysis/probe/region.h"

/* Root, under sudo */

static uid_t invoker; /* 0 unless lowered */
static unsigned depth;
static bool began_as_root;

static bool id_from(const char *variable, guint64 *id)
{
    const char *const text = g_getenv(variable);
    return text && g_ascii_string_to_unsigned(text, 10, 0, G_MAXUINT32 - 1, id, NULL);
}

/* The saved user stays root, which is the way back. exec overwrites it with the effective one. */
static bool become(uid_t uid, gid_t gid, GError **error)
{
    const struct passwd *const user = getpwuid(uid);
    if ((user ? initgroups(user->pw_name, gid) : setgroups(0, NULL)) != 0 ||
        setresgid(gid, gid, gid) != 0 || setresuid(uid, uid, 0) != 0)
        return fail_machine(error, "cannot become user %u: %s; unset SUDO_UID to stay root", uid,
                            g_strerror(errno));
    if (user)
        g_setenv("HOME", user->pw_dir, true);
    if (g_getenv("TMPDIR") && access(g_getenv("TMPDIR"), W_OK) != 0)
        g_unsetenv("TMPDIR"); /* root's own */
    invoker = uid;
    return true;
}

bool privilege_lower(GError **error)
{
    guint64 uid = 0;
    guint64 gid = 0;
    const char *const named = g_getenv("SUDO_UID");
    began_as_root = geteuid() == 0;
    if (!began_as_root || !named || !*named)
        return true;
    if (!id_from("SUDO_UID", &uid))
        return fail_input(error, "SUDO_UID is not a user's number; unset it to stay root");
    if (uid == 0)
        return true;
    if (!id_from("SUDO_GID", &gid)) {
        const struct passwd *const user = getpwuid((uid_t)uid);
        gid = user ? user->pw_gid : uid;
    }
    return become((uid_t)uid, (gid_t)gid, error);
}

static void switch_to(uid_t uid)
{
    const int cause = errno;
    if (invoker && seteuid(uid) != 0)
        g_error("cannot switch to user %u: %s", uid, g_strerror(errno));
    errno = cause;
}

void privilege_abandon(void)
{
    if (invoker && setresuid(invoker, invoker, invoker) != 0)
        g_error("cannot give up root: %s", g_strerror(errno));
    invoker = 0;
}

bool sysfs_is_own(const sysfs_t *sysfs)
{
    return strcmp(sysfs->root, SYSFS_OWN) == 0;
}

void sysfs_raise(const sysfs_t *sysfs)
{
    if (sysfs_is_own(sysfs) && depth++ == 0)
        switch_to(0);
}

void sysfs_release(const sysfs_t *sysfs)
{
    if (sysfs_is_own(sysfs) && --depth == 0)
        switch_to(invoker);
}

bool sysfs_was_tried_as_root(const sysfs_t *sysfs)
{
    return sysfs_is_own(sysfs) ? began_as_root : geteuid() == 0;
}

/* Attributes */

/* Not g_intern_string, whose table leaks when it grows, as it does with many CPUs. */
const char *sysfs_keep_path(char *path)
{
    static arena_t *paths;
    paths = paths ? paths : arena_new();
    g_autofree char *given = path;
    return arena_intern(paths, given);
}

const char *sysfs_path(const sysfs_t *sysfs, const char *folder, const char *name)
{
    return sysfs_keep_path(g_build_filename(sysfs->root, folder, name, NULL));
}

/* No attribute is a link or a pipe, so one in a stand-in tree is neither followed nor awaited. */
static int open_attribute(const sysfs_t *sysfs, const char *path, int flags)
{
    sysfs_raise(sysfs);
    const int file = open(path, flags | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    sysfs_release(sysfs);
    return file;
}

static int read_file(const sysfs_t *sysfs, const char *path, char text[SYSFS_TEXT_SIZE])
{
    const int file = open_attribute(sysfs, path, O_RDONLY);
    if (file < 0)
        return errno;
    const int cause = read(file, text, SYSFS_TEXT_SIZE - 1) < 0 ? errno : 0;
    close(file);
    return cause;
}

attribute_t sysfs_read(const sysfs_t *sysfs, const char *folder, const char *name)
{
    const char *const path = sysfs_path(sysfs, folder, name);
    attribute_t attribute = {0}; /* so the text ends wherever the read does */
    attribute.cause = sysfs->ops ? sysfs->ops->read(sysfs->context, path, attribute.text)
                                 : read_file(sysfs, path, attribute.text);
    g_strstrip(attribute.text);
    return attribute;
}

attribute_t sysfs_read_count(const sysfs_t *sysfs, const char *folder, const char *name)
{
    attribute_t attribute = sysfs_read(sysfs, folder, name);
    guint64 count = 0;
    if (!attribute.cause &&
        !g_ascii_string_to_unsigned(attribute.text, 10, 0, G_MAXUINT64, &count, NULL))
        attribute.cause = EBADMSG;
    attribute.count = (double)count;
    return attribute;
}

/* One write(), because the kernel takes each as a whole value and reports its refusal there. */
int sysfs_write(const sysfs_t *sysfs, const char *folder, const char *name, const char *text)
{
    const char *const path = sysfs_path(sysfs, folder, name);
    if (sysfs->ops)
        return sysfs->ops->write(sysfs->context, path, text);
    g_autofree char *line = g_strconcat(text, "\n", NULL);
    const int file = open_attribute(sysfs, path, O_WRONLY | O_TRUNC);
    if (file < 0)
        return errno;
    const ssize_t size = write(file, line, strlen(line));
    const int cause = size < 0 ? errno : (size_t)size < strlen(text) ? EIO : 0;
    close(file);
    return cause;
}

int sysfs_check_writable(const sysfs_t *sysfs, const char *folder, const char *name)
{
    const int file = open_attribute(sysfs, sysfs_path(sysfs, folder, name), O_WRONLY);
    if (file < 0)
        return errno;
    close(file);
    return 0;
}

bool sysfs_is_setting(const sysfs_t *sysfs, const char *folder, const char *name)
{
    struct stat info;
    return lstat(sysfs_path(sysfs, folder, name), &info) == 0 && S_ISREG(info.st_mode) &&
           info.st_mode & S_IRUSR && info.st_mode & S_IWUSR;
}

GStrv sysfs_list(const sysfs_t *sysfs, const char *folder)
{
    GStrv names = folder_list(sysfs_path(sysfs, folder, NULL), NULL);
    return names ? names : g_new0(char *, 1);
}

source_t sysfs_source(const sysfs_t *sysfs, const char *folder)
{
    struct statfs info;
    const bool is_real =
        statfs(sysfs_path(sysfs, folder, NULL), &info) == 0 && info.f_type == SYSFS_MAGIC;
    return is_real && !sysfs->ops ? SOURCE_HARDWARE : SOURCE_SIMULATED;
}

double sysfs_now_s(const sysfs_t *sysfs)
{
    return sysfs->ops ? sysfs->ops->now_s(sysfs->context) : region_now_s();
}

void sysfs_sleep(const sysfs_t *sysfs, double seconds)
{
    if (sysfs->ops)
        sysfs->ops->sleep(sysfs->context, seconds);
    else
        g_usleep((gulong)(seconds * G_USEC_PER_SEC));
}
