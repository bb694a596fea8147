#include "analysis/measure/study.h"

#include "analysis/metrics/upgrade.h"
#include "analysis/report/method.h"
#include "analysis/report/publish.h"

section_t *study_section(report_t *report)
{
    return report_section(report, report->study_question, report->study_title);
}

/* "real" or "synthetic" for one dataset; for any other name, the kinds that the study used. */
static const char *data_kind(const raw_t *raw, const char *dataset)
{
    const json_t *const named = raw_workload(raw, dataset);
    bool has_real = false;
    bool has_synthetic = false;
    for (members_t at = {.object = json_at(raw->record, "workloads")}; members_next(&at);) {
        if (named && at.value != named)
            continue;
        const bool is_real = g_str_equal(json_get_text(at.value, "data"), "real");
        has_real |= is_real;
        has_synthetic |= !is_real;
    }
    if (has_real)
        return has_synthetic ? "real+synthetic" : "real";
    return has_synthetic ? "synthetic" : NULL;
}

/* The rows that have no label yet are the study's own, even in a table that another one made. */
static void label_rows(table_t *table, const raw_t *raw)
{
    const bool has_dataset = table_has_column(table, "dataset");
    for (size_t row = 0; row < table_rows(table); row++) {
        if (table->data->pdata[row])
            continue;
        const char *const kind =
            data_kind(raw, has_dataset ? table_text(table, row, "dataset") : "");
        table->data->pdata[row] = (void *)(kind ? kind : "");
    }
}

static bool render_measured(const study_t *study, const raw_t *raw, report_t *report,
                            report_mark_t start, GError **error)
{
    if (raw_upgrade(raw))
        study->present(raw, report);
    if (*raw->damage)
        return fail_from(error, *raw->damage);
    for (guint i = start.sections; i < report->sections->len; i++)
        ((section_t *)report->sections->pdata[i])->data = data_kind(raw, "");
    EACH (table_t, table, report->tables) {
        if (report_find_table(report, table->name) != table)
            return fail_input(error,
                              "it and another study both make the table %s; keep imported and "
                              "measured results in separate folders",
                              table->name);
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
        section_t *const section = study_section(report);
        section_headline(section, "Not measured.");
        section_warning(section, "The `%s` study did not run: %s.", study->name,
                        phrase_message(raw_problem(raw)));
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

static void add_study(const study_t *study, const char *results_dir, report_t *report,
                      json_t *records)
{
    report->study = study->name;
    report->study_question = study->question;
    report->study_title = study->title;
    g_autoptr(GError) damage = NULL;
    if (render_study(study, results_dir, report, records, &damage))
        return;
    /* From the folder down: the page must not depend on where the folder lies. */
    g_autoptr(GString) cause = g_string_new(damage->message);
    g_string_replace(cause, phrase("%s/raw/", results_dir), "raw/", 0);
    const char *const message =
        phrase("the %s study is damaged: %s. Restore the file, or %s", study->name, cause->str,
               study->group == STUDY_COMMAND ? "run the command that made it again"
                                             : phrase("run `plab report --only %s`", study->name));
    g_hash_table_insert(report->damage, (void *)study->name, (void *)message);
    section_t *const section = study_section(report);
    section_headline(section, "Damaged.");
    section_warning(section, "There are no results, because %s.", phrase_message(message));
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

/* That of the worksheet, the companions or one command's study; NULL for any other mixture. */
static const char *title_of(const GPtrArray *catalogue, const json_t *records)
{
    size_t counts[STUDY_COMMAND + 1] = {0};
    const char *title = NULL;
    EACH (const study_t, study, catalogue) {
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

report_t *studies_render(const GPtrArray *catalogue, const char *results_dir, GError **error)
{
    if (!results_check(results_dir, error) || !table_declarations(error))
        return NULL;
    g_autoptr(report_t) report = report_new();
    g_autoptr(json_t) records = json_object();
    EACH (const study_t, study, catalogue) {
        if (!raw_study_exists(results_dir, study->name) ||
            (study->superseded_by && raw_study_exists(results_dir, study->superseded_by)))
            continue;
        add_study(study, results_dir, report, records);
    }
    method_compare_studies(report, records);
    if (!report->title)
        report->title = title_of(catalogue, records);
    g_ptr_array_sort(report->sections, compare_sections);
    return g_steal_pointer(&report);
}

/* ---- The pipeline ---- */

struct pipeline {
    arena_t *arena;
    const char *out_dir;
    results_t *results;
    collector_t *collector;
    const study_t *study; /* the one being measured, and its plan */
    plan_t *plan;
    report_t *report;
    GPtrArray *measured; /* the names of all that this run has begun */
    GString *damaged;    /* the folders of the studies that could not be rendered */
    GError *failure;     /* the first of a tool or the machine; the run goes on past it */
};

/* Only a `publisher` can add to a folder of readings without showing the answers. */
static pipeline_t *pipeline_open(const char *out_dir, const collector_options_t *options,
                                 const publisher_t *publisher, GError **error)
{
    if (!publisher && !results_refuse_readings(out_dir, error))
        return NULL;
    interrupt_catch();
    arena_t *const arena = arena_new();
    g_autoptr(pipeline_t) pipeline =
        ARENA_MAKE(arena, pipeline_t, arena, out_dir, .measured = arena_pointers(arena),
                   .damaged = arena_string(arena));
    pipeline->results =
        arena_keep(arena, results_open(out_dir, error), (GDestroyNotify)results_free);
    if (pipeline->results)
        pipeline->collector =
            arena_keep(arena, collector_new(options, error), (GDestroyNotify)collector_free);
    return pipeline->collector ? g_steal_pointer(&pipeline) : NULL;
}

void pipeline_free(pipeline_t *pipeline)
{
    g_clear_error(&pipeline->failure);
    arena_free(pipeline->arena);
}

static bool keep_earlier(const pipeline_t *pipeline, const study_t *study, GError **error)
{
    return !IS_ONE_OF(study->name, "program", "compare", "scale", "threads", "race") ||
           results_keep_earlier(pipeline->results, study->name, RESULTS_EARLIER_RUNS, error);
}

/* Plan the study, in an empty folder of the draft, and measure up to its first pause. */
static bool begin_study(pipeline_t *pipeline, const study_t *study, GError **error)
{
    arena_t *const arena = pipeline->arena;
    const char *const raw_dir =
        arena_path(arena, results_draft(pipeline->results), "raw", study->name);
    folder_remove(raw_dir);
    if (!folder_make(raw_dir, error))
        return false;
    collector_begin(pipeline->collector, raw_dir);
    pipeline->study = study;
    g_ptr_array_add(pipeline->measured, (void *)study->name);
    pipeline->plan = plan_new(pipeline->collector);
    study->plan(pipeline->plan);
    return measure_plan(pipeline->plan, error);
}

static bool measure_rest(plan_t *plan, GError **error)
{
    while (plan_is_paused(plan)) {
        if (!measure_plan(plan, error))
            return false;
    }
    return true;
}

/* Even damaged ones are the user's to mend, and are not replaced by a failure. */
static bool has_results(const char *results_dir, const study_t *study)
{
    g_autoptr(raw_t) raw = raw_open(results_dir, study->name, NULL);
    return raw ? !raw_problem(raw) : raw_study_exists(results_dir, study->name);
}

/* The study keeps its earlier results; without any, it records why it has none. */
static bool go_on_without(pipeline_t *pipeline, const GError *problem, GError **error)
{
    const study_t *const study = pipeline->study;
    const bool had_results = has_results(pipeline->out_dir, study);
    collector_notice(pipeline->collector, "%s %s: %s", study->name,
                     had_results ? "keeps its earlier results" : "was not measured",
                     problem->message);
    if (!error_is(problem, PLAB_ERROR_UNAVAILABLE) && !pipeline->failure)
        set_machine_error(&pipeline->failure, "the %s study failed: %s", study->name,
                          problem->message);
    const char *const raw_dir = pipeline->collector->raw_dir;
    folder_remove(raw_dir);
    /* Or a later study would take the earlier run's files for those that this one remembered. */
    json_object_del(pipeline->collector->memory, "parts");
    if (had_results)
        return folder_copy(arena_path(pipeline->arena, pipeline->out_dir, "raw", study->name),
                           raw_dir, error);
    return folder_make(raw_dir, error) &&
           collector_finish(pipeline->collector, problem->message, error);
}

static bool measure_study(pipeline_t *pipeline, const study_t *study, GError **error)
{
    if (study->group == STUDY_WORKSHEET &&
        raw_study_exists(results_draft(pipeline->results), "imported"))
        return fail_input(error,
                          "%s holds imported results; measure into another folder with --out",
                          pipeline->out_dir);
    g_autoptr(GError) problem = NULL;
    if (begin_study(pipeline, study, &problem) && measure_rest(pipeline->plan, &problem))
        return collector_finish(pipeline->collector, NULL, error);
    if (pipeline->study == study && study->group != STUDY_COMMAND &&
        !error_is(problem, PLAB_ERROR_INPUT) && !error_is(problem, PLAB_ERROR_INTERRUPTED))
        return go_on_without(pipeline, problem, error);
    return fail_from(error, problem);
}

/* The page names every study that met a busy machine. A command tells only of its own. */
static void tell_alerts(const pipeline_t *pipeline, const report_t *report)
{
    arena_t *const arena = pipeline->arena;
    GPtrArray *const own = arena_pointers(arena);
    EACH (char, study, report->disturbed) {
        if (texts_contain(pipeline->measured, study))
            g_ptr_array_add(own, study);
    }
    const bool has_lab = raw_study_exists(pipeline->out_dir, "lab");
    EACH (const char, alert, report->alerts) {
        if (!g_str_has_prefix(alert, METHOD_BUSY))
            collector_notice(pipeline->collector, "%s", alert);
        else if (own->len > 0)
            collector_notice(pipeline->collector, "%s", method_busy_alert(arena, own, has_lab));
    }
}

/* Render the draft, write it, put it in place, and tell of all that is doubtful in it. */
static bool write_folder(pipeline_t *pipeline, const publisher_t *publisher, GError **error)
{
    collector_t *const collector = pipeline->collector;
    const char *const draft = results_draft(pipeline->results);
    collector_progress(collector, "writing tables%s", publisher ? "" : ", graphs and pages");
    report_t *const report = pipeline->report =
        arena_keep(pipeline->arena, studies_render(collector->options.catalogue, draft, error),
                   (GDestroyNotify)report_free);
    if (!report)
        return false;
    if (g_hash_table_size(report->damage) > 0)
        results_spare_outputs(pipeline->results);
    if (!(publisher ? publisher->write(report, draft, publisher->context, error)
                    : publish(report, draft, pipeline->out_dir, &pipeline->failure, error)) ||
        !interrupt_check(error) || !results_commit(pipeline->results, error))
        return false;
    tell_alerts(pipeline, report);
    EACH (const study_t, study, collector->options.catalogue) {
        const char *const damage = g_hash_table_lookup(report->damage, study->name);
        if (damage) {
            collector_notice(collector, "%s", damage);
            list_append(pipeline->damaged, ", ", "raw/%s", study->name);
        }
    }
    return true;
}

pipeline_t *pipeline_start(const char *out_dir, const study_t *study,
                           const collector_options_t *options, GError **error)
{
    g_autoptr(pipeline_t) pipeline = pipeline_open(out_dir, options, NULL, error);
    const bool has_begun =
        pipeline && keep_earlier(pipeline, study, error) && begin_study(pipeline, study, error);
    return has_begun ? g_steal_pointer(&pipeline) : NULL;
}

const report_t *pipeline_first_result(pipeline_t *pipeline, GError **error)
{
    if (!table_declarations(error) || !collector_finish(pipeline->collector, NULL, error))
        return NULL;
    report_t *const report = arena_keep(pipeline->arena, report_new(), (GDestroyNotify)report_free);
    g_autoptr(json_t) records = json_object();
    add_study(pipeline->study, results_draft(pipeline->results), report, records);
    return report;
}

static bool complete(pipeline_t *pipeline, GError **error)
{
    return measure_rest(pipeline->plan, error) &&
           collector_finish(pipeline->collector, NULL, error) &&
           write_folder(pipeline, NULL, error);
}

const report_t *pipeline_finish(pipeline_t *pipeline, GError **error)
{
    g_autoptr(GError) problem = NULL;
    if (!complete(pipeline, &problem) && error_is(problem, PLAB_ERROR_INTERRUPTED)) {
        collector_notice(pipeline->collector, "%s; saving what has been measured",
                         problem->message);
        plan_abandon(pipeline->plan, "the run was interrupted");
        interrupt_defer();
        g_clear_error(&problem);
        g_clear_error(&pipeline->failure);
        complete(pipeline, &problem);
    }
    if (problem)
        return null_from(error, problem);
    if (pipeline->failure)
        collector_notice(pipeline->collector, "%s", pipeline->failure->message);
    return pipeline->report;
}

bool pipeline_run(const char *out_dir, const GPtrArray *studies, const collector_options_t *options,
                  const publisher_t *publisher, GError **error)
{
    g_autoptr(pipeline_t) pipeline = pipeline_open(out_dir, options, publisher, error);
    if (!pipeline ||
        (publisher && publisher->keeps_earlier &&
         !results_keep_earlier(pipeline->results, RESULTS_ALL_STUDIES, SIZE_MAX, error)))
        return false;
    double later_s = 0.0;
    EACH (const study_t, study, studies)
        later_s += study->typical_s;
    EACH (const study_t, study, studies) {
        const char *const stage = arena_format(pipeline->arena, "[%u/%u] %s", study_index + 1,
                                               studies->len, study->title);
        later_s -= study->typical_s;
        collector_stage(pipeline->collector, stage, study->typical_s, later_s);
        if (!keep_earlier(pipeline, study, error) || !measure_study(pipeline, study, error))
            return false;
    }
    if (!write_folder(pipeline, publisher, error))
        return false;
    if (pipeline->failure)
        return fail_machine(error, "%s; the rest is in %s", pipeline->failure->message, out_dir);
    return pipeline->damaged->len == 0 ||
           fail_input(error, "damaged: %s; the rest is in %s", pipeline->damaged->str, out_dir);
}
