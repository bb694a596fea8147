/* matmul: a matrix product in all six loop orders (S4). */
#include "analysis/studies/companion.h"

enum {
    ORDER_COUNT = 6,
    LEAST_SHRUNK_SIZE = 256,
};

/* The names of subjects, from an order and a size. */
#define MATMUL_NAME "%s-%zu"
#define MATMUL_WHOLE_NAME "check-%s-%zu-whole"
#define MATMUL_SLICE_NAME "check-%s-%zu-slice"

/* Neighbours share the innermost index. */
static const char *const orders[ORDER_COUNT] = {"ijk", "jik", "ikj", "kij", "jki", "kji"};

/* Turns of the outermost loop, at n * n multiply-adds each, that fit in a setting; n at most. */
static size_t slice_turns(const config_t *config, const char *key, size_t n)
{
    return CLAMP(config_size(config, "matmul", key) / (n * n), 1, n);
}

/* The names go by `size`, and the work may be of a smaller product. */
static void add_orders(plan_t *plan, step_t *step, const char *name_format, size_t size,
                       work_t work)
{
    work.flag = "--turns";
    work.counted = work.timed;
    for (size_t i = 0; i < ORDER_COUNT; i++) {
        subject_t subject =
            plan_companion(plan, "matmul", ARGS(orders[i], plan_format(plan, "%zu", work.whole)));
        subject.name = plan_format(plan, name_format, orders[i], size);
        subject.work = work;
        subject.group = size;
        step_add(step, subject);
    }
}

/*
 * A whole product is slow to simulate, so a large one is simulated at half the size, an eighth of
 * the work. The first level is halved, since it holds rows and columns, and the second quartered,
 * since it holds matrices. Gives the size.
 */
static size_t shrink_simulation(const config_t *config, size_t size, counting_t *counting)
{
    cache_geometry_t d1 = cache_geometry(config, "d1");
    cache_geometry_t l2 = cache_geometry(config, "l2");
    d1.bytes /= 2;
    l2.bytes /= 4;
    if (size < LEAST_SHRUNK_SIZE || d1.bytes < d1.ways * d1.line_bytes ||
        l2.bytes < l2.ways * l2.line_bytes)
        return size;
    counting->d1 = d1;
    counting->ll = l2;
    return size / 2;
}

/* The check takes as few turns as the thinnest slices in the tables, the largest size's. */
static void plan_check(plan_t *plan, count_set_t wanted, size_t largest)
{
    const config_t *const config = plan->config;
    const size_t size = config_size(config, "matmul", "check_size");
    const size_t timed_turns = slice_turns(config, "timed_steps", largest);
    const size_t simulated_turns = slice_turns(config, "simulated_steps", largest);
    if (timed_turns == largest && simulated_turns == largest)
        return;
    step_t *const timed = companion_timing(plan, ORDER_COUNT);
    add_orders(plan, timed, MATMUL_WHOLE_NAME, size, (work_t){.whole = size});
    add_orders(plan, timed, MATMUL_SLICE_NAME, size,
               (work_t){.whole = size, .timed = MIN(timed_turns, size / 2)});
    counting_t counting = {.wanted = wanted & ~COUNTS_OF_TIME, .is_simulated = true};
    const size_t small = shrink_simulation(config, size, &counting);
    step_t *const counted = plan_step(plan, (step_t){STEP_COUNT, .counting = counting});
    add_orders(plan, counted, MATMUL_WHOLE_NAME, size, (work_t){.whole = small});
    add_orders(plan, counted, MATMUL_SLICE_NAME, size,
               (work_t){.whole = small, .simulated = MIN(simulated_turns, small / 2)});
}

static void plan(plan_t *plan)
{
    const config_t *const config = plan->config;
    g_autoptr(GArray) sizes = config_rising_sizes(config, "matmul", "sizes");
    const counting_t counting = {.wanted = COUNT_BIT(COUNT_INSTRUCTIONS) | COUNTS_OF_TIME |
                                           COUNT_BIT(COUNT_MEM_OPS) | COUNTS_OF_L1 | COUNTS_OF_L2 |
                                           COUNT_BIT(COUNT_FP_INSTRUCTIONS)};
    step_t *const timed = companion_timing(plan, (size_t)ORDER_COUNT * sizes->len);
    EACH (const size_t, size, sizes)
        add_orders(plan, timed, MATMUL_NAME, *size,
                   (work_t){.whole = *size,
                            .timed = slice_turns(config, "timed_steps", *size),
                            .simulated = slice_turns(config, "simulated_steps", *size)});
    plan_step_for(plan, (step_t){STEP_COUNT, .counting = counting}, timed);
    plan_check(plan, counting.wanted, g_array_index(sizes, size_t, sizes->len - 1));
}

/* The runs of all six orders at one size. */
typedef struct {
    size_t size;
    const measurement_t *runs[ORDER_COUNT];
} product_t;

static product_t product_of(const raw_t *raw, const char *name_format, size_t size)
{
    product_t product = {.size = size};
    for (size_t i = 0; i < ORDER_COUNT; i++)
        product.runs[i] = measurement_of(raw, name_format, orders[i], size);
    return product;
}

static double l1_miss_pct(const counts_t *counts)
{
    return percent(counts->l1_misses, counts->accesses);
}

static double l2_miss_pct(const counts_t *counts)
{
    return percent(counts->l2_misses, counts->l2_accesses);
}

/* Whether the pairs' ranges lie apart, each gap wider than either range beside it. */
static bool pairs_are_distinct(const double rates[ORDER_COUNT])
{
    for (size_t a = 0; a < ORDER_COUNT; a += 2) {
        for (size_t b = a + 2; b < ORDER_COUNT; b += 2) {
            const double gap = fmax(fmin(rates[a], rates[a + 1]) - fmax(rates[b], rates[b + 1]),
                                    fmin(rates[b], rates[b + 1]) - fmax(rates[a], rates[a + 1]));
            if (!(gap > fmax(fabs(rates[a] - rates[a + 1]), fabs(rates[b] - rates[b + 1]))))
                return false;
        }
    }
    return true;
}

static const char *describe_misses(const product_t *product)
{
    double rates[ORDER_COUNT];
    for (size_t i = 0; i < ORDER_COUNT; i++) {
        rates[i] = l1_miss_pct(&product->runs[i]->counts);
        if (isnan(rates[i]))
            return "";
    }
    const char *text =
        pairs_are_distinct(rates)
            ? " By L1 miss rate the orders fall into **three pairs**, one for each innermost index:"
            : " The L1 miss rates do not fall into three distinct pairs at this size:";
    for (size_t i = 0; i < ORDER_COUNT; i += 2)
        text = phrase("%s `%s` and `%s` miss %.1f%% and %.1f%%%s", text, orders[i], orders[i + 1],
                      rates[i], rates[i + 1], i + 2 < ORDER_COUNT ? ";" : ".");
    return text;
}

static void explain(section_t *section)
{
    section_text(section,
                 "**Locality.** The innermost loop sets the order of accesses. With j innermost, B "
                 "and C are walked along rows, so a 64-byte line serves eight turns. With k "
                 "innermost, B is walked down a column and needs a new line on every turn. With i "
                 "innermost, both A and C are. A column's lines would serve the next column too, "
                 "if the cache could keep them that long, so small sizes can hide the difference. "
                 "L2's rate is over the accesses that missed L1, so a good order can have the "
                 "highest: its few L1 misses are all first uses of a line.");
    section_text(
        section,
        "**Dependences.** With k innermost the sum stays in a register, which saves a store, but "
        "every add waits for the one before: a data dependence that holds the loop to the adder's "
        "latency even when all loads hit. In the other orders the turns are independent. The only "
        "control dependence is each loop's own branch, which is predicted well, so the core runs "
        "ahead into later turns and overlaps their misses. It executes out of order to fill those "
        "waits, but retires in order, so that a fault or a wrong guess leaves the state of one "
        "exact point in the program. Counters count retired instructions, so a wait adds cycles "
        "and no instruction.");
}

/* "`ikj`", with the orders that the intervals cannot tell from it: "`ikj` or `kij`". */
static const char *name_equals(const product_t *product, size_t one)
{
    const char *names = phrase("`%s`", orders[one]);
    for (size_t i = 0; i < ORDER_COUNT; i++) {
        const figure_t ratio = companion_time_ratio(product->runs[i], product->runs[one]);
        if (i != one && ratio.rounds && !figure_is_above(ratio, 1.0) &&
            !figure_is_below(ratio, 1.0))
            names = phrase("%s or `%s`", names, orders[i]);
    }
    return names;
}

/* From the largest size. */
static void answer(section_t *section, const product_t *product)
{
    double time_s[ORDER_COUNT];
    size_t best = 0;
    size_t worst = 0;
    for (size_t i = 0; i < ORDER_COUNT; i++) {
        time_s[i] = companion_time_s(product->runs[i]).value;
        best = time_s[i] < time_s[best] ? i : best;
        worst = time_s[i] > time_s[worst] ? i : worst;
    }
    const figure_t gain = companion_time_ratio(product->runs[worst], product->runs[best]);
    const size_t n = product->size;
    const char *const comparison =
        phrase_compare(phrase_code(orders[worst]), phrase_code(orders[best]), gain, "companions");
    if (gain.rounds && !figure_is_above(gain, 1.0)) {
        section_answer(section, "At n = %zu no order could be shown to be fastest. %s%s", n,
                       comparison, describe_misses(product));
        section_headline(section, "At n = %zu the orders' times could not be told apart.", n);
    } else {
        section_answer(section, "At n = %zu the fastest order is **%s**, and the slowest %s. %s%s",
                       n, name_equals(product, best), name_equals(product, worst), comparison,
                       describe_misses(product));
        section_headline(section, "At n = %zu, `%s` is %s times as fast as `%s`.", n, orders[best],
                         ROUNDED(gain.value), orders[worst]);
    }
    explain(section);
}

/* Each becomes a table of order by size and a graph. */
typedef struct {
    const char *column;
    const char *plot;
    const char *title;
    show_t show;
    count_kind_t made_from; /* gives it its source; COUNT_KINDS for the time */
} trend_t;

static const trend_t trends[] = {
    {"cycles", "matmul_cycles", "Cycles", SHOW_COUNT, COUNT_CYCLES},
    {"instructions", "matmul_instructions", "Instructions", SHOW_COUNT, COUNT_INSTRUCTIONS},
    {"mem_ops", "matmul_mem_ops", "Loads and stores", SHOW_COUNT, COUNT_MEM_OPS},
    {"fp_instructions", "matmul_fp_instructions", "Floating-point instructions", SHOW_COUNT,
     COUNT_FP_INSTRUCTIONS},
    {"l1_miss_pct", "matmul_l1_miss", "L1 misses, as % of L1 accesses", SHOW_NUMBER,
     COUNT_L1_MISSES},
    {"l2_miss_pct", "matmul_l2_miss", "L2 misses, as % of L2 accesses", SHOW_NUMBER,
     COUNT_L2_MISSES},
    {"thread_cpu_s", "matmul_time", "Thread CPU time, in seconds", SHOW_NUMBER, COUNT_KINDS},
};

static void add_rows(table_t *table, const product_t *product)
{
    for (size_t i = 0; i < ORDER_COUNT; i++) {
        const measurement_t *const run = product->runs[i];
        companion_add_row(table, run);
        TABLE_SET(table, PUT("order", orders[i]), PUT("size", product->size),
                  PUT("thread_cpu_s", companion_time_s(run)),
                  PUT("realtime_s", series_median(measurement_series(run, "elapsed_s")).value),
                  PUT("counter_s", run->counts.task_clock_s),
                  PUT("simulated_pct", companion_share_pct(run, "callgrind")),
                  PUT("checksum", companion_checksum(run)),
                  PUT("timed_pct", companion_share_pct(run, "timed")));
    }
}

/* Of the products that ran whole: a slice has no checksum. */
static void compare_checksums(section_t *section, const GArray *products)
{
    g_autoptr(GString) compared = g_string_new(NULL);
    EACH (const product_t, product, products) {
        if (isnan(companion_checksum(product->runs[0])))
            continue;
        for (size_t i = 1; i < ORDER_COUNT; i++) {
            if (companion_checksum(product->runs[i]) == companion_checksum(product->runs[0]))
                continue;
            section_warning(section,
                            "At n = %zu, `%s` and `%s` gave different products, so one is wrong. "
                            "Rebuild with `make clean all`, and measure again.",
                            product->size, orders[0], orders[i]);
            return;
        }
        list_append(compared, ", ", "%zu", product->size);
    }
    if (compared->len)
        section_text(section, "At n = %s, all six orders gave a product with the same checksum.",
                     compared->str);
}

/* Sizes go down the page, so that eight of them still fit across it. */
static void show_trend(section_t *section, const table_t *table, const trend_t *trend,
                       const counts_t *run)
{
    const source_t source =
        trend->made_from == COUNT_KINDS ? SOURCE_TIMED : run->source[trend->made_from];
    if (!source)
        return;
    table_t *const grid = report_add_table_as(section->report, "matmul_trend", trend->plot);
    for (size_t i = 0; i < ORDER_COUNT; i++)
        table_add_column(grid,
                         (column_t){.name = orders[i], .heading = orders[i], .show = trend->show});
    for (size_t first = 0; first < table_rows(table); first += ORDER_COUNT) {
        TABLE_ROW(grid, source, PUT("size", table_number(table, first, "size")));
        for (size_t i = 0; i < ORDER_COUNT; i++)
            TABLE_SET(grid, PUT(orders[i], table_number(table, first + i, trend->column)));
    }
    section_text(section, "**%s**", trend->title);
    section_table(section, grid);
    SECTION_PLOT(section, grid, phrase("%s, by size and order", trend->title), .script = "matmul");
}

static void show_clocks(section_t *section, const table_t *table)
{
    section_text(section, "**Three clocks, at the largest size.** `CLOCK_THREAD_CPUTIME_ID` and "
                          "the kernel's task-clock counter run only while the thread does. "
                          "`CLOCK_REALTIME` also runs while it waits for a CPU, so it reads more "
                          "on a busy machine. The counter is read in runs of its own.");
    table_t *const view = section_add_view(section, "matmul_clocks_view", NULL);
    for (size_t row = table_rows(table) - ORDER_COUNT; row < table_rows(table); row++) {
        table_row(view, SOURCE_TIMED);
        table_offer_row(view, table, row);
    }
}

static void show_slice_check(section_t *section, const measurement_t *largest)
{
    const raw_t *const raw = largest->raw;
    const size_t size = config_size(raw->config, "matmul", "check_size");
    const product_t wholes = product_of(raw, MATMUL_WHOLE_NAME, size);
    const product_t slices = product_of(raw, MATMUL_SLICE_NAME, size);
    table_t *const table = report_add_table(section->report, "matmul_slice_check");
    const double simulated_size = measurement_whole(wholes.runs[0], "callgrind");
    double l1_gap = NAN;
    double l2_gap = NAN;
    for (size_t i = 0; i < ORDER_COUNT; i++) {
        const counts_t *const whole = &wholes.runs[i]->simulated;
        const counts_t *const slice = &slices.runs[i]->simulated;
        const figure_t time = companion_time_ratio(slices.runs[i], wholes.runs[i]);
        const source_t counted = counts_source(whole);
        const source_t source = time.rounds || !counted ? counted | SOURCE_TIMED : counted;
        TABLE_ROW(
            table, source, PUT("order", orders[i]), PUT("size", size),
            PUT("simulated_size", simulated_size),
            PUT("instructions_error_pct", error_pct(slice->instructions, whole->instructions)),
            PUT("whole_l1_miss_pct", l1_miss_pct(whole)),
            PUT("slice_l1_miss_pct", l1_miss_pct(slice)),
            PUT("whole_l2_miss_pct", l2_miss_pct(whole)),
            PUT("slice_l2_miss_pct", l2_miss_pct(slice)), PUT("time_ratio", time));
        l1_gap = fmax(l1_gap, fabs(l1_miss_pct(slice) - l1_miss_pct(whole)));
        l2_gap = fmax(l2_gap, fabs(l2_miss_pct(slice) - l2_miss_pct(whole)));
    }
    section_text(
        section,
        "**Slices.** A large product is too slow to simulate, or to time many times. A run made "
        "one turn of the outermost loop to warm the caches and measured the next few, and its "
        "times and counts were **scaled** up. Of the largest product, %s%% was timed%s. As a "
        "check, n = %zu ran both whole and as a slice%s:",
        ROUNDED(companion_share_pct(largest, "timed")),
        largest->callgrind
            ? phrase(" and %s%% simulated", ROUNDED(companion_share_pct(largest, "callgrind")))
            : "",
        size,
        simulated_size < (double)size
            ? phrase(", and was simulated at n = %.0f, with half of L1 and a quarter of L2",
                     simulated_size)
            : "");
    section_table(section, table);
    if (!isnan(l1_gap + l2_gap))
        section_text(section,
                     "The slices' miss rates are within %.2g points of the whole's for L1, and "
                     "within %.2g for L2.",
                     l1_gap, l2_gap);
}

static void present(const raw_t *raw, report_t *report)
{
    g_autoptr(GArray) sizes = config_rising_sizes(raw->config, "matmul", "sizes");
    table_t *const table = report_add_table(report, "matmul");
    section_t *const section = study_section(report);
    section_text(section, "C += A B on n x n row-major doubles, with the three loops in each of "
                          "their six orders, named from the outermost in. The code is scalar and "
                          "not unrolled, so only the order differs.");
    GArray *const products = arena_array(raw->arena, sizeof(product_t));
    EACH (const size_t, size, sizes) {
        const product_t product = product_of(raw, MATMUL_NAME, *size);
        g_array_append_val(products, product);
        add_rows(table, &product);
    }
    compare_checksums(section, products);
    const product_t *const largest = ITEM_AT(products, products->len - 1);
    const measurement_t *const run = largest->runs[0];
    answer(section, largest);
    EACH (const trend_t, trend, ROWS(trends))
        show_trend(section, table, trend, &run->counts);
    show_clocks(section, table);
    method_counts(section, run);
    if (companion_share_pct(run, "timed") < 100.0 || companion_share_pct(run, "callgrind") < 100.0)
        show_slice_check(section, run);
}

const study_t study_matmul = {
    .name = "matmul",
    .question = "S4",
    .title = "Loop order",
    .group = STUDY_COMPANION,
    .typical_s = 14,
    .plan = plan,
    .present = present,
};
