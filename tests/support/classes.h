/* classes.h: invented students, their archives, and gradebooks. Results live until the end. */
#pragma once

#include "analysis/core/json.h"
#include "tests/support/testing.h"

/*
 * A right sheet in our layout. Every seed has the same counts, and times and shares that lie within
 * `spread` of the same values, as on one machine. Timed readings have `digits` digits.
 */
const char *invented_sheet(unsigned seed, double spread, int digits);

/* With the cell of the first row that starts with `label` replaced; `%s` stands for the old text.
 */
const char *with_cell(const char *sheet, const char *label, size_t column, const char *format);

/* What the released version measured: results/, import/, and results' own key.md. */
const char *released_files(void);

/* Write folder/name, in the format that its suffix says, from pairs of a name and a file's path. */
const char *write_archive(const char *folder, const char *name, const char *const *pairs);

/* A new file with this text, for write_archive. */
const char *file_with(const char *text);

/* A rubric under which a sheet alone has a total, followed by `more`. */
const char *sheets_only(const char *more);

#define PLAB_IN(folder, ...) RUN("env", "-C", folder, plab_program(), __VA_ARGS__)

/* A lab, a download or a file that was once misread. */
#define CLASS_CASE(name) source_file("tests/analysis/class/cases/" name)

/* A file's text, with "\n" for its line ends. */
const char *text_of(const char *path);

/* Markdown as a .docx or an .odt. Skips the test without pandoc. */
const char *document_from(const char *markdown, const char *name);

/* The cell of the one row whose `id`, or else the end of whose `submission`, is `who`. */
const char *book_cell(const char *gradebook, const char *who, const char *column);
size_t book_rows(const char *gradebook);
