/*
 * An out-of-order core, in one pass. Each instruction in turn is given the times at which it is
 * dispatched, issued, done and retired. All times are in cycles.
 */

#include "analysis/cycles/model.h"

/* Beside a unit for each kind of instruction. */
enum {
    UNIT_ANY_INTEGER = KINDS,
    UNIT_ANY_VECTOR,
    UNIT_ANY_FLOAT,
    UNIT_VECTOR_TRAFFIC,
    UNIT_ANY_MEMORY,
    UNIT_L3_MISS,
    UNIT_DRAM_MISS,
    UNIT_PAGE_WALK,
    UNITS,
};

enum {
    CALENDAR_CYCLES = 1 << 13,
    COARSE_CYCLES = 16, /* a step of the calendar of what is held for long */
    DEEPEST_QUEUE = 1024,
    REMEMBERED_STORES = 2048,
    REMEMBERED_LINES = 1024,
    L1_SETS = 64,
    FETCH_AHEAD_CYCLES = 4,
    FRESH_FRAME_INSTRUCTIONS = 64,
};

static const double nearly_full = 0.97;

typedef struct {
    int64_t cycle;
    double used;
} slot_t;

typedef struct {
    double time;
    int producer; /* an event's index + 1 */
    bool is_loaded;
} ready_t;

typedef struct {
    memory_use_t use;
    bool is_vector;
    ready_t data;
    double committed;
} store_t;

typedef struct {
    uint64_t line;
    double arrives;
    double number; /* among the fills of its set */
} fill_t;

/* When the instructions in a scheduler will leave it: a ring, the earliest first. */
typedef struct {
    double leaves[DEEPEST_QUEUE];
    size_t first;
    size_t end;
} scheduler_t;

/* Cycles in which the last claim of these units found no room. Units only fill, so none will. */
typedef struct {
    int64_t from;
    int64_t to;
    int second_unit;
    size_t units;
} crowded_t;

typedef struct {
    double dispatched;
    double fetched_at;
    int fetched; /* in that cycle */
    int since_call;
    double retired;
    double committed;
    double store_addresses_known;
    uint64_t stored_line;
    ready_t registers[REGISTERS];
    double bus[LEVELS];
    double sets[L1_SETS];
    double set_fills[L1_SETS];
    double freed[QUEUES][DEEPEST_QUEUE];
    unsigned entered[QUEUES];
    scheduler_t schedulers[2];
    store_t stores[REMEMBERED_STORES];
    fill_t fills[REMEMBERED_LINES];
    crowded_t crowded[UNITS]; /* by the first unit */
} state_t;

struct core {
    cpu_t calibrated;
    cpu_t cpu; /* for this replay */
    unsigned without;
    double side_gap[2]; /* of any integer instruction, and of any on the vector side */
    double access_gap;  /* of any load or store */
    double slot_gap;    /* of dispatching any instruction */
    unsigned window[QUEUES];
    int64_t epoch; /* each replay starts after the last one, so the calendar is never cleared */
    /* The rows are padded, or one cycle of every unit would fall into one set of our own L1. */
    slot_t calendar[UNITS][CALENDAR_CYCLES + 12];
    state_t now;
};

static inline double later(double a, double b)
{
    return a > b ? a : b;
}

static inline double chained(const core_t *core, double latency)
{
    return core->without & WITHOUT_CHAINS ? 0.0 : latency;
}

static inline double *used(core_t *core, int unit, int64_t cycle)
{
    slot_t *const slot = &core->calendar[unit][(uint64_t)cycle % CALENDAR_CYCLES];
    if (slot->cycle != cycle + core->epoch)
        *slot = (slot_t){cycle + core->epoch, 0.0};
    return &slot->used;
}

/* So much of a unit's time. Four adders are one unit, and an add takes a quarter of its cycle. */
typedef struct {
    int unit;
    double cycles;
} claim_t;

static inline bool have_room(core_t *core, int64_t cycle, const claim_t *claims, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (*used(core, claims[i].unit, cycle) > nearly_full)
            return false;
    }
    return true;
}

/* The first time from `ready` at which all the units have room. What does not fit runs over. */
static inline double claim(core_t *core, double ready, const claim_t *claims, size_t count)
{
    if (core->without & WITHOUT_THROUGHPUT)
        return ready;
    int64_t cycle = (int64_t)ready;
    crowded_t *const crowded = &core->now.crowded[claims[0].unit];
    if (cycle < crowded->from || cycle > crowded->to || crowded->second_unit != claims[1].unit ||
        crowded->units != count)
        *crowded = (crowded_t){cycle, cycle, claims[1].unit, count};
    cycle = crowded->to;
    while (!have_room(core, cycle, claims, count))
        cycle++;
    crowded->to = cycle;
    for (size_t i = 0; i < count; i++) {
        double left = claims[i].cycles;
        for (int64_t next = cycle; left > 0.0; next++) {
            double *const share = used(core, claims[i].unit, next);
            left -= 1.0 - *share;
            *share = left > 0.0 ? 1.0 : 1.0 + left;
        }
    }
    return later(ready, (double)cycle);
}

/* Fused multiply-adds take the multipliers, and there is one divider for floating point. */
static inline double issue(core_t *core, kind_t kind, bool is_vector, double ready)
{
    const cpu_t *const cpu = &core->cpu;
    const bool divides = kind >= KIND_FLOAT_DIVIDE_32 && kind <= KIND_ROOT_64;
    const claim_t claims[] = {
        {divides            ? KIND_ROOT_64
         : kind == KIND_FMA ? KIND_FLOAT_MULTIPLY
                            : (int)kind,
         cpu->gap[kind]},
        {is_vector ? UNIT_ANY_VECTOR : UNIT_ANY_INTEGER, core->side_gap[is_vector]},
        {UNIT_ANY_FLOAT, cpu->float_gap},
        {UNIT_VECTOR_TRAFFIC, cpu->traffic_gap},
    };
    return claim(core, ready, claims, kind >= KIND_FLOAT_ADD && kind <= KIND_FMA ? 4 : 2);
}

/* One of several things that are held for long, such as a miss's buffer. */
static double hold(core_t *core, int unit, double at_once, double ready, double duration)
{
    int64_t step = (int64_t)(ready / COARSE_CYCLES);
    while (*used(core, unit, step) + 0.5 > later(at_once, 1.0))
        step++;
    for (int i = 0; i < duration / COARSE_CYCLES - 0.5; i++)
        ++*used(core, unit, step + i);
    return later(ready, (double)step * COARSE_CYCLES);
}

/* ---- Memory ---- */

/* Prefetches and write-backs may run ahead of the core by about one miss. */
static double cross_bus(core_t *core, size_t level, double gap)
{
    double *const bus = &core->now.bus[level];
    return *bus = later(*bus, core->now.dispatched - core->cpu.miss_latency[level]) + gap;
}

/* One set of L1 takes in lines more slowly than the whole cache. */
static double occupy_set(core_t *core, const memory_use_t *use, double gap)
{
    double *const set = &core->now.sets[use->address / LINE_BYTES % L1_SETS];
    return *set = later(*set, core->now.dispatched - gap) + gap;
}

/* It is the slower, the more lines take turns in it. That was timed for 2 and 8 times its ways. */
static double set_gap(const cpu_t *cpu, size_t level, double lines)
{
    const double crowding = lines / cpu->cache_ways[LEVEL_L1];
    const double few = cpu->set_gap[LEVEL_L1];
    return crowding < 2 ? few * crowding / 2
                        : few + (cpu->set_gap[level] - few) * fmin((crowding - 2) / 6, 1);
}

static double translate(core_t *core, const lookup_t *lookup, double time)
{
    if (!lookup->tlb_misses || core->without & WITHOUT_TLB)
        return time;
    const double latency = core->cpu.tlb_latency[lookup->tlb_misses - 1];
    if (lookup->tlb_misses == 2)
        time = hold(core, UNIT_PAGE_WALK, latency / core->cpu.walk_gap, time, latency);
    return time + (lookup->fetched == FETCHED_ON_DEMAND ? latency : 0.0);
}

/* When its line is in L1, for an access that starts at `time`. */
static double fetch_line(core_t *core, const memory_use_t *use, double time)
{
    const cpu_t *const cpu = &core->cpu;
    const lookup_t *const lookup = &use->lookup;
    const size_t level = lookup->level;
    if (core->without & WITHOUT_MEMORY)
        return time;
    time = translate(core, lookup, time);
    if (lookup->dirtied)
        cross_bus(core, lookup->dirtied, cpu->write_gap[lookup->dirtied]);
    const uint64_t line = (use->address + use->bytes - 1) / LINE_BYTES;
    fill_t *const last = &core->now.fills[(line * 0x9E3779B97F4A7C15U >> 40) % REMEMBERED_LINES];
    if (level == LEVEL_L1)
        return last->line == line ? later(time, last->arrives) : time;

    if (lookup->fetched == FETCHED_ON_DEMAND && level >= LEVEL_L3)
        time = hold(core, level == LEVEL_L3 ? UNIT_L3_MISS : UNIT_DRAM_MISS,
                    cpu->misses_at_once[level], time, cpu->miss_latency[level]);
    if (lookup->fetched == FETCHED_ON_DEMAND)
        time += cpu->miss_latency[level] - cpu->miss_latency[LEVEL_L1];
    const double number = ++core->now.set_fills[line % L1_SETS];
    const double lines = last->line == line ? number - last->number : INFINITY;
    time = later(time, occupy_set(core, use, set_gap(cpu, level, lines)));
    const double *const gaps =
        lookup->fetched == FETCHED_BY_STRIDE ? cpu->stride_gap : cpu->read_gap;
    *last = (fill_t){line, later(time, cross_bus(core, level, gaps[level])), number};
    return last->arrives;
}

static inline store_t *store_at(core_t *core, uint64_t address)
{
    return &core->now.stores[(address >> 2 ^ address >> 13) % REMEMBERED_STORES];
}

/* An access that straddles two lines is two. */
static double start_access(core_t *core, const event_t *event, const memory_use_t *use, kind_t kind,
                           double gap, double ready)
{
    const double parts = use->address % LINE_BYTES + use->bytes > LINE_BYTES ? 2.0 : 1.0;
    const claim_t claims[] = {{(int)kind, parts * core->cpu.gap[kind]},
                              {UNIT_ANY_MEMORY, parts * later(gap, core->access_gap)},
                              {UNIT_VECTOR_TRAFFIC, core->cpu.traffic_gap}};
    return claim(core, ready, claims, event->site->operation.kind == KIND_VECTOR_MOVE ? 3 : 2);
}

static ready_t run_load(core_t *core, const event_t *event, ready_t pointers)
{
    const cpu_t *const cpu = &core->cpu;
    const memory_use_t *const use = &event->load;
    const bool is_vector = event->site->operation.is_vector;
    const kind_t kind = is_vector ? KIND_VECTOR_LOAD : KIND_LOAD;
    if (cpu->loads_pass_stores == 0.0)
        pointers.time = later(pointers.time, chained(core, core->now.store_addresses_known));
    const store_t *const from = store_at(core, use->address);
    const bool is_forwarded =
        use->address - from->use.address < from->use.bytes && from->committed >= pointers.time;
    const double gap = is_forwarded         ? cpu->forwarded_gap
                       : pointers.is_loaded ? cpu->pointer_gap
                                            : 0.0;
    const double start = start_access(core, event, use, kind, gap, pointers.time);
    const ready_t loaded = {fetch_line(core, use, start) + chained(core, cpu->latency[kind]),
                            pointers.producer, true};
    if (!is_forwarded)
        return loaded;

    /* No CPU renames a byte, nor a place in a frame that has only just been made. */
    const bool is_renamed = use->bytes >= 4 && core->now.since_call > FRESH_FRAME_INSTRUCTIONS;
    const forward_t way = use->address + use->bytes > from->use.address + from->use.bytes
                              ? FORWARD_MISMATCHED
                          : is_vector || from->is_vector ? FORWARD_VECTOR
                          : is_renamed                   ? FORWARD_RENAMED
                                                         : FORWARD_INTEGER;
    const ready_t forwarded = {from->data.time + chained(core, cpu->forward[way]),
                               from->data.producer, true};
    const bool skips_load = cpu->forward[way] < cpu->latency[KIND_LOAD] - 1;
    return skips_load || forwarded.time > loaded.time ? forwarded : loaded;
}

/* Stores reach L1 in order, after they retire. */
static void run_store(core_t *core, const event_t *event, double pointers, ready_t data)
{
    state_t *const now = &core->now;
    const memory_use_t *const use = &event->store;
    const bool is_vector = event->site->operation.is_vector;
    const double start =
        start_access(core, event, use, is_vector ? KIND_VECTOR_STORE : KIND_STORE, 0.0, pointers);
    now->store_addresses_known = later(now->store_addresses_known, pointers + 1);
    if (!(core->without & WITHOUT_THROUGHPUT))
        now->committed += use->address / LINE_BYTES == now->stored_line ? core->cpu.gap[KIND_STORE]
                                                                        : core->cpu.store_line_gap;
    now->stored_line = use->address / LINE_BYTES;
    now->committed = later(later(now->committed, now->retired), fetch_line(core, use, start));
    if (use->lookup.dirtied && !(core->without & WITHOUT_MEMORY))
        now->committed =
            later(now->committed,
                  occupy_set(core, use, core->cpu.set_write_gap[use->lookup.level == LEVEL_L1]));
    for (unsigned offset = 0; offset < use->bytes; offset += 4)
        *store_at(core, use->address + offset) =
            (store_t){*use, is_vector, data, now->committed + core->cpu.latency[KIND_LOAD]};
}

/* ---- The pipeline ---- */

/* A full scheduler holds up the dispatch of what follows. */
static inline void wait_in_scheduler(core_t *core, size_t side, double until)
{
    scheduler_t *const scheduler = &core->now.schedulers[side];
    double *const leaves = scheduler->leaves;
    if (until < core->now.dispatched + 2)
        return;
    size_t hole = scheduler->end++;
    for (; hole > scheduler->first && leaves[(hole - 1) % DEEPEST_QUEUE] > until; hole--)
        leaves[hole % DEEPEST_QUEUE] = leaves[(hole - 1) % DEEPEST_QUEUE];
    leaves[hole % DEEPEST_QUEUE] = until;
    if ((int)(scheduler->end - scheduler->first) >= core->cpu.scheduler[side])
        core->now.dispatched =
            later(core->now.dispatched, leaves[scheduler->first++ % DEEPEST_QUEUE]);
}

static inline ready_t all_ready(const core_t *core, const registers_t *set)
{
    ready_t ready = {.time = core->now.dispatched};
    for (size_t i = 0; i < set->count; i++) {
        if (core->now.registers[set->id[i]].time > ready.time)
            ready = core->now.registers[set->id[i]];
    }
    return ready;
}

/* A cycle fetches a few instructions, from one line, and stops at a taken branch. */
static void fetch_next(core_t *core, const event_t *event, bool is_fused, double done)
{
    const cpu_t *const cpu = &core->cpu;
    state_t *const now = &core->now;
    const site_t *const site = event->site;
    now->since_call = site->operation.jump >= JUMP_CALL ? 0 : now->since_call + 1;
    now->fetched += !is_fused;
    if (now->fetched > cpu->fetch_width) {
        now->fetched_at++;
        now->fetched = 1;
    }
    if (event->is_taken || (site->code ^ (site->code + site->length)) >= LINE_BYTES) {
        now->fetched_at += !event->is_taken;
        now->fetched = 0;
    }
    if (event->is_mispredicted && !(core->without & WITHOUT_BRANCHES)) {
        now->fetched_at = now->dispatched = later(now->dispatched, done + cpu->misprediction);
    } else if (event->is_taken && !(core->without & WITHOUT_THROUGHPUT)) {
        const double gap = site->operation.is_indirect         ? cpu->indirect_gap
                           : site->operation.jump >= JUMP_CALL ? cpu->call_gap
                                                               : cpu->taken_gap;
        now->fetched_at = later(now->fetched_at + gap, now->dispatched - FETCH_AHEAD_CYCLES);
        now->dispatched = later(now->dispatched, now->fetched_at);
    }
}

/* From the time at which its operands are ready to that of its result. */
static double execute(core_t *core, const event_t *event, double ready)
{
    const operation_t *const operation = &event->site->operation;
    const kind_t kind = operation->kind;
    if (kind == KIND_NOP || kind == KIND_MOVE || kind == KIND_VECTOR_MOVE)
        return ready;
    if (operation->crosses)
        ready = issue(core, KIND_CROSS, true, ready) + chained(core, core->cpu.latency[KIND_CROSS]);
    ready = issue(core, kind, operation->is_vector, ready);
    wait_in_scheduler(core, operation->is_vector, ready);
    return ready + chained(core, core->cpu.latency[kind]);
}

static timeline_t run(core_t *core, const event_t *event, int number, bool is_fused)
{
    state_t *const now = &core->now;
    const operation_t *const operation = &event->site->operation;
    const int result = operation->results.count ? operation->results.id[0] : FLAGS_REGISTER;
    const bool needs[QUEUES] = {!is_fused, result < FIRST_VECTOR_REGISTER,
                                result >= FIRST_VECTOR_REGISTER && result < FLAGS_REGISTER,
                                event->load.bytes, event->store.bytes};
    const double slot = is_fused || core->without & WITHOUT_THROUGHPUT ? 0.0 : core->slot_gap;
    now->dispatched += slot;
    for (size_t q = 0; q < QUEUES; q++) {
        const unsigned oldest = (now->entered[q] - core->window[q]) % DEEPEST_QUEUE;
        if (needs[q])
            now->dispatched = later(now->dispatched, now->freed[q][oldest]);
    }

    const ready_t pointers = all_ready(core, &operation->pointers);
    ready_t ready = all_ready(core, &operation->sources);
    bool is_through_memory = false;
    if (event->load.bytes) {
        const ready_t loaded = run_load(core, event, pointers);
        if (loaded.time > ready.time && !operation->prefetches) {
            ready = loaded;
            is_through_memory = loaded.producer != pointers.producer;
        }
    }
    if (event->load.bytes || event->store.bytes)
        wait_in_scheduler(core, 0, pointers.time);
    const ready_t done = {is_fused ? ready.time : execute(core, event, ready.time), number,
                          ready.is_loaded && operation->kind == KIND_MOVE};
    for (size_t i = 0; i < operation->results.count; i++)
        now->registers[operation->results.id[i]] = done;
    if (operation->moves_pointer)
        now->registers[operation->pointers.id[0]] =
            (ready_t){.time = pointers.time + chained(core, 1)};

    /* Retiring is a little wider than dispatch, on every CPU. */
    now->retired = later(now->retired + 0.75 * slot, done.time);
    if (event->store.bytes)
        run_store(core, event, pointers.time,
                  operation->jump ? (ready_t){.time = now->dispatched} : done);
    for (size_t q = 0; q < QUEUES; q++) {
        if (needs[q])
            now->freed[q][now->entered[q]++ % DEEPEST_QUEUE] =
                q == QUEUE_STORE ? now->committed : now->retired;
    }
    fetch_next(core, event, is_fused, done.time);
    return (timeline_t){done.time, now->retired, ready.producer - 1, is_through_memory};
}

void core_replay(core_t *core, const event_t *events, size_t count, unsigned without,
                 timeline_t *timeline)
{
    cpu_t *const cpu = &core->cpu;
    *cpu = core->calibrated;
    double *const of_dram[] = {cpu->miss_latency, cpu->read_gap, cpu->write_gap, cpu->stride_gap};
    for (size_t i = 0; without & WITHOUT_HALF_OF_DRAM && i < G_N_ELEMENTS(of_dram); i++)
        of_dram[i][LEVEL_DRAM] /= 2;
    core->without = without;
    memset(&core->now, 0, sizeof core->now);
    for (size_t i = 0; i < count; i++) {
        const bool is_fused = i > 0 && events[i].site->operation.jump == JUMP_CONDITIONAL &&
                              events[i - 1].site->operation.fuses;
        timeline[i] = run(core, &events[i], (int)i + 1, is_fused);
    }
    core->epoch += (int64_t)later(core->now.retired, core->now.committed) + CALENDAR_CYCLES;
}

core_t *core_new(const cpu_t *cpu)
{
    core_t *const core = g_new0(core_t, 1);
    core->calibrated = *cpu;
    core->side_gap[0] = 1 / (1 / cpu->gap[KIND_ALU] + 1); /* one more unit, for branches */
    core->side_gap[1] = fmin(cpu->gap[KIND_VECTOR_ALU], cpu->float_gap);
    core->access_gap = fmin(cpu->gap[KIND_LOAD],
                            1 / (1 / cpu->gap[KIND_VECTOR_LOAD] + 1 / cpu->gap[KIND_VECTOR_STORE]));
    core->slot_gap = 1 / cpu->width;
    for (size_t q = 0; q < QUEUES; q++)
        core->window[q] = (unsigned)cpu->window[q];
    return core;
}

bool cpu_from_json(cpu_t *cpu, const json_t *json, GError **error)
{
    static const cpu_field_t fields[] = {CPU_FIELDS};
    EACH (const cpu_field_t, field, ROWS(fields)) {
        for (size_t i = 0; i < field->count; i++) {
            const double value = json_as_number(json_array_get(json_at(json, field->name), i));
            if (!(value >= 0.0))
                return fail_machine(error, "the calibration has no proper %s", field->name);
            ((double *)cpu)[field->first + i] = value;
        }
    }
    return (cpu->width > 0.0 && fmax(cpu->scheduler[0], cpu->scheduler[1]) < DEEPEST_QUEUE) ||
           fail_machine(error, "the calibration is of no real CPU");
}
