#include <stdio.h>
#include <stdlib.h>

#include "analysis/cli/commands.h"
#include "analysis/cli/lab_options.h"
#include "analysis/lab/lab_run.h"
#include "analysis/lab/worksheet.h"

static int run(const command_t *command, int argc, char **argv, GError **error)
{
    g_autofree char *lab_name = NULL;
    g_autofree char *student = NULL;
    g_autofree char *out = NULL;
    g_autofree char *only = NULL;
    g_autofree char *config_path = NULL;
    g_autofree char *data_dir = NULL;
    const GOptionEntry options[] = {
        OPTION_LAB(lab_name),
        OPTION_STUDENT(student),
        OPTION_OUT(out),
        {"only", 0, 0, G_OPTION_ARG_FILENAME, &only,
         "These of the lab's studies, or " LAB_PROGRAMS " for its own", "STUDY,..."},
        OPTION_CONFIG(config_path),
        OPTION_DATA_DIR(data_dir),
        G_OPTION_ENTRY_NULL,
    };
    g_auto(GStrv) arguments = cli_parse(command, options, argc, argv, error);
    if (!arguments)
        return EXIT_BAD_INPUT;
    g_autoptr(lab_t) lab = lab_load(lab_name, error);
    if (!lab)
        return EXIT_BAD_INPUT;
    g_autoptr(config_t) config = config_load(config_path, error);
    if (!config)
        return EXIT_BAD_INPUT;
    const lab_run_t wanted = {lab, student, only, out ? out : "results", .is_readings_only = true};
    if (!lab_run(&wanted, config, cli_collector_options(config, data_dir), error))
        return EXIT_MACHINE;
    cli_progress_end();
    g_autofree char *sheet = g_build_filename(wanted.out_dir, LAB_SHEET_NAME, NULL);
    printf("Fill in %s from the tables in " READINGS_FOLDER
           "/ beside it, and hand in the whole folder.\n",
           sheet);
    return EXIT_SUCCESS;
}

const command_t command_measure = {
    .name = "measure",
    .arguments = "",
    .summary = "measure for a lab as a student: the readings, and a blank sheet to fill in",
    .examples = "  plab measure\n"
                "  plab measure --lab companions --only layout,branches\n"
                "  plab measure --lab for-students --student a123 --out mine\n",
    .run = run,
};
