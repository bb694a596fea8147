/* process.h: running programs and jobs, and being told to stop. */
#pragma once

#include "common/common.h"

/* One child program, from an argument vector, that cannot outlive its time or us. */

typedef struct process process_t;

/*
 * What starts a process in our place, such as a sandbox. It passes `env` on itself, and gives a
 * signal n as the exit status 128 + n.
 */
typedef struct wrapper wrapper_t;
struct wrapper {
    GStrv (*command)(const wrapper_t *wrapper, const process_t *process); /* the caller owns it */
    bool is_alone; /* the command can start no process or thread, so its counts are checked */
};

struct process {
    const char *const *argv;
    const char *const *env; /* NAME=VALUE to add, or NULL */
    const char *cwd;        /* NULL: ours */
    double timeout_s;       /* 0: no limit */
    bool pin;               /* run on `cpu` alone, if machine_can_pin */
    unsigned cpu;
    bool keep_locale;  /* otherwise LC_ALL=C, so that tools print what the parsers expect */
    bool mutes_gprof;  /* no tick of the timer of a -pg program reaches it */
    bool may_fail;     /* a bad exit status, a signal or a timeout is a result, not an error */
    const char *input; /* a file for its standard input; NULL: /dev/null */
    void (*tick)(void *context); /* called about ten times a second while it runs, or NULL */
    void *context;

    /*
     * What it leaves running is waited for, and counts in its times. That may take two seconds, or
     * ten times as long as it ran itself; then the run has failed. Only for a process that runs
     * alone: meanwhile every orphan is taken for one of its own.
     */
    bool awaits_all;
    size_t kept_bytes; /* of its output, of which the rest is read and dropped; 0: the limit */
    const process_t *before;  /* is run first, outside its times; or NULL */
    const wrapper_t *wrapper; /* or NULL */
    const char *writes; /* the file or folder that a tool around the command writes, or NULL */
};

typedef struct {
    char *out;       /* never NULL after a run; as much as is kept */
    char *err;       /* never NULL either; at least its last PROCESS_STDERR_KEPT bytes */
    int exit_status; /* -1 when it did not exit by itself */
    int signal;      /* 0 when it did */
    bool timed_out;
    double elapsed_s;
    double cpu_s; /* user + system */
    double user_s;
    double system_s;
    double peak_bytes;    /* resident; never less than our own peak when it started */
    size_t out_bytes;     /* in `out` */
    size_t printed_bytes; /* more than that, if some were dropped */
    double left_s;        /* with awaits_all: of `elapsed_s`, how long after its own end */
    bool is_unfinished;   /* what it left running did not end */
} process_result_t;

#define PROCESS_OUTPUT_LIMIT ((size_t)256 << 20)
#define PROCESS_WRAPPED_OUTPUT_LIMIT ((size_t)16 << 20)
#define PROCESS_STDERR_KEPT ((size_t)1 << 20)

/*
 * Run it to its end, then kill whatever it left in its process group. A program that is not
 * installed gives PLAB_ERROR_UNAVAILABLE; a failure PLAB_ERROR_MACHINE, quoting its stderr.
 * `result` may be NULL. Safe to call from several threads.
 */
bool process_run(const process_t *process, process_result_t *result, GError **error);
void process_result_clear(process_result_t *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(process_result_t, process_result_clear)

/* What process_run would start: a private tool (docs/install.md), else one on PATH; or NULL. */
char *process_find(const char *program);

/* False, with PLAB_ERROR_UNAVAILABLE and the fix, if `program` is not found. */
bool process_require(const char *program, GError **error);

/* The first line of `program --version`, or NULL. The caller owns it. */
char *process_version(const char *program);

/* Add a NULL-terminated list (or NULL) to a vector of strings that it then owns. */
void args_add(GPtrArray *args, const char *const *more);

/* Independent jobs side by side. For counting and simulating, never for timing. */

typedef bool (*parallel_job_t)(size_t index, void *context, GError **error);

/* Run jobs 0 to count - 1, started in that order, one a CPU. The first failure ends it. */
bool parallel_run(size_t count, parallel_job_t job, void *context, GError **error);

/* SIGINT, SIGQUIT, SIGTERM and SIGHUP as errors, so that cleanup runs on the way out. */

/* From here on these signals only set a flag, and SIGPIPE and SIGXFSZ become write errors. */
void interrupt_catch(void);

/* False, with PLAB_ERROR_INTERRUPTED, once a signal has come. */
bool interrupt_check(GError **error);

/* Go on as if none had come, to save what there is. A further signal stops that too. */
void interrupt_defer(void);

/* If a signal has come, die of it now, so that the parent sees why. */
void interrupt_resume(void);
