#include "analysis/formats/opcodes.h"

#include <glib.h>
#include <string.h>

enum { MNEMONIC_SIZE = 32 };

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

static bool starts_with_any(const char *text, const char *const *starts)
{
    for (; *starts; starts++) {
        if (g_str_has_prefix(text, *starts))
            return true;
    }
    return false;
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

static opcode_t branch(bool is_unconditional)
{
    return (opcode_t){.is_known = true, .is_branch = true, .is_unconditional = is_unconditional};
}

static opcode_t arithmetic(unsigned flops_per_lane, unsigned lanes)
{
    return (opcode_t){.is_known = true,
                      .is_vector = flops_per_lane && lanes > 1,
                      .flops = flops_per_lane * lanes};
}

static bool x86_is_prefix(const char *word)
{
    return starts_with_any(word, LIST("rep", "rex", "{")) ||
           g_strv_contains(LIST("lock", "bnd", "notrack", "data16", "addr32", "cs", "ds", "es",
                                "fs", "gs", "ss", "xacquire", "xrelease"),
                           word);
}

/* `stem` is the mnemonic without its "v" and its two letters of type: "add", "fmadd231". */
static unsigned x86_flops_per_lane(const char *stem)
{
    if (starts_with_any(stem, LIST("fmadd", "fmsub", "fnmadd", "fnmsub", "dp")))
        return 2;
    return g_strv_contains(LIST("add", "sub", "mul", "div", "sqrt", "min", "max", "addsub", "hadd",
                                "hsub", "rcp", "rsqrt", "rcp14", "rsqrt14"),
                           stem)
               ? 1
               : 0;
}

/* SSE and AVX end in s or p (scalar, packed) and h, s or d (16, 32 or 64 bits a lane). */
static opcode_t x86_simd(char *mnemonic, const char *operands)
{
    const size_t length = strlen(mnemonic);
    if (length < 4 || !strchr("sp", mnemonic[length - 2]) || !strchr("hsd", mnemonic[length - 1]))
        return arithmetic(0, 0);
    const char type = mnemonic[length - 1];
    const unsigned lane_bits = type == 'd' ? 64 : type == 's' ? 32 : 16;
    const unsigned bits = strstr(operands, "%zmm") ? 512 : strstr(operands, "%ymm") ? 256 : 128;
    const unsigned lanes = mnemonic[length - 2] == 'p' ? bits / lane_bits : 1;
    mnemonic[length - 2] = '\0';
    return arithmetic(x86_flops_per_lane(mnemonic + (*mnemonic == 'v')), lanes);
}

static opcode_t x86_classify(const char *text)
{
    char mnemonic[MNEMONIC_SIZE];
    bool has_rep = false;
    const char *operands = take_word(text, mnemonic);
    for (; x86_is_prefix(mnemonic); operands = take_word(operands, mnemonic))
        has_rep |= g_str_has_prefix(mnemonic, "rep");

    if (starts_with_any(mnemonic, LIST("jmp", "call", "ret", "ljmp", "lcall", "lret", "iret")))
        return branch(true);
    if (starts_with_any(mnemonic, LIST("j", "loop")))
        return branch(false);
    if (has_rep && starts_with_any(mnemonic, LIST("movs", "stos", "lods", "cmps", "scas")))
        return (opcode_t){.is_known = true, .is_repeated = true};
    if (starts_with_any(mnemonic, LIST("fadd", "fsub", "fmul", "fdiv", "fsqrt", "fiadd", "fisub",
                                       "fimul", "fidiv")))
        return arithmetic(1, 1);
    return x86_simd(mnemonic, operands);
}

static unsigned aarch64_flops_per_lane(const char *mnemonic)
{
    if (starts_with_any(mnemonic, LIST("fmla", "fmls", "fmad", "fmsub", "fmsb", "fnmad", "fnmsub",
                                       "fnmsb", "fnmla", "fnmls", "fcmla", "frecps", "frsqrts")))
        return 2;
    return starts_with_any(mnemonic, LIST("fadd", "fsub", "fmul", "fnmul", "fdiv", "fsqrt", "fmax",
                                          "fmin", "fabd", "fcadd", "frecpe", "frsqrte"));
}

/* The 2 of "v0.2d"; 1 for "d0". */
static unsigned aarch64_lanes(const char *operand)
{
    const char *const dot = operand + strcspn(operand, ".,");
    return *operand == 'v' && *dot == '.' ? (unsigned)CLAMP(g_ascii_digit_value(dot[1]), 1, 8) : 1;
}

static opcode_t aarch64_classify(const char *text)
{
    char mnemonic[MNEMONIC_SIZE];
    const char *const operands = take_word(text, mnemonic);
    if (g_strv_contains(LIST("b", "bl", "br", "blr", "ret", "b.al", "b.nv"), mnemonic) ||
        starts_with_any(mnemonic, LIST("bra", "blra", "reta", "eret")))
        return branch(true);
    if (starts_with_any(mnemonic, LIST("b.", "bc.", "cbz", "cbnz", "tbz", "tbnz")))
        return branch(false);

    const unsigned flops_per_lane = aarch64_flops_per_lane(mnemonic);
    if (flops_per_lane == 0)
        return arithmetic(0, 0);
    /* SVE's width is not in the instruction. */
    if (*operands == 'z' || strstr(operands, ", z"))
        return (opcode_t){.is_known = false};
    /* A reduction such as "fmaxv s0, v1.4s" takes one step fewer than its source has lanes. */
    const char *const source = strstr(operands, ", v");
    if (source && g_str_has_suffix(mnemonic, "v") && strcmp(mnemonic, "fdiv") != 0)
        return arithmetic(1, aarch64_lanes(source + 2) - 1);
    return arithmetic(flops_per_lane, aarch64_lanes(operands));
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

/* Scalar code uses vector registers too: to clear one, to copy one, and to flip a sign. */
static void x86_add_vectors(opcode_t *opcode, const char *mnemonic, const char *operands)
{
    const unsigned bits = strstr(operands, "%zmm")   ? 512
                          : strstr(operands, "%ymm") ? 256
                          : strstr(operands, "%xmm") ? 128
                                                     : 0;
    const char *const stem = mnemonic + (*mnemonic == 'v');
    const char *const comma = strchr(operands, ',');
    const bool clears = comma && strncmp(operands, comma + 1, (size_t)(comma - operands)) == 0;
    const bool is_integer =
        *stem == 'p' && !starts_with_any(stem, LIST("pextr", "pinsr")) && !clears;
    const bool moves = strchr(operands, '(') &&
                       starts_with_any(stem, LIST("movap", "movup", "movdq", "movnt", "lddqu"));
    opcode->is_packed = opcode->is_vector || (bits && is_integer);
    opcode->vector_bits = opcode->is_packed || moves ? bits : 0;
}

static void aarch64_add_vectors(opcode_t *opcode, const char *mnemonic, const char *operands)
{
    const bool is_memory = starts_with_any(mnemonic, LIST("ld", "st"));
    const char *const vector =
        *operands == 'v' || *operands == '{' ? operands : strstr(operands, " v");
    const char *const shape = vector ? strchr(vector, '.') : NULL;
    const bool is_neon = shape && g_ascii_isdigit(shape[1]);
    const bool is_sve = *operands == 'z' || strstr(operands, ", z");
    opcode->is_packed = (is_neon || is_sve) && !is_memory && !g_str_has_prefix(mnemonic, "mov");
    if (is_neon && (opcode->is_packed || is_memory))
        opcode->vector_bits = starts_with_any(shape, LIST(".8b", ".4h", ".2s", ".1d")) ? 64 : 128;
    else if (is_memory && *operands == 'q')
        opcode->vector_bits = 128;
}

arch_t arch_of_format(const char *format)
{
    if (strstr(format, "x86-64"))
        return ARCH_X86_64;
    return strstr(format, "aarch64") ? ARCH_AARCH64 : ARCH_OTHER;
}

opcode_t opcode_classify(arch_t arch, const char *text)
{
    if (arch == ARCH_OTHER || starts_with_any(text, LIST("(bad)", ".")))
        return (opcode_t){.is_known = false};
    opcode_t opcode = arch == ARCH_X86_64 ? x86_classify(text) : aarch64_classify(text);
    char mnemonic[MNEMONIC_SIZE];
    const char *operands = take_word(text, mnemonic);
    while (arch == ARCH_X86_64 && x86_is_prefix(mnemonic))
        operands = take_word(operands, mnemonic);
    if (!opcode.is_branch)
        (arch == ARCH_X86_64 ? x86_add_vectors : aarch64_add_vectors)(&opcode, mnemonic, operands);
    else if (g_str_has_prefix(mnemonic, "ret"))
        opcode.is_return = true;
    else if (!starts_with_any(mnemonic, LIST("call", "bl")))
        opcode.target = jump_target(text);
    return opcode;
}
