/* scaling: whether each phase's time a call grows as mn (W9). */
#include "analysis/worksheet/scaling.h"

#include "analysis/measure/studies.h"
#include "analysis/metrics/formulas.h"
#include "analysis/report/method.h"

enum {
    SWEEP_SAMPLES = 16,
    SIMULATED_SAMPLES = 3,
};

/* Eight more doubles a row move each row on by one cache line, and so by one cache set. */
#define PADDING "--row-padding=8"

/* The fit's interval comes from the scatter of the shapes, so each needs fewer rounds. */
static void plan_sweep(plan_t *plan, timing_t rounds)
{
    rounds.rounds = (rounds.rounds + 2) / 3;
    step_t *const timing = plan_step(plan, (step_t){STEP_TIME, .timing = rounds});
    g_autoptr(GArray) inputs = config_numbers(plan->config, "scaling", "sweep_inputs");
    g_autoptr(GArray) outputs = config_numbers(plan->config, "scaling", "sweep_outputs");
    size_t count = 0;
    for (guint n = 0; n < outputs->len; n++) {
        for (guint m = 0; m < inputs->len; m++) {
            const workload_t *const shape =
                plan_shape(plan, (size_t)g_array_index(inputs, double, m),
                           (size_t)g_array_index(outputs, double, n), SWEEP_SAMPLES);
            subject_t subject = plan_trainer(plan, BUILD_O3, shape, ARGS("--time-phases"));
            subject.name = plan_format(plan, SCALING_SHAPE, count++);
            step_add(timing, subject);
        }
    }
}

static void plan_workload_pair(plan_t *plan, step_t *step, size_t index, const char *option)
{
    const workload_t *const workload = plan_workload(plan, index);
    subject_t plain = plan_trainer(plan, BUILD_O3, workload, ARGS(option));
    subject_t padded = plan_trainer(plan, BUILD_O3, workload, ARGS(PADDING, option));
    plain.name = workload_names[index];
    padded.name = plan_format(plan, SCALING_PADDED, plain.name);
    plain.work.simulated = padded.work.simulated = MIN(SIMULATED_SAMPLES, workload->samples);
    step_add(step, plain);
    step_add(step, padded);
}

static void plan(plan_t *plan)
{
    const timing_t rounds = {.rounds = config_size(plan->config, "scaling", "rounds"),
                             .run_s = config_number(plan->config, "scaling", "run_s")};
    const counting_t misses = {.wanted = COUNTS_OF_L1, .is_simulated = true};
    step_t *const timing = plan_step(plan, (step_t){STEP_TIME, .timing = rounds});
    step_t *const simulation = plan_step(plan, (step_t){STEP_COUNT, .counting = misses});
    for (size_t w = WORKLOAD_COUNT; w-- > 0;) {
        plan_workload_pair(plan, timing, w, "--time-phases");
        plan_workload_pair(plan, simulation, w, NULL);
    }
    plan_sweep(plan, rounds);
}

series_t scaling_time_per_call_s(const measurement_t *measured, const char *phase)
{
    g_autofree char *reading = g_strconcat(phase, "_s", NULL);
    return series_times(measured->raw, measurement_series(measured, reading),
                        ratio(1.0, measurement_whole(measured, "timed")));
}

static scaling_point_t point_of(const measurement_t *const runs[WORKLOAD_COUNT], size_t workload,
                                const char *phase)
{
    const json_t *const output = measurement_output(runs[workload], "timed");
    const series_t times = scaling_time_per_call_s(runs[workload], phase);
    scaling_point_t point = {
        .function = phase,
        .dataset = workload_names[workload],
        .inputs = json_get_number(output, "inputs"),
        .outputs = json_get_number(output, "outputs"),
        .calls = measurement_whole(runs[workload], "timed"),
        .time_per_call_s = series_median(times).value,
    };
    point.relative_time = series_ratio(times, scaling_time_per_call_s(runs[0], phase));
    return point;
}

static bool render(const raw_t *raw, report_t *report, GError **error)
{
    const measurement_t *runs[WORKLOAD_COUNT];
    for (size_t w = 0; w < WORKLOAD_COUNT; w++) {
        if (!(runs[w] = measurement_load(raw, error, "%s", workload_names[w])))
            return false;
    }
    scaling_point_t points[PHASE_COUNT * WORKLOAD_COUNT];
    scaling_point_t *point = points;
    for (size_t phase = 0; phase < PHASE_COUNT; phase++) {
        for (size_t w = 0; w < WORKLOAD_COUNT; w++)
            *point++ = point_of(runs, w, phase_names[phase]);
    }
    const scaling_shown_t shown =
        scaling_present(report, points, G_N_ELEMENTS(points), raw->config, SOURCE_TIMED);
    section_text(shown.section,
                 "Every call was timed by the clock, not sampled. A time is %s, made in turn with "
                 "the others, and a relative time the median of the rounds' own ratios.",
                 method_rounds(report, scaling_time_per_call_s(runs[0], phase_names[0]).count));
    if (shown.hottest && !scaling_evidence_render(raw, runs, &shown, error))
        return false;
    return scaling_fit_render(raw, &shown, error);
}

const study_t study_scaling = {
    .name = "scaling",
    .question = "W9",
    .title = "O(mn)",
    .group = STUDY_WORKSHEET,
    .plan = plan,
    .render = render,
};
