#include <math.h>

#include "analysis/metrics/formulas.h"

double ratio(double part, double whole)
{
    return whole > 0.0 ? part / whole : NAN;
}

double percent(double part, double whole)
{
    return 100.0 * ratio(part, whole);
}

double speedup(double before, double after)
{
    return ratio(before, after);
}

double error_pct(double value, double reference)
{
    return percent(value - reference, reference);
}

double model_bytes(double inputs, double outputs)
{
    return sizeof(double) * inputs * outputs;
}

double processed_bytes(double model_size_bytes, double training_inputs)
{
    return model_size_bytes * training_inputs;
}

double equation_cpi(double cycles, double instructions)
{
    return ratio(cycles, instructions);
}

double equation_time_s(double cycles, double cycle_time_s)
{
    return cycles * cycle_time_s;
}

double equation_speedup(double ic_speedup, double cpi_speedup)
{
    return ic_speedup * cpi_speedup;
}

double accuracy_pct(double projected_speedup, double actual_speedup)
{
    if (!(projected_speedup > 0.0 && actual_speedup > 0.0))
        return NAN;
    return percent(fmin(projected_speedup, actual_speedup),
                   fmax(projected_speedup, actual_speedup));
}

double relative_mn(double inputs, double outputs, double base_inputs, double base_outputs)
{
    return ratio(inputs * outputs, base_inputs * base_outputs);
}

double amdahl_speedup(double fraction, double factor)
{
    if (!(fraction >= 0.0 && fraction <= 1.0 && factor > 0.0))
        return NAN;
    const double time_left = (1.0 - fraction) + fraction / factor;
    return time_left > 0.0 ? 1.0 / time_left : INFINITY;
}

double amdahl_bound(double fraction)
{
    return amdahl_speedup(fraction, INFINITY);
}

double amdahl_serial_fraction(double speedup, double processors)
{
    if (!(speedup > 0.0 && processors > 1.0))
        return NAN;
    return (processors / speedup - 1.0) / (processors - 1.0);
}

double roofline_volume_bytes(double misses, double write_backs, double line_bytes)
{
    return (misses + write_backs) * line_bytes;
}

double roofline_bound(double intensity, double bytes_per_s, double peak_flops_per_s)
{
    const double fed = intensity * bytes_per_s;
    return fed >= 0.0 && peak_flops_per_s >= 0.0 ? fmin(fed, peak_flops_per_s) : NAN;
}

double roofline_ridge(double bytes_per_s, double peak_flops_per_s)
{
    return ratio(peak_flops_per_s, bytes_per_s);
}

double stream_flops(stream_loop_t loop, double elements, double repeats)
{
    return elements * (loop == STREAM_HOISTED ? repeats + 1.0 : 2.0 * repeats);
}

double stream_volume_bytes(stream_loop_t loop, double elements, double repeats)
{
    return 4.0 * sizeof(double) * elements * (loop == STREAM_OUTER ? repeats : 1.0);
}

double footprint_layer_bytes(double inputs, double outputs)
{
    return model_bytes(inputs, outputs) + (double)sizeof(double) * (2.0 * inputs + 5.0 * outputs);
}

double footprint_sample_bytes(double inputs, double samples)
{
    return samples * (inputs + 2.0);
}
