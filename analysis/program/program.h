/*
 * program.h: the `program` study, which gives a user's own command the lab's analysis.
 *
 * Beside the tools' files, which are all named PROGRAM_FILES, raw/ has PROGRAM_RECORD:
 *
 *     {command, parts: {PART: whether it was wanted}, is_pg, is_static, has_region, clock_hz,
 *      runs: {NAME: {ending, exit_status, signal, timed_out, elapsed_s, user_s, system_s, stderr}}}
 *
 * NAME is sampled, plain, callgrind, massif, memcheck, perf or gprof. A run that left nothing to
 * read has a `problem`, with the reason. Format 1 has no `parts`: it has all but the time.
 */
#pragma once

#include "analysis/measure/study.h"
#include "analysis/metrics/time_profile.h"

#define PROGRAM_FILES "program"
#define PROGRAM_RECORD "runs.json"
#define PROGRAM_PREFIX "program_" /* of every table and graph */

typedef enum {
    PROGRAM_TIME,
    PROGRAM_COUNTS,
    PROGRAM_HEAP,
    PROGRAM_ERRORS,
    PROGRAM_PARTS,
} program_part_t;

/* As --only takes them. */
extern const char *const program_part_names[PROGRAM_PARTS];

typedef struct {
    const raw_t *raw;
    const json_t *record;
    const measurement_t *measured; /* its `callgrind` is NULL if that left nothing */
    const time_profile_t *time;    /* NULL if it was not sampled */
    const char *name;              /* the program's, without its folder */
} program_t;

/* A truth of the record, such as "is_pg". */
bool program_is(const program_t *program, const char *key);

const json_t *program_run(const program_t *program, const char *run);

/*
 * Whether that run left something to read. If not, or if it was cut short or ended otherwise than
 * the plain run, the section says so.
 */
bool program_run_is_usable(const program_t *program, const char *run, section_t *section);

/* The same in a few words in brackets, to follow a finding of that run; or "". */
const char *program_caveat(const program_t *program, const char *name);

/* Each adds its sections. */
void program_present_outcome(const program_t *program, report_t *report);
void program_present_counts(const program_t *program, report_t *report);
bool program_present_gprof(const program_t *program, report_t *report, GError **error);
