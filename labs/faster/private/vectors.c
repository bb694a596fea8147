/*
 * A worked answer. A store of a byte may change anything, even `count` and the two pointers, so they
 * were loaded again for every pixel. Nothing can change a local variable.
 */
#include "image.h"

void blend(const image_t *from, uint8_t grey, image_t *to)
{
    const int count = from->count;
    const uint8_t *restrict const in = from->pixels;
    uint8_t *restrict const out = to->pixels;
    for (int i = 0; i < count; i++)
        out[i] = (uint8_t)((in[i] + grey + 1) / 2);
}
