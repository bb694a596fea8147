#include "analysis/report/method.h"

#include "analysis/metrics/formulas.h"

const char *phrase_figure(figure_t figure)
{
    if (figure_has_interval(figure))
        return phrase("%s (95%% interval %s to %s)", ROUNDED(figure.value), ROUNDED(figure.low),
                      ROUNDED(figure.high));
    return phrase("%s%s", ROUNDED(figure.value),
                  figure.rounds && !isnan(figure.value) ? " (too few rounds for an interval)" : "");
}

const char *phrase_remedy(const char *group)
{
    return phrase("measure again on an idle machine, or raise `rounds` under `[%s]`", group);
}

const char *phrase_compare(const char *one, const char *other, figure_t ratio, const char *group)
{
    if (ratio.rounds == 0)
        return phrase("%s took %s times as long as %s, in runs that give no interval.", one,
                      phrase_figure(ratio), other);
    if (figure_is_above(ratio, 1.0) || figure_is_below(ratio, 1.0))
        return phrase("%s takes %s times as long as %s.", one, phrase_figure(ratio), other);
    return phrase("%s could not be told from %s by time: their ratio is %s. To narrow it, %s.", one,
                  other, phrase_figure(ratio), phrase_remedy(group));
}

const char *phrase_rounds(size_t rounds)
{
    return rounds == 1 ? "from one run" : phrase("the median of %zu runs", rounds);
}

static const char *const count_words[COUNT_KINDS] = {
    [COUNT_INSTRUCTIONS] = "instructions",
    [COUNT_CYCLES] = "cycles",
    [COUNT_TASK_CLOCK_S] = "the task clock",
    [COUNT_MEM_OPS] = "loads and stores",
    [COUNT_BRANCHES] = "branches",
    [COUNT_UNCOND_BRANCHES] = "unconditional branches",
    [COUNT_BRANCH_MISSES] = "mispredictions",
    [COUNT_L1_ACCESSES] = "L1 accesses",
    [COUNT_L1_MISSES] = "L1 misses",
    [COUNT_L2_ACCESSES] = "L2 accesses",
    [COUNT_L2_MISSES] = "L2 misses",
    [COUNT_FP_INSTRUCTIONS] = "FP instructions",
    [COUNT_FLOPS] = "FLOPs",
};

static const char *const tools[] = {[ROUTE_PAPI] = "PAPI",
                                    [ROUTE_PERF] = "perf",
                                    [ROUTE_TRACER] = "the tracer",
                                    [ROUTE_CALLGRIND] = "callgrind"};

/* "cycles, FLOPs"; "" if the route has none. */
static const char *list_kinds(const measurement_t *measurement, route_t route)
{
    const char *list = "";
    for (count_kind_t kind = 0; kind < COUNT_KINDS; kind++) {
        if (!count_words[kind] || !measurement_wanted(measurement, kind) ||
            measurement_route(measurement, kind) != route)
            continue;
        list = phrase("%s%s%s", list, *list ? ", " : "", count_words[kind]);
        if (route == ROUTE_PAPI)
            list = phrase("%s (%s)", list, phrase_code(measurement_papi_event(measurement, kind)));
    }
    return list;
}

static void describe_cache(GString *text, const char *name, cache_geometry_t cache)
{
    g_string_append_printf(text, " The simulated %s has %s KiB in %zu ways, and no prefetcher.",
                           name, GROUPED((double)cache.bytes / 1024), cache.ways);
}

static void describe_models(GString *text, const measurement_t *measurement)
{
    const config_t *const config = measurement->raw->config;
    if (measurement_route(measurement, COUNT_L1_MISSES) == ROUTE_CALLGRIND)
        describe_cache(text, "L1", cache_geometry(config, "d1"));
    if (measurement_route(measurement, COUNT_L2_MISSES) == ROUTE_CALLGRIND)
        describe_cache(text, "L2", cache_geometry(config, "l2"));
    if (measurement_route(measurement, COUNT_BRANCH_MISSES) == ROUTE_CALLGRIND)
        g_string_append(text, " The simulated predictor is far simpler than a real core's.");
    if (measurement_route(measurement, COUNT_L1_MISSES) == ROUTE_PERF)
        g_string_append(text, " perf's cache events are of loads alone, and leave out the lines "
                              "that a prefetcher brought in time.");
}

void method_counts(section_t *section, const measurement_t *measurement)
{
    g_autoptr(GString) text = g_string_new(NULL);
    const char *problems = "";
    for (route_t route = 0; route < G_N_ELEMENTS(tools); route++) {
        const char *const list = list_kinds(measurement, route);
        const char *const problem = measured_problem(measurement->raw, route);
        if (*list)
            g_string_append_printf(text, " By %s: %s.", tools[route], list);
        if (*list && route == ROUTE_PERF)
            g_string_append_printf(
                text, " Its events, of the family %s, are of user mode, and none was multiplexed.",
                phrase_code(measurement->family));
        if (*problem)
            problems = phrase("%s Not by %s: %s.", problems, tools[route], phrase_message(problem));
    }
    if (measurement_route(measurement, COUNT_CYCLES) == ROUTE_CLOCK)
        g_string_append(
            text, " Estimated, as CPU time x the clock rate measured beside each run: cycles.");
    describe_models(text, measurement);
    if (text->len)
        section_text(section, "**How it was counted.**%s", text->str);

    const char *const unknown = list_kinds(measurement, ROUTE_NONE);
    if (*unknown)
        section_warning(section, "Unknown: %s.%s", unknown, problems);
    else if (*problems)
        section_text(section, "%s", problems + 1);
}

static void warn_sections(report_t *report, const char *study, const char *tag, const char *warning)
{
    EACH (section_t, section, report->sections) {
        if (!g_str_equal(section->study, study))
            continue;
        section_warning(section, "%s", warning);
        if (tag)
            section_headline(section, "**%s** %s", tag, section->headline ? section->headline : "");
    }
}

static bool has_trainer(const json_t *record)
{
    return json_at(record, "programs", "O3/" PACK_TRAINER) != NULL;
}

static bool is_outdated_by(const json_t *record, const json_t *other)
{
    json_t *const programs = json_object_get(record, "programs");
    /* A record with no hashes is older than any that has them, and so is its trainer. */
    if (!programs)
        return json_object_size(json_object_get(record, "workloads")) > 0 && has_trainer(other);
    if (!(json_get_number(other, "collected_us") > json_get_number(record, "collected_us")))
        return false;
    for (members_t hash = {.object = programs}; members_next(&hash);) {
        const json_t *const later = json_at(other, "programs", hash.key);
        if (later && !json_equal(later, hash.value))
            return true;
    }
    return false;
}

static bool is_stale(const json_t *record, const json_t *records)
{
    for (members_t other = {.object = records}; members_next(&other);) {
        if (is_outdated_by(record, other.value))
            return true;
    }
    return false;
}

/* The last -O is the one that counts. */
static const char *level_of(const char *flags)
{
    g_auto(GStrv) words = g_strsplit(flags, " ", -1);
    const char *level = "-O0";
    EACH (const char, word, words) {
        if (g_str_has_prefix(word, "-O"))
            level = phrase("%s", word);
    }
    return level;
}

static void check_levels(report_t *report, const json_t *record)
{
    for (size_t i = 0; i < LEVEL_COUNT && has_trainer(record); i++) {
        const char *const build = build_names[plain_builds[i]];
        const char *const level = level_of(json_get_text(record, "machine", "flags", build));
        const char *const alert =
            phrase("The build that this report calls -%s was compiled with %s.", build, level);
        if (!g_str_equal(level + 1, build) && !texts_contain(report->alerts, alert))
            report_alert(report, alert);
    }
}

/* Other programs may keep this share of the CPUs busy before they count as a disturbance. */
static const double tolerated_load = 0.25;
/* The kernel counts busy time in hundredths of a second, so a shorter timing cannot show it. */
static const double least_loaded_s = 0.5;
/* And a timed run may wait for its CPU for this share of its time. */
static const double tolerated_wait = 0.1;

static double median_reading(const json_t *timed, const char *reading)
{
    g_autoptr(GArray) values = json_numbers(json_at(timed, "rounds", reading));
    return stats_median((const double *)(void *)values->data, values->len).value;
}

/* The evidence that the machine was busy while a study was timed, as a clause; or NULL. */
static const char *find_disturbance(const raw_t *raw)
{
    const json_t *busiest = NULL;
    double timed_s = 0.0;
    double marked_s = 0.0;
    double waited_s = 0.0;
    for (members_t subject = {.object = json_at(raw->measured, "subjects")};
         members_next(&subject);) {
        const json_t *const timed = json_at(subject.value, "timed");
        const json_t *const load = json_object_get(timed, "load");
        const double elapsed_s = median_reading(timed, "elapsed_s");
        const double cpu_s = median_reading(timed, "cpu_s");
        const size_t rounds = json_array_size(json_at(timed, "rounds", "cpu_s"));
        if (rounds < 2 || isnan(elapsed_s + cpu_s))
            continue;
        timed_s += (double)rounds * elapsed_s;
        if (!(json_get_number(busiest, "others") >= json_get_number(load, "others")))
            busiest = load;
        /* Only a command has a user time, and it may sleep. Ours only wait for a CPU. */
        if (isnan(median_reading(timed, "user_s"))) {
            marked_s += elapsed_s;
            waited_s += elapsed_s - cpu_s;
        }
    }
    if (ratio(waited_s, marked_s) > tolerated_wait)
        return phrase("its runs waited for a CPU %.0f%% of the time", percent(waited_s, marked_s));
    const double others = json_get_number(busiest, "others");
    const double cpus = json_get_number(busiest, "cpus");
    if (timed_s >= least_loaded_s && others > tolerated_load * cpus)
        return phrase("other programs kept %.1f of its %.0f CPUs busy", others, cpus);
    return NULL;
}

void method_caveats(report_t *report, const raw_t *raw)
{
    if (json_is_false(json_object_get(raw->record, "could_pin")))
        warn_sections(report, raw->study, NULL,
                      "This machine does not let a program be pinned to one CPU, so timed runs may "
                      "have moved between them.");
    const char *const disturbance = find_disturbance(raw);
    if (!disturbance)
        return;
    warn_sections(report, raw->study, NULL,
                  phrase("The machine was busy while this study was timed: %s. Counts are not "
                         "affected, but times may be.",
                         disturbance));
    g_ptr_array_add(report->disturbed, (void *)report->study);
}

const char *method_busy_alert(arena_t *arena, const GPtrArray *studies, bool has_lab)
{
    g_autofree char *names = texts_join(studies, ", ", ", ");
    return arena_format(arena, METHOD_BUSY "%s. Close other programs, and measure them again%s.",
                        names, has_lab ? " (`plab measure` needs `--again`)" : "");
}

void method_compare_studies(report_t *report, json_t *records)
{
    g_autoptr(GString) stale = g_string_new(NULL);
    for (members_t study = {.object = records}; members_next(&study);) {
        check_levels(report, study.value);
        if (!is_stale(study.value, records))
            continue;
        list_append(stale, ",", "%s", study.key);
        warn_sections(report, study.key, "Stale.",
                      "This was measured on an earlier build of the programs than other studies in "
                      "this folder, so it may not describe the present code.");
    }
    if (report->disturbed->len)
        report_alert(report, method_busy_alert(report->arena, report->disturbed,
                                               json_at(records, "lab") != NULL));
    if (stale->len)
        report_alert(report, phrase("These studies are stale, having measured an earlier build "
                                    "than the rest: %s. Measure them again.",
                                    stale->str));
}
