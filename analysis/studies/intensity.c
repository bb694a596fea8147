#include "analysis/studies/intensity.h"
#include "perceptron/tuned/tuned.h"

const char *const intensity_loops[STREAM_LOOP_COUNT] = {"inner", "outer", "hoisted"};
const char *const intensity_trainers[TRAINER_KERNEL_COUNT] = {"reference", "tuned"};
const bandwidth_loop_t intensity_bandwidth_loops[BANDWIDTH_LOOP_COUNT] = {{"read", 24.0},
                                                                          {"update", 48.0}};

/* A timed run does about this many passes' worth of work on the full arrays. */
enum {
    TIMED_PASSES = 2
};

/* Some milliseconds of them. */
#define PEAK_ROUNDS "2000000"

static step_t *traffic_step(plan_t *plan, cache_geometry_t last_cache)
{
    const counting_t counting = {
        .wanted =
            COUNT_BIT(COUNT_FLOPS) | COUNT_BIT(COUNT_LL_MISSES) | COUNT_BIT(COUNT_LL_WRITE_BACKS),
        .is_simulated = true,
        .is_required = true,
        .ll = last_cache,
    };
    return plan_step(plan, (step_t){STEP_COUNT, .counting = counting});
}

static subject_t loop_subject(plan_t *plan, stream_loop_t loop, size_t elements, size_t repeats)
{
    subject_t subject =
        plan_companion(plan, "stream",
                       ARGS(intensity_loops[loop], plan_format(plan, "%zu", elements),
                            plan_format(plan, "%zu", repeats)));
    subject.name = plan_format(plan, INTENSITY_NAME, intensity_loops[loop], repeats);
    return subject;
}

static void plan_times(plan_t *plan, const GArray *repeats)
{
    const size_t elements = config_size(plan->config, "intensity", "elements");
    step_t *const step = companion_timing(plan, (size_t)STREAM_LOOP_COUNT * repeats->len);
    for (guint i = 0; i < repeats->len; i++) {
        const size_t r = g_array_index(repeats, size_t, i);
        for (stream_loop_t loop = 0; loop < STREAM_LOOP_COUNT; loop++) {
            subject_t subject = loop_subject(plan, loop, elements, r);
            const size_t turns = loop == STREAM_OUTER ? r : elements;
            subject.work = (work_t){.flag = "--turns",
                                    .whole = turns,
                                    .timed = CLAMP(turns * TIMED_PASSES / r, 1, turns)};
            step_add(step, subject);
        }
    }
    for (size_t i = 0; i < BANDWIDTH_LOOP_COUNT; i++)
        step_add(step, plan_companion(plan, "stream",
                                      ARGS(intensity_bandwidth_loops[i].name,
                                           plan_format(plan, "%zu", elements))));
    subject_t peak = plan_companion(plan, "peak", ARGS("fma", PEAK_ROUNDS));
    peak.name = "peak";
    step_add(step, peak);
}

static void plan_traffic(plan_t *plan, const GArray *repeats, json_t *notes)
{
    const config_t *const config = plan->config;
    cache_geometry_t cache = cache_geometry(config, "ll");
    size_t shrink = 1;
    for (; shrink < config_size(config, "intensity", "shrink") &&
           cache.bytes / 2 > cache_geometry(config, "d1").bytes;
         shrink *= 2)
        cache.bytes /= 2;
    const size_t elements = config_size(config, "intensity", "elements") / shrink;
    json_object_set_new(notes, "shrink", json_integer((json_int_t)shrink));
    json_object_set_new(notes, "simulated_elements", json_integer((json_int_t)elements));

    /* The longest come first, so that the CPUs finish together. */
    step_t *const step = traffic_step(plan, cache);
    for (guint i = repeats->len; i-- > 0;) {
        for (stream_loop_t loop = 0; loop < STREAM_LOOP_COUNT; loop++)
            step_add(step, loop_subject(plan, loop, elements, g_array_index(repeats, size_t, i)));
    }
}

/* valgrind hides AVX-512, and the timed runs must be of the code that it counts. */
static void plan_trainers(plan_t *plan, const workload_t *workload)
{
    const char *const isa = tuned_isa_name(g_str_equal(tuned_isa_name(0), "avx512") ? 1 : 0);
    const char *const *const options[TRAINER_KERNEL_COUNT] = {NULL,
                                                              ARGS("--kernel=tuned", "--isa", isa)};
    step_t *const counted = traffic_step(plan, cache_geometry(plan->config, "ll"));
    step_t *const timed = companion_timing(plan, TRAINER_KERNEL_COUNT);
    for (size_t i = 0; i < TRAINER_KERNEL_COUNT; i++) {
        subject_t subject = plan_trainer(plan, BUILD_O3, workload, options[i]);
        subject.name = intensity_trainers[i];
        step_add(counted, subject);
        step_add(timed, subject);
    }
}

static void plan(plan_t *plan)
{
    const config_t *const config = plan->config;
    g_autoptr(GArray) repeats = config_rising_sizes(config, "intensity", "repeats");
    const workload_t *const workload =
        plan_dataset(plan, config_text(config, "intensity", "dataset"),
                     config_size(config, "intensity", "samples"));
    json_t *const notes = collector_measured(plan->collector, "notes");
    json_object_set_new(notes, "peak_isa", json_text(tuned_isa_name(0)));
    json_object_set_new(notes, "dataset", json_text(workload->name));
    /* Timing comes first: arrays that do not fit in memory take minutes to simulate. */
    plan_times(plan, repeats);
    plan_traffic(plan, repeats, notes);
    plan_trainers(plan, workload);
}

const study_t study_intensity = {
    .name = "intensity",
    .question = "S5",
    .title = "Operational intensity and the roofline",
    .group = STUDY_COMPANION,
    .plan = plan,
    .render = intensity_render,
};
