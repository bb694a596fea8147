/*
 * class.h: everybody whose work one run of `plab check` grades, and a person's marks for them.
 *
 * class_grade grades each submission of an inbox (submission.c) and flags what only shows
 * side by side (similarity.c). marks_apply then adds what people gave. The rest writes it all out.
 * The inbox's arena owns all that is made here.
 */
#pragma once

#include "analysis/class/inbox.h"

/* Items of a marks file, beside the answers' own IDs and names. */
#define ITEM_TOTAL "total"
#define ITEM_ADJUSTMENT "adjustment"
#define ITEM_EXERCISE "exercise." /* and its name */

#define PART_CODE "code" /* of the marks for a lab's exercises */

/* Similar students who are named for each one; the others are counted. */
enum { PARTNER_LIMIT = 3 };

/* One row of the gradebook. */
typedef struct {
    handin_t *handin;
    const char *name; /* the LMS's, or without one the sheet's; either may be NULL */
    const char *id;
    const char *label; /* "name (ID)", or as much of that as is known */

    grade_t *grade;    /* with a mark for each of the lab's exercises too */
    mark_t total;      /* worth the maximum, or NAN. If a person awards it, it replaces the rest. */
    mark_t adjustment; /* what a person adds to the total */
    bool is_disputed;  /* two marks files disagree */
    GPtrArray *flags;  /* for the grader's eyes only */
} student_t;

typedef struct {
    const student_t *one;
    const student_t *other;
    const char *evidence;
} similar_pair_t;

typedef struct {
    arena_t *arena;
    marking_t marking;
    inbox_t *inbox;
    const char *files_folder; /* where pictures and documents are put for the page; may be NULL */
    GPtrArray *students;      /* of student_t */
    GArray *pairs;            /* of similar_pair_t */
    double max_total;         /* the commonest; NAN if nobody has one */
} class_t;

/* With nobody in it. */
class_t *class_new(const marking_t *marking, inbox_t *inbox);

/* Grade the download's students, on all CPUs. */
bool class_grade(class_t *class, GError **error);

/* With a copy of `grade`, which the student's partners have too. */
student_t *class_add_student(class_t *class, handin_t *handin, const grade_t *grade);

/* Flag similar work. `spread` is the least relative spread of honest readings. */
void class_flag_similar(class_t *class, double spread);

/* False if the rubric names something that the lab lacks. */
bool class_check_rubric(const marking_t *marking, GError **error);

/* Add a mark for each exercise, and take the points off what the rubric leaves out. */
void class_complete_grade(const marking_t *marking, grade_t *grade);

/* The complete grade of one who handed in nothing, which has the lab's maximum if that is known. */
grade_t *class_empty_grade(arena_t *arena, const marking_t *marking);

/* Sets handin->grade. What cannot be read is its `problem`; false means that the machine failed. */
bool submission_grade(const class_t *class, handin_t *handin, GError **error);

#define student_flag(student, ...)                                                                 \
    g_ptr_array_add((student)->flags, arena_format((student)->grade->arena, __VA_ARGS__))
bool students_are_partners(const student_t *one, const student_t *other);

/* Points are sums of short decimals, and should print as such. */
double points_tidy(double points);
#define EXACT(value) (number_exact(value).text)

/* All that has been earned so far, and what is still open. */
double student_earned(const student_t *student);
double student_open_points(const student_t *student);

/* Why only a person can give the total; or NULL. */
const char *student_obstacle(const student_t *student);

/* NAN until it is final. */
double student_total(const student_t *student);

/* Marks files (marks_file.c, marks.c) */

typedef enum {
    COLUMN_STUDENT,
    COLUMN_NAME,
    COLUMN_ITEM,
    COLUMN_QUESTION,
    COLUMN_NOTE,
    COLUMN_MAX_POINTS,
    COLUMN_POINTS,
    COLUMN_COMMENT,
    COLUMN_ANSWER,
    COLUMN_SUBMISSION,
    COLUMN_FINGERPRINT, /* of the answer that was marked */
    COLUMN_COUNT,
} marks_column_t;
extern const char *const marks_headings[COLUMN_COUNT + 1];

typedef struct marks_file marks_file_t;

typedef struct {
    const marks_file_t *file; /* NULL for a row that is not yet in one */
    size_t line;
    const char *cells[COLUMN_COUNT]; /* "" if empty or absent */
    double points;                   /* NAN if its cell is empty */
    student_t *student;              /* set by marks_apply, if the student is in the class */
    bool is_repeated;                /* an earlier file, or a row of `sheet`, says the same */
    const mark_t *mark;              /* for the rows of `sheet` */
} marks_row_t;

struct marks_file {
    const char *path;
    bool is_new;      /* it is not there yet */
    bool is_for_code; /* all of its rows are for exercises, as `plab race` writes them */
    char separator;
    GArray *columns; /* of marks_column_t, one for each of its own; COLUMN_COUNT for a stranger */
    GArray *rows;    /* of marks_row_t, blank ones too */
};

typedef struct {
    arena_t *arena;
    size_t file_count;
    GPtrArray *rows;          /* of marks_row_t: those of every file */
    const marks_file_t *main; /* the one that gains rows; NULL if all hold only marks for code */
    const char *folder;       /* where the page goes; NULL if nothing can be written there */
    GArray *sheet;      /* of marks_row_t: one for all that a person marks, as it now stands */
    GArray *missing;    /* those of them that no file has */
    json_t *first_seen; /* fingerprints for the rows that have none of their own */
    bool is_partial;    /* one student is checked with the marks of a class */
} marks_t;

marks_t *marks_read(arena_t *arena, const char *const *paths, GError **error);

/* Fill in file->separator, columns and rows from text as a spreadsheet saves it. */
bool marks_parse(arena_t *arena, const char *text, marks_file_t *file, GError **error);

/* With neither points nor a comment. */
bool marks_row_is_blank(const marks_row_t *row);

/* Whether a race gave it, in a file of its own. Such points yield to a person's. */
bool marks_row_is_measured(const marks_row_t *row);

/* Give the class its points and comments. An error names the file and line. */
bool marks_apply(marks_t *marks, class_t *class, GError **error);

/* Write the missing rows: a new file, or more lines at the end of the main one. */
bool marks_save(const marks_t *marks, GError **error);

/* A race's ranking as a marks file. `files`, of race_file_t, are those that it raced. */
bool marks_save_race(const table_t *ranking, const GArray *files, const char *path, GError **error);

/* The marking page (page.c) */

/* Give its grade the views that a person needs. `sheet` may be NULL. False if a copy failed. */
bool page_add_views(const class_t *class, handin_t *handin, const found_t *sheet, GError **error);

/* The mark's view, which is made of its text if it has none. It has a "fingerprint". */
json_t *page_view(arena_t *arena, mark_t *mark);

/* That of an exercise, from its file, which may be NULL. */
json_t *page_code_view(arena_t *arena, const char *path);

#define PAGE_NAME "marks.html"
#define PAGE_FILES "marks_files"
#define MARKS_FIRST_SEEN ".plab-marked"

char *page_html(const marks_t *marks, const class_t *class, GError **error);

/* For the teachers (gradebook.c) */

char *gradebook_csv(const class_t *class);

/* What Canvas's gradebook imports. Only final totals: an empty cell would erase a grade there. */
#define CANVAS_COLUMNS "Student,ID,SIS User ID,SIS Login ID,Section,"
char *gradebook_for_canvas(const class_t *class);

/* Anybody's text (or NULL) as one harmless field on one line, and the separator after it. */
void gradebook_field(GString *csv, const char *text, char separator);
void gradebook_end_row(GString *csv);

/* Markdown: the worst questions and answers, the commonest slips, and what awaits a person. */
#define SUMMARY_TITLE "# Class summary"
char *summary_page(const class_t *class);

/* The gist of that, in one paragraph of plain text. */
char *summary_brief(const class_t *class);

/* For a student (feedback.c) */

/* For a terminal: what is wrong, what is missing, the rest, and then the score. */
char *feedback_text(const class_t *class, const student_t *student);

/* The notices and the score alone. */
char *feedback_summary(const student_t *student);

/* A mark's detail, with a person's points and comment. */
char *feedback_detail(arena_t *arena, const mark_t *mark);

/* Markdown: the score, then only what lost points. It holds nothing about any other student. */
char *feedback_page(const student_t *student);

/* A page for each student, named so that the LMS finds its owner when they are uploaded. */
bool feedback_write_pages(const class_t *class, const char *folder, GError **error);

/* For Gradescope (autograder.c) */

/* Gradescope's results.json. The caller owns it. */
json_t *autograder_results(const class_t *class, const student_t *student);

/* The most that those results can score. */
double autograder_max_score(const grade_t *grade);

/* Two scripts, the sources, the lab and the rubric, whose path may be NULL. */
GBytes *autograder_zip(arena_t *arena, const lab_t *lab, const char *rubric_path, GError **error);
