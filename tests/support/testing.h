/* testing.h: cmocka, and what most tests need around it. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <math.h>

#include "common/containers.h"
#include "common/error.h"

/* Unlike cmocka's own, these fail on NAN, and tell the analyser that they do not return. */
G_NORETURN void test_fail(const char *file, int line, const char *format, ...) G_GNUC_PRINTF(3, 4);
#define require(condition)                                                                         \
    ((condition) ? (void)0 : test_fail(__FILE__, __LINE__, "%s is false", #condition))

void check_near(double actual, double expected, double tolerance, const char *file, int line);
void check_contains(const char *text, const char *part, bool wanted, const char *file, int line);
void check_no_error(const GError *error, const char *file, int line);
void check_error(const GError *error, plab_error_t code, const char *part, const char *file,
                 int line);
#define assert_near(actual, expected, tolerance)                                                   \
    check_near(actual, expected, tolerance, __FILE__, __LINE__)
#define assert_contains(text, part) check_contains(text, part, true, __FILE__, __LINE__)
#define assert_lacks(text, part) check_contains(text, part, false, __FILE__, __LINE__)
#define assert_no_error(error) check_no_error(error, __FILE__, __LINE__)
#define assert_error(error, code, part) check_error(error, code, part, __FILE__, __LINE__)

/* This arena, and strings from the functions below, live until the test program ends. */
arena_t *test_arena(void);

/* A new empty folder, removed at exit. */
const char *scratch_dir(void);
const char *path_in(const char *folder, const char *name);

/* Write folder/name, with any folders that it needs, and return its path. */
const char *write_bytes(const char *folder, const char *name, const void *bytes, size_t size);
const char *write_text(const char *folder, const char *name, const char *text);
const char *write_script(const char *folder, const char *name, const char *shell_code);
const char *read_text(const char *folder, const char *name);
bool file_exists(const char *folder, const char *name);

/* A path under $PLAB_TEST_FILES, which holds data/ and samples/. Skips the test without it. */
const char *real_file(const char *name);

/* Call these before the first assertion. With CI=true a missing tool fails the test instead. */
void skip_without_program(const char *program);
void skip_for_missing_tool(const char *reason);
void skip_because(const char *reason);

/* The programs under test: sanitized ones in the sanitized pass. */
const char *plab_program(void);
const char *perceptron_program(void);

/* A path in the build folder ("O0/perceptron", "stand_ins/perf") or in the source tree. */
const char *built_file(const char *name);
const char *source_file(const char *name);

typedef struct {
    int status; /* the exit status, or 128 + the signal */
    const char *out;
    const char *err;
} outcome_t;

/* Runs in an empty folder that also stands for the user's data folder. `env` holds NAME=VALUE. */
outcome_t run_program(const char *const *env, const char *const *argv);
#define STRINGS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define RUN(...) run_program(NULL, STRINGS(__VA_ARGS__))
#define PLAB(...) RUN(plab_program(), __VA_ARGS__)

void check_status(outcome_t outcome, int status, const char *file, int line);
#define assert_status(outcome, status) check_status(outcome, status, __FILE__, __LINE__)
