/* Names a loop's limit and its cause, from the model's findings as they stand against the clock. */

#include "analysis/cycles/diagnosis.h"
#include "analysis/probe/tracer/trace.h"

static const double least_gain = 1.2;     /* that removing a limit must give, for it to be named */
static const double farthest_apart = 1.6; /* the model and the clock, either way */
static const double least_traced = 0.1;   /* of a loop's time, if the trace was stopped */
static const double near_peak_pct = 60.0;

/* Each limit has a table of its causes, whose last row always applies. */
typedef struct {
    const char *detail;
    bool applies;
    const char *evidence;
    const char *advice;
} cause_t;

static cause_t first_that_applies(const cause_t *causes)
{
    while (!causes->applies)
        causes++;
    return *causes;
}

#define SAY(c, ...) arena_format((c)->arena, __VA_ARGS__)

static double number(const loop_case_t *c, const char *part, const char *key)
{
    return json_get_number(c->found, part, key);
}

/* The cycles an instruction that a replay saves. */
static double saving(const loop_case_t *c, const char *replay)
{
    return number(c, "cpi", "full") - number(c, "cpi", replay);
}

static const char *place_of(const loop_case_t *c, const json_t *place)
{
    if (!(json_get_number(place, "line") > 0.0))
        return SAY(c, "in `%s`", json_get_text(place, "function"));
    const char *const file = arena_basename(c->arena, json_get_text(place, "file"));
    const json_t *const caller = json_object_get(place, "inlined_at");
    return SAY(c, "at %s:%.0f%s", file, json_get_number(place, "line"),
               caller ? SAY(c, " (inlined %s)", place_of(c, caller)) : "");
}

/* ---- Causes ---- */

static cause_t memory_cause(const loop_case_t *c)
{
    const double level = number(c, "access", "level");
    const double stride = fabs(number(c, "access", "stride_bytes"));
    const int sets = fmod(stride, PAGE_BYTES) == 0.0         ? 1
                     : fmod(stride, PAGE_BYTES / 2.0) == 0.0 ? 2
                                                             : 4;
    const bool is_streamed = number(c, "access", "streamed_share") > 0.5;
    const char *const access =
        SAY(c, "the access %s", place_of(c, json_object_get(c->found, "access")));
    const char *const steps =
        SAY(c, "%s steps %s bytes at a time", access, number_grouped(stride).text);
    const char *const misses = SAY(c, "%s on %.0f%% of its runs",
                                   level == LEVEL_DRAM ? "goes to main memory"
                                   : level == LEVEL_L3 ? "goes to L3"
                                   : level == LEVEL_L2 ? "goes to L2"
                                                       : "misses the TLB",
                                   100.0 * number(c, "access", "miss_share"));
    const cause_t causes[] = {
        {"conflicts", stride > 0.0 && fmod(stride, PAGE_BYTES / 4.0) == 0.0 && level != LEVEL_L1,
         SAY(c, "%s, so it uses only %d of L1's sets, and %s", steps, sets, misses),
         "Walk along the rows, or pad each row so that its length is no multiple of 1,024 bytes."},
        {"TLB", saving(c, "tlb") > 0.5 * saving(c, "memory"),
         SAY(c, "%s touches more pages than the TLB holds", access),
         "Keep what is used together on few pages, or ask for huge pages with `madvise`."},
        {"stride", stride > LINE_BYTES && !is_streamed, SAY(c, "%s, and %s", steps, misses),
         "Swap or tile the loops, or split the structure, so that all of each cache line is used."},
        {"bandwidth", is_streamed,
         SAY(c, "%s streams through more than the cache holds, and %s", access, misses),
         "Move fewer bytes: do all the work on a block while it is in the cache, or use smaller "
         "types."},
        {"latency", number(c, "access", "chained_share") > 0.5,
         SAY(c, "%s must wait for an earlier miss to learn its address, and then %s", access,
             misses),
         "Lay the data out in the order of its use, or follow several chains at once."},
        {"latency", true,
         SAY(c, "%s follows no pattern that a prefetcher could, and %s", access, misses),
         "Make the data smaller, sort the accesses, or prefetch some iterations ahead."},
    };
    return first_that_applies(causes);
}

static cause_t branch_cause(const loop_case_t *c)
{
    const json_t *const branch = json_object_get(c->found, "branch");
    const double line = json_get_number(branch, "line");
    const char *const at_line = line > 0.0 ? SAY(c, " at line %.0f", line) : "";
    const char *const is_missed =
        SAY(c, "%s is mispredicted on %.0f%% of its runs%s", place_of(c, branch),
            100.0 * json_get_number(branch, "miss_share"),
            json_get_number(branch, "share") < 0.5 ? ", and others more often between them" : "");
    const cause_t causes[] = {
        {SAY(c, "indirect jump%s", at_line), json_get_flag(branch, "is_indirect"),
         SAY(c, "the target of the jump or call %s", is_missed),
         "Group the items by where they lead, or replace the jump by a table of data."},
        {SAY(c, "branch%s", at_line), true, SAY(c, "the branch %s", is_missed),
         "Replace the branch by arithmetic, a table or a conditional move, or sort the data."},
    };
    return first_that_applies(causes);
}

static cause_t dependency_cause(const loop_case_t *c)
{
    enum { LINKS_NAMED = 4 };
    const json_t *const links = json_object_get(c->found, "chain");
    GPtrArray *const names = arena_pointers(c->arena);
    double forwarded = 0.0;
    EACH (const json_t, link, links) {
        const char *const text = json_get_text(link, "instruction");
        char *const name = arena_prefix(c->arena, text, strcspn(text, " \t"));
        if (link_index < LINKS_NAMED && !texts_contain(names, name))
            g_ptr_array_add(names, name);
        forwarded += json_get_number(link, "forwarded_share");
    }
    g_autofree char *listed = texts_join(names, ", ", ", ");
    g_autofree char *quoted = texts_join(names, "`, `", "` and `");
    const char *const chain = names->len ? SAY(c, "chain of %s", listed) : "chain";
    const char *const waits =
        names->len ? SAY(c, "each step waits for the one before, in a chain of `%s` %s", quoted,
                         place_of(c, json_array_get(links, 0)))
                   : "its instructions wait for each other's results";
    const cause_t causes[] = {
        {SAY(c, "memory %s", chain), forwarded > 0.3,
         SAY(c, "%s, by way of a store and a load", waits),
         "Keep the value in a local variable, or spread the updates over several places."},
        {chain, true, waits,
         "Work on several independent chains at once, as with partial sums, or shorten this one."},
    };
    return first_that_applies(causes);
}

static bool is_unoptimised(const loop_case_t *c)
{
    return number(c, "mix", "frame") > 0.3 && number(c, "mix", "upper_registers") < 0.02;
}

/* Every access is to the next element, and the only branch is the loop's own. */
static bool is_scalar_walk(const loop_case_t *c)
{
    return number(c, "mix", "packed") < 0.1 && number(c, "mix", "calls") < 0.001 &&
           number(c, "mix", "branches") * c->loop->iteration_instructions < 1.3 &&
           number(c, "mix", "in_order") > 10.0 * number(c, "mix", "scattered");
}

static cause_t instruction_cause(const loop_case_t *c)
{
    const double divider = number(c, "mix", "divider");
    const double in_library = number(c, "library", "share");
    const double calls = number(c, "mix", "calls");
    const bool is_packed = number(c, "mix", "packed") > 0.3;
    const cause_t causes[] = {
        {"unoptimised build", is_unoptimised(c),
         SAY(c,
             "%.0f%% of its instructions only use variables on the stack, as in a build with -O0",
             100.0 * number(c, "mix", "frame")),
         "Compile it with -O2."},
        {"divisions", divider > 0.6,
         SAY(c, "the divider is busy %.0f%% of the time", 100.0 * fmin(divider, 1.0)),
         "Multiply by a reciprocal, divide by a constant or a power of two, or divide less often."},
        {"library calls", in_library > 0.6,
         SAY(c, "%.0f%% of its instructions are in libraries that it calls, such as in `%s`",
             100.0 * in_library, json_get_text(c->found, "library", "function")),
         "Call them less often: keep a result that does not change, or write the simple case out."},
        {"calls", calls > 0.03, SAY(c, "it makes a call every %.0f instructions", 1.0 / calls),
         "Let the compiler inline the calls, or do more work in each."},
        {"scalar code", is_scalar_walk(c),
         "it walks through its data in order, but one value at a time",
         "Let it use vectors: try -O3 -march=native, and `restrict` on its pointers."},
        {"near the peak", is_packed && c->multipliers_pct >= near_peak_pct,
         SAY(c, "its vector multiplies already run at %.0f%% of this CPU's peak",
             fmin(c->multipliers_pct, 100.0)),
         "Only less arithmetic can help, or more lanes: wider vectors, or smaller types."},
        {"near the peak", c->loop->peak_pct >= near_peak_pct,
         SAY(c, "it already runs at %.0f%% of this CPU's peak, with %.1f instructions a cycle",
             c->loop->peak_pct, 1.0 / c->loop->cpi),
         "Only fewer instructions can help: a better algorithm, or wider vectors."},
        {"throughput", true,
         SAY(c, "its %sinstructions keep the units that they need busy",
             is_packed ? "vector " : ""),
         "Do less in each iteration: hoist what does not change, unroll, or use wider vectors."},
    };
    return first_that_applies(causes);
}

static cause_t system_cause(const loop_case_t *c)
{
    const double calls = number(c, "mix", "system_calls");
    const char *const takes =
        SAY(c, "the kernel takes about %.0f%% of its time", c->loop->share_pct[LIMIT_SYSTEM]);
    const cause_t causes[] = {
        {"system calls", calls > 0.0,
         SAY(c, "%s, with a system call every %s instructions", takes,
             number_grouped(1.0 / calls).text),
         "Make fewer and larger calls, through a buffer."},
        {"page faults",
         json_get_number(c->found, "own_seconds") > 0.5 * json_get_number(c->found, "seconds"),
         SAY(c, "%s, though it makes no system call", takes),
         "The first touch of each page is a fault: allocate once, and use the memory again."},
        {"kernel", true, takes,
         "Use memory again in place of mapping it anew, and read and write in large pieces."},
    };
    return first_that_applies(causes);
}

static cause_t (*const cause_of[LIMITS_MODELLED])(const loop_case_t *c) = {
    [LIMIT_MEMORY] = memory_cause,
    [LIMIT_BRANCHES] = branch_cause,
    [LIMIT_DEPENDENCIES] = dependency_cause,
    [LIMIT_INSTRUCTIONS] = instruction_cause,
};

/* Here the last row has no detail: the model holds. `limit` is the one that it sees. */
static cause_t why_unexplained(const loop_case_t *c, limit_t limit)
{
    /* n samples give a time to about 1 / sqrt(n). A stopped trace is right to fall short. */
    const double samples = fmax(json_get_number(c->found, "samples"), 4.0);
    const double slack = farthest_apart * (1.0 + 1.0 / sqrt(samples));
    const bool is_slower = c->explained > slack;
    const bool falls_short = !c->is_stopped && c->explained < 1.0 / slack;
    const char *const apart =
        c->is_stopped
            ? "the model gives the start of the run more time than the clock gives all of it"
            : SAY(c, "the model gives %.2f cycles an instruction, and the clock %.2f",
                  c->loop->modelled_cpi, c->loop->cpi);
    /* The model may fall short of the clock and still see one large cost, worth naming. */
    const char *const seen = saving(c, limit_names[limit]) >= 0.5 * c->loop->modelled_cpi
                                 ? SAY(c, "%s. Most of the modelled part is %s: %s", apart,
                                       limit_names[limit], cause_of[limit](c).evidence)
                                 : apart;
    const cause_t causes[] = {
        {"not traced", isnan(c->loop->modelled_cpi), "too few of its instructions were traced", ""},
        /* The start of a run has cold caches, and may be unlike the rest. */
        {"barely traced", c->is_stopped && c->explained < least_traced,
         SAY(c, "tracing stopped when the model had seen only about %.1f%% of its time",
             100.0 * c->explained),
         "Give the program less to do."},
        {"unknown instructions", number(c, "mix", "unknown") > 0.05,
         "it uses instructions that the model has no costs for, such as x87's and fences", ""},
        {"threads", (is_slower || falls_short) && json_get_number(c->run, "threads") > 1.0, apart,
         "The model runs threads one at a time, so look for locks and for cache lines that they "
         "share."},
        {"far from the clock", is_slower, apart,
         "This CPU hides more than the model allows for, or the work differs under valgrind."},
        {"far from the clock", falls_short, seen,
         "The rest may be dearer misses than were calibrated, a busy machine, or subnormal "
         "numbers."},
        {.applies = true},
    };
    return first_that_applies(causes);
}

/* ---- The limit ---- */

limit_t limit_with_most_gain(const json_t *cpi)
{
    limit_t best = LIMIT_MEMORY;
    for (limit_t limit = LIMIT_BRANCHES; limit < LIMITS_MODELLED; limit++) {
        if (json_get_number(cpi, limit_names[limit]) < json_get_number(cpi, limit_names[best]))
            best = limit;
    }
    return best;
}

/* A tight loop is held as much by its counter's chain as by the width; only less work helps. */
static bool is_tight(const loop_case_t *c)
{
    const double cpi = c->loop->modelled_cpi;
    return (cpi * json_get_number(c->run, "width") < 2.0 ||
            number(c, "mix", "multipliers") > 0.8) &&
           cpi < least_gain * number(c, "cpi", "memory_branches");
}

static void name(hot_loop_t *loop, limit_t limit, cause_t cause, double max_speedup)
{
    loop->limit = limit;
    loop->detail = cause.detail;
    loop->evidence = cause.evidence;
    loop->advice = cause.advice;
    loop->max_speedup = max_speedup;
}

void loop_name_limit(const loop_case_t *c)
{
    hot_loop_t *const loop = c->loop;
    const limit_t limit = limit_with_most_gain(json_object_get(c->found, "cpi"));
    const double system_pct = loop->share_pct[LIMIT_SYSTEM];
    const double unexplained_pct = loop->share_pct[LIMIT_UNEXPLAINED];
    const double saved_pct =
        (100.0 - system_pct - unexplained_pct) * saving(c, limit_names[limit]) / loop->modelled_cpi;
    const double speedup = 100.0 / (100.0 - saved_pct);
    const bool stands_out = speedup >= least_gain;
    const cause_t unexplained = why_unexplained(c, limit);
    if (system_pct > 50.0 || system_pct > fmax(saved_pct, unexplained_pct) + 20.0) {
        name(loop, LIMIT_SYSTEM, system_cause(c),
             c->is_stopped ? NAN : 100.0 / (100.0 - system_pct));
    } else if (unexplained.detail) {
        name(loop, LIMIT_UNEXPLAINED, unexplained, NAN);
    } else if (stands_out ? is_unoptimised(c) && limit >= LIMIT_DEPENDENCIES
                          : is_unoptimised(c) || is_tight(c)) {
        /* The gain is in other instructions, so no replay of these can bound it. */
        name(loop, LIMIT_INSTRUCTIONS, instruction_cause(c), NAN);
    } else if (stands_out) {
        name(loop, limit, cause_of[limit](c), speedup);
    } else {
        const cause_t none = {
            "", true,
            SAY(c, "no one limit, removed, would make it more than %.2f times as fast", speedup),
            "Several limits are close together, so only less work helps."};
        name(loop, LIMIT_BALANCED, none, speedup);
    }
}
