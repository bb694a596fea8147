/*
 * inbox.h: who handed in which files: an LMS's download, a folder or archive of submissions, or
 * a list of paths. inbox.c lists, lms.c knows the LMSs' names, contents.c searches what one student
 * sent, and submission.c reads the sheets among that.
 */
#pragma once

#include "analysis/class/documents.h"
#include "analysis/lab/exercises.h"

typedef enum {
    ORIGIN_PATH, /* whoever the sheet says */
    ORIGIN_CANVAS,
    ORIGIN_MOODLE,
    ORIGIN_GRADESCOPE,
} origin_t;

typedef struct contents contents_t;
typedef struct handin handin_t;

/* What one student handed in. Its inbox owns all of it. */
struct handin {
    origin_t origin;
    const char *key;        /* what a marks file calls the student; unique in the download */
    const char *submission; /* as it is shown */
    const char *name;       /* these three are the LMS's, and may each be NULL */
    const char *id;
    const char *email;
    bool is_late;
    bool is_typed; /* the grader named its one path, which may be a pipe, or a sheet of any name */
    bool is_stray; /* it lies in an LMS's download, under a name that the LMS did not give */

    GArray *paths;        /* of shown_path_t */
    GPtrArray *group;     /* of handin_t: all who handed it in, with this one; they share `paths` */
    GPtrArray *notes;     /* for the grader */
    contents_t *contents; /* NULL until handin_search */
    grade_t *grade;       /* only a group's first member gets one, and no stray without work */
};

typedef struct {
    arena_t *arena;
    scratch_t scratch;
    GPtrArray *handins;
    GPtrArray *notices; /* about no one student */
    bool is_class;      /* and not a lone submission; it may still have one student */
} inbox_t;

typedef struct {
    const marking_t *marking;   /* tells a class by the work in it; NULL: only by an LMS's names */
    bool is_one_student;        /* a lone folder is one submission, whatever it holds */
    const char *const *outputs; /* of this run, which are nobody's work; may be NULL */
} inbox_rules_t;

/* `arena` owns the result, and the scratch folder with it. A new one lists nobody. */
inbox_t *inbox_new(arena_t *arena);
inbox_t *inbox_open(arena_t *arena, const char *const *paths, const inbox_rules_t *rules,
                    GError **error);

#define inbox_notice(inbox, ...)                                                                   \
    g_ptr_array_add((inbox)->notices, arena_format((inbox)->arena, __VA_ARGS__))

/* Add somebody, with no files yet. Text is copied. */
handin_t *inbox_add(inbox_t *inbox, origin_t origin, const char *submission);

/* Whether it is the one of its group whose files are looked at. */
bool handin_leads(const handin_t *handin);

/* One student's files */

enum {
    SUBMISSION_DEPTH_LIMIT = 6,     /* folders below the one named, or below an archive */
    SUBMISSION_ENTRY_LIMIT = 20000, /* names in all of them */
    SUBMISSION_NESTING_LIMIT = 3,   /* archives inside each other */
};
#define SUBMISSION_UNPACKED_LIMIT (1024 * MIB)

typedef struct {
    shown_path_t at;
    const char *name;   /* as the student called it, without what an LMS adds */
    const char *folder; /* the name of the one that holds it, if the student sent that; else "" */
    const file_kind_t *kind;
    bool is_plabs; /* among a results folder's outputs, or a checkout's pages and labs */

    /* For whoever reads it, so that it is read once: */
    bool is_read;
    const char *markdown;
    sheet_t *sheet;
    const char *problem;
} found_t;

struct contents {
    arena_t *arena;         /* freeing it removes what was unpacked */
    GPtrArray *files;       /* of found_t; an archive is replaced by what it holds */
    GArray *results;        /* of shown_path_t */
    GPtrArray *unread;      /* sentences on archives and folders, which may hold the answers */
    GPtrArray *passed_over; /* sentences on links and the like */
    const char *problem;    /* why the search stopped; or NULL */
    allowance_t allowance;
    size_t entry_count;
};

/*
 * Search its files, folders and archives, unless that has been done. NULL only if the machine
 * failed. Threads may each work on another handin.
 */
contents_t *handin_search(inbox_t *inbox, handin_t *handin, GError **error);

/* Free that room again. */
void handin_release(handin_t *handin);

/* The same, if it has unpacked more than its share of one allowance. */
void handin_release_excess(handin_t *handin, size_t sharers);

/* Move what was found for `part` to `whole`. False if together they are over the allowance. */
bool handin_absorb(handin_t *whole, handin_t *part);

/*
 * The path of the student's file for one of the lab's exercises, which lasts until handin_release.
 * An input error says why there is none, in words for the student.
 */
const char *handin_find_code(inbox_t *inbox, handin_t *handin, const lab_t *lab, const char *name,
                             GError **error);

/* Whether two of `entries`, each a handin_t for a folder or archive, hold one exercise's file. */
bool entries_repeat_code(inbox_t *inbox, const GPtrArray *entries, const lab_t *lab);

/* Whether a folder whose names say nothing is a class, from a handin_t for each of its entries. */
bool entries_are_class(inbox_t *inbox, const GPtrArray *entries, const marking_t *marking);

/*
 * The ID that a student's givens are drawn from: that on the sheet, unless the LMS knows better; or
 * else the LMS's, or the key. It lasts until handin_release.
 */
const char *handin_student_id(inbox_t *inbox, handin_t *handin, const marking_t *marking);

/* Whether it is a copy of this project, which students hand in whole. */
bool is_checkout(const char *folder);

/* Whether `path` is a link out of its folder, as a student might make to the answer key. */
bool leads_outside(const char *path);

/* The LMSs */

/*
 * If `entries` (of shown_path_t) are an LMS's download, add its students, and a stray for each
 * other entry.
 */
bool lms_add_students(inbox_t *inbox, const GArray *entries, GError **error);

/* The same for a path that was named alone, and is known by its name or by metadata beside it. */
bool lms_add_lone(inbox_t *inbox, shown_path_t entry, GError **error);

/* A file's name without what Canvas or Moodle put in front of it. It points into `name`. */
const char *lms_own_name(const char *name);

/* The ID of the upload in the name of a file of this Canvas user; or NULL. */
const char *lms_canvas_file_id(arena_t *arena, const handin_t *handin, const char *name);

/* Whether the LMS gives the school's own ID of everybody who handed it in. */
bool handin_has_school_ids(const handin_t *handin);

/* Add the submitters of Gradescope's submission_metadata.yml, each `submission` an entry's name. */
bool lms_parse_gradescope(inbox_t *inbox, const char *yaml, size_t size, GError **error);
