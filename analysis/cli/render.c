#include <stdlib.h>

#include "analysis/cli/commands.h"
#include "analysis/core/results.h"
#include "analysis/measure/study.h"

static int run(const call_t *call, GError **error)
{
    const char *const folder = call->arguments[0];
    g_autoptr(config_t) config = results_check(folder, error) ? config_load(NULL, error) : NULL;
    const collector_options_t options = cli_collector_options(config, NULL);
    if (!config || !pipeline_run(folder, arena_pointers(call->arena), &options, error))
        return EXIT_MACHINE;
    cli_print_results(folder);
    return EXIT_SUCCESS;
}

const command_t command_render = {
    .name = "render",
    .arguments = "DIR",
    .min_arguments = 1,
    .max_arguments = 1,
    .summary = "make the tables, graphs and pages again from DIR/raw",
    .examples = "  plab render results\n",
    .action = run,
};
