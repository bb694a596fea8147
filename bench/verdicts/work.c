/* work KIND N: a program whose time follows a known law, for run.sh. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static uint64_t next(uint64_t state)
{
    state = state * 6364136223846793005U + 1442695040888963407U;
    return state ^ state >> 29;
}

static int compare(const void *a, const void *b)
{
    const uint32_t left = *(const uint32_t *)a;
    const uint32_t right = *(const uint32_t *)b;
    return (left > right) - (left < right);
}

static void insertion_sort(uint32_t *items, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        const uint32_t item = items[i];
        size_t at = i;
        for (; at > 0 && items[at - 1] > item; at--)
            items[at] = items[at - 1];
        items[at] = item;
    }
}

int main(int argc, char **argv)
{
    const size_t count = argc == 3 ? strtoul(argv[2], NULL, 10) : 0;
    if (count == 0) {
        fputs("usage: work chain|print|qsort|insertion N\n", stderr);
        return 2;
    }
    uint64_t state = 1;
    if (strcmp(argv[1], "chain") == 0) {
        for (size_t i = 0; i < count; i++)
            state = next(state);
        printf("%u\n", (unsigned)state);
        return 0;
    }
    if (strcmp(argv[1], "print") == 0) {
        static const char block[1 << 16];
        for (size_t i = 0; i < count; i++)
            fwrite(block, 1, sizeof block, stdout);
        return 0;
    }
    uint32_t *const items = calloc(count, sizeof *items);
    if (!items)
        return 3;
    for (size_t i = 0; i < count; i++) {
        state = next(state);
        items[i] = (uint32_t)state;
    }
    if (strcmp(argv[1], "qsort") == 0)
        qsort(items, count, sizeof *items, compare);
    else
        insertion_sort(items, count);
    printf("%u\n", items[count / 2]);
    free(items);
    return 0;
}
