/* An entry's section: whether it is right, and if not where it first went wrong; and its points. */
#include "analysis/exercise/standings.h"
#include "analysis/report/method.h"
#include "analysis/report/writers.h"

enum { SHOWN_ATTEMPTS = 10 };

/* Below this, an error may be one of rounding. */
static const double small_error = 1e-4;

static const char *said(const stop_t *stop, const char *key)
{
    return json_get_text(stop->said, key);
}

/* A driver writes numbers as text, since they may not be finite. */
static double said_number(const stop_t *stop, const char *key)
{
    return number_decimal(said(stop, key));
}

static const char *outcome_of(const stop_t *stop)
{
    static const char *const of_stage[] = {[STAGE_READING] = "no file",
                                           [STAGE_BUILDING] = "compile error",
                                           [STAGE_TIMING] = "failed when timed",
                                           [STAGE_COUNTING] = "failed when counted"};
    if (!stop->is_out)
        return "right";
    if (stop->is_wrong)
        return *stop->asan_log || *said(stop, "outside") ? "memory error" : "wrong value";
    if (of_stage[stop->stage])
        return of_stage[stop->stage];
    if (stop->timed_out)
        return "endless loop";
    return *stop->signal ? "crash" : "early exit";
}

void entry_add_checks(table_t *table, const standing_t *standing)
{
    EACH (const stop_t, stop, FIRST_ROWS(standing->stops, standing->heat->variant_count)) {
        TABLE_ROW(table, SOURCE_OBSERVED, PUT("entry", standing->name),
                  PUT("outcome", outcome_of(stop)), PUT("phase", said(stop, "phase")),
                  PUT("element", said(stop, "element")),
                  PUT("max_error", stop->is_out ? standing->max_error
                                                : json_get_number(standing->record, "max_error")),
                  PUT("asan", *stop->asan_log ? "error" : json_get_text(standing->record, "asan")),
                  PUT("exercise", standing->heat->exercise),
                  PUT("variant", heat_variant(standing->heat, stop_index)));
        EACH (const char, key, ARGS("expected", "got", "inputs", "outputs"))
            TABLE_SET(table, PUT(key, said_number(stop, key)));
    }
}

/*
 * raw/ has the engine's words, which name the program by its path in a room that is gone, and the
 * setting of every other study. Stored tables are audited against what this gives.
 */
const char *race_message(const char *message)
{
    static pattern_t program = {.source = "^/\\S+ (?=was|failed|ran|ended|left|marked)"};
    static pattern_t setting = {.source = "\\[limits\\]"};
    g_autofree char *shorter = pattern_replace(&program, message, "it ");
    g_autofree char *text = pattern_replace(&setting, shorter, "[race]");
    return phrase_message(text);
}

/* ", on a layer of 37 inputs x 7 outputs", ", at size 64, in a timed run", or "". */
static const char *setting_of(const standing_t *standing, const stop_t *stop)
{
    GString *const setting = arena_string(standing->raw->arena);
    const char *const dash = standing->heat->variant_count > 1 ? strrchr(stop->where, '-') : NULL;
    const char *const size = dash ? dash + 1 : stop->where;
    const bool has_workloads = json_get_flag(standing->heat->record, "has_workloads");
    if (*said(stop, "setting"))
        g_string_append_printf(setting, ", %s", phrase_text(said(stop, "setting")));
    if (*stop->where && (has_workloads || g_ascii_isdigit(*size)))
        g_string_append_printf(setting, ", %s %s", has_workloads ? "on" : "at size",
                               phrase_text(size));
    if (stop->stage >= STAGE_TIMING)
        g_string_append(setting,
                        stop->stage == STAGE_TIMING ? ", in a timed run" : ", in a counted run");
    return setting->str;
}

static const char *value_text(const stop_t *stop, const char *key)
{
    const double value = said_number(stop, key);
    return isnan(value) || !strpbrk(said(stop, key), ".e") ? phrase_code(said(stop, key))
                                                           : phrase("%.15g", value);
}

static const char *fault_of(const standing_t *standing, const stop_t *stop)
{
    const char *const variant = heat_variant(standing->heat, (size_t)(stop - standing->stops));
    const char *const part = *said(stop, "phase") ? said(stop, "phase") : variant;
    const char *const who = *part ? phrase_code(part) : "it";
    const char *const setting = setting_of(standing, stop);
    if (*stop->message)
        return phrase("**Failed**%s: %s.", setting, race_message(stop->message));
    if (stop->stage == STAGE_BUILDING)
        return stop->timed_out ? "**Failed:** the compiler ran out of time."
                               : "**Failed:** it does not compile.";
    if (*said(stop, "wrong"))
        return phrase("**Wrong:** %s %s%s.", who, phrase_text(said(stop, "wrong")), setting);
    if (*said(stop, "element"))
        return phrase("**Wrong:** %s gives %s = %s, where the baseline gives %s%s.", who,
                      phrase_text(said(stop, "element")), value_text(stop, "got"),
                      value_text(stop, "expected"), setting);
    if (stop->stage == STAGE_ASAN)
        return phrase("**Wrong:** AddressSanitizer found a memory error in %s%s.", who, setting);
    if (stop->timed_out)
        return phrase("**Failed:** %s timed out after %g s%s. If that is no endless loop, raise "
                      "`timeout_s` under `[race]`.",
                      who, config_number(standing->raw->config, "race", "timeout_s"), setting);
    if (*stop->signal)
        return phrase("**Failed:** %s crashed (%s)%s.", who, phrase_text(stop->signal), setting);
    return phrase("**Failed:** %s ended the program, with exit status %.0f%s.", who,
                  stop->exit_status, setting);
}

static void add_hints(section_t *section, const standing_t *standing, const stop_t *stop)
{
    if (*said(stop, "hint"))
        section_text(section, "%s", phrase_text(said(stop, "hint")));
    if (json_at(stop->said, "is_untagged"))
        section_text(section,
                     "All that the program prints is compared, so your code must print nothing.");
    if (*said(stop, "element") && !*said(stop, "wrong") &&
        said_number(stop, "max_error") < small_error && !json_at(standing->record, "cores"))
        section_text(section,
                     "The error there is %.2g, and the tolerance %g. A small term may be missing; "
                     "for `float` or an approximation, pass `--tolerance`.",
                     said_number(stop, "max_error"),
                     json_get_number(standing->heat->record, "tolerance"));
    /* In the words of gcc, and of clang. */
    if (stop->stage == STAGE_BUILDING && (strstr(stop->log, "target specific option mismatch") ||
                                          strstr(stop->log, "target feature")))
        section_text(section,
                     "These intrinsics need an instruction set that is not switched on: pass "
                     "`--flags -march=native`, or put `__attribute__((target(\"avx2,fma\")))` on "
                     "the functions that use them.");

    /* ASan's first paragraph has the error and its stack; of a log, all that was kept. */
    g_auto(GStrv) paragraphs = g_strsplit(stop->asan_log, "\n\n", 2);
    g_autofree char *log = g_strchomp(terminal_escape(*paragraphs ? *paragraphs : stop->log));
    if (*log)
        section_listing(section, log);
}

static void say_right(section_t *section, const standing_t *standing, const char *which)
{
    const json_t *const heat = standing->heat->record;
    const char *const asan = json_get_text(standing->record, "asan");
    const char *const passed = json_get_text(standing->record, "passed");
    const double error = json_get_number(standing->record, "max_error");
    section_text(
        section, "**Right**%s on %s%s%s. %s", which,
        *passed ? phrase("%s, and on ", phrase_text(passed)) : "",
        json_get_flag(heat, "has_seed") ? "fresh inputs in every run" : "the exercise's inputs",
        error > 0.0 ? phrase(": the largest error is %.2g, of %g allowed", error,
                             json_get_number(heat, "tolerance"))
                    : "",
        g_str_equal(asan, "clean") ? "ASan found nothing."
                                   : phrase("Not checked by ASan: %s.", phrase_text(asan)));
}

static void add_checks(section_t *section, const standing_t *standing)
{
    const char *last = "";
    EACH (const stop_t, stop, FIRST_ROWS(standing->stops, standing->heat->variant_count)) {
        /* A file that does not compile stops all of its variants in the same way. */
        if (!stop->is_out || g_str_equal(fault_of(standing, stop), last))
            continue;
        last = fault_of(standing, stop);
        section_text(section, "%s", last);
        add_hints(section, standing, stop);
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

static const char *bound_text(const heat_t *heat, double bound)
{
    return heat->is_counted ? phrase("%s", GROUPED(bound)) : phrase("%g", bound);
}

/* "64: L1 misses at most 300" */
const char *entry_rule(const heat_t *heat, const award_t *award, const char *label)
{
    const char *const start = g_str_equal(label, "all") ? "" : phrase("%s: ", label);
    const char *const noun = scores[heat->score].noun;
    const char *const from = bound_text(heat, award->from);
    const char *const to = bound_text(heat, award->to);
    switch (award->kind) {
    case AWARD_RIGHT:
        return phrase("%sRight", start);
    case AWARD_AT:
        return phrase("%s%s %s %s", start, noun, heat->is_counted ? "at most" : "of", from);
    case AWARD_SLIDING:
        return phrase("%s%s from %s %s to %s", start, noun, from, heat->is_counted ? "down" : "up",
                      to);
    default:
        return phrase("%s%s between %s and %s", start, noun, from, to);
    }
}

const char *entry_headline(const standing_t *standing)
{
    const result_t *const overall = &standing->overall;
    if (overall->stop)
        return fault_of(standing, overall->stop);
    if (standing->heat->is_counted)
        return phrase("**Right**, with %s %s; the baseline has %s.", GROUPED(overall->score),
                      phrase_text(score_names[standing->heat->score]),
                      GROUPED(overall->baseline_score));
    const char *const figure = phrase_figure(overall->speedup);
    if (overall->speed == SPEED_UNCLEAR)
        return phrase("**Unclear** overall: the speedup is %s, which may be none.", figure);
    return phrase("**%s** overall: the speedup is %s.",
                  overall->speed == SPEED_FASTER ? "Faster" : "Slower", figure);
}

static void add_points(section_t *section, const standing_t *standing)
{
    const heat_t *const heat = standing->heat;
    table_t *const view = report_add_view(
        section->report, heat->is_counted ? "race_counted_points_view" : "race_points_view", NULL);
    EACH (const earning_t, earning, standing->earnings) {
        const result_t result = standing_result(standing, earning->scope, NULL);
        const bool has_score = earning->award.kind != AWARD_RIGHT;
        TABLE_ROW(view, has_score ? scores[heat->score].source : SOURCE_OBSERVED,
                  PUT("rule", entry_rule(heat, &earning->award, result.label)),
                  PUT("points", earning->earned), PUT("max_points", earning->award.points));
        if (has_score)
            TABLE_SET(view, PUT("score", result.score), PUT("baseline", result.baseline_score));
    }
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
        section_table(section, view);
    section_text(section, "**Points:** %s of %s.", ROUNDED(standing->points),
                 ROUNDED(standing->max_points));
}

static void add_attempts(section_t *section, const standing_t *standing)
{
    const heat_t *const heat = standing->heat;
    g_autoptr(GPtrArray) attempts = g_ptr_array_new();
    EACH (json_t, attempt, json_at(measured_notes(standing->raw), "attempts")) {
        if (g_str_equal(json_get_text(attempt, "exercise"), heat->exercise))
            g_ptr_array_add(attempts, attempt);
    }
    if (attempts->len == 0 || heat->is_crowded)
        return;
    table_t *const view = section_add_view(
        section, heat->is_counted ? "race_counted_attempts_view" : "race_attempts_view", NULL);
    if (heat->is_counted)
        table_set_heading(view, "score", score_names[heat->score]);
    EACH (const json_t, attempt, attempts) {
        if (attempt_index + SHOWN_ATTEMPTS < attempts->len)
            continue;
        table_row(view, scores[heat->score].source);
        table_offer_json(view, attempt);
    }
    result_add_row(view, scores[heat->score].source, standing, &standing->overall);
    TABLE_SET(view, PUT("time", "this one"));
}

void entry_present(section_t *section, const standing_t *standing, table_t *loops)
{
    const char *const cc = json_get_text(standing->record, "cc");
    const char *const flags = json_get_text(standing->record, "flags");
    section_headline(section, "%s", entry_headline(standing));
    if (*cc && *flags)
        section_text(section, "Compiled by %s with %s.", phrase_code(cc), phrase_code(flags));
    section_screen(section, SCREEN_ALL);
    add_checks(section, standing);
    if (!standing->overall.stop)
        section_text(section, "%s", section->headline);
    if (standing->rank) {
        speed_present(section, standing);
        remarks_present(section, standing, loops);
    }
    section_screen(section, SCREEN_ALL);
    add_points(section, standing);
    add_attempts(section, standing);
    section_screen(section, 0);
    if (standing->rank)
        speed_present_code(section, standing);
}
