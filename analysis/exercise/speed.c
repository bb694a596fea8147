/* An entry by case and by phase, the split of its speedup, its limit, and Amdahl's advice. */
#include "analysis/exercise/standings.h"
#include "analysis/metrics/formulas.h"
#include "analysis/report/profile_view.h"
#include "analysis/studies/limits.h"

enum { LISTED_FUNCTIONS = 3 };

/* A factor nearer to 1 than this explains nothing worth a sentence. */
static const double notable = 1.05;

void result_add_row(table_t *table, source_t source, const standing_t *standing,
                    const result_t *result)
{
    table_row(table, source);
    EACH (const char, key, ARGS("file", "cc", "flags", "student"))
        TABLE_OFFER(table, PUT(key, json_get_text(standing->record, key)));
    table_offer_counts(table, &result->counts);
    TABLE_OFFER(table, PUT("entry", standing->name), PUT("role", race_role_names[standing->role]),
                PUT("exercise", standing->heat->exercise), PUT("dataset", result->label),
                PUT("variant", result->variant), PUT("verdict", result->verdict),
                PUT("speedup", result->speedup), PUT("score", result->score),
                PUT("ic_speedup", result->split.ic), PUT("cpi_speedup", result->split.cpi.value),
                PUT("time_per_sample_s", series_median(result->seconds).value / result->steps),
                PUT("instructions_per_sample", result->counts.instructions / result->steps),
                PUT("l1_misses_per_sample", result->counts.l1_misses / result->steps),
                PUT("max_error", standing->max_error), PUT("points", standing->points),
                PUT("max_points", standing->max_points),
                PUT("rank", standing->rank ? (double)standing->rank : NAN));
}

void speed_add_row(table_t *table, const standing_t *standing, scope_t scope)
{
    const result_t result = standing_result(standing, scope, NULL);
    result_add_row(table, result.source, standing, &result);
    if (standing->heat->is_timed)
        TABLE_OFFER(table, PUT("verdict", speed_verdict_names[result.speed]));
}

/* Each case, and then all of them, unless that is the same. */
static size_t scope_count(const heat_t *heat)
{
    return heat->case_count + (heat->case_count > 1);
}

table_t *speed_view(report_t *report, const char *declaration, const heat_t *heat)
{
    table_t *const view = report_add_view(report, declaration, NULL);
    for (size_t c = 0; c < scope_count(heat); c++) {
        const char *const label = standing_result(heat->baseline, heat_case(heat, c), NULL).label;
        table_add_column(view, (column_t){phrase("case%zu", c), label, SHOW_TEXT, .is_text = true});
    }
    return view;
}

/* "0.83 slower" */
void speed_set_cells(table_t *view, const standing_t *standing, const char *phase)
{
    for (size_t c = 0; c < scope_count(standing->heat); c++) {
        const result_t result = standing_result(standing, heat_case(standing->heat, c), phase);
        const double gain = result.speedup.value;
        const char *const verdict = speed_verdict_names[result.speed];
        const char *const text = phrase("%.*f %s", gain < 0.1 ? 3 : 2, gain, verdict);
        TABLE_SET(view, PUT(phrase("case%zu", c), isnan(gain) ? verdict : text));
    }
}

/* The entry's rows of `race`, with the baseline's beside them. */
static void add_cases(section_t *section, const char *declaration, const standing_t *standing)
{
    const heat_t *const heat = standing->heat;
    g_autoptr(table_t) usual = table_declared("race");
    table_t *const view = section_add_view(section, declaration, NULL);
    for (size_t c = 0; c < scope_count(heat); c++) {
        speed_add_row(view, standing, heat_case(heat, c));
        speed_add_row(usual, heat->baseline, heat_case(heat, c));
        EACH (const column_t, column, FIRST_ROWS(usual->columns, usual->column_count))
            TABLE_OFFER(view, PUT(phrase("baseline_%s", column->name),
                                  table_number(usual, c, column->name)));
    }
}

static void add_phases(section_t *section, const standing_t *standing)
{
    const GPtrArray *const phases = standing->heat->phases;
    if (phases->len == 0 || !standing_result(standing, SCOPE_ALL, phases->pdata[0]).seconds.count)
        return;
    table_t *const view = speed_view(section->report, "race_phases_view", standing->heat);
    EACH (const char, phase, phases) {
        const double share = standing_share(standing, SCOPE_ALL, phase).value;
        TABLE_ROW(view, SOURCE_TIMED, PUT("phase", phase), PUT("share_pct", round(100.0 * share)));
        speed_set_cells(view, standing, phase);
    }
    section_table(section, view);
}

/* "2.1 times fewer", "about as many" */
static const char *change(double gain, const char *less, const char *more, const char *same)
{
    if (gain >= notable)
        return phrase("%.2f times %s", gain, less);
    return gain <= 1.0 / notable ? phrase("%.2f times %s", 1.0 / gain, more) : same;
}

static void say_why(section_t *section, const heat_t *heat, const result_t *result)
{
    const figure_t gain = result->speedup;
    const speedup_split_t split = result->split;
    const double fewer_misses =
        speedup(result->baseline_counts.l1_misses, result->counts.l1_misses);
    if (isnan(split.cpi.value))
        return;
    const figure_t cpi = figure_has_interval(split.cpi)
                             ? split.cpi
                             : figure_times(gain, split.cpi.value / gain.value);
    const bool is_cpi_clear = figure_is_above(cpi, 1.0) || figure_is_below(cpi, 1.0);
    const char *const misses = change(fewer_misses, "fewer", "as many", "about as many");
    section_text(section, "%s%s: %s instructions, %s%s.", gain.value > 1.0 ? "Faster" : "Slower",
                 heat->case_count > 1 ? phrase(" on %s", phrase_text(result->label)) : "",
                 change(split.ic, "fewer", "as many", "about as many"),
                 is_cpi_clear ? change(cpi.value, "lower CPI", "the CPI", "about the same CPI")
                              : "no clear change in CPI",
                 isfinite(fewer_misses) ? phrase(", and %s L1 misses", misses) : "");
}

/* The case where it gains most, and the one where it loses most. */
static void say_extremes(section_t *section, const standing_t *standing)
{
    result_t best = {.speedup.value = 1.0};
    result_t worst = best;
    for (size_t c = 0; c < standing->heat->case_count; c++) {
        const result_t result = standing_result(standing, heat_case(standing->heat, c), NULL);
        if (result.speed == SPEED_FASTER && result.speedup.value > best.speedup.value)
            best = result;
        if (result.speed == SPEED_SLOWER && result.speedup.value < worst.speedup.value)
            worst = result;
    }
    if (best.label)
        say_why(section, standing->heat, &best);
    if (worst.label)
        say_why(section, standing->heat, &worst);
}

static const char *count_problem(const standing_t *standing)
{
    EACH (const lap_t, lap, FIRST_ROWS(standing->laps, standing->heat->case_count)) {
        if (lap->measured && measurement_problem(lap->measured, "counts"))
            return measurement_problem(lap->measured, "counts");
    }
    return NULL;
}

static const char *why_uncounted(const standing_t *standing)
{
    const char *const own = count_problem(standing);
    const char *const no_tool = measured_problem(standing->raw, ROUTE_CALLGRIND);
    const char *const other = *no_tool ? no_tool : count_problem(standing->heat->baseline);
    if (own && strstr(own, "Illegal instruction"))
        return "valgrind cannot run some of its instructions, as with any of AVX-512. On x86-64, "
               "add `-mno-avx512f` to the flags to have it counted";
    return own || other ? race_message(own ? own : other) : "it is past `explained` under `[race]`";
}

/* What the first rival that has phases shows to be within reach; "" if it is no faster there. */
static const char *reach_of(const standing_t *standing, const char *phase, double share)
{
    const series_t own = standing_result(standing, SCOPE_ALL, phase).seconds;
    EACH (const standing_t, rival, standing->heat->standings) {
        if (rival->role != ROLE_RIVAL)
            continue;
        const figure_t factor =
            series_speedup(own, standing_result(rival, SCOPE_ALL, phase).seconds);
        if (figure_is_above(factor, 1.0))
            return phrase(" %s does it %.2f times as fast, which by Amdahl's law would give %.2f.",
                          phrase_code(rival->name), factor.value,
                          amdahl_speedup(share, factor.value));
    }
    return "";
}

static void say_next_phase(section_t *section, const standing_t *standing)
{
    const char *top = NULL;
    figure_t most = {0};
    EACH (const char, phase, standing->heat->phases) {
        const figure_t share = standing_share(standing, SCOPE_ALL, phase);
        top = share.value > most.value ? phase : top;
        most = share.value > most.value ? share : most;
    }
    if (!top)
        return;
    g_autoptr(GString) others = g_string_new(NULL);
    EACH (const char, phase, standing->heat->phases) {
        if (phase != top && !figure_is_below(standing_share(standing, SCOPE_ALL, phase), most.low))
            list_append(others, " or ", "%s", phrase_code(phase));
    }
    section_text(
        section,
        "**Try next:** %s has %.0f%% of the time, so it can give %.2f times more at most.%s%s",
        phrase_code(top), 100.0 * most.value, amdahl_bound(most.value),
        reach_of(standing, top, most.value),
        others->len ? phrase(" But %s may have as much time.", others->str) : "");
}

static const char *explained(const standing_t *standing, const char *key)
{
    return json_get_text(standing->record, "explained", key);
}

/* " on cifar100", " of ijk at size 512", or "". */
static const char *explained_place(const standing_t *standing)
{
    const char *const variant = phrase_text(explained(standing, "variant"));
    const char *const size = phrase_text(explained(standing, "size"));
    const char *const at = g_ascii_isdigit(*size) ? " at size " : " on ";
    return phrase("%s%s%s%s", *variant ? " of " : "", variant, *size ? at : "", size);
}

void speed_present(section_t *section, const standing_t *standing)
{
    if (standing->heat->is_timed)
        add_cases(section, "race_speed_view", standing);
    section_screen(section, 0);
    add_cases(section, "race_counts_view", standing);
    section_screen(section, SCREEN_ALL);
    add_phases(section, standing);
    if (!standing->heat->is_counted && !standing->overall.stop && isnan(standing->overall.split.ic))
        section_text(section, "The times stand, but are not split into instructions and CPI: %s.",
                     why_uncounted(standing));
    say_extremes(section, standing);
    const char *const subject = explained(standing, "subject");
    if (diagnosis_saved(standing->raw, subject)) {
        g_autofree char *answer = diagnosis_answer(diagnosis_load(standing->raw, subject));
        section_text(section, "**The limit**%s: %s", explained_place(standing),
                     race_message(answer));
    }
    if (json_at(standing->record, "explained", "is_short"))
        section_text(section, "No limit is named: the run is too short to sample or to model.");
    say_next_phase(section, standing);
}

static void say_hottest(section_t *section, const standing_t *standing, const profile_t *profile,
                        const profile_row_t *row)
{
    const char *const name = phrase_code(row->place.holder->name);
    const char *const place = explained_place(standing);
    section_screen(section, SCREEN_TEXT);
    if (row->loop.count == 0)
        section_text(section,
                     "**Hot code**%s: %s has %.0f%% of the samples, in no loop of its own.", place,
                     name, row->inclusive_pct.value);
    else
        section_text(section,
                     "**Hot loop**%s: %u instructions in %s have %.0f%% of the samples. It %s.",
                     place, row->loop.count, name, percent(row->loop.seconds, profile->total),
                     phrase_vectors(row->loop));
    section_screen(section, 0);
}

/* The driver and the C library are not the entry's to improve. */
static bool is_own_code(const standing_t *standing, const profile_row_t *row)
{
    const char *const file = phrase("/%s", json_get_text(standing->record, "path"));
    EACH (const listed_line_t, line, row->listing->source) {
        if (g_str_has_suffix(line->file->path, strrchr(file, '/')))
            return true;
    }
    return false;
}

void speed_present_code(section_t *section, const standing_t *standing)
{
    const raw_t *const raw = standing->raw;
    const char *const name = explained(standing, "subject");
    if (!*name || !measured_has(raw, name))
        return;
    const measurement_t *const measured = measurement_of(raw, "%s", name);
    if (diagnosis_saved(raw, name))
        limits_present(section, diagnosis_load(raw, name), standing->name);
    if (measurement_problem(measured, "functions"))
        section_text(section, "No hot loop is shown: %s.",
                     race_message(measurement_problem(measured, "functions")));
    const profile_t *const profile = profile_if_sampled(raw, name, measured->callgrind);
    if (!profile)
        return;
    size_t shown = 0;
    EACH (const profile_row_t, row, profile->rows[BY_LOOP]) {
        if (shown == LISTED_FUNCTIONS || !is_own_code(standing, row))
            continue;
        if (shown++ == 0) {
            say_hottest(section, standing, profile, row);
            profile_show_legend(section, profile);
        }
        profile_show_code(section, profile, row);
    }
    if (shown == 0)
        section_text(section,
                     "No hot loop is shown: hardly a sample fell in the entry's own functions.");
}
