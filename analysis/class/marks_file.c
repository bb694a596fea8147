/* The files in which people give points and comments, as spreadsheets save them. */
#include "analysis/class/class.h"
#include "analysis/core/writer.h"
#include "analysis/exercise/race.h"
#include "analysis/formats/cells.h"
#include "analysis/report/writers.h"

#define NOTE_MEASURED "measured" /* in the rows that `plab race` writes */
#define MARKS_BYTES_LIMIT (64 * MIB)
enum { HEADER_LINE_LIMIT = 20 };

const char *const marks_headings[COLUMN_COUNT + 1] = {
    "student", "name",    "item",   "question",   "note",        "max_points",
    "points",  "comment", "answer", "submission", "fingerprint",
};

/* COLUMN_COUNT for somebody's own column. "Comments" will do for "comment". */
static marks_column_t column_of(const char *cell)
{
    marks_column_t column = 0;
    for (; column < COLUMN_COUNT; column++) {
        const size_t length = strlen(marks_headings[column]);
        if (g_ascii_strncasecmp(cell, marks_headings[column], length) == 0 &&
            (!cell[length] || g_ascii_strcasecmp(cell + length, "s") == 0))
            break;
    }
    return column;
}

static size_t count_column(const cell_row_t *row, marks_column_t column)
{
    size_t count = 0;
    EACH (const char, cell, row->cells)
        count += column_of(cell) == column;
    return count;
}

static bool is_header(const cell_row_t *row)
{
    return count_column(row, COLUMN_STUDENT) && count_column(row, COLUMN_ITEM) &&
           count_column(row, COLUMN_POINTS);
}

static bool fail_one_column(size_t line, GError **error)
{
    return fail_input(
        error,
        "line %zu is cut up in two ways, as when a spreadsheet opens the file as one column; "
        "import the file with a comma as its separator, and save it again",
        line);
}

static bool read_header(const cell_row_t *row, marks_file_t *file, GError **error)
{
    EACH (const char, decisive, ARGS("student", "item", "points", "comment")) {
        if (count_column(row, column_of(decisive)) > 1)
            return fail_input(error, "line %zu has two columns \"%s\"; rename one", row->line,
                              decisive);
    }
    if (file->separator == ',' && strpbrk(row->cells[row->count - 1], ";\t"))
        return fail_one_column(row->line, error);
    EACH (const char, cell, row->cells)
        APPEND(file->columns, marks_column_t, column_of(cell));
    return true;
}

/* Gives the header's line, or 0. */
static size_t find_header(const char *text, marks_file_t *file, GError **error)
{
    for (const char *separator = ",;\t|"; *separator; separator++) {
        g_autoptr(arena_t) arena = arena_new();
        file->separator = *separator;
        EACH (const cell_row_t, row, cells_split(arena, text, *separator, HEADER_LINE_LIMIT)) {
            if (is_header(row))
                return read_header(row, file, error) ? row->line : 0;
        }
    }
    set_input_error(error, "it has no header with student, item and points; name a file that is "
                           "not there yet, and plab writes one to fill in");
    return 0;
}

/* Without the ' that keeps text from being a spreadsheet's formula. */
static const char *unguarded(arena_t *arena, const char *cell)
{
    static pattern_t guard = {.source = "(?<=^|[,;|\\t\\n \"])'(?=[=+@-])"};
    return strchr(cell, '\'') ? arena_replace(arena, &guard, cell, "") : arena_text(arena, cell);
}

static bool read_row(arena_t *arena, const cell_row_t *cells, size_t line, marks_file_t *file,
                     GError **error)
{
    if (cells->count > file->columns->len)
        return fail_input(error,
                          "line %zu has %zu cells but the header has %u; put quotes around a "
                          "comment or number that holds the separator",
                          line, cells->count, file->columns->len);
    marks_row_t row = {.file = file, .line = line, .points = NAN};
    for (marks_column_t column = 0; column < COLUMN_COUNT; column++)
        row.cells[column] = "";
    EACH (const marks_column_t, column, file->columns) {
        if (*column < COLUMN_COUNT)
            row.cells[*column] = unguarded(arena, cell_at(cells, column_index));
    }
    const char *const points = row.cells[COLUMN_POINTS];
    if (column_of(points) == COLUMN_POINTS)
        return true;
    if (*points && !number_parse_typed(points, &row.points)) {
        g_autofree char *plain = g_strstrip(text_unpaste(points));
        if (*plain && !number_parse_typed(plain, &row.points))
            return fail_input(error,
                              "line %zu: the points \"%.40s\" are not one number, such as 2.5",
                              line, points);
    }
    g_array_append_val(file->rows, row);
    return true;
}

/* A spreadsheet that expects semicolons takes each line for one cell, and saves it in quotes. */
static bool read_line(arena_t *arena, const cell_row_t *row, marks_file_t *file, GError **error)
{
    if (row->count != 1 || !strpbrk(row->cells[0], ",;\t"))
        return read_row(arena, row, row->line, file, error);
    g_autoptr(arena_t) scratch = arena_new();
    const GArray *const inner = cells_split(scratch, row->cells[0], file->separator, SIZE_MAX);
    const cell_row_t *const cells = inner->len == 1 ? ITEM_AT(inner, 0) : NULL;
    if (!cells || cells->count != file->columns->len)
        return fail_one_column(row->line, error);
    return read_row(arena, cells, row->line, file, error);
}

bool marks_parse(arena_t *arena, const char *text, marks_file_t *file, GError **error)
{
    file->columns = arena_array(arena, sizeof(marks_column_t));
    file->rows = arena_array(arena, sizeof(marks_row_t));
    const size_t header_line = find_header(text, file, error);
    if (header_line == 0)
        return false;
    g_autoptr(arena_t) scratch = arena_new();
    const GArray *const rows = cells_read(scratch, text, file->separator, error);
    EACH (const cell_row_t, row, rows) {
        if (row->line > header_line && !read_line(arena, row, file, error))
            return false;
    }
    return rows != NULL;
}

static const char *header_text(arena_t *arena)
{
    return arena_take(arena, g_strjoinv(",", (char **)marks_headings));
}

static bool read_file(arena_t *arena, marks_file_t *file, GError **error)
{
    file->is_new = !g_file_test(file->path, G_FILE_TEST_EXISTS);
    if (file->is_new)
        return file_check_target(file->path, error) &&
               marks_parse(arena, header_text(arena), file, error);
    g_autoptr(GBytes) bytes = file_read(file->path, MARKS_BYTES_LIMIT, error);
    if (!bytes)
        return false;
    g_autofree char *text =
        text_from_bytes(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), NULL);
    if (!text)
        return fail_input(error, "%s is not UTF-8 text; in Excel, save it as \"CSV UTF-8\"",
                          file->path);
    return marks_parse(arena, text, file, error) || fail_at(error, "%s: ", file->path);
}

static bool is_for_code(const marks_file_t *file)
{
    EACH (const marks_row_t, row, file->rows) {
        if (!g_str_has_prefix(row->cells[COLUMN_ITEM], ITEM_EXERCISE))
            return false;
    }
    return file->rows->len > 0;
}

bool marks_row_is_blank(const marks_row_t *row)
{
    return isnan(row->points) && !*row->cells[COLUMN_COMMENT];
}

bool marks_row_is_measured(const marks_row_t *row)
{
    return row->file->is_for_code && strcmp(row->cells[COLUMN_NOTE], NOTE_MEASURED) == 0;
}

static bool add_file(marks_t *marks, const char *path, GError **error)
{
    marks_file_t *const file = ARENA_MAKE(marks->arena, marks_file_t, .path = path);
    if (!read_file(marks->arena, file, error))
        return false;
    marks->file_count++;
    EACH (marks_row_t, row, file->rows)
        g_ptr_array_add(marks->rows, row);
    if (file->is_new && marks->main && marks->main->is_new)
        return fail_input(error, "neither %s nor %s is there; only one marks file can be new",
                          marks->main->path, path);
    /* `plab race` writes its file again, so rows that were added to it would be lost. */
    file->is_for_code = is_for_code(file);
    const bool can_grow =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) && access(path, W_OK) == 0 && !file->is_for_code;
    if (file->is_new || (!marks->main && can_grow))
        marks->main = file;
    return true;
}

marks_t *marks_read(arena_t *arena, const char *const *paths, GError **error)
{
    marks_t *const marks = ARENA_MAKE(arena, marks_t, arena, .rows = arena_pointers(arena),
                                      .sheet = arena_array(arena, sizeof(marks_row_t)),
                                      .missing = arena_array(arena, sizeof(marks_row_t)));
    EACH (const char, path, paths) {
        if (!add_file(marks, path, error))
            return NULL;
    }
    marks->folder = arena_dirname(arena, marks->main ? marks->main->path : paths[0]);
    const char *const seen = arena_take(arena, path_inside(marks->folder, MARKS_FIRST_SEEN, NULL));
    marks->first_seen = json_keep(arena, seen ? json_read(seen, MARKS_BYTES_LIMIT, NULL) : NULL);
    if (!json_is_object(marks->first_seen))
        marks->first_seen = json_keep(arena, json_object());
    if (g_str_has_prefix(marks->folder, "/dev") || access(marks->folder, W_OK) != 0)
        marks->folder = NULL;
    return marks;
}

/* Not through the writer, since the file is a person's. Every byte that it has stays. */
static bool append_lines(const char *path, const char *lines, GError **error)
{
    FILE *const file = fopen(path, "a+be");
    const bool ends_in_line =
        file && fseek(file, -1, SEEK_END) == 0 && !strchr("\r\n", fgetc(file));
    const bool is_written = file && fseek(file, 0, SEEK_END) == 0 &&
                            fprintf(file, "%s%s", ends_in_line ? "\r\n" : "", lines) >= 0;
    return ((file && fclose(file) == 0) && is_written) ||
           fail_machine(error, "cannot add to %s: %s", path, g_strerror(errno));
}

bool marks_save(const marks_t *marks, GError **error)
{
    const marks_file_t *const file = marks->main;
    if (marks->folder && json_object_size(marks->first_seen) > 0 &&
        !json_save(marks->first_seen, arena_path(marks->arena, marks->folder, MARKS_FIRST_SEEN),
                   error))
        return false;
    if (!file || (!file->is_new && (marks->is_partial || marks->missing->len == 0)))
        return true;
    /* Without the byte-order mark, Excel reads and saves the file in the system's old encoding. */
    g_autoptr(GString) csv = g_string_new(NULL);
    if (file->is_new)
        g_string_printf(csv, "\uFEFF%s\r\n", header_text(marks->arena));
    EACH (const marks_row_t, row, marks->missing) {
        EACH (const marks_column_t, column, file->columns)
            gradebook_field(csv, *column < COLUMN_COUNT ? row->cells[*column] : NULL,
                            file->separator);
        gradebook_end_row(csv);
    }
    if (file->is_new)
        g_message("%s is new: fill in its points and comments, or use " PAGE_NAME
                  " beside it, and run this command again",
                  file->path);
    else
        g_message("%s has %u new row%s to fill in, at its end", file->path, marks->missing->len,
                  plural(marks->missing->len));
    return file->is_new ? file_write(file->path, csv->str, csv->len, error)
                        : append_lines(file->path, csv->str, error);
}

bool marks_save_race(const table_t *ranking, const GArray *files, const char *path, GError **error)
{
    g_autoptr(arena_t) arena = arena_new();
    g_autoptr(GString) csv = g_string_new("\uFEFFstudent,item,points,comment,note,fingerprint\r\n");
    for (size_t row = 0; row < table_rows(ranking); row++) {
        const char *const student = table_text(ranking, row, "student");
        const char *const exercise = table_text(ranking, row, "exercise");
        const json_t *view = NULL;
        EACH (const race_file_t, file, files) {
            if (g_strcmp0(file->student, student) == 0 &&
                g_str_equal(file->exercise->name, exercise))
                view = page_code_view(arena, file->path);
        }
        csv_append_text(csv, student);
        g_string_append_printf(csv, "," ITEM_EXERCISE "%s,%s,", exercise,
                               EXACT(table_number(ranking, row, "points")));
        csv_append_text(csv, table_text(ranking, row, "comment"));
        g_string_append_printf(csv, "," NOTE_MEASURED ",%s\r\n",
                               json_get_text(view, "fingerprint"));
    }
    return writer_save(path, csv->str, csv->len, error);
}
