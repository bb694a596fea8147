#include "analysis/measure/pipeline.h"

#include "analysis/core/files.h"
#include "analysis/core/interrupt.h"
#include "analysis/core/results.h"
#include "analysis/report/publish.h"

struct pipeline {
    const char *out_dir;
    collector_options_t options;
    results_t *results;
    collector_t *collector;
    const study_t *study; /* the one being measured, and its plan */
    plan_t *plan;
    report_t *first_result;
    report_t *report;
    GError *failure; /* the first of a tool or the machine; the run goes on past it */
};

static pipeline_t *pipeline_open(const char *out_dir, const collector_options_t *options,
                                 GError **error)
{
    interrupt_catch();
    g_autoptr(pipeline_t) pipeline = g_new(pipeline_t, 1);
    *pipeline = (pipeline_t){.out_dir = out_dir, .options = *options};
    pipeline->results = results_open(out_dir, error);
    pipeline->collector = pipeline->results ? collector_new(options, error) : NULL;
    return pipeline->collector ? g_steal_pointer(&pipeline) : NULL;
}

void pipeline_free(pipeline_t *pipeline)
{
    if (!pipeline)
        return;
    g_clear_pointer(&pipeline->plan, plan_free);
    g_clear_pointer(&pipeline->first_result, report_free);
    g_clear_pointer(&pipeline->report, report_free);
    g_clear_error(&pipeline->failure);
    collector_free(pipeline->collector);
    results_free(pipeline->results);
    g_free(pipeline);
}

static char *raw_folder(const char *results_dir, const study_t *study)
{
    return g_build_filename(results_dir, "raw", study->name, NULL);
}

static bool keep_earlier(const pipeline_t *pipeline, const study_t *study, GError **error)
{
    return !g_strv_contains(ARGS("program", "compare", "scale", "threads", "race"), study->name) ||
           results_keep_earlier(pipeline->results, study->name, RESULTS_EARLIER_RUNS, error);
}

/* Plan the study, in an empty folder of the draft, and measure up to its first pause. */
static bool begin_study(pipeline_t *pipeline, const study_t *study, GError **error)
{
    g_autofree char *raw_dir = raw_folder(results_draft(pipeline->results), study);
    folder_remove(raw_dir);
    if (!folder_make(raw_dir, error))
        return false;
    collector_begin(pipeline->collector, raw_dir);
    g_clear_pointer(&pipeline->plan, plan_free);
    pipeline->study = study;
    pipeline->plan = plan_new(pipeline->collector);
    if (!study->plan)
        return pipeline->options.collect(pipeline->collector, error);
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
    g_autofree char *raw_dir = raw_folder(results_draft(pipeline->results), study);
    g_autofree char *earlier = raw_folder(pipeline->out_dir, study);
    folder_remove(raw_dir);
    if (had_results)
        return folder_copy(earlier, raw_dir, error);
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
    g_propagate_error(error, g_steal_pointer(&problem));
    return false;
}

/* Render the draft, write it, put it in place, and tell of all that is doubtful in it. */
static bool write_folder(pipeline_t *pipeline, const publisher_t *publisher, GError **error)
{
    collector_t *const collector = pipeline->collector;
    const char *const draft = results_draft(pipeline->results);
    collector_progress(collector, "writing tables%s", publisher ? "" : ", graphs and pages");
    report_t *const report = pipeline->report = studies_render(draft, error);
    if (report && g_hash_table_size(report->damage) > 0)
        results_spare_outputs(pipeline->results);
    if (!report ||
        !(publisher ? publisher->write(report, draft, publisher->context, error)
                    : publish(report, draft, pipeline->out_dir, &pipeline->failure, error)) ||
        !interrupt_check(error) || !results_commit(pipeline->results, error))
        return false;
    for (guint i = 0; i < report->alerts->len; i++)
        collector_notice(collector, "%s", (const char *)report->alerts->pdata[i]);
    const study_t *study = NULL;
    for (size_t i = 0; (study = study_at(i)); i++) {
        const char *const damage = g_hash_table_lookup(report->damage, study->name);
        if (damage)
            collector_notice(collector, "%s", damage);
    }
    return true;
}

pipeline_t *pipeline_start(const char *out_dir, const study_t *study,
                           const collector_options_t *options, GError **error)
{
    if (!results_refuse_readings(out_dir, error))
        return NULL;
    g_autoptr(pipeline_t) pipeline = pipeline_open(out_dir, options, error);
    const bool has_begun =
        pipeline && keep_earlier(pipeline, study, error) && begin_study(pipeline, study, error);
    return has_begun ? g_steal_pointer(&pipeline) : NULL;
}

const report_t *pipeline_first_result(pipeline_t *pipeline, GError **error)
{
    if (!pipeline->first_result && collector_finish(pipeline->collector, NULL, error))
        pipeline->first_result = study_render(pipeline->study, results_draft(pipeline->results));
    return pipeline->first_result;
}

const report_t *pipeline_finish(pipeline_t *pipeline, GError **error)
{
    g_autoptr(GError) problem = NULL;
    if (!measure_rest(pipeline->plan, &problem) && !error_is(problem, PLAB_ERROR_INTERRUPTED)) {
        g_propagate_error(error, g_steal_pointer(&problem));
        return NULL;
    }
    if (problem) {
        plan_abandon(pipeline->plan, "the run was interrupted");
        interrupt_defer();
        collector_notice(pipeline->collector, "%s; saving what has been measured",
                         problem->message);
    }
    if (!collector_finish(pipeline->collector, NULL, error) || !write_folder(pipeline, NULL, error))
        return NULL;
    if (pipeline->failure)
        collector_notice(pipeline->collector, "%s", pipeline->failure->message);
    return pipeline->report;
}

static bool check_whole(const pipeline_t *pipeline, GError **error)
{
    if (pipeline->failure)
        return fail_machine(error, "%s; the rest is in %s", pipeline->failure->message,
                            pipeline->out_dir);
    g_autoptr(GString) names = g_string_new(NULL);
    const study_t *study = NULL;
    for (size_t i = 0; (study = study_at(i)); i++) {
        if (g_hash_table_contains(pipeline->report->damage, study->name))
            g_string_append_printf(names, "%sraw/%s", names->len ? ", " : "", study->name);
    }
    return names->len == 0 ||
           fail_input(error, "damaged: %s; the rest is in %s", names->str, pipeline->out_dir);
}

bool pipeline_run_with(const char *out_dir, const GPtrArray *studies,
                       const collector_options_t *options, const publisher_t *publisher,
                       GError **error)
{
    if (!publisher && !results_refuse_readings(out_dir, error))
        return false;
    g_autoptr(pipeline_t) pipeline = pipeline_open(out_dir, options, error);
    if (pipeline && publisher && publisher->keeps_earlier &&
        !results_keep_earlier(pipeline->results, RESULTS_ALL_STUDIES, SIZE_MAX, error))
        return false;
    for (guint i = 0; pipeline && i < studies->len; i++) {
        const study_t *const study = studies->pdata[i];
        collector_progress(pipeline->collector, "[%u/%u] %s: %s", i + 1, studies->len, study->name,
                           study->title);
        if (!keep_earlier(pipeline, study, error) || !measure_study(pipeline, study, error))
            return false;
    }
    return pipeline && write_folder(pipeline, publisher, error) && check_whole(pipeline, error);
}

bool pipeline_run(const char *out_dir, const GPtrArray *studies, const collector_options_t *options,
                  GError **error)
{
    return pipeline_run_with(out_dir, studies, options, NULL, error);
}
