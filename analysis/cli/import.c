#include <stdio.h>
#include <stdlib.h>

#include "analysis/cli/commands.h"
#include "analysis/course/import.h"
#include "analysis/measure/study.h"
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

static int run(const call_t *call, GError **error)
{
    const char *const out_dir = call_text(call, "out");
    const import_request_t request = {call->arguments[0], call_texts(call, "column")};
    if (!course_renames_check(request.renames, error) || !check_paths(request.path, out_dir, error))
        return EXIT_BAD_INPUT;
    const collector_options_t options = call_measuring(call, &request);
    g_autoptr(pipeline_t) pipeline =
        pipeline_start(out_dir, study_find("imported"), &options, error);
    const report_t *const report = pipeline ? pipeline_finish(pipeline, error) : NULL;
    if (!report)
        return EXIT_MACHINE;

    const table_t *const notes = report_find_table(report, IMPORT_NOTES_TABLE);
    cli_progress_end();
    for (size_t row = 0; notes && row < table_rows(notes); row++) {
        g_autofree char *line = terminal_escape(
            arena_format(call->arena, "%s: %s: %s", table_text(notes, row, "kind"),
                         table_text(notes, row, "file"), table_text(notes, row, "note")));
        puts(line);
    }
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
    .flags = FLAGS(
        {"column", "HEADING=NAME", .help = "Read the column HEADING as if it were called NAME"}),
    .shared_flags = "out config",
    .action = run,
};
