#include "tests/support/tables.h"

#include <csv.h>
#include <string.h>

#include "analysis/catalogue/studies.h"
#include "analysis/measure/study.h"
#include "analysis/report/writers.h"

report_t *rendered(const char *results_dir)
{
    g_autoptr(GError) error = NULL;
    report_t *const report = studies_render(all_studies(), results_dir, &error);
    assert_no_error(error);
    g_autoptr(GList) damage = g_hash_table_get_values(report->damage);
    if (damage)
        test_fail(__FILE__, __LINE__, "%s", (const char *)damage->data);
    return report;
}

const table_t *table_named(const report_t *report, const char *name)
{
    const table_t *const table = report_find_table(report, name);
    if (!table)
        test_fail(__FILE__, __LINE__, "there is no table %s", name);
    return table;
}

size_t row_where(const table_t *table, const char *const *pairs)
{
    for (size_t row = 0; row < table_rows(table); row++) {
        const char *const *pair = pairs;
        while (*pair && strcmp(table_text(table, row, pair[0]), pair[1]) == 0)
            pair += 2;
        if (!*pair)
            return row;
    }
    test_fail(__FILE__, __LINE__, "%s has no row with %s = %s", table->name, pairs[0], pairs[1]);
}

char *page_of(report_t *report)
{
    return page_markdown(report, NULL);
}

static void add_cell(void *text, size_t size, void *lines)
{
    json_array_append_new(json_array_get(lines, json_array_size(lines) - 1),
                          json_stringn(size ? text : "", size));
}

static void add_line(int end G_GNUC_UNUSED, void *lines)
{
    json_array_append_new(lines, json_array());
}

json_t *csv_rows(const char *text)
{
    g_autoptr(json_t) lines = json_pack("[[]]");
    struct csv_parser parser;
    csv_init(&parser, 0);
    require(csv_parse(&parser, text, strlen(text), add_cell, add_line, lines) == strlen(text));
    csv_fini(&parser, add_cell, add_line, lines);
    csv_free(&parser);

    json_t *const rows = json_array();
    const json_t *const header = json_array_get(lines, 0);
    for (size_t line = 1; line + 1 < json_array_size(lines); line++) {
        json_t *const row = json_object();
        for (size_t column = 0; column < json_array_size(header); column++)
            json_object_set(row, json_string_value(json_array_get(header, column)),
                            json_array_get(json_array_get(lines, line), column));
        json_array_append_new(rows, row);
    }
    return rows;
}

void rewrite_raw(const char *folder, const char *study_and_file, const char *text)
{
    g_autofree char *study =
        g_path_get_dirname(write_text(path_in(folder, "raw"), study_and_file, text));
    g_autoptr(json_t) record = json_parse(read_text(study, RAW_RECORD), NULL);
    json_object_set_new(record, "checksums", raw_checksums(study, NULL));
    require(json_save(record, path_in(study, RAW_RECORD), NULL));
}
