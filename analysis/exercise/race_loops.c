/* What the compiler made of an entry's loops. */
#include <string.h>

#include "analysis/exercise/race.h"
#include "analysis/exercise/remarks.h"
#include "common/text.h"

enum {
    CODE_BYTES = 120,
    NAMED_LINES = 12
};

static const column_t columns[] = {
    {"entry", "", SHOW_NEVER},
    {"line", "Line", SHOW_COUNT},
    {"code", "Loop", SHOW_CODE},
    {"vectorised", "Vectorised", SHOW_TEXT},
    {"remark", "The compiler's remark", SHOW_TEXT},
    {"meaning", "Which usually means", SHOW_TEXT},
};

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

table_t *race_loop_table(report_t *report)
{
    return REPORT_TABLE(report, "race_loops", columns);
}

static const char *meaning_of(const loop_remark_t *loop)
{
    for (size_t i = 0; i < G_N_ELEMENTS(glosses) && !loop->is_vectorised; i++) {
        if (strstr(loop->remark, glosses[i].words))
            return glosses[i].meaning;
    }
    return "";
}

static void add_rows(table_t *table, const race_entry_t *entry, const GArray *loops, char *source)
{
    guint next = 0;
    lines_t lines = {0};
    for (lines.rest = source; next < loops->len && lines_next(&lines);) {
        const loop_remark_t *const loop = &g_array_index(loops, loop_remark_t, next);
        if (loop->line != lines.number)
            continue;
        next++;
        const char *const code = g_strstrip(lines.line);
        g_autofree char *start = g_utf8_make_valid(code, (gssize)MIN(strlen(code), CODE_BYTES));
        TABLE_ADD(table, 0, TEXT(entry->name), NUMBER(loop->line), TEXT(start),
                  TEXT(loop->is_vectorised ? "yes" : "no"), TEXT(loop->remark),
                  TEXT(meaning_of(loop)));
    }
}

/* "16, 35, 46", or "none" */
static const char *lines_where(report_t *report, const GArray *loops, bool is_vectorised)
{
    const char *list = "";
    size_t count = 0;
    for (guint i = 0; i < loops->len; i++) {
        const loop_remark_t *const loop = &g_array_index(loops, loop_remark_t, i);
        if (loop->is_vectorised == is_vectorised && count++ < NAMED_LINES)
            list = report_format(report, "%s%s%u", list, *list ? ", " : "", loop->line);
    }
    if (count == 0)
        return "none";
    return report_format(report, "line%s %s%s", count > 1 ? "s" : "", list,
                         count > NAMED_LINES ? " and more" : "");
}

bool race_add_loops(race_page_t page, const race_t *race, const race_entry_t *entry, table_t *table,
                    GError **error)
{
    report_t *const report = race->report;
    const char *const name = report_format(report, "e%zu.remarks", entry->index);
    if (!raw_has(race->raw, name)) {
        race_say(page, "This compiler does not remark on loops as gcc and clang do.");
        return true;
    }
    g_autofree char *remarks = raw_text(race->raw, name, error);
    if (!remarks)
        return false;
    g_autofree char *source =
        raw_text(race->raw, report_format(report, "e%zu.c", entry->index), error);
    if (!source)
        return false;
    g_autoptr(GArray) loops = remarks_parse(remarks, json_get_text(entry->record, "path"));
    if (loops->len == 0) {
        race_say(page, "The compiler remarked on no loop of this file: with these flags it may not "
                       "try to vectorise.");
        return true;
    }
    const size_t first = table_rows(table);
    add_rows(table, entry, loops, source);
    race_say(page, "Loops that the compiler vectorised: %s. Not vectorised: %s.",
             lines_where(report, loops, true), lines_where(report, loops, false));
    section_rows(page.section, table, first, table_rows(table) - first);
    section_text(page.section,
                 "Usually only inner loops can be vectorised. One that is written with "
                 "intrinsics is listed as not vectorised, since the compiler did not do it.");
    return true;
}
