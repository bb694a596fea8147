#include <string.h>

#include "analysis/metrics/counters.h"
#include "tests/support/testing.h"

#define HEADING " Performance counter stats for './a.out':\n\n"

static perf_stat_t *try_parse(const char *text, GError **error)
{
    g_autofree char *copy = text_unpaste(text);
    return perf_stat_parse(test_arena(), copy, NULL, error);
}

static perf_stat_t *parse(const char *text)
{
    g_autoptr(GError) error = NULL;
    perf_stat_t *const stat = try_parse(text, &error);
    if (!stat)
        test_fail(__FILE__, __LINE__, "%s in:\n%s", error->message, text);
    return stat;
}

static const perf_event_t *event(const perf_stat_t *stat, const char *name)
{
    for (guint i = 0; i < stat->events->len; i++) {
        const perf_event_t *const found = stat->events->pdata[i];
        if (strcmp(found->name, name) == 0)
            return found;
    }
    test_fail(__FILE__, __LINE__, "there is no event %s", name);
}

static void one_reading_is_the_same_in_every_form(void **state)
{
    (void)state;
    static const char *const forms[] = {
        "1234567,,cycles,500,67.64,1.70,GHz\n",
        "1234567,,cycles,0.20%,500,67.64,,\n",
        "1234567,,cycles,0,20%,500,67,64,1,GHz\n",
        "1234567,,cycles,500,67,64,,\n",
        "1234567;;cycles;500;67,64;;\n",
        "1234567\t\tcycles\t500\t67.64\t\t\n",
        "1234567  cycles 500 67.64 1.7 GHz\n",
        "1234567::::cycles::500::67.64::::\n",
        "\"1,234,567\",\"\",\"cycles\",\"500\",\"67.64\"\n",
        "1.234567E+06,,cycles,500,67.64\n",
        "     0.100000000,CPU3,1234567,,cycles,500,67.64,,\n",
        "S0-D0-C1,2,1234567,,cycles,500,67.64,,\n",
        "Web Content-77,1234567,,cycles,500,67.64,,\n",
        "epoch,loss\n3,0.5,7,9\n12\t\tnotes.txt\nok,,my_file\n1234567,,cycles,500,67.64\n,,,,0.3,"
        "x\n",
        "{\"counter-value\" : \"1234567.000000\", \"event\" : \"cycles\", \"pcnt-running\" : "
        "67.64}",
        "{\"counter-value\" : 1234567, \"event\" : \"cycles\", \"pcnt-running\" : 67.64, \ndone\n",
        "[\n {\n  \"event\": \"cycles\",\n  \"counter-value\": \"1234567\",\n  \"pcnt-running\": "
        "67.64\n }\n]",
        "10 files\n" HEADING
        "   1,234,567      cycles   #  1.7 GHz   (67.64%)\n\n 0.5 seconds time "
        "elapsed\n20 page-faults\n",
        HEADING "   1.234.567      cycles   ( +-  0,20% )  (67,64%)\n",
        HEADING "   12,34,567      cycles   [67.64%]\n",
        HEADING "   1 234 567      cycles   (67,64%)\n",
        HEADING "   1\u202f234\u202f567      cycles   (67,64%)\n",
        HEADING "   1'234'567      cycles   #  1.7 GHz\n       #  0.3 of something (67.64%)\n",
        HEADING "S0        8      1,234,567      cycles   (67.64%)\n",
        "#   time   counts unit events\n 3 done\n  1.000000000 CPU0   1,234,567    cycles  "
        "(67.64%)\n",
        "I ran it 3 times:\n  1,234,567 cycles (67.64%)\n 3 times\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        perf_stat_t *const stat = parse(forms[i]);
        if (stat->events->len != 1 || event(stat, "cycles")->value != 1234567 ||
            event(stat, "cycles")->running_pct != 67.64 ||
            event(stat, "cycles")->status != PERF_MULTIPLEXED)
            test_fail(__FILE__, __LINE__, "misread:\n%s", forms[i]);
    }
}

static void task_clock_is_always_in_milliseconds(void **state)
{
    (void)state;
    static const char *const forms[] = {
        "1209.14,msec,task-clock,1209140000,100.00,,\n",
        "1209,14,msec,task-clock,1209140000,100,00,0,CPUs utilized\n",
        "1209.140000,,task-clock,1209140000,100.00,,\n",
        "1209140000,,task-clock,1209140000,100.00,,\n",
        "0.1,1209.14, ,task-clock\n",
        HEADING "  1.209,14 msec task-clock  # 1,0 CPUs utilized\n",
        HEADING "  1209.140000      task-clock (msec)  # 1.0 CPUs utilized\n",
        HEADING "  1,209,140,000      task-clock\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        perf_stat_t *const stat = parse(forms[i]);
        assert_near(event(stat, "task-clock")->value, 1209.14, 1e-9);
        assert_string_equal(event(stat, "task-clock")->unit, "msec");
    }
}

static void what_was_not_counted_is_never_zero(void **state)
{
    (void)state;
    perf_stat_t *const stat = parse("0.1,<not supported>,,cycles,0,100.00,,\n"
                                    "0.1,<not counted>,,branches,0,0.00,,\n"
                                    "0.1,<not counted>,,faults,0,100.00,,\n"
                                    "0.1,<not counted>,,instructions,0,0.00,,\n"
                                    "0.2,5,,faults,9,100.00,,\n"
                                    "0.2,7,,instructions,9,50.00,,\n"
                                    "summary,5,,faults,9,100.00,,\n");
    assert_int_equal(event(stat, "cycles")->status, PERF_NOT_SUPPORTED);
    assert_int_equal(event(stat, "branches")->status, PERF_NOT_COUNTED);
    require(isnan(event(stat, "cycles")->value) && isnan(event(stat, "branches")->value));
    require(isnan(event(stat, "cycles")->running_pct));
    /* The program slept through the first interval; but `instructions` had no counter then. */
    assert_int_equal(event(stat, "faults")->status, PERF_COUNTED);
    assert_near(event(stat, "faults")->value, 5, 0);
    assert_int_equal(event(stat, "instructions")->status, PERF_PARTIAL);
    assert_near(event(stat, "instructions")->running_pct, 25, 0);
    assert_int_equal(stat->intervals, 2);
}

static void what_is_ambiguous_is_refused_with_its_line(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"hello\n", "no counts"},
        {"5,,cycles,9,100.00\n7,,instruc", "line 2 is cut short"},
        {"1,234;msec;task-clock;9;100\n", "line 1: 1,234 could have a decimal comma"},
        {"12x4,,cycles,9,100.00\n", "line 1: \"12x4\" is not a count"},
        {"1e999,,cycles,9,100.00\n", "not a count"},
        {"-5,,cycles,9,100.00\n", "line 1 is a row of perf's"},
        {",msec,task-clock,9,100.00\n", "line 1 is a row of perf's"},
        {"5,,<b>,9,100.00\n", "line 1 is a row of perf's"},
        {"5,,cycles,9,250.00\n", "250%"},
        {HEADING "  1,23,4.5.6   cycles\n", "line 3"},
        {HEADING "  1,234\n", "line 3"},
        {"\n{\"counter-value\" : \"5\", \"event\" : \"cs\", \"pcnt-running\" : 100,00}", "line 2"},
        {"\"counter-value\" : \"5\", \"event\" : \"cs\"}", "outside any JSON object"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        if (try_parse(cases[i][0], &error))
            test_fail(__FILE__, __LINE__, "accepted:\n%s", cases[i][0]);
        assert_error(error, PLAB_ERROR_INPUT, cases[i][1]);
    }
}

static void repeats_and_core_types_are_not_added(void **state)
{
    (void)state;
    perf_stat_t *const stat =
        parse("90,,cycles,9,30.00\n100,,cycles,9,60.00\n95,,cycles,9,10.00\n"
              "7,,cpu_core/slots/,9,99.00\n8,,cpu_atom/slots/,9,1.00\n"
              "# started on later\n3,,cpu/event=0xd0,umask=0x81/u,9,100.00\n");
    assert_int_equal(stat->events->len, 4);
    assert_int_equal(stat->runs, 2);
    assert_near(event(stat, "cycles")->value, 100, 0);
    assert_true(event(stat, "cycles")->is_repeated);
    assert_near(event(stat, "cpu/event=0xd0,umask=0x81/u")->value, 3, 0);
}

static void the_number_of_runs_is_limited(void **state G_GNUC_UNUSED)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (int run = 0; run < PERF_RUN_LIMIT; run++)
        g_string_append(text, "5,,cycles,9,100.00\n");
    assert_int_equal(parse(text->str)->runs, PERF_RUN_LIMIT);

    g_autoptr(GError) error = NULL;
    assert_null(try_parse(g_string_append(text, "5,,cycles,9,100.00\n")->str, &error));
    assert_error(error, PLAB_ERROR_INPUT, "over 10000 runs");
}

/* Any separator, with intervals and CPUs or without, gives the sum of what was written. */
static void random_files_give_their_sums(void **state)
{
    (void)state;
    static const char *const separators[] = {",", ";", "\t", "|", ":", "/", " ", " | ", "@@"};
    static const char *const names[] = {"cycles:u", "power/energy-pkg/", "cpu/event=0x3c,umask=0/"};
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (int round = 0; round < 300; round++) {
        const char *const separator = separators[round % (int)G_N_ELEMENTS(separators)];
        const int intervals = g_rand_int_range(random, 0, 4);
        const int cpus = g_rand_int_range(random, 0, 4);
        const char *const name = names[g_rand_int_range(random, 0, G_N_ELEMENTS(names))];
        g_autoptr(GString) text = g_string_new("some output\n");
        double sum = 0.0;
        for (int row = 0; row < MAX(intervals, 1) * MAX(cpus, 1); row++) {
            const guint32 value = g_rand_int(random) >> g_rand_int_range(random, 0, 32);
            sum += value;
            if (intervals)
                g_string_append_printf(text, "%6d.000000100~", row / MAX(cpus, 1));
            if (cpus)
                g_string_append_printf(text, "CPU%d~", row % cpus);
            g_string_append_printf(text, "%u~~%s~%s1000~100.00~~\n", value, name,
                                   round % 2 ? "0.10%~" : "");
        }
        g_string_replace(text, "~", separator, 0);
        perf_stat_t *const stat = parse(text->str);
        assert_near(event(stat, name)->value, sum, 0);
        assert_int_equal(stat->intervals, intervals);
        assert_int_equal(stat->places, cpus);
    }
}

static double rate(const perf_stat_t *stat, const char *scope, const char *name)
{
    const GArray *const rates = perf_rates(test_arena(), stat);
    for (guint i = 0; i < rates->len; i++) {
        const perf_rate_t *const found = &g_array_index(rates, perf_rate_t, i);
        if (strcmp(found->scope, scope) == 0 && strcmp(found->name, name) == 0)
            return found->value;
    }
    return NAN;
}

static void rates_join_only_events_that_belong_together(void **state)
{
    (void)state;
    perf_stat_t *const stat =
        parse(HEADING "  2.00 msec task-clock\n"
                      "  6,000,000  cycles\n  9,000,000  instructions\n"
                      "  900,000  branches\n  9,000  branch-misses\n"
                      "  360,000  br_inst_retired.cond\n"
                      "  2,700,000  L1-dcache-loads\n  900,000  L1-dcache-stores\n"
                      "  27,000  L1-dcache-load-misses\n  <not supported>  LLC-loads\n"
                      "  5  LLC-load-misses\n  50  cpu_core/instructions:u/\n"
                      "  25  cpu_core/cycles/u\n  10  cpu_atom/instructions:u/\n"
                      "  30  cpu_core/instructions:k/\n");
    assert_near(rate(stat, "", "ipc"), 1.5, 1e-12);
    assert_near(rate(stat, "", "clock_ghz"), 3.0, 1e-12);
    assert_near(rate(stat, "", "mem_pct"), 40.0, 1e-12);
    assert_near(rate(stat, "", "branch_pct"), 10.0, 1e-12);
    assert_near(rate(stat, "", "uncond_pct"), 6.0, 1e-12);
    assert_near(rate(stat, "", "branch_miss_pct"), 1.0, 1e-12);
    assert_near(rate(stat, "", "l1_miss_pct"), 1.0, 1e-12);
    assert_near(rate(stat, "cpu_core:u", "ipc"), 2.0, 1e-12);
    require(isnan(rate(stat, "", "llc_miss_pct")) && isnan(rate(stat, "cpu_atom:u", "ipc")) &&
            isnan(rate(stat, "cpu_core:k", "ipc")));

    perf_stat_t *const cut = parse("0.1,4,,cycles,9,100.00\n0.1,8,,instructions,9,100.00\n"
                                   "0.2,4,,cycles,9,100.00\n");
    require(isnan(rate(cut, "", "ipc")));
}

static void recorded_files_give_their_published_values(void **state)
{
    (void)state;
    static const struct {
        const char *file, *event;
        double value, running_pct;
        guint events;
    } cases[] = {
        {"basic-started-on.csv", "cycles", 9620983247, 100, 6},
        {"user-only-not-supported.csv", "instructions:u", 3150147584, 100, 6},
        {"multiplexed-metric-only-row.csv", "instructions", 3228986005, 67.64, 10},
        {"repeat-variance.csv", "instructions", 1357264067, 100, 8},
        {"energy-pkg.csv", "power/energy-pkg/", 1546.20, 100, 5},
        {"hybrid-low-coverage.csv", "cpu_atom/cache-references/", 245719457, 0, 8},
        {"hybrid-topdown.csv", "cpu_atom/instructions/", 37487490, 63, 12},
        {"interval-multiplexed.csv", "instructions", 4601302284 + 28401162621, 16.69, 23},
        {"interval-energy-old.csv", "power/energy-pkg/", 636.02, NAN, 7},
        {"per-cpu-semicolon.csv", "context-switches", 1482, 100, 2},
        {"per-socket.csv", "instructions", 288430, 100, 8},
        {"decimal-comma-slash.csv", "task-clock", 0.31, 100, 8},
        {"system-wide.json", "instructions", 38620409, 100, 8},
        {"human-not-counted.txt", "instructions", 35716390, 82.24, 11},
        {"human-repeat-decimal-comma.txt", "instructions", 116800780466, 41.67, 10},
        {"human-hybrid-modifiers.txt", "cpu_core/instructions:u/", 845419719, 28.09, 16},
    };
    const char *const folder = real_file("samples/perf-stat");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        perf_stat_t *const stat = parse(read_text(folder, cases[i].file));
        const perf_event_t *const found = event(stat, cases[i].event);
        assert_int_equal(stat->events->len, cases[i].events);
        assert_near(found->value, cases[i].value, 1e-9);
        require(isnan(cases[i].running_pct)
                    ? isnan(found->running_pct)
                    : fabs(found->running_pct - cases[i].running_pct) < 0.011);
    }
    perf_stat_t *const repeated = parse(read_text(folder, "human-repeat-decimal-comma.txt"));
    assert_near(repeated->elapsed_s, 27.768986678, 0);
    assert_near(event(repeated, "instructions")->variance_pct, 0.10, 0);
    perf_stat_t *const old = parse(read_text(folder, "interval-energy-old.csv"));
    assert_int_equal(old->intervals, 128);
}

static void the_command_prints_events_rates_and_rows(void **state)
{
    (void)state;
    const char *const path =
        write_text(scratch_dir(), "counts.csv",
                   "\xEF\xBB\xBF"
                   "CPU0;30;;instructions;9;50,00\r\nCPU1;10;;instructions;9;50,00\r\n"
                   "CPU0;8;;cycles;9;5,00\r\nCPU1;8;;cycles;9;5,00\r\n"
                   "CPU0;<not supported>;;branches;0;100,00\r\n");
    const outcome_t csv = PLAB("perf", path, "--csv");
    assert_status(csv, 0);
    assert_true(g_str_has_prefix(csv.out, "event,value,unit,running_pct,status,"));
    assert_contains(csv.out, "instructions,40,,50,multiplexed,");
    assert_contains(csv.out, "branches,,,,not supported,");
    assert_contains(csv.err, "not to be trusted: cycles");
    assert_contains(PLAB("perf", path, "--rates", "--csv").out,
                    "ipc,all,2.5,instructions per cycle,5,");
    assert_contains(PLAB("perf", path, "--rows", "--csv").out,
                    ",CPU1,instructions,10,,50,multiplexed");
    assert_contains(PLAB("perf", path).out, "Summed over 2 CPUs");

    const outcome_t bad =
        PLAB("perf", write_text(scratch_dir(), "bad.csv", "5x,,cycles,9,100.00\n"));
    assert_status(bad, 2);
    assert_contains(bad.err, "bad.csv: line 1");
    assert_string_equal(bad.out, "");
    assert_status(PLAB("perf", path, "--rows", "--rates"), 2);
}

static void a_metric_group_s_coverage_is_not_the_last_event_s(void **state)
{
    (void)state;
    perf_stat_t *const stat =
        parse(HEADING "   900,000      cpu_core/branches/   #  897.894 M/sec\n"
                      "     TopdownL1 (cpu_core)   #  24.5 %  tma_backend_bound\n"
                      "                            #   0.2 %  tma_bad_speculation   (50.00%)\n"
                      "     9,000      branch-misses   #  1.00% of all branches\n"
                      "     TopdownL1   #  24.5 %  tma_backend_bound\n"
                      "                 #  20.1 %  tma_retiring   ( +-  1.00% )  (40.00%)\n");
    assert_int_equal(event(stat, "cpu_core/branches/")->status, PERF_COUNTED);
    assert_int_equal(event(stat, "branch-misses")->status, PERF_COUNTED);
    assert_true(isnan(event(stat, "branch-misses")->variance_pct));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_reading_is_the_same_in_every_form),
        cmocka_unit_test(a_metric_group_s_coverage_is_not_the_last_event_s),
        cmocka_unit_test(task_clock_is_always_in_milliseconds),
        cmocka_unit_test(what_was_not_counted_is_never_zero),
        cmocka_unit_test(what_is_ambiguous_is_refused_with_its_line),
        cmocka_unit_test(repeats_and_core_types_are_not_added),
        cmocka_unit_test(the_number_of_runs_is_limited),
        cmocka_unit_test(random_files_give_their_sums),
        cmocka_unit_test(rates_join_only_events_that_belong_together),
        cmocka_unit_test(recorded_files_give_their_published_values),
        cmocka_unit_test(the_command_prints_events_rates_and_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
