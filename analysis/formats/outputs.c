#include "analysis/formats/outputs.h"

enum {
    QUOTED_BYTES = 70,
    NUMBER_BYTES = 400, /* %f of the largest double has 316 */
};

/* A place in an output, which may hold any bytes. */
typedef struct {
    const char *line;
    const char *at;
    const char *line_end; /* past its "\n" */
    const char *end;
    size_t number;
} cursor_t;

static cursor_t cursor_of(GBytes *output)
{
    size_t size = 0;
    const char *const data = g_bytes_get_data(output, &size);
    const char *const start = size ? data : "";
    return (cursor_t){.line_end = start, .end = start + size};
}

static cursor_t cursor_in(const char *text)
{
    return (cursor_t){.line_end = text, .end = text + strlen(text)};
}

/* On to the next line that the rule does not ignore. False at the end, where `line` is NULL. */
static bool next_line(cursor_t *cursor, const output_rule_t *rule)
{
    for (cursor->number++; cursor->line_end < cursor->end; cursor->number++) {
        const char *const line = cursor->line = cursor->at = cursor->line_end;
        const char *const newline = memchr(line, '\n', (size_t)(cursor->end - line));
        cursor->line_end = newline ? newline + 1 : cursor->end;
        const gssize length = (newline ? newline : cursor->end) - line;
        if (!rule->ignored || !g_regex_match_full(rule->ignored, line, length, 0, 0, NULL, NULL))
            return true;
    }
    cursor->line = NULL;
    return false;
}

/* The same for both. False once either has ended. */
static bool next_lines(cursor_t *one, cursor_t *other, const output_rule_t *rule)
{
    const bool has_line = next_line(one, rule);
    return next_line(other, rule) && has_line;
}

/* The length of a decimal number here, or 0. The digits in a word, such as x86, are none. */
static size_t number_at(const cursor_t *cursor, double *value)
{
    const char *const at = cursor->at;
    if (!g_ascii_isdigit(*at) && *at != '-' && *at != '+' && *at != '.')
        return 0;
    if (at > cursor->line && (g_ascii_isalnum(at[-1]) || at[-1] == '_'))
        return 0;
    char text[NUMBER_BYTES];
    size_t length = 0;
    for (; at + length < cursor->line_end && length + 1 < sizeof text; length++) {
        if (!at[length] || !strchr("0123456789+-.eE", at[length]))
            break;
        text[length] = at[length];
    }
    text[length] = '\0';
    char *end = text;
    *value = g_ascii_strtod(text, &end);
    return isfinite(*value) ? (size_t)(end - text) : 0;
}

static void skip_blanks(cursor_t *cursor)
{
    while (cursor->at < cursor->line_end && g_ascii_isspace(*cursor->at))
        cursor->at++;
}

/* Whether the two lines agree. If not, each cursor is left where they part. */
static bool lines_agree(cursor_t *one, cursor_t *other, double tolerance)
{
    for (;;) {
        if (tolerance > 0.0) {
            skip_blanks(one);
            skip_blanks(other);
        }
        if (one->at == one->line_end || other->at == other->line_end)
            return one->at == one->line_end && other->at == other->line_end;
        double a = NAN;
        double b = NAN;
        const size_t one_length = tolerance > 0.0 ? number_at(one, &a) : 0;
        const size_t other_length = one_length ? number_at(other, &b) : 0;
        const double larger = fmax(fabs(a), fabs(b));
        if (other_length ? fabs(a - b) > tolerance * larger && larger > tolerance
                         : *one->at != *other->at)
            return false;
        one->at += other_length ? one_length : 1;
        other->at += other_length ? other_length : 1;
    }
}

/* Of a long line, the part that differs. */
static json_t *quotation(const cursor_t *cursor)
{
    if (!cursor->line)
        return json_null();
    const char *const start =
        cursor->at - cursor->line > QUOTED_BYTES / 2 ? cursor->at - QUOTED_BYTES / 4 : cursor->line;
    g_autofree char *text = g_utf8_make_valid(start, MIN(cursor->line_end - start, QUOTED_BYTES));
    text[strcspn(text, "\n")] = '\0';
    return json_text(text);
}

json_t *outputs_difference(GBytes *own, GBytes *reference, const output_rule_t *rule)
{
    if (g_bytes_equal(own, reference))
        return NULL;
    cursor_t one = cursor_of(own);
    cursor_t other = cursor_of(reference);
    while (next_lines(&one, &other, rule) && lines_agree(&one, &other, rule->tolerance)) {
    }
    if (!one.line && !other.line)
        return NULL;
    return json_pack("{s:I, s:o, s:o}", "line", (json_int_t)one.number, "own", quotation(&one),
                     "reference", quotation(&other));
}

bool output_has_lines(GBytes *output, const output_rule_t *rule)
{
    cursor_t cursor = cursor_of(output);
    return next_line(&cursor, rule);
}

/* The words since the last comma or semicolon, in lower case, joined by "_". */
static GString *name_from(const char *start, const char *end)
{
    GString *const name = g_string_new(NULL);
    for (const char *at = start; at < end; at++) {
        if (*at == ',' || *at == ';')
            g_string_truncate(name, 0);
        if (!g_ascii_isalnum(*at))
            continue;
        if (name->len > 0 && !g_ascii_isalnum(at[-1]))
            g_string_append_c(name, '_');
        g_string_append_c(name, g_ascii_tolower(*at));
    }
    return name;
}

static void add_number(json_t *numbers, const cursor_t *cursor, const char *words, double value)
{
    g_autoptr(GString) name = name_from(words, cursor->at);
    if (name->len == 0)
        g_string_printf(name, "line_%zu", cursor->number);
    const size_t length = name->len;
    for (int again = 2; json_object_get(numbers, name->str); again++)
        g_string_append_printf(g_string_truncate(name, length), "_%d", again);
    json_object_set_new(numbers, name->str, json_measure(value));
}

json_t *output_numbers(const char *text)
{
    json_t *const numbers = json_object();
    cursor_t cursor = cursor_in(text);
    while (next_line(&cursor, &(const output_rule_t){0})) {
        const char *words = cursor.line;
        while (cursor.at < cursor.line_end && json_object_size(numbers) < OUTPUT_NUMBER_LIMIT) {
            double value = NAN;
            const size_t length = number_at(&cursor, &value);
            const char *after = cursor.at + MAX(length, 1);
            const bool has_comma = length && after[0] == ',' && g_ascii_isdigit(after[1]);
            while (has_comma && (g_ascii_isdigit(after[0]) ||
                                 (after[0] && strchr(",.", after[0]) && g_ascii_isdigit(after[1]))))
                after++;
            if (length) {
                add_number(numbers, &cursor, words, has_comma ? NAN : value);
                words = after;
            }
            cursor.at = after;
        }
    }
    return numbers;
}

/* ---- What an exercise's driver prints ---- */

enum {
    TAGGED_LIMIT = 32,
    TAGGED_BYTES = 400,
    WORD_BYTES = 60,
};

/* The words of "@result NAME COUNT EACH VALUE...". A value stands for EACH elements. */
enum { RESULT_NAME = 1, RESULT_COUNT, RESULT_EACH, RESULT_VALUES };

static void set_start(json_t *object, const char *key, const char *text, size_t bytes)
{
    g_autofree char *start = g_strndup(text, bytes);
    json_set_text(object, key, start);
}

json_t *output_tagged(const char *out, const char *tag)
{
    json_t *const tagged = json_object();
    g_autofree char *text = g_strdup(out);
    g_autofree char *start = g_strdup_printf("@%s ", tag);
    for (lines_t lines = {.rest = text}; lines_next(&lines);) {
        if (!g_str_has_prefix(lines.line, start))
            continue;
        g_auto(GStrv) parts = g_strsplit(lines.line + strlen(start), " ", 2);
        if (parts[0] && strlen(parts[0]) < WORD_BYTES &&
            (json_object_size(tagged) < TAGGED_LIMIT || json_at(tagged, parts[0])))
            set_start(tagged, parts[0], parts[1] ? parts[1] : "", TAGGED_BYTES);
    }
    return tagged;
}

double output_own_s(const char *out)
{
    g_autoptr(json_t) times = output_tagged(out, "time");
    return number_decimal(json_get_text(times, "own"));
}

bool output_is_wrong(const json_t *said)
{
    return json_at(said, "element") || json_at(said, "wrong");
}

/* What a result's value stands for, by its place among them. The caller owns it. */
static char *element_of(const char *const *heading, size_t place)
{
    const char *const name = heading[RESULT_NAME];
    const double count = number_decimal(heading[RESULT_COUNT]);
    const double each = number_decimal(heading[RESULT_EACH]);
    const double first = (double)place * each;
    if (count == 1 || !(first < count))
        return g_strdup(name);
    if (each == 1)
        return g_strdup_printf("%s[%.0f]", name, first);
    return g_strdup_printf("a digest of %s[%.0f to %.0f]", name, first,
                           fmin(first + each, count) - 1);
}

static bool is_whole_number(const char *word)
{
    return !word[strspn(word, "+-0123456789")];
}

/* Relative above 1. Whole numbers must be equal, or checksums could differ in their last digits. */
static double error_between(const char *expected, const char *got)
{
    double wanted;
    double value;
    if (g_strcmp0(expected, got) == 0)
        return 0.0;
    if (!expected || !got || (is_whole_number(expected) && is_whole_number(got)) ||
        !number_parse(expected, &wanted) || !number_parse(got, &value))
        return NAN;
    return fabs(value - wanted) / fmax(fabs(wanted), 1.0);
}

typedef struct {
    cursor_t expected;
    cursor_t got;
    bool is_tagged;
    double tolerance;
    double max_error;
    json_t *said;
} match_t;

/* Of the two cursors' lines. */
static bool words_agree(match_t *match)
{
    const cursor_t *const expected = &match->expected;
    const cursor_t *const got = &match->got;
    g_autofree char *one = g_strndup(expected->line, (size_t)(expected->line_end - expected->line));
    g_autofree char *other = g_strndup(got->line, (size_t)(got->line_end - got->line));
    const char *const between = match->is_tagged ? " \n" : " \n\t\r,;:=()[]";
    const char *heading[RESULT_VALUES];
    char *rests[] = {one, other};
    for (size_t word = 0;; word++) {
        const char *const wanted = strtok_r(NULL, between, &rests[0]);
        const char *const value = strtok_r(NULL, between, &rests[1]);
        if (match->is_tagged && word < RESULT_VALUES) {
            heading[word] = wanted ? wanted : "";
            continue;
        }
        if (!wanted && !value)
            return true;
        const double error = error_between(wanted, value);
        match->max_error = error <= match->max_error ? match->max_error : error;
        if (error <= match->tolerance)
            continue;
        g_autofree char *element =
            match->is_tagged ? element_of(heading, word - RESULT_VALUES)
                             : g_strdup_printf("word %zu of line %zu", word + 1, expected->number);
        json_set_text(match->said, "element", element);
        set_start(match->said, "expected", wanted ? wanted : "nothing", WORD_BYTES);
        set_start(match->said, "got", value ? value : "nothing", WORD_BYTES);
        return false;
    }
}

bool output_agrees(const char *expected, const char *got, double tolerance, json_t *said)
{
    static pattern_t no_result = {.source = "^(?!@result )"};
    static pattern_t aside = {.source = "^(@time |@note |[ \t\r]*$)"};
    const bool is_tagged = strstr(expected, "\n@result ") != NULL;
    const output_rule_t rule = {.ignored = pattern_regex(is_tagged ? &no_result : &aside)};
    match_t match = {cursor_in(expected), cursor_in(got), is_tagged, tolerance, .said = said};
    while (next_lines(&match.expected, &match.got, &rule) && words_agree(&match)) {
    }
    const bool agrees = !match.expected.line && !match.got.line;
    if (!agrees && !match.got.line)
        json_set_flag(said, "missing", true);
    if (!agrees && !match.expected.line)
        json_set_text(said, "wrong", "prints more than the baseline does");
    if (!agrees && !is_tagged)
        json_set_flag(said, "is_untagged", true);
    /* A driver that checks for itself has its own. */
    const double own = number_decimal(json_get_text(said, "max_error"));
    json_set_text(said, "max_error",
                  number_exact(own > match.max_error ? own : match.max_error).text);
    return agrees;
}
