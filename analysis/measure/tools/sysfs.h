/* sysfs.h: the kernel's one-line attribute files, under /sys or a folder that stands for it. */
#pragma once

#include "analysis/core/source.h"
#include "common/containers.h"
#include "common/error.h"

enum {
    SYSFS_TEXT_SIZE = 4096 /* a page, which is the most that an attribute holds */
};

/* What plain files cannot imitate, so tests replace it. An int is 0 or an errno. */
typedef struct {
    int (*read)(void *context, const char *path, char text[SYSFS_TEXT_SIZE]);
    int (*write)(void *context, const char *path, const char *text);
    double (*now_s)(void *context);
    void (*sleep)(void *context, double seconds);
} sysfs_ops_t;

/* The machine's own is `(sysfs_t){.root = "/sys"}`. */
typedef struct {
    const char *root;
    const sysfs_ops_t *ops; /* NULL: the files themselves, and the real clock */
    void *context;
} sysfs_t;

#define SYSFS_OWN "/sys"

bool sysfs_is_own(const sysfs_t *sysfs);

/*
 * Under sudo, become the user in $SUDO_UID, home and groups included; otherwise do nothing. Files
 * are then the user's from the start, and child programs cannot become root again.
 */
bool privilege_lower(GError **error);

/*
 * The only way back: root between these two, which nest and keep errno, and only for the machine's
 * own tree. Any other is a path that the caller chose, and is opened as the caller. The switch is
 * for the whole process, so no other thread may run meanwhile.
 */
void sysfs_raise(const sysfs_t *sysfs);
void sysfs_release(const sysfs_t *sysfs);

/* Give up that way back. */
void privilege_abandon(void);

/* Whether this tree's files are opened as root, so that sudo would cure no refusal. */
bool sysfs_was_tried_as_root(const sysfs_t *sysfs);

/* Attributes are named by a folder under the root and a file in it. Each gives 0 or an errno. */
int sysfs_read(const sysfs_t *sysfs, const char *folder, const char *name,
               char text[SYSFS_TEXT_SIZE]);
int sysfs_read_count(const sysfs_t *sysfs, const char *folder, const char *name, guint64 *count);
int sysfs_write(const sysfs_t *sysfs, const char *folder, const char *name, const char *text);
int sysfs_check_writable(const sysfs_t *sysfs, const char *folder, const char *name);

/* Whether the file is one that its owner can both read and write, whoever asks. */
bool sysfs_is_setting(const sysfs_t *sysfs, const char *folder, const char *name);

/* The sorted names in a folder; none if it is missing. The caller owns them. */
GStrv sysfs_list(const sysfs_t *sysfs, const char *folder);

/* SOURCE_HARDWARE if the kernel serves that folder, otherwise SOURCE_SIMULATED. */
source_t sysfs_source(const sysfs_t *sysfs, const char *folder);

/* Time as this tree sees it. A signal does not cut the sleep short. */
double sysfs_now_s(const sysfs_t *sysfs);
void sysfs_sleep(const sysfs_t *sysfs, double seconds);
