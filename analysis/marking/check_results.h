/* check_results.h: whether a results folder's tables follow from its raw/, and its graphs exist. */
#pragma once

#include "analysis/core/config.h"
#include "analysis/marking/evidence.h"
#include "analysis/marking/grade.h"
#include "common/text.h"

#define TABLE_BYTES_LIMIT (32 * MIB)

/* Runs nothing, writes nothing and follows no link. False if raw/ holds no measurements. */
bool check_results(const evidence_t *evidence, const config_t *rubric, grade_t *grade,
                   GError **error);
