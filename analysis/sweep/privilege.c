#include "analysis/sweep/privilege.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <unistd.h>

static uid_t invoker; /* 0 unless lowered */
static unsigned depth;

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
    if (geteuid() != 0 || !named || !*named)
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

void privilege_raise(void)
{
    if (depth++ == 0)
        switch_to(0);
}

void privilege_release(void)
{
    if (--depth == 0)
        switch_to(invoker);
}

void privilege_abandon(void)
{
    if (invoker && setresuid(invoker, invoker, invoker) != 0)
        g_error("cannot give up root: %s", g_strerror(errno));
    invoker = 0;
}
