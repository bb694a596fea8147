#include "analysis/metrics/hot_code.h"

enum {
    LOOP_LIMIT = 2000 /* instructions; a longer way back is no loop that a reader could use */
};

static int hottest_first(const void *a, const void *b)
{
    const double left = ((const hot_place_t *)a)->seconds;
    const double right = ((const hot_place_t *)b)->seconds;
    return (left < right) - (left > right);
}

/* `rows` maps a key, which it then owns, to the index of its row, plus one. */
static void add_time(GArray *hot, GHashTable *rows, char *key, hot_place_t more)
{
    const guint row = GPOINTER_TO_UINT(g_hash_table_lookup(rows, key));
    if (row)
        g_array_index(hot, hot_place_t, row - 1).seconds += more.seconds;
    else
        g_array_append_val(hot, more);
    g_hash_table_insert(rows, key, GUINT_TO_POINTER(row ? row : hot->len));
}

static GHashTable *rows_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

GPtrArray *hot_holders(const samples_t *samples, double least_share)
{
    g_autoptr(GArray) ranked = g_array_new(false, false, sizeof(hot_place_t));
    g_autoptr(GHashTable) rows = rows_new();
    double total_s = 0.0;
    for (guint i = 0; i < samples->stacks->len; i++) {
        const sampled_stack_t *const stack = &g_array_index(samples->stacks, sampled_stack_t, i);
        const place_t *const innermost = stack->places->pdata[0];
        const place_t *const own = stack_own_place(stack);
        total_s += stack->seconds;
        add_time(ranked, rows, g_strdup_printf("%p", (const void *)innermost->holder),
                 (hot_place_t){.place = innermost, .seconds = stack->seconds});
        if (own && own->holder != innermost->holder)
            add_time(ranked, rows, g_strdup_printf("%p", (const void *)own->holder),
                     (hot_place_t){.place = own, .seconds = stack->seconds});
    }
    g_array_sort(ranked, hottest_first);
    GPtrArray *const holders = g_ptr_array_new();
    for (guint i = 0; i < ranked->len; i++) {
        const hot_place_t *const row = &g_array_index(ranked, hot_place_t, i);
        if (row->seconds >= least_share * total_s && row->place->holder->kind != FUNCTION_NONE)
            g_ptr_array_add(holders, (void *)row->place->holder);
    }
    return holders;
}

hot_code_t *hot_code_of(const samples_t *samples, const sampled_function_t *holder)
{
    hot_code_t *const hot = g_new(hot_code_t, 1);
    *hot = (hot_code_t){.holder = holder,
                        .places = g_array_new(false, false, sizeof(hot_place_t)),
                        .lines = g_array_new(false, false, sizeof(hot_place_t))};
    g_autoptr(GHashTable) places = rows_new();
    g_autoptr(GHashTable) lines = rows_new();
    for (guint i = 0; i < samples->stacks->len; i++) {
        const sampled_stack_t *const stack = &g_array_index(samples->stacks, sampled_stack_t, i);
        const place_t *const place = stack_place_in(stack, holder);
        if (!place)
            continue;
        const hot_place_t more = {
            .place = place, .seconds = stack->seconds, .is_call = place != stack->places->pdata[0]};
        hot->seconds += more.seconds;
        hot->call_s += more.is_call ? more.seconds : 0.0;
        add_time(hot->places, places, g_strdup_printf("%p", (const void *)place), more);
        if (place->file && place->line)
            add_time(hot->lines, lines,
                     g_strdup_printf("%p %u", (const void *)place->file, place->line), more);
    }
    g_array_sort(hot->places, hottest_first);
    g_array_sort(hot->lines, hottest_first);
    return hot;
}

void hot_code_free(hot_code_t *hot)
{
    if (!hot)
        return;
    g_array_unref(hot->places);
    g_array_unref(hot->lines);
    g_free(hot);
}

static const listed_instruction_t *code_at(const GArray *code, guint index)
{
    return &g_array_index(code, listed_instruction_t, index);
}

/* The instruction that an address lies in; code->len if there is none. */
static guint index_of(const GArray *code, guint64 address)
{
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

GArray *hot_code_seconds(const hot_code_t *hot, const listing_t *listing)
{
    GArray *const seconds = g_array_new(false, true, sizeof(double));
    g_array_set_size(seconds, listing->code->len);
    for (guint i = 0; i < hot->places->len; i++) {
        const hot_place_t *const at = &g_array_index(hot->places, hot_place_t, i);
        const guint index = index_of(listing->code, at->place->address);
        if (index < seconds->len)
            g_array_index(seconds, double, index) += at->seconds;
    }
    return seconds;
}

/* Where a jump goes; code->len for any other instruction, or a jump out of the listing. */
static guint target_of(const GArray *code, guint index)
{
    const guint64 target = code_at(code, index)->opcode.target;
    const guint found = target ? index_of(code, target) : code->len;
    return found < code->len && code_at(code, found)->address == target ? found : code->len;
}

/* Compilers also jump back from a rare case to rejoin the usual path, and that is no loop. */
static bool leads_to(const GArray *code, guint first, guint last)
{
    bool is_reached[LOOP_LIMIT] = {true};
    for (guint i = first; i < last; i++) {
        const opcode_t opcode = code_at(code, i)->opcode;
        const guint target = target_of(code, i);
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

static void classify(hot_loop_t *loop, const GArray *code)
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

hot_loop_t hot_loop_of(const hot_code_t *hot, const listing_t *listing)
{
    const GArray *const code = listing->code;
    g_autoptr(GArray) seconds = hot_code_seconds(hot, listing);
    /* The length of the loop that starts at each instruction: to the last jump back to it. */
    g_autofree guint *lengths = g_new0(guint, code->len + 1);
    for (guint last = 0; last < code->len; last++) {
        const guint first = target_of(code, last);
        if (first <= last && last - first < LOOP_LIMIT && leads_to(code, first, last))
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
        own_s[smallest] += g_array_index(seconds, double, i);
        if (own_s[smallest] > own_s[hottest])
            hottest = smallest;
    }

    hot_loop_t loop = {.first = hottest, .count = lengths[hottest]};
    for (guint i = loop.first; i < loop.first + loop.count; i++)
        loop.seconds += g_array_index(seconds, double, i);
    classify(&loop, code);
    return loop;
}
