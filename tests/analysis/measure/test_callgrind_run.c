/* The counter, against the assembly routines of tests/stand_ins/known_mix.c. */
#include "tests/support/testing.h"

#include <signal.h>
#include <string.h>

#include "analysis/core/files.h"
#include "analysis/core/process.h"
#include "analysis/measure/measure.h"
#include "analysis/measure/tools/places.h"
#include "analysis/measure/tools/valgrind.h"
#include "analysis/metrics/measurement.h"

/* An x86 return loads its address from the stack. */
#ifdef __x86_64__
static const double return_reads = 1;
#else
static const double return_reads = 0;
#endif

typedef struct {
    config_t *config;
    collector_t *collector;
    GPtrArray *studies; /* of raw_t, which own what was loaded */
} bench_t;

static int bench_open(void **state)
{
    bench_t *const bench = g_new0(bench_t, 1);
    bench->config = config_load(NULL, NULL);
    bench->collector = collector_new(&(collector_options_t){.config = bench->config}, NULL);
    bench->studies = g_ptr_array_new_with_free_func((GDestroyNotify)raw_free);
    *state = bench;
    return 0;
}

static int bench_close(void **state)
{
    bench_t *const bench = *state;
    g_ptr_array_unref(bench->studies);
    collector_free(bench->collector);
    config_free(bench->config);
    g_free(bench);
    return 0;
}

static const char *program(void)
{
#if !defined(__x86_64__) && !defined(__aarch64__)
    skip_because("the routines are x86-64 and aarch64 assembly");
#endif
    skip_without_program("valgrind");
    return built_file("stand_ins/known_mix");
}

static const measurement_t *load(const bench_t *bench, const char *name)
{
    g_autoptr(GError) error = NULL;
    subject_part(bench->collector, &(subject_t){.name = name, .argv = ARGS("")}, "callgrind", NULL,
                 1);
    raw_t *const raw = collector_open_raw(bench->collector, &error);
    require(raw);
    g_ptr_array_add(bench->studies, raw);
    const measurement_t *const counted = measurement_of(raw, "%s", name);
    assert_no_error(*raw->damage);
    return counted;
}

typedef struct {
    subject_t subject; /* a command is counted whole, and a marked program in its region */
    callgrind_models_t models;
} job_t;

/* `result` may be NULL. */
static bool run_job(const bench_t *bench, job_t job, process_result_t *result, GError **error)
{
    g_auto(launch_t) launch = launch_of(bench->collector, &job.subject, 0, NULL);
    launch.process.awaits_all = false; /* or one that hangs would be run again, to its end */
    const bool is_counted = callgrind_run(&launch, &job.models, NULL, error);
    if (result) {
        *result = launch.result;
        launch.result = (process_result_t){0};
    }
    return is_counted;
}

static job_t marked(const char *const *argv, callgrind_models_t models)
{
    return (job_t){{.argv = argv, .kind = SUBJECT_MARKED}, models};
}

static const measurement_t *count(bench_t *bench, job_t job, process_result_t *result)
{
    g_autoptr(GError) error = NULL;
    job.subject.name = "job";
    run_job(bench, job, result, &error);
    assert_no_error(error);
    return load(bench, job.subject.name);
}

static counts_t own(const measurement_t *counted, const char *name)
{
    const callgrind_function_t *const function = callgrind_find(counted->callgrind, name);
    require(function);
    return counts_of(counted->callgrind, counted->disassembly, function);
}

static void routines_have_their_exact_mix(void **state)
{
    const job_t job = marked(ARGS(program()), (callgrind_models_t){.opcodes = true, .cache = true});
    const measurement_t *const run = count(*state, job, NULL);

    const counts_t loop = own(run, "known_loop");
    assert_near(loop.instructions, 8002, 0);
    assert_near(loop.mem_ops, 4000 + return_reads, 0);
    assert_near(loop.branches, 3001, 0);
    assert_near(loop.uncond_branches, 2001, 0);
    assert_near(loop.flops, 0, 0);
    assert_near(callgrind_find(run->callgrind, "known_leaf")->calls, 1000, 0);

    const counts_t flops = own(run, "known_flops");
    assert_near(flops.instructions, 6002, 0);
    assert_near(flops.fp_instructions, 3000, 0);
    assert_near(flops.flops, 7000, 0);
    assert_near(flops.vector_flops, 6000, 0);
    if (callgrind_find(run->callgrind, "known_fused")) {
        assert_near(own(run, "known_fused").flops, 10000, 0);
        assert_near(own(run, "known_fused").vector_flops, 8000, 0);
    }

    /* A repeated store is one instruction. */
    assert_near(own(run, "known_fill").instructions, 4, 0);
    assert_near(own(run, "known_fill").mem_ops, 1 + return_reads, 0);

    const counts_t caller = own(run, "known_library_call");
    assert_near(caller.instructions - caller.stub_instructions, 4, 0);
    assert_near(caller.branches, 2 + (caller.stub_instructions > 0), 0);
    assert_true(isnan(run->simulated.mispredictions));
    assert_true(run->simulated.unclassified <= 3); /* a PLT stub in no object, before its jump */
    assert_near(own(run, "main").unclassified, 0, 0);
}

static void only_executed_code_is_kept(void **state)
{
    const bench_t *const bench = *state;
    const job_t job =
        marked(ARGS(program()), (callgrind_models_t){.opcodes = true, .branch = true});
    const measurement_t *const run = count(*state, job, NULL);
    assert_true(run->disassembly->instructions->len < 200);
    assert_lacks(read_text(collector_raw_path(bench->collector, "."), "job.objdump"), "ud2");
    assert_true(isnan(run->simulated.mem_ops) && isnan(run->simulated.l1_misses));
    assert_near(own(run, "known_loop").predictions, 1000, 0);
    assert_in_range(own(run, "known_loop").mispredictions, 1, 20);
}

static void code_filed_under_another_object_is_found_in_the_program(void **state)
{
    const bench_t *const bench = *state;
    skip_without_program("objdump");
    const char *const trainer = built_file("O0/perceptron");
    const char *const code = RUN("objdump", "--disassemble=fc_activate", trainer).out;
    const char *const label = strstr(code, " <fc_activate>:");
    require(label);
    const char *const address = label - strlen("0000000000400000");
    g_autofree char *text = g_strdup_printf("positions: instr\nevents: Ir\nob=%s\nfn=f\n0x%.16s 3\n"
                                            "ob=???\nfn=g\n0x%.16s 4\ntotals: 7\n",
                                            built_file("stand_ins/marked"), address, address);
    callgrind_t *const profile = callgrind_parse(test_arena(), text, NULL);
    require(profile);
    g_autofree char *kept = objdump_executed(bench->collector, profile, trainer, NULL);
    disassembly_t *const disassembly = objdump_parse(test_arena(), kept, NULL);
    assert_near(own_instructions(profile, disassembly, "fc_activate"), 7, 0);
}

static counts_t walk(bench_t *bench, const char *kib, callgrind_models_t models)
{
    models.cache = true;
    const measurement_t *const run =
        count(bench, marked(ARGS(program(), "walk", kib), models), NULL);
    assert_true(isnan(run->simulated.branches));
    assert_near(run->simulated.instructions, own(run, "known_walk").instructions, 100);
    return own(run, "known_walk");
}

static void misses_follow_the_geometry(void **state)
{
    /* 16 KiB is 256 lines, which fit; 64 KiB does not. A return may miss on the stack too. */
    assert_near(walk(*state, "16", (callgrind_models_t){0}).l1_misses, 256, 2);
    const counts_t large = walk(*state, "64", (callgrind_models_t){0});
    assert_near(large.l1_misses, 2048, 2);
    assert_near(large.ll_misses, 1024, 2);
    assert_true(isnan(large.ll_write_backs));

    const callgrind_models_t tiny = {
        .write_backs = true, .d1 = {4096, 2, 64}, .ll = {16384, 4, 64}};
    assert_near(walk(*state, "64", tiny).ll_write_backs, 2048 - 256, 10);
}

static void a_program_that_ends_badly_leaves_its_counts(void **state)
{
    static const struct {
        const char *how;
        int exit_status;
        int signal;
    } ends[] = {{"fail", 7, 0}, {"crash", -1, SIGSEGV}, {"fork", 0, 0}};
    for (size_t i = 0; i < G_N_ELEMENTS(ends); i++) {
        const job_t job = {
            .subject = {.argv = ARGS(program(), ends[i].how, "two\nlines \xff"), .may_fail = true}};
        g_auto(process_result_t) result = {0};
        const measurement_t *const run = count(*state, job, &result);
        assert_int_equal(result.exit_status, ends[i].exit_status);
        assert_int_equal(result.signal, ends[i].signal);
        assert_string_equal(result.out, "ran\n");
        assert_near(own(run, "known_loop").instructions, 8002, 0);
    }
}

static void a_program_that_hangs_leaves_its_counts(void **state)
{
    const job_t job = {
        .subject = {.argv = ARGS(program(), "hang"), .may_fail = true, .timeout_s = 4}};
    g_auto(process_result_t) result = {0};
    const measurement_t *const run = count(*state, job, &result);
    assert_true(result.timed_out);
    assert_true(run->simulated.instructions > 0);
}

static void a_wrapper_script_is_followed(void **state)
{
    const char *const script = write_script(scratch_dir(), "wrapper", "exec \"$1\" finish");
    const job_t job = {.subject.argv = ARGS(script, program())};
    const measurement_t *const run = count(*state, job, NULL);
    assert_near(own(run, "known_loop").instructions, 8002, 0);
}

static void assert_refused(bench_t *bench, const char *const *argv, plab_error_t code,
                           const char *part)
{
    g_autoptr(GError) error = NULL;
    job_t job = marked(argv, (callgrind_models_t){0});
    job.subject.name = "refused";
    assert_false(run_job(bench, job, NULL, &error));
    assert_error(error, code, part);
    assert_false(file_exists(collector_raw_path(bench->collector, "."), "job.callgrind"));
}

static void failures_name_their_cause(void **state)
{
    assert_refused(*state, ARGS(program(), "fail"), PLAB_ERROR_MACHINE, "exit status 7");
    assert_refused(*state, ARGS(program(), "finish"), PLAB_ERROR_UNAVAILABLE, "marked no region");
    assert_refused(*state, ARGS("/no/such/program"), PLAB_ERROR_MACHINE, "No such file");
}

static bool count_numbered(size_t index, void *context, GError **error)
{
    const char name[] = {(char)('a' + index), '\0'};
    job_t job = marked(ARGS(program()), (callgrind_models_t){.opcodes = true, .cache = true});
    job.subject.name = name;
    return run_job(context, job, NULL, error);
}

static void runs_side_by_side_give_the_same_counts(void **state)
{
    const bench_t *const bench = *state;
    program();
    assert_true(parallel_run(2, count_numbered, *state, NULL));
    const measurement_t *const first = load(bench, "a");
    const measurement_t *const second = load(bench, "b");
    require(first && second);
    assert_near(first->simulated.instructions, second->simulated.instructions, 0);
    assert_near(first->simulated.mem_ops, second->simulated.mem_ops, 0);
    assert_near(first->simulated.branches, second->simulated.branches, 0);
}

#define BENCH_TEST(name) cmocka_unit_test_setup_teardown(name, bench_open, bench_close)

int main(void)
{
    const struct CMUnitTest tests[] = {
        BENCH_TEST(routines_have_their_exact_mix),
        BENCH_TEST(only_executed_code_is_kept),
        BENCH_TEST(code_filed_under_another_object_is_found_in_the_program),
        BENCH_TEST(misses_follow_the_geometry),
        BENCH_TEST(a_program_that_ends_badly_leaves_its_counts),
        BENCH_TEST(a_program_that_hangs_leaves_its_counts),
        BENCH_TEST(a_wrapper_script_is_followed),
        BENCH_TEST(failures_name_their_cause),
        BENCH_TEST(runs_side_by_side_give_the_same_counts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
