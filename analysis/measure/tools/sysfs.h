/* sysfs.h: the kernel's one-line attribute files, under /sys or a folder that stands for it. */
#pragma once

#include "analysis/core/counts.h"
#include "common/common.h"

#define SYSFS_OWN "/sys"
enum { SYSFS_TEXT_SIZE = 4096 }; /* a page, which is the most that an attribute holds */

/* The kind of error that sudo would cure; the command layer adds the command line. */
#define NEEDS_ROOT g_quark_from_static_string("plab-needs-root")
#define fail_forbidden(error, ...) (g_set_error(error, NEEDS_ROOT, 0, __VA_ARGS__), false)

/* What plain files cannot imitate, so tests replace it. An int is 0 or an errno. */
typedef struct {
    int (*read)(void *context, const char *path, char text[SYSFS_TEXT_SIZE]);
    int (*write)(void *context, const char *path, const char *text);
    double (*now_s)(void *context);
    void (*sleep)(void *context, double seconds);
} sysfs_ops_t;

/* The machine's own is `(sysfs_t){.root = SYSFS_OWN}`. */
typedef struct {
    const char *root;
    const sysfs_ops_t *ops; /* NULL: the files themselves, and the real clock */
    void *context;
} sysfs_t;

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

/* Frees `path`, and gives a copy that lasts as long as the program. For one thread. */
const char *sysfs_keep_path(char *path);

/* A file is named by a folder under the root and a name in it. The path is kept in that way. */
const char *sysfs_path(const sysfs_t *sysfs, const char *folder, const char *name);

typedef struct {
    int cause; /* 0 or an errno */
    char text[SYSFS_TEXT_SIZE];
    double count; /* from sysfs_read_count; 0 after a failure */
} attribute_t;

attribute_t sysfs_read(const sysfs_t *sysfs, const char *folder, const char *name);
attribute_t sysfs_read_count(const sysfs_t *sysfs, const char *folder, const char *name);

/* Each gives 0 or an errno. */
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
 * The counters cover whole sockets, other programs and idle power included, and advance about
 * once a millisecond: measure 0.1 s or more. A NULL meter is allowed, and measures NAN.
 */
typedef struct {
    sysfs_t sysfs;
    GArray *zones;
    GString *names;  /* of the zones that are summed: "package-0, package-1, dram, dram" */
    source_t source; /* SOURCE_SIMULATED for a tree that is not a real sysfs */
    double start_s;
} rapl_t;

/* NAN where there is no such zone, a counter could not be read, or it did not advance. */
typedef struct {
    double package_j; /* all sockets */
    double dram_j;    /* not a part of package_j */
    double elapsed_s;
} rapl_energy_t;

/* NULL, with the fix, unless every package can be read: NEEDS_ROOT or PLAB_ERROR_UNAVAILABLE. */
rapl_t *rapl_open(arena_t *arena, const sysfs_t *sysfs, GError **error);

void rapl_start(rapl_t *meter);

/* Two wraps look like one, so call this at least every 30 s. It fits process_t's `tick`. */
void rapl_tick(void *meter);

/* Since rapl_start. The meter can go on counting. */
rapl_energy_t rapl_stop(rapl_t *meter);
