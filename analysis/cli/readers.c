/* The commands that measure nothing: they read other tools' output, or calculate. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/cli/cli.h"
#include "analysis/metrics/formulas.h"
#include "analysis/program/perf_screen.h"
#include "analysis/program/program.h"
#include "analysis/report/writers.h"

/* plab gprof */

enum { ROWS_SHOWN = 20 };

static gprof_t *parse_bytes(arena_t *arena, const char *data, size_t size, GError **error)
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
    return gprof_parse(arena, text, error);
}

static gprof_t *load(arena_t *arena, const char *path, bool merge, GError **error)
{
    g_autoptr(GBytes) bytes = file_read(path, GPROF_FILE_LIMIT, error);
    if (!bytes)
        return NULL;
    size_t size = 0;
    const char *const data = g_bytes_get_data(bytes, &size);
    g_autoptr(GError) cause = NULL;
    gprof_t *const gprof = parse_bytes(arena, data, size, &cause);
    if (cause)
        set_input_error(error, "%s: %s; make it with `LC_ALL=C gprof PROGRAM gmon.out > FILE`",
                        path, cause->message);
    if (gprof && merge)
        gprof_merge_names(gprof);
    return gprof;
}

int command_gprof(const call_t *call, GError **error)
{
    const gprof_t *const gprof =
        load(call->arena, call->arguments[0], call_has(call, "merge"), error);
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

/* plab perf */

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

int command_perf(const call_t *call, GError **error)
{
    perf_request_t request = {.as_csv = call_has(call, "csv")};
    GString *const screen = arena_string(call->arena);
    if (!read_request(call, &request, error) ||
        !perf_screen(call->arguments[0], &request, screen, error))
        return EXIT_BAD_INPUT;
    fputs(screen->str, stdout);
    return EXIT_SUCCESS;
}

/* plab amdahl */

/* A number as people type it, and whether it had one of the `units` after it. */
static bool parse_with_unit(const char *text, const char *units, double *value, bool *has_unit)
{
    g_autofree char *copy = g_strstrip(g_strdup(text));
    const size_t length = strlen(copy);
    *has_unit = length > 0 && strchr(units, copy[length - 1]);
    if (*has_unit)
        copy[length - 1] = '\0';
    return number_parse_typed(g_strchomp(copy), value);
}

static bool parse_share(const char *text, double *share, GError **error)
{
    bool is_percent = false;
    if (!parse_with_unit(text, "%", share, &is_percent))
        return fail_input(error, "the share \"%s\" is not a number; write it as 0.467 or 46.7%%",
                          text);
    if (!is_percent && *share > 1.0 && *share <= 100.0)
        return fail_input(error, "the share %s is over 1; for a percentage, write %s%%", text,
                          text);
    *share /= is_percent ? 100.0 : 1.0;
    return (*share >= 0.0 && *share <= 1.0) ||
           fail_input(error, "the share %s must be from 0 to 1, or from 0%% to 100%%", text);
}

static bool parse_factor(const char *text, double *factor, GError **error)
{
    bool has_unit = false;
    *factor = INFINITY;
    return g_ascii_strcasecmp(text, "inf") == 0 ||
           (parse_with_unit(text, "xX", factor, &has_unit) && *factor > 0.0) ||
           fail_input(error, "the factor \"%s\" must be a number above 0, such as 3 or 2.5x", text);
}

int command_amdahl(const call_t *call, GError **error)
{
    const char *const *const arguments = call->arguments;
    double share = NAN;
    double factor = NAN;
    if (!parse_share(arguments[0], &share, error) ||
        (arguments[1] && !parse_factor(arguments[1], &factor, error)))
        return EXIT_BAD_INPUT;

    if (arguments[1])
        printf("speedup %s = 1 / (1 - %.12g + %.12g / %.12g)\n",
               number_rounded(amdahl_speedup(share, factor)).text, share, share, factor);
    printf("bound   %s = 1 / (1 - %.12g)\n", number_rounded(amdahl_bound(share)).text, share);
    return EXIT_SUCCESS;
}
