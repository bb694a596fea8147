#include "analysis/class/download.h"

#include <string.h>
#include <sys/stat.h>

#include "analysis/class/file_kind.h"
#include "analysis/class/lms.h"
#include "analysis/class/submission.h"
#include "analysis/core/files.h"
#include "analysis/core/results.h"

static void add_path(class_t *class, const char *path, const char *shown)
{
    student_t *const student = student_new(ORIGIN_PATH, shown);
    g_ptr_array_add(student->paths, g_strdup(path));
    g_ptr_array_add(class->students, student);
}

/* The paths in a folder; none if it cannot be listed. */
static GPtrArray *entries_of(const char *folder)
{
    GPtrArray *const entries = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) names = folder_list(folder, NULL);
    for (char **name = names; name && *name; name++) {
        if (!is_clutter(*name))
            g_ptr_array_add(entries, g_build_filename(folder, *name, NULL));
    }
    return entries;
}

/* One that may hold a class. */
static bool is_plain_folder(const char *path)
{
    return g_file_test(path, G_FILE_TEST_IS_DIR) && !leads_outside(path) &&
           !results_is_folder(path) && !is_checkout(path);
}

/* sheet.md and sheet.docx are one student's, and so are results/ and results.zip. */
static char *stem_of(const char *path)
{
    char *const name = g_path_get_basename(path);
    char *const dot = strrchr(name, '.');
    if (dot && !g_file_test(path, G_FILE_TEST_IS_DIR))
        *dot = '\0';
    return name;
}

static bool is_readme(const char *stem)
{
    return g_ascii_strcasecmp(stem, "readme") == 0;
}

/* Two entries with a filled sheet each; or, with no sheet at all, two with results. */
static bool holds_several_students(const GPtrArray *entries, const grader_t *grader)
{
    g_autoptr(GHashTable) with_sheet = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) with_results =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    bool has_loose_sheet = false;
    for (guint i = 0; i < entries->len && entries->len > 1; i++) {
        const char *const path = entries->pdata[i];
        g_autofree char *stem = stem_of(path);
        g_autoptr(contents_t) contents = contents_new(grader);
        contents_add(contents, path, NULL);
        if (contents->filled->len > 0 && !is_readme(stem))
            g_hash_table_add(with_sheet, g_strdup(stem));
        if (contents->results->len > 0)
            g_hash_table_add(with_results, g_strdup(stem));
        has_loose_sheet |= contents->filled->len > 0 && contents->entry_count == 0;
        if (g_hash_table_size(with_sheet) > 1 ||
            g_hash_table_size(with_results) > RESULTS_FOLDER_LIMIT)
            return true;
    }
    return g_hash_table_size(with_results) > 1 && !has_loose_sheet;
}

/* Sets class->is_class, and adds nobody, unless it is one. */
static bool open_folder(class_t *class, const char *folder, const grader_t *grader, GError **error)
{
    g_autoptr(GPtrArray) entries = entries_of(folder);
    /* Archives, and the programs that unpack them, put everything in one more folder. */
    for (int depth = 0; depth < SUBMISSION_DEPTH_LIMIT; depth++) {
        if (entries->len != 1 || !is_plain_folder(entries->pdata[0]))
            break;
        g_autoptr(GPtrArray) outer = g_steal_pointer(&entries);
        entries = entries_of(outer->pdata[0]);
    }
    if (!lms_add_students(class, entries, error))
        return false;
    if (class->is_class || !holds_several_students(entries, grader))
        return true;
    class->is_class = true;
    for (guint i = 0; i < entries->len; i++)
        add_path(class, entries->pdata[i], entries->pdata[i]);
    return true;
}

static bool is_within(const char *text, const char *path)
{
    return g_str_has_prefix(text, path) && strchr("/ ", text[strlen(path)]);
}

static void tell_owners(class_t *class, const char *sentence)
{
    bool has_owner = false;
    for (guint i = 0; i < class->students->len; i++) {
        student_t *const student = class->students->pdata[i];
        for (guint j = 0; j < student->paths->len; j++) {
            if (!is_within(sentence, student->paths->pdata[j]))
                continue;
            g_ptr_array_add(student->flags, g_strdup(sentence));
            has_owner = true;
        }
    }
    if (!has_owner)
        g_ptr_array_add(class->notices, g_strdup(sentence));
}

static bool open_archive(class_t *class, const char *path, const grader_t *grader, GError **error)
{
    struct stat info = {0};
    stat(path, &info);
    allowance_t allowance = {.bytes = CLAMP((size_t)info.st_size * DOWNLOAD_RATIO_LIMIT,
                                            DOWNLOAD_LEAST_BYTES, DOWNLOAD_BYTES_LIMIT),
                             .entries = DOWNLOAD_ENTRY_LIMIT};
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *folder = scratch_folder(grader->scratch, name, error);
    g_autoptr(GPtrArray) left_out = g_ptr_array_new_with_free_func(g_free);
    if (!folder || !unpack(path, folder, &allowance, left_out, error))
        return false;
    if (is_plain_folder(folder) && !open_folder(class, folder, grader, error))
        return false;
    if (!class->is_class)
        add_path(class, folder, path);
    for (guint i = 0; i < left_out->len; i++)
        tell_owners(class, left_out->pdata[i]);
    return true;
}

static bool is_archive(const char *path)
{
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) && !leads_outside(path) &&
           file_kind(path)->role == FILE_ARCHIVE;
}

static bool add_students(class_t *class, char *const *paths, const grader_t *grader,
                         bool is_one_student, GError **error)
{
    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    g_assert(paths[0]);
    for (char *const *path = paths; *path; path++)
        g_ptr_array_add(entries, *path);
    if (entries->len > 1) {
        if (!lms_add_students(class, entries, error))
            return false;
    } else if (is_archive(paths[0])) {
        g_autoptr(GError) problem = NULL;
        if (open_archive(class, paths[0], grader, &problem))
            return true;
        /* One student's broken archive still gets its grade, which says what is wrong. */
        if (!is_one_student || !error_is(problem, PLAB_ERROR_INPUT)) {
            g_propagate_error(error, g_steal_pointer(&problem));
            return false;
        }
    } else if (!is_one_student && is_plain_folder(paths[0])) {
        if (!open_folder(class, paths[0], grader, error))
            return false;
    }
    if (class->is_class)
        return true;
    class->is_class = entries->len > 1;
    for (char *const *path = paths; *path; path++)
        add_path(class, *path, *path);
    return true;
}

static void hide_all(scratch_t *scratch, GPtrArray *texts)
{
    for (guint i = 0; i < texts->len; i++)
        scratch_hide(scratch, (char **)&texts->pdata[i]);
}

class_t *download_open(char *const *paths, const grader_t *grader, bool is_one_student,
                       GError **error)
{
    g_autoptr(class_t) class = class_new();
    if (!add_students(class, paths, grader, is_one_student, error)) {
        if (error)
            scratch_hide(grader->scratch, &(*error)->message);
        return NULL;
    }
    hide_all(grader->scratch, class->notices);
    for (guint i = 0; i < class->students->len; i++) {
        student_t *const student = class->students->pdata[i];
        scratch_hide(grader->scratch, &student->submission);
        hide_all(grader->scratch, student->flags);
    }
    return g_steal_pointer(&class);
}
