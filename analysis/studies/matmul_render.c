#include <math.h>

#include "analysis/metrics/formulas.h"
#include "analysis/studies/matmul.h"

/* The page shows it a column at a time. */
static const column_t columns[] = {
    {"order", "", SHOW_NEVER},        {"size", "", SHOW_NEVER},
    {"cycles", "", SHOW_NEVER},       {"instructions", "", SHOW_NEVER},
    {"mem_ops", "", SHOW_NEVER},      {"fp_instructions", "", SHOW_NEVER},
    {"l1_miss_pct", "", SHOW_NEVER},  {"l2_miss_pct", "", SHOW_NEVER},
    {"thread_cpu_s", "", SHOW_NEVER}, {"realtime_s", "", SHOW_NEVER},
    {"counter_s", "", SHOW_NEVER},    {"simulated_pct", "", SHOW_NEVER},
    {"checksum", "", SHOW_NEVER},     {"time_low_s", "", SHOW_NEVER},
    {"time_high_s", "", SHOW_NEVER},  {"timed_pct", "", SHOW_NEVER},
};

static const column_t clock_columns[] = {
    {"order", "Order", SHOW_TEXT},
    {"thread_cpu_s", "Thread CPU clock (s)", SHOW_NUMBER},
    {"realtime_s", "Real-time clock (s)", SHOW_NUMBER},
    {"counter_s", "Task-clock counter (s)", SHOW_NUMBER},
};

/* Each becomes a table of order by size and a graph. */
typedef struct {
    const char *column;
    const char *plot;
    const char *title;
    show_t show;
    count_set_t made_from;
} trend_t;

static const trend_t trends[] = {
    {"cycles", "matmul_cycles", "Cycles", SHOW_COUNT, COUNT_BIT(COUNT_CYCLES)},
    {"instructions", "matmul_instructions", "Instructions", SHOW_COUNT,
     COUNT_BIT(COUNT_INSTRUCTIONS)},
    {"mem_ops", "matmul_mem_ops", "Loads and stores", SHOW_COUNT, COUNT_BIT(COUNT_MEM_OPS)},
    {"fp_instructions", "matmul_fp_instructions", "Floating-point instructions", SHOW_COUNT,
     COUNT_BIT(COUNT_FP_INSTRUCTIONS)},
    {"l1_miss_pct", "matmul_l1_miss", "L1 misses, as % of L1 accesses", SHOW_NUMBER,
     COUNT_BIT(COUNT_L1_MISSES)},
    {"l2_miss_pct", "matmul_l2_miss", "L2 misses, as % of L2 accesses", SHOW_NUMBER,
     COUNT_BIT(COUNT_L2_MISSES)},
    {"thread_cpu_s", "matmul_time", "Thread CPU time, in seconds", SHOW_NUMBER, 0},
};

static const column_t check_columns[] = {
    {"order", "Order", SHOW_TEXT},
    {"size", "n", SHOW_COUNT},
    {"instructions_error_pct", "Instructions, error (%)", SHOW_NUMBER},
    {"whole_l1_miss_pct", "L1, whole (%)", SHOW_NUMBER},
    {"slice_l1_miss_pct", "L1, slice (%)", SHOW_NUMBER},
    {"whole_l2_miss_pct", "L2, whole (%)", SHOW_NUMBER},
    {"slice_l2_miss_pct", "L2, slice (%)", SHOW_NUMBER},
    {"time_ratio", "Time, slice / whole", SHOW_NUMBER},
    {"time_ratio_low", "From", SHOW_NUMBER},
    {"time_ratio_high", "To", SHOW_NUMBER},
};

static double l1_miss_pct(const counts_t *counts)
{
    return percent(counts->l1_misses, counts->accesses);
}

static double l2_miss_pct(const counts_t *counts)
{
    return percent(counts->l2_misses, counts->l2_accesses);
}

/* How much of the product a part of the measurement ran. */
static double share_pct(const measurement_t *run, const char *part)
{
    return percent(measurement_units(run, part), measurement_whole(run, part));
}

static void add_row(table_t *table, const char *order, size_t size, const measurement_t *run)
{
    const counts_t *const counts = &run->counts;
    const figure_t time = series_median(companion_time_s(run));
    TABLE_ADD(table, SOURCE_TIMED | counts_source(counts), TEXT(order), NUMBER(size),
              NUMBER(counts->cycles), NUMBER(counts->instructions), NUMBER(counts->mem_ops),
              NUMBER(counts->fp_instructions), NUMBER(l1_miss_pct(counts)),
              NUMBER(l2_miss_pct(counts)), NUMBER(time.value),
              NUMBER(series_median(measurement_series(run, "elapsed_s")).value),
              NUMBER(counts->task_clock_s), NUMBER(share_pct(run, "callgrind")),
              NUMBER(companion_checksum(run)), NUMBER(time.low), NUMBER(time.high),
              NUMBER(share_pct(run, "timed")));
}

static bool load_orders(const raw_t *raw, const char *name_format, size_t size,
                        const measurement_t *runs[ORDER_COUNT], GError **error)
{
    for (size_t i = 0; i < ORDER_COUNT; i++) {
        if (!(runs[i] = measurement_load(raw, error, name_format, matmul_orders[i], size)))
            return false;
    }
    return true;
}

/* Whether these were whole products, which can be compared. */
static bool check_products(section_t *section, const measurement_t *const runs[ORDER_COUNT],
                           size_t size, bool *all_agree)
{
    if (isnan(companion_checksum(runs[0])))
        return false;
    for (size_t i = 1; i < ORDER_COUNT && *all_agree; i++) {
        *all_agree = companion_checksum(runs[i]) == companion_checksum(runs[0]);
        if (!*all_agree)
            section_warning(section,
                            "At n = %zu, `%s` and `%s` gave different products, so one is wrong. "
                            "Rebuild with `make clean all`, and measure again.",
                            size, matmul_orders[0], matmul_orders[i]);
    }
    return true;
}

/* Sizes go down the page, so that eight of them still fit across it. */
static void show_trend(section_t *section, const table_t *table, const trend_t *trend,
                       const counts_t *run)
{
    source_t source = trend->made_from ? 0 : SOURCE_TIMED;
    for (count_kind_t q = 0; q < COUNT_HARDWARE_KINDS; q++)
        source |= trend->made_from & COUNT_BIT(q) ? run->source[q] : 0;
    if (!source)
        return;
    column_t headings[1 + ORDER_COUNT] = {{"size", "n", SHOW_COUNT}};
    for (size_t i = 0; i < ORDER_COUNT; i++)
        headings[1 + i] = (column_t){matmul_orders[i], matmul_orders[i], trend->show};
    table_t *const grid = REPORT_TABLE(section->report, trend->plot, headings);
    for (size_t first = 0; first < table_rows(table); first += ORDER_COUNT) {
        cell_t cells[1 + ORDER_COUNT] = {NUMBER(table_number(table, first, "size"))};
        for (size_t i = 0; i < ORDER_COUNT; i++)
            cells[1 + i] = NUMBER(table_number(table, first + i, trend->column));
        table_add(grid, source, cells, G_N_ELEMENTS(cells));
    }
    section_text(section, "**%s**", trend->title);
    section_table(section, grid);
    section_plot(section, (plot_t){.name = trend->plot,
                                   .script = "matmul",
                                   .table = grid,
                                   .caption = report_format(
                                       section->report, "%s, by size and order", trend->title)});
}

static void show_clocks(section_t *section, const table_t *table)
{
    table_t *const view = REPORT_VIEW(section->report, clock_columns);
    for (size_t row = table_rows(table) - ORDER_COUNT; row < table_rows(table); row++)
        TABLE_ADD(view, SOURCE_TIMED, TEXT(table_text(table, row, "order")),
                  NUMBER(table_number(table, row, "thread_cpu_s")),
                  NUMBER(table_number(table, row, "realtime_s")),
                  NUMBER(table_number(table, row, "counter_s")));
    section_text(section, "**Three clocks, at the largest size.** `CLOCK_THREAD_CPUTIME_ID` and "
                          "the kernel's task-clock counter run only while the thread does. "
                          "`CLOCK_REALTIME` also runs while it waits for a CPU, so it reads more "
                          "on a busy machine. The counter is read in runs of its own.");
    section_table(section, view);
}

static bool show_slice_check(section_t *section, const measurement_t *largest, GError **error)
{
    const raw_t *const raw = largest->raw;
    const size_t size = config_size(raw->config, "matmul", "check_size");
    const measurement_t *wholes[ORDER_COUNT];
    const measurement_t *slices[ORDER_COUNT];
    if (!load_orders(raw, MATMUL_WHOLE_NAME, size, wholes, error) ||
        !load_orders(raw, MATMUL_SLICE_NAME, size, slices, error))
        return false;
    table_t *const table = REPORT_TABLE(section->report, "matmul_slice_check", check_columns);
    double l1_gap = NAN;
    double l2_gap = NAN;
    for (size_t i = 0; i < ORDER_COUNT; i++) {
        const counts_t *const whole = &wholes[i]->simulated;
        const counts_t *const slice = &slices[i]->simulated;
        const figure_t time = companion_time_ratio(slices[i], wholes[i]);
        TABLE_ADD(
            table, counts_source(whole) | (time.rounds ? SOURCE_TIMED : 0U), TEXT(matmul_orders[i]),
            NUMBER(size), NUMBER(error_pct(slice->instructions, whole->instructions)),
            NUMBER(l1_miss_pct(whole)), NUMBER(l1_miss_pct(slice)), NUMBER(l2_miss_pct(whole)),
            NUMBER(l2_miss_pct(slice)), NUMBER(time.value), NUMBER(time.low), NUMBER(time.high));
        l1_gap = fmax(l1_gap, fabs(l1_miss_pct(slice) - l1_miss_pct(whole)));
        l2_gap = fmax(l2_gap, fabs(l2_miss_pct(slice) - l2_miss_pct(whole)));
    }
    section_text(
        section,
        "**Slices.** A large product is too slow to simulate, or to time many times. A run "
        "made one turn of the outermost loop to warm the caches and measured the next few, "
        "and its times and counts were **scaled** up. Of the largest product, %s%% was timed%s. "
        "As a check, n = %zu ran both whole and as a slice:",
        number_rounded(share_pct(largest, "timed")).text,
        largest->callgrind ? report_format(section->report, " and %s%% simulated",
                                           number_rounded(share_pct(largest, "callgrind")).text)
                           : "",
        size);
    section_table(section, table);
    if (!isnan(l1_gap + l2_gap))
        section_text(section,
                     "The slices' miss rates are within %.2g points of the whole's for L1, and "
                     "within %.2g for L2.",
                     l1_gap, l2_gap);
    return true;
}

bool matmul_render(const raw_t *raw, report_t *report, GError **error)
{
    g_autoptr(GArray) sizes = config_rising_sizes(raw->config, "matmul", "sizes");
    table_t *const table = REPORT_TABLE(report, "matmul", columns);
    section_t *const section = report_section(report, study_matmul.question, study_matmul.title);
    section_text(section, "C += A B on n x n row-major doubles, with the three loops in each of "
                          "their six orders, named from the outermost in. The code is scalar and "
                          "not unrolled, so only the order differs.");
    const measurement_t *runs[ORDER_COUNT];
    g_autoptr(GString) compared = g_string_new(NULL);
    bool all_agree = true;
    guint next = 0;
    do {
        const size_t size = g_array_index(sizes, size_t, next);
        if (!load_orders(raw, MATMUL_NAME, size, runs, error))
            return false;
        for (size_t i = 0; i < ORDER_COUNT; i++)
            add_row(table, matmul_orders[i], size, runs[i]);
        if (check_products(section, runs, size, &all_agree))
            g_string_append_printf(compared, "%s%zu", compared->len ? ", " : "", size);
    } while (++next < sizes->len);
    if (all_agree && compared->len)
        section_text(section, "At n = %s, all six orders gave a product with the same checksum.",
                     compared->str);

    matmul_answer(section, table, runs);
    for (size_t i = 0; i < G_N_ELEMENTS(trends); i++)
        show_trend(section, table, &trends[i], &runs[0]->counts);
    show_clocks(section, table);
    method_counts(section, runs[0]);
    const bool has_slices =
        share_pct(runs[0], "timed") < 100.0 || share_pct(runs[0], "callgrind") < 100.0;
    return !has_slices || show_slice_check(section, runs[0], error);
}
