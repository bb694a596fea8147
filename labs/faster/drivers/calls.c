/* calls LABELS SEED: writes a file of random labels, and has them counted. */
#include <plab_exercise.h>

enum {
    CLASSES = 10
};

void count_labels(int file, int *counts);

int main(int argc, char **argv)
{
    FILE *const file = tmpfile();
    if (argc != 3 || !file)
        return EXIT_FAILURE;
    const int count = atoi(argv[1]);
    plab_seed(argv[2]);
    for (int i = 0; i < count; i++)
        putc((int)(plab_random() % CLASSES), file);
    if (fflush(file) != 0 || lseek(fileno(file), 0, SEEK_SET) != 0)
        return EXIT_FAILURE;
    int counts[CLASSES] = {0};
    plab_begin();
    count_labels(fileno(file), counts);
    plab_end();
    plab_result_ints("counts", counts, CLASSES);
    return EXIT_SUCCESS;
}
