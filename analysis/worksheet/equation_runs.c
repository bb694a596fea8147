#include "analysis/worksheet/equation_runs.h"

#include <math.h>

#include "analysis/metrics/formulas.h"

static void plan_counts(plan_t *plan)
{
    counting_t counting = {.wanted = COUNT_BIT(COUNT_INSTRUCTIONS) | COUNT_BIT(COUNT_CYCLES),
                           .is_required = true};
    step_t *const profiled = plan_step(plan, (step_t){STEP_COUNT, .counting = counting});
    counting.is_cross_checked = true;
    step_t *const plain = plan_step(plan, (step_t){STEP_COUNT, .counting = counting});
    for (size_t level = 0; level < LEVEL_COUNT; level++) {
        trainer_counts_plan(plan, profiled, profiled_builds[level]);
        trainer_counts_plan(plan, plain, plain_builds[level]);
    }
}

void equation_plan(plan_t *plan)
{
    const config_t *const config = plan->config;
    plan_counts(plan);
    const timing_t timing = {.rounds = config_size(config, "equation", "rounds"),
                             .run_s = config_number(config, "equation", "run_s"),
                             .with_clock = true};
    step_t *const step = plan_step(plan, (step_t){STEP_TIME, .timing = timing});
    for (size_t w = 0; w < WORKLOAD_COUNT; w++) {
        const workload_t *const workload = plan_workload(plan, w);
        const char *const few = plan_format(
            plan, "--samples=%.0f",
            ceil((double)workload->samples * config_number(config, "equation", "short_pct") / 100));
        for (build_t build = 0; build < BUILD_COUNT; build++) {
            subject_t actual = plan_trainer(plan, build, workload, NULL);
            subject_t brief = plan_trainer(plan, build, workload, ARGS(few));
            brief.name = plan_format(plan, "%s-short", brief.name);
            actual.group = brief.group = w;
            step_add(step, actual);
            if (!build_is_profiled(build))
                step_add(step, brief);
        }
    }
}

/* Nothing is projected for a -pg build: its cycles follow from the plain one's, by paired times. */
static bool estimate_cycles(equation_t *equation, build_t build, size_t workload, GError **error)
{
    const raw_t *const raw = equation->raw;
    build_runs_t *const runs = &equation->builds[build];
    g_autofree char *name =
        g_strdup_printf("%s-%s-short", build_names[build], workload_names[workload]);
    if (build_is_profiled(build) && !measured_has(raw, name)) {
        const build_runs_t *const plain =
            &equation->builds[plain_builds[build_is_optimised(build)]];
        const figure_t cost =
            series_ratio(measurement_series(runs->counts.workloads[workload], "cpu_s"),
                         measurement_series(plain->counts.workloads[workload], "cpu_s"));
        runs->estimated_cycles[workload] = round(plain->estimated_cycles[workload] * cost.value);
        return true;
    }
    const measurement_t *const brief =
        measurement_load(raw, error, "%s-%s-short", build_names[build], workload_names[workload]);
    if (brief)
        runs->estimated_cycles[workload] = measurement_clock_cycles(brief);
    return brief != NULL;
}

static bool load_build(equation_t *equation, build_t build, GError **error)
{
    const raw_t *const raw = equation->raw;
    build_runs_t *const runs = &equation->builds[build];
    if (!trainer_counts_load(raw, build, &runs->counts, error))
        return false;
    for (size_t w = 0; w < WORKLOAD_COUNT; w++) {
        const measurement_t *const actual = runs->counts.workloads[w];
        runs->elapsed_s = series_sum(raw, runs->elapsed_s, measurement_series(actual, "elapsed_s"));
        runs->cpu_s = series_sum(raw, runs->cpu_s, measurement_series(actual, "cpu_s"));
        if (!estimate_cycles(equation, build, w, error))
            return false;
    }
    return runs->elapsed_s.count > 0 || fail_input(error, "raw/equation has no timed round");
}

static double estimated_clock_hz(const build_runs_t *runs)
{
    g_autoptr(GArray) rates = g_array_new(false, false, sizeof(double));
    for (size_t w = 0; w < WORKLOAD_COUNT; w++) {
        const series_t series = measurement_series(runs->counts.workloads[w], "clock_hz");
        g_array_append_vals(rates, series.values, (guint)series.count);
    }
    return series_median((series_t){(const double *)(void *)rates->data, rates->len}).value;
}

/* One rate for all builds, so that the projected speedup is IC's times CPI's and nothing else. */
static double counters_clock_hz(const equation_t *equation)
{
    const counts_t *const slow = &equation->builds[BUILD_O0].counts.hardware;
    const counts_t *const fast = &equation->builds[BUILD_O3].counts.hardware;
    return ratio(slow->cycles + fast->cycles, slow->task_clock_s + fast->task_clock_s);
}

equation_row_t equation_workload_row(const equation_t *equation, build_t build, size_t workload)
{
    const measurement_t *const measured = equation->builds[build].counts.workloads[workload];
    const double actual_s = series_median(measurement_series(measured, "elapsed_s")).value;
    if (equation->has_hardware)
        return (equation_row_t){
            .instructions = measured->hardware.instructions,
            .cycles = measured->hardware.cycles,
            .cycle_time_s = ratio(1.0, counters_clock_hz(equation)),
            .actual_s = actual_s,
            .source = SOURCE_HARDWARE | SOURCE_TIMED,
        };
    return (equation_row_t){
        .instructions = measured->simulated.instructions,
        .cycles = equation->builds[build].estimated_cycles[workload],
        .cycle_time_s = ratio(1.0, equation->estimated_hz),
        .actual_s = actual_s,
        .source = SOURCE_COUNTED | SOURCE_ESTIMATED | SOURCE_TIMED,
    };
}

static figure_t time_ratio(const equation_t *equation, build_t over, build_t under)
{
    return series_ratio(equation->builds[over].elapsed_s, equation->builds[under].elapsed_s);
}

static equation_row_t total_row(const equation_t *equation, build_t build)
{
    equation_row_t total = equation_workload_row(equation, build, 0);
    for (size_t w = 1; w < WORKLOAD_COUNT; w++) {
        const equation_row_t row = equation_workload_row(equation, build, w);
        total.instructions += row.instructions;
        total.cycles += row.cycles;
    }
    total.actual_s = series_median(equation->builds[build].elapsed_s).value;
    total.paired = build_is_profiled(build)
                       ? time_ratio(equation, build, plain_builds[build_is_optimised(build)])
                       : time_ratio(equation, BUILD_O0, build);
    return total;
}

bool equation_load(const raw_t *raw, equation_t *equation, GError **error)
{
    *equation = (equation_t){.raw = raw};
    for (build_t build = 0; build < BUILD_COUNT; build++) {
        if (!load_build(equation, build, error))
            return false;
    }
    const build_runs_t *const slow = &equation->builds[BUILD_O0];
    equation->has_hardware = slow->counts.workloads[0]->has_hardware;
    equation->estimated_hz = estimated_clock_hz(slow);
    for (build_t build = 0; build < BUILD_COUNT; build++)
        equation->rows[build] = total_row(equation, build);
    return true;
}
