#include "analysis/course/course_notes.h"

const char *const note_kind_names[NOTE_KINDS] = {"contradictory", "duplicated", "missing",
                                                 "assumed", "unused"};

void course_note(course_notes_t *notes, note_kind_t kind, const char *file, const char *format, ...)
{
    const size_t index = notes->counts[kind]++;
    if (index >= NOTE_LIMIT)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    notes->notes[kind][index] =
        (course_note_t){g_utf8_make_valid(file, -1), g_utf8_make_valid(text, -1)};
}

void course_notes_clear(course_notes_t *notes)
{
    for (note_kind_t kind = 0; kind < NOTE_KINDS; kind++) {
        for (size_t i = 0; i < MIN(notes->counts[kind], NOTE_LIMIT); i++) {
            g_free(notes->notes[kind][i].file);
            g_free(notes->notes[kind][i].text);
        }
        notes->counts[kind] = 0;
    }
}
