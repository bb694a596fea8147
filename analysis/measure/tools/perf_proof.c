/* Runs perf's events over the known routines, each event alone, and lets through those that pass.
 */
#include <math.h>
#include <unistd.h>

#include "analysis/measure/tools/perf_events.h"
#include "analysis/measure/tools/proof.h"

static double count_routine(const perf_t *perf, const char *event, routine_t routine)
{
    g_autoptr(GPtrArray) argv = proof_argv(routine);
    args_add(argv, ARGS("--region"));
    g_ptr_array_add(argv, NULL);
    const perf_job_t job = {.argv = (const char *const *)argv->pdata, .proof = "\"checksum\""};
    const char *const output = collector_scratch_path(perf->collector, "perf-proof.csv");
    unlink(output);
    g_autofree char *out = NULL;
    if (!perf_run(perf, &job, ARGS(event), output, &out, NULL))
        return NAN;
    g_autoptr(perf_stat_t) stat = perf_stat_read(output, NULL, NULL);
    return stat ? perf_whole_count(stat, event) : NAN;
}

static double remembered_count(perf_t *perf, const char *event, routine_t routine)
{
    g_autofree char *key = g_strdup_printf("%d %s", (int)routine, event);
    if (!json_object_get(perf->proved, key))
        json_object_set_new(perf->proved, key, json_measure(count_routine(perf, event, routine)));
    return json_get_number(perf->proved, key);
}

static readings_t read_terms(perf_t *perf, count_kind_t kind, const json_t *terms)
{
    readings_t readings = readings_unknown();
    for (routine_t routine = 0; routine < ROUTINES; routine++) {
        if (!proof_uses(kind, routine))
            continue;
        readings.count[routine] = 0.0;
        for (size_t i = 0; i < json_array_size(terms); i++) {
            const json_t *const term = json_array_get(terms, i);
            readings.count[routine] +=
                json_get_number(term, "weight") *
                remembered_count(perf, json_get_text(term, "event"), routine);
        }
    }
    return readings;
}

static proof_t prove(perf_t *perf, count_kind_t kind, const json_t *terms)
{
    const config_t *const config = collector_config(perf->collector);
    const readings_t readings = read_terms(perf, kind, terms);
    const count_kind_t partner = proof_partner(kind);
    g_autoptr(json_t) miss_terms = partner == COUNT_KINDS ? NULL : perf_terms(perf, partner);
    if (!miss_terms)
        return proof_of_event(config, kind, &readings);
    const readings_t misses = read_terms(perf, partner, miss_terms);
    return proof_of_rate(config, kind, &readings, &misses);
}

json_t *perf_terms(perf_t *perf, count_kind_t quantity)
{
    g_autoptr(json_t) terms = perf_candidates(perf, quantity);
    return terms && prove(perf, quantity, terms).passed ? g_steal_pointer(&terms) : NULL;
}

bool perf_can_count(perf_t *perf, count_set_t wanted)
{
    for (count_kind_t kind = 0; kind < COUNT_HARDWARE_KINDS; kind++) {
        if (!(wanted & COUNT_BIT(kind)))
            continue;
        g_autoptr(json_t) terms = perf_terms(perf, kind);
        if (!terms)
            return false;
    }
    return true;
}

char *perf_verdict(perf_t *perf, count_kind_t kind)
{
    g_autoptr(json_t) terms = perf_candidates(perf, kind);
    if (!terms)
        return NULL;
    const size_t others = json_array_size(terms) - 1;
    g_autofree char *more = g_strdup_printf(" with %zu more", others);
    return g_strdup_printf("%s: %s%s %s", count_names[kind],
                           json_get_text(json_array_get(terms, 0), "event"), others ? more : "",
                           prove(perf, kind, terms).text);
}

char *perf_lack(perf_t *perf, count_set_t kinds)
{
    GString *const text = g_string_new("this CPU has no usable event for the rest");
    for (count_kind_t kind = 0; kind < COUNT_HARDWARE_KINDS; kind++) {
        if (!(kinds & COUNT_BIT(kind)) || perf_can_count(perf, COUNT_BIT(kind)))
            continue;
        g_autofree char *verdict = perf_verdict(perf, kind);
        if (verdict)
            g_string_append_printf(text, "; %s", verdict);
    }
    g_string_append(text, "; `plab doctor` says more");
    return g_string_free(text, false);
}
