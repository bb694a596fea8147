#include "analysis/core/source.h"

#include <glib.h>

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
            g_string_append_printf(name, "%s%s", name->len ? "+" : "", kinds[kind].name);
    }
    return g_intern_string(name->str);
}

const char *source_meaning(source_t one)
{
    return kinds[__builtin_ctz(one)].meaning;
}
