/* memcheck_present.h: memcheck's findings as a table of kind, place and meaning. */
#pragma once

#include "analysis/formats/valgrind/memory.h"
#include "analysis/report/report.h"

table_t *memcheck_table_new(report_t *report, const char *name);

/* A row for each distinct error. */
void memcheck_table_add(report_t *report, table_t *table, const char *program,
                        const memcheck_t *log);

/* "parse (main.c:12)", "parse (in a.out)" or "an unknown place": plain text. */
const char *memcheck_place_text(report_t *report, const memcheck_place_t *place);

/* NAN if the log ends before the leak check, or a signal ended the program. */
double memcheck_leaked_bytes(const memcheck_t *log);
