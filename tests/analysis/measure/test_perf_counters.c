#include "analysis/core/machine.h"
#include "analysis/measure/tools/doctor.h"
#include "analysis/measure/tools/hardware.h"
#include "analysis/metrics/counters.h"
#include "tests/support/testing.h"

#define EVERYTHING (COUNT_BIT(COUNT_HARDWARE_KINDS) - 1)

/* 10 ms at the stand-in's 6 instructions a nanosecond. */
#define INSTRUCTIONS 6e7

typedef struct {
    config_t *config;
    collector_t *collector;
    const char *results_dir;
    const char *raw_dir;
} bench_t;

static int set_up(void **state)
{
    bench_t *const bench = *state = g_new0(bench_t, 1);
    bench->config = config_load(NULL, NULL);
    bench->collector = collector_new(&(const collector_options_t){.config = bench->config}, NULL);
    bench->results_dir = scratch_dir();
    write_text(bench->results_dir, "raw/test/study.json", "{}");
    bench->raw_dir = path_in(bench->results_dir, "raw/test");
    collector_begin(bench->collector, bench->raw_dir);
    g_setenv("PLAB_STAND_IN_NS", "1e7", true);
    g_setenv("SYSFS_PATH", scratch_dir(), true);
    require(config_set(bench->config, "counters", "other_perfs", "", NULL));
    return 0;
}

static int tear_down(void **state)
{
    bench_t *const bench = *state;
    collector_free(bench->collector);
    config_free(bench->config);
    g_free(bench);
    return 0;
}

static void set(const bench_t *bench, const char *group, const char *key, const char *value)
{
    require(config_set(bench->config, group, key, value, NULL));
}

static const perf_t *open_as(const bench_t *bench, const char *machine, GError **error)
{
    g_setenv("PLAB_STAND_IN_PERF", machine, true);
    set(bench, "counters", "perf", built_file("stand_ins/perf"));
    return perf_open(bench->collector, EVERYTHING, error);
}

static bool count_as(const perf_t *perf, subject_kind_t kind, count_set_t wanted,
                     const char *ending, GError **error)
{
    const subject_t subject = {"job", ARGS(built_file("stand_ins/marked"), "1000", ending),
                               .kind = kind};
    g_auto(launch_t) launch = launch_of(perf->collector, &subject, 0, NULL);
    return perf_count(perf, &launch, wanted, error);
}

static bool count(const perf_t *perf, count_set_t wanted, const char *ending, GError **error)
{
    return count_as(perf, SUBJECT_MARKED, wanted, ending, error);
}

static bool can_count(const perf_t *perf, count_set_t kinds)
{
    return (perf->proofs.passed & kinds) == kinds;
}

static counts_t load_family(const bench_t *bench, const char *family)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(raw_t) raw = raw_open(bench->results_dir, "test", &error);
    require(raw);
    const char *loaded = NULL;
    const counts_t counts = perf_load(raw, "job", &loaded);
    assert_no_error(*raw->damage);
    if (family)
        assert_string_equal(loaded, family);
    return counts;
}

static counts_t load(const bench_t *bench)
{
    return load_family(bench, NULL);
}

static void assert_share(const counts_t *counts, count_kind_t quantity, double share)
{
    if (isnan(share))
        require(isnan(counts->value[quantity]));
    else
        assert_near(counts->value[quantity], share * INSTRUCTIONS, 10.0);
}

static void each_family_counts_what_it_has_and_no_more(void **state)
{
    static const struct {
        const char *machine, *family;
        double mem_ops, uncond_branches, l2_misses, flops;
    } cases[] = {
        {"haswell", "haswell", 0.4, 0.06, 0.003, NAN},
        {"skylake", "skylake", 0.4, 0.06, 0.003, 0.13},
        {"busy", "skylake", 0.4, 0.06, 0.003, 0.13},
        {"icelake", "icelake", 0.4, 0.06, 0.003, 0.21},
        {"pantherlake", "icelake", 0.4, 0.06, 0.003, 0.13},
        {"speculative", "skylake", NAN, 0.06, 0.003, 0.13},
        {"hybrid", "icelake", 0.4, 0.06, 0.003, 0.13},
        {"hybrid-atom", "gracemont", 0.4, 0.06, NAN, NAN},
        {"zen", "zen", NAN, 0.06, NAN, 0.13},
        {"arm", "arm", NAN, NAN, NAN, NAN},
        {"unknown", "generic", NAN, NAN, NAN, NAN},
        {"filtered", "generic", NAN, NAN, NAN, NAN},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        const perf_t *const perf = open_as(*state, cases[i].machine, &error);
        assert_no_error(error);
        assert_string_equal(perf->family, cases[i].family);
        assert_int_equal(can_count(perf, COUNT_BIT(COUNT_MEM_OPS) | COUNT_BIT(COUNT_CYCLES)),
                         !isnan(cases[i].mem_ops));
        count(perf, EVERYTHING, "", &error);
        assert_no_error(error);

        const counts_t counts = load_family(*state, cases[i].family);
        assert_near(counts.value[COUNT_TASK_CLOCK_S], 0.01, 1e-9);
        assert_share(&counts, COUNT_INSTRUCTIONS, 1.0);
        assert_share(&counts, COUNT_CYCLES, 0.5);
        assert_share(&counts, COUNT_BRANCHES, 0.1);
        assert_share(&counts, COUNT_MEM_OPS, cases[i].mem_ops);
        assert_share(&counts, COUNT_UNCOND_BRANCHES, cases[i].uncond_branches);
        assert_share(&counts, COUNT_L2_MISSES, cases[i].l2_misses);
        assert_share(&counts, COUNT_FLOPS, cases[i].flops);
    }
}

static void a_chosen_family_s_zeros_are_not_counts(void **state)
{
    set(*state, "counters", "family", "skylake");
    const perf_t *const perf = open_as(*state, "filtered", NULL);
    assert_true(can_count(perf, COUNT_BIT(COUNT_BRANCHES)));
    assert_false(can_count(perf, COUNT_BIT(COUNT_MEM_OPS)));
    assert_false(can_count(perf, COUNT_BIT(COUNT_UNCOND_BRANCHES)));
}

static void what_is_not_wanted_is_not_run(void **state)
{
    const bench_t *const bench = *state;
    const perf_t *const perf = open_as(bench, "skylake", NULL);
    require(count(perf, COUNT_BIT(COUNT_CYCLES) | COUNT_BIT(COUNT_MEM_OPS), "", NULL));
    assert_contains(read_text(bench->raw_dir, "job.perf-1.csv"), "mem_inst_retired.all_stores:u");
    assert_false(file_exists(bench->raw_dir, "job.perf-2.csv"));
    const counts_t counts = load(bench);
    assert_share(&counts, COUNT_MEM_OPS, 0.4);
    assert_share(&counts, COUNT_INSTRUCTIONS, NAN);
}

/* Its findings, each as "ok DETAIL" or "no DETAIL". */
static const char *doctor(const bench_t *bench, const char *sysfs)
{
    g_autoptr(GString) findings = g_string_new(NULL);
    perf_doctor(&(doctor_t){bench->config, sysfs, .findings = findings});
    g_string_replace(findings, "   perf       ", " ", 0);
    return g_intern_string(findings->str);
}

static void accesses_are_held_to_misses_that_are_not_wanted(void **state)
{
    const bench_t *const bench = *state;
    set(bench, "events.skylake", "l2_misses", "l2_rqsts.miss");
    require(open_as(bench, "skylake", NULL));
    const perf_t *const perf = perf_open(bench->collector, COUNT_BIT(COUNT_L2_ACCESSES), NULL);
    assert_contains(perf->proofs.verdict[COUNT_L2_ACCESSES], "another kind of access");
    assert_null(perf->proofs.verdict[COUNT_FLOPS]);
}

static void each_refusal_is_explained(void **state)
{
    const bench_t *const bench = *state;
    static const char *const cases[][2] = {
        {"paranoid", "kernel.perf_event_paranoid=2"},
        {"container", "--cap-add PERFMON"},
        {"wrapper", "Ubuntu's wrapper"},
        {"old", "5.10"},
        {"vm", "no hardware counters"},
        {"zeros", "no hardware counters"},
        {"miscounting", "cannot be trusted: instructions: instructions counts 20.500 a turn"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        assert_null(open_as(bench, cases[i][0], &error));
        assert_error(error, PLAB_ERROR_UNAVAILABLE, cases[i][1]);

        require(g_str_has_prefix(doctor(bench, "/sys"), "no "));
        assert_contains(doctor(bench, "/sys"), cases[i][1]);
    }
    g_autoptr(GError) error = NULL;
    set(bench, "counters", "perf", "no-such-perf");
    assert_null(perf_open(bench->collector, EVERYTHING, &error));
    assert_error(error, PLAB_ERROR_UNAVAILABLE, "no-such-perf");
}

static void the_doctor_names_the_family_and_what_it_lacks(void **state)
{
    require(open_as(*state, "hybrid-atom", NULL));
    const char *const sysfs = scratch_dir();
    write_text(sysfs, "bus/event_source/devices/cpu_atom/cpus", "0-7\n");
    const char *const findings = doctor(*state, sysfs);
    assert_contains(findings, "gracemont events; the CPU is hybrid");
    assert_contains(findings, "ok mem_ops: mem_uops_retired.all_loads with 1 more counts 6.000");
    assert_contains(findings, "no no retired event is known here for l1_accesses, l1_misses");
}

static void an_event_that_fails_its_proof_is_dropped_with_the_reason(void **state)
{
    const perf_t *const perf = open_as(*state, "speculative", NULL);
    const char *const reason =
        "mem_ops: mem_inst_retired.all_loads with 1 more counts 7.500 a turn "
        "of the known loop, not within 2% of the true 6";
    const char *const lack = perf_lack(perf, COUNT_BIT(COUNT_MEM_OPS) | COUNT_BIT(COUNT_FLOPS));
    assert_contains(lack, reason);
    assert_lacks(lack, "flops");
    assert_contains(doctor(*state, "/sys"), reason);

    /* Right for doubles, and half of the truth for the trainer's floats. */
    set(*state, "events.skylake", "vector_flops",
        "2*fp_arith_inst_retired.128b_packed_double + 2*fp_arith_inst_retired.128b_packed_single");
    assert_contains(doctor(*state, "/sys"),
                    "counts 6.000 a turn of the known loop in single "
                    "precision, not within 2% of the true 12. So it is not");
}

static void a_rate_of_unlike_events_is_refused(void **state)
{
    set(*state, "events.skylake", "l2_misses", "l2_rqsts.miss");
    set(*state, "events.skylake", "l1_accesses",
        "mem_inst_retired.all_loads + mem_inst_retired.all_stores");
    const perf_t *const perf = open_as(*state, "skylake", NULL);
    assert_true(can_count(perf, COUNT_BIT(COUNT_L1_MISSES) | COUNT_BIT(COUNT_L2_MISSES)));
    assert_false(can_count(perf, COUNTS_OF_L1));
    assert_false(can_count(perf, COUNTS_OF_L2));
    const char *const lack = perf_lack(perf, COUNTS_OF_L1 | COUNTS_OF_L2);
    assert_contains(lack, "1.00 against 0.00 a turn of stores that all miss");
    assert_contains(lack, "0.30 against 1.00 a turn of loads that are prefetched");
}

static void add_cluster(const char *pmu, const char *cpus)
{
    const char *const folder =
        path_in(path_in(g_getenv("SYSFS_PATH"), "bus/event_source/devices"), pmu);
    write_text(folder, "cpus", cpus);
    for (const char *const *event = STRINGS("inst_retired", "cpu_cycles", "br_retired"); *event;
         event++)
        write_text(path_in(folder, "events"), *event, "event=0x0008\n");
}

static void each_cluster_s_events_are_asked_of_its_own_pmu(void **state)
{
    g_autofree char *timed = g_strdup_printf("2000,%u-1999\n", machine_timing_cpu());
    add_cluster("armv8_cortex_a55", "2001-2004\n");
    add_cluster("armv8_cortex_a76", timed);
    g_autoptr(GError) error = NULL;
    const perf_t *const perf = open_as(*state, "big-little", &error);
    assert_no_error(error);
    require(count(perf, EVERYTHING, "", NULL));
    const counts_t counts = load_family(*state, "arm");
    assert_share(&counts, COUNT_INSTRUCTIONS, 1.0);
    assert_share(&counts, COUNT_CYCLES, 0.5);
    assert_share(&counts, COUNT_BRANCHES, 0.1);
}

static void an_empty_wrapper_gives_way_to_a_binary_that_works(void **state)
{
    const char *const tools = scratch_dir();
    g_autofree char *program = g_shell_quote(built_file("stand_ins/perf"));
    g_autofree char *zen = g_strdup_printf("PLAB_STAND_IN_PERF=zen exec %s \"$@\"", program);
    write_script(tools, "6.8.0-100-generic/perf", "exit 127");
    write_script(tools, "6.8.0-45-generic/perf", zen);
    write_script(tools, "6.8.0-9-generic/perf", "exit 0");
    set(*state, "counters", "other_perfs", path_in(tools, "*/perf"));
    g_autoptr(GError) error = NULL;
    const perf_t *const perf = open_as(*state, "wrapper", &error);
    assert_no_error(error);
    assert_string_equal(perf->family, "zen");
}

static void the_route_can_be_forced(void **state)
{
    g_autoptr(GError) forbidden = NULL;
    set(*state, "counters", "route", "callgrind");
    assert_null(open_as(*state, "skylake", &forbidden));
    assert_error(forbidden, PLAB_ERROR_UNAVAILABLE, "route is callgrind");

    g_autoptr(GError) demanded = NULL;
    set(*state, "counters", "route", "perf");
    assert_null(open_as(*state, "vm", &demanded));
    assert_error(demanded, PLAB_ERROR_MACHINE, "no hardware counters");
}

static void a_malformed_sum_is_refused(void **state)
{
    for (const char *const *sum = ARGS("a +", "a b", "a * b", "x*a", "2*", "?", "a + -e"); *sum;
         sum++) {
        g_autoptr(GError) error = NULL;
        set(*state, "events.zen", "flops", *sum);
        assert_null(open_as(*state, "zen", &error));
        assert_error(error, PLAB_ERROR_INPUT, "[events.zen] flops");
    }
}

static void assert_unfinished_runs_fail(const perf_t *perf)
{
    static const char *const cases[][2] = {
        {"killed", "did not finish"}, {"fails", ""}, {"unmarked", "never started"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        assert_false(count(perf, COUNT_BIT(COUNT_INSTRUCTIONS), cases[i][0], &error));
        assert_error(error, PLAB_ERROR_MACHINE, cases[i][1]);
    }
}

static void counts_of_an_unfinished_child_are_dropped(void **state)
{
    const bench_t *const bench = *state;
    const perf_t *const perf = open_as(bench, "skylake", NULL);
    assert_unfinished_runs_fail(perf);
    assert_false(file_exists(bench->raw_dir, "job.perf.json"));
}

/* Page faults stand in for instructions: every kernel counts them, and their number is known. */
static void the_real_counts_the_region_alone(void **state)
{
    const bench_t *const bench = *state;
    g_unsetenv("SYSFS_PATH");
    set(bench, "counters", "family", "generic");
    set(bench, "counters", "margin_pct", "100");
    set(bench, "events.generic", "instructions", "page-faults");
    set(bench, "events.generic", "cycles", "minor-faults");
    g_autoptr(GError) error = NULL;
    const perf_t *const perf = perf_open(bench->collector, EVERYTHING, &error);
    if (!perf) {
        g_clear_error(&error);
        skip_because("perf cannot count software events here");
        return;
    }
    count(perf, COUNT_BIT(COUNT_INSTRUCTIONS) | COUNT_BIT(COUNT_TASK_CLOCK_S), "", &error);
    assert_no_error(error);
    assert_near(load(bench).value[COUNT_INSTRUCTIONS], 1010, 10);
    assert_true(load(bench).value[COUNT_TASK_CLOCK_S] > 0.0);

    require(count_as(perf, SUBJECT_COMMAND, COUNT_BIT(COUNT_INSTRUCTIONS), "fails", NULL));
    assert_near(load(bench).value[COUNT_INSTRUCTIONS], 5500, 500);
    assert_unfinished_runs_fail(perf);
}

static void saved_files_are_not_trusted(void **state)
{
    const bench_t *const bench = *state;
    write_text(bench->raw_dir, "job.perf-1.csv",
               "5;;cycles:u;10;50.00;;\n7;;branches:u;10;100.00;;\n");
    write_text(bench->raw_dir, "job.perf.json",
               "{\"runs\": 1, \"family\": \"<b>\", \"quantities\": {\"flops\": [3], \"mem_ops\": 1,"
               "\"cycles\": [{\"event\": \"cycles\", \"weight\": 1}],"
               "\"branches\": [{\"event\": \"branches\", \"weight\": -1}]}}");
    const counts_t counts = load_family(bench, "-b-");
    for (size_t i = 0; i < COUNT_HARDWARE_KINDS; i++)
        require(isnan(counts.value[i]));

    const char *family = NULL;
    write_text(bench->raw_dir, "job.perf.json", "{\"runs\": 1e300}");
    g_autoptr(raw_t) raw = raw_open(bench->results_dir, "test", NULL);
    require(isnan(perf_load(raw, "job", &family).cycles));
    assert_error(*raw->damage, PLAB_ERROR_INPUT, "job.perf.json");
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        TEST(each_family_counts_what_it_has_and_no_more),
        TEST(a_chosen_family_s_zeros_are_not_counts),
        TEST(what_is_not_wanted_is_not_run),
        TEST(accesses_are_held_to_misses_that_are_not_wanted),
        TEST(each_refusal_is_explained),
        TEST(the_doctor_names_the_family_and_what_it_lacks),
        TEST(an_event_that_fails_its_proof_is_dropped_with_the_reason),
        TEST(a_rate_of_unlike_events_is_refused),
        TEST(each_cluster_s_events_are_asked_of_its_own_pmu),
        TEST(an_empty_wrapper_gives_way_to_a_binary_that_works),
        TEST(the_route_can_be_forced),
        TEST(a_malformed_sum_is_refused),
        TEST(counts_of_an_unfinished_child_are_dropped),
        TEST(the_real_counts_the_region_alone),
        TEST(saved_files_are_not_trusted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
