/* The study `race`: its tables, each exercise's ranking, and Gradescope's results.json. */
#include <math.h>

#include "analysis/exercise/race.h"
#include "analysis/metrics/formulas.h"
#include "analysis/report/gradescope.h"
#include "analysis/report/method.h"
#include "analysis/report/writers.h"

enum {
    FEW_ENTRIES = 6, /* with more, the graph and the screen have each one's overall speedup alone */
    SAVED_COLUMNS = 96,
};

typedef struct {
    report_t *report;
    const GPtrArray *heats;
    table_t *speeds;
    table_t *phases;
    table_t *ranking;
    table_t *checks;
    table_t *loops;
    json_t *grades; /* Gradescope's, one an entry */
} race_t;

static void add_phase_rows(table_t *table, const standing_t *standing, scope_t scope)
{
    EACH (const char, phase, standing->heat->phases) {
        const series_t seconds = standing_seconds(standing, scope, phase);
        const double share = standing_share(standing, scope, phase).value;
        if (seconds.count > 0)
            TABLE_ROW(table, SOURCE_TIMED, PUT("entry", standing->name),
                      PUT("dataset", heat_label(standing->heat, scope)), PUT("phase", phase),
                      PUT("verdict", speed_verdict_names[standing_speed(standing, scope, phase)]),
                      PUT("speedup", standing_speedup(standing, scope, phase)),
                      PUT("time_per_sample_s",
                          ratio(series_median(seconds).value, standing_steps(standing, scope))),
                      PUT("share_pct", 100.0 * share), PUT("amdahl_max", amdahl_bound(share)),
                      PUT("exercise", standing->heat->exercise));
    }
}

static const char *lead_of(const standing_t *standing)
{
    const GPtrArray *const all = standing->heat->standings;
    const standing_t *const next =
        standing->rank && standing->rank + 1 < all->len ? all->pdata[standing->rank + 1] : NULL;
    if (!next || !next->rank)
        return "";
    if (standing->heat->score != SCORE_SPEEDUP || standing->heat->variant_count > 1)
        return standing->points > next->points ||
                       (standing->heat->score != SCORE_SPEEDUP && standing->score < next->score)
                   ? "yes"
                   : "no";
    const figure_t lead = series_speedup(standing_seconds(next, SCOPE_ALL, NULL),
                                         standing_seconds(standing, SCOPE_ALL, NULL));
    return figure_is_above(lead, 1.0) ? "yes" : "unclear";
}

/* What a marks file says beside its points. */
static const char *comment_on(report_t *report, const standing_t *standing)
{
    g_autofree char *headline = terminal_from_markdown(entry_headline(report, standing));
    return report_format(
        report, "%s%s%s", headline,
        standing->unconfirmed > 0.0 ? " Its own clock was not confirmed from outside." : "",
        standing->hidden_instructions > 0.0 ? " Work outside what is counted was added." : "");
}

static void add_rows(const race_t *race, const standing_t *standing)
{
    const heat_t *const heat = standing->heat;
    /* The baseline and the rivals are not measured when there is nobody left to race them. */
    const bool is_shown = standing->role == ROLE_ENTRY || standing->results->measured ||
                          standing_stop(standing, SCOPE_ALL);
    for (size_t c = 0; c <= heat->case_count && is_shown; c++) {
        speed_add_row(race->speeds, standing, heat_case(heat, c));
        add_phase_rows(race->phases, standing, heat_case(heat, c));
    }
    if (standing->role != ROLE_ENTRY)
        return;
    const source_t unshown = heat->score == SCORE_SPEEDUP ? SOURCE_SIMULATED : 0;
    TABLE_ROW(race->ranking, speed_source(standing, SCOPE_ALL) & ~unshown,
              PUT("rank", standing->rank ? (double)standing->rank : NAN),
              PUT("ahead_of_next", lead_of(standing)), PUT("points", standing->points),
              PUT("max_points", standing->max_points),
              PUT("student", json_get_text(standing->record, "student")),
              PUT("comment", comment_on(race->report, standing)));
    speed_set_split(race->ranking, standing, SCOPE_ALL);
    entry_add_check(race->checks, standing);
}

static void add_glance(section_t *section, const heat_t *heat)
{
    table_t *const view = report_add_view(section->report, "race_speedups_view", NULL);
    speed_add_columns(view, heat);
    GString *const rivals = arena_string(section->report->arena);
    EACH (const standing_t, standing, heat->standings) {
        const bool is_rival = standing->role == ROLE_RIVAL;
        if (is_rival ? !standing->results->measured
                     : !standing->rank || heat->entered > FEW_ENTRIES)
            continue;
        TABLE_ROW(view, SOURCE_TIMED, PUT("entry", standing->name));
        speed_set_cells(view, standing, NULL);
        if (is_rival)
            list_append(rivals, ", ", "%s", report_code(section->report, standing->name));
    }
    /* A lone entry's own section has the same figures. */
    if (table_rows(view) == 0 || (!heat->is_crowded && rivals->len == 0))
        return;
    section_table(section, view);
    section_text(
        section, "Speedups are over %s.%s%s%s", report_code(section->report, heat->baseline->name),
        rivals->len ? " The lab's own, to aim at: " : "", rivals->str, rivals->len ? "." : "");
}

static void add_method(section_t *section, const heat_t *heat)
{
    report_t *const report = section->report;
    const standing_t *const baseline = heat->baseline;
    const char *const cache = json_get_text(heat->record, "cache");
    const char *const isolation = json_get_text(measured_notes(baseline->raw), "isolation");
    if (*isolation)
        section_text(section, "Entries were built and run %s.", report_escape(report, isolation));
    if (heat->score != SCORE_SPEEDUP)
        section_text(section,
                     "**How it was counted.** By callgrind, in %s%s%s. Other programs do not "
                     "change a count.",
                     json_is_true(json_object_get(heat->record, "is_in_region"))
                         ? "the driver's region"
                         : "the student's functions and all that they call",
                     *cache ? ", with a simulated cache of " : "", report_escape(report, cache));
    if (!heat->is_timed)
        return;
    section_text(section,
                 "**How it was timed.** A speedup is the time of the starting code, %s, over the "
                 "entry's: the median of %zu rounds, in each of which all took a short turn on one "
                 "CPU, in a shuffled order. Time that other programs had on that CPU is left out. "
                 "`unclear` means that the 95%% interval holds 1. `all` is the cases together%s. "
                 "Speedup = the factor from the instruction count (IC) x the factor from CPI.",
                 report_code(report, baseline->name),
                 standing_speedup(baseline, SCOPE_ALL, NULL).rounds,
                 json_is_true(json_object_get(heat->record, "has_workloads"))
                     ? ", each with the samples that `[workloads]` gives it"
                     : "");
    if (heat->score == SCORE_SPEEDUP && baseline->results->measured)
        method_counts(section, baseline->results->measured);
}

static void add_graphs(section_t *section, const race_t *race, const heat_t *heat)
{
    const bool is_few = heat->entered <= FEW_ENTRIES;
    if (race->heats->len > 1 || !heat->is_timed)
        return;
    section_plot(section, (plot_t){.name = "race",
                                   .table = race->speeds,
                                   .argument = is_few && heat->case_count > 1 ? "cases" : "overall",
                                   .caption = "Each entry's speedup, with its interval"});
    if (is_few && heat->phases->len > 0)
        section_plot(section, (plot_t){.name = "race_phases",
                                       .script = "race",
                                       .table = race->phases,
                                       .argument = "phases",
                                       .caption = "The speedup of each phase"});
}

static void warn_of_the_lab(report_t *report, const heat_t *heat)
{
    EACH (const standing_t, standing, heat->standings) {
        if (standing->role == ROLE_ENTRY || !standing_stop(standing, SCOPE_ALL))
            continue;
        g_autofree char *fault = terminal_from_markdown(entry_headline(report, standing));
        report_alert(report,
                     report_format(report, "The lab's own `%s` is out. %s", standing->name, fault));
    }
    if (heat->score != SCORE_SPEEDUP && heat->baseline->results->measured &&
        isnan(heat->baseline->score))
        report_alert(
            report,
            report_format(report,
                          "Nothing was counted in the starting code of [exercise %s]. If its "
                          "functions are inlined or misnamed, compile the student's file apart "
                          "from the driver, or correct `within`.",
                          heat->exercise));
}

static void add_overview(const race_t *race, const heat_t *heat)
{
    report_t *const report = race->report;
    section_t *const section =
        report_section(report, "",
                       race->heats->len > 1 ? report_format(report, "The race: %s", heat->exercise)
                                            : study_race.title);
    const size_t first_rank = table_rows(race->ranking);
    const size_t first_check = table_rows(race->checks);
    size_t right = 0;
    EACH (const standing_t, standing, heat->standings) {
        add_rows(race, standing);
        right += standing->role == ROLE_ENTRY && !standing_stop(standing, SCOPE_ALL);
    }
    section_headline(
        section, "Right: %zu of %zu.%s", right, heat->entered,
        right > 1 ? report_format(
                        report, " First: %s.",
                        report_code(report, ((const standing_t *)heat->standings->pdata[1])->name))
                  : "");
    section_screen(section,
                   SCREEN_ALL | (race->heats->len > 1 && heat->is_crowded ? SCREEN_HEADLINE : 0));
    if (heat->is_crowded && heat->score == SCORE_SPEEDUP) {
        section_rows(section, race->ranking, first_rank, heat->entered);
    } else if (heat->is_crowded) {
        table_t *const view = report_add_view(report, "race_counted_ranking_view", NULL);
        table_set_heading(view, "score", score_names[heat->score]);
        for (size_t row = first_rank; row < table_rows(race->ranking); row++)
            table_copy_row(view, race->ranking, row);
        section_table(section, view);
    }
    if (heat->is_timed)
        add_glance(section, heat);
    if (right > 0 && *json_get_text(heat->record, "note"))
        section_text(section, "%s", report_message(report, json_get_text(heat->record, "note")));
    section_screen(section, section->screen & SCREEN_HEADLINE);
    if (right > 0)
        add_graphs(section, race, heat);
    section_rows(section, race->checks, first_check, table_rows(race->checks) - first_check);
    add_method(section, heat);
    warn_of_the_lab(report, heat);
}

/* `output` is its part of the screen. */
static void add_tests(json_t *results, report_t *report, const standing_t *standing,
                      const char *output, bool names_exercise)
{
    const heat_t *const heat = standing->heat;
    const char *const start = names_exercise ? report_format(report, "%s: ", heat->exercise) : "";
    EACH (const earning_t, earning, standing->earnings) {
        const bool is_right = !standing_stop(standing, earning->scope);
        const char *const measured =
            heat->score == SCORE_SPEEDUP
                ? report_format(
                      report, "Speedup %s: %s.",
                      method_figure(report, standing_speedup(standing, earning->scope, NULL)),
                      standing_verdict(standing, earning->scope))
                : report_format(report, "Counted: %s.", GROUPED(earning->score));
        const char *const words[2][2] = {{"It has no score until it is right.", measured},
                                         {output, "It computes what the starting code does."}};
        gradescope_add_test(
            results,
            (gradescope_test_t){
                .name = report_format(report, "%s%s", start, entry_rule(report, heat, earning)),
                .output = words[earning->award.kind == AWARD_RIGHT][is_right],
                .has_passed = is_right && earning->earned == earning->award.points,
                .score = fmax(earning->earned, 0.0),
                .max_score = earning->award.points});
    }
    const bool is_speedup = heat->score == SCORE_SPEEDUP;
    gradescope_add_rank(
        results,
        report_format(report, "%s%s", start, is_speedup ? "Speedup" : score_names[heat->score]),
        round(1000.0 * standing->score) / 1000.0, !is_speedup);
}

static char *screen_of(const report_t *report, const section_t *section)
{
    g_autoptr(GPtrArray) alone = g_ptr_array_new();
    g_ptr_array_add(alone, (void *)section);
    report_t part = *report;
    part.sections = alone;
    return terminal_from_report(&part, NULL, SAVED_COLUMNS);
}

static bool add_entry(const race_t *race, const standing_t *standing, GError **error)
{
    report_t *const report = race->report;
    section_t *const section = report_section(report, "", standing->name);
    section_screen(section, SCREEN_TEXT | SCREEN_ONLY);
    if (standing->heat->is_crowded || race->heats->len > 1)
        section_text(section, "%s:", report_code(report, standing->name));
    section_screen(section, 0);
    if (!entry_present(section, standing, race->loops, error))
        return false;
    g_autofree char *output = screen_of(report, section);
    json_t *const results =
        gradescope_new(output, GRADESCOPE_AT_ONCE,
                       json_pack("{s:s, s:s, s:o, s:o}", "entry", standing->name, "verdict",
                                 standing_verdict(standing, SCOPE_ALL), "max_score",
                                 json_measure(standing->max_points), "exercise",
                                 json_text(standing->heat->exercise)));
    add_tests(results, report, standing, output, race->heats->len > 1);
    json_array_append_new(race->grades, results);

    /* Of several entries, the screen only tells what is the matter with some. */
    const bool is_remarkable = standing_stop(standing, SCOPE_ALL) || standing->unconfirmed > 0.0 ||
                               standing->hidden_instructions > 0.0;
    EACH (block_t, block, section->blocks) {
        const bool is_detail =
            block->kind == BLOCK_TABLE || (block_index > 0 && !standing_stop(standing, SCOPE_ALL) &&
                                           block->kind != BLOCK_WARNING);
        if (standing->heat->is_crowded && (!is_remarkable || is_detail))
            block->is_on_screen = false;
    }
    return true;
}

static bool render(const raw_t *raw, report_t *report, GError **error)
{
    const GPtrArray *const heats = heats_load(raw, error);
    if (!heats)
        return false;
    const race_t race = {report,
                         heats,
                         report_add_table(report, "race"),
                         report_add_table(report, "race_phases"),
                         report_add_table(report, "race_ranking"),
                         report_add_table(report, "race_checks"),
                         report_add_table(report, "race_loops"),
                         json_keep(report->arena, json_array())};
    EACH (const heat_t, heat, heats) {
        add_overview(&race, heat);
        EACH (const standing_t, standing, heat->standings) {
            if (standing->role == ROLE_ENTRY && !add_entry(&race, standing, error))
                return false;
        }
    }
    g_autofree char *json = json_print(
        json_array_size(race.grades) == 1 ? json_array_get(race.grades, 0) : race.grades);
    g_autofree char *screen = terminal_from_report(report, study_race.name, SAVED_COLUMNS);
    report_file(report, RACE_GRADESCOPE_FILE, json);
    report_file(report, RACE_SCREEN_FILE, screen);
    return true;
}

const study_t study_race = {
    .name = "race",
    .question = "",
    .title = "The race",
    .group = STUDY_COMMAND,
    .plan = race_plan,
    .render = render,
};
