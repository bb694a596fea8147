/* accesses: which weight the training loop touches when, with both versions of activate (W11). */
#include "analysis/measure/measure.h"
#include "analysis/measure/tools/tracer.h"
#include "analysis/worksheet/trainer.h"

enum { KERNEL_COUNT = 2 };
static const struct {
    const char *name;
    const char *activate;
    const char *options[2];
} kernels[KERNEL_COUNT] = {
    {"reference", "fc_activate", {NULL}},
    {"optimised", "fc_activate_optimised", {"--optimise=fc_activate"}},
};

/* As many as a graph can show. A loop makes about three accesses a weight, and a store. */
static const double points_wanted = 8000.0;
static const double accesses_a_weight = 3.0;

/* Weight updates whose accesses, with all the others beside them, the tracer can hold. */
enum { TRACED_UPDATE_LIMIT = 800000 };

/* A prime, so that thinning does not fall in step with a loop over rows. */
static guint64 next_prime(guint64 number)
{
    for (guint64 divisor = 2; divisor * divisor <= number; divisor++) {
        if (number % divisor == 0) {
            number++;
            divisor = 1;
        }
    }
    return number;
}

/*
 * {dataset, samples, accesses, every, points, row_change_pct}: the accesses that fall in the
 * weights; every `every`th as [instructions before it, byte offset, 1 for a store]; and the share
 * of the first pass over the weights, which is the first phase's, that goes to another row.
 */
static json_t *tally_weights(const GArray *accesses, const json_t *output)
{
    const guint64 start = (guint64)json_integer_value(json_object_get(output, "weights_address"));
    const guint64 row_bytes = (guint64)model_bytes(json_get_number(output, "inputs"), 1.0);
    const guint64 bytes = row_bytes * (guint64)json_get_number(output, "outputs");
    const double samples = json_get_number(output, "train_samples");
    const guint64 every = next_prime(
        (guint64)(accesses_a_weight * samples * (double)bytes / sizeof(double) / points_wanted) +
        1);
    json_t *const points = json_array();
    guint64 count = 0;
    guint64 passed_bytes = 0;
    guint64 last_row = 0;
    double pass_accesses = 0.0;
    double row_changes = 0.0;
    EACH (const tracer_access_t, access, accesses) {
        const guint64 offset = access->address - start;
        if (offset >= bytes)
            continue;
        if (passed_bytes < bytes) {
            passed_bytes += access->bytes;
            pass_accesses++;
            row_changes += offset / row_bytes != last_row;
            last_row = offset / row_bytes;
        }
        if (count++ % MAX(every, 1) == 0)
            json_array_append_new(points, json_pack("[I, I, i]", (json_int_t)access->instructions,
                                                    (json_int_t)offset, access->is_store != 0));
    }
    return json_pack("{s:s, s:f, s:I, s:I, s:o, s:o}", "dataset", json_get_text(output, "dataset"),
                     "samples", samples, "accesses", (json_int_t)count, "every", (json_int_t)every,
                     "points", points, "row_change_pct",
                     json_measure(percent(row_changes, pass_accesses)));
}

typedef struct {
    collector_t *collector;
    const GArray *subjects;
} tracing_t;

/* The whole trace is too large to keep, so raw/ gets its tally as NAME.json. */
static bool trace_one(size_t index, void *context, GError **error)
{
    const tracing_t *const tracing = context;
    const subject_t *const subject = ITEM_AT(tracing->subjects, index);
    g_auto(launch_t) launch = launch_of(tracing->collector, subject, subject->work.simulated, NULL);
    const GArray *const accesses = tracer_accesses(&launch, error);
    g_autoptr(json_t) output = accesses ? launch_output(subject, launch.result.out, error) : NULL;
    if (!output)
        return false;
    g_autoptr(json_t) tally = tally_weights(accesses, output);
    return json_save(tally, collector_raw_path(tracing->collector, "%s.json", subject->name),
                     error);
}

static bool trace_all(plan_t *plan, void *subjects, GError **error)
{
    collector_progress(plan->collector, "tracing the accesses to the weights");
    return parallel_run(KERNEL_COUNT, trace_one, &(tracing_t){plan->collector, subjects}, error);
}

static void plan(plan_t *plan)
{
    const workload_t *const workload =
        plan_dataset(plan, config_text(plan->config, "accesses", "dataset"),
                     config_size(plan->config, "accesses", "samples"));
    const counting_t misses = {.wanted = COUNTS_OF_L1, .is_simulated = true, .is_required = true};
    step_t *const simulation = plan_step(plan, (step_t){STEP_COUNT, .counting = misses});
    step_t *const trace = plan_call(plan, trace_all, NULL);
    trace->context = trace->subjects;
    trace->name = "trace";
    trace->is_optional = true;
    for (size_t i = 0; i < KERNEL_COUNT; i++) {
        subject_t subject = plan_trainer(plan, BUILD_O3, workload, kernels[i].options);
        subject.name = kernels[i].name;
        step_add(simulation, subject);
        subject.work.simulated =
            CLAMP(TRACED_UPDATE_LIMIT / MAX(workload->inputs * workload->outputs, 1), 1,
                  MAX(workload->samples, 1));
        step_add(trace, subject);
    }
}

static double hit_pct(const counts_t *counts)
{
    return 100.0 - percent(counts->l1_misses, counts->accesses);
}

/* Gives its trace; NULL if none could be taken. */
static const json_t *add_kernel(const measurement_t *run, size_t kernel, table_t *table,
                                table_t *points)
{
    const raw_t *const raw = run->raw;
    const char *const name = kernels[kernel].name;
    const callgrind_t *const profile = run->callgrind;
    const json_t *const trace =
        measurement_problem(run, "trace")
            ? NULL
            : json_keep(raw->arena, raw_json(raw, phrase("%s.json", name), raw_error(raw)));
    const callgrind_function_t *const function = callgrind_find(profile, kernels[kernel].activate);
    const counts_t activate = function ? counts_of(profile, NULL, function) : counts_unknown();
    const counts_t whole = counts_of(profile, NULL, NULL);
    const char *const dataset =
        trace ? json_get_text(trace, "dataset") : config_text(raw->config, "accesses", "dataset");
    TABLE_ROW(table, SOURCE_COUNTED | SOURCE_SIMULATED, PUT("kernel", name),
              PUT("dataset", dataset), PUT("accesses", json_get_number(trace, "accesses")),
              PUT("hit_rate_pct", hit_pct(&whole)),
              PUT("activate_hit_rate_pct", hit_pct(&activate)),
              PUT("activate_l1_misses", activate.l1_misses),
              PUT("row_change_pct", json_get_number(trace, "row_change_pct")));

    EACH (const json_t, point, json_at(trace, "points")) {
        if (json_array_size(point) != 3)
            return null_input(raw_error(raw), "%s.json: point %u is not one", name,
                              point_index + 1);
        TABLE_ROW(points, SOURCE_COUNTED | SOURCE_SIMULATED, PUT("kernel", name),
                  PUT("dataset", dataset),
                  PUT("instructions", json_as_number(json_array_get(point, 0))),
                  PUT("offset_bytes", json_as_number(json_array_get(point, 1))),
                  PUT("access", json_as_number(json_array_get(point, 2)) == 1.0 ? "store" : "load"),
                  PUT("hit_rate_pct", round(10.0 * hit_pct(&whole)) / 10.0));
    }
    return trace;
}

static const char *describe(const table_t *table, size_t row)
{
    const double changes_pct = table_number(table, row, "row_change_pct");
    const char *walk = "";
    if (changes_pct >= 50.0)
        walk = "steps from row to row, which shows as a line a neuron, all advancing together; it ";
    else if (changes_pct <= 5.0)
        walk = "walks along each row in turn, which shows as one ramp through memory; it ";
    else if (!isnan(changes_pct))
        walk = phrase("changes row on %.0f%% of its steps; it ", changes_pct);
    return phrase("`%s` %smisses L1 %s times, and %s%% of its accesses hit.", kernels[row].activate,
                  walk, GROUPED(table_number(table, row, "activate_l1_misses")),
                  ROUNDED(table_number(table, row, "activate_hit_rate_pct")));
}

static void answer(section_t *section, const table_t *table)
{
    const double gain = ratio(table_number(table, 0, "activate_l1_misses"),
                              table_number(table, 1, "activate_l1_misses"));
    const char *verdict = "";
    if (gain > 1.1 || gain < 1 / 1.1)
        verdict = phrase(" The first has %s times the misses of the second.", ROUNDED(gain));
    else if (!isnan(gain))
        verdict = " The two miss about equally often. A version that makes fewer, wider accesses "
                  "has a lower hit rate for the same misses.";
    section_answer(section,
                   "%s %s%s Over the whole loop the hit rate is **%s%%** with the first and "
                   "**%s%%** with the second.",
                   describe(table, 0), describe(table, 1), verdict,
                   ROUNDED(table_number(table, 0, "hit_rate_pct")),
                   ROUNDED(table_number(table, 1, "hit_rate_pct")));
    section_headline(section, "L1 hit rate on %s: %.1f%% as written, %.1f%% with `%s`.",
                     phrase_text(table_text(table, 0, "dataset")),
                     table_number(table, 0, "hit_rate_pct"), table_number(table, 1, "hit_rate_pct"),
                     kernels[1].activate);
}

static void present(const raw_t *raw, report_t *report)
{
    table_t *const table = report_add_table(report, "weight_accesses");
    table_t *const points = report_add_table(report, "weight_access_trace");
    const measurement_t *run = NULL;
    const json_t *trace = NULL;
    for (size_t kernel = 0; kernel < KERNEL_COUNT; kernel++) {
        run = measurement_of(raw, "%s", kernels[kernel].name);
        if (!run->callgrind) {
            raw_fail(raw, "raw/accesses has no simulation of %s", kernels[kernel].name);
            return;
        }
        trace = add_kernel(run, kernel, table, points);
    }

    const size_t asked = config_size(raw->config, "accesses", "samples");
    const double samples = fmin(json_get_number(trace, "samples"), (double)asked);
    const cache_geometry_t l1 = cache_geometry(raw->config, "d1");
    section_t *const section = study_section(report);
    if (trace)
        section_text(section,
                     "Every load and store of %.0f training sample%s at -O3 was traced under "
                     "valgrind; the graph shows an even selection of those that fall in the "
                     "weights. A vector access counts once.",
                     samples, samples == 1.0 ? "" : "s");
    else if (measurement_problem(run, "trace"))
        section_warning(section, "The accesses were not traced: %s.",
                        phrase_message(measurement_problem(run, "trace")));
    section_text(section,
                 "The hit rates are of all data accesses of %zu sample%s, in a model of a %zu KiB, "
                 "%zu-way L1 cache that starts empty.",
                 asked, plural(asked), l1.bytes / 1024, l1.ways);
    section_table(section, table);
    if (trace)
        SECTION_PLOT(section, points, "Addresses of the weight accesses against time",
                     .name = "weight_accesses");
    answer(section, table);
}

const study_t study_accesses = {
    .name = "accesses",
    .question = "W11",
    .title = "Weight accesses",
    .group = STUDY_WORKSHEET,
    .typical_s = 1,
    .plan = plan,
    .present = present,
};
