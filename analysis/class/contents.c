#include "analysis/class/contents.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "analysis/class/file_kind.h"
#include "analysis/class/notebook.h"
#include "analysis/core/files.h"
#include "analysis/core/interrupt.h"
#include "analysis/core/pattern.h"
#include "analysis/core/results.h"

/* How far in a search is. */
typedef struct {
    int folders;
    int archives;
} depth_t;

static bool add_entry(contents_t *contents, const char *path, depth_t depth, GError **error);

static void unpacked_free(void *folder)
{
    folder_remove(folder);
    g_free(folder);
}

contents_t *contents_new(const grader_t *grader)
{
    contents_t *const contents = g_new(contents_t, 1);
    *contents = (contents_t){
        .filled = g_ptr_array_new_with_free_func((GDestroyNotify)sheet_free),
        .blank = g_ptr_array_new_with_free_func((GDestroyNotify)sheet_free),
        .results = g_ptr_array_new_with_free_func(g_free),
        .tableless = g_ptr_array_new_with_free_func(g_free),
        .images = g_ptr_array_new_with_free_func(g_free),
        .others = g_ptr_array_new_with_free_func(g_free),
        .unread = g_ptr_array_new_with_free_func(g_free),
        .passed_over = g_ptr_array_new_with_free_func(g_free),
        .grader = grader,
        .unpacked = g_ptr_array_new_with_free_func(unpacked_free),
        .allowance = {.bytes = SUBMISSION_UNPACKED_LIMIT, .entries = SUBMISSION_ENTRY_LIMIT},
    };
    return contents;
}

void contents_free(contents_t *contents)
{
    if (!contents)
        return;
    GPtrArray *const lists[] = {contents->filled,    contents->blank,       contents->results,
                                contents->tableless, contents->images,      contents->others,
                                contents->unread,    contents->passed_over, contents->unpacked};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        g_ptr_array_unref(lists[i]);
    g_free(contents);
}

/* The student's fault goes on the list. The machine's ends the run, and so costs nobody points. */
static bool note_unread(contents_t *contents, GError *problem, GError **error)
{
    if (error_is(problem, PLAB_ERROR_MACHINE) || error_is(problem, PLAB_ERROR_INTERRUPTED)) {
        g_propagate_error(error, g_error_copy(problem));
        return false;
    }
    g_ptr_array_add(contents->unread, g_strdup(problem->message));
    return true;
}

static char *document_markdown(contents_t *contents, const char *path, const file_kind_t *kind,
                               GError **error)
{
    if (++contents->document_count > SUBMISSION_DOCUMENT_LIMIT) {
        set_input_error(error, "it is past the limit of %d such documents",
                        SUBMISSION_DOCUMENT_LIMIT);
        return NULL;
    }
    if (kind->role == FILE_CONVERTIBLE)
        return contents->grader->convert(path, kind->format, error);
    g_autofree char *json = text_read(path, NOTEBOOK_BYTES_LIMIT, error);
    if (!json)
        return NULL;
    return notebook_markdown(json, error);
}

static sheet_t *document_load(contents_t *contents, const char *path, const file_kind_t *kind,
                              GError **error)
{
    g_autofree char *markdown = document_markdown(contents, path, kind, error);
    if (!markdown)
        return NULL;
    if (strlen(markdown) > SHEET_BYTES_LIMIT) {
        set_input_error(error, "its text is over the limit of %zu MiB", SHEET_BYTES_LIMIT / MIB);
        return NULL;
    }
    g_autofree char *plain = text_unpaste(markdown);
    return marking_read(&contents->grader->marking, plain, path, true, error);
}

static sheet_t *markdown_load(const contents_t *contents, const char *path, GError **error)
{
    g_autofree char *markdown = text_read_pasted(path, SHEET_BYTES_LIMIT, error);
    sheet_t *const sheet =
        markdown ? marking_read(&contents->grader->marking, markdown, path, false, error) : NULL;
    if (markdown && !sheet)
        g_prefix_error(error, "%s: ", path);
    return sheet;
}

static bool keep_sheet(contents_t *contents, sheet_t *sheet, GError **error)
{
    if (sheet_has_answers(sheet))
        g_ptr_array_add(contents->filled, sheet);
    else if (contents->blank->len == 0)
        g_ptr_array_add(contents->blank, sheet);
    else
        sheet_free(sheet);
    return contents->filled->len <= SUBMISSION_SHEET_LIMIT ||
           fail_input(error, "there are over %d filled sheets; check a class's download on its own",
                      SUBMISSION_SHEET_LIMIT);
}

static bool add_document(contents_t *contents, const char *path, const file_kind_t *kind,
                         GError **error)
{
    const bool is_converted = kind->role == FILE_CONVERTIBLE || kind->role == FILE_NOTEBOOK;
    g_autoptr(GError) problem = NULL;
    g_autoptr(sheet_t) sheet = is_converted ? document_load(contents, path, kind, &problem)
                                            : markdown_load(contents, path, &problem);
    if (sheet && sheet_has_forms(sheet))
        return keep_sheet(contents, g_steal_pointer(&sheet), error);
    if (sheet || kind->role == FILE_TEXT) {
        g_ptr_array_add(kind->role == FILE_TEXT ? contents->others : contents->tableless,
                        g_strdup(path));
        return true;
    }
    if (is_converted)
        g_prefix_error(&problem, "%s is %s, for a person to mark: ", path, kind->noun);
    return note_unread(contents, problem, error);
}

bool is_checkout(const char *folder)
{
    g_autofree char *rubric = path_inside(folder, "configs/rubric.ini", NULL);
    g_autofree char *trainer = path_inside(folder, "perceptron/fc_layer.h", NULL);
    return rubric && trainer;
}

/* A checkout's own pages and test sheets are not the student's, but an answer may lie among them.
 */
static bool add_in_checkout(contents_t *contents, const char *name, const char *path, depth_t depth,
                            GError **error)
{
    static pattern_t unsearched = {.source = "^(tests|build|data)$"};
    static pattern_t shipped = {.source = "^(docs|labs)$"};
    if (pattern_matches(&unsearched, name))
        return true;
    const guint tableless = contents->tableless->len;
    const guint images = contents->images->len;
    const guint blank = contents->blank->len;
    if (!add_entry(contents, path, depth, error))
        return false;
    if (pattern_matches(&shipped, name)) {
        g_ptr_array_set_size(contents->tableless, (gint)tableless);
        g_ptr_array_set_size(contents->images, (gint)images);
        g_ptr_array_set_size(contents->blank, (gint)blank);
    }
    return true;
}

static bool add_folder(contents_t *contents, const char *folder, depth_t depth, GError **error)
{
    static pattern_t ours = {.source = "^(report\\.(md|html)|manifest\\.json)$"};
    const bool is_results = results_is_folder(folder);
    if (is_results)
        g_ptr_array_add(contents->results, g_strdup(folder));
    g_autoptr(GError) problem = NULL;
    g_auto(GStrv) names = folder_list(folder, &problem);
    if (!names)
        return note_unread(contents, problem, error);
    const bool is_ours = is_checkout(folder);
    depth.folders++;
    for (char **name = names; *name; name++) {
        if (++contents->entry_count > SUBMISSION_ENTRY_LIMIT)
            return fail_input(error,
                              "%s is over the limit of %d files; name the sheet or the results "
                              "folder",
                              folder, SUBMISSION_ENTRY_LIMIT);
        g_autofree char *path = g_build_filename(folder, *name, NULL);
        const bool is_generated =
            is_results && (pattern_matches(&ours, *name) || g_file_test(path, G_FILE_TEST_IS_DIR));
        if (is_clutter(*name) || is_generated)
            continue;
        if (!(is_ours ? add_in_checkout(contents, *name, path, depth, error)
                      : add_entry(contents, path, depth, error)))
            return false;
    }
    return true;
}

static bool add_archive(contents_t *contents, const char *path, depth_t depth, GError **error)
{
    if (depth.archives == SUBMISSION_NESTING_LIMIT) {
        g_ptr_array_add(contents->unread,
                        g_strdup_printf("%s is past the limit of %d archives inside each other",
                                        path, SUBMISSION_NESTING_LIMIT));
        return true;
    }
    g_autofree char *name = g_path_get_basename(path);
    char *const folder = scratch_folder(contents->grader->scratch, name, error);
    if (!folder)
        return false;
    g_ptr_array_add(contents->unpacked, folder);
    g_autoptr(GError) problem = NULL;
    if (!unpack(path, folder, &contents->allowance, contents->passed_over, &problem))
        return note_unread(contents, problem, error);
    return add_folder(contents, folder, (depth_t){.archives = depth.archives + 1}, error);
}

static bool add_file(contents_t *contents, const char *path, const file_kind_t *kind, depth_t depth,
                     GError **error)
{
    switch (kind->role) {
    case FILE_ARCHIVE:
        return add_archive(contents, path, depth, error);
    case FILE_FOR_PERSON:
        g_ptr_array_add(contents->unread,
                        g_strdup_printf("%s is %s, for a person to mark", path, kind->noun));
        return true;
    case FILE_IMAGE:
    case FILE_OTHER:
        g_ptr_array_add(kind->role == FILE_IMAGE ? contents->images : contents->others,
                        g_strdup(path));
        return true;
    default:
        return add_document(contents, path, kind, error);
    }
}

static bool add_entry(contents_t *contents, const char *path, depth_t depth, GError **error)
{
    if (!interrupt_check(error))
        return false;
    struct stat info = {0};
    lstat(path, &info);
    const file_kind_t *const kind = S_ISREG(info.st_mode) ? file_kind(path) : NULL;
    if (kind && (info.st_size > 0 || kind->role == FILE_OTHER || kind->role == FILE_TEXT))
        return add_file(contents, path, kind, depth, error);
    if (S_ISDIR(info.st_mode) && depth.folders <= SUBMISSION_DEPTH_LIMIT)
        return add_folder(contents, path, depth, error);

    const char *reason = "is not a plain file or folder";
    if (kind)
        reason = "is empty";
    else if (S_ISLNK(info.st_mode))
        reason = "is a link, which is not followed";
    else if (S_ISDIR(info.st_mode))
        reason = "is too many folders deep, and was not searched";
    g_ptr_array_add(contents->passed_over, g_strdup_printf("%s %s", path, reason));
    return true;
}

bool contents_add(contents_t *contents, const char *path, GError **error)
{
    return add_entry(contents, path, (depth_t){0}, error);
}

bool leads_outside(const char *path)
{
    g_autofree char *whole = g_canonicalize_filename(path, NULL);
    g_autofree char *parent = g_path_get_dirname(whole);
    if (!g_file_test(whole, G_FILE_TEST_IS_SYMLINK))
        return false;
    char *const home = realpath(parent, NULL);
    char *const target = realpath(whole, NULL);
    g_autofree char *prefix = g_strconcat(home ? home : parent, "/", NULL);
    const bool is_inside = target && g_str_has_prefix(target, prefix);
    free(home);
    free(target);
    return !is_inside;
}

bool contents_add_named(contents_t *contents, const char *path, GError **error)
{
    static const file_kind_t sheet = {.role = FILE_MARKDOWN};
    if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdin") == 0 ||
        g_str_has_prefix(path, "/dev/fd/"))
        return add_document(contents, path, &sheet, error);
    if (leads_outside(path))
        return fail_input(error,
                          "%s is a link out of its folder, which is not followed; name its target "
                          "if you trust it",
                          path);
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return add_folder(contents, path, (depth_t){0}, error);
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return fail_input(error, "cannot open %s: No such file or directory; check the path", path);
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return fail_input(error, "%s is not a plain file or folder", path);
    const file_kind_t *const kind = file_kind(path);
    const bool is_known = kind->role != FILE_OTHER && kind->role != FILE_TEXT;
    return add_file(contents, path, is_known ? kind : &sheet, (depth_t){0}, error);
}
