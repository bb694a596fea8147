/* A worked answer: a tile's lines, of both matrices, stay in the cache until it is finished. */
enum {
    TILE = 16 /* floats in a cache line */
};

void transpose(int n, const float *weights, float *turned)
{
    for (int top = 0; top < n; top += TILE) {
        for (int left = 0; left < n; left += TILE) {
            for (int row = top; row < top + TILE && row < n; row++) {
                for (int column = left; column < left + TILE && column < n; column++)
                    turned[column * n + row] = weights[row * n + column];
            }
        }
    }
}
