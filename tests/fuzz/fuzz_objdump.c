/* Every instruction that is read can be found again, and its class makes sense. */
#include "analysis/formats/objdump.h"

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size);

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size)
{
    g_autoptr(arena_t) arena = arena_new();
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    g_autoptr(GError) error = NULL;
    const disassembly_t *const disassembly = objdump_parse(arena, text, &error);
    g_assert(!disassembly != !error);
    for (guint i = 0; disassembly && i < disassembly->instructions->len; i++) {
        const instruction_t *const one =
            &g_array_index(disassembly->instructions, instruction_t, i);
        g_assert(disassembly_find(disassembly, one->object, one->address));
        g_assert(one->opcode.flops <= 64 && !(one->opcode.flops && one->opcode.is_branch));
        g_assert(one->opcode.is_branch || !one->opcode.is_unconditional);
    }
    return 0;
}
