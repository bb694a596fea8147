/* Whether a results folder's tables follow from its raw/, and its graphs exist. */
#include "analysis/catalogue/studies.h"
#include "analysis/formats/cells.h"
#include "analysis/marking/marking.h"
#include "analysis/metrics/upgrade.h"
#include "analysis/report/writers.h"

#define TABLE_BYTES_LIMIT (32 * MIB)
enum {
    LONGEST_RESAVE = 4,      /* times as long as it was written: quotes and more digits add less */
    DIFFERENCE_LIMIT = 1000, /* that are named in a table; any more are counted */
    NAMED_GAP_LIMIT = 12,
};

/* What is 0 on paper, such as an exact fit's residual, varies by this with the order of a sum. */
static const double rounding_noise = 1e-12;

typedef struct {
    const char *name;
    double format;
    double tolerance;
    char separator;
    const cell_row_t *columns; /* the rebuilt table's header */
    const cell_row_t *header;  /* the file's */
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

static bool has_any(const cell_row_t *row, const cell_row_t *names)
{
    EACH (const char, cell, row->cells) {
        if (*cell && (!names || texts_contain(names->cells, cell)))
            return true;
    }
    return false;
}

static bool is_stray(const diff_t *diff, const char *column)
{
    return strcmp(column, "data") == 0 && upgrade_has_stray_data(diff->format, diff->name);
}

static void compare_header(diff_t *diff)
{
    EACH (const char, name, diff->columns->cells) {
        if (!texts_contain(diff->header->cells, name) && !is_stray(diff, name) &&
            !upgrade_may_lack(diff->format, diff->name, name))
            differ(diff, "the column %s is missing", name);
    }
    for (size_t i = 0; i < diff->header->count && diff->count <= DIFFERENCE_LIMIT; i++) {
        const char *const name = cell_at(diff->header, i);
        if (*name && (!texts_contain(diff->columns->cells, name) ||
                      texts_place(diff->header->cells, name) != (int)i))
            differ(diff, "the column %s does not come from raw/", QUOTED(name));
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
static char *row_name(const cell_row_t *rebuilt, size_t number)
{
    GString *const name = g_string_new(NULL);
    g_string_printf(name, "row %zu (%.60s", number, cell_at(rebuilt, 0));
    double value = NAN;
    for (size_t i = 1; i < 3 && *cell_at(rebuilt, i) && !number_parse(cell_at(rebuilt, i), &value);
         i++)
        g_string_append_printf(name, ", %.60s", cell_at(rebuilt, i));
    return g_string_free(g_string_append_c(name, ')'), false);
}

static void compare_row(diff_t *diff, const cell_row_t *found, const cell_row_t *rebuilt,
                        size_t number)
{
    EACH (const char, column, diff->columns->cells) {
        const int at = texts_place(diff->header->cells, column);
        const char *const expected = cell_at(rebuilt, column_index);
        if (at < 0 || is_same(diff, cell_at(found, (size_t)at), expected) ||
            upgrade_is_revised(diff->format, diff->name, column) || is_stray(diff, column))
            continue;
        g_autofree char *row = row_name(rebuilt, number);
        differ(diff, "%s, %s: %s in the file, %s from raw/", row, column,
               QUOTED(cell_at(found, (size_t)at)), QUOTED(expected));
    }
    if (found->count > diff->header->count)
        differ(diff, "row %zu has more cells than the header", number);
}

static void compare_rows(diff_t *diff, const GArray *file, const GArray *rebuilt)
{
    size_t count = 0; /* of the file's rows so far, with its header */
    EACH (const cell_row_t, row, file) {
        if (!has_any(row, count == 0 ? diff->columns : NULL)) {
            if (has_any(row, NULL) && diff->count == 0)
                differ(diff, "the file does not start with the table's header");
        } else if (++count == 1) {
            diff->header = row;
            compare_header(diff);
        } else if (count <= rebuilt->len) {
            compare_row(diff, row, ITEM_AT(rebuilt, count - 1), count);
        } else {
            differ(diff, "row %zu does not come from raw/", count);
        }
    }
    if (count < rebuilt->len)
        differ(diff, "the file ends after %zu of the %u rows from raw/, counting the header", count,
               rebuilt->len);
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
    g_autofree char *written = csv_from_table(rebuilt);
    if (is_same_text(written, csv))
        return g_strdup("");
    if (strlen(csv) > LONGEST_RESAVE * strlen(written) + MIB / 16)
        return g_strdup("the file is far longer than the table from raw/");
    const char first = csv[strcspn(csv, ",;\t")];
    diff_t diff = {rebuilt->name, format, tolerance, (char)(first ? first : ','),
                   .lines = g_string_new(NULL)};
    g_autoptr(arena_t) arena = arena_new();
    const GArray *const expected = cells_split(arena, written, ',', SIZE_MAX);
    diff.columns = ITEM_AT(expected, 0);
    compare_rows(&diff, cells_split(arena, csv, diff.separator, SIZE_MAX), expected);
    if (diff.count > DIFFERENCE_LIMIT)
        g_string_append_printf(diff.lines, "\nand %zu more", diff.count - DIFFERENCE_LIMIT);
    return g_string_free(diff.lines, false);
}

typedef struct {
    const evidence_t *evidence;
    const marking_t *marking;
    grade_t *grade;
    GPtrArray *required;    /* "tables/NAME.csv" */
    const json_t *manifest; /* may be NULL */
    double format;          /* of its tables */
    bool is_later_version;  /* of the program, which may have corrected a result */
} audit_t;

/* What a folder holds differs from student to student, so one maximum counts only what is required.
 */
static void add_mark(const audit_t *audit, const char *name, verdict_t verdict, const char *detail)
{
    const bool is_graph = g_str_has_prefix(name, "plots/");
    const char *const id = arena_text(audit->grade->arena, name);
    mark_t mark = {MARK_SCORED,        .part = is_graph ? PART_GRAPHS : PART_TABLES,
                   .id = id,           .name = id,
                   .verdict = verdict, .detail = arena_text(audit->grade->arena, detail)};
    if (texts_contain(audit->required, name) || !marking_fixed_lab(audit->marking))
        mark.points = config_number(audit->marking->rubric, "points", is_graph ? "graph" : "table");
    grade_add(audit->grade, mark);
}

static bool manifest_lists(const audit_t *audit, const char *name)
{
    EACH (const json_t, file, json_at(audit->manifest, "files")) {
        if (strcmp(json_as_text(file), name) == 0)
            return true;
    }
    return false;
}

/* An earlier release did not yet write all that today's code makes of its raw/. */
static bool was_never_written(const audit_t *audit, const char *name)
{
    return upgrade_may_lack(audit->format, name, "") && !manifest_lists(audit, name) &&
           !folder_has(audit->evidence->folder, name);
}

/* Stray bytes may be commas, quotes or line ends, so they go before the file is read as text. */
static char *read_table(const audit_t *audit, const table_t *table, const char *path,
                        GError **error)
{
    if (!upgrade_has_stray_data(audit->format, table->name))
        return text_read(path, TABLE_BYTES_LIMIT, error);
    g_autoptr(GBytes) bytes = file_read(path, TABLE_BYTES_LIMIT, error);
    if (!bytes)
        return NULL;
    /* The table's own fields and the source; and then a few bytes more, up to the row's end. */
    g_autofree char *row =
        g_strdup_printf("(?ms)^((?:(?:[^,\"\\n]*+|(?:\"[^\"]*+\")++),){%zu}[a-z+]+),.{0,64}?\\r\\n",
                        table->column_count);
    g_autoptr(GRegex) stray = g_regex_new(row, G_REGEX_RAW, 0, NULL);
    const size_t size = g_bytes_get_size(bytes);
    g_autofree char *csv = g_regex_replace(stray, size ? g_bytes_get_data(bytes, NULL) : "",
                                           (gssize)size, 0, "\\1\n", 0, error);
    return csv ? text_from_bytes(csv, strlen(csv), error) : NULL;
}

static void check_table(const audit_t *audit, const table_t *table)
{
    const evidence_t *const evidence = audit->evidence;
    const char *const name = arena_format(evidence->arena, "tables/%s.csv", table->name);
    if (was_never_written(audit, name))
        return;
    g_autoptr(GError) problem = NULL;
    g_autofree char *path = path_inside(evidence->folder, name, &problem);
    g_autofree char *csv = path ? read_table(audit, table, path, &problem) : NULL;
    if (!csv) {
        add_mark(audit, name, path ? VERDICT_NOT_CHECKABLE : VERDICT_MISSING,
                 evidence_message(evidence, problem));
        return;
    }
    const double tolerance = config_number(audit->marking->rubric, "rubric", "table_tolerance");
    g_autofree char *differences = table_diff(table, csv, audit->format, tolerance);
    const char *const cause = audit->is_later_version ? "but a later version of the program made it"
                                                      : "as if edited by hand";
    if (*differences)
        add_mark(
            audit, name, audit->is_later_version ? VERDICT_NOT_CHECKABLE : VERDICT_WRONG,
            arena_format(evidence->arena, "it differs from raw/, %s:\n%s", cause, differences));
    else
        add_mark(audit, name, VERDICT_RIGHT, "every cell follows from raw/");
}

static bool is_png(const char *path)
{
    static const char signature[] = "\x89PNG\r\n\x1A\n";
    char start[sizeof signature] = "";
    g_autoptr(FILE) file = file_open(path, NULL);
    return file && fread(start, strlen(signature), 1, file) == 1 && strcmp(start, signature) == 0;
}

static void check_graph(const audit_t *audit, const plot_t *plot)
{
    g_autofree char *name = g_strdup_printf("plots/%s.png", plot->name);
    if (plot->svg || !(plot->dot || table_rows(plot->table) > 0) || was_never_written(audit, name))
        return;
    g_autoptr(GError) problem = NULL;
    g_autofree char *path = path_inside(audit->evidence->folder, name, &problem);
    if (!path)
        add_mark(audit, name, VERDICT_MISSING, evidence_message(audit->evidence, problem));
    else if (!is_png(path))
        add_mark(audit, name, VERDICT_WRONG, "it is not a PNG image");
    else
        add_mark(audit, name, VERDICT_RIGHT, "it is there; what it shows is not checked");
}

static void check_graphs(const audit_t *audit)
{
    EACH (const section_t, section, audit->evidence->report->sections) {
        EACH (const block_t, block, section->blocks) {
            if (block->kind == BLOCK_PLOT)
                check_graph(audit, &block->plot);
        }
    }
}

/* Without its raw/, a table could say anything. People also keep tables of their own there. */
static void check_other_tables(const audit_t *audit)
{
    arena_t *const arena = audit->evidence->arena;
    const char *const path = arena_path(arena, audit->evidence->folder, "tables");
    if (g_file_test(path, G_FILE_TEST_IS_SYMLINK))
        return;
    GString *const unfounded = arena_string(arena);
    bool was_written_by_us = false;
    EACH (const char, file, arena_strv(arena, folder_list(path, NULL))) {
        if (!g_str_has_suffix(file, ".csv") || *file == '.' || unfounded->len >= DIFFERENCE_LIMIT ||
            report_find_table(audit->evidence->report,
                              arena_prefix(arena, file, strcspn(file, "."))))
            continue;
        was_written_by_us |= manifest_lists(audit, arena_path(arena, "tables", file));
        g_string_append_printf(unfounded, "%s tables/%s",
                               unfounded->len ? "," : "nothing in raw/ gives", file);
    }
    if (was_written_by_us)
        add_mark(audit, "tables without raw data", VERDICT_NOT_CHECKABLE, unfounded->str);
    else if (unfounded->len)
        grade_notice(audit->grade, "%s", unfounded->str);
}

static bool has_tables(const report_t *report, const study_t *study)
{
    EACH (const section_t, section, report->sections) {
        EACH (const block_t, block, section->blocks) {
            if (block->table && g_str_equal(section->study, study->name))
                return true;
        }
    }
    return false;
}

static void check_studies(const audit_t *audit)
{
    const evidence_t *const evidence = audit->evidence;
    g_autoptr(GString) absent = g_string_new(NULL);
    EACH (const study_t, study, all_studies()) {
        const char *const damage = g_hash_table_lookup(evidence->report->damage, study->name);
        if (damage)
            add_mark(audit, arena_format(evidence->arena, "raw/%s", study->name),
                     VERDICT_NOT_CHECKABLE, damage);
        const bool is_superseded =
            study->superseded_by && raw_study_exists(evidence->folder, study->superseded_by);
        const bool is_wanted = texts_contain(audit->marking->lab->studies, study->name);
        if (is_wanted && !study->is_optional && !damage && !has_tables(evidence->report, study) &&
            !is_superseded)
            list_append(absent, ", ", "%s", study->name);
    }
    if (raw_study_exists(evidence->folder, "imported"))
        grade_notice(audit->grade, "the results were imported, not measured by plab");
    else if (absent->len)
        grade_notice(audit->grade, "the results lack these studies: %s", absent->str);
}

/* Its tables match its raw/ however little was imported, so they alone would look perfect. */
static void note_import_gaps(const report_t *report, grade_t *grade)
{
    const table_t *const notes = report_find_table(report, "import_notes");
    g_autoptr(GString) gaps = g_string_new(NULL);
    size_t count = 0;
    for (size_t row = 0; notes && row < table_rows(notes); row++) {
        if (IS_ONE_OF(table_text(notes, row, "kind"), "missing", "contradictory") &&
            ++count <= NAMED_GAP_LIMIT)
            list_append(gaps, "; ", "%s: %s", table_text(notes, row, "file"),
                        table_text(notes, row, "note"));
    }
    if (count > NAMED_GAP_LIMIT)
        g_string_append_printf(gaps, "; and %zu more in tables/import_notes.csv",
                               count - NAMED_GAP_LIMIT);
    if (count > 0)
        grade_notice(grade, "the import has gaps or contradictions (%s)", gaps->str);
}

static void check_report(audit_t *audit)
{
    const evidence_t *const evidence = audit->evidence;
    audit->manifest = evidence_json(evidence, "manifest.json");
    const char *const version = json_get_text(audit->manifest, "program_version");
    audit->is_later_version = strverscmp(version, PLAB_VERSION) > 0;
    if (audit->is_later_version)
        grade_notice(audit->grade,
                     "a later version of the program made the results (%s; this is " PLAB_VERSION
                     "), so tables may differ with nobody at fault",
                     QUOTED(version));
    audit->format = results_published_version(evidence->folder);
    EACH (const table_t, table, evidence->report->tables)
        check_table(audit, table);
    check_other_tables(audit);
    check_studies(audit);
    check_graphs(audit);
    note_import_gaps(evidence->report, audit->grade);
}

void audit_results(const evidence_t *evidence, const marking_t *marking, grade_t *grade)
{
    audit_t audit = {evidence, marking, grade, .required = arena_pointers(grade->arena)};
    g_auto(GStrv) tables =
        ini_split(config_text(marking->rubric, "rubric", "required_tables"), " \t,;");
    EACH (const char, table, tables)
        g_ptr_array_add(audit.required, arena_format(grade->arena, "tables/%s.csv", table));
    const bool is_report = evidence && !evidence->is_readings;
    if (evidence)
        list_append(grade->contents, "+", "results");
    if (is_report)
        check_report(&audit);
    EACH (const char, name, is_report || marking_fixed_lab(marking) ? audit.required : NULL) {
        if (FIND_BY(grade->marks, const mark_t, id, name))
            continue;
        if (evidence && report_find_table(evidence->report, tables[name_index]))
            add_mark(&audit, name, VERDICT_RIGHT, "raw/ holds its measurements");
        else
            add_mark(&audit, name, VERDICT_MISSING,
                     is_report ? "the rubric requires it, and nothing in raw/ gives it"
                               : "the rubric requires it, and no results folder gives it");
    }
}
