/*
 * Three caches, two TLBs, a prefetcher and a branch predictor.
 *
 * The prefetcher fetches nothing: it only says of a miss whether it could have been foreseen. The
 * core charges such a miss for bandwidth, but not for latency.
 */
#include "analysis/probe/tracer/trace.h"

static uint64_t mix(uint64_t x)
{
    x *= 0x9E3779B97F4A7C15U;
    x = (x ^ x >> 32) * 0xD6E8FEB86659FD93U;
    return x ^ x >> 32;
}

/* ---- Memory ---- */

enum {
    MOST_LINES = 1 << 20,
    TLB_WAYS = 8,
    STREAMS = 32,
    STRIDES = 1024,
    HUGE_RANGES = 16,
    /* An entry is its key, above a dirty bit and the level that the line came from. */
    KEY_SHIFT = 3,
    DIRTY = 4,
    ORIGIN = 3,
};

/* Each set is kept in order of use. */
typedef struct {
    uint64_t *entries;
    uint32_t sets;
    uint32_t ways;
} cache_t;

typedef struct {
    uint64_t last;
    int64_t stride;
    int run;
} pattern_t;

static uint64_t pool[LEVEL_DRAM + 2][MOST_LINES];
static struct {
    cache_t caches[LEVEL_DRAM];
    cache_t tlbs[2];
    int64_t longest_stride;
    pattern_t streams[STREAMS];
    pattern_t strides[STRIDES];
    unsigned streams_begun;
    struct {
        uint64_t start;
        uint64_t bytes;
    } huge[HUGE_RANGES];
    unsigned huge_added;
} memory;

static void cache_empty(const cache_t *cache)
{
    __builtin_memset(cache->entries, 0, sizeof(uint64_t) * cache->sets * cache->ways);
}

static cache_t cache_new(size_t number, uint64_t entries, uint64_t ways)
{
    const uint64_t sets = (entries < MOST_LINES ? entries : MOST_LINES) / ways;
    const cache_t cache = {pool[number], sets ? (uint32_t)sets : 1, (uint32_t)ways};
    cache_empty(&cache);
    return cache;
}

static inline uint64_t *set_of(const cache_t *cache, uint64_t index)
{
    const uint32_t mask = cache->sets - 1;
    const size_t set = cache->sets & mask ? (uint32_t)index % cache->sets : index & mask;
    return cache->entries + set * cache->ways;
}

/* Makes `key` the first of its set. Says whether it was there, and in which way. */
static inline bool touch(const cache_t *cache, uint64_t index, uint64_t key, uint8_t *found)
{
    uint64_t *const set = set_of(cache, index);
    uint64_t carried = key << KEY_SHIFT;
    for (uint32_t way = 0; way < cache->ways; way++) {
        const uint64_t entry = set[way];
        set[way] = carried;
        if (entry >> KEY_SHIFT == key) {
            set[0] = entry;
            *found = (uint8_t)way;
            return true;
        }
        carried = entry;
    }
    return false;
}

void hardware_empty_l3(void)
{
    cache_empty(&memory.caches[LEVEL_L3]);
}

void hardware_set_pages(uint64_t start, uint64_t bytes, bool are_huge)
{
    for (size_t i = 0; i < HUGE_RANGES; i++) {
        if (memory.huge[i].start - start < bytes)
            memory.huge[i].bytes = 0;
    }
    if (are_huge) {
        memory.huge[memory.huge_added % HUGE_RANGES].start = start;
        memory.huge[memory.huge_added++ % HUGE_RANGES].bytes = bytes;
    }
}

static unsigned page_bits(uint64_t address)
{
    for (size_t i = 0; i < memory.huge_added && i < HUGE_RANGES; i++) {
        if (address - memory.huge[i].start < memory.huge[i].bytes)
            return 21;
    }
    return 12;
}

/* Whether misses have been walking through the lines near this one; every other is a stride. */
static fetched_t follows_stream(uint64_t line)
{
    for (pattern_t *stream = memory.streams; stream < memory.streams + STREAMS; stream++) {
        if (line - stream->last + 2 <= 4) {
            stream->run += stream->last != line && stream->run < 2;
            const bool skips = line - stream->last + 1 > 2;
            stream->last = line;
            return stream->run < 2 ? FETCHED_ON_DEMAND
                   : skips         ? FETCHED_BY_STRIDE
                                   : FETCHED_BY_STREAM;
        }
    }
    memory.streams[memory.streams_begun++ % STREAMS] = (pattern_t){.last = line};
    return FETCHED_ON_DEMAND;
}

static inline bool follows_stride(uint64_t pc, uint64_t address)
{
    pattern_t *const pattern = &memory.strides[pc % STRIDES];
    const int64_t stride = (int64_t)(address - pattern->last);
    const int run = stride == pattern->stride ? pattern->run + (pattern->run < 2) : 0;
    *pattern = (pattern_t){address, stride, run};
    return run == 2 && stride <= memory.longest_stride && stride >= -memory.longest_stride;
}

bool hardware_just_used(uint64_t address, bool is_store)
{
    const uint64_t first = *set_of(&memory.caches[LEVEL_L1], address / LINE_BYTES);
    return first >> KEY_SHIFT == address / LINE_BYTES && (!is_store || first & DIRTY);
}

lookup_t hardware_access(uint64_t pc, uint64_t address, unsigned bytes, bool is_store)
{
    lookup_t lookup = {0};
    const unsigned bits = page_bits(address);
    const uint64_t line = (address + bytes - 1) / LINE_BYTES;
    const uint64_t page = address >> bits | (uint64_t)bits << 52;
    /* The kernel's choice of a physical page is as good as random. */
    const uint64_t frame = mix(page);
    uint8_t way = 0;
    if (!touch(&memory.tlbs[0], (uint32_t)page * 0x9E3779B1U >> 20, page, &way))
        lookup.tlb_misses = touch(&memory.tlbs[1], frame, page, &way) ? 1 : 2;

    const bool is_strided = follows_stride(pc, address);
    uint64_t *const entry = set_of(&memory.caches[LEVEL_L1], line);
    if (!touch(&memory.caches[LEVEL_L1], line, line, &lookup.way)) {
        const uint64_t page_lines = ((uint64_t)1 << bits) / LINE_BYTES;
        const uint64_t physical = frame * page_lines + line % page_lines;
        lookup.level = LEVEL_L2;
        while (lookup.level < LEVEL_DRAM &&
               !touch(&memory.caches[lookup.level], physical, line, &lookup.way))
            lookup.level++;
        *entry |= lookup.level;
        lookup.fetched = (uint8_t)follows_stream(line);
        if (lookup.fetched == FETCHED_ON_DEMAND && is_strided)
            lookup.fetched = FETCHED_BY_STRIDE;
    }
    if (is_store && !(*entry & DIRTY)) {
        *entry |= DIRTY;
        lookup.dirtied = *entry & ORIGIN;
    }
    return lookup;
}

/* ---- Branches: a small TAGE for directions, tables by path for targets, a return stack ---- */

enum {
    TABLES = 6,
    TABLE_ENTRIES = 2048,
    BIASES = 8192,
    HISTORY = 256,
    TARGET_TABLES = 4,
    RETURNS = 32,
};

/* How many taken branches each table looks back on; current CPUs remember no others. */
static const unsigned history_lengths[TABLES] = {3, 7, 14, 28, 56, 112};

typedef struct {
    uint16_t tag;
    int16_t counter; /* taken from 0 up */
    int16_t useful;
} guess_t;

typedef struct {
    uint64_t key;
    uint64_t target;
} target_t;

static struct {
    guess_t tables[TABLES][TABLE_ENTRIES];
    int16_t biases[BIASES];
    int16_t trust_in_new;
    target_t targets[TARGET_TABLES][TABLE_ENTRIES];
    uint64_t history[HISTORY];
    uint64_t folded[TABLES];
    unsigned head;
    uint64_t returns[RETURNS];
    unsigned depth;
} predictor;

static uint64_t rotate(uint64_t x, unsigned by)
{
    return x << (by & 63) | x >> (-by & 63);
}

static void remember_taken(uint64_t pc, uint64_t target)
{
    const uint64_t step = predictor.history[++predictor.head % HISTORY] = mix(pc ^ target << 20);
#pragma GCC unroll 6
    for (size_t t = 0; t < TABLES; t++) {
        const uint64_t oldest = predictor.history[(predictor.head - history_lengths[t]) % HISTORY];
        predictor.folded[t] =
            rotate(predictor.folded[t], 1) ^ step ^ rotate(oldest, history_lengths[t]);
    }
}

static void nudge(int16_t *counter, bool up, int low, int high)
{
    *counter = (int16_t)(*counter + (up ? *counter < high : -(*counter > low)));
}

/* The matching entry with the longest history decides, unless it is new and new ones do badly. */
static bool direction_is_wrong(uint64_t pc, bool is_taken)
{
    guess_t *entries[TABLES];
    uint16_t tags[TABLES];
    int16_t *const bias = &predictor.biases[mix(pc) % BIASES];
    int longest = -1;
    bool guess = *bias >= 0;
    bool second = guess;
#pragma GCC unroll 6
    for (int t = 0; t < TABLES; t++) {
        const uint64_t hash = mix(predictor.folded[t] + pc);
        entries[t] = &predictor.tables[t][hash % TABLE_ENTRIES];
        tags[t] = (uint16_t)(hash >> 48);
        if (entries[t]->tag == tags[t]) {
            longest = t;
            second = guess;
            guess = entries[t]->counter >= 0;
        }
    }
    bool answer = guess;
    guess_t *const used = longest < 0 ? NULL : entries[longest];
    if (used && guess != second) {
        if (!used->useful && (used->counter == 0 || used->counter == -1)) {
            answer = predictor.trust_in_new >= 0 ? guess : second;
            nudge(&predictor.trust_in_new, guess == is_taken, -8, 7);
        }
        nudge(&used->useful, guess == is_taken, 0, 3);
    }
    nudge(used ? &used->counter : bias, is_taken, -4, 3);
    for (int t = longest + 1; guess != is_taken && t < TABLES; t++) {
        if (entries[t]->useful == 0) {
            *entries[t] = (guess_t){.tag = tags[t], .counter = is_taken ? 0 : -1};
            break;
        }
        entries[t]->useful--;
    }
    return answer != is_taken;
}

static bool target_is_wrong(uint64_t pc, uint64_t target)
{
    bool is_wrong = true;
    for (size_t t = 0; t < TARGET_TABLES; t++) {
        const uint64_t key = mix(pc + (t ? predictor.folded[t - 1] : 0));
        target_t *const entry = &predictor.targets[t][key % TABLE_ENTRIES];
        const bool is_kept = is_wrong || entry->key == key;
        if (entry->key == key)
            is_wrong = entry->target != target;
        if (is_kept)
            *entry = (target_t){key, target};
    }
    return is_wrong;
}

bool hardware_mispredicts(jump_t jump, bool is_indirect, uint64_t pc, uint64_t following,
                          uint64_t next)
{
    bool is_wrong = false;
    if (jump == JUMP_CONDITIONAL)
        is_wrong = direction_is_wrong(pc, next != following);
    else if (jump == JUMP_RETURN)
        is_wrong = predictor.returns[predictor.depth-- % RETURNS] != next;
    else if (is_indirect)
        is_wrong = target_is_wrong(pc, next);
    if (jump == JUMP_CALL)
        predictor.returns[++predictor.depth % RETURNS] = following;
    if (next != following)
        remember_taken(pc, next);
    return is_wrong;
}

void hardware_reset(const cache_sizes_t *sizes)
{
    __builtin_memset(&memory, 0, sizeof memory);
    __builtin_memset(&predictor, 0, sizeof predictor);
    for (size_t i = 0; i < LEVEL_DRAM; i++)
        memory.caches[i] = cache_new(i, sizes->bytes[i] / LINE_BYTES, sizes->ways[i]);
    for (size_t i = 0; i < 2; i++)
        memory.tlbs[i] = cache_new(LEVEL_DRAM + i, sizes->tlb_entries[i], TLB_WAYS);
    memory.longest_stride = (int64_t)sizes->prefetch_stride;
}
