#include "analysis/measure/tools/listings.h"

#include <string.h>

#include "analysis/measure/tools/objdump.h"
#include "common/text.h"

#define SOURCE_FILE_LIMIT (64 * MIB)
#define LEAST_FUNCTION_PCT 5.0
enum {
    LISTED_FUNCTIONS = 5,
    HOT_LINES = 16,
    CONTEXT_LINES = 3,
    LINE_BYTES = 400,
    CODE_BYTES = 48 << 10, /* of a larger function, so much around its hottest instruction */
};

/* The rows of a grouping that lie in one function's machine code, hottest first. */
static GPtrArray *rows_in(const profile_t *profile, profile_grouping_t grouping,
                          const function_t *holder, size_t limit)
{
    GPtrArray *const rows = g_ptr_array_new();
    EACH (profile_row_t, row, profile->rows[grouping]) {
        if (row->place.holder == holder && rows->len < limit)
            g_ptr_array_add(rows, row);
    }
    return rows;
}

static bool add_code(collector_t *collector, places_t *places, const profile_t *profile,
                     const function_t *holder, json_t *listing, GError **error)
{
    g_autoptr(GPtrArray) sampled = rows_in(profile, BY_INSTRUCTION, holder, SIZE_MAX);
    const char *const object = holder->object;
    const guint64 hottest = ((const profile_row_t *)sampled->pdata[0])->place.address;
    const symbol_t *const symbol = places_symbol(places, object, hottest);
    if (!symbol || !process_require("objdump", NULL))
        return true;
    /* x86 code can be read only from where an instruction starts, as one with a sample does. */
    guint64 start = hottest - symbol->start < CODE_BYTES / 2 ? symbol->start : hottest;
    EACH (const profile_row_t, row, sampled) {
        if (row->self > 0.0 && hottest - row->place.address < CODE_BYTES / 2)
            start = MIN(start, row->place.address);
    }
    g_autofree char *text =
        objdump_range(collector, object, start, MIN(symbol->end, start + CODE_BYTES), error);
    if (!text)
        return false;
    g_autoptr(disassembly_t) disassembly = objdump_parse(text, error);
    if (!disassembly)
        return false;

    json_t *const code = json_array();
    for (guint i = 0; i < MIN(disassembly->instructions->len, RECORDING_CODE_LIMIT); i++) {
        const instruction_t *const at = &g_array_index(disassembly->instructions, instruction_t, i);
        json_array_append_new(code,
                              json_pack("[I, o, I]", (json_int_t)at->address, json_text(at->text),
                                        (json_int_t)places_line(places, object, at->address)));
    }
    json_object_set_new(listing, "format", json_text(disassembly->format));
    json_object_set_new(listing, "code", code);
    return true;
}

static bool is_near(const GPtrArray *hot_lines, const source_file_t *file, size_t line)
{
    EACH (const profile_row_t, hot, hot_lines) {
        if (hot->place.file == file && line + CONTEXT_LINES >= hot->place.line &&
            line <= hot->place.line + CONTEXT_LINES)
            return true;
    }
    return false;
}

/* Only what the page will show: a results folder gets handed on. */
static void add_source(const recording_t *recording, const GPtrArray *hot_lines,
                       const source_file_t *file, json_t *source)
{
    if (!g_path_is_absolute(file->path) || !g_file_test(file->path, G_FILE_TEST_IS_REGULAR))
        return;
    g_autoptr(GBytes) bytes = file_read(file->path, SOURCE_FILE_LIMIT, NULL);
    if (!bytes || g_bytes_get_size(bytes) == 0)
        return;
    g_autofree char *text =
        g_utf8_make_valid(g_bytes_get_data(bytes, NULL), (gssize)g_bytes_get_size(bytes));
    const json_int_t index = file - (const source_file_t *)ITEM_AT(recording->files, 0);
    for (lines_t lines = {.rest = text}; lines_next(&lines);) {
        if (!is_near(hot_lines, file, lines.number))
            continue;
        g_autofree char *shown = g_strchomp(g_strndup(lines.line, LINE_BYTES));
        json_array_append_new(
            source, json_pack("[I, I, o]", index, (json_int_t)lines.number, json_text(shown)));
    }
}

static json_t *source_of(const profile_t *profile, const function_t *holder)
{
    json_t *const source = json_array();
    g_autoptr(GPtrArray) hot_lines = rows_in(profile, BY_HELD_LINE, holder, HOT_LINES);
    g_autoptr(GHashTable) done = g_hash_table_new(NULL, NULL);
    EACH (const profile_row_t, hot, hot_lines) {
        if (g_hash_table_add(done, (void *)hot->place.file))
            add_source(profile->recording, hot_lines, hot->place.file, source);
    }
    return source;
}

json_t *listings_collect(collector_t *collector, places_t *places, const profile_t *profile,
                         const char *const *wanted, GError **error)
{
    g_autoptr(json_t) listings = json_array();
    const size_t limit = wanted ? RECORDING_LISTING_LIMIT : LISTED_FUNCTIONS;
    EACH (const profile_row_t, row, profile->rows[BY_HOLDER]) {
        const function_t *const holder = row->place.holder;
        const bool is_wanted = wanted ? g_strv_contains(wanted, holder->name)
                                      : row->inclusive_pct.value >= LEAST_FUNCTION_PCT;
        if (!is_wanted || holder->kind == FUNCTION_NONE || json_array_size(listings) == limit)
            continue;
        const json_int_t index =
            holder - (const function_t *)ITEM_AT(profile->recording->functions, 0);
        json_t *const listing =
            json_pack("{s:I, s:o}", "holder", index, "source", source_of(profile, holder));
        json_array_append_new(listings, listing);
        if (!add_code(collector, places, profile, holder, listing, error))
            return NULL;
    }
    return g_steal_pointer(&listings);
}
