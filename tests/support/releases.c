#include "tests/support/releases.h"

#include <string.h>

#include "analysis/core/files.h"
#include "analysis/report/writers.h"

const char *release_unpacked(const char *archive)
{
    const char *const folder = scratch_dir();
    assert_status(RUN("tar", "-xf", path_in(source_file("tests/releases"), archive), "-C", folder),
                  0);
    return folder;
}

static void assert_same_cell(const char *place, const char *now, const char *then)
{
    double one = NAN;
    double other = NAN;
    if (now && (strcmp(now, then) == 0 || (number_parse(now, &one) && number_parse(then, &other) &&
                                           fabs(one - other) <= 1e-9 * fabs(other) + 1e-12)))
        return;
    test_fail(__FILE__, __LINE__, "%s was \"%s\" and is \"%s\"", place, then, now ? now : "gone");
}

void assert_same_rows(const char *name, const char *now_csv, const char *then_csv,
                      const char *const *exempt)
{
    g_autoptr(json_t) now = csv_rows(now_csv);
    g_autoptr(json_t) then = csv_rows(then_csv);
    if (json_array_size(now) != json_array_size(then))
        test_fail(__FILE__, __LINE__, "%s had %zu rows and has %zu", name, json_array_size(then),
                  json_array_size(now));
    for (size_t row = 0; row < json_array_size(then); row++) {
        const char *column;
        json_t *cell;
        json_object_foreach (json_array_get(then, row), column, cell) {
            g_autofree char *key = g_strdup_printf("%s.%s", name, column);
            g_autofree char *place = g_strdup_printf("%s of row %zu", key, row + 1);
            if (!g_strv_contains(exempt, key))
                assert_same_cell(
                    place, json_string_value(json_object_get(json_array_get(now, row), column)),
                    json_string_value(cell));
        }
    }
}

size_t assert_same_tables(const char *root, const char *then_root, const char *const *folders,
                          const char *const *exempt)
{
    size_t compared = 0;
    for (size_t i = 0; folders[i]; i++) {
        g_autoptr(report_t) report = rendered(path_in(root, folders[i]));
        const char *const tables = path_in(path_in(then_root, folders[i]), "tables");
        g_auto(GStrv) files = folder_list(tables, NULL);
        for (char **file = files; *file; file++, compared++) {
            g_autofree char *name = g_strndup(*file, strcspn(*file, "."));
            g_autofree char *csv = csv_from_table(table_named(report, name));
            assert_same_rows(name, csv, read_text(tables, *file), exempt);
        }
    }
    return compared;
}
