/*
 * writers.h: tables and reports as CSV, as Markdown, as HTML and on a terminal. In each, other
 * people's text stays text. The caller owns every string that is returned.
 */
#pragma once

#include "analysis/report/report.h"

/* RFC 4180, with the columns `source` and `data`, each unless no row has one. */
char *csv_from_table(const table_t *table);

/*
 * One field, quoted if need be. Text that a spreadsheet would run as a formula gets a "'",
 * whichever separator the file is opened with. The first is for a file with commas.
 */
void csv_append_text(GString *csv, const char *text);
void csv_append_field(GString *csv, const char *text, char separator);

/* Each is safe inside a paragraph or a table cell. */
char *markdown_escape(const char *text);
char *markdown_code(const char *text);

/* Rows `first` up to `first + count`. An unknown value shows as "n/a". */
void markdown_append_table(GString *page, const table_t *table, size_t first, size_t count);
void markdown_append_listing(GString *page, const char *text);

/* The whole report: a summary from the manifest and the headlines, then every section. */
char *page_markdown(report_t *report, const json_t *manifest);
void page_append_section(GString *page, const section_t *section);

/* One file, with the images of folder/plots inside it. HTML in the Markdown stays text. */
char *html_from_markdown(const char *markdown, const char *folder);

/*
 * What section_screen chose of one study's sections, or of all if `study` is NULL. Paragraphs are
 * wrapped at `width` columns, unless that is 0.
 */
char *terminal_from_report(const report_t *report, const char *study, size_t width);

/* The width to wrap standard output at: 0 if it is no terminal, so that grep finds whole lines. */
size_t terminal_width(void);

/* Aligned, with a `source` column unless no row has one. */
char *terminal_from_table(const table_t *table);

/* Somebody's text, with control characters made harmless. */
char *terminal_escape(const char *text);

/* A paragraph without its markup. */
char *terminal_from_markdown(const char *paragraph);
