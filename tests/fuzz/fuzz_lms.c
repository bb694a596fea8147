/* A Gradescope export's metadata, and the name of a file from Canvas or Moodle. */
#include <stdint.h>

#include "analysis/class/inbox.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(arena_t) arena = arena_new();
    inbox_t *const inbox = inbox_new(arena);
    lms_parse_gradescope(inbox, (const char *)data, size, NULL);
    EACH (const handin_t, handin, inbox->handins)
        g_assert(handin->submission && (!handin->name || g_utf8_validate(handin->name, -1, NULL)));
    g_autofree char *name = g_strndup(size ? (const char *)data : "", MIN(size, 255));
    g_assert(g_str_has_suffix(name, lms_own_name(name)));
    return 0;
}
