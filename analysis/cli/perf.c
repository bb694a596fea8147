#include <stdio.h>
#include <stdlib.h>

#include "analysis/cli/commands.h"
#include "analysis/program/perf_screen.h"

static bool read_request(const call_t *call, perf_request_t *request, GError **error)
{
    static const char *const flags[] = {
        [PERF_SHOW_RATES] = "rates", [PERF_SHOW_ROWS] = "rows", [PERF_SHOW_RUNS] = "runs"};
    for (perf_show_t show = PERF_SHOW_RATES; show <= PERF_SHOW_RUNS; show++) {
        if (!call_has(call, flags[show]))
            continue;
        if (request->show != PERF_SHOW_EVENTS)
            return fail_input(error, "--rates, --rows and --runs are different tables; choose one");
        request->show = show;
    }
    guint64 run = 0;
    if (!g_ascii_string_to_unsigned(call_has(call, "run") ? call_text(call, "run") : "0", 10, 0,
                                    G_MAXINT, &run, NULL) ||
        (run > 0 && request->show == PERF_SHOW_RUNS))
        return fail_input(error, "--run takes a run's number, from 1, and does not go with --runs");
    request->run = run;
    return true;
}

static int run(const call_t *call, GError **error)
{
    perf_request_t request = {.as_csv = call_has(call, "csv")};
    GString *const screen = arena_string(call->arena);
    if (!read_request(call, &request, error) ||
        !perf_screen(call->arguments[0], &request, screen, error))
        return EXIT_BAD_INPUT;
    fputs(screen->str, stdout);
    return EXIT_SUCCESS;
}

const command_t command_perf = {
    .name = "perf",
    .arguments = "FILE",
    .min_arguments = 1,
    .max_arguments = 1,
    .summary = "read any output of perf stat: its counts, IPC, mix and miss rates",
    .examples = "  perf stat -d -o counts.txt ./a.out && plab perf counts.txt\n"
                "  perf stat -x ';' ./a.out 2>&1 | plab perf - --csv\n",
    .flags = FLAGS({"csv", .help = "Print CSV: the events, or the table chosen below"},
                   {"rates", .help = "Print only IPC, the mix and the miss rates"},
                   {"rows", .help = "Print each interval and CPU, unsummed"},
                   {"runs", .help = "Print each run of a log, not their mean"},
                   {"run", "N", .help = "Read only run N of a log, from 1"}),
    .action = run,
};
