/* course_notes.h: what an import has to say about its files, short of refusing them. */
#pragma once

#include <glib.h>

typedef enum {
    NOTE_CONTRADICTORY,
    NOTE_DUPLICATED,
    NOTE_MISSING,
    NOTE_ASSUMED,
    NOTE_UNUSED,
    NOTE_KINDS,
} note_kind_t;

extern const char *const note_kind_names[NOTE_KINDS];

enum {
    NOTE_LIMIT = 100 /* of a kind; the rest are only counted */
};

typedef struct {
    char *file;
    char *text;
} course_note_t;

typedef struct {
    course_note_t notes[NOTE_KINDS][NOTE_LIMIT];
    size_t counts[NOTE_KINDS];
} course_notes_t;

/* `file` and the text are made valid UTF-8. */
void course_note(course_notes_t *notes, note_kind_t kind, const char *file, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
void course_notes_clear(course_notes_t *notes);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(course_notes_t, course_notes_clear)
