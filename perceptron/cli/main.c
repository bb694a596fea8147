/* perceptron: the program that is measured. Only its training loop is inside the region. */
#include <jansson.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "analysis/probe/region.h"
#include "common/number.h"
#include "common/text.h"
#include "datasets/dataset.h"
#include "perceptron/cli/inspect.h"
#include "perceptron/cli/options.h"
#include "perceptron/io/npy.h"

/* What one run found, for people or as JSON */

typedef struct {
    const options_t *options;
    const dataset_t *dataset;
    fc_layer_t layer;
    region_time_t time;
    phase_timer_t phases;
    agreement_t agreement;
    size_t correct;
} outcome_t;

static double test_accuracy_pct(const outcome_t *outcome)
{
    return 100.0 * (double)outcome->correct / (double)outcome->dataset->test.count;
}

static const char *kernel_name(const options_t *options)
{
    return options->is_tuned ? "tuned" : "reference";
}

static void outcome_print(const outcome_t *outcome)
{
    const dataset_t *const dataset = outcome->dataset;
    const options_t *const options = outcome->options;
    printf("%s (%s data): %zu inputs, %zu outputs\n", dataset->name, dataset_kind(dataset),
           dataset->inputs, dataset->outputs);
    if (options->epochs > 0)
        printf("trained on %s samples for %zu epoch%s at rate %g in %s s (%s kernel)\n",
               number_grouped((double)dataset->train.count).text, options->epochs,
               options->epochs == 1 ? "" : "s", outcome->layer.rate,
               number_rounded(outcome->time.elapsed_s).text, kernel_name(options));
    for (size_t i = 0; options->time_phases && i < TRAIN_PHASES; i++)
        printf("  %-15s %s s\n", train_phases[i].name,
               number_rounded(outcome->phases.total_s[i]).text);
    if (options->check_kernels)
        printf("the weights differ from the optimised code's by %.3g, and from the tuned kernel's "
               "by %.3g\n",
               outcome->agreement.optimised, outcome->agreement.tuned);
    if (dataset->test.count > 0)
        printf("test accuracy %.2f%% on %s samples\n", test_accuracy_pct(outcome),
               number_grouped((double)dataset->test.count).text);
}

static void set_count(json_t *object, const char *key, size_t count)
{
    json_object_set_new(object, key, json_integer((json_int_t)count));
}

/* As plab asks of a marked subject; see analysis/core/subject.h. */
static json_t *region_json(const outcome_t *outcome)
{
    json_t *const region =
        json_pack("{s:f, s:f}", "elapsed_s", outcome->time.elapsed_s, "cpu_s", outcome->time.cpu_s);
    set_count(region, "units", outcome->dataset->train.count * outcome->options->epochs);
    for (size_t i = 0; outcome->options->time_phases && i < TRAIN_PHASES; i++) {
        g_autofree char *name = g_strconcat(train_phases[i].name, "_s", NULL);
        json_object_set_new(region, name, json_real(outcome->phases.total_s[i]));
    }
    return region;
}

/* A difference that is not a number is left out. */
static json_t *agreement_json(const agreement_t *agreement)
{
    return json_pack("{s:o*, s:o*, s:o*, s:o*}", "optimised", json_real(agreement->optimised),
                     "tuned", json_real(agreement->tuned), "optimised_tuned",
                     json_real(agreement->optimised_tuned), "input_gradient",
                     json_real(agreement->input_gradient));
}

static void outcome_print_json(const outcome_t *outcome)
{
    const dataset_t *const dataset = outcome->dataset;
    const options_t *const options = outcome->options;
    json_t *const json =
        json_pack("{s:s, s:s}", "dataset", dataset->name, "data", dataset_kind(dataset));
    set_count(json, "inputs", dataset->inputs);
    set_count(json, "outputs", dataset->outputs);
    set_count(json, "train_samples", dataset->train.count);
    set_count(json, "test_samples", dataset->test.count);
    set_count(json, "epochs", options->epochs);
    json_object_set_new(json, "rate", json_real(outcome->layer.rate));
    json_object_set_new(json, "kernel", json_string(kernel_name(options)));
    set_count(json, "threads", options->threads);
    json_object_set_new(json, "train_s", json_real(outcome->time.elapsed_s));
    json_object_set_new(json, "train_cpu_s", json_real(outcome->time.cpu_s));
    json_object_set_new(json, "test_accuracy_pct",
                        dataset->test.count ? json_real(test_accuracy_pct(outcome)) : json_null());
    if (options->is_tuned)
        json_object_set_new(json, "isa",
                            json_string(options->isa ? options->isa : tuned_isa_name(0)));
    if (options->pack)
        set_count(json, "weights_address", (uintptr_t)outcome->layer.weights.data);
    if (options->time_phases) {
        json_t *const phases = json_object();
        for (size_t i = 0; i < TRAIN_PHASES; i++)
            json_object_set_new(phases, train_phases[i].name,
                                json_real(outcome->phases.total_s[i]));
        json_object_set_new(json, "phase_s", phases);
    }
    json_object_set_new(json, "region", region_json(outcome));
    if (options->check_kernels)
        json_object_set_new(json, "differences", agreement_json(&outcome->agreement));
    json_dumpf(json, stdout, JSON_REAL_PRECISION(15));
    putchar('\n');
    json_decref(json);
}

/* The run */

typedef struct {
    const char *activity;
    size_t total;
    size_t shown_pct;
} progress_t;

static void show_progress(size_t done, void *context)
{
    progress_t *const progress = context;
    const size_t pct = (size_t)(100.0 * (double)done / (double)progress->total);
    if (pct != progress->shown_pct)
        fprintf(stderr, done == progress->total ? "\r\033[K" : "\r%s %zu%%", progress->activity,
                pct);
    progress->shown_pct = pct;
}

static train_plan_t plan_for(const options_t *options, const samples_t *samples, size_t epochs,
                             progress_t *progress)
{
    train_plan_t plan = {
        .pixels = samples->pixels,
        .labels = samples->labels,
        .count = samples->count,
        .epochs = epochs,
        .progress = isatty(STDERR_FILENO) ? show_progress : NULL,
        .context = progress,
    };
    memcpy(plan.is_optimised, options->is_optimised, sizeof plan.is_optimised);
    progress->total = samples->count * epochs;
    return plan;
}

static tuned_model_t tuned_model(const outcome_t *outcome)
{
    tuned_model_t model = tuned_view(&outcome->layer);
    model.threads = (unsigned)outcome->options->threads;
    model.isa = outcome->options->isa;
    return model;
}

static bool out_of_memory(GError **error)
{
    return fail_machine(error, "not enough memory for this model; use a smaller shape");
}

static bool train(outcome_t *outcome, GError **error)
{
    const options_t *const options = outcome->options;
    progress_t progress = {.activity = "training"};
    const train_plan_t plan =
        plan_for(options, &outcome->dataset->train, options->epochs, &progress);
    if (options->trace && progress.total > TRACE_SAMPLE_LIMIT)
        return fail_input(error,
                          "--trace holds at most %d samples over all epochs; lower --samples",
                          TRACE_SAMPLE_LIMIT);
    g_autoptr(timeline_t) trace = options->trace ? timeline_new(progress.total) : NULL;
    const train_observer_t observer =
        trace ? timeline_observer(trace) : phase_timer_start(&outcome->phases);
    const tuned_model_t model = tuned_model(outcome);

    bool had_memory = true;
    const bool began = region_begin();
    if (options->is_tuned)
        had_memory = tuned_train(&model, plan.pixels, plan.labels, plan.count, plan.epochs,
                                 plan.progress, plan.context);
    else if (trace || options->time_phases)
        train_run_observed(&outcome->layer, &plan, &observer);
    else
        train_run(&outcome->layer, &plan);
    if (!began || !region_end(&outcome->time))
        return fail_machine(
            error, "perf did not answer on its control pipe; it needs to be version 5.10 or later");
    if (options->check_kernels)
        had_memory = agreement_check(&outcome->layer, &plan, options->seed, &outcome->agreement);
    return (had_memory || out_of_memory(error)) &&
           (!trace || timeline_save(trace, options->trace, error));
}

static bool test(outcome_t *outcome, GError **error)
{
    progress_t progress = {.activity = "testing"};
    const train_plan_t plan = plan_for(outcome->options, &outcome->dataset->test, 1, &progress);
    if (!outcome->options->is_tuned) {
        outcome->correct = train_count_correct(&outcome->layer, &plan);
        return true;
    }
    const tuned_model_t model = tuned_model(outcome);
    return plan.count == 0 ||
           tuned_test(&model, plan.pixels, plan.labels, plan.count, &outcome->correct) ||
           out_of_memory(error);
}

static bool train_and_test(outcome_t *outcome, GError **error)
{
    const options_t *const options = outcome->options;
    const dataset_t *const dataset = outcome->dataset;
    const double rate = isnan(options->rate) ? dataset->default_rate : options->rate;
    if (!fc_layer_init(&outcome->layer, (int)dataset->inputs, (int)dataset->outputs,
                       (int)options->row_padding, rate, options->seed))
        return out_of_memory(error);
    const npy_matrix_t weights = {outcome->layer.weights.data, dataset->outputs, dataset->inputs,
                                  dataset->inputs + options->row_padding};
    return (!options->load_weights || npy_load(options->load_weights, &weights, error)) &&
           train(outcome, error) &&
           (!options->save_weights || npy_save(options->save_weights, &weights, error)) &&
           test(outcome, error);
}

static bool run(options_t *options, GError **error)
{
    const dataset_request_t request = {
        .name = options->dataset,
        .data_dir = options->data_dir,
        .train_count = options->epochs > 0 ? options->samples : 0,
        .test_count = options->test_samples,
    };
    g_autoptr(dataset_t) dataset = options->pack
                                       ? dataset_load_pack(options->pack, options->samples, error)
                                       : dataset_load(&request, error);
    if (!dataset)
        return false;
    if (dataset->notice)
        fprintf(stderr, "perceptron: %s\n", dataset->notice);

    if (options->steps)
        options->epochs = MAX(options->steps / MAX(dataset->train.count, 1), 1);

    outcome_t outcome = {.options = options, .dataset = dataset};
    const bool finished = train_and_test(&outcome, error);
    if (finished)
        (options->json ? outcome_print_json : outcome_print)(&outcome);
    fc_layer_release(&outcome.layer);
    return finished;
}

int main(int argc, char **argv)
{
    region_init();
    output_init();
    signal(SIGXFSZ, SIG_IGN); /* so that the write fails, and its half file is removed */
    g_autoptr(GError) error = NULL;
    g_auto(options_t) options = {0};
    if (options_parse(&options, argc, argv, &error)) {
        if (options.version)
            puts("perceptron (perceptron-lab) " PLAB_VERSION);
        else
            run(&options, &error);
    }
    if (!error && output_finish(&error))
        return EXIT_SUCCESS;
    fprintf(stderr, "perceptron: %s\n", error->message);
    return error_exit_status(error);
}
