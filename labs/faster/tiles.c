/*
 * To send gradients back through a layer, the trainer wants its n x n weights transposed. Whichever
 * loop is the inner one, it walks down a column of one matrix. Find an order that misses less often.
 *
 * Any n from 1 up must work.
 */
void transpose(int n, const float *weights, float *turned)
{
    for (int row = 0; row < n; row++) {
        for (int column = 0; column < n; column++)
            turned[column * n + row] = weights[row * n + column];
    }
}
