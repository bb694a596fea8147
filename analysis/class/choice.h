/* choice.h: which of several filled sheets is the student's answer. */
#pragma once

#include "analysis/class/contents.h"

/*
 * The fullest one, provided that each of the others only repeats some of its answers (a draft, or
 * an export) or has very few (a handout's example: that goes in `notices`). Otherwise NULL,
 * and a person must choose.
 */
const found_sheet_t *choose_sheet(const contents_t *contents, GPtrArray *notices, GError **error);
