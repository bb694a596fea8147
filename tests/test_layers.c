/* The order of the folders, and of the headers within them. */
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

/* What the file includes by a path from the top of the tree. The caller owns the array. */
static GPtrArray *includes_of(const char *path)
{
    static pattern_t include = {.source = "^#include \"(.+/.+)\""};
    GPtrArray *const paths = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *text = g_strdup(read_text(source_file("."), path));
    for (lines_t lines = {.rest = text}; lines_next(&lines);) {
        g_auto(GStrv) found = pattern_groups(&include, lines.line);
        if (found)
            g_ptr_array_add(paths, g_strdup(found[1]));
    }
    return paths;
}

/* Folders are in order, so a circle can only lie within one. */
static void check_includes(const char *path, int depth)
{
    if (depth > 30)
        test_fail(__FILE__, __LINE__, "%s is in a circle of includes", path);
    g_autoptr(GPtrArray) paths = includes_of(path);
    EACH (const char, included, paths) {
        if (layer_of(included) > layer_of(path))
            test_fail(__FILE__, __LINE__, "%s includes %s, which comes after it", path, included);
        if (layer_of(included) == layer_of(path))
            check_includes(included, depth + 1);
    }
}

static void check_file(const char *path)
{
    static pattern_t start = {
        .source = "\\b(process_run|collector_run|g_spawn\\w+|fork|system|popen)\\("};
    check_includes(path, 0);
    const bool only_computes = (layer_of(path) >= layer_of("analysis/formats/") &&
                                layer_of(path) <= layer_of("analysis/cycles/")) ||
                               layer_of(path) == layer_of("analysis/marking/");
    if (only_computes && pattern_matches(&start, read_text(source_file("."), path)))
        test_fail(__FILE__, __LINE__, "%s starts a program", path);
}

static size_t check_folder(const char *folder)
{
    size_t files = 0;
    g_auto(folder_walk_t) walk = folder_walk(source_file(folder));
    while (folder_next(&walk)) {
        if (g_str_has_suffix(walk.name, ".c") || g_str_has_suffix(walk.name, ".h")) {
            check_file(path_in(folder, walk.relative));
            files++;
        }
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
