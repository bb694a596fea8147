/* Finds a dataset's files, under whichever of the usual names and folders. */
#include "datasets/readers.h"

#include <string.h>

/* Telling apart the datasets that share MNIST's file names and shape */

/* Patterns over the key of a folder's name; the first match counts. */
static const struct {
    const char *pattern;
    const char *dataset;
} folder_names[] = {
    {"*fashion*", "fashion-mnist"}, {"fmnist*", "fashion-mnist"}, {"kmnist*", "KMNIST"},
    {"*kuzushiji*", "KMNIST"},      {"mnist*", "mnist"},
};

static const char *dataset_by_folder(const char *folder)
{
    g_autofree char *path = g_canonicalize_filename(folder, NULL);
    g_autofree char *parent = g_path_get_dirname(path);
    g_autofree char *own_name = g_path_get_basename(path);
    g_autofree char *name = g_path_get_basename(names_match(own_name, "raw") ? parent : path);
    g_autofree char *key = name_key(name);
    for (size_t i = 0; i < G_N_ELEMENTS(folder_names); i++) {
        if (g_pattern_match_simple(folder_names[i].pattern, key))
            return folder_names[i].dataset;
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
static bool identity_check(const catalogue_entry_t *entry, const bool is_wanted[PART_COUNT],
                           location_t *location, GError **error)
{
    if (!entry->signatures[PART_TRAIN])
        return true;
    const char *const by_folder = dataset_by_folder(location->origin);
    const bool is_own_folder = g_strcmp0(by_folder, entry->name) == 0;
    for (part_t part = 0; part < PART_COUNT && !location->doubt; part++) {
        const char *const path = location->paths[part][IDX_LABELS];
        const char *const by_labels = path ? dataset_by_labels(path, part) : NULL;
        const char *const likely = by_labels ? by_labels : by_folder;
        if (!is_wanted[part] || g_strcmp0(likely, entry->name) == 0)
            continue;
        if (likely && !is_own_folder)
            return fail_input(error, "the files in %s are %s, going by %s", location->origin,
                              likely, by_labels ? "their labels" : "the folder's name");
        location->doubt =
            likely ? g_strdup_printf("warning: %s is read as %s because of its name, but its "
                                     "labels are those of %s",
                                     location->origin, entry->name, likely)
                   : g_strdup_printf("warning: %s is read as %s, but its labels are not the "
                                     "official ones, and other datasets use the same file names; "
                                     "if it is %s, call the folder that",
                                     location->origin, entry->name, entry->name);
    }
    return true;
}

/* Searching */

enum { DEPTH_LIMIT = 4 }; /* emnist/EMNIST/raw/gzip */

typedef struct {
    const catalogue_entry_t *entry;
    bool is_wanted[PART_COUNT];
    location_t *found;
    GError *obstacle; /* the first thing met that is this dataset, yet cannot be read */
    GError *remark;   /* the first other reason that a folder gave nothing */
} search_t;

char *official_name(const catalogue_entry_t *entry, part_t part, size_t index)
{
    if (catalogue_is_cifar(entry))
        return g_strdup(entry->batches[part][index]);
    if (index > IDX_LABELS)
        return NULL;
    return g_strconcat(entry->prefixes[part],
                       index == IDX_IMAGES ? "-images-idx3-ubyte" : "-labels-idx1-ubyte", NULL);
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

void location_release(location_t *location)
{
    for (part_t part = 0; part < PART_COUNT; part++) {
        for (size_t i = 0; i < CIFAR_BATCH_LIMIT; i++)
            g_free(location->paths[part][i]);
    }
    g_free(location->origin);
    g_free(location->doubt);
    *location = (location_t){0};
}

static GError **first_only(GError **error)
{
    return *error ? NULL : error;
}

static int compare_backwards(const void *one, const void *other)
{
    return strcmp(*(char *const *)other, *(char *const *)one);
}

/* Sorted backwards, so that "x.gz", which has a CRC, comes before "x". */
static GPtrArray *list_folder(const char *folder, GError **error)
{
    GPtrArray *const names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) dir = g_dir_open(folder, 0, error);
    for (const char *name; dir && (name = g_dir_read_name(dir));)
        g_ptr_array_add(names, g_strdup(name));
    g_ptr_array_sort(names, compare_backwards);
    return names;
}

static bool is_listed(const char *const *keys, const char *name)
{
    g_autofree char *key = name_key(name);
    return g_strv_contains(keys, key);
}

/* A file may also be inside a folder of its own name. */
static char *find_file(const char *folder, const GPtrArray *names, const char *official)
{
    EACH (const char, name, names) {
        if (!is_copy_of(name, official))
            continue;
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&path);
        g_autoptr(GPtrArray) inner = list_folder(path, NULL);
        EACH (const char, inner_name, inner) {
            g_autofree char *inner_path = g_build_filename(path, inner_name, NULL);
            if (is_copy_of(inner_name, official) && g_file_test(inner_path, G_FILE_TEST_IS_REGULAR))
                return g_steal_pointer(&inner_path);
        }
    }
    return NULL;
}

static bool try_files(search_t *search, const char *folder, const GPtrArray *names)
{
    g_auto(location_t) location = {.origin = g_strdup(folder)};
    g_autofree char *missing = NULL;
    bool has_any = false;
    for (part_t part = 0; part < PART_COUNT; part++) {
        char *name = NULL;
        for (size_t i = 0; (name = official_name(search->entry, part, i)); i++) {
            location.paths[part][i] = find_file(folder, names, name);
            has_any |= location.paths[part][i] != NULL;
            if (!location.paths[part][i] && search->is_wanted[part] && !missing)
                missing = g_steal_pointer(&name);
            g_free(name);
        }
    }
    if (!has_any ||
        !identity_check(search->entry, search->is_wanted, &location, first_only(&search->remark)))
        return false;
    if (missing)
        return fail_input(first_only(&search->obstacle),
                          "%s has only a part of %s: %s is missing; fetch it with `make data "
                          "DATASET=%s` (or `plab data %s`)",
                          folder, search->entry->name, missing, search->entry->name,
                          search->entry->name);
    *search->found = location;
    location = (location_t){0};
    return true;
}

static bool try_archives(search_t *search, const char *folder, const GPtrArray *names)
{
    EACH (const char, name, names) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (is_listed(search->entry->release->archives, name) &&
            g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
            *search->found = (location_t){.origin = g_steal_pointer(&path), .is_archive = true};
            return true;
        }
        const char *const edition = impostor_by_name(search->entry, name);
        if (edition)
            impostor_refuse(search->entry, path, edition, first_only(&search->obstacle));
    }
    return false;
}

/* Subfolders come first: a folder named after the dataset says more than file names do. */
// NOLINTNEXTLINE(misc-no-recursion): at most DEPTH_LIMIT deep
static bool search_folder(search_t *search, const char *folder, int depth)
{
    g_autoptr(GPtrArray) names = list_folder(folder, first_only(&search->remark));
    EACH (const char, name, depth < DEPTH_LIMIT ? names : NULL) {
        if (!is_listed(search->entry->release->subfolders, name) && !names_match(name, "raw") &&
            !names_match(name, search->entry->name))
            continue;
        g_autofree char *path = g_build_filename(folder, name, NULL);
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
    const catalogue_entry_t *const entry = search->entry;
    g_autofree char *first = official_name(entry, PART_TRAIN, 0);
    g_autofree char *cause =
        search->remark
            ? g_strdup(search->remark->message)
            : g_strdup_printf("no %s%s%s there or in the usual subfolders", first,
                              entry->release->archives[0] ? " or " : "",
                              entry->release->archives[0] ? entry->release->files[0].name : "");
    return fail_input(error,
                      "%s is not in %s (%s); name another folder, or fetch it into this one with "
                      "`make data DATASET=%s` (or `plab data %s`)",
                      entry->name, folder, cause, entry->name, entry->name);
}

bool locate(const catalogue_entry_t *entry, const char *data_dir, const size_t counts[PART_COUNT],
            location_t *location, GError **error)
{
    search_t search = {
        .entry = entry,
        .is_wanted = {counts[PART_TRAIN] > 0, counts[PART_TEST] > 0},
        .found = location,
    };
    const char *const named = named_data_dir(data_dir);
    g_autofree char *own = user_data_dir();
    const bool is_found = named ? search_folder(&search, named, 0)
                                : search_folder(&search, "data", 0) ||
                                      search_folder(&search, own, 0) ||
                                      search_folder(&search, "/usr/share/datasets", 0);
    const bool is_fine = is_found || (!named && !search.obstacle);
    if (!is_fine && search.obstacle)
        g_propagate_error(error, g_steal_pointer(&search.obstacle));
    else if (!is_fine)
        refuse_folder(&search, named, error);
    g_clear_error(&search.obstacle);
    g_clear_error(&search.remark);
    return is_fine;
}
