/* An entry by case and by phase, the split of its speedup, its limit, and Amdahl's advice. */
#include <math.h>
#include <string.h>

#include "analysis/exercise/race.h"
#include "analysis/metrics/formulas.h"
#include "analysis/report/profile_view.h"
#include "analysis/studies/limits.h"

enum { LISTED_FUNCTIONS = 3 };

/* A factor nearer to 1 than this explains nothing worth a sentence. */
static const double notable = 1.05;

static speedup_split_t split_of(const standing_t *standing, scope_t scope)
{
    const counts_t before = standing_counts(standing->heat->baseline, scope);
    const counts_t after = standing_counts(standing, scope);
    return speedup_split(&before, &after, standing_speedup(standing, scope, NULL));
}

source_t speed_source(const standing_t *standing, scope_t scope)
{
    const counts_t counts = standing_counts(standing, scope);
    source_t source =
        standing->heat->is_timed || standing->heat->score == SCORE_SPEEDUP ? SOURCE_TIMED : 0;
    if (!isnan(counts.instructions))
        source |= counts.source[COUNT_INSTRUCTIONS] | counts.source[COUNT_CYCLES];
    if (!isnan(counts.l1_misses))
        source |= counts.source[COUNT_L1_MISSES];
    return source ? source : SOURCE_OBSERVED;
}

void speed_set_split(table_t *table, const standing_t *standing, scope_t scope)
{
    const speedup_split_t split = split_of(standing, scope);
    TABLE_SET(table, PUT("entry", standing->name),
              PUT("verdict", standing_verdict(standing, scope)),
              PUT("speedup", standing_speedup(standing, scope, NULL)), PUT("ic_speedup", split.ic),
              PUT("cpi_speedup", split.cpi.value), PUT("exercise", standing->heat->exercise),
              PUT("score", standing_score(standing, scope)));
}

void speed_add_row(table_t *table, const standing_t *standing, scope_t scope)
{
    const heat_t *const heat = standing->heat;
    const counts_t counts = standing_counts(standing, scope);
    const double steps = standing_steps(standing, scope);
    table_row(table, speed_source(standing, scope));
    speed_set_split(table, standing, scope);
    if (heat->is_timed)
        TABLE_SET(table,
                  PUT("verdict", speed_verdict_names[standing_speed(standing, scope, NULL)]));
    TABLE_SET(table, PUT("dataset", heat_label(heat, scope)),
              PUT("time_per_sample_s",
                  ratio(series_median(standing_seconds(standing, scope, NULL)).value, steps)),
              PUT("l1_miss_pct", percent(counts.l1_misses, counts.accesses)),
              PUT("max_error", entry_max_error(standing)),
              PUT("instructions_per_sample", ratio(counts.instructions, steps)),
              PUT("cpi", equation_cpi(counts.cycles, counts.instructions)),
              PUT("l1_misses_per_sample", ratio(counts.l1_misses, steps)),
              PUT("role", race_role_names[standing->role]),
              PUT("file", json_get_text(standing->record, "file")),
              PUT("cc", json_get_text(standing->record, "cc")),
              PUT("flags", json_get_text(standing->record, "flags")),
              PUT("variant", heat_variant(heat, scope.variant)));
}

/* Each case, and then all of them, unless that is the same. */
static size_t scope_count(const heat_t *heat)
{
    return heat->case_count + (heat->case_count > 1);
}

void speed_add_columns(table_t *view, const heat_t *heat)
{
    for (size_t c = 0; c < scope_count(heat); c++) {
        g_autofree char *name = g_strdup_printf("case%zu", c);
        table_add_column(view, (column_t){.name = name,
                                          .heading = heat_label(heat, heat_case(heat, c)),
                                          .show = SHOW_TEXT,
                                          .is_text = true});
    }
}

/* "0.83 slower" */
void speed_set_cells(table_t *view, const standing_t *standing, const char *phase)
{
    for (size_t c = 0; c < scope_count(standing->heat); c++) {
        const scope_t scope = heat_case(standing->heat, c);
        const double gain = standing_speedup(standing, scope, phase).value;
        const char *const verdict = speed_verdict_names[standing_speed(standing, scope, phase)];
        g_autofree char *name = g_strdup_printf("case%zu", c);
        g_autofree char *text = g_strdup_printf("%.*f %s", gain < 0.1 ? 3 : 2, gain, verdict);
        TABLE_SET(view, PUT(name, isnan(gain) ? verdict : text));
    }
}

/* The entry's rows of `race`, with the baseline's beside them. */
static table_t *view_of(report_t *report, const char *declaration, const standing_t *standing)
{
    const heat_t *const heat = standing->heat;
    g_autoptr(table_t) own = table_declared("race");
    g_autoptr(table_t) usual = table_declared("race");
    table_t *const view = report_add_view(report, declaration, NULL);
    for (size_t c = 0; c < scope_count(heat); c++) {
        speed_add_row(own, standing, heat_case(heat, c));
        speed_add_row(usual, heat->baseline, heat_case(heat, c));
        table_copy_row(view, own, c);
        for (size_t i = 0; i < view->column_count; i++) {
            const char *const name = view->columns[i].name;
            if (g_str_has_prefix(name, "baseline_"))
                TABLE_SET(view, PUT(name, table_number(usual, c, name + strlen("baseline_"))));
        }
    }
    return view;
}

static const table_t *phase_view(report_t *report, const standing_t *standing)
{
    table_t *const view = report_add_view(report, "race_phases_view", NULL);
    speed_add_columns(view, standing->heat);
    EACH (const char, phase, standing->heat->phases) {
        TABLE_ROW(
            view, SOURCE_TIMED, PUT("phase", phase),
            PUT("share_pct", round(100.0 * standing_share(standing, SCOPE_ALL, phase).value)));
        speed_set_cells(view, standing, phase);
    }
    return view;
}

/* "2.1 times fewer", "about as many" */
static const char *change(report_t *report, double gain, const char *less, const char *more,
                          const char *same)
{
    if (gain >= notable)
        return report_format(report, "%.2f times %s", gain, less);
    return gain <= 1.0 / notable ? report_format(report, "%.2f times %s", 1.0 / gain, more) : same;
}

static void say_why(section_t *section, const standing_t *standing, scope_t scope)
{
    report_t *const report = section->report;
    const figure_t gain = standing_speedup(standing, scope, NULL);
    const speedup_split_t split = split_of(standing, scope);
    const double fewer_misses = speedup(standing_counts(standing->heat->baseline, scope).l1_misses,
                                        standing_counts(standing, scope).l1_misses);
    if (isnan(split.cpi.value))
        return;
    const figure_t cpi = figure_has_interval(split.cpi)
                             ? split.cpi
                             : figure_times(gain, split.cpi.value / gain.value);
    const bool is_cpi_clear = figure_is_above(cpi, 1.0) || figure_is_below(cpi, 1.0);
    section_text(
        section, "%s%s: %s instructions, %s%s.", gain.value > 1.0 ? "Faster" : "Slower",
        standing->heat->case_count > 1
            ? report_format(report, " on %s",
                            report_escape(report, heat_label(standing->heat, scope)))
            : "",
        change(report, split.ic, "fewer", "as many", "about as many"),
        is_cpi_clear ? change(report, cpi.value, "lower CPI", "the CPI", "about the same CPI")
                     : "no clear change in CPI",
        isfinite(fewer_misses)
            ? report_format(report, ", and %s L1 misses",
                            change(report, fewer_misses, "fewer", "as many", "about as many"))
            : "");
}

/* The case where it gains most, and the one where it loses most. */
static void say_extremes(section_t *section, const standing_t *standing)
{
    scope_t best = SCOPE_ALL;
    scope_t worst = SCOPE_ALL;
    double most = 1.0;
    double least = 1.0;
    for (size_t c = 0; c < standing->heat->case_count; c++) {
        const scope_t scope = heat_case(standing->heat, c);
        const figure_t gain = standing_speedup(standing, scope, NULL);
        if (figure_is_above(gain, 1.0) && gain.value > most) {
            most = gain.value;
            best = scope;
        } else if (figure_is_below(gain, 1.0) && gain.value < least) {
            least = gain.value;
            worst = scope;
        }
    }
    if (most > 1.0)
        say_why(section, standing, best);
    if (least < 1.0)
        say_why(section, standing, worst);
}

static const char *count_problem(const standing_t *standing)
{
    for (size_t c = 0; c < standing->heat->case_count; c++) {
        const measurement_t *const measured = standing->results[c].measured;
        if (measured && measurement_problem(measured, "counts"))
            return measurement_problem(measured, "counts");
    }
    return NULL;
}

static void say_why_uncounted(section_t *section, const standing_t *standing)
{
    const char *const own = count_problem(standing);
    const char *const no_tool = measured_problem(standing->raw, ROUTE_CALLGRIND);
    const char *const other = *no_tool ? no_tool : count_problem(standing->heat->baseline);
    const char *cause = "it is past `explained` under `[race]`";
    if (own && strstr(own, "Illegal instruction"))
        cause = "valgrind cannot run some of its instructions, as with any of AVX-512. On x86-64, "
                "add `-mno-avx512f` to the flags to have it counted";
    else if (own || other)
        cause = race_message(section->report, own ? own : other);
    section_text(section, "The times stand, but are not split into instructions and CPI: %s.",
                 cause);
}

/* What the first rival that has phases shows to be within reach; "" if it is no faster there. */
static const char *reach_of(report_t *report, const standing_t *standing, const char *phase,
                            double share)
{
    EACH (const standing_t, rival, standing->heat->standings) {
        const figure_t factor = series_speedup(standing_seconds(standing, SCOPE_ALL, phase),
                                               standing_seconds(rival, SCOPE_ALL, phase));
        if (rival->role == ROLE_RIVAL && figure_is_above(factor, 1.0))
            return report_format(
                report, " %s does it %.2f times as fast, which by Amdahl's law would give %.2f.",
                report_code(report, rival->name), factor.value,
                amdahl_speedup(share, factor.value));
    }
    return "";
}

static void say_next_phase(section_t *section, const standing_t *standing)
{
    report_t *const report = section->report;
    const char *top = NULL;
    figure_t most = {0};
    EACH (const char, phase, standing->heat->phases) {
        const figure_t share = standing_share(standing, SCOPE_ALL, phase);
        top = share.value > most.value ? phase : top;
        most = share.value > most.value ? share : most;
    }
    if (!top)
        return;
    GString *const others = arena_string(report->arena);
    EACH (const char, phase, standing->heat->phases) {
        if (phase != top && !figure_is_below(standing_share(standing, SCOPE_ALL, phase), most.low))
            list_append(others, " or ", "%s", report_code(report, phase));
    }
    section_text(
        section,
        "**Try next:** %s has %.0f%% of the time, so it can give %.2f times more at most.%s%s",
        report_code(report, top), 100.0 * most.value, amdahl_bound(most.value),
        reach_of(report, standing, top, most.value),
        others->len ? report_format(report, " But %s may have as much time.", others->str) : "");
}

static const char *explained_subject(const standing_t *standing)
{
    return json_get_text(json_object_get(standing->record, "explained"), "subject");
}

/* " on cifar100", " of ijk at size 512", or "". */
static const char *explained_place(report_t *report, const standing_t *standing)
{
    const json_t *const explained = json_object_get(standing->record, "explained");
    const char *const variant = report_escape(report, json_get_text(explained, "variant"));
    const char *const size = report_escape(report, json_get_text(explained, "size"));
    return report_format(report, "%s%s%s%s", *variant ? " of " : "", variant,
                         !*size                   ? ""
                         : g_ascii_isdigit(*size) ? " at size "
                                                  : " on ",
                         size);
}

void speed_present(section_t *section, const standing_t *standing)
{
    report_t *const report = section->report;
    const heat_t *const heat = standing->heat;
    if (heat->is_timed)
        section_table(section, view_of(report, "race_speed_view", standing));
    section_screen(section, 0);
    section_table(section, view_of(report, "race_counts_view", standing));
    section_screen(section, SCREEN_ALL);
    if (heat->phases->len > 0 &&
        standing_seconds(standing, SCOPE_ALL, heat->phases->pdata[0]).count > 0)
        section_table(section, phase_view(report, standing));
    if (heat->score == SCORE_SPEEDUP && !standing_stop(standing, SCOPE_ALL) &&
        isnan(split_of(standing, SCOPE_ALL).ic))
        say_why_uncounted(section, standing);
    say_extremes(section, standing);
    if (diagnosis_saved(standing->raw, explained_subject(standing))) {
        const diagnosis_t *const diagnosis =
            diagnosis_load(standing->raw, explained_subject(standing));
        g_autofree char *answer = diagnosis_answer(diagnosis);
        section_text(section, "**The limit**%s: %s", explained_place(report, standing),
                     race_message(report, answer));
    }
    if (json_object_get(json_object_get(standing->record, "explained"), "is_short"))
        section_text(section, "No limit is named: the run is too short to sample or to model.");
    say_next_phase(section, standing);
}

static void say_hottest(section_t *section, const standing_t *standing, const profile_t *profile,
                        const profile_row_t *row)
{
    report_t *const report = section->report;
    const char *const name = report_code(report, row->place.holder->name);
    const char *const place = explained_place(report, standing);
    section_screen(section, SCREEN_TEXT);
    if (row->loop.count == 0)
        section_text(section,
                     "**Hot code**%s: %s has %.0f%% of the samples, in no loop of its own.", place,
                     name, row->inclusive_pct.value);
    else
        section_text(section,
                     "**Hot loop**%s: %u instructions in %s have %.0f%% of the samples. It %s.",
                     place, row->loop.count, name, percent(row->loop.seconds, profile->total),
                     profile_vectors_text(report, row->loop));
    section_screen(section, 0);
}

bool speed_present_code(section_t *section, const standing_t *standing, GError **error)
{
    const raw_t *const raw = standing->raw;
    const char *const name = explained_subject(standing);
    if (!*name || !measured_has(raw, name))
        return true;
    const measurement_t *const measured = measurement_load(raw, error, "%s", name);
    if (measured && diagnosis_saved(raw, name))
        limits_present(section, diagnosis_load(raw, name), standing->name);
    if (measured && measurement_problem(measured, "functions"))
        section_text(section, "No hot loop is shown: %s.",
                     race_message(section->report, measurement_problem(measured, "functions")));
    if (!measured || !profile_was_sampled(raw, name))
        return measured != NULL;
    const profile_t *const profile = profile_sampled(raw, name, measured->callgrind, error);
    if (!profile)
        return false;
    g_autofree char *own_name = g_path_get_basename(json_get_text(standing->record, "path"));
    g_autofree char *own_file = g_strconcat("/", own_name, NULL);
    size_t shown = 0;
    EACH (const profile_row_t, row, profile->rows[BY_LOOP]) {
        /* The driver and the C library are not the entry's to improve. */
        bool is_own = false;
        EACH (const listed_line_t, line, row->listing->source)
            is_own |= g_str_has_suffix(line->file->path, own_file);
        if (shown == LISTED_FUNCTIONS || !is_own)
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
    return true;
}
