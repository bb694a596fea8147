#include "datasets/dataset.h"

#include "datasets/readers.h"

/* A seeded, learnable dataset of any shape */

#define PREFIX "synthetic"

static const size_t synthetic_counts[PART_COUNT] = {[PART_TRAIN] = 5000, [PART_TEST] = 1000};

bool synthetic_is_named(const char *name)
{
    g_autofree char *key = name_key(name);
    return g_str_has_prefix(key, PREFIX);
}

/* Takes the name and the shape from "synthetic-MxN". */
static bool parse_shape(const char *name, dataset_t *dataset, GError **error)
{
    g_autofree char *key = name_key(name);
    g_auto(GStrv) sizes = g_strsplit(key + strlen(PREFIX), "x", 2);
    guint64 inputs = 0;
    guint64 outputs = 0;
    if (!strchr(name, '.') && g_strv_length(sizes) == 2 &&
        g_ascii_string_to_unsigned(sizes[0], 10, 1, DATASET_INPUT_LIMIT, &inputs, NULL) &&
        g_ascii_string_to_unsigned(sizes[1], 10, 1, DATASET_OUTPUT_LIMIT, &outputs, NULL) &&
        inputs * outputs <= DATASET_WEIGHT_LIMIT) {
        *dataset = (dataset_t){.inputs = inputs, .outputs = outputs};
        dataset->name = g_strdup_printf(PREFIX "-%zux%zu", dataset->inputs, dataset->outputs);
        return true;
    }
    return fail_input(error,
                      "\"%s\" is not a shape that can be trained; write synthetic-MxN, such as "
                      "synthetic-784x10, with 1 to %d inputs, 1 to %d outputs and at most %d "
                      "weights",
                      name, DATASET_INPUT_LIMIT, DATASET_OUTPUT_LIMIT, DATASET_WEIGHT_LIMIT);
}

/* The index-th number of the SplitMix64 sequence that starts at `seed`. */
static uint64_t draw(uint64_t seed, uint64_t index)
{
    uint64_t bits = seed + (index + 1) * 0x9E3779B97F4A7C15U;
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBU;
    return bits ^ (bits >> 31);
}

/*
 * Each class owns a scatter of pixels. A sample lights half of its class's and a few others, so
 * that, like a handwritten digit, it is mostly dark.
 */
static void paint(uint8_t *pixels, size_t inputs, uint64_t class_seed, uint64_t sample_seed)
{
    const uint64_t owned_in_256 = CLAMP(8192 / inputs, 16, 128);
    for (size_t i = 0; i < inputs; i++) {
        const bool is_owned = (draw(class_seed, i) & 255) < owned_in_256;
        const uint64_t noise = draw(sample_seed, i);
        const bool is_lit = (noise & 255) < (is_owned ? 128 : 16);
        pixels[i] = is_lit ? (uint8_t)(noise >> 8 | 128) : 0;
    }
}

/* Fills a part of a dataset whose shape is set. A sample depends on its index alone. */
static bool generate(dataset_t *dataset, part_t part, size_t wanted, GError **error)
{
    samples_t *const samples = part == PART_TRAIN ? &dataset->train : &dataset->test;
    if (!samples_allocate(samples, MIN(wanted, synthetic_counts[part]), dataset->inputs, error))
        return false;
    for (size_t i = 0; i < samples->count; i++) {
        const uint64_t seed = draw(part, i);
        samples->labels[i] = (uint16_t)(seed % dataset->outputs);
        paint(samples->pixels + i * dataset->inputs, dataset->inputs,
              draw(PART_COUNT, samples->labels[i]), seed);
    }
    return true;
}

/* Loading by name */

/* Gives the dataset its name and shape, and its samples if there are files. */
static bool load_named(const dataset_request_t *request, dataset_t *dataset, GError **error)
{
    const catalogue_entry_t *const entry = catalogue_find(request->name, error);
    g_autoptr(arena_t) arena = arena_new();
    location_t location = {entry, {request->train_count, request->test_count}, .arena = arena};
    if (!entry || !locate(&location, request->data_dir, error))
        return false;
    *dataset = (dataset_t){.name = g_strdup(entry->name),
                           .origin = g_strdup(location.origin),
                           .notice = g_strdup(location.doubt),
                           .is_real = location.origin != NULL,
                           .inputs = entry->inputs,
                           .outputs = entry->outputs};
    if (!dataset->is_real) {
        dataset->notice = g_strdup_printf("no %s files found, so a synthetic stand-in of the same "
                                          "shape runs; " FETCH_COMMAND " fetches the real ones",
                                          entry->name, entry->name, entry->name);
        return true;
    }
    if (catalogue_is_cifar(entry))
        return cifar_read(&location, dataset, error);
    samples_t *const test = &dataset->test;
    if (!idx_read(&location, PART_TRAIN, &dataset->train, error) ||
        !idx_read(&location, PART_TEST, test, error))
        return false;
    if (entry->is_test_sorted && test->count > 0 &&
        test->labels[test->count - 1] + 1U < entry->outputs)
        dataset->notice = g_strdup_printf("the test set of %s is sorted by label, so its first "
                                          "%zu samples do not cover every class",
                                          entry->name, test->count);
    return true;
}

/* A step moves an output in proportion to the inputs, so wide images need a lower rate. */
static double default_rate(size_t inputs)
{
    return inputs <= 1024 ? 0.03 : 0.01 * MIN(1.0, (double)CIFAR_INPUTS / (double)inputs);
}

dataset_t *dataset_load(const dataset_request_t *request, GError **error)
{
    g_autoptr(dataset_t) dataset = g_new0(dataset_t, 1);
    if (!(synthetic_is_named(request->name) ? parse_shape(request->name, dataset, error)
                                            : load_named(request, dataset, error)))
        return NULL;
    if (!dataset->is_real && !(generate(dataset, PART_TRAIN, request->train_count, error) &&
                               generate(dataset, PART_TEST, request->test_count, error)))
        return NULL;
    dataset->default_rate = default_rate(dataset->inputs);
    return g_steal_pointer(&dataset);
}

bool dataset_check_name(const char *name, GError **error)
{
    g_autoptr(dataset_t) shape = g_new0(dataset_t, 1);
    return synthetic_is_named(name) ? parse_shape(name, shape, error)
                                    : catalogue_find(name, error) != NULL;
}
