/* profile: where the training loop's time goes, at -O0 and at -O3 (W1, W2, W7). */
#include <math.h>
#include <string.h>

#include "analysis/worksheet/trainer.h"

enum {
    ROWS_SHOWN = 8,
    CURVES_A_BUILD = 3,
};

/* One build's rows in the table. */
typedef struct {
    const char *level; /* "-O0" */
    const char *build;
    size_t first; /* of the rows for `all`, which are hottest first */
    size_t count;
    double samples;
    double passes;
    double cpu_s;
    double unseen_pct;
} level_t;

typedef struct {
    report_t *report;
    const config_t *config;
    source_t source;
    table_t *table;
    level_t levels[2];
} context_t;

static void add_level(context_t *context, level_t *level, const GArray *runs)
{
    const gprof_run_t all = gprof_runs_sum(context->report->arena, runs, level->build);
    level->first = table_rows(context->table);
    profile_table_add(context->table, &all, context->source);
    level->count = table_rows(context->table) - level->first;
    level->samples = gprof_samples(all.profile, all.profile->total_s);
    level->passes = all.passes;
    level->cpu_s = all.cpu_s;
    level->unseen_pct = profile_unseen_pct(&all);

    EACH (const gprof_run_t, run, runs) {
        if (strcmp(run->build, level->build) == 0 && strcmp(run->dataset, "all") != 0)
            profile_table_add(context->table, run, context->source);
    }
}

static double share_of(const context_t *context, const level_t *level, size_t rank)
{
    return rank < level->count
               ? table_number(context->table, level->first + rank, "self_pct") / 100.0
               : NAN;
}

static bool has_time(const context_t *context, const level_t *level)
{
    return share_of(context, level, 0) > 0.0;
}

static const char *name_of(const context_t *context, const level_t *level, size_t rank)
{
    return report_code(context->report,
                       table_text(context->table, level->first + rank, "function"));
}

static void explain_sampling(section_t *section, const level_t *level)
{
    if (!isnan(level->passes))
        section_text(section,
                     "gprof took %s samples of the training loop at %s, over %s pass%s through "
                     "each workload's inputs. Times and calls are totals over those passes.",
                     GROUPED(level->samples), level->level, GROUPED(level->passes),
                     level->passes == 1 ? "" : "es");
    if (!isnan(level->unseen_pct))
        section_text(
            section,
            "The loop used %s s of CPU time, and gprof did not see **%.0f%%** of it: it is "
            "blind to its own call counter `mcount`, to shared libraries and to the "
            "kernel, which delivers its ticks. The shares are of the time that it saw.",
            ROUNDED(level->cpu_s), level->unseen_pct);
}

static void show_each_workload(const context_t *context, section_t *section, const level_t *level)
{
    const table_t *const table = context->table;
    table_t *const view = report_add_view(context->report, "hottest_view", NULL);
    for (size_t row = level->first + level->count; row < table_rows(table); row++) {
        if (table_number(table, row, "rank") == 1.0 && table_number(table, row, "self_s") > 0.0 &&
            g_str_equal(table_text(table, row, "build"), level->build))
            table_copy_row(view, table, row);
    }
    if (table_rows(view) == 0)
        return;
    section_text(section, "Each workload on its own has fewer samples, and so a wider interval:");
    section_table(section, view);
}

/* The section with its tables; NULL if there is nothing to answer from. */
static section_t *show_level(const context_t *context, const level_t *level, const char *question)
{
    section_t *const section = report_section(
        context->report, question, report_format(context->report, "Profile at %s", level->level));
    if (!has_time(context, level)) {
        section_headline(section, "No profile.");
        section_warning(section,
                        "There is no profile with any time in it at %s. gprof samples a hundred "
                        "times a second, so profile a run of a second or more.",
                        level->level);
        return NULL;
    }
    explain_sampling(section, level);
    section_rows(section, context->table, level->first, MIN(level->count, ROWS_SHOWN));
    show_each_workload(context, section, level);
    return section;
}

static const char *bound_working(const context_t *context, double share)
{
    return report_format(context->report, "1 / (1 - %.4f) = **%s**", share,
                         ROUNDED(amdahl_bound(share)));
}

static void plot_profiles(const context_t *context, section_t *section)
{
    section_plot(section, (plot_t){.name = "profile",
                                   .table = context->table,
                                   .caption = "The hottest functions' shares of the time"});
}

static void answer_w1(const context_t *context)
{
    const level_t *const level = &context->levels[0];
    section_t *const section = show_level(context, level, "W1");
    if (!section)
        return;
    plot_profiles(context, section);
    const double share = share_of(context, level, 0);
    section_answer(section,
                   "%s takes the most time, x = %.1f%%. If it took none, the program would run %s "
                   "times as fast: no work on it alone can give more.",
                   name_of(context, level, 0), 100.0 * share, bound_working(context, share));
    if (level->count > 1 && table_number(context->table, level->first, "ci_low_pct") <=
                                table_number(context->table, level->first + 1, "ci_high_pct"))
        section_text(section,
                     "Its interval overlaps that of %s, so more samples could swap the two.",
                     name_of(context, level, 1));
    section_headline(section, "%s takes %.1f%%; optimising it gives at most %sx.",
                     name_of(context, level, 0), 100.0 * share, ROUNDED(amdahl_bound(share)));
}

static void answer_w7(const context_t *context)
{
    const level_t *const level = &context->levels[1];
    section_t *const section = show_level(context, level, "W7");
    if (!section)
        return;
    if (!has_time(context, &context->levels[0]))
        plot_profiles(context, section);
    const double least = config_number(context->config, "profile", "worthwhile_pct") / 100.0;
    g_autoptr(GString) working = g_string_new(NULL);
    g_autoptr(GString) brief = g_string_new(NULL);
    for (size_t rank = 0; rank < ROWS_SHOWN; rank++) {
        const double share = share_of(context, level, rank);
        if (rank > 0 && !(share >= least))
            break;
        list_append(working, "; ", "%s, %s", name_of(context, level, rank),
                    bound_working(context, share));
        list_append(brief, ", ", "%s %.1f%% (at most %sx)", name_of(context, level, rank),
                    100.0 * share, ROUNDED(amdahl_bound(share)));
    }
    section_answer(section,
                   "Worth optimising (the hottest function, and any other with %s%% or more), and "
                   "the most that each could give on "
                   "its own: %s. Each bound leaves the other functions as they are, so the shares "
                   "are not added up.",
                   number_exact(100.0 * least).text, working->str);
    section_headline(section, "%s.", brief->str);
}

static void add_amdahl_row(const context_t *context, table_t *table, const level_t *level,
                           size_t rank, double factor, size_t curve)
{
    const double share = share_of(context, level, rank);
    TABLE_ROW(table, context->source, PUT("build", level->build),
              PUT("function", table_text(context->table, level->first + rank, "function")),
              PUT("share_pct", 100.0 * share), PUT("factor", factor),
              PUT("speedup", amdahl_speedup(share, factor)), PUT("amdahl_max", amdahl_bound(share)),
              PUT("curve", curve));
}

static void answer_w2(const context_t *context)
{
    static const double factors[] = {1, 1.25, 1.5, 2, 2.5, 3, 4, 5, 7, 10, 15, 20, 30, 50, 100};
    const level_t *const first = &context->levels[!has_time(context, &context->levels[0])];
    if (!has_time(context, first))
        return;
    const double factor = config_number(context->config, "profile", "what_if_factor");
    table_t *const curves = report_add_table(context->report, "amdahl");
    table_t *const view = report_add_view(context->report, "amdahl", NULL);
    for (const level_t *level = context->levels;
         level < context->levels + G_N_ELEMENTS(context->levels); level++) {
        for (size_t rank = 0; rank < CURVES_A_BUILD && share_of(context, level, rank) > 0.0;
             rank++) {
            add_amdahl_row(context, view, level, rank, factor, table_rows(view) + 1);
            for (size_t f = 0; f < G_N_ELEMENTS(factors); f++)
                add_amdahl_row(context, curves, level, rank, factors[f], table_rows(view));
        }
    }

    section_t *const section = report_section(context->report, "W2", "What if");
    section_text(section, "When a function with share x runs s times faster, the program gains "
                          "1 / (1 - x + x / s). These are predictions from the profiles' shares.");
    section_table(section, view);
    section_plot(section, (plot_t){.name = "amdahl",
                                   .table = curves,
                                   .caption = "The program's speedup against one function's"});
    const double share = share_of(context, first, 0);
    const number_text_t gain = number_rounded(amdahl_speedup(share, factor));
    const number_text_t s = number_exact(factor);
    section_answer(section,
                   "If %s ran %s times faster at %s, the program would gain "
                   "1 / (1 - %.4f + %.4f / %s) = **%s**.",
                   name_of(context, first, 0), s.text, first->level, share, share, s.text,
                   gain.text);
    section_headline(section, "Making %s %s times faster gives %sx.", name_of(context, first, 0),
                     s.text, gain.text);
}

void profile_present(report_t *report, const GArray *runs, const config_t *config, source_t source)
{
    context_t context = {
        .report = report,
        .config = config,
        .source = source,
        .table = report_add_table(report, "profile"),
        .levels = {{.level = "-O0", .build = build_names[BUILD_O0_PG]},
                   {.level = "-O3", .build = build_names[BUILD_O3_PG]}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(context.levels); i++)
        add_level(&context, &context.levels[i], runs);
    answer_w1(&context);
    answer_w2(&context);
    answer_w7(&context);
}

static void plan(plan_t *plan)
{
    const size_t samples = config_size(plan->config, "profile", "samples");
    profile_plan_workloads(plan, BUILD_O0_PG, samples);
    profile_plan_workloads(plan, BUILD_O3_PG, samples);
}

static bool render(const raw_t *raw, report_t *report, GError **error)
{
    g_autoptr(GArray) runs = g_array_new(false, false, sizeof(gprof_run_t));
    if (!profile_load_workloads(raw, BUILD_O0_PG, runs, error) ||
        !profile_load_workloads(raw, BUILD_O3_PG, runs, error))
        return false;
    profile_present(report, runs, raw->config, SOURCE_SAMPLED);
    return true;
}

const study_t study_profile = {
    .name = "profile",
    .question = "W1",
    .title = "Where the time goes",
    .group = STUDY_WORKSHEET,
    .plan = plan,
    .render = render,
};
