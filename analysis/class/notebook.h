/* notebook.h: the Markdown that a Jupyter notebook shows. No cell is run. */
#pragma once

#include "common/text.h"

#define NOTEBOOK_BYTES_LIMIT (64 * MIB)

/* Its Markdown and raw cells, and its saved Markdown outputs. The caller owns the result. */
char *notebook_markdown(const char *json, GError **error);
