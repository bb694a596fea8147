#include "analysis/core/results.h"

#include "analysis/core/writer.h"

#define EARLIER "earlier"

/* Either names the format, so that raw/ alone is enough to render from. */
#define RAW_MARKER "raw/format.json"
#define MANIFEST "manifest.json"
#define MARKERS ARGS(RAW_MARKER, MANIFEST)

struct results {
    arena_t *arena;
    const char *path;
    writer_t *writer;
    bool spares_outputs;
    bool has_unlisted_readings; /* an earlier release's, which no manifest names */
};

static json_t *read_inside(const char *path, const char *name)
{
    g_autofree char *file = path_inside(path, name, NULL);
    return file ? json_read(file, RAW_JSON_LIMIT, NULL) : NULL;
}

static json_t *marker_read(const char *path, const char *name)
{
    g_autoptr(json_t) marker = read_inside(path, name);
    return g_str_equal(json_get_text(marker, "format"), RESULTS_FORMAT) ? json_incref(marker)
                                                                        : NULL;
}

bool results_is_folder(const char *path)
{
    g_autoptr(json_t) marker = marker_read(path, RAW_MARKER);
    g_autoptr(json_t) manifest = marker ? NULL : marker_read(path, MANIFEST);
    return marker || manifest;
}

double results_published_version(const char *path)
{
    g_autoptr(json_t) manifest = marker_read(path, MANIFEST);
    return json_get_number(manifest, "format_version");
}

bool results_check(const char *path, GError **error)
{
    if (!results_is_folder(path))
        return fail_input(error, "%s is not a results folder; `plab report` makes one", path);
    EACH (const char, name, MARKERS) {
        g_autoptr(json_t) marker = marker_read(path, name);
        const double version = json_get_number(marker, "format_version");
        if (version > RESULTS_FORMAT_VERSION)
            return fail_input(error,
                              "%s/%s: format version %g is newer than the %d that this plab "
                              "reads; upgrade perceptron-lab",
                              path, name, version, RESULTS_FORMAT_VERSION);
        if (marker && !(version >= 1))
            return fail_input(error, "%s/%s has no valid format_version; restore the file", path,
                              name);
    }
    g_autofree char *raw = g_build_filename(path, "raw", NULL);
    return g_file_test(raw, G_FILE_TEST_IS_DIR) ||
           fail_input(
               error,
               "%s is missing, and all else is made from it; restore it, or use another folder",
               raw);
}

bool results_holds_readings(const char *path)
{
    g_autoptr(json_t) lab = read_inside(path, "raw/lab/lab.json");
    return json_get_flag(lab, "readings_only") ||
           (folder_has(path, "raw/lab") && folder_has(path, "readings"));
}

bool results_refuse_readings(const char *path, GError **error)
{
    return !results_holds_readings(path) ||
           fail_input(error,
                      "%s holds the readings of `plab measure`, and stays as it is; use another "
                      "folder, with --out",
                      path);
}

/* A study's record lists its files, so they are known as plab's even if copied in by hand. */
static void claim_study(const results_t *results, const char *study)
{
    const char *const name = arena_path(results->arena, "raw", study, RAW_RECORD);
    g_autoptr(json_t) record = read_inside(results->path, name);
    if (!json_at(record, "configuration"))
        return;
    writer_claim(results->writer, name, NULL);
    for (members_t file = {.object = json_at(record, "checksums")}; members_next(&file);)
        writer_claim(results->writer, arena_path(results->arena, "raw", study, file.key),
                     json_string_value(file.value));
}

/* Formats 1 and 2 have no record of what was written, so their usual outputs count as plab's. */
static void claim_usual_outputs(results_t *results)
{
    results->has_unlisted_readings = results_holds_readings(results->path);
    EACH (const char, page, ARGS("report.md", "report.html", "race.json", "race.txt")) {
        if (!results->has_unlisted_readings)
            writer_claim(results->writer, page, NULL);
    }
    g_autoptr(json_t) manifest = marker_read(results->path, MANIFEST);
    EACH (const json_t, name, json_at(manifest, "files")) {
        if (json_is_string(name))
            writer_claim(results->writer, json_string_value(name), NULL);
    }
}

static void claim_unrecorded(results_t *results)
{
    g_auto(GStrv) studies = folder_list(arena_path(results->arena, results->path, "raw"), NULL);
    EACH (const char, study, studies)
        claim_study(results, study);
    bool is_old = false;
    EACH (const char, name, MARKERS) {
        g_autoptr(json_t) marker = marker_read(results->path, name);
        if (marker)
            writer_claim(results->writer, name, NULL);
        is_old |= json_get_number(marker, "format_version") < 3;
    }
    if (is_old)
        claim_usual_outputs(results);
}

static bool is_empty(const char *path)
{
    g_auto(GStrv) names = folder_list(path, NULL);
    EACH (const char, name, names) {
        if (!g_str_has_prefix(name, WRITER_PREFIX) && strcmp(name, "lost+found") != 0)
            return false;
    }
    return true;
}

/* Into the draft. Links and the like are the user's, and no study reads them. */
static bool copy_files(const results_t *results, const char *from, const char *to, GError **error)
{
    g_autofree char *source = g_build_filename(results->path, from, NULL);
    if (g_file_test(source, G_FILE_TEST_IS_SYMLINK))
        return fail_input(error, "%s is a link, which is not followed; put the folder itself there",
                          source);
    g_auto(folder_walk_t) walk = folder_walk(source);
    while (folder_next(&walk)) {
        g_autofree char *path = g_build_filename(results_draft(results), to, walk.relative, NULL);
        if (walk.is_file && !folder_copy(walk.path, path, error))
            return false;
    }
    return folder_walked(&walk, error);
}

static bool add_marker(const results_t *results, const char *folder, GError **error)
{
    g_autoptr(json_t) marker =
        json_pack("{s:s, s:i}", "format", RESULTS_FORMAT, "format_version", RESULTS_FORMAT_VERSION);
    g_autofree char *name = g_build_filename(folder, RAW_MARKER, NULL);
    g_autofree char *text = json_print(marker);
    return writer_add_text(results->writer, name, text, error);
}

static bool fill_draft(results_t *results, GError **error)
{
    if (is_empty(results->path))
        return add_marker(results, "", error);
    if (!results_is_folder(results->path))
        return fail_input(error,
                          "%s has other files in it and is not a results folder; choose a "
                          "new or empty one with --out",
                          results->path);
    claim_unrecorded(results);
    return results_check(results->path, error) && copy_files(results, "raw", "raw", error) &&
           add_marker(results, "", error);
}

results_t *results_open(const char *path, GError **error)
{
    arena_t *const arena = arena_new();
    g_autoptr(results_t) results = ARENA_MAKE(
        arena, results_t, arena, arena_text(arena, path),
        .writer = arena_keep(arena, writer_open(path, error), (GDestroyNotify)writer_free));
    return results->writer && fill_draft(results, error) ? g_steal_pointer(&results) : NULL;
}

void results_free(results_t *results)
{
    if (results)
        arena_free(results->arena);
}

const char *results_draft(const results_t *results)
{
    return writer_draft(results->writer);
}

static unsigned long run_number(const char *path)
{
    return strtoul(strrchr(path, '/') + 1, NULL, 10);
}

static int compare_runs(const void *a, const void *b)
{
    const unsigned long x = run_number(*(char *const *)a);
    const unsigned long y = run_number(*(char *const *)b);
    return (x > y) - (x < y);
}

GPtrArray *results_earlier(const char *path, const char *study)
{
    GPtrArray *const runs = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *folder = g_build_filename(path, EARLIER, study, NULL);
    g_auto(GStrv) names = folder_list(folder, NULL);
    EACH (const char, name, names) {
        g_autofree char *marker = g_build_filename(EARLIER, study, name, RAW_MARKER, NULL);
        g_autofree char *plain = path_inside(path, marker, NULL);
        if (plain && g_ascii_string_to_unsigned(name, 10, 1, G_MAXINT, NULL, NULL))
            g_ptr_array_add(runs, g_build_filename(folder, name, NULL));
    }
    g_ptr_array_sort(runs, compare_runs);
    return runs;
}

bool results_keep_earlier(results_t *results, const char *study, size_t limit, GError **error)
{
    arena_t *const arena = results->arena;
    const bool is_all = strcmp(study, RESULTS_ALL_STUDIES) == 0;
    const char *const raw = is_all ? "raw" : arena_format(arena, "raw/%s", study);
    if (!folder_has(results->path, raw))
        return true;
    g_autoptr(GPtrArray) runs = results_earlier(results->path, study);
    unsigned long last = 0;
    EACH (const char, run, runs) {
        last = run_number(run);
        if (runs->len - run_index >= limit)
            writer_prune(results->writer, arena_format(arena, EARLIER "/%s/%lu", study, last));
    }
    const char *kept;
    do
        kept = arena_format(arena, EARLIER "/%s/%lu", study, ++last);
    while (folder_has(results->path, kept));
    return copy_files(results, raw, arena_format(arena, "%s/%s", kept, raw), error) &&
           add_marker(results, kept, error);
}

void results_spare_outputs(results_t *results)
{
    results->spares_outputs = true;
}

bool results_commit(results_t *results, GError **error)
{
    writer_insist(results->writer, "raw");
    writer_prune(results->writer, "raw");
    g_auto(folder_walk_t) walk = folder_walk(results_draft(results));
    while (folder_next(&walk)) {
        walk.skips = !(results->has_unlisted_readings && strcmp(walk.relative, "readings") == 0);
        if (walk.depth > 0)
            writer_claim(results->writer, walk.relative, NULL);
        else if (walk.is_folder && !results->spares_outputs && strcmp(walk.name, EARLIER) != 0)
            writer_prune(results->writer, walk.name);
    }
    return writer_commit(results->writer, error);
}

/* One study's folder */

bool raw_study_exists(const char *results_dir, const char *study)
{
    g_autofree char *path = g_build_filename(results_dir, "raw", study, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS | G_FILE_TEST_IS_SYMLINK);
}

static bool raw_is_format1(const raw_t *raw)
{
    return !json_object_get(raw->record, "format_version");
}

/* From format 2 on, only a listed file is read: or deleting its checksum would hide an edit. */
static char *raw_path(const raw_t *raw, const char *name, GError **error)
{
    g_autofree char *relative = g_build_filename("raw", raw->study, name, NULL);
    g_autofree char *path = path_inside(raw->results_dir, relative, error);
    if (!path || raw_is_format1(raw) || json_at(raw->record, "checksums", name))
        return g_steal_pointer(&path);
    return null_input(error, "%s has no checksum in " RAW_RECORD ", so it is not what was measured",
                      path);
}

bool raw_has(const raw_t *raw, const char *name)
{
    g_autofree char *path = raw_path(raw, name, NULL);
    return path != NULL;
}

char *raw_text(const raw_t *raw, const char *name, GError **error)
{
    g_autofree char *path = raw_path(raw, name, error);
    return path ? text_read(path, RAW_FILE_LIMIT, error) : NULL;
}

json_t *raw_json(const raw_t *raw, const char *name, GError **error)
{
    g_autofree char *path = raw_path(raw, name, error);
    return path ? json_read(path, RAW_JSON_LIMIT, error) : NULL;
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
        json_set_text(checksums, walk.relative, sum);
    }
    return folder_walked(&walk, error) ? g_steal_pointer(&checksums) : NULL;
}

static bool check_files(const raw_t *raw, GError **error)
{
    /* Or a record could name one large file many times over, as a, ./a and so on. */
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (members_t file = {.object = json_at(raw->record, "checksums")}; members_next(&file);) {
        g_autofree char *path = raw_path(raw, file.key, error);
        if (!path)
            return false;
        if (!g_hash_table_add(seen, g_canonicalize_filename(path, NULL)))
            return fail_input(error, "%s is listed twice in " RAW_RECORD, path);
        g_autofree char *sum = file_sha256(path, error);
        if (!sum)
            return false;
        if (g_strcmp0(sum, json_string_value(file.value)) != 0)
            return fail_input(error, "%s was changed or cut short after it was measured", path);
    }
    return true;
}

raw_t *raw_open(const char *results_dir, const char *study, GError **error)
{
    arena_t *const arena = arena_new();
    g_autoptr(raw_t) raw = ARENA_NEW(arena, raw_t, 1);
    *raw = (raw_t){arena_text(arena, results_dir), arena_text(arena, study), .arena = arena};
    raw->loads = arena_table(arena);
    raw->damage = ARENA_NEW(arena, GError *, 1);
    raw->record = raw_json(raw, RAW_RECORD, error);
    if (!raw->record || !check_files(raw, error))
        return NULL;
    raw->config = config_from_json(json_object_get(raw->record, "configuration"), error);
    if (!raw->config)
        return null_at(error, "%s/raw/%s/" RAW_RECORD ": ", results_dir, study);
    const bool has_index = !raw_is_format1(raw) && !raw_problem(raw);
    raw->measured = has_index ? raw_json(raw, RAW_MEASURED, error) : json_object();
    return raw->measured ? g_steal_pointer(&raw) : NULL;
}

void raw_free(raw_t *raw)
{
    if (!raw)
        return;
    json_decref(raw->record);
    json_decref(raw->measured);
    config_free(raw->config);
    g_clear_error(raw->damage);
    arena_free(raw->arena);
}

GError **raw_error(const raw_t *raw)
{
    return *raw->damage ? NULL : raw->damage;
}

const char *raw_problem(const raw_t *raw)
{
    return json_string_value(json_object_get(raw->record, "problem"));
}

const json_t *raw_workload(const raw_t *raw, const char *name)
{
    return json_at(raw->record, "workloads", name);
}
