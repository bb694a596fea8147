#include "analysis/measure/tools/places.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/text.h"

typedef struct {
    char *path;         /* without links, as valgrind names it too */
    symbols_t *symbols; /* NULL if it cannot be read */
    time_t built;
} object_t;

struct places {
    GHashTable *objects; /* by the name that was asked for */
    json_t *json;
    json_t *indices;   /* "functions" and "files", each from a key to its index */
    json_t *addresses; /* the answers of places_at */
};

static void object_free(void *data)
{
    object_t *const object = data;
    symbols_free(object->symbols);
    g_free(object->path);
    g_free(object);
}

places_t *places_new(void)
{
    places_t *const places = g_new(places_t, 1);
    *places = (places_t){
        .objects = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, object_free),
        .json = json_pack("{s:[], s:[], s:[]}", "functions", "files", "places"),
        .indices = json_pack("{s:{}, s:{}}", "functions", "files"),
        .addresses = json_object(),
    };
    return places;
}

void places_free(places_t *places)
{
    if (!places)
        return;
    g_hash_table_unref(places->objects);
    json_decref(places->json);
    json_decref(places->indices);
    json_decref(places->addresses);
    g_free(places);
}

static const object_t *object_named(places_t *places, const char *name)
{
    object_t *object = g_hash_table_lookup(places->objects, name);
    if (object)
        return object;
    object = g_new0(object_t, 1);
    g_autofree char *real = g_path_is_absolute(name) ? realpath(name, NULL) : NULL;
    object->path = g_strdup(real ? real : name);
    struct stat info;
    if (real && stat(real, &info) == 0) {
        object->symbols = symbols_open(real);
        object->built = info.st_mtime;
    }
    g_hash_table_insert(places->objects, g_strdup(name), object);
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

static json_int_t file_index(places_t *places, const object_t *object, const char *path)
{
    if (!path || !*path)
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

char *places_symbol_name(const symbol_t *symbol, const char *object)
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
    g_autofree char *holder_name = places_symbol_name(symbol, object->path);
    const json_int_t holder =
        function_index(places, object->path, holder_name,
                       symbol && symbol->name ? FUNCTION_NAMED : FUNCTION_UNNAMED);

    json_t *const found = json_array();
    g_autoptr(GArray) frames = frames_at(object, address);
    for (guint i = 0; i < frames->len; i++) {
        const source_frame_t *const frame = &g_array_index(frames, source_frame_t, i);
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

unsigned places_line(places_t *places, const char *object_name, guint64 address)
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
        json_object_set_new(function, "name", json_text(name));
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
