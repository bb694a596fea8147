#include "analysis/metrics/counts.h"

static const double unclassified_limit = 0.01;

static double sum_of(const callgrind_t *profile, const double *cost, const char *first,
                     const char *second)
{
    return callgrind_cost(profile, cost, first) + callgrind_cost(profile, cost, second);
}

/* What the events give on their own. */
static counts_t from_events(const callgrind_t *profile, const double *cost)
{
    return (counts_t){
        .instructions = callgrind_cost(profile, cost, "Ir"),
        .cycles = NAN,
        .task_clock_s = NAN,
        .cond_branches = NAN,
        .l2_accesses = sum_of(profile, cost, "D1mr", "D1mw"),
        .l2_misses = sum_of(profile, cost, "DLmr", "DLmw"),
        .accesses = sum_of(profile, cost, "Dr", "Dw"),
        .l1_misses = sum_of(profile, cost, "D1mr", "D1mw"),
        .ll_misses = sum_of(profile, cost, "DLmr", "DLmw"),
        .ll_write_backs =
            sum_of(profile, cost, "DLdmr", "DLdmw") + callgrind_cost(profile, cost, "ILdmr"),
        .predictions = sum_of(profile, cost, "Bc", "Bi"),
        .mispredictions = sum_of(profile, cost, "Bcm", "Bim"),
    };
}

counts_t counts_with_callees(const callgrind_t *profile, const callgrind_function_t *function)
{
    counts_t counts = from_events(profile, function->inclusive);
    counts.mem_ops = counts.branches = counts.uncond_branches = counts.fp_instructions =
        counts.flops = counts.vector_flops = counts.stub_instructions = counts.unclassified = NAN;
    return counts;
}

static opcode_t opcode_at(const disassembly_t *disassembly, const callgrind_site_t *site)
{
    const instruction_t *const instruction =
        disassembly_find(disassembly, site->function->object, site->address);
    return instruction ? instruction->opcode : (opcode_t){.is_known = false};
}

/* callgrind counts every turn of a `rep`. It ran as often as the instruction that it falls into. */
static double repeated_executions(const GArray *sites, guint index)
{
    const callgrind_site_t *const site = &g_array_index(sites, callgrind_site_t, index);
    if (index + 1 == sites->len || site[1].function != site->function)
        return site->executions;
    return fmin(site->executions, site[1].calls > 0.0 ? site[1].calls : site[1].executions);
}

static void add_branch(counts_t *counts, const callgrind_site_t *site, bool is_unconditional)
{
    /* What a call costs beyond itself is a PLT stub, of which one instruction is a jump. */
    const double stub =
        is_unconditional && site->calls > 0.0 ? fmax(site->executions - site->calls, 0.0) : 0.0;
    const double branches = site->executions - stub + fmin(stub, site->calls);
    counts->stub_instructions += stub;
    counts->branches += branches;
    counts->uncond_branches += is_unconditional ? branches : 0.0;
}

static void add_site(counts_t *counts, const GArray *sites, guint index, opcode_t opcode)
{
    const callgrind_site_t *const site = &g_array_index(sites, callgrind_site_t, index);
    const double executions =
        opcode.is_repeated ? repeated_executions(sites, index) : site->executions;
    counts->instructions -= site->executions - executions;
    counts->mem_ops += fmin(site->data_accesses, executions);

    /* Code in no known object, such as a .plt.sec stub, still shows its jumps as calls. */
    if (opcode.is_branch || (!opcode.is_known && site->calls > 0.0))
        add_branch(counts, site, opcode.is_unconditional || !opcode.is_known);
    else if (!opcode.is_known)
        counts->unclassified += executions;
    counts->fp_instructions += opcode.flops ? executions : 0.0;
    counts->flops += opcode.flops * executions;
    counts->vector_flops += opcode.is_vector ? opcode.flops * executions : 0.0;
}

counts_t counts_of(const callgrind_t *profile, const disassembly_t *disassembly,
                   const callgrind_function_t *function)
{
    counts_t counts = from_events(profile, function ? function->self : profile->totals);
    EACH (const callgrind_site_t, site, profile->sites) {
        if (!function || site->function == function)
            add_site(&counts, profile->sites, site_index, opcode_at(disassembly, site));
    }

    const bool has_sites = profile->sites->len > 0;
    if (!has_sites || isnan(counts.accesses))
        counts.mem_ops = counts.accesses;
    if (!has_sites || !disassembly)
        counts.unclassified = counts.instructions;
    if (!disassembly || !(counts.unclassified <= unclassified_limit * counts.instructions))
        counts.branches = counts.uncond_branches = counts.fp_instructions = counts.flops =
            counts.vector_flops = counts.stub_instructions = NAN;
    return counts;
}

const instruction_t *site_instruction_in(const disassembly_t *disassembly,
                                         const callgrind_site_t *site, const char *name)
{
    const instruction_t *const instruction =
        disassembly_find(disassembly, site->function->object, site->address);
    const char *const owner =
        instruction && instruction->symbol ? instruction->symbol : site->function->name;
    return g_str_equal(owner, name) ? instruction : NULL;
}

double own_instructions(const callgrind_t *profile, const disassembly_t *disassembly,
                        const char *name)
{
    counts_t counts = {0};
    EACH (const callgrind_site_t, site, profile->sites) {
        const instruction_t *const instruction = site_instruction_in(disassembly, site, name);
        if (!instruction)
            continue;
        counts.instructions += site->executions;
        add_site(&counts, profile->sites, site_index, instruction->opcode);
    }
    return counts.instructions > 0.0 ? counts.instructions - counts.stub_instructions : NAN;
}

/*
 * Makes the instructions of callgrind's functions and calls add up. Two things keep them from it:
 * callgrind counts every turn of a `rep`, and it charges functions that call each other for the
 * same instructions again at every level.
 *
 * So the functions are split into groups that call each other, in a circle; most are a group of
 * one. The groups are settled from the callees up. What a group loses, each call to it loses too,
 * in proportion, and no call within a group may cost more than the whole group does.
 */

typedef struct {
    GPtrArray *members; /* of node_t */
    double share_left;  /* of its cost with callees, once the repeats are gone */
} group_t;

typedef struct {
    callgrind_function_t *function;
    double repeats;     /* turns of `rep` that are no instructions */
    GPtrArray *calls;   /* of callgrind_call_t, from here */
    GPtrArray *callees; /* of node_t: one for each of those */
    GPtrArray *callers; /* of node_t */
    bool is_seen;
    guint callers_seen;
    group_t *group;
} node_t;

/*
 * Kosaraju's two searches find the groups. This one goes from callee to caller, and lists a node
 * after all that it reaches. Its path is an array, as calls may go deeper than our stack.
 */
static void list_after_callers(node_t *start, GPtrArray *listed)
{
    g_autoptr(GPtrArray) path = g_ptr_array_new();
    start->is_seen = true;
    g_ptr_array_add(path, start);
    while (path->len) {
        node_t *const node = path->pdata[path->len - 1];
        if (node->callers_seen == node->callers->len) {
            g_ptr_array_add(listed, g_ptr_array_remove_index(path, path->len - 1));
            continue;
        }
        node_t *const caller = node->callers->pdata[node->callers_seen++];
        if (!caller->is_seen)
            g_ptr_array_add(path, caller);
        caller->is_seen = true;
    }
}

/* From the end of that list, all that a node calls is in its own group or in an earlier one. */
static group_t *gather_group(arena_t *arena, node_t *first)
{
    group_t *const group = first->group =
        ARENA_MAKE(arena, group_t, .members = arena_pointers(arena));
    g_ptr_array_add(group->members, first);
    EACH (const node_t, member, group->members) {
        EACH (node_t, callee, member->callees) {
            if (callee->group)
                continue;
            callee->group = group;
            g_ptr_array_add(group->members, callee);
        }
    }
    return group;
}

static const group_t *called_group(const node_t *node, guint call)
{
    return ((const node_t *)node->callees->pdata[call])->group;
}

static void settle_group(group_t *group)
{
    double before = 0.0;
    double after = 0.0;
    EACH (const node_t, member, group->members) {
        before += member->function->self[0];
        member->function->self[0] -= member->repeats;
        after += member->function->self[0];
        EACH (callgrind_call_t, call, member->calls) {
            if (called_group(member, call_index) == group)
                continue;
            before += call->inclusive[0];
            call->inclusive[0] *= called_group(member, call_index)->share_left;
            after += call->inclusive[0];
        }
    }
    group->share_left = before > 0.0 ? after / before : 1.0;

    EACH (const node_t, member, group->members) {
        double inclusive = member->function->self[0];
        EACH (callgrind_call_t, call, member->calls) {
            if (called_group(member, call_index) == group)
                call->inclusive[0] = fmin(call->inclusive[0] * group->share_left, after);
            inclusive += call->callee == call->caller ? 0.0 : call->inclusive[0];
        }
        member->function->inclusive[0] = fmin(inclusive, after);
    }
}

static void take_out_repeats(GHashTable *nodes, callgrind_t *callgrind,
                             const disassembly_t *disassembly)
{
    EACH (callgrind_site_t, site, callgrind->sites) {
        if (!opcode_at(disassembly, site).is_repeated)
            continue;
        const double repeats = site->executions - repeated_executions(callgrind->sites, site_index);
        site->executions -= repeats;
        ((node_t *)g_hash_table_lookup(nodes, site->function))->repeats += repeats;
        callgrind->totals[0] -= repeats;
    }
}

void call_costs_settle(callgrind_t *callgrind, const disassembly_t *disassembly)
{
    g_autoptr(arena_t) arena = arena_new();
    g_autoptr(GHashTable) nodes = g_hash_table_new(NULL, NULL); /* by function */
    node_t *const all = ARENA_NEW(arena, node_t, callgrind->functions->len);
    EACH (callgrind_function_t, function, callgrind->functions) {
        all[function_index] = (node_t){.function = function,
                                       .calls = arena_pointers(arena),
                                       .callees = arena_pointers(arena),
                                       .callers = arena_pointers(arena)};
        g_hash_table_insert(nodes, function, &all[function_index]);
    }
    EACH (callgrind_call_t, call, callgrind->calls) {
        node_t *const caller = g_hash_table_lookup(nodes, call->caller);
        node_t *const callee = g_hash_table_lookup(nodes, call->callee);
        g_ptr_array_add(caller->calls, call);
        g_ptr_array_add(caller->callees, callee);
        g_ptr_array_add(callee->callers, caller);
    }
    if (g_strcmp0(callgrind->events[0], "Ir") == 0)
        take_out_repeats(nodes, callgrind, disassembly);

    GPtrArray *const listed = arena_pointers(arena);
    for (guint i = 0; i < callgrind->functions->len; i++) {
        if (!all[i].is_seen)
            list_after_callers(&all[i], listed);
    }
    for (guint i = listed->len; i-- > 0;) {
        node_t *const node = listed->pdata[i];
        if (!node->group)
            settle_group(gather_group(arena, node));
    }
    callgrind_sort_functions(callgrind);
}
