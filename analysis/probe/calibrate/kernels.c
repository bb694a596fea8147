/*
 * The loops that calibration times, in assembly, for x86-64 with AVX2 and for aarch64. A chain, in
 * which each instruction needs the one before, gives a latency; independent ones give a gap.
 */
#include "analysis/probe/calibrate/cpu.h"

// clang-format off
static _Alignas(64) char scratch[256];
static const double operands[4] = {1.2345678912345, 1.0000001234567};

/* The first try only warms the loop, and finds how many turns take about 100,000 cycles. */
#define TIME(least, units, body) \
    for (long try = 0, turns = 100; try < 3; try++) { \
        const double start_s = now_s(); \
        LOOP(turns, body); \
        const double cycles = keep_least(try ? &(least) : &(double){0}, start_s, (double)turns * (units)); \
        turns = 100 + (long)(1e5 / (cycles * (units) + 1)); \
    }
#define REPEAT(times, code) ".rept " #times "\n" code "\n.endr\n"
#define EACH(values, code) ".irp r," values "\n" code "\n.endr\n"
#define CHAIN(least, code) TIME(least, 48, REPEAT(48, code))
#define INTEGERS(least, code) TIME(least, 192, REPEAT(32, EACH(SPARE_REGISTERS, code)))
#define VECTORS(least, code) TIME(least, 96, REPEAT(8, EACH("1,2,3,4,5,6,7,8,9,10,11,12", code)))
#define SMALL_LOOPS(least) \
    TIME((least)[0], 1, REPEAT(4, "nop")) TIME((least)[1], 1, REPEAT(6, "nop")) \
    TIME((least)[2], 1, REPEAT(8, "nop")) TIME((least)[3], 1, REPEAT(10, "nop"))

#if defined(__x86_64__)

#define SPARE_REGISTERS "rdx,r9,r10,r11,r12,r13"
#define LOOP(turns, body) do { \
    long left = (turns); \
    __asm__ volatile( \
        "vzeroall; vbroadcastsd (%2),%%ymm0; vbroadcastsd 8(%2),%%ymm15; vcvtpd2ps %%ymm0,%%xmm14\n" \
        "mov $123456789,%%eax; mov $1,%%ebx; xor %%ecx,%%ecx; mov %1,(%1); mov %1,%%r8\n" \
        "sub $128,%%rsp\n.p2align 6\n9:\n" body "\ndec %0; jnz 9b; add $128,%%rsp; vzeroupper" \
        : "+r"(left) : "S"(scratch), "D"(operands) \
        : "rax", "rbx", "rcx", "rdx", "r8", "r9", "r10", "r11", "r12", "r13", "xmm0", "xmm1", \
          "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", "xmm11", \
          "xmm12", "xmm13", "xmm14", "xmm15", "memory", "cc"); \
    } while (0)
#define INTEGER(kind, op) CHAIN(cpu->latency[kind], op ",%%rax") INTEGERS(cpu->gap[kind], op ",%%\\r")
#define VECTOR(kind, op) \
    CHAIN(cpu->latency[kind], op " %%ymm13,%%ymm1,%%ymm1") \
    VECTORS(cpu->gap[kind], op " %%ymm13,%%ymm13,%%ymm\\r")
#define DIVIDER(kind, op, x) \
    CHAIN(cpu->latency[kind], op "," x "," x) VECTORS(cpu->gap[kind], op "," x ",%%xmm\\r")
#define SLOW_ZERO "mov 8(%1),%%rcx\n" REPEAT(4, "imul %%rcx,%%rcx")

const char *kernels_lack(cpu_t *cpu)
{
    cpu->has_avx512 = __builtin_cpu_supports("avx512f") != 0;
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") ? NULL : "AVX2 and FMA";
}

/* Of registers, since some CPUs fold a chain of added constants. */
void kernel_add_chain(long hundreds)
{
    LOOP(hundreds, REPEAT(100, "add %%rbx,%%rax"));
}

static void time_arithmetic(cpu_t *cpu, core_timings_t *timings)
{
    TIME(timings->slot, 192, REPEAT(32,
         "add %%ebx,%%eax; mov (%1),%%ecx; add %%ebx,%%edx; vpor %%xmm0,%%xmm0,%%xmm1\n"
         "mov (%2),%%r9d; vpor %%xmm0,%%xmm0,%%xmm2"))
    INTEGER(KIND_ALU, "add %%rbx")
    INTEGER(KIND_SHIFT, "shl $3")
    INTEGER(KIND_SELECT, "cmovz %%rbx")
    INTEGER(KIND_MULTIPLY, "imul %%rbx")
    INTEGER(KIND_SCALED_ADD, "lea (%%rbx,%%rax,4)")
    INTEGER(KIND_BIT_COUNT, "popcnt %%rax")
    CHAIN(cpu->latency[KIND_DIVIDE_32], "xor %%edx,%%edx; div %%ebx")
    CHAIN(cpu->gap[KIND_DIVIDE_32], "mov $123456789,%%eax; xor %%edx,%%edx; div %%ebx")
    CHAIN(cpu->latency[KIND_DIVIDE_64], "bts $40,%%rax; xor %%edx,%%edx; div %%rbx")
    CHAIN(cpu->gap[KIND_DIVIDE_64], "mov $1 << 40,%%rax; xor %%edx,%%edx; div %%rbx")
    CHAIN(cpu->gap[KIND_ATOMIC], "lock add %%rbx,64(%1)")
    VECTOR(KIND_VECTOR_ALU, "vpaddd")
    VECTOR(KIND_SHUFFLE, "vpshufb")
    VECTOR(KIND_PERMUTE, "vperm2f128 $1,")
    VECTOR(KIND_VECTOR_MULTIPLY, "vpmuludq")
    VECTOR(KIND_FLOAT_MAX, "vmaxpd")
    VECTOR(KIND_FLOAT_ADD, "vaddpd")
    VECTOR(KIND_FLOAT_MULTIPLY, "vmulpd")
    VECTOR(KIND_FMA, "vfmadd231pd")
    VECTORS(cpu->float_gap, ".if \\r & 1\nvaddpd %%ymm0,%%ymm0,%%ymm\\r\n.else\n"
                            "vmulpd %%ymm0,%%ymm0,%%ymm\\r\n.endif")
    CHAIN(cpu->latency[KIND_CONVERT], "vcvtdq2ps %%xmm1,%%xmm1")
    VECTORS(cpu->gap[KIND_CONVERT], "vcvtdq2ps %%xmm13,%%xmm\\r")
    CHAIN(timings->round_trip, "vmovq %%rax,%%xmm1; vmovq %%xmm1,%%rax")
    INTEGERS(cpu->gap[KIND_CROSS], "vmovq %%xmm0,%%\\r")
    DIVIDER(KIND_FLOAT_DIVIDE_32, "vdivss %%xmm14", "%%xmm14")
    DIVIDER(KIND_FLOAT_DIVIDE_64, "vdivsd %%xmm15", "%%xmm0")
    DIVIDER(KIND_ROOT_32, "vsqrtss %%xmm14", "%%xmm14")
    DIVIDER(KIND_ROOT_64, "vsqrtsd %%xmm0", "%%xmm0")
}

static void time_accesses(cpu_t *cpu, core_timings_t *timings)
{
    CHAIN(cpu->latency[KIND_LOAD], "mov (%%r8),%%r8")
    INTEGERS(cpu->gap[KIND_LOAD], "mov (%1),%%\\r")
    CHAIN(timings->vector_load, "vmovq (%%r8),%%xmm1; vmovq %%xmm1,%%r8")
    VECTORS(cpu->gap[KIND_VECTOR_LOAD], "vmovupd (%1),%%ymm\\r")
    TIME(cpu->gap[KIND_STORE], 96, REPEAT(24, EACH("64,72,80,88", "mov %%rbx,\\r(%1)")))
    TIME(cpu->gap[KIND_VECTOR_STORE], 96, REPEAT(24, EACH("64,96,128,160", "vmovupd %%ymm0,\\r(%1)")))
    TIME(cpu->store_line_gap, 96, REPEAT(48, "mov %%rbx,64(%1); mov %%rbx,128(%1)"))
    TIME(cpu->forward[FORWARD_RENAMED], 4, REPEAT(4, "mov 64(%1),%%rax; add %%rbx,%%rax; mov %%rax,64(%1)"))
    TIME(cpu->forward[FORWARD_INTEGER], 4, REPEAT(4,
         "push %%rbp; mov %%rsp,%%rbp; mov %%rax,-8(%%rbp); mov -8(%%rbp),%%rax; pop %%rbp"))
    CHAIN(cpu->forward[FORWARD_VECTOR], "vmovsd %%xmm1,64(%1); vmovsd 64(%1),%%xmm1")
    CHAIN(cpu->forward[FORWARD_MISMATCHED], "mov %%eax,64(%1); mov 64(%1),%%rax")
    TIME(cpu->forwarded_gap, 96, REPEAT(16, "mov %%rbx,64(%1)\n" EACH(SPARE_REGISTERS, "mov 64(%1),%%\\r")))
    CHAIN(cpu->pointer_gap, "mov (%1),%%rax; mov 8(%%rax),%%rcx")
    TIME(cpu->traffic_gap, 120, REPEAT(24,
         "vmovupd 16(%1),%%xmm1; vmovupd 32(%1),%%xmm2; vmulpd %%xmm0,%%xmm1,%%xmm1\n"
         "vaddpd %%xmm1,%%xmm2,%%xmm2; vmovupd %%xmm2,64(%1)"))
    CHAIN(timings->behind_store, SLOW_ZERO "mov %%rbx,128(%1,%%rcx)")
    CHAIN(timings->beside_store, SLOW_ZERO "mov %%rcx,128(%1)")
}

static void time_jumps(cpu_t *cpu, core_timings_t *timings)
{
    CHAIN(cpu->gap[KIND_BRANCH], "test %%ebx,%%ebx; jz 9b")
    SMALL_LOOPS(timings->small_loop)
    TIME(cpu->taken_gap, 9, REPEAT(8, "jmp 1f\n.p2align 6\n1:"))
    TIME(cpu->call_gap, 16, REPEAT(8, "call 2f\n.p2align 4") "jmp 3f\n.p2align 6\n2: ret\n.p2align 6\n3:")
    /* With one target only, an indirect jump is as cheap as a direct one. This has two. */
    TIME(timings->indirect, 1, "xor $64,%%ecx; lea 1f(%%rip),%%rdx; add %%rcx,%%rdx; jmp *%%rdx\n"
                               ".p2align 6\n1: jmp 2f\n.p2align 6\nnop\n2:")
}

void kernel_branch_on(const char *bits, long count)
{
    __asm__ volatile(".p2align 6\n1: cmpb $0,-1(%1,%0); je 2f; nop\n2: dec %0; jnz 1b"
                     : "+r"(count) : "r"(bits) : "cc", "memory");
}

#define SWEEP(more) \
    __asm__ volatile(".p2align 6\n1: vmovdqa (%0),%%ymm0; vmovdqa 32(%0),%%ymm1\n" more \
                     "\nadd $64,%0; cmp %1,%0; jb 1b; vzeroupper" \
                     : "+r"(start) : "r"(start + bytes) : "xmm0", "xmm1", "memory", "cc")
#define WRITE_LINE "vmovdqa %%ymm0,(%0); vmovdqa %%ymm1,32(%0)"

void kernel_evict(const char *address)
{
    __asm__ volatile("clflush (%0)" : : "r"(address) : "memory");
}

/* Every filler is 4 bytes long, and the jump passes over those that are not wanted. */
#define FILL(filler) \
    __asm__ volatile("lea 2f(%%rip),%%rdx; sub %2,%%rdx\n" \
                     "1: mov (%0),%%eax; mov (%3,%%rax),%%rax; vmovq %%rax,%%xmm1; jmp *%%rdx\n" \
                     REPEAT(800, filler) \
                     "2: mov 4(%0),%%ecx; mov (%3,%%rcx),%%rcx; lea 8(%0,%%rcx),%0; add %%rax,%0\n" \
                     "lfence; dec %1; jnz 1b" \
                     : "+r"(offsets), "+r"(pairs) : "r"(4 * fillers), "r"(arena), "S"(scratch) \
                     : "rax", "rbx", "rcx", "rdx", "xmm1", "xmm2", "memory", "cc")
#define FILL_ALL ".byte 0x0f,0x1f,0x40,0"
#define FILL_INTEGER "lea 1(%%rsi),%%rbx"
#define FILL_VECTOR "vpaddd %%xmm3,%%xmm4,%%xmm2"
#define FILL_LOAD "mov 8(%%rsi),%%rbx"
#define FILL_STORE "mov %%rsi,72(%%rsi)"
#define WAIT_INTEGER "lea 1(%%rax),%%rbx"
#define WAIT_VECTOR "vpaddd %%xmm1,%%xmm1,%%xmm2"

#elif defined(__aarch64__)

#define SPARE_REGISTERS "x9,x10,x11,x12,x13,x14"
#define LOOP(turns, body) do { \
    long left = (turns); \
    __asm__ volatile( \
        EACH("1,2,3,4,5,6,7,8,9,10,11,12,13", "movi v\\r\\().2d, #0") \
        "ldp d0, d15, [%2]; fcvt s14, d0; mov x0, #0x7654321 & 0xFFFF; movk x0, #0x765, lsl #16\n" \
        "mov x4, x0; mov x1, #1; mov x2, #0; str %1, [%1]; mov x8, %1; lsl x5, x1, #40\n" \
        ".p2align 6\n9:\n" body "\nsubs %0, %0, #1; b.ne 9b" \
        : "+r"(left) : "r"(scratch), "r"(operands) \
        : "x0", "x1", "x2", "x3", "x4", "x5", "x8", "x9", "x10", "x11", "x12", "x13", "x14", "x30", \
          "v0", "v1", "v2", "v3", "v4", "v5", "v6", "v7", "v8", "v9", "v10", "v11", "v12", "v13", \
          "v14", "v15", "memory", "cc"); \
    } while (0)
#define INTEGER(kind, op, rest) \
    CHAIN(cpu->latency[kind], op " x0, x0, " rest) INTEGERS(cpu->gap[kind], op " \\r, x0, " rest)
#define VECTOR(kind, op, shape) \
    CHAIN(cpu->latency[kind], op " v1" shape ", v1" shape ", v13" shape) \
    VECTORS(cpu->gap[kind], op " v\\r\\()" shape ", v13" shape ", v13" shape)
#define DIVIDER(kind, op, size, x, rest) \
    CHAIN(cpu->latency[kind], op " " size x ", " size x rest) \
    VECTORS(cpu->gap[kind], op " " size "\\r, " size x rest)
#define SLOW_ZERO "ldr x2, [%1, #8]\n" REPEAT(4, "mul x2, x2, x2")

const char *kernels_lack(cpu_t *cpu)
{
    cpu->has_avx512 = 0;
    return NULL;
}

void kernel_add_chain(long hundreds)
{
    LOOP(hundreds, REPEAT(100, "add x0, x0, x1"));
}

static void time_arithmetic(cpu_t *cpu, core_timings_t *timings)
{
    TIME(timings->slot, 192, REPEAT(32,
         "add x9, x0, x1; ldr x10, [%1]; add x11, x0, x1; add v1.4s, v0.4s, v0.4s\n"
         "ldr x12, [%2]; add x13, x0, x1"))
    INTEGER(KIND_ALU, "add", "x1")
    INTEGER(KIND_SHIFT, "lsl", "x1")
    INTEGER(KIND_SELECT, "csel", "x1, ne")
    INTEGER(KIND_MULTIPLY, "mul", "x1")
    INTEGER(KIND_SCALED_ADD, "add", "x0, lsr #7")
    CHAIN(cpu->latency[KIND_BIT_COUNT], "clz x0, x0")
    INTEGERS(cpu->gap[KIND_BIT_COUNT], "clz \\r, x0")
    CHAIN(cpu->latency[KIND_DIVIDE_32], "udiv w0, w0, w1")
    CHAIN(cpu->gap[KIND_DIVIDE_32], "udiv w0, w4, w1")
    CHAIN(cpu->latency[KIND_DIVIDE_64], "udiv x5, x5, x1")
    CHAIN(cpu->gap[KIND_DIVIDE_64], "udiv x0, x5, x1")
    CHAIN(cpu->gap[KIND_ATOMIC], "ldaxr x0, [%1]; stlxr w3, x0, [%1]")
    VECTOR(KIND_VECTOR_ALU, "add", ".4s")
    VECTOR(KIND_SHUFFLE, "zip1", ".4s")
    VECTOR(KIND_PERMUTE, "addp", ".4s")
    VECTOR(KIND_VECTOR_MULTIPLY, "mul", ".4s")
    VECTOR(KIND_FLOAT_MAX, "fmax", ".2d")
    VECTOR(KIND_FLOAT_ADD, "fadd", ".2d")
    VECTOR(KIND_FLOAT_MULTIPLY, "fmul", ".2d")
    VECTOR(KIND_FMA, "fmla", ".2d")
    VECTORS(cpu->float_gap, ".if \\r & 1\nfadd d\\r, d0, d0\n.else\nfmul d\\r, d0, d0\n.endif")
    CHAIN(cpu->latency[KIND_CONVERT], "scvtf d1, d1")
    VECTORS(cpu->gap[KIND_CONVERT], "scvtf d\\r, d13")
    CHAIN(timings->round_trip, "fmov d1, x0; fmov x0, d1")
    INTEGERS(cpu->gap[KIND_CROSS], "fmov \\r, d0")
    DIVIDER(KIND_FLOAT_DIVIDE_32, "fdiv", "s", "14", ", s14")
    DIVIDER(KIND_FLOAT_DIVIDE_64, "fdiv", "d", "0", ", d15")
    DIVIDER(KIND_ROOT_32, "fsqrt", "s", "14", "")
    DIVIDER(KIND_ROOT_64, "fsqrt", "d", "0", "")
}

static void time_accesses(cpu_t *cpu, core_timings_t *timings)
{
    CHAIN(cpu->latency[KIND_LOAD], "ldr x8, [x8]")
    INTEGERS(cpu->gap[KIND_LOAD], "ldr \\r, [%1]")
    CHAIN(timings->vector_load, "ldr d1, [x8]; fmov x8, d1")
    VECTORS(cpu->gap[KIND_VECTOR_LOAD], "ldr q\\r, [%1]")
    TIME(cpu->gap[KIND_STORE], 96, REPEAT(24, EACH("64,72,80,88", "str x1, [%1, #\\r]")))
    TIME(cpu->gap[KIND_VECTOR_STORE], 96, REPEAT(24, EACH("64,80,96,112", "str q0, [%1, #\\r]")))
    TIME(cpu->store_line_gap, 96, REPEAT(48, "str x1, [%1, #64]; str x1, [%1, #128]"))
    TIME(cpu->forward[FORWARD_RENAMED], 4, REPEAT(4, "ldr x0, [%1, #64]; add x0, x0, x1; str x0, [%1, #64]"))
    TIME(cpu->forward[FORWARD_INTEGER], 4, REPEAT(4,
         "sub sp, sp, #16; str x0, [sp, #8]; ldr x0, [sp, #8]; add sp, sp, #16"))
    CHAIN(cpu->forward[FORWARD_VECTOR], "str d1, [%1, #64]; ldr d1, [%1, #64]")
    CHAIN(cpu->forward[FORWARD_MISMATCHED], "str w0, [%1, #64]; ldr x0, [%1, #64]")
    TIME(cpu->forwarded_gap, 96, REPEAT(16, "str x1, [%1, #64]\n" EACH(SPARE_REGISTERS, "ldr \\r, [%1, #64]")))
    CHAIN(cpu->pointer_gap, "ldr x0, [%1]; ldr x2, [x0, #8]")
    TIME(cpu->traffic_gap, 120, REPEAT(24,
         "ldr q1, [%1, #16]; ldr q2, [%1, #32]; fmul v1.2d, v1.2d, v0.2d\n"
         "fadd v2.2d, v2.2d, v1.2d; str q2, [%1, #64]"))
    CHAIN(timings->behind_store, SLOW_ZERO "add x3, x2, #128; str x1, [%1, x3]")
    CHAIN(timings->beside_store, SLOW_ZERO "add x3, x2, #128; str x3, [%1, #128]")
}

static void time_jumps(cpu_t *cpu, core_timings_t *timings)
{
    CHAIN(cpu->gap[KIND_BRANCH], "cbz x1, 9b")
    SMALL_LOOPS(timings->small_loop)
    TIME(cpu->taken_gap, 9, REPEAT(8, "b 1f\n.p2align 6\n1:"))
    TIME(cpu->call_gap, 16, REPEAT(8, "bl 2f\n.p2align 4") "b 3f\n.p2align 6\n2: ret\n.p2align 6\n3:")
    TIME(timings->indirect, 1, "eor x2, x2, #64; adr x3, 1f; add x3, x3, x2; br x3\n"
                               ".p2align 6\n1: b 2f\n.p2align 6\nnop\n2:")
}

void kernel_branch_on(const char *bits, long count)
{
    __asm__ volatile(".p2align 6\n1: ldrb w9, [%1], #1; cbz w9, 2f; nop\n2: subs %0, %0, #1; b.ne 1b"
                     : "+r"(count), "+r"(bits) : : "x9", "cc", "memory");
}

#define SWEEP(more) \
    __asm__ volatile(".p2align 6\n1: ldp q0, q1, [%0]; ldp q2, q3, [%0, #32]\n" more \
                     "\nadd %0, %0, #64; cmp %0, %1; b.lo 1b" \
                     : "+r"(start) : "r"(start + bytes) : "v0", "v1", "v2", "v3", "memory", "cc")
#define WRITE_LINE "stp q0, q1, [%0]; stp q2, q3, [%0, #32]"

void kernel_evict(const char *address)
{
    __asm__ volatile("dc civac, %0" : : "r"(address) : "memory");
}

#define FILL(filler) \
    __asm__ volatile("adr x3, 2f; sub x3, x3, %2\n" \
                     "1: ldr w0, [%0]; ldr x0, [%3, x0]; fmov d1, x0; br x3\n" \
                     REPEAT(800, filler) \
                     "2: ldr w2, [%0, #4]; ldr x2, [%3, x2]; add %0, %0, x2; add %0, %0, x0\n" \
                     "add %0, %0, #8; dsb ish; isb; subs %1, %1, #1; b.ne 1b" \
                     : "+r"(offsets), "+r"(pairs) : "r"(4 * fillers), "r"(arena), "r"(scratch) \
                     : "x0", "x1", "x2", "x3", "v1", "v2", "memory", "cc")
#define FILL_ALL "nop"
#define FILL_INTEGER "add x1, %4, #1"
#define FILL_VECTOR "add v2.4s, v3.4s, v4.4s"
#define FILL_LOAD "ldr x1, [%4, #8]"
#define FILL_STORE "str %4, [%4, #72]"
#define WAIT_INTEGER "add x1, x0, #1"
#define WAIT_VECTOR "add v2.4s, v1.4s, v1.4s"

#endif

void kernels_time_core(cpu_t *cpu, core_timings_t *timings)
{
    time_arithmetic(cpu, timings);
    time_accesses(cpu, timings);
    time_jumps(cpu, timings);
}

void kernel_sweep(const char *start, size_t bytes, bool writes)
{
    if (writes)
        SWEEP(WRITE_LINE);
    else
        SWEEP("");
}

void kernel_fill(size_t queue, const char *arena, const uint32_t *offsets, long pairs, long fillers)
{
    switch (queue) {
    case QUEUE_ALL: FILL(FILL_ALL); break;
    case QUEUE_INTEGER: FILL(FILL_INTEGER); break;
    case QUEUE_VECTOR: FILL(FILL_VECTOR); break;
    case QUEUE_LOAD: FILL(FILL_LOAD); break;
    case QUEUE_STORE: FILL(FILL_STORE); break;
    case QUEUES: FILL(WAIT_INTEGER); break;
    default: FILL(WAIT_VECTOR);
    }
}
// clang-format on
