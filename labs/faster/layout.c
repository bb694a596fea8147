/*
 * A dataset of small images, each with a label from 0 to 9. Before training, the trainer counts the
 * samples of each class. Store the dataset so that dataset_count_label misses the cache less often.
 *
 * The four functions must keep their names and what they do. The two structs are yours to change.
 */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum {
    PIXELS = 60
};

typedef struct {
    uint8_t pixels[PIXELS];
    int label;
} sample_t;

typedef struct {
    int count;
    sample_t *samples;
} dataset_t;

void *dataset_new(int count)
{
    dataset_t *const dataset = malloc(sizeof *dataset);
    dataset->count = count;
    dataset->samples = malloc(sizeof(sample_t) * (size_t)count);
    return dataset;
}

void dataset_set(void *opaque, int index, int label, const uint8_t *pixels)
{
    dataset_t *const dataset = opaque;
    dataset->samples[index].label = label;
    memcpy(dataset->samples[index].pixels, pixels, PIXELS);
}

void dataset_get_pixels(const void *opaque, int index, uint8_t *pixels)
{
    const dataset_t *const dataset = opaque;
    memcpy(pixels, dataset->samples[index].pixels, PIXELS);
}

int dataset_count_label(const void *opaque, int label)
{
    const dataset_t *const dataset = opaque;
    int found = 0;
    for (int i = 0; i < dataset->count; i++)
        found += dataset->samples[i].label == label;
    return found;
}
