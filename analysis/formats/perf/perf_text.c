/*
 * The default form of `perf stat`:
 *
 *     [time] [place [CPUs]] value [unit] event  # metric  ( +- variance% )  (percent running%)
 */
#include <math.h>
#include <string.h>

#include "analysis/formats/perf/perf_rows.h"

#define HEADING "performance counter stats"
#define INTERVAL_HEADING "#\\s+time\\s.{0,80}counts\\s"
#define TIME_AND_PLACE                                                                             \
    "^\\s*(?:(?<time>\\d+\\.\\d{9})\\s+)?"                                                         \
    "(?:(?<place>(?<group>[SN]\\d+(?:-[A-Z]+-?\\d+)*)|CPU\\d+|[^\\s#][^#]{0,40}?-\\d+)\\s+"        \
    "(?(<group>)\\d+\\s+))?"
#define VALUE_START "(?:\\d|<not)"

static pattern_t heading = PERF_PATTERN(HEADING);
static pattern_t interval_heading = PERF_PATTERN(INTERVAL_HEADING);

perf_text_t perf_text_start(const char *text)
{
    return (perf_text_t){.has_heading = pattern_matches(&heading, text) ||
                                        pattern_matches(&interval_heading, text)};
}

bool perf_text_flush(perf_text_t *reader, perf_runs_t *runs, GError **error)
{
    perf_row_t *const row = &reader->held;
    if (!row->event)
        return true;
    /* This form states the percentage only when it is under 100. */
    if (isnan(row->running_pct))
        row->running_pct = 100.0;
    const bool is_added = perf_runs_add(runs, row, error);
    row->event = NULL;
    return is_added;
}

/* NAN unless the pattern's first group is a number. */
static double number_in(pattern_t *pattern, const char *line)
{
    g_auto(GStrv) groups = pattern_groups(pattern, line);
    return groups ? perf_decimal(groups[1]) : NAN;
}

/* They end the row's last line, which is a later one when the event has several metrics. */
static void read_percentages(perf_row_t *row, const char *line)
{
    static pattern_t variance = PERF_PATTERN("\\(\\s*\\+-\\s*([\\d.,]+)%\\s*\\)");
    static pattern_t running = PERF_PATTERN("[(\\[]\\s*([\\d.,]+)%[)\\]]\\s*$");
    if (isnan(row->variance_pct))
        row->variance_pct = number_in(&variance, line);
    if (isnan(row->running_pct))
        row->running_pct = number_in(&running, line);
}

/* A named group, as a string inside `line`, which this cuts at the group's end; or NULL. */
static char *cut_group(const GMatchInfo *match, const char *name, char *line)
{
    int start = -1;
    int end = -1;
    if (!g_match_info_fetch_named_pos(match, name, &start, &end) || start < 0)
        return NULL;
    line[end] = '\0';
    return line + start;
}

/* "msec task-clock", "task-clock (msec)", "cycles", or "cycles" and its cgroup. */
static void set_unit_and_event(perf_row_t *row, char *words)
{
    char *const old_unit = strstr(words, " (msec)");
    if (old_unit) {
        *old_unit = '\0';
        row->unit = "msec";
    }
    row->event = g_strstrip(words);
    char *const gap = strpbrk(words, " \t");
    if (!gap)
        return;
    *gap = '\0';
    g_strchug(gap + 1);
    if (perf_looks_like_event(words)) {
        *gap = ' ';
    } else {
        row->unit = words;
        row->event = gap + 1;
    }
}

static bool read_row(perf_text_t *reader, const lines_t *lines, perf_runs_t *runs, bool *is_read,
                     GError **error)
{
    static pattern_t start = PERF_PATTERN(TIME_AND_PLACE VALUE_START);
    static pattern_t whole = PERF_PATTERN(
        TIME_AND_PLACE "(?<value><not [a-z]+>|\\d(?:[\\d.,'\\x80-\\xff]| (?=\\d{3}))*+)\\s+"
                       "(?<words>[a-z][^#(\\[]*+(?:\\(msec\\)|\\[[a-z]\\w*\\])?)");
    *is_read = false;
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(pattern_regex(&whole), lines->line, 0, &match)) {
        if (reader->in_block && pattern_matches(&start, lines->line))
            return fail_input(error,
                              "line %zu is not a count followed by an event's name; if the line "
                              "above was wrapped, join the two, or use the file as perf wrote it",
                              lines->number);
        return true;
    }

    perf_row_t row = perf_row_new(lines->number);
    read_percentages(&row, lines->line);
    const char *const time = cut_group(match, "time", lines->line);
    const char *const place = cut_group(match, "place", lines->line);
    row.time_s = time ? perf_decimal(time) : NAN;
    row.place = place ? place : "";
    const char *const value = cut_group(match, "value", lines->line);
    char *const words = cut_group(match, "words", lines->line);
    g_assert(value && words);
    set_unit_and_event(&row, words);
    const bool is_excerpt_row = !reader->has_heading && perf_looks_like_event(row.event) &&
                                (!*row.unit || perf_is_known_unit(row.unit));
    if (!reader->in_block && !is_excerpt_row && !(reader->in_intervals && !isnan(row.time_s)))
        return true;
    if (!perf_text_flush(reader, runs, error) || !perf_row_set_value(&row, value, true, error))
        return false;
    reader->held = row;
    *is_read = true;
    return true;
}

static bool read_heading(perf_text_t *reader, const char *line, perf_runs_t *runs, GError **error)
{
    static pattern_t quoted = PERF_PATTERN("stats for '(.*)'");
    const bool is_summary = reader->in_intervals;
    reader->in_block = true;
    reader->in_intervals = false;
    g_auto(GStrv) command = pattern_groups(&quoted, line);
    return is_summary || perf_runs_announce(runs, command ? command[1] : "", error);
}

static bool read_ending(perf_text_t *reader, const char *line, perf_runs_t *runs, GError **error)
{
    static pattern_t elapsed = PERF_PATTERN("^\\s*([\\d.,]+)\\s+(?:\\+-\\s+\\S+\\s+)?seconds time");
    reader->in_block = false;
    const double elapsed_s = number_in(&elapsed, line);
    return isnan(elapsed_s) || perf_runs_set_elapsed(runs, elapsed_s, error);
}

bool perf_text_line(perf_text_t *reader, const lines_t *lines, perf_runs_t *runs, bool *is_read,
                    GError **error)
{
    static pattern_t ending = PERF_PATTERN("seconds (time elapsed|user|sys)|# Table of");
    static pattern_t group = PERF_PATTERN(TIME_AND_PLACE "[a-z]\\w*(?: \\(\\w+\\))?\\s+#");
    static pattern_t metric = PERF_PATTERN(TIME_AND_PLACE "(?:#|\\()");
    static pattern_t tail = PERF_PATTERN("^(?!" TIME_AND_PLACE VALUE_START ").*%\\s*[)\\]]\\s*$");
    const char *const line = lines->line;
    *is_read = true;
    if (pattern_matches(&heading, line))
        return perf_text_flush(reader, runs, error) && read_heading(reader, line, runs, error);
    if (pattern_matches(&interval_heading, line)) {
        reader->in_intervals = true;
        return true;
    }
    if (pattern_matches(&ending, line))
        return perf_text_flush(reader, runs, error) && read_ending(reader, line, runs, error);
    /* A group of metrics, such as "TopdownL1 # ...": its percentages are not the last event's. */
    if (pattern_matches(&group, line))
        return perf_text_flush(reader, runs, error);
    /* A further metric, or the end of a wrapped row, holds the row's percentages. */
    const bool carries_on = pattern_matches(&metric, line) ||
                            (pattern_matches(&tail, line) && !perf_looks_like_count(line));
    if (!carries_on)
        return read_row(reader, lines, runs, is_read, error);
    if (reader->held.event)
        read_percentages(&reader->held, line);
    return true;
}

/* Rows that a terminal or an email has wrapped */

enum {
    PIECE_LIMIT = 8,
    NARROWEST_TERMINAL = 40, /* columns; a shorter line ended of itself */
};

#define UNIT_AND_EVENT "(?:(?:" PERF_UNITS ")\\s+)?" PERF_EVENT "(?:\\s|$)"

/* A place where a row can break, by the line before and the line after. "|" shows it below. */
typedef struct {
    pattern_t before;
    pattern_t after;
    bool lost_a_space;
    bool needs_block;    /* outside perf's own block, it could be the program's output */
    size_t least_length; /* of the line before */
} wrap_t;

static wrap_t wraps[] = {
    /* counter stats for './a.|out': */
    {.before = PERF_PATTERN("counter stats for '(?!.*'(?: \\(\\d+ runs\\))?:\\s*$)"),
     .after = PERF_PATTERN("\\S")},
    /* (50.|00%) */
    {.before = PERF_PATTERN("\\s[(\\[][-+ \\d.,%]*$"),
     .after = PERF_PATTERN("^[-+ \\d.,%]*(?:[)\\]]|$)")},
    /* #  1.|50 insn per cycle */
    {.before = PERF_PATTERN("\\s#\\s*[\\d.,]*$"), .after = PERF_PATTERN("^\\s*[\\d.,]")},
    /* 40.25 Joules|power/energy-pkg/ */
    {.before = PERF_PATTERN("\\d\\s+(?:" PERF_UNITS ")\\s*$"),
     .after = PERF_PATTERN("^\\s*" PERF_EVENT "(?:\\s|$)"),
     .lost_a_space = true},
    /* 4,000,000|cycles */
    {.before = PERF_PATTERN("^\\s*(?:[\\d.,' ]+|<not [a-z]+>)\\s*$"),
     .after = PERF_PATTERN("^\\s*" UNIT_AND_EVENT),
     .lost_a_space = true,
     .needs_block = true},
    /* 4,000  L1-dcache-lo|ad-misses: an indented row that ends in its name, with no metric yet */
    {.before = PERF_PATTERN("^\\s[^#(]*[\\d>]\\s+[a-z](?:[^#(]*[^#(\\s])?$"),
     .after = PERF_PATTERN("^(?-i:[a-z\\d_./:=,-])[\\w./:=,-]*\\s*(?:$|[#(])"),
     .needs_block = true,
     .least_length = NARROWEST_TERMINAL},
};

/* NULL unless `next` is the rest of `line`. */
static const wrap_t *find_wrap(const char *line, const char *next, bool in_block)
{
    /* The names of top-down metrics start with tma_, and follow a number as an event's does. */
    static pattern_t row_of_its_own = PERF_PATTERN("^[^#]*?[\\d>]\\s+(?!tma_)" UNIT_AND_EVENT);
    if (!*next || strlen(line) + strlen(next) >= PERF_LINE_LIMIT)
        return NULL;
    for (wrap_t *wrap = wraps; wrap < wraps + G_N_ELEMENTS(wraps); wrap++) {
        if ((in_block || !wrap->needs_block) && strlen(line) >= wrap->least_length &&
            pattern_matches(&wrap->before, line) && pattern_matches(&wrap->after, next))
            return pattern_matches(&row_of_its_own, next) ? NULL : wrap;
    }
    return NULL;
}

/* The two lines lie side by side in the text, so the joined one fits where they were. */
void perf_unwrap(lines_t *lines, bool in_block)
{
    char *const line = lines->line;
    for (size_t pieces = 1; pieces < PIECE_LIMIT && lines->rest; pieces++) {
        g_autofree char *next = g_strndup(lines->rest, strcspn(lines->rest, "\n"));
        const wrap_t *const wrap = find_wrap(line, next, in_block);
        if (!wrap)
            return;
        lines_next(lines);
        lines->line = line;
        g_stpcpy(g_stpcpy(line + strlen(line), wrap->lost_a_space ? " " : ""), next);
    }
}
