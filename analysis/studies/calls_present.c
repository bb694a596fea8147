#include "analysis/studies/calls_present.h"

#include <math.h>
#include <string.h>

#include "analysis/core/process.h"
#include "analysis/metrics/amdahl.h"
#include "analysis/metrics/formulas.h"
#include "analysis/report/profile_view.h"

enum {
    LISTED_FUNCTIONS = 100,
    LISTED_CALLS = 300,
    SHOWN_FUNCTIONS = 10
};

const char *calls_function_name(report_t *report, const callgrind_function_t *function)
{
    g_autofree char *name = callgrind_name(function);
    return report_format(report, "%s", name);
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
    return g_strv_contains(ARGS("mcount", "_mcount", "__mcount_internal"), function->name);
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

static call_facts_t find_facts(const callgrind_t *profile)
{
    call_facts_t facts = {.profile = profile, .bottleneck = profile->functions->pdata[0]};
    for (guint i = 1; i < profile->functions->len && is_profiler(facts.bottleneck); i++)
        facts.bottleneck = profile->functions->pdata[i];

    g_autoptr(GHashTable) candidates = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < profile->calls->len; i++) {
        const callgrind_call_t *const call = profile->calls->pdata[i];
        if (is_programs(call) && call->calls > 0.0)
            g_hash_table_add(candidates, (void *)call->callee);
    }
    for (guint i = 0; i < profile->functions->len; i++) {
        const callgrind_function_t *const function = profile->functions->pdata[i];
        if (!g_hash_table_contains(candidates, function))
            continue;
        if (!facts.most_called || function->calls > facts.most_called->calls) {
            facts.most_called = function;
            facts.level = NULL;
        } else if (function->calls == facts.most_called->calls && !facts.level) {
            facts.level = function;
        }
    }
    for (guint i = 0; i < profile->calls->len; i++) {
        const callgrind_call_t *const call = profile->calls->pdata[i];
        if (call->callee == facts.most_called &&
            (!facts.main_call || call->calls > facts.main_call->calls))
            facts.main_call = call;
    }
    return facts;
}

static table_t *function_table(report_t *report, const char *prefix, const callgrind_t *callgrind)
{
    g_autoptr(arena_t) arena = arena_new();
    table_t *const table =
        report_add_table_as(report, "functions", report_format(report, "%sfunctions", prefix));
    return profile_tabulate(table, profile_of_callgrind(arena, callgrind), BY_FUNCTION,
                            LISTED_FUNCTIONS);
}

static void add_call_table(report_t *report, const char *prefix, const callgrind_t *profile)
{
    table_t *const table =
        report_add_table_as(report, "calls", report_format(report, "%scalls", prefix));
    g_autoptr(GPtrArray) calls = g_ptr_array_new();
    g_ptr_array_extend(calls, profile->calls, NULL, NULL);
    SORT_BY(calls, callgrind_call_t, calls, SORT_FALLING);
    for (guint i = 0; i < MIN(calls->len, LISTED_CALLS); i++) {
        const callgrind_call_t *const call = calls->pdata[i];
        TABLE_ROW(table, SOURCE_COUNTED, PUT("caller", calls_function_name(report, call->caller)),
                  PUT("callee", calls_function_name(report, call->callee)),
                  PUT("calls", call->calls),
                  PUT("inclusive_pct", calls_share_pct(profile, call->inclusive)));
    }
}

static const char *code_name(report_t *report, const callgrind_function_t *function)
{
    return report_code(report, calls_function_name(report, function));
}

static const char *tie_text(report_t *report, const call_facts_t *facts)
{
    return facts->level ? report_format(report, " (level with %s)", code_name(report, facts->level))
                        : "";
}

static void add_answer(section_t *section, const call_facts_t *facts)
{
    report_t *const report = section->report;
    const char *const bottleneck = code_name(report, facts->bottleneck);
    const double self_pct = calls_share_pct(facts->profile, facts->bottleneck->self);
    const callgrind_call_t *const call = facts->main_call;
    const char *const most_called =
        call
            ? report_format(report,
                            "The most-called function is **%s**%s, with %s calls, of which %s come "
                            "from **%s**.",
                            code_name(report, call->callee), tie_text(report, facts),
                            number_grouped(call->callee->calls).text,
                            number_grouped(call->calls).text, code_name(report, call->caller))
            : "No call was seen.";
    if (facts->claim == CLAIM_INSTRUCTIONS)
        section_answer(section,
                       "**%s** has most instructions, %s%%, in its own code. That is no share of "
                       "the time: an instruction can take a fraction of a cycle, or hundreds. %s",
                       bottleneck, number_rounded(self_pct).text, most_called);
    else
        section_answer(
            section,
            "The bottleneck is **%s**, with %s%% of the instructions in its own code. If time "
            "follows instructions, Amdahl's bound on speeding up that function alone is "
            "1 / (1 - %s) = %s. %s",
            bottleneck, number_rounded(self_pct).text, number_rounded(self_pct / 100.0).text,
            number_rounded(amdahl_bound(self_pct / 100.0)).text, most_called);
    section_headline(section, "%s: %s, %s%% of the instructions.%s",
                     facts->claim == CLAIM_INSTRUCTIONS ? "Most executed" : "Bottleneck",
                     bottleneck, number_rounded(self_pct).text,
                     call ? report_format(report, " Most called: %s, by %s.",
                                          code_name(report, call->callee),
                                          code_name(report, call->caller))
                          : "");
}

void calls_present(section_t *section, const char *prefix, const callgrind_t *profile,
                   const char *subject, calls_claim_t claim)
{
    report_t *const report = section->report;
    table_t *const functions = function_table(report, prefix, profile);
    if (claim == CLAIM_INSTRUCTIONS)
        table_hide_column(functions, "amdahl_max");
    add_call_table(report, prefix, profile);
    if (profile->functions->len == 0) {
        section_warning(section, "callgrind saw no function run; measure again.");
        return;
    }
    call_facts_t facts = find_facts(profile);
    facts.claim = claim;
    g_autofree char *dot = call_graph_dot(report, &facts, subject);
    section_rows(section, functions, 0, MIN(table_rows(functions), SHOWN_FUNCTIONS));
    section_plot(section, (plot_t){.name = report_format(report, "%scall_graph", prefix),
                                   .dot = dot,
                                   .caption = "The call graph of the costliest functions"});
    add_answer(section, &facts);
}
