/* What the compiler made of an entry's loops. */
#include <string.h>

#include "analysis/exercise/race.h"
#include "common/text.h"

enum {
    LINE_BYTE_LIMIT = 8192,
    CODE_BYTES = 120,
    NAMED_LINES = 12,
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

static void add_rows(table_t *table, const standing_t *standing, const GArray *loops,
                     const char *source)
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
        const bool is_by_hand = !loop->is_vectorised && has_intrinsics(code);
        TABLE_ROW(table, SOURCE_OBSERVED, PUT("entry", standing->name), PUT("line", loop->line),
                  PUT("code", start),
                  PUT("vectorised", is_by_hand            ? "by hand"
                                    : loop->is_vectorised ? "yes"
                                                          : "no"),
                  PUT("remark", loop->remark),
                  PUT("meaning", is_by_hand ? "it uses intrinsics" : meaning_of(loop)));
    }
}

/* "lines 16, 35, 46", or "none" */
static const char *lines_where(report_t *report, const table_t *table, size_t first,
                               const char *vectorised)
{
    GString *const list = arena_string(report->arena);
    size_t count = 0;
    for (size_t row = first; row < table_rows(table); row++) {
        if (g_str_equal(table_text(table, row, "vectorised"), vectorised) && count++ < NAMED_LINES)
            list_append(list, ", ", "%.0f", table_number(table, row, "line"));
    }
    return count == 0 ? "none"
                      : report_format(report, "line%s %s%s", plural(count), list->str,
                                      count > NAMED_LINES ? " and more" : "");
}

bool remarks_present(section_t *section, const standing_t *standing, table_t *table, GError **error)
{
    report_t *const report = section->report;
    const char *const name = report_format(report, "e%zu.remarks", standing->index);
    if (!raw_has(standing->raw, name))
        return true;
    g_autofree char *remarks = raw_text(standing->raw, name, error);
    g_autofree char *source =
        remarks ? raw_text(standing->raw, report_format(report, "e%zu.c", standing->index), error)
                : NULL;
    if (!source)
        return false;
    g_autoptr(GArray) loops = remarks_parse(remarks, json_get_text(standing->record, "path"));
    const size_t first = table_rows(table);
    add_rows(table, standing, loops, source);
    if (table_rows(table) == first) {
        section_text(section, "The compiler remarked on no loop of this file: with these flags it "
                              "may not try to vectorise.");
        return true;
    }
    const char *const by_hand = lines_where(report, table, first, "by hand");
    section_text(section, "Loops that the compiler vectorised: %s.%s Not vectorised: %s.",
                 lines_where(report, table, first, "yes"),
                 g_str_equal(by_hand, "none")
                     ? ""
                     : report_format(report, " Vectorised by hand: %s.", by_hand),
                 lines_where(report, table, first, "no"));
    section_screen(section, 0);
    section_rows(section, table, first, table_rows(table) - first);
    section_text(section, "Usually only inner loops can be vectorised.");
    return true;
}
