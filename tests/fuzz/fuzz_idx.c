/* The input is one byte, the size of the labels file; that file; then the images file. */
#include "datasets/readers.h"
#include "tests/fuzz/memory_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void read_some(const char *images_path, const char *labels_path, size_t count)
{
    const catalogue_entry_t *const entry = catalogue_find("emnist-letters", NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(stream_t) images = stream_open(images_path, NULL);
    g_autoptr(stream_t) labels = stream_open(labels_path, NULL);
    samples_t samples = {0};
    const bool is_read = idx_read(entry, images, labels, count, &samples, &error);
    g_assert(is_read == !error);
    for (size_t i = 0; is_read && i < samples.count; i++)
        g_assert(samples.labels[i] < entry->outputs);
    samples_release(&samples);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0 || data[0] >= size)
        return 0;
    g_auto(memory_file_t) labels = memory_file_new(data + 1, data[0]);
    g_auto(memory_file_t) images = memory_file_new(data + 1 + data[0], size - 1 - data[0]);
    read_some(images.path, labels.path, 1);
    read_some(images.path, labels.path, 1000);
    char signature[SIGNATURE_LABELS + 1];
    idx_signature(labels.path, signature);
    return 0;
}
