/* gprof's profile of a user's program, from `plab profile` or a file, and what it got wrong. */
#include "analysis/metrics/formulas.h"
#include "analysis/program/program.h"
#include "analysis/report/profile_view.h"

#define NOTABLE_PCT 5.0
#define SEEN_ENOUGH_PCT 75.0
#define MISFILING_REMEDY                                                                           \
    "It drops names with a suffix such as `.isra.0`. For gprof, build with `-fno-ipa-sra "         \
    "-fno-ipa-cp -fno-partial-inlining -fno-reorder-blocks-and-partition`"
enum { SHOWN_FUNCTIONS = 10 };

/* The start-up function to which gprof gave another's time; or NULL. */
static const char *misfiled_under(const gprof_t *gprof)
{
    EACH (const gprof_function_t, row, gprof->functions) {
        if (gprof_is_misfiled(row))
            return row->name;
    }
    return NULL;
}

/* The hottest of the program's own functions whose name gprof drops; or NULL. */
static const char *hot_clone(const profile_t *sampled)
{
    EACH (const profile_row_t, row, sampled ? sampled->rows[BY_FUNCTION] : NULL) {
        const function_t *const holder = row->place.holder;
        if (row->self_pct.value >= NOTABLE_PCT && !strstr(holder->object, ".so") &&
            g_regex_match_simple("\\.(isra|part|cold|_omp_fn|lto_priv)\\b", holder->symbol, 0, 0))
            return holder->name;
    }
    return NULL;
}

/* A sentence if gprof gave one function's time to another; otherwise NULL. */
static const char *misfiling_text(const program_t *program, const gprof_t *gprof)
{
    const char *const wrong = misfiled_under(gprof);
    const char *const clone = hot_clone(program->sampled);
    if (!wrong && (!clone || gprof_find(gprof, clone)))
        return NULL;
    return phrase("gprof misfiled %s under %s.",
                  clone ? phrase_code(clone) : "a copy that gcc made of a function",
                  wrong ? phrase_code(wrong) : "the function before it");
}

/* With a space before it, if gprof's samples fall well short of the run's CPU time; or "". */
static const char *unseen_text(const program_t *program, const gprof_t *gprof)
{
    const json_t *const plain = program_run(program, "plain");
    const double cpu_s = json_get_number(plain, "user_s") + json_get_number(plain, "system_s");
    if (program->has_region || !(gprof_samples(gprof, cpu_s) >= 10.0) ||
        !(percent(gprof->total_s, cpu_s) < SEEN_ENOUGH_PCT))
        return "";
    return phrase(" gprof saw only %.2f s of %.2f s of CPU time, and its shares are of that: "
                  "the rest is in shared libraries, the kernel or `mcount`.",
                  gprof->total_s, cpu_s);
}

static const char *hottest_text(const profile_t *profile)
{
    const profile_row_t *const hottest = program_hottest(profile, NULL);
    if (!(profile->samples > 0.0) || !hottest)
        return "Built with `-pg`, but gprof has no sample.";
    return phrase("%s has %s%% of gprof's %s samples.", phrase_code(hottest->place.function->name),
                  ROUNDED(hottest->self_pct.value), GROUPED(profile->samples));
}

void program_present_gprof(const program_t *program, section_t *section)
{
    report_t *const report = section->report;
    gprof_t *const gprof = program->gprof;
    gprof_merge_names(gprof);
    const profile_t *const profile = profile_of_gprof(report->arena, gprof, SOURCE_SAMPLED);
    table_t *const table = report_add_table_as(report, "profile", "program_gprof");
    EACH (const profile_row_t, row, profile->rows[BY_FUNCTION]) {
        profile_put_row(table, profile, row);
        TABLE_SET(table, PUT("passes", 1), PUT("rank", row_index + 1));
    }
    const char *const misfiling = misfiling_text(program, gprof);
    const char *const unseen = unseen_text(program, gprof);
    section_headline(section, "%s%s", misfiling ? misfiling : hottest_text(profile), unseen);
    section_text(section, "From the plain run.%s",
                 *unseen ? unseen
                         : " gprof does not see shared libraries, the kernel or `mcount`.");
    if (misfiling)
        section_warning(section, "%s " MISFILING_REMEDY ".", misfiling);
    if (table_rows(table))
        section_rows(section, table, 0, SHOWN_FUNCTIONS);
    if (!(profile->samples >= FEW_SAMPLES))
        section_warning(section,
                        "gprof took only %s samples, so its shares of time say little. Give the "
                        "program a second or more of work.",
                        GROUPED(profile->samples));
}

static void add_doubts(report_t *report, const gprof_t *gprof)
{
    const gprof_t *const merged = gprof_sum(report->arena, &gprof, 1);
    double listed_pct = 0.0;
    EACH (const gprof_function_t, row, gprof->functions)
        listed_pct += row->self_pct;

    if (gprof->functions->len == 0)
        report_alert(report, "the profile is empty: no function was sampled or counted. Compile "
                             "and link with -pg, let the program run for a second or more and "
                             "exit normally, and give gprof the gmon.out of that same build");
    else if (gprof->total_s == 0.0)
        report_alert(report, "no time accumulated, so shares are unknown: the run was shorter "
                             "than one sample, or spent its time in shared libraries or the "
                             "kernel. Run it longer");
    else if (listed_pct < 99.0)
        report_alert(report, "the rows add up to less than 100%: the profile is cut short, or "
                             "rows are missing");
    else if (gprof_samples(gprof, gprof->total_s) < FEW_SAMPLES)
        report_alert(report, "with under 100 samples the shares are rough; profile a longer run");
    if (merged->functions->len < gprof->functions->len)
        report_alert(report, "some names are on several rows, as static functions of different "
                             "files are; --merge adds them up");
    if (misfiled_under(gprof))
        report_alert(report, phrase("%s is start-up code, so gprof has misfiled another "
                                    "function there. " MISFILING_REMEDY "; or use `plab profile`",
                                    misfiled_under(gprof)));
}

static void add_first_rows(section_t *section, const table_t *view, size_t limit)
{
    section_rows(section, view, 0, limit);
    if (table_rows(view) > limit)
        section_text(section, "... and %zu more; --all shows them.", table_rows(view) - limit);
}

static void add_call_graph(section_t *section, const gprof_t *gprof, size_t limit)
{
    table_t *const view = report_add_view(section->report, "gprof_graph_view", NULL);
    EACH (const gprof_node_t, node, gprof->nodes)
        TABLE_ROW(view, 0, PUT("total_pct", gprof->total_s > 0.0 ? node->total_pct : NAN),
                  PUT("self_s", node->self_s), PUT("children_s", node->children_s),
                  PUT("calls", node->calls), PUT("function", node->name),
                  PUT("recursive", isnan(node->calls) ? NAN : node->recursive_calls));
    section_text(section, "Call graph: each function with all that it calls");
    add_first_rows(section, view, limit);
}

void gprof_present_file(report_t *report, const gprof_t *gprof, size_t limit)
{
    const profile_t *const profile = profile_of_gprof(report->arena, gprof, 0);
    section_t *const section = report_section(report, "", "");
    section_screen(section, SCREEN_ALL);
    table_t *const view = report_add_view(report, "gprof_flat_view", NULL);
    profile_tabulate(view, profile, BY_FUNCTION, SIZE_MAX);
    if (table_rows(view) == 0) {
        section_text(section, "Flat profile: 0 functions");
    } else {
        section_text(section, "Flat profile: %s s%s (source: imported)", ROUNDED(profile->total),
                     isnan(profile->samples) ? ""
                                             : phrase(" in %s samples", GROUPED(profile->samples)));
        add_first_rows(section, view, limit);
    }
    if (table_rows(view) && gprof->nodes->len)
        add_call_graph(section, gprof, limit);
    add_doubts(report, gprof);
}

table_t *gprof_file_table(const gprof_t *gprof, bool wants_arcs)
{
    g_autoptr(arena_t) arena = arena_new();
    if (!wants_arcs)
        return profile_tabulate(table_declared("gprof_flat"), profile_of_gprof(arena, gprof, 0),
                                BY_FUNCTION, SIZE_MAX);
    table_t *const arcs = table_declared("gprof_arcs");
    EACH (const gprof_arc_t, arc, gprof->arcs)
        TABLE_ROW(arcs, 0, PUT("caller", arc->caller), PUT("callee", arc->callee),
                  PUT("calls", arc->calls), PUT("time_s", round(arc->time_s * 100.0) / 100.0));
    return arcs;
}
