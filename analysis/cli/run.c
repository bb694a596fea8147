#include <stdio.h>
#include <stdlib.h>

#include "analysis/cli/commands.h"
#include "analysis/core/interrupt.h"
#include "analysis/report/writers.h"
#include "analysis/worksheet/worksheet.h"

static int run(const call_t *call, GError **error)
{
    const char *const samples = call_text(call, "samples");
    const bool is_capped = g_ascii_strcasecmp(samples, "all") != 0;
    if (is_capped && !g_ascii_string_to_unsigned(samples, 10, 1, G_MAXUINT32, NULL, NULL)) {
        set_input_error(error, "--samples %s: give a whole number above 0, or all", samples);
        return EXIT_BAD_INPUT;
    }
    interrupt_catch();
    const overview_request_t request = {call->arguments[0], call_text(call, "data-dir"),
                                        is_capped ? samples : "all", call_text(call, "sysfs")};
    const collector_options_t options = call_measuring(call, &request);
    g_autoptr(report_t) report = overview_run(&options, error);
    if (!report)
        return EXIT_MACHINE;
    cli_progress_end();
    g_autofree char *screen = terminal_from_report(report, NULL, terminal_width());
    fputs(screen, stdout);
    return report->alerts->len ? EXIT_WRONG_ANSWERS : EXIT_SUCCESS;
}

const command_t command_run = {
    .name = "run",
    .arguments = "DATASET",
    .min_arguments = 1,
    .max_arguments = 1,
    .summary = "train and test on one dataset, and show where the time goes",
    .examples =
        "  plab run cifar10\n  plab run emnist-letters --samples 10000 --data-dir ~/datasets\n",
    .flags =
        FLAGS({"samples", "N", .help = "Train and test on the first N samples", .fallback = "all"}),
    .shared_flags = "config data-dir sysfs",
    .action = run,
};
