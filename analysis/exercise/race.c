/* race: the user's own three phases against the textbook's. Are they right, how fast, and why? */
#include "analysis/exercise/race.h"

#include <math.h>

#include "analysis/measure/studies.h"
#include "analysis/metrics/amdahl.h"
#include "analysis/metrics/formulas.h"
#include "analysis/report/terminal.h"

/* With more, the graph and the screen have each entry's overall speedup alone. */
enum {
    FEW_ENTRIES = 6
};

static const column_t race_columns[] = {
    {"entry", "", SHOW_NEVER},
    {"dataset", "", SHOW_NEVER},
    {"verdict", "", SHOW_NEVER},
    {"speedup", "", SHOW_NEVER},
    {"ci_low", "", SHOW_NEVER},
    {"ci_high", "", SHOW_NEVER},
    {"time_per_sample_s", "", SHOW_NEVER},
    {"ic_speedup", "", SHOW_NEVER},
    {"cpi_speedup", "", SHOW_NEVER},
    {"l1_miss_pct", "", SHOW_NEVER},
    {"max_error", "", SHOW_NEVER},
    {"instructions_per_sample", "", SHOW_NEVER},
    {"cpi", "", SHOW_NEVER},
    {"l1_misses_per_sample", "", SHOW_NEVER},
    {"role", "", SHOW_NEVER},
    {"file", "", SHOW_NEVER},
    {"cc", "", SHOW_NEVER},
    {"flags", "", SHOW_NEVER},
};

static const column_t phase_columns[] = {
    {"entry", "", SHOW_NEVER},     {"dataset", "", SHOW_NEVER},
    {"phase", "", SHOW_NEVER},     {"verdict", "", SHOW_NEVER},
    {"speedup", "", SHOW_NEVER},   {"ci_low", "", SHOW_NEVER},
    {"ci_high", "", SHOW_NEVER},   {"time_per_sample_s", "", SHOW_NEVER},
    {"share_pct", "", SHOW_NEVER}, {"amdahl_max", "", SHOW_NEVER},
};

static const column_t rank_columns[] = {
    {"rank", "Rank", SHOW_COUNT},
    {"entry", "Entry", SHOW_CODE},
    {"verdict", "Verdict", SHOW_TEXT},
    {"speedup", "Speedup", SHOW_NUMBER},
    {"ci_low", "95% from", SHOW_NUMBER},
    {"ci_high", "to", SHOW_NUMBER},
    {"ahead_of_next", "Ahead of the next", SHOW_TEXT},
    {"ic_speedup", "From IC", SHOW_NUMBER},
    {"cpi_speedup", "From CPI", SHOW_NUMBER},
    {"points", "Points", SHOW_NUMBER},
};

/* Not the baseline and the marks, when there was nobody to race them. */
static bool is_shown(const race_entry_t *entry)
{
    return entry->is_timed || !speed_verdict_is_timed(entry->verdict);
}

static double sample_s(const race_t *race, const race_entry_t *entry, size_t w, size_t phase)
{
    return ratio(series_median(race_seconds(race, entry, w, phase)).value, race_samples(entry, w));
}

static void add_rows(table_t *table, const race_t *race, const race_entry_t *entry)
{
    for (size_t w = 0; w <= RACE_ALL; w++) {
        const figure_t gain = race_speedup(race, entry, w, PHASE_COUNT);
        const race_split_t split = race_split(race, entry, w);
        TABLE_ADD(table, SOURCE_TIMED | split.source, TEXT(entry->name), TEXT(race_dataset(w)),
                  TEXT(race_verdict(entry, gain)), NUMBER(gain.value), NUMBER(gain.low),
                  NUMBER(gain.high), NUMBER(sample_s(race, entry, w, PHASE_COUNT)),
                  NUMBER(split.ic_speedup), NUMBER(split.cpi_speedup), NUMBER(split.l1_miss_pct),
                  NUMBER(race_max_error(entry)), NUMBER(split.instructions), NUMBER(split.cpi),
                  NUMBER(split.l1_misses), TEXT(race_role_names[entry->role]),
                  TEXT(json_get_text(entry->record, "file")),
                  TEXT(json_get_text(entry->record, "cc")),
                  TEXT(json_get_text(entry->record, "flags")));
    }
}

static void add_phase_rows(table_t *table, const race_t *race, const race_entry_t *entry)
{
    if (race_seconds(race, entry, RACE_ALL, 0).count == 0)
        return;
    for (size_t w = 0; w <= RACE_ALL; w++) {
        for (size_t phase = 0; phase < PHASE_COUNT; phase++) {
            const figure_t gain = race_speedup(race, entry, w, phase);
            const double share = race_share(race, entry, w, phase).value;
            TABLE_ADD(table, SOURCE_TIMED, TEXT(entry->name), TEXT(race_dataset(w)),
                      TEXT(phase_names[phase]), TEXT(race_verdict(entry, gain)), NUMBER(gain.value),
                      NUMBER(gain.low), NUMBER(gain.high), NUMBER(sample_s(race, entry, w, phase)),
                      NUMBER(100.0 * share), NUMBER(amdahl_bound(share)));
        }
    }
}

static const char *lead_of(const race_t *race, const race_entry_t *entry)
{
    if (!entry->rank || entry + 1 == race->entries + race->count || !entry[1].rank)
        return "";
    const figure_t lead = series_speedup(race_seconds(race, entry + 1, RACE_ALL, PHASE_COUNT),
                                         race_seconds(race, entry, RACE_ALL, PHASE_COUNT));
    return figure_is_above(lead, 1.0) ? "yes" : "unclear";
}

static const table_t *ranking(const race_t *race)
{
    table_t *const table = REPORT_TABLE(race->report, "race_ranking", rank_columns);
    for (const race_entry_t *entry = race->entries + 1; entry <= race->entries + race->entered;
         entry++) {
        const race_split_t split = race_split(race, entry, RACE_ALL);
        const source_t source = SOURCE_TIMED | (split.source & ~(source_t)SOURCE_SIMULATED);
        TABLE_ADD(table, source, NUMBER(entry->rank ? (double)entry->rank : NAN), TEXT(entry->name),
                  TEXT(speed_verdict_names[entry->verdict]), NUMBER(entry->speedup.value),
                  NUMBER(entry->speedup.low), NUMBER(entry->speedup.high),
                  TEXT(lead_of(race, entry)), NUMBER(split.ic_speedup), NUMBER(split.cpi_speedup),
                  NUMBER(race_points(race, entry)));
    }
    return table;
}

static const table_t *glance(const race_t *race)
{
    column_t columns[RACE_ALL + 2] = {{"entry", "Speedup of", SHOW_CODE}};
    for (size_t w = 0; w <= RACE_ALL; w++)
        columns[1 + w] = (column_t){race_dataset(w), race_dataset(w), SHOW_TEXT};
    table_t *const view = REPORT_VIEW(race->report, columns);
    for (const race_entry_t *entry = race->entries + 1; entry < race->entries + race->count;
         entry++) {
        if (!entry->is_timed || (entry->role == RACE_ENTRY && race->entered > FEW_ENTRIES))
            continue;
        cell_t cells[G_N_ELEMENTS(columns)] = {TEXT(entry->name)};
        for (size_t w = 0; w <= RACE_ALL; w++)
            cells[1 + w] =
                TEXT(race_cell(race->report, entry, race_speedup(race, entry, w, PHASE_COUNT)));
        table_add(view, SOURCE_TIMED, cells, G_N_ELEMENTS(cells));
    }
    return view;
}

static const char *headline_of(const race_t *race, const race_entry_t *entry)
{
    if (!entry->is_timed)
        return race_fault(race, entry);
    const char *const figure = method_figure(race->report, entry->speedup);
    if (entry->verdict == SPEED_UNCLEAR)
        return report_format(race->report,
                             "**Unclear** overall: the speedup is %s, which may be none.", figure);
    return report_format(race->report, "**%s** overall: the speedup is %s.",
                         entry->verdict == SPEED_FASTER ? "Faster" : "Slower", figure);
}

static bool add_entry(const race_t *race, const race_entry_t *entry, table_t *loops, GError **error)
{
    report_t *const report = race->report;
    const race_page_t page = {report_section(report, "", entry->name), entry->screen};
    section_headline(page.section, "%s", headline_of(race, entry));
    section_text(page.section, "Compiled by %s with %s.",
                 report_code(report, json_get_text(entry->record, "cc")),
                 report_code(report, json_get_text(entry->record, "flags")));
    race_add_check(page, race, entry);
    if (!entry->is_timed)
        return true;
    race_say(page, "%s", headline_of(race, entry));
    race_add_speed(page, race, entry);
    race_add_next(page, race, entry);
    return race_add_loops(page, race, entry, loops, error) &&
           race_add_hot_loops(page, race, entry, error);
}

static void add_method(section_t *section, const race_t *race)
{
    const race_entry_t *const baseline = race->entries;
    section_text(
        section,
        "**How it was timed.** A speedup is the time of the textbook code, compiled by %s at -O3, "
        "over the entry's: the median of %zu rounds, in each of which all took a short turn on one "
        "CPU, in a shuffled order. Time that other programs had on that CPU is left out. `unclear` "
        "means that the 95%% interval holds 1. `all` is the "
        "lab's whole job: %.0f, %.0f, %.0f and %.0f samples of the four workloads. The phases were "
        "timed apart from that, by the clock around each call. Speedup = the factor from the "
        "instruction count (IC) x the factor from CPI.",
        report_code(race->report, json_get_text(baseline->record, "cc")), baseline->speedup.rounds,
        race_samples(baseline, 0), race_samples(baseline, 1), race_samples(baseline, 2),
        race_samples(baseline, 3));
    method_counts(section, baseline->runs[0]);
}

static void add_overview(race_page_t page, const race_t *race, const table_t *table,
                         const table_t *phases)
{
    race_show(page, glance(race));
    race_say(page, "Speedups are over `textbook -O3`. `optimised` and `tuned` are marks to aim at; "
                   "`tuned` does less work, since it leaves out the input gradient.");
    if (race->entered > 1)
        g_string_append(page.screen,
                        "The report explains each entry, and any count that is n/a.\n");
    const bool is_few = race->entered <= FEW_ENTRIES;
    section_plot(page.section, (plot_t){.name = "race",
                                        .table = table,
                                        .argument = is_few ? "workloads" : "overall",
                                        .caption = "Each entry's speedup, with its interval"});
    if (is_few)
        section_plot(page.section, (plot_t){.name = "race_phases",
                                            .script = "race",
                                            .table = phases,
                                            .argument = "phases",
                                            .caption = "The speedup of each phase"});
}

/* All of a lone entry. Of several, only what is the matter with those that are out. */
static void add_to_screen(GString *screen, const race_t *race, const race_entry_t *entry)
{
    if (race->entered > 1 && entry->is_timed)
        return;
    g_autofree char *name = terminal_escape(entry->name);
    const bool has_gap = screen->len == 0 || g_str_has_suffix(screen->str, "\n\n");
    g_string_append_printf(screen, "%s%s\n%s", has_gap ? "" : "\n", name, entry->screen->str);
    if (entry->is_timed)
        g_string_append(screen,
                        "The report has the compiler's reasons, and the annotated loops.\n");
}

static void warn_of_our_own(const race_t *race)
{
    report_t *const report = race->report;
    for (const race_entry_t *entry = race->entries; entry < race->entries + race->count; entry++) {
        if (entry->role == RACE_ENTRY || speed_verdict_is_timed(entry->verdict))
            continue;
        g_autofree char *fault = terminal_from_markdown(race_fault(race, entry));
        report_alert(report, report_format(report,
                                           "The race's own `%s` is out. %s If the sources in "
                                           "perceptron/ were edited, restore them and build again.",
                                           entry->name, fault));
    }
}

static void add_headline(section_t *section, const race_t *race)
{
    size_t ranked = 0;
    for (size_t i = 0; i < race->count; i++)
        ranked = MAX(ranked, race->entries[i].rank);
    section_headline(section, "Right and timed: %zu of %zu.%s", ranked, race->entered,
                     ranked > 1 ? report_format(race->report, " First by its median: %s.",
                                                report_code(race->report, race->entries[1].name))
                                : "");
}

static bool render(const raw_t *raw, report_t *report, GError **error)
{
    race_t race = {.raw = raw, .report = report};
    if (!race_load(&race, error))
        return false;
    table_t *const table = REPORT_TABLE(report, "race", race_columns);
    table_t *const phases = REPORT_TABLE(report, "race_phases", phase_columns);
    for (size_t i = 0; i < race.count; i++) {
        if (!is_shown(&race.entries[i]))
            continue;
        add_rows(table, &race, &race.entries[i]);
        add_phase_rows(phases, &race, &race.entries[i]);
    }
    warn_of_our_own(&race);

    g_autoptr(GString) screen = g_string_new(NULL);
    const race_page_t page = {report_section(report, "", study_race.title), screen};
    add_headline(page.section, &race);
    const table_t *const ranks = ranking(&race);
    if (race.entered > 1)
        race_show(page, ranks);
    if (race.entries->is_timed)
        add_overview(page, &race, table, phases);
    section_table(page.section, race_check_table(&race));
    if (race.entries->is_timed)
        add_method(page.section, &race);

    table_t *const loops = race_loop_table(report);
    for (size_t i = 1; i <= race.entered; i++) {
        if (!add_entry(&race, &race.entries[i], loops, error))
            return false;
        add_to_screen(screen, &race, &race.entries[i]);
    }
    g_autoptr(json_t) results = race_gradescope(&race);
    g_autofree char *json = json_print(results);
    report_file(report, RACE_GRADESCOPE_FILE, json);
    report_file(report, RACE_SCREEN_FILE, screen->str);
    return true;
}

const study_t study_race = {
    .name = "race",
    .question = "",
    .title = "The race",
    .group = STUDY_COMMAND,
    .render = render,
};
