#include "analysis/core/raw.h"

#include <string.h>

bool raw_study_exists(const char *results_dir, const char *study)
{
    g_autofree char *path = g_build_filename(results_dir, "raw", study, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS | G_FILE_TEST_IS_SYMLINK);
}

static char *raw_path(const raw_t *raw, const char *name, GError **error)
{
    g_autofree char *relative = g_build_filename("raw", raw->study, name, NULL);
    return path_inside(raw->results_dir, relative, error);
}

bool raw_has(const raw_t *raw, const char *name)
{
    g_autofree char *path = raw_path(raw, name, NULL);
    return path != NULL;
}

char *raw_text(const raw_t *raw, const char *name, GError **error)
{
    g_autofree char *path = raw_path(raw, name, error);
    if (!path)
        return NULL;
    return text_read(path, RAW_FILE_LIMIT, error);
}

json_t *raw_json(const raw_t *raw, const char *name, GError **error)
{
    g_autofree char *path = raw_path(raw, name, error);
    if (!path)
        return NULL;
    return json_read(path, RAW_JSON_LIMIT, error);
}

json_t *raw_checksums(const char *folder, GError **error)
{
    g_autoptr(json_t) checksums = json_object();
    g_auto(folder_walk_t) walk = folder_walk(folder);
    while (folder_next(&walk)) {
        if (walk.is_folder || strcmp(walk.relative, RAW_RECORD) == 0)
            continue;
        g_autofree char *sum = file_sha256(walk.path, error);
        if (!sum)
            return NULL;
        /* JSON cannot hold a name that is not UTF-8, so such a file goes unchecked. */
        json_object_set_new(checksums, walk.relative, json_text(sum));
    }
    return folder_walked(&walk, error) ? g_steal_pointer(&checksums) : NULL;
}

static bool check_files(const raw_t *raw, GError **error)
{
    /* Or a record could name one large file many times over, as a, ./a and so on. */
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const char *name;
    json_t *recorded;
    json_object_foreach (json_object_get(raw->record, "checksums"), name, recorded) {
        g_autofree char *path = raw_path(raw, name, error);
        if (!path)
            return false;
        if (!g_hash_table_add(seen, g_canonicalize_filename(path, NULL)))
            return fail_input(error, "%s is listed twice in " RAW_RECORD, path);
        g_autofree char *sum = file_sha256(path, error);
        if (!sum)
            return false;
        if (g_strcmp0(sum, json_string_value(recorded)) != 0)
            return fail_input(error, "%s was changed or cut short after it was measured", path);
    }
    return true;
}

raw_t *raw_open(const char *results_dir, const char *study, GError **error)
{
    g_autoptr(raw_t) raw = g_new(raw_t, 1);
    *raw = (raw_t){
        .results_dir = g_strdup(results_dir), .study = g_strdup(study), .arena = arena_new()};
    raw->record = raw_json(raw, RAW_RECORD, error);
    if (!raw->record || !check_files(raw, error))
        return NULL;
    raw->config = config_from_json(json_object_get(raw->record, "configuration"), error);
    if (!raw->config) {
        g_prefix_error(error, "%s/raw/%s/" RAW_RECORD ": ", results_dir, study);
        return NULL;
    }
    const bool has_index = !raw_is_format1(raw) && !raw_problem(raw);
    raw->measured = has_index ? raw_json(raw, RAW_MEASURED, error) : json_object();
    return raw->measured ? g_steal_pointer(&raw) : NULL;
}

bool raw_is_format1(const raw_t *raw)
{
    return !json_object_get(raw->record, "format_version");
}

void *raw_keep(const raw_t *raw, void *object, GDestroyNotify release)
{
    return arena_keep(raw->arena, object, release);
}

void raw_free(raw_t *raw)
{
    if (!raw)
        return;
    g_free(raw->results_dir);
    g_free(raw->study);
    arena_free(raw->arena);
    json_decref(raw->record);
    json_decref(raw->measured);
    config_free(raw->config);
    g_free(raw);
}

const char *raw_problem(const raw_t *raw)
{
    return json_string_value(json_object_get(raw->record, "problem"));
}

const json_t *raw_workload(const raw_t *raw, const char *name)
{
    return json_object_get(json_object_get(raw->record, "workloads"), name);
}
