/* gprof's profile of a user's program that was built with -pg, and what gprof got wrong in it. */
#include <math.h>
#include <string.h>

#include "analysis/metrics/formulas.h"
#include "analysis/program/program.h"
#include "analysis/worksheet/profile_table.h"

#define NOTABLE_PCT 5.0
#define SEEN_ENOUGH_PCT 75.0
enum {
    SHOWN_FUNCTIONS = 10,
    FEW_SAMPLES = 100
};

/* The columns of the worksheet's `profile` table, under another name. */
static table_t *gprof_table_new(report_t *report)
{
    g_autoptr(report_t) other = report_new();
    const table_t *const model = profile_table_new(other);
    return report_table(report, PROGRAM_PREFIX "gprof", model->columns, model->column_count);
}

/* The hottest of the program's own functions whose name gprof drops; or NULL. */
static const char *hot_clone(const time_profile_t *time)
{
    for (guint i = 0; time && i < time->functions->len; i++) {
        const time_share_t *const share = &g_array_index(time->functions, time_share_t, i);
        const sampled_function_t *const holder = share->place->holder;
        if (percent(share->self_s, time->total_s) >= NOTABLE_PCT &&
            !strstr(holder->object, ".so") &&
            g_regex_match_simple("\\.(isra|part|cold|_omp_fn|lto_priv)\\b", holder->symbol, 0, 0))
            return holder->name;
    }
    return NULL;
}

/* A sentence if gprof gave one function's time to another; otherwise NULL. */
static const char *misfiling_text(const program_t *program, const gprof_t *profile,
                                  report_t *report)
{
    const char *wrong = NULL;
    for (guint i = 0; i < profile->functions->len && !wrong; i++) {
        const gprof_function_t *const row = &g_array_index(profile->functions, gprof_function_t, i);
        wrong = gprof_is_misfiled(row) ? row->name : NULL;
    }
    const char *const clone = hot_clone(program->time);
    if (!wrong && (!clone || gprof_find(profile, clone)))
        return NULL;
    return report_format(report, "gprof misfiled %s under %s.",
                         clone ? report_code(report, clone) : "a copy that gcc made of a function",
                         wrong ? report_code(report, wrong) : "the function before it");
}

/* With a space before it, if gprof's samples fall well short of the run's CPU time; or "". */
static const char *unseen_text(const program_t *program, const gprof_t *profile, report_t *report)
{
    const json_t *const plain = program_run(program, "plain");
    const double cpu_s = json_get_number(plain, "user_s") + json_get_number(plain, "system_s");
    if (program_is(program, "has_region") || !(gprof_samples(profile, cpu_s) >= 10.0) ||
        !(percent(profile->total_s, cpu_s) < SEEN_ENOUGH_PCT))
        return "";
    return report_format(
        report,
        " gprof saw only %.2f s of %.2f s of CPU time, and its shares are of that: "
        "the rest is in shared libraries, the kernel or `mcount`.",
        profile->total_s, cpu_s);
}

static const char *hottest_text(const table_t *table, double samples, report_t *report)
{
    if (!(samples > 0.0) || table_rows(table) == 0)
        return "Built with `-pg`, but gprof has no sample.";
    return report_format(report, "%s has %s%% of gprof's %s samples.",
                         report_code(report, table_text(table, 0, "function")),
                         number_rounded(table_number(table, 0, "self_pct")).text,
                         number_grouped(samples).text);
}

bool program_present_gprof(const program_t *program, report_t *report, GError **error)
{
    if (!program_is(program, "is_pg"))
        return true;
    section_t *const section = report_section(report, "P10", "gprof's profile of your program");
    if (!program_run_is_usable(program, "gprof", section))
        return true;
    gprof_t *const profile = gprof_load(program->raw, PROGRAM_FILES, error);
    if (!profile)
        return false;
    table_t *const table = gprof_table_new(report);
    const gprof_run_t run = {
        .build = "", .dataset = "", .profile = profile, .passes = 1, .cpu_s = NAN};
    profile_table_add(table, &run, SOURCE_SAMPLED);
    const double samples = gprof_samples(profile, profile->total_s);
    const char *const misfiling = misfiling_text(program, profile, report);
    const char *const unseen = unseen_text(program, profile, report);
    section_headline(section, "%s%s", misfiling ? misfiling : hottest_text(table, samples, report),
                     unseen);
    section_text(section, "From the plain run.%s",
                 *unseen ? unseen
                         : " gprof does not see shared libraries, the kernel or `mcount`.");
    if (misfiling)
        section_warning(section,
                        "%s It drops names with a suffix such as `.isra.0`. For gprof, build with "
                        "`-fno-ipa-sra -fno-partial-inlining -fno-reorder-blocks-and-partition`.",
                        misfiling);
    if (table_rows(table))
        section_rows(section, table, 0, MIN(table_rows(table), SHOWN_FUNCTIONS));
    if (!(samples >= FEW_SAMPLES))
        section_warning(section,
                        "gprof took only %s samples, so its shares of time say little. Give the "
                        "program a second or more of work.",
                        number_grouped(samples).text);
    return true;
}
