/* The real tracer on real programs. Nothing here depends on how long anything takes. */
#include "analysis/cycles/diagnosis.h"
#include "analysis/measure/tools/tracer.h"
#include "tests/support/testing.h"

/* `run MODE TURNS`. A turn is one load and one store, whatever the compiler adds around them. */
static const char source[] =
    "#include <stdio.h>\n#include <stdlib.h>\n#include <sys/wait.h>\n#include "
    "\"analysis/probe/plab_region.h\"\n"
    "volatile long cells[64];\n"
    "int main(int argc, char **argv) {\n"
    "    const long turns = atol(argv[2]);\n"
    "    const char mode = *argv[1];\n"
    "    if (mode == 'f' && fork()) wait(NULL);\n"
    "    if (mode == 'i') raise(SIGILL);\n"
    "#ifdef __x86_64__\n"
    "    if (mode == 's') {\n"
    "        char *at = malloc(1 << 20); long count = turns;\n"
    "        __asm__ volatile(\"rep stosb\" : \"+D\"(at), \"+c\"(count) : \"a\"(0) : \"memory\");\n"
    "        return 0;\n"
    "    }\n"
    "#endif\n"
    "    if (mode == 'r') plab_region_begin();\n"
    "    for (long i = 0; i < turns; i++) cells[i & 63] += i;\n"
    "    if (mode == 'r') plab_region_end();\n"
    "    printf(\"%lx\", (long)cells);\n"
    "    return mode == 'x';\n"
    "}\n";

static config_t *config;
static collector_t *collector;

static const char *program(void)
{
    static const char *path;
    if (!tracer_require(NULL))
        skip_because("the tracer is not built");
    if (!path) {
        path = path_in(scratch_dir(), "run");
        assert_status(RUN("cc", "-O1", "-gdwarf-4", "-I", source_file("."), "-o", path,
                          write_text(scratch_dir(), "run.c", source)),
                      0);
    }
    return path;
}

static bool try_counting(bool is_region, const char *const *argv, double *instructions,
                         GError **error)
{
    const subject_t subject = {.argv = argv, .kind = SUBJECT_MARKED};
    g_auto(launch_t) launch = launch_of(collector, &subject, 0, NULL);
    launch.is_region = is_region;
    return tracer_count(&launch, instructions, error);
}

static double count(bool is_region, const char *const *argv)
{
    double instructions = NAN;
    g_autoptr(GError) error = NULL;
    try_counting(is_region, argv, &instructions, &error);
    assert_no_error(error);
    return instructions;
}

static double added_by_turns(const char *mode)
{
    return count(false, ARGS(program(), mode, "300000")) -
           count(false, ARGS(program(), mode, "100000"));
}

static void a_region_is_counted_as_callgrind_counts_it(void **state)
{
    (void)state;
    const outcome_t callgrind = RUN("valgrind", "--tool=callgrind", "--instr-atstart=no",
                                    "--callgrind-out-file=/dev/null", program(), "r", "100000");
    const char *const collected = strstr(callgrind.err, "Collected : ");
    require(collected);
    /* callgrind leaves out the block that makes the last request. */
    assert_near(count(true, ARGS(program(), "r", "100000")),
                strtod(collected + strlen("Collected : "), NULL), 30);
}

static void children_count_and_a_rep_counts_once(void **state)
{
    (void)state;
    const double alone = added_by_turns("w");
    assert_true(alone >= 200000 * 4 && fmod(alone, 200000) == 0);
    assert_near(added_by_turns("f"), 2 * alone, 0);
    assert_true(count(false, ARGS("sh", "-c", "exec \"$0\" w 200000", program())) > alone);
#ifdef __x86_64__
    assert_near(added_by_turns("s"), 0, 0);
#endif
}

static void every_access_of_a_region_is_listed(void **state)
{
    (void)state;
    const subject_t subject = {.argv = ARGS(program(), "r", "5000"), .kind = SUBJECT_MARKED};
    const double instructions = count(true, subject.argv);
    g_auto(launch_t) launch = launch_of(collector, &subject, 0, NULL);
    const GArray *const accesses = tracer_accesses(&launch, NULL);
    require(accesses);
    const uint64_t cells = g_ascii_strtoull(launch.result.out, NULL, 16);
    uint64_t seen = 0;
    EACH (const tracer_access_t, access, accesses) {
        if (access->address - cells >= 64 * sizeof(long))
            continue;
        assert_int_equal(access->address - cells, seen / 2 % 64 * sizeof(long));
        assert_int_equal(access->is_store, seen++ % 2);
        assert_true((double)access->instructions < instructions);
    }
    assert_int_equal(seen, 2 * 5000);
}

static void a_failure_says_what_it_was(void **state)
{
    (void)state;
    static const struct {
        const char *mode;
        plab_error_t code;
        const char *message;
    } cases[] = {{"x", PLAB_ERROR_MACHINE, "failed under valgrind"},
                 {"w", PLAB_ERROR_UNAVAILABLE, "marked no region"},
                 {"i", PLAB_ERROR_UNAVAILABLE, "AVX-512"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        double instructions = 0.0;
        g_autoptr(GError) error = NULL;
        assert_false(
            try_counting(true, ARGS(program(), cases[i].mode, "1"), &instructions, &error));
        assert_error(error, cases[i].code, cases[i].message);
        assert_true(isnan(instructions));
    }
}

static void the_model_finds_the_loop_or_says_why_not(void **state)
{
    (void)state;
    const subject_t subjects[] = {
        {.name = "loop", .argv = ARGS(program(), "r", "3000000"), .has_region = true},
        {.name = "fails", .argv = ARGS(program(), "x", "1")}};
    plan_t *const plan = plan_new(collector);
    g_array_append_vals(plan_step(plan, (step_t){.kind = STEP_MODEL})->subjects, subjects, 2);
    assert_true(measure_plan(plan, NULL));
    g_autoptr(raw_t) raw = collector_open_raw(collector, NULL);
    const diagnosis_t *const diagnosis = diagnosis_load(raw, "loop");
    assert_false(diagnosis_saved(raw, "other"));
    assert_non_null(diagnosis_load(raw, "other")->declined);
    if (diagnosis->declined &&
        (strstr(diagnosis->declined, "its proof") || strstr(diagnosis->declined, "lacks")))
        skip_because(diagnosis->declined);
    assert_null(diagnosis->declined);
    assert_string_equal(diagnosis->loops->function, "main");
    assert_near(diagnosis->loops->line, 19, 0);
    assert_near(diagnosis->loops->iteration_instructions, diagnosis->instructions / 3000000, 0.01);
    assert_contains(diagnosis_load(raw, "fails")->declined, "failed under valgrind");
}

int main(void)
{
    g_autoptr(config_t) owned_config = config = config_load(NULL, NULL);
    config_set(config, "model", "limit_s", "600", NULL);
    g_autoptr(collector_t) owned = collector =
        collector_new(&(collector_options_t){.config = config}, NULL);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_region_is_counted_as_callgrind_counts_it),
        cmocka_unit_test(children_count_and_a_rep_counts_once),
        cmocka_unit_test(every_access_of_a_region_is_listed),
        cmocka_unit_test(a_failure_says_what_it_was),
        cmocka_unit_test(the_model_finds_the_loop_or_says_why_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
