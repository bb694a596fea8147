/* ruling.h: the verdict on one cell, and why. */
#pragma once

#include "analysis/marking/grade.h"
#include "analysis/marking/ledger.h"

/* The ledger keeps the texts. */
typedef struct {
    verdict_t verdict;
    const char *slip;   /* the mistake, with no expected value; may be NULL */
    const char *reason; /* what else there is to say; may be NULL */
    bool is_on_trust;   /* a reading that no table confirms */
} ruling_t;

/* After sense_check. */
ruling_t ruling_on(const ledger_t *ledger, const lab_cell_t *cell);
