/* The study `race`: its tables, each exercise's ranking, and Gradescope's results.json. */
#include "analysis/exercise/standings.h"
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
    bool has_several_heats;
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
        const result_t result = standing_result(standing, scope, phase);
        const double share = standing_share(standing, scope, phase).value;
        if (result.seconds.count == 0)
            continue;
        result_add_row(table, SOURCE_TIMED, standing, &result);
        TABLE_SET(table, PUT("phase", phase), PUT("verdict", speed_verdict_names[result.speed]),
                  PUT("share_pct", 100.0 * share), PUT("amdahl_max", amdahl_bound(share)));
    }
}

/* Whether it is ahead of the next one by more than the noise. */
static const char *lead_of(const standing_t *standing)
{
    const heat_t *const heat = standing->heat;
    const bool has_next = standing->rank && standing->rank + 1 < heat->standings->len;
    const standing_t *const next = has_next ? heat->standings->pdata[standing->rank + 1] : NULL;
    if (!next || !next->rank)
        return "";
    const bool counts_less = heat->is_counted && standing->overall.score < next->overall.score;
    if (heat->is_counted || heat->variant_count > 1)
        return standing->points > next->points || counts_less ? "yes" : "no";
    const figure_t lead = series_speedup(next->overall.seconds, standing->overall.seconds);
    return figure_is_above(lead, 1.0) ? "yes" : "unclear";
}

static void add_rows(const race_t *race, const standing_t *standing)
{
    const heat_t *const heat = standing->heat;
    /* The baseline and the rivals are not measured when there is nobody left to race them. */
    if (standing->role != ROLE_ENTRY && !standing->laps->measured && !standing->overall.stop)
        return;
    for (size_t c = 0; c <= heat->case_count; c++) {
        speed_add_row(race->speeds, standing, heat_case(heat, c));
        add_phase_rows(race->phases, standing, heat_case(heat, c));
    }
    if (standing->role != ROLE_ENTRY)
        return;
    /* What a marks file says beside its points. */
    const char *const comment = phrase(
        "%s%s%s", phrase_plain(entry_headline(standing)),
        standing->unconfirmed > 0.0 ? " Its own clock was not confirmed from outside." : "",
        standing->hidden_instructions > 0.0 ? " Work outside what is counted was added." : "");
    const source_t unshown = heat->is_counted ? 0 : SOURCE_SIMULATED;
    result_add_row(race->ranking, standing->overall.source & ~unshown, standing,
                   &standing->overall);
    TABLE_SET(race->ranking, PUT("ahead_of_next", lead_of(standing)), PUT("comment", comment));
    entry_add_checks(race->checks, standing);
}

static void add_glance(section_t *section, const heat_t *heat)
{
    table_t *const view = speed_view(section->report, "race_speedups_view", heat);
    g_autoptr(GString) rivals = g_string_new(NULL);
    EACH (const standing_t, standing, heat->standings) {
        const bool is_rival = standing->role == ROLE_RIVAL;
        if (is_rival ? !standing->laps->measured : !standing->rank || heat->entered > FEW_ENTRIES)
            continue;
        TABLE_ROW(view, SOURCE_TIMED, PUT("entry", standing->name));
        speed_set_cells(view, standing, NULL);
        if (is_rival)
            list_append(rivals, ", ", "%s", phrase_code(standing->name));
    }
    /* A lone entry's own section has the same figures. */
    if (table_rows(view) == 0 || (!heat->is_crowded && rivals->len == 0))
        return;
    section_table(section, view);
    section_text(section, "Speedups are over %s.%s", phrase_code(heat->baseline->name),
                 rivals->len ? phrase(" The lab's own, to aim at: %s.", rivals->str) : "");
}

static void add_method(section_t *section, const heat_t *heat)
{
    const standing_t *const baseline = heat->baseline;
    const char *const cache = json_get_text(heat->record, "cache");
    const char *const isolation = json_get_text(measured_notes(baseline->raw), "isolation");
    if (*isolation)
        section_text(section, "Entries were built and run %s.", phrase_text(isolation));
    if (heat->is_counted)
        section_text(section,
                     "**How it was counted.** By callgrind, in %s%s%s. Other programs do not "
                     "change a count.",
                     json_get_flag(heat->record, "is_in_region")
                         ? "the driver's region"
                         : "the student's functions and all that they call",
                     *cache ? ", with a simulated cache of " : "", phrase_text(cache));
    if (!heat->is_timed)
        return;
    section_text(section,
                 "**How it was timed.** A speedup is the time of the starting code, %s, over the "
                 "entry's: the median of %zu rounds, in each of which all took a short turn on one "
                 "CPU, in a shuffled order. Time that other programs had on that CPU is left out. "
                 "`unclear` means that the 95%% interval holds 1. `all` is the cases together%s. "
                 "Speedup = the factor from the instruction count (IC) x the factor from CPI.",
                 phrase_code(baseline->name), baseline->overall.speedup.rounds,
                 json_get_flag(heat->record, "has_workloads")
                     ? ", each with the samples that `[workloads]` gives it"
                     : "");
    if (!heat->is_counted)
        method_counts(section, baseline->laps->measured);
}

static void add_graphs(section_t *section, const race_t *race, const heat_t *heat)
{
    const bool is_few = heat->entered <= FEW_ENTRIES;
    SECTION_PLOT(section, race->speeds, "Each entry's speedup, with its interval",
                 .argument = is_few && heat->case_count > 1 ? "cases" : "overall");
    if (is_few && heat->phases->len > 0)
        SECTION_PLOT(section, race->phases, "The speedup of each phase", .script = "race",
                     .argument = "phases");
}

static void warn_of_the_lab(report_t *report, const heat_t *heat)
{
    EACH (const standing_t, standing, heat->standings) {
        if (standing->role != ROLE_ENTRY && standing->overall.stop)
            report_alert(report, phrase("The lab's own `%s` is out. %s", standing->name,
                                        phrase_plain(entry_headline(standing))));
    }
    /* With no entry left to race it, the baseline never runs under callgrind. */
    const measurement_t *const measured = heat->baseline->laps->measured;
    if (heat->is_counted && measured && measured->callgrind && isnan(heat->baseline->overall.score))
        report_alert(report,
                     phrase("Nothing was counted in the starting code of [exercise %s]. If its "
                            "functions are inlined or misnamed, compile the student's file apart "
                            "from the driver, or correct `within`.",
                            heat->exercise));
}

static void add_overview(const race_t *race, const heat_t *heat)
{
    section_t *const section = report_section(
        race->report, "",
        race->has_several_heats ? phrase("The race: %s", heat->exercise) : study_race.title);
    const size_t first_rank = table_rows(race->ranking);
    const size_t first_check = table_rows(race->checks);
    size_t right = 0;
    EACH (const standing_t, standing, heat->standings) {
        add_rows(race, standing);
        right += standing->role == ROLE_ENTRY && !standing->overall.stop;
    }
    const standing_t *const winner = right > 1 ? heat->standings->pdata[1] : NULL;
    section_headline(section, "Right: %zu of %zu.%s", right, heat->entered,
                     winner ? phrase(" First: %s.", phrase_code(winner->name)) : "");
    const bool has_title = race->has_several_heats && heat->is_crowded;
    section_screen(section, SCREEN_ALL | (has_title ? SCREEN_HEADLINE : 0));
    if (heat->is_crowded && !heat->is_counted) {
        section_rows(section, race->ranking, first_rank, heat->entered);
    } else if (heat->is_crowded) {
        table_t *const view = section_add_view(section, "race_counted_ranking_view", NULL);
        table_set_heading(view, "score", score_names[heat->score]);
        for (size_t row = first_rank; row < table_rows(race->ranking); row++)
            table_copy_row(view, race->ranking, row);
    }
    if (heat->is_timed)
        add_glance(section, heat);
    if (right > 0 && *json_get_text(heat->record, "note"))
        section_text(section, "%s", phrase_message(json_get_text(heat->record, "note")));
    section_screen(section, section->screen & SCREEN_HEADLINE);
    if (right > 0 && heat->is_timed && !race->has_several_heats)
        add_graphs(section, race, heat);
    section_rows(section, race->checks, first_check, table_rows(race->checks) - first_check);
    add_method(section, heat);
    warn_of_the_lab(race->report, heat);
}

/* What a clause's test says. `screen` is the entry's part of that. */
static const char *test_output(const heat_t *heat, award_kind_t kind, const result_t *result,
                               const char *screen)
{
    if (kind == AWARD_RIGHT)
        return result->stop ? screen : "It computes what the starting code does.";
    if (result->stop)
        return "It has no score until it is right.";
    if (heat->is_counted)
        return phrase("Counted: %s.", GROUPED(result->score));
    return phrase("Speedup %s: %s.", phrase_figure(result->speedup), result->verdict);
}

static json_t *grade_of(const race_t *race, const standing_t *standing, const char *screen)
{
    const heat_t *const heat = standing->heat;
    json_t *const grade =
        gradescope_new(screen, GRADESCOPE_AT_ONCE,
                       json_pack("{s:s, s:s, s:o, s:s}", "entry", standing->name, "verdict",
                                 standing->overall.verdict, "max_score",
                                 json_measure(standing->max_points), "exercise", heat->exercise));
    const char *const start = race->has_several_heats ? phrase("%s: ", heat->exercise) : "";
    EACH (const earning_t, earning, standing->earnings) {
        const result_t result = standing_result(standing, earning->scope, NULL);
        const gradescope_test_t test = {
            .name = phrase("%s%s", start, entry_rule(heat, &earning->award, result.label)),
            .output = test_output(heat, earning->award.kind, &result, screen),
            .has_passed = !result.stop && earning->earned == earning->award.points,
            .score = fmax(earning->earned, 0.0),
            .max_score = earning->award.points};
        gradescope_add_test(grade, test);
    }
    gradescope_add_rank(
        grade, phrase("%s%s", start, heat->is_counted ? score_names[heat->score] : "Speedup"),
        round(1000.0 * standing->overall.score) / 1000.0, heat->is_counted);
    return grade;
}

static void add_entry(const race_t *race, const standing_t *standing)
{
    section_t *const section = report_section(race->report, "", standing->name);
    section_screen(section, SCREEN_TEXT | SCREEN_ONLY);
    if (standing->heat->is_crowded || race->has_several_heats)
        section_text(section, "%s:", phrase_code(standing->name));
    section_screen(section, 0);
    entry_present(section, standing, race->loops);

    g_autoptr(GPtrArray) alone = g_ptr_array_new();
    g_ptr_array_add(alone, section);
    g_autofree char *screen =
        terminal_from_report(&(report_t){.sections = alone}, NULL, SAVED_COLUMNS);
    json_array_append_new(race->grades, grade_of(race, standing, screen));

    /* Of several entries, the screen only tells what is the matter with some. */
    const bool is_out = standing->overall.stop;
    const bool is_doubted = standing->unconfirmed > 0.0 || standing->hidden_instructions > 0.0;
    EACH (block_t, block, section->blocks) {
        const bool is_warning = block_index == 0 || block->kind == BLOCK_WARNING;
        if (standing->heat->is_crowded)
            block->is_on_screen &= is_out ? block->kind != BLOCK_TABLE : is_doubted && is_warning;
    }
}

static void present(const raw_t *raw, report_t *report)
{
    const GPtrArray *const heats = heats_load(raw);
    if (!heats)
        return;
    race_t race = {report, heats->len > 1, .grades = json_keep(report->arena, json_array())};
    race.speeds = report_add_table(report, "race");
    race.phases = report_add_table(report, "race_phases");
    race.ranking = report_add_table(report, "race_ranking");
    race.checks = report_add_table(report, "race_checks");
    race.loops = report_add_table(report, "race_loops");
    EACH (const heat_t, heat, heats) {
        add_overview(&race, heat);
        EACH (const standing_t, standing, heat->standings) {
            if (standing->role == ROLE_ENTRY && !*raw->damage)
                add_entry(&race, standing);
        }
    }
    if (*raw->damage)
        return;
    g_autofree char *json = json_print(
        json_array_size(race.grades) == 1 ? json_array_get(race.grades, 0) : race.grades);
    g_autofree char *screen = terminal_from_report(report, study_race.name, SAVED_COLUMNS);
    report_file(report, RACE_GRADESCOPE_FILE, json);
    report_file(report, RACE_SCREEN_FILE, screen);
}

const study_t study_race = {
    .name = "race",
    .question = "",
    .title = "The race",
    .group = STUDY_COMMAND,
    .plan = race_plan,
    .present = present,
};
