/* A results folder as evidence: whether it counts, and which runs it holds. */
#include "analysis/catalogue/studies.h"
#include "analysis/formats/cells.h"
#include "analysis/lab/lab_run.h"
#include "analysis/marking/marking.h"
#include "analysis/metrics/upgrade.h"

enum { LEAST_TIMINGS = 3 };

const char *evidence_message(const evidence_t *evidence, const GError *error)
{
    GString *const message = g_string_append(arena_string(evidence->arena), error->message);
    g_string_replace(message, evidence->folder, evidence->shown, 1);
    return message->str;
}

evidence_t *evidence_open(arena_t *arena, const char *folder, const char *shown, GError **error)
{
    evidence_t *const evidence =
        ARENA_MAKE(arena, evidence_t, arena, arena_text(arena, folder), .shown = shown);
    g_autoptr(GError) problem = NULL;
    evidence->report = arena_keep(arena, studies_render(all_studies(), folder, &problem),
                                  (GDestroyNotify)report_free);
    if (problem) {
        g_set_error_literal(error, problem->domain, problem->code,
                            evidence_message(evidence, problem));
        return NULL;
    }
    json_t *const record = json_keep(arena, lab_record_read(folder));
    evidence->lab = json_string_value(json_object_get(record, "lab"));
    evidence->student = json_string_value(json_object_get(record, "student"));
    evidence->givens = json_object_get(record, "givens");
    evidence->is_readings = json_get_flag(record, "readings_only");
    return evidence;
}

const json_t *evidence_json(const evidence_t *evidence, const char *name)
{
    g_autofree char *path = path_inside(evidence->folder, name, NULL);
    return path ? json_keep(evidence->arena, json_read(path, RAW_JSON_LIMIT, NULL)) : NULL;
}

static const json_t *record_of(const evidence_t *evidence, const char *study)
{
    return evidence_json(evidence, arena_format(evidence->arena, "raw/%s/" RAW_RECORD, study));
}

static const char *find_damage(const evidence_t *evidence)
{
    EACH (const study_t, study, all_studies()) {
        const char *const damage = g_hash_table_lookup(evidence->report->damage, study->name);
        if (damage)
            return damage;
    }
    return NULL;
}

static const char *find_other_student(const evidence_t *evidence, const givens_t *givens)
{
    if (!evidence->student)
        return "they name no student";
    if (!givens->student || givens_same_student(givens->student, evidence->student))
        return NULL;
    return arena_format(evidence->arena, "they were measured for the student %s, not for %s",
                        QUOTED(evidence->student), givens->student);
}

/* The lab, or the student's copy of it, was changed after it was handed out. */
static const char *find_other_given(const evidence_t *evidence, const givens_t *givens)
{
    EACH (const lab_given_t, given, givens->lab->givens) {
        const char *const then = json_get_text(evidence->givens, given->name);
        g_autofree char *now = givens_text(givens, given);
        if (*then && now && strcmp(then, now) != 0)
            return arena_format(evidence->arena,
                                "they were measured with %s = %s, and the lab gives %s",
                                given->name, QUOTED(then), now);
    }
    return NULL;
}

/* The settings that the study was measured with must be the same once the `set` lines are applied.
 */
static const char *find_other_setting(const evidence_t *evidence, const givens_t *givens,
                                      const char *study)
{
    const json_t *const record = givens->lab->settings->len > 0 ? record_of(evidence, study) : NULL;
    g_autoptr(config_t) config =
        record ? config_from_json(json_object_get(record, "configuration"), NULL) : NULL;
    if (!config)
        return NULL;
    g_autoptr(json_t) then = config_to_json(config);
    givens_apply_settings(givens, config, NULL);
    g_autoptr(json_t) wanted = config_to_json(config);
    for (members_t group = {.object = wanted}; members_next(&group);) {
        for (members_t at = {.object = group.value}; members_next(&at);) {
            const char *const was = json_get_text(then, group.key, at.key);
            if (strcmp(was, json_as_text(at.value)) != 0)
                return arena_format(evidence->arena,
                                    "they were measured with %s.%s = %s, and the lab sets %s",
                                    group.key, at.key, QUOTED(was), json_as_text(at.value));
        }
    }
    return NULL;
}

const char *evidence_refusal(const evidence_t *evidence, const givens_t *givens)
{
    const char *reason = find_damage(evidence);
    if (givens->lab->has_givens)
        reason = reason ? reason : find_other_student(evidence, givens);
    reason = reason ? reason : find_other_given(evidence, givens);
    reason = reason ? reason : find_other_setting(evidence, givens, study_lab_programs.name);
    EACH (const char, study, givens->lab->studies)
        reason = reason ? reason : find_other_setting(evidence, givens, study);
    return reason;
}

/* Copies a table into `stored`, with the file's own cells where a column is now worked out
 * otherwise. */
static void add_stored_table(const evidence_t *evidence, const lab_table_t *declared,
                             double published, report_t *stored)
{
    const table_t *const table = report_find_table(evidence->report, declared->name);
    bool is_revised = false;
    EACH (const lab_column_t, column, declared->columns)
        is_revised |= upgrade_is_revised(published, declared->name, column->name);
    if (!table || !declared->study || !is_revised)
        return;
    /* The manifest alone could be edited to pass for an old one. */
    const double format =
        fmax(json_get_number(record_of(evidence, declared->study), "format_version"), published);
    g_autofree char *name = g_strdup_printf("tables/%s.csv", table->name);
    g_autofree char *path = path_inside(evidence->folder, name, NULL);
    g_autofree char *csv = path ? text_read(path, MIB, NULL) : NULL;
    const GArray *const cells =
        cells_split(evidence->arena, csv ? csv : "", ',', table_rows(table) + 1);
    if (cells->len != table_rows(table) + 1)
        return;
    table_t *const copy = report_add_table(stored, table->name);
    const cell_row_t *const rows = ITEM_AT(cells, 0);
    for (size_t row = 0; row < table_rows(table); row++) {
        table_copy_row(copy, table, row);
        EACH (const char, column, rows[0].cells) {
            double number;
            if (upgrade_is_revised(format, table->name, column) &&
                number_parse(cell_at(&rows[row + 1], column_index), &number))
                TABLE_SET(copy, PUT(column, number));
        }
    }
}

/* With no givens, another ID may be a slip of the student's own: that is for a person to see. */
static void add_run(GPtrArray *runs, const evidence_t *evidence, const givens_t *givens)
{
    const char *const other = evidence->student ? find_other_student(evidence, givens) : NULL;
    if (other)
        report_alert(evidence->report,
                     arena_format(evidence->arena, "the results were used, though %s", other));
    g_ptr_array_add(runs, evidence->report);
}

GPtrArray *evidence_runs(const evidence_t *evidence, const givens_t *givens)
{
    arena_t *const arena = evidence->arena;
    GPtrArray *const runs = arena_pointers(arena);
    add_run(runs, evidence, givens);
    const double published = results_published_version(evidence->folder);
    report_t *const stored = arena_keep(arena, report_new(), (GDestroyNotify)report_free);
    EACH (const lab_table_t, table, givens->lab->tables)
        add_stored_table(evidence, table, published, stored);
    g_ptr_array_add(runs, stored);
    g_autoptr(GPtrArray) paths = results_earlier(evidence->folder, RESULTS_ALL_STUDIES);
    for (guint i = paths->len; i-- > 0;) {
        const evidence_t *const earlier =
            evidence_open(arena, paths->pdata[i], evidence->shown, NULL);
        if (earlier && !evidence_refusal(earlier, givens))
            add_run(runs, earlier, givens);
    }
    return runs;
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

const char *evidence_timings(const evidence_t *evidence)
{
    g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_SHA256);
    size_t count = 0;
    EACH (const table_t, table, evidence->report->tables)
        count += digest_times(table, digest);
    return count >= LEAST_TIMINGS ? arena_text(evidence->arena, g_checksum_get_string(digest))
                                  : NULL;
}
