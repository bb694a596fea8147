/*
 * Makes the instructions of callgrind's functions and calls add up. Two things keep them from it:
 * callgrind counts every turn of a `rep`, and it charges functions that call each other for the
 * same instructions again at every level.
 *
 * So the functions are split into groups that call each other, in a circle; most are a group of
 * one. The groups are settled from the callees up. What a group loses, each call to it loses too,
 * in proportion, and no call within a group may cost more than the whole group does.
 */

#include "analysis/metrics/counts.h"
#include "analysis/metrics/profile.h"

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
        const instruction_t *const instruction =
            disassembly_find(disassembly, site->function->object, site->address);
        if (!instruction || !instruction->opcode.is_repeated)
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
