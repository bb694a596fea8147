/* A worked answer: four sums are four chains of additions, and none waits for another. */
double weighted_sum(const double *weights, const double *inputs, int count)
{
    double a = 0.0, b = 0.0, c = 0.0, d = 0.0;
    int i = 0;
    for (; i + 4 <= count; i += 4) {
        a += weights[i] * inputs[i];
        b += weights[i + 1] * inputs[i + 1];
        c += weights[i + 2] * inputs[i + 2];
        d += weights[i + 3] * inputs[i + 3];
    }
    for (; i < count; i++)
        a += weights[i] * inputs[i];
    return (a + b) + (c + d);
}
