/* A Gradescope export's metadata, and the name of a file from Canvas. */
#include <stdint.h>

#include "analysis/class/canvas.h"
#include "analysis/class/gradescope.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GPtrArray) submitters = gradescope_parse((const char *)data, size, NULL);
    for (guint i = 0; submitters && i < submitters->len; i++) {
        const submitter_t *const submitter = submitters->pdata[i];
        g_assert(submitter->entry &&
                 (!submitter->name || g_utf8_validate(submitter->name, -1, NULL)));
    }
    g_autofree char *text = g_strndup((const char *)data, MIN(size, 255));
    g_autoptr(canvas_name_t) name = text ? canvas_name_parse(text) : NULL;
    g_assert(!name || *name->user_id);
    return 0;
}
