#include <pthread.h>
#include <string.h>

#include "datasets/dataset.h"
#include "perceptron/tuned/isa.h"
#include "tests/support/testing.h"
#include "tests/support/tuned_cases.h"

static void check_agrees(tuned_case_t spec, double tolerance)
{
    for (size_t i = 0; tuned_isa_name(i); i++) {
        const double error = tuned_case_error(&spec, tuned_isa_name(i));
        if (!(error <= tolerance))
            test_fail(__FILE__, __LINE__,
                      "%s, %zu x %zu, %zu samples, rate %g, seed %zu: off by %g", tuned_isa_name(i),
                      spec.inputs, spec.outputs, spec.count, spec.rate, (size_t)spec.seed, error);
    }
}

static void one_step_matches_the_arithmetic(void **state)
{
    (void)state;
    /* W x = 0, so y = 1/2 and g = -1/8 at the label, +1/8 elsewhere; k = 1 - 0.5 * 0.2. */
    for (size_t i = 0; tuned_isa_name(i); i++) {
        double weights[] = {0.0, 1.0, 0.0, 2.0};
        double velocity[] = {0.0, 1.0};
        const tuned_model_t model = {2, 2, weights, velocity, 0.5, 0.25, 0.2, 1, tuned_isa_name(i)};
        require(tuned_train(&model, (uint8_t[]){255, 0}, (uint16_t[]){0}, 1, 1, NULL, NULL));
        assert_near(velocity[0], -0.125, 1e-15);
        assert_near(velocity[1], 0.375, 1e-15);
        assert_near(weights[0], 0.0625, 1e-15);
        assert_near(weights[1], 0.9, 1e-15);
        assert_near(weights[2], -0.1875, 1e-15);
        assert_near(weights[3], 1.8, 1e-15);
    }
}

static void any_shape_count_and_epochs_match_the_reference(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 300; seed++)
        check_agrees(tuned_case_random(seed), 1e-12);
}

static void a_thousand_samples_match_the_reference(void **state)
{
    (void)state;
    check_agrees((tuned_case_t){784, 10, 1000, 1, 0.003, 10, 1, 255, 1}, 1e-9);
    check_agrees((tuned_case_t){3072, 3, 1000, 1, 0.003, 100, 1, 255, 2}, 1e-9);
}

static void blocks_read_in_place_and_copied_can_alternate(void **state)
{
    (void)state;
    /* Rows of 128 need no padding, so only the short last block of each epoch is copied. */
    check_agrees((tuned_case_t){128, 7, 19, 3, 0.003, 5, 1, 255, 1}, 1e-12);
    check_agrees((tuned_case_t){128, 7, 19, 3, 0.003, 60, 1, 255, 1}, 1e-12);
}

static bool is_sparse(const tuned_case_t *spec)
{
    tuned_fixture_t fixture;
    tuned_fixture_init(&fixture, spec, NULL);
    const method_t method =
        method_choose(isa_find(NULL), &fixture.model, fixture.pixels, spec->count);
    tuned_fixture_release(&fixture);
    return method.kernel == method.isa->sparse;
}

static void both_kernels_take_any_number_of_neurons(void **state)
{
    (void)state;
    for (size_t neurons = 1; neurons <= 52; neurons++) {
        const tuned_case_t strokes = {400 + neurons, neurons, 21, 1, 0.003, 8, 1, 255, neurons};
        const tuned_case_t photographs = {400 + neurons, neurons, 21, 1, 0.003, 90, 1,
                                          255,           neurons};
        require(is_sparse(&strokes) && !is_sparse(&photographs));
        check_agrees(strokes, 1e-12);
        check_agrees(photographs, 1e-12);
    }
}

/* The kernel is chosen from a few blocks, and the others may be quite unlike them. */
static void the_sparse_kernel_takes_a_full_block_and_a_blank_one(void **state)
{
    (void)state;
    const tuned_case_t spec = {193, 14, 64, 1, 0.003, 5, 1, 255, 1};
    const size_t block_bytes = BLOCK * spec.inputs;
    for (size_t i = 0; isa_at(i); i++) {
        tuned_fixture_t pair[2];
        for (size_t k = 0; k < 2; k++) {
            tuned_fixture_init(&pair[k], &spec, isa_at(i)->name);
            memset(pair[k].pixels + block_bytes, 200, block_bytes);
            memset(pair[k].pixels + 3 * block_bytes, 0, block_bytes);
        }
        require(method_choose(isa_at(i), &pair[0].model, pair[0].pixels, spec.count).kernel ==
                isa_at(i)->sparse);
        require(tuned_fixture_train(&pair[0]));
        train_run(&pair[1].layer, &pair[1].plan);
        for (size_t w = 0; w < spec.inputs * spec.outputs; w++)
            assert_near(pair[0].model.weights[w], pair[1].model.weights[w], 1e-12);
        tuned_fixture_release(&pair[0]);
        tuned_fixture_release(&pair[1]);
    }
}

static void dot_products_of_huge_white_images_do_not_overflow(void **state)
{
    (void)state;
    /* 70,001 * 255^2 is above 2^32. */
    check_agrees((tuned_case_t){70001, 2, 9, 1, 1e-4, 100, 255, 255, 1}, 1e-10);
}

static void extreme_rates_match_the_reference(void **state)
{
    (void)state;
    /* They keep 1, nearly 1, 0.5, 0, -0.5, -1 and -2 of the weights a step. Faint pixels keep the
     * training from turning chaotic, which no two orders of summation would agree on. */
    static const double rates[] = {0.0, 1e-300, 5e3, 1e4, 1.5e4, 2e4, 3e4};
    for (size_t i = 0; i < G_N_ELEMENTS(rates); i++)
        check_agrees((tuned_case_t){5, 3, 101, 2, rates[i], 100, 1, 2, i}, 1e-9);
    check_agrees((tuned_case_t){5, 3, 9, 1, 1e30, 100, 1, 255, 1}, 1e-9);
}

static void a_long_run_outlasts_its_scale_factor(void **state)
{
    (void)state;
    /* 0.99^100,000 is far below the least double. */
    check_agrees((tuned_case_t){9, 2, 1000, 100, 100.0, 50, 1, 3, 1}, 1e-9);
}

static void the_sigmoid_holds_from_tail_to_tail(void **state)
{
    (void)state;
    enum { NEURONS = 4001 };
    static double sums[NEURONS];
    static double velocity[NEURONS];
    for (size_t i = 0; tuned_isa_name(i); i++) {
        for (size_t n = 0; n < NEURONS; n++)
            sums[n] = sinh(((double)n - 2000.0) / 200.0); /* to 11,013, densest near 0 */
        const tuned_model_t model = {1, NEURONS, sums, velocity, .isa = tuned_isa_name(i)};
        require(tuned_train(&model, (uint8_t[]){255}, (uint16_t[]){0}, 1, 1, NULL, NULL));
        for (size_t n = 0; n < NEURONS; n++) {
            const double y = 1.0 / (1.0 + exp(-sums[n]));
            const double expected = y * (1.0 - y) * (n == 0 ? y - 1.0 : y);
            assert_near(velocity[n], expected,
                        sums[n] < 0 ? 1e-13 * fabs(expected) + 1e-80 : 1e-15);
        }
    }
}

static void any_thread_count_gives_the_same_bits(void **state)
{
    (void)state;
    static const unsigned threads[] = {2, 3, 4, 1024};
    for (size_t t = 0; t < G_N_ELEMENTS(threads); t++) {
        const tuned_case_t spec = {301 + t, 41 + 3 * t, 333, 5, 0.03, t % 2 ? 8 : 60, 1, 255, t};
        const tuned_model_t model = {spec.inputs, spec.outputs, .threads = threads[t]};
        require(tuned_thread_count(&model, spec.count * spec.epochs) == MIN(threads[t], 6));
        for (size_t i = 0; tuned_isa_name(i); i++)
            require(tuned_case_has_same_bits(&spec, tuned_isa_name(i), threads[t]));
    }
}

static void threads_start_only_where_they_pay(void **state)
{
    (void)state;
    assert_int_equal(tuned_thread_count(&(tuned_model_t){3072, 100, .threads = 2}, 1000), 2);
    assert_int_equal(tuned_thread_count(&(tuned_model_t){3072, 100, .threads = 2}, 5), 1);
    assert_int_equal(tuned_thread_count(&(tuned_model_t){784, 10, .threads = 2}, 60000), 1);
    assert_int_equal(tuned_thread_count(&(tuned_model_t){784, 62, .threads = 0}, 60000), 1);
}

static void a_tie_goes_to_the_first_neuron(void **state)
{
    (void)state;
    /* Neurons 1 to 10 tie, in tiles and vectors of every size, and below the padding's zero. */
    double weights[11][9];
    for (size_t n = 0; n < 11; n++) {
        for (size_t i = 0; i < 9; i++)
            weights[n][i] = n == 0 ? -1.0 : -0.1 / (double)(i + 1);
    }
    double velocity[11] = {0};
    const uint8_t pixels[9] = {3, 250, 17, 99, 1, 0, 77, 201, 5};
    for (size_t i = 0; tuned_isa_name(i); i++) {
        const tuned_model_t model = {9, 11, weights[0], velocity, .isa = tuned_isa_name(i)};
        for (uint16_t label = 0; label < 11; label++) {
            size_t correct = 99;
            require(tuned_test(&model, pixels, &label, 1, &correct));
            assert_int_equal(correct, label == 1);
        }
    }
}

static void *read_allowed_cpus(void *cpus)
{
    sched_getaffinity(0, sizeof(cpu_set_t), cpus);
    return NULL;
}

static void a_thread_started_elsewhere_may_then_use_every_cpu(void **state)
{
    (void)state;
    cpu_set_t mine = {0};
    cpu_set_t its = {0};
    read_allowed_cpus(&mine);
    pthread_t thread;
    require(thread_start_elsewhere(&thread, read_allowed_cpus, &its));
    pthread_join(thread, NULL);
    require(CPU_COUNT(&its) > 0 && CPU_EQUAL(&mine, &its));
}

typedef struct {
    pthread_t caller;
    size_t last;
    size_t calls;
    bool is_orderly;
} watcher_t;

static void watch(size_t done, void *context)
{
    watcher_t *const watcher = context;
    if (done < watcher->last || !pthread_equal(pthread_self(), watcher->caller))
        watcher->is_orderly = false;
    watcher->last = done;
    watcher->calls++;
}

static void progress_rises_to_the_total_on_the_calling_thread(void **state)
{
    (void)state;
    watcher_t watcher = {pthread_self(), .is_orderly = true};
    tuned_fixture_t fixture;
    tuned_fixture_init(&fixture, &(tuned_case_t){500, 32, 201, 3, 0.003, 20, 1, 255, 1}, NULL);
    fixture.model.threads = 2;
    fixture.plan.progress = watch;
    fixture.plan.context = &watcher;
    require(tuned_fixture_train(&fixture));
    tuned_fixture_release(&fixture);
    require(watcher.is_orderly && watcher.calls > 10);
    assert_int_equal(watcher.last, 603);
}

static void a_refusal_leaves_the_model_unchanged(void **state)
{
    (void)state;
    double weight = 0.5;
    double velocity = 0.25;
    const uint8_t pixel = 255;
    const uint16_t label = 0;
    const tuned_model_t refused[] = {
        {1, 1, &weight, &velocity, 0.1, .isa = "mmx"},
        {SIZE_MAX / 16, 1, &weight, &velocity, .rate = 0.1}, /* more than any memory */
    };
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++) {
        size_t correct = 0;
        require(!tuned_train(&refused[i], &pixel, &label, 1, 1, NULL, NULL));
        require(!tuned_test(&refused[i], &pixel, &label, 1, &correct));
        require(weight == 0.5 && velocity == 0.25);
    }
}

static void the_peak_counts_every_multiply_add(void **state)
{
    (void)state;
    for (size_t i = 0; isa_at(i); i++) {
        const double chains = isa_at(i)->count_by_fma(1000, 1.0) / 1000 / (double)isa_at(i)->lanes;
        require(chains == 12.0 || chains == 24.0);
        const double gflops = peak_fma_gflops(isa_at(i)->name, 0.001);
        require(isfinite(gflops) && gflops > 0.0);
    }
    require(isnan(peak_fma_gflops("mmx", 0.001)));
}

static void real_digits_are_learnt(void **state)
{
    (void)state;
    const dataset_request_t request = {"mnist", real_file("data"), DATASET_ALL, DATASET_ALL};
    g_autoptr(GError) error = NULL;
    g_autoptr(dataset_t) mnist = dataset_load(&request, &error);
    require(mnist);

    tuned_fixture_t fixture;
    tuned_fixture_init(&fixture, &(tuned_case_t){784, 10, .rate = 0.03, .seed = 1}, NULL);
    size_t correct = 0;
    require(tuned_train(&fixture.model, mnist->train.pixels, mnist->train.labels,
                        mnist->train.count, 1, NULL, NULL));
    require(tuned_test(&fixture.model, mnist->test.pixels, mnist->test.labels, mnist->test.count,
                       &correct));
    tuned_fixture_release(&fixture);
    assert_near((double)correct / (double)mnist->test.count, 0.897, 0.005);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_step_matches_the_arithmetic),
        cmocka_unit_test(any_shape_count_and_epochs_match_the_reference),
        cmocka_unit_test(a_thousand_samples_match_the_reference),
        cmocka_unit_test(blocks_read_in_place_and_copied_can_alternate),
        cmocka_unit_test(both_kernels_take_any_number_of_neurons),
        cmocka_unit_test(the_sparse_kernel_takes_a_full_block_and_a_blank_one),
        cmocka_unit_test(a_thread_started_elsewhere_may_then_use_every_cpu),
        cmocka_unit_test(dot_products_of_huge_white_images_do_not_overflow),
        cmocka_unit_test(extreme_rates_match_the_reference),
        cmocka_unit_test(a_long_run_outlasts_its_scale_factor),
        cmocka_unit_test(the_sigmoid_holds_from_tail_to_tail),
        cmocka_unit_test(any_thread_count_gives_the_same_bits),
        cmocka_unit_test(threads_start_only_where_they_pay),
        cmocka_unit_test(a_tie_goes_to_the_first_neuron),
        cmocka_unit_test(progress_rises_to_the_total_on_the_calling_thread),
        cmocka_unit_test(a_refusal_leaves_the_model_unchanged),
        cmocka_unit_test(the_peak_counts_every_multiply_add),
        cmocka_unit_test(real_digits_are_learnt),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
