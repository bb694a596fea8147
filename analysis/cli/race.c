#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/cli/commands.h"
#include "analysis/core/files.h"
#include "analysis/exercise/race_collect.h"
#include "analysis/exercise/race_record.h"
#include "analysis/measure/pipeline.h"
#include "analysis/measure/studies.h"
#include "analysis/metrics/speed_verdict.h"

static bool write_new(const char *path, GError **error)
{
    g_autofree char *shipped = home_path(RACE_TEXTBOOK);
    g_autofree char *text = text_read(shipped, RACE_SOURCE_LIMIT, error);
    if (!text)
        return false;
    FILE *const file = fopen(path, "wxe");
    if (!file && errno == EEXIST)
        return fail_input(error, "%s exists, and is kept; race it, or choose another name", path);
    if (!file)
        return fail_input(error, "cannot create %s: %s; check the path", path, g_strerror(errno));
    const bool is_written = fputs(text, file) >= 0;
    if (fclose(file) != 0 || !is_written) {
        set_machine_error(error, "cannot write %s: %s; check free space", path, g_strerror(errno));
        remove(path);
        return false;
    }
    printf("Wrote %s. Edit it, then: plab race %s\n", path, path);
    return true;
}

static bool check_distinct(const char *const *words, GError **error)
{
    for (; words && *words; words++) {
        if (g_strv_contains(words + 1, *words))
            return fail_input(error, "\"%s\" is given twice; give it once", *words);
    }
    return true;
}

static bool check_file(const char *path, GError **error)
{
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return fail_input(error, "there is no file %s; `plab race --new %s` writes one to edit",
                          path, path);
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return fail_input(error, "%s is not a regular file; name the C file with the three phases",
                          path);
    return true;
}

static bool check_request(const race_request_t *request, GError **error)
{
    for (const char *const *file = request->files; file && *file; file++) {
        if (!check_file(*file, error))
            return false;
    }
    for (const char *const *cc = request->compilers; cc && *cc; cc++) {
        if (!process_require(*cc, NULL))
            return fail_input(error,
                              "--cc: there is no compiler \"%s\"; name one program, and pass "
                              "its options with --flags",
                              *cc);
    }
    for (const char *const *flags = request->flags; flags && *flags; flags++) {
        g_auto(GStrv) words = NULL;
        if (!g_shell_parse_argv(*flags, NULL, &words, NULL) || *words[0] != '-')
            return fail_input(
                error, "--flags: \"%s\" is not a list of options, such as '-O2 -mavx2'", *flags);
    }
    return check_distinct(request->files, error) && check_distinct(request->compilers, error) &&
           check_distinct(request->flags, error);
}

static bool set_tolerance(config_t *config, const char *tolerance, GError **error)
{
    if (!tolerance || config_set(config, "race", "tolerance", tolerance, error))
        return true;
    g_prefix_error(error, "--tolerance: ");
    return false;
}

static int print_outcome(const char *out_dir, bool as_json, GError **error)
{
    g_autoptr(report_t) report = studies_render(out_dir, error);
    if (!report)
        return EXIT_MACHINE;
    const table_t *const ranking = report_find_table(report, "race_ranking");
    if (!ranking) {
        set_machine_error(error, "%s lost its race as soon as it was written", out_dir);
        return EXIT_MACHINE;
    }
    cli_progress_end();
    fputs(g_hash_table_lookup(report->files, as_json ? RACE_GRADESCOPE_FILE : RACE_SCREEN_FILE),
          stdout);
    if (!as_json)
        cli_print_results(out_dir);
    for (size_t row = 0; row < table_rows(ranking); row++) {
        if (g_strv_contains(
                ARGS(speed_verdict_names[SPEED_WRONG], speed_verdict_names[SPEED_FAILED]),
                table_text(ranking, row, "verdict")))
            return EXIT_WRONG_ANSWERS;
    }
    return EXIT_SUCCESS;
}

static int run(const command_t *command, int argc, char **argv, GError **error)
{
    g_autofree char *new_file = NULL;
    g_auto(GStrv) flags = NULL;
    g_auto(GStrv) compilers = NULL;
    g_autofree char *tolerance = NULL;
    g_autofree char *data_dir = NULL;
    g_autofree char *out = NULL;
    g_autofree char *config_path = NULL;
    gboolean as_json = false;
    const GOptionEntry options[] = {
        {"new", 0, 0, G_OPTION_ARG_FILENAME, &new_file,
         "Write the textbook phases to this file, to edit", "FILE.c"},
        {"flags", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &flags,
         "Compile with these after -O3; each --flags is an entry", "FLAGS"},
        {"cc", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &compilers,
         "The compiler (default: cc); each --cc is an entry", "CC"},
        {"tolerance", 0, 0, G_OPTION_ARG_FILENAME, &tolerance,
         "The most that a value may be off (default: 1e-9)", "X"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &as_json,
         "Print Gradescope's results.json; for several entries, an array of them", NULL},
        OPTION_DATA_DIR(data_dir),
        OPTION_OUT(out),
        OPTION_CONFIG(config_path),
        G_OPTION_ENTRY_NULL,
    };
    g_auto(GStrv) files = cli_parse(command, options, argc, argv, error);
    if (!files)
        return EXIT_BAD_INPUT;
    if (new_file && *files) {
        set_input_error(error, "--new only writes %s; race files in a second command", new_file);
        return EXIT_BAD_INPUT;
    }
    if (new_file)
        return write_new(new_file, error) ? EXIT_SUCCESS : EXIT_BAD_INPUT;

    const race_request_t request = {.files = *files ? (const char *const *)files : NULL,
                                    .compilers = (const char *const *)compilers,
                                    .flags = (const char *const *)flags};
    g_autoptr(config_t) config = config_load(config_path, error);
    if (!config || !set_tolerance(config, tolerance, error) || !check_request(&request, error))
        return EXIT_BAD_INPUT;

    const char *const out_dir = out ? out : "results";
    collector_options_t collector_options = cli_collector_options(config, data_dir);
    collector_options.collect = race_collect;
    collector_options.request = &request;
    g_autoptr(GPtrArray) studies = g_ptr_array_new();
    g_ptr_array_add(studies, (void *)&study_race);
    if (!pipeline_run(out_dir, studies, &collector_options, error))
        return EXIT_MACHINE;
    return print_outcome(out_dir, as_json, error);
}

const command_t command_race = {
    .name = "race",
    .arguments = "[FILE.c...]",
    .min_arguments = 0,
    .max_arguments = -1,
    .summary = "check and time your own three phases against the textbook's; it runs the code",
    .examples = "  plab race --new mine.c\n"
                "  plab race mine.c\n"
                "  plab race mine.c --flags -O2 --flags '-O3 -march=native' --cc gcc --cc clang\n"
                "  plab race\n"
                "  plab race submissions/*/mine.c --out class\n",
    .run = run,
};
