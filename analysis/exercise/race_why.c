/* A timed entry by workload and by phase, the performance equation's split, and Amdahl's advice. */
#include <math.h>
#include <string.h>

#include "analysis/exercise/race.h"
#include "analysis/metrics/amdahl.h"
#include "analysis/metrics/formulas.h"

/* A factor nearer to 1 than this explains nothing worth a sentence. */
static const double notable = 1.05;

static const column_t speed_columns[] = {
    {"dataset", "Workload", SHOW_TEXT},  {"verdict", "Verdict", SHOW_TEXT},
    {"speedup", "Speedup", SHOW_NUMBER}, {"interval", "95% interval", SHOW_TEXT},
    {"ic", "= from IC", SHOW_NUMBER},    {"cpi", "x from CPI", SHOW_NUMBER},
    {"l1", "L1 misses (%)", SHOW_TEXT},
};

static const column_t count_columns[] = {
    {"dataset", "Workload", SHOW_TEXT},
    {"time_before", "Time a sample (us): textbook", SHOW_NUMBER},
    {"time", "entry", SHOW_NUMBER},
    {"ic_before", "Instructions a sample: textbook", SHOW_COUNT},
    {"ic", "entry", SHOW_COUNT},
    {"cpi_before", "CPI: textbook", SHOW_NUMBER},
    {"cpi", "entry", SHOW_NUMBER},
    {"l1_before", "L1 misses a sample: textbook", SHOW_COUNT},
    {"l1", "entry", SHOW_COUNT},
};

static const char *interval_of(report_t *report, figure_t figure)
{
    if (!figure_has_interval(figure))
        return "n/a";
    const int decimals = figure.value < 0.1 ? 3 : 2;
    return report_format(report, "%.*f to %.*f", decimals, figure.low, decimals, figure.high);
}

static const table_t *speed_view(const race_t *race, const race_entry_t *entry)
{
    report_t *const report = race->report;
    table_t *const view = REPORT_VIEW(report, speed_columns);
    for (size_t w = 0; w <= RACE_ALL; w++) {
        const figure_t gain = race_speedup(race, entry, w, PHASE_COUNT);
        const race_split_t split = race_split(race, entry, w);
        const double before_pct = race_split(race, race->entries, w).l1_miss_pct;
        TABLE_ADD(
            view, SOURCE_TIMED | split.source, TEXT(race_dataset(w)),
            TEXT(race_verdict(entry, gain)), NUMBER(gain.value), TEXT(interval_of(report, gain)),
            NUMBER(split.ic_speedup), NUMBER(split.cpi_speedup),
            TEXT(isnan(before_pct + split.l1_miss_pct)
                     ? "n/a"
                     : report_format(report, "%.1f, was %.1f", split.l1_miss_pct, before_pct)));
    }
    return view;
}

static double sample_us(const race_t *race, const race_entry_t *entry, size_t w)
{
    return 1e6 * ratio(series_median(race_seconds(race, entry, w, PHASE_COUNT)).value,
                       race_samples(entry, w));
}

static const table_t *count_view(const race_t *race, const race_entry_t *entry)
{
    table_t *const view = REPORT_VIEW(race->report, count_columns);
    for (size_t w = 0; w <= RACE_ALL; w++) {
        const race_split_t before = race_split(race, race->entries, w);
        const race_split_t after = race_split(race, entry, w);
        TABLE_ADD(view, SOURCE_TIMED | before.source | after.source, TEXT(race_dataset(w)),
                  NUMBER(sample_us(race, race->entries, w)), NUMBER(sample_us(race, entry, w)),
                  NUMBER(before.instructions), NUMBER(after.instructions), NUMBER(before.cpi),
                  NUMBER(after.cpi), NUMBER(before.l1_misses), NUMBER(after.l1_misses));
    }
    return view;
}

static const table_t *phase_view(const race_t *race, const race_entry_t *entry)
{
    column_t columns[RACE_ALL + 3] = {{"phase", "Phase", SHOW_CODE}};
    for (size_t w = 0; w <= RACE_ALL; w++)
        columns[1 + w] = (column_t){race_dataset(w), race_dataset(w), SHOW_TEXT};
    columns[RACE_ALL + 2] = (column_t){"share_pct", "Share (%)", SHOW_COUNT};
    table_t *const view = REPORT_VIEW(race->report, columns);
    for (size_t phase = 0; phase < PHASE_COUNT; phase++) {
        cell_t cells[G_N_ELEMENTS(columns)] = {TEXT(phase_names[phase])};
        for (size_t w = 0; w <= RACE_ALL; w++)
            cells[1 + w] =
                TEXT(race_cell(race->report, entry, race_speedup(race, entry, w, phase)));
        cells[RACE_ALL + 2] = NUMBER(round(100.0 * race_share(race, entry, RACE_ALL, phase).value));
        table_add(view, SOURCE_TIMED, cells, G_N_ELEMENTS(cells));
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

static void say_why(race_page_t page, const race_t *race, const race_entry_t *entry, size_t w)
{
    report_t *const report = race->report;
    const figure_t gain = race_speedup(race, entry, w, PHASE_COUNT);
    const race_split_t split = race_split(race, entry, w);
    const double fewer_misses =
        speedup(race_split(race, race->entries, w).l1_misses, split.l1_misses);
    if (isnan(split.cpi_speedup))
        return;
    /* The instruction count is exact, so CPI has the whole of the time's interval. */
    const figure_t cpi = figure_times(gain, split.cpi_speedup / gain.value);
    const bool is_cpi_clear = figure_is_above(cpi, 1.0) || figure_is_below(cpi, 1.0);
    race_say(page, "%s on %s: %s instructions, %s%s.", gain.value > 1.0 ? "Faster" : "Slower",
             race_dataset(w), change(report, split.ic_speedup, "fewer", "as many", "about as many"),
             is_cpi_clear ? change(report, cpi.value, "lower CPI", "the CPI", "about the same CPI")
                          : "no clear change in CPI",
             isnan(fewer_misses) ? ""
                                 : report_format(report, ", and %s L1 misses",
                                                 change(report, fewer_misses, "fewer", "as many",
                                                        "about as many")));
}

/* The workload where it gains most, and the one where it loses most. */
static void say_extremes(race_page_t page, const race_t *race, const race_entry_t *entry)
{
    size_t best = RACE_ALL;
    size_t worst = RACE_ALL;
    double most = 1.0;
    double least = 1.0;
    for (size_t w = 0; w < WORKLOAD_COUNT; w++) {
        const figure_t gain = race_speedup(race, entry, w, PHASE_COUNT);
        if (figure_is_above(gain, 1.0) && gain.value > most) {
            most = gain.value;
            best = w;
        } else if (figure_is_below(gain, 1.0) && gain.value < least) {
            least = gain.value;
            worst = w;
        }
    }
    if (best != RACE_ALL)
        say_why(page, race, entry, best);
    if (worst != RACE_ALL)
        say_why(page, race, entry, worst);
}

static void say_why_uncounted(race_page_t page, const race_t *race, const race_entry_t *entry)
{
    const char *const own = json_get_text(entry->record, "count_problem");
    const char *const no_tool = measured_problem(race->raw, ROUTE_CALLGRIND);
    const char *cause = "it is past `explained` under `[race]`";
    if (strstr(own, "Illegal instruction"))
        cause = "valgrind cannot run some of its instructions, as with any of AVX-512. On x86-64, "
                "add `-mno-avx512f` to the flags to have it counted";
    else if (*own || *no_tool)
        cause = race_message(race, entry, *own ? own : no_tool);
    else if (measurement_wanted(entry->runs[0], COUNT_INSTRUCTIONS))
        cause = race_message(race, race->entries,
                             json_get_text(race->entries->record, "count_problem"));
    race_say(page, "The times stand, but are not split into instructions and CPI: %s.", cause);
}

void race_add_speed(race_page_t page, const race_t *race, const race_entry_t *entry)
{
    race_show(page, speed_view(race, entry));
    section_table(page.section, count_view(race, entry));
    race_show(page, phase_view(race, entry));
    if (isnan(race_split(race, entry, RACE_ALL).ic_speedup))
        say_why_uncounted(page, race, entry);
    say_extremes(page, race, entry);
}

/* What the first mark that has phases shows to be within reach; "" if it is no faster there. */
static const char *reach_of(const race_t *race, const race_entry_t *entry, size_t phase,
                            double share)
{
    for (const race_entry_t *mark = race->entries; mark < race->entries + race->count; mark++) {
        if (mark->role != RACE_MARK)
            continue;
        const figure_t factor = series_speedup(race_seconds(race, entry, RACE_ALL, phase),
                                               race_seconds(race, mark, RACE_ALL, phase));
        if (figure_is_above(factor, 1.0))
            return report_format(
                race->report,
                " The optimised mark does it %.2f times as fast, which by Amdahl's "
                "law would give %.2f.",
                factor.value, amdahl_speedup(share, factor.value));
    }
    return "";
}

void race_add_next(race_page_t page, const race_t *race, const race_entry_t *entry)
{
    figure_t shares[PHASE_COUNT];
    size_t top = 0;
    for (size_t phase = 0; phase < PHASE_COUNT; phase++) {
        shares[phase] = race_share(race, entry, RACE_ALL, phase);
        top = shares[phase].value > shares[top].value ? phase : top;
    }
    const char *rivals = "";
    for (size_t phase = 0; phase < PHASE_COUNT; phase++) {
        if (phase != top && !figure_is_below(shares[phase], shares[top].low))
            rivals = report_format(race->report, "%s%s`%s`", rivals, *rivals ? " or " : "",
                                   phase_names[phase]);
    }
    const double share = shares[top].value;
    race_say(page,
             "**Try next:** `%s` has %.0f%% of the time, so it can give %.2f times more at "
             "most.%s%s",
             phase_names[top], 100.0 * share, amdahl_bound(share),
             reach_of(race, entry, top, share),
             *rivals ? report_format(race->report, " But %s may have as much time.", rivals) : "");
}
