#include "analysis/program/perf_screen.h"

#include <math.h>
#include <string.h>

#include "analysis/metrics/perf_rates.h"
#include "analysis/report/writers.h"

/* Below this, a count is mostly extrapolation. */
#define LOW_COVERAGE_PCT 10.0

enum {
    RUNS_SHOWN = 10,
    LINES_NAMED = 10,
};

static bool is_repeated(const perf_event_t *event, size_t most_rows G_GNUC_UNUSED)
{
    return event->is_repeated;
}

static bool is_barely_counted(const perf_event_t *event, size_t most_rows G_GNUC_UNUSED)
{
    return !isnan(event->value) && event->running_pct < LOW_COVERAGE_PCT;
}

static bool is_incomplete(const perf_event_t *event, size_t most_rows)
{
    /* duration_time, user_time and system_time are printed once, not once a CPU. */
    return event->status == PERF_PARTIAL ||
           (!isnan(event->value) && event->rows < most_rows && !strstr(event->name, "_time"));
}

static bool is_scattered(const perf_event_t *event, size_t most_rows G_GNUC_UNUSED)
{
    return strstr(event->name, "instructions") && event->most > 1.5 * event->least;
}

static const struct {
    bool (*applies)(const perf_event_t *event, size_t most_rows);
    const char *text;
} cautions[] = {
    {is_repeated, "listed more than once, so the better covered reading is shown, not their sum"},
    {is_barely_counted, "counted under a tenth of the time and scaled up, so not to be trusted"},
    {is_incomplete, "summed over fewer intervals or CPUs than the other events"},
    {is_scattered,
     "so far apart that the runs may be of different work, which --run N keeps apart"},
};

/* `whose` starts each notice. */
static void tell_cautions(const perf_stat_t *stat, const char *whose)
{
    size_t most_rows = 0;
    EACH (const perf_event_t, event, stat->events)
        most_rows = MAX(most_rows, event->rows);
    for (size_t kind = 0; kind < G_N_ELEMENTS(cautions); kind++) {
        g_autoptr(GString) names = g_string_new(NULL);
        EACH (const perf_event_t, event, stat->events) {
            if (cautions[kind].applies(event, most_rows))
                list_append(names, ", ", "%s", event->name);
        }
        if (names->len)
            g_message("%s%s: %s", whose, cautions[kind].text, names->str);
    }
}

static void tell_left_out(const perf_stat_t *stat)
{
    g_autoptr(GString) lines = g_string_new(NULL);
    EACH (const size_t, line, stat->unread_lines) {
        if (line_index < LINES_NAMED)
            list_append(lines, ", ", "%zu", *line);
    }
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

typedef struct {
    const perf_request_t *request;
    GString *screen;
    table_t *table; /* the one being filled */
} view_t;

static void show_table(view_t *view)
{
    g_autofree char *text =
        view->request->as_csv ? csv_from_table(view->table) : terminal_from_table(view->table);
    g_string_append(view->screen, text);
    g_clear_pointer(&view->table, table_free);
}

/* A count is shown in full, and milliseconds or joules with the decimals that perf gave. */
static void add_count(const view_t *view, const perf_event_t *event, double value)
{
    TABLE_ROW(view->table, SOURCE_IMPORTED, PUT("event", event->name), PUT("value", value),
              PUT("unit", event->unit), PUT("running_pct", event->running_pct),
              PUT("status", perf_status_name(event->status)));
    if (view->request->as_csv || isnan(value))
        return;
    const number_text_t shown = value == floor(value) ? number_grouped(value) : number_exact(value);
    TABLE_SET(view->table, PUT("value", shown.text));
}

static void add_row(const perf_row_t *row, void *context)
{
    const view_t *const view = context;
    if (view->request->run && row->run != view->request->run)
        return;
    const bool is_scaled = row->status == PERF_COUNTED && row->running_pct < 100.0;
    const perf_event_t event = {.name = row->event,
                                .unit = row->unit,
                                .running_pct = row->running_pct,
                                .status = is_scaled ? PERF_MULTIPLEXED : row->status};
    add_count(view, &event, row->value);
    TABLE_SET(view->table, PUT("time_s", row->time_s), PUT("place", row->place));
    if (table_find_column(view->table, "run") < view->table->column_count)
        TABLE_SET(view->table, PUT("run", row->run));
}

/* Rows are not kept, so `text` is parsed again. */
static void show_rows(view_t *view, const perf_stat_t *stat, char *text)
{
    view->table = table_declared("perf_rows");
    if (!stat->has_reruns)
        table_drop_column(view->table, "run");
    g_autoptr(arena_t) arena = arena_new();
    perf_stat_parse(arena, text, &(perf_visitor_t){add_row, view}, NULL);
    show_table(view);
}

static void show_runs(view_t *view, const perf_stat_t *stat)
{
    view->table = table_declared("perf_runs");
    EACH (const perf_stat_t, run, stat->each_run) {
        EACH (const perf_event_t, event, run->events) {
            add_count(view, event, event->value);
            TABLE_SET(view->table, PUT("run", run_index + 1), PUT("command", run->command));
        }
    }
    show_table(view);
}

/* A mean of whole counts has more decimals than anyone wants to read. */
static double shown_mean(const perf_event_t *event, bool as_csv)
{
    if (as_csv || event->runs < 2)
        return event->value;
    return event->value >= 1e4 ? round(event->value) : round(event->value * 100.0) / 100.0;
}

static void show_events(view_t *view, const perf_stat_t *stat)
{
    table_t *const table = view->table =
        table_declared(stat->has_reruns ? "perf_means" : "perf_events");
    bool has_variance = false;
    EACH (const perf_event_t, event, stat->events) {
        has_variance |= !isnan(event->variance_pct);
        add_count(view, event, shown_mean(event, view->request->as_csv));
        TABLE_SET(table, PUT("variance_pct", event->variance_pct));
        if (stat->has_reruns)
            TABLE_SET(table, PUT("runs", event->runs), PUT("stddev", event->deviation),
                      PUT("min", event->least), PUT("max", event->most));
    }
    if (stat->has_reruns)
        table_set_heading(table, "value", "Mean");
    if (!has_variance)
        table_hide_column(table, "variance_pct");
    show_table(view);
}

static void show_rates(view_t *view, const GArray *rates)
{
    view->table = table_declared("perf_rates");
    EACH (const perf_rate_t, rate, rates)
        TABLE_ROW(view->table, SOURCE_IMPORTED, PUT("metric", rate->name),
                  PUT("scope", *rate->scope ? rate->scope : "all"), PUT("value", rate->value),
                  PUT("meaning", rate->meaning), PUT("running_pct", rate->running_pct));
    show_table(view);
}

static void show_overview(view_t *view, const perf_stat_t *stat)
{
    GString *const screen = view->screen;
    if (stat->has_reruns && stat->runs <= RUNS_SHOWN) {
        show_runs(view, stat);
        g_string_append_c(screen, '\n');
    }
    show_events(view, stat);
    if (stat->intervals > 1)
        g_string_append_printf(screen, "Summed over %s%zu intervals.\n",
                               stat->runs > 1 ? "up to " : "", stat->intervals);
    if (stat->places > 1)
        g_string_append_printf(screen, "Summed over %zu CPUs, cores, sockets or threads.\n",
                               stat->places);
    if (stat->has_reruns)
        g_string_append_printf(screen,
                               "The mean of %zu runs; --runs lists them, and --run N reads one.\n",
                               stat->runs);
    else if (stat->runs > 1)
        g_string_append_printf(screen, "The events come from %zu separate runs.\n", stat->runs);
    if (!isnan(stat->elapsed_s))
        g_string_append_printf(screen, "Elapsed: %s s.\n", number_exact(stat->elapsed_s).text);
    g_string_append_c(screen, '\n');
    g_autoptr(GArray) rates = perf_rates(stat);
    if (rates->len > 0)
        show_rates(view, rates);
    else
        g_string_append(
            screen,
            "No rate follows from these events. IPC needs instructions and cycles; the mix needs\n"
            "instructions and branches; a miss rate needs both the misses and the accesses.\n");
}

static bool show_each_run(view_t *view, const perf_stat_t *stat, GError **error)
{
    if (view->request->as_csv || view->request->show == PERF_SHOW_RATES)
        return fail_input(error,
                          "its %zu runs are of different commands, which have no mean; list them "
                          "with --runs, or choose one with --run N",
                          stat->runs);
    EACH (const perf_stat_t, run, stat->each_run) {
        g_autofree char *command = terminal_escape(run->command);
        g_autofree char *whose = g_strdup_printf("run %u: ", run_index + 1);
        list_append(view->screen, "\n", "Run %u%s%s\n", run_index + 1, *command ? ": " : "",
                    command);
        tell_cautions(run, whose);
        show_overview(view, run);
    }
    return true;
}

static bool show_counts(view_t *view, const perf_stat_t *stat, GError **error)
{
    if (stat->mixes_commands)
        return show_each_run(view, stat, error);
    tell_cautions(stat, "");
    g_autoptr(GArray) rates = view->request->show == PERF_SHOW_RATES ? perf_rates(stat) : NULL;
    if (rates)
        show_rates(view, rates);
    else if (view->request->as_csv)
        show_events(view, stat);
    else
        show_overview(view, stat);
    return true;
}

static bool show_text(view_t *view, char *text, GError **error)
{
    const perf_request_t *const request = view->request;
    g_autofree char *uncut = request->show == PERF_SHOW_ROWS ? g_strdup(text) : NULL;
    g_autoptr(arena_t) arena = arena_new();
    const perf_stat_t *const stat = perf_stat_parse(arena, text, NULL, error);
    if (!stat)
        return false;
    if (request->run > stat->runs)
        return fail_input(error, "there is no run %zu; choose from 1 to %zu", request->run,
                          stat->runs);
    tell_left_out(stat);
    if (request->show == PERF_SHOW_ROWS)
        show_rows(view, stat, uncut);
    else if (request->show == PERF_SHOW_RUNS)
        show_runs(view, stat);
    else
        return show_counts(view, request->run ? stat->each_run->pdata[request->run - 1] : stat,
                           error);
    return true;
}

static bool show_bytes(view_t *view, GBytes *bytes, GError **error)
{
    size_t size = 0;
    const char *const data = g_bytes_get_data(bytes, &size);
    if (size > sizeof "PERFILE2" && memcmp(data, "PERFILE2", strlen("PERFILE2")) == 0)
        return fail_input(error, "this is perf's binary data, not the text that `perf stat` "
                                 "prints; save that with `perf stat -o FILE COMMAND`");
    g_autofree char *pasted = text_from_bytes(data, size, error);
    if (!pasted)
        return false;
    g_autofree char *text = text_unpaste(pasted);
    g_clear_pointer(&pasted, g_free);
    return show_text(view, text, error);
}

bool perf_screen(const char *path, const perf_request_t *request, GString *screen, GError **error)
{
    g_autoptr(GBytes) bytes = file_read(path, PERF_FILE_LIMIT, error);
    if (!bytes)
        return false;
    if (show_bytes(&(view_t){.request = request, .screen = screen}, bytes, error))
        return true;
    g_prefix_error(error, "%s: ", path);
    return false;
}
