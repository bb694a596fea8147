/* The commands that make the worksheet's results. */
#include "analysis/catalogue/studies.h"
#include "analysis/cli/cli.h"
#include "analysis/course/import.h"
#include "analysis/lab/lab_run.h"
#include "analysis/report/writers.h"
#include "analysis/worksheet/worksheet.h"

/* plab run */

bool command_run(const call_t *call, GError **error)
{
    const char *const samples = call_text(call, "samples");
    const bool is_capped = g_ascii_strcasecmp(samples, "all") != 0;
    if (is_capped && !g_ascii_string_to_unsigned(samples, 10, 1, G_MAXUINT32, NULL, NULL))
        return fail_input(error, "--samples %s: give a whole number above 0, or all", samples);
    interrupt_catch();
    const overview_request_t request = {call->arguments[0], call_text(call, "data-dir"),
                                        is_capped ? samples : "all", call_text(call, "sysfs")};
    const collector_options_t options = call_measuring(call, &request);
    g_autoptr(report_t) report = overview_run(&options, error);
    if (!report)
        return false;
    cli_print_report(report, NULL);
    *call->status = report->alerts->len ? EXIT_WRONG_ANSWERS : EXIT_SUCCESS;
    return true;
}

/* plab report */

/* In the order that they run, whatever order they were named in. */
static GPtrArray *choose_studies(const call_t *call, GError **error)
{
    const char *const *const names =
        call_has(call, "only") ? call_list(call, "only") : ARGS("worksheet");
    GPtrArray *const chosen = arena_pointers(call->arena);
    GPtrArray *const known = arena_pointers(call->arena);
    EACH (const study_t, study, all_studies()) {
        if (study->group == STUDY_COMMAND)
            continue;
        g_ptr_array_add(known, (void *)study->name);
        if (g_strv_contains(names, study->name) || g_strv_contains(names, "all") ||
            g_strv_contains(names, study->group == STUDY_WORKSHEET ? "worksheet" : "companions"))
            g_ptr_array_add(chosen, (void *)study);
    }
    EACH (const char, name, *names ? names : ARGS("")) {
        if (!IS_ONE_OF(name, "worksheet", "companions", "all") && !texts_contain(known, name))
            return null_input(error,
                              "--only: there is no study \"%s\"; choose from %s, or the groups "
                              "worksheet, companions and all",
                              name, (char *)arena_take(call->arena, texts_join(known, ", ", ", ")));
    }
    return chosen;
}

static bool report_lab(const call_t *call, GError **error)
{
    g_autoptr(lab_t) lab = lab_load(all_studies(), call_text(call, "lab"), error);
    const lab_run_t wanted = {.lab = lab,
                              .student = call_text(call, "student"),
                              .only = call_text(call, "only"),
                              .out_dir = call_text(call, "out")};
    return lab && lab_run(&wanted, call->config, call_measuring(call, NULL), error);
}

static bool report_studies(const call_t *call, GError **error)
{
    const GPtrArray *const studies = choose_studies(call, error);
    const collector_options_t options = call_measuring(call, NULL);
    return studies && pipeline_run(call_text(call, "out"), studies, &options, NULL, error);
}

bool command_report(const call_t *call, GError **error)
{
    const bool is_for_lab = call_has(call, "lab") || call_has(call, "student");
    if (!(is_for_lab ? report_lab(call, error) : report_studies(call, error)))
        return false;
    cli_print_results(call_text(call, "out"));
    return true;
}

/* plab render */

bool command_render(const call_t *call, GError **error)
{
    const char *const folder = call->arguments[0];
    if (results_holds_readings(folder))
        return fail_input(error,
                          "%s holds the readings of `plab measure`, and a report would show the "
                          "answers; to audit them, run `plab check`",
                          folder);
    g_autoptr(config_t) config = results_check(folder, error) ? config_load(NULL, error) : NULL;
    collector_options_t options = call_measuring(call, NULL);
    options.config = config;
    if (!config || !pipeline_run(folder, arena_pointers(call->arena), &options, NULL, error))
        return false;
    cli_print_results(folder);
    return true;
}

/* plab import */

static bool check_paths(const char *path, const char *out_dir, GError **error)
{
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return fail_input(error, "there is no folder or file %s; check the path", path);
    EACH (const study_t, study, all_studies()) {
        if (study->group == STUDY_WORKSHEET && raw_study_exists(out_dir, study->name))
            return fail_input(
                error, "%s holds measured results; import into another folder with --out", out_dir);
    }
    return true;
}

bool command_import(const call_t *call, GError **error)
{
    const char *const out_dir = call_text(call, "out");
    const import_request_t request = {call->arguments[0], call_texts(call, "column")};
    if (!course_renames_check(request.renames, error) || !check_paths(request.path, out_dir, error))
        return false;
    const collector_options_t options = call_measuring(call, &request);
    g_autoptr(pipeline_t) pipeline = pipeline_start(
        out_dir, FIND_BY(all_studies(), const study_t, name, "imported"), &options, error);
    const report_t *const report = pipeline ? pipeline_finish(pipeline, error) : NULL;
    if (!report)
        return false;

    const table_t *const notes = report_find_table(report, IMPORT_NOTES_TABLE);
    cli_progress_end();
    for (size_t row = 0; notes && row < table_rows(notes); row++) {
        g_autofree char *line = terminal_escape(
            arena_format(call->arena, "%s: %s: %s", table_text(notes, row, "kind"),
                         table_text(notes, row, "file"), table_text(notes, row, "note")));
        puts(line);
    }
    cli_print_results(out_dir);
    return true;
}
