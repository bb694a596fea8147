/* profile: where the training loop's time goes, at -O0 and at -O3 (W1, W2, W7). */
#include "analysis/worksheet/trainer.h"

enum {
    ROWS_SHOWN = 8,
    CURVES_A_BUILD = 3,
};

/* One build, over all of its workloads. */
typedef struct {
    const char *name; /* "-O0" */
    gprof_run_t all;
    const profile_t *profile;
    const table_t *table;
    size_t first;     /* of its rows there */
    table_t *hottest; /* a view: each workload's hottest function */
} level_t;

static const profile_t *add_run(report_t *report, table_t *table, const gprof_run_t *run,
                                source_t source)
{
    const profile_t *const profile = gprof_run_profile(report->arena, run, source);
    EACH (const profile_row_t, row, profile->rows[BY_FUNCTION]) {
        profile_put_row(table, profile, row);
        TABLE_SET(table, PUT("build", run->build), PUT("dataset", run->dataset),
                  PUT("passes", run->passes), PUT("rank", row_index + 1));
    }
    return profile;
}

static level_t add_level(report_t *report, table_t *table, build_t build, const GArray *runs,
                         source_t source)
{
    level_t level = {
        .name = phrase("-%.2s", build_names[build]),
        .all = gprof_runs_sum(report->arena, runs, build_names[build]),
        .table = table,
        .first = table_rows(table),
        .hottest = report_add_view(report, "hottest_view", NULL),
    };
    level.profile = add_run(report, table, &level.all, source);
    EACH (const gprof_run_t, run, runs) {
        if (!g_str_equal(run->build, level.all.build) || g_str_equal(run->dataset, "all"))
            continue;
        const size_t row = table_rows(table);
        add_run(report, table, run, source);
        if (row < table_rows(table) && table_number(table, row, "self_s") > 0.0)
            table_copy_row(level.hottest, table, row);
    }
    return level;
}

/* A function's share x of the time, by its rank from 0. Past the last there is no name. */
typedef struct {
    const char *name;
    estimate_t pct;
    double x;
} share_t;

static share_t share_of(const level_t *level, size_t rank)
{
    const GPtrArray *const rows = level->profile->rows[BY_FUNCTION];
    if (rank >= rows->len)
        return (share_t){NULL, {NAN, NAN, NAN}, NAN};
    const profile_row_t *const row = rows->pdata[rank];
    return (share_t){row->place.function->name, row->self_pct, row->self_pct.value / 100.0};
}

static bool has_time(const level_t *level)
{
    return share_of(level, 0).x > 0.0;
}

/* The section with its tables; NULL if there is nothing to answer from. */
static section_t *show_level(report_t *report, const level_t *level, const char *question,
                             bool with_graph)
{
    section_t *const section =
        report_section(report, question, phrase("Profile at %s", level->name));
    if (!has_time(level)) {
        section_headline(section, "No profile.");
        section_warning(section,
                        "There is no profile with any time in it at %s. gprof samples a hundred "
                        "times a second, so profile a run of a second or more.",
                        level->name);
        return NULL;
    }
    const gprof_run_t *const all = &level->all;
    if (!isnan(all->passes))
        section_text(section,
                     "gprof took %s samples of the training loop at %s, over %s pass%s through "
                     "each workload's inputs. Times and calls are totals over those passes.",
                     GROUPED(gprof_samples(all->profile, all->profile->total_s)), level->name,
                     GROUPED(all->passes), all->passes == 1 ? "" : "es");
    if (!isnan(profile_unseen_pct(all)))
        section_text(section,
                     "The loop used %s s of CPU time, and gprof did not see **%.0f%%** of it: it "
                     "is blind to its own call counter `mcount`, to shared libraries and to the "
                     "kernel, which delivers its ticks. The shares are of the time that it saw.",
                     ROUNDED(all->cpu_s), profile_unseen_pct(all));
    section_rows(section, level->table, level->first,
                 MIN(level->profile->rows[BY_FUNCTION]->len, ROWS_SHOWN));
    if (table_rows(level->hottest) > 0) {
        section_text(section,
                     "Each workload on its own has fewer samples, and so a wider interval:");
        section_table(section, level->hottest);
    }
    if (with_graph)
        SECTION_PLOT(section, level->table, "The hottest functions' shares of the time");
    return section;
}

static const char *bound_working(share_t share)
{
    return phrase("1 / (1 - %.4f) = **%s**", share.x, ROUNDED(amdahl_bound(share.x)));
}

static void answer_w1(section_t *section, const level_t *level)
{
    const share_t top = share_of(level, 0);
    const share_t next = share_of(level, 1);
    section_answer(section,
                   "%s takes the most time, x = %.1f%%. If it took none, the program would run %s "
                   "times as fast: no work on it alone can give more.",
                   phrase_code(top.name), 100.0 * top.x, bound_working(top));
    if (top.pct.low <= next.pct.high)
        section_text(section,
                     "Its interval overlaps that of %s, so more samples could swap the two.",
                     phrase_code(next.name));
    section_headline(section, "%s takes %.1f%%; optimising it gives at most %sx.",
                     phrase_code(top.name), 100.0 * top.x, ROUNDED(amdahl_bound(top.x)));
}

static void answer_w7(section_t *section, const level_t *level, double least)
{
    g_autoptr(GString) working = g_string_new(NULL);
    g_autoptr(GString) brief = g_string_new(NULL);
    for (size_t rank = 0; rank < ROWS_SHOWN && (rank == 0 || share_of(level, rank).x >= least);
         rank++) {
        const share_t share = share_of(level, rank);
        list_append(working, "; ", "%s, %s", phrase_code(share.name), bound_working(share));
        list_append(brief, ", ", "%s %.1f%% (at most %sx)", phrase_code(share.name),
                    100.0 * share.x, ROUNDED(amdahl_bound(share.x)));
    }
    section_answer(section,
                   "Worth optimising (the hottest function, and any other with %s%% or more), and "
                   "the most that each could give on its own: %s. Each bound leaves the other "
                   "functions as they are, so the shares are not added up.",
                   number_exact(100.0 * least).text, working->str);
    section_headline(section, "%s.", brief->str);
}

static void add_amdahl_row(table_t *table, const level_t *level, share_t share, double factor,
                           size_t curve)
{
    TABLE_ROW(table, level->profile->source, PUT("build", level->all.build),
              PUT("function", share.name), PUT("share_pct", 100.0 * share.x), PUT("factor", factor),
              PUT("speedup", amdahl_speedup(share.x, factor)),
              PUT("amdahl_max", amdahl_bound(share.x)), PUT("curve", curve));
}

static void present_w2(report_t *report, const level_t levels[LEVEL_COUNT], double factor)
{
    static const double factors[] = {1, 1.25, 1.5, 2, 2.5, 3, 4, 5, 7, 10, 15, 20, 30, 50, 100};
    const level_t *const first = has_time(&levels[0]) ? &levels[0] : &levels[1];
    if (!has_time(first))
        return;
    section_t *const section = report_section(report, "W2", "What if");
    section_text(section, "When a function with share x runs s times faster, the program gains 1 / "
                          "(1 - x + x / s). These are predictions from the profiles' shares.");
    table_t *const view = section_add_view(section, "amdahl", NULL);
    table_t *const curves = report_add_table(report, "amdahl");
    for (const level_t *level = levels; level < levels + LEVEL_COUNT; level++) {
        for (size_t rank = 0; rank < CURVES_A_BUILD && share_of(level, rank).x > 0.0; rank++) {
            add_amdahl_row(view, level, share_of(level, rank), factor, table_rows(view) + 1);
            for (size_t f = 0; f < G_N_ELEMENTS(factors); f++)
                add_amdahl_row(curves, level, share_of(level, rank), factors[f], table_rows(view));
        }
    }
    SECTION_PLOT(section, curves, "The program's speedup against one function's");
    const share_t top = share_of(first, 0);
    const double gain = amdahl_speedup(top.x, factor);
    const number_text_t s = number_exact(factor);
    section_answer(section,
                   "If %s ran %s times faster at %s, the program would gain 1 / (1 - %.4f + %.4f / "
                   "%s) = **%s**.",
                   phrase_code(top.name), s.text, first->name, top.x, top.x, s.text, ROUNDED(gain));
    section_headline(section, "Making %s %s times faster gives %sx.", phrase_code(top.name), s.text,
                     ROUNDED(gain));
}

void profile_present(report_t *report, const GArray *runs, const config_t *config, source_t source)
{
    table_t *const table = report_add_table(report, "profile");
    level_t levels[LEVEL_COUNT];
    for (size_t i = 0; i < LEVEL_COUNT; i++)
        levels[i] = add_level(report, table, profiled_builds[i], runs, source);
    section_t *const w1 = show_level(report, &levels[0], "W1", true);
    if (w1)
        answer_w1(w1, &levels[0]);
    present_w2(report, levels, config_number(config, "profile", "what_if_factor"));
    section_t *const w7 = show_level(report, &levels[1], "W7", !w1);
    if (w7)
        answer_w7(w7, &levels[1], config_number(config, "profile", "worthwhile_pct") / 100.0);
}

static void plan(plan_t *plan)
{
    const size_t samples = config_size(plan->config, "profile", "samples");
    profile_plan_workloads(plan, BUILD_O0_PG, samples);
    profile_plan_workloads(plan, BUILD_O3_PG, samples);
}

static void present(const raw_t *raw, report_t *report)
{
    g_autoptr(GArray) runs = g_array_new(false, false, sizeof(gprof_run_t));
    profile_load_workloads(raw, BUILD_O0_PG, runs);
    profile_load_workloads(raw, BUILD_O3_PG, runs);
    profile_present(report, runs, raw->config, SOURCE_SAMPLED);
}

const study_t study_profile = {
    .name = "profile",
    .question = "W1",
    .title = "Where the time goes",
    .group = STUDY_WORKSHEET,
    .typical_s = 3,
    .plan = plan,
    .present = present,
};
