#include "analysis/formats/objdump.h"

/* One instruction */

enum { MNEMONIC_SIZE = 32 };

#define STARTS_WITH(text, ...) starts_with_any(text, ARGS(__VA_ARGS__))

static bool starts_with_any(const char *text, const char *const *starts)
{
    while (*starts && !g_str_has_prefix(text, *starts))
        starts++;
    return *starts != NULL;
}

/* Copies the first word, and returns what follows it. */
static const char *take_word(const char *text, char word[MNEMONIC_SIZE])
{
    text += strspn(text, " \t");
    const size_t length = strcspn(text, " \t");
    const size_t kept = MIN(length, MNEMONIC_SIZE - 1);
    memcpy(word, text, kept);
    word[kept] = '\0';
    return text + length + strspn(text + length, " \t");
}

/* The address in "jne 11a8 <main+0x28>" or "tbz w0, #3, 4005d0 <f+0x10>"; 0 if there is none. */
static uint64_t jump_target(const char *text)
{
    const char *const label = strstr(text, " <");
    const char *const end = label ? label : text + strlen(text);
    const char *start = end;
    while (start > text && !g_ascii_isspace(start[-1]))
        start--;
    char *rest = NULL;
    const uint64_t target = g_ascii_strtoull(start, &rest, 16);
    return rest == end && start > text && !memchr(text, '*', (size_t)(end - text)) ? target : 0;
}

static opcode_t branch(const char *text, const char *mnemonic, bool is_unconditional)
{
    const bool is_jump = !STARTS_WITH(mnemonic, "ret", "call", "bl");
    return (opcode_t){.is_known = true,
                      .is_branch = true,
                      .is_unconditional = is_unconditional,
                      .is_return = g_str_has_prefix(mnemonic, "ret"),
                      .target = is_jump ? jump_target(text) : 0};
}

static opcode_t arithmetic(unsigned flops_per_lane, unsigned lanes)
{
    return (opcode_t){.is_known = true,
                      .is_vector = flops_per_lane && lanes > 1,
                      .flops = flops_per_lane * lanes};
}

static bool x86_is_prefix(const char *word)
{
    return STARTS_WITH(word, "rep", "rex", "{") ||
           IS_ONE_OF(word, "lock", "bnd", "notrack", "data16", "addr32", "cs", "ds", "es", "fs",
                     "gs", "ss", "xacquire", "xrelease");
}

/* Of the widest vector register; 0 without one. */
static unsigned x86_vector_bits(const char *operands)
{
    if (strstr(operands, "%zmm"))
        return 512;
    if (strstr(operands, "%ymm"))
        return 256;
    return strstr(operands, "%xmm") ? 128 : 0;
}

/* SSE and AVX end in s or p (scalar, packed) and h, s or d (16, 32 or 64 bits a lane). */
static opcode_t x86_simd(const char *mnemonic, unsigned bits)
{
    const size_t length = strlen(mnemonic);
    if (length < 4 || !strchr("sp", mnemonic[length - 2]) || !strchr("hsd", mnemonic[length - 1]))
        return arithmetic(0, 0);
    const char type = mnemonic[length - 1];
    const unsigned lane_bits = type == 'd' ? 64 : type == 's' ? 32 : 16;
    const unsigned lanes = mnemonic[length - 2] == 'p' ? MAX(bits, 128) / lane_bits : 1;
    /* Without its "v" and those two letters: "add", "fmadd231". */
    char copy[MNEMONIC_SIZE];
    g_strlcpy(copy, mnemonic, length - 1);
    const char *const stem = copy + (*copy == 'v');
    if (STARTS_WITH(stem, "fmadd", "fmsub", "fnmadd", "fnmsub", "dp"))
        return arithmetic(2, lanes);
    return arithmetic(IS_ONE_OF(stem, "add", "sub", "mul", "div", "sqrt", "min", "max", "addsub",
                                "hadd", "hsub", "rcp", "rsqrt", "rcp14", "rsqrt14")
                          ? 1
                          : 0,
                      lanes);
}

static opcode_t x86_classify(const char *text)
{
    char mnemonic[MNEMONIC_SIZE];
    bool has_rep = false;
    const char *operands = take_word(text, mnemonic);
    for (; x86_is_prefix(mnemonic); operands = take_word(operands, mnemonic))
        has_rep |= g_str_has_prefix(mnemonic, "rep");

    if (STARTS_WITH(mnemonic, "jmp", "call", "ret", "ljmp", "lcall", "lret", "iret"))
        return branch(text, mnemonic, true);
    if (STARTS_WITH(mnemonic, "j", "loop"))
        return branch(text, mnemonic, false);
    if (has_rep && STARTS_WITH(mnemonic, "movs", "stos", "lods", "cmps", "scas"))
        return (opcode_t){.is_known = true, .is_repeated = true};
    if (STARTS_WITH(mnemonic, "fadd", "fsub", "fmul", "fdiv", "fsqrt", "fiadd", "fisub", "fimul",
                    "fidiv"))
        return arithmetic(1, 1);

    const unsigned bits = x86_vector_bits(operands);
    opcode_t opcode = x86_simd(mnemonic, bits);
    /* Scalar code uses vector registers too: to clear one, to copy one, and to flip a sign. */
    const char *const stem = mnemonic + (*mnemonic == 'v');
    const char *const comma = strchr(operands, ',');
    const bool clears = comma && strncmp(operands, comma + 1, (size_t)(comma - operands)) == 0;
    const bool is_integer = *stem == 'p' && !STARTS_WITH(stem, "pextr", "pinsr") && !clears;
    const bool moves =
        strchr(operands, '(') && STARTS_WITH(stem, "movap", "movup", "movdq", "movnt", "lddqu");
    opcode.is_packed = opcode.is_vector || (bits && is_integer);
    opcode.vector_bits = opcode.is_packed || moves ? bits : 0;
    return opcode;
}

/* The 2 of "v0.2d"; 1 for "d0". */
static unsigned aarch64_lanes(const char *operand)
{
    const char *const dot = operand + strcspn(operand, ".,");
    return *operand == 'v' && *dot == '.' ? (unsigned)CLAMP(g_ascii_digit_value(dot[1]), 1, 8) : 1;
}

static opcode_t aarch64_arithmetic(const char *mnemonic, const char *operands, bool is_sve)
{
    const bool is_fused =
        STARTS_WITH(mnemonic, "fmla", "fmls", "fmad", "fmsub", "fmsb", "fnmad", "fnmsub", "fnmsb",
                    "fnmla", "fnmls", "fcmla", "frecps", "frsqrts");
    if (!is_fused && !STARTS_WITH(mnemonic, "fadd", "fsub", "fmul", "fnmul", "fdiv", "fsqrt",
                                  "fmax", "fmin", "fabd", "fcadd", "frecpe", "frsqrte"))
        return arithmetic(0, 0);
    if (is_sve) /* its width is not in the instruction */
        return (opcode_t){.is_known = false};
    /* A reduction such as "fmaxv s0, v1.4s" takes one step fewer than its source has lanes. */
    const char *const source = strstr(operands, ", v");
    if (source && g_str_has_suffix(mnemonic, "v") && strcmp(mnemonic, "fdiv") != 0)
        return arithmetic(1, aarch64_lanes(source + 2) - 1);
    return arithmetic(is_fused ? 2 : 1, aarch64_lanes(operands));
}

static opcode_t aarch64_classify(const char *text)
{
    char mnemonic[MNEMONIC_SIZE];
    const char *const operands = take_word(text, mnemonic);
    if (IS_ONE_OF(mnemonic, "b", "bl", "br", "blr", "ret", "b.al", "b.nv") ||
        STARTS_WITH(mnemonic, "bra", "blra", "reta", "eret"))
        return branch(text, mnemonic, true);
    if (STARTS_WITH(mnemonic, "b.", "bc.", "cbz", "cbnz", "tbz", "tbnz"))
        return branch(text, mnemonic, false);

    const bool is_memory = STARTS_WITH(mnemonic, "ld", "st");
    const char *const vector =
        *operands == 'v' || *operands == '{' ? operands : strstr(operands, " v");
    const char *const shape = vector ? strchr(vector, '.') : NULL;
    const bool is_neon = shape && g_ascii_isdigit(shape[1]);
    const bool is_sve = *operands == 'z' || strstr(operands, ", z");
    opcode_t opcode = aarch64_arithmetic(mnemonic, operands, is_sve);
    opcode.is_packed = (is_neon || is_sve) && !is_memory && !g_str_has_prefix(mnemonic, "mov");
    if (is_neon && (opcode.is_packed || is_memory))
        opcode.vector_bits = STARTS_WITH(shape, ".8b", ".4h", ".2s", ".1d") ? 64 : 128;
    else if (is_memory && *operands == 'q')
        opcode.vector_bits = 128;
    return opcode;
}

arch_t arch_of_format(const char *format)
{
    if (strstr(format, "x86-64"))
        return ARCH_X86_64;
    return strstr(format, "aarch64") ? ARCH_AARCH64 : ARCH_OTHER;
}

opcode_t opcode_classify(arch_t arch, const char *text)
{
    if (arch == ARCH_OTHER || STARTS_WITH(text, "(bad)", "."))
        return (opcode_t){.is_known = false};
    return arch == ARCH_X86_64 ? x86_classify(text) : aarch64_classify(text);
}

/* A whole disassembly */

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
    disassembly_t *const disassembly =
        ARENA_MAKE(arena, disassembly_t, arena_array(arena, sizeof(instruction_t)), .format = "");
    instruction_t instruction = {0};
    arch_t arch = ARCH_OTHER;
    lines_t lines = {0};
    for (lines.rest = text; lines_next(&lines);) {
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
        if (!instruction.object)
            return null_input(error,
                              "line %zu: an instruction comes before any \"file format\" line",
                              lines.number);
        if (disassembly->instructions->len == OBJDUMP_INSTRUCTION_LIMIT)
            return null_input(error, "over the limit of %d instructions; count a smaller part",
                              OBJDUMP_INSTRUCTION_LIMIT);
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
    if (!disassembly ||
        !g_array_binary_search(disassembly->instructions, &key, compare_instructions, &index))
        return NULL;
    return &g_array_index(disassembly->instructions, instruction_t, index);
}
