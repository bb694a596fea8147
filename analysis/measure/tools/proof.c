#include "analysis/measure/tools/hardware.h"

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
    EACH (const fact_t, fact, ROWS(facts)) {
        if (fact->kind == kind && fact->routine == routine)
            return true;
    }
    return false;
}

subject_t proof_subject(collector_t *collector, routine_t routine)
{
    arena_t *const arena = collector->arena;
    const char *const *const argv =
        ARGS(arena_take(arena, home_path("companions/known")), routines[routine].variant,
             routines[routine].kib, arena_format(arena, "%d", PROOF_TURNS));
    return (subject_t){.kind = SUBJECT_COMPANION, .argv = ARGS_JOINED(arena, argv)};
}

typedef struct {
    bool passed;
    const char *text; /* completes "EVENT ...": "counts 6.01 a turn where 6 is right" */
} proof_t;

static double margin_pct(const collector_t *collector, bool is_rough)
{
    return config_number(collector->config, "counters",
                         is_rough ? "rough_margin_pct" : "margin_pct");
}

static proof_t check_fact(collector_t *collector, const fact_t *fact, double count)
{
    const char *const routine = routines[fact->routine].name;
    if (isnan(count))
        return (proof_t){false, collector_format(collector, "gave no count for %s", routine)};
    const double margin = margin_pct(collector, fact->is_rough);
    const bool passed =
        count >= fact->low * (1.0 - margin / 100.0) && count <= fact->high * (1.0 + margin / 100.0);
    const char *const up_to =
        fact->low == fact->high ? "" : collector_format(collector, " to %g", fact->high);
    return (proof_t){passed, collector_format(collector,
                                              "counts %.3f a turn of %s, %s %g%% of the true %g%s",
                                              count, routine, passed ? "within" : "not within",
                                              margin, fact->low, up_to)};
}

static proof_t check_facts(collector_t *collector, count_kind_t kind, const double *a_turn)
{
    proof_t first = {0};
    EACH (const fact_t, fact, ROWS(facts)) {
        const double count = a_turn[fact->routine];
        if (fact->kind != kind || (fact->routine == ROUTINE_SINGLES && isnan(count)))
            continue;
        const proof_t proof = check_fact(collector, fact, count);
        if (!proof.passed)
            return proof;
        if (!first.passed)
            first = proof;
    }
    return first.passed ? first : (proof_t){true, "is the kernel's clock, and needs no proof"};
}

/* The routine which shows that the two count different kinds of access; ROUTINES if none does. */
static routine_t find_unlike(const double *accesses, const double *misses, double margin)
{
    /* Where every access misses, the two must agree: on stores, both may count none. */
    for (routine_t routine = ROUTINE_FAR_LOADS; routine <= ROUTINE_FAR_STORES; routine++) {
        if (!(fabs(accesses[routine] - misses[routine]) <= margin))
            return routine;
    }
    /* Misses that include the prefetchers', over accesses that do not, give over 100%. */
    const bool is_a_share =
        misses[ROUTINE_STREAM] <= accesses[ROUTINE_STREAM] * (1.0 + margin) + 0.01;
    return is_a_share ? ROUTINES : ROUTINE_STREAM;
}

static proof_t prove(const proofs_t *proofs, count_kind_t kind)
{
    collector_t *const collector = proofs->collector;
    const double *const own = proofs->a_turn[kind];
    const proof_t alone = check_facts(collector, kind, own);
    const bool is_accesses = kind == COUNT_L1_ACCESSES || kind == COUNT_L2_ACCESSES;
    const count_kind_t partner = kind == COUNT_L1_ACCESSES ? COUNT_L1_MISSES : COUNT_L2_MISSES;
    if (!alone.passed || !is_accesses || !(proofs->passed & COUNT_BIT(partner)))
        return alone;
    const double *const misses = proofs->a_turn[partner];
    const routine_t unlike = find_unlike(own, misses, margin_pct(collector, true) / 100.0);
    if (unlike == ROUTINES)
        return alone;
    return (proof_t){false, collector_format(collector,
                                             "counts another kind of access than the misses do: "
                                             "%.2f against %.2f a turn of %s",
                                             own[unlike], misses[unlike], routines[unlike].name)};
}

bool proofs_try(proofs_t *proofs, count_kind_t kind, const char *event,
                const double counts[ROUTINES])
{
    for (routine_t routine = 0; routine < ROUTINES; routine++)
        proofs->a_turn[kind][routine] = counts[routine] / PROOF_TURNS;
    const proof_t proof = prove(proofs, kind);
    if (proof.passed || !proofs->verdict[kind])
        proofs->verdict[kind] =
            collector_format(proofs->collector, "%s: %s %s", count_names[kind], event, proof.text);
    proofs->passed |= proof.passed ? COUNT_BIT(kind) : 0;
    return proof.passed;
}

void proofs_list_failures(const proofs_t *proofs, count_set_t kinds, GString *list)
{
    for (count_kind_t kind = 0; kind < COUNT_HARDWARE_KINDS; kind++) {
        if (kinds & ~proofs->passed & COUNT_BIT(kind) && proofs->verdict[kind])
            list_append(list, "; ", "%s", proofs->verdict[kind]);
    }
}

void proofs_doctor(const proofs_t *proofs, const doctor_t *doctor, const char *topic)
{
    for (count_kind_t kind = 0; kind < COUNT_HARDWARE_KINDS; kind++) {
        const bool is_used = proofs->passed & COUNT_BIT(kind);
        if (proofs->verdict[kind])
            doctor_say(doctor, topic, is_used, "%s%s", proofs->verdict[kind],
                       is_used ? "" : ". So it is not used");
    }
}
