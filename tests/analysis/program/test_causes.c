/*
 * The programs of tests/cases/causes/, under the real tracer and on a made-up CPU. Nothing is
 * timed: where a cause rests on the kernel's time, the test supplies it.
 */
#include <string.h>

#include "analysis/cycles/diagnosis.h"
#include "analysis/measure/measure.h"
#include "analysis/measure/tools/tracer.h"
#include "tests/support/made_up_cpu.h"
#include "tests/support/tables.h"

static arena_t *arena;

/* With a TLB, a prefetcher and a cost for conflicts, as any desktop CPU has. */
static json_t *calibration(void)
{
    cpu_t cpu = made_up_cpu();
    cpu.tlb_entries[0] = 64;
    cpu.tlb_entries[1] = 2048;
    cpu.huge_pages = 1;
    cpu.prefetch_stride = 2048;
    cpu.read_gap[LEVEL_DRAM] = 8;
    cpu.misses_at_once[LEVEL_L2] = 4;
    cpu.set_write_gap[1] = 20;
    for (size_t i = 0; i < G_N_ELEMENTS(cpu.set_gap); i++)
        cpu.set_gap[i] = 8;
    static const cpu_field_t fields[] = {CPU_FIELDS};
    json_t *const json = json_object();
    for (const cpu_field_t *field = fields; field < fields + G_N_ELEMENTS(fields); field++) {
        json_t *const values = json_array();
        for (size_t i = 0; i < field->count; i++)
            json_array_append_new(values, json_real(((const double *)&cpu)[field->first + i]));
        json_object_set_new(json, field->name, values);
    }
    return json;
}

/* By gcc: clang turns some of the branches into conditional moves. */
static const char *built(const char *name, const char *flags)
{
#ifndef __x86_64__
    skip_because("the causes are those of x86-64 code");
#endif
    const char *const program = path_in(scratch_dir(), name);
    const char *const source = source_file(arena_format(arena, "tests/cases/causes/%s.c", name));
    assert_status(
        RUN("sh", "-c", "gcc -O2 -gdwarf-4 $0 -o \"$1\" \"$2\" -lm", flags, program, source), 0);
    return program;
}

/* The model's findings, with only the hottest loop of `function`. */
static json_t *findings_of(const char *program, const char *argument, const char *function)
{
    if (!tracer_require(NULL))
        skip_because("the tracer is not built");
    g_autoptr(config_t) config = config_load(NULL, NULL);
    require(config_set(config, "model", "limit_s", "600", NULL));
    g_autoptr(collector_t) collector =
        collector_new(&(collector_options_t){.config = config}, NULL);
    const char *const folder = scratch_dir();
    collector_begin(collector, folder);
    json_object_set_new(collector->memory, "calibration", calibration());
    const subject_t subject = {.name = "case", .argv = STRINGS(program, argument)};
    subject_part(collector, &subject, "sampler", NULL, 1); /* so that it takes no samples */
    plan_t *const plan = plan_new(collector);
    step_add(plan_step(plan, (step_t){.kind = STEP_MODEL}), subject);
    require(measure_plan(plan, NULL));

    json_t *const findings =
        json_keep(arena, json_parse(read_text(folder, "case" MODEL_SUFFIX), NULL));
    json_t *const loops = json_object_get(findings, "loops");
    while (json_array_size(loops) &&
           strcmp(json_get_text(json_array_get(loops, 0), "function"), function) != 0)
        json_array_remove(loops, 0);
    while (json_array_size(loops) > 1)
        json_array_remove(loops, 1);
    require(json_array_size(loops) == 1);
    return findings;
}

static void check_cause(const json_t *findings, const char *limit, const char *detail)
{
    const hot_loop_t *const loop = diagnosis_of(arena, findings, 1)->loops;
    assert_string_equal(limit_names[loop->limit], limit);
    assert_contains(loop->detail, detail);
}

static void mispredictions_are_found_wherever_their_samples_land(void **state G_GNUC_UNUSED)
{
    const char *const grades = built("grade-branches", "");
    check_cause(findings_of(grades, "1", "count"), "branches", "branch at line");
    require(diagnosis_of(arena, findings_of(grades, "0", "count"), 1)->limit != LIMIT_BRANCHES);
    check_cause(findings_of(built("indirect-calls", ""), "1", "replay"), "branches", "indirect");
}

static void divisions_are_not_blamed_on_a_stream_or_a_pattern(void **state G_GNUC_UNUSED)
{
    check_cause(findings_of(built("divide-stream", ""), "262143", "slow"), "dependencies", "divsd");
    check_cause(findings_of(built("pattern-divide", ""), "0x9b3c52e6", "slow"), "dependencies",
                "divsd");
}

static void a_single_hot_function_has_a_cause_too(void **state G_GNUC_UNUSED)
{
    const char *const program = built("one-hot-function", "");
    check_cause(findings_of(program, "1024", "bump_column"), "memory", "conflicts");
    require(diagnosis_of(arena, findings_of(program, "1040", "bump_column"), 1)->limit !=
            LIMIT_MEMORY);
}

static void an_unrolled_loop_is_not_blamed_for_its_stride(void **state G_GNUC_UNUSED)
{
    const json_t *const findings = findings_of(built("unrolled-pieces", ""), "", "add_pieces");
    const json_t *const access =
        json_object_get(json_array_get(json_object_get(findings, "loops"), 0), "access");
    assert_near(json_get_number(access, "stride_bytes"), 128, 0);
    assert_near(json_get_number(access, "streamed_share"), 1, 0);
}

static void a_scalar_chain_stays_one(void **state G_GNUC_UNUSED)
{
    check_cause(findings_of(built("scalar-abs", ""), "", "distance"), "dependencies", "mulsd");
}

static bool has_avx2(void)
{
#ifdef __x86_64__
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#else
    return false;
#endif
}

static void fused_multiply_adds_are_diagnosed_without_callgrind(void **state G_GNUC_UNUSED)
{
    if (!has_avx2())
        skip_because("this CPU has no FMA");
    check_cause(findings_of(built("fma-wait", "-mavx2 -mfma"), "0.05", "main"), "instructions", "");
}

/* The loop took a second, nearly all of it in the kernel. */
static json_t *in_kernel(json_t *findings, double own_s)
{
    json_object_update_new(findings, json_pack("{s:f, s:f}", "sampled_s", 1.0, "system_s", 0.9));
    json_object_update_new(
        json_array_get(json_object_get(findings, "loops"), 0),
        json_pack("{s:f, s:f, s:f}", "seconds", 1.0, "own_seconds", own_s, "samples", 1e3));
    return findings;
}

static void the_kernels_time_has_its_reason(void **state G_GNUC_UNUSED)
{
    check_cause(in_kernel(findings_of(built("fresh-pages", ""), "1", "touch"), 1.0), "system",
                "page faults");
    check_cause(in_kernel(findings_of(built("tiny-writes", ""), "64", "emit"), 0.1), "system",
                "system calls");
}

static double l1_misses(const char *flags)
{
    const char *const out = path_in(scratch_dir(), "results");
    const outcome_t run =
        PLAB("profile", "--out", out, "--only", "counts", "--", built("l1-rate", flags));
    g_autoptr(report_t) report = rendered(out);
    const table_t *const table = table_named(report, "program_misses");
    assert_contains(
        run.out, arena_format(arena, "%s L1 misses", GROUPED(table_number(table, 0, "l1_misses"))));
    return CELL(table, "l1_misses", "function", "sum");
}

/* 500 passes over 2,048 lines. Their rate is 3% of the accesses, and 49% with vectors. */
static void equal_misses_are_shown_as_equal(void **state G_GNUC_UNUSED)
{
    skip_without_program("valgrind");
    if (!has_avx2())
        skip_because("this CPU has no AVX2");
    assert_near(l1_misses("-fno-tree-vectorize"), 500 * 2048, 2000);
    assert_near(l1_misses("-O3 -mavx2"), 500 * 2048, 2000);
}

static void a_trace_that_is_stopped_leaves_no_file_half_written(void **state G_GNUC_UNUSED)
{
    skip_without_program("valgrind");
    const char *const folder = scratch_dir();
    /* valgrind preloads a library of its own, so only that run waits to be stopped. */
    const char *const script = write_script(folder, "save.sh",
                                            "echo half >\"$1\"\n"
                                            "case $LD_PRELOAD in *vgpreload*) sleep 600 ;; esac\n"
                                            "echo whole >\"$1\"");
    const char *const config = write_text(folder, "short.ini", "[program]\nsampled_s = 0\n");
    assert_status(PLAB("profile", "--only", "errors", "--timeout", "3", "--config", config, "--out",
                       path_in(folder, "out"), "--", script, path_in(folder, "saved")),
                  0);
    assert_contains(read_text(folder, "out/raw/program/measured.json"), "\"timed_out\": true");
    assert_string_equal(read_text(folder, "saved"), "whole\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_trace_that_is_stopped_leaves_no_file_half_written),
        cmocka_unit_test(mispredictions_are_found_wherever_their_samples_land),
        cmocka_unit_test(divisions_are_not_blamed_on_a_stream_or_a_pattern),
        cmocka_unit_test(a_single_hot_function_has_a_cause_too),
        cmocka_unit_test(an_unrolled_loop_is_not_blamed_for_its_stride),
        cmocka_unit_test(a_scalar_chain_stays_one),
        cmocka_unit_test(fused_multiply_adds_are_diagnosed_without_callgrind),
        cmocka_unit_test(the_kernels_time_has_its_reason),
        cmocka_unit_test(equal_misses_are_shown_as_equal),
    };
    g_autoptr(arena_t) kept = arena = arena_new();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
