#include "analysis/formats/sheet/quantity.h"

#include <math.h>
#include <string.h>

#include "analysis/core/pattern.h"
#include "common/number.h"

static const char not_a_number[] = "it does not end in one number";
static const char changing_remark[] = "the remark beside it may change its meaning";
static const char ambiguous_mark[] = "its mark could group thousands or start decimals";

#define NUMBER_BYTES_LIMIT 60 /* with its unit */

/* Two spellings of one value, as in "61K (62720)", differ by no more than this. */
static const double same_value_share = 0.05;

static const struct {
    const char *sign;
    const char *ascii;
} spellings[] = {
    {"×", "x"},        {"·", "x"},     {"⋅", "x"},         {"∗", "x"},       {"−", "-"},
    {"–", "-"},        {"—", "-"},     {"µ", "u"},         {"μ", "u"},       {"≈", "="},
    {"→", "="},        {"∞", "inf"},   {"’", "'"},         {"％", "%"},      {"\u200B", ""},
    {"=>", "="},       {"->", "="},    {"~=", "="},        {"\\times", "x"}, {"\\cdot", "x"},
    {"\\approx", "="}, {"\\sim", "~"}, {"\\infty", "inf"}, {"\\mu", "u"},    {"\\text", ""},
    {"\\mathrm", ""},  {"\\%", "%"},   {"\\,", " "},       {"\\;", " "},     {"\\ ", " "},
    {"{", ""},         {"}", ""},      {"$", ""},          {"`", ""},        {"\\mathcal", ""},
};

static size_t append_spelling(GString *plain, const char *at)
{
    for (size_t i = 0; i < G_N_ELEMENTS(spellings) && !g_ascii_isalnum(*at); i++) {
        if (g_str_has_prefix(at, spellings[i].sign)) {
            g_string_append(plain, spellings[i].ascii);
            return strlen(spellings[i].sign);
        }
    }
    return 0;
}

/* The ASCII for a raised digit or sign, or 0. */
static char lowered(gunichar letter)
{
    static const char raised[] = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻";
    const char *const found = letter > 0x7F ? g_utf8_strchr(raised, -1, letter) : NULL;
    return (char)(found ? "0123456789+-"[g_utf8_pointer_to_offset(raised, found)] : 0);
}

char *quantity_plain(const char *text)
{
    GString *const plain = g_string_new(NULL);
    bool is_raised = false;
    while (*text) {
        const gunichar letter = g_utf8_get_char(text);
        const size_t spelled = append_spelling(plain, text);
        if (lowered(letter))
            g_string_append_printf(plain, "%s%c", is_raised ? "" : "^", lowered(letter));
        else if (!spelled && !g_unichar_isspace(letter))
            g_string_append_unichar(plain, g_unichar_tolower(letter));
        else if (!spelled && !g_str_has_suffix(plain->str, " "))
            g_string_append_c(plain, ' ');
        is_raised = lowered(letter);
        text = spelled ? text + spelled : g_utf8_next_char(text);
    }
    return g_strstrip(g_string_free(plain, false));
}

/* Decimals that cannot be a group of three, or groups that cannot be decimals. */
#define SHOWS_MARK(mark, other)                                                                    \
    "(?<![\\d.,])(\\d+" mark "(\\d\\d?|\\d{4,}|\\d+(?=[eE][-+ ]*\\d))|(0|\\d{4,})" mark "\\d+"     \
    "|\\d{1,3}(" other "\\d{3}){2,})(?![.,]?\\d)"

unsigned quantity_decimal_marks(const char *text)
{
    static pattern_t point = {.source = SHOWS_MARK("\\.", ",")};
    static pattern_t comma = {.source = SHOWS_MARK(",", "\\.")};
    if (!strpbrk(text, ".,"))
        return 0;
    return (pattern_matches(&point, text) ? DECIMAL_POINT : 0U) |
           (pattern_matches(&comma, text) ? DECIMAL_COMMA : 0U);
}

static bool is_whole(dimension_t dimension)
{
    return dimension == DIMENSION_COUNT || dimension == DIMENSION_BYTES;
}

/* For a number such as 1,785 or 1.785. */
static mark_role_t mark_role(char mark, quantity_context_t context, double scale)
{
    const bool counts_ones = is_whole(context.dimension) && scale == 1;
    if (mark == '.' && context.marks == DECIMAL_COMMA)
        return counts_ones ? MARK_GROUPS : MARK_UNKNOWN;
    if (mark == '.')
        return counts_ones ? MARK_UNKNOWN : MARK_STARTS_DECIMALS;
    if (counts_ones || (context.marks == DECIMAL_POINT && scale != 1))
        return MARK_GROUPS;
    return context.marks == DECIMAL_COMMA ? MARK_STARTS_DECIMALS : MARK_UNKNOWN;
}

/* The digits and marks before any exponent. Sets the value and the step. */
static const char *read_digits(const char *digits, bool has_exponent, quantity_context_t context,
                               double scale, quantity_t *quantity)
{
    const number_style_t style = {
        .point = has_exponent ? MARK_STARTS_DECIMALS : mark_role('.', context, scale),
        .comma = has_exponent ? MARK_STARTS_DECIMALS : mark_role(',', context, scale),
        .allows_groups = true,
    };
    const number_reading_t reading = number_read(digits, style);
    if (reading.status != NUMBER_READ)
        return reading.status == NUMBER_AMBIGUOUS ? ambiguous_mark : not_a_number;
    quantity->value = reading.value;
    quantity->step = pow(10, -(double)reading.decimals);
    return NULL;
}

/* What follows the number. False if it is neither a unit nor a word for what was counted. */
static bool read_unit(const char *text, quantity_context_t context, unit_t *unit)
{
    static pattern_t noun = {
        .source = "((/ ?|per )(cycle|call|byte|b|inst\\w*)|faster|speed-?up|accura\\w+)$"};
    static pattern_t counted = {
        .source = "(inst(r|ruction)?s?|cycles?|(mem(ory)? )?(ops|operations)|branches|inputs|"
                  "samples|images)$"};
    *unit = context.heading_unit;
    if (!*text)
        return true;
    g_autofree char *shorter = g_strstrip(pattern_replace(&noun, text, ""));
    const bool counts =
        context.dimension == DIMENSION_COUNT || context.dimension == DIMENSION_RATIO;
    g_autofree char *name =
        counts ? g_strstrip(pattern_replace(&counted, shorter, "")) : g_strdup(shorter);
    if (*name)
        *unit = unit_find(name, context.dimension);
    return !*name || unit->scale > 0;
}

static const char *read_number(const char *text, quantity_context_t context, quantity_t *quantity)
{
    static pattern_t infinite = {.source =
                                     "^ ?\\+?(inf|infinity|infinite|unbounded|unlimited)\\.?$"};
    static pattern_t number = {
        .source = "^[ *;]*(?:(?:~|about|approx\\.?|approximately|around|roughly|x) ?)?([-+]?)"
                  "([.,]?\\d(?:[\\d.,' _]*\\d)?)\\.?"
                  "(?: ?(?:e|[x*] ?10 ?(?:\\^|\\*\\*) ?\\(?) ?([-+]?) ?(\\d{1,3})\\)?)?"
                  " ?(.*?)[ .*;]*$"};
    *quantity = (quantity_t){.value = INFINITY, .binary = 1};
    g_auto(GStrv) parts = pattern_groups(&number, text);
    if (!parts)
        return pattern_matches(&infinite, text) ? NULL : not_a_number;
    unit_t unit;
    if (!read_unit(parts[5], context, &unit))
        return strpbrk(parts[5], "0123456789") ? not_a_number : "its unit does not fit this cell";
    quantity->has_unit = unit.scale > 0;
    unit = quantity->has_unit ? unit : (unit_t){1, 1};

    const char *const problem = read_digits(parts[2], *parts[4], context, unit.scale, quantity);
    if (problem)
        return problem;
    const double exponent = g_ascii_strtod(parts[4], NULL) * (*parts[3] == '-' ? -1 : 1);
    const double scale = pow(10, exponent) * unit.scale;
    quantity->value *= *parts[1] == '-' ? -scale : scale;
    quantity->step *= scale;
    quantity->binary = unit.binary;
    if (!isfinite(quantity->value) || !isfinite(quantity->step))
        return "it is too large";
    if (is_whole(context.dimension) && scale == 1 && quantity->value != floor(quantity->value))
        return "a fraction of one needs a unit such as K or M";
    return NULL;
}

/* Working stands before the last equals sign. */
static const char *read_result(const char *text, quantity_context_t context, quantity_t *quantity)
{
    const char *const equals = strrchr(text, '=');
    if (equals && equals > text && strchr("<>!", equals[-1]))
        return not_a_number;
    return read_number(equals ? equals + 1 : text, context, quantity);
}

/* "5 (thousands of them)", "26 (milliseconds a run)", "20 (half of it)" */
static bool may_rescale(const char *remark, quantity_context_t context, const quantity_t *quantity)
{
    static pattern_t scaling = {.source = "\\b(half|twice|double|squared|hundreds?|thousands?|[mb]"
                                          "illions?|milli\\w*|micro\\w*|nano\\w*)\\b"};
    if (strpbrk(remark, "0123456789") && strpbrk(remark, "/*+=x"))
        return false;
    g_auto(GStrv) words = g_strsplit_set(remark, " ,;:.()", -1);
    for (char **word = words; *word && !quantity->has_unit; word++) {
        const double scale = unit_find(*word, context.dimension).scale;
        if (scale > 0 && scale != 1)
            return true;
    }
    return pattern_matches(&scaling, remark);
}

/* Brackets after a result may hold its unit, its working, the same value again, or words. */
static const char *read_with_remark(const char *result, const char *remark,
                                    quantity_context_t context, quantity_t *quantity)
{
    static pattern_t hedge = {.source = "\\b(or|maybe|not)\\b|\\?|\\+/?-|±"};
    const unit_t unit = quantity_heading_unit(remark, context.dimension);
    if (unit.scale > 0)
        context.heading_unit = unit;
    const char *const problem = read_result(result, context, quantity);
    if (problem || unit.scale > 0)
        return problem;
    quantity_t other;
    const bool disagrees =
        !read_result(remark, context, &other) &&
        !(fabs(other.value - quantity->value) <= same_value_share * fabs(quantity->value));
    if (disagrees || pattern_matches(&hedge, remark) || may_rescale(remark, context, quantity))
        return changing_remark;
    return NULL;
}

static const char *read_alone(const char *plain, quantity_context_t context, quantity_t *quantity)
{
    static pattern_t remarked = {.source = "^(.*[^ ^*=]) ?\\(((?:[^()]|\\([^()]*\\))*)\\)\\.?$"};
    static pattern_t alternatives = {.source = "\\bor\\b"};
    if (strchr(plain, '=') && pattern_matches(&alternatives, plain))
        return not_a_number;
    g_auto(GStrv) parts = strchr(plain, '(') ? pattern_groups(&remarked, plain) : NULL;
    return parts ? read_with_remark(parts[1], parts[2], context, quantity)
                 : read_result(plain, context, quantity);
}

/* The 3 of -O3 and the 10 of cifar10 are parts of names. */
bool quantity_has_number(const char *plain)
{
    static pattern_t number = {.source = "(?<![a-z\\d_])(?<!cifar[- ])\\d"};
    return pattern_matches(&number, plain);
}

static bool starts_with_unit(const char *words)
{
    g_autofree char *first = g_strndup(words, strcspn(words, " ,;:.()"));
    dimension_t dimension;
    return unit_named(first, &dimension).scale > 0 || unit_find(first, DIMENSION_COUNT).scale > 0;
}

/* A word that we do not know may be a unit, unless the number has one already or needs none. */
static bool may_follow(const char *number, const char *remark, quantity_context_t context)
{
    static pattern_t opening = {
        .source = "^([,;:.] | --? | ?\\(|$| (for|at|on|of|with|since|because|from|which|so|as|due|"
                  "in total|overall|total|when|if)\\b)"};
    if (pattern_matches(&opening, remark))
        return true;
    if (*remark != ' ' || !g_ascii_isalpha(remark[1]) || starts_with_unit(remark + 1))
        return false;
    quantity_t alone;
    context.heading_unit = (unit_t){0};
    return context.dimension == DIMENSION_RATIO ||
           (!read_number(number, context, &alone) && alone.has_unit);
}

/* "at most 1.667", "40.7x faster than -O0, because of inlining": words, one number, words. */
static bool read_among_words(const char *plain, quantity_context_t context, quantity_t *quantity)
{
    static pattern_t around = {.source = "^(.*?(?:^|[ (:]))(~?[-+]?\\.?\\d.*)$"};
    static pattern_t hedge = {
        .source = "\\b(or|maybe|between|at least|slower|minus|plus|image)\\b|[?<>±]|\\+/?-"};
    static pattern_t unsure_lead = {
        .source = "\\b(not|(?<!no more )than|over|under|below|above|negative)( \\w+)? $"};
    const char *const equals = strrchr(plain, '=');
    g_auto(GStrv) parts = pattern_groups(&around, equals ? equals + 1 : plain);
    if (!parts || quantity_has_number(parts[1]) || pattern_matches(&hedge, plain) ||
        pattern_matches(&unsure_lead, parts[1]))
        return false;
    for (size_t end = MIN(strlen(parts[2]), NUMBER_BYTES_LIMIT); end > 0; end--) {
        const char *const remark = parts[2] + end;
        if (*remark && !strchr(" ,;:.(", *remark))
            continue;
        g_autofree char *number = g_strndup(parts[2], end);
        if (quantity_has_number(remark) || read_number(number, context, quantity))
            continue;
        g_autofree char *words =
            g_strdelimit(g_strconcat(parts[1], " ", remark, NULL), "0123456789", ' ');
        if (may_follow(number, remark, context))
            return !may_rescale(words, context, quantity);
    }
    return false;
}

const char *quantity_read(const char *text, quantity_context_t context, quantity_t *quantity)
{
    /* In "1.667, since x = 0.4" the equals sign belongs to the reason. */
    static pattern_t reasoned = {
        .source = "^(.*?\\d[^=]*?)[,;]? \\(?(?:since|because|where|using|given|as|with) .*="};
    g_autofree char *plain = quantity_plain(text);
    g_auto(GStrv) parts = strchr(plain, '=') ? pattern_groups(&reasoned, plain) : NULL;
    if (parts && !read_alone(parts[1], context, quantity))
        return NULL;
    const char *const problem = read_alone(plain, context, quantity);
    if (!problem || problem == changing_remark)
        return problem;
    return read_among_words(parts ? parts[1] : plain, context, quantity) ? NULL : problem;
}

unit_t quantity_heading_unit(const char *text, dimension_t dimension)
{
    static pattern_t power = {.source = "^(?:[x*] ?)?(?:1e|10\\^)([-+]?\\d\\d?) ?(.*)$"};
    g_autofree char *plain = quantity_plain(text);
    const char *const name = g_str_has_prefix(plain, "in ") ? plain + strlen("in ") : plain;
    g_auto(GStrv) parts = strchr(name, '1') ? pattern_groups(&power, name) : NULL;
    if (!parts)
        return unit_find(name, dimension);
    unit_t unit = *parts[2] ? unit_find(parts[2], dimension) : (unit_t){1, 1};
    unit.scale *= pow(10, g_ascii_strtod(parts[1], NULL));
    return unit;
}
