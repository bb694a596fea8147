#include "analysis/formats/outputs.h"

#include <math.h>
#include <string.h>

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
    do {
        next_line(&one, rule);
        next_line(&other, rule);
    } while (one.line && other.line && lines_agree(&one, &other, rule->tolerance));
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
    cursor_t cursor = {.line_end = text, .end = text + strlen(text)};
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
