#include "analysis/metrics/rounds.h"

#include <math.h>

#include "analysis/metrics/statistics.h"

json_t *rounds_parse(const char *text, GError **error)
{
    g_autoptr(json_t) output = json_parse(text, error);
    if (!output)
        return NULL;
    if (!json_is_array(json_object_get(output, "rounds")) ||
        isnan(json_get_number(output, "checksum"))) {
        set_input_error(error, "it has no `rounds` and `checksum`, so the run did not finish; "
                               "measure it again");
        return NULL;
    }
    return g_steal_pointer(&output);
}

static const json_t *event_of(const json_t *round, const char *event)
{
    return json_object_get(json_object_get(round, "events"), event);
}

double rounds_event(const json_t *output, const char *event)
{
    const json_t *const rounds = json_object_get(output, "rounds");
    const size_t count = json_array_size(rounds);
    g_autofree double *values = g_new(double, count);
    for (size_t i = 0; i < count; i++) {
        values[i] = json_get_number(event_of(json_array_get(rounds, i), event), "value");
        if (!(values[i] >= 0.0))
            return NAN;
    }
    return stats_median(values, count).value;
}

const char *rounds_problem(const json_t *output, const char *event)
{
    const char *problem = "";
    size_t i;
    const json_t *round;
    json_array_foreach (json_object_get(output, "rounds"), i, round) {
        if (!*problem)
            problem = json_get_text(event_of(round, event), "problem");
    }
    return problem;
}
