#include <string.h>

#include "analysis/formats/valgrind/memory.h"
#include "tests/support/testing.h"

static const char *seed(const char *name)
{
    return read_text(source_file("tests/fuzz/seeds"), name);
}

static void memcheck_blames_the_programs_own_frame(void **state)
{
    (void)state;
    memcheck_t *const log = memcheck_parse(test_arena(), seed("memcheck/errors.xml"), NULL);
    require(log && log->is_complete && log->errors->len == 2);
    const memcheck_error_t *const errors = &g_array_index(log->errors, memcheck_error_t, 0);
    assert_string_equal(errors[0].kind, "InvalidRead");
    assert_string_equal(errors[0].place.function, "show<int>(char&)");
    assert_near(errors[0].place.line, 12, 0);
    assert_near(errors[0].count, 40, 0);
    assert_string_equal(errors[0].detail, "Address 0x10 is inside a block free'd");
    assert_near(errors[0].detail_place.line, 9, 0);
    require(isnan(errors[0].leaked_bytes));

    assert_string_equal(errors[1].message, "64 bytes are definitely lost");
    assert_near(errors[1].leaked_bytes, 64, 0);
    assert_string_equal(errors[1].place.object, "/home/a.out");
    require(isnan(errors[1].place.line));
    assert_string_equal(log->signal, "SIGSEGV");
    assert_string_equal(log->signal_place.function, "crash");
}

static void a_log_cut_anywhere_is_never_complete(void **state)
{
    (void)state;
    const char *const whole = seed("memcheck/errors.xml");
    guint most_errors = 0;
    for (size_t length = 0; length < strlen(whole) - 1; length++) {
        g_autofree char *start = g_strndup(whole, length);
        memcheck_t *const log = memcheck_parse(test_arena(), start, NULL);
        require(!log || !log->is_complete);
        most_errors = log ? log->errors->len : most_errors;
    }
    assert_int_equal(most_errors, 2);
}

static void other_xml_is_refused(void **state)
{
    (void)state;
    g_autoptr(GString) deep = g_string_new(NULL);
    for (int i = 0; i <= MEMCHECK_DEPTH_LIMIT; i++)
        g_string_append(deep, "<a>");
    const char *const cases[][2] = {
        {"", "protocoltool"},
        {"<v><protocoltool>helgrind</protocoltool></v>", "protocoltool"},
        {"<a>\n</b>", "line 2"},
        {deep->str, "nested"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        assert_null(memcheck_parse(test_arena(), cases[i][0], &error));
        assert_error(error, PLAB_ERROR_INPUT, cases[i][1]);
    }
}

static massif_t *parse_changed(const char *from, const char *to, GError **error)
{
    g_autoptr(GString) text = g_string_new(seed("massif/peak.out"));
    require(g_string_replace(text, from, to, 1) == 1);
    return massif_parse(test_arena(), text->str, error);
}

static void massif_gives_the_curve_and_the_peaks_direct_callers(void **state)
{
    (void)state;
    massif_t *const profile = parse_changed("", "", NULL);
    require(profile && profile->snapshots->len == 4 && profile->peak_sites->len == 3);
    assert_int_equal(profile->peak, 2);
    assert_true(profile->is_peak_exact);
    assert_near(g_array_index(profile->snapshots, massif_snapshot_t, 2).time, 900, 0);
    const massif_site_t *const sites = &g_array_index(profile->peak_sites, massif_site_t, 0);
    assert_string_equal(sites[0].function, "grow(void (*)(int))");
    assert_string_equal(sites[0].place, "main.cc:7");
    assert_near(sites[0].bytes, 4000, 0);
    assert_string_equal(sites[1].place, "in /usr/lib/libc.so.6");
    assert_string_equal(sites[2].function, "");

    massif_t *const growing = parse_changed("mem_heap_B=96", "mem_heap_B=9000", NULL);
    require(growing && growing->peak == 3 && !growing->is_peak_exact &&
            growing->peak_sites->len == 0);
}

static void damaged_massif_output_is_refused(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"time_unit: i", "", "not massif's"},
        {"time=900", "time=soon", "line 21"},
        {"mem_heap_B=96", "mem_heap_B=-96", "not an amount"},
        {"mem_heap_B=96", "", "lacks"},
        {"heap_tree=empty\n#last\n", "", "cut short"},
        {" n0: 1000 0x2: puts (in /usr/lib/libc.so.6)", " n0:", "not a node"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        assert_null(parse_changed(cases[i][0], cases[i][1], &error));
        assert_error(error, PLAB_ERROR_INPUT, cases[i][2]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(memcheck_blames_the_programs_own_frame),
        cmocka_unit_test(a_log_cut_anywhere_is_never_complete),
        cmocka_unit_test(other_xml_is_refused),
        cmocka_unit_test(massif_gives_the_curve_and_the_peaks_direct_callers),
        cmocka_unit_test(damaged_massif_output_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
