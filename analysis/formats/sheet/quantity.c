/*
 * The grammar of a numeric answer, after quantity_plain. Each rule is the function of its name.
 *
 *     answer   = value [reason] | sentence      1.667, since x = 0.4
 *     value    = result ["(" remark ")"]        61K (62720)
 *     result   = [working "="] number           3e9 x 0.4 ns = 1.2 s
 *     sentence = words number words             at most 1.667, so not much
 *     number   = [about] [sign] digits [exponent] [unit] | infinity
 *     exponent = ("e" | "x 10^") [sign] digits
 *     unit     = [name] [what was counted]      million instructions
 *
 * Words may never change what the number means. Where they might, the answer is refused, and a
 * person reads it: a number that is misread costs a student points.
 */
#include "analysis/formats/sheet/quantity.h"

#define DIGITS "0123456789"
#define WORD_ENDS " ,;:.()"

enum {
    NUMBER_BYTES_LIMIT = 60, /* with its unit */
    EXPONENT_DIGITS_LIMIT = 3,
};

static const char not_a_number[] = "it does not end in one number";
static const char changing_remark[] = "the remark beside it may change its meaning";
static const char ambiguous_sign[] = "its point or comma could group thousands or start decimals";

/* Two spellings of one value, as in "61K (62720)", differ by no more than this. */
static const double same_value_share = 0.05;

#define KIBI 1.024

static const struct named_unit {
    dimension_t dimension;
    const char *names;
    unit_t unit;
    const char *shown; /* to say that a bare number was read in it */
} units[] = {
    {DIMENSION_COUNT, "|k|thousand|thousands|", {1e3, 1}, ""},
    {DIMENSION_COUNT, "|m|mil|mn|million|millions|", {1e6, 1}, ""},
    {DIMENSION_COUNT, "|g|b|bn|bil|billion|billions|", {1e9, 1}, ""},
    {DIMENSION_COUNT, "|t|trillion|", {1e12, 1}, ""},
    {DIMENSION_BYTES, "|b|byte|bytes|", {1, 1}, ""},
    {DIMENSION_BYTES, "|k|kb|k b|kbytes|k bytes|kilobytes|", {1e3, KIBI}, ""},
    {DIMENSION_BYTES, "|m|mb|m b|mbytes|m bytes|megabytes|", {1e6, (KIBI * KIBI)}, ""},
    {DIMENSION_BYTES, "|g|gb|g b|gbytes|g bytes|gigabytes|", {1e9, (KIBI * KIBI * KIBI)}, ""},
    {DIMENSION_BYTES, "|million|millions|million bytes|", {1e6, 1}, ""},
    {DIMENSION_BYTES, "|ki|kib|", {0x1p10, 1}, ""},
    {DIMENSION_BYTES, "|mi|mib|", {0x1p20, 1}, ""},
    {DIMENSION_BYTES, "|gi|gib|", {0x1p30, 1}, ""},
    {DIMENSION_SECONDS, "|min|mins|minute|minutes|", {60, 1}, "minutes"},
    {DIMENSION_SECONDS, "|s|sec|secs|second|seconds|", {1, 1}, "seconds"},
    {DIMENSION_SECONDS, "|ms|msec|msecs|millisecond|milliseconds|", {1e-3, 1}, "milliseconds"},
    {DIMENSION_SECONDS, "|us|u s|usec|usecs|microsecond|microseconds|", {1e-6, 1}, "microseconds"},
    {DIMENSION_SECONDS, "|ns|nsec|nsecs|nanosecond|nanoseconds|", {1e-9, 1}, "nanoseconds"},
    {DIMENSION_SECONDS, "|ps|psec|picosecond|picoseconds|", {1e-12, 1}, "picoseconds"},
    {DIMENSION_PERCENT, "|%|pct|percent|per cent|", {1, 1}, ""},
    {DIMENSION_RATIO, "|x|times|fold|-fold|:1|", {1, 1}, ""},
    {DIMENSION_HERTZ, "|hz|", {1, 1}, "Hz"},
    {DIMENSION_HERTZ, "|khz|", {1e3, 1}, "kHz"},
    {DIMENSION_HERTZ, "|mhz|", {1e6, 1}, "MHz"},
    {DIMENSION_HERTZ, "|ghz|", {1e9, 1}, "GHz"},
    {DIMENSION_JOULES, "|kj|", {1e3, 1}, "kJ"},
    {DIMENSION_JOULES, "|j|joule|joules|", {1, 1}, "J"},
    {DIMENSION_JOULES, "|mj|", {1e-3, 1}, "mJ"},
    {DIMENSION_JOULES, "|uj|", {1e-6, 1}, "uJ"},
    {DIMENSION_JOULES, "|nj|", {1e-9, 1}, "nJ"},
    {DIMENSION_WATTS, "|w|watt|watts|j/s|", {1, 1}, "W"},
    {DIMENSION_WATTS, "|mw|", {1e-3, 1}, "mW"},
};

/* `name` is in lower case. No unit if it is not one of this dimension's. */
static unit_t unit_find(const char *name, dimension_t dimension)
{
    g_autofree char *delimited = g_strconcat("|", name, "|", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(units) && !strchr(name, '|'); i++) {
        if (units[i].dimension == dimension && strstr(units[i].names, delimited))
            return units[i].unit;
    }
    return (unit_t){0};
}

unit_t unit_named(const char *name, dimension_t *dimension)
{
    g_autofree char *lower = g_ascii_strdown(g_str_equal(name, "µs") ? "us" : name, -1);
    for (dimension_t each = DIMENSION_BYTES; each <= DIMENSION_WATTS; each++) {
        const unit_t unit = unit_find(lower, each);
        if (unit.scale > 0 && (unit.scale == 1 || unit_find(lower, DIMENSION_COUNT).scale == 0)) {
            *dimension = each;
            return unit;
        }
    }
    return (unit_t){0};
}

const char *unit_symbol(dimension_t dimension)
{
    static const char *const symbols[] = {
        [DIMENSION_BYTES] = " B",  [DIMENSION_SECONDS] = " s", [DIMENSION_PERCENT] = "%",
        [DIMENSION_HERTZ] = " Hz", [DIMENSION_JOULES] = " J",  [DIMENSION_WATTS] = " W",
    };
    return symbols[dimension] ? symbols[dimension] : "";
}

const char *unit_name(double scale, dimension_t dimension)
{
    EACH (const struct named_unit, row, ROWS(units)) {
        if (row->dimension == dimension && fabs(row->unit.scale / scale - 1) < 1e-9)
            return row->shown;
    }
    return "";
}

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

/* Moves past the first of `choices`, which has bars between them, that the text starts with. */
static bool take(const char **at, const char *choices)
{
    while (*choices) {
        const size_t length = strcspn(choices, "|");
        if (strncmp(*at, choices, length) == 0) {
            *at += length;
            return true;
        }
        choices += length + (choices[length] == '|');
    }
    return false;
}

/* Only in 1,785 or 1.785 could a point or a comma both group thousands and start decimals. */
unsigned quantity_decimal_signs(const char *text)
{
#define WHOLE_NUMBER(shapes) "(?x) (?<![\\d.,]) (" shapes ") (?![.,]?\\d)"
#define DECIMALS(sign)                                                                             \
    "\\d+" sign "(\\d\\d? | \\d{4,})"                  /* 36.2 has no group of three */            \
    "| \\d+" sign "\\d+ (?=[eE][-+\\ ]*\\d)"           /* 1.785e9 */                               \
    "| (0 | \\d{4,})" sign "\\d+"                      /* 0.456 and 1234.567 have no first group */
#define GROUPS(sign) "| \\d{1,3} (" sign "\\d{3}){2,}" /* 1,234,567 leaves decimals the point */
    static pattern_t point = {.source = WHOLE_NUMBER(DECIMALS("\\.") GROUPS(","))};
    static pattern_t comma = {.source = WHOLE_NUMBER(DECIMALS(",") GROUPS("\\."))};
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
static mark_role_t role_of(char sign, quantity_context_t context, double scale)
{
    const bool counts_ones = is_whole(context.dimension) && scale == 1;
    if (sign == '.' && context.signs == DECIMAL_COMMA)
        return counts_ones ? MARK_GROUPS : MARK_UNKNOWN;
    if (sign == '.')
        return counts_ones ? MARK_UNKNOWN : MARK_STARTS_DECIMALS;
    if (counts_ones || (context.signs == DECIMAL_POINT && scale != 1))
        return MARK_GROUPS;
    return context.signs == DECIMAL_COMMA ? MARK_STARTS_DECIMALS : MARK_UNKNOWN;
}

/* How long the digits are, with the points, commas and spaces between them; 0 if there are none. */
static size_t digits_length(const char *at)
{
    if (!g_ascii_isdigit(at[*at == '.' || *at == ',']))
        return 0;
    size_t length = strspn(at, DIGITS ".,' _");
    while (!g_ascii_isdigit(at[length - 1]))
        length--;
    return length;
}

/* NAN if there is none. */
static double read_exponent(const char **text)
{
    const char *at = *text;
    take(&at, " ");
    if (take(&at, "x 10|x10|* 10|*10")) {
        take(&at, " ");
        if (!take(&at, "^|**"))
            return NAN;
        take(&at, " (|(| ");
    } else if (!take(&at, "e")) {
        return NAN;
    }
    take(&at, " ");
    const double sign = *at == '-' ? -1 : 1;
    take(&at, "- |+ |-|+| ");
    g_autofree char *digits = g_strndup(at, MIN(strspn(at, DIGITS), EXPONENT_DIGITS_LIMIT));
    if (!*digits)
        return NAN;
    *text = at + strlen(digits);
    take(text, ")");
    return sign * g_ascii_strtod(digits, NULL);
}

/* All that follows the number. False if it is neither a unit nor a word for what was counted. */
static bool read_unit(const char *text, quantity_context_t context, unit_t *unit)
{
    static pattern_t full_stop = {.source = "^ |[ .*;]+$"};
    static pattern_t meaning = {
        .source = "((/ ?|per )(cycle|call|byte|b|inst\\w*)|faster|speed-?up|accura\\w+)$"};
    static pattern_t counted = {
        .source = "(inst(r|ruction)?s?|cycles?|(mem(ory)? )?(ops|operations)|branches|inputs|"
                  "samples|images)$"};
    *unit = context.heading_unit;
    if (!*text)
        return true;
    g_autofree char *words = pattern_replace(&full_stop, text, "");
    g_autofree char *shorter = g_strstrip(pattern_replace(&meaning, words, ""));
    const bool counts =
        context.dimension == DIMENSION_COUNT || context.dimension == DIMENSION_RATIO;
    g_autofree char *name =
        counts ? g_strstrip(pattern_replace(&counted, shorter, "")) : g_strdup(shorter);
    if (*name)
        *unit = unit_find(name, context.dimension);
    return !*name || unit->scale > 0;
}

/* This and the readers below give NULL, or why the text does not fit their rule. */
static const char *read_number(const char *text, quantity_context_t context, quantity_t *quantity)
{
    static pattern_t infinity = {.source =
                                     "^ ?\\+?(inf|infinity|infinite|unbounded|unlimited)\\.?$"};
    *quantity = (quantity_t){.value = INFINITY, .binary = 1};
    const char *at = text + strspn(text, " *;");
    if (take(&at, "~|about|approximately|approx.|approx|around|roughly|x"))
        take(&at, " ");
    const double sign = *at == '-' ? -1 : 1;
    take(&at, "-|+");
    g_autofree char *digits = g_strndup(at, digits_length(at));
    if (!*digits)
        return pattern_matches(&infinity, text) ? NULL : not_a_number;
    at += strlen(digits);
    take(&at, ".");
    const double exponent = read_exponent(&at);
    unit_t unit;
    if (!read_unit(at, context, &unit))
        return strpbrk(at, DIGITS) ? not_a_number : "its unit does not fit this cell";
    quantity->has_unit = unit.scale > 0;
    unit = quantity->has_unit ? unit : (unit_t){1, 1};

    /* Nobody groups thousands before an exponent. */
    const number_style_t style = {
        .point = isnan(exponent) ? role_of('.', context, unit.scale) : MARK_STARTS_DECIMALS,
        .comma = isnan(exponent) ? role_of(',', context, unit.scale) : MARK_STARTS_DECIMALS,
        .allows_groups = true,
    };
    const number_reading_t read = number_read(digits, style);
    if (read.status != NUMBER_READ)
        return read.status == NUMBER_AMBIGUOUS ? ambiguous_sign : not_a_number;
    const double scale = unit.scale * (isnan(exponent) ? 1 : pow(10, exponent));
    quantity->value = sign * read.value * scale;
    quantity->step = pow(10, -(double)read.decimals) * scale;
    quantity->binary = unit.binary;
    if (!isfinite(quantity->value) || !isfinite(quantity->step))
        return "it is too large";
    if (is_whole(context.dimension) && scale == 1 && quantity->value != floor(quantity->value))
        return "a fraction of one needs a unit such as K or M";
    return NULL;
}

static const char *read_result(const char *text, quantity_context_t context, quantity_t *quantity)
{
    const char *const equals = strrchr(text, '=');
    const bool is_comparison = equals && equals > text && strchr("<>!", equals[-1]);
    return is_comparison ? not_a_number
                         : read_number(equals ? equals + 1 : text, context, quantity);
}

/* "5 (thousands of them)", "26 (milliseconds a run)", "20 (half of it)" */
static bool may_rescale(const char *remark, quantity_context_t context, const quantity_t *quantity)
{
    static pattern_t scaling = {.source = "\\b(half|twice|double|squared|hundreds?|thousands?|[mb]"
                                          "illions?|milli\\w*|micro\\w*|nano\\w*)\\b"};
    const bool is_working = strpbrk(remark, DIGITS) && strpbrk(remark, "/*+=x");
    if (is_working)
        return false;
    g_auto(GStrv) words = g_strsplit_set(remark, WORD_ENDS, -1);
    for (char **word = words; *word && !quantity->has_unit; word++) {
        const double scale = unit_find(*word, context.dimension).scale;
        if (scale > 0 && scale != 1)
            return true;
    }
    return pattern_matches(&scaling, remark);
}

/* Cuts the brackets that end `text` off it, and gives what they hold; NULL if they are no remark.
 */
static const char *cut_remark(char *text)
{
    char *const close = strrchr(text, ')');
    if (!close || (close[1] && strcmp(close, ").") != 0))
        return NULL;
    char *open = close;
    for (int depth = 1; depth > 0 && open > text; depth += (*open == ')') - (*open == '('))
        open--;
    char *const end = open > text && open[-1] == ' ' ? open - 1 : open;
    /* After an operator they are part of the number, as in 10^(-9). */
    if (end == text || strchr(" ^*=", end[-1]))
        return NULL;
    *end = *close = '\0';
    return open + 1;
}

/* A remark may be the unit, the working, the same value again, or words. */
static const char *read_value(const char *text, quantity_context_t context, quantity_t *quantity)
{
    static pattern_t alternatives = {.source = "\\bor\\b"};
    static pattern_t doubt = {.source = "\\b(or|maybe|not)\\b|\\?|\\+/?-|±"};
    if (strchr(text, '=') && pattern_matches(&alternatives, text))
        return not_a_number;
    g_autofree char *result = g_strdup(text);
    const char *const remark = cut_remark(result);
    const unit_t unit = remark ? quantity_heading_unit(remark, context.dimension) : (unit_t){0};
    if (unit.scale > 0)
        context.heading_unit = unit;
    const char *const problem = read_result(result, context, quantity);
    if (problem || !remark || unit.scale > 0)
        return problem;
    quantity_t other;
    const bool disagrees =
        !read_result(remark, context, &other) &&
        !(fabs(other.value - quantity->value) <= same_value_share * fabs(quantity->value));
    if (disagrees || pattern_matches(&doubt, remark) || may_rescale(remark, context, quantity))
        return changing_remark;
    return NULL;
}

/* The 3 of -O3 and the 10 of cifar10 are parts of names. */
bool quantity_has_number(const char *plain)
{
    static pattern_t number = {.source = "(?<![a-z\\d_])(?<!cifar[- ])\\d"};
    return pattern_matches(&number, plain);
}

/* A word that we do not know may be a unit, unless the number has one already or needs none. */
static bool may_follow(const char *number, const char *words, quantity_context_t context)
{
    static pattern_t new_clause = {
        .source = "^([,;:.] | --? | ?\\(|$| (for|at|on|of|with|since|because|from|which|so|as|due|"
                  "in total|overall|total|when|if)\\b)"};
    if (pattern_matches(&new_clause, words))
        return true;
    if (*words != ' ' || !g_ascii_isalpha(words[1]))
        return false;
    g_autofree char *first = g_strndup(words + 1, strcspn(words + 1, WORD_ENDS));
    dimension_t dimension;
    if (unit_named(first, &dimension).scale > 0 || unit_find(first, DIMENSION_COUNT).scale > 0)
        return false;
    quantity_t alone;
    context.heading_unit = (unit_t){0};
    return context.dimension == DIMENSION_RATIO ||
           (!read_number(number, context, &alone) && alone.has_unit);
}

/* The first word that starts like a number; NULL if there is none. */
static const char *find_number(const char *text)
{
    for (const char *word = text; *word; word++) {
        const char *at = word;
        take(&at, "~");
        take(&at, "-|+");
        take(&at, ".");
        if (g_ascii_isdigit(*at) && (word == text || strchr(" (:", word[-1])))
            return word;
    }
    return NULL;
}

/* The number is the longest run of words that reads as one. */
static bool read_sentence(const char *text, quantity_context_t context, quantity_t *quantity)
{
    static pattern_t doubt = {
        .source = "\\b(or|maybe|between|at least|slower|minus|plus|image)\\b|[?<>±]|\\+/?-"};
    static pattern_t only_a_bound = {
        .source = "\\b(not|(?<!no more )than|over|under|below|above|negative)( \\w+)? $"};
    const char *const result = strchr(text, '=') ? strrchr(text, '=') + 1 : text;
    const char *const start = find_number(result);
    if (!start || pattern_matches(&doubt, text))
        return false;
    g_autofree char *before = g_strndup(result, (size_t)(start - result));
    if (quantity_has_number(before) || pattern_matches(&only_a_bound, before))
        return false;
    for (size_t length = MIN(strlen(start), NUMBER_BYTES_LIMIT); length > 0; length--) {
        const char *const after = start + length;
        if (*after && !strchr(" ,;:.(", *after))
            continue;
        g_autofree char *number = g_strndup(start, length);
        if (quantity_has_number(after) || read_number(number, context, quantity) ||
            !may_follow(number, after, context))
            continue;
        g_autofree char *words = g_strdelimit(g_strconcat(before, " ", after, NULL), DIGITS, ' ');
        return !may_rescale(words, context, quantity);
    }
    return false;
}

/* In "1.667, since x = 0.4" the equals sign is the reason's. Gives what stands before, or NULL. */
static char *before_reason(const char *text)
{
    const char *const last_equals = strrchr(text, '=');
    bool follows_number = false;
    for (const char *at = text; last_equals && at < last_equals; at++) {
        const char *word = at;
        if (follows_number && take(&word, ", (|; (| (|, |; | ") &&
            take(&word, "since |because |where |using |given |as |with "))
            return g_strndup(text, (size_t)(at - text));
        follows_number = *at != '=' && (follows_number || g_ascii_isdigit(*at));
    }
    return NULL;
}

const char *quantity_read(const char *text, quantity_context_t context, quantity_t *quantity)
{
    g_autofree char *plain = quantity_plain(text);
    g_autofree char *reasoned = before_reason(plain);
    if (reasoned && !read_value(reasoned, context, quantity))
        return NULL;
    const char *const problem = read_value(plain, context, quantity);
    if (!problem || problem == changing_remark)
        return problem;
    return read_sentence(reasoned ? reasoned : plain, context, quantity) ? NULL : problem;
}

unit_t quantity_heading_unit(const char *text, dimension_t dimension)
{
    static pattern_t power_and_unit = {.source = "^(?:[x*] ?)?(?:1e|10\\^)([-+]?\\d\\d?) ?(.*)$"};
    g_autofree char *plain = quantity_plain(text);
    const char *const name = g_str_has_prefix(plain, "in ") ? plain + strlen("in ") : plain;
    g_auto(GStrv) parts = strchr(name, '1') ? pattern_groups(&power_and_unit, name) : NULL;
    if (!parts)
        return unit_find(name, dimension);
    unit_t unit = *parts[2] ? unit_find(parts[2], dimension) : (unit_t){1, 1};
    unit.scale *= pow(10, g_ascii_strtod(parts[1], NULL));
    return unit;
}
