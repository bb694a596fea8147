/* A worked answer: always store the place, and let the comparison decide only whether it stays. */
#include <stdint.h>

int list_bright(const uint8_t *pixels, int count, int *places)
{
    int found = 0;
    for (int i = 0; i < count; i++) {
        places[found] = i;
        found += pixels[i] >= 128;
    }
    return found;
}
