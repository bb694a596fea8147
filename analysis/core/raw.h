/*
 * raw.h: one study's folder under results/raw/, for reading.
 *
 * Graders render folders that students made, so what is read here is untrusted: links are
 * refused, sizes are limited, and a study must survive any content.
 */
#pragma once

#include "analysis/core/config.h"
#include "analysis/core/files.h"
#include "analysis/core/json.h"

#define RAW_JSON_LIMIT ((size_t)16 << 20)

#define RAW_RECORD "study.json"      /* settings, machine, commands, hashes and checksums */
#define RAW_MEASURED "measured.json" /* see analysis/metrics/measurement.h */

typedef struct {
    char *results_dir;
    char *study;
    json_t *record;
    json_t *measured; /* empty in format 1, until format1_upgrade has filled it */
    config_t *config; /* as it was when the study was collected */
    bool as_format1;  /* render the numbers that format 1 published, for auditing its tables */
    arena_t *arena;   /* for whatever is loaded from the study */
} raw_t;

/* Whether the folder holds this study, collected or with the reason why not. */
bool raw_study_exists(const char *results_dir, const char *study);

/* Fails if a file no longer has its checksum. The caller owns the result. */
raw_t *raw_open(const char *results_dir, const char *study, GError **error);
void raw_free(raw_t *raw);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(raw_t, raw_free)

/* Why the study could not be collected, with the fix; NULL if it was. */
const char *raw_problem(const raw_t *raw);

bool raw_has(const raw_t *raw, const char *name);

/* The caller owns the results. Errors name the file. */
char *raw_text(const raw_t *raw, const char *name, GError **error);
json_t *raw_json(const raw_t *raw, const char *name, GError **error);

/* {data, inputs, outputs, samples} of a workload that the study used, or NULL. */
const json_t *raw_workload(const raw_t *raw, const char *name);

bool raw_is_format1(const raw_t *raw);

/* Gives `object` back, and releases it when the study is freed. */
void *raw_keep(const raw_t *raw, void *object, GDestroyNotify release);

/* {name: SHA-256} of every file under a study's folder but its record. The caller owns it. */
json_t *raw_checksums(const char *folder, GError **error);
