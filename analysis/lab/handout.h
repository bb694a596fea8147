/* handout.h: a lab's folder for students: enough to measure with, and nothing to answer from. */
#pragma once

#include "analysis/lab/lab.h"

/* Files and folders of this name stay with the instructor. */
#define HANDOUT_PRIVATE "private"

/* The lab's programs and other files, without what stays back. Either list may be NULL. */
bool handout_copy_files(const lab_t *lab, const char *folder, GPtrArray *copied,
                        GPtrArray *withheld, GError **error);

/*
 * Writes it into `folder`, which must be new or empty. Adds the name of each
 * file that it copied to `copied`, and of each that it kept back to `withheld`.
 */
bool handout_write(const lab_t *lab, const char *folder, GPtrArray *copied, GPtrArray *withheld,
                   GError **error);
