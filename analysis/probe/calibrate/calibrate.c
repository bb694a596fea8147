/*
 * Measures this CPU by timing, for the cycle model, and prints JSON. Plain C on libc.
 *
 *     calibrate [ROUNDS]    a cpu_t, and the cycles of the loops of the model's proof
 *     calibrate proof       only runs those loops, for the tracer
 *     calibrate ladder      latency and bandwidth against size
 */
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#include "analysis/probe/calibrate/cpu.h"

enum {
    KIB = 1024,
    MIB = 1024 * KIB,
    OFFSETS = 1 << 15,
    MOST_ROUNDS = 5,
};

static cpu_t cpu;
static double timer_s = INFINITY; /* what reading the CPU time costs */
static char *arena;               /* all zeros, in small pages, and far larger than L3 */
static size_t arena_bytes;
static uint32_t offsets[OFFSETS];

double now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

double keep_least(double *least, double start_s, double units)
{
    const double cycles = fmax(now_s() - start_s - timer_s, 1e-9) * cpu.clock_hz / units;
    *least = *least == 0.0 ? cycles : fmin(*least, cycles);
    return cycles;
}

/* Declares `cycles`: the least that `work` took, for each of its units. `try` counts from 0. */
#define LEAST(cycles, tries, units, work)                                                          \
    double cycles = 0.0;                                                                           \
    for (size_t try = 0; try < (tries); try++) {                                                   \
        const double start_s = now_s();                                                            \
        work;                                                                                      \
        keep_least(&(cycles), start_s, (double)(units));                                           \
    }

static size_t draw(size_t limit)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (state >> 32) * limit >> 32;
}

/* ---- The core ---- */

static void time_timer(void)
{
    for (int try = 0; try < 20; try++) {
        const double start_s = now_s();
        timer_s = fmin(timer_s, now_s() - start_s);
    }
}

static void time_clock(void)
{
    cpu.clock_hz = 1.0;
    time_timer();
    LEAST(cycle_s, 10, 200000, kernel_add_chain(2000))
    cpu.clock_hz = 1.0 / cycle_s;
}

/* From a branch's result to the start of the right path. Half of the random bits are missed. */
static void time_misprediction(void)
{
    static char bits[20000];
    LEAST(easy, 2, sizeof bits, kernel_branch_on(arena, sizeof bits))
    for (size_t i = 0; i < sizeof bits; i++)
        bits[i] = (char)draw(2);
    LEAST(hard, 1, sizeof bits, kernel_branch_on(bits, sizeof bits))
    const double cost = fmax(1.0, 2.0 * hard - easy - cpu.latency[KIND_LOAD] - 1.0);
    cpu.misprediction = cpu.misprediction == 0.0 ? cost : fmin(cpu.misprediction, cost);
}

static void finish_core(const core_timings_t *timings)
{
    cpu.fetch_width = 4;
    for (size_t i = 0; i < 4 && timings->small_loop[i] < 1.85; i++)
        cpu.fetch_width += 2;
    cpu.indirect_gap = fmax(cpu.taken_gap, timings->indirect - 1.5 * cpu.taken_gap);
    cpu.latency[KIND_BRANCH] = 1;
    cpu.latency[KIND_ATOMIC] = cpu.gap[KIND_ATOMIC];
    cpu.latency[KIND_CROSS] = timings->round_trip / 2;
    cpu.latency[KIND_VECTOR_LOAD] = fmax(1.0, timings->vector_load - cpu.latency[KIND_CROSS]);
    cpu.forward[FORWARD_RENAMED] = fmax(0.0, cpu.forward[FORWARD_RENAMED] - 1);
    /* Those two kernels also have a store for six loads, and a plain load for each. */
    cpu.forwarded_gap = fmax(0.0, cpu.forwarded_gap - cpu.gap[KIND_LOAD] / 6);
    cpu.pointer_gap = fmax(0.0, cpu.pointer_gap - cpu.gap[KIND_LOAD]);
    cpu.loads_pass_stores = timings->behind_store < 2 * timings->beside_store;
}

/* ---- Memory ---- */

/* A step of a page also moves on by some lines, so as to use every set. */
static uint32_t line_offset(size_t index, size_t step)
{
    return (uint32_t)(index * step +
                      (step == PAGE_BYTES ? (index ^ index >> 6) % 64 * LINE_BYTES : 0));
}

static void pick_lines(size_t count, size_t step)
{
    for (size_t i = 0; i < OFFSETS; i++)
        offsets[i] = line_offset(draw(count), step);
}

static long peek(const char *address)
{
    return *(const volatile long *)(const void *)address;
}

/* Every value is 0. In a chain it is added to the next address. */
static void visit(const uint32_t *at, size_t loads, bool is_chain)
{
    long zero = 0;
    for (size_t i = 0; is_chain && i < loads; i++) {
        const char *line = arena + at[i];
        __asm__("" : "+r"(line)); /* or the compiler could put the add into the chain */
        zero = peek(line + zero);
    }
    for (size_t i = 0; !is_chain && i < loads; i++)
        peek(arena + at[i]);
}

/* A load of one of `count` lines, `step` bytes apart. */
static double random_cycles(double count, size_t step, bool is_chain)
{
    enum { LOADS = 4096 };
    const size_t lines = (size_t)count;
    pick_lines(lines, step);
    /* In order first: 3N random loads would leave 5% of N lines cold. */
    for (size_t i = 0; lines * step < arena_bytes && i < 3 * lines; i++)
        peek(arena + line_offset(i < 2 * lines ? i % lines : draw(lines), step));
    LEAST(cycles, 6, LOADS, visit(offsets + try * LOADS, LOADS, is_chain))
    return cycles;
}

static double sweep_cycles(size_t bytes, bool writes)
{
    const size_t passes = 1 + (size_t)2 * MIB / bytes;
    LEAST(cycles, bytes < arena_bytes ? 4U : 1U, (double)(passes * bytes) / LINE_BYTES,
          for (size_t i = 0; i < passes; i++) kernel_sweep(arena, bytes, writes))
    return cycles;
}

typedef enum {
    READS,
    WRITES,
    UPDATES,
} touch_t;

static void walk_columns(size_t rows, size_t row_bytes, size_t passes, touch_t touch)
{
    for (size_t pass = 0; pass < passes; pass++) {
        for (size_t column = 0; column < row_bytes; column += LINE_BYTES) {
            volatile long *const top = (volatile long *)(void *)(arena + column);
            const size_t step = row_bytes / sizeof *top;
            for (size_t row = 0; touch == READS && row < rows; row++)
                (void)top[row * step];
            for (size_t row = 0; touch == WRITES && row < rows; row++)
                top[row * step] = 0;
            for (size_t row = 0; touch == UPDATES && row < rows; row++)
                top[row * step] *= 2;
        }
    }
}

/* Independent accesses down the columns of a matrix. */
static double column_cycles(size_t bytes, size_t row_bytes, touch_t touch)
{
    const size_t rows = bytes / row_bytes;
    const size_t passes = 1 + MIB / bytes;
    LEAST(cycles, bytes < arena_bytes ? 4U : 1U, (double)(passes * rows * row_bytes) / LINE_BYTES,
          walk_columns(rows, row_bytes, passes, touch))
    return cycles;
}

/* Random accesses to N things miss a store of C of them 1 - C/N of the time, whatever it evicts. */
static double missed(double capacity, double size)
{
    return fmax(0.0, 1.0 - capacity / size);
}

static double tlb_cycles(double pages)
{
    return random_cycles(pages, PAGE_BYTES, true) - random_cycles(pages, LINE_BYTES, true);
}

static void time_tlb(void)
{
    const double at_256 = tlb_cycles(256);
    cpu.tlb_latency[0] = fmax(1, 2 * tlb_cycles(512) - at_256);
    cpu.tlb_entries[0] = exp2(round(log2(fmax(32, 256 * (1 - at_256 / cpu.tlb_latency[0])))));
    const double at_8k = fmax(1, tlb_cycles(8192) - cpu.tlb_latency[0]);
    const double walk = fmax(10, 2 * at_8k - (tlb_cycles(4096) - cpu.tlb_latency[0]));
    cpu.tlb_entries[1] = 512;
    while (cpu.tlb_entries[1] < 4096 &&
           tlb_cycles(2 * cpu.tlb_entries[1]) < cpu.tlb_latency[0] + walk / 4)
        cpu.tlb_entries[1] *= 2;
    const double walked = missed(cpu.tlb_entries[1], 8192);
    cpu.tlb_latency[1] = cpu.tlb_latency[0] + at_8k / walked;
    cpu.walk_gap = random_cycles(8192, PAGE_BYTES, false) / walked;
}

static double latency_without_tlb(double bytes)
{
    const double first = missed(cpu.tlb_entries[0], bytes / PAGE_BYTES);
    const double second = missed(cpu.tlb_entries[1], bytes / PAGE_BYTES);
    return random_cycles(bytes / LINE_BYTES, LINE_BYTES, true) -
           (first - second) * cpu.tlb_latency[0] - second * cpu.tlb_latency[1];
}

static void time_caches(void)
{
    const double *const bytes = cpu.cache_bytes;
    const double sizes[LEVELS] = {
        0, fmax(bytes[LEVEL_L2] / 4, 2 * bytes[LEVEL_L1]),
        fmin(4 * bytes[LEVEL_L2], (bytes[LEVEL_L2] + bytes[LEVEL_L3]) / 2), (double)arena_bytes};
    double *const latency = cpu.miss_latency;
    latency[LEVEL_L1] = cpu.latency[KIND_LOAD];
    for (size_t level = LEVEL_L2; level < LEVELS; level++) {
        const size_t size = (size_t)sizes[level];
        const double share =
            level == LEVEL_DRAM ? 1 : fmax(0.3, missed(bytes[level - 1], sizes[level]));
        const double mean = latency_without_tlb(sizes[level]);
        latency[level] =
            fmax(latency[level - 1], (mean - (1 - share) * latency[level - 1]) / share);
        cpu.misses_at_once[level] =
            latency[level] * share / random_cycles(sizes[level] / LINE_BYTES, LINE_BYTES, false);
        cpu.read_gap[level] = sweep_cycles(size, false);
        cpu.write_gap[level] = fmax(0, sweep_cycles(size, true) - cpu.read_gap[level]);
        cpu.stride_gap[level] = column_cycles(size, (size_t)9 * LINE_BYTES, READS);
    }
    const size_t crowded = (size_t)fmin(8 * bytes[LEVEL_L1], bytes[LEVEL_L2] / 2);
    cpu.set_gap[LEVEL_L1] = column_cycles((size_t)(2 * bytes[LEVEL_L1]), PAGE_BYTES, READS);
    cpu.set_gap[LEVEL_L2] = column_cycles(crowded, PAGE_BYTES, READS);
    for (touch_t touch = WRITES; touch <= UPDATES; touch++)
        cpu.set_write_gap[touch - WRITES] =
            fmax(0, column_cycles(crowded, PAGE_BYTES, touch) - cpu.set_gap[LEVEL_L2]);
    cpu.set_gap[LEVEL_L3] = cpu.set_gap[LEVEL_DRAM] =
        column_cycles((size_t)sizes[LEVEL_L3], PAGE_BYTES, READS);

    /* Other tenants use L3 too. Its size for us is where a quarter of random loads go to DRAM. */
    const double quarter = latency[LEVEL_L3] + (latency[LEVEL_DRAM] - latency[LEVEL_L3]) / 4;
    double size = sizes[LEVEL_L3];
    while (size * M_SQRT2 < fmin(1.01 * bytes[LEVEL_L3], 64.0 * MIB) &&
           latency_without_tlb(size * M_SQRT2) < quarter)
        size *= M_SQRT2;
    cpu.cache_bytes[LEVEL_L3] = size;
}

/* The longest stride at which a chain of loads is much faster than one at random. */
static void time_prefetcher(void)
{
    enum { LOADS = 1500 };
    for (size_t stride = 128; stride <= (size_t)64 * KIB; stride *= 2) {
        for (size_t i = 0; i < (size_t)2 * LOADS; i++) {
            offsets[i] = (uint32_t)((i * (stride + LINE_BYTES) + stride * 509) % arena_bytes);
            kernel_evict(arena + offsets[i]);
        }
        LEAST(cycles, 2, LOADS, visit(offsets + try * LOADS, LOADS, true))
        if (cycles > cpu.miss_latency[LEVEL_DRAM] / 2)
            break;
        cpu.prefetch_stride = 1.5 * (double)stride;
    }
}

static double filled_cycles(size_t queue, long fillers)
{
    enum { PAIRS = 300 };
    for (size_t i = 0; i < (size_t)6 * PAIRS; i++)
        offsets[i] = line_offset(draw(arena_bytes / LINE_BYTES), LINE_BYTES);
    LEAST(cycles, 3, PAIRS, kernel_fill(queue, arena, offsets + try * 2 * PAIRS, PAIRS, fillers))
    return cycles;
}

/* A queue's length is the number of fillers at which two misses stop overlapping. */
static void time_queues(void)
{
    static const kind_t kinds[QUEUES + 2] = {KIND_NOP,   KIND_ALU, KIND_VECTOR_ALU, KIND_LOAD,
                                             KIND_STORE, KIND_ALU, KIND_VECTOR_ALU};
    for (size_t queue = 0; queue < QUEUES + 2; queue++) {
        const double gap = fmax(cpu.gap[kinds[queue]], 1 / cpu.width);
        const double apart = filled_cycles(queue, 8) + cpu.miss_latency[LEVEL_DRAM] / 2;
        long low = 8;
        long high = MOST_FILLERS;
        while (high - low > 4) {
            const long middle = lround(sqrt((double)(low * high)));
            *(filled_cycles(queue, middle) - (double)middle * gap / 2 < apart ? &low : &high) =
                middle;
        }
        *(queue < QUEUES ? &cpu.window[queue] : &cpu.scheduler[queue - QUEUES]) = (double)high;
    }
}

/* ---- Loops with a known limit, unlike any that were timed above ---- */

enum {
    PROOF_TURNS = 1 << 18,
    PROOF_LINES = 2048, /* more than any L1 holds, and less than any L2 */
};
static uint32_t ring[PROOF_LINES][LINE_BYTES / sizeof(uint32_t)];
static unsigned char noise[PROOF_TURNS];
static volatile double sink;

__attribute__((noinline)) static void proves_memory(void)
{
    uint32_t at = 0;
    for (int i = 0; i < PROOF_TURNS; i++)
        at = ring[at][0];
    sink = at;
}

__attribute__((noinline)) static void proves_branches(void)
{
    for (int i = 0; i < PROOF_TURNS; i++) {
        if (noise[i] < 100)
            sink = 1.0;
    }
}

__attribute__((noinline)) static void proves_dependencies(void)
{
    double x = sink;
    for (int i = 0; i < PROOF_TURNS; i++)
        x = 2.0 / (x + noise[i] + 1.0);
    sink = x;
}

__attribute__((noinline)) static void proves_instructions(void)
{
    for (unsigned i = 0; i < PROOF_TURNS; i++) {
        const unsigned x = noise[i % PAGE_BYTES] + i;
        ring[0][1 + i % 8] = (x * 5 ^ (x + 77) >> 3) + ((x | 9) - (x & i));
    }
}

/* In the order of the limits. */
static void (*const proofs[])(void) = {proves_memory, proves_branches, proves_dependencies,
                                       proves_instructions};
enum { PROOFS = sizeof proofs / sizeof *proofs };

static void prepare_proofs(void)
{
    for (uint32_t i = 1; i < PROOF_LINES; i++) { /* Sattolo's shuffle, which leaves one cycle */
        const size_t other = draw(i);
        ring[i][0] = ring[other][0];
        ring[other][0] = i;
    }
    for (size_t i = 0; i < PROOF_TURNS; i++)
        noise[i] = (unsigned char)draw(256);
}

/* ---- The whole ---- */

static bool read_line(const char *path, char line[static 128])
{
    FILE *const file = fopen(path, "re");
    const bool is_read = file && fgets(line, 128, file);
    if (file)
        fclose(file);
    return is_read;
}

static double cache_fact(int index, const char *name)
{
    char path[128];
    char line[128];
    snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu%d/cache/index%d/%s", sched_getcpu(),
             index, name);
    return read_line(path, line) ? strtod(line, NULL) : 0.0;
}

/* Index 1 is the instruction cache. Without an L3, the model's is one that adds nothing. */
static const char *describe(cpu_t *described)
{
    for (int level = LEVEL_L1; level < LEVEL_DRAM; level++) {
        const int index = level == LEVEL_L3 && cache_fact(3, "size") > 0 ? 3 : level ? 2 : 0;
        const double ways = cache_fact(index, "ways_of_associativity");
        described->cache_bytes[level] = KIB * cache_fact(index, "size");
        described->cache_ways[level] = ways > 0 ? fmin(ways, 32) : 8;
        if (described->cache_bytes[level] == 0.0)
            return "the sizes of its caches in /sys/devices/system/cpu";
    }
    char line[128];
    if (read_line("/sys/kernel/mm/transparent_hugepage/enabled", line))
        described->huge_pages = strstr(line, "[always]") ? 2 : strstr(line, "[madvise]") ? 1 : 0;
    return kernels_lack(described);
}

/* The core is timed between the other steps, so that one busy moment cannot spoil it. */
static void time_round(double proof_cycles[PROOFS])
{
    void (*const steps[])(void) = {time_clock, time_tlb, time_caches, time_prefetcher, time_queues};
    static core_timings_t timings; /* the least of all rounds so far */
    for (size_t i = 0; i < sizeof steps / sizeof *steps; i++) {
        steps[i]();
        time_timer();
        kernels_time_core(&cpu, &timings);
        time_misprediction();
        cpu.width = 1 / timings.slot;
    }
    finish_core(&timings);
    for (size_t i = 0; i < (size_t)2 * PROOFS; i++) {
        const double start_s = now_s();
        proofs[i / 2]();
        keep_least(&proof_cycles[i / 2], start_s, PROOF_TURNS);
    }
}

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* A search for a knee can go wrong either way, so each number is a median and not a minimum. */
static void print_calibration(const cpu_t *described, size_t rounds)
{
    static const cpu_field_t fields[] = {CPU_FIELDS};
    static double values[sizeof cpu / (sizeof(double))][MOST_ROUNDS];
    double proof_cycles[PROOFS] = {0};
    for (size_t round = 0; round < rounds; round++) {
        cpu = *described;
        time_round(proof_cycles);
        for (size_t i = 0; i < sizeof values / sizeof *values; i++)
            values[i][round] = ((const double *)&cpu)[i];
    }
    printf("{");
    for (const cpu_field_t *f = fields; f < fields + sizeof fields / sizeof *fields; f++) {
        printf("\"%s\": [", f->name);
        for (size_t i = 0; i < f->count; i++) {
            qsort(values[f->first + i], rounds, sizeof(double), by_value);
            const double median = values[f->first + i][rounds / 2];
            printf(median < 1000 ? "%s%.4g" : "%s%.0f", i ? ", " : "", median);
        }
        printf("],\n");
    }
    printf("\"proof_cycles\": [%.4g, %.4g, %.4g, %.4g]}\n", proof_cycles[0], proof_cycles[1],
           proof_cycles[2], proof_cycles[3]);
}

/* Rows of bytes, nanoseconds a dependent load, and gigabytes a second read in order. */
static void print_ladder(void)
{
    time_clock();
    const double cycle_ns = 1e9 / cpu.clock_hz;
    for (size_t step = 0, bytes = PAGE_BYTES; bytes <= arena_bytes; step++) {
        printf("%s[%zu, %.4g, %.4g]", step ? ",\n" : "[", bytes,
               random_cycles((double)bytes / LINE_BYTES, LINE_BYTES, true) * cycle_ns,
               LINE_BYTES / (sweep_cycles(bytes, false) * cycle_ns));
        bytes = step % 2 ? bytes / 3 * 4 : bytes / 2 * 3;
    }
    printf("]\n");
}

int main(int argc, char **argv)
{
    const char *const mode = argc > 1 ? argv[1] : "5";
    prepare_proofs();
    if (strcmp(mode, "proof") == 0) {
        for (size_t i = 0; i < PROOFS; i++)
            proofs[i]();
        return 0;
    }
    cpu_t described = {0};
    const char *lack = describe(&described);
    arena_bytes = described.cache_bytes[LEVEL_L3] > 40.0 * MIB ? 256 * MIB : 128 * MIB;
    arena = mmap(NULL, arena_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (lack || arena == MAP_FAILED) {
        fprintf(stderr, "this machine lacks %s\n", lack ? lack : "the memory to calibrate in");
        return 1;
    }
    madvise(arena, arena_bytes, MADV_NOHUGEPAGE);
    memset(arena, 0, arena_bytes); /* or every page would be the kernel's one page of zeros */
    if (strcmp(mode, "ladder") == 0)
        print_ladder();
    else
        print_calibration(&described, (size_t)fmin(fmax(strtod(mode, NULL), 1), MOST_ROUNDS));
    return 0;
}
