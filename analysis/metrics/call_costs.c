#include "analysis/metrics/call_costs.h"

#include <math.h>

#include "analysis/metrics/counts.h"

typedef struct node node_t;
struct node {
    callgrind_function_t *function;
    double repeats;   /* turns of `rep` that are no instructions */
    GPtrArray *calls; /* of callgrind_call_t, from here */

    /* Tarjan's search for cycles. */
    guint order; /* from 1; 0 until it is visited */
    guint lowest;
    guint next_call;
    node_t *cycle; /* the first node of its cycle, once that is complete */

    double kept; /* in a cycle's first node: the share of its cost that is left without repeats */
};

typedef struct {
    GHashTable *nodes; /* by function */
    GPtrArray *open;   /* visited, and in no complete cycle yet */
    guint visited;
} graph_t;

static node_t *node_of(const graph_t *graph, const callgrind_function_t *function)
{
    return g_hash_table_lookup(graph->nodes, function);
}

static void node_free(void *node)
{
    g_ptr_array_unref(((node_t *)node)->calls);
    g_free(node);
}

static void take_out_repeats(const graph_t *graph, callgrind_t *profile,
                             const disassembly_t *disassembly)
{
    for (guint i = 0; i < profile->sites->len; i++) {
        callgrind_site_t *const site = &g_array_index(profile->sites, callgrind_site_t, i);
        const instruction_t *const instruction =
            disassembly_find(disassembly, site->function->object, site->address);
        if (!instruction || !instruction->opcode.is_repeated)
            continue;
        const double repeats = site->executions - repeated_executions(profile->sites, i);
        site->executions -= repeats;
        node_of(graph, site->function)->repeats += repeats;
        profile->totals[0] -= repeats;
    }
}

/* Every cycle that it calls is settled already. A function alone is a cycle of one. */
static void settle_cycle(const graph_t *graph, node_t *const *members, guint count)
{
    double before = 0.0;
    double after = 0.0;
    for (guint m = 0; m < count; m++) {
        before += members[m]->function->self[0];
        members[m]->function->self[0] -= members[m]->repeats;
        after += members[m]->function->self[0];
        for (guint c = 0; c < members[m]->calls->len; c++) {
            callgrind_call_t *const call = members[m]->calls->pdata[c];
            const node_t *const cycle = node_of(graph, call->callee)->cycle;
            if (cycle == members[0])
                continue;
            before += call->inclusive[0];
            call->inclusive[0] *= cycle->kept;
            after += call->inclusive[0];
        }
    }
    members[0]->kept = before > 0.0 ? after / before : 1.0;

    for (guint m = 0; m < count; m++) {
        double inclusive = members[m]->function->self[0];
        for (guint c = 0; c < members[m]->calls->len; c++) {
            callgrind_call_t *const call = members[m]->calls->pdata[c];
            if (node_of(graph, call->callee)->cycle == members[0])
                call->inclusive[0] = fmin(call->inclusive[0] * members[0]->kept, after);
            inclusive += call->callee == call->caller ? 0.0 : call->inclusive[0];
        }
        members[m]->function->inclusive[0] = fmin(inclusive, after);
    }
}

static void close_cycle(const graph_t *graph, node_t *first)
{
    guint start = graph->open->len;
    do {
        ((node_t *)graph->open->pdata[--start])->cycle = first;
    } while (graph->open->pdata[start] != first);
    settle_cycle(graph, (node_t **)graph->open->pdata + start, graph->open->len - start);
    g_ptr_array_set_size(graph->open, (gint)start);
}

/* With a stack of its own: a chain of calls may be deeper than ours. */
static void search_from(graph_t *graph, node_t *root)
{
    g_autoptr(GPtrArray) path = g_ptr_array_new();
    g_ptr_array_add(path, root);
    while (path->len) {
        node_t *const node = path->pdata[path->len - 1];
        if (!node->order) {
            node->order = node->lowest = ++graph->visited;
            g_ptr_array_add(graph->open, node);
        }
        if (node->next_call == node->calls->len) {
            if (node->lowest == node->order)
                close_cycle(graph, node);
            g_ptr_array_remove_index(path, path->len - 1);
            continue;
        }
        const callgrind_call_t *const call = node->calls->pdata[node->next_call];
        node_t *const callee = node_of(graph, call->callee);
        if (!callee->order) {
            g_ptr_array_add(path, callee);
            continue;
        }
        if (!callee->cycle)
            node->lowest = MIN(node->lowest, callee->lowest);
        node->next_call++;
    }
}

void call_costs_settle(callgrind_t *profile, const disassembly_t *disassembly)
{
    g_autoptr(GHashTable) nodes = g_hash_table_new_full(NULL, NULL, NULL, node_free);
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    graph_t graph = {.nodes = nodes, .open = open};
    for (guint i = 0; i < profile->functions->len; i++) {
        node_t *const node = g_new(node_t, 1);
        *node = (node_t){.function = profile->functions->pdata[i], .calls = g_ptr_array_new()};
        g_hash_table_insert(nodes, node->function, node);
    }
    for (guint i = 0; i < profile->calls->len; i++) {
        callgrind_call_t *const call = profile->calls->pdata[i];
        g_ptr_array_add(node_of(&graph, call->caller)->calls, call);
    }
    if (disassembly && g_strcmp0(profile->events[0], "Ir") == 0)
        take_out_repeats(&graph, profile, disassembly);
    for (guint i = 0; i < profile->functions->len; i++) {
        node_t *const node = node_of(&graph, profile->functions->pdata[i]);
        if (!node->order)
            search_from(&graph, node);
    }
    callgrind_sort_functions(profile);
}
