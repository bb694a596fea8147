/* Loads a race, and works out each entry's points and its rank. */
#include "analysis/exercise/race.h"

#include <math.h>
#include <string.h>

#include "analysis/core/process.h"
#include "analysis/metrics/upgrade.h"

enum {
    CASE_LIMIT = 200,
    PHASE_LIMIT = 16,
    AWARD_LIMIT = 5000,
    ATTEMPT_LIMIT = 200,
};

const char *const race_role_names[ROLE_KINDS] = {"baseline", "entry", "mark"};
const char *const race_stage_names[STAGE_KINDS] = {"reading", "building", "checking",
                                                   "asan",    "timing",   "counting"};

scope_t heat_case(const heat_t *heat, size_t index)
{
    if (index >= heat->case_count)
        return SCOPE_ALL;
    return (scope_t){(int)(index / heat->size_count), (int)(index % heat->size_count)};
}

static bool is_in(const heat_t *heat, size_t index, scope_t scope)
{
    const scope_t one = heat_case(heat, index);
    return (scope.variant < 0 || scope.variant == one.variant) &&
           (scope.size < 0 || scope.size == one.size);
}

static const char *case_name(const heat_t *heat, size_t index)
{
    return json_get_text(json_array_get(json_object_get(heat->record, "cases"), index), "name");
}

const char *heat_variant(const heat_t *heat, int variant)
{
    const char *const name = json_string_value(
        json_array_get(json_object_get(heat->record, "variants"), (size_t)variant));
    return name ? name : "";
}

const char *heat_label(const heat_t *heat, scope_t scope)
{
    if (scope.variant >= 0 && scope.size >= 0)
        return case_name(heat, (size_t)scope.variant * heat->size_count + (size_t)scope.size);
    return *heat_variant(heat, scope.variant) ? heat_variant(heat, scope.variant) : "all";
}

const json_t *standing_stop(const standing_t *standing, scope_t scope)
{
    for (size_t v = 0; v < standing->heat->variant_count; v++) {
        if (standing->stops[v] && (scope.variant < 0 || (size_t)scope.variant == v))
            return standing->stops[v];
    }
    return NULL;
}

bool stop_is_wrong(const json_t *stop)
{
    const json_t *const said = json_object_get(stop, "said");
    return json_object_get(said, "element") || json_object_get(said, "wrong") ||
           g_str_equal(json_get_text(stop, "stage"), race_stage_names[STAGE_ASAN]);
}

series_t case_reading(const case_result_t *result, const char *name)
{
    g_autofree char *reading = g_strconcat(name, "_s", NULL);
    return result->measured ? measurement_series(result->measured, reading) : (series_t){0};
}

series_t standing_seconds(const standing_t *standing, scope_t scope, const char *phase)
{
    series_t sum = {0};
    for (size_t c = 0; c < standing->heat->case_count && !standing_stop(standing, scope); c++) {
        const case_result_t *const result = &standing->results[c];
        if (!is_in(standing->heat, c, scope))
            continue;
        const series_t one = phase ? case_reading(result, phase) : result->seconds;
        /* Phases are by the entry's own clock alone. */
        if (one.count == 0 || (phase && standing->unconfirmed > 0.0))
            return (series_t){0};
        sum = series_sum(standing->raw, sum, one);
    }
    return sum;
}

figure_t standing_speedup(const standing_t *standing, scope_t scope, const char *phase)
{
    const series_t own = standing_seconds(standing, scope, phase);
    return own.count ? series_speedup(standing_seconds(standing->heat->baseline, scope, phase), own)
                     : figure_alone(NAN);
}

figure_t standing_share(const standing_t *standing, scope_t scope, const char *phase)
{
    series_t whole = standing_seconds(standing, scope, "other");
    EACH (const char, name, standing->heat->phases)
        whole = series_sum(standing->raw, whole, standing_seconds(standing, scope, name));
    return series_ratio(standing_seconds(standing, scope, phase), whole);
}

double standing_steps(const standing_t *standing, scope_t scope)
{
    double steps = 0.0;
    for (size_t c = 0; c < standing->heat->case_count; c++) {
        const measurement_t *const measured = standing->results[c].measured;
        if (is_in(standing->heat, c, scope))
            steps += measured ? fmax(measurement_whole(measured, "timed"), 1.0) : NAN;
    }
    return steps;
}

speed_verdict_t standing_speed(const standing_t *standing, scope_t scope, const char *phase)
{
    const json_t *const stop = standing_stop(standing, scope);
    return speed_verdict((speed_evidence_t){.has_failed = stop && !stop_is_wrong(stop),
                                            .is_wrong = stop_is_wrong(stop),
                                            .is_baseline = standing->role == ROLE_BASELINE,
                                            .speedup = standing_speedup(standing, scope, phase)});
}

const char *standing_verdict(const standing_t *standing, scope_t scope)
{
    const speed_verdict_t speed = standing_speed(standing, scope, NULL);
    const bool is_counted = standing->heat->score != SCORE_SPEEDUP && standing->role == ROLE_ENTRY;
    return is_counted && speed_verdict_is_timed(speed) ? "right" : speed_verdict_names[speed];
}

counts_t standing_counts(const standing_t *standing, scope_t scope)
{
    counts_t sum = counts_unknown();
    bool is_first = true;
    for (size_t c = 0; c < standing->heat->case_count && !standing_stop(standing, scope); c++) {
        if (!is_in(standing->heat, c, scope))
            continue;
        if (is_first)
            sum = standing->results[c].counts;
        else
            counts_add(&sum, &standing->results[c].counts);
        is_first = false;
    }
    return sum;
}

/* The engine's reason becomes a stop like the others, unless the referee has recorded a better. */
static void note_failure(standing_t *standing, size_t index, race_stage_t stage,
                         const char *failure)
{
    const json_t **const stop = &standing->stops[index / standing->heat->size_count];
    if (failure && !*stop)
        *stop = json_keep(standing->raw->arena,
                          json_pack("{s:s, s:o, s:o}", "stage", race_stage_names[stage], "case",
                                    json_text(case_name(standing->heat, index)), "message",
                                    json_text(failure)));
}

static bool load_case(standing_t *standing, size_t index, size_t heat_index, GError **error)
{
    const heat_t *const heat = standing->heat;
    case_result_t *const result = &standing->results[index];
    result->counts = counts_unknown();
    g_autofree char *name = g_strdup_printf("e%zu-%s", standing->index, case_name(heat, index));
    if (standing->stops[index / heat->size_count] || !measured_has(standing->raw, name))
        return true;
    result->measured = measurement_load(standing->raw, error, "%s", name);
    if (!result->measured)
        return false;
    note_failure(standing, index, STAGE_TIMING, measurement_failure(result->measured));
    result->seconds = claimed_seconds(standing, index, heat_index);
    if (heat->score == SCORE_SPEEDUP) {
        result->counts = result->measured->counts;
    } else if (standing->role != ROLE_RIVAL) {
        const json_t *const subjects = json_object_get(standing->raw->measured, "subjects");
        g_autofree char *whole = g_strconcat(name, RACE_WHOLE_SUFFIX, NULL);
        const json_t *const failures =
            json_object_get(json_object_get(subjects, whole), "failures");
        note_failure(standing, index, STAGE_COUNTING,
                     measurement_problem(result->measured, "counts"));
        note_failure(standing, index, STAGE_COUNTING,
                     json_string_value(json_object_get(failures, "counts")));
        confirm_counts(standing, index);
    }
    return true;
}

/* From 0 to 1. A speedup earns nothing while it may be none. */
static double share_earned(const standing_t *standing, const earning_t *earning)
{
    const award_t *const award = &earning->award;
    const bool is_speedup = standing->heat->score == SCORE_SPEEDUP;
    if (standing_stop(standing, earning->scope))
        return 0.0;
    if (award->kind == AWARD_RIGHT)
        return 1.0;
    if (isnan(earning->score + award->from))
        return NAN;
    if (is_speedup && standing_speed(standing, earning->scope, NULL) != SPEED_FASTER)
        return 0.0;
    if (award->kind == AWARD_SLIDING)
        return CLAMP((earning->score - award->from) / (award->to - award->from), 0.0, 1.0);
    const bool is_met = award->kind == AWARD_BETWEEN
                            ? award->from <= earning->score && earning->score <= award->to
                        : is_speedup ? earning->score >= award->from
                                     : earning->score <= award->from;
    return is_met ? 1.0 : 0.0;
}

/* A whole number of the record, from `least` to below `end`; `least` if it is anything else. */
static int place_of(const json_t *object, const char *key, int least, size_t end)
{
    const double place = json_get_number(object, key);
    return place >= least && place < (double)end ? (int)place : least;
}

static const GArray *earnings_of(const standing_t *standing)
{
    const heat_t *const heat = standing->heat;
    GArray *const earnings = arena_array(standing->raw->arena, sizeof(earning_t));
    const json_t *const awards = json_object_get(heat->record, "awards");
    for (size_t i = 0; i < MIN(json_array_size(awards), AWARD_LIMIT); i++) {
        const json_t *const award = json_array_get(awards, i);
        earning_t earning = {.scope = {place_of(award, "variant", 0, heat->variant_count),
                                       place_of(award, "size", -1, heat->size_count)}};
        const double unit = json_is_true(json_object_get(award, "is_percent"))
                                ? standing_score(heat->baseline, earning.scope) / 100.0
                                : 1.0;
        earning.award = (award_t){(award_kind_t)place_of(award, "kind", 0, AWARD_KINDS),
                                  json_get_number(award, "points"),
                                  .from = unit * json_get_number(award, "from"),
                                  .to = unit * json_get_number(award, "to")};
        earning.score = standing_score(standing, earning.scope);
        /* To a hundredth of a point, but never rounded up to all of them. */
        const double share = share_earned(standing, &earning);
        const double points = earning.award.points;
        earning.earned = share == 1.0 ? points : floor(100.0 * share * points + 1e-9) / 100.0;
        g_array_append_val(earnings, earning);
    }
    return earnings;
}

/* The baseline's readings NAME_s that are not one of the usual. */
static void find_phases(heat_t *heat, arena_t *arena)
{
    const measurement_t *const measured = heat->baseline->results->measured;
    const char *name;
    json_t *seconds;
    json_object_foreach (
        json_object_get(measured ? measurement_output(measured, "timed") : NULL, "region"), name,
        seconds) {
        if (g_str_has_suffix(name, "_s") && heat->phases->len < PHASE_LIMIT &&
            !g_strv_contains(
                ARGS("elapsed_s", "cpu_s", "own_s", "other_s", "outside_s", "outside_cpu_s"), name))
            g_ptr_array_add(heat->phases, arena_take(arena, g_strndup(name, strlen(name) - 2)));
    }
}

static bool load_standing(const raw_t *raw, const GPtrArray *heats, const json_t *record,
                          size_t index, GError **error)
{
    const size_t heat_index = (size_t)place_of(record, "heat", 0, heats->len);
    heat_t *const heat = heats->pdata[heat_index];
    standing_t *const standing = ARENA_NEW(raw->arena, standing_t, 1);
    const bool is_rival = g_str_equal(json_get_text(record, "role"), race_role_names[ROLE_RIVAL]);
    *standing = (standing_t){raw,
                             heat,
                             index,
                             record,
                             json_get_text(record, "name"),
                             !heat->baseline ? ROLE_BASELINE
                             : is_rival      ? ROLE_RIVAL
                                             : ROLE_ENTRY,
                             ARENA_NEW(raw->arena, const json_t *, heat->variant_count),
                             ARENA_NEW(raw->arena, case_result_t, heat->case_count),
                             .unconfirmed = NAN};
    heat->baseline = heat->baseline ? heat->baseline : standing;
    heat->entered += standing->role == ROLE_ENTRY;
    heat->is_crowded |= heat->entered > 1 || *json_get_text(record, "student");
    g_ptr_array_add(heat->standings, standing);
    for (size_t v = 0; v < heat->variant_count; v++)
        standing->stops[v] =
            json_object_get(json_object_get(record, "stops"), number_exact((double)v).text);
    for (size_t c = 0; c < heat->case_count; c++) {
        if (!load_case(standing, c, heat_index, error))
            return false;
    }
    if (standing->role == ROLE_ENTRY)
        confirm_times(standing);
    standing->score = standing_score(standing, SCOPE_ALL);
    standing->earnings = earnings_of(standing);
    EACH (const earning_t, earning, standing->earnings) {
        standing->points += earning->earned;
        standing->max_points += earning->award.points;
    }
    return true;
}

static bool is_ranked(const standing_t *standing)
{
    bool has_right_variant = false;
    for (size_t v = 0; v < standing->heat->variant_count; v++)
        has_right_variant |= !standing->stops[v];
    return standing->role == ROLE_ENTRY && has_right_variant;
}

/* By score alone if that is one speedup; otherwise by points first. */
static int compare_standings(const void *a, const void *b)
{
    const standing_t *const pair[] = {*(const standing_t *const *)a, *(const standing_t *const *)b};
    double keys[2][5];
    for (size_t i = 0; i < 2; i++) {
        const standing_t *const one = pair[i];
        const bool is_speedup = one->heat->score == SCORE_SPEEDUP;
        const double score = is_ranked(one) ? one->score : NAN;
        keys[i][0] = one->role;
        keys[i][1] = is_ranked(one) ? 0.0 : 1.0;
        keys[i][2] = is_speedup && one->heat->variant_count == 1 ? 0.0 : -fmax(one->points, 0.0);
        keys[i][3] = isnan(score) ? INFINITY : is_speedup ? -score : score;
        keys[i][4] = (double)one->index;
    }
    size_t k = pair[0]->role == ROLE_RIVAL && pair[1]->role == ROLE_RIVAL ? 4 : 0;
    while (k < 4 && keys[0][k] == keys[1][k])
        k++;
    return (keys[0][k] > keys[1][k]) - (keys[0][k] < keys[1][k]);
}

static heat_t *load_heat(const raw_t *raw, const json_t *record)
{
    heat_t *const heat = ARENA_NEW(raw->arena, heat_t, 1);
    *heat = (heat_t){record,
                     json_get_text(record, "exercise"),
                     .variant_count = MAX(json_array_size(json_object_get(record, "variants")), 1),
                     .case_count = json_array_size(json_object_get(record, "cases")),
                     .phases = arena_pointers(raw->arena),
                     .standings = arena_pointers(raw->arena)};
    heat->size_count = heat->case_count / heat->variant_count;
    for (score_kind_t kind = 0; kind < SCORE_KINDS; kind++) {
        if (g_str_equal(json_get_text(record, "score"), score_names[kind]))
            heat->score = kind;
    }
    const bool is_sound = heat->size_count > 0 && heat->case_count <= CASE_LIMIT &&
                          heat->case_count % heat->variant_count == 0;
    return is_sound ? heat : NULL;
}

const GPtrArray *heats_load(const raw_t *raw, GError **error)
{
    const json_t *const records = json_object_get(measured_notes(raw), "heats");
    const json_t *const entries = json_object_get(measured_notes(raw), "entries");
    GPtrArray *const heats = arena_pointers(raw->arena);
    bool is_sound = json_array_size(records) > 0 &&
                    json_array_size(entries) <= RACE_TIMED_LIMIT + RACE_CASE_LIMIT;
    for (size_t i = 0; i < json_array_size(records) && is_sound; i++) {
        g_ptr_array_add(heats, load_heat(raw, json_array_get(records, i)));
        is_sound = heats->pdata[i] != NULL;
    }
    for (size_t i = 0; i < json_array_size(entries) && is_sound; i++) {
        if (!load_standing(raw, heats, json_array_get(entries, i), i, error))
            return NULL;
    }
    EACH (heat_t, heat, heats) {
        is_sound = is_sound && heat->baseline;
        if (!is_sound)
            break;
        find_phases(heat, raw->arena);
        heat->is_timed = standing_seconds(heat->baseline, SCOPE_ALL, NULL).count > 0;
        g_ptr_array_sort(heat->standings, compare_standings);
        EACH (standing_t, standing, heat->standings)
            standing->rank = is_ranked(standing) ? standing_index : 0;
    }
    if (!is_sound)
        set_input_error(error, "raw/race does not say what was raced, or holds too many entries");
    return is_sound ? heats : NULL;
}

json_t *race_attempts(const char *results_dir)
{
    g_autoptr(raw_t) raw = raw_open(results_dir, "race", NULL);
    const json_t *const notes = raw && raw_upgrade(raw, NULL) ? measured_notes(raw) : NULL;
    const json_t *const earlier = json_object_get(notes, "attempts");
    json_t *const attempts = json_is_array(earlier) ? json_deep_copy(earlier) : json_array();
    const GPtrArray *const heats =
        json_array_size(json_object_get(notes, "entries")) < ATTEMPT_LIMIT / 10 && notes
            ? heats_load(raw, NULL)
            : NULL;
    EACH (const heat_t, heat, heats) {
        EACH (const standing_t, standing, heat->standings) {
            if (standing->role != ROLE_ENTRY || *json_get_text(standing->record, "student"))
                continue;
            json_array_append_new(
                attempts,
                json_pack("{s:o, s:o, s:o, s:s, s:o, s:o}", "time",
                          json_text(json_get_text(raw->record, "collected")), "exercise",
                          json_text(heat->exercise), "entry", json_text(standing->name), "verdict",
                          standing_verdict(standing, SCOPE_ALL), "score",
                          json_measure(standing->score), "points", json_measure(standing->points)));
        }
    }
    while (json_array_size(attempts) > ATTEMPT_LIMIT)
        json_array_remove(attempts, 0);
    return attempts;
}
