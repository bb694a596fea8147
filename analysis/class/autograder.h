/* autograder.h: the zip that Gradescope builds an autograder from. */
#pragma once

#include "analysis/lab/lab.h"
#include "common/text.h"

#define AUTOGRADER_FILE_LIMIT (64 * MIB)

/* Two scripts, the sources, the lab and the rubric, whose path may be NULL. The caller owns it. */
GBytes *autograder_zip(const lab_t *lab, const char *rubric_path, GError **error);
