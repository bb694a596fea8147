/* The part of a call graph that fits a page: the costliest functions, and what lies under the
 * worst. */
#include <string.h>

#include "analysis/studies/calls_present.h"

/* A function or a call below this share of the instructions is left out. */
#define SMALLEST_PCT 1.0
enum {
    COSTLY_NODES = 18,
    NODE_LIMIT = 28,
    EDGE_LIMIT = 80,
    LABEL_CHARACTERS = 44
};

static void add_node(GPtrArray *nodes, const callgrind_function_t *function)
{
    if (nodes->len < NODE_LIMIT && !g_ptr_array_find(nodes, function, NULL))
        g_ptr_array_add(nodes, (void *)function);
}

static int costliest_first(const void *a, const void *b)
{
    const double left = (*(const callgrind_function_t *const *)a)->inclusive[0];
    const double right = (*(const callgrind_function_t *const *)b)->inclusive[0];
    return (left < right) - (left > right);
}

/* What runs before main and only passes control on says nothing about the program. */
static bool is_above_main(const callgrind_t *profile, const callgrind_function_t *function)
{
    const callgrind_function_t *const main_function = callgrind_find(profile, "main");
    return main_function && function->inclusive[0] > main_function->inclusive[0] &&
           function->calls <= 1.0 && calls_share_pct(profile, function->self) < SMALLEST_PCT &&
           calls_share_pct(profile, main_function->inclusive) > 50.0;
}

static GPtrArray *choose_nodes(const call_facts_t *facts)
{
    const callgrind_t *const profile = facts->profile;
    GPtrArray *const nodes = g_ptr_array_new();
    add_node(nodes, facts->bottleneck);
    if (facts->main_call) {
        add_node(nodes, facts->main_call->callee);
        add_node(nodes, facts->main_call->caller);
    }
    g_autoptr(GPtrArray) ranked = g_ptr_array_new();
    g_ptr_array_extend(ranked, profile->functions, NULL, NULL);
    g_ptr_array_sort(ranked, costliest_first);
    for (guint i = 0; i < MIN(ranked->len, 2 * NODE_LIMIT) && nodes->len < COSTLY_NODES; i++) {
        const callgrind_function_t *const function = ranked->pdata[i];
        if (calls_share_pct(profile, function->inclusive) >= SMALLEST_PCT &&
            !is_above_main(profile, function))
            add_node(nodes, function);
    }
    for (guint i = 0; i < profile->calls->len; i++) {
        const callgrind_call_t *const call = profile->calls->pdata[i];
        if (call->caller == facts->bottleneck)
            add_node(nodes, call->callee);
    }
    return nodes;
}

/* Cut as it is, a long C++ name would show only its class's template arguments. */
static char *short_name(const char *name)
{
    if (strlen(name) <= LABEL_CHARACTERS)
        return g_strdup(name);
    GString *const kept = g_string_new(NULL);
    size_t depth = 0;
    for (const char *at = name; *at; at++) {
        if (depth == 0 && g_str_has_prefix(at, "operator")) {
            const size_t length = strlen("operator") + strspn(at + strlen("operator"), "<=>-");
            g_string_append_len(kept, at, (gssize)length);
            at += length - 1;
        } else if (*at == '<') {
            g_string_append(kept, depth++ == 0 ? "<>" : "");
        } else if (depth == 0) {
            g_string_append_c(kept, *at);
        } else if (*at == '>') {
            depth--;
        }
    }
    return g_string_free(kept, false);
}

/* Inside quotes, graphviz reads backslash escapes and HTML entities. */
static void append_label_text(GString *dot, const char *text)
{
    size_t characters = 0;
    for (; *text && characters < LABEL_CHARACTERS; text = g_utf8_next_char(text), characters++) {
        if (strchr("\"\\&", *text))
            g_string_append(dot, *text == '&' ? "&amp;" : *text == '"' ? "\\\"" : "\\\\");
        else
            g_string_append_unichar(dot, g_ascii_iscntrl(*text) ? ' ' : g_utf8_get_char(text));
    }
    g_string_append(dot, *text ? "..." : "");
}

static void append_node(GString *dot, report_t *report, const call_facts_t *facts, guint number,
                        const callgrind_function_t *function)
{
    static const char *const claims[] = {
        [CLAIM_BOTTLENECK] = "\\nBOTTLENECK", [CLAIM_INSTRUCTIONS] = "\\nMOST INSTRUCTIONS"};
    const bool is_bottleneck = function == facts->bottleneck;
    const bool is_most_called = function == facts->most_called;
    g_string_append_printf(dot, "  n%u [label=\"", number);
    g_autofree char *name = short_name(calls_function_name(report, function));
    append_label_text(dot, name);
    g_string_append_printf(dot, "\\nself %.1f%%, with callees %.1f%%%s%s\"",
                           calls_share_pct(facts->profile, function->self),
                           calls_share_pct(facts->profile, function->inclusive),
                           is_bottleneck ? claims[facts->claim] : "",
                           is_most_called ? "\\nMOST CALLED" : "");
    if (is_bottleneck || is_most_called)
        g_string_append_printf(dot, ", fillcolor=\"%s\"", is_bottleneck ? "#F5CF80" : "#ABD9F4");
    g_string_append(dot, "];\n");
}

static void append_edges(GString *dot, const call_facts_t *facts, GPtrArray *nodes)
{
    size_t edges = 0;
    for (guint i = 0; i < facts->profile->calls->len && edges < EDGE_LIMIT; i++) {
        const callgrind_call_t *const call = facts->profile->calls->pdata[i];
        const double share = calls_share_pct(facts->profile, call->inclusive);
        const bool matters = share >= SMALLEST_PCT / 10 || call == facts->main_call ||
                             call->caller == facts->bottleneck;
        guint from = 0;
        guint to = 0;
        if (!matters || !g_ptr_array_find(nodes, call->caller, &from) ||
            !g_ptr_array_find(nodes, call->callee, &to))
            continue;
        edges++;
        g_string_append_printf(dot, "  n%u -> n%u [label=\" %s %s \", penwidth=%.1f];\n", from, to,
                               number_grouped(call->calls).text,
                               call->calls == 1.0 ? "call" : "calls",
                               share > 0.0 ? 1.0 + share / 30.0 : 1.0);
    }
}

char *call_graph_dot(report_t *report, const call_facts_t *facts, const char *subject)
{
    GString *const dot = g_string_new(
        "digraph calls {\n"
        "  graph [fontname=\"DejaVu Sans\", fontsize=13, labelloc=t, pad=0.2, size=\"16,16\"];\n"
        "  node [fontname=\"DejaVu Sans\", fontsize=11, shape=box, style=\"filled,rounded\", "
        "fillcolor=\"#F2F2F2\"];\n"
        "  edge [fontname=\"DejaVu Sans\", fontsize=10, color=\"#666666\"];\n"
        "  label=\"Call graph of ");
    append_label_text(dot, subject);
    g_string_append_printf(dot, "\\nShares of the instructions executed. Source: %s.\\n \";\n",
                           source_name(SOURCE_COUNTED));
    g_autoptr(GPtrArray) nodes = choose_nodes(facts);
    for (guint i = 0; i < nodes->len; i++)
        append_node(dot, report, facts, i, nodes->pdata[i]);
    append_edges(dot, facts, nodes);
    g_string_append(dot, "}\n");
    return g_string_free(dot, false);
}
