/* calls: the trainer's cache behaviour in two loop orders, its heap, and its call graph (S7). */
#include "analysis/studies/companion.h"
#include "analysis/studies/valgrind_view.h"

enum { ORDER_COUNT = 2 };

/* Named for the loop orders that the two functions are shipped with. */
static const struct {
    const char *name;
    const char *function;
    const char *options[2];
} orders[ORDER_COUNT] = {
    {"inputs-outside", "fc_activate", {NULL}},
    {"neurons-outside", "fc_activate_optimised", {"--optimise=fc_activate"}},
};

/* All runs of a workload train on the same few samples, so that its record fits them all. */
static subject_t few_samples(plan_t *plan, build_t build, const char *dataset, const char *name,
                             const char *const *options)
{
    subject_t subject = plan_trainer(
        plan, build, plan_dataset(plan, dataset, config_size(plan->config, "calls", "samples")),
        options);
    subject.name = name;
    return subject;
}

static void plan(plan_t *plan)
{
    const counting_t misses = {.wanted = COUNTS_OF_L1, .is_simulated = true, .is_required = true};
    const counting_t calls = {
        .wanted = COUNT_BIT(COUNT_INSTRUCTIONS), .is_simulated = true, .is_required = true};
    const char *const dataset = config_text(plan->config, "calls", "dataset");
    step_add(plan_step(plan, (step_t){STEP_COUNT, .counting = calls}),
             few_samples(plan, BUILD_O0, dataset, "calls", NULL));
    step_add(plan_step(plan, (step_t){.kind = STEP_HEAP}),
             few_samples(plan, BUILD_O3, dataset, "heap", NULL));
    step_t *const step = plan_step(plan, (step_t){STEP_COUNT, .counting = misses});
    for (size_t w = 0; w < WORKLOAD_COUNT; w++) {
        for (size_t i = 0; i < ORDER_COUNT; i++)
            step_add(step,
                     few_samples(plan, BUILD_O3, workload_names[w],
                                 plan_format(plan, "%s-%s", workload_names[w], orders[i].name),
                                 orders[i].options));
    }
}

/* Gives the L1 misses a call. */
static double add_cache_row(table_t *table, const raw_t *raw, const char *dataset, size_t order)
{
    const char *const name = phrase("%s-%s", dataset, orders[order].name);
    const callgrind_t *const profile = callgrind_load(raw, name);
    const callgrind_function_t *const function =
        profile ? callgrind_find(profile, orders[order].function) : NULL;
    if (!function)
        raw_fail(raw, "%s.callgrind lacks %s", name, orders[order].function);
    /* With its callees: whether the compiler inlined them must not matter. */
    const counts_t counts = function ? counts_with_callees(profile, function) : counts_unknown();
    const json_t *const workload = raw_workload(raw, dataset);
    const double weights =
        json_get_number(workload, "inputs") * json_get_number(workload, "outputs");
    /* One call a sample. On aarch64 callgrind's own count takes jumps for calls. */
    const double calls = json_get_number(workload, "samples");
    TABLE_ROW(table, SOURCE_SIMULATED, PUT("dataset", dataset), PUT("order", orders[order].name),
              PUT("accesses", ratio(counts.accesses, calls)),
              PUT("l1_misses", ratio(counts.l1_misses, calls)),
              PUT("l1_miss_pct", percent(counts.l1_misses, counts.accesses)),
              PUT("l1_misses_per_weight", ratio(counts.l1_misses, calls * weights)),
              PUT("ll_misses", ratio(counts.ll_misses, calls)));
    return ratio(counts.l1_misses, calls);
}

/* The cause is named only where the shape allows it: more rows in one set than it has ways. */
static const char *explain_conflict(const json_t *shape, cache_geometry_t l1)
{
    const double row_bytes = model_bytes(json_get_number(shape, "inputs"), 1.0);
    const size_t way_bytes = l1.bytes / l1.ways;
    if (fmod(row_bytes, (double)way_bytes) != 0.0 ||
        !(json_get_number(shape, "outputs") > (double)l1.ways))
        return "";
    return phrase(" The worst one's rows are a multiple of %zu bytes long, so a walk down a column "
                  "finds them all in one set of %zu lines, and each line is evicted before its "
                  "next weight is read.",
                  way_bytes, l1.ways);
}

/* One workload's L1 misses a call. */
typedef struct {
    const char *dataset;
    double textbook;
    double optimised;
    double ratio;
} misses_t;

static void answer_cache(section_t *section, const raw_t *raw, misses_t worst, misses_t mildest)
{
    const cache_geometry_t l1 = cache_geometry(raw->config, "d1");
    section_answer(section,
                   "On %s, `fc_activate` misses L1 **%s times** as often as the optimised version "
                   "(%s against %s misses a call); on %s, %s times. A %zu-byte line holds %zu "
                   "weights, so one pass in order costs at least %s misses a weight.%s",
                   worst.dataset, ROUNDED(worst.ratio), GROUPED(worst.textbook),
                   GROUPED(worst.optimised), mildest.dataset, ROUNDED(mildest.ratio), l1.line_bytes,
                   l1.line_bytes / sizeof(double),
                   number_exact(ratio(sizeof(double), (double)l1.line_bytes)).text,
                   worst.ratio > 1.5 ? explain_conflict(raw_workload(raw, worst.dataset), l1)
                                     : " So `fc_activate` does not use the cache much worse on any "
                                       "workload, whatever the rows' names say.");
    section_headline(section, "On %s `fc_activate` has %s times the optimised version's L1 misses.",
                     worst.dataset, ROUNDED(worst.ratio));
}

static void present_cache(const raw_t *raw, report_t *report)
{
    const cache_geometry_t l1 = cache_geometry(raw->config, "d1");
    section_t *const section = report_section(report, "S7", "Cache behaviour of two loop orders");
    section_text(section,
                 "The rows `inputs-outside` are of `fc_activate`, and `neurons-outside` of "
                 "`fc_activate_optimised`, after the outer loop that each is shipped with. Both "
                 "ran at -O3 on %zu samples under valgrind's model of a %zu KiB, %zu-way L1 cache, "
                 "which starts empty and has no prefetcher. A vector load is one access, so "
                 "compare the misses rather than their percentages.",
                 config_size(raw->config, "calls", "samples"), l1.bytes / 1024, l1.ways);
    table_t *const table = section_add_table(section, "loop_order");
    misses_t worst = {0};
    misses_t mildest = {0};
    for (size_t w = 0; w < WORKLOAD_COUNT; w++) {
        const double textbook = add_cache_row(table, raw, workload_names[w], 0);
        const double optimised = add_cache_row(table, raw, workload_names[w], 1);
        const misses_t misses = {workload_names[w], textbook, optimised,
                                 ratio(textbook, optimised)};
        worst = w == 0 || misses.ratio > worst.ratio ? misses : worst;
        mildest = w == 0 || misses.ratio < mildest.ratio ? misses : mildest;
    }
    SECTION_PLOT(section, table, "L1 misses a weight in both loop orders");
    answer_cache(section, raw, worst, mildest);
}

static double bytes_held_by(const massif_t *profile, const char *function)
{
    double bytes = NAN;
    EACH (const massif_site_t, site, profile->peak_sites) {
        if (strcmp(site->function, function) == 0)
            bytes = fmax(bytes, 0.0) + site->bytes;
    }
    return bytes;
}

static void present_heap(const raw_t *raw, report_t *report, const char *dataset)
{
    const massif_t *const profile = massif_load(raw, "heap");
    const json_t *const workload = raw_workload(raw, dataset);
    const double inputs = json_get_number(workload, "inputs");
    const double outputs = json_get_number(workload, "outputs");
    const double samples = json_get_number(workload, "samples");
    const double layer = footprint_layer_bytes(inputs, outputs);
    const double expected = layer + footprint_sample_bytes(inputs, samples);
    /* massif's file has no end mark, but a whole one reaches the weights. */
    if (!profile ||
        g_array_index(profile->snapshots, massif_snapshot_t, profile->peak).heap_bytes < layer) {
        raw_fail(raw, "raw/calls/heap.massif ends before the layer is made");
        return;
    }

    section_t *const section = report_section(report, "S7", "Heap");
    section_text(section,
                 "massif followed the whole trainer at -O3 on %s samples of %s. With m = %s inputs "
                 "and n = %s outputs, the layer should hold 8 (m n + 2 m + 5 n) bytes, and the "
                 "samples m + 2 bytes each.",
                 GROUPED(samples), dataset, GROUPED(inputs), GROUPED(outputs));
    const double peak =
        heap_present(section, "", profile, phrase("the trainer on %s", dataset), expected);
    const double tensors = bytes_held_by(profile, "tensor_init");
    table_t *const table = section_add_table(section, "heap_peak");
    TABLE_ROW(table, SOURCE_COUNTED, PUT("dataset", dataset), PUT("part", "layer"),
              PUT("expected_bytes", layer), PUT("measured_bytes", tensors));
    TABLE_ROW(table, SOURCE_COUNTED, PUT("dataset", dataset), PUT("part", "all"),
              PUT("expected_bytes", expected), PUT("measured_bytes", peak));
    section_answer(section,
                   "The peak is **%s bytes**, %s%% over the %s expected. The layer holds %s "
                   "against %s; each tensor is rounded up to whole cache lines. The other %s bytes "
                   "are held elsewhere, as the table of sites shows.",
                   GROUPED(peak), ROUNDED(error_pct(peak, expected)), GROUPED(expected),
                   GROUPED(tensors), GROUPED(layer), GROUPED(peak - expected - (tensors - layer)));
    section_headline(section, "The heap peaks at %s bytes; %s were expected.", GROUPED(peak),
                     GROUPED(expected));
}

static void present(const raw_t *raw, report_t *report)
{
    const char *const dataset = config_text(raw->config, "calls", "dataset");
    present_cache(raw, report);
    present_heap(raw, report, dataset);
    const callgrind_t *const profile = callgrind_load(raw, "calls");
    if (!profile)
        return;
    const bool is_real = strcmp(json_get_text(raw_workload(raw, dataset), "data"), "real") == 0;
    section_t *const section = report_section(report, "S7", "Call graph");
    section_text(section, "callgrind counted the training loop at -O0 on %zu samples of %s.",
                 config_size(raw->config, "calls", "samples"), dataset);
    calls_present(section, "", profile,
                  phrase("training at -O0 on %s %s", is_real ? "real" : "synthetic", dataset),
                  CLAIM_BOTTLENECK);
}

const study_t study_calls = {
    .name = "calls",
    .question = "S7",
    .title = "Cache behaviour, heap and calls",
    .group = STUDY_COMPANION,
    .typical_s = 3,
    .plan = plan,
    .present = present,
};
