#include <string.h>

#include "analysis/formats/gprof.h"
#include "tests/support/testing.h"

#define FLAT_HEADING                                                                               \
    "Each sample counts as 0.01 seconds.\n"                                                        \
    "  %   cumulative   self              self     total\n"                                        \
    " time   seconds   seconds    calls  ms/call  ms/call  name\n"
#define FLAT                                                                                       \
    FLAT_HEADING                                                                                   \
    " 60.00      1.20     1.20     1000     1.20     1.20  grid<int, 2>::at(int, int)\n"           \
    " 25.00      1.70     0.50                             main\n"                                 \
    " 10.00      1.90     0.20 12345678901     0.00     0.00  step\n"                              \
    "  5.00      2.00     0.10        9     0.00     0.00  step\n"
#define GRAPH                                                                                      \
    "index % time    self  children    called     name\n"                                          \
    "                                                 <spontaneous>\n"                             \
    "[1]    100.0    0.50    1.50                 main [1]\n"                                      \
    "                0.30    1.20       2/2           walk <cycle 1> [3]\n"                        \
    "-----------------------------------------------\n"                                            \
    "[2]     75.0    0.30    1.20       2+5       <cycle 1 as a whole> [2]\n"                      \
    "                0.30    1.20       7             walk <cycle 1> [3]\n"                        \
    "-----------------------------------------------\n"                                            \
    "                0.30    1.20       2/2           main [1]\n"                                  \
    "[3]     75.0    0.30    1.20       2+5       walk <cycle 1> [3]\n"                            \
    "                1.20    0.00    1000/1000        operator[](int) [10000]\n"                   \
    "-----------------------------------------------\n"                                            \
    "[10000  60.0    1.20    0.00    1000         operator[](int) [10000]\n"                       \
    "-----------------------------------------------\n"                                            \
    "\f\nIndex by function name\n\n   [3] walk    [1] main\n"

static gprof_t *parse(const char *text, GError **error)
{
    g_autofree char *copy = g_strdup(text);
    return gprof_parse(test_arena(), copy, error);
}

static gprof_function_t row_at(const gprof_t *profile, guint index)
{
    require(profile && index < profile->functions->len);
    return g_array_index(profile->functions, gprof_function_t, index);
}

static void a_flat_profile_reads_the_same_however_it_was_saved(void **state G_GNUC_UNUSED)
{
    const char *const changes[][2] = {
        {"^", ""},
        {"(?<=\\d)\\.(?=\\d)", ","},
        {" +(?=\\d)", "\t"},
        {"\n", "\n\n"},
        {"^", "    "},
        {"\\A", "Run 3 of 4\n12 inputs\n"},
        {"time   seconds", "Time Seconds"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(changes); i++) {
        g_autoptr(GRegex) regex = g_regex_new(changes[i][0], G_REGEX_MULTILINE, 0, NULL);
        g_autofree char *text = g_regex_replace_literal(regex, FLAT, -1, 0, changes[i][1], 0, NULL);
        gprof_t *const profile = parse(text, NULL);
        assert_near(row_at(profile, 0).self_pct, 60.0, 0.0);
        assert_int_equal(profile->functions->len, 4);
        assert_true(isnan(row_at(profile, 1).calls));
        assert_near(row_at(profile, 2).calls, 12345678901.0, 0.0);
        assert_near(gprof_samples(profile, profile->total_s), 200.0, 0.0);
    }
}

static void rows_of_one_name_add_up_on_request(void **state G_GNUC_UNUSED)
{
    gprof_t *const profile = parse(FLAT, NULL);
    gprof_t *const twice = gprof_sum(test_arena(), (const gprof_t *const[]){profile, profile}, 2);
    assert_int_equal(twice->functions->len, 3);
    assert_near(gprof_find(twice, "step")->self_s, 0.6, 0.0);
    assert_near(gprof_find(twice, "step")->self_pct, 15.0, 1e-12);
    assert_near(gprof_find(twice, "step")->calls, 2 * 12345678910.0, 0.0);
    assert_true(isnan(gprof_find(twice, "main")->calls));
}

static void one_profile_keeps_its_own_shares(void **state G_GNUC_UNUSED)
{
    const struct {
        const char *rows;
        double top_pct;
    } cases[] = {
        {"30.25 0.30 0.30 cut_short\n", 30.25},
        {"40.00 0.40 0.40 once\n30.10 0.70 0.30 twice\n29.90 1.00 0.30 twice\n", 60.0},
        {"100.15 0.50 0.50 rounded_up\n", 100.0},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = g_strconcat(
            "Flat profile:\n time seconds seconds calls s/call s/call name\n", cases[i].rows, NULL);
        gprof_t *const profile = parse(text, NULL);
        gprof_t *const merged = gprof_sum(test_arena(), (const gprof_t *const[]){profile}, 1);
        assert_near(row_at(merged, 0).self_pct, cases[i].top_pct, 0.0);
    }
}

static void a_call_graph_alone_gives_arcs_and_a_flat_profile(void **state G_GNUC_UNUSED)
{
    gprof_t *const profile = parse(GRAPH, NULL);
    assert_string_equal(row_at(profile, 0).name, "operator[](int)");
    assert_near(row_at(profile, 0).self_pct, 60.0, 1e-12);
    assert_int_equal(profile->functions->len, 3);
    assert_near(g_array_index(profile->nodes, gprof_node_t, 1).recursive_calls, 5, 0.0);
    assert_int_equal(profile->arcs->len, 2);
    const gprof_arc_t arc = g_array_index(profile->arcs, gprof_arc_t, 0);
    assert_string_equal(arc.caller, "main");
    assert_string_equal(arc.callee, "walk");
    assert_near(arc.time_s, 1.5, 1e-12);
}

static void damage_is_refused_with_its_line(void **state G_GNUC_UNUSED)
{
    const char *const cases[][2] = {
        {FLAT_HEADING " 60.00      1.20     1.2", "line 4"},
        {FLAT_HEADING " 60.00      1.20     1.20     1000     1.20  at\n", "line 4"},
        {FLAT_HEADING " 60.00      1.20     1.20    1,000     1.20     1.20  at\n", "line 4"},
        {FLAT FLAT, "line 10: a second flat profile"},
        {"index % time    self  children    called     name\n[1]    100.0    0.50\n", "line 2"},
        {"dataset,runtime\nmnist,0.2\n", "no heading"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        assert_null(parse(cases[i][0], &error));
        assert_error(error, PLAB_ERROR_INPUT, cases[i][1]);
    }
}

static void
the_command_prints_the_promised_columns_and_explains_emptiness(void **state G_GNUC_UNUSED)
{
    const char *const folder = scratch_dir();
    const char *const path = write_text(folder, "it's a.gprof", FLAT GRAPH);
    assert_contains(PLAB("gprof", path, "--csv").out,
                    "function,self_pct,self_s,calls,amdahl_max\r\n"
                    "\"grid<int, 2>::at(int, int)\",60,1.2,1000,2.5\r\nmain,25,0.5,,1.33");
    assert_contains(PLAB("gprof", path, "--arcs").out, "walk,operator[](int),1000,1.2\r\n");
    assert_contains(PLAB("gprof", path, "--merge", "--csv").out, "step,15,0.3,12345678910,");
    assert_contains(PLAB("gprof", path).out, "<cycle 1 as a whole>");

    const outcome_t empty = PLAB("gprof", write_text(folder, "empty", FLAT_HEADING));
    assert_status(empty, 0);
    assert_contains(empty.err, "link with -pg");
    const outcome_t timeless =
        PLAB("gprof", "--csv",
             write_text(folder, "short", FLAT_HEADING "0.00 0.00 0.00 5 0.00 0.00 f\n"));
    assert_contains(timeless.out, "f,,0,5,\r\n");
    assert_contains(timeless.err, "no time accumulated");
    assert_status(PLAB("gprof", path_in(folder, "absent")), 2);
}

static void other_peoples_profiles_read_right(void **state G_GNUC_UNUSED)
{
    const struct {
        const char *file;
        const char *start_of_name;
        double self_pct;
        double calls;
    } cases[] = {
        {"gprof/c-us-per-call.txt", "function2", 59.96, 50000},
        {"gprof/c-cycle.txt", "cycfn2", 67.63, 2},
        {"gprof/c-flat-only-no-calls.txt", "compute_rhs", 61.14, NAN},
        {"gprof/c-no-time-accumulated.txt", "_c0_cboard_hash", NAN, 4593},
        {"gprof/c-no-title-wide-calls.txt", "mzd_read_bit", 29.81, 64099792},
        {"gprof/cpp-brief-templates.txt", "KSolveNames::GameStateMemory::IsShort", 34.06, 15052524},
        {"gprof/cpp-brief-mangled.txt", "MeanShift::CalWeight(cv::Mat const&,", 30.95, 157},
        {"gprof/cpp-ns-per-call.txt", "Mem_varSizeAlloc(unsigned int)", 51.21, 1001000},
        {"gprof/cpp-mingw.txt", "diffuse(", 52.96, 1200},
        {"lab/student-a/baseline.gprof", "tensor_t<double>::get(int, int, int, int)", 44.92,
         114932984},
    };
    const char *const samples = real_file("samples");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        gprof_t *const profile = parse(read_text(samples, cases[i].file), &error);
        assert_no_error(error);
        const gprof_function_t top = row_at(profile, 0);
        assert_true(g_str_has_prefix(top.name, cases[i].start_of_name));
        assert_true(isnan(cases[i].self_pct) ? isnan(top.self_pct)
                                             : top.self_pct == cases[i].self_pct);
        assert_true(isnan(cases[i].calls) ? isnan(top.calls) : top.calls == cases[i].calls);
    }
    assert_contains(PLAB("gprof", path_in(samples, "gprof/empty-profile.txt")).out, "0 functions");
    assert_contains(PLAB("gprof", path_in(samples, "gprof/utf16-crlf-empty.txt")).err, "UTF-16");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_flat_profile_reads_the_same_however_it_was_saved),
        cmocka_unit_test(rows_of_one_name_add_up_on_request),
        cmocka_unit_test(one_profile_keeps_its_own_shares),
        cmocka_unit_test(a_call_graph_alone_gives_arcs_and_a_flat_profile),
        cmocka_unit_test(damage_is_refused_with_its_line),
        cmocka_unit_test(the_command_prints_the_promised_columns_and_explains_emptiness),
        cmocka_unit_test(other_peoples_profiles_read_right),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
