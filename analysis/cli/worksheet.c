#include <stdio.h>
#include <stdlib.h>

#include "analysis/cli/commands.h"
#include "analysis/cli/lab_options.h"
#include "analysis/core/raw.h"
#include "analysis/lab/handout.h"
#include "analysis/marking/marking.h"

/* As the lab's first study was measured with them, or else the defaults. */
static config_t *settings_of(const lab_t *lab, const char *folder, GError **error)
{
    g_autoptr(raw_t) raw = *lab->studies ? raw_open(folder, *lab->studies, NULL) : NULL;
    return raw ? g_steal_pointer(&raw->config) : config_load(NULL, error);
}

static void print_sheet(const givens_t *givens, const answer_key_t *key)
{
    g_autofree char *markdown = worksheet_markdown(givens, key);
    fputs(markdown, stdout);
}

static bool print_key(const lab_t *lab, const char *student, const char *folder, GError **error)
{
    if (!lab_can_mark(lab, error))
        return false;
    g_autoptr(arena_t) arena = arena_new();
    const evidence_t *const evidence = evidence_open(arena, folder, folder, error);
    if (!evidence)
        return false;
    if (evidence->lab && !lab->argument && !g_str_equal(evidence->lab, lab->name))
        return fail_input(error, "%s was measured for another lab; name that with --lab", folder);
    if (lab->has_givens && student && evidence->student &&
        !givens_same_student(student, evidence->student))
        return fail_input(error, "%s was measured for another student; leave out --student",
                          folder);
    if (!student)
        student = evidence->student;
    g_autoptr(config_t) config = settings_of(lab, folder, error);
    if (!config || !givens_check_student(lab, student, error))
        return false;

    g_autoptr(givens_t) givens = givens_draw(lab, student);
    g_autoptr(answer_key_t) key = answer_key_new(givens, evidence->report, config);
    print_sheet(givens, key);
    if (key->empty_cells == 0)
        return true;
    g_autofree char *notice =
        g_strdup_printf("%zu cells stay empty, as %s has no numbers for them%s%s", key->empty_cells,
                        folder, key->gaps->len ? "; the first reading that it lacks is " : "",
                        key->gaps->len ? ((const lab_cell_t *)key->gaps->pdata[0])->name : "");
    cli_notice(notice);
    return true;
}

static int run(const command_t *command, int argc, char **argv, GError **error)
{
    g_autofree char *from = NULL;
    g_autofree char *lab_name = NULL;
    g_autofree char *student = NULL;
    const GOptionEntry options[] = {
        {"from", 0, 0, G_OPTION_ARG_FILENAME, &from,
         "Fill it in from this results folder, as an answer key", "DIR"},
        OPTION_LAB(lab_name),
        OPTION_STUDENT(student),
        G_OPTION_ENTRY_NULL,
    };
    g_auto(GStrv) arguments = cli_parse(command, options, argc, argv, error);
    if (!arguments)
        return EXIT_BAD_INPUT;
    g_autoptr(lab_t) lab = lab_load(lab_name, error);
    if (!lab)
        return EXIT_BAD_INPUT;
    if (from)
        return print_key(lab, student, from, error) ? EXIT_SUCCESS : EXIT_BAD_INPUT;
    /* A blank sheet is for handing out, and must not show a key. */
    if ((!lab->is_handout && !lab_check_doubts(lab, error)) ||
        !givens_check_student(lab, student, error))
        return EXIT_BAD_INPUT;
    g_autoptr(givens_t) givens = givens_draw(lab, student);
    print_sheet(givens, NULL);
    return EXIT_SUCCESS;
}

const command_t command_worksheet = {
    .name = "worksheet",
    .arguments = "",
    .summary = "print a lab's answer sheet in Markdown, blank or filled in from results",
    .examples = "  plab worksheet > worksheet.md\n"
                "  plab worksheet --from results > key.md\n"
                "  plab worksheet --lab mylab --student a123\n",
    .run = run,
};
