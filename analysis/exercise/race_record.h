/*
 * race_record.h: what raw/race/ holds. Entry number N has eN.c and eN.remarks, and the subjects
 * eN-WORKLOAD. RACE_RECORD is {"entries": [ENTRY]}, with the baseline first:
 *
 *     ENTRY  {name, role, file, path, cc, flags, program, max_error, shapes, samples,
 *             asan: "clean" or why it did not run, asan_log, stop: STOP,
 *             count_problem, sampled: WORKLOAD, sample_problem}
 *     STOP   {stage, dataset, timed_out, signal, exit_status, log, message, said: the last line of
 *             perceptron/race/checker.h}
 *
 * A stage is compile, phases, asan, timing or training. An entry that is right has no STOP.
 */
#pragma once

enum {
    RACE_ENTRY_LIMIT = 500
};

#define RACE_RECORD "race.json"
#define RACE_SOURCE_LIMIT ((size_t)1 << 20)

/* At the top of the results folder: what the command prints, without and with --json. */
#define RACE_SCREEN_FILE "race.txt"
#define RACE_GRADESCOPE_FILE "race.json"

typedef enum {
    RACE_BASELINE,
    RACE_ENTRY,
    RACE_MARK,
} race_role_t;
extern const char *const race_role_names[RACE_MARK + 1];
