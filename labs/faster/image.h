/* For vectors.c. */
#include <stdint.h>

typedef struct {
    int count;
    uint8_t *pixels;
} image_t;

/* Each pixel of `to` becomes the mean of `grey` and that of `from`. The two never overlap. */
void blend(const image_t *from, uint8_t grey, image_t *to);
