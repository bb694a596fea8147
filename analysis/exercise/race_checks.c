/* Whether an entry is right; and if not, where it first went wrong. */
#include <math.h>
#include <string.h>

#include "analysis/exercise/race.h"

static const column_t columns[] = {
    {"entry", "Entry", SHOW_CODE},
    {"outcome", "Outcome", SHOW_TEXT},
    {"phase", "Phase", SHOW_CODE},
    {"element", "Element", SHOW_CODE},
    {"expected", "Expected", SHOW_NUMBER},
    {"got", "Got", SHOW_NUMBER},
    {"inputs", "Inputs", SHOW_COUNT},
    {"outputs", "Outputs", SHOW_COUNT},
    {"max_error", "Largest error", SHOW_NUMBER},
    {"asan", "ASan", SHOW_TEXT},
};

static const json_t *said_of(const race_entry_t *entry)
{
    return json_object_get(entry->stop, "said");
}

static bool stage_is(const race_entry_t *entry, const char *stage)
{
    return g_str_equal(json_get_text(entry->stop, "stage"), stage);
}

/* The checker writes values as text, since they may not be finite. */
static double value_of(const race_entry_t *entry, const char *key)
{
    const char *const text = json_get_text(said_of(entry), key);
    return *text ? g_ascii_strtod(text, NULL) : NAN;
}

double race_max_error(const race_entry_t *entry)
{
    if (entry->stop && !stage_is(entry, "asan"))
        return value_of(entry, "max_error");
    return json_get_number(entry->record, "max_error");
}

static const char *outcome_of(const race_entry_t *entry)
{
    if (!entry->stop && !entry->failure)
        return "right";
    if (entry->verdict == SPEED_WRONG)
        return *json_get_text(entry->record, "asan_log") ||
                       g_str_equal(json_get_text(said_of(entry), "fault"), "outside")
                   ? "memory error"
                   : "wrong value";
    if (stage_is(entry, "compile"))
        return "compile error";
    if (entry->failure || stage_is(entry, "timing"))
        return "failed when timed";
    if (json_is_true(json_object_get(entry->stop, "timed_out")))
        return "endless loop";
    return *json_get_text(entry->stop, "signal") ? "crash" : "early exit";
}

static const char *element_of(report_t *report, const json_t *said)
{
    const char *const array = json_get_text(said, "array");
    const double index = json_get_number(said, "index");
    const double inputs = json_get_number(said, "inputs");
    if (!*array)
        return "";
    if (g_str_equal(array, "weights") && !g_str_equal(json_get_text(said, "fault"), "outside"))
        return report_format(report, "weights[neuron %.0f][input %.0f]", floor(index / inputs),
                             fmod(index, inputs));
    return report_format(report, "%s[%.0f]", array, index);
}

const table_t *race_check_table(const race_t *race)
{
    table_t *const table = REPORT_TABLE(race->report, "race_checks", columns);
    for (const race_entry_t *entry = race->entries; entry < race->entries + race->count; entry++) {
        if (entry->role != RACE_ENTRY)
            continue;
        const json_t *const said = said_of(entry);
        const bool has_finding = *json_get_text(entry->record, "asan_log");
        TABLE_ADD(table, 0, TEXT(entry->name), TEXT(outcome_of(entry)),
                  TEXT(json_get_text(said, "phase")), TEXT(element_of(race->report, said)),
                  NUMBER(value_of(entry, "expected")), NUMBER(value_of(entry, "got")),
                  NUMBER(json_get_number(said, "inputs")), NUMBER(json_get_number(said, "outputs")),
                  NUMBER(race_max_error(entry)),
                  TEXT(has_finding ? "error" : json_get_text(entry->record, "asan")));
    }
    return table;
}

const char *race_message(const race_t *race, const race_entry_t *entry, const char *message)
{
    g_autoptr(GString) text = g_string_new(message);
    const char *const program = json_get_text(entry->record, "program");
    if (*program)
        g_string_replace(text, program, "it", 0);
    g_string_replace(text, "[limits]", "[race]", 0);
    return report_message(race->report, text->str);
}

/* ", with 37 inputs and 7 outputs"; "" if the checker never began. */
static const char *setting_of(report_t *report, const race_entry_t *entry)
{
    const json_t *const said = said_of(entry);
    const char *const dataset = report_escape(report, json_get_text(entry->stop, "dataset"));
    if (*dataset && json_object_get(said, "call"))
        return report_format(report, ", after %s samples of %s",
                             number_grouped(json_get_number(said, "call")).text, dataset);
    if (*dataset)
        return report_format(report, ", while training on %s", dataset);
    if (!json_object_get(said, "inputs"))
        return "";
    return report_format(report, ", on a layer of %.0f inputs x %.0f outputs",
                         json_get_number(said, "inputs"), json_get_number(said, "outputs"));
}

static const char *wrong_value(report_t *report, const race_entry_t *entry, const char *who)
{
    const json_t *const said = said_of(entry);
    const char *const fault = json_get_text(said, "fault");
    const char *const element = report_code(report, element_of(report, said));
    const char *const setting = setting_of(report, entry);
    if (g_str_equal(fault, "outside"))
        return report_format(report, "**Wrong:** %s writes to %s, outside the array%s.", who,
                             element, setting);
    if (g_str_equal(fault, "changed"))
        return report_format(
            report, "**Wrong:** %s must leave %s alone, but changed it from %.15g to %.15g%s.", who,
            element, value_of(entry, "expected"), value_of(entry, "got"), setting);
    return report_format(
        report, "**Wrong:** %s gives %s = %.15g, where the textbook code gives %.15g%s.", who,
        element, value_of(entry, "got"), value_of(entry, "expected"), setting);
}

const char *race_fault(const race_t *race, const race_entry_t *entry)
{
    report_t *const report = race->report;
    const json_t *const stop = entry->stop;
    const char *const phase = json_get_text(said_of(entry), "phase");
    const char *const who = *phase ? report_code(report, phase) : "it";
    const char *const setting = setting_of(report, entry);
    const bool has_timed_out = json_is_true(json_object_get(stop, "timed_out"));
    if (entry->failure || stage_is(entry, "timing"))
        return report_format(
            report, "**Failed** in a timed run%s: %s.", setting,
            race_message(race, entry,
                         entry->failure ? entry->failure : json_get_text(stop, "message")));
    if (stage_is(entry, "compile"))
        return has_timed_out ? "**Failed:** the compiler ran out of time."
                             : "**Failed:** it does not compile.";
    if (stage_is(entry, "asan"))
        return report_format(report, "**Wrong:** AddressSanitizer found a memory error in %s%s.",
                             who, setting);
    if (entry->verdict == SPEED_WRONG)
        return wrong_value(report, entry, who);
    if (has_timed_out)
        return report_format(report,
                             "**Failed:** %s timed out after %g s%s. If that is no endless loop, "
                             "raise `timeout_s` under `[race]`.",
                             who, config_number(race->raw->config, "race", "timeout_s"), setting);
    if (*json_get_text(stop, "signal"))
        return report_format(report, "**Failed:** %s crashed (%s)%s.", who,
                             report_escape(report, json_get_text(stop, "signal")), setting);
    return report_format(report, "**Failed:** %s ended the program, with exit status %.0f%s.", who,
                         json_get_number(stop, "exit_status"), setting);
}

/* From what it passed before it failed. */
static void add_hint(race_page_t page, const race_t *race, const race_entry_t *entry)
{
    const json_t *const said = said_of(entry);
    const double error = race_max_error(entry);
    const double call = json_get_number(said, "call");
    if (!g_str_equal(json_get_text(said, "fault"), "differs"))
        return;
    if (stage_is(entry, "training"))
        race_say(page, "Each phase was right alone, on random values.");
    else if (call == 2.0)
        race_say(page, "Its first call on that layer was right: does it keep something from one "
                       "call to the next?");
    else if (call > 2.0)
        race_say(page,
                 "It was right with smaller weights: does it approximate the sigmoid, or keep "
                 "something from one call to the next?");
    else if (json_get_number(said, "shapes_passed") > 0.0)
        race_say(page,
                 "It was right on 128 x 32: does a loop lack its remainder, or does something "
                 "depend on the shape?");
    if (error < 1e-4)
        race_say(page,
                 "The largest error there is %.2g, and the tolerance %g. A small term may be "
                 "missing, such as the decay; for `float` or an approximation, pass `--tolerance`.",
                 error, config_number(race->raw->config, "race", "tolerance"));
}

/* The error, and the entry's own part of the stack. */
static const char *asan_summary(report_t *report, const char *log)
{
    g_autoptr(GString) summary = g_string_new(NULL);
    g_auto(GStrv) lines = g_strsplit(log, "\n", -1);
    for (char **line = lines; *line && **line && !strstr(*line, "race/checker.c"); line++)
        g_string_append_printf(summary, "%s\n", *line);
    return report_format(report, "%s", summary->str);
}

void race_add_check(race_page_t page, const race_t *race, const race_entry_t *entry)
{
    report_t *const report = race->report;
    if (entry->stop || entry->failure) {
        const char *const asan_log = json_get_text(entry->record, "asan_log");
        race_say(page, "%s", race_fault(race, entry));
        add_hint(page, race, entry);
        race_quote(page,
                   *asan_log ? asan_summary(report, asan_log) : json_get_text(entry->stop, "log"));
        return;
    }
    const char *const asan = json_get_text(entry->record, "asan");
    race_say(page,
             "**Right** on %s shapes and %s samples of training: the largest error is %.2g, of %g "
             "allowed. %s",
             number_grouped(json_get_number(entry->record, "shapes")).text,
             number_grouped(json_get_number(entry->record, "samples")).text, race_max_error(entry),
             config_number(race->raw->config, "race", "tolerance"),
             g_str_equal(asan, "clean")
                 ? "ASan found nothing."
                 : report_format(report, "Not checked by ASan: %s.", report_escape(report, asan)));
}
