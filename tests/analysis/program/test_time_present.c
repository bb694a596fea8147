/* Fixed samples and counts, through the presenters. `chase` has 75% of 500 samples, `hash` 25%. */
#include "analysis/program/code_view.h"
#include "analysis/program/time_present.h"
#include "tests/support/tables.h"

/* `edits` are pairs of a text in the file and what is to stand there instead. */
static samples_t *try_samples(const char *const *edits, GError **error)
{
    g_autoptr(GString) text =
        g_string_new(read_text(source_file("tests/fuzz/seeds/samples"), "chase.json"));
    for (; edits && *edits; edits += 2)
        require(g_string_replace(text, edits[0], edits[1], 1) == 1);
    return samples_parse(text->str, error);
}

static time_profile_t *profile_with(const char *const *edits)
{
    samples_t *const samples = try_samples(edits, NULL);
    require(samples);
    return time_profile_new(samples);
}

static void check_screen(const char *const *edits, const char *wanted)
{
    g_autoptr(time_profile_t) profile = profile_with(edits);
    g_autofree char *screen = time_screen(profile);
    assert_contains(screen, wanted);
}

static void the_tables_hold_shares_intervals_and_bounds(void **state G_GNUC_UNUSED)
{
    g_autoptr(time_profile_t) profile = profile_with(NULL);
    g_autoptr(report_t) report = report_new();
    time_present(report_section(report, "P2", ""), profile);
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
    check_screen(NULL, "\n  chase has 75.0% of the time (71.0 to 78.6). Amdahl bound: 4.00.\n");
    check_screen(NULL, "   75.0%  a.c:5    while (n--) p = v[p];\n");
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
    g_autoptr(time_profile_t) profile = profile_with(STRINGS("[1, 1, 35,", "[1, 1, 42,"));
    const listing_t *const listing = time_profile_listing(profile, "chase");
    g_autoptr(hot_code_t) hot = hot_code_of(profile->samples, listing->holder);
    assert_int_equal(hot_loop_of(hot, listing).count, 0);
}

/* `chase_costs` and `hash_costs` are Ir, D1mr, DLmr and Bcm; the instructions add up to 1e9. */
static char *contrast_page(const char *chase_costs, const char *hash_costs)
{
    g_autofree char *text =
        g_strdup_printf("positions: instr\nevents: Ir D1mr DLmr Bcm D1mw DLmw Bim\nob=/a\n"
                        "fn=chase()\n35 %s\nfn=hash\n64 %s\ntotals: 1000000000\n",
                        chase_costs, hash_costs);
    g_autoptr(callgrind_t) counted = callgrind_parse(text, NULL);
    require(counted);
    g_autoptr(time_profile_t) profile = profile_with(NULL);
    g_autoptr(placed_counts_t) counts = placed_counts_new(try_samples(NULL, NULL), counted);
    g_autoptr(report_t) report = report_new();
    lines_present(report_section(report, "P3", ""), profile, counts);
    contrast_present(report_section(report, "P4", ""), profile, counts, 2e9);
    return page_of(report);
}

static void a_difference_from_the_counts_gets_the_cause_that_they_show(void **state G_GNUC_UNUSED)
{
    g_autofree char *memory = contrast_page("20000000 5000000 4000000", "980000000");
    assert_contains(memory, "They differ. `hash` has most instructions, 98.0%, but only 25.0%");
    assert_contains(memory, "Its CPI is about 75.0, against 0.5. It waits for memory: of 1,000 "
                            "instructions, 250 miss L1 and 200 the last level.");
    assert_contains(memory, "   75.0%    2.0%  100.0%              5      while (n--) p = v[p];\n");
    g_autofree char *branches = contrast_page("400000000 0 0 40000000", "600000000");
    assert_contains(branches, "100 are mispredicted branches");
    g_autofree char *neither = contrast_page("100000000", "900000000");
    assert_contains(neither, "do not explain that. Look in its loop");
    g_autofree char *alike = contrast_page("700000000", "300000000");
    assert_contains(alike, "They agree: `chase` has 75.0% of the time and 70.0% of the");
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
        assert_null(try_samples(edits[i], &error));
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
        cmocka_unit_test(a_difference_from_the_counts_gets_the_cause_that_they_show),
        cmocka_unit_test(damage_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
