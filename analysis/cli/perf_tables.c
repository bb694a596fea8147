#include "analysis/cli/perf_tables.h"

#include <math.h>

#include "analysis/metrics/perf_rates.h"

static const column_t rate_columns[] = {
    {"metric", "Metric", SHOW_TEXT},
    {"scope", "Scope", SHOW_TEXT},
    {"value", "Value", SHOW_NUMBER},
    {"meaning", "Meaning", SHOW_TEXT},
    {"running_pct", "Counted (% of time)", SHOW_NUMBER},
};

static const column_t row_columns[] = {
    {"time_s", "Time (s)", SHOW_NUMBER},
    {"place", "Place", SHOW_CODE},
    {"event", "Event", SHOW_CODE},
    {"value", "Value", SHOW_NUMBER},
    {"unit", "Unit", SHOW_TEXT},
    {"running_pct", "Counted (% of time)", SHOW_NUMBER},
    {"status", "Status", SHOW_TEXT},
    {"run", "Run", SHOW_COUNT}, /* only where runs repeat an event */
};

static const column_t run_columns[] = {
    {"run", "Run", SHOW_COUNT},
    {"event", "Event", SHOW_CODE},
    {"value", "Value", SHOW_NUMBER},
    {"unit", "Unit", SHOW_TEXT},
    {"running_pct", "Counted (% of time)", SHOW_NUMBER},
    {"status", "Status", SHOW_TEXT},
    {"command", "Command", SHOW_NEVER},
};

enum {
    SPREAD_COLUMN_COUNT = 4
};

typedef struct {
    table_t *table;
    perf_row_choice_t choice;
} listing_t;

/* A count is shown in full, and milliseconds or joules with the decimals that perf gave. */
static cell_t value_cell(double value, bool as_csv, number_text_t *text)
{
    if (as_csv || isnan(value))
        return NUMBER(value);
    *text = value == floor(value) ? number_grouped(value) : number_exact(value);
    return TEXT(text->text);
}

static void list_row(const perf_row_t *row, void *context)
{
    const listing_t *const listing = context;
    if (listing->choice.run && row->run != listing->choice.run)
        return;
    const bool is_scaled = row->status == PERF_COUNTED && row->running_pct < 100.0;
    number_text_t text;
    const cell_t cells[] = {NUMBER(row->time_s),
                            TEXT(row->place),
                            TEXT(row->event),
                            value_cell(row->value, listing->choice.as_csv, &text),
                            TEXT(row->unit),
                            NUMBER(row->running_pct),
                            TEXT(perf_status_name(is_scaled ? PERF_MULTIPLEXED : row->status)),
                            NUMBER(row->run)};
    table_add(listing->table, SOURCE_IMPORTED, cells, listing->table->column_count);
}

table_t *perf_row_table(char *text, perf_row_choice_t choice)
{
    listing_t listing = {
        table_new("rows", row_columns, G_N_ELEMENTS(row_columns) - !choice.shows_run), choice};
    perf_stat_free(perf_stat_parse(text, &(perf_visitor_t){list_row, &listing}, NULL));
    return listing.table;
}

/* A mean of whole counts has more decimals than anyone wants to read. */
static double shown_mean(const perf_event_t *event, bool as_csv)
{
    if (as_csv || event->runs < 2)
        return event->value;
    return event->value >= 1e4 ? round(event->value) : round(event->value * 100.0) / 100.0;
}

table_t *perf_event_table(const perf_stat_t *stat, bool as_csv)
{
    bool has_variance = false;
    for (guint i = 0; i < stat->events->len; i++)
        has_variance |= !isnan(((const perf_event_t *)stat->events->pdata[i])->variance_pct);
    const column_t columns[] = {
        {"event", "Event", SHOW_CODE},
        {"value", stat->has_reruns ? "Mean" : "Value", SHOW_NUMBER},
        {"unit", "Unit", SHOW_TEXT},
        {"running_pct", "Counted (% of time)", SHOW_NUMBER},
        {"status", "Status", SHOW_TEXT},
        {"variance_pct", "+- (%)", has_variance ? SHOW_NUMBER : SHOW_NEVER},
        {"runs", "Runs", SHOW_COUNT},
        {"stddev", "Std. deviation", SHOW_NUMBER},
        {"min", "Least", SHOW_NEVER},
        {"max", "Most", SHOW_NEVER},
    };
    const size_t width = G_N_ELEMENTS(columns) - (stat->has_reruns ? 0 : SPREAD_COLUMN_COUNT);
    table_t *const table = table_new("events", columns, width);
    for (guint i = 0; i < stat->events->len; i++) {
        const perf_event_t *const event = stat->events->pdata[i];
        number_text_t text;
        const cell_t cells[] = {TEXT(event->name),
                                value_cell(shown_mean(event, as_csv), as_csv, &text),
                                TEXT(event->unit),
                                NUMBER(event->running_pct),
                                TEXT(perf_status_name(event->status)),
                                NUMBER(event->variance_pct),
                                NUMBER(event->runs),
                                NUMBER(event->deviation),
                                NUMBER(event->least),
                                NUMBER(event->most)};
        table_add(table, SOURCE_IMPORTED, cells, width);
    }
    return table;
}

table_t *perf_run_table(const perf_stat_t *stat, bool as_csv)
{
    table_t *const table = table_new("runs", run_columns, G_N_ELEMENTS(run_columns));
    for (guint number = 1; number <= stat->runs; number++) {
        const perf_stat_t *const run = stat->each_run->pdata[number - 1];
        for (guint i = 0; i < run->events->len; i++) {
            const perf_event_t *const event = run->events->pdata[i];
            number_text_t text;
            TABLE_ADD(table, SOURCE_IMPORTED, NUMBER(number), TEXT(event->name),
                      value_cell(event->value, as_csv, &text), TEXT(event->unit),
                      NUMBER(event->running_pct), TEXT(perf_status_name(event->status)),
                      TEXT(run->command));
        }
    }
    return table;
}

table_t *perf_rate_table(const perf_stat_t *stat)
{
    table_t *const table = table_new("rates", rate_columns, G_N_ELEMENTS(rate_columns));
    g_autoptr(GArray) rates = perf_rates(stat);
    for (guint i = 0; i < rates->len; i++) {
        const perf_rate_t *const rate = &g_array_index(rates, perf_rate_t, i);
        TABLE_ADD(table, SOURCE_IMPORTED, TEXT(rate->name),
                  TEXT(*rate->scope ? rate->scope : "all"), NUMBER(rate->value),
                  TEXT(rate->meaning), NUMBER(rate->running_pct));
    }
    return table;
}
