/*
 * command_line.h: a command as a user types it, checked before anything is run. It is the one way
 * in for `plab profile`, `compare`, `scale` and a lab's programs; plan_command makes it a subject.
 */
#pragma once

#include "analysis/core/process.h"

/*
 * The program is as typed, unless the command's own PATH or folder finds it. The process's `env`
 * has the NAME=VALUE words before the program, and its `before` prepares each run.
 */
typedef struct {
    const char *text;
    process_t process;
} command_line_t;

/* Where and how a command runs. Each may be NULL. */
typedef struct {
    const char *input;   /* a file for its standard input */
    const char *prepare; /* a command, as text */
    const char *folder;  /* NULL: the current one */
} command_setting_t;

/*
 * The words of a string, split as a shell would. What only a shell could do, such as a pipe or a
 * variable, is refused, except in the script of `sh -c`. The caller owns them.
 */
GStrv command_line_split(const char *text, GError **error);

/* The words from the program on. The NAME=VALUE words before it are added to `env`, if given. */
GStrv command_line_program(GStrv words, GPtrArray *env);

/* A copy; but one word with spaces that names no file is split, as a command in quotes. */
GStrv command_line_words(const char *const *words, const char *folder, GError **error);

/* Both refuse a program or an input that is not there. The arena owns the result. */
command_line_t *command_line_from_text(arena_t *arena, const char *text, command_setting_t setting,
                                       GError **error);
command_line_t *command_line_from_words(arena_t *arena, const char *const *words,
                                        command_setting_t setting, GError **error);

/*
 * The file of --input; without that option, one that was redirected to plab; else NULL. A pipe
 * cannot be read again and may never end, so it only gets a notice.
 */
const char *command_line_input(const char *option);

/* The words as one would type them. The caller owns it. */
char *command_line_join(const char *const *words);
