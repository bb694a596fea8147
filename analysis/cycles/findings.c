/*
 * Replays each window with one limit removed at a time, and sums for each loop its cycles and the
 * evidence for their cause. A loop's CPI comes from its windows, the number of its instructions
 * from the tracer's samples, and its time from the sampler's.
 */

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
    GPtrArray *uses;
    GHashTable *by_site; /* the same */
    double executed;     /* instructions, by the tracer's samples */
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
    GPtrArray *rows;
    GHashTable *by_key; /* the same */
    row_t all;
} analysis_t;

static row_t *row_of(const analysis_t *analysis, const GPtrArray *frames, double votes)
{
    arena_t *const arena = analysis->trace->arena;
    const owner_t owner = loops_owner(analysis->trace, analysis->locator, frames);
    row_t *row = g_hash_table_lookup(analysis->by_key, owner.key);
    if (!row) {
        row = ARENA_MAKE(arena, row_t, owner.key, owner.frame, .uses = arena_pointers(arena),
                         .by_site = arena_hashed(arena, NULL, NULL));
        g_hash_table_insert(analysis->by_key, owner.key, row);
        g_ptr_array_add(analysis->rows, row);
    }
    row->frame_lead += row->frame == owner.frame ? votes : -votes;
    if (row->frame_lead < 0.0) {
        row->frame = owner.frame;
        row->frame_lead = -row->frame_lead;
    }
    return row;
}

static use_t *use_of(const analysis_t *analysis, const row_t *row, site_t *site)
{
    use_t *use = g_hash_table_lookup(row->by_site, site);
    if (!use) {
        use = ARENA_MAKE(analysis->trace->arena, use_t, .site = site);
        g_hash_table_insert(row->by_site, site, use);
        g_ptr_array_add(row->uses, use);
    }
    return use;
}

/* A window while it is replayed. */
typedef struct {
    const snapshot_t *snapshot;
    const event_t *events;
    row_t **rows; /* of each event */
    guint count;
    guint first;                    /* that is counted, once the pipeline is full */
    timeline_t *timelines[REPLAYS]; /* replays that would be the same share one */
} window_t;

/* Follows the calls and returns from the window's first stack. */
static void find_rows(const analysis_t *analysis, const window_t *window)
{
    const event_t *const events = window->events;
    g_autoptr(GPtrArray) frames = g_ptr_array_new();
    g_ptr_array_extend(frames, window->snapshot->frames, NULL, NULL);
    for (guint i = 0; i < window->count; i++) {
        const jump_t jump = i ? events[i - 1].site->operation.jump : JUMP_ALWAYS;
        if (jump == JUMP_CALL || (jump == JUMP_RETURN && frames->len > 1))
            g_ptr_array_set_size(frames, (int)frames->len + (jump == JUMP_CALL ? 1 : -1));
        frames->pdata[frames->len - 1] = events[i].site;
        const bool may_differ =
            jump >= JUMP_ALWAYS || loop_of(events[i].site) != loop_of(events[i - 1].site);
        window->rows[i] = may_differ ? row_of(analysis, frames, 0.0) : window->rows[i - 1];
    }
}

static const memory_use_t *main_access(const event_t *event)
{
    return event->load.bytes ? &event->load : &event->store;
}

static void note_access(const cpu_t *cpu, row_t *row, use_t *use, const memory_use_t *access,
                        const snapshot_t *window)
{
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
static void note_chain(const analysis_t *analysis, const window_t *window)
{
    const timeline_t *const timeline = window->timelines[0];
    const double weight = window->snapshot->weight;
    g_autofree int *last_done = g_new0(int, window->count);
    for (int i = 1; i < (int)window->count; i++)
        last_done[i] = timeline[last_done[i - 1]].done > timeline[i].done ? last_done[i - 1] : i;
    row_t *waiting = NULL; /* that of a later miss on this stretch of the chain */
    for (int i = last_done[window->count - 1]; i >= (int)window->first;) {
        const int producer = timeline[i].producer;
        if (producer < 0) {
            waiting = NULL;
            i = last_done[i - 1];
            continue;
        }
        const event_t *const event = &window->events[i];
        use_t *const use = use_of(analysis, window->rows[i], event->site);
        const double cycles = weight * (timeline[i].done - timeline[producer].done);
        use->chain_cycles += cycles;
        use->forwarded_cycles += timeline[i].is_through_memory ? cycles : 0.0;
        /* By its time, since a hit on a line that is still on its way waits like the miss. */
        if (event->load.bytes && cycles > weight * 2 * analysis->cpu->miss_latency[LEVEL_L1]) {
            if (waiting)
                waiting->chained_misses += weight;
            waiting = window->rows[i];
        }
        i = producer;
    }
}

/* What a replay could leave out of these events to any effect. */
static unsigned note_events(analysis_t *analysis, const window_t *window)
{
    unsigned present = WITHOUT_CHAINS | WITHOUT_THROUGHPUT;
    for (guint i = window->first; i < window->count; i++) {
        const event_t *const event = &window->events[i];
        const memory_use_t *const access = main_access(event);
        const double weight = event->is_counted ? window->snapshot->weight : 0.0;
        row_t *const row = window->rows[i];
        use_t *const use = use_of(analysis, row, event->site);
        row->instructions += weight;
        analysis->all.instructions += weight;
        use->runs += weight;
        use->mispredictions += event->is_mispredicted ? weight : 0.0;
        if (access->bytes)
            note_access(analysis->cpu, row, use, access, window->snapshot);
        const unsigned level = MAX(event->load.lookup.level, event->store.lookup.level);
        present |= (level ? WITHOUT_MEMORY : 0) | (level == LEVEL_DRAM ? WITHOUT_HALF_OF_DRAM : 0) |
                   (access->lookup.tlb_misses ? WITHOUT_MEMORY | WITHOUT_TLB : 0) |
                   (event->is_mispredicted ? WITHOUT_BRANCHES : 0);
    }
    return present;
}

/* Events take the cycles from the retirement of the one before them to that of their last. */
static void note_cycles(row_t *row, const window_t *window, guint first, guint last)
{
    for (size_t r = 0; r < REPLAYS; r++)
        row->cycles[r] += window->snapshot->weight * (window->timelines[r][last].retired -
                                                      window->timelines[r][first - 1].retired);
}

static bool is_negligible(const window_t *window)
{
    guint needed = 0;
    for (guint i = 0; i < window->count; i++)
        needed += window->snapshot->weight * window->count >
                  negligible_weight * window->rows[i]->instructions;
    return needed < window->count / 10;
}

static void replay_window(analysis_t *analysis, const snapshot_t *snapshot)
{
    g_autoptr(GArray) events = window_events(analysis->trace, snapshot);
    const guint count = events->len;
    g_autofree row_t **rows = g_new(row_t *, count);
    window_t window = {snapshot, (const event_t *)(void *)events->data, rows, count,
                       .first = MIN(FILLING_EVENTS, count / 4)};
    find_rows(analysis, &window);
    if (count < 8 || is_negligible(&window))
        return;
    const unsigned present = note_events(analysis, &window);
    g_autofree timeline_t *timelines = g_new(timeline_t, (size_t)REPLAYS * count);
    for (size_t r = 0; r < REPLAYS; r++) {
        size_t same = 0;
        while ((replays[same].without & present) != (replays[r].without & present))
            same++;
        window.timelines[r] = timelines + same * count;
        if (same == r)
            core_replay(analysis->core, window.events, count, replays[r].without,
                        window.timelines[r]);
    }
    note_cycles(&analysis->all, &window, window.first, count - 1);
    for (guint i = window.first, from = i; i < count; i++) {
        if (i + 1 == count || rows[i + 1] != rows[i]) {
            note_cycles(rows[i], &window, from, i);
            from = i + 1;
        }
    }
    note_chain(analysis, &window);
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
    json_t *const place = locator->describe(locator->context, site->object, site_address(site));
    json_set_text(place, "instruction", site->text);
    return place;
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

static json_t *access_json(const analysis_t *analysis, const row_t *row, const use_t *use)
{
    size_t level = LEVEL_L1;
    for (size_t i = LEVEL_L2; i < LEVELS; i++)
        level = use->miss_cycles[i] > use->miss_cycles[level] ? i : level;
    json_t *const json = describe(analysis, use->site);
    json_set_number(json, "level", (double)level);
    json_set_number(json, "miss_share", fmin(1.0, use->misses / use->runs));
    json_set_number(json, "streamed_share",
                    fills_its_stride(use, row->uses) ? 1.0 : use->streamed / use->misses);
    json_set_number(json, "chained_share", row->chained_misses / use->misses);
    json_set_number(json, "stride_bytes",
                    use->regular > 0.6 * use->runs ? (double)use->usual_stride : NAN);
    /* Only a loop that may turn out to wait for memory is drawn. */
    if (row->cycles[1] < 0.9 * row->cycles[0]) {
        json_object_set_new(json, "addresses", addresses_json(analysis, use));
        json_object_set_new(json, "miss_curve", miss_curve_json(analysis->cpu, row));
    }
    return json;
}

/* The instructions that the chain spends most cycles in, longest first. */
static json_t *chain_json(const analysis_t *analysis, const row_t *row)
{
    json_t *const chain = json_array();
    SORT_BY(row->uses, use_t, chain_cycles, SORT_FALLING);
    EACH (const use_t, use, row->uses) {
        const use_t *const longest = row->uses->pdata[0];
        if (use_index == CHAIN_LISTED || !(use->chain_cycles > 0.05 * longest->chain_cycles))
            break;
        json_t *const link = describe(analysis, use->site);
        json_set_number(link, "share", use->chain_cycles / row->cycles[0]);
        json_set_number(link, "forwarded_share", use->forwarded_cycles / row->cycles[0]);
        json_array_append_new(chain, link);
    }
    return chain;
}

static void add_share(json_t *mix, const char *key, bool applies, double share)
{
    json_set_number(mix, key,
                    json_number_value(json_object_get(mix, key)) + (applies ? share : 0.0));
}

/* Shares of its instructions; and for some units, of its cycles. */
static json_t *mix_json(const cpu_t *cpu, const row_t *row)
{
    json_t *const mix = json_object();
    EACH (const use_t, use, row->uses) {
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
        json_set_number(cpi, replays[r].name, row->cycles[r] / row->instructions);
    return cpi;
}

static gint by_code(gconstpointer a, gconstpointer b)
{
    const uint64_t left = (*(const use_t *const *)a)->site->code;
    const uint64_t right = (*(const use_t *const *)b)->site->code;
    return (left > right) - (left < right);
}

/* The loop's closing jump, if it has one; and how often the loop came round. */
static const use_t *find_end(const row_t *row, double *iterations)
{
    const use_t *end = NULL;
    double most_runs = 0.0;
    EACH (const use_t, use, row->uses) {
        if (loop_of(use->site) != row->key)
            continue;
        most_runs = fmax(most_runs, use->runs);
        end = use->site->jumps_back && use->runs > (end ? end->runs : 0.0) ? use : end;
    }
    double ends = 0.0; /* of all the copies that the compiler made of it */
    EACH (const use_t, use, row->uses) {
        if (end && end->site->line > 0.0 && use->site->line == end->site->line &&
            loop_of(use->site) == row->key)
            ends += use->runs;
    }
    *iterations = fmax(most_runs, ends);
    return end;
}

/* The busiest place in a library that it calls, its costliest access and its worst branch. */
static void add_culprits(const analysis_t *analysis, const row_t *row, json_t *json)
{
    static const use_t none;
    const use_t *callee = &none;
    const use_t *access = &none;
    const use_t *branch = &none;
    double in_library = 0.0;
    double mispredictions = 0.0;
    EACH (const use_t, use, row->uses) {
        const bool is_called =
            *use->site->object && use->site->is_library && !row->frame->is_library;
        in_library += is_called ? use->runs : 0.0;
        mispredictions += use->mispredictions;
        callee = is_called && use->runs > callee->runs ? use : callee;
        access = miss_cycles(use) > miss_cycles(access) ? use : access;
        branch = use->mispredictions > branch->mispredictions ? use : branch;
    }
    if (callee->site) {
        json_object_set_new(json, "library", describe(analysis, callee->site));
        json_set_number(json_object_get(json, "library"), "share", in_library / row->instructions);
    }
    if (access->site)
        json_object_set_new(json, "access", access_json(analysis, row, access));
    if (branch->site) {
        json_t *const place = describe(analysis, branch->site);
        json_set_number(place, "miss_share", branch->mispredictions / branch->runs);
        json_set_number(place, "share", branch->mispredictions / mispredictions);
        json_set_flag(place, "is_indirect", branch->site->operation.jump != JUMP_CONDITIONAL);
        json_object_set_new(json, "branch", place);
    }
}

static json_t *row_json(const analysis_t *analysis, const row_t *row)
{
    g_ptr_array_sort(row->uses, by_code);
    double iterations = 0.0;
    const use_t *const end = find_end(row, &iterations);
    json_t *const json = describe(analysis, end ? end->site : row->frame);
    json_set_number(json, "instructions", row->executed);
    json_set_number(json, "seconds", row->seconds);
    json_set_number(json, "own_seconds", row->own_seconds);
    json_set_number(json, "samples", row->samples);
    if (row->instructions == 0.0)
        return json;
    json_set_number(json, "iteration_instructions", row->instructions / iterations);
    json_object_set_new(json, "cpi", cpi_json(row));
    json_object_set_new(json, "mix", mix_json(analysis->cpu, row));
    add_culprits(analysis, row, json);
    json_object_set_new(json, "chain", chain_json(analysis, row));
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
    g_autofree core_t *core = core_new(cpu);
    analysis_t analysis = {trace,
                           cpu,
                           locator,
                           core,
                           arena_pointers(trace->arena),
                           .by_key = arena_hashed(trace->arena, NULL, NULL)};
    replay_all(&analysis);
    if (samples)
        add_time(&analysis, samples, scale);

    /* Code that no window saw is taken to run like all the rest. */
    row_t whole = {0};
    EACH (row_t, row, analysis.rows) {
        const row_t *const like = row->instructions > 0.0 ? row : &analysis.all;
        whole.instructions += row->executed;
        for (size_t r = 0; r < REPLAYS; r++)
            whole.cycles[r] += row->executed * like->cycles[r] / like->instructions;
        row->rank = row->seconds +
                    1e-6 * row->executed * like->cycles[0] / like->instructions / cpu->clock_hz;
    }
    SORT_BY(analysis.rows, row_t, rank, SORT_FALLING);
    json_t *const loops = json_array();
    EACH (const row_t, row, analysis.rows) {
        if (row_index < MOST_LOOPS)
            json_array_append_new(loops, row_json(&analysis, row));
    }
    return json_pack("{s:f, s:f, s:f, s:f, s:o, s:o}", "instructions",
                     fmax(trace->instructions, whole.instructions), "threads", trace->threads,
                     "clock_hz", cpu->clock_hz, "width", cpu->width, "cpi", cpi_json(&whole),
                     "loops", loops);
}
