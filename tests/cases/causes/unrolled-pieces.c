/* Reads every byte of short pieces of a large array, in a loop that is unrolled by hand. */
#include <stdio.h>
#include <stdlib.h>

enum {
    STEP = 16,
    PIECE = 16 * STEP,
    PIECES = 16384,
};

__attribute__((noinline)) static long add_pieces(const volatile long *items)
{
    long sum = 0;
    for (long piece = 0; piece < PIECES; piece++) {
        const volatile long *at = items + piece * 7919 % PIECES * PIECE;
        for (const volatile long *const end = at + PIECE; at < end; at += STEP)
            sum += at[8] + at[0] + at[15] + at[1] + at[14] + at[2] + at[13] + at[3] + at[12] +
                   at[4] + at[11] + at[5] + at[10] + at[6] + at[9] + at[7];
    }
    return sum;
}

int main(void)
{
    long *const items = malloc(sizeof(long) * PIECE * PIECES);
    if (!items)
        return 1;
    for (long i = 0; i < (long)PIECE * PIECES; i++)
        items[i] = i;
    printf("%ld\n", add_pieces(items) + add_pieces(items) + add_pieces(items));
    free(items);
    return 0;
}
