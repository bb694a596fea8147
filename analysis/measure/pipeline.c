#include "analysis/measure/pipeline.h"

#include "analysis/core/files.h"
#include "analysis/core/interrupt.h"
#include "analysis/core/results.h"
#include "analysis/measure/measure.h"
#include "analysis/report/publish.h"

/* Even damaged ones are the user's to mend, and are not replaced by a failure. */
static bool has_results(const char *results_dir, const study_t *study)
{
    g_autoptr(raw_t) raw = raw_open(results_dir, study->name, NULL);
    return raw ? !raw_problem(raw) : raw_study_exists(results_dir, study->name);
}

static bool collect(collector_t *collector, const study_t *study,
                    const collector_options_t *options, GError **error)
{
    if (!study->plan)
        return options->collect(collector, error);
    g_autoptr(plan_t) plan = plan_new(collector);
    study->plan(plan);
    return measure_plan(plan, error);
}

typedef struct {
    const char *out_dir;
    const char *draft;
    const collector_options_t *options;
    const publisher_t *publisher; /* may be NULL */
    collector_t *collector;
    GError *failure; /* the first of a tool or the machine; the run goes on past it */
} run_t;

static bool collect_study(run_t *run, const study_t *study, GError **error)
{
    g_autofree char *raw_dir = g_build_filename(run->draft, "raw", study->name, NULL);
    folder_remove(raw_dir);
    if (!folder_make(raw_dir, error))
        return false;
    collector_begin(run->collector, raw_dir);
    g_autoptr(GError) problem = NULL;
    if (collect(run->collector, study, run->options, &problem))
        return collector_finish(run->collector, NULL, error);
    if (study->group == STUDY_COMMAND || error_is(problem, PLAB_ERROR_INPUT) ||
        error_is(problem, PLAB_ERROR_INTERRUPTED)) {
        g_propagate_error(error, g_steal_pointer(&problem));
        return false;
    }

    const bool had_results = has_results(run->out_dir, study);
    collector_notice(run->collector, "%s %s: %s", study->name,
                     had_results ? "keeps its earlier results" : "was not measured",
                     problem->message);
    if (!error_is(problem, PLAB_ERROR_UNAVAILABLE) && !run->failure)
        set_machine_error(&run->failure, "the %s study failed: %s", study->name, problem->message);
    folder_remove(raw_dir);
    g_autofree char *earlier = g_build_filename(run->out_dir, "raw", study->name, NULL);
    if (had_results)
        return folder_copy(earlier, raw_dir, error);
    return folder_make(raw_dir, error) && collector_finish(run->collector, problem->message, error);
}

static bool collect_studies(run_t *run, const GPtrArray *studies, GError **error)
{
    for (guint i = 0; i < studies->len; i++) {
        const study_t *const study = studies->pdata[i];
        if (study->group == STUDY_WORKSHEET && raw_study_exists(run->draft, "imported"))
            return fail_input(error,
                              "%s holds imported results; measure into another folder with --out",
                              run->out_dir);
        collector_progress(run->collector, "[%u/%u] %s: %s", i + 1, studies->len, study->name,
                           study->title);
        if (!collect_study(run, study, error))
            return false;
    }
    return true;
}

/* Gives the names of the damaged studies, having told of each. The caller owns them. */
static char *tell_doubts(const run_t *run, const report_t *report)
{
    for (guint i = 0; i < report->alerts->len; i++)
        collector_notice(run->collector, "%s", (const char *)report->alerts->pdata[i]);
    GString *const names = g_string_new(NULL);
    const study_t *study = NULL;
    for (size_t i = 0; (study = study_at(i)); i++) {
        const char *const damage = g_hash_table_lookup(report->damage, study->name);
        if (!damage)
            continue;
        collector_notice(run->collector, "%s", damage);
        g_string_append_printf(names, "%sraw/%s", names->len ? ", " : "", study->name);
    }
    return g_string_free(names, false);
}

static bool write_draft(run_t *run, report_t *report, GError **error)
{
    if (run->publisher)
        return run->publisher->write(report, run->draft, run->publisher->context, error);
    return publish(report, run->draft, run->out_dir, &run->failure, error);
}

static bool collect_and_publish(run_t *run, results_t *results, const GPtrArray *studies,
                                GError **error)
{
    if (!collect_studies(run, studies, error))
        return false;
    collector_progress(run->collector, "writing tables%s",
                       run->publisher ? "" : ", graphs and pages");
    g_autoptr(report_t) report = studies_render(run->draft, error);
    if (!report || !write_draft(run, report, error) || !interrupt_check(error) ||
        !results_commit(results, error))
        return false;
    g_autofree char *damaged = tell_doubts(run, report);
    if (run->failure)
        return fail_machine(error, "%s; the rest is in %s", run->failure->message, run->out_dir);
    return !*damaged || fail_input(error, "damaged: %s; the rest is in %s", damaged, run->out_dir);
}

bool pipeline_run(const char *out_dir, const GPtrArray *studies, const collector_options_t *options,
                  GError **error)
{
    return pipeline_run_with(out_dir, studies, options, NULL, error);
}

bool pipeline_run_with(const char *out_dir, const GPtrArray *studies,
                       const collector_options_t *options, const publisher_t *publisher,
                       GError **error)
{
    interrupt_catch();
    g_autoptr(results_t) results = results_open(out_dir, error);
    if (!results)
        return false;
    g_autoptr(collector_t) collector = collector_new(options, error);
    if (!collector)
        return false;
    run_t run = {.out_dir = out_dir,
                 .draft = results_draft(results),
                 .options = options,
                 .publisher = publisher,
                 .collector = collector};
    const bool is_done = collect_and_publish(&run, results, studies, error);
    g_clear_error(&run.failure);
    return is_done;
}
