#include "analysis/measure/tools/places.h"

#include <fcntl.h>
#include <sys/stat.h>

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
    symbols_t *symbols;
    time_t built;
} object_t;

struct places {
    arena_t *arena;
    collector_t *collector;
    const char *confine; /* ends in a slash; or NULL */
    GHashTable *objects; /* by the name that was asked for */
    json_t *json;
    json_t *indices;   /* "functions" and "files", each from a key to its index */
    json_t *addresses; /* the answers of places_at */
};

places_t *places_new(arena_t *arena, collector_t *collector, const char *confine)
{
    g_autofree char *real = confine ? realpath(confine, NULL) : NULL;
    return ARENA_MAKE(
        arena, places_t, arena, collector, .objects = arena_table(arena),
        .confine = confine ? arena_format(arena, "%s/", real ? real : confine) : NULL,
        .json = json_keep(arena, json_pack("{s:[], s:[], s:[]}", "functions", "files", "places")),
        .indices = json_keep(arena, json_object()), .addresses = json_keep(arena, json_object()));
}

/* `file` is open, or -1. */
static object_t *add_object(places_t *places, const char *name, const char *path, int file)
{
    struct stat info = {0};
    const bool is_file = fstat(file, &info) == 0 && S_ISREG(info.st_mode);
    path = arena_text(places->arena, path);
    object_t *const object =
        ARENA_MAKE(places->arena, object_t, path, path,
                   symbols_open(places->arena, path, is_file ? file : -1), info.st_mtime);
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

/* Gives the row's index. A `key`, which may be NULL, finds that again in `indices`. */
static json_int_t add_row(places_t *places, const char *list, const char *key, json_t *row)
{
    json_t *const rows = json_at(places->json, list);
    const json_int_t index = (json_int_t)json_array_size(rows);
    json_array_append_new(rows, row);
    if (key)
        json_object_set_new_nocheck(json_member(places->indices, list), key, json_integer(index));
    return index;
}

static const json_t *row_at(const places_t *places, const char *list, json_int_t index)
{
    return json_array_get(json_at(places->json, list), (size_t)index);
}

static json_int_t function_index(places_t *places, const char *object, const char *symbol,
                                 function_kind_t kind)
{
    g_autofree char *key = g_strconcat(object, "\n", symbol, NULL);
    const json_t *const known = json_at(places->indices, "functions", key);
    if (known)
        return json_integer_value(known);
    return add_row(places, "functions", key,
                   json_pack("{s:o, s:o, s:o, s:s}", "name", json_text(symbol), "symbol",
                             json_text(symbol), "object", json_text(object), "kind",
                             function_kind_names[kind]));
}

static bool is_own_source(const char *path)
{
    static pattern_t system = {.source =
                                   "\\A/usr/(include|lib|lib64|local/include)/|/include/c\\+\\+/"};
    return g_path_is_absolute(path) && !pattern_matches(&system, path) &&
           g_file_test(path, G_FILE_TEST_IS_REGULAR) && access(path, R_OK) == 0;
}

static json_int_t file_index(places_t *places, const object_t *object, const char *path)
{
    if (!path || !*path)
        return -1;
    const json_t *const known = json_at(places->indices, "files", path);
    if (known)
        return json_integer_value(known);
    g_autofree char *real = places->confine ? realpath(path, NULL) : NULL;
    if (places->confine && (!real || !g_str_has_prefix(real, places->confine)))
        return -1;
    struct stat info;
    const bool is_own = is_own_source(path);
    const bool is_newer = is_own && stat(path, &info) == 0 && info.st_mtime > object->built;
    return add_row(places, "files", path,
                   json_pack("{s:o, s:b, s:b}", "path", json_text(path), "is_own", is_own,
                             "is_newer", is_newer));
}

static bool has_place(places_t *places, const object_t *object, const source_frame_t *frame)
{
    return !frame->inlined ||
           json_get_flag(row_at(places, "files", file_index(places, object, frame->file)),
                         "is_own");
}

const symbol_t *places_symbol(places_t *places, const char *object, guint64 address)
{
    return symbols_find(object_named(places, object)->symbols, address);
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
    g_autoptr(GArray) frames = symbols_frames(object->symbols, address);
    EACH (const source_frame_t, frame, frames) {
        if (!has_place(places, object, frame))
            continue;
        const json_int_t function =
            frame->inlined ? function_index(places, object->path, frame->inlined, FUNCTION_INLINED)
                           : holder;
        json_t *const row =
            json_pack("[I, I, I, I, I]", function, holder, (json_int_t)address,
                      file_index(places, object, frame->file), (json_int_t)frame->line);
        json_array_append_new(found, json_integer(add_row(places, "places", NULL, row)));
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
                            json_pack("[I]", add_row(places, "places", NULL, row)));
    }
    return json_object_get(places->addresses, name);
}

json_t *places_describe(places_t *places, const char *object, guint64 address)
{
    const json_t *const found =
        *object ? places_at(places, object, address) : places_nowhere(places, GENERATED_CODE);
    json_t *described = NULL;
    for (size_t i = MIN(json_array_size(found), 2); i-- > 0;) {
        json_int_t function, holder, at, file, line;
        json_unpack(
            (json_t *)row_at(places, "places", json_integer_value(json_array_get(found, i))),
            "[I, I, I, I, I]", &function, &holder, &at, &file, &line);
        described = json_pack("{s:O, s:s, s:I, s:o*}", "function",
                              json_at(row_at(places, "functions", function), "name"), "file",
                              json_get_text(row_at(places, "files", file), "path"), "line", line,
                              "inlined_at", described);
    }
    return described;
}

/* The line of an address's innermost place, or 0. */
static unsigned line_at(places_t *places, const char *object_name, guint64 address)
{
    const object_t *const object = object_named(places, object_name);
    g_autoptr(GArray) frames = symbols_frames(object->symbols, address);
    const source_frame_t *frame = array_item(frames, 0);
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

json_t *places_to_json(places_t *places, GError **error)
{
    GString *const names = arena_string(places->arena);
    GPtrArray *const mangled = arena_pointers(places->arena);
    EACH (json_t, function, json_at(places->json, "functions")) {
        const char *const symbol = json_get_text(function, "symbol");
        if (!mangled_length(symbol))
            continue;
        g_string_append_printf(names, "%.*s\n", (int)mangled_length(symbol), symbol);
        g_ptr_array_add(mangled, function);
    }
    if (mangled->len == 0 || !process_require("c++filt", NULL))
        return places->json;
    const process_t process = {
        .argv = ARGS("c++filt", "--no-params", "--no-verbose"),
        .input = collector_scratch_path(places->collector, "names-%p", (void *)places)};
    if (!file_write(process.input, names->str, names->len, error))
        return NULL;
    g_autofree char *plain = collector_output(places->collector, &process, error);
    if (!plain)
        return NULL;
    for (lines_t lines = {.rest = plain}; lines_next(&lines) && lines.number <= mangled->len;) {
        const json_t *const function = mangled->pdata[lines.number - 1];
        const char *const symbol = json_get_text(function, "symbol");
        g_autofree char *name = g_strconcat(lines.line, symbol + mangled_length(symbol), NULL);
        json_string_set(json_at(function, "name"), name); /* places_describe shares it */
    }
    return places->json;
}

bool places_save_sites(collector_t *collector, const char *name, const callgrind_t *callgrind,
                       const recording_t *sampled, GError **error)
{
    g_autoptr(arena_t) arena = arena_new();
    places_t *const places = places_new(arena, collector, NULL);
    GHashTable *const wanted = arena_hashed(arena, NULL, NULL); /* of symbol_t */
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
    return places_to_json(places, error) &&
           collector_save_compact(collector, arena_format(arena, "%s" PLACES_SUFFIX, name),
                                  places->json, error);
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

static bool add_code(places_t *places, const profile_t *profile, const function_t *holder,
                     json_t *listing, GError **error)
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
    g_autofree char *text = objdump_range(places->collector, object_named(places, object)->readable,
                                          start, MIN(symbol->end, start + CODE_BYTES), error);
    const disassembly_t *const disassembly =
        text ? objdump_parse(places->arena, text, error) : NULL;
    if (!disassembly)
        return false;

    json_set_text(listing, "format", disassembly->format);
    json_object_set_new(listing, "code", json_array());
    EACH (const instruction_t, at, disassembly->instructions) {
        if (at_index < RECORDING_CODE_LIMIT)
            json_push(listing, "code",
                      json_pack("[I, o, I]", (json_int_t)at->address, json_text(at->text),
                                (json_int_t)line_at(places, object, at->address)));
    }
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

json_t *places_listings(places_t *places, const profile_t *profile, const char *const *wanted,
                        GError **error)
{
    json_t *const listings = json_keep(places->arena, json_array());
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
        if (!add_code(places, profile, holder, listing, error))
            return NULL;
    }
    return listings;
}
