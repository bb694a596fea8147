/* The studies that count one kind of event, and the time, in two variants of a program. */
#include "analysis/studies/companion.h"

extern const study_t study_layout, study_branches;

typedef struct {
    const char *name;        /* of the program, its settings, the table and the plot */
    const char *size_key;    /* the setting that holds its size */
    const char *variants[2]; /* in the table's order */
    count_kind_t quantity;
    const char *caption;
} pair_t;

static void plan_pair(const pair_t *pair, plan_t *plan)
{
    const char *const size =
        plan_format(plan, "%zu", config_size(plan->config, pair->name, pair->size_key));
    step_t *const timed = companion_timing(plan, 2);
    for (size_t i = 0; i < 2; i++)
        step_add(timed, plan_companion(plan, pair->name, ARGS(pair->variants[i], size)));
    const count_set_t wanted = COUNT_BIT(pair->quantity) | COUNT_BIT(COUNT_INSTRUCTIONS);
    plan_step_for(plan, (step_t){STEP_COUNT, .counting.wanted = wanted}, timed);
}

static double size_of(const pair_t *pair, const raw_t *raw)
{
    return (double)config_size(raw->config, pair->name, pair->size_key);
}

/* Loads `runs` and shows their table. Gives whether both counts are known, for an answer. */
static bool show_pair(const pair_t *pair, const raw_t *raw, section_t *section,
                      const measurement_t *runs[2])
{
    table_t *const table = section_add_table(section, pair->name);
    bool is_counted = true;
    for (size_t i = 0; i < 2; i++) {
        runs[i] = measurement_of(raw, "%s", pair->variants[i]);
        const double count = runs[i]->counts.value[pair->quantity];
        is_counted &= !isnan(count);
        companion_add_row(table, runs[i]);
        TABLE_SET(table, PUT("variant", pair->variants[i]),
                  PUT("per_element", ratio(count, size_of(pair, raw))));
    }
    SECTION_PLOT(section, table, pair->caption);
    if (companion_checksum(runs[0]) != companion_checksum(runs[1]))
        section_warning(section, "The two variants gave different results, so they did not do the "
                                 "same work. Rebuild with `make clean all`, and measure again.");
    if (!is_counted)
        section_headline(section, "Timed, but not counted.");
    return is_counted;
}

/* S2: L1 misses of summing one field in an array of structs and in a struct of arrays. */
static const pair_t layout = {
    .name = "layout",
    .size_key = "particles",
    .variants = {"aos", "soa"},
    .quantity = COUNT_L1_MISSES,
    .caption = "L1 misses and time of an array of structs and of a struct of arrays",
};

static void layout_answer(section_t *section, const measurement_t *const runs[2])
{
    const double aos = runs[0]->counts.l1_misses;
    const double soa = runs[1]->counts.l1_misses;
    section_answer(
        section,
        "The array of structs misses L1 **%s** times and the struct of arrays **%s** times, a "
        "ratio of %s. %s %s",
        GROUPED(aos), GROUPED(soa), ROUNDED(ratio(aos, soa)),
        aos > 1.5 * soa
            ? "Memory moves in whole lines, so fields that a loop reads together belong together."
            : "The array of structs did not miss much more here; the effect needs `particles` "
              "under `[layout]` to far exceed the cache.",
        phrase_compare("The array of structs", "the struct of arrays",
                       companion_time_ratio(runs[0], runs[1]), "companions"));
    section_headline(section, "L1 misses: %s as an array of structs, %s as a struct of arrays.",
                     GROUPED(aos), GROUPED(soa));
}

static void layout_plan(plan_t *plan)
{
    plan_pair(&layout, plan);
}

static void layout_present(const raw_t *raw, report_t *report)
{
    section_t *const section = study_section(report);
    section_text(section,
                 "Each of %s particles has eight 8-byte fields, and the loop sums one of them. In "
                 "an array of structs (`aos`), every 64-byte cache line holds one value that the "
                 "loop wants. In a struct of arrays (`soa`), it holds eight.",
                 GROUPED(size_of(&layout, raw)));
    const measurement_t *runs[2];
    if (show_pair(&layout, raw, section, runs))
        layout_answer(section, runs);
    method_counts(section, runs[0]);
}

const study_t study_layout = {
    .name = "layout",
    .question = "S2",
    .title = "Data layout",
    .group = STUDY_COMPANION,
    .typical_s = 1,
    .plan = layout_plan,
    .present = layout_present,
};

/* S3: mispredictions of a patterned and of a random condition. */
static const pair_t branches = {
    .name = "branches",
    .size_key = "conditions",
    .variants = {"patterned", "random"},
    .quantity = COUNT_BRANCH_MISSES,
    .caption = "Mispredictions and time of a patterned and of a random condition",
};

static void branches_answer(section_t *section, double size, const measurement_t *const runs[2])
{
    const double patterned = runs[0]->counts.mispredictions;
    const double random = runs[1]->counts.mispredictions;
    const figure_t slowdown = companion_time_ratio(runs[1], runs[0]);
    const bool is_harder = random > 1.5 * patterned && random > 0.1 * size;
    section_answer(section,
                   "The patterned condition is mispredicted **%s** times (%.1f%%) and the random "
                   "one **%s** times (%.1f%%). %s %s",
                   GROUPED(patterned), percent(patterned, size), GROUPED(random),
                   percent(random, size),
                   is_harder ? "A predictor learns a pattern from the branch's history, but can "
                               "only guess at a coin toss."
                             : "So the random order was not much harder to predict: a predictor "
                               "can learn a short sequence, and a compiler can remove the branch.",
                   phrase_compare("The random order", "the patterned one", slowdown, "companions"));
    if (is_harder && figure_is_above(slowdown, 1.0)) {
        const double scale = ratio(1e9 * companion_time_s(runs[0]).value, random - patterned);
        section_text(
            section,
            "The extra time over the extra mispredictions puts the cost of one at %.1f to %.1f ns, "
            "in which the core throws away the wrong path and refills its pipeline.",
            scale * (slowdown.low - 1.0), scale * (slowdown.high - 1.0));
    }
    section_headline(section, "Mispredictions: %s patterned, %s random.", GROUPED(patterned),
                     GROUPED(random));
}

static void branches_plan(plan_t *plan)
{
    plan_pair(&branches, plan);
}

static void branches_present(const raw_t *raw, report_t *report)
{
    section_t *const section = study_section(report);
    section_text(section,
                 "One loop branches on each of %s conditions, half of them true. They come as "
                 "true, true, false, false (`patterned`), or the same ones are shuffled "
                 "(`random`). The machine code is the same; only the order differs.",
                 GROUPED(size_of(&branches, raw)));
    const measurement_t *runs[2];
    if (show_pair(&branches, raw, section, runs))
        branches_answer(section, size_of(&branches, raw), runs);
    method_counts(section, runs[0]);
}

const study_t study_branches = {
    .name = "branches",
    .question = "S3",
    .title = "Branch prediction",
    .group = STUDY_COMPANION,
    .typical_s = 1,
    .plan = branches_plan,
    .present = branches_present,
};
