/* From the files that one student handed in to a grade, with a word on all that was not graded. */
#include <sys/stat.h>

#include "analysis/class/class.h"

enum {
    DOCUMENT_LIMIT = 10, /* that need converting */
    SHEET_LIMIT = 20,    /* filled in */
    LISTED_LIMIT = 8,
};

/* A student's files, by what they turned out to be. */
typedef struct {
    contents_t *contents;
    GPtrArray *filled; /* these two of sheet_t */
    GPtrArray *blank;
    GPtrArray *unread; /* sentences on documents and archives, any of which may hold the answers */
    /* Shown paths: */
    GPtrArray *tableless; /* documents that were read, and have none of the lab's tables */
    GPtrArray *images;
    GPtrArray *others;
} sorted_t;

static char *markdown_of(const found_t *found, GError **error)
{
    const bool is_converted = found->kind->role == FILE_CONVERTIBLE;
    const size_t limit = is_converted ? DOCUMENT_BYTES_LIMIT : SHEET_BYTES_LIMIT;
    struct stat info = {0};
    stat(found->at.path, &info);
    if ((size_t)info.st_size > limit)
        return null_input(error, "it is over the limit of %zu MiB for this kind of file",
                          limit / MIB);
    g_autoptr(arena_t) arena = arena_new();
    const char *text = NULL;
    g_autoptr(GBytes) bytes = is_converted ? NULL : file_read(found->at.path, limit, error);
    if (is_converted)
        text = document_markdown(arena, found->at.path, found->kind, error);
    else if (bytes)
        text = arena_take(
            arena, text_from_bytes(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), error));
    if (text && strlen(text) > SHEET_BYTES_LIMIT)
        return null_input(error, "its text is over the limit of %zu MiB", SHEET_BYTES_LIMIT / MIB);
    return text ? text_unpaste(text) : NULL;
}

/* The student's fault is the file's problem. The machine's ends the run, at nobody's cost. */
static bool read_document(const marking_t *marking, arena_t *arena, found_t *found,
                          size_t *conversions, GError **error)
{
    const bool is_converted = found->kind->role == FILE_CONVERTIBLE;
    g_autoptr(GError) problem = NULL;
    if (is_converted && ++*conversions > DOCUMENT_LIMIT)
        set_input_error(&problem, "it is past the limit of %d such documents", DOCUMENT_LIMIT);
    else if (found->is_read)
        return true;
    g_autofree char *markdown = problem ? NULL : markdown_of(found, &problem);
    g_autoptr(sheet_t) sheet =
        markdown ? marking_read(marking, markdown, found->at.shown, is_converted, &problem) : NULL;
    if (error_is(problem, PLAB_ERROR_MACHINE) || error_is(problem, PLAB_ERROR_INTERRUPTED))
        return fail_from(error, problem);
    found->is_read = true;
    if (sheet && sheet_has_forms(sheet)) {
        found->markdown = arena_take(arena, g_steal_pointer(&markdown));
        found->sheet = arena_keep(arena, g_steal_pointer(&sheet), (GDestroyNotify)sheet_free);
    } else if (problem && is_converted) {
        found->problem = arena_format(arena, "%s is %s, for a person to mark: %s", found->at.shown,
                                      found->kind->noun, problem->message);
    } else if (problem && found->kind->role != FILE_TEXT) {
        found->problem = arena_format(arena, "%s: %s", found->at.shown, problem->message);
    }
    return true;
}

/* A checkout's own pages and sheets are not the student's, but an answer may lie among them. */
static void sort_file(const sorted_t *sorted, found_t *found)
{
    const file_role_t role = found->kind->role;
    if (role == FILE_FOR_PERSON)
        found->problem = arena_format(sorted->contents->arena, "%s is %s, for a person to mark",
                                      found->at.shown, found->kind->noun);
    if (found->sheet && sheet_has_answers(found->sheet))
        g_ptr_array_add(sorted->filled, found->sheet);
    else if (found->problem)
        g_ptr_array_add(sorted->unread, (char *)found->problem);
    else if (found->is_plabs || (found->sheet && sorted->blank->len > 0))
        return;
    else if (found->sheet)
        g_ptr_array_add(sorted->blank, found->sheet);
    else if (role == FILE_MARKDOWN || role == FILE_CONVERTIBLE)
        g_ptr_array_add(sorted->tableless, (char *)found->at.shown);
    else
        g_ptr_array_add(role == FILE_IMAGE ? sorted->images : sorted->others,
                        (char *)found->at.shown);
}

static bool sort_files(const marking_t *marking, inbox_t *inbox, handin_t *handin, sorted_t *sorted,
                       GError **error)
{
    contents_t *const contents = handin_search(inbox, handin, error);
    if (!contents)
        return false;
    arena_t *const arena = contents->arena;
    *sorted = (sorted_t){contents,
                         .filled = arena_pointers(arena),
                         .blank = arena_pointers(arena),
                         .unread = arena_pointers(arena),
                         .tableless = arena_pointers(arena),
                         .images = arena_pointers(arena),
                         .others = arena_pointers(arena)};
    g_ptr_array_extend(sorted->unread, contents->unread, NULL, NULL);
    size_t conversions = 0;
    EACH (found_t, found, contents->files) {
        const file_role_t role = found->kind->role;
        const bool may_be_sheet =
            role == FILE_MARKDOWN || role == FILE_TEXT || role == FILE_CONVERTIBLE;
        if (contents->problem)
            break;
        if (may_be_sheet && !read_document(marking, arena, found, &conversions, error))
            return false;
        sort_file(sorted, found);
        if (sorted->filled->len > SHEET_LIMIT)
            contents->problem = arena_format(
                arena, "there are over %d filled sheets; check a class's download on its own",
                SHEET_LIMIT);
    }
    return true;
}

static bool is_usual_document(const char *path)
{
    static pattern_t usual = {.source =
                                  "(?i)(^|/)(readme|licen[sc]e|changelog|contributing)[^/]*$"};
    return pattern_matches(&usual, path);
}

/* Two entries with a filled sheet each; or, with no sheet beside them, two with a lab's results. */
static bool entries_repeat_work(inbox_t *inbox, const GPtrArray *entries, const marking_t *marking,
                                bool *has_loose_sheet)
{
    /* sheet.md and sheet.docx are one student's, and so are results/ and results.zip. */
    static pattern_t ending = {.source = "\\.[^./]*$"};
    GHashTable *const with_sheet = arena_table(inbox->arena);
    GHashTable *const with_results = arena_table(inbox->arena);
    EACH (handin_t, entry, entries) {
        sorted_t sorted;
        if (!sort_files(marking, inbox, entry, &sorted, NULL))
            continue;
        const shown_path_t *const at = array_item(entry->paths, 0);
        char *const stem = g_file_test(at->path, G_FILE_TEST_IS_DIR)
                               ? (char *)at->shown
                               : arena_replace(inbox->arena, &ending, at->shown, "");
        if (sorted.filled->len > 0 && !is_usual_document(stem))
            g_hash_table_add(with_sheet, stem);
        EACH (const shown_path_t, folder, sorted.contents->results) {
            if (marking_is_labs_folder(marking, folder->path))
                g_hash_table_add(with_results, stem);
        }
        *has_loose_sheet |= sorted.filled->len > 0 && sorted.contents->entry_count == 0;
        handin_release_excess(entry, entries->len);
        if (g_hash_table_size(with_sheet) > 1 ||
            g_hash_table_size(with_results) > RESULTS_FOLDER_LIMIT)
            return true;
    }
    return g_hash_table_size(with_results) > 1 && !*has_loose_sheet;
}

/* What lies loose shows one student at work, with old code or drafts of the sheet beside it. */
bool entries_are_class(inbox_t *inbox, const GPtrArray *entries, const marking_t *marking)
{
    const lab_t *const lab = marking->lab;
    bool has_loose_sheet = false;
    bool has_loose_code = false;
    EACH (const handin_t, entry, entries)
        has_loose_code |= FIND_BY(lab->exercises, const lab_exercise_t, edit,
                                  arena_basename(inbox->arena, entry->submission)) != NULL;
    if ((lab->cells->len > 0 || !lab->exercises->len) &&
        entries_repeat_work(inbox, entries, marking, &has_loose_sheet))
        return !has_loose_code || entries_repeat_code(inbox, entries, lab);
    return !has_loose_sheet && entries_repeat_code(inbox, entries, lab);
}

static const char *listed(arena_t *arena, const GPtrArray *items, const char *separator)
{
    GString *const list = arena_string(arena);
    for (guint i = 0; i < MIN(items->len, LISTED_LIMIT); i++)
        list_append(list, separator, "%s", (const char *)items->pdata[i]);
    if (items->len > LISTED_LIMIT)
        list_append(list, separator, "and %u more", items->len - LISTED_LIMIT);
    return list->str;
}

static void note_list(grade_t *grade, const GPtrArray *paths, const char *one, const char *many)
{
    if (paths->len > 0)
        grade_notice(grade, "%s %s", listed(grade->arena, paths, ", "),
                     paths->len == 1 ? one : many);
}

static void note_sentences(grade_t *grade, const GPtrArray *sentences, bool is_problem)
{
    if (sentences->len > 0 && is_problem)
        grade_add_problem(grade, "%s", listed(grade->arena, sentences, "; "));
    else if (sentences->len > 0)
        grade_notice(grade, "%s", listed(grade->arena, sentences, "; "));
}

/* Whatever was not graded, and may yet hold answers. */
static void note_the_rest(const sorted_t *sorted, grade_t *grade)
{
    const bool has_sheet = sorted->filled->len > 0;
    note_sentences(grade, sorted->unread, !has_sheet);
    note_sentences(grade, sorted->contents->passed_over, grade->problem != NULL);
    g_autoptr(GPtrArray) tableless = g_ptr_array_new();
    EACH (char, path, sorted->tableless) {
        if (!has_sheet || !is_usual_document(path))
            g_ptr_array_add(tableless, path);
    }
    note_list(grade, tableless, "has none of the worksheet's tables, and was not graded",
              "have none of the worksheet's tables, and were not graded");
    note_list(grade, sorted->images, "is an image, for a person to mark",
              "are images, for a person to mark");
    if (!has_sheet)
        note_list(grade, sorted->others, "is not a sheet", "are not sheets");
}

/* Why a submission with no sheet and no results has nothing to grade. */
static void explain_emptiness(const handin_t *handin, const sorted_t *sorted, grade_t *grade)
{
    const bool is_one_file =
        sorted->contents->files->len == 1 && sorted->contents->entry_count == 0;
    const char *reason = "holds no answer sheet and no results folder";
    if (is_one_file && sorted->images->len == 1)
        reason = "is an image, for a person to mark";
    if (is_one_file && sorted->tableless->len == 1)
        reason = "has none of the worksheet's tables; they must be tables with the labels that "
                 "`plab worksheet` prints";
    grade_add_problem(grade, "%s %s", handin->submission, reason);
    if (!is_one_file || sorted->others->len == 1)
        note_the_rest(sorted, grade);
}

static const char *const *submitters_of(arena_t *arena, const handin_t *handin)
{
    if (!handin_has_school_ids(handin))
        return NULL;
    GPtrArray *const names = arena_pointers(arena);
    EACH (const handin_t, member, handin->group) {
        g_ptr_array_add(names, (char *)member->id);
        if (member->email)
            g_ptr_array_add(names, (char *)member->email);
    }
    return texts_ended(names);
}

const char *handin_student_id(inbox_t *inbox, handin_t *handin, const marking_t *marking)
{
    sorted_t sorted = {0};
    const char *typed = NULL;
    if (sort_files(marking, inbox, handin, &sorted, NULL))
        g_ptr_array_extend(sorted.filled, sorted.blank, NULL, NULL);
    EACH (const sheet_t, sheet, sorted.filled)
        typed = typed ? typed : sheet->student_id;
    const char *const *const submitters = submitters_of(inbox->arena, handin);
    if (typed && (!submitters || is_submitter(submitters, typed)))
        return typed;
    return handin->id ? handin->id : handin->key;
}

/* Gives the file of the sheet that was marked, or NULL. */
static const found_t *grade_sorted(marking_t marking, const handin_t *handin,
                                   const sorted_t *sorted, grade_t *grade)
{
    const contents_t *const contents = sorted->contents;
    const GArray *const folders = contents->results;
    const bool has_work = sorted->filled->len + folders->len + sorted->unread->len > 0;
    marking.submitters = submitters_of(contents->arena, handin);
    /* A template beside the real work is not the submission. With results alone it is, if that
     * leaves the maximum as it is: its prose may be filled in. */
    const bool takes_blank = !has_work || (sorted->filled->len + sorted->unread->len == 0 &&
                                           marking_fixed_lab(&marking));
    const sheet_t *const sheet =
        marking_grade(&marking, takes_blank ? sorted->blank : sorted->filled, folders, grade);
    if (marking.lab->cells->len == 0)
        return NULL;
    EACH (const sheet_t, blank, sorted->blank)
        grade_notice(grade, "%s is blank%s", blank->shown,
                     takes_blank ? "" : ", and was passed over");
    if (sorted->filled->len == 0 && folders->len > 0)
        grade_notice(grade, "no filled answer sheet came with the results");
    if (has_work || sorted->blank->len > 0)
        note_the_rest(sorted, grade);
    else
        explain_emptiness(handin, sorted, grade);
    /* A folder with one sheet is one student's, but a class that sent PDFs looks the same. */
    if (handin->origin == ORIGIN_PATH && handin->paths->len > 1 && sorted->unread->len > 0)
        grade_notice(grade,
                     "%s was read as one student's; if it is a class's, name each of its entries, "
                     "as in FOLDER/*",
                     handin->submission);
    EACH (const found_t, found, contents->files) {
        if (sheet && found->sheet == sheet)
            return found;
    }
    return NULL;
}

bool submission_grade(const class_t *class, handin_t *handin, GError **error)
{
    sorted_t sorted;
    if (!sort_files(&class->marking, class->inbox, handin, &sorted, error))
        return false;
    const contents_t *const contents = sorted.contents;
    if (handin->is_stray && sorted.filled->len + sorted.unread->len + contents->results->len == 0)
        return true;
    const found_t *sheet = NULL;
    if (contents->problem) {
        handin->grade = class_empty_grade(class->arena, &class->marking);
        grade_add_problem(handin->grade, "%s", contents->problem);
    } else {
        handin->grade = grade_new(class->arena);
        sheet = grade_sorted(class->marking, handin, &sorted, handin->grade);
        class_complete_grade(&class->marking, handin->grade);
    }
    return !class->files_folder || page_add_views(class, handin, sheet, error);
}
