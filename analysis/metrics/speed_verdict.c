#include "analysis/metrics/speed_verdict.h"

const char *const speed_verdict_names[SPEED_VERDICTS] = {
    [SPEED_BASELINE] = "baseline", [SPEED_FASTER] = "faster", [SPEED_SLOWER] = "slower",
    [SPEED_UNCLEAR] = "unclear",   [SPEED_WRONG] = "wrong",   [SPEED_FAILED] = "failed",
};

speed_verdict_t speed_verdict(speed_evidence_t evidence)
{
    if (evidence.has_failed)
        return SPEED_FAILED;
    if (evidence.is_wrong)
        return SPEED_WRONG;
    if (evidence.is_baseline)
        return SPEED_BASELINE;
    if (figure_is_above(evidence.speedup, 1.0))
        return SPEED_FASTER;
    return figure_is_below(evidence.speedup, 1.0) ? SPEED_SLOWER : SPEED_UNCLEAR;
}

bool speed_verdict_is_timed(speed_verdict_t verdict)
{
    return verdict != SPEED_WRONG && verdict != SPEED_FAILED;
}
