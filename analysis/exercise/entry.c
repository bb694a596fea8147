/* An entry's section: whether it is right, and if not where it first went wrong; and its points. */
#include <math.h>
#include <string.h>

#include "analysis/exercise/race.h"
#include "analysis/report/method.h"
#include "analysis/report/writers.h"

enum { SHOWN_ATTEMPTS = 10 };

static const char *said_text(const json_t *stop, const char *key)
{
    return json_get_text(json_object_get(stop, "said"), key);
}

/* A driver writes numbers as text, since they may not be finite. */
static double said_number(const json_t *stop, const char *key)
{
    return number_decimal(said_text(stop, key));
}

static bool stage_is(const json_t *stop, race_stage_t stage)
{
    return g_str_equal(json_get_text(stop, "stage"), race_stage_names[stage]);
}

static bool has_timed_out(const json_t *stop)
{
    return json_is_true(json_object_get(stop, "timed_out"));
}

double entry_max_error(const standing_t *standing)
{
    const json_t *const stop = standing_stop(standing, SCOPE_ALL);
    return stop && !stage_is(stop, STAGE_ASAN) && !*json_get_text(stop, "message")
               ? said_number(stop, "max_error")
               : json_get_number(standing->record, "max_error");
}

static const char *outcome_of(const json_t *stop)
{
    if (!stop)
        return "right";
    if (stop_is_wrong(stop))
        return *json_get_text(stop, "asan_log") || *said_text(stop, "outside") ? "memory error"
                                                                               : "wrong value";
    if (stage_is(stop, STAGE_READING))
        return "no file";
    if (stage_is(stop, STAGE_BUILDING))
        return "compile error";
    if (stage_is(stop, STAGE_TIMING) || stage_is(stop, STAGE_COUNTING))
        return stage_is(stop, STAGE_TIMING) ? "failed when timed" : "failed when counted";
    if (has_timed_out(stop))
        return "endless loop";
    return *json_get_text(stop, "signal") ? "crash" : "early exit";
}

void entry_add_check(table_t *table, const standing_t *standing)
{
    for (size_t v = 0; v < standing->heat->variant_count; v++) {
        const json_t *const stop = standing->stops[v];
        const bool has_finding = *json_get_text(stop, "asan_log");
        TABLE_ROW(table, SOURCE_OBSERVED, PUT("entry", standing->name),
                  PUT("outcome", outcome_of(stop)), PUT("phase", said_text(stop, "phase")),
                  PUT("element", said_text(stop, "element")),
                  PUT("expected", said_number(stop, "expected")),
                  PUT("got", said_number(stop, "got")), PUT("inputs", said_number(stop, "inputs")),
                  PUT("outputs", said_number(stop, "outputs")),
                  PUT("max_error", stop ? entry_max_error(standing)
                                        : json_get_number(standing->record, "max_error")),
                  PUT("asan", has_finding ? "error" : json_get_text(standing->record, "asan")),
                  PUT("exercise", standing->heat->exercise),
                  PUT("variant", heat_variant(standing->heat, (int)v)));
    }
}

const char *race_message(report_t *report, const char *message)
{
    g_autoptr(GRegex) program =
        g_regex_new("^/\\S+ (?=was|failed|ran|ended|left|marked)", G_REGEX_RAW, 0, NULL);
    g_autofree char *shorter = g_regex_replace_literal(program, message, -1, 0, "it ", 0, NULL);
    g_autoptr(GString) text = g_string_new(shorter);
    g_string_replace(text, "[limits]", "[race]", 0);
    return report_message(report, text->str);
}

/* ", on a layer of 37 inputs x 7 outputs", ", at size 64, in a timed run", or "". */
static const char *setting_of(report_t *report, const standing_t *standing, const json_t *stop)
{
    GString *const setting = arena_string(report->arena);
    const char *const where = json_get_text(stop, "case");
    const char *const dash = standing->heat->variant_count > 1 ? strrchr(where, '-') : NULL;
    const bool has_workloads =
        json_is_true(json_object_get(standing->heat->record, "has_workloads"));
    if (*said_text(stop, "setting"))
        g_string_append_printf(setting, ", %s", report_escape(report, said_text(stop, "setting")));
    if (*where && (has_workloads || g_ascii_isdigit(dash ? dash[1] : *where)))
        g_string_append_printf(setting, ", %s %s", has_workloads ? "on" : "at size",
                               report_escape(report, dash ? dash + 1 : where));
    if (stage_is(stop, STAGE_TIMING) || stage_is(stop, STAGE_COUNTING))
        g_string_append_printf(setting, ", in a %s run",
                               stage_is(stop, STAGE_TIMING) ? "timed" : "counted");
    return setting->str;
}

static const char *value_text(report_t *report, const json_t *stop, const char *key)
{
    const double value = said_number(stop, key);
    return isnan(value) || !strpbrk(said_text(stop, key), ".e")
               ? report_code(report, said_text(stop, key))
               : report_format(report, "%.15g", value);
}

static const char *entry_fault(report_t *report, const standing_t *standing, int variant)
{
    const json_t *const stop = standing->stops[variant];
    const char *const subject = *said_text(stop, "phase") ? said_text(stop, "phase")
                                                          : heat_variant(standing->heat, variant);
    const char *const who = *subject ? report_code(report, subject) : "it";
    const char *const setting = setting_of(report, standing, stop);
    if (*json_get_text(stop, "message"))
        return report_format(report, "**Failed**%s: %s.", setting,
                             race_message(report, json_get_text(stop, "message")));
    if (stage_is(stop, STAGE_BUILDING))
        return has_timed_out(stop) ? "**Failed:** the compiler ran out of time."
                                   : "**Failed:** it does not compile.";
    if (*said_text(stop, "wrong"))
        return report_format(report, "**Wrong:** %s %s%s.", who,
                             report_escape(report, said_text(stop, "wrong")), setting);
    if (*said_text(stop, "element"))
        return report_format(report, "**Wrong:** %s gives %s = %s, where the baseline gives %s%s.",
                             who, report_escape(report, said_text(stop, "element")),
                             value_text(report, stop, "got"), value_text(report, stop, "expected"),
                             setting);
    if (stage_is(stop, STAGE_ASAN))
        return report_format(report, "**Wrong:** AddressSanitizer found a memory error in %s%s.",
                             who, setting);
    if (has_timed_out(stop))
        return report_format(report,
                             "**Failed:** %s timed out after %g s%s. If that is no endless loop, "
                             "raise `timeout_s` under `[race]`.",
                             who, config_number(standing->raw->config, "race", "timeout_s"),
                             setting);
    if (*json_get_text(stop, "signal"))
        return report_format(report, "**Failed:** %s crashed (%s)%s.", who,
                             report_escape(report, json_get_text(stop, "signal")), setting);
    return report_format(report, "**Failed:** %s ended the program, with exit status %.0f%s.", who,
                         json_get_number(stop, "exit_status"), setting);
}

static void add_hints(section_t *section, const standing_t *standing, const json_t *stop)
{
    if (*said_text(stop, "hint"))
        section_text(section, "%s", report_escape(section->report, said_text(stop, "hint")));
    if (json_object_get(json_object_get(stop, "said"), "is_untagged"))
        section_text(section,
                     "All that the program prints is compared, so your code must print nothing.");
    if (*said_text(stop, "element") && !*said_text(stop, "wrong") &&
        said_number(stop, "max_error") < 1e-4 && !json_object_get(standing->record, "cores"))
        section_text(section,
                     "The error there is %.2g, and the tolerance %g. A small term may be missing; "
                     "for `float` or an approximation, pass `--tolerance`.",
                     said_number(stop, "max_error"),
                     json_get_number(standing->heat->record, "tolerance"));
    /* In the words of gcc, and of clang. */
    const char *const log = stage_is(stop, STAGE_BUILDING) ? json_get_text(stop, "log") : "";
    if (strstr(log, "target specific option mismatch") || strstr(log, "target feature"))
        section_text(section,
                     "These intrinsics need an instruction set that is not switched on: pass "
                     "`--flags -march=native`, or put `__attribute__((target(\"avx2,fma\")))` on "
                     "the functions that use them.");
}

/* ASan's first paragraph has the error and its stack; of a log, all that was kept. */
static void add_log(section_t *section, const json_t *stop)
{
    const char *const finding = json_get_text(stop, "asan_log");
    const char *const gap = strstr(finding, "\n\n");
    g_autofree char *start = g_strndup(finding, gap ? (size_t)(gap - finding) : strlen(finding));
    g_autofree char *safe =
        g_strchomp(terminal_escape(*start ? start : json_get_text(stop, "log")));
    if (*safe)
        section_listing(section, safe);
}

static void say_right(section_t *section, const standing_t *standing, const char *which)
{
    report_t *const report = section->report;
    const json_t *const record = standing->record;
    const json_t *const heat = standing->heat->record;
    const char *const asan = json_get_text(record, "asan");
    const char *const passed = json_get_text(record, "passed");
    const double error = json_get_number(record, "max_error");
    section_text(section, "**Right**%s on %s%s%s. %s", which,
                 *passed ? report_format(report, "%s, and on ", report_escape(report, passed)) : "",
                 json_is_true(json_object_get(heat, "has_seed")) ? "fresh inputs in every run"
                                                                 : "the exercise's inputs",
                 error > 0.0 ? report_format(report, ": the largest error is %.2g, of %g allowed",
                                             error, json_get_number(heat, "tolerance"))
                             : "",
                 g_str_equal(asan, "clean") ? "ASan found nothing."
                                            : report_format(report, "Not checked by ASan: %s.",
                                                            report_escape(report, asan)));
}

static void add_checks(section_t *section, const standing_t *standing)
{
    const heat_t *const heat = standing->heat;
    const char *last = "";
    for (size_t v = 0; v < heat->variant_count; v++) {
        const char *const fault =
            standing->stops[v] ? entry_fault(section->report, standing, (int)v) : last;
        /* A file that does not compile stops all of its variants in the same way. */
        if (g_str_equal(fault, last))
            continue;
        section_text(section, "%s", fault);
        add_hints(section, standing, standing->stops[v]);
        add_log(section, standing->stops[v]);
        last = fault;
    }
    if (standing->rank)
        say_right(section, standing, *last ? " in its other variants," : "");
    const double cores = json_get_number(standing->record, "cores");
    if (cores >= 1.0)
        section_warning(
            section, "It starts threads. A race is timed on one core, where they gain nothing. %s",
            cores == 1.0 ? "It was checked on one core too, where a data race hardly ever shows."
                         : "It was checked on several cores, but a data race can pass any number "
                           "of checks.");
}

/* "64: L1 misses at most 300" */
const char *entry_rule(report_t *report, const heat_t *heat, const earning_t *earning)
{
    static const char *const nouns[SCORE_KINDS] = {"Speedup", "Instructions", "L1 misses",
                                                   "Last-level misses", "Mispredictions"};
    const award_t *const award = &earning->award;
    const bool is_speedup = heat->score == SCORE_SPEEDUP;
    const char *const from = is_speedup ? report_format(report, "%g", award->from)
                                        : report_format(report, "%s", GROUPED(award->from));
    const char *const to = is_speedup ? report_format(report, "%g", award->to)
                                      : report_format(report, "%s", GROUPED(award->to));
    const char *const label = heat_label(heat, earning->scope);
    const char *const start = g_str_equal(label, "all") ? "" : report_format(report, "%s: ", label);
    const char *const noun = nouns[heat->score];
    switch (award->kind) {
    case AWARD_RIGHT:
        return report_format(report, "%sRight", start);
    case AWARD_AT:
        return report_format(report, "%s%s %s %s", start, noun, is_speedup ? "of" : "at most",
                             from);
    case AWARD_SLIDING:
        return report_format(report, "%s%s from %s %s to %s", start, noun, from,
                             is_speedup ? "up" : "down", to);
    default:
        return report_format(report, "%s%s between %s and %s", start, noun, from, to);
    }
}

const char *entry_headline(report_t *report, const standing_t *standing)
{
    const heat_t *const heat = standing->heat;
    for (size_t v = 0; v < heat->variant_count; v++) {
        if (standing->stops[v])
            return entry_fault(report, standing, (int)v);
    }
    if (heat->score != SCORE_SPEEDUP)
        return report_format(
            report, "**Right**, with %s %s; the baseline has %s.", GROUPED(standing->score),
            report_escape(report, score_names[heat->score]), GROUPED(heat->baseline->score));
    const speed_verdict_t verdict = standing_speed(standing, SCOPE_ALL, NULL);
    const char *const figure = method_figure(report, standing_speedup(standing, SCOPE_ALL, NULL));
    if (verdict == SPEED_UNCLEAR)
        return report_format(report, "**Unclear** overall: the speedup is %s, which may be none.",
                             figure);
    return report_format(report, "**%s** overall: the speedup is %s.",
                         verdict == SPEED_FASTER ? "Faster" : "Slower", figure);
}

static const table_t *points_view(report_t *report, const standing_t *standing)
{
    const heat_t *const heat = standing->heat;
    table_t *const table = report_add_view(
        report, heat->score == SCORE_SPEEDUP ? "race_points_view" : "race_counted_points_view",
        NULL);
    EACH (const earning_t, earning, standing->earnings) {
        const bool has_score = earning->award.kind != AWARD_RIGHT;
        TABLE_ROW(table, has_score ? heat_score_source(heat) : SOURCE_OBSERVED,
                  PUT("rule", entry_rule(report, heat, earning)),
                  PUT("score", has_score ? earning->score : NAN),
                  PUT("baseline", has_score ? standing_score(heat->baseline, earning->scope) : NAN),
                  PUT("points", earning->earned), PUT("max_points", earning->award.points));
    }
    return table;
}

static void add_points(section_t *section, const standing_t *standing)
{
    report_t *const report = section->report;
    if (standing->unconfirmed > 0.0)
        section_warning(section,
                        "Timed from outside, it took %.2f times as long as it says itself, so the "
                        "time from outside counts. Does it work before or after the timed region, "
                        "in another thread or process, or with a clock of its own?",
                        standing->unconfirmed);
    if (standing->hidden_instructions > 0.0)
        section_warning(section,
                        "Outside what is counted, its program ran %s more instructions than the "
                        "baseline's, so that work is added to its counts. Does it work in a "
                        "constructor, or in another thread or process?",
                        GROUPED(standing->hidden_instructions));
    if (standing->rank)
        section_table(section, points_view(report, standing));
    section_text(section, "**Points:** %s of %s.", ROUNDED(standing->points),
                 ROUNDED(standing->max_points));
}

static void add_attempts(section_t *section, const standing_t *standing)
{
    const heat_t *const heat = standing->heat;
    const json_t *const attempts = json_object_get(measured_notes(standing->raw), "attempts");
    g_autoptr(GPtrArray) shown = g_ptr_array_new();
    for (size_t i = json_array_size(attempts); i-- > 0 && shown->len < SHOWN_ATTEMPTS;) {
        if (g_str_equal(json_get_text(json_array_get(attempts, i), "exercise"), heat->exercise))
            g_ptr_array_insert(shown, 0, json_array_get(attempts, i));
    }
    if (shown->len == 0 || heat->is_crowded)
        return;
    table_t *const view = report_add_view(section->report, "race_attempts_view", NULL);
    table_hide_column(view, heat->score == SCORE_SPEEDUP ? "count" : "speedup");
    table_set_heading(view, "count", score_names[heat->score]);
    EACH (const json_t, attempt, shown)
        TABLE_ROW(view, heat_score_source(heat), PUT("time", json_get_text(attempt, "time")),
                  PUT("entry", json_get_text(attempt, "entry")),
                  PUT("verdict", json_get_text(attempt, "verdict")),
                  PUT("speedup", json_get_number(attempt, "score")),
                  PUT("count", json_get_number(attempt, "score")),
                  PUT("points", json_get_number(attempt, "points")));
    TABLE_ROW(view, heat_score_source(heat), PUT("time", "this one"), PUT("entry", standing->name),
              PUT("verdict", standing_verdict(standing, SCOPE_ALL)),
              PUT("speedup", standing->score), PUT("count", standing->score),
              PUT("points", standing->points));
    section_table(section, view);
}

bool entry_present(section_t *section, const standing_t *standing, table_t *loops, GError **error)
{
    report_t *const report = section->report;
    const char *const cc = json_get_text(standing->record, "cc");
    const char *const flags = json_get_text(standing->record, "flags");
    section_headline(section, "%s", entry_headline(report, standing));
    if (*cc && *flags)
        section_text(section, "Compiled by %s with %s.", report_code(report, cc),
                     report_code(report, flags));
    section_screen(section, SCREEN_ALL);
    add_checks(section, standing);
    if (!standing_stop(standing, SCOPE_ALL))
        section_text(section, "%s", section->headline);
    if (standing->rank)
        speed_present(section, standing);
    if (standing->rank && !remarks_present(section, standing, loops, error))
        return false;
    section_screen(section, SCREEN_ALL);
    add_points(section, standing);
    add_attempts(section, standing);
    section_screen(section, 0);
    return !standing->rank || speed_present_code(section, standing, error);
}
