/* The order of the folders. mk/layers.mk checks the same of the objects, by linking them. */
#include <string.h>

#include "analysis/core/files.h"
#include "tests/support/testing.h"

/* Each may include only itself and those before it. */
static const char *const layers[] = {
    "common",
    "datasets",
    "analysis/probe",
    "perceptron",
    "companions",
    "analysis/core",
    "analysis/formats",
    "analysis/metrics",
    "analysis/cycles",
    "analysis/report",
    "analysis/measure",
    "analysis/studies",
    "analysis/worksheet",
    "analysis/program",
    "analysis/sweep",
    "analysis/course",
    "analysis/lab",
    "analysis/exercise",
    "analysis/catalogue",
    "analysis/marking",
    "analysis/class",
    "analysis/cli",
    "bench",
};

static size_t layer_of(const char *path)
{
    for (size_t i = 0; i < G_N_ELEMENTS(layers); i++) {
        if (g_str_has_prefix(path, layers[i]) && path[strlen(layers[i])] == '/')
            return i;
    }
    test_fail(__FILE__, __LINE__, "%s is in no known folder", path);
}

static void check_file(const char *path)
{
    const char *const text = read_text(source_file("."), path);
    static const char mark[] = "\n#include \"";
    for (const char *at = text; (at = strstr(at, mark)); at++) {
        g_autofree char *included = g_strndup(at + strlen(mark), strcspn(at + strlen(mark), "\""));
        if (strchr(included, '/') && layer_of(included) > layer_of(path))
            test_fail(__FILE__, __LINE__, "%s includes %s, which is above it", path, included);
    }
    const bool only_renders = layer_of(path) >= layer_of("analysis/metrics/") &&
                              layer_of(path) <= layer_of("analysis/studies/");
    if (only_renders &&
        g_regex_match_simple("\\b(process_run|collector_run|g_spawn\\w+|fork|system|popen)\\(",
                             text, 0, 0))
        test_fail(__FILE__, __LINE__, "%s starts a program", path);
}

static size_t check_folder(const char *folder)
{
    size_t files = 0;
    g_auto(GStrv) names = folder_list(source_file(folder), NULL);
    for (char **name = names; name && *name; name++) {
        const char *const path = path_in(folder, *name);
        const bool is_source = g_str_has_suffix(path, ".c") || g_str_has_suffix(path, ".h");
        if (is_source)
            check_file(path);
        files += is_source ? 1 : check_folder(path);
    }
    return files;
}

static void no_folder_reaches_above_itself(void **state G_GNUC_UNUSED)
{
    for (size_t i = 0; i < G_N_ELEMENTS(layers); i++)
        require(check_folder(layers[i]) > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(no_folder_reaches_above_itself)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
