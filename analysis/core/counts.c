#include "analysis/core/counts.h"

#include <math.h>
#include <stddef.h>

#include "common/containers.h"

static const struct {
    const char *name;
    const char *meaning;
} kinds[SOURCE_KINDS] = {
    {"hardware", "read from the machine's performance counters, cpufreq or RAPL"},
    {"timed", "read from a clock"},
    {"sampled", "from samples of where the running program was, by gprof or by plab"},
    {"counted", "counted instruction by instruction under valgrind, and scaled where stated"},
    {"simulated", "from valgrind's cache or branch model, or a stand-in for sysfs"},
    {"estimated", "derived from timings, not measured directly"},
    {"modelled", "computed from a stated model, not measured"},
    {"imported", "read from somebody's files"},
    {"observed", "what a run or a tool reported, such as an exit status or a compiler's remark"},
};

const char *source_name(source_t source)
{
    g_autoptr(GString) name = g_string_new(NULL);
    for (unsigned kind = 0; kind < SOURCE_KINDS; kind++) {
        if (source & (1U << kind))
            list_append(name, "+", "%s", kinds[kind].name);
    }
    return g_intern_string(name->str);
}

const char *source_meaning(source_t one)
{
    return kinds[__builtin_ctz(one)].meaning;
}

_Static_assert(offsetof(counts_t, unclassified) == COUNT_UNCLASSIFIED * sizeof(double),
               "counts_t has one name for each kind");

const char *const count_names[COUNT_KINDS] = {
    "instructions",    "cycles",        "task_clock_s",      "mem_ops",
    "branches",        "cond_branches", "uncond_branches",   "branch_misses",
    "l1_accesses",     "l1_misses",     "l2_accesses",       "l2_misses",
    "fp_instructions", "flops",         "vector_flops",      "ll_misses",
    "ll_write_backs",  "predictions",   "stub_instructions", "unclassified",
};

const char *const route_names[ROUTE_NONE + 1] = {"papi",      "perf",  "tracer",
                                                 "callgrind", "clock", "none"};

counts_t counts_unknown(void)
{
    counts_t counts = {0};
    for (count_kind_t kind = 0; kind < COUNT_KINDS; kind++)
        counts.value[kind] = NAN;
    return counts;
}

void counts_set(counts_t *counts, count_kind_t kind, double value, source_t source)
{
    counts->value[kind] = isfinite(value) ? value : NAN;
    counts->source[kind] = isfinite(value) ? source : 0;
}

source_t counts_source(const counts_t *counts)
{
    source_t source = 0;
    for (count_kind_t kind = 0; kind < COUNT_KINDS; kind++)
        source |= counts->source[kind];
    return source;
}

void counts_add(counts_t *total, const counts_t *more)
{
    for (count_kind_t kind = 0; kind < COUNT_KINDS; kind++)
        counts_set(total, kind, total->value[kind] + more->value[kind],
                   total->source[kind] | more->source[kind]);
}
