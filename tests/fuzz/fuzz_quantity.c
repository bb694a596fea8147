/* One cell of an answer sheet, read as every kind of number. */
#include <math.h>
#include <stdint.h>

#include "analysis/formats/sheet/markdown.h"
#include "analysis/formats/sheet/quantity.h"
#include "common/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *markdown = text_from_bytes(data, MIN(size, MARKDOWN_CELL_BYTES_LIMIT), NULL);
    if (!markdown)
        return 0;
    g_autofree char *text = markdown_inline_text(markdown);
    g_assert(g_utf8_validate(text, -1, NULL));
    for (dimension_t dimension = DIMENSION_COUNT; dimension <= DIMENSION_WATTS; dimension++) {
        const quantity_context_t context = {dimension, quantity_heading_unit(text, dimension),
                                            quantity_decimal_signs(text)};
        quantity_t quantity;
        if (!quantity_read(text, context, &quantity))
            g_assert(!isnan(quantity.value) && isfinite(quantity.step));
    }
    return 0;
}
