#include "analysis/course/course_numbers.h"

#include <math.h>
#include <string.h>

#include "analysis/core/pattern.h"
#include "analysis/formats/sheet/quantity.h"
#include "common/number.h"

enum {
    CELL_BYTE_LIMIT = 100
};

static const double least_mhz = 50;
static const double most_mhz = 20000;

bool course_is_placeholder(const char *cell)
{
    static pattern_t placeholder = {
        .source = "(?i)^(|-+|\\?|n/?a|-?nan|-?inf(inity)?|none|null|#[a-z/0]+[!?]?|#+|err:\\d+)$"};
    return pattern_matches(&placeholder, cell);
}

/* Full-width digits and no-break spaces become ASCII. */
static char *normalised(const char *cell)
{
    if (g_str_is_ascii(cell))
        return g_strdup(cell);
    g_autofree char *plain = quantity_plain(cell);
    return g_utf8_normalize(plain, -1, G_NORMALIZE_NFKC);
}

/* Its mark starts decimals whichever it is, and says nothing of the other cells. */
static bool is_scientific(const char *text)
{
    static pattern_t scientific = {.source = "^\\d[.,]\\d+[eE][-+]?\\d+$"};
    return pattern_matches(&scientific, text);
}

unsigned course_decimal_marks(const char *cell)
{
    if (strlen(cell) > CELL_BYTE_LIMIT || is_scientific(cell))
        return 0;
    g_autofree char *text = normalised(cell);
    return quantity_decimal_marks(text);
}

/* A bare number, where the table's decimal mark leaves no doubt. Exact, unlike quantity_read. */
static bool read_bare(const char *text, unsigned marks, double *value)
{
    const number_style_t style = {
        .point = marks == DECIMAL_COMMA ? MARK_GROUPS : MARK_STARTS_DECIMALS,
        .comma = marks == DECIMAL_COMMA ? MARK_STARTS_DECIMALS : MARK_GROUPS,
        .allows_groups = true,
    };
    if (!marks && strpbrk(text, ".,") && !is_scientific(text))
        return false;
    *value = number_read(text, style).value;
    return !isnan(*value);
}

/* No two of GHz, MHz, kHz and Hz give a clock that a CPU runs at. */
static double clock_in_mhz(double number)
{
    const double candidates[] = {number * 1e3, number, number / 1e3, number / 1e6};
    size_t i = 0;
    while (i + 1 < G_N_ELEMENTS(candidates) && candidates[i] > most_mhz)
        i++;
    return candidates[i];
}

const char *course_number_read(const char *cell, course_column_t column, unsigned marks,
                               double *value)
{
    if (strlen(cell) > CELL_BYTE_LIMIT)
        return "it is too long";
    g_autofree char *text = normalised(cell);
    const dimension_t dimension = field_dimension(column.field);
    const double field_unit = dimension == DIMENSION_HERTZ ? 1e6 : 1;
    quantity_t quantity = {.has_unit = column.scale > 0};
    if (read_bare(text, marks, value)) {
        *value *= quantity.has_unit ? column.scale / field_unit : 1;
    } else {
        const quantity_context_t context = {dimension, {column.scale, 1}, marks};
        const char *const problem = quantity_read(text, context, &quantity);
        if (problem)
            return problem;
        *value = quantity.value / (quantity.has_unit ? field_unit : 1);
    }
    if (!(*value >= 0 && *value < 1e18))
        return "it is negative or too large";
    if (dimension != DIMENSION_HERTZ || *value == 0)
        return NULL;
    *value = quantity.has_unit ? *value : clock_in_mhz(*value);
    return *value >= least_mhz && *value <= most_mhz
               ? NULL
               : "no CPU runs at that clock, in the unit of this column";
}

bool course_numbers_differ(double one, double other)
{
    return fabs(one - other) > 0.02 * fmax(one, other);
}
