#include "common/containers.h"
#include "tests/support/testing.h"

typedef struct {
    const char *name;
    double seconds;
} row_t;

static void sorting_is_stable_and_leaves_unknowns_last(void **state G_GNUC_UNUSED)
{
    g_autoptr(arena_t) arena = arena_new();
    const row_t given[] = {{"a", NAN}, {"b", 1}, {"c", 2}, {"d", 1}};
    GArray *const rows = g_array_append_vals(arena_array(arena, sizeof(row_t)), given, 4);
    SORT_BY(rows, row_t, seconds, SORT_FALLING);
    GString *const falling = arena_string(arena);
    GPtrArray *const pointers = arena_pointers(arena);
    EACH (row_t, row, rows) {
        list_append(falling, " ", "%s", row->name);
        g_ptr_array_add(pointers, row);
    }
    assert_string_equal(falling->str, "c b d a");

    SORT_BY(pointers, row_t, seconds, SORT_RISING);
    GPtrArray *const names = arena_pointers(arena);
    EACH (const row_t, row, pointers)
        g_ptr_array_add(names, arena_text(arena, row->name));
    assert_string_equal(arena_take(arena, texts_join(names, ", ", " and ")), "b, d, c and a");
}

static void each_obeys_break_and_continue(void **state G_GNUC_UNUSED)
{
    g_autoptr(GArray) numbers = g_array_new(false, false, sizeof(int));
    for (int number = 1; number <= 5; number++)
        g_array_append_val(numbers, number);
    int sum = 0;
    EACH (const int, number, numbers) {
        if (number_index == 1)
            continue;
        if (*number == 4)
            break;
        sum += *number;
    }
    const GPtrArray *const none = NULL;
    EACH (const int, number, none)
        sum += *number;
    assert_int_equal(sum, 1 + 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sorting_is_stable_and_leaves_unknowns_last),
        cmocka_unit_test(each_obeys_break_and_continue),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
