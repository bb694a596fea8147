#include "analysis/class/documents.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "analysis/core/files.h"
#include "analysis/core/json.h"
#include "analysis/core/pattern.h"
#include "analysis/core/process.h"

#define ODT_XML_LIMIT (64 * MIB)
enum {
    PANDOC_SECONDS_LIMIT = 60,
    PANDOC_HEAP_MIB_LIMIT = 1024,
    PANDOC_BAD_OPTION = 6, /* its exit status */
};

/* What a file is */

static const file_kind_t other = {.role = FILE_OTHER, .noun = "a file"};

static const file_kind_t kinds[] = {
    {.role = FILE_MARKDOWN, .noun = "Markdown", .suffixes = " md markdown mdown rmd qmd "},
    {.role = FILE_TEXT, .noun = "text", .suffixes = " txt text "},
    {.role = FILE_CONVERTIBLE, .noun = "a notebook", .suffixes = " ipynb ", .format = "ipynb"},
    {.role = FILE_CONVERTIBLE, .noun = "a Word file", .suffixes = " docx ", .format = "docx"},
    {.role = FILE_CONVERTIBLE,
     .noun = "an OpenDocument text",
     .suffixes = " odt ",
     .format = "odt"},
    {.role = FILE_CONVERTIBLE, .noun = "a web page", .suffixes = " html htm ", .format = "html"},
    {.role = FILE_ARCHIVE,
     .noun = "an archive",
     .suffixes = " zip 7z tar tgz tar.gz tar.bz2 tar.xz "},
    {.role = FILE_FOR_PERSON,
     .noun = "a PDF",
     .suffixes = " pdf ",
     .magic = "%PDF-",
     .ending = ".pdf"},
    {.role = FILE_FOR_PERSON, .noun = "an old Word file", .suffixes = " doc "},
    {.role = FILE_FOR_PERSON, .noun = "rich text", .suffixes = " rtf ", .magic = "{\\rtf"},
    {.role = FILE_FOR_PERSON, .noun = "a Pages document", .suffixes = " pages "},
    {.role = FILE_FOR_PERSON, .noun = "a LaTeX source", .suffixes = " tex "},
    {.role = FILE_FOR_PERSON, .noun = "a link to a Google document", .suffixes = " gdoc "},
    {.role = FILE_FOR_PERSON, .noun = "a spreadsheet", .suffixes = " xlsx xls ods numbers "},
    {.role = FILE_FOR_PERSON, .noun = "a set of slides", .suffixes = " pptx ppt odp "},
    {.role = FILE_FOR_PERSON, .noun = "a RAR archive", .suffixes = " rar ", .magic = "Rar!\x1A"},
    {.role = FILE_IMAGE,
     .noun = "an image",
     .suffixes = " png ",
     .magic = "\x89PNG",
     .ending = ".png"},
    {.role = FILE_IMAGE,
     .noun = "an image",
     .suffixes = " jpg jpeg ",
     .magic = "\xFF\xD8\xFF",
     .ending = ".jpg"},
    {.role = FILE_IMAGE, .noun = "an image", .suffixes = " gif heic webp bmp tif tiff svg "},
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
    g_autofree char *base = g_path_get_basename(path);
    g_autofree char *name = name_without_copy_number(base);
    for (const char *dot = strchr(name, '.'); dot; dot = strchr(dot + 1, '.')) {
        g_autofree char *lower = g_ascii_strdown(dot + 1, -1);
        g_autofree char *suffix = g_strconcat(" ", lower, " ", NULL);
        for (size_t i = 0; i < G_N_ELEMENTS(kinds) && !strchr(lower, ' '); i++) {
            if (strstr(kinds[i].suffixes, suffix))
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

char *notebook_markdown(const char *json, GError **error)
{
    /* A cell's output may hold any character, and any of Python's integers. */
    json_error_t cause;
    g_autoptr(json_t) notebook = json_loads(json, JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, &cause);
    if (!notebook) {
        set_input_error(error, "line %d is not valid JSON: %s", cause.line, cause.text);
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

static gboolean mend_tag(const GMatchInfo *match, GString *xml, void *unused G_GNUC_UNUSED)
{
    const bool is_covered_cell = g_match_info_get_match_count(match) > 1;
    g_string_append(xml, is_covered_cell ? "table:table-cell" : "");
    return false;
}

static bool copy_mended(struct archive *reader, const char *name, zip_t *copy)
{
    g_autoptr(GString) xml = g_string_new(NULL);
    char block[1 << 16];
    for (la_ssize_t size; (size = archive_read_data(reader, block, sizeof block)) != 0;) {
        if (size < 0 || xml->len > ODT_XML_LIMIT)
            return false;
        g_string_append_len(xml, block, size);
    }
    g_autoptr(GRegex) tags =
        g_regex_new("</?table:table-header-rows>|(table:covered-table-cell)", G_REGEX_RAW, 0, NULL);
    g_autofree char *mended = g_regex_replace_eval(tags, xml->str, -1, 0, 0, mend_tag, NULL, NULL);
    if (!mended)
        return false;
    zip_add(copy, name, 0600, mended, strlen(mended));
    return true;
}

static bool copy_text_and_styles(struct archive *reader, zip_t *copy)
{
    size_t copied = 0;
    struct archive_entry *entry = NULL;
    while (copied < 2) {
        const int status = archive_read_next_header(reader, &entry);
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
            return false;
        const char *const name = archive_entry_pathname(entry);
        if (g_strcmp0(name, "content.xml") != 0 && g_strcmp0(name, "styles.xml") != 0)
            continue;
        if (!copy_mended(reader, name, copy))
            return false;
        copied++;
    }
    return true;
}

GBytes *odt_with_plain_tables(GBytes *odt, GError **error)
{
    g_autoptr(zip_t) copy = zip_new();
    struct archive *const reader = archive_read_new();
    archive_read_support_format_zip(reader);
    const bool is_copied = archive_read_open_memory(reader, g_bytes_get_data(odt, NULL),
                                                    g_bytes_get_size(odt)) == ARCHIVE_OK &&
                           copy_text_and_styles(reader, copy);
    archive_read_free(reader);
    if (is_copied)
        return zip_finish(copy);
    set_input_error(error, "it is damaged, or its text is over the limit of %zu MiB",
                    ODT_XML_LIMIT / MIB);
    return NULL;
}

static char *convert(const char *path, const char *format, GError **error)
{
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

static char *convert_odt(const char *path, GError **error)
{
    g_autoptr(GBytes) odt = file_read(path, DOCUMENT_BYTES_LIMIT, error);
    if (!odt)
        return NULL;
    g_autoptr(GBytes) mended = odt_with_plain_tables(odt, error);
    if (!mended)
        return NULL;
    const int file = memfd_create("odt", MFD_CLOEXEC);
    const size_t size = g_bytes_get_size(mended);
    g_autofree char *copy = g_strdup_printf("/proc/self/fd/%d", file);
    char *markdown = NULL;
    if (file >= 0 && write(file, g_bytes_get_data(mended, NULL), size) == (ssize_t)size)
        markdown = convert(copy, "odt", error);
    else
        set_machine_error(error, "cannot keep a copy of it in memory: %s", g_strerror(errno));
    if (file >= 0)
        close(file);
    return markdown;
}

char *document_markdown(const char *path, const file_kind_t *kind, GError **error)
{
    if (strcmp(kind->format, "ipynb") == 0) {
        g_autoptr(GBytes) bytes = file_read(path, DOCUMENT_BYTES_LIMIT, error);
        g_autofree char *json =
            bytes ? text_from_bytes(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), error)
                  : NULL;
        return json ? notebook_markdown(json, error) : NULL;
    }
    if (!process_require("pandoc", NULL)) {
        g_set_error(error, PLAB_ERROR, PLAB_ERROR_UNAVAILABLE,
                    "reading it needs pandoc 2.15 or later, which is not installed; `make setup "
                    "GOALS=grading` fetches it");
        return NULL;
    }
    return strcmp(kind->format, "odt") == 0 ? convert_odt(path, error)
                                            : convert(path, kind->format, error);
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
    if (strcmp(ending, "zip") != 0)
        return NULL;
    g_autoptr(zip_t) zip = zip_new();
    zip_add(zip, "feedback.md", 0644, markdown, strlen(markdown));
    return zip_finish(zip);
}
