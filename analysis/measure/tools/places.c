#include "analysis/measure/tools/places.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/measure/tools/objdump.h"
#include "common/text.h"

#define SOURCE_FILE_LIMIT (64 * MIB)
#define LEAST_FUNCTION_PCT 5.0
#define LEAST_SITE_SHARE 0.001
enum {
    LISTED_FUNCTIONS = 5,
    HOT_LINES = 16,
    CONTEXT_LINES = 3,
    LINE_BYTES = 400,
    CODE_BYTES = 48 << 10, /* of a larger function, so much around its hottest instruction */
};

typedef struct {
    const char *path;     /* without links, as valgrind names it too */
    const char *readable; /* where another program finds it */
    symbols_t *symbols;   /* NULL if it cannot be read */
    time_t built;
} object_t;

struct places {
    arena_t *arena;
    GHashTable *objects; /* by the name that was asked for */
    json_t *json;
    json_t *indices;      /* "functions" and "files", each from a key to its index */
    json_t *addresses;    /* the answers of places_at */
    const char *confined; /* see places_confine; or NULL */
};

places_t *places_new(void)
{
    arena_t *const arena = arena_new();
    places_t *const places = ARENA_NEW(arena, places_t, 1);
    *places = (places_t){
        .arena = arena,
        .objects = arena_keep(arena, g_hash_table_new(g_str_hash, g_str_equal),
                              (GDestroyNotify)g_hash_table_unref),
        .json = json_keep(arena, json_pack("{s:[], s:[], s:[]}", "functions", "files", "places")),
        .indices = json_keep(arena, json_pack("{s:{}, s:{}}", "functions", "files")),
        .addresses = json_keep(arena, json_object()),
    };
    return places;
}

void places_free(places_t *places)
{
    if (places)
        arena_free(places->arena);
}

/* `file` is open, or -1. */
static object_t *add_object(places_t *places, const char *name, const char *path, int file)
{
    object_t *const object = ARENA_NEW(places->arena, object_t, 1);
    struct stat info;
    object->path = object->readable = arena_text(places->arena, path);
    if (fstat(file, &info) == 0 && S_ISREG(info.st_mode)) {
        object->symbols = symbols_open(places->arena, path, file);
        object->built = info.st_mtime;
    }
    g_hash_table_insert(places->objects, arena_text(places->arena, name), object);
    return object;
}

const char *places_add_replaced(places_t *places, const char *path, int file)
{
    const char *name = arena_format(places->arena, "%s" REPLACED_MARK, path);
    for (unsigned number = 2; g_hash_table_contains(places->objects, name); number++)
        name = arena_format(places->arena, "%s #%u" REPLACED_MARK, path, number);
    object_t *const object = add_object(places, name, path, file);
    object->path = name;
    object->readable = arena_format(places->arena, "/proc/%d/fd/%d", (int)getpid(), file);
    return name;
}

static const object_t *object_named(places_t *places, const char *name)
{
    const object_t *object = g_hash_table_lookup(places->objects, name);
    if (object)
        return object;
    g_autofree char *real = g_path_is_absolute(name) ? realpath(name, NULL) : NULL;
    const int file = real ? open(real, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    object = add_object(places, name, real ? real : name, file);
    if (file >= 0)
        close(file);
    return object;
}

static json_int_t append(places_t *places, const char *list, json_t *row)
{
    json_t *const rows = json_object_get(places->json, list);
    json_array_append_new(rows, row);
    return (json_int_t)json_array_size(rows) - 1;
}

static json_int_t function_index(places_t *places, const char *object, const char *symbol,
                                 function_kind_t kind)
{
    json_t *const indices = json_object_get(places->indices, "functions");
    g_autofree char *key = g_strconcat(object, "\n", symbol, NULL);
    if (!json_object_get(indices, key)) {
        json_t *const row = json_pack("{s:o, s:o, s:o, s:s}", "name", json_text(symbol), "symbol",
                                      json_text(symbol), "object", json_text(object), "kind",
                                      function_kind_names[kind]);
        json_object_set_new_nocheck(indices, key, json_integer(append(places, "functions", row)));
    }
    return json_integer_value(json_object_get(indices, key));
}

static bool is_own_source(const char *path)
{
    static const char *const systems[] = {"/usr/include/", "/usr/lib/", "/usr/lib64/",
                                          "/usr/local/include/"};
    if (!path || !g_path_is_absolute(path) || strstr(path, "/include/c++/"))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(systems); i++) {
        if (g_str_has_prefix(path, systems[i]))
            return false;
    }
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) && access(path, R_OK) == 0;
}

void places_confine(places_t *places, const char *folder)
{
    places->confined = arena_format(
        places->arena, "%s/", (char *)arena_keep(places->arena, realpath(folder, NULL), free));
}

static json_int_t file_index(places_t *places, const object_t *object, const char *path)
{
    if (!path || !*path)
        return -1;
    g_autofree char *real = places->confined ? realpath(path, NULL) : NULL;
    if (places->confined && (!real || !g_str_has_prefix(real, places->confined)))
        return -1;
    json_t *const indices = json_object_get(places->indices, "files");
    if (!json_object_get(indices, path)) {
        struct stat info;
        const bool is_own = is_own_source(path);
        json_t *const row =
            json_pack("{s:o, s:b, s:b}", "path", json_text(path), "is_own", is_own, "is_newer",
                      is_own && stat(path, &info) == 0 && info.st_mtime > object->built);
        json_object_set_new_nocheck(indices, path, json_integer(append(places, "files", row)));
    }
    return json_integer_value(json_object_get(indices, path));
}

static bool has_place(places_t *places, const object_t *object, const source_frame_t *frame)
{
    if (!frame->inlined)
        return true;
    const json_int_t file = file_index(places, object, frame->file);
    return json_is_true(json_object_get(
        json_array_get(json_object_get(places->json, "files"), (size_t)file), "is_own"));
}

static GArray *frames_at(const object_t *object, guint64 address)
{
    if (object->symbols)
        return symbols_frames(object->symbols, address);
    return g_array_set_size(g_array_new(false, true, sizeof(source_frame_t)), 1);
}

const symbol_t *places_symbol(places_t *places, const char *object, guint64 address)
{
    const symbols_t *const symbols = object_named(places, object)->symbols;
    return symbols ? symbols_find(symbols, address) : NULL;
}

static char *symbol_name(const symbol_t *symbol, const char *object)
{
    if (symbol && symbol->name)
        return g_strdup(symbol->name);
    g_autofree char *file = g_path_get_basename(object);
    if (!symbol)
        return g_strdup_printf("(in %s)", file);
    return g_strdup_printf("%s+0x%" G_GINT64_MODIFIER "x", file, symbol->start);
}

static json_t *find_places(places_t *places, const char *name, guint64 address)
{
    const object_t *const object = object_named(places, name);
    const symbol_t *const symbol = places_symbol(places, name, address);
    g_autofree char *holder_name = symbol_name(symbol, object->path);
    const json_int_t holder =
        function_index(places, object->path, holder_name,
                       symbol && symbol->name ? FUNCTION_NAMED : FUNCTION_UNNAMED);

    json_t *const found = json_array();
    g_autoptr(GArray) frames = frames_at(object, address);
    EACH (const source_frame_t, frame, frames) {
        if (!has_place(places, object, frame))
            continue;
        const json_int_t function =
            frame->inlined ? function_index(places, object->path, frame->inlined, FUNCTION_INLINED)
                           : holder;
        json_t *const row =
            json_pack("[I, I, I, I, I]", function, holder, (json_int_t)address,
                      file_index(places, object, frame->file), (json_int_t)frame->line);
        json_array_append_new(found, json_integer(append(places, "places", row)));
    }
    return found;
}

const json_t *places_at(places_t *places, const char *object, guint64 address)
{
    g_autofree char *key = g_strdup_printf("%" G_GINT64_MODIFIER "x %s", address, object);
    if (!json_object_get(places->addresses, key))
        json_object_set_new_nocheck(places->addresses, key, find_places(places, object, address));
    return json_object_get(places->addresses, key);
}

const json_t *places_nowhere(places_t *places, const char *name)
{
    if (!json_object_get(places->addresses, name)) {
        const json_int_t function = function_index(places, "", name, FUNCTION_NONE);
        json_t *const row = json_pack("[I, I, i, i, i]", function, function, 0, -1, 0);
        json_object_set_new(places->addresses, name,
                            json_pack("[I]", append(places, "places", row)));
    }
    return json_object_get(places->addresses, name);
}

static const json_t *item(const places_t *places, const char *list, const json_t *index)
{
    return json_array_get(json_object_get(places->json, list), (size_t)json_integer_value(index));
}

json_t *places_describe(places_t *places, const char *object, guint64 address)
{
    const json_t *const found =
        *object ? places_at(places, object, address) : places_nowhere(places, GENERATED_CODE);
    json_t *described = NULL;
    for (size_t i = MIN(json_array_size(found), 2); i-- > 0;) {
        const json_t *const row = item(places, "places", json_array_get(found, i));
        described =
            json_pack("{s:O, s:s, s:O, s:o*}", "function",
                      json_object_get(item(places, "functions", json_array_get(row, 0)), "name"),
                      "file", json_get_text(item(places, "files", json_array_get(row, 3)), "path"),
                      "line", json_array_get(row, 4), "inlined_at", described);
    }
    return described;
}

/* The line of an address's innermost place, or 0. */
static unsigned line_at(places_t *places, const char *object_name, guint64 address)
{
    const object_t *const object = object_named(places, object_name);
    g_autoptr(GArray) frames = frames_at(object, address);
    const source_frame_t *frame = &g_array_index(frames, source_frame_t, 0);
    while (!has_place(places, object, frame))
        frame++;
    return frame->line;
}

/* The length of a mangled name without gcc's suffix, such as ".cold"; 0 for any other name. */
static size_t mangled_length(const char *name)
{
    if (!g_str_has_prefix(name, "_Z") && !g_str_has_prefix(name, "_R"))
        return 0;
    const size_t length = strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_$.");
    if (name[length])
        return 0;
    /* Rust's older scheme has dots of its own, and ends in a hash. */
    return g_regex_match_simple("17h[0-9a-f]{16}E", name, 0, 0) ? length : strcspn(name, ".");
}

static bool demangle(collector_t *collector, const json_t *functions, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);
    g_autoptr(GPtrArray) mangled = g_ptr_array_new();
    for (size_t i = 0; i < json_array_size(functions); i++) {
        const char *const symbol = json_get_text(json_array_get(functions, i), "symbol");
        if (!mangled_length(symbol))
            continue;
        g_string_append_printf(names, "%.*s\n", (int)mangled_length(symbol), symbol);
        g_ptr_array_add(mangled, json_array_get(functions, i));
    }
    if (mangled->len == 0 || !process_require("c++filt", NULL))
        return true;
    const process_t process = {
        .argv = ARGS("c++filt", "--no-params", "--no-verbose"),
        .input = collector_scratch_path(collector, "names-%p", (const void *)functions)};
    g_auto(process_result_t) result = {0};
    if (!file_write(process.input, names->str, names->len, error) ||
        !collector_run(collector, &process, &result, error))
        return false;
    for (lines_t lines = {.rest = result.out};
         lines_next(&lines) && lines.number <= mangled->len;) {
        json_t *const function = mangled->pdata[lines.number - 1];
        const char *const symbol = json_get_text(function, "symbol");
        g_autofree char *name = g_strconcat(lines.line, symbol + mangled_length(symbol), NULL);
        json_string_set(json_object_get(function, "name"), name); /* places_describe shares it */
    }
    return true;
}

json_t *places_to_json(places_t *places, collector_t *collector, GError **error)
{
    if (!demangle(collector, json_object_get(places->json, "functions"), error))
        return NULL;
    return json_copy(places->json);
}

bool places_save(collector_t *collector, const char *file, const json_t *json, GError **error)
{
    g_autofree char *text = json_dumps(json, JSON_COMPACT | JSON_REAL_PRECISION(9));
    return collector_save_text(collector, file, text, error);
}

bool places_save_sites(collector_t *collector, const char *name, const callgrind_t *callgrind,
                       const recording_t *sampled, GError **error)
{
    g_autoptr(places_t) places = places_new();
    g_autoptr(GHashTable) wanted = g_hash_table_new(NULL, NULL); /* of symbol_t */
    EACH (const place_t, place, sampled->places)
        g_hash_table_add(wanted,
                         (void *)places_symbol(places, place->holder->object, place->address));
    g_hash_table_remove(wanted, NULL);
    EACH (const callgrind_site_t, site, callgrind->sites) {
        const char *const object = site->function->object;
        if (site->executions > 0.0 && g_path_is_absolute(object) &&
            (site->function->self[0] >= LEAST_SITE_SHARE * callgrind->totals[0] ||
             g_hash_table_contains(wanted, places_symbol(places, object, site->address))))
            places_at(places, object, site->address);
    }
    g_autoptr(json_t) json = places_to_json(places, collector, error);
    g_autofree char *file = g_strconcat(name, PLACES_SUFFIX, NULL);
    return json && places_save(collector, file, json, error);
}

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
    g_autofree char *text = objdump_range(collector, object_named(places, object)->readable, start,
                                          MIN(symbol->end, start + CODE_BYTES), error);
    if (!text)
        return false;
    const disassembly_t *const disassembly = objdump_parse(places->arena, text, error);
    if (!disassembly)
        return false;

    json_t *const code = json_array();
    for (guint i = 0; i < MIN(disassembly->instructions->len, RECORDING_CODE_LIMIT); i++) {
        const instruction_t *const at = &g_array_index(disassembly->instructions, instruction_t, i);
        json_array_append_new(code,
                              json_pack("[I, o, I]", (json_int_t)at->address, json_text(at->text),
                                        (json_int_t)line_at(places, object, at->address)));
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

json_t *places_listings(collector_t *collector, places_t *places, const profile_t *profile,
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
