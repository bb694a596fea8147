#include "analysis/measure/studies.h"

#include <string.h>

#include "analysis/core/results.h"
#include "analysis/metrics/upgrade.h"
#include "analysis/report/method.h"

#define STUDY_LISTED(name) &study_##name,
static const study_t *const studies[] = {STUDIES(STUDY_LISTED)};

const study_t *study_at(size_t index)
{
    return index < G_N_ELEMENTS(studies) ? studies[index] : NULL;
}

/* "real" or "synthetic" for one dataset; for any other name, the kinds that the study used. */
static const char *data_kind(const raw_t *raw, const char *dataset)
{
    const json_t *const named = raw_workload(raw, dataset);
    bool has_real = false;
    bool has_synthetic = false;
    const char *name;
    json_t *workload;
    json_object_foreach (json_object_get(raw->record, "workloads"), name, workload) {
        if (named && workload != named)
            continue;
        const bool is_real = strcmp(json_get_text(workload, "data"), "real") == 0;
        has_real |= is_real;
        has_synthetic |= !is_real;
    }
    if (has_real)
        return has_synthetic ? "real+synthetic" : "real";
    return has_synthetic ? "synthetic" : NULL;
}

static void label_rows(table_t *table, const raw_t *raw)
{
    bool has_dataset = false;
    for (size_t i = 0; i < table->column_count; i++)
        has_dataset |= strcmp(table->columns[i].name, "dataset") == 0;
    for (size_t row = table->data->len; row < table_rows(table); row++) {
        const char *const dataset = has_dataset ? table_text(table, row, "dataset") : "";
        g_ptr_array_add(table->data, (void *)data_kind(raw, dataset));
    }
}

static bool render_measured(const study_t *study, const raw_t *raw, report_t *report,
                            report_mark_t start, GError **error)
{
    if (!raw_upgrade(raw, error) || !study->render(raw, report, error))
        return false;
    const char *const kind = data_kind(raw, "");
    for (guint i = start.sections; i < report->sections->len; i++)
        ((section_t *)report->sections->pdata[i])->data = kind;
    for (guint i = start.tables; i < report->tables->len; i++) {
        table_t *const table = report->tables->pdata[i];
        if (report_find_table(report, table->name) != table)
            return fail_input(error,
                              "it and another study both make the table %s; keep imported and "
                              "measured results in separate folders",
                              table->name);
        if (kind)
            label_rows(table, raw);
    }
    return true;
}

/* Adds the study's record to `records` if it has results. */
static bool render_study(const study_t *study, const char *results_dir, report_t *report,
                         json_t *records, GError **error)
{
    g_autoptr(raw_t) raw = raw_open(results_dir, study->name, error);
    if (!raw)
        return false;
    if (raw_problem(raw)) {
        section_t *const section = report_section(report, study->question, study->title);
        section_headline(section, "Not measured.");
        section_warning(section, "The `%s` study did not run: %s.", study->name,
                        report_message(report, raw_problem(raw)));
        return true;
    }
    const report_mark_t start = report_mark(report);
    if (!render_measured(study, raw, report, start, error)) {
        report_rewind(report, start);
        return false;
    }
    method_caveats(report, raw);
    json_object_set(records, study->name, raw->record);
    return true;
}

static void show_damage(const study_t *study, const char *results_dir, report_t *report,
                        const GError *damage)
{
    const char *const remedy =
        study->group == STUDY_COMMAND
            ? "run the command that made it again"
            : report_format(report, "run `plab report --only %s`", study->name);
    /* From the folder down: the page must not depend on where the folder lies. */
    g_autoptr(GString) cause = g_string_new(damage->message);
    g_string_replace(cause, report_format(report, "%s/raw/", results_dir), "raw/", 0);
    const char *const message =
        report_format(report, "the %s study is damaged: %s. Restore the file, or %s", study->name,
                      cause->str, remedy);
    g_hash_table_insert(report->damage, (void *)study->name, (void *)message);
    section_t *const section = report_section(report, study->question, study->title);
    section_headline(section, "Damaged.");
    section_warning(section, "There are no results, because %s.", report_message(report, message));
}

static void add_study(const study_t *study, const char *results_dir, report_t *report,
                      json_t *records)
{
    report->study = study->name;
    g_autoptr(GError) damage = NULL;
    if (!render_study(study, results_dir, report, records, &damage))
        show_damage(study, results_dir, report, damage);
}

/* Sections with no question, then W1 to W11, S1 to S8, and all others. */
static guint64 question_rank(const char *question)
{
    if (!*question)
        return 0;
    const guint64 number = g_ascii_strtoull(question + 1, NULL, 10);
    return number + (*question == 'W' ? 100U : *question == 'S' ? 200U : 300U);
}

static int compare_sections(const void *a, const void *b)
{
    const guint64 left = question_rank((*(const section_t *const *)a)->question);
    const guint64 right = question_rank((*(const section_t *const *)b)->question);
    return (left > right) - (left < right);
}

/* That of the worksheet, of the companions or of one command's study; NULL for any other mixture.
 */
static const char *title_of(const json_t *records)
{
    size_t counts[STUDY_COMMAND + 1] = {0};
    const char *title = NULL;
    const study_t *study = NULL;
    for (size_t i = 0; (study = study_at(i)); i++) {
        if (!json_object_get(records, study->name))
            continue;
        counts[study->question && *study->question == 'W' ? STUDY_WORKSHEET : study->group]++;
        title = study->title;
    }
    if (counts[STUDY_COMMAND] == 0 && counts[STUDY_WORKSHEET] > 0)
        return "Characterizing a perceptron";
    if (json_object_size(records) == 1)
        return title;
    return counts[STUDY_COMMAND] == 0 && title ? "Companion studies" : NULL;
}

report_t *studies_render(const char *results_dir, GError **error)
{
    if (!results_check(results_dir, error) || !table_declarations(error))
        return NULL;
    g_autoptr(report_t) report = report_new();
    g_autoptr(json_t) records = json_object();
    const study_t *study = NULL;
    for (size_t i = 0; (study = study_at(i)); i++) {
        if (!raw_study_exists(results_dir, study->name) ||
            (study->superseded_by && raw_study_exists(results_dir, study->superseded_by)))
            continue;
        add_study(study, results_dir, report, records);
    }
    method_compare_studies(report, records);
    if (!report->title)
        report->title = title_of(records);
    g_ptr_array_sort(report->sections, compare_sections);
    return g_steal_pointer(&report);
}

report_t *study_render(const study_t *study, const char *results_dir)
{
    report_t *const report = report_new();
    g_autoptr(json_t) records = json_object();
    add_study(study, results_dir, report, records);
    return report;
}
