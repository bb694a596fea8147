#include "analysis/metrics/counters.h"

#include "analysis/metrics/formulas.h"
#include "analysis/metrics/statistics.h"

enum {
    RUN_LIMIT = 256,
    TERM_LIMIT = 256,
};

json_t *rounds_parse(const char *text, GError **error)
{
    g_autoptr(json_t) output = json_parse(text, error);
    if (output &&
        (!json_is_array(json_at(output, "rounds")) || isnan(json_get_number(output, "checksum"))))
        return null_input(error, "it has no `rounds` and `checksum`, so the run did not finish; "
                                 "measure it again");
    return g_steal_pointer(&output);
}

double rounds_event(const json_t *output, const char *event)
{
    const json_t *const rounds = json_at(output, "rounds");
    g_autofree double *values = g_new(double, json_array_size(rounds));
    EACH (const json_t, round, rounds) {
        values[round_index] = json_get_number(round, "events", event, "value");
        if (!(values[round_index] >= 0.0))
            return NAN;
    }
    return stats_median(values, json_array_size(rounds)).value;
}

const char *rounds_problem(const json_t *output, const char *event)
{
    EACH (const json_t, round, json_at(output, "rounds")) {
        if (*json_get_text(round, "events", event, "problem"))
            return json_get_text(round, "events", event, "problem");
    }
    return "";
}

double perf_whole_count(const perf_stat_t *stat, const char *event)
{
    const perf_name_t wanted = perf_name_split(event);
    EACH (const perf_event_t, found, stat->events) {
        if (found->status == PERF_COUNTED &&
            strcmp(perf_name_split(found->name).event, wanted.event) == 0)
            return strcmp(found->unit, "msec") == 0 ? found->value / 1e3 : found->value;
    }
    return NAN;
}

/* Gives each term a "count", if this run has its event. */
static bool load_run(const raw_t *raw, const char *name, const json_t *quantities, GError **error)
{
    g_autofree char *text = raw_text(raw, name, error);
    if (!text)
        return false;
    g_autoptr(arena_t) arena = arena_new();
    const perf_stat_t *const stat = perf_stat_parse(arena, text, NULL, error);
    if (!stat)
        return fail_at(error, "%s: ", name);
    if (stat->events->len > TERM_LIMIT)
        return fail_input(error, "%s has more events than one run takes; collect again", name);
    for (count_kind_t kind = 0; kind < COUNT_HARDWARE_KINDS; kind++) {
        EACH (json_t, term, json_at(quantities, count_names[kind])) {
            const char *const event = json_get_text(term, "event");
            const double count = term_index < TERM_LIMIT ? perf_whole_count(stat, event) : NAN;
            if (!isnan(count))
                json_set_number(term, "count", count);
        }
    }
    return true;
}

counts_t perf_load(const raw_t *raw, const char *name, const char **family)
{
    const char *const plan_name = arena_format(raw->arena, PERF_PLAN_FILE, name);
    g_autoptr(json_t) plan = raw_json(raw, plan_name, raw_error(raw));
    const json_t *const quantities = json_at(plan, "quantities");
    const double runs = json_get_number(plan, "runs");
    bool is_whole =
        (runs >= 0.0 && runs <= RUN_LIMIT) ||
        fail_input(raw_error(raw), "%s does not say how many runs perf made", plan_name);
    for (size_t run = 1; is_whole && run <= (size_t)runs; run++)
        is_whole = load_run(raw, arena_format(raw->arena, PERF_RUN_FILE, name, run), quantities,
                            raw_error(raw));

    counts_t counts = counts_unknown();
    for (count_kind_t kind = 0; is_whole && kind < COUNT_HARDWARE_KINDS; kind++) {
        const json_t *const terms = json_at(quantities, count_names[kind]);
        double sum = json_array_size(terms) ? 0.0 : NAN;
        EACH (const json_t, term, terms)
            sum += json_get_number(term, "weight") * json_get_number(term, "count");
        counts_set(&counts, kind, sum >= 0.0 ? sum : NAN, SOURCE_HARDWARE);
    }
    *family = g_strcanon(arena_text(raw->arena, json_get_text(plan, "family")),
                         G_CSET_a_2_z G_CSET_DIGITS, '-');
    return counts;
}

/* Rates */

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
    const perf_event_t *event = NULL;
    for (char **name = choices; *name && !event; name++) {
        g_autofree char *key = g_strconcat(scope, " ", *name, NULL);
        event = g_hash_table_lookup(by_name, key);
    }
    return event;
}

static void add_rates(GArray *rates, GHashTable *by_name, const char *scope)
{
    const char *last_name = "";
    for (const rate_rule_t *rule = rules; rule < rules + G_N_ELEMENTS(rules); rule++) {
        const perf_event_t *const part = find(by_name, scope, rule->part);
        const perf_event_t *const whole = find(by_name, scope, rule->whole);
        const perf_event_t *const other = rule->other ? find(by_name, scope, rule->other) : part;
        if (!part || !whole || !other || part->rows != whole->rows || other->rows != whole->rows)
            continue;
        const perf_rate_t rate = {
            rule->name, rule->meaning, scope,
            rule->scale * ratio(part->value + rule->other_sign * other->value, whole->value),
            fmin(fmin(part->running_pct, other->running_pct), whole->running_pct)};
        if (rate.value >= 0.0 && strcmp(rule->name, last_name) != 0) {
            g_array_append_val(rates, rate);
            last_name = rule->name;
        }
    }
}

static const char *scope_of(arena_t *arena, const perf_name_t *name)
{
    g_autoptr(GString) scope = g_string_new(strcmp(name->pmu, "cpu") == 0 ? "" : name->pmu);
    /* Precision (p) and pinning (d) do not change what is counted. */
    if (strpbrk(name->modifiers, "ukh"))
        g_string_append_c(scope, ':');
    for (const char *mode = "ukh"; *mode; mode++) {
        if (strchr(name->modifiers, *mode))
            g_string_append_c(scope, *mode);
    }
    if (*name->cgroup)
        list_append(scope, " ", "%s", name->cgroup);
    return arena_intern(arena, scope->str);
}

GArray *perf_rates(arena_t *arena, const perf_stat_t *stat)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GPtrArray *const scopes = arena_pointers(arena);
    EACH (const perf_event_t, event, stat->events) {
        if (event->status != PERF_COUNTED && event->status != PERF_MULTIPLEXED)
            continue;
        const perf_name_t name = perf_name_split(event->name);
        const char *const scope = scope_of(arena, &name);
        g_hash_table_insert(by_name, g_strconcat(scope, " ", name.event, NULL), (void *)event);
        if (scopes->len < SCOPE_LIMIT && !g_ptr_array_find(scopes, scope, NULL))
            g_ptr_array_add(scopes, (void *)scope);
    }
    GArray *const rates = arena_array(arena, sizeof(perf_rate_t));
    EACH (const char, scope, scopes)
        add_rates(rates, by_name, scope);
    return rates;
}
