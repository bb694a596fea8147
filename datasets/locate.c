/* Finds a dataset's files, under whichever of the usual names and folders. */
#include "datasets/readers.h"

/* Telling apart the datasets that share MNIST's file names and shape */

/* Patterns over the key of a folder's name; the first match counts. */
static const struct folder_name {
    const char *pattern;
    const char *dataset;
} folder_names[] = {
    {"*fashion*", "fashion-mnist"}, {"fmnist*", "fashion-mnist"}, {"kmnist*", "KMNIST"},
    {"*kuzushiji*", "KMNIST"},      {"mnist*", "mnist"},
};

static const char *dataset_by_folder(arena_t *arena, const char *folder)
{
    const char *path = arena_take(arena, g_canonicalize_filename(folder, NULL));
    if (names_match(arena_basename(arena, path), "raw"))
        path = arena_dirname(arena, path);
    g_autofree char *key = name_key(arena_basename(arena, path));
    EACH (const struct folder_name, name, ROWS(folder_names)) {
        if (g_pattern_match_simple(name->pattern, key))
            return name->dataset;
    }
    return NULL;
}

static const char *dataset_by_labels(const char *path, part_t part)
{
    char signature[SIGNATURE_LABELS + 1];
    idx_signature(path, signature);
    for (const catalogue_entry_t *entry = catalogue; entry->name; entry++) {
        if (g_strcmp0(entry->signatures[part], signature) == 0)
            return entry->name;
    }
    return NULL;
}

/*
 * Judges by the first labels and by the folder's name. False, with the reason, for files that are
 * another dataset's. Sets location->doubt when they are taken but may be.
 */
static bool identity_check(location_t *location, GError **error)
{
    const catalogue_entry_t *const entry = location->entry;
    if (!entry->signatures[PART_TRAIN])
        return true;
    const char *const by_folder = dataset_by_folder(location->arena, location->origin);
    const bool is_own_folder = g_strcmp0(by_folder, entry->name) == 0;
    for (part_t part = 0; part < PART_COUNT && !location->doubt; part++) {
        const char *const path = location->paths[part][IDX_LABELS];
        const char *const by_labels = path ? dataset_by_labels(path, part) : NULL;
        const char *const likely = by_labels ? by_labels : by_folder;
        if (location->counts[part] == 0 || g_strcmp0(likely, entry->name) == 0)
            continue;
        if (likely && !is_own_folder)
            return fail_input(error, "the files in %s are %s, going by %s", location->origin,
                              likely, by_labels ? "their labels" : "the folder's name");
        location->doubt =
            likely ? arena_format(location->arena,
                                  "warning: %s is read as %s because of its name, but its "
                                  "labels are those of %s",
                                  location->origin, entry->name, likely)
                   : arena_format(location->arena,
                                  "warning: %s is read as %s, but its labels are not the "
                                  "official ones, and other datasets use the same file names; "
                                  "if it is %s, call the folder that",
                                  location->origin, entry->name, entry->name);
    }
    return true;
}

/* Searching */

enum { DEPTH_LIMIT = 4 }; /* emnist/EMNIST/raw/gzip */

typedef struct {
    location_t *found;
    const catalogue_entry_t *entry;
    arena_t *arena;
    GError *obstacle; /* the first thing met that is this dataset, yet cannot be read */
    GError *remark;   /* the first other reason that a folder gave nothing */
} search_t;

const char *official_name(const location_t *location, part_t part, size_t index)
{
    if (catalogue_is_cifar(location->entry))
        return location->entry->batches[part][index];
    if (index > IDX_LABELS)
        return NULL;
    return arena_format(location->arena, "%s-%s-ubyte", location->entry->prefixes[part],
                        index == IDX_IMAGES ? "images-idx3" : "labels-idx1");
}

bool is_copy_of(const char *name, const char *official)
{
    g_autofree char *gzipped = g_strconcat(official, ".gz", NULL);
    return names_match(name, official) || names_match(name, gzipped);
}

const char *named_data_dir(const char *data_dir)
{
    const char *const named = data_dir ? data_dir : g_getenv("PLAB_DATA_DIR");
    return named && *named ? named : NULL;
}

char *user_data_dir(void)
{
    return g_build_filename(g_get_user_data_dir(), "perceptron-lab", NULL);
}

static GError **first_only(GError **error)
{
    return *error ? NULL : error;
}

/* Sorted backwards, so that "x.gz", which has a CRC, comes before "x". */
static GPtrArray *list_folder(arena_t *arena, const char *folder, GError **error)
{
    GStrv names = arena_strv(arena, folder_list(folder, error));
    GPtrArray *const backwards = arena_pointers(arena);
    for (guint i = names ? g_strv_length(names) : 0; i-- > 0;)
        g_ptr_array_add(backwards, names[i]);
    return backwards;
}

static bool is_listed(const char *const *keys, const char *name)
{
    g_autofree char *key = name_key(name);
    return g_strv_contains(keys, key);
}

/* A file may also be inside a folder of its own name. */
static const char *find_file(arena_t *arena, const char *folder, const GPtrArray *names,
                             const char *official, bool looks_inside)
{
    EACH (const char, name, names) {
        if (!is_copy_of(name, official))
            continue;
        const char *path = arena_path(arena, folder, name);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return path;
        if (looks_inside &&
            (path = find_file(arena, path, list_folder(arena, path, NULL), official, false)))
            return path;
    }
    return NULL;
}

static bool try_files(search_t *search, const char *folder, const GPtrArray *names)
{
    location_t tried = *search->found;
    tried.origin = folder;
    const char *missing = NULL;
    bool has_any = false;
    for (part_t part = 0; part < PART_COUNT; part++) {
        const char *name = NULL;
        for (size_t i = 0; (name = official_name(&tried, part, i)); i++) {
            tried.paths[part][i] = find_file(search->arena, folder, names, name, true);
            has_any |= tried.paths[part][i] != NULL;
            if (!tried.paths[part][i] && tried.counts[part] > 0 && !missing)
                missing = name;
        }
    }
    if (!has_any || !identity_check(&tried, first_only(&search->remark)))
        return false;
    const char *const name = search->entry->name;
    if (missing)
        return fail_input(first_only(&search->obstacle),
                          "%s has only a part of %s: %s is missing; fetch it with " FETCH_COMMAND,
                          folder, name, missing, name, name);
    *search->found = tried;
    return true;
}

static bool try_archives(search_t *search, const char *folder, const GPtrArray *names)
{
    EACH (const char, name, names) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (is_listed(search->entry->release->archives, name) &&
            g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
            search->found->origin = arena_text(search->arena, path);
            search->found->is_archive = true;
            return true;
        }
        const char *const edition = impostor_by_name(search->entry, name);
        if (edition)
            impostor_refuse(search->entry, path, edition, first_only(&search->obstacle));
    }
    return false;
}

/* Subfolders come first: a folder named after the dataset says more than file names do. */
static bool search_folder(search_t *search, const char *folder, int depth)
{
    const GPtrArray *const names = list_folder(search->arena, folder, first_only(&search->remark));
    EACH (const char, name, depth < DEPTH_LIMIT ? names : NULL) {
        if (!is_listed(search->entry->release->subfolders, name) && !names_match(name, "raw") &&
            !names_match(name, search->entry->name))
            continue;
        const char *const path = arena_path(search->arena, folder, name);
        if (g_file_test(path, G_FILE_TEST_IS_DIR) && search_folder(search, path, depth + 1))
            return true;
    }
    return try_files(search, folder, names) || try_archives(search, folder, names);
}

static bool refuse_folder(const search_t *search, const char *folder, GError **error)
{
    if (!g_file_test(folder, G_FILE_TEST_IS_DIR))
        return fail_input(
            error, "the data folder %s %s; check --data-dir, DATA_DIR or PLAB_DATA_DIR", folder,
            g_file_test(folder, G_FILE_TEST_EXISTS) ? "is a file, not a folder" : "does not exist");
    const release_t *const release = search->entry->release;
    const char *const cause =
        search->remark ? search->remark->message
                       : arena_format(search->arena, "no %s%s%s there or in the usual subfolders",
                                      official_name(search->found, PART_TRAIN, 0),
                                      release->archives[0] ? " or " : "",
                                      release->archives[0] ? release->files[0].name : "");
    const char *const name = search->entry->name;
    return fail_input(
        error,
        "%s is not in %s (%s); name another folder, or fetch it into this one with " FETCH_COMMAND,
        name, folder, cause, name, name);
}

bool locate(location_t *location, const char *data_dir, GError **error)
{
    search_t search = {location, location->entry, .arena = location->arena};
    const char *const named = named_data_dir(data_dir);
    const char *const own = arena_take(search.arena, user_data_dir());
    EACH (const char, folder, named ? ARGS(named) : ARGS("data", own, "/usr/share/datasets")) {
        if (search_folder(&search, folder, 0))
            break;
    }
    g_autoptr(GError) obstacle = search.obstacle;
    g_autoptr(GError) remark G_GNUC_UNUSED = search.remark;
    if (location->origin)
        return true;
    return obstacle ? fail_from(error, obstacle) : !named || refuse_folder(&search, named, error);
}
