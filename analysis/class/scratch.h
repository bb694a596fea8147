/* scratch.h: the one private folder that archives are unpacked into. Safe across threads. */
#pragma once

#include "common/error.h"

typedef struct scratch scratch_t;

/* Nothing is made until it is needed. Freeing it removes all that it holds. */
scratch_t *scratch_new(void);
void scratch_free(scratch_t *scratch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(scratch_t, scratch_free)

/* A new empty folder, which scratch_hide() shows as `name`. The caller owns the path. */
char *scratch_folder(scratch_t *scratch, const char *name, GError **error);

/* Replace *text (it may be NULL) by one whose paths start at an archive's name, not in here. */
void scratch_hide(scratch_t *scratch, char **text);
