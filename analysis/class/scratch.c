#include "analysis/class/scratch.h"

#include <string.h>

#include "analysis/core/files.h"
#include "analysis/core/interrupt.h"

enum {
    NUMBER_DIGITS = 9
};

struct scratch {
    GMutex lock;
    char *root;
    unsigned count;
};

scratch_t *scratch_new(void)
{
    scratch_t *const scratch = g_new0(scratch_t, 1);
    g_mutex_init(&scratch->lock);
    return scratch;
}

void scratch_free(scratch_t *scratch)
{
    if (!scratch)
        return;
    if (scratch->root)
        folder_remove(scratch->root);
    g_mutex_clear(&scratch->lock);
    g_free(scratch->root);
    g_free(scratch);
}

static bool make_root(scratch_t *scratch, GError **error)
{
    interrupt_catch();
    g_autoptr(GError) cause = NULL;
    scratch->root = g_dir_make_tmp("plab-check-XXXXXX", &cause);
    return scratch->root ||
           fail_machine(error, "%s; set TMPDIR to a folder with room for the class's files",
                        cause->message);
}

char *scratch_folder(scratch_t *scratch, const char *name, GError **error)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&scratch->lock);
    if (!scratch->root && !make_root(scratch, error))
        return NULL;
    g_autofree char *path =
        g_strdup_printf("%s/%0*u/%s", scratch->root, NUMBER_DIGITS, scratch->count++, name);
    return folder_make(path, error) ? g_steal_pointer(&path) : NULL;
}

void scratch_hide(scratch_t *scratch, char **text)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&scratch->lock);
    if (!scratch->root || !*text)
        return;
    const size_t length = strlen(scratch->root) + NUMBER_DIGITS + strlen("//");
    for (char *at = *text; (at = strstr(at, scratch->root)) && strlen(at) >= length;)
        memmove(at, at + length, strlen(at + length) + 1);
}
