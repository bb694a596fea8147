#include <stdlib.h>

#include "analysis/cli/commands.h"
#include "analysis/core/results.h"
#include "analysis/measure/pipeline.h"

static int run(const command_t *command, int argc, char **argv, GError **error)
{
    g_auto(GStrv) arguments = cli_parse(command, NULL, argc, argv, error);
    if (!arguments || !results_check(arguments[0], error))
        return EXIT_BAD_INPUT;
    g_autoptr(config_t) config = config_load(NULL, error);
    g_autoptr(GPtrArray) no_studies = g_ptr_array_new();
    const collector_options_t options = cli_collector_options(config, NULL);
    if (!config || !pipeline_run(arguments[0], no_studies, &options, error))
        return EXIT_MACHINE;
    cli_print_results(arguments[0]);
    return EXIT_SUCCESS;
}

const command_t command_render = {
    .name = "render",
    .arguments = "DIR",
    .min_arguments = 1,
    .max_arguments = 1,
    .summary = "make the tables, graphs and pages again from DIR/raw",
    .examples = "  plab render results\n",
    .run = run,
};
