/*
 * fake_kernel.h: the behaviour behind a fake tree, in memory and on a clock of its own.
 *
 * Limits lag, clamp and round; turbo narrows the range; EPP, setspeed and boost refuse writes as
 * the drivers do; a governor forgets its tunables; an offline policy answers EBUSY; energy counters
 * advance and wrap. It also stands for the trainer, whose time and power follow the laws below at
 * the clock that results.
 */
#pragma once

#include "analysis/sweep/sweep.h"
#include "tests/support/fake_sysfs.h"

/* A pass takes A / f + B seconds, and each package draws P0 + K f^N watts, with f in GHz. */
#define LAW_A 0.012
#define LAW_B 0.002
#define LAW_P0 6.0
#define LAW_K 2.5
#define LAW_N 2.4
#define LAW_IDLE_W 1.5 /* each package */
#define LAW_DRAM_W 0.8 /* each dram zone */

typedef enum {
    FAIL_ONCE,
    FAIL_THAT_FILE, /* from then on */
    FAIL_ALL,       /* from then on, as if the process had died */
} fail_mode_t;

typedef struct {
    sysfs_t sysfs;
    sweep_load_t load;

    /* For a test to set. */
    double lag_s;            /* of a limit; 0 is an old kernel, which refuses min > max */
    double hidden_cap_mhz;   /* throttling that no file shows; 0: none */
    double daemon_mhz;       /* while training there, something lowers the minimum; 0: never */
    guint64 cap_khz;         /* a thermal cap on policy0, which its maximum shows; 0: none */
    guint64 floor_khz;       /* the same for its minimum */
    guint64 base_khz;        /* the top without turbo, if the tree does not name it */
    bool keeps_turbo_listed; /* cpuinfo_max_freq stays up with turbo off, as without HWP */
    bool shows_false_boost;  /* each policy's boost reads 0 until any boost is written */
    const char *overridden;  /* a daemon undoes each write to a path with this in it */
    bool is_turbo_locked;    /* by firmware: no_turbo refuses every write */
    const char *unreadable;  /* a path with this in it gives `read_errno`... */
    int read_errno;          /* ...for the next `failing_reads` reads */
    size_t failing_reads;
    size_t failing_write; /* counted from 1; 0: none */
    fail_mode_t fail_mode;
    size_t failing_run; /* the training run that fails, counted from 1; 0: none */

    /* For a test to read. */
    size_t writes;
    size_t refusals; /* writes that broke a driver's rule */
    size_t runs;
    size_t runs_with_turbo;
    bool wrote_before_saving;
    double now_s;

    GHashTable *values; /* path to text, from the tree on first use; for a limit, the request */
    GQueue pending;
    GStrv policies;
    GStrv zones;
    char *broken_path;
} fake_kernel_t;

fake_kernel_t *fake_kernel_new(const char *root);
void fake_kernel_free(fake_kernel_t *kernel);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fake_kernel_t, fake_kernel_free)

/* Let time pass, with each package drawing `watts`. */
void fake_kernel_advance(fake_kernel_t *kernel, double seconds, double watts);

/* Every setting as requested, once pending writes have landed. The caller owns it. */
char *fake_kernel_settings(fake_kernel_t *kernel);
