#include "perceptron/tensor.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { CACHE_LINE_BYTES = 64 };

bool tensor_init(tensor_t *tensor, point_t size)
{
    *tensor = (tensor_t){.size = size};
    const double count = (double)size.x * size.y * size.z * size.b;
    if (count < 1 || count > INT_MAX)
        return false;
    const size_t lines = ((size_t)count * sizeof(double) + CACHE_LINE_BYTES - 1) / CACHE_LINE_BYTES;
    tensor->data = aligned_alloc(CACHE_LINE_BYTES, lines * CACHE_LINE_BYTES);
    if (tensor->data)
        memset(tensor->data, 0, lines * CACHE_LINE_BYTES);
    return tensor->data != NULL;
}

void tensor_release(tensor_t *tensor)
{
    free(tensor->data);
    tensor->data = NULL;
}
