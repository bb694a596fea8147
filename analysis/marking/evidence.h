/* evidence.h: a results folder, rendered once, for everything that is checked against it. */
#pragma once

#include "analysis/core/json.h"
#include "analysis/report/report.h"
#include "common/error.h"

typedef struct {
    char *folder;
    report_t *report; /* from raw/ alone */
    char *lab;        /* that it was measured for, and for whom; either may be NULL */
    char *student;
    json_t *givens;   /* {name: text}, as they were drawn then; may be NULL */
    bool is_readings; /* `plab measure` made it, so it has no tables/ and plots/ to mark */
} evidence_t;

/* Runs nothing, writes nothing and follows no link. The caller owns the result. */
evidence_t *evidence_open(const char *folder, GError **error);
void evidence_free(evidence_t *evidence);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(evidence_t, evidence_free)
