#include "analysis/worksheet/trainer.h"

#include "analysis/measure/tools/tracer.h"

/* An -O3 input is cheap to count, and so short that entering the loop would show in just one. */
enum { FAST_SAMPLE_FACTOR = 20 };

void trainer_counts_plan(plan_t *plan, step_t *step, build_t build)
{
    const bool is_fast = build_is_optimised(build);
    const size_t asked = config_size(plan->config, "counting", "samples");
    for (size_t w = WORKLOAD_COUNT; w-- > 0;) {
        subject_t subject = plan_trainer(plan, build, plan_workload(plan, w), NULL);
        work_t *const work = &subject.work;
        work->simulated = MIN(asked * (is_fast ? FAST_SAMPLE_FACTOR : 1), work->whole);
        if (is_fast)
            work->counted = work->whole * config_size(plan->config, "equation", "fast_epochs");
        step_add(step, subject);
    }
}

trainer_counts_t trainer_counts_of(const raw_t *raw, build_t build)
{
    trainer_counts_t counts = {0};
    for (size_t w = 0; w < WORKLOAD_COUNT; w++) {
        const measurement_t *const run =
            measurement_of(raw, "%s-%s", build_names[build], workload_names[w]);
        counts.workloads[w] = run;
        counts_add(&counts.hardware, &run->hardware);
        counts_add(&counts.simulated, &run->simulated);
        counts.samples += json_get_number(raw_workload(raw, workload_names[w]), "samples");
        counts.simulated_samples += measurement_units(run, "callgrind");
    }
    return counts;
}

void trainer_counts_explain(section_t *section, const trainer_counts_t *slow,
                            const trainer_counts_t *fast)
{
    const measurement_t *const first = slow->workloads[0];
    const bool is_by_callgrind = measurement_route(first, COUNT_INSTRUCTIONS) == ROUTE_CALLGRIND;
    method_counts(section, first);
    if (first->has_hardware && is_by_callgrind)
        section_text(section,
                     "This CPU (event family %s) has no counter of retired events for some of "
                     "these columns, so the whole table comes from counting.",
                     phrase_code(first->family));
    if (!first->callgrind)
        return;
    const char *const opening = is_by_callgrind ? "" : "For comparison, ";
    if (slow->simulated_samples >= slow->samples) {
        section_text(section, "%scallgrind counted the training loop on all %s inputs.", opening,
                     GROUPED(slow->samples));
        return;
    }
    section_text(
        section,
        "%scallgrind counted the training loop on %s of the %s inputs at -O0 and on %s at -O3, and "
        "each workload's counts are **scaled** to all of its inputs, on the assumption that each "
        "does the same work. `samples = 0` under `[counting]` counts every one.",
        opening, GROUPED(slow->simulated_samples), GROUPED(slow->samples),
        GROUPED(fast->simulated_samples));
}

/* Weight updates that the model traces: enough that the first sample's cold caches do not show. */
enum {
    SLOW_TRACED_UPDATES = 100000,
    FAST_TRACED_UPDATES = 2000000,
};

void trainer_model_plan(plan_t *plan, step_t *step, const char *name, build_t build,
                        const workload_t *workload)
{
    if (g_str_equal(config_text(plan->config, "model", "in_worksheet"), "no"))
        return;
    subject_t subject = plan_trainer(plan, build, workload, NULL);
    subject.name = name ? name : subject.name;
    const size_t updates = build_is_optimised(build) ? FAST_TRACED_UPDATES : SLOW_TRACED_UPDATES;
    const size_t steps = updates / MAX(workload->inputs * workload->outputs, 1) + 1;
    const size_t pass = MAX(subject.work.whole, 1);
    /* Past one pass, the trainer makes only whole ones. */
    subject.work.simulated = steps < pass ? steps : steps / pass * pass;
    subject.sampled_s = MODEL_UNSAMPLED;
    step_add(step, subject);
}

const char *trainer_model_refusal(const diagnosis_t *model, const measurement_t *run)
{
    static const double farthest_apart = 1.7; /* either way, for the whole run */
    const double cpu_s = series_median(measurement_series(run, "cpu_s")).value;
    if (model->declined || accuracy_pct(model->modelled_s, cpu_s) >= 100.0 / farthest_apart)
        return model->declined;
    return arena_format(run->raw->arena,
                        "its time for a pass, %s s, is too far from the clock's %s s",
                        ROUNDED(model->modelled_s), ROUNDED(cpu_s));
}

void profile_plan_workloads(plan_t *plan, build_t build, size_t samples)
{
    step_t *const step = plan_step(plan, (step_t){STEP_PROFILE, .samples = samples});
    for (size_t w = 0; w < WORKLOAD_COUNT; w++)
        step_add(step, plan_trainer(plan, build, plan_workload(plan, w), NULL));
}

void profile_load(const raw_t *raw, build_t build, const char *dataset, GArray *runs)
{
    const measurement_t *const run = measurement_of(raw, "%s-%s", build_names[build], dataset);
    const double passes = ratio(measurement_units(run, "gprof"), measurement_whole(run, "gprof"));
    if (run->gprof)
        APPEND(runs, gprof_run_t, build_names[build], dataset, run->gprof, passes,
               run->profiled_cpu_s);
    else
        raw_fail(raw, "raw/%s has no profile of %s", raw->study, dataset);
}

void profile_load_workloads(const raw_t *raw, build_t build, GArray *runs)
{
    for (size_t w = 0; w < WORKLOAD_COUNT; w++)
        profile_load(raw, build, workload_names[w], runs);
}

static bool has_calls(const gprof_t *profile)
{
    EACH (const gprof_function_t, function, profile->functions) {
        if (!isnan(function->calls))
            return true;
    }
    return false;
}

gprof_run_t gprof_runs_sum(arena_t *arena, const GArray *runs, const char *build)
{
    gprof_run_t sum = {.build = build, .dataset = "all", .passes = NAN};
    g_autoptr(GPtrArray) profiles = g_ptr_array_new();
    bool all_have_calls = true;
    EACH (const gprof_run_t, run, runs) {
        if (strcmp(run->build, build) != 0)
            continue;
        g_ptr_array_add(profiles, run->profile);
        sum.passes = run->passes;
        sum.cpu_s += run->cpu_s;
        all_have_calls &= has_calls(run->profile);
    }
    sum.profile = gprof_sum(arena, (const gprof_t *const *)profiles->pdata, profiles->len);
    for (guint i = 0; !all_have_calls && i < sum.profile->functions->len; i++)
        g_array_index(sum.profile->functions, gprof_function_t, i).calls = NAN;
    return sum;
}

const profile_t *gprof_run_profile(arena_t *arena, const gprof_run_t *run, source_t source)
{
    return profile_of_gprof(arena, gprof_sum(arena, (const gprof_t *const[]){run->profile}, 1),
                            source);
}

double profile_unseen_pct(const gprof_run_t *run)
{
    /* Sampling can overshoot the clock by a sample or two. */
    const double seen_pct = percent(run->profile->total_s, run->cpu_s);
    return seen_pct > 100.0 ? 0.0 : 100.0 - seen_pct;
}

static const double tolerance = 1e-9;

/* Enough for momentum to matter, and a block and a part of one for the tuned kernel. */
enum { CHECKED_SAMPLES = 50 };

subject_t kernels_check_subject(plan_t *plan, const workload_t *workload)
{
    subject_t subject = plan_trainer(plan, BUILD_O3, workload, ARGS("--check-kernels"));
    subject.name = plan_format(plan, "check-%s", workload->name);
    subject.work.timed = MIN(workload->samples, CHECKED_SAMPLES);
    return subject;
}

static bool agrees(const json_t *differences, const char *pair)
{
    return json_get_number(differences, pair) <= tolerance;
}

static const char *amount(arena_t *arena, const json_t *differences, const char *pair)
{
    const double difference = json_get_number(differences, pair);
    return difference > 0.0 ? arena_format(arena, "off by up to %.2g", difference)
                            : "some are not numbers";
}

const char *kernels_disagreement(arena_t *arena, const json_t *output)
{
    const json_t *const differences = json_object_get(output, "differences");
    const bool is_optimised_same = agrees(differences, "optimised");
    const bool is_tuned_same = agrees(differences, "tuned");
    if (is_optimised_same && is_tuned_same) {
        if (agrees(differences, "input_gradient"))
            return NULL;
        return arena_format(arena,
                            "The textbook and the optimised fc_calc_grads give DIFFERENT input "
                            "gradients (%s), so they do not do the same work.",
                            amount(arena, differences, "input_gradient"));
    }
    const char *odd = "The textbook, optimised and tuned code all give DIFFERENT weights";
    const char *place = "perceptron/";
    if (is_optimised_same) {
        odd = "The tuned kernel gives DIFFERENT weights from the textbook and optimised code";
        place = "perceptron/tuned/";
    } else if (is_tuned_same) {
        odd = "The optimised phases give DIFFERENT weights from the textbook and tuned code";
        place = "perceptron/fc_optimised.c";
    } else if (agrees(differences, "optimised_tuned")) {
        odd = "The textbook code gives DIFFERENT weights from the optimised and tuned code";
        place = "perceptron/fc_phases.c";
    }
    const char *const off = amount(arena, differences, is_optimised_same ? "tuned" : "optimised");
    return arena_format(arena, "%s (%s after %.0f samples). Look for a mistake in %s.", odd, off,
                        json_get_number(output, "train_samples"), place);
}

subject_t dvfs_work_subject(plan_t *plan)
{
    const char *const name = config_text(plan->config, "sweep", "dataset");
    const workload_t *const workload =
        plan_dataset(plan, name, config_size(plan->config, "workloads", name));
    subject_t subject = plan_trainer(plan, BUILD_O3, workload, NULL);
    subject.name = "work";
    return subject;
}

const char *dvfs_work_dataset(const raw_t *raw)
{
    return config_text(raw->config, "sweep", "dataset");
}

const char *dvfs_work_describe(const raw_t *raw)
{
    const char *const name = dvfs_work_dataset(raw);
    return phrase("%s %s samples at -O3",
                  GROUPED(json_get_number(raw_workload(raw, name), "samples")), name);
}
