/* scratch.h: a scratch folder on the heap. */
#pragma once

#include "analysis/core/files.h"

static inline scratch_t *scratch_new(void)
{
    return g_new0(scratch_t, 1);
}

static inline void scratch_free(scratch_t *scratch)
{
    scratch_close(scratch);
    g_free(scratch);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(scratch_t, scratch_free)
