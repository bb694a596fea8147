#include <stdio.h>
#include <stdlib.h>

#include "analysis/cli/commands.h"
#include "analysis/course/course_columns.h"
#include "analysis/course/import_collect.h"
#include "analysis/course/imported.h"
#include "analysis/measure/pipeline.h"
#include "analysis/measure/studies.h"
#include "analysis/report/terminal.h"

static bool check_paths(const char *path, const char *out_dir, GError **error)
{
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return fail_input(error, "there is no folder or file %s; check the path", path);
    const study_t *study = NULL;
    for (size_t i = 0; (study = study_at(i)); i++) {
        if (study->group == STUDY_WORKSHEET && raw_study_exists(out_dir, study->name))
            return fail_input(
                error, "%s holds measured results; import into another folder with --out", out_dir);
    }
    return true;
}

static bool print_notes(const char *out_dir, GError **error)
{
    g_autoptr(report_t) report = studies_render(out_dir, error);
    const table_t *const notes = report ? report_find_table(report, IMPORT_NOTES_TABLE) : NULL;
    cli_progress_end();
    for (size_t row = 0; notes && row < table_rows(notes); row++) {
        g_autofree char *line = terminal_escape(
            report_format(report, "%s: %s: %s", table_text(notes, row, "kind"),
                          table_text(notes, row, "file"), table_text(notes, row, "note")));
        puts(line);
    }
    return report != NULL;
}

static int run(const command_t *command, int argc, char **argv, GError **error)
{
    g_autofree char *out = NULL;
    g_autofree char *config_path = NULL;
    g_auto(GStrv) renames = NULL;
    const GOptionEntry options[] = {
        OPTION_OUT(out),
        {"column", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &renames,
         "Read the column HEADING as if it were called NAME", "HEADING=NAME"},
        OPTION_CONFIG(config_path),
        G_OPTION_ENTRY_NULL,
    };
    g_auto(GStrv) arguments = cli_parse(command, options, argc, argv, error);
    if (!arguments)
        return EXIT_BAD_INPUT;
    const char *const out_dir = out ? out : "results";
    const import_request_t request = {arguments[0], (const char *const *)renames};
    g_autoptr(config_t) config = config_load(config_path, error);
    if (!config || !course_renames_check(request.renames, error) ||
        !check_paths(request.path, out_dir, error))
        return EXIT_BAD_INPUT;

    collector_options_t collector_options = cli_collector_options(config, NULL);
    collector_options.collect = import_collect;
    collector_options.request = &request;
    g_autoptr(GPtrArray) studies = g_ptr_array_new();
    g_ptr_array_add(studies, (void *)&study_imported);
    if (!pipeline_run(out_dir, studies, &collector_options, error) || !print_notes(out_dir, error))
        return EXIT_MACHINE;
    cli_print_results(out_dir);
    return EXIT_SUCCESS;
}

const command_t command_import = {
    .name = "import",
    .arguments = "DIR",
    .min_arguments = 1,
    .max_arguments = 1,
    .summary = "make a results folder from the course's own outputs, a folder or one file",
    .examples = "  plab import submissions/student-01 --out results-01\n"
                "  plab import pe-clockrate.csv --out sweep --column 'Wall time=runtime_ms'\n",
    .run = run,
};
