/* results.h: a results folder, changed by one run at a time, and all at once or not at all. */
#pragma once

#include "analysis/core/config.h"
#include "analysis/core/files.h"
#include "analysis/core/json.h"

#define RESULTS_FORMAT "perceptron-lab results"
enum {
    RESULTS_FORMAT_VERSION = 3,
    RESULTS_EARLIER_RUNS = 10, /* how many replaced runs a command keeps */
};

/* Whether `path` is a results folder, of any version. */
bool results_is_folder(const char *path);

/* False, with the reason, unless it is one that this program can read. */
bool results_check(const char *path, GError **error);

/* The format of the tables and pages, which its manifest gives; NAN without one. */
double results_published_version(const char *path);

/* Whether `plab measure` made it, for a student to work from. A report would show the answers. */
bool results_holds_readings(const char *path);

/* False, with the remedy, if it holds readings. For every command but `plab measure`. */
bool results_refuse_readings(const char *path, GError **error);

typedef struct results results_t;

/*
 * Lock `path`, which must be new, empty or a results folder, and make a draft that starts as a
 * copy of its raw/. Freeing it without committing leaves the folder as it was.
 */
results_t *results_open(const char *path, GError **error);
void results_free(results_t *results);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(results_t, results_free)

/* The draft: an absolute path, laid out as a results folder. */
const char *results_draft(const results_t *results);

/* Stands for every study together, in the two functions below. */
#define RESULTS_ALL_STUDIES "all"

/*
 * Have the commit keep what the folder holds of `study` now, if anything, as earlier/STUDY/N:
 * itself a results folder, numbered from 1. Of those, the last `limit` stay.
 */
bool results_keep_earlier(results_t *results, const char *study, size_t limit, GError **error);

/* The paths of those folders in `path`, the oldest first. The caller owns the array. */
GPtrArray *results_earlier(const char *path, const char *study);

/* Have the commit leave the tables and graphs that the draft lacks: with raw/ damaged, they may be
 * the last copy of those results. */
void results_spare_outputs(results_t *results);

/*
 * Put the draft in place, by the rule of writer.h. Where the draft has a folder, what plab wrote
 * there before and the draft lacks is removed.
 */
bool results_commit(results_t *results, GError **error);

/*
 * One study's folder under raw/, for reading.
 *
 * Graders render folders that students made, so what is read here is untrusted: links are
 * refused, sizes are limited, and a study must survive any content.
 */

#define RAW_JSON_LIMIT ((size_t)16 << 20)

#define RAW_RECORD "study.json"      /* settings, machine, commands, hashes and checksums */
#define RAW_MEASURED "measured.json" /* see analysis/metrics/measurement.h */

typedef struct {
    char *results_dir;
    char *study;
    json_t *record;
    json_t *measured;  /* empty in format 1, until raw_upgrade has filled it */
    config_t *config;  /* as it was when the study was collected */
    arena_t *arena;    /* for whatever is loaded from the study */
    GHashTable *loads; /* how often each subject has been loaded, by its name */
    GError **damage;   /* holds the first thing that was found wrong with it; see raw_error */
} raw_t;

/* Whether the folder holds this study, collected or with the reason why not. */
bool raw_study_exists(const char *results_dir, const char *study);

/* Fails if a file no longer has its checksum. The caller owns the result. */
raw_t *raw_open(const char *results_dir, const char *study, GError **error);
void raw_free(raw_t *raw);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(raw_t, raw_free)

/* Where a render function puts what is wrong with the study. The first error stays. */
GError **raw_error(const raw_t *raw);

/* Why the study could not be collected, with the fix; NULL if it was. */
const char *raw_problem(const raw_t *raw);

bool raw_has(const raw_t *raw, const char *name);

/* The caller owns the results. Errors name the file. */
char *raw_text(const raw_t *raw, const char *name, GError **error);
json_t *raw_json(const raw_t *raw, const char *name, GError **error);

/* {data, inputs, outputs, samples} of a workload that the study used, or NULL. */
const json_t *raw_workload(const raw_t *raw, const char *name);

/* {name: SHA-256} of every file under a study's folder but its record. The caller owns it. */
json_t *raw_checksums(const char *folder, GError **error);
