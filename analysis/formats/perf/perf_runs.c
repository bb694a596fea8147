/* From rows to counts: the totals of one run, the mean of several, and where one ends. */
#include "analysis/formats/perf/perf_rows.h"

#include <math.h>
#include <string.h>

static perf_stat_t *perf_stat_new(arena_t *arena)
{
    perf_stat_t *const stat = ARENA_NEW(arena, perf_stat_t, 1);
    *stat =
        (perf_stat_t){.events = arena_pointers(arena), .runs = 1, .command = "", .elapsed_s = NAN};
    return stat;
}

/* To the six decimals that perf prints at most; any more are the rounding of a sum. */
static double perf_round(double value)
{
    return value < 1e9 ? round(value * 1e6) / 1e6 : value;
}

/* Sums one run's rows over intervals and places, and never adds two readings of the same thing. */

/* Two counters of one event that both ran all the time agree far better than this. */
#define SAME_RUN_TOLERANCE 0.01

typedef struct {
    perf_event_t event; /* first, so that perf_stat_t can list it */
    size_t counted_rows;
    size_t lost_rows; /* wanted, but never given a counter */
    size_t covered_rows;
    double running_sum;
    bool is_supported;
} total_t;

/* One event in one place. Its latest row is held back, in case a better reading follows. */
typedef struct {
    total_t *total;
    perf_row_t latest; /* its strings are not kept */
} series_t;

typedef struct {
    arena_t *arena;
    perf_stat_t *stat;
    GHashTable *by_event;
    GHashTable *by_series;
    GHashTable *places;
    GPtrArray *series;
    double time_s; /* of the latest interval */
} perf_totals_t;

typedef enum {
    PERF_ROW_FOLLOWS,   /* a new event, place or interval */
    PERF_ROW_REPEATS,   /* a second reading, which the same run could have given */
    PERF_ROW_DISAGREES, /* one that differs, though both counters ran all the time */
    PERF_ROW_RESTARTS,  /* its time, or its lack of one, does not fit the run's */
    PERF_ROW_SUMS_UP,   /* the total of the intervals before it, from --summary */
} perf_fit_t;

static perf_totals_t *perf_totals_new(arena_t *arena)
{
    perf_totals_t *const totals = g_new(perf_totals_t, 1);
    *totals = (perf_totals_t){
        .arena = arena,
        .stat = perf_stat_new(arena),
        .by_event = g_hash_table_new(g_str_hash, g_str_equal),
        .by_series = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .series = g_ptr_array_new_with_free_func(g_free),
        .time_s = NAN,
    };
    return totals;
}

static void perf_totals_free(perf_totals_t *totals)
{
    g_hash_table_unref(totals->by_event);
    g_hash_table_unref(totals->by_series);
    g_hash_table_unref(totals->places);
    g_ptr_array_unref(totals->series);
    g_free(totals);
}

static bool perf_totals_is_empty(const perf_totals_t *totals)
{
    return totals->series->len == 0;
}

static char *series_key(const perf_row_t *row)
{
    return g_strconcat(row->event, "\n", row->place, NULL);
}

static perf_fit_t perf_totals_fit(const perf_totals_t *totals, const perf_row_t *row)
{
    if (isnan(row->time_s) && !isnan(totals->time_s))
        return g_hash_table_contains(totals->by_event, row->event) ? PERF_ROW_SUMS_UP
                                                                   : PERF_ROW_RESTARTS;
    if (!isnan(row->time_s) && isnan(totals->time_s))
        return PERF_ROW_RESTARTS;
    if (row->time_s > totals->time_s)
        return PERF_ROW_FOLLOWS;
    g_autofree char *key = series_key(row);
    const series_t *const series = g_hash_table_lookup(totals->by_series, key);
    if (!series || row->time_s > series->latest.time_s)
        return PERF_ROW_FOLLOWS;
    const perf_row_t *const held = &series->latest;
    if (row->time_s < held->time_s)
        return PERF_ROW_RESTARTS;
    /* No two runs share a time to the nanosecond. */
    const bool disagrees = isnan(row->time_s) && !(row->running_pct < 100.0) &&
                           !(held->running_pct < 100.0) &&
                           fabs(row->value - held->value) > SAME_RUN_TOLERANCE * held->value;
    return disagrees ? PERF_ROW_DISAGREES : PERF_ROW_REPEATS;
}

static void settle(const series_t *series)
{
    total_t *const total = series->total;
    const perf_row_t *const row = &series->latest;
    total->event.variance_pct = total->event.rows++ ? NAN : row->variance_pct;
    total->is_supported |= row->status != PERF_NOT_SUPPORTED;
    /* <not counted> at 100% is a program that slept through the interval: nothing is lost. */
    const bool is_lost = row->status == PERF_NOT_COUNTED && row->running_pct < 100.0;
    total->lost_rows += is_lost;
    if (row->status == PERF_COUNTED) {
        total->event.value += row->value;
        total->counted_rows++;
    }
    if ((row->status == PERF_COUNTED || is_lost) && !isnan(row->running_pct)) {
        total->running_sum += row->running_pct;
        total->covered_rows++;
    }
}

static void take_better(series_t *series, const perf_row_t *row)
{
    const perf_row_t *const held = &series->latest;
    series->total->event.is_repeated = true;
    if (row->status < held->status ||
        (row->status == held->status && row->running_pct > held->running_pct))
        series->latest = *row;
}

static total_t *total_of(perf_totals_t *totals, const perf_row_t *row)
{
    total_t *total = g_hash_table_lookup(totals->by_event, row->event);
    if (total)
        return total;
    char *const name = arena_text(totals->arena, row->event);
    total = ARENA_NEW(totals->arena, total_t, 1);
    *total = (total_t){
        .event = {.name = name, .unit = arena_text(totals->arena, row->unit)},
    };
    g_hash_table_insert(totals->by_event, name, total);
    g_ptr_array_add(totals->stat->events, total);
    return total;
}

static bool add_to_series(perf_totals_t *totals, total_t *total, const perf_row_t *row,
                          GError **error)
{
    g_autofree char *key = series_key(row);
    series_t *series = g_hash_table_lookup(totals->by_series, key);
    if (series && !(row->time_s > series->latest.time_s)) {
        take_better(series, row);
        return true;
    }
    if (series) {
        settle(series);
    } else {
        if (totals->series->len == PERF_SERIES_LIMIT)
            return fail_input(error,
                              "line %zu: more than %d events times CPUs or threads; let perf sum "
                              "the CPUs or threads",
                              row->line, PERF_SERIES_LIMIT);
        series = g_new(series_t, 1);
        g_ptr_array_add(totals->series, series);
        g_hash_table_insert(totals->by_series, g_steal_pointer(&key), series);
        if (*row->place)
            g_hash_table_add(totals->places, g_strdup(row->place));
    }
    *series = (series_t){.total = total, .latest = *row};
    return true;
}

static bool perf_totals_add(perf_totals_t *totals, const perf_row_t *row, GError **error)
{
    if (!isnan(row->time_s) && !(row->time_s <= totals->time_s)) {
        totals->time_s = row->time_s;
        totals->stat->intervals++;
    }
    return add_to_series(totals, total_of(totals, row), row, error);
}

static void conclude(total_t *total)
{
    perf_event_t *const event = &total->event;
    event->running_pct =
        total->covered_rows
            ? round(100.0 * total->running_sum / (double)total->covered_rows) / 100.0
            : NAN;
    event->deviation = NAN;
    if (!total->counted_rows) {
        event->value = event->least = event->most = event->variance_pct = NAN;
        event->status = total->is_supported ? PERF_NOT_COUNTED : PERF_NOT_SUPPORTED;
        return;
    }
    event->value = event->least = event->most = perf_round(event->value);
    event->runs = 1;
    const bool is_multiplexed = total->running_sum < 100.0 * (double)total->covered_rows;
    event->status = is_multiplexed ? PERF_MULTIPLEXED : PERF_COUNTED;
    if (total->lost_rows)
        event->status = PERF_PARTIAL;
}

static perf_stat_t *perf_totals_finish(perf_totals_t *totals)
{
    EACH (const series_t, series, totals->series)
        settle(series);
    EACH (total_t, total, totals->stat->events)
        conclude(total);
    totals->stat->places = g_hash_table_size(totals->places);
    return totals->stat;
}

/* Several runs as one set of events: each is its mean over the runs that counted it. */

typedef struct {
    perf_event_t event; /* first, so that perf_stat_t can list it */
    const char *command;
    double squares; /* of the distances from the mean, by Welford's method */
} mean_t;

static void add_reading(mean_t *mean, const perf_event_t *reading)
{
    perf_event_t *const event = &mean->event;
    if (isnan(reading->value))
        return;
    if (isnan(event->value)) {
        *event = *reading;
        return;
    }
    const double runs = (double)++event->runs;
    const double distance = reading->value - event->value;
    event->value += distance / runs;
    mean->squares += distance * (reading->value - event->value);
    event->deviation = sqrt(mean->squares / (runs - 1.0));
    event->least = fmin(event->least, reading->value);
    event->most = fmax(event->most, reading->value);
    event->running_pct += (reading->running_pct - event->running_pct) / runs;
    event->variance_pct = NAN;
    event->status = MAX(event->status, reading->status);
    event->rows = MAX(event->rows, reading->rows);
    event->is_repeated |= reading->is_repeated;
}

static void add_run(arena_t *arena, perf_stat_t *stat, GHashTable *by_name, const perf_stat_t *run)
{
    stat->intervals = MAX(stat->intervals, run->intervals);
    stat->places = MAX(stat->places, run->places);
    EACH (const perf_event_t, reading, run->events) {
        mean_t *mean = g_hash_table_lookup(by_name, reading->name);
        if (mean) {
            stat->has_reruns = true;
            stat->mixes_commands |= strcmp(mean->command, run->command) != 0;
            add_reading(mean, reading);
            continue;
        }
        mean = ARENA_NEW(arena, mean_t, 1);
        *mean = (mean_t){.event = *reading, .command = run->command};
        g_hash_table_insert(by_name, (void *)reading->name, mean);
        g_ptr_array_add(stat->events, mean);
    }
}

static perf_stat_t *perf_mean(arena_t *arena, GPtrArray *runs)
{
    perf_stat_t *const stat = perf_stat_new(arena);
    stat->runs = runs->len;
    stat->each_run = runs;
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (const perf_stat_t, run, runs)
        add_run(arena, stat, by_name, run);
    EACH (perf_event_t, event, stat->events) {
        if (event->runs > 1)
            event->value = perf_round(event->value);
    }
    if (runs->len == 1)
        stat->elapsed_s = ((const perf_stat_t *)runs->pdata[0])->elapsed_s;
    return stat;
}

/*
 * Tells one run of perf from the next. A heading or "# started on" says so outright. CSV and JSON
 * on a terminal have neither, and one run may list an event twice, so there a run ends where its
 * events come again after other text, or in the same order, or where its clock starts again.
 */

struct perf_runs {
    arena_t *arena;
    const perf_visitor_t *visitor;
    GPtrArray *finished; /* of perf_stat_t */
    perf_totals_t *current;
    GArray *stretch; /* of perf_row_t: rows with no time, and no other text between them */
    GStringChunk *strings;
    const char *command;
    double elapsed_s;
    bool is_announced; /* the current rows follow a heading or a mark */
    size_t summary_line;
};

static void perf_runs_clear(void *runs)
{
    perf_totals_free(((perf_runs_t *)runs)->current);
}

perf_runs_t *perf_runs_new(arena_t *arena, const perf_visitor_t *visitor)
{
    perf_runs_t *const runs = ARENA_NEW(arena, perf_runs_t, 1);
    *runs = (perf_runs_t){
        .arena = arena,
        .visitor = visitor,
        .finished = arena_pointers(arena),
        .current = perf_totals_new(arena),
        .stretch = arena_array(arena, sizeof(perf_row_t)),
        .strings = arena_keep(arena, g_string_chunk_new(1024), (GDestroyNotify)g_string_chunk_free),
        .command = "",
        .elapsed_s = NAN,
    };
    return arena_keep(arena, runs, perf_runs_clear);
}

bool perf_runs_is_empty(const perf_runs_t *runs)
{
    return runs->finished->len == 0 && runs->stretch->len == 0 &&
           perf_totals_is_empty(runs->current);
}

static bool end_run(perf_runs_t *runs, GError **error)
{
    if (perf_totals_is_empty(runs->current))
        return true;
    if (runs->finished->len == PERF_RUN_LIMIT)
        return fail_input(error, "there are over %d runs of perf; split the file", PERF_RUN_LIMIT);
    perf_stat_t *const stat = perf_totals_finish(runs->current);
    stat->command = runs->command;
    stat->elapsed_s = runs->elapsed_s;
    g_ptr_array_add(runs->finished, stat);
    perf_totals_free(runs->current);
    runs->current = perf_totals_new(runs->arena);
    runs->command = "";
    runs->elapsed_s = NAN;
    return true;
}

static bool count_row(perf_runs_t *runs, perf_row_t *row, GError **error)
{
    const perf_fit_t fit = perf_totals_fit(runs->current, row);
    if (fit == PERF_ROW_SUMS_UP) {
        runs->summary_line = runs->summary_line ? runs->summary_line : row->line;
        return true;
    }
    const bool starts_run =
        fit == PERF_ROW_RESTARTS || (fit == PERF_ROW_DISAGREES && !runs->is_announced);
    if (starts_run && !end_run(runs, error))
        return false;
    row->run = runs->finished->len + 1;
    if (runs->visitor)
        runs->visitor->visit(row, runs->visitor->context);
    return perf_totals_add(runs->current, row, error);
}

/* Their strings are interned. */
static bool is_same_series(const perf_row_t *one, const perf_row_t *other)
{
    return one->event == other->event && one->place == other->place;
}

/* After how many rows the list repeats itself to its end, at least once in full; else `count`. */
static size_t find_period(const perf_row_t *rows, size_t count)
{
    /* Knuth, Morris and Pratt's table: the longest proper prefix that ends at each row. */
    g_autofree size_t *border = g_new0(size_t, count);
    for (size_t i = 1; i < count; i++) {
        size_t length = border[i - 1];
        while (length > 0 && !is_same_series(&rows[i], &rows[length]))
            length = border[length - 1];
        border[i] = length + is_same_series(&rows[i], &rows[length]);
    }
    const size_t period = count - border[count - 1];
    return 2 * period <= count ? period : count;
}

bool perf_runs_interrupt(perf_runs_t *runs, GError **error)
{
    perf_row_t *const rows = (perf_row_t *)runs->stretch->data;
    const size_t count = runs->stretch->len;
    if (count == 0)
        return true;
    const size_t period = runs->is_announced ? count : find_period(rows, count);
    bool comes_again = false;
    for (size_t i = 0; i < period; i++) {
        const perf_fit_t fit = perf_totals_fit(runs->current, &rows[i]);
        comes_again |= fit == PERF_ROW_REPEATS || fit == PERF_ROW_DISAGREES;
    }
    size_t next_run = comes_again ? 0 : period;
    for (size_t i = 0; i < count; i++) {
        if (i == next_run && !end_run(runs, error))
            return false;
        next_run += i == next_run ? period : 0;
        if (!count_row(runs, &rows[i], error))
            return false;
    }
    g_array_set_size(runs->stretch, 0);
    runs->is_announced = false;
    return true;
}

bool perf_runs_announce(perf_runs_t *runs, const char *command, GError **error)
{
    if (!perf_runs_interrupt(runs, error) || !end_run(runs, error))
        return false;
    runs->command = g_string_chunk_insert_const(runs->strings, command);
    runs->elapsed_s = NAN;
    runs->is_announced = true;
    return true;
}

bool perf_runs_set_elapsed(perf_runs_t *runs, double elapsed_s, GError **error)
{
    if (!perf_runs_interrupt(runs, error))
        return false;
    runs->elapsed_s = elapsed_s;
    return true;
}

/* With no unit, a clock is in milliseconds before perf 4.19 and in nanoseconds near 6.17. */
static void clock_to_msec(perf_row_t *row)
{
    const bool looks_like_ns =
        row->run_ns > 0.0 ? row->value > row->run_ns / 1e3 : row->value == floor(row->value);
    if (*row->unit ? g_ascii_strcasecmp(row->unit, "ns") == 0 : looks_like_ns)
        row->value /= 1e6;
    row->unit = "msec";
}

bool perf_runs_add(perf_runs_t *runs, const perf_row_t *found, GError **error)
{
    perf_row_t row = *found;
    if (row.running_pct > 100.0)
        return fail_input(error,
                          "line %zu: no counter runs for %g%% of the time; use the file as "
                          "perf wrote it",
                          row.line, row.running_pct);
    if (row.status == PERF_NOT_SUPPORTED)
        row.running_pct = NAN;
    if (perf_is_clock(row.event))
        clock_to_msec(&row);
    if (!isnan(row.time_s))
        return perf_runs_interrupt(runs, error) && count_row(runs, &row, error);
    row.event = g_string_chunk_insert_const(runs->strings, row.event);
    row.place = g_string_chunk_insert_const(runs->strings, row.place);
    row.unit = g_string_chunk_insert_const(runs->strings, row.unit);
    g_array_append_val(runs->stretch, row);
    return true;
}

perf_stat_t *perf_runs_finish(perf_runs_t *runs, GError **error)
{
    if (!perf_runs_interrupt(runs, error) || !end_run(runs, error))
        return NULL;
    perf_stat_t *const stat = perf_mean(runs->arena, runs->finished);
    stat->summary_line = runs->summary_line;
    return stat;
}
