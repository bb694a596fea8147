/* branch PIXELS SEED: lists the bright ones among so many random pixels. */
#include <plab_exercise.h>

int list_bright(const uint8_t *pixels, int count, int *places);

int main(int argc, char **argv)
{
    if (argc != 3)
        return EXIT_FAILURE;
    const int count = atoi(argv[1]);
    plab_seed(argv[2]);
    uint8_t *const pixels = malloc((size_t)count);
    int *const places = malloc(sizeof *places * (size_t)count);
    for (int i = 0; i < count; i++) {
        pixels[i] = (uint8_t)plab_random();
        places[i] = -1;
    }
    plab_begin();
    const int found = list_bright(pixels, count, places);
    plab_end();
    plab_result_ints("found", &found, 1);
    plab_result_ints("places", places, found > 0 && found <= count ? (size_t)found : 0);
    return EXIT_SUCCESS;
}
