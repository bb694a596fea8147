/* Reads the tracer's files. The traced program could have written them, so nothing is trusted. */

#include "analysis/cycles/model.h"
#include "analysis/formats/objdump.h"

enum {
    MOST_OBJECTS = 4096,
    MOST_WINDOWS = 1500, /* further ones are passed over */
    STRING_BYTES_A_CYCLE = 32,
};

static const uint64_t address_mask = ((uint64_t)1 << TRACE_OBJECT_SHIFT) - 1;

trace_t *trace_new(void)
{
    arena_t *const arena = arena_new();
    trace_t *const trace = ARENA_NEW(arena, trace_t, 1);
    *trace = (trace_t){
        .objects = arena_pointers(arena),
        .sites = arena_pointers(arena),
        .samples = arena_pointers(arena),
        .windows = arena_pointers(arena),
        .accesses = arena_array(arena, sizeof(traced_access_t)),
        .by_code = arena_hashed(arena, g_int64_hash, g_int64_equal),
        .arena = arena,
    };
    g_ptr_array_add(trace->objects, arena_text(arena, ""));
    return trace;
}

void trace_free(trace_t *trace)
{
    if (trace)
        arena_free(trace->arena);
}

static uint64_t object_number(trace_t *trace, const char *path)
{
    guint index = 0;
    if (g_ptr_array_find_with_equal_func(trace->objects, path, g_str_equal, &index) ||
        trace->objects->len == MOST_OBJECTS)
        return index;
    g_ptr_array_add(trace->objects, arena_text(trace->arena, path));
    return trace->objects->len - 1;
}

static site_t *site_at(trace_t *trace, uint64_t code)
{
    site_t *site = g_hash_table_lookup(trace->by_code, &code);
    if (site)
        return site;
    const char *const object = trace->objects->pdata[code >> TRACE_OBJECT_SHIFT];
    site = ARENA_NEW(trace->arena, site_t, 1);
    *site = (site_t){
        .code = code,
        .object = object,
        .is_library = *object != '/' || g_str_has_prefix(object, "/usr/lib") ||
                      g_str_has_prefix(object, "/lib"),
        .index = trace->sites->len,
        .text = "",
        .operation = {.kind = KIND_ALU, .is_unknown = true},
    };
    g_hash_table_insert(trace->by_code, &site->code, site);
    g_ptr_array_add(trace->sites, site);
    return site;
}

site_t *trace_site(trace_t *trace, const char *object, uint64_t address)
{
    return site_at(trace,
                   object_number(trace, object) << TRACE_OBJECT_SHIFT | (address & address_mask));
}

uint64_t site_address(const site_t *site)
{
    return site->code & address_mask;
}

/* One file, whose objects and sites have numbers of their own. */
typedef struct {
    trace_t *trace;
    GArray *objects; /* of uint64_t: their numbers in the trace */
    GArray *sites;   /* of guint: the same */
} reader_t;

static bool renumber(const reader_t *reader, uint64_t *code)
{
    const uint64_t object = *code >> TRACE_OBJECT_SHIFT;
    if (object >= reader->objects->len)
        return false;
    *code = g_array_index(reader->objects, uint64_t, object) << TRACE_OBJECT_SHIFT |
            (*code & address_mask);
    return true;
}

static bool read_object(const reader_t *reader, const char *payload, size_t bytes)
{
    g_autofree char *path = g_strndup(payload, bytes);
    APPEND(reader->objects, uint64_t, object_number(reader->trace, path));
    return true;
}

static bool read_sites(const reader_t *reader, const char *payload, size_t bytes)
{
    traced_site_t traced;
    for (; bytes >= sizeof traced; payload += sizeof traced, bytes -= sizeof traced) {
        memcpy(&traced, payload, sizeof traced);
        if (!renumber(reader, &traced.code) || traced.length > sizeof traced.bytes)
            return false;
        site_t *const site = site_at(reader->trace, traced.code);
        site->length = traced.length;
        memcpy(site->bytes, traced.bytes, traced.length);
        g_array_append_val(reader->sites, site->index);
    }
    return bytes == 0;
}

static snapshot_t *read_stack(const reader_t *reader, const char *payload, size_t bytes)
{
    traced_stack_t stack = {0};
    memcpy(&stack, payload, MIN(bytes, sizeof stack));
    if (stack.depth == 0 || stack.depth > TRACE_FRAMES)
        return NULL;
    snapshot_t *const snapshot = ARENA_NEW(reader->trace->arena, snapshot_t, 1);
    snapshot->weight = (double)MAX(stack.weight, 1);
    snapshot->frames = arena_pointers(reader->trace->arena);
    for (size_t i = stack.depth; i-- > 0;) {
        if (!renumber(reader, &stack.frames[i]))
            stack.frames[i] = 0; /* the unwinder ran off the stack */
        g_ptr_array_add(snapshot->frames, site_at(reader->trace, stack.frames[i]));
    }
    return snapshot;
}

static bool read_sample(const reader_t *reader, const char *payload, size_t bytes)
{
    snapshot_t *const sample = read_stack(reader, payload, bytes);
    if (sample)
        g_ptr_array_add(reader->trace->samples, sample);
    return sample != NULL;
}

static bool read_window(const reader_t *reader, const char *payload, size_t bytes)
{
    if (reader->trace->windows->len == MOST_WINDOWS)
        return true;
    snapshot_t *const window = read_stack(reader, payload, bytes);
    if (!window || bytes < sizeof(traced_stack_t))
        return false;
    window->steps = arena_array(reader->trace->arena, sizeof(traced_step_t));
    g_array_append_vals(window->steps, payload + sizeof(traced_stack_t),
                        (guint)((bytes - sizeof(traced_stack_t)) / sizeof(traced_step_t)));
    for (guint i = 0; i < window->steps->len; i++) {
        traced_step_t *const step = &g_array_index(window->steps, traced_step_t, i);
        if (step->site >= reader->sites->len || step->bytes > LINE_BYTES ||
            MAX(step->lookup.level, step->lookup.dirtied) >= LEVELS || step->lookup.tlb_misses > 2)
            return false;
        step->site = g_array_index(reader->sites, guint, step->site);
    }
    g_ptr_array_add(reader->trace->windows, window);
    return true;
}

static bool read_accesses(const reader_t *reader, const char *payload, size_t bytes)
{
    g_array_append_vals(reader->trace->accesses, payload, (guint)(bytes / sizeof(traced_access_t)));
    return bytes % sizeof(traced_access_t) == 0;
}

static bool read_total(const reader_t *reader, const char *payload, size_t bytes)
{
    traced_total_t total = {0};
    memcpy(&total, payload, MIN(bytes, sizeof total));
    reader->trace->instructions += (double)total.instructions;
    reader->trace->regions += (double)total.regions;
    reader->trace->threads = fmax(reader->trace->threads, (double)total.threads);
    return bytes == sizeof total;
}

bool trace_read(trace_t *trace, const void *bytes, size_t size, GError **error)
{
    static bool (*const readers[])(const reader_t *, const char *, size_t) = {
        [RECORD_OBJECT] = read_object,     [RECORD_SITES] = read_sites,
        [RECORD_SAMPLE] = read_sample,     [RECORD_WINDOW] = read_window,
        [RECORD_ACCESSES] = read_accesses, [RECORD_TOTAL] = read_total,
    };
    g_autoptr(GArray) objects = g_array_set_size(g_array_new(false, true, sizeof(uint64_t)), 1);
    g_autoptr(GArray) sites = g_array_new(false, false, sizeof(guint));
    const reader_t reader = {trace, objects, sites};
    bool has_ended = false;
    trace_header_t header;
    for (size_t at = 0; size - at >= sizeof header; at += header.bytes) {
        memcpy(&header, (const char *)bytes + at, sizeof header);
        at += sizeof header;
        has_ended = header.type == RECORD_TOTAL && header.bytes == size - at;
        if (header.bytes > size - at)
            break;
        if (header.type >= G_N_ELEMENTS(readers) ||
            !readers[header.type](&reader, (const char *)bytes + at, header.bytes))
            return fail_machine(error, "the tracer's file is damaged at byte %zu",
                                at - sizeof header);
    }
    trace->is_cut_short |= !has_ended;
    return true;
}

GByteArray *trace_code(const trace_t *trace)
{
    GByteArray *const code = g_byte_array_new();
    EACH (const site_t, site, trace->sites)
        g_byte_array_append(code, site->bytes, site->length);
    return code;
}

bool trace_decode(trace_t *trace, arch_t arch, char *disassembly, GError **error)
{
    const disassembly_t *const parsed = objdump_parse(trace->arena, disassembly, error);
    if (!parsed || parsed->instructions->len == 0)
        return parsed != NULL;
    const char *const object = g_array_index(parsed->instructions, instruction_t, 0).object;
    uint64_t offset = 0;
    EACH (site_t, site, trace->sites) {
        const instruction_t *const found = disassembly_find(parsed, object, offset);
        offset += site->length;
        if (found && site->length) {
            site->text = found->text;
            site->operation = decode_operation(arch, site->text);
        }
    }
    return true;
}

/* valgrind splits some vector accesses into lanes, which are joined again. */
static void add_access(event_t *event, const traced_step_t *step)
{
    memory_use_t *const use = step->is_store ? &event->store : &event->load;
    if (!use->bytes) {
        *use = (memory_use_t){step->address, step->bytes, step->lookup};
    } else if (step->address == use->address + use->bytes &&
               use->bytes + step->bytes <= LINE_BYTES) {
        use->bytes = (uint8_t)(use->bytes + step->bytes);
        use->lookup = step->lookup.level > use->lookup.level ? step->lookup : use->lookup;
    }
}

/* valgrind runs a `rep` an element at a time, and a CPU about a vector at a time. */
static bool is_folded(const event_t *event)
{
    return event->site->operation.repeats && !event->is_counted && !event->load.lookup.level &&
           !event->store.lookup.level &&
           event->store.address % STRING_BYTES_A_CYCLE >= event->store.bytes;
}

GArray *window_events(const trace_t *trace, const snapshot_t *window)
{
    GArray *const events =
        g_array_set_size(g_array_new(false, false, sizeof(event_t)), window->steps->len);
    guint count = 0;
    event_t *event = NULL;
    for (guint i = 0; i < window->steps->len; i++) {
        const traced_step_t *const step = &g_array_index(window->steps, traced_step_t, i);
        site_t *const site = trace->sites->pdata[step->site];
        if (!event || !step->continues || site->operation.gathers) {
            const bool is_counted = !event || site != event->site;
            if (event) {
                event->is_taken = is_counted && event->site->operation.jump &&
                                  site->code != event->site->code + event->site->length;
                count -= is_folded(event);
            }
            event = &g_array_index(events, event_t, count++);
            *event = (event_t){.site = site, .is_counted = is_counted};
        }
        add_access(event, step);
        event->is_mispredicted |= step->is_mispredicted != 0;
    }
    return g_array_set_size(events, count);
}
