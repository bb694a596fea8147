/*
 * rapl.h: an energy meter on the RAPL counters under class/powercap.
 *
 *     g_autoptr(rapl_t) meter = rapl_open(&(sysfs_t){.root = "/sys"}, &why_not);
 *     rapl_start(meter);
 *     process_run(&(process_t){..., .tick = rapl_tick, .context = meter}, ...);
 *     const rapl_energy_t energy = rapl_stop(meter);
 *
 * The counters cover whole sockets, other programs and idle power included, and advance about
 * once a millisecond: measure 0.1 s or more. A NULL meter is allowed, and measures NAN.
 */
#pragma once

#include "analysis/measure/tools/sysfs.h"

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
