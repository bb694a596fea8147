/* collector.h: what measuring works with: settings, data, somewhere to write, and a record of it
 * all. */
#pragma once

#include "analysis/core/config.h"
#include "analysis/core/process.h"
#include "analysis/core/results.h"
#include "analysis/core/subject.h"

/* The first few samples of a dataset, taken out once into a pack. */
typedef struct {
    const char *name;
    const char *pack_path;
    bool is_real;
    size_t inputs;
    size_t outputs;
    size_t samples;
} workload_t;

typedef struct collector collector_t;

typedef struct {
    const config_t *config;
    const char *data_dir; /* may be NULL, as may all below */
    const void *request;  /* what a command's own study is asked */

    void (*stage)(const char *);    /* a study begins: a few lines a run, for a log */
    void (*progress)(const char *); /* one line to update: the time left, stage and activity */
    void (*notice)(const char *);   /* what the user should know */
} collector_options_t;

/* Makes a private scratch folder, which collector_free removes, and clears those of killed runs. */
collector_t *collector_new(const collector_options_t *options, GError **error);
void collector_free(collector_t *collector);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(collector_t, collector_free)

const config_t *collector_config(const collector_t *collector);
const void *collector_request(const collector_t *collector);

/* Start a study: files go to `raw_dir` (at first a scratch one), and the record is empty. */
void collector_begin(collector_t *collector, const char *raw_dir);

/* End it: save its record and the checksum of each file. `problem` is why it failed, or NULL. */
bool collector_finish(collector_t *collector, const char *problem, GError **error);

/* collector_finish, then the study opened for loading; for a command that keeps no results. */
raw_t *collector_open_raw(collector_t *collector, GError **error);

/* The object of that name in the study's RAW_MEASURED, to add to. For one thread. */
json_t *collector_measured(collector_t *collector, const char *name);

/* An object that lasts over all studies, so that none measures what another already has. */
json_t *collector_memory(collector_t *collector);

/* Record the hash of a program that ships with plab; any other is passed over. */
void collector_record_program(collector_t *collector, const char *path);

/* Lets one of several threads use the three above, until the end of the block. */
GRecMutexLocker *collector_lock(collector_t *collector);
#define COLLECTOR_LOCKED(collector)                                                                \
    g_autoptr(GRecMutexLocker) lock G_GNUC_UNUSED = collector_lock(collector)

/* All below are safe from several threads. Paths are absolute and the collector owns them. */
const char *collector_raw_path(collector_t *collector, const char *format, ...) G_GNUC_PRINTF(2, 3);
const char *collector_scratch_path(collector_t *collector, const char *format, ...)
    G_GNUC_PRINTF(2, 3);

bool collector_save_text(collector_t *collector, const char *name, const char *text,
                         GError **error);
bool collector_save_json(collector_t *collector, const char *name, const json_t *json,
                         GError **error);

/* The first `samples` of a dataset. The collector owns it. */
const workload_t *collector_workload(collector_t *collector, const char *name, size_t samples,
                                     GError **error);

/* Count it among the study's data. */
void collector_record_workload(collector_t *collector, const workload_t *workload);

/* process_require, and the tool's version goes into the record. */
bool collector_require(collector_t *collector, const char *program, GError **error);

/* process_run, recorded, and under [limits] timeout_s unless the process sets its own. */
bool collector_run(collector_t *collector, const process_t *process, process_result_t *result,
                   GError **error);

/*
 * A stage begins. It typically takes `own_s`, and those after it `later_s`, on a machine of some
 * usual speed; the time left is that, at the pace of the stages so far. Both 0: not known.
 */
void collector_stage(collector_t *collector, const char *name, double own_s, double later_s);

/* What is being done now; and, for a stage of no known length, how much longer that can take. */
void collector_progress(collector_t *collector, const char *format, ...) G_GNUC_PRINTF(2, 3);
void collector_expect(collector_t *collector, double most_s);

void collector_notice(collector_t *collector, const char *format, ...) G_GNUC_PRINTF(2, 3);
