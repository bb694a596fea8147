#include "common/common.h"

/* Below this, every whole number is a double. */
static const double exact_limit = 0x1p53;

bool number_parse(const char *text, double *value)
{
    if (!*text || text[strspn(text, "0123456789+-.eE")])
        return false;
    char *end = NULL;
    const double parsed = g_ascii_strtod(text, &end);
    if (*end || !isfinite(parsed))
        return false;
    *value = parsed;
    return true;
}

static const char digits[] = "0123456789";

/* The character that may group the digits at the start of `text`, or 0. Sets where they end. */
static char find_groups(const char *text, const char **end)
{
    const size_t first = strspn(text, digits);
    const char separator = text[first];
    if (first == 0 || first > 3 || *text == '0' || !separator || !strchr(",. '_", separator))
        return 0;
    size_t length = 0;
    for (*end = text + first; **end == separator; *end += 1 + length) {
        length = strspn(*end + 1, digits);
        /* India writes pairs before the last three. */
        if (length != 3 && !(length == 2 && separator == ','))
            return 0;
    }
    return (char)(length == 3 ? separator : 0);
}

/* Anything after the first group settles it: another group, decimals, or an exponent. */
static mark_role_t separator_role(const char *text, const char *end, number_style_t style)
{
    const char *const mark = text + strspn(text, digits);
    if (!strchr(".,", *mark) || end - mark > 4 || *end == '.' || *end == ',')
        return MARK_GROUPS;
    if (*end)
        return MARK_STARTS_DECIMALS;
    return *mark == '.' ? style.point : style.comma;
}

number_reading_t number_read(const char *text, number_style_t style)
{
    number_reading_t reading = {.status = NUMBER_MALFORMED, .value = NAN};
    const char *const unsigned_text = text + (*text == '-' || *text == '+');
    const char *groups_end = text;
    const char separator = find_groups(unsigned_text, &groups_end);
    const mark_role_t role =
        separator ? separator_role(unsigned_text, groups_end, style) : MARK_STARTS_DECIMALS;
    if (role == MARK_UNKNOWN)
        return (number_reading_t){.status = NUMBER_AMBIGUOUS, .value = NAN};
    if (role == MARK_GROUPS && !style.allows_groups)
        return reading;

    g_autofree char *plain = g_malloc0(strlen(text) + 1);
    char *to = plain;
    for (const char *from = text; *from; from++) {
        if (role != MARK_GROUPS || from >= groups_end || *from != separator)
            *to++ = (char)(*from == ',' ? '.' : *from);
    }
    if (!number_parse(plain, &reading.value))
        return reading;
    const char *const point = strchr(plain, '.');
    reading.decimals = point ? strspn(point + 1, digits) : 0;
    reading.status = NUMBER_READ;
    return reading;
}

double number_decimal(const char *text)
{
    const number_style_t style = {.point = MARK_STARTS_DECIMALS, .comma = MARK_STARTS_DECIMALS};
    return number_read(text, style).value;
}

bool number_parse_typed(const char *text, double *value)
{
    const number_reading_t reading =
        number_read(text, (number_style_t){.point = MARK_STARTS_DECIMALS, .comma = MARK_UNKNOWN});
    if (reading.status == NUMBER_READ)
        *value = reading.value;
    return reading.status == NUMBER_READ;
}

static number_text_t formatted(const char *format, double value)
{
    number_text_t number;
    g_ascii_formatd(number.text, sizeof number.text, format, value);
    return number;
}

number_text_t number_exact(double value)
{
    if (isnan(value))
        return (number_text_t){""};
    if (value == floor(value) && fabs(value) < exact_limit) {
        /* Most cells are counts, and an integer prints several times as fast as a double. */
        number_text_t number;
        snprintf(number.text, sizeof number.text, "%s%lld", signbit(value) ? "-" : "",
                 (long long)fabs(value));
        return number;
    }
    const char *const formats[] = {"%.15g", "%.16g"};
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        const number_text_t number = formatted(formats[i], value);
        if (g_ascii_strtod(number.text, NULL) == value)
            return number;
    }
    return formatted("%.17g", value);
}

number_text_t number_rounded(double value)
{
    if (isnan(value))
        return (number_text_t){"unknown"};
    if (isinf(value))
        return (number_text_t){"unbounded"};
    return formatted(fabs(value) >= 1000 && fabs(value) < 1e6 ? "%.0f" : "%.4g", value);
}

number_text_t number_grouped(double value)
{
    if (!(fabs(value) < exact_limit))
        return number_rounded(value);
    const number_text_t whole = formatted("%.0f", value);
    number_text_t grouped = {""};
    char *to = grouped.text;
    for (const char *from = whole.text; *from; from++) {
        *to++ = *from;
        if (*from != '-' && from[1] && strlen(from + 1) % 3 == 0)
            *to++ = ',';
    }
    return grouped;
}
