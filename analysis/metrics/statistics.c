#include "analysis/metrics/statistics.h"

#include "analysis/core/subject.h"
#include "analysis/metrics/formulas.h"

static const double z_95 = 1.959963984540054;

static double value_at(series_t series, size_t round)
{
    return round < series.count ? series.values[round] : NAN;
}

series_t series_sum(const raw_t *raw, series_t one, series_t other)
{
    if (!one.values)
        return other;
    double *const values = ARENA_NEW(raw->arena, double, one.count + 1);
    for (size_t i = 0; i < one.count; i++)
        values[i] = one.values[i] + value_at(other, i);
    return (series_t){values, one.count};
}

series_t series_product(const raw_t *raw, series_t one, series_t other)
{
    double *const values = ARENA_NEW(raw->arena, double, one.count + 1);
    for (size_t i = 0; i < one.count; i++)
        values[i] = one.values[i] * value_at(other, i);
    return (series_t){values, one.count};
}

series_t series_times(const raw_t *raw, series_t series, double factor)
{
    double *const values = ARENA_NEW(raw->arena, double, series.count + 1);
    for (size_t i = 0; i < series.count; i++)
        values[i] = series.values[i] * factor;
    return (series_t){values, series.count};
}

double series_least(series_t series)
{
    double least = NAN;
    for (size_t i = 0; i < series.count; i++)
        least = fmin(least, series.values[i]);
    return least;
}

static int compare_doubles(const void *a, const void *b)
{
    const double left = *(const double *)a;
    const double right = *(const double *)b;
    return (left > right) - (left < right);
}

/* How many values may be dropped from each end: the largest k with P(Bin(n, 1/2) <= k) <= 2.5%. */
static size_t median_margin(size_t count)
{
    double log_term = -(double)count * G_LN2;
    double tail = exp(log_term);
    size_t margin = 0;
    while (2 * (margin + 1) < count) {
        log_term += log((double)(count - margin) / (double)(margin + 1));
        tail += exp(log_term);
        if (tail > 0.025)
            break;
        margin++;
    }
    return margin;
}

/*
 * With k of n values on one side of a supposed median, the evidence against it is
 * 2^n / ((n + 1) C(n, k)): the likelihood of a coin of any bias over that of a fair one. For the
 * true median it ever reaches 20 with a chance of at most 1 in 20 (Ville's inequality). This counts
 * the k, from 0, at which it does.
 */
static size_t refuted_splits(size_t count)
{
    double log_evidence = (double)count * G_LN2 - log((double)count + 1.0);
    size_t k = 0;
    for (; log_evidence >= log(20.0); k++)
        log_evidence -= log((double)(count - k) / (double)(k + 1));
    return k;
}

static figure_t median_within(series_t series, size_t margin)
{
    const size_t count = series.count;
    bool is_known = count > 0;
    for (size_t i = 0; i < count; i++)
        is_known &= !isnan(series.values[i]);
    if (!is_known)
        return (figure_t){NAN, NAN, NAN, count};
    g_autofree double *sorted = g_memdup2(series.values, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, compare_doubles);
    return (figure_t){(sorted[(count - 1) / 2] + sorted[count / 2]) / 2.0, sorted[margin],
                      sorted[count - 1 - margin], count};
}

figure_t series_median(series_t series)
{
    return median_within(series, median_margin(series.count));
}

estimate_t stats_median(const double *values, size_t count)
{
    const figure_t median = series_median((series_t){values, count});
    return (estimate_t){median.value, median.low, median.high};
}

figure_t series_median_anytime(series_t series)
{
    const size_t refuted = refuted_splits(series.count);
    if (refuted == 0)
        return (figure_t){series_median(series).value, NAN, NAN, series.count};
    return median_within(series, refuted - 1);
}

static figure_t of_ratios(figure_t (*median)(series_t), series_t over, series_t under)
{
    const size_t rounds = MIN(over.count, under.count);
    g_autofree double *ratios = g_new(double, rounds);
    for (size_t i = 0; i < rounds; i++)
        ratios[i] = ratio(over.values[i], under.values[i]);
    return median((series_t){ratios, rounds});
}

figure_t series_ratio(series_t over, series_t under)
{
    return of_ratios(series_median, over, under);
}

figure_t series_speedup(series_t baseline_s, series_t entry_s)
{
    return of_ratios(series_median_anytime, baseline_s, entry_s);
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

estimate_t stats_share(double hits, double trials)
{
    if (!(trials > 0.0 && hits >= 0.0 && hits <= trials))
        return (estimate_t){NAN, NAN, NAN};
    const double share = hits / trials;
    const double pull = z_95 * z_95 / trials;
    const double centre = (share + pull / 2.0) / (1.0 + pull);
    const double half = sqrt(pull * (share * (1.0 - share) + pull / 4.0)) / (1.0 + pull);
    return (estimate_t){share, CLAMP(centre - half, 0.0, share), CLAMP(centre + half, share, 1.0)};
}

double stats_geometric_mean(const double *values, size_t count)
{
    double log_sum = 0.0;
    for (size_t i = 0; i < count; i++)
        log_sum += log(values[i]);
    return exp(ratio(log_sum, (double)count));
}

line_t stats_fit_line(const double *x, const double *y, size_t count)
{
    double mean_x = 0.0;
    double mean_y = 0.0;
    bool x_varies = false;
    for (size_t i = 0; i < count; i++) {
        mean_x += x[i] / (double)count;
        mean_y += y[i] / (double)count;
        x_varies |= x[i] != x[0];
    }
    if (!x_varies)
        return (line_t){NAN, NAN, NAN};
    double xx = 0.0;
    double xy = 0.0;
    double yy = 0.0;
    for (size_t i = 0; i < count; i++) {
        xx += (x[i] - mean_x) * (x[i] - mean_x);
        xy += (x[i] - mean_x) * (y[i] - mean_y);
        yy += (y[i] - mean_y) * (y[i] - mean_y);
    }
    const double slope = ratio(xy, xx);
    return (line_t){slope, mean_y - slope * mean_x, ratio(xy * xy, xx * yy)};
}

double stats_t_95(size_t degrees)
{
    static const double first[] = {NAN, 12.706, 4.303, 3.182, 2.776, 2.571};
    if (degrees < G_N_ELEMENTS(first))
        return first[degrees];
    /* The Cornish-Fisher expansion, good to 0.05% from here on. */
    const double n = (double)degrees;
    return z_95 + 2.3723 / n + 2.8225 / (n * n) + 2.5558 / (n * n * n);
}

estimate_t stats_slope(line_t line, size_t count)
{
    if (count < 3)
        return (estimate_t){line.slope, NAN, NAN};
    const double unexplained = fmax(1.0 - line.r_squared, 0.0);
    const double half = stats_t_95(count - 2) * fabs(line.slope) *
                        sqrt(ratio(unexplained, line.r_squared * (double)(count - 2)));
    return (estimate_t){line.slope, line.slope - half, line.slope + half};
}
