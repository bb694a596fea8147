#include "analysis/formats/perf/perf.h"

#include <math.h>
#include <string.h>

#include "analysis/formats/perf/perf_rows.h"
#include "common/number.h"

/* What every form shares */

/* A counter has 64 bits, and scaling for multiplexing can add a few more. */
#define VALUE_LIMIT 1e30

perf_row_t perf_row_new(size_t line)
{
    return (perf_row_t){.line = line,
                        .time_s = NAN,
                        .place = "",
                        .unit = "",
                        .value = NAN,
                        .variance_pct = NAN,
                        .run_ns = NAN,
                        .running_pct = NAN};
}

double perf_decimal(const char *text)
{
    return g_ascii_isdigit(*text) ? number_decimal(text) : NAN;
}

bool perf_is_missing(const char *text)
{
    return g_ascii_strcasecmp(text, "<not counted>") == 0 ||
           g_ascii_strcasecmp(text, "<not supported>") == 0;
}

bool perf_row_set_value(perf_row_t *row, const char *text, bool is_grouped, GError **error)
{
    if (perf_is_missing(text)) {
        row->status =
            g_ascii_tolower(text[strlen("<not ")]) == 'c' ? PERF_NOT_COUNTED : PERF_NOT_SUPPORTED;
        return true;
    }
    const number_style_t style = {.point = is_grouped ? MARK_GROUPS : MARK_STARTS_DECIMALS,
                                  .comma = is_grouped ? MARK_GROUPS : MARK_UNKNOWN,
                                  .allows_groups = true};
    /* Swiss locales group with a curly apostrophe. */
    g_autoptr(GString) plain = g_string_new(text);
    g_string_replace(plain, "\u2019", "'", 0);
    const number_reading_t reading = number_read(plain->str, style);
    if (reading.status == NUMBER_AMBIGUOUS)
        return fail_input(error,
                          "line %zu: %s could have a decimal comma or a thousands separator; "
                          "write it with a decimal point and no grouping",
                          row->line, text);
    row->value = g_ascii_isdigit(*text) ? reading.value : NAN;
    return row->value < VALUE_LIMIT ||
           fail_input(error, "line %zu: \"%.40s\" is not a count; use the file as perf wrote it",
                      row->line, text);
}

perf_name_t perf_name_split(const char *name)
{
    perf_name_t parts = {0};
    const char *gap = strchr(name, ' ');
    if (gap && gap[1] == '[')
        gap = strchr(gap + 1, ' ');
    if (gap)
        g_strlcpy(parts.cgroup, gap + 1, sizeof parts.cgroup);
    g_autofree char *lower = g_ascii_strdown(name, gap ? gap - name : -1);
    char *event = lower;
    const char *outside = "";
    char *const open = strchr(lower, '/');
    char *const close = open ? strchr(open + 1, '/') : NULL;
    if (close) {
        *open = *close = '\0';
        g_strlcpy(parts.pmu, lower, sizeof parts.pmu);
        event = open + 1;
        outside = close + 1 + (close[1] == ':');
    }
    /* Some versions name the PMU afterwards: "cycles [cpu_core]". */
    char *const bracket = strstr(event, " [");
    if (bracket && !close) {
        *bracket = '\0';
        g_strchomp(g_strdelimit(bracket + 2, "]", ' '));
        g_strlcpy(parts.pmu, bracket + 2, sizeof parts.pmu);
    }
    /* A tracepoint has a colon too: "sched:sched_switch". */
    char *const colon = strrchr(event, ':');
    if (colon && !colon[1 + strspn(colon + 1, "ukhigpsdwe")]) {
        *colon = '\0';
        g_strlcpy(parts.modifiers, colon + 1, sizeof parts.modifiers);
    }
    g_strlcat(parts.modifiers, outside, sizeof parts.modifiers);
    g_strlcpy(parts.event, event, sizeof parts.event);
    return parts;
}

bool perf_is_clock(const char *event)
{
    return g_ascii_strncasecmp(event, "task-clock", strlen("task-clock")) == 0 ||
           g_ascii_strncasecmp(event, "cpu-clock", strlen("cpu-clock")) == 0;
}

bool perf_is_known_unit(const char *text)
{
    static pattern_t unit = PERF_PATTERN("^(?:" PERF_UNITS ")$");
    return pattern_matches(&unit, text);
}

bool perf_looks_like_event(const char *text)
{
    static pattern_t event = PERF_PATTERN("^" PERF_EVENT "$");
    return pattern_matches(&event, text);
}

bool perf_looks_like_count(const char *line)
{
    static pattern_t count =
        PERF_PATTERN("^[^#]*?(?:\\d|<not [a-z]+>)[\\s*_`|,;\"]++" /* a value, then any markup */
                     "(?:(?:" PERF_UNITS ")[\\s|,;\"]++)?"
                     "(?![\\w-]+\\.[a-z]{1,4}$)" /* not a file's name, as in "3 notes.txt" */
                     PERF_EVENT "(?:\\s*$|\\s+[#(|]|[,;|\\t*`\"])");
    return pattern_matches(&count, line);
}

/* A whole file */

const char *perf_status_name(perf_status_t status)
{
    static const char *const names[] = {"counted", "multiplexed", "partial", "not counted",
                                        "not supported"};
    return names[status];
}

/* What a file with no counts may be instead. The first that matches its start is named. */
static struct {
    pattern_t pattern;
    const char *cause;
} impostors[] = {
    {.pattern =
         PERF_PATTERN("(?m)^[^#\\n\\d]*(?:retiring|bad.speculation|insn per cycle|GHz)[^#\\n]*$"),
     .cause = "this holds only ratios, as `perf stat --metric-only` and --topdown print, and not "
              "the counts behind them; record again without that option"},
    {.pattern = PERF_PATTERN(
         "counter stats for .*\\s+[\\d.,]+\\s+(?:\\+-\\s+\\S+\\s+)?seconds time elapsed"),
     .cause = "perf timed this run but counted no event, as with --null; record again without "
              "that option"},
    {.pattern =
         PERF_PATTERN("perf_event_paranoid|No permission to|Access to performance monitoring"),
     .cause =
         "this is perf's message that it was not allowed to count; `plab doctor` gives the fix"},
    {.pattern = PERF_PATTERN("perf not found for kernel|perf: (?:command )?not found"),
     .cause = "this is a message that perf is not installed; `plab doctor` gives the fix"},
    {.pattern = PERF_PATTERN("event syntax error|Cannot find PMU|event is not supported"),
     .cause = "this is perf's message that it does not know an event; choose from `perf list`"},
    {.pattern = PERF_PATTERN("(?m)^#? ?(?:Samples: .* of event|Overhead\\s)"),
     .cause = "this is a profile from `perf report`, not counts; record with `perf stat`"},
    {.pattern = PERF_PATTERN("Flat profile:|time\\s+seconds\\s+seconds"),
     .cause = "this is a profile from gprof; read it with `plab gprof`"},
};

/* NULL if it is none of them. */
static const char *find_impostor(const char *start)
{
    for (size_t i = 0; i < G_N_ELEMENTS(impostors); i++) {
        if (pattern_matches(&impostors[i].pattern, start))
            return impostors[i].cause;
    }
    return NULL;
}

typedef struct {
    perf_runs_t *runs;
    perf_csv_t csv;
    perf_text_t text;
    GArray *unread_lines;
} reader_t;

static bool refuse_stray_count(size_t line, GError **error)
{
    return fail_input(error,
                      "line %zu looks like a count, but has other text or marks around it; remove "
                      "them, or use the file as perf wrote it",
                      line);
}

/* Old rows count only in a file that has nothing else. */
static bool read_short_rows(reader_t *reader, GError **error)
{
    const GArray *const rows = reader->csv.short_rows;
    const bool are_wanted = perf_runs_is_empty(reader->runs);
    perf_csv_t csv = {0};
    EACH (const lines_t, row, rows) {
        bool is_row = false;
        if (are_wanted && !perf_csv_line(&csv, row, reader->runs, &is_row, error))
            return false;
        if (!is_row && perf_looks_like_count(row->line))
            g_array_append_val(reader->unread_lines, row->number);
    }
    return true;
}

static bool pass_over(reader_t *reader, const char *line, size_t number, GError **error)
{
    if (perf_looks_like_count(line)) {
        if (reader->text.in_block)
            return refuse_stray_count(number, error);
        g_array_append_val(reader->unread_lines, number);
    }
    /* In CSV, an event's further metrics are rows with no count. */
    if (reader->text.in_block || (*reader->csv.separator && strstr(line, reader->csv.separator)))
        return true;
    return perf_text_flush(&reader->text, reader->runs, error) &&
           perf_runs_interrupt(reader->runs, error);
}

static bool read_line(reader_t *reader, lines_t *lines, GError **error)
{
    const size_t length = strlen(lines->line);
    if (length > PERF_LINE_LIMIT)
        return pass_over(reader, lines->line + length - PERF_LINE_LIMIT / 16, lines->number, error);
    if (strstr(lines->line, PERF_RUN_MARK))
        return perf_text_flush(&reader->text, reader->runs, error) &&
               perf_runs_announce(reader->runs, "", error);

    bool is_read = false;
    if (!reader->text.in_block &&
        !perf_csv_line(&reader->csv, lines, reader->runs, &is_read, error))
        return false;
    if (is_read)
        return true;
    perf_unwrap(lines, reader->text.in_block);
    g_autofree char *uncut = g_strdup(lines->line);
    if (!perf_text_line(&reader->text, lines, reader->runs, &is_read, error))
        return false;
    return is_read || pass_over(reader, uncut, lines->number, error);
}

static bool read_lines(char *text, perf_runs_t *runs, GArray *unread_lines, GError **error)
{
    g_autoptr(GArray) short_rows = g_array_new(false, false, sizeof(lines_t));
    reader_t reader = {runs, {.short_rows = short_rows}, perf_text_start(text), unread_lines};
    for (lines_t lines = {.rest = text}; lines_next(&lines);) {
        if (!read_line(&reader, &lines, error))
            return false;
    }
    return perf_text_flush(&reader.text, runs, error) && read_short_rows(&reader, error);
}

static bool read_counts(char *text, perf_runs_t *runs, GArray *unread_lines, GError **error)
{
    g_autofree char *start = g_strndup(text, PERF_LINE_LIMIT);
    g_autoptr(GError) cause = NULL;
    const bool is_read = perf_is_json(text) ? perf_json_read(text, runs, &cause)
                                            : read_lines(text, runs, unread_lines, &cause);
    if (is_read && !perf_runs_is_empty(runs))
        return true;
    const char *const impostor = perf_runs_is_empty(runs) ? find_impostor(start) : NULL;
    if (impostor)
        return fail_input(error, "%s", impostor);
    if (cause)
        return fail_input(error, "%s", cause->message);
    if (unread_lines->len > 0)
        return refuse_stray_count(g_array_index(unread_lines, size_t, 0), error);
    return fail_input(error, "there are no counts from `perf stat` here. perf prints them on "
                             "stderr: save them with `perf stat -o FILE COMMAND`");
}

perf_stat_t *perf_stat_parse(arena_t *arena, char *text, const perf_visitor_t *visitor,
                             GError **error)
{
    size_t lines = 0;
    for (const char *at = text; (at = strchr(at, '\n')); at++)
        lines++;
    if (lines > PERF_LINE_COUNT_LIMIT) {
        set_input_error(error,
                        "there are over %d lines; record with a longer interval, or send perf's "
                        "output to a file of its own with -o",
                        PERF_LINE_COUNT_LIMIT);
        return NULL;
    }
    perf_runs_t *const runs = perf_runs_new(arena, visitor);
    GArray *const unread_lines = arena_array(arena, sizeof(size_t));
    perf_stat_t *const stat =
        read_counts(text, runs, unread_lines, error) ? perf_runs_finish(runs, error) : NULL;
    if (stat) {
        stat->unread_lines = unread_lines;
    }
    return stat;
}

perf_stat_t *perf_stat_read(arena_t *arena, const char *path, GError **error)
{
    g_autofree char *text = text_read(path, PERF_FILE_LIMIT, error);
    if (!text)
        return NULL;
    perf_stat_t *const stat = perf_stat_parse(arena, text, NULL, error);
    if (!stat)
        g_prefix_error(error, "%s: ", path);
    return stat;
}
