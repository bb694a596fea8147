/* loader.h: what the steps of lab_load share. Each step reports its faults, and goes on. */
#pragma once

#include "analysis/core/config.h"
#include "analysis/lab/lab.h"
#include "common/text.h"

typedef struct {
    lab_t *lab;
    GArray *faults;
    const ini_section_t *layout; /* may be NULL */
    config_t *config;            /* see loader_config */
    GHashTable *case_keys;       /* to lab_case_t */
    GHashTable *answers;         /* id to lab_answer_t */
    GArray *functions;           /* of spelling_t */
    size_t rule_bytes;           /* so far, counted once for each cell that a rule is for */
} loader_t;

/* A fault at a line of lab.ini, or of sheet.md. The same one is reported once. */
void loader_fault(loader_t *loader, size_t line, const char *format, ...) G_GNUC_PRINTF(3, 4);
void loader_sheet_fault(loader_t *loader, size_t line, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* The lab frees what these give. */
void *loader_new(loader_t *loader, size_t size);
GPtrArray *loader_list(loader_t *loader);
GHashTable *loader_map(loader_t *loader);
char *loader_text(loader_t *loader, char *text);
GStrv loader_split(loader_t *loader, const char *value, const char *separators);

/* "a, b, c", of structs that start with their name. The lab frees it. */
const char *loader_names(loader_t *loader, const GPtrArray *items);

/* The item of that name among such structs, or NULL. */
void *loader_find(const GPtrArray *items, const char *name);

/* The defaults, for the names of settings. NULL, with a fault, if they cannot be read. */
config_t *loader_config(loader_t *loader);

/* False if the section lacks the key. */
bool loader_yes(loader_t *loader, const ini_section_t *section, const char *key);

/* The items of a list, each of which must have this form. Empty if the section lacks the key. */
GStrv loader_words(loader_t *loader, const ini_section_t *section, const char *key, pattern_t *form,
                   const char *remedy);

/* That it splits into words, needs no shell, and has only givens and these `names` in braces. */
void loader_check_command(loader_t *loader, const ini_entry_t *entry, const char *const *names);

/* The steps, in order. */
void load_plan(loader_t *loader);
void load_exercise(loader_t *loader, const ini_section_t *section);
void load_tables(loader_t *loader);
void load_cases(loader_t *loader);
void load_answers(loader_t *loader);
void load_sheet(loader_t *loader);
void load_cells(loader_t *loader);
void load_order(loader_t *loader);
void load_check_sheet(loader_t *loader);

/* The case that a label or selector names, or NULL. */
const lab_case_t *loader_case(const loader_t *loader, const char *label);

/* The same, made if there is none. */
const lab_case_t *loader_case_for(loader_t *loader, const char *label);

/* What a [case] of the cell gives this name, or NULL. */
const char *loader_case_value(const lab_cell_t *cell, const char *name);

/* The cell that `answer[selector]` means when `from` says it. NULL, with a fault, if none. */
const lab_cell_t *loader_cell(loader_t *loader, const lab_cell_t *from, const lab_answer_t *answer,
                              const char *selector, size_t line);

/* The same for the text "answer[selector]". */
const lab_cell_t *loader_cell_from(loader_t *loader, const lab_cell_t *from, const char *text,
                                   size_t line);

/* Each {name} in `text` must be a given, or one of `others` (may be NULL). */
void loader_check_braces(loader_t *loader, const char *text, const char *const *others,
                         size_t line);

/* The arena owns the result. */
expression_t *expression_parse(arena_t *arena, const char *text, GError **error);

/* What a function makes of its arguments' units. */
typedef enum {
    UNITS_PRODUCT,    /* each raised to its entry of `powers` */
    UNITS_ALIKE,      /* the same, but the first two must have one unit */
    UNITS_PLAIN,      /* none may have a unit */
    UNITS_COMPARISON, /* the first two must have one unit; it gives a condition */
    UNITS_LOGIC,      /* conditions in and out */
    UNITS_CHOICE,     /* a condition, and two values with one unit */
} units_rule_t;

typedef struct {
    const char *name;
    size_t count;
    double (*apply)(const double *x); /* a condition is 1, 0 or, if unknown, NAN */
    units_rule_t units;
    int powers[EXPRESSION_ARGUMENT_LIMIT];
    bool gives_percent;
    const char *working; /* with $1 for the first argument; NULL: as it was written */
} lab_function_t;

/* NULL if there is none. */
const lab_function_t *functions_find(const char *name);

/* "speedup, percent, ...". The caller owns it. */
char *functions_names(void);

typedef enum {
    RULE_VALUE,
    RULE_CONDITION,
    RULE_EITHER,
} rule_wanted_t;

/* From "expression : message". NULL, with a fault, if it is not sound. */
const lab_rule_t *load_rule(loader_t *loader, const lab_cell_t *cell, const char *text, size_t line,
                            rule_wanted_t wanted);

/* `sort` and `row` may be NULL. */
const lab_reading_t *load_reading(loader_t *loader, const lab_cell_t *cell,
                                  const ini_entry_t *entry, const ini_entry_t *sort,
                                  const ini_entry_t *row);

/* data = TABLE.COLUMN, ...: more columns for the student, as for a graph. */
void load_data(loader_t *loader, const lab_cell_t *cell, const ini_entry_t *entry);
