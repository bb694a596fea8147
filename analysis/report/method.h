/* method.h: how a study's numbers were taken, and how sure they are, in the report's words. */
#pragma once

#include "analysis/core/subject.h"
#include "analysis/metrics/measurement.h"
#include "analysis/report/report.h"

/* "1.52 (95% interval 1.48 to 1.55)"; it says so if the rounds were too few for one. */
const char *phrase_figure(figure_t figure);

/* What to do when an interval decides nothing. `group` is that of the study's `rounds`. */
const char *phrase_remedy(const char *group);

/* "X takes 1.5 (95% ...) times as long as Y.", or that it could not be told which is slower. */
const char *phrase_compare(const char *one, const char *other, figure_t ratio, const char *group);

/* "the median of 21 runs" */
const char *phrase_rounds(size_t rounds);

/* A paragraph on the route of each wanted count; for what has none, a warning with the fixes. */
void method_counts(section_t *section, const measurement_t *measurement);

/* For the study that has just been rendered: whether the machine was busy, or would not pin it. */
void method_caveats(report_t *report, const raw_t *raw);

/* The alert that names the studies in a report's `disturbed`. */
#define METHOD_BUSY "The machine was busy while these were timed: "
const char *method_busy_alert(arena_t *arena, const GPtrArray *studies, bool has_lab);

/*
 * What the studies say against each other: `records` maps each one to its record. Marks the
 * sections of those whose programs have been rebuilt since, and tells of unusual flags and a busy
 * machine.
 */
void method_compare_studies(report_t *report, json_t *records);
