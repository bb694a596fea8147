#include "analysis/metrics/rounds.h"

#include "analysis/metrics/statistics.h"

json_t *rounds_parse(const char *text, GError **error)
{
    g_autoptr(json_t) output = json_parse(text, error);
    if (output &&
        (!json_is_array(json_at(output, "rounds")) || isnan(json_get_number(output, "checksum"))))
        return null_input(error, "it has no `rounds` and `checksum`, so the run did not finish; "
                                 "measure it again");
    return g_steal_pointer(&output);
}

double rounds_event(const json_t *output, const char *event)
{
    const json_t *const rounds = json_at(output, "rounds");
    g_autofree double *values = g_new(double, json_array_size(rounds));
    EACH (const json_t, round, rounds) {
        values[round_index] = json_get_number(round, "events", event, "value");
        if (!(values[round_index] >= 0.0))
            return NAN;
    }
    return stats_median(values, json_array_size(rounds)).value;
}

const char *rounds_problem(const json_t *output, const char *event)
{
    EACH (const json_t, round, json_at(output, "rounds")) {
        if (*json_get_text(round, "events", event, "problem"))
            return json_get_text(round, "events", event, "problem");
    }
    return "";
}
