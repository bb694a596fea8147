#include <math.h>

#include "analysis/exercise/race.h"
#include "analysis/metrics/formulas.h"

const char *const race_role_names[RACE_MARK + 1] = {"baseline", "entry", "mark"};

const char *race_dataset(size_t workload)
{
    return workload == RACE_ALL ? "all" : workload_names[workload];
}

static bool is_part(size_t one, size_t workload)
{
    return workload == RACE_ALL || workload == one;
}

double race_samples(const race_entry_t *entry, size_t workload)
{
    double samples = entry->is_timed ? 0.0 : NAN;
    for (size_t w = 0; w < WORKLOAD_COUNT && entry->is_timed; w++)
        samples += is_part(w, workload) ? measurement_whole(entry->runs[w], "timed") : 0.0;
    return samples;
}

static series_t total_of(const race_t *race, const race_entry_t *entry, size_t workload,
                         const char *reading)
{
    series_t sum = {0};
    for (size_t w = 0; w < WORKLOAD_COUNT && entry->is_timed; w++) {
        if (is_part(w, workload))
            sum = series_sum(race->raw, sum, measurement_series(entry->runs[w], reading));
    }
    return sum;
}

series_t race_seconds(const race_t *race, const race_entry_t *entry, size_t workload, size_t phase)
{
    /* The tuned kernel runs in the trainer, which has no `own_s`; but it never sleeps. */
    const char *const whole = *json_get_text(entry->record, "path") ? "own" : "cpu";
    g_autofree char *reading =
        g_strconcat(phase == PHASE_COUNT ? whole : phase_names[phase], "_s", NULL);
    return total_of(race, entry, workload, reading);
}

figure_t race_speedup(const race_t *race, const race_entry_t *entry, size_t workload, size_t phase)
{
    if (!entry->is_timed)
        return figure_alone(NAN);
    return series_speedup(race_seconds(race, race->entries, workload, phase),
                          race_seconds(race, entry, workload, phase));
}

const char *race_verdict(const race_entry_t *entry, figure_t speedup)
{
    return speed_verdict_names[speed_verdict((speed_evidence_t){
        .has_failed = entry->verdict == SPEED_FAILED,
        .is_wrong = entry->verdict == SPEED_WRONG,
        .is_baseline = entry->role == RACE_BASELINE,
        .speedup = speedup,
    })];
}

figure_t race_share(const race_t *race, const race_entry_t *entry, size_t workload, size_t phase)
{
    series_t whole = total_of(race, entry, workload, "load_sample_s");
    for (size_t p = 0; p < PHASE_COUNT; p++)
        whole = series_sum(race->raw, whole, race_seconds(race, entry, workload, p));
    return series_ratio(race_seconds(race, entry, workload, phase), whole);
}

static counts_t counts_over(const race_entry_t *entry, size_t workload)
{
    if (!entry->is_timed)
        return counts_unknown();
    counts_t sum = entry->runs[workload == RACE_ALL ? 0 : workload]->counts;
    for (size_t w = 1; w < WORKLOAD_COUNT && workload == RACE_ALL; w++)
        counts_add(&sum, &entry->runs[w]->counts);
    return sum;
}

race_split_t race_split(const race_t *race, const race_entry_t *entry, size_t workload)
{
    const counts_t before = counts_over(race->entries, workload);
    const counts_t after = counts_over(entry, workload);
    race_split_t split = {
        .ic_speedup = speedup(before.instructions, after.instructions),
        .instructions = ratio(after.instructions, race_samples(entry, workload)),
        .l1_misses = ratio(after.l1_misses, race_samples(entry, workload)),
        .l1_miss_pct = percent(after.l1_misses, after.accesses),
        .cpi = equation_cpi(after.cycles, after.instructions),
    };
    /* Without counters the two ran at one clock rate, so CPI is what instructions leave. */
    if (before.source[COUNT_CYCLES] & after.source[COUNT_CYCLES] & SOURCE_HARDWARE)
        split.cpi_speedup = speedup(equation_cpi(before.cycles, before.instructions), split.cpi);
    else
        split.cpi_speedup =
            ratio(race_speedup(race, entry, workload, PHASE_COUNT).value, split.ic_speedup);
    if (!isnan(split.instructions))
        split.source = after.source[COUNT_INSTRUCTIONS] | after.source[COUNT_CYCLES];
    if (!isnan(split.l1_miss_pct))
        split.source |= after.source[COUNT_L1_MISSES];
    return split;
}

static void screen_free(void *screen)
{
    g_string_free(screen, true);
}

static void record_free(void *record)
{
    json_decref(record);
}

static bool is_wrong(const json_t *stop)
{
    return json_object_get(json_object_get(stop, "said"), "array") ||
           g_str_equal(json_get_text(stop, "stage"), "asan");
}

static bool load_entry(race_t *race, race_entry_t *entry, GError **error)
{
    const json_t *const record = entry->record;
    entry->name = json_get_text(record, "name");
    entry->role = RACE_ENTRY;
    if (entry->index == 0)
        entry->role = RACE_BASELINE;
    else if (g_str_equal(json_get_text(record, "role"), race_role_names[RACE_MARK]))
        entry->role = RACE_MARK;
    race->entered += entry->role == RACE_ENTRY;
    entry->stop = json_object_get(record, "stop");
    entry->screen = raw_keep(race->raw, g_string_new(NULL), screen_free);

    /* Nothing is timed when every entry is out. */
    entry->is_timed = !entry->stop && json_object_get(race->raw->measured, "subjects");
    for (size_t w = 0; w < WORKLOAD_COUNT && entry->is_timed; w++) {
        entry->runs[w] =
            measurement_load(race->raw, error, "e%zu-%s", entry->index, workload_names[w]);
        if (!entry->runs[w])
            return false;
        entry->failure = measurement_failure(entry->runs[w]);
        entry->is_timed = !entry->failure;
    }
    entry->speedup = race_speedup(race, entry, RACE_ALL, PHASE_COUNT);
    entry->verdict = speed_verdict((speed_evidence_t){
        .has_failed = entry->failure || (entry->stop && !is_wrong(entry->stop)),
        .is_wrong = is_wrong(entry->stop),
        .is_baseline = entry->role == RACE_BASELINE,
        .speedup = entry->speedup,
    });
    return true;
}

static double standing(const race_entry_t *entry)
{
    return entry->role == RACE_ENTRY && entry->speedup.value > 0.0 ? entry->speedup.value : 0.0;
}

static int compare_entries(const void *a, const void *b)
{
    const race_entry_t *const left = a;
    const race_entry_t *const right = b;
    if (left->role != right->role)
        return left->role < right->role ? -1 : 1;
    if (standing(left) != standing(right))
        return standing(left) > standing(right) ? -1 : 1;
    return (left->index > right->index) - (left->index < right->index);
}

bool race_load(race_t *race, GError **error)
{
    json_t *const record = raw_json(race->raw, RACE_RECORD, error);
    if (!record)
        return false;
    raw_keep(race->raw, record, record_free);
    const json_t *const entries = json_object_get(record, "entries");
    race->count = json_array_size(entries);
    if (race->count == 0 || race->count > 2 * (size_t)RACE_ENTRY_LIMIT)
        return fail_input(error, "raw/race/" RACE_RECORD " has no entries, or too many");
    race->entries = raw_keep(race->raw, g_new0(race_entry_t, race->count), g_free);
    for (size_t i = 0; i < race->count; i++) {
        race->entries[i] = (race_entry_t){.index = i, .record = json_array_get(entries, i)};
        if (!load_entry(race, &race->entries[i], error))
            return false;
    }
    qsort(race->entries, race->count, sizeof *race->entries, compare_entries);
    for (size_t i = 1; i < race->count && standing(&race->entries[i]) > 0.0; i++)
        race->entries[i].rank = i;
    return true;
}
