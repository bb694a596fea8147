#include "analysis/exercise/remarks.h"

#include <string.h>

#include "analysis/core/pattern.h"
#include "common/text.h"

enum {
    LINE_BYTE_LIMIT = 8192
};

static pattern_t remark_line = {
    .source = "^(.+?):([0-9]{1,9}):[0-9]+: (optimized|missed|remark): +(.*?)(?: \\[-R[^ ]*\\])?$"};

/* gcc names a loop and then gives the reason; clang gives the reasons first. */
typedef struct {
    GArray *loops;
    unsigned awaiting; /* gcc: the line of the loop whose reason comes next, or 0 */
    char *reason;      /* clang: the first reason since the last loop, or NULL */
} reader_t;

static void loop_clear(void *loop)
{
    g_free(((loop_remark_t *)loop)->remark);
}

/* `line` 0 is a loop of another file. */
static void note_loop(reader_t *reader, unsigned line, bool is_vectorised, const char *remark)
{
    guint at = 0;
    while (at < reader->loops->len && g_array_index(reader->loops, loop_remark_t, at).line < line)
        at++;
    if (at == reader->loops->len || g_array_index(reader->loops, loop_remark_t, at).line != line) {
        if (line == 0 || reader->loops->len == REMARK_LOOP_LIMIT)
            return;
        const loop_remark_t added = {.line = line, .remark = g_strdup("")};
        g_array_insert_val(reader->loops, at, added);
    }
    loop_remark_t *const loop = &g_array_index(reader->loops, loop_remark_t, at);
    if (is_vectorised == loop->is_vectorised ? *loop->remark : loop->is_vectorised)
        return;
    g_free(loop->remark);
    loop->remark = g_strdup(remark);
    loop->is_vectorised = is_vectorised;
}

static const char *after(const char *text, const char *prefix)
{
    return g_str_has_prefix(text, prefix) ? text + strlen(prefix) : text;
}

static void read_gcc(reader_t *reader, unsigned line, const char *words)
{
    const unsigned awaiting = reader->awaiting;
    reader->awaiting = 0;
    if (g_str_has_prefix(words, "loop vectorized")) {
        note_loop(reader, line, true, words);
    } else if (g_str_has_prefix(words, "couldn't vectorize loop")) {
        note_loop(reader, line, false, "");
        reader->awaiting = line;
    } else {
        note_loop(reader, awaiting, false, after(words, "not vectorized: "));
    }
}

static void read_clang(reader_t *reader, unsigned line, const char *words)
{
    const char *const reason = after(words, "loop not vectorized: ");
    if (reason != words) {
        if (!reader->reason)
            reader->reason = g_strdup(reason);
        return;
    }
    g_autofree char *given = g_steal_pointer(&reader->reason);
    if (g_str_has_prefix(words, "vectorized loop"))
        note_loop(reader, line, true, words);
    else if (g_str_has_prefix(words, "loop not vectorized"))
        note_loop(reader, line, false, given ? given : "");
    else if (strstr(words, "vectorization"))
        note_loop(reader, line, false, words);
}

GArray *remarks_parse(char *text, const char *file)
{
    reader_t reader = {.loops = g_array_new(false, false, sizeof(loop_remark_t))};
    g_array_set_clear_func(reader.loops, loop_clear);
    lines_t lines = {0};
    for (lines.rest = text; lines_next(&lines);) {
        if (strlen(lines.line) > LINE_BYTE_LIMIT)
            continue;
        g_auto(GStrv) parts = pattern_groups(&remark_line, lines.line);
        if (!parts)
            continue;
        const bool is_ours = g_str_equal(after(parts[1], "./"), after(file, "./"));
        const unsigned line = is_ours ? (unsigned)g_ascii_strtoull(parts[2], NULL, 10) : 0;
        (g_str_equal(parts[3], "remark") ? read_clang : read_gcc)(&reader, line, parts[4]);
    }
    g_free(reader.reason);
    return reader.loops;
}
