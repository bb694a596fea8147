/* The commands that measure nothing: they read other tools' output, or calculate. */
#include "analysis/cli/cli.h"
#include "analysis/metrics/counters.h"
#include "analysis/metrics/formulas.h"
#include "analysis/program/program.h"
#include "analysis/report/writers.h"

static bool starts_as(GBytes *bytes, const char *signature)
{
    return g_bytes_get_size(bytes) > strlen(signature) + 1 &&
           memcmp(g_bytes_get_data(bytes, NULL), signature, strlen(signature)) == 0;
}

/* The caller owns the result. */
static char *unpasted(GBytes *bytes, GError **error)
{
    g_autofree char *text =
        text_from_bytes(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), error);
    return text ? text_unpaste(text) : NULL;
}

/* plab gprof */

enum { ROWS_SHOWN = 20 };

static gprof_t *parse_gprof(arena_t *arena, GBytes *bytes, GError **error)
{
    if (starts_as(bytes, "gmon\1") || starts_as(bytes, "\177ELF"))
        return null_input(error, "this is one of gprof's inputs, not the text that gprof prints");
    g_autofree char *text = unpasted(bytes, error);
    return text ? gprof_parse(arena, text, error) : NULL;
}

bool command_gprof(const call_t *call, GError **error)
{
    const char *const path = call->arguments[0];
    g_autoptr(GBytes) bytes = file_read(path, GPROF_FILE_LIMIT, error);
    if (!bytes)
        return false;
    g_autoptr(GError) cause = NULL;
    gprof_t *const gprof = parse_gprof(call->arena, bytes, &cause);
    if (!gprof)
        return fail_input(error, "%s: %s; make it with `LC_ALL=C gprof PROGRAM gmon.out > FILE`",
                          path, cause->message);
    if (call_has(call, "arcs") && gprof->nodes->len == 0)
        return fail_input(error, "%s has no call graph; run gprof without -p", path);
    if (call_has(call, "merge"))
        gprof_merge_names(gprof);
    g_autoptr(report_t) report = report_new();
    gprof_present_file(report, gprof, call_has(call, "all") ? SIZE_MAX : ROWS_SHOWN);
    if (call_has(call, "arcs") || call_has(call, "csv")) {
        g_autoptr(table_t) table = gprof_file_table(gprof, call_has(call, "arcs"));
        cli_print_table(table, true);
    } else {
        g_autofree char *screen = terminal_from_report(report, NULL, 0);
        cli_print(screen);
    }
    EACH (const char, doubt, report->alerts)
        cli_notice(doubt);
    return true;
}

/* plab perf */

/* Below this, a count is mostly extrapolation. */
#define LOW_COVERAGE_PCT 10.0

enum {
    RUNS_SHOWN = 10,
    LINES_NAMED = 10,
};

/* `whose` starts each notice. */
static void tell_cautions(const call_t *call, const perf_stat_t *stat, const char *whose)
{
    static const char *const cautions[] = {
        "listed more than once, so the better covered reading is shown, not their sum",
        "counted under a tenth of the time and scaled up, so not to be trusted",
        "summed over fewer intervals or CPUs than the other events",
        "so far apart that the runs may be of different work, which --run N keeps apart",
    };
    size_t most_rows = 0;
    EACH (const perf_event_t, event, stat->events)
        most_rows = MAX(most_rows, event->rows);
    for (size_t kind = 0; kind < G_N_ELEMENTS(cautions); kind++) {
        GString *const names = arena_string(call->arena);
        EACH (const perf_event_t, event, stat->events) {
            const bool is_known = !isnan(event->value);
            /* duration_time, user_time and system_time are printed once, not once a CPU. */
            const bool lacks_rows = event->rows < most_rows && !strstr(event->name, "_time");
            const bool applies[] = {
                event->is_repeated,
                is_known && event->running_pct < LOW_COVERAGE_PCT,
                event->status == PERF_PARTIAL || (is_known && lacks_rows),
                strstr(event->name, "instructions") && event->most > 1.5 * event->least,
            };
            if (applies[kind])
                list_append(names, ", ", "%s", event->name);
        }
        if (names->len)
            g_message("%s%s: %s", whose, cautions[kind], names->str);
    }
}

static void tell_left_out(const perf_stat_t *stat)
{
    g_autoptr(GString) lines = g_string_new(NULL);
    for (guint i = 0; i < MIN(stat->unread_lines->len, LINES_NAMED); i++)
        list_append(lines, ", ", "%zu", g_array_index(stat->unread_lines, size_t, i));
    if (stat->unread_lines->len > LINES_NAMED)
        g_string_append_printf(lines, " and %u more", stat->unread_lines->len - LINES_NAMED);
    if (lines->len > 0)
        g_message("left out, as other text than perf's rows, though it looks like a count: line %s",
                  lines->str);
    if (stat->summary_line)
        g_message("the counts with no time, from line %zu, are taken for the summary of the "
                  "intervals above them, and left out",
                  stat->summary_line);
}

/* A count is shown in full, and milliseconds or joules with the decimals that perf gave. */
static void add_count(table_t *table, const perf_event_t *event, double value, bool as_csv)
{
    TABLE_ROW(table, SOURCE_IMPORTED, PUT("event", event->name), PUT("value", value),
              PUT("unit", event->unit), PUT("running_pct", event->running_pct),
              PUT("status", perf_status_names[event->status]));
    const number_text_t shown = value == floor(value) ? number_grouped(value) : number_exact(value);
    if (!as_csv && !isnan(value))
        TABLE_SET(table, PUT("value", shown.text));
}

/* `run` is from 1, or 0 for all. */
static void show_rows(const perf_stat_t *stat, const GArray *rows, size_t run, bool as_csv)
{
    g_autoptr(table_t) table = table_declared("perf_rows");
    if (!stat->has_reruns)
        table_drop_column(table, "run");
    EACH (const perf_row_t, row, rows) {
        if (run && row->run != run)
            continue;
        const bool is_scaled = row->status == PERF_COUNTED && row->running_pct < 100.0;
        const perf_event_t event = {row->event, row->unit, .running_pct = row->running_pct,
                                    .status = is_scaled ? PERF_MULTIPLEXED : row->status};
        add_count(table, &event, row->value, as_csv);
        TABLE_OFFER(table, PUT("time_s", row->time_s), PUT("place", row->place),
                    PUT("run", row->run));
    }
    cli_print_table(table, as_csv);
}

static void show_runs(const perf_stat_t *stat, bool as_csv)
{
    g_autoptr(table_t) table = table_declared("perf_runs");
    EACH (const perf_stat_t, run, stat->each_run) {
        EACH (const perf_event_t, event, run->events) {
            add_count(table, event, event->value, as_csv);
            TABLE_SET(table, PUT("run", run_index + 1), PUT("command", run->command));
        }
    }
    cli_print_table(table, as_csv);
}

static void show_events(const perf_stat_t *stat, bool as_csv)
{
    g_autoptr(table_t) table = table_declared(stat->has_reruns ? "perf_means" : "perf_events");
    EACH (const perf_event_t, event, stat->events) {
        /* A mean of whole counts has more decimals than anyone wants to read. */
        const double value = event->value;
        const double rounded = value >= 1e4 ? round(value) : round(value * 100.0) / 100.0;
        add_count(table, event, as_csv || event->runs < 2 ? value : rounded, as_csv);
        TABLE_OFFER(table, PUT("variance_pct", event->variance_pct), PUT("runs", event->runs),
                    PUT("stddev", event->deviation), PUT("min", event->least),
                    PUT("max", event->most));
    }
    if (stat->has_reruns)
        table_set_heading(table, "value", "Mean");
    if (!table_has_values(table, "variance_pct"))
        table_hide_column(table, "variance_pct");
    cli_print_table(table, as_csv);
}

static void show_rates(const GArray *rates, bool as_csv)
{
    g_autoptr(table_t) table = table_declared("perf_rates");
    EACH (const perf_rate_t, rate, rates)
        TABLE_ROW(table, SOURCE_IMPORTED, PUT("metric", rate->name),
                  PUT("scope", *rate->scope ? rate->scope : "all"), PUT("value", rate->value),
                  PUT("meaning", rate->meaning), PUT("running_pct", rate->running_pct));
    cli_print_table(table, as_csv);
}

static void show_overview(const call_t *call, const perf_stat_t *stat)
{
    if (stat->has_reruns && stat->runs <= RUNS_SHOWN) {
        show_runs(stat, false);
        putchar('\n');
    }
    show_events(stat, false);
    if (stat->intervals > 1)
        printf("Summed over %s%zu intervals.\n", stat->runs > 1 ? "up to " : "", stat->intervals);
    if (stat->places > 1)
        printf("Summed over %zu CPUs, cores, sockets or threads.\n", stat->places);
    if (stat->has_reruns)
        printf("The mean of %zu runs; --runs lists them, and --run N reads one.\n", stat->runs);
    else if (stat->runs > 1)
        printf("The events come from %zu separate runs.\n", stat->runs);
    if (!isnan(stat->elapsed_s))
        printf("Elapsed: %s s.\n", number_exact(stat->elapsed_s).text);
    putchar('\n');
    const GArray *const rates = perf_rates(call->arena, stat);
    if (rates->len > 0)
        show_rates(rates, false);
    else
        puts("No rate follows from these events. IPC needs instructions and cycles; the mix needs\n"
             "instructions and branches; a miss rate needs both the misses and the accesses.");
}

static bool show_each_run(const call_t *call, const perf_stat_t *stat, GError **error)
{
    if (call_has(call, "csv") || call_has(call, "rates"))
        return fail_input(error,
                          "its %zu runs are of different commands, which have no mean; list them "
                          "with --runs, or choose one with --run N",
                          stat->runs);
    EACH (const perf_stat_t, run, stat->each_run) {
        g_autofree char *command = terminal_escape(run->command);
        printf("%sRun %u%s%s\n", run_index ? "\n" : "", run_index + 1, *command ? ": " : "",
               command);
        tell_cautions(call, run, arena_format(call->arena, "run %u: ", run_index + 1));
        show_overview(call, run);
    }
    return true;
}

static bool show_counts(const call_t *call, const perf_stat_t *stat, GError **error)
{
    if (stat->mixes_commands)
        return show_each_run(call, stat, error);
    tell_cautions(call, stat, "");
    if (call_has(call, "rates"))
        show_rates(perf_rates(call->arena, stat), call_has(call, "csv"));
    else if (call_has(call, "csv"))
        show_events(stat, true);
    else
        show_overview(call, stat);
    return true;
}

static bool show_perf(const call_t *call, GBytes *bytes, size_t run, GError **error)
{
    if (starts_as(bytes, "PERFILE2"))
        return fail_input(error, "this is perf's binary data, not the text that `perf stat` "
                                 "prints; save that with `perf stat -o FILE COMMAND`");
    GArray *const rows =
        call_has(call, "rows") ? arena_array(call->arena, sizeof(perf_row_t)) : NULL;
    g_autofree char *text = unpasted(bytes, error);
    const perf_stat_t *const stat = text ? perf_stat_parse(call->arena, text, rows, error) : NULL;
    if (!stat)
        return false;
    if (run > stat->runs)
        return fail_input(error, "there is no run %zu; choose from 1 to %zu", run, stat->runs);
    tell_left_out(stat);
    if (rows)
        show_rows(stat, rows, run, call_has(call, "csv"));
    else if (call_has(call, "runs"))
        show_runs(stat, call_has(call, "csv"));
    else
        return show_counts(call, run ? stat->each_run->pdata[run - 1] : stat, error);
    return true;
}

static bool read_perf_flags(const call_t *call, guint64 *run, GError **error)
{
    if (call_has(call, "rates") + call_has(call, "rows") + call_has(call, "runs") > 1)
        return fail_input(error, "--rates, --rows and --runs are different tables; choose one");
    const char *const text = call_has(call, "run") ? call_text(call, "run") : "0";
    if (!g_ascii_string_to_unsigned(text, 10, 0, G_MAXINT, run, NULL) ||
        (*run > 0 && call_has(call, "runs")))
        return fail_input(error, "--run takes a run's number, from 1, and does not go with --runs");
    return true;
}

bool command_perf(const call_t *call, GError **error)
{
    guint64 run = 0;
    if (!read_perf_flags(call, &run, error))
        return false;
    g_autoptr(GBytes) bytes = file_read(call->arguments[0], PERF_FILE_LIMIT, error);
    return bytes &&
           (show_perf(call, bytes, run, error) || fail_at(error, "%s: ", call->arguments[0]));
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

bool command_amdahl(const call_t *call, GError **error)
{
    const char *const *const arguments = call->arguments;
    double share = NAN;
    double factor = NAN;
    if (!parse_share(arguments[0], &share, error) ||
        (arguments[1] && !parse_factor(arguments[1], &factor, error)))
        return false;

    if (arguments[1])
        printf("speedup %s = 1 / (1 - %.12g + %.12g / %.12g)\n",
               number_rounded(amdahl_speedup(share, factor)).text, share, share, factor);
    printf("bound   %s = 1 / (1 - %.12g)\n", number_rounded(amdahl_bound(share)).text, share);
    return true;
}
