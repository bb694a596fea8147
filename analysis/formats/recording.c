#include "analysis/formats/recording.h"

enum { LOOP_LIMIT = 2000 }; /* instructions; a longer way back is no loop that a reader could use */

const char *const function_kind_names[FUNCTION_KINDS] = {"named", "unnamed", "inlined", "none"};

/* Equal texts share one copy, so objects can be compared by address. */
static const char *kept(arena_t *arena, const json_t *text)
{
    return arena_intern(arena, json_as_text(text));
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

static sampled_run_t read_run(arena_t *arena, const json_t *run)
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
        .is_first_alone = json_get_flag(run, "is_first_alone"),
        .trouble = kept(arena, json_at(run, "trouble")),
    };
}

static bool read_function(arena_t *arena, recording_t *recording, const json_t *row)
{
    function_kind_t kind = 0;
    while (kind < FUNCTION_KINDS &&
           strcmp(function_kind_names[kind], json_get_text(row, "kind")) != 0)
        kind++;
    APPEND(recording->functions, function_t, kept(arena, json_at(row, "name")),
           kept(arena, json_at(row, "symbol")), kept(arena, json_at(row, "object")), kind);
    return kind < FUNCTION_KINDS;
}

static bool read_file(arena_t *arena, recording_t *recording, const json_t *row)
{
    const char *const path = kept(arena, json_at(row, "path"));
    APPEND(recording->files, source_file_t, path, .is_own = json_get_flag(row, "is_own"),
           .is_newer = json_get_flag(row, "is_newer"));
    return *path;
}

static bool read_place(arena_t *arena G_GNUC_UNUSED, recording_t *recording, const json_t *row)
{
    const place_t place = {.function = element(recording->functions, integer_at(row, 0)),
                           .holder = element(recording->functions, integer_at(row, 1)),
                           .address = (guint64)integer_at(row, 2),
                           .file = element(recording->files, integer_at(row, 3)),
                           .line = line_at(row, 4)};
    g_array_append_val(recording->places, place);
    return place.function && place.holder;
}

static bool read_stack(arena_t *arena, recording_t *recording, const json_t *row)
{
    const sampled_stack_t stack = {.samples = (double)integer_at(row, 0),
                                   .seconds = json_as_number(json_array_get(row, 1)),
                                   .places = arena_pointers(arena)};
    g_array_append_val(recording->stacks, stack);
    for (size_t i = 2; i < json_array_size(row); i++)
        g_ptr_array_add(stack.places, element(recording->places, integer_at(row, i)));
    return stack.samples >= 0.0 && stack.seconds > 0.0 && stack.seconds < 1e12 &&
           stack.places->len > 0 && stack.places->len <= RECORDING_DEPTH_LIMIT &&
           !g_ptr_array_find(stack.places, NULL, NULL);
}

static bool read_listing(arena_t *arena, recording_t *recording, const json_t *row)
{
    const listing_t listing = {
        .holder = element(recording->functions, json_integer_value(json_at(row, "holder"))),
        .code = arena_array(arena, sizeof(listed_instruction_t)),
        .source = arena_array(arena, sizeof(listed_line_t)),
    };
    g_array_append_val(recording->listings, listing);
    const arch_t arch = arch_of_format(json_get_text(row, "format"));
    json_int_t last = -1;
    EACH (const json_t, code, json_at(row, "code")) {
        if (integer_at(code, 0) <= last || code_index == RECORDING_CODE_LIMIT)
            return false;
        last = integer_at(code, 0);
        const char *const text = kept(arena, json_array_get(code, 1));
        APPEND(listing.code, listed_instruction_t, (guint64)last, text, line_at(code, 2),
               opcode_classify(arch, text));
    }
    EACH (const json_t, line, json_at(row, "source")) {
        const source_file_t *const file = element(recording->files, integer_at(line, 0));
        if (!file || line_index == RECORDING_CODE_LIMIT)
            return false;
        APPEND(listing.source, listed_line_t, file, line_at(line, 1),
               kept(arena, json_array_get(line, 2)));
    }
    return listing.holder && recording->listings->len <= RECORDING_LISTING_LIMIT;
}

const recording_t *recording_read(arena_t *arena, const json_t *json, GError **error)
{
    /* In this order, each array is complete before anything points into it. */
    static const struct part {
        const char *key;
        bool (*read)(arena_t *arena, recording_t *recording, const json_t *row);
    } parts[] = {{"functions", read_function},
                 {"files", read_file},
                 {"places", read_place},
                 {"stacks", read_stack},
                 {"listings", read_listing}};

    recording_t *const recording =
        ARENA_MAKE(arena, recording_t, .run = read_run(arena, json_at(json, "run")),
                   .functions = arena_array(arena, sizeof(function_t)),
                   .files = arena_array(arena, sizeof(source_file_t)),
                   .places = arena_array(arena, sizeof(place_t)),
                   .stacks = arena_array(arena, sizeof(sampled_stack_t)),
                   .listings = arena_array(arena, sizeof(listing_t)));
    EACH (const struct part, part, ROWS(parts)) {
        EACH (const json_t, row, json_at(json, part->key)) {
            if (!part->read(arena, recording, row))
                return null_input(error, "entry %u of \"%s\" is damaged, or over a limit",
                                  row_index + 1, part->key);
        }
    }
    return recording;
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
    for (guint i = loop.first; i < loop.first + loop.count; i++) {
        const opcode_t opcode = code_at(code, i)->opcode;
        loop.seconds += seconds[i];
        loop.is_known |= opcode.is_known;
        loop.packed += opcode.is_packed;
        loop.scalar_fp += opcode.flops && !opcode.is_packed;
        if (opcode.is_packed)
            loop.vector_bits = MAX(loop.vector_bits, opcode.vector_bits);
        else
            loop.moved_bits = MAX(loop.moved_bits, opcode.vector_bits);
    }
    return loop;
}
