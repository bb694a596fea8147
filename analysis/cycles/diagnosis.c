/* Holds the model's findings to the clock, and names each loop's limit and its cause. */
#include "analysis/cycles/diagnosis.h"

#include <math.h>
#include <string.h>

#include "analysis/probe/tracer/trace.h"
#include "common/number.h"

const char *const limit_names[LIMIT_KINDS] = {
    "memory", "branches", "dependencies", "instructions", "system", "unexplained", "balanced"};

static const double least_gain = 1.2;     /* that removing a limit must give, for it to be named */
static const double farthest_apart = 1.6; /* the model and the clock, either way */
static const double least_time_pct = 3.0; /* of a loop that is shown */
static const double least_traced = 0.1;   /* of a loop's time, if the trace was stopped */
static const double sure_pct = 30.0; /* with more unexplained, a limit only seems to be the one */
static const double near_peak_pct = 60.0;

enum { SHOWN_LOOPS = 8 };

/* ---- Causes ---- */

/* One loop, while it is diagnosed. */
typedef struct {
    arena_t *arena;
    const json_t *run;   /* the findings of the whole */
    const json_t *found; /* and its own */
    hot_loop_t *loop;
    double explained; /* the modelled share of its time outside the kernel; NAN without samples */
} case_t;

static double of_run(const case_t *c, const char *key)
{
    return json_get_number(c->run, key);
}

static bool is_stopped(const case_t *c)
{
    return of_run(c, "stopped_s") > 0.0;
}

static double number(const case_t *c, const char *part, const char *key)
{
    return json_get_number(json_object_get(c->found, part), key);
}

/* The cycles an instruction that a replay saves. */
static double saving(const case_t *c, const char *replay)
{
    return number(c, "cpi", "full") - number(c, "cpi", replay);
}

static const char *place_of(arena_t *arena, const json_t *place)
{
    if (!(json_get_number(place, "line") > 0.0))
        return arena_format(arena, "in `%s`", json_get_text(place, "function"));
    g_autofree char *file = g_path_get_basename(json_get_text(place, "file"));
    const json_t *const caller = json_object_get(place, "inlined_at");
    return arena_format(arena, "at %s:%.0f%s", file, json_get_number(place, "line"),
                        caller ? arena_format(arena, " (inlined %s)", place_of(arena, caller))
                               : "");
}

static const char *where(const case_t *c, const char *part)
{
    return place_of(c->arena, json_object_get(c->found, part));
}

/* "the access at a.c:12 goes to L2 on 98% of its runs" */
static const char *misses(const case_t *c, const char *because)
{
    const double level = number(c, "access", "level");
    return arena_format(c->arena, "the access %s %s %s on %.0f%% of its runs", where(c, "access"),
                        because,
                        level == LEVEL_DRAM ? "goes to main memory"
                        : level == LEVEL_L3 ? "goes to L3"
                        : level == LEVEL_L2 ? "goes to L2"
                                            : "misses the TLB",
                        100.0 * number(c, "access", "miss_share"));
}

static const char *strides(const case_t *c, const char *and_so)
{
    return misses(c, arena_format(c->arena, "steps %s bytes at a time%s, and",
                                  number_grouped(fabs(number(c, "access", "stride_bytes"))).text,
                                  and_so));
}

static const char *conflicts(const case_t *c)
{
    const double stride = fabs(number(c, "access", "stride_bytes"));
    if (!(stride > 0.0 && fmod(stride, PAGE_BYTES / 4.0) == 0.0) ||
        number(c, "access", "level") == LEVEL_L1)
        return NULL;
    const int sets = fmod(stride, PAGE_BYTES) == 0.0         ? 1
                     : fmod(stride, PAGE_BYTES / 2.0) == 0.0 ? 2
                                                             : 4;
    return strides(c, arena_format(c->arena, ", so it uses only %d of L1's sets", sets));
}

static const char *many_pages(const case_t *c)
{
    if (!(saving(c, "tlb") > 0.5 * saving(c, "memory")))
        return NULL;
    return arena_format(c->arena, "the access %s touches more pages than the TLB holds",
                        where(c, "access"));
}

static const char *long_stride(const case_t *c)
{
    return fabs(number(c, "access", "stride_bytes")) > LINE_BYTES &&
                   !(number(c, "access", "streamed_share") > 0.5)
               ? strides(c, "")
               : NULL;
}

static const char *bandwidth(const case_t *c)
{
    return number(c, "access", "streamed_share") > 0.5
               ? misses(c, "streams through more than the cache holds, and")
               : NULL;
}

static const char *chased_pointers(const case_t *c)
{
    return number(c, "access", "chained_share") > 0.5
               ? misses(c, "must wait for an earlier miss to learn its address, and then")
               : NULL;
}

static const char *scattered(const case_t *c)
{
    return misses(c, "follows no pattern that a prefetcher could, and");
}

static const char *mispredicted(const case_t *c, const char *what)
{
    const double line = number(c, "branch", "line");
    if (line > 0.0)
        c->loop->detail = arena_format(c->arena, "%s at line %.0f", c->loop->detail, line);
    const double share = number(c, "branch", "share");
    return arena_format(c->arena, "the %s %s is mispredicted on %.0f%% of its runs%s", what,
                        where(c, "branch"), 100.0 * number(c, "branch", "miss_share"),
                        share < 0.5 ? ", and others more often between them" : "");
}

static const char *wrong_target(const case_t *c)
{
    return json_is_true(json_object_get(json_object_get(c->found, "branch"), "is_indirect"))
               ? mispredicted(c, "target of the jump or call")
               : NULL;
}

static const char *wrong_direction(const case_t *c)
{
    return mispredicted(c, "branch");
}

static const char *unoptimised(const case_t *c)
{
    if (!(number(c, "mix", "frame") > 0.3 && number(c, "mix", "upper_registers") < 0.02))
        return NULL;
    return arena_format(
        c->arena,
        "%.0f%% of its instructions only use variables on the stack, as in a build with -O0",
        100.0 * number(c, "mix", "frame"));
}

/* Also makes the chain's mnemonics the detail. */
static const char *chain(const case_t *c)
{
    const json_t *const links = json_object_get(c->found, "chain");
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; i < MIN(json_array_size(links), 4); i++) {
        const char *const text = json_get_text(json_array_get(links, i), "instruction");
        char *const name = arena_take(c->arena, g_strndup(text, strcspn(text, " \t")));
        if (!g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
            g_ptr_array_add(names, name);
    }
    if (names->len == 0)
        return "its instructions wait for each other's results";
    c->loop->detail = arena_format(c->arena, "%s of %s", c->loop->detail,
                                   (char *)arena_take(c->arena, texts_join(names, ", ", ", ")));
    return arena_format(c->arena, "each step waits for the one before, in a chain of `%s` %s",
                        (char *)arena_take(c->arena, texts_join(names, "`, `", "` and `")),
                        place_of(c->arena, json_array_get(links, 0)));
}

static const char *chain_through_memory(const case_t *c)
{
    const json_t *const links = json_object_get(c->found, "chain");
    double forwarded = 0.0;
    for (size_t i = 0; i < json_array_size(links); i++)
        forwarded += json_get_number(json_array_get(links, i), "forwarded_share");
    return forwarded > 0.3 ? arena_format(c->arena, "%s, by way of a store and a load", chain(c))
                           : NULL;
}

static const char *divisions(const case_t *c)
{
    const double busy = number(c, "mix", "divider");
    return busy > 0.6 ? arena_format(c->arena, "the divider is busy %.0f%% of the time",
                                     100.0 * fmin(busy, 1.0))
                      : NULL;
}

static const char *library(const case_t *c)
{
    const double share = number(c, "library", "share");
    return share > 0.6
               ? arena_format(
                     c->arena,
                     "%.0f%% of its instructions are in libraries that it calls, such as in `%s`",
                     100.0 * share, json_get_text(json_object_get(c->found, "library"), "function"))
               : NULL;
}

static const char *calls(const case_t *c)
{
    const double share = number(c, "mix", "calls");
    return share > 0.03
               ? arena_format(c->arena, "it makes a call every %.0f instructions", 1.0 / share)
               : NULL;
}

/* Every access is to the next element, and the only branch is the loop's own. */
static const char *scalar(const case_t *c)
{
    const double branches = number(c, "mix", "branches") * c->loop->iteration_instructions;
    if (!(number(c, "mix", "packed") < 0.1 && branches < 1.3 && number(c, "mix", "calls") < 0.001 &&
          number(c, "mix", "in_order") > 10.0 * number(c, "mix", "scattered")))
        return NULL;
    return "it walks through its data in order, but one value at a time";
}

static double multipliers_pct(const case_t *c)
{
    return 100.0 * number(c, "mix", "multipliers") * c->loop->modelled_cpi / c->loop->cpi;
}

static const char *at_arithmetic_peak(const case_t *c)
{
    if (!(multipliers_pct(c) >= near_peak_pct && number(c, "mix", "packed") > 0.3))
        return NULL;
    return arena_format(c->arena, "its vector multiplies already run at %.0f%% of this CPU's peak",
                        fmin(multipliers_pct(c), 100.0));
}

static const char *at_peak(const case_t *c)
{
    if (!(c->loop->peak_pct >= near_peak_pct))
        return NULL;
    return arena_format(
        c->arena, "it already runs at %.0f%% of this CPU's peak, with %.1f instructions a cycle",
        c->loop->peak_pct, 1.0 / c->loop->cpi);
}

static const char *busy_units(const case_t *c)
{
    return number(c, "mix", "packed") > 0.3
               ? "its vector instructions keep the units that they need busy"
               : "its instructions keep the units that they need busy";
}

static const char *in_kernel(const case_t *c, const char *doing)
{
    return arena_format(c->arena, "the kernel takes about %.0f%% of its time%s",
                        c->loop->share_pct[LIMIT_SYSTEM], doing);
}

static const char *system_calls(const case_t *c)
{
    const double share = number(c, "mix", "system_calls");
    return share > 0.0
               ? in_kernel(c, arena_format(c->arena, ", with a system call every %s instructions",
                                           number_grouped(1.0 / share).text))
               : NULL;
}

static const char *page_faults(const case_t *c)
{
    return json_get_number(c->found, "own_seconds") > 0.5 * json_get_number(c->found, "seconds")
               ? in_kernel(c, ", though it makes no system call")
               : NULL;
}

static const char *kernel(const case_t *c)
{
    return in_kernel(c, "");
}

static const char *untraced(const case_t *c)
{
    return isnan(c->loop->modelled_cpi) ? "too few of its instructions were traced" : NULL;
}

/* The start of a run has cold caches, and may be unlike the rest. */
static const char *barely_traced(const case_t *c)
{
    return is_stopped(c) && c->explained < least_traced
               ? arena_format(
                     c->arena,
                     "tracing stopped when the model had seen only about %.1f%% of its time",
                     100.0 * c->explained)
               : NULL;
}

static const char *unknown_instructions(const case_t *c)
{
    return number(c, "mix", "unknown") > 0.05
               ? "it uses instructions that the model has no costs for, such as x87's and fences"
               : NULL;
}

static const char *far_apart(const case_t *c)
{
    if (is_stopped(c))
        return "the model gives the start of the run more time than the clock gives all of it";
    return arena_format(c->arena, "the model gives %.2f cycles an instruction, and the clock %.2f",
                        c->loop->modelled_cpi, c->loop->cpi);
}

static const char *model_is_slower(const case_t *c)
{
    return c->explained > 1.0 ? far_apart(c) : NULL;
}

static const char *threads(const case_t *c)
{
    return of_run(c, "threads") > 1.0 ? far_apart(c) : NULL;
}

static const char *no_gain(const case_t *c)
{
    return arena_format(c->arena,
                        "no one limit, removed, would make it more than %.2f times as fast",
                        c->loop->max_speedup);
}

/* The first cause of the loop's limit whose test gives evidence is the one that is named. */
static const struct {
    limit_t limit;
    const char *detail;
    const char *(*test)(const case_t *c);
    const char *advice;
} causes[] = {
    {LIMIT_MEMORY, "conflicts", conflicts,
     "Walk along the rows, or pad each row so that its length is no multiple of 1,024 bytes."},
    {LIMIT_MEMORY, "TLB", many_pages,
     "Keep what is used together on few pages, or ask for huge pages with `madvise`."},
    {LIMIT_MEMORY, "stride", long_stride,
     "Swap or tile the loops, or split the structure, so that all of each cache line is used."},
    {LIMIT_MEMORY, "bandwidth", bandwidth,
     "Move fewer bytes: do all the work on a block while it is in the cache, or use smaller "
     "types."},
    {LIMIT_MEMORY, "latency", chased_pointers,
     "Lay the data out in the order of its use, or follow several chains at once."},
    {LIMIT_MEMORY, "latency", scattered,
     "Make the data smaller, sort the accesses, or prefetch some iterations ahead."},
    {LIMIT_BRANCHES, "indirect jump", wrong_target,
     "Group the items by where they lead, or replace the jump by a table of data."},
    {LIMIT_BRANCHES, "branch", wrong_direction,
     "Replace the branch by arithmetic, a table or a conditional move, or sort the data."},
    {LIMIT_DEPENDENCIES, "memory chain", chain_through_memory,
     "Keep the value in a local variable, or spread the updates over several places."},
    {LIMIT_DEPENDENCIES, "chain", chain,
     "Work on several independent chains at once, as with partial sums, or shorten this one."},
    {LIMIT_INSTRUCTIONS, "unoptimised build", unoptimised, "Compile it with -O2."},
    {LIMIT_INSTRUCTIONS, "divisions", divisions,
     "Multiply by a reciprocal, divide by a constant or a power of two, or divide less often."},
    {LIMIT_INSTRUCTIONS, "library calls", library,
     "Call them less often: keep a result that does not change, or write the simple case out."},
    {LIMIT_INSTRUCTIONS, "calls", calls,
     "Let the compiler inline the calls, or do more work in each."},
    {LIMIT_INSTRUCTIONS, "scalar code", scalar,
     "Let it use vectors: try -O3 -march=native, and `restrict` on its pointers."},
    {LIMIT_INSTRUCTIONS, "near the peak", at_arithmetic_peak,
     "Only less arithmetic can help, or more lanes: wider vectors, or smaller types."},
    {LIMIT_INSTRUCTIONS, "near the peak", at_peak,
     "Only fewer instructions can help: a better algorithm, or wider vectors."},
    {LIMIT_INSTRUCTIONS, "throughput", busy_units,
     "Do less in each iteration: hoist what does not change, unroll, or use wider vectors."},
    {LIMIT_SYSTEM, "system calls", system_calls, "Make fewer and larger calls, through a buffer."},
    {LIMIT_SYSTEM, "page faults", page_faults,
     "The first touch of each page is a fault: allocate once, and use the memory again."},
    {LIMIT_SYSTEM, "kernel", kernel,
     "Use memory again in place of mapping it anew, and read and write in large pieces."},
    {LIMIT_UNEXPLAINED, "not traced", untraced, ""},
    {LIMIT_UNEXPLAINED, "barely traced", barely_traced, "Give the program less to do."},
    {LIMIT_UNEXPLAINED, "unknown instructions", unknown_instructions, ""},
    {LIMIT_UNEXPLAINED, "threads", threads,
     "The model runs threads one at a time, so look for locks and for cache lines that they "
     "share."},
    {LIMIT_UNEXPLAINED, "far from the clock", model_is_slower,
     "This CPU hides more than the model allows for, or the work differs under valgrind."},
    {LIMIT_UNEXPLAINED, "far from the clock", far_apart,
     "The rest may be dearer misses than were calibrated, a busy machine, or subnormal numbers."},
    {LIMIT_BALANCED, "", no_gain, "Several limits are close together, so only less work helps."},
};

/* ---- A loop against the clock ---- */

/* Each limit costs what its removal saves after those before it are gone. */
static void stack_of(const json_t *cpi, double stack[LIMITS_MODELLED])
{
    static const char *const removed[LIMITS_MODELLED] = {"full", "memory", "memory_branches",
                                                         "memory_branches_dependencies"};
    double left = json_get_number(cpi, "full");
    for (size_t limit = 0; limit + 1 < LIMITS_MODELLED; limit++) {
        stack[limit] = left - fmin(left, json_get_number(cpi, removed[limit + 1]));
        left -= stack[limit];
    }
    stack[LIMIT_INSTRUCTIONS] = left;
}

limit_t limit_with_most_gain(const json_t *cpi)
{
    limit_t best = LIMIT_MEMORY;
    for (limit_t limit = LIMIT_BRANCHES; limit < LIMITS_MODELLED; limit++) {
        if (json_get_number(cpi, limit_names[limit]) < json_get_number(cpi, limit_names[best]))
            best = limit;
    }
    return best;
}

/* Of a loop, or of the whole. */
static double modelled_seconds(const case_t *c, const json_t *found)
{
    return json_get_number(json_object_get(found, "cpi"), "full") *
           json_get_number(found, "instructions") / of_run(c, "clock_hz");
}

static double left_over_s(const case_t *c, const json_t *found)
{
    return fmax(0.0, json_get_number(found, "seconds") - fmax(modelled_seconds(c, found), 0.0));
}

/* The kernel's time is known only in all. It goes where the model leaves time over. */
static double system_seconds(const case_t *c)
{
    const json_t *const rows = json_object_get(c->run, "loops");
    double left_s = of_run(c, "sampled_s");
    for (size_t i = 0; i < json_array_size(rows); i++)
        left_s += left_over_s(c, json_array_get(rows, i)) -
                  json_get_number(json_array_get(rows, i), "seconds");
    const double share = fmin(fmax(of_run(c, "system_s") / left_s, 0.0), 1.0);
    /* The way into the kernel and out again is slow too, and may be counted as the user's time. */
    const bool calls_kernel = number(c, "mix", "system_calls") > 0.001 && share > 0.2;
    return (calls_kernel ? 1.0 : share) * left_over_s(c, c->found);
}

/* n samples give a time to about 1 / sqrt(n). A stopped trace is right to fall short. */
static bool is_far_from_clock(const case_t *c)
{
    const double samples = fmax(json_get_number(c->found, "samples"), 4.0);
    const double slack = farthest_apart * (1.0 + 1.0 / sqrt(samples));
    return c->explained > slack || (!is_stopped(c) && c->explained < 1.0 / slack);
}

/* A tight loop is held as much by its counter's chain as by the width; only less work helps. */
static bool is_tight(const case_t *c)
{
    const double cpi = c->loop->modelled_cpi;
    return (cpi * of_run(c, "width") < 2.0 || number(c, "mix", "multipliers") > 0.8) &&
           cpi < least_gain * number(c, "cpi", "memory_branches");
}

static void choose_limit(const case_t *c, double modelled_pct)
{
    hot_loop_t *const loop = c->loop;
    loop->limit = limit_with_most_gain(json_object_get(c->found, "cpi"));
    const double saved_pct =
        modelled_pct * saving(c, limit_names[loop->limit]) / loop->modelled_cpi;
    const double system_pct = loop->share_pct[LIMIT_SYSTEM];
    loop->max_speedup = 100.0 / (100.0 - saved_pct);
    const bool stands_out = loop->max_speedup >= least_gain;
    if (system_pct > 50.0 ||
        system_pct > fmax(saved_pct, loop->share_pct[LIMIT_UNEXPLAINED]) + 20.0) {
        loop->limit = LIMIT_SYSTEM;
        loop->max_speedup = is_stopped(c) ? NAN : 100.0 / (100.0 - system_pct);
    } else if (untraced(c) || barely_traced(c) || unknown_instructions(c) || is_far_from_clock(c)) {
        loop->limit = LIMIT_UNEXPLAINED;
        loop->max_speedup = NAN;
    } else if (stands_out ? unoptimised(c) && loop->limit >= LIMIT_DEPENDENCIES
                          : unoptimised(c) || is_tight(c)) {
        /* The gain is in other instructions, so no replay of these can bound it. */
        loop->limit = LIMIT_INSTRUCTIONS;
        loop->max_speedup = NAN;
    } else if (!stands_out) {
        loop->limit = LIMIT_BALANCED;
    }
}

/* The model may fall short of the clock and still see one large cost, which is worth knowing. */
static void add_what_is_explained(const case_t *c)
{
    const limit_t limit = limit_with_most_gain(json_object_get(c->found, "cpi"));
    const bool is_large = saving(c, limit_names[limit]) >= 0.5 * c->loop->modelled_cpi;
    for (size_t i = 0; is_large && i < G_N_ELEMENTS(causes); i++) {
        const char *const evidence = causes[i].limit == limit ? causes[i].test(c) : NULL;
        if (!evidence)
            continue;
        c->loop->evidence = arena_format(c->arena, "%s. Most of the modelled part is %s: %s",
                                         c->loop->evidence, limit_names[limit], evidence);
        return;
    }
}

static void diagnose_loop(case_t *c)
{
    hot_loop_t *const loop = c->loop;
    const json_t *const found = c->found;
    const double seconds = of_run(c, "sampled_s") > 0.0 ? json_get_number(found, "seconds") : NAN;
    const double held_s = is_stopped(c) ? NAN : seconds;
    const double modelled_s = modelled_seconds(c, found);
    const double system_s = system_seconds(c);
    const double cpi = held_s * of_run(c, "clock_hz") / json_get_number(found, "instructions");
    *loop = (hot_loop_t){
        .function = json_get_text(found, "function"),
        .file = json_get_text(found, "file"),
        .line = json_get_number(found, "line") > 0.0 ? json_get_number(found, "line") : NAN,
        .time_pct = 100.0 * seconds / of_run(c, "sampled_s"),
        .cpi = isfinite(cpi) ? cpi : NAN,
        .modelled_cpi = number(c, "cpi", "full"),
        .unexplained_pct = 100.0 * (held_s - fmax(modelled_s, 0.0) - system_s) / held_s,
        .iteration_instructions = json_get_number(found, "iteration_instructions"),
        .share_pct[LIMIT_SYSTEM] = fmax(100.0 * system_s / seconds, 0.0),
    };
    loop->iteration_cycles = loop->cpi * loop->iteration_instructions;
    loop->peak_pct = MIN(100.0, fmax(100.0 / (loop->cpi * of_run(c, "width")), multipliers_pct(c)));

    const double user_pct = 100.0 - loop->share_pct[LIMIT_SYSTEM];
    loop->share_pct[LIMIT_UNEXPLAINED] = untraced(c) ? user_pct : fmax(loop->unexplained_pct, 0.0);
    const double modelled_pct = user_pct - loop->share_pct[LIMIT_UNEXPLAINED];
    stack_of(json_object_get(found, "cpi"), loop->share_pct);
    for (size_t limit = 0; limit < LIMITS_MODELLED; limit++)
        loop->share_pct[limit] =
            fmax(modelled_pct * loop->share_pct[limit] / loop->modelled_cpi, 0.0);

    c->explained = modelled_s / (seconds - system_s);
    choose_limit(c, modelled_pct);
    for (size_t i = 0; !loop->evidence; i++) {
        loop->detail = causes[i].detail;
        loop->advice = causes[i].advice;
        loop->evidence = causes[i].limit == loop->limit ? causes[i].test(c) : NULL;
    }
    if (g_str_equal(loop->detail, "far from the clock") && c->explained < 1.0)
        add_what_is_explained(c);
    if (loop->limit == LIMIT_MEMORY) {
        loop->addresses = json_object_get(json_object_get(found, "access"), "addresses");
        loop->miss_curve = json_object_get(json_object_get(found, "access"), "miss_curve");
    }
}

/* ---- The whole ---- */

static void diagnose_loops(arena_t *arena, const json_t *findings, diagnosis_t *diagnosis)
{
    const json_t *const rows = json_object_get(findings, "loops");
    double time_pct[LIMIT_KINDS] = {0};
    diagnosis->loops = ARENA_NEW(arena, hot_loop_t, json_array_size(rows));
    for (size_t i = 0; i < MIN(json_array_size(rows), SHOWN_LOOPS); i++) {
        hot_loop_t *const loop = &diagnosis->loops[i];
        case_t c = {arena, findings, json_array_get(rows, i), loop, NAN};
        diagnose_loop(&c);
        const double pct = isnan(loop->time_pct) ? 100.0 * modelled_seconds(&c, c.found) /
                                                       modelled_seconds(&c, findings)
                                                 : loop->time_pct;
        if (i > 0 && !(pct >= least_time_pct))
            break;
        diagnosis->loop_count++;
        time_pct[loop->limit] += pct;
        if (i == 0 || time_pct[loop->limit] > time_pct[diagnosis->limit])
            diagnosis->limit = loop->limit;
    }
}

static void add_notes(arena_t *arena, const json_t *findings, diagnosis_t *diagnosis)
{
    const double stopped_s = json_get_number(findings, "stopped_s");
    const struct {
        bool applies;
        const char *text;
    } notes[] = {
        {stopped_s > 0.0,
         arena_format(arena,
                      "The last run was stopped after %g s of tracing, so files that it writes may "
                      "be incomplete. The model saw only its start, and is not held to the clock: "
                      "give the program less to do, or raise [model] limit_s.",
                      stopped_s)},
        {!(diagnosis->sampled_s > 0.0),
         "The program has no samples, so the model is not held to the clock."},
        {json_get_number(findings, "threads") > 1.0,
         "Its threads were modelled one at a time on one core: locks, shared cache lines and "
         "shared bandwidth are left out."},
        {json_is_true(json_object_get(findings, "hides_avx512")),
         "valgrind hides this CPU's AVX-512, so a library that picks its routines as it runs was "
         "modelled with its AVX2 ones."},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(notes); i++) {
        if (notes[i].applies)
            g_ptr_array_add(diagnosis->notes, (char *)notes[i].text);
    }
}

static const char *file_of(const raw_t *raw, const char *name)
{
    return arena_format(raw->arena, "%s" MODEL_SUFFIX, name);
}

bool diagnosis_saved(const raw_t *raw, const char *name)
{
    return raw_has(raw, file_of(raw, name));
}

const diagnosis_t *diagnosis_of(arena_t *arena, const json_t *findings, double runs)
{
    diagnosis_t *const diagnosis = ARENA_NEW(arena, diagnosis_t, 1);
    const json_t *const hottest = json_array_get(json_object_get(findings, "loops"), 0);
    const bool has_loops = hottest && !(100.0 * json_get_number(hottest, "seconds") <
                                        least_time_pct * json_get_number(findings, "sampled_s"));
    const char *const reason = json_get_text(findings, "declined");
    diagnosis->declined =
        has_loops ? NULL
        : hottest ? "no loop has as much as 3% of the time; if the run is short, give it more to do"
        : *reason ? reason
                  : "the cycle model was not run";
    diagnosis->notes = arena_pointers(arena);
    diagnosis->limit = LIMIT_UNEXPLAINED;
    findings = has_loops ? findings : NULL;

    const json_t *const cpi = json_object_get(findings, "cpi");
    const bool is_part = json_get_number(findings, "stopped_s") > 0.0;
    diagnosis->instructions = is_part ? NAN : runs * json_get_number(findings, "instructions");
    diagnosis->clock_hz = json_get_number(findings, "clock_hz");
    diagnosis->modelled_cpi = json_get_number(cpi, "full");
    diagnosis->modelled_s = diagnosis->instructions * diagnosis->modelled_cpi / diagnosis->clock_hz;
    diagnosis->sampled_s = runs * json_get_number(findings, "sampled_s");
    diagnosis->system_s = runs * json_get_number(findings, "system_s");
    stack_of(cpi, diagnosis->stack_cpi);
    /* At half the clock, the time that does not scale with it takes half the cycles. */
    const double unscaled =
        2.0 * (1.0 - json_get_number(cpi, "half_clock") / diagnosis->modelled_cpi);
    diagnosis->unscaled_share = CLAMP(unscaled, 0.0, 1.0);
    if (has_loops) {
        diagnose_loops(arena, findings, diagnosis);
        add_notes(arena, findings, diagnosis);
    }
    return diagnosis;
}

const diagnosis_t *diagnosis_load(const raw_t *raw, const char *name)
{
    g_autoptr(GError) cause = NULL;
    json_t *findings =
        diagnosis_saved(raw, name) ? raw_json(raw, file_of(raw, name), &cause) : NULL;
    if (cause)
        findings = json_pack("{s:o}", "declined", json_text(cause->message));
    const json_t *const part =
        json_object_get(json_object_get(json_object_get(raw->measured, "subjects"), name), "model");
    const double runs = json_get_number(part, "whole") / json_get_number(findings, "units");
    return diagnosis_of(raw->arena, json_keep(raw->arena, findings), runs > 0.0 ? runs : 1.0);
}

/* ---- In words ---- */

/* "memory (conflicts)" */
static char *limit_with_detail(const hot_loop_t *loop)
{
    return g_strdup_printf("%s (%s)",
                           loop->limit == LIMIT_SYSTEM ? "the system" : limit_names[loop->limit],
                           loop->detail);
}

char *hot_loop_finding(const hot_loop_t *loop)
{
    GString *const text = g_string_new(NULL);
    g_string_printf(text, "`%s`", loop->function);
    if (loop->line > 0.0)
        g_string_append_printf(text, ", line %.0f", loop->line);
    if (loop->time_pct >= 0.0)
        g_string_append_printf(text, " (%.0f%% of the time)", loop->time_pct);
    if (loop->limit == LIMIT_UNEXPLAINED || loop->limit == LIMIT_BALANCED)
        g_string_append_printf(text, " is %s", limit_names[loop->limit]);
    else
        g_string_append_printf(
            text, " %s limited by %s%s",
            fabs(loop->unexplained_pct) < sure_pct || loop->limit == LIMIT_SYSTEM ? "is" : "seems",
            loop->limit == LIMIT_SYSTEM ? "the " : "", limit_names[loop->limit]);
    g_string_append_printf(text, ": %s.%s%s", loop->evidence, *loop->advice ? " " : "",
                           loop->advice);
    return g_string_free(text, false);
}

char *diagnosis_answer(const diagnosis_t *diagnosis)
{
    return diagnosis->declined ? g_strdup_printf("No cause is named: %s.", diagnosis->declined)
                               : hot_loop_finding(diagnosis->loops);
}

/* The hottest loop that has the limit of most of the time. */
static const hot_loop_t *leading_loop(const diagnosis_t *diagnosis)
{
    const hot_loop_t *loop = diagnosis->loops;
    while (loop->limit != diagnosis->limit)
        loop++;
    return loop;
}

/* What a limit costs the whole run; of the instructions, their number, which is exact. */
static double cost_of(const diagnosis_t *diagnosis, limit_t limit)
{
    if (limit == LIMIT_INSTRUCTIONS)
        return diagnosis->instructions;
    if (limit < LIMITS_MODELLED)
        return diagnosis->instructions * diagnosis->stack_cpi[limit];
    return diagnosis->system_s;
}

char *diagnosis_change(const diagnosis_t *before, const diagnosis_t *after)
{
    if (before->declined || after->declined)
        return NULL;
    g_autofree char *was = limit_with_detail(leading_loop(before));
    g_autofree char *is = limit_with_detail(leading_loop(after));
    const double kept = cost_of(after, before->limit) / cost_of(before, before->limit);
    const char *const measure = before->limit == LIMIT_INSTRUCTIONS ? "them"
                                : before->limit == LIMIT_SYSTEM     ? "the kernel's time"
                                                                    : "its modelled cycles";
    GString *const text = g_string_new(NULL);
    if (before->limit > LIMIT_SYSTEM)
        g_string_printf(text, "Before, %s.",
                        before->limit == LIMIT_BALANCED ? "no one limit stood out"
                                                        : "the time was unexplained");
    else if (kept < 0.9)
        g_string_printf(text, "The limit was %s, and the change removed %.0f%% of %s.", was,
                        floor(100.0 * (1.0 - kept)), measure);
    else if (kept >= 0.9)
        g_string_printf(text, "The limit was %s, and the change did not ease it.", was);
    else
        g_string_printf(text, "The limit was %s.", was);
    if (after->limit > LIMIT_SYSTEM)
        g_string_append_printf(text, " Now %s.",
                               after->limit == LIMIT_BALANCED ? "no one limit stands out"
                                                              : "the time is unexplained");
    else
        g_string_append_printf(text, " %s %s, in `%s`.",
                               after->limit == before->limit ? "It is still" : "Now it is", is,
                               leading_loop(after)->function);
    return g_string_free(text, false);
}
