/* race.h: inside the study `race`. The entries as loaded, and the parts of the report. */
#pragma once

#include "analysis/exercise/race_record.h"
#include "analysis/metrics/speed_verdict.h"
#include "analysis/report/method.h"

/* In the place of a workload: one pass over each of the four. */
enum {
    RACE_ALL = WORKLOAD_COUNT
};

typedef struct {
    size_t index; /* in the record */
    const json_t *record;
    const char *name;
    race_role_t role;
    const json_t *stop;  /* NULL unless it is out before the timing */
    const char *failure; /* NULL unless a timed run failed */
    const measurement_t *runs[WORKLOAD_COUNT];
    bool is_timed;
    speed_verdict_t verdict; /* overall, as is the speedup */
    figure_t speedup;
    size_t rank;     /* among the timed entries, from 1; otherwise 0 */
    GString *screen; /* its part of the report, as plain text */
} race_entry_t;

typedef struct {
    const raw_t *raw;
    report_t *report;
    race_entry_t *entries; /* the baseline, the entries by rank, those without one, the marks */
    size_t count;
    size_t entered; /* how many of them are RACE_ENTRY */
} race_t;

/* race_load.c. The study owns all that it loads. */
bool race_load(race_t *race, GError **error);

const char *race_dataset(size_t workload);
double race_samples(const race_entry_t *entry, size_t workload);

/* `phase` is one of the three, or PHASE_COUNT for the whole loop. Empty where it was not timed. */
series_t race_seconds(const race_t *race, const race_entry_t *entry, size_t workload, size_t phase);
figure_t race_speedup(const race_t *race, const race_entry_t *entry, size_t workload, size_t phase);
const char *race_verdict(const race_entry_t *entry, figure_t speedup);

/* A phase's fraction of the entry's own time. */
figure_t race_share(const race_t *race, const race_entry_t *entry, size_t workload, size_t phase);

/* speedup = ic_speedup x cpi_speedup. NAN where it is not known. */
typedef struct {
    double ic_speedup;
    double cpi_speedup;
    double instructions; /* a sample, as are the misses */
    double l1_misses;
    double l1_miss_pct;
    double cpi;
    source_t source;
} race_split_t;
race_split_t race_split(const race_t *race, const race_entry_t *entry, size_t workload);

/* race_page.c: what goes both into a section and onto the screen. */
typedef struct {
    section_t *section;
    GString *screen;
} race_page_t;
void race_say(race_page_t page, const char *format, ...) G_GNUC_PRINTF(2, 3);
void race_show(race_page_t page, const table_t *table);
void race_quote(race_page_t page, const char *text);

/* "0.83 slower" */
const char *race_cell(report_t *report, const race_entry_t *entry, figure_t speedup);

/* race_checks.c: whether it is right. */
const table_t *race_check_table(const race_t *race);
const char *race_fault(const race_t *race, const race_entry_t *entry); /* Markdown; it is out */
double race_max_error(const race_entry_t *entry);
void race_add_check(race_page_t page, const race_t *race, const race_entry_t *entry);

/* A tool's message, without the name of a program that is long gone. Markdown. */
const char *race_message(const race_t *race, const race_entry_t *entry, const char *message);

/* race_why.c: how much faster a timed entry is, why, and what to try next. */
void race_add_speed(race_page_t page, const race_t *race, const race_entry_t *entry);
void race_add_next(race_page_t page, const race_t *race, const race_entry_t *entry);

/* race_loops.c: what the compiler made of it. */
table_t *race_loop_table(report_t *report);
bool race_add_loops(race_page_t page, const race_t *race, const race_entry_t *entry, table_t *table,
                    GError **error);

/* race_hot.c: the source and machine code where its time goes, if it was sampled. */
bool race_add_hot_loops(race_page_t page, const race_t *race, const race_entry_t *entry,
                        GError **error);

/* race_points.c */
double race_points(const race_t *race, const race_entry_t *entry);

/* Gradescope's results.json; for several entries, an array of them. The caller owns it. */
json_t *race_gradescope(const race_t *race);
