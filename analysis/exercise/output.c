/* Reads what a driver printed, and compares an entry's results with the baseline's. */
#include <math.h>
#include <string.h>

#include "analysis/exercise/field.h"

enum {
    TAGGED_LIMIT = 32,
    TAGGED_BYTES = 400,
    QUOTED_BYTES = 60,
};

#define RESULT_TAG "@result "
#define BETWEEN_WORDS " \t\r,;:=()[]"

static json_t *shortened(const char *text, size_t bytes)
{
    g_autofree char *start = g_strndup(text, bytes);
    return json_text(start);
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
        if (parts[0] && strlen(parts[0]) < QUOTED_BYTES &&
            (json_object_size(tagged) < TAGGED_LIMIT || json_object_get(tagged, parts[0])))
            json_object_set_new(tagged, parts[0],
                                shortened(parts[1] ? parts[1] : "", TAGGED_BYTES));
    }
    return tagged;
}

/* The words of one output's results. If the baseline tags its results, no other line is one. */
typedef struct {
    lines_t lines;
    bool is_tagged;
    char *rest;       /* of the line */
    size_t word;      /* of the last one that was given, from 0 */
    const char *name; /* these three of a tagged line: "@result NAME COUNT EACH VALUE..." */
    double count;
    double each; /* how many elements a value stands for */
} words_t;

static char *next_word(words_t *words)
{
    words->word++;
    return strtok_r(NULL, words->is_tagged ? " " : BETWEEN_WORDS, &words->rest);
}

/* False at the end of the output. */
static bool next_line(words_t *words)
{
    while (lines_next(&words->lines)) {
        char *const line = words->lines.line;
        const bool is_result = words->is_tagged ? g_str_has_prefix(line, RESULT_TAG)
                                                : line[strspn(line, " \t\r")] &&
                                                      !g_str_has_prefix(line, "@time ") &&
                                                      !g_str_has_prefix(line, "@note ");
        if (!is_result)
            continue;
        words->rest = line + (words->is_tagged ? strlen(RESULT_TAG) : 0);
        if (words->is_tagged) {
            words->name = next_word(words);
            const char *const count = next_word(words);
            const char *const each = next_word(words);
            words->count = count ? number_decimal(count) : NAN;
            words->each = each ? number_decimal(each) : NAN;
        }
        words->word = (size_t)-1;
        return true;
    }
    return false;
}

/* What the last word stands for. The caller owns it. */
static char *element_of(const words_t *words)
{
    const double first = (double)words->word * words->each;
    if (!words->is_tagged)
        return g_strdup_printf("word %zu of line %zu", words->word + 1, words->lines.number);
    if (words->count == 1 || !(first < words->count))
        return g_strdup(words->name);
    if (words->each == 1)
        return g_strdup_printf("%s[%.0f]", words->name, first);
    return g_strdup_printf("a digest of %s[%.0f to %.0f]", words->name, first,
                           fmin(first + words->each, words->count) - 1);
}

static bool is_whole_number(const char *word)
{
    return !word[strspn(word, "+-0123456789")];
}

/* Relative above 1. Whole numbers get no tolerance, or checksums could differ in their last digits.
 */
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

static bool line_agrees(words_t *expected, words_t *got, double tolerance, json_t *said,
                        double *max_error)
{
    for (;;) {
        const char *const wanted = next_word(expected);
        const char *const value = next_word(got);
        if (!wanted && !value)
            return true;
        const double error = error_between(wanted, value);
        *max_error = error <= *max_error ? *max_error : error;
        if (error <= tolerance)
            continue;
        g_autofree char *element = element_of(expected);
        json_object_update_new(
            said, json_pack("{s:o, s:o, s:o}", "element", json_text(element), "expected",
                            shortened(wanted ? wanted : "nothing", QUOTED_BYTES), "got",
                            shortened(value ? value : "nothing", QUOTED_BYTES)));
        return false;
    }
}

bool output_agrees(const char *expected, const char *got, double tolerance, json_t *said)
{
    const bool is_tagged = strstr(expected, "\n" RESULT_TAG) != NULL;
    g_autofree char *expected_copy = g_strdup(expected);
    g_autofree char *got_copy = g_strdup(got);
    words_t wanted = {.lines.rest = expected_copy, .is_tagged = is_tagged};
    words_t given = {.lines.rest = got_copy, .is_tagged = is_tagged};
    double max_error = 0.0;
    bool agrees = true;
    while (agrees && next_line(&wanted)) {
        agrees = next_line(&given);
        if (!agrees)
            json_object_set_new(said, "missing", json_true());
        agrees = agrees && line_agrees(&wanted, &given, tolerance, said, &max_error);
    }
    if (agrees && next_line(&given)) {
        agrees = false;
        json_object_set_new(said, "wrong", json_string("prints more than the baseline does"));
    }
    if (!agrees && !is_tagged)
        json_object_set_new(said, "is_untagged", json_true());
    /* A driver that checks for itself has its own. */
    const double own = number_decimal(json_get_text(said, "max_error"));
    json_object_set_new(said, "max_error",
                        json_string(number_exact(own > max_error ? own : max_error).text));
    return agrees;
}
