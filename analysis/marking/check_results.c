#include "analysis/marking/check_results.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "analysis/core/files.h"
#include "analysis/core/results.h"
#include "analysis/marking/table_diff.h"
#include "analysis/measure/study.h"

typedef struct {
    const char *folder;
    const config_t *rubric;
    report_t *report;
    const json_t *manifest; /* may be NULL */
    bool is_later_version;  /* of the program, which may have corrected a result */
    double format;          /* of the tables */
    grade_t *grade;
} audit_t;

static void add_mark(const audit_t *audit, const char *part, const char *name, verdict_t verdict,
                     const char *detail)
{
    const char *const key = strcmp(part, PART_TABLES) == 0 ? "table" : "graph";
    grade_add(audit->grade, (mark_t){.part = part,
                                     .id = g_strdup(name),
                                     .value = NAN,
                                     .name = g_strdup(name),
                                     .verdict = verdict,
                                     .points = config_number(audit->rubric, "points", key),
                                     .detail = g_strdup(detail)});
}

static void check_table(const audit_t *audit, const table_t *table)
{
    g_autofree char *name = g_strdup_printf("tables/%s.csv", table->name);
    g_autoptr(GError) problem = NULL;
    g_autofree char *path = path_inside(audit->folder, name, &problem);
    g_autofree char *csv = path ? text_read(path, TABLE_BYTES_LIMIT, &problem) : NULL;
    if (!csv) {
        add_mark(audit, PART_TABLES, name, path ? VERDICT_NOT_CHECKABLE : VERDICT_MISSING,
                 problem->message);
        return;
    }
    g_autofree char *differences = table_diff(
        table, csv, audit->format, config_number(audit->rubric, "rubric", "table_tolerance"));
    g_autofree char *detail =
        g_strdup_printf("it differs from raw/, %s:\n%s",
                        audit->is_later_version ? "but a later version of the program made it"
                                                : "as if edited by hand",
                        differences);
    if (*differences)
        add_mark(audit, PART_TABLES, name,
                 audit->is_later_version ? VERDICT_NOT_CHECKABLE : VERDICT_WRONG, detail);
    else
        add_mark(audit, PART_TABLES, name, VERDICT_RIGHT, "every cell follows from raw/");
}

static bool is_png(const char *path)
{
    static const char signature[] = "\x89PNG\r\n\x1A\n";
    char start[sizeof signature] = "";
    FILE *const file = fopen(path, "rbe");
    if (!file)
        return false;
    const bool is_read = fread(start, strlen(signature), 1, file) == 1;
    fclose(file);
    return is_read && strcmp(start, signature) == 0;
}

static void check_graph(const audit_t *audit, const plot_t *plot)
{
    g_autofree char *name = g_strdup_printf("plots/%s.png", plot->name);
    g_autoptr(GError) problem = NULL;
    g_autofree char *path = path_inside(audit->folder, name, &problem);
    if (!path)
        add_mark(audit, PART_GRAPHS, name, VERDICT_MISSING, problem->message);
    else if (!is_png(path))
        add_mark(audit, PART_GRAPHS, name, VERDICT_WRONG, "it is not a PNG image");
    else
        add_mark(audit, PART_GRAPHS, name, VERDICT_RIGHT,
                 "it is there; what it shows is not checked");
}

static void check_graphs(const audit_t *audit)
{
    for (guint s = 0; s < audit->report->sections->len; s++) {
        const section_t *const section = audit->report->sections->pdata[s];
        for (guint b = 0; b < section->blocks->len; b++) {
            const block_t *const block = &g_array_index(section->blocks, block_t, b);
            if (block->kind == BLOCK_PLOT && !block->plot.svg &&
                (block->plot.dot || table_rows(block->plot.table) > 0))
                check_graph(audit, &block->plot);
        }
    }
}

static bool manifest_lists(const audit_t *audit, const char *name)
{
    const json_t *const files = json_object_get(audit->manifest, "files");
    for (size_t i = 0; i < json_array_size(files); i++) {
        if (g_strcmp0(json_string_value(json_array_get(files, i)), name) == 0)
            return true;
    }
    return false;
}

/* Without its raw/, a table could say anything. People also keep tables of their own there. */
static void check_other_tables(const audit_t *audit)
{
    g_autofree char *path = g_build_filename(audit->folder, "tables", NULL);
    g_auto(GStrv) files =
        g_file_test(path, G_FILE_TEST_IS_SYMLINK) ? NULL : folder_list(path, NULL);
    g_autoptr(GString) unfounded = g_string_new(NULL);
    bool was_written_by_us = false;
    for (char **file = files; file && *file && unfounded->len < DIFFERENCE_LIMIT; file++) {
        g_autofree char *stem = g_strndup(*file, strcspn(*file, "."));
        g_autofree char *name = g_strconcat("tables/", *file, NULL);
        if (!g_str_has_suffix(*file, ".csv") || **file == '.' ||
            report_find_table(audit->report, stem))
            continue;
        was_written_by_us |= manifest_lists(audit, name);
        g_string_append_printf(unfounded, "%s%s", unfounded->len ? ", " : "nothing in raw/ gives ",
                               name);
    }
    if (was_written_by_us)
        add_mark(audit, PART_TABLES, "tables without raw data", VERDICT_NOT_CHECKABLE,
                 unfounded->str);
    else if (unfounded->len)
        grade_notice(audit->grade, "%s", unfounded->str);
}

static bool has_tables(const report_t *report, const study_t *study)
{
    for (guint s = 0; s < report->sections->len; s++) {
        const section_t *const section = report->sections->pdata[s];
        for (guint b = 0; g_str_equal(section->study, study->name) && b < section->blocks->len;
             b++) {
            if (g_array_index(section->blocks, block_t, b).table)
                return true;
        }
    }
    return false;
}

static void check_completeness(const audit_t *audit)
{
    g_auto(GStrv) required =
        g_strsplit_set(config_text(audit->rubric, "rubric", "required_tables"), " \t,;", -1);
    for (char **table = required; *table; table++) {
        g_autofree char *name = g_strdup_printf("tables/%s.csv", *table);
        if (**table && !report_find_table(audit->report, *table))
            add_mark(audit, PART_TABLES, name, VERDICT_MISSING,
                     "the rubric requires it, and nothing in raw/ gives it");
    }
    g_autoptr(GString) absent = g_string_new(NULL);
    const study_t *study = NULL;
    for (size_t i = 0; (study = study_at(i)); i++) {
        const char *const damage = g_hash_table_lookup(audit->report->damage, study->name);
        if (damage)
            add_mark(audit, PART_TABLES, report_format(audit->report, "raw/%s", study->name),
                     VERDICT_NOT_CHECKABLE, damage);
        const bool is_superseded =
            study->superseded_by && raw_study_exists(audit->folder, study->superseded_by);
        if (study->group == STUDY_WORKSHEET && !study->is_optional && !damage &&
            !has_tables(audit->report, study) && !is_superseded)
            g_string_append_printf(absent, "%s%s", absent->len ? ", " : "", study->name);
    }
    if (raw_study_exists(audit->folder, "imported"))
        grade_notice(audit->grade, "the results were imported, not measured by plab");
    else if (absent->len)
        grade_notice(audit->grade, "the results lack these studies: %s", absent->str);
}

bool check_results(const evidence_t *evidence, const config_t *rubric, grade_t *grade,
                   GError **error)
{
    const char *const folder = evidence->folder;
    report_t *const report = evidence->report;
    if (report->tables->len == 0 && g_hash_table_size(report->damage) == 0)
        return fail_input(error, "%s/raw holds no measurements; `plab report` makes them", folder);
    g_autofree char *path = path_inside(folder, "manifest.json", NULL);
    g_autoptr(json_t) manifest = path ? json_read(path, RAW_JSON_LIMIT, NULL) : NULL;
    const char *const version = json_get_text(manifest, "program_version");
    const audit_t audit = {.folder = folder,
                           .rubric = rubric,
                           .report = report,
                           .manifest = manifest,
                           .is_later_version = strverscmp(version, PLAB_VERSION) > 0,
                           .format = results_published_version(folder),
                           .grade = grade};

    grade_add_contents(grade, "results");
    if (evidence->is_readings)
        return true;
    g_autofree char *quoted = grade_quote(version);
    if (audit.is_later_version)
        grade_notice(grade,
                     "a later version of the program made the results (%s; this is " PLAB_VERSION
                     "), so tables may differ with nobody at fault",
                     quoted);
    for (guint i = 0; i < report->tables->len; i++)
        check_table(&audit, report->tables->pdata[i]);
    for (guint i = 0; i < report->alerts->len; i++)
        grade_notice(grade, "%s", (const char *)report->alerts->pdata[i]);
    check_other_tables(&audit);
    check_completeness(&audit);
    check_graphs(&audit);
    return true;
}
