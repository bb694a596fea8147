#include "perceptron/race/checker.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "perceptron/sample.h"

/* labs/race/textbook.c under other names; see mk/race.mk. */
void textbook_activate(const fc_layer_t *layer);
void textbook_calc_grads(const fc_layer_t *layer);
void textbook_fix_weights(const fc_layer_t *layer);

static const train_phase_t textbook_phases[TRAIN_PHASES] = {textbook_activate, textbook_calc_grads,
                                                            textbook_fix_weights};
const struct entry_phase entry_phases[TRAIN_PHASES] = {{"fc_activate", fc_activate},
                                                       {"fc_calc_grads", fc_calc_grads},
                                                       {"fc_fix_weights", fc_fix_weights}};

enum {
    ARRAY_COUNT = 8,
    WEIGHTS = ARRAY_COUNT - 1,
    NO_PHASE = TRAIN_PHASES,
    FENCE_DOUBLES = 64,
    RANDOM_SHAPES = 4,
    /* Training magnifies rounding, so the textbook's layer starts again from the entry's. */
    SAMPLES_IN_STEP = 100,
    /* Training updates this many weights, on at least so many samples. */
    TRAINED_WEIGHTS = 4000000,
    LEAST_TRAINED = 16,
};
static const double fence_value = 1e30;

/* In the order that they are computed, so that the first to differ is the cause of the rest. */
static const struct {
    const char *name;
    size_t offset;
    size_t writer;
} arrays[ARRAY_COUNT] = {
    {"in", offsetof(fc_layer_t, in), NO_PHASE},
    {"target", offsetof(fc_layer_t, target), NO_PHASE},
    {"sums", offsetof(fc_layer_t, sums), 0},
    {"out", offsetof(fc_layer_t, out), 0},
    {"grads", offsetof(fc_layer_t, grads), 1},
    {"grads_in", offsetof(fc_layer_t, grads_in), 1},
    {"velocity", offsetof(fc_layer_t, velocity), 2},
    {"weights", offsetof(fc_layer_t, weights), 2},
};

/* A round one first: an entry that passes only that lacks a remainder loop. The workloads' last. */
static const shape_t fixed_shapes[] = {{128, 32}, {37, 7},   {1, 1},    {2, 3},     {3, 2},
                                       {9, 17},   {63, 31},  {129, 5},  {255, 9},   {5, 99},
                                       {1031, 3}, {784, 10}, {784, 52}, {3072, 10}, {3072, 100}};

/* Of the sums, in each trial: the last drives the sigmoid into its tails. */
static const double spreads[] = {1.0, 1.0, 15.0};

typedef struct {
    fc_layer_t textbook;
    fc_layer_t entry;
    void *blocks[ARRAY_COUNT]; /* that hold the entry's arrays */
} pair_t;

static tensor_t *array_of(fc_layer_t *layer, size_t array)
{
    return (tensor_t *)((char *)layer + arrays[array].offset);
}

static ptrdiff_t length_of(const tensor_t *tensor)
{
    return (ptrdiff_t)tensor->size.x * tensor->size.y;
}

static bool pair_init(pair_t *pair, const checker_t *checker, shape_t shape, double rate)
{
    *pair = (pair_t){0};
    if (!fc_layer_init(&pair->textbook, shape.inputs, shape.outputs, 0, rate,
                       (uint64_t)(1e9 * checker->uniform())))
        return false;
    pair->entry = pair->textbook;
    const ptrdiff_t fence = checker->is_fenced ? FENCE_DOUBLES : 0;
    for (size_t a = 0; a < ARRAY_COUNT; a++) {
        tensor_t *const tensor = array_of(&pair->entry, a);
        const ptrdiff_t length = length_of(tensor);
        if (posix_memalign(&pair->blocks[a], 64, (size_t)(length + 2 * fence) * sizeof(double)))
            return false;
        tensor->data = (double *)pair->blocks[a] + fence;
        for (ptrdiff_t i = 0; i < fence; i++)
            tensor->data[-1 - i] = tensor->data[length + i] = fence_value;
    }
    return true;
}

static void pair_release(pair_t *pair)
{
    fc_layer_release(&pair->textbook);
    for (size_t a = 0; a < ARRAY_COUNT; a++)
        free(pair->blocks[a]);
}

static void copy_layer(fc_layer_t *to, fc_layer_t *from)
{
    to->rate = from->rate;
    for (size_t a = 0; a < ARRAY_COUNT; a++)
        memcpy(array_of(to, a)->data, array_of(from, a)->data,
               (size_t)length_of(array_of(from, a)) * sizeof(double));
}

/* Results too, so that a phase which adds to what it finds there is caught. */
static void randomise(checker_t *checker, fc_layer_t *layer, double spread)
{
    for (size_t a = 0; a < ARRAY_COUNT; a++) {
        const tensor_t *const tensor = array_of(layer, a);
        const double scale = a == WEIGHTS ? 3.0 * spread / sqrt(layer->inputs) : 1.0;
        for (ptrdiff_t i = 0; i < length_of(tensor); i++)
            tensor->data[i] = scale * (2.0 * checker->uniform() - 1.0);
    }
    /* Like an image, with some pixels dark; never the last, which a loop is likeliest to miss. */
    for (int i = 0; i < layer->inputs; i++)
        layer->in.data[i] =
            i + 1 < layer->inputs && checker->uniform() < 0.2 ? 0 : checker->uniform();
    memset(layer->target.data, 0, (size_t)layer->outputs * sizeof(double));
    layer->target.data[(int)(checker->uniform() * layer->outputs)] = 1.0;
    layer->rate = 0.5 + 0.5 * checker->uniform();
}

static void announce(const pair_t *pair, const char *phase)
{
    const int inputs = pair->textbook.inputs;
    const int outputs = pair->textbook.outputs;
    printf("\n@note phase %s\n@note inputs %d\n@note outputs %d\n", phase, inputs, outputs);
    if (*phase)
        printf("@note setting on a layer of %d inputs x %d outputs\n", inputs, outputs);
    fflush(stdout);
}

/* From what it passed before it failed. */
static const char *hint_of(const checker_t *checker)
{
    if (checker->is_training)
        return "Each phase was right alone, on random values.";
    if (checker->call == 2)
        return "Its first call on that layer was right: does it keep something from one call to "
               "the next?";
    if (checker->call > 2)
        return "It was right with smaller weights: does it approximate the sigmoid, or keep "
               "something from one call to the next?";
    return checker->shapes_passed > 0 ? "It was right on 128 x 32: does a loop lack its remainder, "
                                        "or does something depend on the shape?"
                                      : "";
}

static void print_fault(const checker_t *checker, pair_t *pair, size_t phase, size_t array,
                        ptrdiff_t index)
{
    const tensor_t *const textbook = array_of(&pair->textbook, array);
    const bool is_inside = index >= 0 && index < length_of(textbook);
    const double got = array_of(&pair->entry, array)->data[index];
    char element[80];
    if (array == WEIGHTS && is_inside)
        snprintf(element, sizeof element, "weights[neuron %td][input %td]",
                 index / pair->textbook.inputs, index % pair->textbook.inputs);
    else
        snprintf(element, sizeof element, "%s[%td]", arrays[array].name, index);
    announce(pair, entry_phases[phase].name);
    if (checker->is_training)
        printf("@note setting in sample %zu of training\n", checker->call);
    printf("@note element %s\n@note got %.17g\n", element, got);
    if (!is_inside) {
        printf("@note outside yes\n@note wrong writes to %s, outside the array\n", element);
        return;
    }
    printf("@note expected %.17g\n@note max_error %.17g\n", textbook->data[index],
           checker->max_error);
    if (arrays[array].writer == phase)
        printf("@note hint %s\n", hint_of(checker));
    else
        printf("@note wrong must leave %s alone, but changed it from %.15g to %.15g\n", element,
               textbook->data[index], got);
}

static bool array_agrees(checker_t *checker, pair_t *pair, size_t phase, size_t array)
{
    const ptrdiff_t length = length_of(array_of(&pair->textbook, array));
    const double *const expected = array_of(&pair->textbook, array)->data;
    const double *const got = array_of(&pair->entry, array)->data;
    ptrdiff_t first = length;
    for (ptrdiff_t i = length - 1; i >= 0; i--) {
        const double size = fabs(expected[i]);
        const double error = fabs(got[i] - expected[i]) / (size > 1.0 ? size : 1.0);
        if (error > checker->max_error || isnan(error))
            checker->max_error = error;
        if (!(error <= checker->tolerance))
            first = i;
    }
    if (first < length) {
        print_fault(checker, pair, phase, array, first);
        return false;
    }
    for (ptrdiff_t i = 0; checker->is_fenced && i < FENCE_DOUBLES; i++) {
        const ptrdiff_t stray = got[length + i] != fence_value ? length + i : -1 - i;
        if (got[stray] != fence_value) {
            print_fault(checker, pair, phase, array, stray);
            return false;
        }
    }
    return true;
}

/* Each phase starts from the textbook's state, so that it answers for itself alone. */
static bool trial_agrees(checker_t *checker, pair_t *pair, double spread)
{
    randomise(checker, &pair->textbook, spread);
    checker->call++;
    for (size_t phase = 0; phase < TRAIN_PHASES; phase++) {
        copy_layer(&pair->entry, &pair->textbook);
        textbook_phases[phase](&pair->textbook);
        announce(pair, entry_phases[phase].name);
        entry_phases[phase].run(&pair->entry);
        for (size_t a = 0; a < ARRAY_COUNT; a++) {
            if (!array_agrees(checker, pair, phase, a))
                return false;
        }
    }
    return true;
}

static shape_t shape_at(checker_t *checker, size_t index)
{
    const size_t fixed = sizeof fixed_shapes / sizeof *fixed_shapes;
    if (index < fixed)
        return fixed_shapes[index];
    if (index >= fixed + RANDOM_SHAPES)
        return (shape_t){0};
    const int inputs = 1 + (int)(600 * checker->uniform());
    return (shape_t){inputs, 1 + (int)(70 * checker->uniform())};
}

bool checker_phases(checker_t *checker)
{
    bool agrees = true;
    shape_t shape;
    for (size_t s = 0; agrees && (shape = shape_at(checker, s)).inputs; s++) {
        pair_t pair;
        agrees = pair_init(&pair, checker, shape, 0.0);
        checker->call = 0;
        for (size_t trial = 0; agrees && trial < sizeof spreads / sizeof *spreads; trial++)
            agrees = trial_agrees(checker, &pair, spreads[trial]);
        pair_release(&pair);
        checker->shapes_passed++;
    }
    return agrees;
}

static bool sample_agrees(checker_t *checker, pair_t *pair, bool with_weights)
{
    for (size_t phase = 0; phase < TRAIN_PHASES; phase++) {
        textbook_phases[phase](&pair->textbook);
        entry_phases[phase].run(&pair->entry);
        for (size_t a = 0; a < ARRAY_COUNT; a++) {
            if (arrays[a].writer == phase && (a != WEIGHTS || with_weights) &&
                !array_agrees(checker, pair, phase, a))
                return false;
        }
    }
    return true;
}

static bool training_agrees(checker_t *checker, pair_t *pair, const train_plan_t *plan,
                            size_t steps)
{
    copy_layer(&pair->entry, &pair->textbook);
    announce(pair, "");
    for (checker->call = 1; checker->call <= steps; checker->call++) {
        load_sample(&pair->textbook, plan, (checker->call - 1) % plan->count);
        load_sample(&pair->entry, plan, (checker->call - 1) % plan->count);
        const bool ends_stretch = checker->call % SAMPLES_IN_STEP == 0 || checker->call == steps;
        if (!sample_agrees(checker, pair, ends_stretch))
            return false;
        if (ends_stretch)
            copy_layer(&pair->textbook, &pair->entry);
    }
    return true;
}

bool checker_training(checker_t *checker, shape_t shape, double rate, const train_plan_t *plan)
{
    const size_t steps = LEAST_TRAINED + (size_t)(TRAINED_WEIGHTS / (shape.inputs * shape.outputs));
    checker->is_training = true;
    pair_t pair;
    const bool agrees =
        pair_init(&pair, checker, shape, rate) && training_agrees(checker, &pair, plan, steps);
    pair_release(&pair);
    return agrees;
}
