#include "analysis/measure/tools/hardware.h"

#include <math.h>

#include "analysis/core/files.h"
#include "analysis/core/process.h"

static const struct {
    const char *variant;
    const char *kib;
    const char *name;
} routines[ROUTINES] = {
    [ROUTINE_DOUBLES] = {"doubles", "1", "the known loop"},
    [ROUTINE_SINGLES] = {"singles", "1", "the known loop in single precision"},
    [ROUTINE_L2_LOADS] = {"loads", "128", "loads that fit in L2"},
    [ROUTINE_FAR_LOADS] = {"loads", "32768", "loads that all miss"},
    [ROUTINE_FAR_STORES] = {"stores", "32768", "stores that all miss"},
    [ROUTINE_STREAM] = {"stream", "32768", "loads that are prefetched"},
};

/* What a turn must count, from `low` to `high`, before the margin. */
typedef struct {
    count_kind_t kind;
    routine_t routine;
    double low, high;
    bool is_rough; /* it depends a little on the CPU, so it gets the wider margin */
} fact_t;

/* The first for a kind is the one that is quoted when all hold. */
static const fact_t facts[] = {
    {COUNT_INSTRUCTIONS, ROUTINE_DOUBLES, 19, 19, .is_rough = false},
    {COUNT_MEM_OPS, ROUTINE_DOUBLES, 6, 6, .is_rough = false},
    {COUNT_BRANCHES, ROUTINE_DOUBLES, 3, 3, .is_rough = false},
    {COUNT_COND_BRANCHES, ROUTINE_DOUBLES, 2, 2, .is_rough = false},
    {COUNT_UNCOND_BRANCHES, ROUTINE_DOUBLES, 1, 1, .is_rough = false},
    {COUNT_FP_INSTRUCTIONS, ROUTINE_DOUBLES, 5, 5, .is_rough = false},
    {COUNT_FP_INSTRUCTIONS, ROUTINE_SINGLES, 5, 5, .is_rough = false},
    {COUNT_FLOPS, ROUTINE_DOUBLES, 8, 8, .is_rough = false},
    {COUNT_FLOPS, ROUTINE_SINGLES, 14, 14, .is_rough = false},
    {COUNT_VECTOR_FLOPS, ROUTINE_DOUBLES, 6, 6, .is_rough = false},
    {COUNT_VECTOR_FLOPS, ROUTINE_SINGLES, 12, 12, .is_rough = false},
    /* No count of cycles is known: this is only what any CPU could take. */
    {COUNT_CYCLES, ROUTINE_DOUBLES, 2, 400, .is_rough = false},
    {COUNT_BRANCH_MISSES, ROUTINE_DOUBLES, 0.5, 0.5, .is_rough = true},
    {COUNT_L1_ACCESSES, ROUTINE_FAR_LOADS, 1, 1, .is_rough = true},
    {COUNT_L1_ACCESSES, ROUTINE_DOUBLES, 4, 6, .is_rough = false}, /* the stores may count */
    {COUNT_L1_MISSES, ROUTINE_FAR_LOADS, 1, 1, .is_rough = true},
    {COUNT_L1_MISSES, ROUTINE_DOUBLES, 0, 0.02, .is_rough = true},
    {COUNT_L2_ACCESSES, ROUTINE_FAR_LOADS, 1, 1, .is_rough = true},
    {COUNT_L2_ACCESSES, ROUTINE_DOUBLES, 0, 0.02, .is_rough = true},
    {COUNT_L2_MISSES, ROUTINE_FAR_LOADS, 1, 1, .is_rough = true},
    {COUNT_L2_MISSES, ROUTINE_L2_LOADS, 0, 0.4, .is_rough = true}, /* small pages collide there */
};

bool proof_uses(count_kind_t kind, routine_t routine)
{
    if (routine == ROUTINE_FAR_STORES || routine == ROUTINE_STREAM)
        return COUNT_BIT(kind) & (COUNTS_OF_L1 | COUNTS_OF_L2);
    for (size_t i = 0; i < G_N_ELEMENTS(facts); i++) {
        if (facts[i].kind == kind && facts[i].routine == routine)
            return true;
    }
    return false;
}

GPtrArray *proof_argv(routine_t routine)
{
    GPtrArray *const argv = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(argv, home_path("companions/known"));
    args_add(argv, ARGS(routines[routine].variant, routines[routine].kib));
    g_ptr_array_add(argv, g_strdup_printf("%d", PROOF_TURNS));
    return argv;
}

readings_t readings_unknown(void)
{
    readings_t readings;
    for (routine_t routine = 0; routine < ROUTINES; routine++)
        readings.count[routine] = NAN;
    return readings;
}

static double per_turn(const readings_t *readings, routine_t routine)
{
    return readings->count[routine] / PROOF_TURNS;
}

static double margin_pct(const config_t *config, bool is_rough)
{
    return config_number(config, "counters", is_rough ? "rough_margin_pct" : "margin_pct");
}

static proof_t check_fact(const config_t *config, const fact_t *fact, double count)
{
    const double margin = margin_pct(config, fact->is_rough);
    proof_t proof = {.passed = count >= fact->low * (1.0 - margin / 100.0) &&
                               count <= fact->high * (1.0 + margin / 100.0)};
    g_autofree char *right = fact->low == fact->high
                                 ? g_strdup_printf("%g", fact->low)
                                 : g_strdup_printf("%g to %g", fact->low, fact->high);
    if (isnan(count))
        g_snprintf(proof.text, sizeof proof.text, "gave no count for %s",
                   routines[fact->routine].name);
    else
        g_snprintf(proof.text, sizeof proof.text,
                   "counts %.3f a turn of %s, %s %g%% of the true %s", count,
                   routines[fact->routine].name, proof.passed ? "within" : "not within", margin,
                   right);
    return proof;
}

proof_t proof_of_event(const config_t *config, count_kind_t kind, const readings_t *readings)
{
    proof_t first = {.passed = true, .text = "is the kernel's clock, and needs no proof"};
    bool has_first = false;
    for (const fact_t *fact = facts; fact < facts + G_N_ELEMENTS(facts); fact++) {
        const double count = per_turn(readings, fact->routine);
        if (fact->kind != kind || (fact->routine == ROUTINE_SINGLES && isnan(count)))
            continue;
        const proof_t proof = check_fact(config, fact, count);
        if (!proof.passed)
            return proof;
        if (!has_first)
            first = proof;
        has_first = true;
    }
    return first;
}

count_kind_t proof_partner(count_kind_t kind)
{
    if (kind == COUNT_L1_ACCESSES)
        return COUNT_L1_MISSES;
    return kind == COUNT_L2_ACCESSES ? COUNT_L2_MISSES : COUNT_KINDS;
}

static proof_t unlike(routine_t routine, const readings_t *accesses, const readings_t *misses)
{
    proof_t proof = {.passed = false};
    g_snprintf(proof.text, sizeof proof.text,
               "counts another kind of access than the misses do: %.2f against %.2f a turn of %s",
               per_turn(accesses, routine), per_turn(misses, routine), routines[routine].name);
    return proof;
}

proof_t proof_of_rate(const config_t *config, count_kind_t kind, const readings_t *accesses,
                      const readings_t *misses)
{
    const proof_t alone = proof_of_event(config, kind, accesses);
    if (!alone.passed)
        return alone;
    const double margin = margin_pct(config, true) / 100.0;
    /* Where every access misses, the two must agree: on stores, both may count none. */
    for (routine_t routine = ROUTINE_FAR_LOADS; routine <= ROUTINE_FAR_STORES; routine++) {
        if (!(fabs(per_turn(accesses, routine) - per_turn(misses, routine)) <= margin))
            return unlike(routine, accesses, misses);
    }
    /* Misses that include the prefetchers', over accesses that do not, give over 100%. */
    if (!(per_turn(misses, ROUTINE_STREAM) <=
          per_turn(accesses, ROUTINE_STREAM) * (1.0 + margin) + 0.01))
        return unlike(ROUTINE_STREAM, accesses, misses);
    return alone;
}
