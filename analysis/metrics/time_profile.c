#include "analysis/metrics/time_profile.h"

#include <math.h>
#include <string.h>

/* Adds up rows that are told apart by function, or by function and line. */
typedef struct {
    GArray *shares;
    GHashTable *rows; /* a place, to the index of its row plus one */
    GArray *seen_in;  /* of guint: for each row, the last stack that it was found in, plus one */
} tally_t;

static guint hash_function(const void *place)
{
    return g_direct_hash(((const place_t *)place)->function);
}

static gboolean same_function(const void *a, const void *b)
{
    return ((const place_t *)a)->function == ((const place_t *)b)->function;
}

static guint hash_line(const void *data)
{
    const place_t *const place = data;
    return hash_function(place) + 31U * g_direct_hash(place->file) + 1000003U * place->line;
}

static gboolean same_line(const void *a, const void *b)
{
    const place_t *const left = a;
    const place_t *const right = b;
    return same_function(a, b) && left->file == right->file && left->line == right->line;
}

static guint row_of(const tally_t *tally, const place_t *place)
{
    if (!g_hash_table_contains(tally->rows, place)) {
        const time_share_t share = {.place = place};
        g_array_append_val(tally->shares, share);
        g_array_set_size(tally->seen_in, tally->shares->len);
        g_hash_table_insert(tally->rows, (void *)place, GUINT_TO_POINTER(tally->shares->len));
    }
    return GPOINTER_TO_UINT(g_hash_table_lookup(tally->rows, place)) - 1;
}

static int most_time_first(const void *a, const void *b)
{
    const time_share_t *const left = a;
    const time_share_t *const right = b;
    if (left->self_s != right->self_s)
        return left->self_s > right->self_s ? -1 : 1;
    return (left->inclusive_s < right->inclusive_s) - (left->inclusive_s > right->inclusive_s);
}

typedef enum {
    BY_FUNCTION,
    BY_LINE,
} grouping_t;

static GArray *add_up(const samples_t *samples, grouping_t grouping)
{
    g_autoptr(GHashTable) rows = grouping == BY_LINE
                                     ? g_hash_table_new(hash_line, same_line)
                                     : g_hash_table_new(hash_function, same_function);
    g_autoptr(GArray) seen_in = g_array_new(false, true, sizeof(guint));
    const tally_t tally = {g_array_new(false, false, sizeof(time_share_t)), rows, seen_in};
    for (guint s = 0; s < samples->stacks->len; s++) {
        const sampled_stack_t *const stack = &g_array_index(samples->stacks, sampled_stack_t, s);
        for (guint depth = 0; depth < stack->places->len; depth++) {
            const place_t *const place = stack->places->pdata[depth];
            if (grouping == BY_LINE && !(place->file && place->line))
                continue;
            const guint row = row_of(&tally, place);
            time_share_t *const share = &g_array_index(tally.shares, time_share_t, row);
            if (depth == 0)
                share->self_s += stack->seconds;
            if (g_array_index(seen_in, guint, row) != s + 1)
                share->inclusive_s += stack->seconds;
            g_array_index(seen_in, guint, row) = s + 1;
        }
    }
    g_array_sort(tally.shares, most_time_first);
    return tally.shares;
}

time_profile_t *time_profile_new(samples_t *samples)
{
    time_profile_t *const profile = g_new(time_profile_t, 1);
    *profile = (time_profile_t){.samples = samples,
                                .functions = add_up(samples, BY_FUNCTION),
                                .lines = add_up(samples, BY_LINE)};
    for (guint i = 0; i < samples->stacks->len; i++) {
        profile->total_s += g_array_index(samples->stacks, sampled_stack_t, i).seconds;
        profile->sample_count += g_array_index(samples->stacks, sampled_stack_t, i).samples;
    }
    return profile;
}

samples_t *samples_load(const raw_t *raw, const char *file, GError **error)
{
    g_autofree char *text = raw_text(raw, file, error);
    if (!text)
        return NULL;
    g_autoptr(GError) cause = NULL;
    samples_t *const samples = samples_parse(text, &cause);
    if (!samples)
        set_input_error(error, "%s/raw/%s/%s: %s; measure it again", raw->results_dir, raw->study,
                        file, cause->message);
    return samples;
}

bool time_profile_saved(const raw_t *raw, const char *name)
{
    g_autofree char *file = g_strconcat(name, SAMPLES_SUFFIX, NULL);
    return raw_has(raw, file);
}

const time_profile_t *time_profile_load(const raw_t *raw, const char *name, GError **error)
{
    g_autofree char *file = g_strconcat(name, SAMPLES_SUFFIX, NULL);
    samples_t *const samples = samples_load(raw, file, error);
    if (!samples)
        return NULL;
    return raw_keep(raw, time_profile_new(samples), (GDestroyNotify)time_profile_free);
}

void time_profile_free(time_profile_t *profile)
{
    if (!profile)
        return;
    samples_free(profile->samples);
    g_array_unref(profile->functions);
    g_array_unref(profile->lines);
    g_free(profile);
}

estimate_t time_profile_pct(const time_profile_t *profile, double seconds)
{
    const double share = fmin(seconds / profile->total_s, 1.0);
    const estimate_t interval = stats_share(share * profile->sample_count, profile->sample_count);
    return (estimate_t){100.0 * share, 100.0 * interval.low, 100.0 * interval.high};
}

const time_share_t *time_profile_find(const time_profile_t *profile, const char *name)
{
    for (guint i = 0; i < profile->functions->len; i++) {
        const time_share_t *const share = &g_array_index(profile->functions, time_share_t, i);
        if (strcmp(share->place->function->name, name) == 0)
            return share;
    }
    return NULL;
}

const listing_t *time_profile_listing(const time_profile_t *profile, const char *name)
{
    for (guint i = 0; i < profile->samples->listings->len; i++) {
        const listing_t *const listing = &g_array_index(profile->samples->listings, listing_t, i);
        if (strcmp(listing->holder->name, name) == 0)
            return listing;
    }
    return NULL;
}

/* The user's own code if the stack has any, else the first that is outside the callee's object. */
static const sampled_function_t *outside_caller(const sampled_stack_t *stack)
{
    const place_t *const innermost = stack->places->pdata[0];
    const place_t *const own = stack_own_place(stack);
    if (own)
        return own == innermost ? NULL : own->function;
    for (guint i = 1; i < stack->places->len; i++) {
        const sampled_function_t *const function = ((place_t *)stack->places->pdata[i])->function;
        if (function->object != innermost->function->object && function->kind != FUNCTION_NONE)
            return strstr(innermost->function->object, ".so") ? function : NULL;
    }
    return NULL;
}

const sampled_function_t *time_profile_caller(const time_profile_t *profile,
                                              const sampled_function_t *function)
{
    const samples_t *const samples = profile->samples;
    const sampled_function_t *const first = (const sampled_function_t *)samples->functions->data;
    g_autofree double *under_s = g_new0(double, samples->functions->len);
    double self_s = 0.0;
    for (guint i = 0; i < samples->stacks->len; i++) {
        const sampled_stack_t *const stack = &g_array_index(samples->stacks, sampled_stack_t, i);
        if (((const place_t *)stack->places->pdata[0])->function != function)
            continue;
        self_s += stack->seconds;
        const sampled_function_t *const caller = outside_caller(stack);
        if (caller)
            under_s[caller - first] += stack->seconds;
    }
    for (guint i = 0; i < samples->functions->len; i++) {
        if (under_s[i] > self_s / 2)
            return first + i;
    }
    return NULL;
}

typedef struct {
    char *frames;
    double seconds;
} fold_t;

/* With the separator lowest, so that all stacks under one function stand together. */
static int compare_folds(const void *a, const void *b)
{
    const unsigned char *left = (const unsigned char *)((const fold_t *)a)->frames;
    const unsigned char *right = (const unsigned char *)((const fold_t *)b)->frames;
    for (; *left && *left == *right; left++)
        right++;
    return (*left == ';' ? 1 : *left) - (*right == ';' ? 1 : *right);
}

/* Long names are cut, and shorter where a huge profile would otherwise not fit in memory. */
static long name_limit(const GArray *stacks)
{
    size_t frames = 1;
    for (guint i = 0; i < stacks->len; i++)
        frames += g_array_index(stacks, sampled_stack_t, i).places->len;
    return (long)CLAMP(RAW_FILE_LIMIT / frames, 1, 300);
}

static char *fold(const sampled_stack_t *stack, long name_bytes)
{
    GString *const frames = g_string_new(NULL);
    for (guint i = stack->places->len; i-- > 0;) {
        const char *const name = ((const place_t *)stack->places->pdata[i])->function->name;
        for (const char *at = name; *at && at - name < name_bytes; at = g_utf8_next_char(at)) {
            const gunichar letter = g_utf8_get_char(at);
            g_string_append_unichar(frames, letter == ';'               ? ':'
                                            : g_unichar_iscntrl(letter) ? ' '
                                                                        : letter);
        }
        g_string_append(frames, i ? ";" : "");
    }
    return g_string_free(frames, false);
}

char *time_profile_folded(const time_profile_t *profile)
{
    const GArray *const stacks = profile->samples->stacks;
    const long name_bytes = name_limit(stacks);
    g_autoptr(GArray) folds = g_array_new(false, false, sizeof(fold_t));
    for (guint i = 0; i < stacks->len; i++) {
        const sampled_stack_t *const stack = &g_array_index(stacks, sampled_stack_t, i);
        const fold_t one = {fold(stack, name_bytes), stack->seconds};
        g_array_append_val(folds, one);
    }
    g_array_sort(folds, compare_folds);
    GString *const text = g_string_new(NULL);
    for (guint i = 0; i < folds->len; i++) {
        fold_t *const one = &g_array_index(folds, fold_t, i);
        if (i + 1 < folds->len && strcmp(one->frames, one[1].frames) == 0)
            one[1].seconds += one->seconds;
        else
            g_string_append_printf(text, "%s %.0f\n", one->frames, 1e6 * one->seconds);
        g_free(one->frames);
    }
    return g_string_free(text, false);
}
