#include "analysis/core/json.h"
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

static void every_kind_of_list_is_walked_and_searched(void **state G_GNUC_UNUSED)
{
    g_autoptr(arena_t) arena = arena_new();
    const row_t table[] = {{"a", 1}, {NULL, 2}, {"c", 3}};
    GArray *const rows = arena_array(arena, sizeof(row_t));
    GPtrArray *const pointers = arena_pointers(arena);
    EACH (const row_t, row, ROWS(table)) {
        assert_true(APPEND(rows, row_t, .name = row->name)->seconds == 0.0);
        g_ptr_array_add(pointers, ARENA_MAKE(arena, row_t, row->name, 2 * row->seconds));
    }
    assert_ptr_equal(FIND_BY(ROWS(table), const row_t, name, "c"), &table[2]);
    assert_null(FIND_BY(FIRST_ROWS(table, 2), const row_t, name, "c"));
    assert_ptr_equal(FIND_BY(rows, row_t, name, "c"), ITEM_AT(rows, 2));
    assert_true(FIND_BY(pointers, row_t, name, "c")->seconds == 6.0);

    GPtrArray *const seen = arena_pointers(arena);
    int made = 0;
    EACH (const char, word, (made++, ARGS("x", "y")))
        g_ptr_array_add(seen, arena_text(arena, word));
    EACH (const json_t, item, json_keep(arena, json_texts(ARGS("z"))))
        g_ptr_array_add(seen, (void *)json_as_text(item));
    EACH (const json_t, item, json_keep(arena, json_pack("{s:i}", "no array", 1)))
        g_ptr_array_add(seen, (void *)json_as_text(item));
    assert_int_equal(made, 1);
    assert_true(g_strv_equal(texts_ended(seen), ARGS("x", "y", "z")));
    assert_int_equal(seen->len, 3);
}

static void json_is_read_by_path_and_by_member(void **state G_GNUC_UNUSED)
{
    g_autoptr(json_t) json = json_pack("{s:{s:i, s:b}, s:s}", "a", "n", 2, "is", true, "b", "text");
    assert_true(json_get_number(json, "a", "n") == 2.0);
    assert_true(json_get_flag(json, "a", "is"));
    assert_true(isnan(json_get_number(json, "b", "n")));
    assert_string_equal(json_get_text(json, "a"), "");
    g_autoptr(GString) keys = g_string_new(NULL);
    for (members_t at = {.object = json}; members_next(&at);)
        list_append(keys, " ", "%s=%s", at.key, json_as_text(at.value));
    assert_string_equal(keys->str, "a= b=text");
    assert_false(members_next(&(members_t){.object = NULL}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sorting_is_stable_and_leaves_unknowns_last),
        cmocka_unit_test(each_obeys_break_and_continue),
        cmocka_unit_test(every_kind_of_list_is_walked_and_searched),
        cmocka_unit_test(json_is_read_by_path_and_by_member),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
