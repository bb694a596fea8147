/* zip.h: a zip archive, put together in memory. */
#pragma once

#include <glib.h>

typedef struct zip zip_t;

/* The caller owns the result. */
zip_t *zip_new(void);
void zip_free(zip_t *zip);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(zip_t, zip_free)

/* `name` is UTF-8, and `mode` the file's permissions. */
void zip_add(zip_t *zip, const char *name, unsigned mode, const void *bytes, size_t size);

/* Nothing may be added afterwards. The caller owns the result. */
GBytes *zip_finish(zip_t *zip);
