/*
 * golden.h: a whole screen or page, compared with the file tests/golden/NAME.
 *
 * The text must come from fixed timings. `make golden` (PLAB_UPDATE_GOLDEN=1) rewrites the files;
 * read their diff before committing it. A scratch_dir() in the text is written as SCRATCH.
 */
#pragma once

#include "analysis/report/report.h"
#include "tests/support/testing.h"

void check_golden(const char *name, const char *text, const char *file, int line);
#define assert_golden(name, text) check_golden(name, text, __FILE__, __LINE__)

/*
 * One study's sections, or all if `study` is NULL, with their headlines as NAME.md, and on a screen
 * of 80 columns as NAME.txt if they print anything. The summary, with its machine, is left out.
 */
void check_golden_report(const char *name, const report_t *report, const char *study,
                         const char *file, int line);
#define assert_golden_report(name, report, study)                                                  \
    check_golden_report(name, report, study, __FILE__, __LINE__)
