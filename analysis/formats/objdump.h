/* objdump.h: what an instruction does, from its text as GNU objdump prints it; and that output. */
#pragma once

#include "common/common.h"

#define OBJDUMP_FORMAT_MARK ":     file format "

enum {
    OPCODE_LONGEST_BYTES = 15,
    OBJDUMP_INSTRUCTION_LIMIT = 4000000,
};

typedef enum {
    ARCH_OTHER,
    ARCH_X86_64, /* in AT&T syntax */
    ARCH_AARCH64,
} arch_t;

/* From objdump's name for a file format, such as "elf64-x86-64". */
arch_t arch_of_format(const char *format);

/*
 * FLOPs are adds, subtracts, multiplies, divides, square roots, minima and maxima: one a lane,
 * two if fused. Moves, comparisons, conversions and changes of sign are not arithmetic.
 */
typedef struct {
    bool is_known;         /* false for another architecture, and for SVE arithmetic */
    bool is_branch;        /* any control transfer */
    bool is_unconditional; /* a jump, call or return */
    bool is_repeated;      /* an x86 string instruction under `rep` */
    bool is_vector;        /* arithmetic on packed floating-point values */
    bool is_packed;        /* any computing on several values at once, also integers */
    bool is_return;
    unsigned flops;
    unsigned vector_bits; /* of packed work, or of a whole vector loaded or stored; 0 for SVE */
    uint64_t target;      /* where a direct jump goes; 0 for anything else, calls too */
} opcode_t;

/* `text` is the mnemonic with its operands: "vaddpd %ymm1,%ymm2,%ymm0". */
opcode_t opcode_classify(arch_t arch, const char *text);

typedef struct {
    const char *object; /* the path on the "file format" line */
    const char *symbol; /* the label above it, without its offset; NULL if there is none */
    guint64 address;
    const char *text; /* "mov    %rsp,%rbp" */
    opcode_t opcode;
} instruction_t;

typedef struct {
    GArray *instructions; /* of instruction_t, by object and address */
    const char *format;   /* of the last object: "elf64-x86-64" */
} disassembly_t;

/*
 * `objdump -d` of one object or several, with or without the bytes. Cuts `text` up. Lines that hold
 * no instruction are passed over. The arena owns the result.
 */
disassembly_t *objdump_parse(arena_t *arena, char *text, GError **error);

/* NULL if no instruction starts there, or there is no disassembly. */
const instruction_t *disassembly_find(const disassembly_t *disassembly, const char *object,
                                      guint64 address);

/* Whether this line of objdump's output starts with an instruction's address. */
bool objdump_line_address(const char *line, guint64 *address);

/* Where the name starts in a label such as "0000000000001000 <main+0x4>:"; NULL for other lines. */
const char *objdump_line_symbol(const char *line);
