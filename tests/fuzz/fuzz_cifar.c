/* The input is an archive of either dataset, and also every file of an extracted one. */
#include "datasets/readers.h"
#include "tests/fuzz/memory_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void read_some(const char *name, location_t location, size_t count)
{
    const catalogue_entry_t *const entry = catalogue_find(name, NULL);
    g_autoptr(dataset_t) dataset = g_new0(dataset_t, 1);
    g_autoptr(GError) error = NULL;
    g_autoptr(arena_t) arena = arena_new();
    location.entry = entry;
    location.arena = arena;
    location.counts[PART_TRAIN] = count;
    const bool is_read = cifar_read(&location, dataset, &error);
    g_assert(is_read == !error);
    for (size_t i = 0; is_read && i < dataset->train.count; i++)
        g_assert(dataset->train.labels[i] < entry->outputs);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_auto(memory_file_t) file = memory_file_new(data, size);
    location_t location = {.counts[PART_TEST] = 1, .origin = file.path};
    for (size_t i = 0; i < CIFAR_BATCH_LIMIT; i++)
        location.paths[PART_TRAIN][i] = location.paths[PART_TEST][i] = file.path;
    for (int form = 0; form < 2; form++) {
        location.is_archive = form;
        read_some("cifar10", location, 2);
        read_some("cifar10", location, 100);
        read_some("cifar100", location, 100);
    }
    return 0;
}
