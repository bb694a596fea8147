#include "analysis/metrics/measurement.h"

#include "analysis/metrics/counters.h"
#include "analysis/metrics/formulas.h"

typedef void *parser_t(arena_t *arena, char *text, GError **error);

static void *load(const raw_t *raw, const char *name, const char *ending, parser_t *parse)
{
    const char *const file = arena_format(raw->arena, "%s%s", name, ending);
    GError **const error = raw_error(raw);
    g_autofree char *text = raw_text(raw, file, error);
    if (!text)
        return NULL;
    void *const parsed = parse(raw->arena, text, error);
    return parsed ? parsed : null_at(error, "%s/raw/%s/%s: ", raw->results_dir, raw->study, file);
}

callgrind_t *callgrind_load(const raw_t *raw, const char *name)
{
    return load(raw, name, ".callgrind", (parser_t *)callgrind_parse);
}

gprof_t *gprof_load(const raw_t *raw, const char *name)
{
    return load(raw, name, ".gprof", (parser_t *)gprof_parse);
}

massif_t *massif_load(const raw_t *raw, const char *name)
{
    return load(raw, name, ".massif", (parser_t *)massif_parse);
}

memcheck_t *memcheck_load(const raw_t *raw, const char *name)
{
    return load(raw, name, ".memcheck.xml", (parser_t *)memcheck_parse);
}

#define SIMULATED_KINDS                                                                            \
    (COUNT_BIT(COUNT_BRANCH_MISSES) | COUNT_BIT(COUNT_L1_MISSES) | COUNTS_OF_L2 |                  \
     COUNT_BIT(COUNT_LL_MISSES) | COUNT_BIT(COUNT_LL_WRITE_BACKS) | COUNT_BIT(COUNT_PREDICTIONS))

double measurement_units(const measurement_t *measurement, const char *part)
{
    return json_get_number(measurement->entry, part, "units");
}

double measurement_whole(const measurement_t *measurement, const char *part)
{
    return json_get_number(measurement->entry, part, "whole");
}

const json_t *measurement_output(const measurement_t *measurement, const char *part)
{
    return json_at(measurement->entry, part, "output");
}

static double scale_of(const measurement_t *measurement, const char *part)
{
    return ratio(measurement_whole(measurement, part), measurement_units(measurement, part));
}

series_t measurement_series(const measurement_t *measurement, const char *reading)
{
    const json_t *const rounds = json_at(measurement->entry, "timed", "rounds", reading);
    const double scale = g_str_has_suffix(reading, "_s") ? scale_of(measurement, "timed") : 1.0;
    double *const values = ARENA_NEW(measurement->raw->arena, double, json_array_size(rounds) + 1);
    EACH (const json_t, round, rounds)
        values[round_index] = scale * json_as_number(round);
    return (series_t){values, json_array_size(rounds)};
}

const json_t *measurement_timed(const measurement_t *measurement, const char *name)
{
    return json_at(measurement->entry, "timed", name);
}

const char *measurement_problem(const measurement_t *measurement, const char *step)
{
    return json_string_value(json_at(measurement->entry, "failures", step));
}

const char *measurement_failure(const measurement_t *measurement)
{
    const char *const unbuilt = measurement_problem(measurement, "build");
    return unbuilt ? unbuilt : measurement_problem(measurement, "time");
}

figure_t measurement_ratio(const measurement_t *over, const measurement_t *under,
                           const char *reading)
{
    const series_t top = measurement_series(over, reading);
    const series_t bottom = measurement_series(under, reading);
    if (json_get_flag(over->entry, "timed", "is_unpaired"))
        return figure_alone(ratio(series_median(top).value, series_median(bottom).value));
    return series_ratio(top, bottom);
}

double measurement_clock_cycles(const measurement_t *measurement)
{
    const series_t cycles =
        series_product(measurement->raw, measurement_series(measurement, "cpu_s"),
                       measurement_series(measurement, "clock_hz"));
    return round(series_median(cycles).value);
}

source_t measurement_source(const measurement_t *measurement)
{
    const source_t known = counts_source(&measurement->counts);
    const source_t tried = measurement->has_hardware ? SOURCE_HARDWARE : SOURCE_COUNTED;
    return known ? known : tried;
}

bool measurement_wanted(const measurement_t *measurement, count_kind_t kind)
{
    return json_at(measurement->entry, "routes", count_names[kind]) != NULL;
}

route_t measurement_route(const measurement_t *measurement, count_kind_t kind)
{
    const char *const name = json_get_text(measurement->entry, "routes", count_names[kind]);
    route_t route = 0;
    while (route < ROUTE_NONE && strcmp(route_names[route], name) != 0)
        route++;
    return route;
}

const char *measurement_papi_event(const measurement_t *measurement, count_kind_t kind)
{
    return json_get_text(measurement->entry, "papi", "events", count_names[kind]);
}

const char *measured_problem(const raw_t *raw, route_t route)
{
    return json_get_text(raw->measured, "problems", route_names[route]);
}

bool measured_has(const raw_t *raw, const char *subject)
{
    return json_is_object(json_at(raw->measured, "subjects", subject));
}

const json_t *measured_notes(const raw_t *raw)
{
    return json_object_get(raw->measured, "notes");
}

/* The task clock is the kernel's, whichever tool reads it. */
static void set_hardware(measurement_t *measurement, const char *part, count_kind_t kind,
                         double value)
{
    if (isnan(value) || !isnan(measurement->hardware.value[kind]))
        return;
    const bool is_clock = kind == COUNT_TASK_CLOCK_S;
    const double scale = scale_of(measurement, part);
    counts_set(&measurement->hardware, kind,
               is_clock || scale == 1.0 ? scale * value : round(scale * value),
               is_clock ? SOURCE_TIMED : SOURCE_HARDWARE);
}

static void load_hardware(measurement_t *measurement)
{
    const json_t *const perf = json_at(measurement->entry, "perf");
    measurement->has_hardware = perf || json_at(measurement->entry, "papi");
    const counts_t by_perf =
        perf ? perf_load(measurement->raw, measurement->name, &measurement->family)
             : counts_unknown();
    for (count_kind_t kind = 0; kind < COUNT_HARDWARE_KINDS; kind++) {
        const char *const event = measurement_papi_event(measurement, kind);
        if (*event)
            set_hardware(measurement, "papi", kind,
                         rounds_event(measurement_output(measurement, "papi"), event) /
                             (kind == COUNT_TASK_CLOCK_S ? 1e9 : 1.0));
        set_hardware(measurement, "perf", kind, by_perf.value[kind]);
    }
}

static double traced_instructions(const measurement_t *measurement)
{
    return round(scale_of(measurement, "tracer") *
                 json_get_number(measurement->entry, "tracer", "instructions"));
}

static void load_simulated(measurement_t *measurement)
{
    const raw_t *const raw = measurement->raw;
    counts_set(&measurement->simulated, COUNT_INSTRUCTIONS, traced_instructions(measurement),
               SOURCE_COUNTED);
    if (json_at(measurement->entry, "callgrind"))
        measurement->callgrind = callgrind_load(raw, measurement->name);
    if (!measurement->callgrind)
        return;
    if (raw_has(raw, arena_format(raw->arena, "%s.objdump", measurement->name)))
        measurement->disassembly =
            load(raw, measurement->name, ".objdump", (parser_t *)objdump_parse);

    const counts_t counts = counts_of(measurement->callgrind, measurement->disassembly, NULL);
    const double scale = scale_of(measurement, "callgrind");
    for (count_kind_t kind = 0; kind < COUNT_KINDS; kind++)
        counts_set(&measurement->simulated, kind, round(scale * counts.value[kind]),
                   SIMULATED_KINDS & COUNT_BIT(kind) ? SOURCE_SIMULATED : SOURCE_COUNTED);
}

/* gprof prints seconds to two places, which at a fast rate is many samples. Shares are finer. */
static void refine_seconds(gprof_t *profile, double samples, double rate_hz)
{
    profile->sample_s = 1.0 / rate_hz;
    profile->total_s = 0.0;
    EACH (gprof_function_t, row, profile->functions) {
        row->self_s = isnan(row->self_pct) ? 0.0 : round(row->self_pct * samples / 100) / rate_hz;
        profile->total_s += row->self_s;
    }
}

static void load_profile(measurement_t *measurement)
{
    const json_t *const part = json_at(measurement->entry, "gprof");
    measurement->profiled_cpu_s = json_get_number(part, "cpu_s");
    measurement->gprof = part ? gprof_load(measurement->raw, measurement->name) : NULL;
    if (!measurement->gprof)
        return;
    if (json_get_number(part, "rate_hz") > 0.0)
        refine_seconds(measurement->gprof, json_get_number(part, "samples"),
                       json_get_number(part, "rate_hz"));
    EACH (gprof_function_t, row, measurement->gprof->functions)
        row->calls = json_get_flag(part, "calls_wrapped") ? NAN : row->calls;
}

static void choose_counts(measurement_t *measurement)
{
    for (count_kind_t kind = 0; kind < COUNT_KINDS; kind++) {
        const route_t route = measurement_route(measurement, kind);
        const counts_t *const from =
            route == ROUTE_CALLGRIND ? &measurement->simulated : &measurement->hardware;
        if (route == ROUTE_TRACER)
            counts_set(&measurement->counts, kind, traced_instructions(measurement),
                       SOURCE_COUNTED);
        else if (route == ROUTE_CLOCK)
            counts_set(&measurement->counts, kind, measurement_clock_cycles(measurement),
                       SOURCE_ESTIMATED);
        else if (route != ROUTE_NONE)
            counts_set(&measurement->counts, kind, from->value[kind], from->source[kind]);
    }
}

/* No study needs more. A student's notes could name one large subject thousands of times. */
enum { LOAD_LIMIT = 8 };

/* NULL if the study is damaged, by this or earlier. */
static const json_t *entry_to_load(const raw_t *raw, char *name)
{
    const guint loads = GPOINTER_TO_UINT(g_hash_table_lookup(raw->loads, name)) + 1;
    g_hash_table_insert(raw->loads, name, GUINT_TO_POINTER(loads));
    if (!measured_has(raw, name))
        set_input_error(raw_error(raw), "%s/raw/%s has no measurement of %s", raw->results_dir,
                        raw->study, name);
    if (loads > LOAD_LIMIT)
        set_input_error(raw_error(raw), "%s/raw/%s/" RAW_MEASURED " lists %s over %d times",
                        raw->results_dir, raw->study, name, LOAD_LIMIT);
    return *raw->damage ? NULL : json_at(raw->measured, "subjects", name);
}

const measurement_t *measurement_of(const raw_t *raw, const char *name_format, ...)
{
    va_list arguments;
    va_start(arguments, name_format);
    char *const name = arena_vformat(raw->arena, name_format, arguments);
    va_end(arguments);

    measurement_t *const measurement =
        ARENA_MAKE(raw->arena, measurement_t, raw, name, entry_to_load(raw, name), counts_unknown(),
                   counts_unknown(), counts_unknown(), .family = "");
    load_hardware(measurement);
    load_simulated(measurement);
    load_profile(measurement);
    choose_counts(measurement);
    return measurement;
}
