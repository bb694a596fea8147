#include "analysis/class/lms.h"

#include <string.h>

#include "analysis/class/canvas.h"
#include "analysis/class/gradescope.h"

/* For a download with one student, whose files nothing else tells from lab_2_1_notes.md. */
enum {
    LEAST_ID_DIGITS = 4
};

static void note_stray(class_t *class, const char *path, const char *lms)
{
    g_ptr_array_add(class->notices, g_strdup_printf("%s belongs to no student of this %s download, "
                                                    "and was not graded",
                                                    path, lms));
}

static GPtrArray *read_submitters(const char *metadata, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GMappedFile) file = g_mapped_file_new(metadata, false, &cause);
    if (!file || g_mapped_file_get_length(file) > GRADESCOPE_BYTES_LIMIT) {
        set_input_error(error, "cannot read %s: %s", metadata,
                        cause ? cause->message : "it is over the limit of 1 GiB");
        return NULL;
    }
    GPtrArray *const submitters =
        gradescope_parse(g_mapped_file_get_contents(file), g_mapped_file_get_length(file), error);
    if (!submitters)
        g_prefix_error(error, "%s: ", metadata);
    return submitters;
}

static bool add_gradescope(class_t *class, const GPtrArray *paths, const char *metadata,
                           GError **error)
{
    g_autoptr(GPtrArray) submitters = read_submitters(metadata, error);
    if (!submitters)
        return false;
    /* Only paths that are there are used, whatever the metadata calls an entry. */
    g_autoptr(GHashTable) by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < paths->len; i++)
        g_hash_table_insert(by_name, g_path_get_basename(paths->pdata[i]), paths->pdata[i]);
    g_autoptr(GHashTable) claimed = g_hash_table_new(NULL, NULL);
    g_hash_table_add(claimed, (char *)metadata);
    for (guint i = 0; i < submitters->len; i++) {
        const submitter_t *const submitter = submitters->pdata[i];
        char *const path = g_hash_table_lookup(by_name, submitter->entry);
        student_t *const student = student_new(ORIGIN_GRADESCOPE, path ? path : submitter->entry);
        student->name = g_strdup(submitter->name);
        student->id = g_strdup(submitter->sid);
        student->email = g_strdup(submitter->email);
        if (path)
            g_ptr_array_add(student->paths, g_strdup(path));
        g_hash_table_add(claimed, path);
        g_ptr_array_add(class->students, student);
    }
    for (guint i = 0; i < paths->len; i++) {
        if (!g_hash_table_contains(claimed, paths->pdata[i]))
            note_stray(class, paths->pdata[i], "Gradescope");
    }
    class->is_class = true;
    return true;
}

static canvas_name_t *canvas_name_of(const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    return canvas_name_parse(name);
}

/* Names such as ada_2024_10_15.md fit Canvas's pattern too, but give one ID to several people. */
static bool is_canvas(const GPtrArray *paths)
{
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    guint matching = 0;
    bool has_long_ids = true;
    for (guint i = 0; i < paths->len; i++) {
        g_autoptr(canvas_name_t) name = canvas_name_of(paths->pdata[i]);
        if (!name)
            continue;
        const char *const known = g_hash_table_lookup(names, name->user_id);
        if (known && strcmp(known, name->student) != 0)
            return false;
        g_hash_table_insert(names, g_strdup(name->user_id), g_strdup(name->student));
        has_long_ids &= !*name->file_id || strlen(name->file_id) >= LEAST_ID_DIGITS;
        matching++;
    }
    return matching * 2 > paths->len && (g_hash_table_size(names) > 1 || has_long_ids);
}

static void add_canvas(class_t *class, const GPtrArray *paths)
{
    g_autoptr(GHashTable) by_id = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < paths->len; i++) {
        const char *const path = paths->pdata[i];
        g_autoptr(canvas_name_t) name = canvas_name_of(path);
        if (!name) {
            note_stray(class, path, "Canvas");
            continue;
        }
        student_t *student = g_hash_table_lookup(by_id, name->user_id);
        if (!student) {
            student = student_new(ORIGIN_CANVAS, path);
            student->name = *name->student ? g_strdup(name->student) : NULL;
            student->id = g_strdup(name->user_id);
            student->canvas_file = *name->file_id ? g_strdup(name->file_id) : NULL;
            g_hash_table_insert(by_id, student->id, student);
            g_ptr_array_add(class->students, student);
        }
        student->is_late |= name->is_late;
        g_ptr_array_add(student->paths, g_strdup(path));
    }
    class->is_class = true;
}

bool lms_add_students(class_t *class, const GPtrArray *paths, GError **error)
{
    for (guint i = 0; i < paths->len; i++) {
        const char *const path = paths->pdata[i];
        g_autofree char *name = g_path_get_basename(path);
        if (strcmp(name, GRADESCOPE_METADATA) == 0 && g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return add_gradescope(class, paths, path, error);
    }
    if (is_canvas(paths))
        add_canvas(class, paths);
    return true;
}
