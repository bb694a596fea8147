/* Fixed samples and counts, through the presenters. `chase` has 75% of 500 samples, `hash` 25%. */
#include "analysis/program/program.h"
#include "analysis/report/writers.h"
#include "tests/support/golden.h"
#include "tests/support/tables.h"

/* `edits` are pairs of a text in the file and what is to stand there instead. */
static const recording_t *try_recording(arena_t *arena, const char *const *edits, GError **error)
{
    g_autoptr(GString) text =
        g_string_new(read_text(source_file("tests/fuzz/seeds/samples"), "chase.json"));
    for (; edits && *edits; edits += 2)
        require(g_string_replace(text, edits[0], edits[1], 1) == 1);
    g_autoptr(json_t) json = json_parse(text->str, NULL);
    return recording_read(arena, json, error);
}

static profile_t *profile_with(arena_t *arena, const char *const *edits)
{
    const recording_t *const recording = try_recording(arena, edits, NULL);
    require(recording);
    return profile_of_recording(arena, recording);
}

static report_t *report_with(const char *const *edits)
{
    report_t *const report = report_new();
    const profile_t *const profile = profile_with(report->arena, edits);
    program_present_time(&(program_t){.sampled = profile},
                         report_section(report, "P2", "Where the time goes"));
    program_present_lines(&(program_t){.sampled = profile},
                          report_section(report, "P3", "Hot lines and loops"));
    return report;
}

static void check_screen(const char *const *edits, const char *wanted)
{
    g_autoptr(report_t) report = report_with(edits);
    g_autofree char *screen = terminal_from_report(report, NULL, 0);
    assert_contains(screen, wanted);
}

static void the_tables_hold_shares_intervals_and_bounds(void **state G_GNUC_UNUSED)
{
    g_autoptr(report_t) report = report_with(NULL);
    assert_golden_report("program/time", report, NULL);
    const table_t *const time = table_named(report, "program_time");
    assert_near(CELL(time, "self_pct", "function", "chase"), 75, 1e-9);
    assert_near(CELL(time, "ci_low_pct", "function", "chase"), 71.02, 0.01);
    assert_near(CELL(time, "self_s", "function", "chase"), 0.75, 1e-9);
    assert_near(CELL(time, "amdahl_max", "function", "chase"), 4, 1e-9);
    assert_near(CELL(time, "inclusive_pct", "function", "main"), 100, 1e-9);
    assert_string_equal(g_hash_table_lookup(report->files, "plots/program_flame.folded"),
                        "main;chase 1500000\nmain;hash 500000\n");
}

static void the_headline_follows_the_numbers(void **state G_GNUC_UNUSED)
{
    check_screen(STRINGS("[125, 0.5", "[350, 1.4"), "cannot tell it from hash");
    check_screen(STRINGS("\"elapsed_s\": 2.1", "\"elapsed_s\": 10"),
                 "\n  It spent 80% of its 5 s waiting (asleep");
    check_screen(
        STRINGS("\"elapsed_s\": 2.1", "\"elapsed_s\": 10", "\"queued_s\": 0", "\"queued_s\": 7"),
        "mostly for a CPU");
    check_screen(STRINGS("\"threads\": 1, \"workers\": 1", "\"threads\": 4, \"workers\": 4",
                         "\"serial_s\": 2", "\"serial_s\": 0.5"),
                 "It ran 4 threads, and about 25% of the CPU time was serial");
    check_screen(STRINGS("[375,", "[3,", "[125,", "[1,"), "only 4 samples");
    check_screen(STRINGS("16, 0, 20], [1, 1, 35, 0", "16, -1, 0], [1, 1, 35, -1"),
                 "no line numbers. Compile it with -g");
}

static void a_loop_says_how_wide_its_vectors_are(void **state G_GNUC_UNUSED)
{
    const struct {
        const char *format;
        const char *instruction;
        const char *wanted;
    } cases[] = {
        {"x86-64", "addsd %xmm1,%xmm0", "is scalar"},
        {"x86-64", "pxor %xmm0,%xmm0", "is scalar"},
        {"x86-64", "xorpd %xmm1,%xmm0", "is scalar"},
        {"x86-64", "movapd %xmm1,%xmm0", "is scalar"},
        {"x86-64", "mulpd %xmm1,%xmm0", "uses 128-bit vectors"},
        {"x86-64", "vpaddd %ymm1,%ymm2,%ymm0", "uses 256-bit vectors"},
        {"x86-64", "vfmadd231pd %zmm1,%zmm2,%zmm0", "uses 512-bit vectors"},
        {"x86-64", "vmovdqu %ymm0,(%rdi)", "moves 256-bit vectors, but computes on none"},
        {"aarch64", "fadd\\td0, d1, d2", "is scalar"},
        {"aarch64", "fmla\\tv0.2d, v1.2d, v2.2d", "uses 128-bit vectors"},
        {"aarch64", "add\\tv0.2s, v1.2s, v2.2s", "uses 64-bit vectors"},
        {"aarch64", "ldr\\tq0, [x1]", "moves 128-bit vectors"},
        {"aarch64", "fmla\\tz0.d, p0/m, z1.d, z2.d", "uses vectors as wide as the CPU has"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *wanted = g_strconcat("75.0% of the time, and ", cases[i].wanted, NULL);
        check_screen(STRINGS("x86-64", cases[i].format, "mov (%rdx,%rax,4),%eax",
                             cases[i].instruction, "jne", *cases[i].format == 'a' ? "b.ne" : "jne"),
                     wanted);
    }
}

static void a_jump_back_that_cannot_come_round_is_no_loop(void **state G_GNUC_UNUSED)
{
    g_autoptr(arena_t) arena = arena_new();
    const profile_t *const profile = profile_with(arena, STRINGS("[1, 1, 35,", "[1, 1, 42,"));
    assert_int_equal(profile_find(profile, BY_LOOP, "chase")->loop.count, 0);
}

static void generated_code_is_the_headline_where_it_has_the_time(void **state G_GNUC_UNUSED)
{
    g_autoptr(report_t) report = report_with(STRINGS(
        "\"name\": \"chase\"", "\"name\": \"(generated code)\"",
        "\"_Z5chasev\", \"object\": \"/a\", \"kind\": \"named\"", "\"\", \"kind\": \"none\"",
        "16, 0, 20]", "16, -1, 0]", "35, 0, 5]", "35, -1, 0]", "64, 0, 9]", "64, -1, 0]"));
    g_autofree char *screen = terminal_from_report(report, NULL, 0);
    assert_contains(screen, "JavaScript do, has 75.0% of the time");
    assert_lacks(screen, "-g");
}

/* The costs are Ir, D1mr, DLmr and Bcm. The misses would suggest memory; no cause is drawn. */
static void counts_stand_beside_the_time_and_name_no_cause(void **state G_GNUC_UNUSED)
{
    g_autofree char *text =
        g_strdup("positions: instr\nevents: Ir D1mr DLmr Bcm D1mw DLmw Bim\nob=/a\nfn=chase()\n"
                 "35 20000000 5000000 4000000\nfn=hash\n64 980000000\ntotals: 1000000000\n");
    callgrind_t *const counted = callgrind_parse(test_arena(), text, NULL);
    require(counted);
    g_autoptr(report_t) report = report_new();
    profile_t *const profile = profile_with(report->arena, NULL);
    profile_add_counts(profile, try_recording(report->arena, NULL, NULL), counted);
    program_present_lines(&(program_t){.sampled = profile},
                          report_section(report, "P3", "Hot lines and loops"));
    program_present_contrast(&(program_t){.sampled = profile, .clock_hz = 2e9},
                             report_section(report, "P4", "Time against instructions"));
    assert_golden_report("program/contrast", report, NULL);
    const table_t *const contrast = table_named(report, "program_contrast");
    assert_near(CELL(contrast, "cpi", "function", "chase"), 0.75 * 2e9 / 2e7, 1e-9);
    assert_near(CELL(contrast, "ll_misses_per_1000", "function", "chase"), 200, 1e-9);
    assert_near(CELL(table_named(report, "program_lines"), "l1_misses", "function", "hash"), 0, 0);
}

/* As in a loop of calls through pointers, whose time lands in the functions that are called. */
static void functions_under_mispredicted_branches_get_no_bound(void **state G_GNUC_UNUSED)
{
    for (const char *const *loop = STRINGS("main", "chase"); *loop; loop++) {
        g_autoptr(report_t) report = report_new();
        const profile_t *const profile = profile_with(report->arena, NULL);
        profile_blur(profile, *loop);
        program_present_time(&(program_t){.sampled = profile}, report_section(report, "P3", ""));
        const double bound =
            CELL(table_named(report, "program_time"), "amdahl_max", "function", "chase");
        require(g_str_equal(*loop, "main") ? isnan(bound) : bound == 4);
    }
}

static void damage_is_refused(void **state G_GNUC_UNUSED)
{
    const char *const edits[][3] = {{"[375, 1.5, 1, 0]", "[375, 1.5, 3]"},
                                    {"[375, 1.5, 1, 0]", "[375, -1.5, 1]"},
                                    {"[0, 0, 16,", "[9, 0, 16,"},
                                    {"[32, \"mov", "[3, \"mov"},
                                    {"\"holder\": 1", "\"holder\": -1"}};
    for (size_t i = 0; i < G_N_ELEMENTS(edits); i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(arena_t) arena = arena_new();
        assert_null(try_recording(arena, edits[i], &error));
        assert_error(error, PLAB_ERROR_INPUT, "is damaged");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_tables_hold_shares_intervals_and_bounds),
        cmocka_unit_test(the_headline_follows_the_numbers),
        cmocka_unit_test(a_loop_says_how_wide_its_vectors_are),
        cmocka_unit_test(a_jump_back_that_cannot_come_round_is_no_loop),
        cmocka_unit_test(generated_code_is_the_headline_where_it_has_the_time),
        cmocka_unit_test(counts_stand_beside_the_time_and_name_no_cause),
        cmocka_unit_test(functions_under_mispredicted_branches_get_no_bound),
        cmocka_unit_test(damage_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
