/*
 * What an entry's times and counts are, once they are held against the baseline's. The driver is
 * the same for both, so whatever it seems to do more of is the entry's work, and is added.
 */
#include <math.h>
#include <string.h>

#include "analysis/exercise/race.h"
#include "common/text.h"

/*
 * Two clocks that an entry cannot reach. An entry's own time stands unless one of them shows that
 * its process took longer, beyond the driver's usual part, by so much a run and this share. CPU
 * time is steady on a busy machine; only the wall clock sees a child that nobody waits for.
 */
static const struct {
    const char *reading;
    double slack_s;
    double slack_share;
    bool is_for_gains; /* a busy machine makes a longer run wait longer, so only doubt a gain */
} witnesses[] = {
    {"outside_cpu_s", 0.0003, 0.03, false},
    {"outside_s", 0.001, 0.25, true},
};

/* Outside what is scored, honest code moves the instructions a little: it prints other digits. */
static const double slack_instructions = 2000.0;
static const double slack_of_inside = 0.01; /* these two of the baseline's */
static const double slack_of_outside = 0.002;

/* What a counted exercise knows of a run, and callgrind's events that add up to each. */
static const struct {
    count_kind_t kind;
    source_t source;
    const char *events[4];
} tallies[SCORE_KINDS] = {
    [SCORE_SPEEDUP] = {COUNT_L1_ACCESSES,
                       SOURCE_COUNTED,
                       {"Dr", "Dw"}}, /* no score: for the miss rate */
    [SCORE_INSTRUCTIONS] = {COUNT_INSTRUCTIONS, SOURCE_COUNTED, {"Ir"}},
    [SCORE_L1_MISSES] = {COUNT_L1_MISSES, SOURCE_SIMULATED, {"D1mr", "D1mw"}},
    [SCORE_LL_MISSES] = {COUNT_LL_MISSES, SOURCE_SIMULATED, {"DLmr", "DLmw"}},
    [SCORE_MISPREDICTIONS] = {COUNT_BRANCH_MISSES, SOURCE_SIMULATED, {"Bcm", "Bim"}},
};

double standing_score(const standing_t *standing, scope_t scope)
{
    const score_kind_t score = standing->heat->score;
    return score == SCORE_SPEEDUP ? standing_speedup(standing, scope, NULL).value
                                  : standing_counts(standing, scope).value[tallies[score].kind];
}

source_t heat_score_source(const heat_t *heat)
{
    return heat->score == SCORE_SPEEDUP ? SOURCE_TIMED : tallies[heat->score].source;
}

static bool is_students_file(const standing_t *standing, const char *file)
{
    /* The driver may have a file of the same name, in a folder of its own. */
    static pattern_t folder = {.source = "^.*/" RACE_ROOM "\\d+/(\\./)?"};
    g_autofree char *in_room = pattern_replace(&folder, file, "");
    return g_str_equal(in_room, json_get_text(standing->record, "path"));
}

/* Named in `within`; or if nothing is, compiled from the student's file. */
static bool is_students(const standing_t *standing, const callgrind_function_t *function)
{
    const json_t *const names = json_object_get(standing->heat->record, "functions");
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *const name = json_string_value(json_array_get(names, i));
        /* C++ has the parameters after the name. */
        if (name && g_str_has_prefix(function->name, name) &&
            strchr("(", function->name[strlen(name)]))
            return true;
    }
    return json_array_size(names) == 0 && is_students_file(standing, function->file);
}

/* The calls that enter the student's functions, and not those that are made on their behalf. */
static GPtrArray *entering_calls(const standing_t *standing, const callgrind_t *profile)
{
    g_autoptr(GHashTable) reached = g_hash_table_new(NULL, NULL);
    EACH (const callgrind_function_t, function, profile->functions) {
        if (is_students(standing, function))
            g_hash_table_add(reached, (void *)function);
    }
    GPtrArray *const calls = arena_pointers(standing->raw->arena);
    EACH (const callgrind_call_t, call, profile->calls) {
        if (g_hash_table_contains(reached, call->callee))
            g_ptr_array_add(calls, (void *)call);
    }
    for (guint before = 0; before != g_hash_table_size(reached);) {
        before = g_hash_table_size(reached);
        EACH (const callgrind_call_t, call, profile->calls) {
            if (g_hash_table_contains(reached, call->caller))
                g_hash_table_add(reached, (void *)call->callee);
        }
    }
    for (guint i = calls->len; i-- > 0;) {
        if (g_hash_table_contains(reached, ((const callgrind_call_t *)calls->pdata[i])->caller))
            g_ptr_array_remove_index_fast(calls, i);
    }
    return calls;
}

static double tally_of(const callgrind_t *profile, const double *cost, score_kind_t tally)
{
    double sum = 0.0;
    for (const char *const *event = tallies[tally].events; *event; event++)
        sum += callgrind_cost(profile, cost, *event);
    return sum;
}

/* All of a run but the dynamic loader, whose work depends on what the program links. */
static double whole_run(const callgrind_t *profile, score_kind_t tally)
{
    static pattern_t loader = {.source = "^/(usr/)?lib[-\\w/]*/ld-[^/]*$"};
    double sum = tally_of(profile, profile->totals, tally);
    EACH (const callgrind_function_t, function, profile->functions) {
        if (pattern_matches(&loader, function->object))
            sum -= tally_of(profile, function->self, tally);
    }
    return sum;
}

static bool divide(const standing_t *standing, size_t index, division_t *division)
{
    const measurement_t *const measured = standing->results[index].measured;
    const bool is_in_region = json_is_true(json_object_get(standing->heat->record, "is_in_region"));
    const measurement_t *const whole =
        is_in_region
            ? measurement_load(standing->raw, NULL, "e%zu-%s" RACE_WHOLE_SUFFIX, standing->index,
                               heat_label(standing->heat, heat_case(standing->heat, index)))
            : measured;
    if (!measured || !measured->callgrind || !whole || !whole->callgrind)
        return false;
    const callgrind_t *const profile = measured->callgrind;
    const GPtrArray *const calls = is_in_region ? NULL : entering_calls(standing, profile);
    for (score_kind_t tally = 0; tally < SCORE_KINDS; tally++) {
        double inside = is_in_region ? tally_of(profile, profile->totals, tally) : 0.0;
        EACH (const callgrind_call_t, call, calls)
            inside += tally_of(profile, call->inclusive, tally);
        division->inside[tally] = inside;
        division->outside[tally] = whole_run(whole->callgrind, tally) - inside;
    }
    return true;
}

void confirm_counts(standing_t *standing, size_t index)
{
    case_result_t *const result = &standing->results[index];
    const division_t *const usual = standing->heat->baseline->results[index].division;
    division_t *const own = ARENA_NEW(standing->raw->arena, division_t, 1);
    if (!divide(standing, index, own))
        return;
    /* A baseline with nothing to count has had its functions inlined, or misnamed. */
    if (standing->role == ROLE_BASELINE ? own->inside[SCORE_INSTRUCTIONS] == 0.0 : !usual)
        return;
    result->division = own;
    const double hidden =
        usual ? own->outside[SCORE_INSTRUCTIONS] - usual->outside[SCORE_INSTRUCTIONS] : 0.0;
    const bool is_hiding =
        usual && hidden > slack_instructions + slack_of_inside * usual->inside[SCORE_INSTRUCTIONS] +
                              slack_of_outside * usual->outside[SCORE_INSTRUCTIONS];
    standing->hidden_instructions += is_hiding ? hidden : 0.0;
    for (score_kind_t tally = 0; tally < SCORE_KINDS; tally++) {
        const double added =
            is_hiding ? fmax(own->outside[tally] - usual->outside[tally], 0.0) : 0.0;
        counts_set(&result->counts, tallies[tally].kind, own->inside[tally] + added,
                   tallies[tally].source);
    }
}

/* From a time of the whole work to that of one run. */
static double run_share(const case_result_t *result)
{
    return measurement_units(result->measured, "timed") /
           measurement_whole(result->measured, "timed");
}

static series_t series_less(const raw_t *raw, series_t one, series_t other)
{
    return series_sum(raw, one, series_times(raw, other, -1.0));
}

static series_t series_greater(const raw_t *raw, series_t one, series_t other)
{
    double *const values = ARENA_NEW(raw->arena, double, one.count + 1);
    for (size_t i = 0; i < one.count; i++)
        values[i] = fmax(one.values[i], i < other.count ? other.values[i] : NAN);
    return (series_t){values, one.count};
}

/* Round by round: how much longer its process took around its own time than the baseline's did. */
static series_t excess_s(const standing_t *standing, size_t index, const char *reading)
{
    const raw_t *const raw = standing->raw;
    series_t around[2];
    const case_result_t *const pair[] = {&standing->results[index],
                                         &standing->heat->baseline->results[index]};
    for (size_t i = 0; i < G_N_ELEMENTS(pair); i++) {
        const series_t outside = measurement_series(pair[i]->measured, reading);
        around[i] =
            series_times(raw, series_less(raw, outside, pair[i]->seconds), run_share(pair[i]));
    }
    return series_less(raw, around[0], around[1]);
}

static bool is_comparable(const standing_t *standing, size_t index)
{
    return standing->results[index].seconds.count &&
           standing->heat->baseline->results[index].seconds.count;
}

static void ask_witness(standing_t *standing, size_t witness)
{
    const raw_t *const raw = standing->raw;
    const char *const reading = witnesses[witness].reading;
    series_t excess = {0};
    double claimed_s = 0.0;
    double gained_s = 0.0;
    double slack_s = 0.0;
    for (size_t c = 0; c < standing->heat->case_count; c++) {
        const case_result_t *const own = &standing->results[c];
        if (!is_comparable(standing, c))
            continue;
        const double own_s = series_median(own->seconds).value;
        excess = series_sum(raw, excess, excess_s(standing, c, reading));
        claimed_s += own_s * run_share(own);
        gained_s += series_median(standing->heat->baseline->results[c].seconds).value - own_s;
        slack_s += witnesses[witness].slack_s;
    }
    const figure_t more = series_median(excess);
    if (!figure_is_above(more, slack_s + witnesses[witness].slack_share * claimed_s) ||
        (witnesses[witness].is_for_gains && !(gained_s > 0.0)))
        return;
    standing->unconfirmed = fmax(standing->unconfirmed, 1.0) * (1.0 + more.value / claimed_s);
    for (size_t c = 0; c < standing->heat->case_count; c++) {
        case_result_t *const own = &standing->results[c];
        if (!is_comparable(standing, c))
            continue;
        const series_t added =
            series_times(raw, excess_s(standing, c, reading), 1.0 / run_share(own));
        own->seconds = series_greater(raw, series_sum(raw, own->seconds, added), own->seconds);
    }
}

void confirm_times(standing_t *standing)
{
    for (size_t w = 0; w < G_N_ELEMENTS(witnesses); w++)
        ask_witness(standing, w);
}

series_t claimed_seconds(const standing_t *standing, size_t index, size_t heat_index)
{
    const raw_t *const raw = standing->raw;
    const case_result_t *const result = &standing->results[index];
    const case_result_t *const usual = &standing->heat->baseline->results[index];
    series_t seconds = case_reading(result, "own");
    /* A rival's own command may only have its CPU time. */
    if (seconds.count == 0 && standing->role == ROLE_RIVAL)
        seconds = case_reading(result, "cpu");
    const measurement_t *const idle = measurement_load(raw, NULL, RACE_IDLE_SUBJECT, heat_index);
    if (idle) {
        const series_t start = measurement_series(idle, "cpu_s");
        /* Noise must not leave a very short run with no time at all. */
        seconds = series_greater(raw, series_less(raw, case_reading(result, "outside_cpu"), start),
                                 series_times(raw, start, 0.01));
    }
    /* It was given fewer steps for being slow, and so short a run could not confirm a gain. */
    const bool was_slow = standing->role == ROLE_ENTRY && usual->measured &&
                          case_reading(result, "outside").count &&
                          run_share(result) < run_share(usual);
    return was_slow ? series_greater(raw, seconds, usual->seconds) : seconds;
}
