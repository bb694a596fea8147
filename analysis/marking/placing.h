/* placing.h: which of a document's tables count, and which copy each of several alike is. */
#pragma once

#include "analysis/formats/sheet/markdown.h"
#include "analysis/marking/sheet.h"

/* Copy the cells' text into an empty sheet. A cell that gets two answers gets a problem. */
void placing_fill(sheet_t *sheet, const GPtrArray *tables);
