#include "tests/support/sheets.h"
#include "analysis/catalogue/studies.h"

#include <string.h>

static void *kept(void *pointer)
{
    static GSList *all;
    all = g_slist_prepend(all, pointer);
    return pointer;
}

const char *course_sheet(void)
{
    return "# Lab report\n\n"
           "Enter the mix (as %).\n"
           "<!-- | Dataset | Memory insts | Branches | uncond. branches |\n"
           "|-|-|-|-|\n"
           "| mnist | 1 | 2 | 3 | -->\n\n"
           "| Dataset | Memory insts | Branches | uncond. branches |\n"
           "|---|---|---|---|\n"
           "| mnist | 70.6% | 6.55% | 6.12% |\n"
           "| emnist | 70.5 | 6.5 | 6.1 |\n"
           "| cifar10 | 70.4 | 6.6 | 6.2 |\n"
           "| cifar100 | 70.7 | 6.4 | 6.0 |\n\n"
           "Now the sizes.\n\n"
           "| Dataset | Model size (B) | training_inputs_count | total data processed | Memory ops "
           "|\n"
           "|---|---|---|---|---|\n"
           "| mnist | 74K | 200 | 14800K | 6.4e + 08 |\n"
           "| emnist | 230K | 150 | 34.5M | 1,723,456,789 |\n"
           "| cifar10 | 290K | 100 | 29,000K | 1.3e9 |\n"
           "| cifar100 | 2500K | 5 | 12300K | 6.3e8 |\n\n"
           "#### Again\n\n"
           "| Dataset | Memory insts | Branches | uncond. branches |\n"
           "|---|---|---|---|\n"
           "| mnist | 36.2% | 11.4% | 0.1% |\n"
           "| emnist | 35 | 11.3 | 0.9 |\n"
           "| cifar10 | 34.8 | 11.5 | 0.2 |\n"
           "| cifar100 | 35.1 | 11.2 | 0.3 |\n\n"
           "| Dataset | Model size (B) | training_inputs_count | total data processed | Memory ops "
           "|\n"
           "|---|---|---|---|---|\n"
           "| mnist | 61K | 200 | 12544000 | 9.1e6 |\n"
           "| emnist | 388,864 | 150 | 58.3 MB | 2.4e7 |\n"
           "| cifar10 | 240 KiB | 100 | 23.4MB | 1.8e7 |\n"
           "| cifar100 | 2.46e6 | 5 | 1.23e7 | 8.9e6 |\n\n"
           "| Assembly Code | Unoptimized | Optimized |\n"
           "|---|---|---|\n"
           "| Instruction count | 8.02e9 | 2.27e8 |\n"
           "| Cycle count | 3.57e9 | 8.32e7 |\n"
           "| Cycle time | 0.5ns | 0.5 ns |\n"
           "| Projected execution time | `cycles x CT = 1.785s` | 0.041637 s |\n"
           "| Projected speedup vs unoptimized | 1 | 42.83 |\n"
           "| Actual execution time | 1.0586 s | 26 ms |\n"
           "| Actual speedup vs unoptimized | 1x | 40.71x |\n\n"
           "| dataset | measured ET | ET rel. to mnist | Big-O estimate rel. to mnist |\n"
           "|---|---|---|---|\n"
           "| mnist | 0.0000396775 | 1 | 1 |\n"
           "| emnist | 0.000208805 | 5.262 | 6.2 |\n"
           "| cifar10 | 0.0000475 | 1.198 | 3.918 |\n"
           "| cifar100 | 0.0019966 | 50.32 | 39.18 |\n\n";
}

const char *full_sheet(void)
{
    static const char *const changes[][2] = {
        {"| 74K | 200 | 14800K |", "| 62720 | 200 | 12.5M |"},
        {"| 230K | 150 | 34.5M |", "| 380K | 150 | 57000K |"},
        {"| 290K | 100 | 29,000K |", "| 245760 | 100 | 24,576K |"},
        {"| Memory ops |\n",
         "| Memory ops | Memory ops per byte | Branch count | Branches per byte |\n"},
        {"| Memory ops |\n",
         "| Memory ops | Memory ops per byte | Branch count | Branches per byte |\n"},
        {"| 6.4e + 08 |", "| 6.4e + 08 | 51.0 | 6e7 | 4.78 |"},
        {"| 1,723,456,789 |", "| 1,723,456,789 | 29.5 | 1.6e8 | 2.74 |"},
        {"| 1.3e9 |", "| 1.3e9 | 52.9 | 1.2e8 | 4.88 |"},
        {"| 6.3e8 |", "| 6.3e8 | 51.3 | 5.7e7 | 4.64 |"},
        {"| 9.1e6 |", "| 9.1e6 | 0.725 | 2.9e6 | 0.231 |"},
        {"| 2.4e7 |", "| 2.4e7 | 0.411 | 7.7e6 | 0.132 |"},
        {"| 1.8e7 |", "| 1.8e7 | 0.732 | 5.9e6 | 0.240 |"},
        {"| 8.9e6 |", "| 8.9e6 | 0.724 | 2.8e6 | 0.228 |"},
        {"| Cycle time |", "| CPI | 0.445 | 0.367 |\n| Cycle time |"},
    };
    const char *sheet = course_sheet();
    for (size_t i = 0; i < G_N_ELEMENTS(changes); i++)
        sheet = edited(sheet, changes[i][0], changes[i][1]);
    return kept(g_strconcat(
        sheet,
        "| Rank | Function | Share of time | Speedup bound |\n|-|-|-|-|\n"
        "| Hottest at -O0 | tensor_get | 60% | 2.50 |\n\n"
        "| What if | Share of time | Times faster | Program speedup |\n|-|-|-|-|\n"
        "| One function is sped up | 0.467 | 3 | 1.452 |\n\n"
        "| Instructions a call | With mcount | Without mcount |\n|-|-|-|\n"
        "| Point constructor | 24 | 23 |\n\n"
        "| What -O3 gains | Answer |\n|-|-|\n"
        "| Speedup due to IC | 35.3 |\n| Speedup due to CPI | 1.214 |\n"
        "| Their product | 42.9 |\n| Accuracy | 95.05% |\n\n"
        "| Rank | Function | Share of time | Speedup bound |\n|-|-|-|-|\n"
        "| Hottest at -O3 | fc_layer_t::activate(tensor_t<double>&) | 65% | 2.86 |\n"
        "| Second at -O3 | calc_grads | 30% | 1.43 |\n"
        "| Third at -O3 | `fc_fix_weights` | 5% | 1.05 |\n\n"
        "| With -pg over without | Instructions ratio | Cycles ratio | Time ratio |\n|-|-|-|-|\n"
        "| Unoptimized | 3.1 | 3.4 | 3.5 |\n| Optimized | 1.001 | 0.99 | 1.02 |\n\n"
        "| Growth | Answer |\n|-|-|\n| Function timed | activate |\n| Its complexity | O(m*n) |\n\n"
        "| Point | Clock | Time | Energy | Power |\n|-|-|-|-|-|\n"
        "| Lowest clock | 900 MHz | 0.456 s | 2.25 J | 4.9 W |\n"
        "| Middle clock | 1400 | 0.3 | 2.1 | 7.00 |\n"
        "| Highest clock | 2 GHz | 210 ms | 2.31e9 nJ | 11.0 W |\n",
        NULL));
}

const char *edited(const char *text, const char *old, const char *replacement)
{
    GString *const changed = g_string_new(text);
    if (g_string_replace(changed, old, replacement, 1) == 0)
        test_fail(__FILE__, __LINE__, "the text has no \"%s\"", old);
    return kept(g_string_free(changed, false));
}

const lab_t *default_lab(void)
{
    static lab_t *lab;
    g_autoptr(GError) error = NULL;
    if (!lab)
        lab = lab_load(all_studies(), NULL, &error);
    assert_no_error(error);
    return lab;
}

const config_t *default_rubric(void)
{
    static config_t *rubric;
    g_autoptr(GError) error = NULL;
    if (!rubric)
        rubric = config_load(NULL, &error);
    assert_no_error(error);
    return rubric;
}

const grade_t *graded_with(const char *markdown, marking_t marking, const evidence_t *evidence)
{
    marking.lab = marking.lab ? marking.lab : default_lab();
    marking.rubric = marking.rubric ? marking.rubric : default_rubric();
    g_autoptr(GError) error = NULL;
    g_autoptr(sheet_t) sheet = marking_read(&marking, markdown, "test", false, &error);
    assert_no_error(error);
    grade_t *const grade = grade_new(kept(arena_new()));
    marking_judge(&marking, sheet, evidence, grade);
    return grade;
}

const grade_t *graded_by(const char *markdown, marking_t marking)
{
    return graded_with(markdown, marking, NULL);
}

const grade_t *graded(const char *markdown)
{
    return graded_by(markdown, (marking_t){0});
}

const char *sheet_text(const answer_key_t *key)
{
    const givens_t givens = {default_lab(), NULL};
    return kept(worksheet_markdown(&givens, key));
}

const mark_t *mark_named(const grade_t *grade, const char *name)
{
    EACH (const mark_t, mark, grade->marks) {
        if (strcmp(mark->name, name) == 0)
            return mark;
    }
    test_fail(__FILE__, __LINE__, "there is no mark \"%s\"", name);
}

const char *faults(const grade_t *grade)
{
    GString *const lines = g_string_new(NULL);
    EACH (const mark_t, mark, grade->marks) {
        if (mark->kind == MARK_SCORED && !verdict_earns(mark->verdict))
            g_string_append_printf(lines, "%s: %s\n", verdict_name(mark->verdict), mark->name);
    }
    return kept(g_string_free(lines, false));
}

const char *notices(const grade_t *grade)
{
    GString *const lines = g_string_new(NULL);
    for (guint i = 0; i < grade->notices->len; i++)
        g_string_append_printf(lines, "%s\n", (const char *)grade->notices->pdata[i]);
    return kept(g_string_free(lines, false));
}
