#include "analysis/formats/objdump.h"

#include <string.h>

#include "common/text.h"

static const char hex_digits[] = "0123456789abcdef";

bool objdump_line_address(const char *line, guint64 *address)
{
    line += strspn(line, " ");
    const size_t digits = strspn(line, hex_digits);
    if (digits == 0 || digits > 16 || !g_str_has_prefix(line + digits, ":\t"))
        return false;
    *address = g_ascii_strtoull(line, NULL, 16);
    return true;
}

const char *objdump_line_symbol(const char *line)
{
    const char *const rest = line + strspn(line, hex_digits);
    return rest > line && g_str_has_prefix(rest, " <") && g_str_has_suffix(rest, ">:")
               ? rest + strlen(" <")
               : NULL;
}

/* The bytes come as "48 89 e5  \t" or "d65f03c0 \t"; a long instruction's go on alone. */
static char *after_bytes(char *text)
{
    const size_t length = strspn(text, "0123456789abcdef ");
    const size_t first = strspn(text, hex_digits);
    const bool has_bytes = (first == 2 || first == 8) && text[length - 1] == ' ' &&
                           (text[length] == '\t' || !text[length]);
    return has_bytes ? text + length + strspn(text + length, "\t") : text;
}

static int compare_instructions(const void *a, const void *b)
{
    const instruction_t *const left = a;
    const instruction_t *const right = b;
    const int order = left->object == right->object ? 0 : strcmp(left->object, right->object);
    return order ? order : (left->address > right->address) - (left->address < right->address);
}

disassembly_t *objdump_parse(arena_t *arena, char *text, GError **error)
{
    disassembly_t *const disassembly = ARENA_NEW(arena, disassembly_t, 1);
    *disassembly = (disassembly_t){arena_array(arena, sizeof(instruction_t)), .format = ""};
    instruction_t instruction = {0};
    arch_t arch = ARCH_OTHER;
    for (lines_t lines = {.rest = text}; lines_next(&lines);) {
        if (!objdump_line_address(lines.line, &instruction.address)) {
            char *symbol = (char *)objdump_line_symbol(lines.line);
            char *const format = g_strrstr(lines.line, OBJDUMP_FORMAT_MARK);
            if (symbol) {
                instruction.symbol = arena_intern(arena, strsep(&symbol, "+>"));
            } else if (format) {
                disassembly->format = arena_intern(arena, format + strlen(OBJDUMP_FORMAT_MARK));
                arch = arch_of_format(format);
                *format = '\0';
                instruction = (instruction_t){.object = arena_intern(arena, lines.line)};
            }
            continue;
        }
        char *const code = after_bytes(strchr(lines.line, '\t') + 1);
        if (!*code)
            continue;
        if (!instruction.object) {
            set_input_error(error, "line %zu: an instruction comes before any \"file format\" line",
                            lines.number);
            return NULL;
        }
        if (disassembly->instructions->len == OBJDUMP_INSTRUCTION_LIMIT) {
            set_input_error(error, "over the limit of %d instructions; count a smaller part",
                            OBJDUMP_INSTRUCTION_LIMIT);
            return NULL;
        }
        instruction.text = arena_intern(arena, g_strchomp(code));
        instruction.opcode = opcode_classify(arch, instruction.text);
        g_array_append_val(disassembly->instructions, instruction);
    }
    g_array_sort(disassembly->instructions, compare_instructions);
    return disassembly;
}

const instruction_t *disassembly_find(const disassembly_t *disassembly, const char *object,
                                      guint64 address)
{
    const instruction_t key = {.object = object, .address = address};
    guint index = 0;
    if (!g_array_binary_search(disassembly->instructions, &key, compare_instructions, &index))
        return NULL;
    return &g_array_index(disassembly->instructions, instruction_t, index);
}
