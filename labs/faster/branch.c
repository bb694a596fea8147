/*
 * A sparse trainer looks only at bright pixels, so it lists their places first. These pixels are
 * noise: each is as likely to be bright as dark. Make the list without guessing wrong so often.
 *
 * `places` has room for `count` numbers. What lies past the last one that you list does not matter.
 */
#include <stdint.h>

int list_bright(const uint8_t *pixels, int count, int *places)
{
    int found = 0;
    for (int i = 0; i < count; i++) {
        if (pixels[i] >= 128)
            places[found++] = i;
    }
    return found;
}
