/* Loads a race, and works out each entry's results, its points and its rank. */
#include "analysis/exercise/standings.h"

#include "analysis/formats/outputs.h"
#include "analysis/metrics/upgrade.h"

enum {
    CASE_LIMIT = 200,
    PHASE_LIMIT = 16,
    AWARD_LIMIT = 5000,
    ATTEMPT_LIMIT = 200,
};

/* The place of a name in a list; `otherwise` if it is not there. */
static unsigned place_in(const char *const *names, const char *name, unsigned otherwise)
{
    EACH (const char, each, names) {
        if (g_str_equal(each, name))
            return each_index;
    }
    return otherwise;
}

/* A whole number of the record, from `least` to below `end`; `least` if it is anything else. */
static int place_of(const json_t *object, const char *key, int least, size_t end)
{
    const double place = json_get_number(object, key);
    return place >= least && place < (double)end ? (int)place : least;
}

stop_t stop_read(const json_t *record)
{
    const race_stage_t stage =
        place_in(race_stage_names, json_get_text(record, "stage"), STAGE_CHECKING);
    return (stop_t){
        .is_out = record != NULL,
        .is_wrong = stage == STAGE_ASAN || output_is_wrong(json_at(record, "said")),
        .stage = stage,
        .where = json_get_text(record, "case"),
        .message = json_get_text(record, "message"),
        .timed_out = json_get_flag(record, "timed_out"),
        .signal = json_get_text(record, "signal"),
        .exit_status = json_get_number(record, "exit_status"),
        .log = json_get_text(record, "log"),
        .asan_log = json_get_text(record, "asan_log"),
        .said = json_at(record, "said"),
    };
}

/* ---- Results ---- */

scope_t heat_case(const heat_t *heat, size_t index)
{
    if (index >= heat->case_count)
        return SCOPE_ALL;
    return (scope_t){(int)(index / heat->size_count), (int)(index % heat->size_count)};
}

const char *heat_variant(const heat_t *heat, size_t index)
{
    return json_as_text(json_array_get(json_at(heat->record, "variants"), index));
}

static const char *case_name(const heat_t *heat, size_t index)
{
    return json_get_text(json_array_get(json_at(heat->record, "cases"), index), "name");
}

/* Its laps in the scope added up: the stop, the steps, the seconds and the counts. */
static result_t sum_of(const standing_t *standing, scope_t scope, const char *phase)
{
    result_t sum = {0};
    bool is_first = true;
    /* Phases are by the entry's own clock alone. */
    bool is_timed = !phase || !(standing->unconfirmed > 0.0);
    g_autofree char *reading = g_strconcat(phase, "_s", NULL);
    EACH (const lap_t, lap, FIRST_ROWS(standing->laps, standing->heat->case_count)) {
        const scope_t one = heat_case(standing->heat, lap_index);
        if ((scope.variant >= 0 && scope.variant != one.variant) ||
            (scope.size >= 0 && scope.size != one.size))
            continue;
        if (!sum.stop && standing->stops[one.variant].is_out)
            sum.stop = &standing->stops[one.variant];
        sum.steps += lap->measured ? fmax(measurement_whole(lap->measured, "timed"), 1.0) : NAN;
        const series_t seconds =
            phase && lap->measured ? measurement_series(lap->measured, reading) : lap->seconds;
        is_timed &= seconds.count > 0;
        if (is_timed)
            sum.seconds = series_sum(standing->raw, sum.seconds, seconds);
        if (is_first)
            sum.counts = lap->counts;
        else
            counts_add(&sum.counts, &lap->counts);
        is_first = false;
    }
    if (sum.stop || !is_timed)
        sum.seconds = (series_t){0};
    if (sum.stop)
        sum.counts = counts_unknown();
    return sum;
}

static source_t source_of(const heat_t *heat, const counts_t *counts)
{
    source_t source = heat->is_timed || !heat->is_counted ? SOURCE_TIMED : 0;
    if (!isnan(counts->instructions))
        source |= counts->source[COUNT_INSTRUCTIONS] | counts->source[COUNT_CYCLES];
    if (!isnan(counts->l1_misses))
        source |= counts->source[COUNT_L1_MISSES];
    return source ? source : SOURCE_OBSERVED;
}

result_t standing_result(const standing_t *standing, scope_t scope, const char *phase)
{
    const heat_t *const heat = standing->heat;
    const result_t usual = sum_of(heat->baseline, scope, phase);
    result_t own = sum_of(standing, scope, phase);
    own.variant = heat_variant(heat, (size_t)scope.variant);
    own.label = *own.variant ? own.variant : "all";
    if (scope.variant >= 0 && scope.size >= 0)
        own.label = case_name(heat, (size_t)scope.variant * heat->size_count + (size_t)scope.size);
    own.speedup = series_speedup(usual.seconds, own.seconds);
    own.speed = speed_verdict((speed_evidence_t){.has_failed = own.stop && !own.stop->is_wrong,
                                                 .is_wrong = own.stop && own.stop->is_wrong,
                                                 .is_baseline = standing->role == ROLE_BASELINE,
                                                 .speedup = own.speedup});
    const bool is_right = heat->is_counted && standing->role == ROLE_ENTRY && !own.stop;
    own.verdict = is_right ? "right" : speed_verdict_names[own.speed];
    own.baseline_counts = usual.counts;
    own.split = speedup_split(&usual.counts, &own.counts, own.speedup);
    const count_kind_t scored = scores[heat->score].kind;
    own.score = heat->is_counted ? own.counts.value[scored] : own.speedup.value;
    own.baseline_score = heat->is_counted ? usual.counts.value[scored]
                                          : series_speedup(usual.seconds, usual.seconds).value;
    own.source = source_of(heat, &own.counts);
    return own;
}

figure_t standing_share(const standing_t *standing, scope_t scope, const char *phase)
{
    series_t whole = sum_of(standing, scope, "other").seconds;
    EACH (const char, name, standing->heat->phases)
        whole = series_sum(standing->raw, whole, sum_of(standing, scope, name).seconds);
    return series_ratio(sum_of(standing, scope, phase).seconds, whole);
}

/* ---- Points and ranks ---- */

/* From 0 to 1. A speedup earns nothing while it may be none. */
static double share_earned(const heat_t *heat, const award_t *award, const result_t *result)
{
    const double score = result->score;
    if (result->stop)
        return 0.0;
    if (award->kind == AWARD_RIGHT)
        return 1.0;
    if (isnan(score + award->from))
        return NAN;
    if (!heat->is_counted && result->speed != SPEED_FASTER)
        return 0.0;
    if (award->kind == AWARD_SLIDING)
        return CLAMP((score - award->from) / (award->to - award->from), 0.0, 1.0);
    if (award->kind == AWARD_BETWEEN)
        return award->from <= score && score <= award->to;
    return heat->is_counted ? score <= award->from : score >= award->from;
}

static void add_earning(standing_t *standing, const json_t *clause)
{
    const heat_t *const heat = standing->heat;
    const scope_t scope = {place_of(clause, "variant", 0, heat->variant_count),
                           place_of(clause, "size", -1, heat->size_count)};
    const result_t result = standing_result(standing, scope, NULL);
    const double unit = json_get_flag(clause, "is_percent") ? result.baseline_score / 100.0 : 1.0;
    const award_t award = {.kind = (award_kind_t)place_of(clause, "kind", 0, AWARD_KINDS),
                           .points = json_get_number(clause, "points"),
                           .from = unit * json_get_number(clause, "from"),
                           .to = unit * json_get_number(clause, "to")};
    /* To a hundredth of a point, but never rounded up to all of them. */
    const double share = share_earned(heat, &award, &result);
    const double earned =
        share == 1.0 ? award.points : floor(100.0 * share * award.points + 1e-9) / 100.0;
    APPEND(standing->earnings, earning_t, award, scope, earned);
    standing->points += earned;
    standing->max_points += award.points;
}

static bool is_ranked(const standing_t *standing)
{
    bool has_right_variant = false;
    for (size_t v = 0; v < standing->heat->variant_count; v++)
        has_right_variant |= !standing->stops[v].is_out;
    return standing->role == ROLE_ENTRY && has_right_variant;
}

/* By score alone if that is one speedup; otherwise by points first. Rivals keep their order. */
static int compare_standings(const void *a, const void *b)
{
    const standing_t *const pair[] = {*(const standing_t *const *)a, *(const standing_t *const *)b};
    double keys[2][4]; /* the first that differs decides, and the less goes first */
    for (size_t i = 0; i < 2; i++) {
        const standing_t *const one = pair[i];
        const bool is_by_points = one->heat->is_counted || one->heat->variant_count > 1;
        const double score = one->heat->is_counted ? one->overall.score : -one->overall.score;
        keys[i][0] = one->role;
        keys[i][1] = !is_ranked(one);
        keys[i][2] = is_by_points && is_ranked(one) ? -fmax(one->points, 0.0) : 0.0;
        keys[i][3] = is_ranked(one) && !isnan(score) ? score : INFINITY;
    }
    size_t k = 0;
    while (k < 3 && keys[0][k] == keys[1][k])
        k++;
    return (keys[0][k] > keys[1][k]) - (keys[0][k] < keys[1][k]);
}

/* ---- Loading ---- */

/* The engine's reason becomes a stop like the others, unless the referee has recorded a better. */
static void note_failure(stop_t *stop, race_stage_t stage, const char *where, const char *failure)
{
    if (!failure || stop->is_out)
        return;
    stop->is_out = true;
    stop->stage = stage;
    stop->where = where;
    stop->message = failure;
}

static void load_lap(standing_t *standing, size_t index)
{
    const raw_t *const raw = standing->raw;
    const char *const where = case_name(standing->heat, index);
    stop_t *const stop = &standing->stops[index / standing->heat->size_count];
    lap_t *const lap = &standing->laps[index];
    lap->subject = arena_format(raw->arena, RACE_SUBJECT, standing->index, where);
    lap->counts = counts_unknown();
    if (stop->is_out || !measured_has(raw, lap->subject))
        return;
    lap->measured = measurement_of(raw, "%s", lap->subject);
    note_failure(stop, STAGE_TIMING, where, measurement_failure(lap->measured));
    if (!standing->heat->is_counted || standing->role == ROLE_RIVAL)
        return;
    g_autofree char *whole = g_strconcat(lap->subject, RACE_WHOLE_SUFFIX, NULL);
    note_failure(stop, STAGE_COUNTING, where, measurement_problem(lap->measured, "counts"));
    note_failure(
        stop, STAGE_COUNTING, where,
        json_string_value(json_at(raw->measured, "subjects", whole, "failures", "counts")));
}

/* A heat's first racer is its baseline. */
static void load_standing(const raw_t *raw, heat_t *heat, const json_t *record, size_t index)
{
    const bool is_rival = g_str_equal(json_get_text(record, "role"), race_role_names[ROLE_RIVAL]);
    standing_t *const standing =
        ARENA_MAKE(raw->arena, standing_t, raw, heat, index, record, json_get_text(record, "name"),
                   .role = is_rival ? ROLE_RIVAL : ROLE_ENTRY,
                   .stops = ARENA_NEW(raw->arena, stop_t, heat->variant_count),
                   .laps = ARENA_NEW(raw->arena, lap_t, heat->case_count),
                   .earnings = arena_array(raw->arena, sizeof(earning_t)));
    if (!heat->baseline) {
        heat->baseline = standing;
        standing->role = ROLE_BASELINE;
    }
    heat->entered += standing->role == ROLE_ENTRY;
    heat->is_crowded |= heat->entered > 1 || *json_get_text(record, "student");
    g_ptr_array_add(heat->standings, standing);
    for (size_t v = 0; v < heat->variant_count; v++)
        standing->stops[v] = stop_read(json_at(record, "stops", number_exact((double)v).text));
    for (size_t c = 0; c < heat->case_count; c++)
        load_lap(standing, c);
    standing_confirm(standing);
    heat->is_timed = sum_of(heat->baseline, SCOPE_ALL, NULL).seconds.count > 0;
    standing->overall = standing_result(standing, SCOPE_ALL, NULL);

    /* A run that went wrong has its own largest error; otherwise it is that of the checks. */
    const stop_t *const stop = standing->overall.stop;
    standing->max_error = stop && stop->stage != STAGE_ASAN && !*stop->message
                              ? number_decimal(json_get_text(stop->said, "max_error"))
                              : json_get_number(record, "max_error");
    EACH (const json_t, clause, json_at(heat->record, "awards")) {
        if (clause_index < AWARD_LIMIT)
            add_earning(standing, clause);
    }
}

/* The baseline's readings NAME_s that are not one of the usual. */
static void find_phases(heat_t *heat, arena_t *arena)
{
    const measurement_t *const measured = heat->baseline->laps->measured;
    const json_t *const output = measured ? measurement_output(measured, "timed") : NULL;
    for (members_t at = {.object = json_at(output, "region")}; members_next(&at);) {
        if (g_str_has_suffix(at.key, "_s") && heat->phases->len < PHASE_LIMIT &&
            !IS_ONE_OF(at.key, "elapsed_s", "cpu_s", "own_s", "other_s", "outside_s",
                       "outside_cpu_s"))
            g_ptr_array_add(heat->phases, arena_prefix(arena, at.key, strlen(at.key) - 2));
    }
}

/* NULL if its cases are not those of any exercise. */
static heat_t *load_heat(const raw_t *raw, const json_t *record, size_t index)
{
    const score_kind_t score = place_in(score_names, json_get_text(record, "score"), SCORE_SPEEDUP);
    const size_t variants = MAX(json_array_size(json_at(record, "variants")), 1);
    const size_t cases = json_array_size(json_at(record, "cases"));
    if (cases == 0 || cases > CASE_LIMIT || cases % variants != 0)
        return NULL;
    const char *const idle = arena_format(raw->arena, RACE_IDLE_SUBJECT, index);
    return ARENA_MAKE(raw->arena, heat_t, record, json_get_text(record, "exercise"), score,
                      .is_counted = score != SCORE_SPEEDUP, .variant_count = variants,
                      .size_count = cases / variants, .case_count = cases,
                      .idle = measured_has(raw, idle) ? measurement_of(raw, "%s", idle) : NULL,
                      .phases = arena_pointers(raw->arena),
                      .standings = arena_pointers(raw->arena));
}

static bool load_all(const raw_t *raw, GPtrArray *heats)
{
    const json_t *const entries = json_at(measured_notes(raw), "entries");
    EACH (const json_t, record, json_at(measured_notes(raw), "heats"))
        g_ptr_array_add(heats, load_heat(raw, record, record_index));
    if (heats->len == 0 || g_ptr_array_find(heats, NULL, NULL) ||
        json_array_size(entries) > RACE_TIMED_LIMIT + RACE_CASE_LIMIT)
        return false;
    EACH (const json_t, record, entries)
        load_standing(raw, heats->pdata[place_of(record, "heat", 0, heats->len)], record,
                      record_index);
    EACH (heat_t, heat, heats) {
        if (!heat->baseline)
            return false;
        find_phases(heat, raw->arena);
        g_ptr_array_sort(heat->standings, compare_standings);
        EACH (standing_t, standing, heat->standings)
            standing->rank = is_ranked(standing) ? standing_index : 0;
    }
    return true;
}

const GPtrArray *heats_load(const raw_t *raw)
{
    GPtrArray *const heats = arena_pointers(raw->arena);
    if (!load_all(raw, heats))
        raw_fail(raw, "raw/race does not say what was raced, or holds too many entries");
    return *raw->damage ? NULL : heats;
}

json_t *race_attempts(const char *results_dir)
{
    g_autoptr(raw_t) raw = raw_open(results_dir, "race", NULL);
    json_t *const attempts = json_array();
    if (!raw || !raw_upgrade(raw))
        return attempts;
    json_array_extend(attempts, json_at(measured_notes(raw), "attempts"));
    const size_t racers = json_array_size(json_at(measured_notes(raw), "entries"));
    EACH (const heat_t, heat, racers < ATTEMPT_LIMIT / 10 ? heats_load(raw) : NULL) {
        EACH (const standing_t, standing, heat->standings) {
            if (standing->role != ROLE_ENTRY || *json_get_text(standing->record, "student"))
                continue;
            json_array_append_new(attempts,
                                  json_pack("{s:s, s:s, s:s, s:s, s:o, s:o}", "time",
                                            json_get_text(raw->record, "collected"), "exercise",
                                            heat->exercise, "entry", standing->name, "verdict",
                                            standing->overall.verdict, "score",
                                            json_measure(standing->overall.score), "points",
                                            json_measure(standing->points)));
        }
    }
    while (json_array_size(attempts) > ATTEMPT_LIMIT)
        json_array_remove(attempts, 0);
    return attempts;
}
