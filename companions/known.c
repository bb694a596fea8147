/*
 * known: routines whose counts are known beforehand, on which plab tries each hardware event.
 * analysis/measure/tools/proof.c holds those counts. The two CPUs' loops match instruction for
 * instruction.
 */
#include "companions/harness.h"

enum { LINE_BYTES = 64, KIB = 1024 };

/* Knuth's MMIX generator. Its low bits take every value once before any comes again. */
#define MULTIPLIER UINT64_C(6364136223846793005)
#define INCREMENT UINT64_C(1442695040888963407)

/*
 * A turn tosses a coin and takes one of two equal arms. So the counts do not depend on the coin,
 * but an event that includes the work thrown away after a misprediction reads too high.
 *
 * A turn: 19 instructions. 4 loads, 2 stores, 2 conditional branches, 1 jump, 2 scalar and
 * 3 packed 128-bit operations, and 2 moves between vector registers, which are not arithmetic.
 */
// clang-format off
#if defined(__x86_64__)
#define ARM(scalar, packed) \
    "movups (%[data]), %%xmm0\n"   "movups 16(%[data]), %%xmm1\n" \
    "movups 32(%[data]), %%xmm2\n" "movups 48(%[data]), %%xmm3\n" \
    "movaps %%xmm0, %%xmm4\n"      "movaps %%xmm1, %%xmm5\n" \
    "add" scalar " %%xmm1, %%xmm0\n" "mul" scalar " %%xmm2, %%xmm1\n" \
    "add" packed " %%xmm3, %%xmm2\n" "mul" packed " %%xmm4, %%xmm3\n" \
    "add" packed " %%xmm5, %%xmm4\n" \
    "movups %%xmm0, 64(%[data])\n" "movups %%xmm4, 80(%[data])\n" \
    "jmp 3f\n"
#define TURNS(arm) \
    "1: imul %[multiplier], %[coin]\n" "add %[increment], %[coin]\n" "js 2f\n" \
    arm "2:\n" arm \
    "3: dec %[turns]\n" "jnz 1b\n"
#define DOUBLES ARM("sd", "pd")
#define SINGLES ARM("ss", "ps")
#define REGISTERS "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5"
#elif defined(__aarch64__)
#define ARM(scalar, packed) \
    "ldr q0, [%[data]]\n"      "ldr q1, [%[data], 16]\n" \
    "ldr q2, [%[data], 32]\n"  "ldr q3, [%[data], 48]\n" \
    "mov v4.16b, v0.16b\n"     "mov v5.16b, v1.16b\n" \
    "fadd " scalar "0, " scalar "0, " scalar "1\n" "fmul " scalar "1, " scalar "1, " scalar "2\n" \
    "fadd v2" packed ", v2" packed ", v3" packed "\n" \
    "fmul v3" packed ", v3" packed ", v4" packed "\n" \
    "fadd v4" packed ", v4" packed ", v5" packed "\n" \
    "str q0, [%[data], 64]\n"  "str q4, [%[data], 80]\n" \
    "b 3f\n"
#define TURNS(arm) \
    "1: mul %[coin], %[coin], %[multiplier]\n" "adds %[coin], %[coin], %[increment]\n" "b.mi 2f\n" \
    arm "2:\n" arm \
    "3: subs %[turns], %[turns], 1\n" "b.ne 1b\n"
#define DOUBLES ARM("d", ".2d")
#define SINGLES ARM("s", ".4s")
#define REGISTERS "v0", "v1", "v2", "v3", "v4", "v5"
#else
/* Nothing runs, so no event passes, and callgrind counts instead. */
#define TURNS(arm) ""
#define REGISTERS "memory"
#endif

#define RUN_TURNS(arm, problem) \
    do { \
        uint64_t turns = (problem)->repeats ? (problem)->repeats : 1; \
        uint64_t coin = 1; \
        __asm__ volatile(TURNS(arm) \
                         : [turns] "+&r"(turns), [coin] "+&r"(coin) \
                         : [data] "r"((problem)->data), [multiplier] "r"(MULTIPLIER), \
                           [increment] "r"(INCREMENT) \
                         : "cc", "memory", REGISTERS); \
    } while (0)
// clang-format on

static void doubles(problem_t *problem)
{
    RUN_TURNS(DOUBLES, problem);
}

static void singles(problem_t *problem)
{
    RUN_TURNS(SINGLES, problem);
}

/* Of the largest power of two of lines that fits. */
static size_t line_mask(const problem_t *problem)
{
    size_t lines = 1;
    while (2 * lines * LINE_BYTES <= problem->size * KIB)
        lines *= 2;
    return lines - 1;
}

/* One load a turn, from each line in an order that no prefetcher can guess. */
static void loads(problem_t *problem)
{
    const volatile char *const data = problem->data;
    const size_t mask = line_mask(problem);
    uint64_t line = 0;
    for (size_t turns = problem->repeats; turns > 0; turns--) {
        line = line * MULTIPLIER + INCREMENT;
        (void)data[(line & mask) * LINE_BYTES];
    }
}

static void stores(problem_t *problem)
{
    volatile char *const data = problem->data;
    const size_t mask = line_mask(problem);
    uint64_t line = 0;
    for (size_t turns = problem->repeats; turns > 0; turns--) {
        line = line * MULTIPLIER + INCREMENT;
        data[(line & mask) * LINE_BYTES] = 1;
    }
}

/* One load a turn, from each line in order: the prefetchers do the fetching. */
static void stream(problem_t *problem)
{
    const volatile char *const data = problem->data;
    const size_t mask = line_mask(problem);
    const size_t turns = problem->repeats;
    for (size_t line = 0; line < turns; line++)
        (void)data[(line & mask) * LINE_BYTES];
}

/* Bytes that are an ordinary number in either precision. They also give each page a frame. */
static void fill(problem_t *problem)
{
    memset(problem->data, 0x3f, problem->size * KIB);
}

int main(int argc, char **argv)
{
    static const variant_t variants[] = {
        {"doubles", doubles, fill}, {"singles", singles, fill}, {"loads", loads, fill},
        {"stores", stores, fill},   {"stream", stream, fill},   {0},
    };
    static const program_t program = {
        .arguments = "Does COUNT turns of known work in SIZE KiB.",
        .variants = variants,
        .size_limit = 1 << 20,
        .wants_huge_pages = true, /* or the page walks would be counted as misses too */
        .element_bytes = KIB,
    };
    return harness_main(&program, argc, argv);
}
