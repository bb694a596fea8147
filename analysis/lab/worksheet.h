/* worksheet.h: a lab's sheet as Markdown, for one student: blank, or as the answer key. */
#pragma once

#include "analysis/lab/key.h"

#define READINGS_FOLDER "readings"

/* Blank if `key` is NULL. The caller owns the result. */
char *worksheet_markdown(const givens_t *givens, const answer_key_t *key);

/* Blank, with commands that measure into that folder. */
char *worksheet_for_folder(const givens_t *givens, const char *out_dir);
