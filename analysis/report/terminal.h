/* terminal.h: the one writer of results for a terminal. */
#pragma once

#include "analysis/report/report.h"

/*
 * What section_screen chose of one study's sections, or of all if `study` is NULL. Paragraphs are
 * wrapped at `width` columns, unless that is 0. The caller owns the result.
 */
char *terminal_from_report(const report_t *report, const char *study, size_t width);

/* The width to wrap standard output at: 0 if it is no terminal, so that grep finds whole lines. */
size_t terminal_width(void);

/* With a `source` column unless no row has one. The caller owns it. */
char *terminal_from_table(const table_t *table);

/* Somebody's text, with control characters made harmless. The caller owns it. */
char *terminal_escape(const char *text);

/* A paragraph without its markup. The caller owns it. */
char *terminal_from_markdown(const char *paragraph);
