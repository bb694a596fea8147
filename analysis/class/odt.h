/* odt.h: an OpenDocument text, mended so that pandoc reads its tables whole. */
#pragma once

#include "common/text.h"

#define ODT_XML_LIMIT (64 * MIB)

/*
 * pandoc 2.17 drops a table's heading rows, and the cells under a merged one, without a word.
 * This gives a copy in which they are ordinary rows and cells. The caller owns it.
 */
GBytes *odt_with_plain_tables(GBytes *odt, GError **error);
