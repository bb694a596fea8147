/*
 * A neuron's weighted sum. Its data fit in the first cache, and its one branch is easy to predict,
 * yet the CPU idles for most of each turn. Keep it busy.
 *
 * Any count from 1 up must work. The terms may be added in any order.
 */
double weighted_sum(const double *weights, const double *inputs, int count)
{
    double sum = 0.0;
    for (int i = 0; i < count; i++)
        sum += weights[i] * inputs[i];
    return sum;
}
