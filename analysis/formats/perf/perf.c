#include "analysis/formats/perf/perf_reader.h"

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

number_reading_t perf_read_count(const char *text, bool is_grouped)
{
    const number_style_t style = {.point = is_grouped ? MARK_GROUPS : MARK_STARTS_DECIMALS,
                                  .comma = is_grouped ? MARK_GROUPS : MARK_UNKNOWN,
                                  .allows_groups = true};
    /* Swiss locales group with a curly apostrophe. */
    g_autoptr(GString) plain = g_string_new(text);
    g_string_replace(plain, "\u2019", "'", 0);
    number_reading_t reading = number_read(plain->str, style);
    if (!g_ascii_isdigit(*text) || reading.value >= VALUE_LIMIT)
        reading.value = NAN;
    return reading;
}

void perf_set_value(perf_reader_t *reader, perf_row_t *row, const char *text, bool is_grouped)
{
    const number_reading_t reading = perf_read_count(text, is_grouped);
    row->value = reading.value;
    if (perf_is_missing(text))
        row->status = strcasestr(text, "counted") ? PERF_NOT_COUNTED : PERF_NOT_SUPPORTED;
    else if (reading.status == NUMBER_AMBIGUOUS)
        perf_refuse(reader,
                    "line %zu: %s could have a decimal comma or a thousands separator; write it "
                    "with a decimal point and no grouping",
                    row->line, text);
    else if (isnan(row->value))
        perf_refuse(reader, "line %zu: \"%.40s\" is not a count; use the file as perf wrote it",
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

bool perf_is_unit(const char *text)
{
    static pattern_t unit = PERF_PATTERN("^(?:" PERF_UNITS ")?$");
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

const char *const perf_status_names[] = {"counted", "multiplexed", "partial", "not counted",
                                         "not supported"};

/* What a file with no counts may be instead. The first that matches its start is named. */
static struct {
    pattern_t pattern;
    const char *cause;
} impostors[] = {
    {PERF_PATTERN("(?m)^[^#\\n\\d]*(?:retiring|bad.speculation|insn per cycle|GHz)[^#\\n]*$"),
     "this holds only ratios, as `perf stat --metric-only` and --topdown print, and not the counts "
     "behind them; record again without that option"},
    {PERF_PATTERN("counter stats for .*\\s+[\\d.,]+\\s+(?:\\+-\\s+\\S+\\s+)?seconds time elapsed"),
     "perf timed this run but counted no event, as with --null; record again without that option"},
    {PERF_PATTERN("perf_event_paranoid|No permission to|Access to performance monitoring"),
     "this is perf's message that it was not allowed to count; `plab doctor` gives the fix"},
    {PERF_PATTERN("perf not found for kernel|perf: (?:command )?not found"),
     "this is a message that perf is not installed; `plab doctor` gives the fix"},
    {PERF_PATTERN("event syntax error|Cannot find PMU|event is not supported"),
     "this is perf's message that it does not know an event; choose from `perf list`"},
    {PERF_PATTERN("(?m)^#? ?(?:Samples: .* of event|Overhead\\s)"),
     "this is a profile from `perf report`, not counts; record with `perf stat`"},
    {PERF_PATTERN("Flat profile:|time\\s+seconds\\s+seconds"),
     "this is a profile from gprof; read it with `plab gprof`"},
};

static void refuse_stray_count(perf_reader_t *reader, size_t line)
{
    perf_refuse(reader,
                "line %zu looks like a count, but has other text or marks around it; remove them, "
                "or use the file as perf wrote it",
                line);
}

/* What the file is instead says more than any fault in one of its lines. */
static void refuse_as_empty(perf_reader_t *reader, const char *start)
{
    for (size_t i = 0; i < G_N_ELEMENTS(impostors); i++) {
        if (pattern_matches(&impostors[i].pattern, start)) {
            g_clear_error(&reader->error);
            perf_refuse(reader, "%s", impostors[i].cause);
            return;
        }
    }
    if (reader->file->unread_lines->len > 0)
        refuse_stray_count(reader, g_array_index(reader->file->unread_lines, size_t, 0));
    perf_refuse(reader, "there are no counts from `perf stat` here. perf prints them on stderr: "
                        "save them with `perf stat -o FILE COMMAND`");
}

static void pass_over(perf_reader_t *reader, const char *line)
{
    if (perf_looks_like_count(line)) {
        if (reader->in_block)
            refuse_stray_count(reader, reader->lines.number);
        g_array_append_val(reader->file->unread_lines, reader->lines.number);
    }
    /* In CSV, an event's further metrics are rows with no count. */
    if (reader->in_block || (*reader->separator && strstr(line, reader->separator)))
        return;
    perf_text_flush(reader);
    perf_runs_interrupt(reader);
}

static void read_line(perf_reader_t *reader)
{
    const char *const line = reader->lines.line;
    if (strlen(line) > PERF_LINE_LIMIT) {
        pass_over(reader, line + strlen(line) - PERF_LINE_LIMIT / 16);
    } else if (strstr(line, PERF_RUN_MARK)) {
        perf_text_flush(reader);
        perf_runs_announce(reader, "");
    } else if (reader->in_block || !perf_csv_line(reader)) {
        perf_unwrap(&reader->lines, reader->in_block);
        g_autofree char *uncut = g_strdup(line);
        if (!perf_text_line(reader))
            pass_over(reader, uncut);
    }
}

static void read_lines(perf_reader_t *reader, char *text)
{
    const GArray *const short_rows = reader->short_rows =
        arena_array(reader->arena, sizeof(lines_t));
    reader->has_heading = perf_text_has_heading(text);
    for (reader->lines.rest = text; !reader->error && lines_next(&reader->lines);)
        read_line(reader);
    perf_text_flush(reader);

    const bool has_nothing_else = perf_runs_are_empty(reader);
    reader->short_rows = NULL;
    *reader->separator = '\0';
    EACH (const lines_t, row, short_rows) {
        reader->lines = *row;
        if (!(has_nothing_else && perf_csv_line(reader)) && perf_looks_like_count(row->line))
            g_array_append_val(reader->file->unread_lines, row->number);
    }
}

perf_stat_t *perf_stat_parse(arena_t *arena, char *text, GArray *rows, GError **error)
{
    size_t lines = 0;
    for (const char *at = text; (at = strchr(at, '\n')); at++)
        lines++;
    if (lines > PERF_LINE_COUNT_LIMIT)
        return null_input(error,
                          "there are over %d lines; record with a longer interval, or send perf's "
                          "output to a file of its own with -o",
                          PERF_LINE_COUNT_LIMIT);
    g_autofree char *start = g_strndup(text, PERF_LINE_LIMIT);
    perf_reader_t reader = {.arena = arena, .rows = rows};
    perf_runs_start(&reader);
    if (strstr(text, PERF_JSON_KEY))
        perf_json_read(&reader, text);
    else
        read_lines(&reader, text);
    if (perf_runs_are_empty(&reader))
        refuse_as_empty(&reader, start);
    perf_runs_finish(&reader);
    if (!reader.error)
        return reader.file;
    g_propagate_error(error, reader.error);
    return NULL;
}

perf_stat_t *perf_stat_read(arena_t *arena, const char *path, GError **error)
{
    g_autofree char *text = text_read(path, PERF_FILE_LIMIT, error);
    if (!text)
        return NULL;
    perf_stat_t *const stat = perf_stat_parse(arena, text, NULL, error);
    return stat ? stat : null_at(error, "%s: ", path);
}
