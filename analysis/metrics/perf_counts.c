#include "analysis/metrics/perf_counts.h"

#include <math.h>
#include <string.h>

enum {
    RUN_LIMIT = 256,
    TERM_LIMIT = 256,
};

double perf_whole_count(const perf_stat_t *stat, const char *event)
{
    const perf_name_t wanted = perf_name_split(event);
    EACH (const perf_event_t, found, stat->events) {
        if (found->status == PERF_COUNTED &&
            strcmp(perf_name_split(found->name).event, wanted.event) == 0)
            return strcmp(found->unit, "msec") == 0 ? found->value / 1e3 : found->value;
    }
    return NAN;
}

/* Gives each term a "count" from the run that has its event. */
static void note_counts(const json_t *quantities, const perf_stat_t *stat)
{
    for (size_t quantity = 0; quantity < COUNT_HARDWARE_KINDS; quantity++) {
        const json_t *const terms = json_object_get(quantities, count_names[quantity]);
        for (size_t i = 0; i < MIN(json_array_size(terms), TERM_LIMIT); i++) {
            json_t *const term = json_array_get(terms, i);
            const double count = perf_whole_count(stat, json_get_text(term, "event"));
            if (!isnan(count))
                json_object_set_new(term, "count", json_real(count));
        }
    }
}

static double sum_terms(const json_t *terms)
{
    double sum = json_array_size(terms) ? 0.0 : NAN;
    for (size_t i = 0; i < json_array_size(terms); i++) {
        const json_t *const term = json_array_get(terms, i);
        sum += json_get_number(term, "weight") * json_get_number(term, "count");
    }
    return sum >= 0.0 && isfinite(sum) ? sum : NAN;
}

static bool load_run(const raw_t *raw, const char *name, const json_t *quantities, GError **error)
{
    g_autofree char *text = raw_text(raw, name, error);
    if (!text)
        return false;
    g_autoptr(arena_t) arena = arena_new();
    const perf_stat_t *const stat = perf_stat_parse(arena, text, NULL, error);
    if (!stat) {
        g_prefix_error(error, "%s: ", name);
        return false;
    }
    if (stat->events->len > TERM_LIMIT)
        return fail_input(error, "%s has more events than one run takes; collect again", name);
    note_counts(quantities, stat);
    return true;
}

char *perf_load(const raw_t *raw, const char *name, counts_t *counts, GError **error)
{
    g_autofree char *plan_name = g_strdup_printf(PERF_PLAN_FILE, name);
    g_autoptr(json_t) plan = raw_json(raw, plan_name, error);
    if (!plan)
        return NULL;
    const double runs = json_get_number(plan, "runs");
    if (!(runs >= 0.0 && runs <= RUN_LIMIT)) {
        set_input_error(error, "%s does not say how many runs perf made", plan_name);
        return NULL;
    }
    const json_t *const quantities = json_object_get(plan, "quantities");
    for (size_t run = 1; run <= (size_t)runs; run++) {
        g_autofree char *run_name = g_strdup_printf(PERF_RUN_FILE, name, run);
        if (!load_run(raw, run_name, quantities, error))
            return NULL;
    }
    *counts = counts_unknown();
    for (count_kind_t kind = 0; kind < COUNT_HARDWARE_KINDS; kind++)
        counts->value[kind] = sum_terms(json_object_get(quantities, count_names[kind]));
    return g_strcanon(g_strdup(json_get_text(plan, "family")), G_CSET_a_2_z G_CSET_DIGITS, '-');
}
