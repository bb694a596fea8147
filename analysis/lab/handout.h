/*
 * handout.h: what leaves an instructor's folder. That is only what lab.ini names, since a lab that
 * has been tried out holds keys, gradebooks and solutions under any name at all.
 */
#pragma once

#include "analysis/lab/lab.h"

/* Files and folders of this name stay with the instructor. */
#define HANDOUT_PRIVATE "private"

typedef enum {
    FILES_FOR_STUDENTS, /* those that a command or the `files` key names, unless they are private */
    FILES_FOR_GRADING,  /* the same, with the private ones that are named */
    FILES_TO_MEASURE,   /* named or not, unless they are private: these stay on this machine */
} lab_files_t;

/*
 * Their paths within the lab's folder, sorted, without lab.ini and sheet.md. The rest is added to
 * `left_out`, which may be NULL; a folder stands there for all that it holds. The caller owns them.
 */
GPtrArray *lab_files(const lab_t *lab, lab_files_t which, GPtrArray *left_out, GError **error);

/* Copy those into `folder`. */
bool lab_copy_files(const lab_t *lab, lab_files_t which, const char *folder, GError **error);

/* Run every build command on such a copy. The error says how to name a file that it lacks. */
bool lab_prove_copy(const lab_t *lab, lab_files_t which, GError **error);

/*
 * False, with a line for each, if the lab has a place that is probably not read as it was meant,
 * such as a key comment that would show. Such a lab still loads, so that a class which has already
 * had it can be graded, but it cannot be handed out.
 */
bool lab_check_doubts(const lab_t *lab, GError **error);

/*
 * An answer's choices as students see them: sorted, and without their other spellings, since either
 * could give the right one away. The caller owns the text.
 */
char *handout_choices(const char *choices);

/* The student's copy, into `folder`, which must be new or empty. */
bool handout_write(const lab_t *lab, const char *folder, GError **error);
