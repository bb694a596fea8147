/*
 * Finds loops in what ran, with no need for the program's source or its flow graph. When an
 * instruction recurs within one call of its function, all that ran there in between is a loop.
 *
 * The core overlaps a short iteration with its neighbours, so that their cycles cannot be told
 * apart. A short loop therefore takes in its inner loops and all that it calls.
 */
#include "analysis/cycles/model.h"

enum {
    SHORT_ITERATION = 400, /* instructions, with those of its calls */
    SHORT = 0,
    LONG = 1,
    CALL_BYTES = 7,
};

static site_t *root_of(site_t *site, size_t length)
{
    while (site->group[length] != site)
        site = site->group[length] = site->group[length]->group[length];
    return site;
}

static void join(site_t *site, site_t *other, size_t length)
{
    if (!site->group[length])
        site->group[length] = site;
    root_of(site, length)->group[length] = root_of(other, length);
}

site_t *loop_of(site_t *site)
{
    if (site->group[SHORT])
        return root_of(site, SHORT);
    return site->group[LONG] ? root_of(site, LONG) : NULL;
}

/* An instruction on the way from the window's start to now, with every finished cycle cut out. */
typedef struct {
    site_t *site;
    guint last_run;
    guint outer_index; /* its path_index in an outer call of the same function */
} stop_t;

static void cut_path(GArray *path, guint length)
{
    for (guint i = path->len; i-- > length;) {
        const stop_t *const stop = &g_array_index(path, stop_t, i);
        stop->site->path_index = stop->outer_index;
    }
    g_array_set_size(path, length);
}

static void follow_window(const GArray *events)
{
    g_autoptr(GArray) path = g_array_new(false, false, sizeof(stop_t));
    g_autoptr(GArray) calls = g_array_set_size(g_array_new(false, true, sizeof(guint)), 1);
    for (guint i = 0; i < events->len; i++) {
        const event_t *const event = &g_array_index(events, event_t, i);
        site_t *const site = event->site;
        const guint call_start = g_array_index(calls, guint, calls->len - 1);
        if (site->path_index <= call_start) {
            const stop_t stop = {site, i, site->path_index};
            site->path_index = g_array_append_val(path, stop)->len;
        } else if (event->is_counted) {
            stop_t *const head = &g_array_index(path, stop_t, site->path_index - 1);
            const size_t length = i - head->last_run > SHORT_ITERATION ? LONG : SHORT;
            for (const stop_t *stop = head; stop < &g_array_index(path, stop_t, path->len); stop++)
                join(stop->site, site, length);
            head->last_run = i;
            cut_path(path, site->path_index);
        }
        site->jumps_back |= site->operation.jump == JUMP_CONDITIONAL && event->is_taken &&
                            event[1].site->code <= site->code;
        if (site->operation.jump == JUMP_CALL) {
            g_array_append_val(calls, path->len);
        } else if (site->operation.jump == JUMP_RETURN) {
            cut_path(path, call_start);
            g_array_set_size(calls, MAX(calls->len - 1, 1));
        }
    }
    cut_path(path, 0);
}

static site_t *function_of(trace_t *trace, const locator_t *locator, site_t *site)
{
    if (!site->function)
        site->function =
            trace_site(trace, site->object,
                       locator->function_start(locator->context, site->object, site_address(site)));
    return site->function;
}

void loops_find(trace_t *trace, const locator_t *locator)
{
    EACH (const snapshot_t, window, trace->windows) {
        g_autoptr(GArray) events = window_events(trace, window);
        follow_window(events);
    }
    /* A compiler that vectorises or inlines makes several loops of one. They end on one line. */
    g_autoptr(GPtrArray) ends = g_ptr_array_new();
    EACH (site_t, site, trace->sites) {
        if (!site->jumps_back || !site->group[SHORT])
            continue;
        g_autoptr(json_t) place =
            locator->describe(locator->context, site->object, site_address(site));
        site->line = json_get_number(place, "line");
        EACH (site_t, end, ends) {
            if (site->line > 0.0 && end->line == site->line &&
                function_of(trace, locator, end) == function_of(trace, locator, site))
                join(site, end, SHORT);
        }
        g_ptr_array_add(ends, site);
    }
}

/* A caller's frame is the last byte of its call. */
static site_t *instruction_around(const trace_t *trace, site_t *frame)
{
    for (uint64_t back = 1; !frame->length && back < CALL_BYTES; back++) {
        site_t *const site = g_hash_table_lookup(trace->by_code, &(uint64_t){frame->code - back});
        if (site && site->length > back)
            return site;
    }
    return frame;
}

owner_t loops_owner(trace_t *trace, const locator_t *locator, const GPtrArray *frames)
{
    /* The outermost short loop; else the innermost loop; else the innermost function. */
    site_t **const frame = (site_t **)frames->pdata;
    guint chosen = frames->len - 1;
    for (guint i = 0; i < frames->len; i++) {
        if (!frame[i]->instruction)
            frame[i]->instruction = instruction_around(trace, frame[i]);
        frame[i] = frame[i]->instruction;
        if (frame[i]->group[SHORT] || frame[i]->group[LONG])
            chosen = i;
        if (frame[i]->group[SHORT])
            break;
    }
    /* A library's time belongs to the call that asked for it. */
    guint caller = chosen;
    while (caller > 0 && frame[caller]->is_library)
        caller--;
    site_t *const site = frame[frame[caller]->is_library ? chosen : caller];
    if (loop_of(site) || site != frame[chosen])
        return (owner_t){loop_of(site) ? loop_of(site) : site, site};
    return (owner_t){function_of(trace, locator, site), site};
}
