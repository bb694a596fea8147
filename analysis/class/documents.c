#include "analysis/class/documents.h"

#include <stdio.h>
#include <string.h>

#include "analysis/core/files.h"
#include "analysis/core/json.h"
#include "analysis/core/process.h"
#include "common/text.h"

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

static const file_kind_t *kind_by_magic(const char *path)
{
    char start[8] = "";
    FILE *const file = fopen(path, "rbe");
    if (!file)
        return NULL;
    const size_t size = fread(start, 1, sizeof start - 1, file);
    fclose(file);
    for (size_t i = 0; i < G_N_ELEMENTS(kinds) && size > 0; i++) {
        if (kinds[i].magic && g_str_has_prefix(start, kinds[i].magic))
            return &kinds[i];
    }
    return NULL;
}

char *name_without_copy_number(const char *name)
{
    static pattern_t number = {.source = "(?:-[0-9]{1,3}| ?\\([0-9]{1,3}\\))+(?=\\.[^.]+$)"};
    return pattern_replace(&number, name, "");
}

const file_kind_t *file_kind(const char *path)
{
    const file_kind_t *const proven = kind_by_magic(path);
    if (proven)
        return proven;
    g_autofree char *lower = g_ascii_strdown(path, -1);
    g_autofree char *name = name_without_copy_number(lower);
    for (const char *dot = strchr(name, '.'); dot; dot = strchr(dot + 1, '.')) {
        for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
            if (g_strv_contains(kinds[i].endings, dot + 1))
                return &kinds[i];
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
    if (json_is_string(text))
        g_string_append(markdown, json_string_value(text));
    for (size_t i = 0; i < json_array_size(text); i++) {
        const char *const line = json_string_value(json_array_get(text, i));
        g_string_append(markdown, line ? line : "");
    }
    /* The rule keeps the tables of two cells apart. */
    g_string_append(markdown, "\n\n***\n\n");
}

static char *notebook_markdown(const char *path, GError **error)
{
    g_autofree char *json = text_read(path, DOCUMENT_BYTES_LIMIT, NULL);
    /* A cell's output may hold any character, and any of Python's integers. */
    json_error_t cause;
    g_autoptr(json_t) notebook =
        json_loads(json ? json : "", JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, &cause);
    if (!notebook) {
        set_input_error(error, "line %d is not valid JSON in UTF-8: %s", cause.line, cause.text);
        return NULL;
    }
    const json_t *const cells = json_object_get(notebook, "cells");
    if (!json_is_array(cells)) {
        set_input_error(error, "it has no cells; save it again with a current Jupyter");
        return NULL;
    }
    GString *const markdown = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(cells); i++) {
        const json_t *const cell = json_array_get(cells, i);
        if (strcmp(json_get_text(cell, "cell_type"), "code") != 0)
            append_text(markdown, json_object_get(cell, "source"));
        const json_t *const outputs = json_object_get(cell, "outputs");
        for (size_t j = 0; j < json_array_size(outputs); j++) {
            const json_t *const data = json_object_get(json_array_get(outputs, j), "data");
            append_text(markdown, json_object_get(data, "text/markdown"));
        }
    }
    return g_string_free(markdown, false);
}

static char *convert(const char *path, const char *format, GError **error)
{
    if (!process_require("pandoc", NULL)) {
        g_set_error(error, PLAB_ERROR, PLAB_ERROR_UNAVAILABLE,
                    "reading it needs pandoc 2.15 or later, which is not installed; `make setup "
                    "GOALS=grading` fetches it");
        return NULL;
    }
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
        return text_from_bytes(result.out, strlen(result.out), error);

    g_autofree char *cause = g_utf8_make_valid(result.err, (gssize)strcspn(result.err, "\n"));
    if (result.exit_status == PANDOC_BAD_OPTION)
        g_set_error(error, PLAB_ERROR, PLAB_ERROR_UNAVAILABLE,
                    "reading it needs pandoc 2.15 or later, for its sandbox, and this is older");
    else if (result.timed_out)
        set_input_error(error, "pandoc was stopped after %d s", PANDOC_SECONDS_LIMIT);
    else
        set_input_error(error, "pandoc could not read it (%s)", cause);
    return NULL;
}

/*
 * pandoc 2.17 drops a table's heading rows, and the cells under a merged one, without a word. So it
 * gets a copy of the text and styles in which they are ordinary rows and cells.
 */
static char *convert_odt(const char *path, GError **error)
{
    static pattern_t heading_rows = {.source = "</?table:table-header-rows>"};
    static pattern_t covered = {.source = "table:covered-table-cell"};
    g_auto(scratch_t) scratch = {0};
    g_autoptr(arena_t) arena = arena_new();
    const char *const folder = arena_take(arena, scratch_folder(&scratch, "odt", error));
    allowance_t allowance = {.bytes = DOCUMENT_BYTES_LIMIT, .entries = ODT_ENTRY_LIMIT};
    if (!folder || !unpack((shown_path_t){path, "it"}, folder, &allowance, NULL, error))
        return NULL;
    zip_entry_t parts[] = {{.name = "content.xml"}, {.name = "styles.xml"}};
    for (zip_entry_t *part = parts; part < parts + G_N_ELEMENTS(parts); part++) {
        g_autofree char *xml =
            text_read(arena_format(arena, "%s/%s", folder, part->name), ODT_XML_LIMIT, NULL);
        if (!xml) {
            set_input_error(error, "it is damaged, or its text is over the limit of %zu MiB",
                            ODT_XML_LIMIT / MIB);
            return NULL;
        }
        g_autofree char *rows = pattern_replace(&heading_rows, xml, "");
        part->bytes = arena_take(arena, pattern_replace(&covered, rows, "table:table-cell"));
        part->size = strlen(part->bytes);
    }
    g_autoptr(GBytes) zip = zip_of(parts, G_N_ELEMENTS(parts));
    const char *const copy = arena_format(arena, "%s.zip", folder);
    return file_write(copy, g_bytes_get_data(zip, NULL), g_bytes_get_size(zip), error)
               ? convert(copy, "odt", error)
               : NULL;
}

char *document_markdown(const char *path, const file_kind_t *kind, GError **error)
{
    const char *const format = kind->endings[0];
    if (strcmp(format, "ipynb") == 0)
        return notebook_markdown(path, error);
    return strcmp(format, "odt") == 0 ? convert_odt(path, error) : convert(path, format, error);
}

/* Writing a page of our own */

enum {
    PDF_COLUMNS = 90, /* of Courier at 9 points, on A4 or Letter */
    PDF_ROWS = 56,
};

/* Latin text in lines that fit, as the operators that show them. NULL if Courier lacks a letter. */
static GPtrArray *pdf_lines(const char *text)
{
    g_autofree char *latin = g_convert(text, -1, "WINDOWS-1252", "UTF-8", NULL, NULL, NULL);
    GPtrArray *const lines = latin ? g_ptr_array_new_with_free_func(g_free) : NULL;
    for (const char *at = latin; at && *at;) {
        size_t length = strcspn(at, "\n");
        if (length > PDF_COLUMNS) {
            const char *const space = memrchr(at, ' ', PDF_COLUMNS);
            length = space ? (size_t)(space - at) : PDF_COLUMNS;
        }
        GString *const line = g_string_new("<");
        for (const char *const end = at + length; at < end; at++)
            g_string_append_printf(line, "%02X", (unsigned char)*at);
        g_ptr_array_add(lines, g_string_free(g_string_append(line, "> '\n"), false));
        if (*at == ' ' || *at == '\n')
            at++;
    }
    return lines;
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

/* pandoc would need TeX for this. */
static GBytes *pdf_from_markdown(const char *markdown)
{
    /* Our pages have only headings, bold text and escaped punctuation. */
    g_autoptr(GRegex) markup = g_regex_new("^#+ |\\*\\*|\\\\(.)", G_REGEX_MULTILINE, 0, NULL);
    g_autofree char *text = g_regex_replace(markup, markdown, -1, 0, "\\1", 0, NULL);
    g_autoptr(GPtrArray) lines = pdf_lines(text);
    if (!lines)
        return NULL;
    g_autoptr(GPtrArray) objects = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) pages = g_string_new(NULL);
    g_ptr_array_add(objects, NULL); /* object 1, the list of pages, is known last */
    for (guint first = 0; first < lines->len; first += PDF_ROWS) {
        g_autoptr(GString) shown = g_string_new("BT /F 9 Tf 12 TL 54 744 Td\n");
        for (guint i = first; i < MIN(first + PDF_ROWS, lines->len); i++)
            g_string_append(shown, lines->pdata[i]);
        g_string_append(shown, "ET");
        g_ptr_array_add(objects, g_strdup_printf("<< /Length %zu >>\nstream\n%s\nendstream",
                                                 shown->len, shown->str));
        g_ptr_array_add(objects, g_strdup_printf("<< /Type /Page /Parent 1 0 R /Contents %u 0 R >>",
                                                 objects->len));
        g_string_append_printf(pages, "%u 0 R ", objects->len);
    }
    objects->pdata[0] = g_strdup_printf(
        "<< /Type /Pages /Kids [%s] /Count %u /MediaBox [0 0 595 792] /Resources << /Font << /F << "
        "/Type /Font /Subtype /Type1 /BaseFont /Courier /Encoding /WinAnsiEncoding >> >> >> >>",
        pages->str, objects->len / 2);
    g_ptr_array_add(objects, g_strdup("<< /Type /Catalog /Pages 1 0 R >>"));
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

GBytes *document_from_markdown(const char *markdown, const char *ending)
{
    static pattern_t plain = {.source = "^(md|markdown|mdown|rmd|qmd|txt|text|tex|c|cc|cpp|h)$"};
    static pattern_t pandocs = {.source = "^(docx|odt|rtf|html|ipynb)$"};
    if (pattern_matches(&plain, ending))
        return g_bytes_new(markdown, strlen(markdown));
    if (pattern_matches(&pandocs, ending))
        return through_pandoc(markdown, ending);
    if (strcmp(ending, "pdf") == 0)
        return pdf_from_markdown(markdown);
    const zip_entry_t page = {"feedback.md", markdown, strlen(markdown), false};
    return strcmp(ending, "zip") == 0 ? zip_of(&page, 1) : NULL;
}
