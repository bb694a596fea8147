/* layout SAMPLES SEED: stores a dataset, and then counts each class's samples. */
#include <plab_exercise.h>

enum {
    PIXELS = 60,
    CLASSES = 10,
    INSPECTED = 8
};

void *dataset_new(int count);
void dataset_set(void *dataset, int index, int label, const uint8_t *pixels);
void dataset_get_pixels(const void *dataset, int index, uint8_t *pixels);
int dataset_count_label(const void *dataset, int label);

int main(int argc, char **argv)
{
    if (argc != 3)
        return EXIT_FAILURE;
    const int count = atoi(argv[1]);
    plab_seed(argv[2]);
    void *const dataset = dataset_new(count);
    uint64_t pixels[PIXELS / 8 + 1] = {0};
    for (int i = 0; i < count; i++) {
        pixels[i % 8] = plab_random();
        dataset_set(dataset, i, (int)(pixels[i % 8] % CLASSES), (const uint8_t *)pixels);
    }

    int counts[CLASSES] = {0};
    plab_begin();
    for (int label = 0; label < CLASSES; label++)
        counts[label] = dataset_count_label(dataset, label);
    plab_end();
    plab_result_ints("counts", counts, CLASSES);

    for (int i = 0; i < INSPECTED; i++) {
        dataset_get_pixels(dataset, (int)(plab_random() % (uint64_t)count), (uint8_t *)pixels);
        plab_result_bytes("pixels", pixels, PIXELS);
    }
    return EXIT_SUCCESS;
}
