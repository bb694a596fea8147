/* Samples in memory and in a pack: all of this folder that perceptron-pack links. */
#include "datasets/pack.h"

#include "datasets/readers.h"

static void samples_release(samples_t *samples)
{
    g_free(samples->pixels);
    g_free(samples->labels);
    *samples = (samples_t){0};
}

bool samples_allocate(samples_t *samples, size_t count, size_t inputs, GError **error)
{
    samples_release(samples);
    samples->count = count;
    samples->pixels = g_try_malloc_n(count, inputs);
    samples->labels = g_try_new(uint16_t, count);
    if (count == 0 || (samples->pixels && samples->labels))
        return true;
    samples_release(samples);
    return fail_machine(error,
                        "not enough memory for %zu samples (%.0f MiB); ask for fewer with "
                        "--samples and --test-samples",
                        count, (double)count * (double)inputs / MIB);
}

void dataset_free(dataset_t *dataset)
{
    if (!dataset)
        return;
    g_free(dataset->name);
    g_free(dataset->origin);
    g_free(dataset->notice);
    samples_release(&dataset->train);
    samples_release(&dataset->test);
    g_free(dataset);
}

const char *dataset_kind(const dataset_t *dataset)
{
    return dataset->is_real ? "real" : "synthetic";
}

static bool write_all(FILE *file, const void *bytes, size_t size)
{
    return size == 0 || fwrite(bytes, size, 1, file) == 1;
}

bool dataset_save_pack(const dataset_t *dataset, const char *path, GError **error)
{
    const samples_t *const train = &dataset->train;
    pack_header_t header = {
        .magic = PACK_MAGIC,
        .is_real = dataset->is_real,
        .inputs = dataset->inputs,
        .outputs = dataset->outputs,
        .count = train->count,
        .default_rate = dataset->default_rate,
    };
    g_strlcpy(header.name, dataset->name, sizeof header.name);

    FILE *const file = fopen(path, "wbe");
    const bool is_written = file && write_all(file, &header, sizeof header) &&
                            write_all(file, train->labels, train->count * sizeof *train->labels) &&
                            write_all(file, train->pixels, train->count * dataset->inputs);
    if (file && fclose(file) == 0 && is_written)
        return true;
    return fail_machine(error, "cannot write %s (%s); check free space and permissions", path,
                        g_strerror(errno));
}

static bool is_sound(const pack_header_t *header)
{
    return memcmp(header->magic, PACK_MAGIC, sizeof PACK_MAGIC) == 0 &&
           memchr(header->name, '\0', sizeof header->name) && g_str_is_ascii(header->name) &&
           header->inputs > 0 && header->inputs <= DATASET_INPUT_LIMIT && header->outputs > 0 &&
           header->outputs <= DATASET_OUTPUT_LIMIT &&
           header->inputs * header->outputs <= DATASET_WEIGHT_LIMIT &&
           header->count <= STREAM_BYTE_LIMIT / header->inputs && header->default_rate > 0.0 &&
           header->default_rate <= 1.0;
}

static bool read_samples(FILE *file, const pack_header_t *header, samples_t *train)
{
    const size_t pixels_at = sizeof *header + header->count * sizeof *train->labels;
    if (train->count > 0 &&
        (fread(train->labels, sizeof *train->labels, train->count, file) != train->count ||
         fseek(file, (long)pixels_at, SEEK_SET) != 0 ||
         fread(train->pixels, header->inputs, train->count, file) != train->count))
        return false;
    for (size_t i = 0; i < train->count; i++) {
        if (train->labels[i] >= header->outputs)
            return false;
    }
    return true;
}

dataset_t *dataset_load_pack(const char *path, size_t train_count, GError **error)
{
    g_autoptr(FILE) file = file_open(path, error);
    if (!file)
        return NULL;
    pack_header_t header;
    if (fread(&header, sizeof header, 1, file) == 1 && is_sound(&header)) {
        g_autoptr(dataset_t) dataset = g_new(dataset_t, 1);
        *dataset = (dataset_t){.name = g_strdup(header.name),
                               .origin = header.is_real ? g_strdup(path) : NULL,
                               .is_real = header.is_real != 0,
                               .inputs = header.inputs,
                               .outputs = header.outputs,
                               .default_rate = header.default_rate};
        samples_t *const train = &dataset->train;
        if (!samples_allocate(train, MIN(train_count, header.count), header.inputs, error))
            return NULL;
        if (read_samples(file, &header, train))
            return g_steal_pointer(&dataset);
    }
    return null_input(error, "%s is not a whole pack written by plab; use --dataset instead", path);
}
