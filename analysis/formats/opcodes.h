/* opcodes.h: what one instruction does, from its text as GNU objdump prints it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { OPCODE_LONGEST_BYTES = 15 };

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
