#include "analysis/class/canvas.h"

#include "analysis/core/pattern.h"

canvas_name_t *canvas_name_parse(const char *name)
{
    /* Canvas keeps _123_ out of the student's part, so the first such number is the user's. */
    static pattern_t layout = {.source = "(?s)^(?:(?=(?:LATE_)?anon_)|(.*?)_)((?i:late)_)?"
                                         "([1-9][0-9]*|anon_[0-9A-Za-z]+)_"
                                         "(?:([1-9][0-9]*)_.+|(?:text|link)\\.html)$"};
    g_auto(GStrv) groups = pattern_groups(&layout, name);
    if (!groups)
        return NULL;
    canvas_name_t *const parsed = g_new(canvas_name_t, 1);
    *parsed = (canvas_name_t){.student = g_utf8_make_valid(groups[1], -1),
                              .user_id = g_strdup(groups[3]),
                              .file_id = g_strdup(groups[4]),
                              .is_late = *groups[2] != '\0'};
    return parsed;
}

void canvas_name_free(canvas_name_t *name)
{
    if (!name)
        return;
    g_free(name->student);
    g_free(name->user_id);
    g_free(name->file_id);
    g_free(name);
}
