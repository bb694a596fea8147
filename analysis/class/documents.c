#include "analysis/class/documents.h"

#include "analysis/core/process.h"

#define ODT_XML_LIMIT (64 * MIB)
enum {
    ODT_ENTRY_LIMIT = 20000,
    PANDOC_SECONDS_LIMIT = 60,
    PANDOC_HEAP_MIB_LIMIT = 1024,
    PANDOC_BAD_OPTION = 6, /* its exit status */
};

/* What a file is */

static const file_kind_t other = {FILE_OTHER, "a file", NULL, {NULL}};

static const file_kind_t kinds[] = {
    {FILE_MARKDOWN, "Markdown", NULL, {"md", "markdown", "mdown", "rmd", "qmd"}},
    {FILE_TEXT, "text", NULL, {"txt", "text"}},
    {FILE_CONVERTIBLE, "a notebook", NULL, {"ipynb"}},
    {FILE_CONVERTIBLE, "a Word file", NULL, {"docx"}},
    {FILE_CONVERTIBLE, "an OpenDocument text", NULL, {"odt"}},
    {FILE_CONVERTIBLE, "a web page", NULL, {"html", "htm"}},
    {FILE_ARCHIVE, "an archive", NULL, {"zip", "7z", "tar", "tgz", "tar.gz", "tar.bz2", "tar.xz"}},
    {FILE_FOR_PERSON, "a PDF", "%PDF-", {"pdf"}},
    {FILE_FOR_PERSON, "an old Word file", NULL, {"doc"}},
    {FILE_FOR_PERSON, "rich text", "{\\rtf", {"rtf"}},
    {FILE_FOR_PERSON, "a Pages document", NULL, {"pages"}},
    {FILE_FOR_PERSON, "a LaTeX source", NULL, {"tex"}},
    {FILE_FOR_PERSON, "a link to a Google document", NULL, {"gdoc"}},
    {FILE_FOR_PERSON, "a spreadsheet", NULL, {"xlsx", "xls", "ods", "numbers"}},
    {FILE_FOR_PERSON, "a set of slides", NULL, {"pptx", "ppt", "odp"}},
    {FILE_FOR_PERSON, "a RAR archive", "Rar!\x1A", {"rar"}},
    {FILE_IMAGE, "an image", "\x89PNG", {"png"}},
    {FILE_IMAGE, "an image", "\xFF\xD8\xFF", {"jpg", "jpeg"}},
    {FILE_IMAGE, "an image", NULL, {"gif", "heic", "webp", "bmp", "tif", "tiff", "svg"}},
};

char *name_without_copy_number(const char *name)
{
    static pattern_t number = {.source = "(?:-[0-9]{1,3}| ?\\([0-9]{1,3}\\))+(?=\\.[^.]+$)"};
    return pattern_replace(&number, name, "");
}

const file_kind_t *file_kind(const char *path)
{
    char start[8] = "";
    g_autoptr(FILE) file = file_open(path, NULL);
    if (file)
        start[fread(start, 1, sizeof start - 1, file)] = '\0';
    EACH (const file_kind_t, kind, ROWS(kinds)) {
        if (kind->magic && g_str_has_prefix(start, kind->magic))
            return kind;
    }
    g_autofree char *lower = g_ascii_strdown(path, -1);
    g_autofree char *name = name_without_copy_number(lower);
    for (const char *dot = strchr(name, '.'); dot; dot = strchr(dot + 1, '.')) {
        EACH (const file_kind_t, kind, ROWS(kinds)) {
            if (g_strv_contains(kind->endings, dot + 1))
                return kind;
        }
    }
    return &other;
}

/* Reading */

/* A notebook stores a text as one string, or as a list of its lines. */
static void append_text(GString *markdown, const json_t *text)
{
    if (!text)
        return;
    g_string_append(markdown, json_as_text(text));
    EACH (const json_t, line, text)
        g_string_append(markdown, json_as_text(line));
    /* The rule keeps the tables of two cells apart. */
    g_string_append(markdown, "\n\n***\n\n");
}

static char *notebook_markdown(arena_t *arena, const char *path, GError **error)
{
    g_autofree char *json = text_read(path, DOCUMENT_BYTES_LIMIT, NULL);
    /* A cell's output may hold any character, and any of Python's integers. */
    json_error_t cause;
    g_autoptr(json_t) notebook =
        json_loads(json ? json : "", JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, &cause);
    if (!notebook)
        return null_input(error, "line %d is not valid JSON in UTF-8: %s", cause.line, cause.text);
    if (!json_is_array(json_at(notebook, "cells")))
        return null_input(error, "it has no cells; save it again with a current Jupyter");
    GString *const markdown = arena_string(arena);
    EACH (const json_t, cell, json_at(notebook, "cells")) {
        if (strcmp(json_get_text(cell, "cell_type"), "code") != 0)
            append_text(markdown, json_at(cell, "source"));
        EACH (const json_t, output, json_at(cell, "outputs"))
            append_text(markdown, json_at(output, "data", "text/markdown"));
    }
    return markdown->str;
}

static char *convert(arena_t *arena, const char *path, const char *format, GError **error)
{
    if (!process_require("pandoc", NULL))
        return null_unavailable(
            error, "reading it needs pandoc 2.15 or later, which is not installed; `make setup "
                   "GOALS=grading` fetches it");
    g_autofree char *filter = home_path("configs/plain-tables.lua");
    g_autofree char *heap = g_strdup_printf("-M%dm", PANDOC_HEAP_MIB_LIMIT);
    const process_t process = {
        .argv = ARGS("pandoc", "+RTS", heap, "-RTS", "--sandbox", "--from", format, "--to",
                     "gfm-raw_html+tex_math_dollars", "--wrap=none", "--lua-filter", filter),
        .input = path,
        .timeout_s = PANDOC_SECONDS_LIMIT,
        .may_fail = true,
    };
    g_auto(process_result_t) result = {0};
    if (!process_run(&process, &result, error))
        return NULL;
    if (result.exit_status == 0)
        return arena_take(arena, text_from_bytes(result.out, strlen(result.out), error));
    if (result.exit_status == PANDOC_BAD_OPTION)
        return null_unavailable(
            error, "reading it needs pandoc 2.15 or later, for its sandbox, and this is older");
    if (result.timed_out)
        return null_input(error, "pandoc was stopped after %d s", PANDOC_SECONDS_LIMIT);
    g_autofree char *cause = g_utf8_make_valid(result.err, (gssize)strcspn(result.err, "\n"));
    return null_input(error, "pandoc could not read it (%s)", cause);
}

/*
 * pandoc 2.17 drops a table's heading rows, and the cells under a merged one, without a word. So it
 * gets a copy of the text and styles in which they are ordinary rows and cells.
 */
static char *convert_odt(arena_t *arena, const char *path, GError **error)
{
    static pattern_t heading_rows = {.source = "</?table:table-header-rows>"};
    static pattern_t covered = {.source = "table:covered-table-cell"};
    g_auto(scratch_t) scratch = {0};
    const char *const folder = arena_take(arena, scratch_folder(&scratch, "odt", error));
    allowance_t allowance = {.bytes = DOCUMENT_BYTES_LIMIT, .entries = ODT_ENTRY_LIMIT};
    if (!folder || !unpack((shown_path_t){path, "it"}, folder, &allowance, NULL, error))
        return NULL;
    zip_entry_t parts[] = {{.name = "content.xml"}, {.name = "styles.xml"}};
    EACH (zip_entry_t, part, ROWS(parts)) {
        g_autofree char *xml =
            text_read(arena_path(arena, folder, part->name), ODT_XML_LIMIT, NULL);
        if (!xml)
            return null_input(error, "it is damaged, or its text is over the limit of %zu MiB",
                              ODT_XML_LIMIT / MIB);
        g_autofree char *rows = pattern_replace(&heading_rows, xml, "");
        part->bytes = arena_replace(arena, &covered, rows, "table:table-cell");
        part->size = strlen(part->bytes);
    }
    GBytes *const zip = zip_of(arena, parts, G_N_ELEMENTS(parts));
    const char *const copy = arena_format(arena, "%s.zip", folder);
    if (!file_write(copy, g_bytes_get_data(zip, NULL), g_bytes_get_size(zip), error))
        return NULL;
    return convert(arena, copy, "odt", error);
}

char *document_markdown(arena_t *arena, const char *path, const file_kind_t *kind, GError **error)
{
    const char *const format = kind->endings[0];
    if (strcmp(format, "ipynb") == 0)
        return notebook_markdown(arena, path, error);
    return strcmp(format, "odt") == 0 ? convert_odt(arena, path, error)
                                      : convert(arena, path, format, error);
}

/* Writing a page of our own */

enum {
    PDF_COLUMNS = 90, /* of Courier at 9 points, on A4 or Letter */
    PDF_ROWS = 56,
};

/* The operators that show as much of the text as fits a page, and moves *text past that. */
static const char *pdf_page(arena_t *arena, const char **text)
{
    GString *const shown = g_string_append(arena_string(arena), "BT /F 9 Tf 12 TL 54 744 Td\n");
    const char *at = *text;
    for (int row = 0; row < PDF_ROWS && *at; row++) {
        size_t length = strcspn(at, "\n");
        if (length > PDF_COLUMNS) {
            const char *const space = memrchr(at, ' ', PDF_COLUMNS);
            length = space ? (size_t)(space - at) : PDF_COLUMNS;
        }
        g_string_append_c(shown, '<');
        for (const char *const end = at + length; at < end; at++)
            g_string_append_printf(shown, "%02X", (unsigned char)*at);
        g_string_append(shown, "> '\n");
        if (*at == ' ' || *at == '\n')
            at++;
    }
    *text = at;
    return g_string_append(shown, "ET")->str;
}

/* Objects are numbered from 1, and the index says where in the file each starts. */
static GString *pdf_of_objects(const GPtrArray *objects)
{
    GString *const pdf = g_string_new("%PDF-1.4\n");
    g_autoptr(GString) index = g_string_new("0000000000 65535 f \n");
    EACH (const char, object, objects) {
        g_string_append_printf(index, "%010zu 00000 n \n", pdf->len);
        g_string_append_printf(pdf, "%u 0 obj\n%s\nendobj\n", object_index + 1, object);
    }
    g_string_append_printf(
        pdf, "xref\n0 %u\n%strailer\n<< /Size %u /Root %u 0 R >>\nstartxref\n%zu\n%%%%EOF\n",
        objects->len + 1, index->str, objects->len + 1, objects->len, pdf->len);
    return pdf;
}

/* pandoc would need TeX for this. NULL if Courier lacks a letter. */
static GBytes *pdf_from_markdown(arena_t *arena, const char *markdown)
{
    /* Our pages have only headings, bold text and escaped punctuation. */
    g_autoptr(GRegex) markup = g_regex_new("^#+ |\\*\\*|\\\\(.)", G_REGEX_MULTILINE, 0, NULL);
    g_autofree char *text = g_regex_replace(markup, markdown, -1, 0, "\\1", 0, NULL);
    g_autofree char *latin = g_convert(text, -1, "WINDOWS-1252", "UTF-8", NULL, NULL, NULL);
    if (!latin)
        return NULL;
    GPtrArray *const objects = arena_pointers(arena);
    GString *const pages = arena_string(arena);
    g_ptr_array_add(objects, NULL); /* object 1, the list of pages, is known last */
    for (const char *rest = latin; *rest;) {
        const char *const shown = pdf_page(arena, &rest);
        g_ptr_array_add(objects, arena_format(arena, "<< /Length %zu >>\nstream\n%s\nendstream",
                                              strlen(shown), shown));
        g_ptr_array_add(
            objects,
            arena_format(arena, "<< /Type /Page /Parent 1 0 R /Contents %u 0 R >>", objects->len));
        g_string_append_printf(pages, "%u 0 R ", objects->len);
    }
    objects->pdata[0] = arena_format(
        arena,
        "<< /Type /Pages /Kids [%s] /Count %u /MediaBox [0 0 595 792] /Resources << /Font << /F << "
        "/Type /Font /Subtype /Type1 /BaseFont /Courier /Encoding /WinAnsiEncoding >> >> >> >>",
        pages->str, objects->len / 2);
    g_ptr_array_add(objects, arena_text(arena, "<< /Type /Catalog /Pages 1 0 R >>"));
    return g_string_free_to_bytes(pdf_of_objects(objects));
}

/* Our own text names no file or address, so pandoc needs no sandbox for it. */
static GBytes *through_pandoc(const char *markdown, const char *format)
{
    g_auto(scratch_t) scratch = {0};
    if (!scratch_open(&scratch, NULL) ||
        !folder_put(scratch.path, "in", markdown, strlen(markdown), NULL))
        return NULL;
    const process_t process = {
        .argv = ARGS("pandoc", "--from=commonmark", "--to", format, "--standalone",
                     "--metadata=pagetitle:Feedback", "--output=out", "in"),
        .cwd = scratch.path,
        .timeout_s = PANDOC_SECONDS_LIMIT,
    };
    g_autofree char *out = g_build_filename(scratch.path, "out", NULL);
    return process_run(&process, NULL, NULL) ? file_read(out, DOCUMENT_BYTES_LIMIT, NULL) : NULL;
}

GBytes *document_from_markdown(arena_t *arena, const char *markdown, const char *ending)
{
    static pattern_t plain = {.source = "^(md|markdown|mdown|rmd|qmd|txt|text|tex|c|cc|cpp|h)$"};
    if (pattern_matches(&plain, ending))
        return arena_bytes(arena, g_bytes_new(markdown, strlen(markdown)));
    if (IS_ONE_OF(ending, "docx", "odt", "rtf", "html", "ipynb"))
        return arena_bytes(arena, through_pandoc(markdown, ending));
    if (strcmp(ending, "pdf") == 0)
        return arena_bytes(arena, pdf_from_markdown(arena, markdown));
    const zip_entry_t page = {"feedback.md", markdown, strlen(markdown), false};
    return strcmp(ending, "zip") == 0 ? zip_of(arena, &page, 1) : NULL;
}
