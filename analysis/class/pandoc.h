/* pandoc.h: somebody else's document as Markdown, with pandoc kept from files and the network. */
#pragma once

#include "common/text.h"

#define PANDOC_ODT_LIMIT (256 * MIB)
enum {
    PANDOC_SECONDS_LIMIT = 60,
    PANDOC_HEAP_MIB_LIMIT = 1024,
};

/* `format` is pandoc's name for it: docx, odt or html. The caller owns the result. */
char *pandoc_markdown(const char *path, const char *format, GError **error);
