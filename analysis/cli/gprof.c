#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/cli/commands.h"
#include "analysis/program/program.h"
#include "analysis/report/writers.h"

enum {
    ROWS_SHOWN = 20
};

static gprof_t *parse_bytes(const char *data, size_t size, GError **error)
{
    if (size > sizeof "gmon" &&
        (memcmp(data, "gmon\1", 5) == 0 || memcmp(data, "\177ELF", 4) == 0)) {
        set_input_error(error, "this is one of gprof's inputs, not the text that gprof prints");
        return NULL;
    }
    g_autofree char *pasted = text_from_bytes(data, size, error);
    if (!pasted)
        return NULL;
    g_autofree char *text = text_unpaste(pasted);
    return gprof_parse(text, error);
}

static gprof_t *load(const char *path, bool merge, GError **error)
{
    g_autoptr(GBytes) bytes = file_read(path, GPROF_FILE_LIMIT, error);
    if (!bytes)
        return NULL;
    size_t size = 0;
    const char *const data = g_bytes_get_data(bytes, &size);
    g_autoptr(GError) cause = NULL;
    gprof_t *const gprof = parse_bytes(data, size, &cause);
    if (cause)
        set_input_error(error, "%s: %s; make it with `LC_ALL=C gprof PROGRAM gmon.out > FILE`",
                        path, cause->message);
    if (gprof && merge)
        gprof_merge_names(gprof);
    return gprof;
}

static int run(const call_t *call, GError **error)
{
    g_autoptr(gprof_t) gprof = load(call->arguments[0], call_has(call, "merge"), error);
    if (!gprof)
        return EXIT_BAD_INPUT;
    if (call_has(call, "arcs") && gprof->nodes->len == 0) {
        set_input_error(error, "%s has no call graph; run gprof without -p", call->arguments[0]);
        return EXIT_BAD_INPUT;
    }
    g_autoptr(report_t) report = report_new();
    gprof_present_file(report, gprof, call_has(call, "all") ? SIZE_MAX : ROWS_SHOWN);
    if (call_has(call, "arcs") || call_has(call, "csv")) {
        g_autoptr(table_t) table = gprof_file_table(gprof, call_has(call, "arcs"));
        cli_print_table(table, true);
    } else {
        g_autofree char *screen = terminal_from_report(report, NULL, 0);
        fputs(screen, stdout);
    }
    fflush(stdout);
    EACH (const char, doubt, report->alerts)
        cli_notice(doubt);
    return EXIT_SUCCESS;
}

const command_t command_gprof = {
    .name = "gprof",
    .arguments = "FILE",
    .min_arguments = 1,
    .max_arguments = 1,
    .summary = "read anybody's gprof output, and give each function's Amdahl bound",
    .examples = "  plab gprof baseline.gprof\n  gprof ./program gmon.out | plab gprof - --csv\n",
    .flags = FLAGS({"csv", .help = "Print the flat profile as CSV"},
                   {"arcs", .help = "Print who calls whom as CSV"},
                   {"all", .help = "Show every function, not the first 20"},
                   {"merge", .help = "Add up rows that share a name"}),
    .action = run,
};
