#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/class/autograder.h"
#include "analysis/cli/commands.h"
#include "analysis/marking/marking.h"

/* What Gradescope asks for as the autograder's points. */
static double max_score(const lab_t *lab, const config_t *rubric)
{
    const marking_t marking = {.lab = lab, .rubric = rubric, .is_named = true};
    g_autoptr(grade_t) grade = grade_new("");
    marking_grade(&marking, NULL, NULL, grade);
    return grade_tally(grade, NULL).max_score;
}

static int run(const command_t *command, int argc, char **argv, GError **error)
{
    g_autofree char *lab_name = NULL;
    g_autofree char *config_path = NULL;
    g_autofree char *out = NULL;
    const GOptionEntry options[] = {
        {"lab", 0, 0, G_OPTION_ARG_FILENAME, &lab_name,
         "A shipped lab or a lab's folder (default: perceptron)", "LAB"},
        {"out", 0, 0, G_OPTION_ARG_FILENAME, &out, "The zip (default: autograder.zip)", "FILE"},
        OPTION_CONFIG(config_path),
        G_OPTION_ENTRY_NULL,
    };
    g_auto(GStrv) arguments = cli_parse(command, options, argc, argv, error);
    const char *const path = out ? out : "autograder.zip";
    if (!arguments || !file_check_target(path, error))
        return EXIT_BAD_INPUT;
    g_autoptr(config_t) rubric = config_load(config_path, error);
    if (!rubric)
        return EXIT_BAD_INPUT;
    g_autoptr(lab_t) lab = lab_load(lab_name, error);
    if (!lab || !lab_can_mark(lab, error))
        return EXIT_BAD_INPUT;
    g_autoptr(GBytes) zip = autograder_zip(lab, config_path, error);
    if (!zip || !file_write(path, g_bytes_get_data(zip, NULL), g_bytes_get_size(zip), error))
        return EXIT_BAD_INPUT;

    printf("Upload %s to Gradescope, and set the autograder's points to %s.\n", path,
           number_exact(max_score(lab, rubric)).text);
    if (strcmp(config_text(rubric, "gradescope", "visibility"), "visible") == 0)
        cli_notice("students will see the expected values as soon as they submit; to withhold "
                   "them, set [gradescope] visibility = after_due_date in the --config file");
    return EXIT_SUCCESS;
}

const command_t command_autograder = {
    .name = "autograder",
    .arguments = "",
    .summary = "write the zip that Gradescope builds its autograder from",
    .examples = "  plab autograder --config rubric.ini\n"
                "  plab autograder --lab my-lab --out my-lab.zip\n",
    .run = run,
};
