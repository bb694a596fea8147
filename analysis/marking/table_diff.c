#include "analysis/marking/table_diff.h"

#include <csv.h>
#include <math.h>
#include <string.h>

#include "analysis/marking/grade.h"
#include "analysis/metrics/upgrade.h"
#include "analysis/report/csv.h"

enum {
    COLUMN_LIMIT = 256
};

/* What is 0 on paper, such as an exact fit's residual, varies by this with the order of a sum. */
static const double rounding_noise = 1e-12;

/* The file is compared as it streams by, so that a huge one takes no memory. */
typedef struct {
    GPtrArray *expected; /* every cell of the rebuilt table's CSV, the header first */
    size_t width;
    const char *name;
    double format;
    double tolerance;
    unsigned char separator;
    GPtrArray *row;
    size_t row_count;    /* of the file so far, with its header */
    GArray *file_column; /* of guint, for each expected column; G_MAXUINT if the file lacks it */
    size_t file_width;
    GString *lines;
    size_t count;
} diff_t;

static G_GNUC_PRINTF(2, 3) void differ(diff_t *diff, const char *format, ...)
{
    if (++diff->count > DIFFERENCE_LIMIT)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_string_append(diff->lines, diff->lines->len ? "\n" : "");
    g_string_append_vprintf(diff->lines, format, arguments);
    va_end(arguments);
}

static void on_expected_cell(void *text, size_t size, void *context)
{
    g_ptr_array_add(((diff_t *)context)->expected, g_strndup(size ? text : "", size));
}

static void on_expected_row(int end G_GNUC_UNUSED, void *context)
{
    diff_t *const diff = context;
    diff->width = diff->width ? diff->width : diff->expected->len;
}

static void on_cell(void *text, size_t size, void *context)
{
    GPtrArray *const row = ((diff_t *)context)->row;
    if (row->len < COLUMN_LIMIT)
        g_ptr_array_add(row, g_strndup(size ? text : "", size));
}

static bool is_header(const diff_t *diff)
{
    for (size_t column = 0; column < diff->width; column++) {
        if (g_ptr_array_find_with_equal_func(diff->row, diff->expected->pdata[column], g_str_equal,
                                             NULL))
            return true;
    }
    return false;
}

static void compare_header(diff_t *diff)
{
    diff->file_width = diff->row->len;
    for (size_t column = 0; column < diff->width; column++) {
        guint found = G_MAXUINT;
        const char *const name = diff->expected->pdata[column];
        const bool is_optional = upgrade_may_lack(diff->format, diff->name, name);
        if (!g_ptr_array_find_with_equal_func(diff->row, name, g_str_equal, &found) && !is_optional)
            differ(diff, "the column %s is missing", name);
        g_array_append_val(diff->file_column, found);
    }
    for (guint at = 0; at < diff->row->len; at++) {
        bool is_known = !*(const char *)diff->row->pdata[at];
        for (size_t column = 0; column < diff->width; column++)
            is_known |= g_array_index(diff->file_column, guint, column) == at;
        g_autofree char *name = grade_quote(diff->row->pdata[at]);
        if (!is_known)
            differ(diff, "the column %s does not come from raw/", name);
    }
}

/* A spreadsheet that separates with something else also writes decimal commas. */
static bool is_same(const diff_t *diff, const char *found, const char *expected)
{
    const bool may_be_number = diff->separator != ',' || !strchr(found, ',');
    double number = NAN;
    return strcmp(found, expected) == 0 ||
           (may_be_number && number_parse(expected, &number) &&
            fabs(number_decimal(found) - number) <=
                fmax(diff->tolerance * fabs(number), rounding_noise));
}

/* "row 3 (O0, mnist)", numbered as in a spreadsheet. */
static char *row_name(const diff_t *diff, char *const *expected)
{
    GString *const name = g_string_new(NULL);
    g_string_printf(name, "row %zu (%.60s", diff->row_count + 1, expected[0]);
    double number = NAN;
    for (size_t i = 1;
         i < MIN(diff->width, 3) && *expected[i] && !number_parse(expected[i], &number); i++)
        g_string_append_printf(name, ", %.60s", expected[i]);
    return g_string_free(g_string_append_c(name, ')'), false);
}

static void compare_row(diff_t *diff)
{
    char *const *const expected = (char **)diff->expected->pdata + diff->row_count * diff->width;
    for (size_t column = 0; column < diff->width; column++) {
        const guint at = g_array_index(diff->file_column, guint, column);
        const char *const text = at < diff->row->len ? diff->row->pdata[at] : "";
        if (at == G_MAXUINT || is_same(diff, text, expected[column]) ||
            upgrade_is_revised(diff->format, diff->name, diff->expected->pdata[column]))
            continue;
        g_autofree char *row = row_name(diff, expected);
        g_autofree char *found = grade_quote(text);
        g_autofree char *rebuilt = grade_quote(expected[column]);
        differ(diff, "%s, %s: %s in the file, %s from raw/", row,
               (const char *)diff->expected->pdata[column], found, rebuilt);
    }
    if (diff->row->len > diff->file_width)
        differ(diff, "row %zu has more cells than the header", diff->row_count + 1);
}

static void on_row(int end G_GNUC_UNUSED, void *context)
{
    diff_t *const diff = context;
    bool is_empty = true;
    for (guint i = 0; i < diff->row->len; i++)
        is_empty &= !*(const char *)diff->row->pdata[i];
    if (!is_empty && diff->row_count == 0 && !is_header(diff)) {
        if (diff->count == 0)
            differ(diff, "the file does not start with the table's header");
    } else if (!is_empty) {
        if (diff->row_count == 0)
            compare_header(diff);
        else if (diff->row_count < diff->expected->len / diff->width)
            compare_row(diff);
        else
            differ(diff, "row %zu does not come from raw/", diff->row_count + 1);
        diff->row_count++;
    }
    g_ptr_array_set_size(diff->row, 0);
}

static void parse(const char *csv, void (*cell)(void *, size_t, void *), void (*row)(int, void *),
                  diff_t *diff)
{
    struct csv_parser parser;
    csv_init(&parser, 0);
    const char first = csv[strcspn(csv, ",;\t")];
    diff->separator = (unsigned char)(first ? first : ',');
    csv_set_delim(&parser, diff->separator);
    csv_set_blk_size(&parser, strlen(csv) + 1);
    if (csv_parse(&parser, csv, strlen(csv), cell, row, diff) != strlen(csv) ||
        csv_fini(&parser, cell, row, diff) != 0)
        differ(diff, "it cannot be read as CSV: %s", csv_strerror(csv_error(&parser)));
    csv_free(&parser);
}

/* The usual case, and far quicker than parsing. Reading the file dropped its carriage returns. */
static bool is_same_text(const char *written, const char *read)
{
    for (; *written; written++) {
        if (*written != '\r' && *written != *read++)
            return false;
    }
    return !*read;
}

char *table_diff(const table_t *rebuilt, const char *csv, double format, double tolerance)
{
    g_autoptr(GPtrArray) expected = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) row = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) file_column = g_array_new(false, false, sizeof(guint));
    diff_t diff = {.expected = expected,
                   .name = rebuilt->name,
                   .format = format,
                   .tolerance = tolerance,
                   .row = row,
                   .file_column = file_column,
                   .lines = g_string_new(NULL)};
    g_autofree char *rebuilt_csv = csv_from_table(rebuilt);
    if (is_same_text(rebuilt_csv, csv))
        return g_string_free(diff.lines, false);
    parse(rebuilt_csv, on_expected_cell, on_expected_row, &diff);
    parse(csv, on_cell, on_row, &diff);

    if (diff.row_count < table_rows(rebuilt) + 1)
        differ(&diff, "the file ends after %zu of the %zu rows from raw/, counting the header",
               diff.row_count, table_rows(rebuilt) + 1);
    if (diff.count > DIFFERENCE_LIMIT)
        g_string_append_printf(diff.lines, "\nand %zu more", diff.count - DIFFERENCE_LIMIT);
    return g_string_free(diff.lines, false);
}
