/* plab: measures the perceptron, and writes and grades the worksheet. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/cli/commands.h"
#include "analysis/core/interrupt.h"
#include "common/text.h"

static const command_t *const commands[] = {
    &command_run,     &command_report,    &command_render, &command_doctor,     &command_data,
    &command_sweep,   &command_profile,   &command_race,   &command_compare,    &command_scale,
    &command_gprof,   &command_perf,      &command_amdahl, &command_import,     &command_lab,
    &command_measure, &command_worksheet, &command_check,  &command_autograder,
};

static void print_help(FILE *stream)
{
    fputs("Usage:\n  plab COMMAND [OPTION...]\n\n"
          "Measure a perceptron's training, and write or grade the lab's worksheet.\n\nCommands:\n",
          stream);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        fprintf(stream, "  %-10s  %s\n", commands[i]->name, commands[i]->summary);
    fputs("\nOptions:\n  --help      Show this, or after a command its options and examples\n"
          "  --version   Show the version\n\n"
          "Examples:\n  plab run cifar10\n  plab report --out results\n  plab check --help\n",
          stream);
}

static int dispatch(int argc, char **argv, GError **error)
{
    const char *const name = argv[0];
    if (g_strv_contains(ARGS("--help", "-h", "help"), name)) {
        print_help(stdout);
        return EXIT_SUCCESS;
    }
    if (strcmp(name, "--version") == 0) {
        puts("plab (perceptron-lab) " PLAB_VERSION);
        return EXIT_SUCCESS;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (strcmp(commands[i]->name, name) == 0) {
            g_autofree char *program = g_strconcat("plab ", name, NULL);
            g_set_prgname(program);
            return command_call(commands[i], argc, argv, error);
        }
    }
    set_input_error(error, "there is no command \"%s\"; `plab --help` lists them", name);
    return EXIT_BAD_INPUT;
}

static void print_notice(const char *domain G_GNUC_UNUSED, GLogLevelFlags level G_GNUC_UNUSED,
                         const char *text, void *context G_GNUC_UNUSED)
{
    cli_notice(text);
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        print_help(stderr);
        return EXIT_BAD_INPUT;
    }
    output_init();
    g_log_set_handler(NULL, G_LOG_LEVEL_MESSAGE, print_notice, NULL);
    g_autoptr(GError) error = NULL;
    const int status = dispatch(argc - 1, argv + 1, &error);
    cli_progress_end();
    output_finish(error ? NULL : &error);
    if (error)
        cli_notice(error->message);
    interrupt_resume();
    return error ? error_exit_status(error) : status;
}
