/* vectors PIXELS SEED: blends an image with a random shade of grey, many times over. */
#include <plab_exercise.h>

#include "../image.h"

enum {
    COPIES = 100,
    SHOWN = 2
};

int main(int argc, char **argv)
{
    if (argc != 3)
        return EXIT_FAILURE;
    const int count = atoi(argv[1]);
    plab_seed(argv[2]);
    const image_t original = {count, malloc((size_t)count)};
    image_t copies[SHOWN] = {{count, calloc((size_t)count, 1)}, {count, calloc((size_t)count, 1)}};
    for (int i = 0; i < count; i++)
        original.pixels[i] = (uint8_t)plab_random();
    int picked = 0;
    plab_begin();
    for (int copy = 0; copy < COPIES; copy++) {
        const uint64_t random = plab_random();
        blend(&original, (uint8_t)random, &copies[copy % SHOWN]);
        picked += copies[copy % SHOWN].pixels[(random >> 32) * (uint64_t)count >> 32];
    }
    plab_end();
    plab_result_ints("picked", &picked, 1);
    for (int copy = 0; copy < SHOWN; copy++)
        plab_result_bytes("pixels", copies[copy].pixels, (size_t)count);
    return EXIT_SUCCESS;
}
