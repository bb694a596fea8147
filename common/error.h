/* error.h: the one error domain, and the exit status that each kind of error ends in. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#if !GLIB_CHECK_VERSION(2, 68, 0)
#error "perceptron-lab needs GLib 2.68 or later, as in RHEL 9, Debian 12 or Ubuntu 22.04"
#endif

#define PLAB_ERROR g_quark_from_static_string("plab_error")

typedef enum {
    PLAB_ERROR_INPUT,       /* bad input or usage */
    PLAB_ERROR_MACHINE,     /* the machine or a tool failed */
    PLAB_ERROR_UNAVAILABLE, /* a tool or device is not there; the message gives the fix */
    PLAB_ERROR_INTERRUPTED, /* a signal asked the program to stop */
} plab_error_t;

enum { EXIT_WRONG_ANSWERS = 1, EXIT_BAD_INPUT = 2, EXIT_MACHINE = 3 };

/* Each sets *error and is false, so that a check is one line: `return fail_input(error, ...)`. */
#define fail_with(error, code, ...) (g_set_error(error, PLAB_ERROR, code, __VA_ARGS__), false)
#define fail_input(error, ...) fail_with(error, PLAB_ERROR_INPUT, __VA_ARGS__)
#define fail_machine(error, ...) fail_with(error, PLAB_ERROR_MACHINE, __VA_ARGS__)
#define fail_unavailable(error, ...) fail_with(error, PLAB_ERROR_UNAVAILABLE, __VA_ARGS__)

/* Pass on a copy of an error that was caught; or put its place before the one that is set. */
#define fail_from(error, cause) (g_propagate_error(error, g_error_copy(cause)), false)
#define fail_at(error, ...) (g_prefix_error(error, __VA_ARGS__), false)

/* The same for a function that returns a pointer: `return null_input(error, ...)`. */
#define null_input(error, ...) ((void)fail_input(error, __VA_ARGS__), NULL)
#define null_machine(error, ...) ((void)fail_machine(error, __VA_ARGS__), NULL)
#define null_unavailable(error, ...) ((void)fail_unavailable(error, __VA_ARGS__), NULL)
#define null_from(error, cause) ((void)fail_from(error, cause), NULL)
#define null_at(error, ...) ((void)fail_at(error, __VA_ARGS__), NULL)

/* The same as a statement. */
#define set_input_error(error, ...) g_set_error(error, PLAB_ERROR, PLAB_ERROR_INPUT, __VA_ARGS__)
#define set_machine_error(error, ...)                                                              \
    g_set_error(error, PLAB_ERROR, PLAB_ERROR_MACHINE, __VA_ARGS__)

static inline bool error_is(const GError *error, plab_error_t code)
{
    return g_error_matches(error, PLAB_ERROR, (int)code);
}

static inline int error_exit_status(const GError *error)
{
    const bool is_input = error_is(error, PLAB_ERROR_INPUT) || error->domain == G_OPTION_ERROR;
    return is_input ? EXIT_BAD_INPUT : EXIT_MACHINE;
}
