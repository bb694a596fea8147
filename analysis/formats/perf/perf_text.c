/*
 * The default form of `perf stat`:
 *
 *     [time] [place [CPUs]] value [unit] event  # metric  ( +- variance% )  (percent running%)
 */
#include "analysis/formats/perf/perf_reader.h"

#define TIME_AND_PLACE                                                                             \
    "^\\s*(?:(?<time>\\d+\\.\\d{9})\\s+)?"                                                         \
    "(?:(?<place>(?<group>[SN]\\d+(?:-[A-Z]+-?\\d+)*)|CPU\\d+|[^\\s#][^#]{0,40}?-\\d+)\\s+"        \
    "(?(<group>)\\d+\\s+))?"
#define VALUE_START "(?:\\d|<not)"

static pattern_t heading = PERF_PATTERN("performance counter stats");
static pattern_t interval_heading = PERF_PATTERN("#\\s+time\\s.{0,80}counts\\s");

bool perf_text_has_heading(const char *text)
{
    return pattern_matches(&heading, text) || pattern_matches(&interval_heading, text);
}

void perf_text_flush(perf_reader_t *reader)
{
    /* This form states the percentage only when it is under 100. */
    if (isnan(reader->held.running_pct))
        reader->held.running_pct = 100.0;
    if (reader->held.event)
        perf_runs_add(reader, reader->held);
    reader->held.event = NULL;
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

/* A named group, as a string inside `line`, which this cuts at the group's end; or "". */
static char *cut_group(const GMatchInfo *match, const char *name, char *line)
{
    int start = -1;
    int end = -1;
    if (!g_match_info_fetch_named_pos(match, name, &start, &end) || start < 0)
        return strchr(line, '\0');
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

static bool read_row(perf_reader_t *reader, char *line)
{
    static pattern_t start = PERF_PATTERN(TIME_AND_PLACE VALUE_START);
    static pattern_t whole = PERF_PATTERN(
        TIME_AND_PLACE "(?<value><not [a-z]+>|\\d(?:[\\d.,'\\x80-\\xff]| (?=\\d{3}))*+)\\s+"
                       "(?<words>[a-z][^#(\\[]*+(?:\\(msec\\)|\\[[a-z]\\w*\\])?)");
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(pattern_regex(&whole), line, 0, &match)) {
        if (reader->in_block && pattern_matches(&start, line))
            perf_refuse(reader,
                        "line %zu is not a count followed by an event's name; if the line above "
                        "was wrapped, join the two, or use the file as perf wrote it",
                        reader->lines.number);
        return false;
    }

    perf_row_t row = perf_row_new(reader->lines.number);
    read_percentages(&row, line);
    row.time_s = perf_decimal(cut_group(match, "time", line));
    row.place = cut_group(match, "place", line);
    const char *const value = cut_group(match, "value", line);
    set_unit_and_event(&row, cut_group(match, "words", line));
    const bool is_excerpt_row =
        !reader->has_heading && perf_looks_like_event(row.event) && perf_is_unit(row.unit);
    if (!reader->in_block && !is_excerpt_row && !(reader->in_intervals && !isnan(row.time_s)))
        return false;
    perf_text_flush(reader);
    perf_set_value(reader, &row, value, true);
    reader->held = row;
    return true;
}

static void read_heading(perf_reader_t *reader, const char *line)
{
    static pattern_t quoted = PERF_PATTERN("stats for '(.*)'");
    g_auto(GStrv) command = pattern_groups(&quoted, line);
    perf_text_flush(reader);
    if (!reader->in_intervals) /* after those, it heads their summary */
        perf_runs_announce(reader, command ? command[1] : "");
    reader->in_block = true;
    reader->in_intervals = false;
}

static void read_ending(perf_reader_t *reader, const char *line)
{
    static pattern_t elapsed = PERF_PATTERN("^\\s*([\\d.,]+)\\s+(?:\\+-\\s+\\S+\\s+)?seconds time");
    perf_text_flush(reader);
    reader->in_block = false;
    const double elapsed_s = number_in(&elapsed, line);
    if (isnan(elapsed_s))
        return;
    perf_runs_interrupt(reader);
    reader->run->elapsed_s = elapsed_s;
}

bool perf_text_line(perf_reader_t *reader)
{
    static pattern_t ending = PERF_PATTERN("seconds (time elapsed|user|sys)|# Table of");
    /* A group of metrics, such as "TopdownL1 # ...": its percentages are not the last event's. */
    static pattern_t group = PERF_PATTERN(TIME_AND_PLACE "[a-z]\\w*(?: \\(\\w+\\))?\\s+#");
    /* A further metric, or the end of a wrapped row, holds the row's percentages. */
    static pattern_t metric = PERF_PATTERN(TIME_AND_PLACE "(?:#|\\()");
    static pattern_t tail = PERF_PATTERN("^(?!" TIME_AND_PLACE VALUE_START ").*%\\s*[)\\]]\\s*$");
    char *const line = reader->lines.line;
    if (pattern_matches(&heading, line))
        read_heading(reader, line);
    else if (pattern_matches(&interval_heading, line))
        reader->in_intervals = true;
    else if (pattern_matches(&ending, line))
        read_ending(reader, line);
    else if (pattern_matches(&group, line))
        perf_text_flush(reader);
    else if (pattern_matches(&metric, line) ||
             (pattern_matches(&tail, line) && !perf_looks_like_count(line)))
        read_percentages(&reader->held, line);
    else
        return read_row(reader, line);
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
