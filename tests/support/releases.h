/* releases.h: what earlier releases stored, against what today's code makes of it. */
#pragma once

#include "tests/support/tables.h"

/* A new folder with the contents of an archive in tests/releases/. */
const char *release_unpacked(const char *archive);

/* Today's may have more columns. `exempt` lists those that may differ, as "name.column". */
void assert_same_rows(const char *name, const char *now_csv, const char *then_csv,
                      const char *const *exempt);

/* Renders each of `folders` under `root` against the tables under `then_root`, and counts those. */
size_t assert_same_tables(const char *root, const char *then_root, const char *const *folders,
                          const char *const *exempt);
