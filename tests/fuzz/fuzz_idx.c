/* The input is one byte, the size of the labels file; that file; then the images file. */
#include "datasets/readers.h"
#include "tests/fuzz/memory_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void read_some(const char *images_path, const char *labels_path, size_t count)
{
    const catalogue_entry_t *const entry = catalogue_find("emnist-letters", NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(arena_t) arena = arena_new();
    const location_t location = {entry, {count}, arena, .paths = {{images_path, labels_path}}};
    g_autoptr(dataset_t) dataset = g_new0(dataset_t, 1);
    const bool is_read = idx_read(&location, PART_TRAIN, &dataset->train, &error);
    g_assert(is_read == !error);
    for (size_t i = 0; is_read && i < dataset->train.count; i++)
        g_assert(dataset->train.labels[i] < entry->outputs);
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
