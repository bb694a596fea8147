/*
 * The driver of labs/race, which an entry's three phases are linked with. Plain C11 on libc.
 *
 *     ENTRY phases SEED TOLERANCE          each phase alone, beside the textbook code
 *     ENTRY training SEED TOLERANCE PACK   many samples, beside the textbook code
 *     ENTRY race SEED STEPS PACK           the run that is timed and counted
 */
#include "analysis/probe/plab_exercise.h"

#include <math.h>

#include "datasets/pack.h"
#include "perceptron/race/checker.h"
#include "perceptron/sample.h"

enum {
    /* Training magnifies rounding, so a race starts again from its first weights this often. */
    SAMPLES_A_STRETCH = 100,
    /* About so many samples of a run have each phase timed, since that takes system calls. */
    OBSERVED_SAMPLES = 8,
    PARTS = 1 + TRAIN_PHASES, /* loading a sample, and then the phases */
};

/* NOLINTNEXTLINE(bugprone-reserved-identifier): it is there only in a build with ASan */
extern void __asan_init(void) __attribute__((weak));

typedef struct {
    shape_t shape;
    double rate;
    train_plan_t plan;
    void *bytes;
} pack_t;

/* plab wrote it a moment ago. */
static bool pack_read(pack_t *pack, const char *path)
{
    FILE *const file = fopen(path, "rb");
    if (!file)
        return false;
    pack_header_t header;
    bool is_read = fread(&header, sizeof header, 1, file) == 1 && header.count > 0;
    if (is_read) {
        const size_t label_bytes = header.count * sizeof(uint16_t);
        const size_t size = label_bytes + header.count * header.inputs;
        uint8_t *const bytes = malloc(size);
        is_read = bytes && fread(bytes, size, 1, file) == 1;
        *pack = (pack_t){.shape = {(int)header.inputs, (int)header.outputs},
                         .rate = header.default_rate,
                         .plan = {.labels = (void *)bytes, .count = header.count},
                         .bytes = bytes};
        pack->plan.pixels = is_read ? bytes + label_bytes : NULL;
    }
    fclose(file);
    return is_read;
}

/* A timed run, and enough of what it computed to show that no sample was skipped. */
typedef struct {
    fc_layer_t layer;
    double *first_weights;
    size_t weight_count;
    double part_s[PARTS];
    double observed;
    double outputs; /* these three are sums, over the samples, of an element picked at random */
    double gradients;
    double weights;
} run_t;

static void observe_sample(run_t *run, const train_plan_t *plan, size_t sample)
{
    const double first_s = plab_clock_s(CLOCK_THREAD_CPUTIME_ID);
    double last_s = plab_clock_s(CLOCK_THREAD_CPUTIME_ID);
    const double reading_s = last_s - first_s;
    for (size_t part = 0; part < PARTS; part++) {
        if (part == 0)
            load_sample(&run->layer, plan, sample);
        else
            entry_phases[part - 1].run(&run->layer);
        const double now_s = plab_clock_s(CLOCK_THREAD_CPUTIME_ID);
        run->part_s[part] += fmax(now_s - last_s - reading_s, 0.0);
        last_s = now_s;
    }
    run->observed++;
}

/* Not inlined, so that a profile names it. */
__attribute__((noinline)) static void race_train(run_t *run, const train_plan_t *plan, size_t steps)
{
    const fc_layer_t *const layer = &run->layer;
    const size_t first_sample = plab_random() % plan->count;
    const size_t stride = 1 + steps / OBSERVED_SAMPLES;
    for (size_t step = 0; step < steps; step++) {
        const size_t sample = (first_sample + step) % plan->count;
        if (step > 0 && step % SAMPLES_A_STRETCH == 0)
            memcpy(layer->weights.data, run->first_weights, run->weight_count * sizeof(double));
        if (step % stride == stride / 2) {
            observe_sample(run, plan, sample);
        } else {
            load_sample(layer, plan, sample);
            fc_activate(layer);
            fc_calc_grads(layer);
            fc_fix_weights(layer);
        }
        const uint64_t pick = plab_random();
        run->outputs += layer->out.data[pick % (uint64_t)layer->outputs];
        run->gradients += layer->grads_in.data[pick % (uint64_t)layer->inputs];
        run->weights += layer->weights.data[pick % run->weight_count];
    }
}

static void print_run(const run_t *run, size_t steps)
{
    for (size_t part = 0; part < PARTS; part++)
        plab_time(part ? entry_phases[part - 1].name : "other",
                  run->part_s[part] * (double)steps / run->observed);
    const double means[] = {run->outputs / (double)steps, run->gradients / (double)steps,
                            run->weights / (double)steps};
    plab_result_doubles("mean_out", &means[0], 1);
    plab_result_doubles("mean_grads_in", &means[1], 1);
    plab_result_doubles("mean_weight", &means[2], 1);
    plab_result_doubles("velocity", run->layer.velocity.data, (size_t)run->layer.outputs);
}

static bool race(const pack_t *pack, size_t steps)
{
    run_t run = {.weight_count = (size_t)pack->shape.inputs * (size_t)pack->shape.outputs};
    run.first_weights = malloc(run.weight_count * sizeof(double));
    const bool is_ready = steps > 0 && run.first_weights &&
                          fc_layer_init(&run.layer, pack->shape.inputs, pack->shape.outputs, 0,
                                        pack->rate, plab_random());
    if (is_ready) {
        if (steps > SAMPLES_A_STRETCH)
            memcpy(run.first_weights, run.layer.weights.data, run.weight_count * sizeof(double));
        plab_begin();
        race_train(&run, &pack->plan, steps);
        plab_end();
        print_run(&run, steps);
    }
    fc_layer_release(&run.layer);
    free(run.first_weights);
    return is_ready;
}

/* `pack` is NULL for the phases alone. */
static void check(const pack_t *pack, double tolerance)
{
    checker_t checker = {
        .uniform = plab_uniform, .tolerance = tolerance, .is_fenced = !__asan_init};
    if (pack ? !checker_training(&checker, pack->shape, pack->rate, &pack->plan)
             : !checker_phases(&checker))
        return;
    /* The result shows that the check came to its end: an entry may well call exit(0). */
    plab_result_ints("shapes", &checker.shapes_passed, 1);
    printf("@note max_error %.17g\n", checker.max_error);
    if (!pack)
        printf("@note passed %d shapes, in training\n", checker.shapes_passed);
}

int main(int argc, char **argv)
{
    pack_t pack = {0};
    bool is_done = argc == 4 || (argc == 5 && pack_read(&pack, argv[4]));
    if (is_done) {
        plab_seed(argv[2]);
        if (argc == 5 && strcmp(argv[1], "race") == 0)
            is_done = race(&pack, strtoull(argv[3], NULL, 10));
        else
            check(argc == 5 ? &pack : NULL, strtod(argv[3], NULL));
    }
    free(pack.bytes);
    if (!is_done)
        fputs("the race's driver lacks memory, its arguments or its pack\n", stderr);
    return is_done ? EXIT_SUCCESS : EXIT_FAILURE;
}
