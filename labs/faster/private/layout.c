/* A worked answer: the labels lie side by side, a byte each, so a cache line holds 64 of them. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum {
    PIXELS = 60
};

typedef struct {
    int count;
    uint8_t *labels;
    uint8_t (*pixels)[PIXELS];
} dataset_t;

void *dataset_new(int count)
{
    dataset_t *const dataset = malloc(sizeof *dataset);
    dataset->count = count;
    dataset->labels = malloc((size_t)count);
    dataset->pixels = malloc(PIXELS * (size_t)count);
    return dataset;
}

void dataset_set(void *opaque, int index, int label, const uint8_t *pixels)
{
    dataset_t *const dataset = opaque;
    dataset->labels[index] = (uint8_t)label;
    memcpy(dataset->pixels[index], pixels, PIXELS);
}

void dataset_get_pixels(const void *opaque, int index, uint8_t *pixels)
{
    const dataset_t *const dataset = opaque;
    memcpy(pixels, dataset->pixels[index], PIXELS);
}

int dataset_count_label(const void *opaque, int label)
{
    const dataset_t *const dataset = opaque;
    int found = 0;
    for (int i = 0; i < dataset->count; i++)
        found += dataset->labels[i] == label;
    return found;
}
