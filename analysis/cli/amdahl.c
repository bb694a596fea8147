#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/cli/commands.h"
#include "analysis/metrics/amdahl.h"

/* A number as people type it, and whether it had one of the `units` after it. */
static bool parse_with_unit(const char *text, const char *units, double *value, bool *has_unit)
{
    g_autofree char *copy = g_strstrip(g_strdup(text));
    const size_t length = strlen(copy);
    *has_unit = length > 0 && strchr(units, copy[length - 1]);
    if (*has_unit)
        copy[length - 1] = '\0';
    return number_parse_typed(g_strchomp(copy), value);
}

static bool parse_share(const char *text, double *share, GError **error)
{
    bool is_percent = false;
    if (!parse_with_unit(text, "%", share, &is_percent))
        return fail_input(error, "the share \"%s\" is not a number; write it as 0.467 or 46.7%%",
                          text);
    if (!is_percent && *share > 1.0 && *share <= 100.0)
        return fail_input(error, "the share %s is over 1; for a percentage, write %s%%", text,
                          text);
    *share /= is_percent ? 100.0 : 1.0;
    return (*share >= 0.0 && *share <= 1.0) ||
           fail_input(error, "the share %s must be from 0 to 1, or from 0%% to 100%%", text);
}

static bool parse_factor(const char *text, double *factor, GError **error)
{
    bool has_unit = false;
    *factor = INFINITY;
    return g_ascii_strcasecmp(text, "inf") == 0 ||
           (parse_with_unit(text, "xX", factor, &has_unit) && *factor > 0.0) ||
           fail_input(error, "the factor \"%s\" must be a number above 0, such as 3 or 2.5x", text);
}

static int run(const call_t *call, GError **error)
{
    const char *const *const arguments = call->arguments;
    double share = NAN;
    double factor = NAN;
    if (!parse_share(arguments[0], &share, error) ||
        (arguments[1] && !parse_factor(arguments[1], &factor, error)))
        return EXIT_BAD_INPUT;

    if (arguments[1])
        printf("speedup %s = 1 / (1 - %.12g + %.12g / %.12g)\n",
               number_rounded(amdahl_speedup(share, factor)).text, share, share, factor);
    printf("bound   %s = 1 / (1 - %.12g)\n", number_rounded(amdahl_bound(share)).text, share);
    return EXIT_SUCCESS;
}

const command_t command_amdahl = {
    .name = "amdahl",
    .arguments = "SHARE [FACTOR]",
    .min_arguments = 1,
    .max_arguments = 2,
    .summary = "what the program gains when SHARE of its time runs FACTOR times faster",
    .examples = "  plab amdahl 46.7%\n  plab amdahl 0.467 3\n",
    .action = run,
};
