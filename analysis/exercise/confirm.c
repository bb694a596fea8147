/*
 * What an entry's times and counts are, once they are held against the baseline's. The driver is
 * the same for both, so whatever it seems to do more of is the entry's work, and is added.
 */
#include "analysis/exercise/standings.h"

/* ---- Counts ---- */

/* Outside what is scored, honest code moves the instructions a little: it prints other digits. */
static const double slack_instructions = 2000.0;
static const double slack_of_inside = 0.01; /* these two of the baseline's */
static const double slack_of_outside = 0.002;

/* A speedup is no count. Its row has the accesses, which a counted run needs for its miss rate. */
const score_t scores[SCORE_KINDS] = {
    [SCORE_SPEEDUP] = {"Speedup", SOURCE_TIMED, COUNT_L1_ACCESSES, {"Dr", "Dw"}},
    [SCORE_INSTRUCTIONS] = {"Instructions", SOURCE_COUNTED, COUNT_INSTRUCTIONS, {"Ir"}},
    [SCORE_L1_MISSES] = {"L1 misses", SOURCE_SIMULATED, COUNT_L1_MISSES, {"D1mr", "D1mw"}},
    [SCORE_LL_MISSES] = {"Last-level misses", SOURCE_SIMULATED, COUNT_LL_MISSES, {"DLmr", "DLmw"}},
    [SCORE_MISPREDICTIONS] = {"Mispredictions",
                              SOURCE_SIMULATED,
                              COUNT_BRANCH_MISSES,
                              {"Bcm", "Bim"}},
};

/* Named in `within`; or if nothing is, compiled from the student's file. */
static bool is_students(const standing_t *standing, const callgrind_function_t *function)
{
    /* The driver may have a file of the same name, in a folder of its own. */
    static pattern_t room = {.source = "^.*/" RACE_ROOM "\\d+/(\\./)?"};
    const json_t *const within = json_at(standing->heat->record, "functions");
    EACH (const json_t, item, within) {
        const char *const name = json_string_value(item);
        /* C++ has the parameters after the name. */
        if (name && g_str_has_prefix(function->name, name) &&
            strchr("(", function->name[strlen(name)]))
            return true;
    }
    g_autofree char *file = pattern_replace(&room, function->file, "");
    return json_array_size(within) == 0 &&
           g_str_equal(file, json_get_text(standing->record, "path"));
}

/* The calls that enter the student's functions, and not those that are made on their behalf. */
static GPtrArray *entering_calls(const standing_t *standing, const callgrind_t *profile)
{
    g_autoptr(GHashTable) own = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) reached = g_hash_table_new(NULL, NULL);
    EACH (callgrind_function_t, function, profile->functions) {
        if (is_students(standing, function)) {
            g_hash_table_add(own, function);
            g_hash_table_add(reached, function);
        }
    }
    for (bool grows = true; grows;) {
        grows = false;
        EACH (const callgrind_call_t, call, profile->calls) {
            if (g_hash_table_contains(reached, call->caller))
                grows |= g_hash_table_add(reached, (void *)call->callee);
        }
    }
    GPtrArray *const calls = arena_pointers(standing->raw->arena);
    EACH (callgrind_call_t, call, profile->calls) {
        if (g_hash_table_contains(own, call->callee) &&
            !g_hash_table_contains(reached, call->caller))
            g_ptr_array_add(calls, call);
    }
    return calls;
}

static double tally(const callgrind_t *profile, const double *cost, score_kind_t score)
{
    double sum = 0.0;
    EACH (const char, event, scores[score].events)
        sum += callgrind_cost(profile, cost, event);
    return sum;
}

/* All of a run but the dynamic loader, whose work depends on what the program links. */
static double whole_run(const callgrind_t *profile, score_kind_t score)
{
    static pattern_t loader = {.source = "^/(usr/)?lib[-\\w/]*/ld-[^/]*$"};
    double sum = tally(profile, profile->totals, score);
    EACH (const callgrind_function_t, function, profile->functions) {
        if (pattern_matches(&loader, function->object))
            sum -= tally(profile, function->self, score);
    }
    return sum;
}

/* Sets its `inside` and `outside`. False if a run is missing. */
static bool divide(const standing_t *standing, lap_t *lap)
{
    const raw_t *const raw = standing->raw;
    const bool is_in_region = json_get_flag(standing->heat->record, "is_in_region");
    const callgrind_t *const profile = lap->measured->callgrind;
    const callgrind_t *whole = profile;
    g_autofree char *name = g_strconcat(lap->subject, RACE_WHOLE_SUFFIX, NULL);
    if (is_in_region)
        whole = measured_has(raw, name) ? measurement_of(raw, "%s", name)->callgrind : NULL;
    if (!profile || !whole)
        return false;
    const GPtrArray *const calls = is_in_region ? NULL : entering_calls(standing, profile);
    for (score_kind_t score = 0; score < SCORE_KINDS; score++) {
        lap->inside[score] = is_in_region ? tally(profile, profile->totals, score) : 0.0;
        EACH (const callgrind_call_t, call, calls)
            lap->inside[score] += tally(profile, call->inclusive, score);
        lap->outside[score] = whole_run(whole, score) - lap->inside[score];
    }
    return true;
}

/* `usual` is the baseline's lap, which may be the same one. */
static void confirm_counts(standing_t *standing, lap_t *own, const lap_t *usual)
{
    /* A baseline with nothing to count has had its functions inlined, or misnamed. */
    own->is_divided = divide(standing, own) &&
                      (own == usual ? own->inside[SCORE_INSTRUCTIONS] != 0.0 : usual->is_divided);
    if (!own->is_divided)
        return;
    const double hidden = own->outside[SCORE_INSTRUCTIONS] - usual->outside[SCORE_INSTRUCTIONS];
    const bool is_hiding = hidden > slack_instructions +
                                        slack_of_inside * usual->inside[SCORE_INSTRUCTIONS] +
                                        slack_of_outside * usual->outside[SCORE_INSTRUCTIONS];
    standing->hidden_instructions += is_hiding ? hidden : 0.0;
    for (score_kind_t score = 0; score < SCORE_KINDS; score++) {
        const double added = is_hiding ? fmax(own->outside[score] - usual->outside[score], 0) : 0.0;
        counts_set(&own->counts, scores[score].kind, own->inside[score] + added,
                   score == SCORE_SPEEDUP ? SOURCE_COUNTED : scores[score].source);
    }
}

/* ---- Times ---- */

/*
 * Two clocks that an entry cannot reach. An entry's own time stands unless one of them shows that
 * its process took longer, beyond the driver's usual part, by so much a run and this share. CPU
 * time is steady on a busy machine; only the wall clock sees a child that nobody waits for.
 */
typedef struct {
    const char *reading;
    double slack_s;
    double slack_share;
    bool is_for_gains; /* a busy machine makes a longer run wait longer, so only doubt a gain */
} witness_t;

static const witness_t witnesses[] = {
    {"outside_cpu_s", 0.0003, 0.03, false},
    {"outside_s", 0.001, 0.25, true},
};

/* From a time of the whole work to that of one run. */
static double run_share(const lap_t *lap)
{
    return measurement_units(lap->measured, "timed") / measurement_whole(lap->measured, "timed");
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

/* Round by round: how long a run's process took around the racer's own time. */
static series_t around_s(const raw_t *raw, const lap_t *lap, const witness_t *witness)
{
    const series_t outside = measurement_series(lap->measured, witness->reading);
    return series_times(raw, series_less(raw, outside, lap->seconds), run_share(lap));
}

static void ask_witness(standing_t *standing, const witness_t *witness)
{
    const raw_t *const raw = standing->raw;
    const size_t count = standing->heat->case_count;
    series_t *const excesses = ARENA_NEW(raw->arena, series_t, count); /* over the baseline's */
    series_t excess = {0};
    double claimed_s = 0.0;
    double gained_s = 0.0;
    double slack_s = 0.0;
    EACH (const lap_t, own, FIRST_ROWS(standing->laps, count)) {
        const lap_t *const usual = &standing->heat->baseline->laps[own_index];
        if (own->seconds.count == 0 || usual->seconds.count == 0)
            continue;
        const double own_s = series_median(own->seconds).value;
        excesses[own_index] =
            series_less(raw, around_s(raw, own, witness), around_s(raw, usual, witness));
        excess = series_sum(raw, excess, excesses[own_index]);
        claimed_s += own_s * run_share(own);
        gained_s += series_median(usual->seconds).value - own_s;
        slack_s += witness->slack_s;
    }
    const figure_t more = series_median(excess);
    if (!figure_is_above(more, slack_s + witness->slack_share * claimed_s) ||
        (witness->is_for_gains && !(gained_s > 0.0)))
        return;
    standing->unconfirmed = fmax(standing->unconfirmed, 1.0) * (1.0 + more.value / claimed_s);
    EACH (lap_t, own, FIRST_ROWS(standing->laps, count)) {
        if (!excesses[own_index].values)
            continue;
        const series_t added = series_times(raw, excesses[own_index], 1.0 / run_share(own));
        own->seconds = series_greater(raw, series_sum(raw, own->seconds, added), own->seconds);
    }
}

/* A lap's time as the racer gives it. */
static series_t claimed_seconds(const standing_t *standing, const lap_t *own, const lap_t *usual)
{
    const raw_t *const raw = standing->raw;
    series_t seconds = measurement_series(own->measured, "own_s");
    /* A rival's own command may only have its CPU time. */
    if (seconds.count == 0 && standing->role == ROLE_RIVAL)
        seconds = measurement_series(own->measured, "cpu_s");
    if (standing->heat->idle) {
        const series_t start = measurement_series(standing->heat->idle, "cpu_s");
        const series_t whole = measurement_series(own->measured, "outside_cpu_s");
        /* Noise must not leave a very short run with no time at all. */
        seconds =
            series_greater(raw, series_less(raw, whole, start), series_times(raw, start, 0.01));
    }
    /* It was given fewer steps for being slow, and so short a run could not confirm a gain. */
    const bool was_slow = standing->role == ROLE_ENTRY && usual->measured &&
                          measurement_series(own->measured, "outside_s").count &&
                          run_share(own) < run_share(usual);
    return was_slow ? series_greater(raw, seconds, usual->seconds) : seconds;
}

void standing_confirm(standing_t *standing)
{
    const heat_t *const heat = standing->heat;
    EACH (lap_t, own, FIRST_ROWS(standing->laps, heat->case_count)) {
        if (!own->measured)
            continue;
        own->seconds = claimed_seconds(standing, own, &heat->baseline->laps[own_index]);
        if (!heat->is_counted)
            own->counts = own->measured->counts;
        else if (standing->role != ROLE_RIVAL)
            confirm_counts(standing, own, &heat->baseline->laps[own_index]);
    }
    EACH (const witness_t, witness, ROWS(witnesses)) {
        if (standing->role == ROLE_ENTRY)
            ask_witness(standing, witness);
    }
}
