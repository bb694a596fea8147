#include "analysis/class/file_kind.h"

#include <glib.h>
#include <stdio.h>
#include <string.h>

static const file_kind_t other = {.role = FILE_OTHER, .noun = "a file"};

static const file_kind_t kinds[] = {
    {.role = FILE_MARKDOWN, .noun = "Markdown", .suffixes = " md markdown mdown rmd qmd "},
    {.role = FILE_TEXT, .noun = "text", .suffixes = " txt text "},
    {.role = FILE_NOTEBOOK, .noun = "a notebook", .suffixes = " ipynb "},
    {.role = FILE_CONVERTIBLE, .noun = "a Word file", .suffixes = " docx ", .format = "docx"},
    {.role = FILE_CONVERTIBLE,
     .noun = "an OpenDocument text",
     .suffixes = " odt ",
     .format = "odt"},
    {.role = FILE_CONVERTIBLE, .noun = "a web page", .suffixes = " html htm ", .format = "html"},
    {.role = FILE_ARCHIVE,
     .noun = "an archive",
     .suffixes = " zip 7z tar tgz tar.gz tar.bz2 tar.xz "},
    {.role = FILE_FOR_PERSON, .noun = "a PDF", .suffixes = " pdf ", .magic = "%PDF-"},
    {.role = FILE_FOR_PERSON, .noun = "an old Word file", .suffixes = " doc "},
    {.role = FILE_FOR_PERSON, .noun = "rich text", .suffixes = " rtf ", .magic = "{\\rtf"},
    {.role = FILE_FOR_PERSON, .noun = "a Pages document", .suffixes = " pages "},
    {.role = FILE_FOR_PERSON, .noun = "a LaTeX source", .suffixes = " tex "},
    {.role = FILE_FOR_PERSON, .noun = "a link to a Google document", .suffixes = " gdoc "},
    {.role = FILE_FOR_PERSON, .noun = "a spreadsheet", .suffixes = " xlsx xls ods numbers "},
    {.role = FILE_FOR_PERSON, .noun = "a set of slides", .suffixes = " pptx ppt odp "},
    {.role = FILE_FOR_PERSON, .noun = "a RAR archive", .suffixes = " rar ", .magic = "Rar!\x1A"},
    {.role = FILE_IMAGE, .noun = "an image", .suffixes = " png ", .magic = "\x89PNG"},
    {.role = FILE_IMAGE, .noun = "an image", .suffixes = " jpg jpeg ", .magic = "\xFF\xD8\xFF"},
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

const file_kind_t *file_kind(const char *path)
{
    const file_kind_t *const proven = kind_by_magic(path);
    if (proven)
        return proven;
    g_autofree char *name = g_path_get_basename(path);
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
