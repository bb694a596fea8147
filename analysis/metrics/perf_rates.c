#include "analysis/metrics/perf_rates.h"

#include <math.h>
#include <string.h>

#include "analysis/metrics/formulas.h"

/* Names for one thing, best first. */
#define INSTRUCTIONS "instructions inst_retired.any inst_retired.any_p inst_retired ex_ret_instr"
#define CYCLES "cycles cpu-cycles cpu_cycles cpu_clk_unhalted.thread cpu_clk_unhalted.core"
#define BRANCHES "br_retired branches branch-instructions br_inst_retired.all_branches ex_ret_brn"
#define CONDITIONAL "br_inst_retired.conditional br_inst_retired.cond ex_ret_cond"
#define MISPREDICTED                                                                               \
    "br_mis_pred_retired branch-misses br_misp_retired.all_branches ex_ret_brn_misp"
#define RETIRED_LOADS "mem_inst_retired.all_loads mem_uops_retired.all_loads ld_retired"
#define RETIRED_STORES "mem_inst_retired.all_stores mem_uops_retired.all_stores st_retired"

typedef struct {
    const char *name;
    const char *meaning;
    const char *part;
    const char *whole;
    double scale;
    const char *other; /* added to the part, times `other_sign`; or NULL */
    double other_sign;
} rate_rule_t;

/* Of rules with one name, the first that applies is used. */
static const rate_rule_t rules[] = {
    {"ipc", "instructions per cycle", INSTRUCTIONS, CYCLES, 1, NULL, 0},
    {"cpi", "cycles per instruction", CYCLES, INSTRUCTIONS, 1, NULL, 0},
    {"clock_ghz", "cycles per nanosecond of task-clock", CYCLES, "task-clock", 1e-6, NULL, 0},
    {"mem_pct", "loads and stores, % of instructions", RETIRED_LOADS, INSTRUCTIONS, 100,
     RETIRED_STORES, 1},
    {"mem_pct", "L1D loads and stores, % of instructions", "l1-dcache-loads", INSTRUCTIONS, 100,
     "l1-dcache-stores", 1},
    {"branch_pct", "branches, % of instructions", BRANCHES, INSTRUCTIONS, 100, NULL, 0},
    {"uncond_pct", "unconditional branches, % of instructions", BRANCHES, INSTRUCTIONS, 100,
     CONDITIONAL, -1},
    {"branch_miss_pct", "mispredicted, % of branches", MISPREDICTED, BRANCHES, 100, NULL, 0},
    {"l1_miss_pct", "L1D misses, % of retired loads",
     "mem_load_retired.l1_miss mem_load_uops_retired.l1_miss", RETIRED_LOADS, 100, NULL, 0},
    {"l1_miss_pct", "L1D misses, % of L1D loads", "l1-dcache-load-misses", "l1-dcache-loads", 100,
     NULL, 0},
    {"l1_miss_pct", "L1D refills, % of L1D accesses", "l1d_cache_refill", "l1d_cache", 100, NULL,
     0},
    {"l2_miss_pct", "L2 misses, % of loads that missed L1D",
     "mem_load_retired.l2_miss mem_load_uops_retired.l2_miss",
     "mem_load_retired.l1_miss mem_load_uops_retired.l1_miss", 100, NULL, 0},
    {"l2_miss_pct", "L2 refills, % of L2 accesses", "l2d_cache_refill", "l2d_cache", 100, NULL, 0},
    {"llc_miss_pct", "last-level misses, % of its loads", "llc-load-misses", "llc-loads", 100, NULL,
     0},
    {"cache_miss_pct", "cache-misses, % of cache-references", "cache-misses", "cache-references",
     100, NULL, 0},
    {"dtlb_miss_pct", "data TLB misses, % of its loads", "dtlb-load-misses", "dtlb-loads", 100,
     NULL, 0},
};

/* Far more core types and modifiers than any machine has. */
enum { SCOPE_LIMIT = 256 };

static const perf_event_t *find(GHashTable *by_name, const char *scope, const char *names)
{
    g_auto(GStrv) choices = g_strsplit(names, " ", -1);
    for (char **name = choices; *name; name++) {
        g_autofree char *key = g_strconcat(scope, " ", *name, NULL);
        const perf_event_t *const event = g_hash_table_lookup(by_name, key);
        if (event)
            return event;
    }
    return NULL;
}

static bool apply(const rate_rule_t *rule, GHashTable *by_name, perf_rate_t *rate)
{
    const perf_event_t *const part = find(by_name, rate->scope, rule->part);
    const perf_event_t *const whole = find(by_name, rate->scope, rule->whole);
    const perf_event_t *const other = rule->other ? find(by_name, rate->scope, rule->other) : part;
    if (!part || !whole || !other || part->rows != whole->rows || other->rows != whole->rows)
        return false;
    rate->name = rule->name;
    rate->meaning = rule->meaning;
    rate->value = rule->scale * ratio(part->value + rule->other_sign * other->value, whole->value);
    rate->running_pct = fmin(fmin(part->running_pct, other->running_pct), whole->running_pct);
    return rate->value >= 0.0;
}

static void add_rates(GArray *rates, GHashTable *by_name, const char *scope)
{
    const char *last_name = "";
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        perf_rate_t rate;
        g_strlcpy(rate.scope, scope, sizeof rate.scope);
        if (strcmp(rules[i].name, last_name) != 0 && apply(&rules[i], by_name, &rate)) {
            g_array_append_val(rates, rate);
            last_name = rate.name;
        }
    }
}

GArray *perf_rates(const perf_stat_t *stat)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) scopes = g_ptr_array_new_with_free_func(g_free);
    EACH (const perf_event_t, event, stat->events) {
        if (event->status != PERF_COUNTED && event->status != PERF_MULTIPLEXED)
            continue;
        const perf_name_t name = perf_name_split(event->name);
        /* Precision (p) and pinning (d) do not change what is counted. */
        g_autoptr(GString) scope = g_string_new(strcmp(name.pmu, "cpu") == 0 ? "" : name.pmu);
        const char *colon = ":";
        for (const char *mode = "ukh"; *mode; mode++) {
            if (strchr(name.modifiers, *mode)) {
                g_string_append_printf(scope, "%s%c", colon, *mode);
                colon = "";
            }
        }
        if (*name.cgroup)
            g_string_append_printf(scope, "%s%s", scope->len ? " " : "", name.cgroup);
        g_hash_table_insert(by_name, g_strconcat(scope->str, " ", name.event, NULL), (void *)event);
        if (scopes->len < SCOPE_LIMIT &&
            !g_ptr_array_find_with_equal_func(scopes, scope->str, g_str_equal, NULL))
            g_ptr_array_add(scopes, g_strdup(scope->str));
    }
    GArray *const rates = g_array_new(false, false, sizeof(perf_rate_t));
    for (guint i = 0; i < scopes->len; i++)
        add_rates(rates, by_name, scopes->pdata[i]);
    return rates;
}
