/*
 * A file of labels has one byte for each sample, from 0 to 9. Count those of each class. The loop
 * runs very few instructions of its own, so where does the time go?
 *
 * `file` is open at its start, and may have any length. The ten counts start at 0.
 */
#include <stdint.h>
#include <unistd.h>

void count_labels(int file, int *counts)
{
    uint8_t label;
    while (read(file, &label, 1) == 1)
        counts[label]++;
}
