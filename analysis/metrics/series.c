#include "analysis/metrics/series.h"

#include <math.h>

#include "analysis/core/subject.h"
#include "analysis/metrics/formulas.h"
#include "analysis/metrics/statistics.h"

static double value_at(series_t series, size_t round)
{
    return round < series.count ? series.values[round] : NAN;
}

series_t series_sum(const raw_t *raw, series_t one, series_t other)
{
    if (!one.values)
        return other;
    double *const values = raw_keep(raw, g_new(double, one.count + 1), g_free);
    for (size_t i = 0; i < one.count; i++)
        values[i] = one.values[i] + value_at(other, i);
    return (series_t){values, one.count};
}

series_t series_product(const raw_t *raw, series_t one, series_t other)
{
    double *const values = raw_keep(raw, g_new(double, one.count + 1), g_free);
    for (size_t i = 0; i < one.count; i++)
        values[i] = one.values[i] * value_at(other, i);
    return (series_t){values, one.count};
}

series_t series_times(const raw_t *raw, series_t series, double factor)
{
    double *const values = raw_keep(raw, g_new(double, series.count + 1), g_free);
    for (size_t i = 0; i < series.count; i++)
        values[i] = series.values[i] * factor;
    return (series_t){values, series.count};
}

static figure_t figure_of(estimate_t estimate, size_t rounds)
{
    return (figure_t){estimate.value, estimate.low, estimate.high, rounds};
}

figure_t series_median(series_t series)
{
    return figure_of(stats_median(series.values, series.count), series.count);
}

double series_least(series_t series)
{
    double least = NAN;
    for (size_t i = 0; i < series.count; i++)
        least = fmin(least, series.values[i]);
    return least;
}

figure_t series_ratio(series_t over, series_t under)
{
    const size_t rounds = MIN(over.count, under.count);
    return figure_of(stats_paired_ratio(over.values, under.values, rounds), rounds);
}

figure_t series_median_anytime(series_t series)
{
    return figure_of(stats_median_anytime(series.values, series.count), series.count);
}

figure_t series_speedup(series_t baseline_s, series_t entry_s)
{
    const size_t rounds = MIN(baseline_s.count, entry_s.count);
    g_autofree double *speedups = g_new(double, rounds);
    for (size_t i = 0; i < rounds; i++)
        speedups[i] = speedup(baseline_s.values[i], entry_s.values[i]);
    return series_median_anytime((series_t){speedups, rounds});
}

figure_t figure_times(figure_t figure, double factor)
{
    return (figure_t){figure.value * factor, figure.low * factor, figure.high * factor,
                      figure.rounds};
}

estimate_t estimate_difference(estimate_t one, estimate_t other)
{
    const double value = one.value - other.value;
    return (estimate_t){value, value - hypot(one.value - one.low, other.high - other.value),
                        value + hypot(one.high - one.value, other.value - other.low)};
}

figure_t figure_alone(double value)
{
    return (figure_t){.value = value, .low = NAN, .high = NAN};
}

bool figure_has_interval(figure_t figure)
{
    return figure.rounds >= ROUNDS_FOR_INTERVAL && !isnan(figure.low + figure.high);
}

figure_t figure_without_range(figure_t figure)
{
    return figure_has_interval(figure) ? figure : (figure_t){figure.value, NAN, NAN, figure.rounds};
}

double figure_spread(figure_t figure)
{
    return figure_has_interval(figure) ? log(ratio(figure.high, figure.low)) / 2.0 : NAN;
}

bool figure_is_above(figure_t figure, double limit)
{
    return figure_has_interval(figure) && figure.low > limit;
}

bool figure_is_below(figure_t figure, double limit)
{
    return figure_has_interval(figure) && figure.high < limit;
}

speedup_split_t speedup_split(const counts_t *before, const counts_t *after, figure_t cpu_speedup)
{
    if (before->source[COUNT_INSTRUCTIONS] != after->source[COUNT_INSTRUCTIONS])
        return (speedup_split_t){NAN, figure_alone(NAN)};
    const double ic = speedup(before->instructions, after->instructions);
    const bool has_counters =
        before->source[COUNT_CYCLES] & after->source[COUNT_CYCLES] & SOURCE_HARDWARE;
    if (!has_counters && !isnan(cpu_speedup.value))
        return (speedup_split_t){ic, figure_times(cpu_speedup, 1.0 / ic)};
    return (speedup_split_t){
        ic, figure_alone(speedup(equation_cpi(before->cycles, before->instructions),
                                 equation_cpi(after->cycles, after->instructions)))};
}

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
