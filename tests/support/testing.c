#include "tests/support/testing.h"

#include <ftw.h>
#include <glib/gstdio.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *scratch_root;
static pid_t scratch_owner;

arena_t *test_arena(void)
{
    static arena_t *arena;
    if (!arena)
        arena = arena_new();
    return arena;
}

static const char *keep(char *text)
{
    return arena_take(test_arena(), text);
}

void test_fail(const char *file, int line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    _fail(file, line);
    abort();
}

void check_near(double actual, double expected, double tolerance, const char *file, int line)
{
    if (!(fabs(actual - expected) <= tolerance))
        test_fail(file, line, "%.17g is not within %g of %.17g", actual, tolerance, expected);
}

void check_contains(const char *text, const char *part, bool wanted, const char *file, int line)
{
    if (!text || (strstr(text, part) != NULL) != wanted)
        test_fail(file, line, "\"%s\" is %s:\n%.4000s", part, wanted ? "not in" : "in",
                  text ? text : "(no text)");
}

void check_no_error(const GError *error, const char *file, int line)
{
    if (error)
        test_fail(file, line, "unexpected error: %s", error->message);
}

void check_error(const GError *error, plab_error_t code, const char *part, const char *file,
                 int line)
{
    if (!error || !error_is(error, code))
        test_fail(file, line, "expected an error of kind %d with \"%s\", got: %s", code, part,
                  error ? error->message : "none");
    check_contains(error->message, part, true, file, line);
}

void check_status(outcome_t outcome, int status, const char *file, int line)
{
    if (outcome.status != status)
        test_fail(file, line, "exit status %d, not %d\n%.4000s\n%.4000s", outcome.status, status,
                  outcome.out, outcome.err);
}

static int remove_entry(const char *path, const struct stat *info G_GNUC_UNUSED,
                        int type G_GNUC_UNUSED, struct FTW *walk G_GNUC_UNUSED)
{
    remove(path);
    return 0;
}

static void remove_scratch(void)
{
    if (getpid() == scratch_owner)
        nftw(scratch_root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_dir(void)
{
    if (!scratch_root) {
        scratch_root = keep(g_dir_make_tmp("plab-test-XXXXXX", NULL));
        require(scratch_root);
        scratch_owner = getpid();
        atexit(remove_scratch);
    }
    char *const folder = g_build_filename(scratch_root, "XXXXXX", NULL);
    require(g_mkdtemp(folder));
    return keep(folder);
}

const char *path_in(const char *folder, const char *name)
{
    return keep(g_build_filename(folder, name, NULL));
}

const char *write_bytes(const char *folder, const char *name, const void *bytes, size_t size)
{
    const char *const path = path_in(folder, name);
    g_autofree char *parent = g_path_get_dirname(path);
    require(g_mkdir_with_parents(parent, 0755) == 0);
    require(g_file_set_contents_full(path, bytes ? bytes : "", (gssize)size,
                                     G_FILE_SET_CONTENTS_CONSISTENT, 0644, NULL));
    return path;
}

const char *write_text(const char *folder, const char *name, const char *text)
{
    return write_bytes(folder, name, text, strlen(text));
}

const char *write_script(const char *folder, const char *name, const char *shell_code)
{
    const char *const path =
        write_text(folder, name, keep(g_strconcat("#!/bin/sh\n", shell_code, "\n", NULL)));
    require(g_chmod(path, 0755) == 0);
    return path;
}

const char *read_text(const char *folder, const char *name)
{
    char *text = NULL;
    g_autoptr(GError) error = NULL;
    g_file_get_contents(path_in(folder, name), &text, NULL, &error);
    assert_no_error(error);
    return keep(text);
}

bool file_exists(const char *folder, const char *name)
{
    return g_file_test(path_in(folder, name), G_FILE_TEST_EXISTS);
}

void skip_because(const char *reason)
{
    printf("skipped: %s\n", reason);
    skip();
}

const char *real_file(const char *name)
{
    const char *const folder = g_getenv("PLAB_TEST_FILES");
    if (!folder || !*folder)
        skip_because("needs real files; set PLAB_TEST_FILES to a folder with data/ and samples/");
    return keep(g_canonicalize_filename(path_in(folder, name), NULL));
}

void skip_for_missing_tool(const char *reason)
{
    if (g_strcmp0(g_getenv("CI"), "true") == 0)
        test_fail(__FILE__, __LINE__, "%s, and CI=true allows no such skip; see `make setup`",
                  reason);
    skip_because(reason);
}

void skip_without_program(const char *program)
{
    if (!keep(g_find_program_in_path(program)))
        skip_for_missing_tool(keep(g_strconcat("needs ", program, NULL)));
}

static const char *from_runner(const char *variable)
{
    const char *const value = g_getenv(variable);
    if (!value)
        test_fail(__FILE__, __LINE__, "%s is not set; run this through `make test`", variable);
    return value;
}

const char *plab_program(void)
{
    return from_runner("PLAB_TEST_PLAB");
}

const char *perceptron_program(void)
{
    return from_runner("PLAB_TEST_PERCEPTRON");
}

const char *built_file(const char *name)
{
    return path_in(from_runner("PLAB_HOME"), name);
}

const char *source_file(const char *name)
{
    return path_in(from_runner("PLAB_TEST_SOURCE"), name);
}

outcome_t run_program(const char *const *env, const char *const *argv)
{
    const char *const folder = scratch_dir();
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "XDG_DATA_HOME", folder, true);
    for (; env && *env; env++) {
        g_auto(GStrv) pair = g_strsplit(*env, "=", 2);
        environment = g_environ_setenv(environment, pair[0], pair[1], true);
    }
    char *out = NULL;
    char *err = NULL;
    int status = 0;
    g_autoptr(GError) error = NULL;
    g_spawn_sync(folder, (char **)argv, environment, G_SPAWN_SEARCH_PATH, NULL, NULL, &out, &err,
                 &status, &error);
    assert_no_error(error);
    return (outcome_t){
        .status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
        .out = keep(out),
        .err = keep(err),
    };
}
