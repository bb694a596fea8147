#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/class/class.h"
#include "analysis/cli/commands.h"
#include "analysis/core/writer.h"
#include "analysis/lab/handout.h"
#include "analysis/report/gradescope.h"

/* An earlier release kept no record of its zip, which ends in a list of these entries. */
static bool adopt_earlier_zip(const char *path, GError **error)
{
    static const char *const entries[] = {"run_autograder", "source.tar.gz", "rubric.ini"};
    g_autoptr(GBytes) old =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? file_read(path, RAW_FILE_LIMIT, NULL) : NULL;
    size_t size = 0;
    const char *const bytes = old ? g_bytes_get_data(old, &size) : NULL;
    bool is_ours = size > 4 && memcmp(bytes, "PK\3\4", 4) == 0;
    for (size_t i = 0; i < G_N_ELEMENTS(entries); i++)
        is_ours = is_ours && memmem(bytes, size, entries[i], strlen(entries[i]));
    return !is_ours || writer_adopt(path, error);
}

static int run(const call_t *call, GError **error)
{
    const char *const path = call_text(call, "out");
    if (!adopt_earlier_zip(path, error) || !writer_check(path, error))
        return EXIT_BAD_INPUT;
    g_autoptr(lab_t) lab = lab_load(call_text(call, "lab"), error);
    const marking_t marking = {.lab = lab, .rubric = call->config, .is_named = true};
    if (!lab || !lab_can_mark(lab, error) || !class_check_rubric(&marking, error) ||
        !lab_check_doubts(lab, error) || !lab_prove_copy(lab, FILES_FOR_GRADING, error))
        return EXIT_BAD_INPUT;
    g_autoptr(GBytes) zip = autograder_zip(lab, call_text(call, "config"), error);
    if (!zip || !writer_save(path, g_bytes_get_data(zip, NULL), g_bytes_get_size(zip), error))
        return EXIT_BAD_INPUT;

    printf("Upload %s to Gradescope, and set the autograder's points to %s.\n", path,
           number_exact(autograder_max_score(&marking)).text);
    if (strcmp(config_text(call->config, "gradescope", "visibility"), GRADESCOPE_AT_ONCE) == 0)
        cli_notice("with [gradescope] visibility = visible, students see the expected values and "
                   "formulas as soon as they submit");
    return EXIT_SUCCESS;
}

const command_t command_autograder = {
    .name = "autograder",
    .arguments = "",
    .summary = "write the zip that Gradescope builds its autograder from",
    .examples = "  plab autograder --config rubric.ini\n"
                "  plab autograder --lab my-lab --out my-lab.zip\n",
    .flags = FLAGS({"out", "FILE", .help = "The zip", .fallback = "autograder.zip"}),
    .shared_flags = "lab config",
    .action = run,
};
