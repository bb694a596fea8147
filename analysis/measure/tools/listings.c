#include "analysis/measure/tools/listings.h"

#include <string.h>

#include "analysis/measure/tools/objdump.h"
#include "analysis/metrics/hot_code.h"
#include "common/text.h"

#define SOURCE_FILE_LIMIT (64 * MIB)
#define LEAST_FUNCTION_SHARE 0.05
enum {
    LISTED_FUNCTIONS = 5,
    HOT_LINES = 16,
    CONTEXT_LINES = 3,
    LINE_BYTES = 400,
    CODE_BYTES = 48 << 10, /* of a larger function, so much around its hottest instruction */
};

static bool add_code(collector_t *collector, places_t *places, const hot_code_t *hot,
                     json_t *listing, GError **error)
{
    const char *const object = hot->holder->object;
    const guint64 hottest = g_array_index(hot->places, hot_place_t, 0).place->address;
    const symbol_t *const symbol = places_symbol(places, object, hottest);
    if (!symbol || !process_require("objdump", NULL))
        return true;
    /* x86 code can be read only from where an instruction starts, as one with a sample does. */
    guint64 start = hottest - symbol->start < CODE_BYTES / 2 ? symbol->start : hottest;
    for (guint i = 0; i < hot->places->len; i++) {
        const hot_place_t *const other = &g_array_index(hot->places, hot_place_t, i);
        if (!other->is_call && other->place->address < start &&
            hottest - other->place->address < CODE_BYTES / 2)
            start = other->place->address;
    }
    g_autofree char *text =
        objdump_range(collector, object, start, MIN(symbol->end, start + CODE_BYTES), error);
    if (!text)
        return false;
    g_autoptr(disassembly_t) disassembly = objdump_parse(text, error);
    if (!disassembly)
        return false;

    json_t *const code = json_array();
    for (guint i = 0; i < MIN(disassembly->instructions->len, SAMPLES_CODE_LIMIT); i++) {
        const instruction_t *const at = &g_array_index(disassembly->instructions, instruction_t, i);
        json_array_append_new(code,
                              json_pack("[I, o, I]", (json_int_t)at->address, json_text(at->text),
                                        (json_int_t)places_line(places, object, at->address)));
    }
    json_object_set_new(listing, "format", json_text(disassembly->format));
    json_object_set_new(listing, "code", code);
    return true;
}

static bool is_near_hot_line(const hot_code_t *hot, const sampled_file_t *file, size_t line)
{
    for (guint i = 0; i < MIN(hot->lines->len, HOT_LINES); i++) {
        const place_t *const place = g_array_index(hot->lines, hot_place_t, i).place;
        if (place->file == file && line + CONTEXT_LINES >= place->line &&
            line <= place->line + CONTEXT_LINES)
            return true;
    }
    return false;
}

/* Only what the page will show: a results folder gets handed on. */
static void add_source(const samples_t *samples, const hot_code_t *hot, const sampled_file_t *file,
                       json_t *source)
{
    if (!g_path_is_absolute(file->path) || !g_file_test(file->path, G_FILE_TEST_IS_REGULAR))
        return;
    g_autoptr(GBytes) bytes = file_read(file->path, SOURCE_FILE_LIMIT, NULL);
    if (!bytes || g_bytes_get_size(bytes) == 0)
        return;
    g_autofree char *text =
        g_utf8_make_valid(g_bytes_get_data(bytes, NULL), (gssize)g_bytes_get_size(bytes));
    const json_int_t index = file - &g_array_index(samples->files, sampled_file_t, 0);
    for (lines_t lines = {.rest = text}; lines_next(&lines);) {
        if (!is_near_hot_line(hot, file, lines.number))
            continue;
        g_autofree char *shown = g_strchomp(g_strndup(lines.line, LINE_BYTES));
        json_array_append_new(
            source, json_pack("[I, I, o]", index, (json_int_t)lines.number, json_text(shown)));
    }
}

static json_t *source_of(const samples_t *samples, const hot_code_t *hot)
{
    json_t *const source = json_array();
    g_autoptr(GHashTable) done = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < MIN(hot->lines->len, HOT_LINES); i++) {
        const sampled_file_t *const file = g_array_index(hot->lines, hot_place_t, i).place->file;
        if (g_hash_table_add(done, (void *)file))
            add_source(samples, hot, file, source);
    }
    return source;
}

json_t *listings_collect(collector_t *collector, places_t *places, const samples_t *samples,
                         const char *const *wanted, GError **error)
{
    g_autoptr(json_t) listings = json_array();
    g_autoptr(GPtrArray) holders = hot_holders(samples, wanted ? 0.0 : LEAST_FUNCTION_SHARE);
    const size_t limit = wanted ? SAMPLES_LISTING_LIMIT : LISTED_FUNCTIONS;
    for (guint i = 0; i < holders->len && json_array_size(listings) < limit; i++) {
        const sampled_function_t *const holder = holders->pdata[i];
        if (wanted && !g_strv_contains(wanted, holder->name))
            continue;
        g_autoptr(hot_code_t) hot = hot_code_of(samples, holder);
        const json_int_t index = holder - &g_array_index(samples->functions, sampled_function_t, 0);
        json_t *const listing =
            json_pack("{s:I, s:o}", "holder", index, "source", source_of(samples, hot));
        json_array_append_new(listings, listing);
        if (!add_code(collector, places, hot, listing, error))
            return NULL;
    }
    return g_steal_pointer(&listings);
}
