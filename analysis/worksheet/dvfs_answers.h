/* dvfs_answers.h: what a sweep shows, in words. */
#pragma once

#include "analysis/report/report.h"
#include "analysis/worksheet/dvfs_analysis.h"

/* The headline and answers. A model's laws are its assumptions, so they are not given as fits. */
void dvfs_answer(section_t *section, const dvfs_analysis_t *analysis, bool is_modelled);

/* Which points were left out, and why. */
void dvfs_explain_flags(section_t *section, const dvfs_analysis_t *analysis, double tolerance_pct);
