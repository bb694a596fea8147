/*
 * The rows of `perf stat -x SEPARATOR`:
 *
 *     [time] [place [CPUs]] value unit event [variance%] [run time, percent running] [metric...]
 *
 * perf quotes nothing, so an event's name, or a number with a decimal comma, can span fields.
 */
#include "analysis/core/json.h"
#include "analysis/formats/cells.h"
#include "analysis/formats/perf/perf_reader.h"

enum {
    EVENT_FIELD_LIMIT = 16,
    SEPARATOR_LIMIT = 7,
};

typedef struct {
    GStrv all;
    size_t count;
    size_t next;
    const char *separator;
} fields_t;

typedef enum {
    LINE_OTHER,
    LINE_SHORT_ROW,
    LINE_FULL_ROW,
} line_kind_t;

/* Quotes come from a spreadsheet that saved the file again. */
static GStrv split(const char *line, const char *separator)
{
    g_autoptr(arena_t) arena = strchr(line, '"') && !separator[1] ? arena_new() : NULL;
    const GArray *const rows = arena ? cells_split(arena, line, *separator, 1) : NULL;
    if (!rows || rows->len == 0)
        return g_strsplit(line, separator, -1);
    return g_strdupv((char **)g_array_index(rows, cell_row_t, 0).cells);
}

static const char *peek(const fields_t *fields, size_t ahead)
{
    return fields->next + ahead < fields->count ? fields->all[fields->next + ahead] : "";
}

static size_t digit_count(const char *text)
{
    const size_t length = strspn(text, "0123456789");
    return text[length] ? 0 : length;
}

static bool is_value(const char *text)
{
    return g_ascii_isdigit(*text) || perf_is_missing(text);
}

/* Whether the next two fields may be one number, cut at its decimal comma. */
static bool may_be_cut(const fields_t *fields)
{
    return strcmp(fields->separator, ",") == 0 && digit_count(peek(fields, 0));
}

/* The caller owns the result. */
static char *take(fields_t *fields, bool is_cut)
{
    char *const text = g_strconcat(peek(fields, 0), is_cut ? "." : NULL, peek(fields, 1), NULL);
    fields->next += is_cut ? 2 : 1;
    return text;
}

static double take_percentage(fields_t *fields, bool is_cut)
{
    g_autofree char *text = take(fields, is_cut);
    return perf_decimal(g_strchomp(g_strdelimit(text, "%", ' ')));
}

/* The fields that a place takes up here: 0 for none, 2 if the number of its CPUs follows. */
static size_t place_width(const char *text)
{
    static pattern_t group = PERF_PATTERN("^[SN]\\d+(-[A-Z]+-?\\d+)*$"); /* S0-D0-C1 */
    static pattern_t single = PERF_PATTERN("^CPU\\d+$|.-\\d+$"); /* CPU3, or a thread: name-1234 */
    if (!*text || !isnan(perf_decimal(text)))
        return 0;
    return pattern_matches(&group, text) ? 2 : pattern_matches(&single, text);
}

static void take_time_and_place(fields_t *fields, perf_row_t *row)
{
    const double time_s = perf_decimal(peek(fields, 0));
    if (g_ascii_strcasecmp(peek(fields, 0), "summary") == 0 ||
        (!isnan(time_s) && !may_be_cut(fields) &&
         (is_value(peek(fields, 1)) || place_width(peek(fields, 1))))) {
        row->time_s = time_s;
        fields->next++;
    }
    const size_t width = place_width(peek(fields, 0));
    row->place = width ? peek(fields, 0) : "";
    fields->next += width;
}

/* The variance, run time and percentage, if they come next. */
static bool take_tail(fields_t fields, perf_row_t *row)
{
    const bool is_variance_cut = may_be_cut(&fields) && digit_count(peek(&fields, 0)) <= 3 &&
                                 strlen(peek(&fields, 1)) == strlen("00%") &&
                                 g_str_has_suffix(peek(&fields, 1), "%");
    if (is_variance_cut || g_str_has_suffix(peek(&fields, 0), "%"))
        row->variance_pct = take_percentage(&fields, is_variance_cut);
    const double run_ns = perf_read_count(peek(&fields, 0), true).value;
    if (isnan(run_ns))
        return false;
    fields.next++;
    /* "67,64,1,insn per cycle" has a decimal comma; "100,12,of all branches" has lost its ".00". */
    const bool is_cut = may_be_cut(&fields) && digit_count(peek(&fields, 1)) == 2 &&
                        (!*peek(&fields, 2) || g_ascii_isdigit(*peek(&fields, 2)));
    row->run_ns = run_ns;
    row->running_pct = take_percentage(&fields, is_cut);
    return !isnan(row->running_pct);
}

/* Whether the next field is a cgroup, and no part of "cpu/event=1,umask=2/" or "cycles:u". */
static bool is_whole_name(const char *name, const fields_t *fields)
{
    const char *const slash = strchr(name, '/');
    return !strpbrk(fields->separator, "/:-_.=") && !strchr(name, ' ') &&
           (!slash || strchr(slash + 1, '/'));
}

/* The event's name reaches up to the tail or, in a row from an old perf, to the end. */
static line_kind_t take_event(fields_t *fields, perf_row_t *row, GString *name)
{
    g_string_assign(name, peek(fields, 0));
    for (size_t parts = 1; parts < EVENT_FIELD_LIMIT; parts++) {
        fields->next++;
        if (take_tail(*fields, row))
            return LINE_FULL_ROW;
        if (fields->next >= fields->count || !isnan(row->variance_pct))
            break;
        if (*peek(fields, 0) || *fields->separator == '/')
            g_string_append_printf(name, "%s%s",
                                   is_whole_name(name->str, fields) ? " " : fields->separator,
                                   peek(fields, 0));
    }
    return *fields->separator == ' ' ? LINE_OTHER : LINE_SHORT_ROW;
}

/* A line that did not parse is still perf's if it has a name before a run time and percentage. */
static bool is_damaged_row(fields_t fields)
{
    for (fields.next = 3; *fields.separator != ' ' && fields.next < fields.count; fields.next++) {
        char *const *const start = fields.all + fields.next - 3; /* value, unit, event */
        perf_row_t row = perf_row_new(0);
        if (perf_is_unit(start[1]) && *start[2] && isnan(perf_decimal(start[2])) &&
            take_tail(fields, &row) && (is_value(start[0]) || perf_looks_like_event(start[2])))
            return true;
    }
    return false;
}

static line_kind_t read_fields(perf_reader_t *reader, fields_t fields)
{
    perf_row_t row = perf_row_new(reader->lines.number);
    take_time_and_place(&fields, &row);
    const size_t decimals = may_be_cut(&fields) ? digit_count(peek(&fields, 1)) : 0;
    g_autofree char *value = take(&fields, decimals == 2 || decimals == 6);
    row.unit = peek(&fields, 0);
    fields.next++;
    if (!is_value(value) || g_ascii_isdigit(*row.unit) || !g_ascii_isalnum(*peek(&fields, 0)) ||
        !isnan(perf_decimal(peek(&fields, 0))))
        return LINE_OTHER;

    g_autoptr(GString) name = g_string_new(NULL);
    const line_kind_t kind = take_event(&fields, &row, name);
    const bool is_short = kind == LINE_SHORT_ROW;
    const bool has_usual_unit = perf_is_unit(row.unit);
    row.event = name->str;
    if (kind == LINE_OTHER || (is_short && !has_usual_unit))
        return LINE_OTHER;
    if (is_short && reader->short_rows) {
        g_array_append_val(reader->short_rows, reader->lines);
        return kind;
    }
    if ((is_short || !has_usual_unit) && !perf_looks_like_event(row.event))
        return LINE_OTHER;
    if (!is_short)
        reader->last_full_row = row.line;
    perf_set_value(reader, &row, value, !*row.unit && !perf_is_clock(row.event));
    perf_runs_add(reader, row);
    return kind;
}

static line_kind_t read_with(perf_reader_t *reader, const char *separator, bool *is_damaged)
{
    const char *const line = reader->lines.line;
    if (!*separator || !strstr(line, separator))
        return LINE_OTHER;
    g_auto(GStrv) all = split(line + strspn(line, " "), separator);
    fields_t fields = {.all = all, .separator = separator};
    for (; all[fields.count]; fields.count++)
        g_strstrip(all[fields.count]);
    const line_kind_t kind = read_fields(reader, fields);
    *is_damaged |= kind == LINE_OTHER && is_damaged_row(fields);
    return kind;
}

/* The usual ones, then what stands both after a value and before a name. The caller owns them. */
static GPtrArray *possible_separators(const char *line)
{
    static pattern_t around_unit = PERF_PATTERN("[\\d>]([^\\w\"<>]{1,8}?)[a-z]{0,8}\\1[a-z]");
    GPtrArray *const separators = g_ptr_array_new_with_free_func(g_free);
    EACH (const char, usual, ARGS(";", "\t", "|", ","))
        g_ptr_array_add(separators, g_strdup(usual));
    g_autoptr(GMatchInfo) match = NULL;
    g_regex_match(pattern_regex(&around_unit), line, 0, &match);
    for (; g_match_info_matches(match) && separators->len < SEPARATOR_LIMIT;
         g_match_info_next(match, NULL))
        g_ptr_array_add(separators, g_match_info_fetch(match, 1));
    return separators;
}

bool perf_csv_line(perf_reader_t *reader)
{
    const size_t line = reader->lines.number;
    bool is_damaged = false;
    const line_kind_t kind = read_with(reader, reader->separator, &is_damaged);
    if (kind == LINE_SHORT_ROW && reader->last_full_row && reader->last_full_row + 1 == line)
        perf_refuse(reader,
                    "line %zu is cut short: it lacks the run time and percentage of the other "
                    "rows; remove it, or record again",
                    line);
    if (kind != LINE_OTHER)
        return true;

    g_autoptr(GPtrArray) separators = possible_separators(reader->lines.line);
    EACH (const char, separator, separators) {
        if (read_with(reader, separator, &is_damaged) != LINE_OTHER) {
            g_strlcpy(reader->separator, separator, sizeof reader->separator);
            return true;
        }
    }
    if (is_damaged)
        perf_refuse(reader,
                    "line %zu is a row of perf's, but its count is not a number or its event has "
                    "no name; use the file as perf wrote it",
                    line);
    return is_damaged;
}

/* `perf stat -j`: flat objects, one a line, though they may have been reformatted since. */

static const char *place_of(const json_t *object)
{
    EACH (const char, key,
          ARGS("cpu", "core", "cluster", "cache", "die", "socket", "node", "thread")) {
        if (json_at(object, key))
            return json_get_text(object, key);
    }
    return "";
}

/* Some versions leave an object open when its event has no metric, or end it in a comma. */
static json_t *parse_object(GString *body)
{
    while (body->len > 0 && strchr(", \t", body->str[body->len - 1]))
        g_string_truncate(body, body->len - 1);
    return json_loads(g_string_append_c(body, '}')->str,
                      JSON_DECODE_INT_AS_REAL | JSON_REJECT_DUPLICATES, NULL);
}

static void read_object(perf_reader_t *reader, const char *start, size_t length, size_t line)
{
    static pattern_t decimal_comma = {.source = "\\d,\\d"};
    /* Without its line ends, which a terminal can put even inside a name. */
    g_autoptr(GString) body = g_string_sized_new(length);
    for (size_t i = 0; i < length; i++) {
        if (start[i] != '\n')
            g_string_append_c(body, start[i]);
    }
    if (!strstr(body->str, PERF_JSON_KEY))
        return;
    g_autoptr(json_t) object = length <= PERF_LINE_LIMIT ? parse_object(body) : NULL;
    if (!*json_get_text(object, "event")) {
        perf_refuse(reader, "line %zu is not a JSON object with a count and its event. %s", line,
                    pattern_matches(&decimal_comma, body->str)
                        ? "Decimal commas break perf's JSON: record again with LC_ALL=C"
                        : "It is cut short or damaged: use the file as perf wrote it");
        return;
    }
    /* perf's versions differ in which numbers they quote. */
    for (members_t at = {.object = object}; members_next(&at);) {
        if (json_is_number(at.value))
            json_set_text(object, at.key, number_exact(json_number_value(at.value)).text);
    }
    const char *const cgroup = json_get_text(object, "cgroup");
    g_autofree char *event =
        g_strconcat(json_get_text(object, "event"), *cgroup ? " " : "", cgroup, NULL);
    const char *const time_key = json_object_get(object, "timestamp") ? "timestamp" : "interval";
    perf_row_t row = {.line = line,
                      .time_s = perf_decimal(json_get_text(object, time_key)),
                      .place = place_of(object),
                      .event = event,
                      .unit = json_get_text(object, "unit"),
                      .variance_pct = perf_decimal(json_get_text(object, "variance")),
                      .run_ns = perf_decimal(json_get_text(object, "event-runtime")),
                      .running_pct = perf_decimal(json_get_text(object, "pcnt-running"))};
    perf_set_value(reader, &row, json_get_text(object, "counter-value"), false);
    perf_runs_add(reader, row);
}

/* An open object ends with its line. */
static size_t object_length(const char *start)
{
    const size_t length = 1 + strcspn(start + 1, "{}");
    const char *const line_end = memchr(start, '\n', length);
    return start[length] != '}' && line_end ? (size_t)(line_end - start) : length;
}

void perf_json_read(perf_reader_t *reader, const char *text)
{
    size_t line = 1;
    const char *object_end = text;
    for (const char *at = text; *at && !reader->error; at++) {
        line += *at == '\n';
        if (*at == '#' && strncmp(at, PERF_RUN_MARK, strlen(PERF_RUN_MARK)) == 0)
            perf_runs_announce(reader, "");
        if (at >= object_end && strncmp(at, PERF_JSON_KEY, strlen(PERF_JSON_KEY)) == 0)
            perf_refuse(reader,
                        "line %zu has a count outside any JSON object; use the file as perf "
                        "wrote it",
                        line);
        if (*at == '{') {
            object_end = at + object_length(at);
            read_object(reader, at, (size_t)(object_end - at), line);
        }
    }
}
