#include <stdint.h>
#include <stdlib.h>

#include "analysis/metrics/counters.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) output = rounds_parse(text ? text : "", &error);
    if (!output == !error || rounds_event(output, "A") < 0.0 || !rounds_problem(output, "B"))
        abort();
    return 0;
}
