/*
 * program.h: the `program` study, which gives a user's own command the lab's analysis.
 *
 * Its one subject, and so every tool's file, is named PROGRAM_FILES. The subject's runs and
 * failures are named sampled, plain, why, callgrind, massif, memcheck, perf and gprof. Its notes
 * are
 *
 *     {command, typed, parts: {PART: true}, is_pg, is_static, is_unsettled, has_region, clock_hz}
 */
#pragma once

#include "analysis/measure/study.h"
#include "analysis/metrics/profile.h"

extern const study_t study_program;

#define PROGRAM_FILES "program"

enum { FEW_SAMPLES = 100 }; /* give intervals 20 points wide */

/* What `plab profile` asks of the study. */
typedef struct {
    const command_line_t *command;
    const char *const *parts; /* as --only names them: time, why, counts, heap, errors or all */
} program_request_t;

void program_plan(plan_t *plan);

/* Whether the plan pauses, because it has both quick parts and slow ones. */
bool program_pauses(const program_request_t *request);

/* For `plab gprof`: the screen, with `limit` rows a table and any doubts as alerts; or a CSV. */
void gprof_present_file(report_t *report, const gprof_t *gprof, size_t limit);
table_t *gprof_file_table(const gprof_t *gprof, bool wants_arcs); /* the caller owns it */

/* The rest is for the study's own files. */

typedef struct {
    const raw_t *raw;
    const json_t *notes;
    const measurement_t *measured;
    const char *name; /* the program's, without its folder */
    double clock_hz;
    bool has_region;
    bool is_pg;

    /* Each is NULL if its tool left nothing. */
    const profile_t *sampled;
    const callgrind_t *callgrind;
    const massif_t *massif;
    const memcheck_t *memcheck;
    gprof_t *gprof;
} program_t;

const json_t *program_run(const program_t *program, const char *name);

/* The real function with most cost of its own, but for one; NULL if none has any. */
const profile_row_t *program_hottest(const profile_t *profile, const profile_row_t *other_than);

/* Whether most of the elapsed time was spent asleep. */
bool program_mostly_sleeps(const profile_t *profile);

/* Whether it is part of an OpenMP library, where time is nearly always threads that spin. */
bool is_openmp_runtime(const function_t *function);

/* Each fills a section. */
void program_present_time(const program_t *program, section_t *section);
void program_present_lines(const program_t *program, section_t *section);
void program_present_contrast(const program_t *program, section_t *section);
void program_present_mix(const program_t *program, section_t *section);
void program_present_misses(const program_t *program, section_t *section);
void program_present_gprof(const program_t *program, section_t *section);
