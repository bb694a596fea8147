/* From a made-up trace to findings, and from made-up findings to verdicts, sentences and pages. */
#include "analysis/core/files.h"
#include "analysis/studies/limits.h"
#include "tests/support/golden.h"
#include "tests/support/made_up_cpu.h"

static arena_t *arena;

/* ---- A trace ---- */

static const uint64_t program = (uint64_t)1 << TRACE_OBJECT_SHIFT;

/* Each is 4 bytes long. main, at 0, has a loop that calls step, at 256. */
static const struct {
    uint64_t address;
    const char *text;
} code[] = {
    {0, "call 100"}, {4, "dec %rcx"}, {8, "jne 0"}, {256, "divsd %xmm1,%xmm0"}, {260, "ret"}};
static const uint32_t turn[] = {0, 3, 4, 1, 2};

static void add_record(GByteArray *file, record_type_t type, const void *payload, size_t bytes)
{
    g_byte_array_append(file, (const void *)&(trace_header_t){type, (uint32_t)bytes},
                        sizeof(trace_header_t));
    g_byte_array_append(file, payload, (guint)bytes);
}

static GByteArray *made_up_file(void)
{
    GByteArray *const file = g_byte_array_new();
    add_record(file, RECORD_OBJECT, "/home/a", 7);
    for (size_t i = 0; i < G_N_ELEMENTS(code); i++)
        add_record(file, RECORD_SITES,
                   &(traced_site_t){.code = program + code[i].address, .length = 4},
                   sizeof(traced_site_t));
    static struct {
        traced_stack_t stack;
        traced_step_t steps[1000];
    } window = {
        .stack = {.weight = 1000, .depth = 1, .frames = {(uint64_t)1 << TRACE_OBJECT_SHIFT}}};
    for (size_t i = 0; i < G_N_ELEMENTS(window.steps); i++)
        window.steps[i].site = turn[i % G_N_ELEMENTS(turn)];
    add_record(file, RECORD_WINDOW, &window, sizeof window);
    add_record(file, RECORD_SAMPLE, &(traced_stack_t){5000, 2, {program + 256, program + 3}},
               4 * sizeof(uint64_t));
    add_record(file, RECORD_TOTAL, &(traced_total_t){.instructions = 5000000, .threads = 1},
               sizeof(traced_total_t));
    return file;
}

static uint64_t function_start(void *context G_GNUC_UNUSED, const char *object G_GNUC_UNUSED,
                               uint64_t address)
{
    return address / 256 * 256;
}

static json_t *describe(void *context G_GNUC_UNUSED, const char *object G_GNUC_UNUSED,
                        uint64_t address)
{
    return json_pack("{s:s, s:s, s:i}", "function", address < 256 ? "main" : "step", "file",
                     "/home/a.c", "line", (int)address);
}

static void a_loop_includes_what_it_calls(void **state)
{
    (void)state;
    g_autoptr(GByteArray) file = made_up_file();
    g_autoptr(trace_t) trace = trace_new();
    assert_true(trace_read(trace, file->data, file->len, NULL));
    assert_false(trace->is_cut_short);
    GString *const listing = arena_string(arena);
    g_string_append(listing, "code:     file format binary\n");
    for (size_t i = 0; i < G_N_ELEMENTS(code); i++)
        g_string_append_printf(listing, "%4zx:\t%s\n", 4 * i, code[i].text);
    assert_true(trace_decode(trace, ARCH_X86_64, listing->str, NULL));

    const cpu_t cpu = made_up_cpu();
    g_autoptr(json_t) findings =
        model_findings(trace, &cpu, &(locator_t){function_start, describe, NULL}, NULL, 1.0);
    const diagnosis_t *const diagnosis = diagnosis_of(arena, findings, 2.0);
    /* Two runs of a million turns, each of 5 instructions and one division of 12 cycles. */
    assert_near(diagnosis->modelled_s, 2 * 1e6 * 12 / 1e9, 1e-6);
    assert_int_equal(diagnosis->loop_count, 1);
    assert_near(diagnosis->loops->iteration_instructions, 5, 1e-9);
    /* Without the chain, the divider takes one each 6. */
    assert_near(diagnosis->loops->max_speedup, 2, 0.01);
    assert_near(diagnosis->stack_cpi[LIMIT_DEPENDENCIES], 6.0 / 5, 0.01);
    assert_near(diagnosis->unscaled_share, 0, 0);
    assert_contains(arena_take(arena, diagnosis_answer(diagnosis)),
                    "`main`, line 8 seems limited by dependencies: each step waits for the one "
                    "before, in a chain of `divsd` at a.c:256.");
}

static void a_file_may_end_anywhere_but_not_be_damaged(void **state)
{
    (void)state;
    g_autoptr(GByteArray) file = made_up_file();
    for (guint size = 0; size < file->len; size += 1 + size / 16) {
        g_autoptr(trace_t) trace = trace_new();
        assert_true(trace_read(trace, file->data, size, NULL));
        assert_true(trace->is_cut_short);
    }
    file->data[0] = 99;
    g_autoptr(trace_t) trace = trace_new();
    g_autoptr(GError) error = NULL;
    assert_false(trace_read(trace, file->data, file->len, &error));
    assert_error(error, PLAB_ERROR_MACHINE, "damaged at byte 0");
}

/* ---- Findings ---- */

static json_t *parsed(const char *quoted)
{
    json_t *const json = json_parse(g_strdelimit(arena_text(arena, quoted), "'", '"'), NULL);
    require(json);
    return json_keep(arena, json);
}

/* One loop of 1e9 instructions at 1 GHz, so that seconds are its CPI. No limit gains anything. */
static const diagnosis_t *diagnosed(const char *loop_changes, const char *changes)
{
    json_t *const loop =
        parsed("{'function': 'f', 'file': '/src/a.c', 'line': 7, 'instructions': 1e9, 'seconds': "
               "2, 'own_seconds': 2,"
               " 'samples': 2000, 'iteration_instructions': 10,"
               " 'cpi': {'full': 2, 'memory': 2, 'branches': 2, 'dependencies': 2, 'instructions': "
               "2, "
               "   'tlb': 2, 'memory_branches': 2, 'memory_branches_dependencies': "
               "2, 'half_clock': 2},"
               " 'mix': {'packed': 0, 'calls': 0, 'branches': 0.1, 'in_order': 0, 'scattered': 0},"
               " 'access': {'file': 'a.c', 'line': 8, 'level': 3, 'miss_share': 0.9},"
               " 'branch': {'file': 'a.c', 'line': 9, 'miss_share': 0.5, 'share': 1}}");
    json_object_update_recursive(loop, parsed(loop_changes));
    json_t *const findings =
        parsed("{'instructions': 1e9, 'clock_hz': 1e9, 'width': 4, 'threads': 1, 'system_s': 0}");
    json_object_set(findings, "sampled_s", json_object_get(loop, "seconds"));
    json_object_set(findings, "cpi", json_object_get(loop, "cpi"));
    json_object_set_new(findings, "loops", json_pack("[O]", loop));
    json_object_update(findings, parsed(changes));
    return diagnosis_of(arena, findings, 1.0);
}

#define MEMORY                                                                                     \
    "'cpi': {'memory': 0.5,  'memory_branches': 0.5, "                                             \
    "'memory_branches_dependencies': 0.4, 'half_clock': 1.25"
#define INSTRUCTIONS "'cpi': {'instructions': 0.5}"

static void each_cause_has_its_test(void **state)
{
    (void)state;
    static const struct {
        const char *loop;
        const char *whole;
        limit_t limit;
        const char *detail;
    } cases[] = {
        {"{" MEMORY "}, 'access': {'stride_bytes': -8192}}", "{}", LIMIT_MEMORY, "conflicts"},
        {"{" MEMORY "}, 'access': {'stride_bytes': 8000}}", "{}", LIMIT_MEMORY, "stride"},
        {"{" MEMORY "}, 'access': {'stride_bytes': 256, 'streamed_share': 1}}", "{}", LIMIT_MEMORY,
         "bandwidth"},
        {"{" MEMORY ", 'tlb': 1}}", "{}", LIMIT_MEMORY, "TLB"},
        {"{" MEMORY "}}", "{}", LIMIT_MEMORY, "latency"},
        {"{'cpi': {'branches': 1}}", "{}", LIMIT_BRANCHES, "branch at line 9"},
        {"{'cpi': {'branches': 1}, 'branch': {'is_indirect': true}}", "{}", LIMIT_BRANCHES,
         "indirect jump at line 9"},
        {"{'cpi': {'dependencies': 1}, 'chain': [{'instruction': 'addsd (%rax),%xmm0', "
         "'forwarded_share': 0.7}]}",
         "{}", LIMIT_DEPENDENCIES, "memory chain of addsd"},
        {"{'cpi': {'dependencies': 1}, 'mix': {'frame': 0.5, 'upper_registers': 0}}", "{}",
         LIMIT_INSTRUCTIONS, "unoptimised build"},
        {"{" INSTRUCTIONS ", 'mix': {'frame': 0.5, 'upper_registers': 0.3}}", "{}",
         LIMIT_INSTRUCTIONS, "throughput"},
        {"{" INSTRUCTIONS ", 'mix': {'divider': 0.9}}", "{}", LIMIT_INSTRUCTIONS, "divisions"},
        {"{" INSTRUCTIONS ", 'library': {'share': 0.9}}", "{}", LIMIT_INSTRUCTIONS,
         "library calls"},
        {"{" INSTRUCTIONS ", 'mix': {'calls': 0.1}}", "{}", LIMIT_INSTRUCTIONS, "calls"},
        {"{" INSTRUCTIONS ", 'mix': {'in_order': 0.2}}", "{}", LIMIT_INSTRUCTIONS, "scalar code"},
        {"{" INSTRUCTIONS ", 'mix': {'in_order': 0.2, 'packed': 0.5}}", "{'width': 0.6}",
         LIMIT_INSTRUCTIONS, "near the peak"},
        {"{'cpi': {'branches': 1.9}}", "{'width': 0.6}", LIMIT_INSTRUCTIONS, "near the peak"},
        {"{'cpi': {'branches': 1.7}}", "{}", LIMIT_BALANCED, ""},
        {"{'seconds': 10, 'own_seconds': 10}", "{'system_s': 8}", LIMIT_SYSTEM, "page faults"},
        {"{'seconds': 10}", "{'system_s': 8}", LIMIT_SYSTEM, "kernel"},
        {"{'seconds': 10, 'mix': {'system_calls': 0.02}}", "{'system_s': 3}", LIMIT_SYSTEM,
         "system calls"},
        {"{" MEMORY "}, 'seconds': 4}", "{}", LIMIT_UNEXPLAINED, "far from the clock"},
        {"{'cpi': {'branches': 1}, 'seconds': 4}", "{}", LIMIT_UNEXPLAINED, "far from the clock"},
        {"{'cpi': {'dependencies': 1}, 'seconds': 4, 'chain': [{'instruction': 'addsd'}]}", "{}",
         LIMIT_UNEXPLAINED, "far from the clock"},
        {"{" MEMORY "}, 'seconds': 1}", "{}", LIMIT_UNEXPLAINED, "far from the clock"},
        {"{" MEMORY "}, 'seconds': 4}", "{'threads': 2}", LIMIT_UNEXPLAINED, "threads"},
        {"{" MEMORY "}, 'mix': {'unknown': 0.5}}", "{}", LIMIT_UNEXPLAINED, "unknown instructions"},
        {"{'cpi': null}", "{}", LIMIT_UNEXPLAINED, "not traced"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const hot_loop_t *const loop = diagnosed(cases[i].loop, cases[i].whole)->loops;
        assert_string_equal(loop->detail, cases[i].detail);
        assert_int_equal(loop->limit, cases[i].limit);
        double total_pct = 0.0;
        for (size_t limit = 0; limit < LIMIT_SHARES; limit++)
            total_pct += loop->share_pct[limit];
        assert_near(total_pct, 100.0, 1e-9);
    }
}

static void what_the_model_leaves_over_caps_the_gain(void **state)
{
    (void)state;
    /* Of 2.5 s by the clock the model has 2, of which memory takes 1.5, half of it at any clock. */
    const diagnosis_t *const diagnosis = diagnosed("{" MEMORY "}, 'seconds': 2.5}", "{}");
    assert_near(diagnosis->loops->unexplained_pct, 20, 1e-9);
    assert_near(diagnosis->loops->share_pct[LIMIT_MEMORY], 60, 1e-9);
    assert_near(diagnosis->loops->max_speedup, 2.5, 1e-9);
    assert_near(diagnosis->loops->iteration_cycles, 25, 1e-9);
    assert_near(diagnosis->loops->peak_pct, 10, 1e-9);
    assert_near(diagnosis->unscaled_share, 0.75, 1e-9);
}

static void an_unexplained_loop_says_which_way_the_model_is_off(void **state G_GNUC_UNUSED)
{
    const hot_loop_t *const short_of = diagnosed("{" MEMORY "}, 'seconds': 4}", "{}")->loops;
    assert_contains(short_of->evidence, "Most of the modelled part is memory");
    assert_contains(short_of->advice, "busy machine");
    const hot_loop_t *const beyond = diagnosed("{" MEMORY "}, 'seconds': 1}", "{}")->loops;
    assert_lacks(beyond->evidence, "memory");
    assert_lacks(beyond->advice, "busy machine");
}

static void a_stopped_trace_claims_no_count_and_no_check(void **state)
{
    (void)state;
    const diagnosis_t *const diagnosis =
        diagnosed("{" MEMORY "}, 'seconds': 10}", "{'stopped_s': 8}");
    assert_true(isnan(diagnosis->instructions) && isnan(diagnosis->modelled_s) &&
                isnan(diagnosis->loops->cpi));
    assert_contains(arena_take(arena, diagnosis_answer(diagnosis)), "seems limited by memory");
    assert_contains(diagnosis->notes->pdata[0], "stopped after 8 s");
    assert_string_equal(
        diagnosed("{" MEMORY "}, 'seconds': 50}", "{'stopped_s': 8}")->loops->detail,
        "barely traced");
    /* Even a part of the run must not take longer than the whole. */
    assert_int_equal(diagnosed("{" MEMORY "}, 'seconds': 0.5}", "{'stopped_s': 8}")->limit,
                     LIMIT_UNEXPLAINED);
}

static void a_change_is_told_by_the_limit_that_it_eased(void **state)
{
    (void)state;
    const diagnosis_t *const slow = diagnosed("{" MEMORY "}}", "{}");
    const diagnosis_t *const fast = diagnosed("{" INSTRUCTIONS ", 'mix': {'divider': 0.9}}", "{}");
    assert_string_equal(arena_take(arena, diagnosis_change(slow, fast)),
                        "The limit was memory (latency), and the change removed 100% of its "
                        "modelled cycles. Now it is instructions (divisions), in `f`.");
    assert_string_equal(arena_take(arena, diagnosis_change(slow, slow)),
                        "The limit was memory (latency), and the change did not ease it. It is "
                        "still memory (latency), in `f`.");
    const diagnosis_t *const declined =
        diagnosis_of(arena, parsed("{'declined': 'valgrind is missing'}"), 1.0);
    assert_null(diagnosis_change(slow, declined));
    assert_true(isnan(declined->modelled_cpi) && isnan(declined->unscaled_share) &&
                isnan(declined->stack_cpi[0]));
    assert_string_equal(arena_take(arena, diagnosis_answer(declined)),
                        "No cause is named: valgrind is missing.");
}

static void the_page_of_a_loop_that_waits_for_memory(void **state)
{
    (void)state;
    g_autoptr(report_t) report = report_new();
    section_t *const section = report_section(report, "", "Why");
    section_screen(section, SCREEN_FINDINGS);
    limits_present(
        section,
        diagnosed("{" MEMORY
                  "}, 'function': '<b>*f*', 'seconds': 2.5, 'access': {'stride_bytes': 4096,"
                  " 'addresses': [[0, 0], [10, 4096]], 'miss_curve': [[4096, 100], [8192, 90]]}}",
                  "{'threads': 2}"),
        NULL);
    assert_golden_report("cycles/memory", report, NULL);
    assert_int_equal(table_rows(report_find_table(report, "cycle_stack")), LIMIT_SHARES);
}

/* The checksum of the graph of one loop, in a table with a loop for each of `ends`. */
static const char *stack_graph(const char *const *ends, const char *argument)
{
    GString *const csv = arena_string(arena);
    g_string_append(csv, "function,line,limit,share_pct,time_pct,subject,source,data\n");
    EACH (const char, end, ends) {
        for (limit_t limit = 0; limit < LIMIT_SHARES; limit++)
            g_string_append_printf(csv, "f,1,%s,15,%s\n", limit_names[limit], end);
    }
    const char *const folder = scratch_dir();
    const char *const png = path_in(folder, "stack.png");
    assert_status(run_program(STRINGS(arena_format(arena, "GNUPLOT_LIB=%s", built_file("plots"))),
                              STRINGS("gnuplot", "-d", "-c", built_file("plots/cycle_stack.gp"),
                                      write_text(folder, "stack.csv", csv->str), png, argument)),
                  0);
    g_autoptr(GBytes) image = file_read(png, MIB, NULL);
    require(image);
    return arena_take(arena, g_compute_checksum_for_bytes(G_CHECKSUM_SHA1, image));
}

static void a_graph_takes_nothing_from_another_studys_rows(void **state G_GNUC_UNUSED)
{
    skip_without_program("gnuplot");
    const char *const own = "20,,modelled,";
    const char *const raced = "80,mine.c,sampled+modelled,synthetic";
    const char *const alone = stack_graph(STRINGS(own), "0 1");
    assert_string_equal(stack_graph(STRINGS(own), ""), alone);
    assert_string_equal(stack_graph(STRINGS(raced, own, raced), "1 1"), alone);
    assert_string_equal(stack_graph(STRINGS(raced, own), "0 1"), stack_graph(STRINGS(raced), ""));
    assert_string_not_equal(stack_graph(STRINGS("20,mine.c,modelled,synthetic"), "0 1"), alone);
}

int main(void)
{
    g_autoptr(arena_t) owned = arena = arena_new();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_loop_includes_what_it_calls),
        cmocka_unit_test(a_file_may_end_anywhere_but_not_be_damaged),
        cmocka_unit_test(each_cause_has_its_test),
        cmocka_unit_test(what_the_model_leaves_over_caps_the_gain),
        cmocka_unit_test(an_unexplained_loop_says_which_way_the_model_is_off),
        cmocka_unit_test(a_stopped_trace_claims_no_count_and_no_check),
        cmocka_unit_test(a_change_is_told_by_the_limit_that_it_eased),
        cmocka_unit_test(the_page_of_a_loop_that_waits_for_memory),
        cmocka_unit_test(a_graph_takes_nothing_from_another_studys_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
