/* collector.h: what measuring works with: settings, data, somewhere to write, and the record. */
#pragma once

#include "analysis/core/machine.h"
#include "analysis/core/results.h"
#include "analysis/core/subject.h"

/* `ARGS_JOINED(arena, ARGS("nice"), argv)`: a copy of such lists, or NULLs, as one. */
#define ARGS_JOINED(arena, ...) args_joined(arena, ROWS(((const char *const *[]){__VA_ARGS__})))
const char *const *args_joined(arena_t *arena, const rows_t *lists);

/* The first few samples of a dataset, taken out once into a pack. */
typedef struct {
    const char *name;
    const char *pack_path;
    bool is_real;
    size_t inputs;
    size_t outputs;
    size_t samples;
} workload_t;

typedef struct {
    const config_t *config;
    const GPtrArray *catalogue; /* for a pipeline: every study_t that its folder may hold */
    const char *data_dir;       /* may be NULL, as may all below */
    const void *request;        /* what a command's own study is asked */

    void (*stage)(const char *);    /* a study begins: a few lines a run, for a log */
    void (*progress)(const char *); /* one line to update: the time left, stage and activity */
    void (*notice)(const char *);   /* what the user should know */
} collector_options_t;

typedef struct {
    const config_t *config;
    collector_options_t options;
    arena_t *arena; /* for what is small, or lasts over all studies */
    scratch_t scratch;
    const char *raw_dir;

    GRecMutex lock; /* over all below, and over the callbacks */
    json_t *record; /* the study's RAW_RECORD and RAW_MEASURED */
    json_t *measured;
    json_t *memory;        /* lasts over all studies, so that none measures what another has */
    GHashTable *workloads; /* "name:samples" to workload_t */
    struct progress *progress;
} collector_t;

/* Lets one of several threads use the collector, until the end of the block. */
#define COLLECTOR_LOCKED(collector)                                                                \
    g_autoptr(GRecMutexLocker) lock G_GNUC_UNUSED = g_rec_mutex_locker_new(&(collector)->lock)

/* Makes a private scratch folder, which collector_free removes, and clears those of killed runs. */
collector_t *collector_new(const collector_options_t *options, GError **error);
void collector_free(collector_t *collector);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(collector_t, collector_free)

/* Start a study: files go to `raw_dir` (at first a scratch one), and the record is empty. */
void collector_begin(collector_t *collector, const char *raw_dir);

/* End it: save its record and the checksum of each file. `problem` is why it failed, or NULL. */
bool collector_finish(collector_t *collector, const char *problem, GError **error);

/* collector_finish, then the study opened for loading; for a command that keeps no results. */
raw_t *collector_open_raw(collector_t *collector, GError **error);

/* The object of that name in the study's RAW_MEASURED, to add to. */
#define collector_measured(collector, name) json_member((collector)->measured, name)

/* All below are safe from several threads. Paths are absolute and the collector owns them. */
#define collector_format(collector, ...) arena_format((collector)->arena, __VA_ARGS__)
#define collector_raw_path(collector, ...)                                                         \
    arena_path((collector)->arena, (collector)->raw_dir, collector_format(collector, __VA_ARGS__))
#define collector_scratch_path(collector, ...)                                                     \
    arena_path((collector)->arena, (collector)->scratch.path,                                      \
               collector_format(collector, __VA_ARGS__))

/* As raw/NAME. A compact file is without the indentation that would be most of it. */
bool collector_save_text(collector_t *collector, const char *name, const char *text,
                         GError **error);
bool collector_save_json(collector_t *collector, const char *name, const json_t *json,
                         GError **error);
bool collector_save_compact(collector_t *collector, const char *name, const json_t *json,
                            GError **error);

/* The first `samples` of a dataset. The collector owns it. */
const workload_t *collector_workload(collector_t *collector, const char *name, size_t samples,
                                     GError **error);

/* Record the hash of a program that ships with plab; any other is passed over. */
void collector_record_program(collector_t *collector, const char *path);

/* process_require, and the tool's version goes into the record. */
bool collector_require(collector_t *collector, const char *program, GError **error);

/* process_run, recorded, and under [limits] timeout_s unless the process sets its own. */
bool collector_run(collector_t *collector, const process_t *process, process_result_t *result,
                   GError **error);

/* The same, for what it prints. The caller owns that. */
char *collector_output(collector_t *collector, const process_t *process, GError **error);

/*
 * A stage begins. It typically takes `own_s`, and those after it `later_s`, on a machine of some
 * usual speed; the time left is that, at the pace of the stages so far. Both 0: not known.
 */
void collector_stage(collector_t *collector, const char *name, double own_s, double later_s);

/* What is being done now; and, for a stage of no known length, how much longer that can take. */
void collector_progress(collector_t *collector, const char *format, ...) G_GNUC_PRINTF(2, 3);
void collector_expect(collector_t *collector, double most_s);

void collector_notice(collector_t *collector, const char *format, ...) G_GNUC_PRINTF(2, 3);
