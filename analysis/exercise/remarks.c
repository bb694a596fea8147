/* What the compiler made of an entry's loops. */
#include "analysis/exercise/standings.h"

enum {
    LINE_BYTE_LIMIT = 8192,
    CODE_BYTES = 120,
    NAMED_LINES = 12,
};

/* gcc names a loop and then gives the reason; clang gives the reasons first. */
typedef struct {
    arena_t *arena;
    GArray *loops;
    double awaiting;    /* gcc: the line of the loop whose reason comes next, or 0 */
    const char *reason; /* clang: the first reason since the last loop, or NULL */
} reader_t;

/* `line` 0 is a loop of another file. A loop keeps its first remark, until one is of success. */
static void note_loop(reader_t *reader, double line, bool is_vectorised, const char *remark)
{
    EACH (loop_remark_t, loop, reader->loops) {
        if (loop->line != line)
            continue;
        if (is_vectorised == loop->is_vectorised ? !*loop->remark : is_vectorised)
            *loop = (loop_remark_t){line, is_vectorised, arena_text(reader->arena, remark)};
        return;
    }
    if (line > 0 && reader->loops->len < REMARK_LOOP_LIMIT)
        APPEND(reader->loops, loop_remark_t, line, is_vectorised,
               arena_text(reader->arena, remark));
}

static const char *after(const char *text, const char *prefix)
{
    return g_str_has_prefix(text, prefix) ? text + strlen(prefix) : text;
}

static void read_gcc(reader_t *reader, double line, const char *words)
{
    const bool is_missed = g_str_has_prefix(words, "couldn't vectorize loop");
    if (is_missed)
        note_loop(reader, line, false, "");
    else if (g_str_has_prefix(words, "loop vectorized"))
        note_loop(reader, line, true, words);
    else
        note_loop(reader, reader->awaiting, false, after(words, "not vectorized: "));
    reader->awaiting = is_missed ? line : 0;
}

static void read_clang(reader_t *reader, double line, const char *words)
{
    const char *const reason = after(words, "loop not vectorized: ");
    if (reason != words) {
        reader->reason = reader->reason ? reader->reason : arena_text(reader->arena, reason);
        return;
    }
    if (g_str_has_prefix(words, "vectorized loop"))
        note_loop(reader, line, true, words);
    else if (g_str_has_prefix(words, "loop not vectorized"))
        note_loop(reader, line, false, reader->reason ? reader->reason : "");
    else if (strstr(words, "vectorization"))
        note_loop(reader, line, false, words);
    reader->reason = NULL;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): lines_next cuts the text up */
GArray *remarks_parse(arena_t *arena, char *text, const char *file)
{
    /* The groups: the file, the line, gcc's word for a remark or clang's, and the remark. */
    static pattern_t form = {.source = "^(.+?):([0-9]{1,9}):[0-9]+: (optimized|missed|remark): "
                                       "+(.*?)(?: \\[-R[^ ]*\\])?$"};
    reader_t reader = {arena, .loops = arena_array(arena, sizeof(loop_remark_t))};
    for (lines_t lines = {.rest = text}; lines_next(&lines);) {
        g_auto(GStrv) parts =
            strlen(lines.line) <= LINE_BYTE_LIMIT ? pattern_groups(&form, lines.line) : NULL;
        if (!parts)
            continue;
        const bool is_ours = g_str_equal(after(parts[1], "./"), after(file, "./"));
        const double line = is_ours ? number_decimal(parts[2]) : 0;
        (g_str_equal(parts[3], "remark") ? read_clang : read_gcc)(&reader, line, parts[4]);
    }
    SORT_BY(reader.loops, loop_remark_t, line, SORT_RISING);
    return reader.loops;
}

static const struct {
    const char *words;
    const char *meaning;
} glosses[] = {
    {"clobbers memory", "it calls a function"},
    {"call instruction", "it calls a function"},
    {"control flow", "it holds a branch, or another loop"},
    {"inner loops", "it is an outer loop"},
    {"nested loops", "it is an outer loop"},
    {"reorder floating-point", "a sum must keep its order; keep several partial sums"},
    {"not affine", "a store may change the pointer that it indexes; copy that to a local"},
    {"number of loop iterations", "a store or a call may change its bound; copy that to a local"},
    {"number of iterations", "a store or a call may change its bound; copy that to a local"},
    {"access pattern", "it strides, or stores to one place on every turn; sum in a local"},
    {"dependen", "one turn may read what another wrote; `restrict` rules that out"},
};

static const char *meaning_of(const loop_remark_t *loop)
{
    for (size_t i = 0; i < G_N_ELEMENTS(glosses) && !loop->is_vectorised; i++) {
        if (strstr(loop->remark, glosses[i].words))
            return glosses[i].meaning;
    }
    return "";
}

/* Whether the loop that starts here calls vector intrinsics, of x86 or of Arm. */
static bool has_intrinsics(const char *start)
{
    static pattern_t intrinsic = {.source = "\\b(_mm\\d*_\\w+|v(ld|st)[1-4]q?_\\w+)\\s*\\("};
    int depth = 0;
    const char *end = start;
    /* To the brace or semicolon that ends its body. */
    for (; *end; end++) {
        depth += (*end == '{' || *end == '(') - (*end == '}' || *end == ')');
        if (depth <= 0 && (*end == ';' || *end == '}'))
            break;
    }
    g_autofree char *body = g_strndup(start, (size_t)(end - start));
    return pattern_matches(&intrinsic, body);
}

static void add_rows(table_t *table, const char *entry, const GArray *loops, const char *source)
{
    unsigned line = 1;
    EACH (const loop_remark_t, loop, loops) {
        for (; line < loop->line && strchr(source, '\n'); line++)
            source = strchr(source, '\n') + 1;
        if (line != loop->line)
            return;
        const char *const code = source + strspn(source, " \t");
        g_autofree char *start =
            g_strchomp(g_utf8_make_valid(code, (gssize)MIN(strcspn(code, "\n"), CODE_BYTES)));
        TABLE_ROW(table, SOURCE_OBSERVED, PUT("entry", entry), PUT("line", line),
                  PUT("code", start), PUT("vectorised", loop->is_vectorised ? "yes" : "no"),
                  PUT("remark", loop->remark), PUT("meaning", meaning_of(loop)));
        if (!loop->is_vectorised && has_intrinsics(code))
            TABLE_SET(table, PUT("vectorised", "by hand"), PUT("meaning", "it uses intrinsics"));
    }
}

/* "lines 16, 35, 46", or "none" */
static const char *lines_where(const table_t *table, size_t first, const char *vectorised)
{
    g_autoptr(GString) list = g_string_new(NULL);
    size_t count = 0;
    for (size_t row = first; row < table_rows(table); row++) {
        if (g_str_equal(table_text(table, row, "vectorised"), vectorised) && count++ < NAMED_LINES)
            list_append(list, ", ", "%.0f", table_number(table, row, "line"));
    }
    if (count == 0)
        return "none";
    return phrase("line%s %s%s", plural(count), list->str, count > NAMED_LINES ? " and more" : "");
}

void remarks_present(section_t *section, const standing_t *standing, table_t *table)
{
    const raw_t *const raw = standing->raw;
    const char *const name = phrase("e%zu.remarks", standing->index);
    if (!raw_has(raw, name))
        return;
    g_autofree char *remarks = raw_text(raw, name, raw_error(raw));
    g_autofree char *source = raw_text(raw, phrase("e%zu.c", standing->index), raw_error(raw));
    if (!remarks || !source)
        return;
    const size_t first = table_rows(table);
    const char *const file = json_get_text(standing->record, "path");
    add_rows(table, standing->name, remarks_parse(raw->arena, remarks, file), source);
    if (table_rows(table) == first) {
        section_text(section, "The compiler remarked on no loop of this file: with these flags it "
                              "may not try to vectorise.");
        return;
    }
    const char *const by_hand = lines_where(table, first, "by hand");
    section_text(section, "Loops that the compiler vectorised: %s.%s Not vectorised: %s.",
                 lines_where(table, first, "yes"),
                 g_str_equal(by_hand, "none") ? "" : phrase(" Vectorised by hand: %s.", by_hand),
                 lines_where(table, first, "no"));
    section_screen(section, 0);
    section_rows(section, table, first, table_rows(table) - first);
    section_text(section, "Usually only inner loops can be vectorised.");
}
