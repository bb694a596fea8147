#include "analysis/studies/companion.h"

#include <math.h>

step_t *companion_timing(plan_t *plan, size_t subjects)
{
    const timing_t timing = {
        .rounds = config_size(plan->config, "companions", "rounds"),
        .limit_s =
            fmax(config_number(plan->config, "companions", "seconds"), 1e-9) * (double)subjects,
        .with_clock = true,
    };
    return plan_step(plan, (step_t){STEP_TIME, .timing = timing});
}

series_t companion_time_s(const measurement_t *measured)
{
    return measurement_series(measured, "cpu_s");
}

figure_t companion_time_ratio(const measurement_t *over, const measurement_t *under)
{
    return measurement_ratio(over, under, "cpu_s");
}

double companion_checksum(const measurement_t *measured)
{
    if (measurement_units(measured, "timed") != measurement_whole(measured, "timed"))
        return NAN;
    return json_get_number(measurement_output(measured, "timed"), "checksum");
}
