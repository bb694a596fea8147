/*
 * The trainer makes more samples by fading each image towards a shade of grey. One instruction could
 * do 16 of these pixels, but the compiler dares not use it. Its remarks say why; reassure it.
 *
 * Plain C is enough. Any count from 1 up must work.
 */
#include "image.h"

void blend(const image_t *from, uint8_t grey, image_t *to)
{
    for (int i = 0; i < from->count; i++)
        to->pixels[i] = (uint8_t)((from->pixels[i] + grey + 1) / 2);
}
