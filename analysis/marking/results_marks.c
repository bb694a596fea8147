#include "analysis/marking/results_marks.h"

#include <math.h>
#include <string.h>

#include "analysis/marking/check_results.h"

enum {
    LEAST_TIMINGS = 3,
    NAMED_GAP_LIMIT = 12,
};

bool marking_is_fixed(const marking_t *marking)
{
    return marking->is_named ||
           strcmp(config_text(marking->rubric, "rubric", "layout"), "auto") != 0;
}

/* Its tables match its raw/ however little was imported, so they alone would look perfect. */
static void note_import_gaps(const report_t *report, grade_t *grade)
{
    const table_t *const notes = report_find_table(report, "import_notes");
    g_autoptr(GString) gaps = g_string_new(NULL);
    size_t count = 0;
    for (size_t row = 0; notes && row < table_rows(notes); row++) {
        const char *const kind = table_text(notes, row, "kind");
        if (strcmp(kind, "missing") != 0 && strcmp(kind, "contradictory") != 0)
            continue;
        if (++count <= NAMED_GAP_LIMIT)
            g_string_append_printf(gaps, "%s%s: %s", gaps->len ? "; " : "",
                                   table_text(notes, row, "file"), table_text(notes, row, "note"));
    }
    if (count > NAMED_GAP_LIMIT)
        g_string_append_printf(gaps, "; and %zu more in tables/import_notes.csv",
                               count - NAMED_GAP_LIMIT);
    if (count > 0)
        grade_notice(grade, "the import has gaps or contradictions (%s)", gaps->str);
}

static void require_table(const marking_t *marking, const char *table, grade_t *grade)
{
    g_autofree char *name = g_strdup_printf("tables/%s.csv", table);
    const double points = config_number(marking->rubric, "points", "table");
    LAB_EACH (mark_t, mark, grade->marks) {
        if (strcmp(mark->name, name) == 0) {
            mark->points = points;
            return;
        }
    }
    const bool is_measured =
        marking->evidence && report_find_table(marking->evidence->report, table);
    grade_add(grade, (mark_t){.part = PART_TABLES,
                              .id = g_strdup(name),
                              .name = g_strdup(name),
                              .verdict = is_measured ? VERDICT_RIGHT : VERDICT_MISSING,
                              .points = points,
                              .detail = g_strdup(is_measured ? "raw/ holds its measurements"
                                                             : "the rubric requires it, and no "
                                                               "results folder gives it"),
                              .value = NAN});
}

/* What a folder holds differs from student to student, so only the required tables may count. */
static void fix_maximum(const marking_t *marking, grade_t *grade)
{
    LAB_EACH (mark_t, mark, grade->marks) {
        if (strcmp(mark->part, PART_TABLES) == 0 || strcmp(mark->part, PART_GRAPHS) == 0)
            mark->points = 0;
    }
    g_auto(GStrv) required =
        g_strsplit_set(config_text(marking->rubric, "rubric", "required_tables"), " \t,;", -1);
    for (char **table = required; *table; table++) {
        if (**table)
            require_table(marking, *table, grade);
    }
}

bool results_mark(const marking_t *marking, grade_t *grade, GError **error)
{
    const evidence_t *const evidence = marking->evidence;
    const bool is_read = !evidence || check_results(evidence, marking->rubric, grade, error);
    if (evidence)
        note_import_gaps(evidence->report, grade);
    if (evidence && evidence->lab && strcmp(evidence->lab, marking->lab->name) != 0) {
        g_autofree char *quoted = grade_quote(evidence->lab);
        grade_notice(grade, "the results were measured for the lab %s, not for %s; see --lab",
                     quoted, marking->lab->name);
    }
    if (marking_is_fixed(marking))
        fix_maximum(marking, grade);
    return is_read;
}

static size_t digest_times(const table_t *table, GChecksum *digest)
{
    size_t count = 0;
    for (size_t row = 0; row < table_rows(table); row++) {
        if (!(g_array_index(table->sources, source_t, row) & (SOURCE_TIMED | SOURCE_IMPORTED)))
            continue;
        for (size_t column = 0; column < table->column_count; column++) {
            const double seconds = table_cell(table, row, column).number;
            if (!g_str_has_suffix(table->columns[column].name, "_s") || !(seconds > 0))
                continue;
            g_checksum_update(digest, (const guchar *)&seconds, sizeof seconds);
            count++;
        }
    }
    return count;
}

char *results_timings(const evidence_t *evidence)
{
    g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_SHA256);
    size_t count = 0;
    for (guint i = 0; i < evidence->report->tables->len; i++)
        count += digest_times(evidence->report->tables->pdata[i], digest);
    return count >= LEAST_TIMINGS ? g_strdup(g_checksum_get_string(digest)) : NULL;
}
