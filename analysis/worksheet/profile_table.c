#include "analysis/worksheet/profile_table.h"

#include "analysis/metrics/formulas.h"
#include "analysis/report/profile_view.h"

table_t *profile_table_new(report_t *report)
{
    return report_add_table(report, "profile");
}

void profile_table_add(table_t *table, const gprof_run_t *run, source_t source)
{
    g_autoptr(arena_t) arena = arena_new();
    g_autoptr(gprof_t) merged = gprof_sum((const gprof_t *const[]){run->profile}, 1);
    const profile_t *const profile = profile_of_gprof(arena, merged, source);
    EACH (const profile_row_t, row, profile->rows[BY_FUNCTION]) {
        profile_put_row(table, profile, row);
        TABLE_SET(table, PUT("build", run->build), PUT("dataset", run->dataset),
                  PUT("passes", run->passes), PUT("rank", row_index + 1));
    }
}

double profile_unseen_pct(const gprof_run_t *run)
{
    /* Sampling can overshoot the clock by a sample or two. */
    const double seen_pct = percent(run->profile->total_s, run->cpu_s);
    return seen_pct > 100.0 ? 0.0 : 100.0 - seen_pct;
}
