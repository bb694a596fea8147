/*
 * lab.h: an assignment: what it measures, what it asks, and how that is marked.
 *
 * A lab is a folder with sheet.md and lab.ini (docs/labs.md). Loading checks all of it, so nothing
 * that is reached from a lab_t can fail later. It never changes, and threads may share it.
 */
#pragma once

#include "analysis/core/config.h"
#include "analysis/core/ini.h"
#include "analysis/formats/sheet/quantity.h"

#define LAB_DEFAULT "perceptron"
#define LAB_PROGRAMS "programs" /* what --only calls a lab's own */
#define LAB_SETTINGS_FILE "lab.ini"
#define LAB_SHEET_FILE "sheet.md"
#define LAB_COMMAND_KEYS "build", "run", "prepare", "test", "check", "rival"

enum {
    LAB_CELL_LIMIT = 2000,
    LAB_SECTION_LIMIT = 1000,
    LAB_OPERAND_LIMIT = 32,
    EXPRESSION_NODE_LIMIT = 200, /* so this also bounds the depth of every walk over a tree */
    EXPRESSION_ARGUMENT_LIMIT = 4,
};

typedef struct lab_cell lab_cell_t;
typedef struct lab_form lab_form_t;
typedef struct lab_function lab_function_t;

/* A value that differs from student to student. */
typedef struct {
    const char *name;
    GStrv values; /* to draw from; NULL: low, low + step, ... */
    double low;
    double step;
    size_t count;
    bool is_number;
} lab_given_t;

typedef struct {
    const char *name;
    const ini_section_t *section;
    const char *build; /* may be NULL */
    const char *run;
    const char *input;   /* may be NULL */
    const char *prepare; /* is run before each run; may be NULL */
    bool has_region;     /* it marks one, and only that is counted */
    GStrv variants;      /* each of these three may be empty, and may hold {givens} */
    GStrv sizes;
    GStrv threads;
    GStrv measures; /* as configs/tables/lab_programs.ini names them */
} lab_program_t;

typedef struct {
    const char *name;
    bool is_text;
    bool is_timed;         /* it differs from run to run */
    dimension_t dimension; /* by its name's ending; DIMENSION_RATIO for any plain number */
    double scale;          /* to the base unit */
} lab_column_t;

/* A table that measuring gives. */
typedef struct {
    const char *name;
    const char *study;            /* NULL for a table of one of the lab's own programs */
    const lab_program_t *program; /* NULL for a study's */
    GPtrArray *columns;           /* of lab_column_t */
} lab_table_t;

/* A row of an answer table, or one of several copies of a table. */
typedef struct {
    const char *id;
    const char *label;
    GRegex *titles;     /* the headings that announce its copy of a table; may be NULL */
    GHashTable *values; /* name to text */
} lab_case_t;

typedef struct {
    const char *id;   /* "w1" */
    const char *name; /* "W1" */
    size_t first_line;
    size_t end_line; /* the first that is not its own */
    bool is_optional;
} lab_question_t;

typedef enum {
    ANSWER_NUMBER,
    ANSWER_CHOICE,
    ANSWER_FUNCTION,
    ANSWER_COMPLEXITY,
    ANSWER_PROSE, /* or a graph: for a person */
} answer_kind_t;

/* A usual fault of prose or of a graph, for the person who marks it. */
typedef struct {
    double points;
    const char *text;
} lab_deduction_t;

typedef struct {
    const char *id;
    const char *label;
    const ini_section_t *section;
    const lab_question_t *question;
    answer_kind_t kind;
    dimension_t dimension;
    const char *unit;
    double scale;       /* of `unit` */
    double points;      /* NAN: the rubric's */
    GArray *spellings;  /* of spelling_t: the choices, or the lab's functions */
    GPtrArray *keys;    /* its label and aliases, as naming_key gives them */
    const char *prompt; /* it stands under this line of the other layout, and in no table */
    const lab_form_t *form;
    GPtrArray *cells;
    bool may_be_reciprocal;
    bool is_extra;      /* not asked for, though it is checked if it is filled in */
    bool is_trusted;    /* a reading that no table confirms */
    bool is_prediction; /* it earns its points for being made */
    bool is_graph;
    GPtrArray *deductions; /* of lab_deduction_t */
} lab_answer_t;

/* Exactly one of the three. */
typedef struct {
    const lab_cell_t *cell;
    const lab_given_t *given;
    const char *setting; /* "rubric.least_o3_gain" */
    bool is_typed;       /* only what the student wrote in the cell will do */
    size_t index;        /* in its rule */
} lab_operand_t;

typedef enum {
    EXPRESSION_NUMBER,
    EXPRESSION_TEXT,
    EXPRESSION_NAME,
    EXPRESSION_CALL, /* operators too; a minus sign is "negate" */
} expression_kind_t;

/* A formula or condition as a tree: speedup(time[slow], time) > 1.5 and hottest != "main" */
typedef struct expression expression_t;
struct expression {
    expression_kind_t kind;
    char *text;            /* the name in lower case, the quoted text, or the number as typed */
    char *selector;        /* what stands in square brackets after a name; may be NULL */
    double number;         /* in its base unit */
    dimension_t dimension; /* of a number that has a unit; otherwise DIMENSION_TEXT */
    size_t count;
    expression_t *arguments[EXPRESSION_ARGUMENT_LIMIT];
    const lab_operand_t *operand;   /* of a name */
    const lab_function_t *function; /* of a call */
};

typedef struct {
    const expression_t *expression;
    GPtrArray *operands;
    GPtrArray *texts;    /* of expression_t: what it has in quotes */
    const char *message; /* may be NULL */
    bool is_condition;
} lab_rule_t;

/* column = text, where the text may hold {givens}; or column = the value of another cell. */
typedef struct {
    const lab_column_t *column;
    char comparison; /* one of = ! < > */
    const char *text;
    const lab_cell_t *cell;
} lab_filter_t;

enum {
    ROW_ANY = 0, /* above 0: that row */
    ROW_MIDDLE = -1,
    ROW_LAST = -2,
};

typedef struct {
    const lab_table_t *table;
    const lab_column_t *column;
    GPtrArray *filters;
    const lab_column_t *sort; /* may be NULL */
    bool is_descending;
    int row;
} lab_reading_t;

/* What a graph shows, so that its marker can see it drawn from the student's readings. */
typedef struct {
    const char *kind;   /* "bars", "lines" or "points" */
    GPtrArray *answers; /* a series each; with none, the cell's `handed` columns are drawn */
    const lab_answer_t *across; /* NULL: the rows' labels */
    const char *x_label;
    const char *y_label;
} lab_plot_t;

/* One place on the sheet. */
struct lab_cell {
    size_t index;
    const char *id;   /* "memory_ops.o3.mnist" */
    const char *name; /* "W5 -O3 mnist: Memory ops" */
    const lab_answer_t *answer;
    const lab_case_t *row;  /* NULL outside a table */
    const lab_case_t *copy; /* of its table; or its column, or which graph it is; or NULL */
    const char *row_label;  /* NULL if its table has one row */
    size_t sheet_line;
    size_t sheet_column;

    const lab_reading_t *reading; /* may be NULL */
    GPtrArray *handed;         /* of lab_reading_t: what the student is given to answer it from */
    const lab_rule_t *example; /* for the key, where the student may choose; may be NULL */
    GPtrArray *formulas;       /* these five of lab_rule_t; the usual formula is first */
    GPtrArray *wrongs;
    GPtrArray *musts;
    GPtrArray *possibles;
    GPtrArray *shoulds;
    GPtrArray *needs;           /* the cells that its formulas and its reading use */
    const lab_cell_t *about;    /* it earns nothing if that cell cannot be; may be NULL */
    const lab_cell_t *fraction; /* whose bare number shows that this one is a fraction of 1 */
    bool may_be_fraction;       /* the same, by the answer's other cells */
    double low;
    double high;
    bool excludes_low;
    bool is_baseline;
    bool is_derived;        /* it has a formula, or is a baseline */
    const lab_plot_t *plot; /* may be NULL */
};

/* An answer table: answers by rows, perhaps in several copies. */
struct lab_form {
    size_t index;
    const lab_question_t *question;
    GPtrArray *answers;
    GPtrArray *rows;         /* of lab_case_t */
    GPtrArray *columns;      /* of lab_case_t, in a table of one answer; else empty */
    GPtrArray *copies;       /* of lab_case_t; empty if it stands once */
    GHashTable *answer_keys; /* to lab_answer_t */
    GHashTable *other_keys;  /* of labels that the sheet has there, and that ask for nothing */
    size_t first_line;       /* in sheet.md */
    bool is_asked;           /* not all of its answers are extra */
};

/* Where a form, or one copy of it, stands in sheet.md. */
typedef struct {
    const lab_form_t *form;
    size_t first_line;
    size_t last_line;
} lab_span_t;

/* What becomes of readings that no results folder shows. */
typedef enum {
    RESULTS_EXPECTED, /* they earn their points, but the sheet has no total */
    RESULTS_OPTIONAL, /* they are taken on trust */
    RESULTS_REQUIRED, /* they earn nothing, and the sheet has no total */
} results_rule_t;

typedef struct lab {
    char *name;
    char *folder;
    char *argument;       /* what to write after --lab; NULL for the default */
    GStrv parts;          /* the gradebook's columns, one a question */
    GStrv optional_parts; /* of the questions that count only if the rubric says so */
    results_rule_t results;
    bool has_givens; /* that differ from student to student */
    bool is_handout; /* the student's copy, which can mark nothing */

    const char *sheet;       /* the text of sheet.md */
    const char *layout;      /* its name, if this lab is another sheet's layout of one; else NULL */
    const struct lab *other; /* such a layout of this lab, with the same forms; may be NULL */
    GPtrArray *sections;
    const GPtrArray *catalogue; /* every study_t that it might name */
    GStrv studies;
    GPtrArray *settings; /* of ini_entry_t, each "group.key = value" */
    GPtrArray *givens;
    GPtrArray *programs;
    GPtrArray *exercises; /* of lab_exercise_t */
    GPtrArray *tables;
    GPtrArray *questions;
    GPtrArray *answers;
    GPtrArray *forms;
    GArray *spans;         /* of lab_span_t */
    GPtrArray *cells;      /* as the sheet orders them */
    GPtrArray *order;      /* the same, each after those that it needs */
    GHashTable *case_keys; /* to lab_case_t, from each label as naming_key gives it */
    arena_t *arena;
} lab_t;

/*
 * `name` is a shipped lab's, a folder, or NULL for the default. The caller owns the result. The
 * error has a line for each fault, with its file, line and remedy.
 */
lab_t *lab_load(const GPtrArray *catalogue, const char *name, GError **error);
void lab_free(lab_t *lab);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lab_t, lab_free)

/* The folder that lab_load would read. The caller owns it. */
char *lab_find(const char *name, GError **error);

/* False for a student's copy, with the remedy. */
bool lab_can_mark(const lab_t *lab, GError **error);

/* Whether its own studies or programs give that table. */
bool lab_measures(const lab_t *lab, const lab_table_t *table);

/* NULL outside every question. */
const lab_question_t *lab_question_at(const lab_t *lab, size_t line);

/* NULL if the sheet does not ask for it. */
const lab_cell_t *lab_cell_at(const lab_answer_t *answer, const lab_case_t *copy,
                              const lab_case_t *row);
const lab_cell_t *lab_cell_named(const lab_t *lab, const char *id);

/* What a formula compares in place of a choice, a function or a complexity. */
double lab_text_value(const char *name);

/* `operands` has a value for each of the rule's. */
double rule_evaluate(const lab_rule_t *rule, const double *operands);

/* The rule with these texts in place of its operands. The caller owns the result. */
char *rule_text(const lab_rule_t *rule, const char *const *operands);

/* One student's values of the givens, the same whenever they are drawn. */
typedef struct {
    const lab_t *lab;
    const char *student; /* may be NULL */
} givens_t;

/*
 * Drawn by a hash of the lab's name, the given's name and the ID; NULL if that needs a student.
 * The caller owns it.
 */
char *givens_text(const givens_t *givens, const lab_given_t *given);

/* Letter case and spaces do not tell students apart. */
bool givens_same_student(const char *one, const char *other);

/* False, with the remedy, if the lab needs an ID and has none, or a sheet could not hold it. */
bool givens_check_student(const lab_t *lab, const char *student, GError **error);

/* NAN if it is not drawn, or no number. */
double givens_number(const givens_t *givens, const lab_given_t *given);

/* With the value in place of every {given} that is drawn, in any case. The caller owns it. */
char *givens_expand(const givens_t *givens, const char *text);

/* The same for sheet.md, without its comments. There {N} is not {n}: it may be LaTeX's. */
char *givens_expand_sheet(const givens_t *givens, const char *markdown);

/* What each {name} in a command stands for, beside the givens and {plab}. NULL is "". */
typedef struct {
    const char *variant;
    const char *size;
    const char *threads;
    const char *seed;
    const char *steps;
    const char *tolerance;
    const char *file;
    const char *pack;
} placeholders_t;

/* With those as well; NULL for NULL. The caller owns it. */
char *givens_fill(const givens_t *givens, const char *text, const placeholders_t *values);

/* A command of the lab, split and then filled in, so that a value stays in its word. The same. */
GStrv givens_words(const givens_t *givens, const char *command, const placeholders_t *values);

/* "CPATH=...", with which a lab's builds find plab's headers. The caller owns it. */
char *lab_headers(void);

/* Every `set` line that can be applied is. Without a student, none that needs one. */
bool givens_apply_settings(const givens_t *givens, config_t *config, GError **error);
