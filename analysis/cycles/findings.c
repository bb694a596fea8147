/*
 * Replays each window with one limit removed at a time, and sums for each loop its cycles and the
 * evidence for their cause. A loop's CPI comes from its windows, the number of its instructions
 * from the tracer's samples, and its time from the sampler's.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/cycles/model.h"

enum {
    FILLING_EVENTS = 800, /* of a window, which only fill the pipeline */
    MOST_LOOPS = 12,
    CHAIN_LISTED = 6,
    ADDRESSES_KEPT = 400,
    MOST_WAYS = 32,
};

/* A window this much lighter than those that its loops already have is not worth replaying. */
static const double negligible_weight = 0.025;

/* The first is the CPU as it is. The names are the keys of "cpi". */
static const struct {
    const char *name;
    unsigned without;
} replays[] = {
    {"full", 0},
    {"memory", WITHOUT_MEMORY},
    {"branches", WITHOUT_BRANCHES},
    {"dependencies", WITHOUT_CHAINS},
    {"instructions", WITHOUT_THROUGHPUT},

    {"tlb", WITHOUT_TLB},
    {"memory_branches", WITHOUT_MEMORY | WITHOUT_BRANCHES},
    {"memory_branches_dependencies", WITHOUT_MEMORY | WITHOUT_BRANCHES | WITHOUT_CHAINS},
    {"half_clock", WITHOUT_HALF_OF_DRAM},
};
enum { REPLAYS = G_N_ELEMENTS(replays) };

/* One instruction as part of one loop. Sums are weighted, like their windows. */
typedef struct {
    site_t *site;
    double runs;

    double mispredictions;
    double chain_cycles;
    double forwarded_cycles; /* of those, on the way from a store */

    double misses;
    double streamed; /* of those, next to other misses */
    double miss_cycles[LEVELS];
    double regular;   /* accesses whose stride was the same as the last one's */
    uint64_t address; /* and size, of its last access */
    uint64_t bytes;
    int64_t stride;
    int64_t usual_stride;
    const snapshot_t *window; /* the heaviest that it missed in */
} use_t;

typedef struct {
    site_t *key;
    site_t *frame;     /* where its own code mostly is */
    double frame_lead; /* for the majority vote on that */
    GHashTable *uses;  /* site_t to use_t */
    double executed;   /* instructions, by the tracer's samples */
    double seconds;
    double own_seconds; /* in the program's own file, where no system call is made */
    double samples;
    double rank;

    /* Weighted sums over its part of the windows. */
    double instructions;
    double cycles[REPLAYS];
    double found[LEVELS][MOST_WAYS];
    double chained_misses; /* whose address waited for an earlier miss */
} row_t;

typedef struct {
    trace_t *trace;
    const cpu_t *cpu;
    const locator_t *locator;
    core_t *core;
    GHashTable *rows; /* by key */
    GPtrArray *row_list;
    row_t all;
} analysis_t;

static GHashTable *table_new(const analysis_t *analysis)
{
    return arena_keep(analysis->trace->arena, g_hash_table_new_full(NULL, NULL, NULL, g_free),
                      (GDestroyNotify)g_hash_table_unref);
}

static row_t *row_of(const analysis_t *analysis, const GPtrArray *frames, double votes)
{
    const owner_t owner = loops_owner(analysis->trace, analysis->locator, frames);
    row_t *row = g_hash_table_lookup(analysis->rows, owner.key);
    if (!row) {
        row = g_new0(row_t, 1);
        *row = (row_t){.key = owner.key, .frame = owner.frame, .uses = table_new(analysis)};
        g_hash_table_insert(analysis->rows, owner.key, row);
        g_ptr_array_add(analysis->row_list, row);
    }
    row->frame_lead += row->frame == owner.frame ? votes : -votes;
    if (row->frame_lead < 0.0) {
        row->frame = owner.frame;
        row->frame_lead = -row->frame_lead;
    }
    return row;
}

static use_t *use_of(const row_t *row, site_t *site)
{
    use_t *use = g_hash_table_lookup(row->uses, site);
    if (!use) {
        use = g_new0(use_t, 1);
        use->site = site;
        g_hash_table_insert(row->uses, site, use);
    }
    return use;
}

/* The row of each event, by following the calls and returns from the window's first stack. */
static row_t **rows_of_events(const analysis_t *analysis, const snapshot_t *window,
                              const GArray *events)
{
    row_t **const rows = g_new(row_t *, events->len);
    g_autoptr(GPtrArray) frames = g_ptr_array_new();
    g_ptr_array_extend(frames, window->frames, NULL, NULL);
    const event_t *const event = (const event_t *)(void *)events->data;
    for (guint i = 0; i < events->len; i++) {
        const site_t *const last = i ? event[i - 1].site : NULL;
        const jump_t jump = last ? last->operation.jump : JUMP_ALWAYS;
        if (jump == JUMP_CALL || (jump == JUMP_RETURN && frames->len > 1))
            g_ptr_array_set_size(frames, (int)frames->len + (jump == JUMP_CALL ? 1 : -1));
        frames->pdata[frames->len - 1] = event[i].site;
        const bool may_differ =
            jump >= JUMP_ALWAYS || loop_of(event[i].site) != loop_of(event[i - 1].site);
        rows[i] = may_differ ? row_of(analysis, frames, 0.0) : rows[i - 1];
    }
    return rows;
}

static const memory_use_t *main_access(const event_t *event)
{
    return event->load.bytes ? &event->load : &event->store;
}

static void note_access(const analysis_t *analysis, row_t *row, use_t *use,
                        const memory_use_t *access, const snapshot_t *window)
{
    const cpu_t *const cpu = analysis->cpu;
    const lookup_t *const lookup = &access->lookup;
    const int64_t stride = (int64_t)(access->address - use->address);
    if (stride == use->stride) {
        use->regular += window->weight;
        use->usual_stride = stride;
    }
    use->address = access->address;
    use->bytes = access->bytes;
    use->stride = stride;
    row->found[lookup->level][lookup->way % MOST_WAYS] += window->weight;
    if (lookup->level == LEVEL_L1 && !lookup->tlb_misses)
        return;
    const double *const costs = lookup->fetched == FETCHED_ON_DEMAND   ? cpu->miss_latency
                                : lookup->fetched == FETCHED_BY_STRIDE ? cpu->stride_gap
                                                                       : cpu->read_gap;
    use->misses += window->weight;
    use->streamed += lookup->fetched == FETCHED_BY_STREAM ? window->weight : 0.0;
    use->miss_cycles[lookup->level] += window->weight * costs[lookup->level];
    if (!use->window || window->weight > use->window->weight)
        use->window = window;
}

/* Walks back along the results that were waited for, each time from the last one to be done. */
static void note_chain(const cpu_t *cpu, const snapshot_t *window, const GArray *events,
                       row_t *const *rows, const timeline_t *timeline, int first)
{
    g_autofree int *last_done = g_new0(int, events->len);
    for (int i = 0; i < (int)events->len; i++)
        last_done[i] =
            i > 0 && timeline[last_done[i - 1]].done > timeline[i].done ? last_done[i - 1] : i;
    row_t *waiting = NULL; /* that of a later miss on this stretch of the chain */
    for (int i = last_done[events->len - 1]; i >= first;) {
        const int producer = timeline[i].producer;
        if (producer < 0) {
            waiting = NULL;
            i = last_done[i - 1];
            continue;
        }
        const event_t *const event = &g_array_index(events, event_t, i);
        use_t *const use = use_of(rows[i], event->site);
        const double cycles = window->weight * (timeline[i].done - timeline[producer].done);
        use->chain_cycles += cycles;
        use->forwarded_cycles += timeline[i].is_through_memory ? cycles : 0.0;
        /* By its time, since a hit on a line that is still on its way waits like the miss. */
        if (event->load.bytes && cycles > window->weight * 2 * cpu->miss_latency[LEVEL_L1]) {
            if (waiting)
                waiting->chained_misses += window->weight;
            waiting = rows[i];
        }
        i = producer;
    }
}

/* What a replay could leave out of these events to any effect. */
static unsigned note_events(analysis_t *analysis, const snapshot_t *window, const GArray *events,
                            row_t *const *rows, guint first)
{
    unsigned present = WITHOUT_CHAINS | WITHOUT_THROUGHPUT;
    for (guint i = first; i < events->len; i++) {
        const event_t *const event = &g_array_index(events, event_t, i);
        const memory_use_t *const access = main_access(event);
        const double weight = event->is_counted ? window->weight : 0.0;
        use_t *const use = use_of(rows[i], event->site);
        rows[i]->instructions += weight;
        analysis->all.instructions += weight;
        use->runs += weight;
        use->mispredictions += event->is_mispredicted ? weight : 0.0;

        if (access->bytes)
            note_access(analysis, rows[i], use, access, window);
        const unsigned level = MAX(event->load.lookup.level, event->store.lookup.level);
        present |= (level ? WITHOUT_MEMORY : 0) | (level == LEVEL_DRAM ? WITHOUT_HALF_OF_DRAM : 0) |
                   (access->lookup.tlb_misses ? WITHOUT_MEMORY | WITHOUT_TLB : 0) |
                   (event->is_mispredicted ? WITHOUT_BRANCHES : 0);
    }
    return present;
}

static bool is_negligible(const snapshot_t *window, row_t *const *rows, guint count)
{
    guint needed = 0;
    for (guint i = 0; i < count; i++)
        needed += window->weight * count > negligible_weight * rows[i]->instructions;
    return needed < count / 10;
}

static void replay_window(analysis_t *analysis, const snapshot_t *window)
{
    g_autoptr(GArray) events = window_events(analysis->trace, window);
    g_autofree row_t **rows = rows_of_events(analysis, window, events);
    const guint count = events->len;
    if (count < 8 || is_negligible(window, rows, count))
        return;
    const guint first = MIN(FILLING_EVENTS, count / 4);
    const unsigned present = note_events(analysis, window, events, rows, first);
    g_autofree timeline_t *timelines = g_new(timeline_t, (size_t)REPLAYS * count);
    for (size_t r = 0; r < REPLAYS; r++) {
        size_t same = 0;
        while ((replays[same].without & present) != (replays[r].without & present))
            same++;
        timeline_t *const timeline = timelines + same * count;
        if (same == r)
            core_replay(analysis->core, (const event_t *)(void *)events->data, count,
                        replays[r].without, timeline);
        for (guint i = first; i < count; i++)
            rows[i]->cycles[r] += window->weight * (timeline[i].retired - timeline[i - 1].retired);
        analysis->all.cycles[r] +=
            window->weight * (timeline[count - 1].retired - timeline[first - 1].retired);
    }
    note_chain(analysis->cpu, window, events, rows, timelines, (int)first);
}

static void add_time(const analysis_t *analysis, const recording_t *samples, double scale)
{
    g_autoptr(GPtrArray) frames = g_ptr_array_new();
    EACH (const sampled_stack_t, stack, samples->stacks) {
        const place_t *const innermost = stack->places->pdata[0];
        if (innermost->function->kind == FUNCTION_NONE)
            continue;
        g_ptr_array_set_size(frames, 0);
        EACH (const place_t, place, stack->places)
            g_ptr_array_insert(frames, 0,
                               trace_site(analysis->trace, place->holder->object, place->address));
        row_t *const row = row_of(analysis, frames, stack->samples);
        row->seconds += scale * stack->seconds;
        row->own_seconds +=
            object_is_libc(innermost->holder->object) ? 0.0 : scale * stack->seconds;
        row->samples += stack->samples;
    }
}

/* ---- The findings ---- */

static json_t *describe(const analysis_t *analysis, const site_t *site)
{
    const locator_t *const locator = analysis->locator;
    json_t *const place =
        locator->describe(locator->context, site_object(analysis->trace, site), site_address(site));
    json_object_set_new(place, "instruction", json_text(site->text));
    return place;
}

static void put(json_t *object, const char *key, double value)
{
    json_object_set_new(object, key, json_measure(value));
}

static double miss_cycles(const use_t *use)
{
    return use->miss_cycles[LEVEL_L1] + use->miss_cycles[LEVEL_L2] + use->miss_cycles[LEVEL_L3] +
           use->miss_cycles[LEVEL_DRAM];
}

/* [[instruction, offset from the lowest address]], for one instruction in one window. */
static json_t *addresses_json(const analysis_t *analysis, const use_t *use)
{
    g_autoptr(GArray) events = window_events(analysis->trace, use->window);
    uint64_t lowest = UINT64_MAX;
    EACH (const event_t, event, events) {
        if (event->site == use->site && main_access(event)->bytes)
            lowest = MIN(lowest, main_access(event)->address);
    }
    json_t *const points = json_array();
    EACH (const event_t, event, events) {
        if (event->site == use->site && main_access(event)->bytes &&
            json_array_size(points) < ADDRESSES_KEPT)
            json_array_append_new(points,
                                  json_pack("[i, I]", (int)event_index,
                                            (json_int_t)(main_access(event)->address - lowest)));
    }
    return points;
}

/* A line that was found in way w of a cache would also have been in one of only w + 1 ways. */
static json_t *miss_curve_json(const cpu_t *cpu, const row_t *row)
{
    json_t *const points = json_array();
    double misses = 0.0;
    for (size_t level = LEVELS; level-- > 0;) {
        for (size_t way = MOST_WAYS; way-- > 0; misses += row->found[level][way]) {
            const double bytes =
                cpu->cache_bytes[level] * (double)(way + 1) / cpu->cache_ways[level];
            if (level < LEVEL_DRAM && bytes <= cpu->cache_bytes[level] &&
                (level == LEVEL_L1 || bytes > cpu->cache_bytes[level - 1]))
                json_array_insert_new(
                    points, 0,
                    json_pack("[f, f]", round(bytes), 1000 * misses / row->instructions));
        }
    }
    return points;
}

/* In an unrolled loop each access has a long stride, yet between them they leave out no byte. */
static bool fills_its_stride(const use_t *use, const GPtrArray *uses)
{
    const int64_t stride = llabs(MAX(use->usual_stride, -INT64_MAX));
    g_autoptr(GHashTable) seen = g_hash_table_new(g_int64_hash, g_int64_equal);
    uint64_t bytes = 0;
    EACH (const use_t, other, uses) {
        const int64_t apart = (int64_t)(other->address - use->address);
        if (other->usual_stride == use->usual_stride && -stride < apart && apart < stride &&
            g_hash_table_add(seen, (void *)&other->address))
            bytes += other->bytes;
    }
    return stride > 0 && bytes >= (uint64_t)stride;
}

static json_t *access_json(const analysis_t *analysis, const row_t *row, const use_t *use,
                           const GPtrArray *uses)
{
    size_t level = LEVEL_L1;
    for (size_t i = LEVEL_L2; i < LEVELS; i++)
        level = use->miss_cycles[i] > use->miss_cycles[level] ? i : level;
    json_t *const json = describe(analysis, use->site);
    put(json, "level", (double)level);
    put(json, "miss_share", fmin(1.0, use->misses / use->runs));
    put(json, "streamed_share", fills_its_stride(use, uses) ? 1.0 : use->streamed / use->misses);
    put(json, "chained_share", row->chained_misses / use->misses);
    put(json, "stride_bytes", use->regular > 0.6 * use->runs ? (double)use->usual_stride : NAN);
    /* Only a loop that may turn out to wait for memory is drawn. */
    if (row->cycles[1] < 0.9 * row->cycles[0]) {
        json_object_set_new(json, "addresses", addresses_json(analysis, use));
        json_object_set_new(json, "miss_curve", miss_curve_json(analysis->cpu, row));
    }
    return json;
}

/* The instructions that the chain spends most cycles in, longest first. */
static json_t *chain_json(const analysis_t *analysis, const row_t *row, GPtrArray *uses)
{
    json_t *const chain = json_array();
    SORT_BY(uses, use_t, chain_cycles, SORT_FALLING);
    EACH (const use_t, use, uses) {
        if (use_index == CHAIN_LISTED ||
            !(use->chain_cycles > 0.05 * ((const use_t *)uses->pdata[0])->chain_cycles))
            break;
        json_t *const link = describe(analysis, use->site);
        put(link, "share", use->chain_cycles / row->cycles[0]);
        put(link, "forwarded_share", use->forwarded_cycles / row->cycles[0]);
        json_array_append_new(chain, link);
    }
    return chain;
}

static void add_share(json_t *mix, const char *key, bool applies, double share)
{
    put(mix, key, json_number_value(json_object_get(mix, key)) + (applies ? share : 0.0));
}

/* Shares of its instructions; and for some units, of its cycles. */
static json_t *mix_json(const cpu_t *cpu, const row_t *row, const GPtrArray *uses)
{
    json_t *const mix = json_object();
    EACH (const use_t, use, uses) {
        const operation_t *const operation = &use->site->operation;
        const kind_t kind = operation->kind;
        const double share = use->runs / row->instructions;
        const double busy = use->runs / row->cycles[0];
        const bool moves_on = use->address && use->usual_stride != 0;
        const bool is_regular = use->regular > 0.6 * use->runs;
        const bool is_next_door = is_regular && use->usual_stride >= -32 && use->usual_stride <= 32;
        add_share(mix, "packed", operation->is_packed, share);
        add_share(mix, "calls", operation->jump == JUMP_CALL, share);
        add_share(mix, "branches", operation->jump == JUMP_CONDITIONAL, share);
        add_share(mix, "frame", operation->uses_frame, share);
        add_share(mix, "upper_registers", operation->uses_upper_register, share);
        add_share(mix, "system_calls", operation->calls_kernel, share);
        add_share(mix, "unknown", operation->is_unknown, share);
        add_share(mix, "in_order", moves_on && is_next_door, share);
        add_share(mix, "scattered", use->address && !is_next_door, share);
        add_share(mix, "divider",
                  kind == KIND_DIVIDE_32 || kind == KIND_DIVIDE_64 ||
                      (kind >= KIND_FLOAT_DIVIDE_32 && kind <= KIND_ROOT_64),
                  busy * cpu->gap[kind]);
        add_share(mix, "multipliers", kind == KIND_FMA || kind == KIND_FLOAT_MULTIPLY,
                  busy * cpu->gap[kind]);
    }
    return mix;
}

static json_t *cpi_json(const row_t *row)
{
    json_t *const cpi = json_object();
    for (size_t r = 0; r < REPLAYS; r++)
        put(cpi, replays[r].name, row->cycles[r] / row->instructions);
    return cpi;
}

static gint by_code(gconstpointer a, gconstpointer b)
{
    const uint64_t left = (*(const use_t *const *)a)->site->code;
    const uint64_t right = (*(const use_t *const *)b)->site->code;
    return (left > right) - (left < right);
}

static json_t *row_json(const analysis_t *analysis, const row_t *row)
{
    g_autoptr(GPtrArray) uses = g_ptr_array_new();
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, row->uses);
    for (void *use = NULL; g_hash_table_iter_next(&iterator, NULL, &use);)
        g_ptr_array_add(uses, use);
    g_ptr_array_sort(uses, by_code);

    static const use_t none;
    const use_t *end = &none;
    const use_t *branch = &none;
    const use_t *access = &none;
    const use_t *callee = &none;
    double in_library = 0.0;
    double iterations = 0.0;
    double mispredictions = 0.0;
    EACH (const use_t, use, uses) {
        const bool is_own = loop_of(use->site) == row->key;
        iterations = fmax(iterations, is_own ? use->runs : 0.0);
        mispredictions += use->mispredictions;
        const bool is_called = *site_object(analysis->trace, use->site) &&
                               site_is_library(analysis->trace, use->site) &&
                               !site_is_library(analysis->trace, row->frame);
        in_library += is_called ? use->runs : 0.0;
        callee = is_called && use->runs > callee->runs ? use : callee;
        end = is_own && use->site->jumps_back && use->runs > end->runs ? use : end;
        branch = use->mispredictions > branch->mispredictions ? use : branch;
        access = miss_cycles(use) > miss_cycles(access) ? use : access;
    }

    double ends = 0.0; /* of all the copies that the compiler made of it */
    EACH (const use_t, use, uses)
        ends += end->site && end->site->line > 0.0 && use->site->line == end->site->line &&
                        loop_of(use->site) == row->key
                    ? use->runs
                    : 0.0;

    json_t *const json = describe(analysis, end->site ? end->site : row->frame);
    put(json, "instructions", row->executed);
    put(json, "seconds", row->seconds);
    put(json, "own_seconds", row->own_seconds);
    put(json, "samples", row->samples);
    if (row->instructions == 0.0)
        return json;
    put(json, "iteration_instructions", row->instructions / fmax(iterations, ends));
    json_object_set_new(json, "cpi", cpi_json(row));
    json_object_set_new(json, "mix", mix_json(analysis->cpu, row, uses));
    json_object_set_new(json, "chain", chain_json(analysis, row, uses));
    if (callee->site) {
        json_object_set_new(json, "library", describe(analysis, callee->site));
        put(json_object_get(json, "library"), "share", in_library / row->instructions);
    }
    if (access->site)
        json_object_set_new(json, "access", access_json(analysis, row, access, uses));
    if (branch->site) {
        json_t *const place = describe(analysis, branch->site);
        put(place, "miss_share", branch->mispredictions / branch->runs);
        put(place, "share", branch->mispredictions / mispredictions);
        json_object_set_new(place, "is_indirect",
                            json_boolean(branch->site->operation.jump != JUMP_CONDITIONAL));
        json_object_set_new(json, "branch", place);
    }
    return json;
}

static void replay_all(analysis_t *analysis)
{
    trace_t *const trace = analysis->trace;
    loops_find(trace, analysis->locator);
    SORT_BY(trace->windows, snapshot_t, weight, SORT_FALLING);
    EACH (const snapshot_t, window, trace->windows)
        replay_window(analysis, window);
    double sampled = 0.0;
    EACH (const snapshot_t, sample, trace->samples)
        sampled += sample->weight;
    EACH (const snapshot_t, sample, trace->samples)
        row_of(analysis, sample->frames, 1e-6)->executed +=
            sample->weight / sampled * fmax(trace->instructions, sampled);
}

json_t *model_findings(trace_t *trace, const cpu_t *cpu, const locator_t *locator,
                       const recording_t *samples, double scale)
{
    g_autoptr(core_t) core = core_new(cpu);
    analysis_t analysis = {trace, cpu, locator, core, .row_list = arena_pointers(trace->arena)};
    analysis.rows = table_new(&analysis);
    replay_all(&analysis);
    if (samples)
        add_time(&analysis, samples, scale);

    /* Code that no window saw is taken to run like all the rest. */
    row_t whole = {0};
    EACH (row_t, row, analysis.row_list) {
        const row_t *const like = row->instructions > 0.0 ? row : &analysis.all;
        whole.instructions += row->executed;
        for (size_t r = 0; r < REPLAYS; r++)
            whole.cycles[r] += row->executed * like->cycles[r] / like->instructions;
        row->rank = row->seconds +
                    1e-6 * row->executed * like->cycles[0] / like->instructions / cpu->clock_hz;
    }
    SORT_BY(analysis.row_list, row_t, rank, SORT_FALLING);
    json_t *const loops = json_array();
    EACH (const row_t, row, analysis.row_list) {
        if (row_index < MOST_LOOPS)
            json_array_append_new(loops, row_json(&analysis, row));
    }
    return json_pack("{s:f, s:f, s:f, s:f, s:o, s:o}", "instructions",
                     fmax(trace->instructions, whole.instructions), "threads", trace->threads,
                     "clock_hz", cpu->clock_hz, "width", cpu->width, "cpi", cpi_json(&whole),
                     "loops", loops);
}
