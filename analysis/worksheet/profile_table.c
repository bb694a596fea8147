#include "analysis/worksheet/profile_table.h"

#include <math.h>

#include "analysis/metrics/amdahl.h"
#include "analysis/metrics/formulas.h"
#include "analysis/metrics/statistics.h"

static const column_t columns[] = {
    {"build", "Build", SHOW_NEVER},
    {"dataset", "Dataset", SHOW_NEVER},
    {"function", "Function", SHOW_CODE},
    {"self_pct", "Self (%)", SHOW_NUMBER},
    {"ci_low_pct", "95% from", SHOW_NUMBER},
    {"ci_high_pct", "to", SHOW_NUMBER},
    {"self_s", "Self (s)", SHOW_NUMBER},
    {"calls", "Calls", SHOW_COUNT},
    {"amdahl_max", "Amdahl bound", SHOW_NUMBER},
    {"samples", "Samples", SHOW_NEVER},
    {"passes", "Passes", SHOW_NEVER},
    {"rank", "Rank", SHOW_NEVER},
};

table_t *profile_table_new(report_t *report)
{
    return REPORT_TABLE(report, "profile", columns);
}

void profile_table_add(table_t *table, const gprof_run_t *run, source_t source)
{
    g_autoptr(gprof_t) profile = gprof_sum((const gprof_t *const[]){run->profile}, 1);
    for (guint i = 0; i < profile->functions->len; i++) {
        const gprof_function_t *const row = &g_array_index(profile->functions, gprof_function_t, i);
        const double samples = gprof_samples(profile, row->self_s);
        const estimate_t share = stats_share(samples, gprof_samples(profile, profile->total_s));
        TABLE_ADD(table, source, TEXT(run->build), TEXT(run->dataset), TEXT(row->name),
                  NUMBER(row->self_pct), NUMBER(100.0 * share.low), NUMBER(100.0 * share.high),
                  NUMBER(row->self_s), NUMBER(row->calls),
                  NUMBER(amdahl_bound(row->self_pct / 100.0)), NUMBER(samples), NUMBER(run->passes),
                  NUMBER(i + 1));
    }
}

double profile_unseen_pct(const gprof_run_t *run)
{
    /* Sampling can overshoot the clock by a sample or two. */
    const double seen_pct = percent(run->profile->total_s, run->cpu_s);
    return seen_pct > 100.0 ? 0.0 : 100.0 - seen_pct;
}
