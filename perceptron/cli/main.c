/* perceptron: the program that is measured. Only its training loop is inside the region. */
#include <signal.h>

#include "analysis/probe/region.h"
#include "common/call.h"
#include "datasets/dataset.h"
#include "perceptron/cli/inspect.h"
#include "perceptron/io/npy.h"

/* The command line */

/* The flags that need checking. Any other is read from `call`. */
typedef struct {
    call_t call;
    size_t samples; /* or DATASET_ALL */
    size_t test_samples;
    size_t epochs;
    size_t steps; /* 0: as `epochs` says */
    size_t seed;
    size_t threads;
    size_t row_padding;
    double rate; /* NAN: the dataset's own */
    bool is_tuned;
    bool is_optimised[TRAIN_PHASES];
} options_t;

static const double rate_limit = 100.0;

static const flag_t flags[] = {
    {"dataset", "NAME",
     .help = "mnist, fashion-mnist, emnist[-SPLIT], cifar10, cifar100, synthetic-MxN"},
    {"data-dir", "DIR", .help = "Where the datasets are"},
    {"samples", "N", .help = "Train on the first N (default: all)"},
    {"test-samples", "N", .help = "Test on the first N (default: all; 0 skips the test)"},
    {"epochs", "N", .help = "Passes over the samples (default: 1; 0 only tests)"},
    {"steps", "N",
     .help = "In place of --epochs: N samples in all, or as many whole passes as fit in N"},
    {"rate", "X", .help = "Learning rate (default: the dataset's own)"},
    {"seed", "N", .help = "Seed of the first weights (default: 1)"},
    {"kernel", "NAME", .help = "reference (default) or tuned"},
    {"threads", "N", .help = "Threads of the tuned kernel (default: 1)"},
    {"isa", "NAME", .help = "Instruction set of the tuned kernel: avx512, avx2 or portable"},
    {"load-weights", "F.npy", .help = "Start from these weights"},
    {"save-weights", "F.npy", .help = "Save the weights after training"},
    {"optimise", "PHASE,...", .help = "Swap in the optimised version of these phases, or all"},
    {"row-padding", "N", .help = "Unused doubles after each row of weights"},
    {"time-phases", .help = "Time each phase by the clock"},
    {"check-kernels", .help = "Compare the weights with the optimised and the tuned code's"},
    {"trace", "F.json", .help = "Write a timeline for Perfetto or Chrome"},
    {"pack", "FILE", .help = "Samples that plab has taken out, in place of --dataset"},
    {"json", .help = "Print the result as one JSON object"},
    {"version", .help = "Show the version"},
};

static bool read_counts(options_t *options, GError **error)
{
    const struct count {
        const char *flag;
        size_t *value;
        size_t fallback, least, most;
    } counts[] = {
        {"samples", &options->samples, DATASET_ALL, 1, G_MAXUINT32},
        {"test-samples", &options->test_samples, DATASET_ALL, 0, G_MAXUINT32},
        {"epochs", &options->epochs, 1, 0, G_MAXINT32},
        {"steps", &options->steps, 0, 1, G_MAXINT64},
        {"seed", &options->seed, 1, 0, G_MAXUINT64},
        {"threads", &options->threads, 1, 1, 1024},
        {"row-padding", &options->row_padding, 0, 0, 4096},
    };
    EACH (const struct count, count, ROWS(counts)) {
        *count->value = count->fallback;
        EACH (const char, text, call_texts(&options->call, count->flag)) {
            guint64 value = DATASET_ALL;
            if (!(count->fallback == DATASET_ALL && g_ascii_strcasecmp(text, "all") == 0) &&
                !g_ascii_string_to_unsigned(text, 10, count->least, count->most, &value, NULL))
                return fail_input(error, "--%s %s: give a whole number from %zu to %zu",
                                  count->flag, text, count->least, count->most);
            *count->value = value;
        }
    }
    if (options->steps)
        options->samples = MIN(options->samples, options->steps);
    return true;
}

static bool optimise(options_t *options, const char *name, GError **error)
{
    bool is_known = false;
    for (size_t i = 0; i < TRAIN_PHASES; i++) {
        if (IS_ONE_OF(name, train_phases[i].name, "all"))
            is_known = options->is_optimised[i] = true;
    }
    return is_known ||
           fail_input(
               error,
               "--optimise %s: choose from fc_activate, fc_calc_grads, fc_fix_weights and all",
               name);
}

static bool read_training(options_t *options, GError **error)
{
    const call_t *const call = &options->call;
    EACH (const char, list, call_texts(call, "optimise")) {
        EACH (const char, name, arena_strv(call->arena, g_strsplit(list, ",", -1))) {
            if (!optimise(options, name, error))
                return false;
        }
    }
    EACH (const char, rate, call_texts(call, "rate")) {
        if (!(number_parse_typed(rate, &options->rate) && options->rate > 0.0 &&
              options->rate <= rate_limit))
            return fail_input(error, "--rate %s: give a number above 0 and up to %g, such as 0.01",
                              rate, rate_limit);
    }
    EACH (const char, kernel, call_texts(call, "kernel")) {
        options->is_tuned = g_ascii_strcasecmp(kernel, "tuned") == 0;
        if (!options->is_tuned && g_ascii_strcasecmp(kernel, "reference") != 0)
            return fail_input(error, "--kernel %s: choose reference or tuned", kernel);
    }
    return true;
}

static bool check_isa(const char *isa, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t i = 0; tuned_isa_name(i); i++) {
        if (strcmp(tuned_isa_name(i), isa) == 0)
            return true;
        g_string_append_printf(names, " %s", tuned_isa_name(i));
    }
    return fail_input(error, "--isa %s: this CPU offers:%s", isa, names->str);
}

static bool check_together(const options_t *options, GError **error)
{
    const call_t *const call = &options->call;
    const char *const isa = call_text(call, "isa");
    const char *const trace = call_text(call, "trace");
    const char *const saved = call_text(call, "save-weights");
    if (call_has(call, "dataset") == call_has(call, "pack"))
        return fail_input(error,
                          "name one dataset, as in `perceptron --dataset mnist`; see --help");
    if (trace && call_has(call, "time-phases"))
        return fail_input(error, "--trace and --time-phases would time each other; use one");
    bool needs_reference = trace || call_has(call, "time-phases") || options->row_padding;
    for (size_t i = 0; i < TRAIN_PHASES; i++)
        needs_reference |= options->is_optimised[i];
    if (options->is_tuned && needs_reference)
        return fail_input(
            error, "--optimise, --row-padding, --time-phases and --trace need --kernel reference");
    if (call_has(call, "check-kernels") &&
        (needs_reference || options->is_tuned || call_has(call, "load-weights")))
        return fail_input(error,
                          "--check-kernels trains every kernel from the start; give no other "
                          "option that chooses code or weights");
    if (!options->is_tuned && (options->threads > 1 || isa))
        return fail_input(error, "--threads and --isa need --kernel tuned");
    return (!isa || check_isa(isa, error)) && (!saved || file_check_target(saved, error)) &&
           (!trace || file_check_target(trace, error));
}

static bool options_parse(arena_t *arena, options_t *options, char **argv, GError **error)
{
    *options =
        (options_t){.call = {arena, .flags = arena_array(arena, sizeof(flag_t))}, .rate = NAN};
    call_t *const call = &options->call;
    g_array_append_vals(call->flags, flags, G_N_ELEMENTS(flags));
    if (!call_parse(call, argv, "--dataset NAME", "Train and test a one-layer perceptron.",
                    "Examples:\n  perceptron --dataset mnist --samples 5000\n"
                    "  perceptron --dataset cifar10 --kernel tuned --save-weights w.npy --json\n",
                    error) ||
        !read_counts(options, error) || !read_training(options, error))
        return false;
    if (*call->arguments)
        return fail_input(error, "unexpected argument %s; name a dataset with --dataset",
                          *call->arguments);
    return call_has(call, "version") || check_together(options, error);
}

/* What one run found, for people or as JSON */

typedef struct {
    const options_t *options;
    const call_t *call;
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
               plural(options->epochs), outcome->layer.rate,
               number_rounded(outcome->time.elapsed_s).text, kernel_name(options));
    for (size_t i = 0; call_has(outcome->call, "time-phases") && i < TRAIN_PHASES; i++)
        printf("  %-15s %s s\n", train_phases[i].name,
               number_rounded(outcome->phases.total_s[i]).text);
    if (call_has(outcome->call, "check-kernels"))
        printf("the weights differ from the optimised code's by %.3g, and from the tuned kernel's "
               "by %.3g\n",
               outcome->agreement.optimised, outcome->agreement.tuned);
    if (dataset->test.count > 0)
        printf("test accuracy %.2f%% on %s samples\n", test_accuracy_pct(outcome),
               number_grouped((double)dataset->test.count).text);
}

/* A difference that is not a number is left out. */
static json_t *agreement_json(const agreement_t *agreement)
{
    return json_pack("{s:o*, s:o*, s:o*, s:o*}", "optimised", json_real(agreement->optimised),
                     "tuned", json_real(agreement->tuned), "optimised_tuned",
                     json_real(agreement->optimised_tuned), "input_gradient",
                     json_real(agreement->input_gradient));
}

static void set_count(json_t *object, const char *key, size_t count)
{
    json_object_set_new(object, key, json_integer((json_int_t)count));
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
    const char *const isa = call_text(outcome->call, "isa");
    if (options->is_tuned)
        json_object_set_new(json, "isa", json_string(isa ? isa : tuned_isa_name(0)));
    if (call_has(outcome->call, "pack"))
        set_count(json, "weights_address", (uintptr_t)outcome->layer.weights.data);

    /* As plab asks of a marked subject; see analysis/core/subject.h. */
    json_t *const region =
        json_pack("{s:f, s:f}", "elapsed_s", outcome->time.elapsed_s, "cpu_s", outcome->time.cpu_s);
    set_count(region, "units", dataset->train.count * options->epochs);
    if (call_has(outcome->call, "time-phases")) {
        json_t *const phases = json_object();
        for (size_t i = 0; i < TRAIN_PHASES; i++) {
            g_autofree char *reading = g_strconcat(train_phases[i].name, "_s", NULL);
            json_object_set_new(region, reading, json_real(outcome->phases.total_s[i]));
            json_object_set(phases, train_phases[i].name, json_object_get(region, reading));
        }
        json_object_set_new(json, "phase_s", phases);
    }
    json_object_set_new(json, "region", region);
    if (call_has(outcome->call, "check-kernels"))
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
    model.isa = call_text(outcome->call, "isa");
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
    const char *const trace_path = call_text(outcome->call, "trace");
    if (trace_path && progress.total > TRACE_SAMPLE_LIMIT)
        return fail_input(error,
                          "--trace holds at most %d samples over all epochs; lower --samples",
                          TRACE_SAMPLE_LIMIT);
    timeline_t trace;
    const train_observer_t observer =
        trace_path ? timeline_start(&trace, outcome->call->arena, progress.total)
                   : phase_timer_start(&outcome->phases);
    const bool is_observed = trace_path || call_has(outcome->call, "time-phases");
    const tuned_model_t model = tuned_model(outcome);

    bool had_memory = true;
    const bool began = region_begin();
    if (options->is_tuned)
        had_memory = tuned_train(&model, plan.pixels, plan.labels, plan.count, plan.epochs,
                                 plan.progress, plan.context);
    else if (is_observed)
        train_run_observed(&outcome->layer, &plan, &observer);
    else
        train_run(&outcome->layer, &plan);
    if (!began || !region_end(&outcome->time))
        return fail_machine(
            error, "perf did not answer on its control pipe; it needs to be version 5.10 or later");
    if (call_has(outcome->call, "check-kernels"))
        had_memory = agreement_check(&outcome->layer, &plan, options->seed, &outcome->agreement);
    return (had_memory || out_of_memory(error)) &&
           (!trace_path || timeline_save(&trace, trace_path, error));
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
    const char *const loaded = call_text(outcome->call, "load-weights");
    const char *const saved = call_text(outcome->call, "save-weights");
    return (!loaded || npy_load(loaded, &weights, error)) && train(outcome, error) &&
           (!saved || npy_save(saved, &weights, error)) && test(outcome, error);
}

static bool run(options_t *options, GError **error)
{
    const call_t *const call = &options->call;
    if (call_has(call, "version")) {
        puts("perceptron (perceptron-lab) " PLAB_VERSION);
        return true;
    }
    const char *const pack = call_text(call, "pack");
    const dataset_request_t request = {
        .name = call_text(call, "dataset"),
        .data_dir = call_text(call, "data-dir"),
        .train_count = options->epochs > 0 ? options->samples : 0,
        .test_count = options->test_samples,
    };
    g_autoptr(dataset_t) dataset =
        pack ? dataset_load_pack(pack, options->samples, error) : dataset_load(&request, error);
    if (!dataset)
        return false;
    if (dataset->notice)
        fprintf(stderr, "perceptron: %s\n", dataset->notice);

    if (options->steps)
        options->epochs = MAX(options->steps / MAX(dataset->train.count, 1), 1);

    outcome_t outcome = {.options = options, .call = call, .dataset = dataset};
    const bool finished = train_and_test(&outcome, error);
    if (finished)
        (call_has(call, "json") ? outcome_print_json : outcome_print)(&outcome);
    fc_layer_release(&outcome.layer);
    return finished;
}

int main(int argc G_GNUC_UNUSED, char **argv)
{
    region_init();
    output_init();
    signal(SIGXFSZ, SIG_IGN); /* so that the write fails, and its half file is removed */
    g_autoptr(GError) error = NULL;
    g_autoptr(arena_t) arena = arena_new();
    options_t options;
    if (options_parse(arena, &options, argv, &error) && run(&options, &error) &&
        output_flush(&error))
        return EXIT_SUCCESS;
    fprintf(stderr, "perceptron: %s\n", error->message);
    return error_exit_status(error);
}
