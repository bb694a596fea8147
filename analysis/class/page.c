/*
 * marks.html: what it shows of each answer, and the page itself, from configs/marks-page/.
 *
 * Pictures and documents lie in a folder beside it, named by their checksums. Inside the page, a
 * class's graphs would take the browser many seconds to load.
 */
#include "analysis/class/class.h"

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
static const char *safe_ending(const char *path, const file_kind_t *kind)
{
    if (kind->role == FILE_MARKDOWN || strcmp(kind->endings[0], "html") == 0)
        return "txt";
    return kind->magic ? kind->endings[0] : strrchr(path, '.') + 1;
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

static json_t *store(viewer_t *viewer, const found_t *found)
{
    static pattern_t unshown = {.source = "(?i)^(heic|tiff?)$"};
    const char *const path = found->at.path;
    g_autoptr(GBytes) bytes =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? file_read(path, SHOWN_FILE_LIMIT, NULL) : NULL;
    if (!bytes || g_bytes_get_size(bytes) == 0 || viewer->failure)
        return NULL;
    const char *const ending = safe_ending(path, found->kind);
    g_autofree char *sum = g_compute_checksum_for_bytes(G_CHECKSUM_SHA1, bytes);
    g_autofree char *stored = g_strconcat(sum, ".", ending, NULL);
    g_autofree char *copy = g_build_filename(viewer->class->files_folder, stored, NULL);
    g_autoptr(GBytes) safe =
        g_ascii_strcasecmp(ending, "svg") == 0 ? inert_svg(bytes) : g_bytes_ref(bytes);
    if (!g_file_test(copy, G_FILE_TEST_EXISTS))
        g_file_set_contents_full(copy, g_bytes_get_data(safe, NULL), (gssize)g_bytes_get_size(safe),
                                 G_FILE_SET_CONTENTS_NONE, 0666, &viewer->failure);
    return json_pack("{s:o, s:s, s:b, s:b}", "name", json_text(found->name), "stored", stored,
                     "is_image",
                     found->kind->role == FILE_IMAGE && !pattern_matches(&unshown, ending),
                     "is_plabs", found->is_plabs);
}

static void attach(viewer_t *viewer, json_t *files, const found_t *found)
{
    if (json_array_size(files) == SHOWN_FILE_COUNT)
        return;
    if (!json_object_get(viewer->stored, found->at.path))
        json_object_set_new_nocheck(viewer->stored, found->at.path, store(viewer, found));
    json_array_append(files, json_object_get(viewer->stored, found->at.path));
}

/* Whether the text has the file's name as a word of its own, or at the end of a path. */
static bool names_file(const char *text, const char *name)
{
    g_autofree char *bare = name_without_copy_number(name);
    EACH (const char, wanted, ARGS(name, bare)) {
        for (const char *at = text; (at = strcasestr(at, wanted)) && *at; at++) {
            if (at == text || !(g_ascii_isalnum(at[-1]) || strchr("_-", at[-1])))
                return true;
        }
    }
    return false;
}

/* Those of the student's own files that the text names; or else such pictures that plab drew. */
static json_t *named_files(viewer_t *viewer, const char *text, const json_t *own)
{
    json_t *const files = json_array();
    EACH (json_t, file, own) {
        if (names_file(text, json_get_text(file, "name")))
            json_array_append(files, file);
    }
    const bool has_own = json_array_size(files) > 0;
    EACH (const found_t, found, viewer->contents->files) {
        if (!has_own && found->kind->role == FILE_IMAGE && names_file(text, found->name))
            attach(viewer, files, found);
    }
    return files;
}

/* Word and OpenDocument files are zips, with their pictures inside. */
static void attach_embedded(viewer_t *viewer, json_t *files)
{
    g_autofree char *folder = scratch_folder(&viewer->class->inbox->scratch, "pictures", NULL);
    allowance_t allowance = {.bytes = DOCUMENT_BYTES_LIMIT, .entries = SUBMISSION_ENTRY_LIMIT};
    if (!folder)
        return;
    unpack(viewer->sheet->at, folder, &allowance, NULL, NULL);
    g_auto(folder_walk_t) walk = folder_walk(folder);
    while (folder_next(&walk)) {
        const found_t found = {{walk.path, walk.relative}, walk.name, .kind = file_kind(walk.path)};
        if (walk.is_file && !strcasestr(walk.name, "thumbnail") && found.kind->role == FILE_IMAGE)
            attach(viewer, files, &found);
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
        if (!found->is_plabs && (is_text || is_document || (role == FILE_IMAGE && with_pictures)))
            attach(viewer, files, found);
    }
    if (with_pictures && viewer->sheet && viewer->sheet->kind->role == FILE_CONVERTIBLE)
        attach_embedded(viewer, files);
    return files;
}

/* One answer */

/* For answers that have no place of their own: the sheet without the lab's words, name and ID. */
static char *own_words(arena_t *arena, const found_t *found)
{
    static pattern_t identity = {.source = "(?i)^\\W*(name|student\\W*id)\\W*:"};
    GString *const text = arena_string(arena);
    EACH (const char, line,
          arena_strv(arena, g_strsplit(found->markdown, "\n", SHOWN_TEXT_BYTES))) {
        g_autofree char *whole_line = g_strconcat("\n", line, "\n", NULL);
        const bool is_labs = !strchr("#|", *line) && strstr(found->sheet->lab->sheet, whole_line);
        if (*line && !is_labs && !pattern_matches(&identity, line))
            g_string_append(text, whole_line + 1);
    }
    return text->str;
}

/*
 * Takes over `files`. The fingerprint is of those, `text` and `more`, each of which may be NULL. It
 * starts with a letter, so that no spreadsheet takes it for a number.
 */
static json_t *view_new(arena_t *arena, const char *text, json_t *files, const char *more)
{
    g_autoptr(GString) shown = g_string_new(text);
    g_string_append_printf(shown, "\n%s", more ? more : "");
    EACH (const json_t, file, files)
        g_string_append(shown, json_get_text(file, "stored"));
    g_autofree char *sum = g_compute_checksum_for_string(G_CHECKSUM_SHA1, shown->str, -1);
    return json_keep(arena, json_pack("{s:o, s:o, s:o}", "text", json_text(text ? text : ""),
                                      "files", files ? files : json_array(), "fingerprint",
                                      json_sprintf("f%.*s", FINGERPRINT_DIGITS, sum)));
}

json_t *page_code_view(arena_t *arena, const char *path)
{
    g_autofree char *sum = path ? file_sha256(path, NULL) : NULL;
    return view_new(arena, NULL, NULL, sum);
}

/* An answer that was not found may be anywhere in what the student wrote or sent. */
static json_t *view_of(viewer_t *viewer, const mark_t *mark, json_t *all_files, const char *prose)
{
    const bool is_graph = mark->cell->answer->is_graph;
    json_t *files = is_graph && mark->typed ? named_files(viewer, mark->typed, all_files) : NULL;
    const bool is_found = is_graph ? json_array_size(files) > 0 : mark->typed != NULL;
    if (!is_found) {
        json_decref(files);
        files = is_graph ? json_incref(all_files) : loose_files(viewer, false);
    }
    const bool shows_sheet = !mark->typed && !(is_graph && json_array_size(files) > 0);
    json_t *const view =
        view_new(viewer->class->arena, mark->typed, files, shows_sheet ? prose : NULL);
    json_object_set(view, "plot", mark->plot);
    json_set_flag(view, "is_found", is_found);
    json_set_flag(view, "shows_sheet", shows_sheet);
    return view;
}

bool page_add_views(const class_t *class, handin_t *handin, const found_t *sheet, GError **error)
{
    static pattern_t table_row = {.source = "(?m)^\\|.*\\n"};
    const lab_t *const lab = class->marking.lab;
    grade_t *const grade = handin->grade;
    g_autoptr(json_t) stored = json_object();
    viewer_t viewer = {class, handin->contents, sheet, stored, NULL};
    const char *const words = sheet ? own_words(handin->contents->arena, sheet) : "";
    g_autofree char *prose = pattern_replace(&table_row, words, "");
    g_autofree char *everything = g_strconcat(words, grade->timings, NULL);
    json_t *const files = loose_files(&viewer, true);
    grade->view = view_new(class->arena, NULL, files, everything);
    grade->own_words = arena_prefix(class->arena, words, MIN(strlen(words), SHOWN_TEXT_BYTES));
    EACH (mark_t, mark, grade->marks) {
        if (sheet && mark->kind == MARK_FOR_PERSON && mark->points > 0)
            mark->view = view_of(&viewer, mark, files, prose);
    }
    EACH (const lab_exercise_t, exercise, lab->exercises) {
        g_autofree char *item = g_strconcat(ITEM_EXERCISE, exercise->name, NULL);
        mark_t *const mark = FIND_BY(grade->marks, mark_t, id, item);
        mark->view = page_code_view(
            class->arena, handin_find_code(class->inbox, handin, lab, exercise->edit, NULL));
    }
    g_autoptr(GError) failure = viewer.failure;
    return !failure || fail_machine(error, "%s; check free space", failure->message);
}

json_t *page_view(arena_t *arena, mark_t *mark)
{
    if (!mark->view)
        mark->view = view_new(arena, mark->typed, NULL, NULL);
    return mark->view;
}

/* The page */

static json_t *row_json(const marks_row_t *row)
{
    json_t *const cells = json_object();
    for (marks_column_t column = 0; column < COLUMN_COUNT; column++)
        json_set_text(cells, marks_headings[column], row->cells[column]);
    return cells;
}

static json_t *question_json(const mark_t *mark)
{
    const lab_answer_t *const answer = mark->cell ? mark->cell->answer : NULL;
    json_t *const deductions = json_array();
    /* The rubric's weight of a question goes for its deductions too. */
    const double weight = answer && answer->points > 0 ? mark->points / answer->points : 1;
    EACH (const lab_deduction_t, deduction, answer ? answer->deductions : NULL)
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
    json_t *const sheets = json_object();
    EACH (const marks_row_t, row, marks->sheet) {
        json_t *const cells = row_json(row);
        json_object_set(cells, "view", row->mark->view);
        if (row->mark == &row->student->total || json_get_flag(row->mark->view, "shows_sheet"))
            json_set_text(sheets, json_get_text(cells, "student"), row->student->grade->own_words);
        json_array_append_new(rows, cells);
        if (!json_object_get(questions, row->cells[COLUMN_ITEM]))
            json_object_set_new(questions, row->cells[COLUMN_ITEM], question_json(row->mark));
    }
    EACH (const marks_row_t, row, marks->rows) {
        if (!row->is_repeated && !marks_row_is_measured(row) && !marks_row_is_blank(row))
            json_array_append_new(rows, row_json(row));
    }
    g_autofree char *file = g_path_get_basename(marks->main ? marks->main->path : "marks.csv");
    g_autoptr(json_t) data = json_pack("{s:o, s:o, s:s, s:o, s:o, s:o, s:o}", "lab",
                                       json_text(class->marking.lab->name), "file", json_text(file),
                                       "folder", PAGE_FILES, "columns", json_texts(marks_headings),
                                       "rows", rows, "questions", questions, "sheets", sheets);
    /* With no "<" in it, nothing can end the <script> that holds it. */
    g_autofree char *dumped = json_dumps(data, JSON_COMPACT);
    g_auto(GStrv) pieces = g_strsplit(dumped, "<", -1);
    return g_strjoinv("\\u003c", pieces);
}

static char *asset(const char *name, GError **error)
{
    g_autofree char *path = home_path(name);
    return text_read(path, ASSET_LIMIT, error);
}

char *page_html(const marks_t *marks, const class_t *class, GError **error)
{
    g_autofree char *frame = asset("configs/marks-page/page.html", error);
    g_autofree char *style = frame ? asset("configs/marks-page/page.css", error) : NULL;
    g_autofree char *script = style ? asset("configs/marks-page/page.js", error) : NULL;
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

    GString *const page = g_string_append(arena_string(class->arena), frame);
    g_string_replace(page, "{{script hash}}", hash, 1);
    g_string_replace(page, "{{style}}", style, 1);
    g_string_replace(page, "{{script}}", script, 1);
    /* Last, since students' text may hold any of the others. */
    g_string_replace(page, "{{data}}", data, 1);
    return page->str;
}
