#include "perceptron/io/npy.h"

#include <math.h>
#include <string.h>

#include "common/text.h"

G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN);

static const char magic[] = "\x93NUMPY";
enum {
    MAGIC_BYTES = 6,
    PREFIX_BYTES = 10,
    HEADER_ALIGNMENT = 64,
    HEADER_LIMIT = 1 << 16,
};

static bool check_header(const char *header, const npy_matrix_t *matrix, bool *by_column,
                         GError **error)
{
    static pattern_t type_field = {.source = "['\"]descr['\"] *: *['\"]([!#-&(-~]{1,20})['\"]"};
    static pattern_t order_field = {.source = "['\"]fortran_order['\"] *: *(True|False)"};
    static pattern_t shape_field = {.source = "['\"]shape['\"] *: *(\\([0-9, ]{0,80}\\))"};
    g_auto(GStrv) type = pattern_groups(&type_field, header);
    g_auto(GStrv) order = pattern_groups(&order_field, header);
    g_auto(GStrv) shape = pattern_groups(&shape_field, header);
    if (!type || !order || !shape)
        return fail_input(error,
                          "its header does not describe a plain array; write it with numpy.save");
    if (strcmp(type[1], "<f8") != 0)
        return fail_input(
            error, "it holds %s, not little-endian float64; convert with astype('<f8')", type[1]);
    g_autofree char *wanted =
        g_strdup_printf("^\\( *%zu *, *%zu *,? *\\)$", matrix->rows, matrix->columns);
    if (!g_regex_match_simple(wanted, shape[1], 0, 0))
        return fail_input(error,
                          "its shape is %s, but this dataset needs (%zu, %zu), a neuron to a row",
                          shape[1], matrix->rows, matrix->columns);
    *by_column = strcmp(order[1], "True") == 0;
    return true;
}

bool npy_parse(const void *bytes, size_t size, const npy_matrix_t *matrix, GError **error)
{
    const guint8 *const file = bytes;
    if (size < PREFIX_BYTES + 2 || memcmp(file, magic, MAGIC_BYTES) != 0 || file[6] < 1 ||
        file[6] > 3)
        return fail_input(error,
                          "it is not a .npy file; write it with numpy.save or --save-weights");
    /* From version 2 the header's length has four bytes. */
    const size_t start = file[6] == 1 ? PREFIX_BYTES : PREFIX_BYTES + 2;
    guint32 length = 0;
    memcpy(&length, file + 8, start - 8);
    if (length > HEADER_LIMIT || length > size - start)
        return fail_input(error, "its header is damaged or cut short; save the weights again");

    g_autofree char *header = g_strndup((const char *)file + start, length);
    bool by_column = false;
    if (!check_header(header, matrix, &by_column, error))
        return false;
    const size_t needed = matrix->rows * matrix->columns * sizeof(double);
    if (size - start - length != needed)
        return fail_input(
            error, "it has %zu bytes of weights, not the %zu of its shape; save the weights again",
            size - start - length, needed);

    for (size_t row = 0; row < matrix->rows; row++) {
        for (size_t column = 0; column < matrix->columns; column++) {
            const size_t index =
                by_column ? column * matrix->rows + row : row * matrix->columns + column;
            double *const value = &matrix->values[row * matrix->row_stride + column];
            memcpy(value, file + start + length + index * sizeof *value, sizeof *value);
            if (!isfinite(*value))
                return fail_input(
                    error, "weight (%zu, %zu) is not a finite number; train again at a lower rate",
                    row, column);
        }
    }
    return true;
}

bool npy_load(const char *path, const npy_matrix_t *matrix, GError **error)
{
    /* Room to spare, so that another dataset's weights are refused for their shape. */
    const size_t limit = 64 * MIB + matrix->rows * matrix->columns * sizeof(double);
    g_autoptr(GBytes) bytes = file_read(path, limit, error);
    return bytes &&
           (npy_parse(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), matrix, error) ||
            fail_at(error, "%s: ", path));
}

bool npy_save(const char *path, const npy_matrix_t *matrix, GError **error)
{
    g_autoptr(GString) file = g_string_new(magic);
    g_string_append_len(file, "\1\0\0\0", PREFIX_BYTES - MAGIC_BYTES);
    g_string_append_printf(file, "{'descr': '<f8', 'fortran_order': False, 'shape': (%zu, %zu), }",
                           matrix->rows, matrix->columns);
    while ((file->len + 1) % HEADER_ALIGNMENT != 0)
        g_string_append_c(file, ' ');
    g_string_append_c(file, '\n');
    const guint16 length = (guint16)(file->len - PREFIX_BYTES);
    memcpy(file->str + 8, &length, sizeof length);

    for (size_t row = 0; row < matrix->rows; row++)
        g_string_append_len(file, (const char *)&matrix->values[row * matrix->row_stride],
                            (gssize)(matrix->columns * sizeof(double)));
    return file_write(path, file->str, file->len, error);
}
