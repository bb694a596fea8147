#include <stdio.h>
#include <stdlib.h>

#include "analysis/cli/commands.h"
#include "analysis/lab/lab_run.h"
#include "analysis/marking/marking.h"

static int run(const call_t *call, GError **error)
{
    g_autoptr(lab_t) lab = lab_load(call_text(call, "lab"), error);
    if (!lab)
        return EXIT_BAD_INPUT;
    const lab_run_t wanted = {
        .lab = lab,
        .student = call_text(call, "student"),
        .only = call_text(call, "only"),
        .out_dir = call_text(call, "out"),
        .is_readings_only = true,
        .tell_gaps = answer_key_tell_gaps,
        .is_again = call_has(call, "again"),
    };
    if (!lab_run(&wanted, call->config, call_measuring(call, NULL), error))
        return EXIT_MACHINE;
    cli_progress_end();
    g_autofree char *sheet = g_build_filename(wanted.out_dir, LAB_SHEET_NAME, NULL);
    printf("Fill in %s from the tables in " READINGS_FOLDER
           "/ beside it, and hand in the whole folder.\n",
           sheet);
    return EXIT_SUCCESS;
}

const command_t command_measure = {
    .name = "measure",
    .arguments = "",
    .summary = "measure for a lab as a student: the readings, and a blank sheet to fill in",
    .examples = "  plab measure\n"
                "  plab measure --lab companions --only layout,branches\n"
                "  plab measure --lab for-students --student a123 --out mine\n",
    .flags =
        FLAGS({"only", "STUDY,...",
               .help = "These of the lab's studies, or " LAB_PROGRAMS " for its own"},
              {"again", .help = "Also measure what is up to date; the earlier readings are kept"}),
    .shared_flags = "lab student out config data-dir",
    .action = run,
};
