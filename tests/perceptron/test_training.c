#include <string.h>

#include "analysis/core/json.h"
#include "analysis/core/process.h"
#include "analysis/core/subject.h"
#include "datasets/dataset.h"
#include "perceptron/io/npy.h"
#include "perceptron/train.h"
#include "tests/support/testing.h"

/* The worksheet's formulas, on plain arrays, sharing no code with the trainer. */
static void train_by_formula(double *w, const dataset_t *data, size_t epochs, double rate)
{
    const size_t m = data->inputs;
    g_autofree double *v = g_new0(double, data->outputs);
    for (size_t step = 0; step < epochs * data->train.count; step++) {
        const size_t sample = step % data->train.count;
        const uint8_t *const pixels = data->train.pixels + sample * m;
        for (size_t j = 0; j < data->outputs; j++) {
            double sum = 0.0;
            for (size_t i = 0; i < m; i++)
                sum += w[j * m + i] * pixels[i] / 255.0;
            const double y = 1.0 / (1.0 + exp(-sum));
            v[j] = y * (1.0 - y) * (y - (j == data->train.labels[sample])) + 0.01 * v[j];
            for (size_t i = 0; i < m; i++)
                w[j * m + i] -= rate * (v[j] * pixels[i] / 255.0 + 1e-4 * w[j * m + i]);
        }
    }
}

static double *weights_from(const char *const *command, const dataset_t *data)
{
    const char *const path = path_in(scratch_dir(), "weights.npy");
    g_autoptr(GPtrArray) args = g_ptr_array_new_with_free_func(g_free);
    args_add(args, command);
    args_add(args, STRINGS("--dataset", data->name, "--save-weights", path, "--test-samples=0"));
    if (data->is_real)
        args_add(args, STRINGS("--data-dir", real_file("data")));
    g_ptr_array_add(args, NULL);
    assert_status(run_program(NULL, (const char *const *)args->pdata), 0);
    double *const weights = g_new(double, data->inputs * data->outputs);
    require(
        npy_load(path, &(npy_matrix_t){weights, data->outputs, data->inputs, data->inputs}, NULL));
    return weights;
}

static void check_weights(const char *const *command, const dataset_t *data, const double *expected)
{
    g_autofree double *weights = weights_from(command, data);
    for (size_t i = 0; i < data->inputs * data->outputs; i++)
        assert_near(weights[i], expected[i], 1e-9);
}

static void check_four_builds(const char *name, const char *data_dir, double rate)
{
    g_autoptr(dataset_t) data = dataset_load(&(dataset_request_t){name, data_dir, 200, 0}, NULL);
    require(data);
    g_autofree double *expected = weights_from(STRINGS(perceptron_program(), "--epochs=0"), data);
    train_by_formula(expected, data, 1, rate);
    for (size_t build = 0; build < BUILD_COUNT; build++)
        check_weights(
            STRINGS(path_in(built_file(build_names[build]), "perceptron"), "--samples=200"), data,
            expected);
}

static void all_builds_follow_the_formulas_on_real_data(void **state G_GNUC_UNUSED)
{
    check_four_builds("mnist", real_file("data"), 0.03);
    check_four_builds("cifar10", real_file("data"), 0.01);
}

static void every_way_of_training_follows_the_formulas(void **state G_GNUC_UNUSED)
{
    g_autoptr(dataset_t) data =
        dataset_load(&(dataset_request_t){"synthetic-37x7", NULL, 50, 0}, NULL);
    g_autofree double *expected =
        weights_from(STRINGS(perceptron_program(), "--epochs=0", "--seed=5"), data);
    for (size_t i = 0; i < data->inputs * data->outputs; i++)
        assert_true(expected[i] >= 0.0 && expected[i] < 2.19722 / 37);
    train_by_formula(expected, data, 3, 0.05);
    const char *const ways[] = {"--kernel=reference",
                                "--optimise=fc_activate",
                                "--optimise=fc_calc_grads",
                                "--optimise=fc_fix_weights",
                                "--optimise=all",
                                "--row-padding=8",
                                "--time-phases",
                                "--trace=t.json",
                                "--kernel=tuned"};
    for (size_t i = 0; i < G_N_ELEMENTS(ways) + BUILD_COUNT; i++) {
        const char *const program = i < BUILD_COUNT
                                        ? path_in(built_file(build_names[i]), "perceptron")
                                        : perceptron_program();
        check_weights(STRINGS(program, "--samples=50", "--epochs=3", "--rate=0,05", "--seed=5",
                              ways[i < BUILD_COUNT ? 0 : i - BUILD_COUNT]),
                      data, expected);
    }
}

/* Nothing later reads the input gradient, so only this shows that the work is really done. */
static void both_versions_compute_the_input_gradient(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    for (int trial = 0; trial < 40; trial++) {
        fc_layer_t layer;
        require(fc_layer_init(&layer, g_rand_int_range(random, 1, 40),
                              g_rand_int_range(random, 1, 12), trial % 3, 0.1, 1));
        for (int n = 0; n < layer.outputs; n++)
            layer.out.data[n] = g_rand_double(random);
        (trial % 2 ? fc_calc_grads : fc_calc_grads_optimised)(&layer);
        for (int i = 0; i < layer.inputs; i++) {
            double expected = 0.0;
            for (int n = 0; n < layer.outputs; n++) {
                const double y = layer.out.data[n];
                expected += y * (1 - y) * y * *tensor_at(&layer.weights, i, n, 0, 0);
            }
            assert_near(layer.grads_in.data[i], expected, 1e-14);
        }
        fc_layer_release(&layer);
    }
}

static json_t *json_of(outcome_t outcome)
{
    assert_status(outcome, 0);
    return json_parse(outcome.out, NULL);
}

static void one_epoch_learns_the_real_datasets(void **state G_GNUC_UNUSED)
{
    const struct {
        const char *name;
        double least_pct;
    } cases[] = {{"mnist", 89}, {"emnist", 55}, {"cifar10", 22}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(json_t) result = json_of(RUN(built_file("O3/perceptron"), "--json", "--dataset",
                                               cases[i].name, "--data-dir", real_file("data")));
        assert_string_equal(json_get_text(result, "data"), "real");
        assert_true(json_get_number(result, "test_accuracy_pct") >= cases[i].least_pct);
    }
}

static void saved_weights_test_the_same_again(void **state G_GNUC_UNUSED)
{
    const char *const path = path_in(scratch_dir(), "w.npy");
    g_autoptr(json_t) first = json_of(
        RUN(perceptron_program(), "--json", "--dataset=Synthetic_64X10", "--save-weights", path));
    g_autoptr(json_t) again =
        json_of(RUN(perceptron_program(), "--json", "--dataset=synthetic-64x10", "--epochs=0",
                    "--load-weights", path));
    assert_true(json_get_number(first, "test_accuracy_pct") > 50.0);
    assert_near(json_get_number(again, "test_accuracy_pct"),
                json_get_number(first, "test_accuracy_pct"), 0.0);
    const char *const keys[] = {"dataset",       "data",         "inputs", "outputs",
                                "train_samples", "test_samples", "epochs", "rate",
                                "kernel",        "threads",      "train_s"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        assert_non_null(json_object_get(first, keys[i]));

    const outcome_t other =
        RUN(perceptron_program(), "--dataset=synthetic-65x10", "--load-weights", path);
    assert_status(other, 2);
    assert_contains(other.err, "shape is (10, 64)");
}

static void bad_usage_exits_with_2_and_names_the_option(void **state G_GNUC_UNUSED)
{
    const char *const options[] = {
        "--samples=-1",  "--samples=0", "--epochs=x",      "--rate=0",  "--rate=nan",
        "--kernel=fast", "--threads=0", "--optimise=main", "--isa=mmx", "--nonsense"};
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
        const outcome_t outcome = RUN(perceptron_program(), "--dataset=synthetic-8x2", options[i]);
        g_autofree char *name = g_strndup(options[i], strcspn(options[i], "="));
        assert_status(outcome, 2);
        assert_contains(outcome.err, name);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(all_builds_follow_the_formulas_on_real_data),
        cmocka_unit_test(every_way_of_training_follows_the_formulas),
        cmocka_unit_test(both_versions_compute_the_input_gradient),
        cmocka_unit_test(one_epoch_learns_the_real_datasets),
        cmocka_unit_test(saved_weights_test_the_same_again),
        cmocka_unit_test(bad_usage_exits_with_2_and_names_the_option),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
