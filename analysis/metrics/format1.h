/* format1.h: studies that were collected in format 1. Their files are read as they are. */
#pragma once

#include "analysis/core/raw.h"

/* Fill raw->measured from the files that each study then had for itself. */
bool format1_upgrade(const raw_t *raw, GError **error);

/* The first column that format 1 did not yet have, all later ones being new too; or NULL. */
const char *format1_first_new_column(const char *table);
