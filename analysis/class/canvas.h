/*
 * canvas.h: the names of the files in Canvas's "Download Submissions".
 *
 *     lastfirst_[LATE_]USER_FILE_name.ext     an upload
 *     lastfirst_[LATE_]USER_text.html         a text entry; link.html for a URL
 *     [LATE_]anon_ID_FILE_name.ext            under anonymous grading
 */
#pragma once

#include "common/error.h"

typedef struct {
    char *student; /* "lastfirst", or a group's name; "" if anonymous */
    char *user_id;
    char *file_id; /* "" for a text entry or a link */
    bool is_late;
} canvas_name_t;

/* NULL unless `name`, which has no folder, is such a name. The caller owns the result. */
canvas_name_t *canvas_name_parse(const char *name);
void canvas_name_free(canvas_name_t *name);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(canvas_name_t, canvas_name_free)
