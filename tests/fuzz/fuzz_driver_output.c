#include <stdint.h>

#include "analysis/formats/outputs.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *out = g_strndup(size ? (const char *)data : "", size);
    g_autoptr(json_t) said = output_tagged(out, "note");
    g_assert(output_agrees(out, out, 0.0, said));
    output_agrees("\n@result c 3 1 1.5e0 2 3\n", out, 1e-9, said);
    output_agrees("sum=4, 5\n", out, 1e-9, said);
    return 0;
}
