#include "analysis/report/gradescope.h"

#include "analysis/report/writers.h"

char *gradescope_harmless(const char *text)
{
    g_autofree char *printable = terminal_escape(text);
    GString *const safe = g_string_new(printable);
    g_string_replace(safe, "<", "‹", 0);
    g_string_replace(safe, ">", "›", 0);
    return g_string_free(safe, false);
}

static json_t *harmless(const char *text)
{
    g_autofree char *safe = gradescope_harmless(text);
    return json_text(safe);
}

json_t *gradescope_new(const char *output, const char *visibility, json_t *extra_data)
{
    return json_pack("{s:f, s:o, s:s, s:s, s:s, s:o, s:[], s:[]}", "score", 0.0, "output",
                     harmless(output), "output_format", "text", "test_output_format", "text",
                     "visibility", visibility, "extra_data", extra_data, "tests", "leaderboard");
}

void gradescope_add_test(json_t *results, gradescope_test_t test)
{
    json_t *const added = json_pack(
        "{s:o, s:s, s:o, s:s}", "name", harmless(test.name), "status",
        test.has_passed ? "passed" : "failed", "output", harmless(test.output), "visibility",
        test.visibility ? test.visibility : json_get_text(results, "visibility"));
    json_push(results, "tests", added);
    if (isnan(test.max_score))
        return;
    json_object_set_new(added, "score", json_real(test.score));
    json_object_set_new(added, "max_score", json_real(test.max_score));
    /* Rounded, so that ten tests of 0.1 make 1. */
    const double sum = json_get_number(results, "score") + test.score;
    json_object_set_new(results, "score", json_real(round(sum * 1e9) / 1e9));
}

void gradescope_add_rank(json_t *results, const char *name, double value, bool is_less_better)
{
    if (isfinite(value))
        json_push(results, "leaderboard",
                  json_pack("{s:o, s:f, s:s*}", "name", harmless(name), "value", value, "order",
                            is_less_better ? "asc" : NULL));
}
