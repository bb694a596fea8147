#include "analysis/formats/recording.h"

#include <math.h>
#include <string.h>

enum { LOOP_LIMIT = 2000 }; /* instructions; a longer way back is no loop that a reader could use */

const char *const function_kind_names[FUNCTION_KINDS] = {"named", "unnamed", "inlined", "none"};

typedef struct {
    arena_t *arena;
    recording_t *recording;
    GStringChunk *strings;
} reader_t;

/* Equal texts share one copy, so objects can be compared by address. */
static const char *kept(const reader_t *reader, const char *text)
{
    return g_string_chunk_insert_const(reader->strings, text ? text : "");
}

static json_int_t integer_at(const json_t *row, size_t column)
{
    const json_t *const value = json_array_get(row, column);
    return json_is_integer(value) ? json_integer_value(value) : -1;
}

static unsigned line_at(const json_t *row, size_t column)
{
    const json_int_t line = integer_at(row, column);
    return line > 0 && line < G_MAXINT ? (unsigned)line : 0;
}

/* NULL if there is no such element. */
static void *element(const GArray *array, json_int_t index)
{
    return index >= 0 && index < array->len ? ITEM_AT(array, (guint)index) : NULL;
}

static double amount(const json_t *run, const char *key)
{
    const double value = json_get_number(run, key);
    return value >= 0.0 ? value : NAN;
}

static sampled_run_t read_run(const reader_t *reader, const json_t *run)
{
    return (sampled_run_t){
        .runs = amount(run, "runs"),
        .elapsed_s = amount(run, "elapsed_s"),
        .user_s = amount(run, "user_s"),
        .system_s = amount(run, "system_s"),
        .queued_s = amount(run, "queued_s"),
        .region_s = amount(run, "region_s"),
        .serial_s = amount(run, "serial_s"),
        .peak_bytes = amount(run, "peak_bytes"),
        .threads = amount(run, "threads"),
        .workers = amount(run, "workers"),
        .is_first_alone = json_is_true(json_object_get(run, "is_first_alone")),
        .trouble = kept(reader, json_get_text(run, "trouble")),
    };
}

static bool read_function(const reader_t *reader, const json_t *row)
{
    function_t function = {.name = kept(reader, json_get_text(row, "name")),
                           .symbol = kept(reader, json_get_text(row, "symbol")),
                           .object = kept(reader, json_get_text(row, "object"))};
    while (function.kind < FUNCTION_KINDS &&
           strcmp(function_kind_names[function.kind], json_get_text(row, "kind")) != 0)
        function.kind++;
    g_array_append_val(reader->recording->functions, function);
    return function.kind < FUNCTION_KINDS;
}

static bool read_file(const reader_t *reader, const json_t *row)
{
    const source_file_t file = {.path = kept(reader, json_get_text(row, "path")),
                                .is_own = json_is_true(json_object_get(row, "is_own")),
                                .is_newer = json_is_true(json_object_get(row, "is_newer"))};
    g_array_append_val(reader->recording->files, file);
    return *file.path;
}

static bool read_place(const reader_t *reader, const json_t *row)
{
    const place_t place = {.function = element(reader->recording->functions, integer_at(row, 0)),
                           .holder = element(reader->recording->functions, integer_at(row, 1)),
                           .address = (guint64)integer_at(row, 2),
                           .file = element(reader->recording->files, integer_at(row, 3)),
                           .line = line_at(row, 4)};
    g_array_append_val(reader->recording->places, place);
    return place.function && place.holder;
}

static bool read_stack(const reader_t *reader, const json_t *row)
{
    const sampled_stack_t stack = {.samples = (double)integer_at(row, 0),
                                   .seconds = json_number_value(json_array_get(row, 1)),
                                   .places = arena_pointers(reader->arena)};
    g_array_append_val(reader->recording->stacks, stack);
    for (size_t i = 2; i < json_array_size(row); i++) {
        place_t *const place = element(reader->recording->places, integer_at(row, i));
        if (!place)
            return false;
        g_ptr_array_add(stack.places, place);
    }
    return stack.samples >= 0.0 && stack.seconds > 0.0 && stack.seconds < 1e12 &&
           stack.places->len > 0 && stack.places->len <= RECORDING_DEPTH_LIMIT;
}

static bool read_code(const reader_t *reader, const json_t *rows, arch_t arch, GArray *code)
{
    json_int_t last = -1;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *const row = json_array_get(rows, i);
        if (integer_at(row, 0) <= last)
            return false;
        last = integer_at(row, 0);
        const char *const text = kept(reader, json_string_value(json_array_get(row, 1)));
        const listed_instruction_t instruction = {.address = (guint64)last,
                                                  .text = text,
                                                  .line = line_at(row, 2),
                                                  .opcode = opcode_classify(arch, text)};
        g_array_append_val(code, instruction);
    }
    return code->len <= RECORDING_CODE_LIMIT;
}

static bool read_source(const reader_t *reader, const json_t *rows, GArray *source)
{
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *const row = json_array_get(rows, i);
        const listed_line_t line = {.file = element(reader->recording->files, integer_at(row, 0)),
                                    .line = line_at(row, 1),
                                    .text =
                                        kept(reader, json_string_value(json_array_get(row, 2)))};
        if (!line.file)
            return false;
        g_array_append_val(source, line);
    }
    return source->len <= RECORDING_CODE_LIMIT;
}

static bool read_listing(const reader_t *reader, const json_t *row)
{
    const json_t *const holder = json_object_get(row, "holder");
    const listing_t listing = {
        .holder = element(reader->recording->functions, json_integer_value(holder)),
        .code = arena_array(reader->arena, sizeof(listed_instruction_t)),
        .source = arena_array(reader->arena, sizeof(listed_line_t)),
    };
    g_array_append_val(reader->recording->listings, listing);
    return listing.holder && reader->recording->listings->len <= RECORDING_LISTING_LIMIT &&
           read_code(reader, json_object_get(row, "code"),
                     arch_of_format(json_get_text(row, "format")), listing.code) &&
           read_source(reader, json_object_get(row, "source"), listing.source);
}

const recording_t *recording_read(arena_t *arena, const json_t *json, GError **error)
{
    /* In this order, each array is complete before anything points into it. */
    static const struct {
        const char *key;
        bool (*read)(const reader_t *reader, const json_t *row);
    } parts[] = {{"functions", read_function},
                 {"files", read_file},
                 {"places", read_place},
                 {"stacks", read_stack},
                 {"listings", read_listing}};

    const reader_t reader = {.arena = arena,
                             .recording = ARENA_NEW(arena, recording_t, 1),
                             .strings = arena_keep(arena, g_string_chunk_new(4096),
                                                   (GDestroyNotify)g_string_chunk_free)};
    *reader.recording = (recording_t){
        .run = read_run(&reader, json_object_get(json, "run")),
        .functions = arena_array(arena, sizeof(function_t)),
        .files = arena_array(arena, sizeof(source_file_t)),
        .places = arena_array(arena, sizeof(place_t)),
        .stacks = arena_array(arena, sizeof(sampled_stack_t)),
        .listings = arena_array(arena, sizeof(listing_t)),
    };
    for (size_t p = 0; p < G_N_ELEMENTS(parts); p++) {
        const json_t *const rows = json_object_get(json, parts[p].key);
        for (size_t i = 0; i < json_array_size(rows); i++) {
            if (!parts[p].read(&reader, json_array_get(rows, i))) {
                set_input_error(error, "entry %zu of \"%s\" is damaged, or over a limit", i + 1,
                                parts[p].key);
                return NULL;
            }
        }
    }
    return reader.recording;
}

const place_t *stack_own_place(const sampled_stack_t *stack)
{
    EACH (const place_t, place, stack->places) {
        if (place->file && place->file->is_own)
            return place;
    }
    return NULL;
}

bool object_is_libc(const char *path)
{
    return strstr(path, "/libc.so") || strstr(path, "/ld-linux");
}

static const listed_instruction_t *code_at(const GArray *code, guint index)
{
    return &g_array_index(code, listed_instruction_t, index);
}

guint listing_index(const listing_t *listing, guint64 address)
{
    const GArray *const code = listing->code;
    guint low = 0;
    for (guint high = code->len; low < high;) {
        const guint middle = low + (high - low) / 2;
        if (code_at(code, middle)->address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    const bool is_inside =
        low > 0 && address - code_at(code, low - 1)->address < OPCODE_LONGEST_BYTES;
    return is_inside ? low - 1 : code->len;
}

/* Where a jump goes; code->len for any other instruction, or a jump out of the listing. */
static guint target_of(const listing_t *listing, guint index)
{
    const GArray *const code = listing->code;
    const guint64 target = code_at(code, index)->opcode.target;
    const guint found = target ? listing_index(listing, target) : code->len;
    return found < code->len && code_at(code, found)->address == target ? found : code->len;
}

/* Compilers also jump back from a rare case to rejoin the usual path, and that is no loop. */
static bool leads_to(const listing_t *listing, guint first, guint last)
{
    bool is_reached[LOOP_LIMIT] = {true};
    for (guint i = first; i < last; i++) {
        const opcode_t opcode = code_at(listing->code, i)->opcode;
        const guint target = target_of(listing, i);
        if (!is_reached[i - first])
            continue;
        if (target > i && target <= last)
            is_reached[target - first] = true;
        /* A jump through a table may go anywhere, so also on. */
        if (!opcode.is_return && !(opcode.is_unconditional && opcode.target))
            is_reached[i + 1 - first] = true;
    }
    return is_reached[last - first];
}

static void classify(listed_loop_t *loop, const GArray *code)
{
    for (guint i = loop->first; i < loop->first + loop->count; i++) {
        const opcode_t opcode = code_at(code, i)->opcode;
        loop->is_known |= opcode.is_known;
        loop->packed += opcode.is_packed;
        loop->scalar_fp += opcode.flops && !opcode.is_packed;
        if (opcode.is_packed)
            loop->vector_bits = MAX(loop->vector_bits, opcode.vector_bits);
        else
            loop->moved_bits = MAX(loop->moved_bits, opcode.vector_bits);
    }
}

listed_loop_t listing_hottest_loop(const listing_t *listing, const double *seconds)
{
    const GArray *const code = listing->code;
    /* The length of the loop that starts at each instruction: to the last jump back to it. */
    g_autofree guint *lengths = g_new0(guint, code->len + 1);
    for (guint last = 0; last < code->len; last++) {
        const guint first = target_of(listing, last);
        if (first <= last && last - first < LOOP_LIMIT && leads_to(listing, first, last))
            lengths[first] = last - first + 1;
    }

    g_autofree double *own_s = g_new0(double, code->len + 1);
    guint hottest = code->len;
    for (guint i = 0; i < code->len; i++) {
        guint smallest = code->len;
        for (guint first = i - MIN(i, LOOP_LIMIT); first <= i; first++) {
            if (first + lengths[first] > i &&
                (smallest == code->len || lengths[first] < lengths[smallest]))
                smallest = first;
        }
        if (smallest == code->len)
            continue;
        own_s[smallest] += seconds[i];
        if (own_s[smallest] > own_s[hottest])
            hottest = smallest;
    }

    listed_loop_t loop = {.first = hottest, .count = lengths[hottest]};
    for (guint i = loop.first; i < loop.first + loop.count; i++)
        loop.seconds += seconds[i];
    classify(&loop, code);
    return loop;
}
