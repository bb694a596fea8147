/* A worked answer: one trip into the kernel for every 16 KiB, and not one for every byte. */
#include <stdint.h>
#include <unistd.h>

void count_labels(int file, int *counts)
{
    uint8_t labels[16384];
    ssize_t size;
    while ((size = read(file, labels, sizeof labels)) > 0) {
        for (ssize_t i = 0; i < size; i++)
            counts[labels[i]]++;
    }
}
