#include <sys/stat.h>

#include "common/common.h"

FILE *file_open(const char *path, GError **error)
{
    FILE *const file = fopen(path, "rbe");
    return file ? file
                : null_input(error, "cannot open %s: %s; check the path", path, g_strerror(errno));
}

GStrv folder_list(const char *path, GError **error)
{
    g_autoptr(GDir) folder = g_dir_open(path, 0, error);
    if (!folder)
        return NULL;
    GPtrArray *const names = g_ptr_array_new();
    for (const char *name; (name = g_dir_read_name(folder));)
        g_ptr_array_add(names, g_strdup(name));
    texts_sort(names);
    g_ptr_array_add(names, NULL);
    return (GStrv)g_ptr_array_free(names, false);
}

static GBytes *read_all(FILE *file, const char *path, size_t max_bytes, GError **error)
{
    g_autoptr(GString) bytes = g_string_new(NULL);
    char block[1 << 16];
    for (size_t size; (size = fread(block, 1, sizeof block, file)) > 0;) {
        if (size > max_bytes - bytes->len)
            return null_input(error,
                              "%s is over the limit of %g MiB for this kind of file; check that "
                              "it is the right one",
                              path, (double)max_bytes / MIB);
        g_string_append_len(bytes, block, (gssize)size);
    }
    if (ferror(file))
        return null_input(error, "cannot read %s: %s; check the path", path, g_strerror(errno));
    return g_string_free_to_bytes(g_steal_pointer(&bytes));
}

GBytes *file_read(const char *path, size_t max_bytes, GError **error)
{
    if (strcmp(path, "-") == 0)
        return read_all(stdin, "standard input", max_bytes, error);
    g_autoptr(FILE) file = file_open(path, error);
    return file ? read_all(file, path, max_bytes, error) : NULL;
}

bool file_write(const char *path, const void *bytes, size_t size, GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (g_file_set_contents(path, bytes, (gssize)size, &cause))
        return true;
    return fail_machine(error, "cannot write %s (%s); check free space and permissions", path,
                        cause->message);
}

bool file_check_target(const char *path, GError **error)
{
    struct stat info;
    if (!*path || strcmp(path, "-") == 0 || (lstat(path, &info) == 0 && !S_ISREG(info.st_mode)))
        return fail_input(error,
                          "cannot save to \"%s\"; name a plain file, not a folder, link, "
                          "pipe or device",
                          path);
    g_autofree char *folder = g_path_get_dirname(path);
    return access(folder, W_OK | X_OK) == 0 ||
           fail_input(error, "cannot save to %s: %s; choose a folder that you can write to", path,
                      g_strerror(errno));
}

char *text_from_bytes(const void *bytes, size_t size, GError **error)
{
    const char *const start = size ? bytes : "";
    const char *end = NULL;
    if (!g_utf8_validate_len(start, size, &end))
        return null_input(error,
                          "byte %td is not UTF-8 text; if the file is UTF-16 (as PowerShell "
                          "writes) or in another encoding, save it as UTF-8",
                          end - start + 1);
    const char *from = size >= 3 && memcmp(start, "\xEF\xBB\xBF", 3) == 0 ? start + 3 : start;
    char *const text = g_malloc(size + 1);
    char *to = text;
    for (; from < end; from++) {
        if (*from != '\r')
            *to++ = *from;
        else if (from + 1 == end || from[1] != '\n')
            *to++ = '\n';
    }
    *to = '\0';
    return text;
}

char *text_read(const char *path, size_t max_bytes, GError **error)
{
    g_autoptr(GBytes) bytes = file_read(path, max_bytes, error);
    if (!bytes)
        return NULL;
    char *const text =
        text_from_bytes(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), error);
    return text ? text : null_at(error, "%s: ", path);
}

/* ESC itself, or what `cat -v`, a log viewer or a clipboard leaves of it. */
#define ESCAPE "(?:\x1B|\\^\\[|\u241B|\uFFFD)"
#define DATE "(?:\\d{4}-\\d\\d-\\d\\d[T ]|[A-Z][a-z]{2} [ \\d]\\d )"
#define TIME "\\d\\d:\\d\\d:\\d\\d(?:\\.\\d{1,9})?(?:Z|[-+]\\d\\d:?\\d\\d)?"

/* In this order. They match bytes, so a Unicode character is an alternative, never in a class. */
static struct {
    pattern_t pattern;
    const char *replacement;
} paste_rules[] = {
    /* Colours and cursor moves; titles and links; the character set that `tput sgr0` selects. */
    {{.source =
          ESCAPE "\\[[0-9;:?]{0,64}[A-Za-z]|\x1B\\][^\a\x1B\n]{0,2048}(?:\a|\x1B\\\\)|\x1B\\(B"},
     ""},
    /* Soft hyphens, spaces of no width, marks of writing direction, and byte-order marks. */
    {{.source = "\u00AD|\u200B|\u200E|\u200F|\xE2\x80[\xAA-\xAE]|\u2060|\uFEFF"}, ""},
    {{.source = "\u00A0|\xE2\x80[\x80-\x8A]|\u202F|\u205F|\u3000"}, " "},
    {{.source = "\xE2\x80[\x90-\x95]|\u2212|\uFE58|\uFE63|\uFF0D"}, "-"},
    /* Quoting; a stamp in brackets; a bare one, after `gh run view`'s job and step, or before
     * GitLab's stream number. */
    {{.source = "(?m)^(?: {0,3}>{1,16}(?: |$|(?=\t))|\\[" DATE "?" TIME "\\](?: |$)|"
                "(?:(?:[^\t\n]{1,200}\t){2}(?=\\S{27}Z))?" DATE "?" TIME
                "(?: \\d\\d[OE][ +]| |$)){1,16}"},
     ""},
};

char *text_unpaste(const char *text)
{
    char *plain = g_strdup(text);
    for (size_t i = 0; i < G_N_ELEMENTS(paste_rules); i++) {
        g_autofree char *before = plain;
        plain = pattern_replace(&paste_rules[i].pattern, before, paste_rules[i].replacement);
    }
    return plain;
}

char *text_read_pasted(const char *path, size_t max_bytes, GError **error)
{
    g_autofree char *text = text_read(path, max_bytes, error);
    return text ? text_unpaste(text) : NULL;
}

bool lines_next(lines_t *lines)
{
    if (!lines->rest || !*lines->rest)
        return false;
    lines->line = strsep(&lines->rest, "\n");
    lines->number++;
    return true;
}

/* Patterns */

/* By default the byte 0x85 would end a line, and in UTF-8 it is part of letters such as Å. */
const GRegex *pattern_regex(pattern_t *pattern)
{
    if (g_once_init_enter(&pattern->compiled))
        g_once_init_leave(
            &pattern->compiled,
            g_regex_new(pattern->source, G_REGEX_RAW | G_REGEX_NEWLINE_ANYCRLF, 0, NULL));
    return pattern->compiled;
}

bool pattern_matches(pattern_t *pattern, const char *text)
{
    return g_regex_match(pattern_regex(pattern), text, 0, NULL);
}

GStrv pattern_groups(pattern_t *pattern, const char *text)
{
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(pattern_regex(pattern), text, 0, &match))
        return NULL;
    const int count = g_regex_get_capture_count(pattern->compiled) + 1;
    char **const groups = g_new0(char *, (size_t)count + 1);
    for (int i = 0; i < count; i++) {
        char *const group = g_match_info_fetch(match, i);
        groups[i] = group ? group : g_strdup("");
    }
    return groups;
}

char *pattern_replace(pattern_t *pattern, const char *text, const char *replacement)
{
    char *const replaced =
        g_regex_replace_literal(pattern_regex(pattern), text, -1, 0, replacement, 0, NULL);
    return replaced ? replaced : g_strdup(text);
}

/* Standard output */

static void print_unconverted(const char *text)
{
    fputs(text, stdout);
}

void output_init(void)
{
    g_set_print_handler(print_unconverted);
}

bool output_flush(GError **error)
{
    static int cause; /* of the first failure: errno will have changed by the next call */
    if ((fflush(stdout) != 0 || ferror(stdout)) && !cause)
        cause = errno ? errno : EIO;
    return !cause || fail_machine(error, "cannot write to standard output: %s", g_strerror(cause));
}
