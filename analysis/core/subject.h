/* subject.h: what is measured, and what to ask of each way of measuring. Data only. */
#pragma once

#include "analysis/core/config.h"
#include "analysis/core/counts.h"
#include "analysis/core/process.h"

/* The lab's four workloads and four builds, in the order that tables list them. */

enum { WORKLOAD_COUNT = 4 };
static const char *const workload_names[WORKLOAD_COUNT] = {"mnist", "emnist", "cifar10",
                                                           "cifar100"};

typedef enum { BUILD_O0, BUILD_O0_PG, BUILD_O3, BUILD_O3_PG, BUILD_COUNT } build_t;
static const char *const build_names[BUILD_COUNT] = {"O0", "O0-pg", "O3", "O3-pg"};

/* In each build's folder: `perceptron` without the readers of datasets, so it starts sooner. */
#define PACK_TRAINER "perceptron-pack"

enum { PHASE_COUNT = 3 };
static const char *const phase_names[PHASE_COUNT] = {"fc_activate", "fc_calc_grads",
                                                     "fc_fix_weights"};

enum { LEVEL_COUNT = 2 };

/* By level: -O0, then -O3. */
static const build_t plain_builds[LEVEL_COUNT] = {BUILD_O0, BUILD_O3};
static const build_t profiled_builds[LEVEL_COUNT] = {BUILD_O0_PG, BUILD_O3_PG};

static inline bool build_is_profiled(build_t build)
{
    return build == BUILD_O0_PG || build == BUILD_O3_PG;
}

static inline bool build_is_optimised(build_t build)
{
    return build == BUILD_O3 || build == BUILD_O3_PG;
}

/* One command to be measured. */

typedef enum {
    /* Anybody's program. All of it is measured, from outside, and never two runs at once. */
    SUBJECT_COMMAND,
    /*
     * Marks its region with analysis/probe/region.h, and then prints one JSON object with
     * "region": {"elapsed_s": X, "cpu_s": X}. That may hold more readings, and the "units" done.
     */
    SUBJECT_MARKED,
    /* The same, on companions/harness.h, so PAPI can count inside it. */
    SUBJECT_COMPANION,
} subject_kind_t;

/*
 * Work that comes in equal units, so that a run may do fewer or more of them than the results are
 * for. Times and counts are scaled to `whole`. All zero: a run is the whole.
 */
typedef struct {
    const char *flag; /* the option that sets the units of a run, such as "--steps" */
    size_t whole;
    size_t timed;     /* 0: as many as fill the timing's `run_s`; without that, the whole */
    size_t counted;   /* under hardware counters; 0: the whole */
    size_t simulated; /* under valgrind; 0: the whole */
    double calls;     /* of one function in a unit, at most; gprof counts them in 32 bits */
} work_t;

/* For a marked subject that is not trusted to report on itself: each run is drawn and judged. */
typedef struct referee referee_t;
struct referee {
    /* The next run, in place of `argv` and the option of `work`. The caller owns it. */
    GStrv (*command)(referee_t *referee, size_t units);
    /* What a marked subject would have printed; NULL, with the reason, if that run is wrong. */
    json_t *(*judge)(referee_t *referee, const char *out, GError **error);
};

typedef struct {
    const char *name; /* of its files in raw/, and to load it by */
    const char *const *argv;
    const char *const *build; /* for STEP_BUILD: makes the program, in `cwd`; NULL: it is there */
    const char *const *env;   /* NAME=VALUE to add, or NULL */
    const char *cwd;          /* NULL: the scratch folder */
    const char *input;        /* a file for its standard input, or NULL */
    double timeout_s;         /* 0: [limits] timeout_s */
    size_t group; /* a group's subjects are timed back to back, to meet the same machine */
    work_t work;
    subject_kind_t kind;
    bool is_unpinned; /* it may use every CPU while it is timed */

    const wrapper_t *wrapper; /* outside every tool; or NULL */
    referee_t *referee;       /* its timings also get outside_s and outside_cpu_s; or NULL */

    /* For STEP_BUILD, where one command cannot make the program: is called in place of `build`. */
    bool (*make)(void *maker, GError **error);
    void *maker;

    /* Of a command. */
    const process_t *prepare; /* is run before each run, under no tool and untimed; or NULL */
    bool has_region;          /* it marks one, so that is all that is counted */
    bool may_fail;            /* how a run ends is a result, and goes under "runs" in its entry */

    /* For measure_profile. */
    bool is_for_gprof;         /* marked, and built with -pg; any other is sampled as it is */
    double sampled_s;          /* how long sampling may take, beyond a command's first run */
    const char *const *listed; /* the functions to save line by line; NULL: the hottest few */
} subject_t;

/* Fewer rounds than these cannot give a 95% interval, or one that allows for stopping early. */
enum {
    ROUNDS_FOR_INTERVAL = 6,
    ROUNDS_FOR_VERDICT = 8,
};

typedef struct {
    size_t rounds;
    double run_s;             /* the length to aim for, where a subject's work leaves it open */
    double limit_s;           /* no round past the sixth starts after so long; 0: no limit */
    bool with_clock;          /* also read "clock_hz", beside each group */
    const char *energy_sysfs; /* also read "package_w" from the RAPL under this root; or NULL */
    size_t warm_ups;          /* rounds before the first, of which only a failure is kept */
    bool with_printed;        /* also keep the numbers that a command prints */

    /*
     * With a rule, a command's output is held against that of its first timed run, and that against
     * the first of its group. A `check` is run after each of its first eight timed runs, with that
     * output as its input. Each may be NULL; analysis/metrics/measurement.h has the findings.
     */
    const struct output_rule *outputs;
    const process_t *check;

    /*
     * Stop once each subject's series_speedup over the first of its group is known to within this
     * share either way. `limit_s` then waits for ROUNDS_FOR_VERDICT. 0: take all the rounds.
     */
    double tight;
} timing_t;

typedef struct {
    count_set_t wanted;
    bool is_simulated;     /* by callgrind alone, which can also tell functions apart */
    bool is_hardware;      /* by counters alone */
    bool is_one_route;     /* shares of one tool's count in another's would mean little */
    bool is_cross_checked; /* by callgrind too, where counters would do */
    bool is_quick;         /* without counters, instructions alone: by the tracer if it is there */
    bool is_required;      /* with no route at all it fails; otherwise the counts stay unknown */
    bool is_whole;         /* callgrind counts all of a marked subject, not its region */
    cache_geometry_t d1;   /* all zero: from [callgrind] */
    cache_geometry_t ll;
} counting_t;
