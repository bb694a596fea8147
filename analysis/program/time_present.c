/* What the program used, and which functions used it. */
#include "analysis/program/time_present.h"

#include <math.h>
#include <string.h>

#include "analysis/metrics/amdahl.h"
#include "analysis/metrics/formulas.h"
#include "analysis/report/flame.h"

#define FOLDED_FILE "plots/program_flame.folded"
#define NOTABLE_PCT 25.0
#define LEAST_WAIT_S 0.02 /* starting any process and seeing it end takes a little */
enum {
    LISTED_FUNCTIONS = 1000,
    SHOWN_FUNCTIONS = 12,
    FEW_SAMPLES = 100
};

static const column_t usage_columns[] = {
    {"elapsed_s", "Elapsed (s)", SHOW_NUMBER},
    {"user_s", "User (s)", SHOW_NUMBER},
    {"system_s", "System (s)", SHOW_NUMBER},
    {"region_s", "", SHOW_NEVER},
    {"threads", "Threads", SHOW_COUNT},
    {"peak_bytes", "Peak memory (bytes)", SHOW_COUNT},
    {"serial_pct", "", SHOW_NEVER},
    {"runs", "Runs", SHOW_COUNT},
    {"samples", "Samples", SHOW_COUNT},
};

static const column_t time_columns[] = {
    {"function", "Function", SHOW_CODE},
    {"object", "", SHOW_NEVER},
    {"self_pct", "Self (%)", SHOW_NUMBER},
    {"ci_low_pct", "95% from", SHOW_NUMBER},
    {"ci_high_pct", "to", SHOW_NUMBER},
    {"inclusive_pct", "With callees (%)", SHOW_NUMBER},
    {"self_s", "Self (s a run)", SHOW_NUMBER},
    {"amdahl_max", "Amdahl bound", SHOW_NUMBER},
    {"inclusive_low_pct", "With callees, from", SHOW_NUMBER},
    {"inclusive_high_pct", "to", SHOW_NUMBER},
    {"inclusive_amdahl_max", "", SHOW_NEVER},
    {"inlined_into", "", SHOW_NEVER},
};

static const time_share_t *next_real(const time_profile_t *profile, const time_share_t *after)
{
    for (guint i = 0; i < profile->functions->len; i++) {
        const time_share_t *const share = &g_array_index(profile->functions, time_share_t, i);
        if ((!after || share > after) && share->self_s > 0.0 &&
            share->place->function->kind != FUNCTION_NONE)
            return share;
    }
    return NULL;
}

const time_share_t *time_hottest(const time_profile_t *profile)
{
    return next_real(profile, NULL);
}

bool is_openmp_runtime(const sampled_function_t *function)
{
    return g_regex_match_simple("/lib(g|i)?omp5?[.-][^/]*$", function->object, 0, 0);
}

static double serial_pct(const time_profile_t *profile)
{
    const time_share_t *const unsampled = time_profile_find(profile, SAMPLES_UNSAMPLED);
    const double sampled_s = profile->total_s - (unsampled ? unsampled->self_s : 0.0);
    return fmin(percent(profile->samples->run.serial_s, sampled_s), 100.0);
}

static void add_usage(section_t *section, const time_profile_t *profile)
{
    const sampled_run_t *const run = &profile->samples->run;
    table_t *const table = REPORT_TABLE(section->report, "program_usage", usage_columns);
    TABLE_ADD(table, SOURCE_TIMED | SOURCE_SAMPLED, NUMBER(ratio(run->elapsed_s, run->runs)),
              NUMBER(ratio(run->user_s, run->runs)), NUMBER(ratio(run->system_s, run->runs)),
              NUMBER(ratio(run->region_s, run->runs)), NUMBER(run->threads),
              NUMBER(run->peak_bytes),
              NUMBER(profile->sample_count > 0 ? serial_pct(profile) : NAN), NUMBER(run->runs),
              NUMBER(profile->sample_count));
    section_table(section, table);
}

static void add_functions(section_t *section, const time_profile_t *profile)
{
    table_t *const table = REPORT_TABLE(section->report, "program_time", time_columns);
    size_t shown = 0;
    for (guint i = 0; i < MIN(profile->functions->len, LISTED_FUNCTIONS); i++) {
        const time_share_t *const share = &g_array_index(profile->functions, time_share_t, i);
        const place_t *const place = share->place;
        const estimate_t self = time_profile_pct(profile, share->self_s);
        const estimate_t inclusive = time_profile_pct(profile, share->inclusive_s);
        shown += share->self_s > 0.0 && shown < SHOWN_FUNCTIONS;
        TABLE_ADD(table, SOURCE_SAMPLED, TEXT(place->function->name), TEXT(place->function->object),
                  NUMBER(self.value), NUMBER(self.low), NUMBER(self.high), NUMBER(inclusive.value),
                  NUMBER(ratio(share->self_s, profile->samples->run.runs)),
                  NUMBER(amdahl_bound(self.value / 100.0)), NUMBER(inclusive.low),
                  NUMBER(inclusive.high), NUMBER(amdahl_bound(inclusive.value / 100.0)),
                  TEXT(place->holder == place->function ? "" : place->holder->name));
    }
    if (shown)
        section_rows(section, table, 0, shown);
}

static void add_flame(section_t *section, const time_profile_t *profile)
{
    const char *const caption = "Flame graph of the CPU time";
    g_autofree char *folded = time_profile_folded(profile);
    g_autofree char *svg = flame_svg(folded, caption);
    report_file(section->report, FOLDED_FILE, folded);
    section_plot(section, (plot_t){.name = "program_flame", .svg = svg, .caption = caption});
    section_text(
        section,
        "Each box is a function, on top of its caller and as wide as its share of the time; "
        "from left to right they are in alphabetical order. Point at one for its whole "
        "name and share. The stacks are in `" FOLDED_FILE "`, in microseconds.");
}

/* A sentence with a space after it if most of the elapsed time was not on a CPU; otherwise "". */
static const char *waiting_text(report_t *report, const time_profile_t *profile)
{
    const sampled_run_t *const run = &profile->samples->run;
    const bool is_region = !isnan(run->region_s);
    const double elapsed_s = is_region ? run->region_s : run->elapsed_s;
    const double waited_s =
        elapsed_s - (is_region ? profile->total_s : run->user_s + run->system_s);
    if (!(waited_s > elapsed_s / 2 && waited_s > LEAST_WAIT_S * run->runs))
        return "";
    const bool is_queueing = run->queued_s > waited_s / 2;
    return report_format(report, "It spent %.0f%% of its %s s waiting%s. Of its CPU time: ",
                         percent(waited_s, elapsed_s), number_rounded(elapsed_s / run->runs).text,
                         is_queueing ? ", mostly for a CPU on this busy machine"
                                     : " (asleep, or for input, output or a lock), which no "
                                       "faster code shortens");
}

static const char *whereabouts(report_t *report, const time_profile_t *profile,
                               const place_t *place)
{
    const sampled_function_t *const caller = time_profile_caller(profile, place->function);
    if (is_openmp_runtime(place->function))
        return ", in OpenMP's library, where threads spin as they wait for each other,";
    if (caller)
        return report_format(report, ", called under %s,", report_code(report, caller->name));
    if (place->function->kind == FUNCTION_INLINED)
        return report_format(report, ", inlined into %s,",
                             report_code(report, place->holder->name));
    return "";
}

static const char *hottest_text(report_t *report, const time_profile_t *profile)
{
    const time_share_t *const hottest = time_hottest(profile);
    if (!hottest)
        return "No sample fell in a function: it needs more work to be profiled.";
    const estimate_t share = time_profile_pct(profile, hottest->self_s);
    const time_share_t *const second = next_real(profile, hottest);
    const bool is_tied = second && time_profile_pct(profile, second->self_s).high >= share.low;
    const char *const bound = share.value < 100.0 ? report_format(report, "Amdahl bound: %.2f.",
                                                                  amdahl_bound(share.value / 100.0))
                                                  : "Amdahl's law sets no bound.";
    return report_format(
        report, "%s%s has %.1f%% of the %s (%.1f to %.1f). %s%s",
        report_code(report, hottest->place->function->name),
        whereabouts(report, profile, hottest->place), share.value,
        isnan(profile->samples->run.region_s) ? "time" : "marked region's time", share.low,
        share.high, bound,
        is_tied ? report_format(report, " The samples cannot tell it from %s, with %.1f%%.",
                                report_code(report, second->place->function->name),
                                percent(second->self_s, profile->total_s))
                : "");
}

/* With a space before it; "" for a program that does one thing at a time. */
static const char *parallel_text(report_t *report, const time_profile_t *profile)
{
    const sampled_run_t *const run = &profile->samples->run;
    const double serial = serial_pct(profile);
    if (!(run->workers > 1.0) || (!(run->threads > 1.0) && serial > 95.0))
        return "";
    return report_format(
        report,
        " It ran %s %s, and about %.0f%% of the CPU time was serial, with only one at work.",
        number_grouped(run->threads > 1.0 ? run->threads : run->workers).text,
        run->threads > 1.0 ? "threads" : "processes", serial);
}

static void add_doubts(section_t *section, const time_profile_t *profile)
{
    const sampled_run_t *const run = &profile->samples->run;
    const time_share_t *const unsampled = time_profile_find(profile, SAMPLES_UNSAMPLED);
    const double unsampled_pct = unsampled ? percent(unsampled->self_s, profile->total_s) : 0.0;
    if (*run->trouble)
        section_warning(section, "The profile is not whole: %s.",
                        report_message(section->report, run->trouble));
    else if (unsampled_pct >= NOTABLE_PCT)
        section_warning(section,
                        "%.0f%% of the CPU time could not be sampled. That is starting and ending "
                        "processes, and any child that is static or runs with a cleared "
                        "environment.",
                        unsampled_pct);
    if (profile->sample_count < FEW_SAMPLES)
        section_warning(
            section, "There are only %s samples, so the shares say little. Give the %s more work.",
            number_grouped(profile->sample_count).text,
            isnan(run->region_s) ? "program" : "region");
}

void time_present(section_t *section, const time_profile_t *profile)
{
    report_t *const report = section->report;
    const sampled_run_t *const run = &profile->samples->run;
    const char *const finding =
        report_format(report, "%s%s%s", waiting_text(report, profile),
                      hottest_text(report, profile), parallel_text(report, profile));
    section_headline(section, "%s", finding);
    section_answer(section, "%s", finding);
    add_doubts(section, profile);
    add_usage(section, profile);
    if (!isnan(run->region_s))
        section_text(section,
                     "That row is of the whole program. It marks a region, which lasts %s s, and "
                     "the shares and counts below are of the region alone.",
                     number_rounded(run->region_s / run->runs).text);
    add_functions(section, profile);
    section_text(section,
                 "Shares are of CPU time, in all threads and processes. The kernel's time, in "
                 "system calls and page faults, counts for the function that caused it. The Amdahl "
                 "bound, 1 / (1 - self), is the most that the CPU time could gain if that "
                 "function's own code took none.%s",
                 *parallel_text(report, profile)
                     ? " With several at work, the elapsed time may gain more or less than that."
                     : "");
    if (profile->sample_count > 0.0)
        add_flame(section, profile);
}
