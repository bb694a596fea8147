/* Copies the course's files into raw/imported/files/. */
#include "analysis/course/import_collect.h"

#include <string.h>

#include "analysis/core/files.h"
#include "analysis/core/interrupt.h"
#include "analysis/course/inputs.h"

/* Where the course's harness leaves its files. */
#define OUTPUTS "outputs"

typedef struct {
    collector_t *collector;
    inputs_t *inputs;
    json_t *passed_over;
    GHashTable *copied; /* names */
} copier_t;

static bool copy_files(const copier_t *copier, const char *folder, GStrv names, GError **error)
{
    inputs_sort_names(names);
    for (char **name = names; *name; name++) {
        const char *reason = NULL;
        g_autofree char *path = g_build_filename(folder, *name, NULL);
        if (**name == '.')
            continue;
        if (g_hash_table_contains(copier->copied, *name))
            reason = "the file of that name in " OUTPUTS "/ is used";
        else if (!interrupt_check(error) ||
                 !inputs_add(copier->inputs, folder, *name, &reason, error))
            return false;
        if (reason && json_array_size(copier->passed_over) <= NOTE_LIMIT)
            json_array_append_new(
                copier->passed_over,
                json_pack("{s:o, s:o}", "file", json_text(*name), "reason", json_text(reason)));
        if (reason)
            continue;
        if (!folder_copy(path, collector_raw_path(copier->collector, "files/%s", *name), error))
            return false;
        g_hash_table_add(copier->copied, g_strdup(*name));
    }
    return true;
}

static bool copy_folder(const copier_t *copier, const char *folder, GError **error)
{
    g_autofree char *outputs = g_build_filename(folder, OUTPUTS, NULL);
    const bool has_outputs =
        g_file_test(outputs, G_FILE_TEST_IS_DIR) && !g_file_test(outputs, G_FILE_TEST_IS_SYMLINK);
    if (has_outputs) {
        g_auto(GStrv) inner = folder_list(outputs, error);
        if (!inner || !copy_files(copier, outputs, inner, error))
            return false;
    }
    g_auto(GStrv) names = folder_list(folder, error);
    if (!names)
        return false;
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    for (char **name = names; *name; name++) {
        if (!has_outputs || strcmp(*name, OUTPUTS) != 0)
            g_ptr_array_add(others, *name);
    }
    g_ptr_array_add(others, NULL);
    return copy_files(copier, folder, (GStrv)others->pdata, error);
}

static bool copy_path(const copier_t *copier, const char *path, GError **error)
{
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return copy_folder(copier, path, error);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);
    return copy_files(copier, folder, (char *[]){name, NULL}, error);
}

static bool refuse_nothing(const char *path, const json_t *passed_over, GError **error)
{
    g_autoptr(GString) reasons = g_string_new(NULL);
    for (size_t i = 0; i < MIN(json_array_size(passed_over), 5); i++) {
        const json_t *const entry = json_array_get(passed_over, i);
        g_string_append_printf(reasons, "%s: %s. ", json_get_text(entry, "file"),
                               json_get_text(entry, "reason"));
    }
    return fail_input(error,
                      "%s holds none of the course's outputs that can be read. %sName the folder "
                      "that has files such as baseline-pe.csv, baseline.gprof or pe-clockrate.csv",
                      path, reasons->str);
}

bool import_collect(collector_t *collector, GError **error)
{
    const import_request_t *const request = collector_request(collector);
    g_autoptr(json_t) record = json_pack("{s:[], s:[]}", "renames", "passed_over");
    for (const char *const *rename = request->renames; rename && *rename; rename++)
        json_array_append_new(json_object_get(record, "renames"), json_text(*rename));
    g_autoptr(inputs_t) inputs = inputs_new(request->renames);
    g_autoptr(GHashTable) copied = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const copier_t copier = {collector, inputs, json_object_get(record, "passed_over"), copied};
    if (!folder_make(collector_raw_path(collector, "files"), error) ||
        !copy_path(&copier, request->path, error))
        return false;
    if (g_hash_table_size(copied) == 0)
        return refuse_nothing(request->path, copier.passed_over, error);
    return collector_save_json(collector, "import.json", record, error);
}
