/* From rows to counts: the totals of one run, where one ends, and the mean of several. */
#include "analysis/formats/perf/perf_reader.h"

/* Two counters of one event that both ran all the time agree far better than this. */
#define SAME_RUN_TOLERANCE 0.01

static perf_stat_t *stat_new(arena_t *arena)
{
    return ARENA_MAKE(arena, perf_stat_t, arena_pointers(arena), .runs = 1, .command = "",
                      .elapsed_s = NAN);
}

/* To the six decimals that perf prints at most; any more are the rounding of a sum. */
static double perf_round(double value)
{
    return value < 1e9 ? round(value * 1e6) / 1e6 : value;
}

/* A row's strings are interned. */
static guint hash_series(const void *data)
{
    const perf_row_t *const row = data;
    return g_direct_hash(row->event) * 1000003U + g_direct_hash(row->place);
}

static gboolean is_same_series(const void *a, const void *b)
{
    const perf_row_t *const one = a;
    const perf_row_t *const other = b;
    return one->event == other->event && one->place == other->place;
}

void perf_runs_start(perf_reader_t *reader)
{
    arena_t *const arena = reader->arena;
    reader->file = stat_new(arena);
    reader->file->each_run = arena_pointers(arena);
    reader->file->unread_lines = arena_array(arena, sizeof(size_t));
    reader->run = stat_new(arena);
    reader->stretch = arena_array(arena, sizeof(perf_row_t));
    reader->latest = arena_pointers(arena);
    g_ptr_array_set_free_func(reader->latest, g_free);
    reader->series = arena_hashed(arena, hash_series, is_same_series);
    reader->by_event = arena_hashed(arena, NULL, NULL);
}

bool perf_runs_are_empty(const perf_reader_t *reader)
{
    return reader->file->each_run->len + reader->stretch->len + reader->latest->len == 0;
}

/* Sums one run's rows over intervals and places, and never adds two readings of the same thing. */

typedef struct {
    perf_event_t event; /* first, so that perf_stat_t can list it */
    bool has_lost_row;  /* that was wanted, but never given a counter */
    double covered_rows;
    double running_sum;
} total_t;

static total_t *total_of(const perf_reader_t *reader, const perf_row_t *row)
{
    total_t *total = g_hash_table_lookup(reader->by_event, row->event);
    if (!total) {
        total = ARENA_NEW(reader->arena, total_t, 1);
        total->event = (perf_event_t){row->event, row->unit, .status = PERF_NOT_SUPPORTED};
        g_hash_table_insert(reader->by_event, (void *)row->event, total);
        g_ptr_array_add(reader->run->events, total);
    }
    return total;
}

static void add_to_total(total_t *total, const perf_row_t *row)
{
    total->event.variance_pct = total->event.rows++ ? NAN : row->variance_pct;
    total->event.status = MIN(total->event.status, row->status);
    total->event.value += row->status == PERF_COUNTED ? row->value : 0.0;
    /* <not counted> at 100% is a program that slept through the interval: nothing is lost. */
    const bool is_lost = row->status == PERF_NOT_COUNTED && row->running_pct < 100.0;
    total->has_lost_row |= is_lost;
    if ((row->status == PERF_COUNTED || is_lost) && !isnan(row->running_pct)) {
        total->running_sum += row->running_pct;
        total->covered_rows++;
    }
}

static void add_to_series(perf_reader_t *reader, const perf_row_t *row)
{
    total_t *const total = total_of(reader, row);
    perf_row_t *const latest = g_hash_table_lookup(reader->series, row);
    if (!latest && reader->latest->len == PERF_SERIES_LIMIT) {
        perf_refuse(reader,
                    "line %zu: more than %d events times CPUs or threads; let perf sum the CPUs "
                    "or threads",
                    row->line, PERF_SERIES_LIMIT);
    } else if (!latest) {
        perf_row_t *const first = g_memdup2(row, sizeof *row);
        g_ptr_array_add(reader->latest, first);
        g_hash_table_add(reader->series, first);
    } else if (row->time_s > latest->time_s) {
        add_to_total(total, latest);
        *latest = *row;
    } else {
        total->event.is_repeated = true;
        if (row->status < latest->status ||
            (row->status == latest->status && row->running_pct > latest->running_pct))
            *latest = *row;
    }
}

static void conclude(total_t *total)
{
    perf_event_t *const event = &total->event;
    const double covered = total->covered_rows;
    event->running_pct = covered > 0 ? round(100.0 * total->running_sum / covered) / 100.0 : NAN;
    event->deviation = NAN;
    if (event->status != PERF_COUNTED) {
        event->value = event->least = event->most = event->variance_pct = NAN;
        return;
    }
    event->value = event->least = event->most = perf_round(event->value);
    event->runs = 1;
    if (total->has_lost_row)
        event->status = PERF_PARTIAL;
    else if (total->running_sum < 100.0 * covered)
        event->status = PERF_MULTIPLEXED;
}

static void end_run(perf_reader_t *reader)
{
    if (reader->latest->len == 0)
        return;
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    EACH (const perf_row_t, row, reader->latest) {
        add_to_total(total_of(reader, row), row);
        if (*row->place)
            g_hash_table_add(places, (void *)row->place);
    }
    reader->run->places = g_hash_table_size(places);
    EACH (total_t, total, reader->run->events)
        conclude(total);
    g_ptr_array_add(reader->file->each_run, reader->run);
    if (reader->file->each_run->len > PERF_RUN_LIMIT)
        perf_refuse(reader, "there are over %d runs of perf; split the file", PERF_RUN_LIMIT);

    reader->run = stat_new(reader->arena);
    g_hash_table_remove_all(reader->series);
    g_hash_table_remove_all(reader->by_event);
    g_ptr_array_set_size(reader->latest, 0);
}

/*
 * Tells one run of perf from the next. A heading or "# started on" says so outright. CSV and JSON
 * on a terminal have neither, and one run may list an event twice, so there a run ends where its
 * events come again after other text, or in the same order, or where its clock starts again.
 */

/* Its time, or its lack of one, does not fit; or two readings that ran all the time differ. */
static bool starts_run(const perf_reader_t *reader, const perf_row_t *row)
{
    const bool has_time = !isnan(row->time_s);
    if (has_time != (reader->run->intervals > 0))
        return true;
    const perf_row_t *const latest = g_hash_table_lookup(reader->series, row);
    /* No two runs share a time to the nanosecond. */
    if (!latest || has_time)
        return latest && row->time_s < latest->time_s;
    return !reader->is_announced && !(row->running_pct < 100.0) && !(latest->running_pct < 100.0) &&
           fabs(row->value - latest->value) > SAME_RUN_TOLERANCE * latest->value;
}

static void count_row(perf_reader_t *reader, perf_row_t row)
{
    perf_stat_t *const file = reader->file;
    /* The total of the intervals before it, from --summary. */
    if (isnan(row.time_s) && reader->run->intervals > 0 &&
        g_hash_table_contains(reader->by_event, row.event)) {
        file->summary_line = file->summary_line ? file->summary_line : row.line;
        return;
    }
    if (starts_run(reader, &row))
        end_run(reader);
    if (!isnan(row.time_s) && (reader->run->intervals == 0 || row.time_s > reader->time_s)) {
        reader->time_s = row.time_s;
        reader->run->intervals++;
    }
    row.run = file->each_run->len + 1;
    if (reader->rows)
        g_array_append_val(reader->rows, row);
    add_to_series(reader, &row);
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
        border[i] = is_same_series(&rows[i], &rows[length]) ? length + 1 : length;
    }
    const size_t period = count - border[count - 1];
    return 2 * period <= count ? period : count;
}

void perf_runs_interrupt(perf_reader_t *reader)
{
    const perf_row_t *const rows = (perf_row_t *)reader->stretch->data;
    const size_t count = reader->stretch->len;
    if (count == 0)
        return;
    const size_t period = reader->is_announced ? count : find_period(rows, count);
    bool comes_again = false;
    for (size_t i = 0; i < period && reader->run->intervals == 0; i++)
        comes_again |= g_hash_table_contains(reader->series, &rows[i]);
    size_t next_run = comes_again ? 0 : period;
    for (size_t i = 0; i < count && reader->file->each_run->len <= PERF_RUN_LIMIT; i++) {
        if (i == next_run) {
            end_run(reader);
            next_run += period;
        }
        count_row(reader, rows[i]);
    }
    g_array_set_size(reader->stretch, 0);
    reader->is_announced = false;
}

void perf_runs_announce(perf_reader_t *reader, const char *command)
{
    perf_runs_interrupt(reader);
    end_run(reader);
    reader->run->command = arena_intern(reader->arena, command);
    reader->run->elapsed_s = NAN;
    reader->is_announced = true;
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

void perf_runs_add(perf_reader_t *reader, perf_row_t row)
{
    if (row.running_pct > 100.0)
        perf_refuse(reader,
                    "line %zu: no counter runs for %g%% of the time; use the file as perf wrote it",
                    row.line, row.running_pct);
    if (reader->error)
        return;
    if (row.status == PERF_NOT_SUPPORTED)
        row.running_pct = NAN;
    if (perf_is_clock(row.event))
        clock_to_msec(&row);
    row.event = arena_intern(reader->arena, row.event);
    row.place = arena_intern(reader->arena, row.place);
    row.unit = arena_intern(reader->arena, row.unit);
    if (isnan(row.time_s)) {
        g_array_append_val(reader->stretch, row);
        return;
    }
    perf_runs_interrupt(reader);
    count_row(reader, row);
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

void perf_runs_finish(perf_reader_t *reader)
{
    perf_runs_interrupt(reader);
    end_run(reader);
    perf_stat_t *const file = reader->file;
    file->runs = file->each_run->len;
    g_autoptr(GHashTable) by_name = g_hash_table_new(NULL, NULL);
    EACH (const perf_stat_t, run, file->each_run) {
        file->intervals = MAX(file->intervals, run->intervals);
        file->places = MAX(file->places, run->places);
        file->elapsed_s = file->runs == 1 ? run->elapsed_s : NAN;
        EACH (const perf_event_t, reading, run->events) {
            mean_t *mean = g_hash_table_lookup(by_name, reading->name);
            if (mean) {
                file->has_reruns = true;
                file->mixes_commands |= strcmp(mean->command, run->command) != 0;
                add_reading(mean, reading);
                continue;
            }
            mean = ARENA_MAKE(reader->arena, mean_t, .event = *reading, .command = run->command);
            g_hash_table_insert(by_name, (void *)reading->name, mean);
            g_ptr_array_add(file->events, mean);
        }
    }
    EACH (perf_event_t, event, file->events)
        event->value = event->runs > 1 ? perf_round(event->value) : event->value;
}
