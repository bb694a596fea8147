#include "datasets/dataset.h"

#include <string.h>

#include "datasets/readers.h"

/* A seeded, learnable dataset of any shape */

#define PREFIX "synthetic"

enum {
    SYNTHETIC_TRAIN_COUNT = 5000,
    SYNTHETIC_TEST_COUNT = 1000,
};

bool synthetic_is_named(const char *name)
{
    g_autofree char *key = name_key(name);
    return g_str_has_prefix(key, PREFIX);
}

static bool parse_size(const char *digits, size_t most, size_t *size)
{
    guint64 value = 0;
    const bool is_valid = g_ascii_string_to_unsigned(digits, 10, 1, most, &value, NULL);
    *size = value;
    return is_valid;
}

/* The shape in "synthetic-MxN". */
static bool synthetic_parse_shape(const char *name, size_t *inputs, size_t *outputs, GError **error)
{
    g_autofree char *key = name_key(name);
    g_auto(GStrv) sizes = g_strsplit(key + strlen(PREFIX), "x", 2);
    if (!strchr(name, '.') && g_strv_length(sizes) == 2 &&
        parse_size(sizes[0], DATASET_INPUT_LIMIT, inputs) &&
        parse_size(sizes[1], DATASET_OUTPUT_LIMIT, outputs) &&
        *inputs * *outputs <= DATASET_WEIGHT_LIMIT)
        return true;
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

static bool generate_part(const dataset_t *dataset, part_t part, size_t count, samples_t *samples,
                          GError **error)
{
    if (!samples_allocate(samples, count, dataset->inputs, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        const uint64_t seed = draw(part, i);
        samples->labels[i] = (uint16_t)(seed % dataset->outputs);
        paint(samples->pixels + i * dataset->inputs, dataset->inputs,
              draw(PART_COUNT, samples->labels[i]), seed);
    }
    return true;
}

/* Fills the samples of a dataset whose shape is set. A sample depends on its index alone. */
static bool synthetic_generate(dataset_t *dataset, size_t train_count, size_t test_count,
                               GError **error)
{
    return generate_part(dataset, PART_TRAIN, MIN(train_count, SYNTHETIC_TRAIN_COUNT),
                         &dataset->train, error) &&
           generate_part(dataset, PART_TEST, MIN(test_count, SYNTHETIC_TEST_COUNT), &dataset->test,
                         error);
}

/* Loading by name */

static bool read_real(const catalogue_entry_t *entry, const location_t *location,
                      const size_t counts[PART_COUNT], dataset_t *dataset, GError **error)
{
    if (catalogue_is_cifar(entry))
        return cifar_read(entry, location, counts, dataset, error);
    return idx_read_part(entry, location, PART_TRAIN, counts[PART_TRAIN], &dataset->train, error) &&
           idx_read_part(entry, location, PART_TEST, counts[PART_TEST], &dataset->test, error);
}

static bool load_named(const dataset_request_t *request, dataset_t *dataset, GError **error)
{
    const catalogue_entry_t *const entry = catalogue_find(request->name, error);
    const size_t counts[PART_COUNT] = {request->train_count, request->test_count};
    g_auto(location_t) location = {0};
    if (!entry || !locate(entry, request->data_dir, counts, &location, error))
        return false;
    dataset->name = g_strdup(entry->name);
    dataset->inputs = entry->inputs;
    dataset->outputs = entry->outputs;
    if (!location.origin) {
        dataset->notice = g_strdup_printf(
            "no %s files found, so a synthetic stand-in of the same shape runs; `make data "
            "DATASET=%s` (or `plab data %s`) fetches the real ones",
            entry->name, entry->name, entry->name);
        return synthetic_generate(dataset, request->train_count, request->test_count, error);
    }

    dataset->is_real = true;
    dataset->origin = g_strdup(location.origin);
    dataset->notice = g_steal_pointer(&location.doubt);
    if (!read_real(entry, &location, counts, dataset, error))
        return false;
    const samples_t *const test = &dataset->test;
    if (entry->is_test_sorted && test->count > 0 &&
        test->labels[test->count - 1] + 1U < entry->outputs)
        dataset->notice = g_strdup_printf("the test set of %s is sorted by label, so its first "
                                          "%zu samples do not cover every class",
                                          entry->name, test->count);
    return true;
}

static bool load_shape(const dataset_request_t *request, dataset_t *dataset, GError **error)
{
    if (!synthetic_parse_shape(request->name, &dataset->inputs, &dataset->outputs, error))
        return false;
    dataset->name = g_strdup_printf("synthetic-%zux%zu", dataset->inputs, dataset->outputs);
    return synthetic_generate(dataset, request->train_count, request->test_count, error);
}

/* A step moves an output in proportion to the inputs, so wide images need a lower rate. */
static double default_rate(size_t inputs)
{
    return inputs <= 1024 ? 0.03 : 0.01 * MIN(1.0, (double)CIFAR_INPUTS / (double)inputs);
}

dataset_t *dataset_load(const dataset_request_t *request, GError **error)
{
    g_autoptr(dataset_t) dataset = g_new0(dataset_t, 1);
    if (!(synthetic_is_named(request->name) ? load_shape : load_named)(request, dataset, error))
        return NULL;
    dataset->default_rate = default_rate(dataset->inputs);
    return g_steal_pointer(&dataset);
}

bool dataset_check_name(const char *name, GError **error)
{
    size_t inputs = 0;
    size_t outputs = 0;
    return synthetic_is_named(name) ? synthetic_parse_shape(name, &inputs, &outputs, error)
                                    : catalogue_find(name, error) != NULL;
}
