/* sysfs.h: the kernel's one-line attribute files, under /sys or a folder that stands for it. */
#pragma once

#include "analysis/core/counts.h"
#include "common/containers.h"
#include "common/error.h"

enum { SYSFS_TEXT_SIZE = 4096 }; /* a page, which is the most that an attribute holds */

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

/*
 * An energy meter on the RAPL counters under class/powercap (rapl.c).
 *
 *     g_autoptr(rapl_t) meter = rapl_open(&(sysfs_t){.root = "/sys"}, &why_not);
 *     rapl_start(meter);
 *     process_run(&(process_t){..., .tick = rapl_tick, .context = meter}, ...);
 *     const rapl_energy_t energy = rapl_stop(meter);
 *
 * The counters cover whole sockets, other programs and idle power included, and advance about
 * once a millisecond: measure 0.1 s or more. A NULL meter is allowed, and measures NAN.
 */

typedef struct rapl rapl_t;

/* NAN where there is no such zone, a counter could not be read, or it did not advance. */
typedef struct {
    double package_j; /* all sockets */
    double dram_j;    /* not a part of package_j */
    double elapsed_s;
} rapl_energy_t;

/* NULL, with PLAB_ERROR_UNAVAILABLE and the fix, unless every package can be read. */
rapl_t *rapl_open(const sysfs_t *sysfs, GError **error);
void rapl_free(rapl_t *meter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(rapl_t, rapl_free)

void rapl_start(rapl_t *meter);

/* Two wraps look like one, so call this at least every 30 s. It fits process_t's `tick`. */
void rapl_tick(void *meter);

/* Since rapl_start. */
rapl_energy_t rapl_stop(rapl_t *meter);

/* SOURCE_HARDWARE, SOURCE_SIMULATED for a tree that is not a real sysfs, or 0 for NULL. */
source_t rapl_source(const rapl_t *meter);

/* The zones that are summed, as "package-0, package-1, dram, dram". The caller owns it. */
char *rapl_zone_names(const rapl_t *meter);

/* Whether rapl_open fails only for lack of permission. */
bool rapl_is_forbidden(const sysfs_t *sysfs);
