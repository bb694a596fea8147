/* `plab perf` and `plab gprof` on files as people paste them. */
#include <string.h>

#include "analysis/formats/perf/perf.h"
#include "tests/support/testing.h"

#define HEADING(command) " Performance counter stats for '" command "':\n\n"
#define ENDING "\n       0.002000000 seconds time elapsed\n\n"

static const char *sample(const char *name)
{
    return path_in(source_file("tests/analysis/cli/pasted"), name);
}

static const char *saved(const char *text)
{
    return write_text(scratch_dir(), "pasted.txt", text);
}

static void each_sample_gives_its_value(void **state G_GNUC_UNUSED)
{
    static const char *const cases[][4] = {
        {"perf", "perf-no-break-spaces.txt", "--csv", "\ninstructions,6000000,,75,"},
        {"perf", "perf-coloured.txt", "--csv", "\ninstructions,6000000,,75,"},
        {"perf", "perf-wrapped-at-80.txt", "--csv", "\ninstructions,6000000,,75,"},
        {"perf", "perf-twice-interval.csv", "--csv", "\ninstructions,490000000,,100,counted,,imp"},
        {"perf", "perf-joules-wrapped.txt", "--csv", "\npower/energy-pkg/,40.25,Joules,"},
        {"perf", "perf-two-runs.txt", "--csv", "\ncache-misses,5550,,100,counted,,2,777.8"},
        {"perf", "perf-two-runs.txt", "--run=2", "7,000,900"},
        {"perf", "perf-cgroup.csv", "--rates", "ipc     batch  1.500"},
        {"gprof", "gprof-tab-before-index.txt", "--csv", "\nping,75,1.5,20,4\r\npong,25,"},
        {"gprof", "gprof-index-in-name.txt", "--csv", "\n.blend,80,"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const outcome_t outcome = PLAB(cases[i][0], sample(cases[i][1]), cases[i][2]);
        assert_status(outcome, 0);
        assert_contains(outcome.out, cases[i][3]);
    }
}

static void a_refusal_names_its_true_cause(void **state G_GNUC_UNUSED)
{
    const char *const flat = " time   seconds   seconds    calls  ms/call  ms/call  name\n";
    g_autofree char *marked = g_strconcat(flat, "* 75.00  1.50  1.50  ping\n", NULL);
    g_autofree char *wrapped = g_strdup_printf("%s 75.00  1.50  1.50  %060d\nint)\n", flat, 0);
    *strstr(wrapped, "000") = 'f';
    const char *const cases[][3] = {
        {"perf", sample("perf-null.txt"), "--null"},
        {"perf", sample("perf-topdown-only.csv"), "--metric-only"},
        {"perf", saved(HEADING("a") "   insn per cycle   GHz\n   1.50   3.1\n"), "--metric-only"},
        {"perf", sample("gprof-index-in-name.txt"), "plab gprof"},
        {"perf", saved("Error:\nAccess to performance monitoring is limited.\n"), "not allowed"},
        {"perf", saved("# Samples: 4K of event 'cycles'\n"), "perf report"},
        {"perf", saved("PERFILE2h\xFF\xFF"), "binary"},
        {"perf", saved("{\"counter-value\" : \"5\", \"event\" : \"c"), "cut short"},
        {"perf", saved(HEADING("a") " 5 cycles\n* 7 instructions\n"), "line 4 looks like a count"},
        {"perf", saved("| **7** | instructions |\n"), "line 1 looks like a count"},
        {"gprof", sample("gprof-cycles-columns.txt"), "columns are in cycles"},
        {"gprof", saved(marked), "line 2: this looks like a row"},
        {"gprof", saved(wrapped), "wrapped at 80 columns"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const outcome_t outcome = PLAB(cases[i][0], cases[i][1]);
        assert_status(outcome, 2);
        assert_contains(outcome.err, cases[i][2]);
    }
}

static void a_count_that_is_left_out_is_named(void **state G_GNUC_UNUSED)
{
    static const char *const cases[][2] = {
        {HEADING("a") " 5 cycles\n" ENDING " 7 instructions\n", "a count: line 7"},
        {"5,,cycles,9,100.00\nhello\n7,,instructions\n", "a count: line 3"},
        {" 5 cycles\nweb_1 | 7 instructions # 1.4 insn per cycle\n", "a count: line 2"},
        {"0.1,5,,cycles,9,100.00\n5,,cycles,9,100.00\n", "from line 2"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const outcome_t outcome = PLAB("perf", saved(cases[i][0]), "--csv");
        assert_contains(outcome.out, "\ncycles,5,");
        assert_contains(outcome.err, cases[i][1]);
    }
    const char *const prose = "12 notes.txt\n" HEADING("a") " 5 cycles\nWhy 5 cycles a load?\n";
    assert_string_equal(PLAB("perf", saved(prose), "--csv").err, "");
}

static void a_log_of_runs_is_read_as_runs(void **state G_GNUC_UNUSED)
{
    static const char *const logs[] = {
        "1000,,cycles,9,100.00\n1002,,cycles,9,100.00\n",
        "1000,,cycles,9,50.00\n3,,cs,9,50.00\n1002,,cycles,9,50.00\n3,,cs,9,50.00\n",
        "1000,,cycles,9,50.00\n3,,cs,9,50.00\nagain\n4,,faults,9,50.00\n1002,,cycles,9,50.00\n",
        "# started on x\n\n1000,,cycles,9,50.00\n# started on y\n\n1002,,cycles,9,50.00\n",
        "0.1,400,,cycles,9,100.00\n0.2,600,,cycles,9,100.00\n0.1,1002,,cycles,9,100.00\n",
        "1000,,cycles\n1002,,cycles\n",
        HEADING("a") " 1,000 cycles\n" ENDING HEADING("a") " 1,002 cycles\n" ENDING,
        " 1,000 cycles\n\n 1,002 cycles\n",
        "{\"counter-value\":1000,\"event\":\"cycles\"}\n{\"counter-value\":1002,\"event\":"
        "\"cycles\"}",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(logs); i++) {
        const char *const path = saved(logs[i]);
        const char *const means = PLAB("perf", path, "--csv").out;
        assert_contains(means, "\ncycles,1001,");
        assert_contains(means, ",2,1.4142135623730951,1000,1002,imported");
        assert_contains(PLAB("perf", path, "--runs", "--csv").out, "\n2,cycles,1002,");
        assert_lacks(PLAB("perf", path, "--rows", "--run=1", "--csv").out, "1002");
    }
    assert_contains(PLAB("perf", saved(logs[0]), "--run=3").err, "from 1 to 2");
}

static void different_commands_have_no_mean(void **state G_GNUC_UNUSED)
{
    const char *const path = saved(HEADING("./slow") " 10 cycles\n 5 instructions\n" ENDING HEADING(
        "./fast") " 2 cycles\n 5 instructions\n" ENDING);
    const outcome_t both = PLAB("perf", path);
    assert_contains(both.out, "Run 2: ./fast");
    assert_lacks(both.out, "mean");
    assert_contains(PLAB("perf", path, "--csv").err, "different commands");
    assert_contains(PLAB("perf", path, "--run=2", "--rates", "--csv").out, "ipc,all,2.5,");
}

/* As a terminal does it, or between words as an email does. The caller owns the result. */
static char *wrap(const char *text, size_t width, bool is_between_words)
{
    GString *const wrapped = g_string_new(NULL);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        const char *rest = *line;
        while (strlen(rest) > width) {
            size_t length = width;
            while (is_between_words && length > 1 && rest[length] != ' ')
                length--;
            g_string_append_printf(wrapped, "%.*s\n", (int)length, rest);
            rest += length + (is_between_words ? strspn(rest + length, " ") : 0);
        }
        g_string_append_printf(wrapped, "%s\n", rest);
    }
    return g_string_free(wrapped, false);
}

/* "" if it is refused, which it may be only for its wrapping. The caller owns the result. */
static char *readings_of(char *text)
{
    g_autoptr(GError) error = NULL;
    perf_stat_t *const stat = perf_stat_parse(test_arena(), text, NULL, &error);
    if (!stat)
        assert_error(error, PLAB_ERROR_INPUT, "wrapped");
    GString *const readings = g_string_new(NULL);
    for (guint i = 0; stat && i < stat->events->len; i++) {
        const perf_event_t *const event = stat->events->pdata[i];
        g_string_append_printf(readings, "%s %f %s %f %f\n", event->name, event->value, event->unit,
                               event->running_pct, event->variance_pct);
    }
    return g_string_free(readings, false);
}

static void wrapping_at_any_width_changes_no_reading(void **state G_GNUC_UNUSED)
{
    const char *const text =
        " Performance counter stats for './a.out --size 1000 2000 --mode fast 30 times' (3 "
        "runs):\n\n"
        "          1,209.14 msec task-clock                       #    0.998 CPUs utilized         "
        "      ( +-  0.10% )\n"
        "         6,000,000      instructions                     #    1.50  insn per cycle\n"
        "                                                  #    0.25  stalled cycles per insn     "
        "( +-  1.20% )  (75.00%)\n"
        "         4,000,000      cpu_core/topdown-bad-spec/u                                       "
        "      ( +-  0.30% )  (50.00%)\n"
        "            27,000      L1-dcache-load-misses            #    1.00% of all L1-dcache "
        "accesses   ( +-  2.00% )  (25.00%)\n"
        "   <not supported>      LLC-loads\n"
        "             40.25 Joules power/energy-pkg/\n" ENDING;
    g_autofree char *clean = g_strdup(text);
    g_autofree char *expected = readings_of(clean);
    assert_contains(expected, "instructions 6000000.000000  75.000000 1.200000");
    size_t refusals = 0;
    for (size_t width = 40; width < 125; width++) {
        for (int between_words = 0; between_words <= 1; between_words++) {
            g_autofree char *wrapped = wrap(text, width, between_words);
            g_autofree char *shown = g_strdup(wrapped);
            g_autofree char *found = readings_of(wrapped);
            refusals += !*found;
            if (*found && strcmp(found, expected) != 0)
                test_fail(__FILE__, __LINE__, "%s\nwas read as:\n%s", shown, found);
        }
    }
    assert_in_range(refusals, 0, 8);
}

static void a_misfiled_clone_is_pointed_out(void **state G_GNUC_UNUSED)
{
    const outcome_t outcome = PLAB("gprof", saved("> time seconds seconds calls name\n"
                                                  "> 100.00 1.50 1.50 frame_dummy\n"));
    assert_status(outcome, 0);
    assert_contains(outcome.err, "frame_dummy is start-up code");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_sample_gives_its_value),
        cmocka_unit_test(a_refusal_names_its_true_cause),
        cmocka_unit_test(a_count_that_is_left_out_is_named),
        cmocka_unit_test(a_log_of_runs_is_read_as_runs),
        cmocka_unit_test(different_commands_have_no_mean),
        cmocka_unit_test(wrapping_at_any_width_changes_no_reading),
        cmocka_unit_test(a_misfiled_clone_is_pointed_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
