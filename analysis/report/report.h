/* report.h: a report in memory. Studies fill it; nothing here touches a file or runs a program. */
#pragma once

#include "analysis/report/table.h"

typedef enum {
    BLOCK_TEXT,
    BLOCK_ANSWER,
    BLOCK_WARNING,
    BLOCK_LISTING,
    BLOCK_TABLE,
    BLOCK_PLOT,
} block_kind_t;

/* What of a section is printed on the terminal. */
enum {
    SCREEN_TEXT = 1U << BLOCK_TEXT,
    SCREEN_ANSWERS = 1U << BLOCK_ANSWER,
    SCREEN_WARNINGS = 1U << BLOCK_WARNING,
    SCREEN_LISTINGS = 1U << BLOCK_LISTING,
    SCREEN_TABLES = 1U << BLOCK_TABLE,
    SCREEN_FINDINGS = SCREEN_ANSWERS | SCREEN_WARNINGS | SCREEN_TABLES,
    SCREEN_ALL = SCREEN_FINDINGS | SCREEN_TEXT | SCREEN_LISTINGS,
    SCREEN_HEADLINE = 1U << 8, /* the section starts with its title and its headline */
    SCREEN_ONLY = 1U << 9,     /* what is printed stays off the page, such as a shortened table */
};

typedef struct {
    const char *name;     /* becomes plots/NAME.png; NULL: the table's */
    const char *script;   /* plots/SCRIPT.gp; NULL: the same as `name` */
    const table_t *table; /* one from report_add_table */
    const char *argument; /* the script's `argument` variable; may be NULL */
    const char *dot;      /* in place of script and table: a graph in graphviz's language */
    const char *svg;      /* or the finished picture, which becomes plots/NAME.svg */
    const char *caption;  /* what it shows, for readers who cannot see it */
} plot_t;

typedef struct {
    block_kind_t kind;
    const char *text;
    const table_t *table;
    size_t first_row;
    size_t row_count;
    plot_t plot;
    bool is_on_screen;
    bool is_off_page;
} block_t;

typedef struct report report_t;

typedef struct {
    report_t *report;
    const char *study;
    const char *question; /* "W1", "S4"; sections are ordered by it */
    const char *title;
    const char *data;     /* "real", "synthetic" or both joined by "+"; NULL if none was used */
    const char *headline; /* for the summary; may be NULL */
    GArray *blocks;       /* of block_t */
    source_t source;      /* of what it says beside its tables, whose own sources count anyway */
    unsigned screen;      /* as section_screen last set it */
} section_t;

struct report {
    GPtrArray *sections; /* of section_t */
    GPtrArray *tables;   /* of table_t: each becomes tables/NAME.csv */
    GHashTable *files;   /* name to text: more files for the top of the results folder */
    GHashTable *damage;  /* a damaged study's name to a message */
    GPtrArray *alerts;   /* plain text, for the terminal as well: what makes the results doubtful */
    GPtrArray *disturbed; /* the names of the studies that were timed on a busy machine */
    const char *title;    /* plain text. A study may set it; else it follows from the studies */
    arena_t *arena;       /* a study may take from it what need only last while it renders */
    const char *study;    /* the one being rendered, and its usual question and title */
    const char *study_question;
    const char *study_title;
};

/* The thread that makes a report must be the one to free it. */
report_t *report_new(void);
void report_free(report_t *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(report_t, report_free)

/* The report owns everything that these return, and copies every string that it is given. */
section_t *report_section(report_t *report, const char *question, const char *title);

/*
 * A table that configs/tables/ declares. It becomes tables/NAME.csv, where NAME is that of the
 * declaration unless another is given. A view is only shown, and `from`, which may be NULL, gives
 * it its rows as table_copy_row does.
 */
table_t *report_add_table(report_t *report, const char *declaration);
table_t *report_add_table_as(report_t *report, const char *declaration, const char *name);
table_t *report_add_view(report_t *report, const char *declaration, const table_t *from);

void report_file(report_t *report, const char *name, const char *text);

/* How far a report has come, so that what a failed study added can be taken out again. */
typedef struct {
    guint sections;
    guint tables;
    guint alerts;
    const size_t *rows; /* of each table, since studies may share one */
} report_mark_t;
report_mark_t report_mark(const report_t *report);
void report_rewind(report_t *report, report_mark_t mark);

void report_alert(report_t *report, const char *text);

/* NULL if there is none. */
const table_t *report_find_table(const report_t *report, const char *name);

/* A number for a "%s" in the formats below: to four digits, or whole and in groups of three. */
#define ROUNDED(value) (number_rounded(value).text)
#define GROUPED(value) (number_grouped(value).text)

/*
 * Phrases are the parts of sentences. Each belongs to the newest report of its thread, so it needs
 * no cleanup, and there must be one.
 */
const char *phrase(const char *format, ...) G_GNUC_PRINTF(1, 2);

/*
 * For the formats below, any text that is not our own goes through one of these: as code; as plain
 * text; or as an error message, in which `commands` stay code.
 */
const char *phrase_code(const char *text);
const char *phrase_text(const char *text);
const char *phrase_message(const char *message);

/* Back again: a paragraph without its markup. */
const char *phrase_plain(const char *markdown);

/*
 * Blocks of these kinds that are added from now on go to the terminal too; at first none does.
 * SCREEN_HEADLINE, once given, stays.
 */
void section_screen(section_t *section, unsigned screen);

/* Paragraphs of Markdown: explanation; the answer with its working; a reason and a remedy. */
G_GNUC_PRINTF(3, 4)
void section_paragraph(section_t *section, block_kind_t kind, const char *format, ...);
#define section_text(section, ...) section_paragraph(section, BLOCK_TEXT, __VA_ARGS__)
#define section_answer(section, ...) section_paragraph(section, BLOCK_ANSWER, __VA_ARGS__)
#define section_warning(section, ...) section_paragraph(section, BLOCK_WARNING, __VA_ARGS__)

/* The answer in one short line, for the summary. */
void section_headline(section_t *section, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Fixed-width text, such as a disassembly. */
void section_listing(section_t *section, const char *text);

/* A table or view, whole (as it stands in the end) or some rows of it. */
void section_table(section_t *section, const table_t *table);
void section_rows(section_t *section, const table_t *table, size_t first, size_t count);

/* Each adds as report_add_table and report_add_view do, and shows it here, to be filled later. */
table_t *section_add_table(section_t *section, const char *declaration);
table_t *section_add_view(section_t *section, const char *declaration, const table_t *from);

/* `SECTION_PLOT(section, table, "Its caption")`, and then any other members of plot_t by name. */
void section_plot(section_t *section, plot_t plot);
#define SECTION_PLOT(section, rows, ...)                                                           \
    section_plot(section, (plot_t){.table = (rows), .caption = __VA_ARGS__})
