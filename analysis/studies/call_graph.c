/* The hot functions and the call graph of a callgrind profile. */
#include "analysis/metrics/formulas.h"
#include "analysis/report/profile_view.h"
#include "analysis/studies/valgrind_view.h"

enum {
    LISTED_FUNCTIONS = 100,
    LISTED_CALLS = 300,
    SHOWN_FUNCTIONS = 10,
};

typedef struct {
    const callgrind_t *profile;
    calls_claim_t claim;
    const callgrind_function_t *bottleneck;
    const callgrind_function_t *most_called; /* NULL if nothing was called */
    const callgrind_function_t *level;       /* another that was called as often, or NULL */
    const callgrind_call_t *main_call;       /* of `most_called`, from its most frequent caller */
} call_facts_t;

static const char *name_of(const callgrind_function_t *function)
{
    g_autofree char *name = callgrind_name(function);
    return phrase("%s", name);
}

double calls_share_pct(const callgrind_t *profile, const double *cost)
{
    /* Functions that call each other are charged for the same instructions more than once. */
    const double share = percent(callgrind_cost(profile, cost, "Ir"),
                                 callgrind_cost(profile, profile->totals, "Ir"));
    return share > 100.0 ? 100.0 : share;
}

/* What -pg adds to every call is not the program's own. */
static bool is_profiler(const callgrind_function_t *function)
{
    return IS_ONE_OF(function->name, "mcount", "_mcount", "__mcount_internal");
}

bool calls_is_loaders(const callgrind_function_t *function)
{
    return strstr(function->object, "/ld-") != NULL;
}

static bool is_runtime(const callgrind_function_t *function)
{
    return calls_is_loaders(function) || strstr(function->object, "/libc.so") ||
           strstr(function->object, "/libc-") ||
           (!callgrind_has_symbol(function) && strcmp(function->object, "???") == 0);
}

/* What the loader and the C library call among themselves says nothing about the program. */
static bool is_programs(const callgrind_call_t *call)
{
    return !is_profiler(call->callee) && !calls_is_loaders(call->callee) &&
           !calls_is_loaders(call->caller) &&
           !(is_runtime(call->caller) && is_runtime(call->callee));
}

static call_facts_t find_facts(const callgrind_t *profile, calls_claim_t claim)
{
    call_facts_t facts = {profile, claim, .bottleneck = profile->functions->pdata[0]};
    for (guint i = 1; i < profile->functions->len && is_profiler(facts.bottleneck); i++)
        facts.bottleneck = profile->functions->pdata[i];

    g_autoptr(GHashTable) candidates = g_hash_table_new(NULL, NULL);
    EACH (const callgrind_call_t, call, profile->calls) {
        if (is_programs(call) && call->calls > 0.0)
            g_hash_table_add(candidates, (void *)call->callee);
    }
    EACH (const callgrind_function_t, function, profile->functions) {
        if (!g_hash_table_contains(candidates, function))
            continue;
        if (!facts.most_called || function->calls > facts.most_called->calls) {
            facts.most_called = function;
            facts.level = NULL;
        } else if (function->calls == facts.most_called->calls && !facts.level) {
            facts.level = function;
        }
    }
    EACH (const callgrind_call_t, call, profile->calls) {
        if (call->callee == facts.most_called &&
            (!facts.main_call || call->calls > facts.main_call->calls))
            facts.main_call = call;
    }
    return facts;
}

/* A function or a call below this share of the instructions is left out. */
#define SMALLEST_PCT 1.0
enum {
    COSTLY_NODES = 18,
    NODE_LIMIT = 28,
    EDGE_LIMIT = 80,
    LABEL_CHARACTERS = 44,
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
    EACH (const callgrind_call_t, call, profile->calls) {
        if (call->caller == facts->bottleneck)
            add_node(nodes, call->callee);
    }
    return nodes;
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

static void append_node(GString *dot, const call_facts_t *facts, guint number,
                        const callgrind_function_t *function)
{
    static const char *const claims[] = {
        [CLAIM_BOTTLENECK] = "\\nBOTTLENECK", [CLAIM_INSTRUCTIONS] = "\\nMOST INSTRUCTIONS"};
    const bool is_bottleneck = function == facts->bottleneck;
    const bool is_most_called = function == facts->most_called;
    g_string_append_printf(dot, "  n%u [label=\"", number);
    append_label_text(dot, phrase_short_name(name_of(function), LABEL_CHARACTERS));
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
    EACH (const callgrind_call_t, call, facts->profile->calls) {
        const double share = calls_share_pct(facts->profile, call->inclusive);
        const bool matters = share >= SMALLEST_PCT / 10 || call == facts->main_call ||
                             call->caller == facts->bottleneck;
        guint from = 0;
        guint to = 0;
        if (edges == EDGE_LIMIT || !matters || !g_ptr_array_find(nodes, call->caller, &from) ||
            !g_ptr_array_find(nodes, call->callee, &to))
            continue;
        edges++;
        g_string_append_printf(dot, "  n%u -> n%u [label=\" %s %s \", penwidth=%.1f];\n", from, to,
                               GROUPED(call->calls), call->calls == 1.0 ? "call" : "calls",
                               share > 0.0 ? 1.0 + share / 30.0 : 1.0);
    }
}

/* In graphviz's language. */
static const char *graph_of(arena_t *arena, const call_facts_t *facts, const char *subject)
{
    GString *const dot = arena_string(arena);
    g_string_append(
        dot,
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
    EACH (const callgrind_function_t, function, nodes)
        append_node(dot, facts, function_index, function);
    append_edges(dot, facts, nodes);
    g_string_append(dot, "}\n");
    return dot->str;
}

static void add_call_table(report_t *report, const char *prefix, const callgrind_t *profile)
{
    table_t *const table = report_add_table_as(report, "calls", phrase("%scalls", prefix));
    g_autoptr(GPtrArray) calls = g_ptr_array_new();
    g_ptr_array_extend(calls, profile->calls, NULL, NULL);
    SORT_BY(calls, callgrind_call_t, calls, SORT_FALLING);
    for (guint i = 0; i < MIN(calls->len, LISTED_CALLS); i++) {
        const callgrind_call_t *const call = calls->pdata[i];
        TABLE_ROW(table, SOURCE_COUNTED, PUT("caller", name_of(call->caller)),
                  PUT("callee", name_of(call->callee)), PUT("calls", call->calls),
                  PUT("inclusive_pct", calls_share_pct(profile, call->inclusive)));
    }
}

static void add_answer(section_t *section, const call_facts_t *facts)
{
    const char *const bottleneck = phrase_code(name_of(facts->bottleneck));
    const double self_pct = calls_share_pct(facts->profile, facts->bottleneck->self);
    const callgrind_call_t *const call = facts->main_call;
    const char *most_called = "No call was seen.";
    const char *brief = "";
    if (call) {
        const char *const callee = phrase_code(name_of(call->callee));
        const char *const caller = phrase_code(name_of(call->caller));
        const char *const tie =
            facts->level ? phrase(" (level with %s)", phrase_code(name_of(facts->level))) : "";
        most_called = phrase(
            "The most-called function is **%s**%s, with %s calls, of which %s come from **%s**.",
            callee, tie, GROUPED(call->callee->calls), GROUPED(call->calls), caller);
        brief = phrase(" Most called: %s, by %s.", callee, caller);
    }
    if (facts->claim == CLAIM_INSTRUCTIONS)
        section_answer(section,
                       "**%s** has most instructions, %s%%, in its own code. That is no share of "
                       "the time: an instruction can take a fraction of a cycle, or hundreds. %s",
                       bottleneck, ROUNDED(self_pct), most_called);
    else
        section_answer(section,
                       "The bottleneck is **%s**, with %s%% of the instructions in its own code. "
                       "If time follows instructions, Amdahl's bound on speeding up that function "
                       "alone is 1 / (1 - %s) = %s. %s",
                       bottleneck, ROUNDED(self_pct), ROUNDED(self_pct / 100.0),
                       ROUNDED(amdahl_bound(self_pct / 100.0)), most_called);
    section_headline(section, "%s: %s, %s%% of the instructions.%s",
                     facts->claim == CLAIM_INSTRUCTIONS ? "Most executed" : "Bottleneck",
                     bottleneck, ROUNDED(self_pct), brief);
}

void calls_present(section_t *section, const char *prefix, const callgrind_t *profile,
                   const char *subject, calls_claim_t claim)
{
    report_t *const report = section->report;
    g_autoptr(arena_t) arena = arena_new();
    table_t *const functions =
        report_add_table_as(report, "functions", phrase("%sfunctions", prefix));
    profile_tabulate(functions, profile_of_callgrind(arena, profile), BY_FUNCTION,
                     LISTED_FUNCTIONS);
    if (claim == CLAIM_INSTRUCTIONS)
        table_hide_column(functions, "amdahl_max");
    add_call_table(report, prefix, profile);
    if (profile->functions->len == 0) {
        section_warning(section, "callgrind saw no function run; measure again.");
        return;
    }
    const call_facts_t facts = find_facts(profile, claim);
    section_rows(section, functions, 0, SHOWN_FUNCTIONS);
    SECTION_PLOT(section, NULL, "The call graph of the costliest functions",
                 .name = phrase("%scall_graph", prefix), .dot = graph_of(arena, &facts, subject));
    add_answer(section, &facts);
}
