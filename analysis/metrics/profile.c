#include "analysis/metrics/profile.h"

#include "analysis/metrics/counts.h"
#include "analysis/metrics/formulas.h"

static const executed_t unknown_counts = {NAN, NAN, NAN, NAN};

/* What tells a row from the others. It goes by names, because two recordings may meet in it. */
typedef struct {
    const function_t *function;
    const char *path;
    guint64 number; /* a line or an address */
} row_key_t;

static row_key_t key_of(const profile_row_t *row)
{
    const place_t *const place = &row->place;
    row_key_t key = {row->grouping < BY_HOLDER ? place->function : place->holder, "", 0};
    if (row->grouping == BY_INSTRUCTION)
        key.number = place->address;
    if (row->grouping == BY_LINE || row->grouping == BY_HELD_LINE)
        key = (row_key_t){key.function, place->file->path, place->line};
    return key;
}

static guint hash_row(const void *row)
{
    const row_key_t key = key_of(row);
    return g_str_hash(key.function->symbol) + 1000003U * (guint)key.number;
}

static gboolean same_row(const void *a, const void *b)
{
    const row_key_t left = key_of(a);
    const row_key_t right = key_of(b);
    return ((const profile_row_t *)a)->grouping == ((const profile_row_t *)b)->grouping &&
           left.number == right.number && g_str_equal(left.path, right.path) &&
           g_str_equal(left.function->symbol, right.function->symbol) &&
           g_str_equal(left.function->object, right.function->object);
}

static profile_t *profile_new(arena_t *arena, source_t source, double total, double samples)
{
    profile_t *const profile = ARENA_MAKE(arena, profile_t, source, total, samples, .runs = 1.0,
                                          .executed = unknown_counts, .arena = arena,
                                          .index = arena_hashed(arena, hash_row, same_row));
    for (profile_grouping_t grouping = 0; grouping < GROUPINGS; grouping++)
        profile->rows[grouping] = arena_pointers(arena);
    return profile;
}

estimate_t profile_pct(const profile_t *profile, double cost)
{
    /* Functions that call each other can be charged for the same instructions more than once. */
    const double share = cost > profile->total ? 1.0 : ratio(cost, profile->total);
    const estimate_t interval = stats_share(share * profile->samples, profile->samples);
    return (estimate_t){100.0 * share, 100.0 * interval.low, 100.0 * interval.high};
}

static profile_row_t *row_new(const profile_t *profile, profile_grouping_t grouping, place_t place,
                              double self, double inclusive)
{
    return ARENA_MAKE(profile->arena, profile_row_t, grouping, place, self, inclusive, .calls = NAN,
                      .samples = NAN, .executed = unknown_counts,
                      .self_pct = profile_pct(profile, self),
                      .inclusive_pct = profile_pct(profile, inclusive));
}

/* For the tools that have added their costs up by function already. */
static profile_row_t *add_function(profile_t *profile, function_t function, double self,
                                   double inclusive, double calls)
{
    const function_t *const kept =
        arena_take(profile->arena, g_memdup2(&function, sizeof function));
    profile_row_t *const row =
        row_new(profile, BY_FUNCTION, (place_t){.function = kept, .holder = kept}, self, inclusive);
    row->calls = calls;
    g_ptr_array_add(profile->rows[BY_FUNCTION], row);
    return row;
}

profile_t *profile_of_gprof(arena_t *arena, const gprof_t *gprof, source_t source)
{
    profile_t *const profile =
        profile_new(arena, source, gprof->total_s, gprof_samples(gprof, gprof->total_s));
    EACH (const gprof_function_t, flat, gprof->functions) {
        const function_t function = {flat->name, flat->name, "", FUNCTION_NAMED};
        profile_row_t *const row = add_function(profile, function, flat->self_s, NAN, flat->calls);
        /* gprof's own shares are finer than its seconds, and right even if rows are missing. */
        row->samples = gprof_samples(gprof, flat->self_s);
        const estimate_t share = stats_share(row->samples, profile->samples);
        row->self_pct = (estimate_t){flat->self_pct, 100.0 * share.low, 100.0 * share.high};
    }
    return profile;
}

profile_t *profile_of_callgrind(arena_t *arena, const callgrind_t *callgrind)
{
    profile_t *const profile =
        profile_new(arena, SOURCE_COUNTED, callgrind_cost(callgrind, callgrind->totals, "Ir"), NAN);
    EACH (const callgrind_function_t, counted, callgrind->functions) {
        const function_t function = {
            arena_take(arena, callgrind_name(counted)), counted->name, counted->object,
            callgrind_has_symbol(counted) ? FUNCTION_NAMED : FUNCTION_UNNAMED};
        add_function(profile, function, callgrind_cost(callgrind, counted->self, "Ir"),
                     callgrind_cost(callgrind, counted->inclusive, "Ir"), counted->calls);
    }
    return profile;
}

static bool has_row(profile_grouping_t grouping, const place_t *place)
{
    return (grouping != BY_LINE && grouping != BY_HELD_LINE) || (place->file && place->line);
}

const profile_row_t *profile_row_at(const profile_t *profile, profile_grouping_t grouping,
                                    const place_t *place)
{
    const profile_row_t key = {.grouping = grouping, .place = *place};
    return has_row(grouping, place) ? g_hash_table_lookup(profile->index, &key) : NULL;
}

/* Finds it or makes it. A new one is also added to `list`, unless that is NULL. */
static profile_row_t *row_for(profile_t *profile, profile_grouping_t grouping, const place_t *place,
                              GPtrArray *list)
{
    profile_row_t *row = (profile_row_t *)profile_row_at(profile, grouping, place);
    if (row || !has_row(grouping, place))
        return row;
    row = row_new(profile, grouping, *place, 0.0, 0.0);
    g_hash_table_add(profile->index, row);
    if (list)
        g_ptr_array_add(list, row);
    return row;
}

static void add_up(profile_t *profile, profile_grouping_t grouping)
{
    GPtrArray *const rows = profile->rows[grouping];
    g_autoptr(GHashTable) last_stacks = g_hash_table_new(NULL, NULL); /* by row */
    EACH (const sampled_stack_t, stack, profile->recording->stacks) {
        const place_t *const innermost = stack->places->pdata[0];
        const place_t *const own = stack_own_place(stack);
        EACH (const place_t, place, stack->places) {
            const bool is_held =
                place_index == 0 || (place == own && own->holder != innermost->holder);
            profile_row_t *const row =
                grouping < BY_HOLDER || is_held ? row_for(profile, grouping, place, rows) : NULL;
            if (!row || g_hash_table_lookup(last_stacks, row) == stack)
                continue;
            g_hash_table_insert(last_stacks, row, (void *)stack);
            row->self += place_index == 0 ? stack->seconds : 0.0;
            row->inclusive += stack->seconds;
        }
    }
    EACH (profile_row_t, row, rows) {
        row->self_pct = profile_pct(profile, row->self);
        row->inclusive_pct = profile_pct(profile, row->inclusive);
    }
    SORT_BY(rows, profile_row_t, inclusive, SORT_FALLING);
    if (grouping < BY_HOLDER)
        SORT_BY(rows, profile_row_t, self, SORT_FALLING);
}

static void add_loop(profile_t *profile, const listing_t *listing)
{
    const place_t place = {.function = listing->holder, .holder = listing->holder};
    double *const seconds = ARENA_NEW(profile->arena, double, listing->code->len + 1);
    EACH (const profile_row_t, at, profile->rows[BY_INSTRUCTION]) {
        if (at->place.holder == listing->holder)
            seconds[listing_index(listing, at->place.address)] += at->inclusive;
    }
    const profile_row_t *const holder = row_for(profile, BY_HOLDER, &place, NULL);
    profile_row_t *const row = row_new(profile, BY_LOOP, place, holder->self, holder->inclusive);
    row->listing = listing;
    row->instruction_s = seconds;
    row->loop = listing_hottest_loop(listing, seconds);
    g_ptr_array_add(profile->rows[BY_LOOP], row);
}

profile_t *profile_of_recording(arena_t *arena, const recording_t *recording)
{
    profile_t *const profile = profile_new(arena, SOURCE_SAMPLED, 0.0, 0.0);
    profile->recording = recording;
    profile->runs = recording->run.runs;
    EACH (const sampled_stack_t, stack, recording->stacks) {
        profile->total += stack->seconds;
        profile->samples += stack->samples;
    }
    for (profile_grouping_t grouping = 0; grouping < BY_LOOP; grouping++)
        add_up(profile, grouping);
    EACH (const listing_t, listing, recording->listings)
        add_loop(profile, listing);
    return profile;
}

/* 0 for the events that were counted, and NAN for the others. */
static executed_t no_counts(const profile_t *profile)
{
    const executed_t all = profile->executed;
    return (executed_t){0.0, 0.0 * all.l1_misses, 0.0 * all.ll_misses, 0.0 * all.mispredictions};
}

static void add_site(profile_t *profile, profile_row_t *row, const callgrind_site_t *site)
{
    if (isnan(row->executed.instructions)) {
        row->executed = no_counts(profile);
        if (row->grouping == BY_FUNCTION)
            g_ptr_array_add(profile->most_executed, row);
    }
    row->executed.instructions += site->executions;
    row->executed.l1_misses += site->l1_misses;
    row->executed.ll_misses += site->ll_misses;
    row->executed.mispredictions += site->mispredictions;
}

static char *address_key(const char *object, guint64 address)
{
    return g_strdup_printf("%" G_GINT64_MODIFIER "x %s", address, object);
}

void profile_add_counts(profile_t *profile, const recording_t *names, const callgrind_t *callgrind)
{
    const counts_t all = counts_of(callgrind, NULL, NULL);
    profile->executed =
        (executed_t){all.instructions, all.l1_misses, all.ll_misses, all.mispredictions};
    profile->most_executed = arena_pointers(profile->arena);

    /* Backwards, so that of an address's places the innermost stays. */
    g_autoptr(GHashTable) places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = names->places->len; i-- > 0;) {
        place_t *const place = ITEM_AT(names->places, i);
        g_hash_table_insert(places, address_key(place->holder->object, place->address), place);
    }
    EACH (const callgrind_site_t, site, callgrind->sites) {
        g_autofree char *key = address_key(site->function->object, site->address);
        const place_t *const place = g_hash_table_lookup(places, key);
        for (profile_grouping_t grouping = 0; place && grouping <= BY_HELD_LINE; grouping++) {
            if (has_row(grouping, place))
                add_site(profile, row_for(profile, grouping, place, NULL), site);
        }
    }
    SORT_BY(profile->most_executed, profile_row_t, executed.instructions, SORT_FALLING);
}

executed_t profile_executed(const profile_t *profile, profile_grouping_t grouping,
                            const place_t *place)
{
    const profile_row_t *const whole =
        profile_row_at(profile, grouping < BY_HOLDER ? BY_FUNCTION : BY_HOLDER, place);
    if (!whole || isnan(whole->executed.instructions))
        return unknown_counts;
    const profile_row_t *const row = profile_row_at(profile, grouping, place);
    return row && !isnan(row->executed.instructions) ? row->executed : no_counts(profile);
}

static const recording_t *load(const raw_t *raw, const char *file)
{
    g_autofree char *text = raw_text(raw, file, raw_error(raw));
    g_autoptr(GError) cause = NULL;
    g_autoptr(json_t) json = text ? json_parse(text, &cause) : NULL;
    const recording_t *const recording = json ? recording_read(raw->arena, json, &cause) : NULL;
    if (cause)
        set_input_error(raw_error(raw), "%s/raw/%s/%s: %s; measure it again", raw->results_dir,
                        raw->study, file, cause->message);
    return recording;
}

const profile_t *profile_sampled(const raw_t *raw, const char *name, const callgrind_t *callgrind)
{
    const char *const places = arena_format(raw->arena, "%s" PLACES_SUFFIX, name);
    const recording_t *const recording =
        load(raw, arena_format(raw->arena, "%s" RECORDING_SUFFIX, name));
    if (!recording)
        return NULL;
    profile_t *const profile = profile_of_recording(raw->arena, recording);
    if (!callgrind || callgrind->sites->len == 0 || !raw_has(raw, places))
        return profile;
    const recording_t *const names = load(raw, places);
    if (names)
        profile_add_counts(profile, names, callgrind);
    return names ? profile : NULL;
}

const profile_t *profile_if_sampled(const raw_t *raw, const char *name,
                                    const callgrind_t *callgrind)
{
    const bool was_sampled = raw_has(raw, arena_format(raw->arena, "%s" RECORDING_SUFFIX, name));
    return was_sampled ? profile_sampled(raw, name, callgrind) : NULL;
}

const profile_row_t *profile_find(const profile_t *profile, profile_grouping_t grouping,
                                  const char *name)
{
    EACH (const profile_row_t, row, profile->rows[grouping]) {
        if (g_str_equal(key_of(row).function->name, name))
            return row;
    }
    return NULL;
}

/* Without a listed loop, all of the function counts. */
static bool is_in_hottest_loop(const profile_t *profile, const place_t *place)
{
    const profile_row_t *const row = profile_find(profile, BY_LOOP, place->holder->name);
    return !row || row->loop.count == 0 ||
           listing_index(row->listing, place->address) - row->loop.first < row->loop.count;
}

void profile_blur(const profile_t *profile, const char *function)
{
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    EACH (const sampled_stack_t, stack, profile->recording->stacks) {
        const profile_row_t *const row =
            profile_row_at(profile, BY_FUNCTION, stack->places->pdata[0]);
        EACH (const place_t, place, stack->places) {
            if (g_str_equal(place->function->name, function) && row->self_pct.value >= 1.0 &&
                is_in_hottest_loop(profile, place) && !g_ptr_array_find(rows, row, NULL))
                g_ptr_array_add(rows, (void *)row);
        }
    }
    EACH (profile_row_t, row, rows)
        row->is_blurred |= rows->len > 1;
}

/* The user's own code if the stack has any, else the first that is outside the callee's object. */
static const function_t *outside_caller(const sampled_stack_t *stack)
{
    const place_t *const innermost = stack->places->pdata[0];
    const place_t *const own = stack_own_place(stack);
    if (own)
        return own == innermost ? NULL : own->function;
    EACH (const place_t, place, stack->places) {
        const function_t *const function = place->function;
        if (function->object != innermost->function->object && function->kind != FUNCTION_NONE)
            return strstr(innermost->function->object, ".so") ? function : NULL;
    }
    return NULL;
}

const function_t *profile_caller(const profile_t *profile, const function_t *function)
{
    const GArray *const functions = profile->recording->functions;
    g_autofree double *under_s = g_new0(double, functions->len);
    double self_s = 0.0;
    EACH (const sampled_stack_t, stack, profile->recording->stacks) {
        if (((const place_t *)stack->places->pdata[0])->function != function)
            continue;
        self_s += stack->seconds;
        const function_t *const caller = outside_caller(stack);
        if (caller)
            under_s[caller - (const function_t *)ITEM_AT(functions, 0)] += stack->seconds;
    }
    EACH (const function_t, caller, functions) {
        if (under_s[caller_index] > self_s / 2)
            return caller;
    }
    return NULL;
}
