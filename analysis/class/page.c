/*
 * marks.html: what it shows of each answer, and the page itself, from configs/marks-page/.
 *
 * Pictures and documents lie in a folder beside it, named by their checksums. Inside the page, a
 * class's graphs would take the browser many seconds to load.
 */
#include <math.h>
#include <string.h>

#include "analysis/class/class.h"
#include "analysis/core/pattern.h"

#define SHOWN_FILE_LIMIT (64 * MIB)
#define ASSET_LIMIT MIB
enum {
    SHOWN_FILE_COUNT = 24, /* of one student's, and for one answer */
    SHOWN_TEXT_BYTES = 40000,
    FINGERPRINT_DIGITS = 10,
};

typedef struct {
    const class_t *class;
    const contents_t *contents;
    const found_t *sheet; /* may be NULL */
    json_t *stored;       /* a path to its {name, stored, is_image}, so that it is copied once */
    GError *failure;
} viewer_t;

/* A student's files */

/* The ending under which a browser shows the file, or offers to save it, and runs nothing in it. */
static const char *safe_ending(const char *path, bool *is_image)
{
    static pattern_t shown = {.source = "(?i)\\.(png|jpe?g|gif|webp|bmp|svg)$"};
    static pattern_t saved = {
        .source =
            "(?i)\\.(pdf|docx?|odt|rtf|pages|xlsx?|ods|numbers|pptx?|odp|rar|heic|tiff?|ipynb)$"};
    const file_kind_t *const kind = file_kind(path);
    *is_image = kind->role == FILE_IMAGE && (kind->magic || pattern_matches(&shown, path));
    if (kind->ending)
        return kind->ending;
    return *is_image || pattern_matches(&saved, path) ? strrchr(path, '.') : ".txt";
}

/* An SVG that is opened by itself runs its scripts, but not as a picture inside another. */
static GBytes *inert_svg(GBytes *svg)
{
    g_autofree char *encoded = g_base64_encode(g_bytes_get_data(svg, NULL), g_bytes_get_size(svg));
    char *const outer = g_strdup_printf(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 800 500'><image width='800' "
        "height='500' href='data:image/svg+xml;base64,%s'/></svg>",
        encoded);
    return g_bytes_new_take(outer, strlen(outer));
}

static json_t *store(viewer_t *viewer, const char *path, const char *name)
{
    g_autoptr(GBytes) bytes = file_read(path, SHOWN_FILE_LIMIT, NULL);
    if (!bytes || g_bytes_get_size(bytes) == 0 || viewer->failure)
        return NULL;
    bool is_image = false;
    const char *const ending = safe_ending(path, &is_image);
    g_autofree char *sum = g_compute_checksum_for_bytes(G_CHECKSUM_SHA1, bytes);
    g_autofree char *stored = g_strconcat(sum, ending, NULL);
    g_autofree char *copy = g_build_filename(viewer->class->files_folder, stored, NULL);
    g_autoptr(GBytes) safe =
        g_ascii_strcasecmp(ending, ".svg") == 0 ? inert_svg(bytes) : g_bytes_ref(bytes);
    if (!g_file_test(copy, G_FILE_TEST_EXISTS))
        g_file_set_contents_full(copy, g_bytes_get_data(safe, NULL), (gssize)g_bytes_get_size(safe),
                                 G_FILE_SET_CONTENTS_NONE, 0666, &viewer->failure);
    return json_pack("{s:o, s:s, s:b}", "name", json_text(name), "stored", stored, "is_image",
                     is_image);
}

static void attach(viewer_t *viewer, json_t *files, const char *path, const char *name)
{
    if (json_array_size(files) == SHOWN_FILE_COUNT)
        return;
    if (!json_object_get(viewer->stored, path))
        json_object_set_new_nocheck(viewer->stored, path, store(viewer, path, name));
    json_t *const file = json_object_get(viewer->stored, path);
    for (size_t i = 0; i < json_array_size(files); i++) {
        if (json_array_get(files, i) == file)
            return;
    }
    json_array_append(files, file);
}

static bool is_picture(const char *path)
{
    const file_kind_t *const kind = file_kind(path);
    return kind->role == FILE_IMAGE || kind->role == FILE_FOR_PERSON;
}

/* A name on the sheet is relative to the sheet or to a results folder, or is any file's own. */
static void attach_named(viewer_t *viewer, json_t *files, const char *typed)
{
    g_auto(GStrv) words = g_strsplit_set(typed, " \n,;()[]<>`\"", SHOWN_FILE_COUNT * 8);
    g_autofree char *beside = g_path_get_dirname(viewer->sheet->at.path);
    for (char **word = words; *word; word++) {
        const char *const name = *word + (g_str_has_prefix(*word, "./") ? 2 : 0);
        g_autofree char *path = strchr(name, '.') ? path_inside(beside, name, NULL) : NULL;
        EACH (const shown_path_t, folder, viewer->contents->results)
            path = path || !strchr(name, '.') ? path : path_inside(folder->path, name, NULL);
        if (path && is_picture(path))
            attach(viewer, files, path, name);
    }
    if (json_array_size(files) > 0)
        return;
    EACH (const found_t, found, viewer->contents->files) {
        g_autofree char *bare = name_without_copy_number(found->name);
        g_autofree char *escaped = g_regex_escape_string(bare, -1);
        g_autofree char *whole_name = g_strconcat("(?<![\\w-])", escaped, NULL);
        if (!found->is_shipped && is_picture(found->at.path) &&
            g_regex_match_simple(whole_name, typed, G_REGEX_CASELESS | G_REGEX_RAW, 0))
            attach(viewer, files, found->at.path, found->name);
    }
}

/* Word and OpenDocument files are zips, with their pictures inside. */
static void attach_embedded(viewer_t *viewer, json_t *files)
{
    g_autofree char *folder = scratch_folder(&viewer->class->inbox->scratch, "pictures", NULL);
    g_autoptr(GPtrArray) left_out = g_ptr_array_new_with_free_func(g_free);
    allowance_t allowance = {.bytes = DOCUMENT_BYTES_LIMIT, .entries = SUBMISSION_ENTRY_LIMIT};
    if (!folder)
        return;
    unpack(viewer->sheet->at, folder, &allowance, left_out, NULL);
    g_auto(folder_walk_t) walk = folder_walk(folder);
    while (folder_next(&walk)) {
        if (walk.is_file && !strcasestr(walk.name, "thumbnail") &&
            file_kind(walk.path)->role == FILE_IMAGE)
            attach(viewer, files, walk.path, walk.name);
    }
    folder_remove(folder);
}

/* Documents that were not read here, and so may hold any answer; and the pictures too. */
static json_t *loose_files(viewer_t *viewer, bool with_pictures)
{
    json_t *const files = json_array();
    EACH (const found_t, found, viewer->contents->files) {
        const file_role_t role = found->kind->role;
        const bool is_text = role == FILE_MARKDOWN && (!viewer->sheet || found->problem);
        const bool is_document =
            role == FILE_FOR_PERSON ||
            (role == FILE_CONVERTIBLE && (found != viewer->sheet || with_pictures));
        if (!found->is_shipped &&
            (is_text || is_document || (role == FILE_IMAGE && with_pictures)) &&
            g_file_test(found->at.path, G_FILE_TEST_IS_REGULAR))
            attach(viewer, files, found->at.path, found->name);
    }
    if (with_pictures && viewer->sheet && viewer->sheet->kind->role == FILE_CONVERTIBLE)
        attach_embedded(viewer, files);
    return files;
}

/* One answer */

static size_t heading_level(const char *line)
{
    const size_t level = strspn(line, "#");
    return level > 0 && line[level] == ' ' ? level : SIZE_MAX;
}

static bool is_heading_of(const char *line, const lab_question_t *question)
{
    g_auto(GStrv) words =
        heading_level(line) == SIZE_MAX ? NULL : g_str_tokenize_and_fold(line, NULL, NULL);
    return words && g_strv_contains((const char *const *)words, question->id);
}

/*
 * For an answer with no place of its own: what stands under the question's heading, or else the
 * whole sheet. The lab's own words, the name and the ID are left out.
 */
static json_t *passage_of(const viewer_t *viewer, const lab_question_t *question)
{
    static pattern_t identity = {.source = "(?i)^\\W*(name|student\\W*id)\\W*:"};
    g_auto(GStrv) lines = g_strsplit(viewer->sheet->markdown, "\n", SHOWN_TEXT_BYTES);
    char **line = lines;
    while (question && *line && !is_heading_of(*line, question))
        line++;
    const size_t level = question && *line ? heading_level(*line) : 0;
    g_autoptr(GString) text = g_string_new(NULL);
    for (line = level ? line + 1 : lines; *line && heading_level(*line) > level; line++) {
        g_autofree char *whole_line = g_strconcat("\n", *line, "\n", NULL);
        const bool is_labs =
            !strchr("#|", **line) &&
            strstr(((const sheet_t *)viewer->sheet->sheet)->lab->sheet, whole_line);
        const bool is_second_gap = !**line && g_str_has_suffix(text->str, "\n\n");
        if (!is_labs && !is_second_gap && !pattern_matches(&identity, *line))
            g_string_append(text, whole_line + 1);
    }
    return json_text(g_strstrip(text->str));
}

/* It starts with a letter, so that no spreadsheet takes it for a number. */
static json_t *with_fingerprint(json_t *view, const char *more)
{
    g_autoptr(GString) shown = g_string_new(json_get_text(view, "text"));
    g_string_append_printf(shown, "\n%s\n%s", json_get_text(view, "passage"), more ? more : "");
    const json_t *const files = json_object_get(view, "files");
    for (size_t i = 0; i < json_array_size(files); i++)
        g_string_append(shown, json_get_text(json_array_get(files, i), "stored"));
    g_autofree char *sum = g_compute_checksum_for_string(G_CHECKSUM_SHA1, shown->str, -1);
    json_object_set_new(view, "fingerprint", json_sprintf("f%.*s", FINGERPRINT_DIGITS, sum));
    return view;
}

static json_t *view_new(const char *text, json_t *files)
{
    return json_pack("{s:o, s:o}", "text", json_text(text ? text : ""), "files", files);
}

static json_t *view_of(viewer_t *viewer, const mark_t *mark, const json_t *everything)
{
    const lab_answer_t *const answer = mark->cell->answer;
    json_t *files = json_array();
    if (answer->is_graph && mark->typed)
        attach_named(viewer, files, mark->typed);
    const bool is_found = json_array_size(files) > 0;
    if (!is_found && (answer->is_graph || !mark->typed)) {
        json_decref(files);
        files = answer->is_graph ? json_copy(json_object_get(everything, "files"))
                                 : loose_files(viewer, false);
    }
    json_t *const view = view_new(mark->typed, files);
    if (!mark->typed && !(answer->is_graph && json_array_size(files) > 0))
        json_object_set_new(view, "passage", passage_of(viewer, answer->question));
    json_object_set(view, "plot", mark->plot);
    json_object_set_new(view, "is_found", json_boolean(is_found));
    json_object_set_new(view, "is_prose",
                        json_boolean(answer->kind == ANSWER_PROSE && !answer->is_graph));
    return with_fingerprint(view, NULL);
}

json_t *page_views(const class_t *class, const grade_t *grade, const contents_t *contents,
                   const found_t *sheet, GError **error)
{
    g_autoptr(json_t) stored = json_object();
    viewer_t viewer = {class, contents, sheet, stored, NULL};
    json_t *const whole = view_new(NULL, loose_files(&viewer, true));
    g_autoptr(json_t) views = json_pack("{s:o}", ITEM_TOTAL, whole);
    if (sheet)
        json_object_set_new(whole, "passage", passage_of(&viewer, NULL));
    with_fingerprint(whole, grade->timings);
    EACH (const mark_t, mark, grade->marks) {
        if (sheet && mark->kind == MARK_FOR_PERSON && mark->cell)
            json_object_set_new(views, mark->id, view_of(&viewer, mark, whole));
    }
    if (!viewer.failure)
        return g_steal_pointer(&views);
    set_machine_error(error, "%s; check free space", viewer.failure->message);
    g_error_free(viewer.failure);
    return NULL;
}

json_t *page_view(student_t *student, const mark_t *mark)
{
    if (!student->views)
        student->views = json_object();
    if (!json_object_get(student->views, mark->id))
        json_object_set_new(student->views, mark->id,
                            with_fingerprint(view_new(mark->typed, json_array()), NULL));
    return json_object_get(student->views, mark->id);
}

/* The page */

static json_t *row_json(const marks_row_t *row)
{
    json_t *const cells = json_object();
    for (marks_column_t column = 0; column < COLUMN_COUNT; column++)
        json_object_set_new(cells, marks_headings[column], json_text(row->cells[column]));
    return cells;
}

/* A sheet with no headings is shown whole for each of its answers, and stored once. */
static json_t *view_json(const marks_row_t *row, json_t *passages)
{
    json_t *const view = json_copy(row->view);
    const char *const passage = json_get_text(view, "passage");
    if (*passage) {
        g_autofree char *sum = g_compute_checksum_for_string(G_CHECKSUM_SHA1, passage, -1);
        g_autofree char *start = g_strndup(passage, SHOWN_TEXT_BYTES);
        json_object_set_new(passages, sum, json_text(start));
        json_object_set_new(view, "passage", json_string(sum));
    }
    const bool is_group = row->student->handin->group->len > 1;
    json_object_set_new(view, "who",
                        json_text(is_group ? row->cells[COLUMN_NAME] : row->student->label));
    return view;
}

static json_t *question_json(const mark_t *mark)
{
    const lab_answer_t *const answer = mark->cell ? mark->cell->answer : NULL;
    json_t *const deductions = json_array();
    /* The rubric's weight of a question goes for its deductions too. */
    const double weight = answer && answer->points > 0 ? mark->points / answer->points : 1;
    const GPtrArray *const usual = answer ? answer->deductions : NULL;
    EACH (const lab_deduction_t, deduction, usual)
        json_array_append_new(deductions,
                              json_pack("{s:f, s:o}", "points", deduction->points * weight, "text",
                                        json_text(deduction->text)));
    /* Prose and graphs come first, as the sheet has them; then whole submissions, and cells. */
    size_t order = LAB_CELL_LIMIT;
    if (answer)
        order = mark->cell->index + (answer->kind == ANSWER_PROSE ? 0 : LAB_CELL_LIMIT + 1);
    return json_pack("{s:s, s:o, s:o, s:I}", "item", mark->id, "name", json_text(mark->name),
                     "deductions", deductions, "order", (json_int_t)order);
}

/* The page saves every mark that it was given, shown or not, so its file can replace them all. */
static char *data_of(const marks_t *marks, const class_t *class)
{
    json_t *const rows = json_array();
    json_t *const questions = json_object();
    json_t *const passages = json_object();
    EACH (const marks_row_t, row, marks->sheet) {
        json_t *const cells = row_json(row);
        json_object_set_new(cells, "view", view_json(row, passages));
        json_array_append_new(rows, cells);
        if (!json_object_get(questions, row->cells[COLUMN_ITEM]))
            json_object_set_new(questions, row->cells[COLUMN_ITEM], question_json(row->mark));
    }
    EACH (const marks_file_t, file, marks->files) {
        EACH (const marks_row_t, row, file->rows) {
            if (!row->is_repeated && !file->is_for_code &&
                (!isnan(row->points) || *row->cells[COLUMN_COMMENT]))
                json_array_append_new(rows, row_json(row));
        }
    }
    json_t *const columns = json_array();
    for (marks_column_t column = 0; column < COLUMN_COUNT; column++)
        json_array_append_new(columns, json_string(marks_headings[column]));
    g_autofree char *file = g_path_get_basename(marks->main ? marks->main->path : "marks.csv");
    g_autoptr(json_t) data =
        json_pack("{s:o, s:o, s:s, s:o, s:o, s:o, s:o}", "lab", json_text(class->marking.lab->name),
                  "file", json_text(file), "folder", PAGE_FILES, "columns", columns, "rows", rows,
                  "questions", questions, "passages", passages);
    /* With no "<" in it, nothing can end the <script> that holds it. */
    char *const dumped = json_dumps(data, JSON_COMPACT);
    g_auto(GStrv) pieces = g_strsplit(dumped, "<", -1);
    free(dumped);
    return g_strjoinv("\\u003c", pieces);
}

static char *asset(const char *name, GError **error)
{
    g_autofree char *folder = home_path("configs/marks-page");
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return text_read(path, ASSET_LIMIT, error);
}

char *page_html(const marks_t *marks, const class_t *class, GError **error)
{
    g_autofree char *frame = asset("page.html", error);
    g_autofree char *style = frame ? asset("page.css", error) : NULL;
    g_autofree char *script = style ? asset("page.js", error) : NULL;
    if (!script)
        return NULL;
    /* The page's policy lets only the script with this checksum run. */
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const guchar *)script, -1);
    guint8 digest[32];
    gsize size = sizeof digest;
    g_checksum_get_digest(checksum, digest, &size);
    g_autofree char *hash = g_base64_encode(digest, size);
    g_autofree char *data = data_of(marks, class);

    GString *const page = g_string_new(frame);
    g_string_replace(page, "{{script hash}}", hash, 1);
    g_string_replace(page, "{{style}}", style, 1);
    g_string_replace(page, "{{script}}", script, 1);
    g_string_replace(page, "{{data}}", data,
                     1); /* last, since students' text may hold any of these */
    return g_string_free(page, false);
}
