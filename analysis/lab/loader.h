/* loader.h: what the steps of lab_load share. Each step reports its faults, and goes on. */
#pragma once

#include "analysis/lab/lab.h"

typedef struct {
    lab_t *lab;
    arena_t *arena;   /* the lab's */
    config_t *config; /* the defaults, with the lab's `set` lines */
    GArray *faults;
    const ini_section_t *layout; /* may be NULL */
    GArray *functions;           /* of spelling_t */
    size_t rule_bytes;           /* so far, counted once for each cell that a rule is for */

    /* Where in lab.ini it has got to. */
    const ini_section_t *section; /* may be NULL */
    lab_cell_t *cell;             /* that an [answer] is being read for; may be NULL */
    size_t line;
} loader_t;

/* Go to a section's header, or with NULL to the top of the file. */
void loader_enter(loader_t *loader, const ini_section_t *section);

/*
 * Go to a key of the section, and give its value. Without that key: go to the header, and give
 * NULL. A key whose [selector] takes in the loader's cell comes before the same key without one.
 */
const char *loader_value(loader_t *loader, const char *key);

/* The same as a list, which may be empty. */
GStrv loader_list(loader_t *loader, const char *key, const char *separators);

/* The same as its place among `choices`, in any letter case; or -1, with a fault if it is set. */
int loader_choice(loader_t *loader, const char *key, const char *const *choices);
bool loader_yes(loader_t *loader, const char *key);

/* The same as a number from 0 to `most`; or NAN, with a fault if it is set. */
double loader_number(loader_t *loader, const char *key, double most);

/*
 * A fault where the loader is, or at a line of sheet.md. The same one is reported once. It gives
 * NULL, so that a check is one statement: `return loader_fault(...)`.
 */
#define loader_fault(loader, ...) fault_at(loader, LAB_SETTINGS_FILE, (loader)->line, __VA_ARGS__)
#define sheet_fault(loader, line, ...) fault_at(loader, LAB_SHEET_FILE, line, __VA_ARGS__)
G_GNUC_PRINTF(4, 5)
void *fault_at(loader_t *loader, const char *file, size_t line, const char *format, ...);

/* For structs that start with their name: "a, b, c"; and the one of that name, or NULL. */
const char *loader_names(const loader_t *loader, const GPtrArray *items);
void *loader_find(const GPtrArray *items, const char *name);

/* These load the section that the loader is at. */
void load_given(loader_t *loader);
void load_program(loader_t *loader);
void load_exercise(loader_t *loader);
void load_case(loader_t *loader);
void load_answer(loader_t *loader);
void load_layout(loader_t *loader);

/* The steps after those, in order. */
void load_tables(loader_t *loader, const GPtrArray *declarations);
void load_sheet(loader_t *loader);
void load_cells(loader_t *loader);
void load_check_sheet(loader_t *loader);

/* givens.c. Each {name} in `text` must be a given, or one of `others`: "{a}, {b}", or "". */
void loader_check_braces(loader_t *loader, const char *text, const char *others);

/* A line of [lab]: "set = group.key = value". */
void load_setting(loader_t *loader, const ini_entry_t *entry);

/* The given of the text "{name}", or NULL. */
const lab_given_t *loader_given(const loader_t *loader, const char *text);

/* answers.c. Of spelling_t, from "name | other spelling, next name". */
GArray *loader_spellings(const loader_t *loader, const char *value);

/* Whether a text of sheet.md names it, perhaps with its unit or a {given} in brackets. */
bool answer_has_label(const lab_answer_t *answer, const char *text);

/* The case that a label or selector names, or NULL; and the same, made if there is none. */
const lab_case_t *loader_case(const loader_t *loader, const char *label);
const lab_case_t *loader_case_for(loader_t *loader, const char *label);

/* Whether the cell is in every case that a selector lists. NULL lists none. */
bool loader_selects(const loader_t *loader, const char *selector, const lab_cell_t *cell);

/* What a [case] of the cell gives this name, or NULL. */
const char *loader_case_value(const lab_cell_t *cell, const char *name);

/* The cell that `answer[selector]` means to the loader's cell. NULL, with a fault, if none. */
const lab_cell_t *loader_cell(loader_t *loader, const lab_answer_t *answer, const char *selector);
const lab_cell_t *loader_cell_from(loader_t *loader, const char *text);

/* expression.c. The arena owns the result. */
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

struct lab_function {
    const char *name;
    size_t count;
    /* By `count`; an operator has none. A condition is 1, 0 or, if unknown, NAN. */
    union {
        double (*one)(double);
        double (*two)(double, double);
        double (*three)(double, double, double);
        double (*four)(double, double, double, double);
    };
    units_rule_t units;
    int powers[EXPRESSION_ARGUMENT_LIMIT];
    bool gives_percent;
    int precedence;      /* how tightly an operator holds its two operands, from 1 */
    const char *working; /* with $1 for the first argument; NULL: as it was written */
};

/* NULL, with a fault, if there is none. */
const lab_function_t *loader_function(loader_t *loader, const char *name);

typedef enum { RULE_VALUE, RULE_CONDITION, RULE_EITHER } rule_wanted_t;

/* Of the loader's cell, from "expression : message". NULL, with a fault, if it is not sound. */
const lab_rule_t *load_rule(loader_t *loader, const char *text, rule_wanted_t wanted);

/* The same from "TABLE.COLUMN where ...", with its `sort` and `row`; and from a bare such column.
 */
const lab_reading_t *load_reading(loader_t *loader, const char *text);
lab_reading_t *load_column(loader_t *loader, const char *text);
