/* speed_verdict.h: the one word on an entry of a race or a comparison. */
#pragma once

#include "analysis/metrics/series.h"

typedef enum {
    SPEED_BASELINE,
    SPEED_FASTER,
    SPEED_SLOWER,
    SPEED_UNCLEAR, /* the interval holds 1, or there is none */
    SPEED_WRONG,
    SPEED_FAILED,
    SPEED_VERDICTS,
} speed_verdict_t;

/* As in the tables: "baseline", "faster". */
extern const char *const speed_verdict_names[SPEED_VERDICTS];

typedef struct {
    bool has_failed;
    bool is_wrong;
    bool is_baseline;
    figure_t speedup; /* the baseline's time over the entry's, from series_speedup */
} speed_evidence_t;

/* The first of the evidence's members that applies decides. */
speed_verdict_t speed_verdict(speed_evidence_t evidence);

/* False for wrong and failed, which get no time and no speedup. */
bool speed_verdict_is_timed(speed_verdict_t verdict);
