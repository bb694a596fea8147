/* The measuring layer: turns, scaling, gprof's rate, counting once, and scratch folders. */
#include <sched.h>
#include <string.h>

#include "analysis/core/files.h"
#include "analysis/core/machine.h"
#include "analysis/measure/measure.h"
#include "analysis/measure/study.h"
#include "analysis/measure/tools/sampler.h"
#include "tests/support/testing.h"

typedef struct {
    config_t *config;
    collector_t *collector;
    plan_t *plan;
    raw_t *raw;
} fixture_t;

static int set_up(void **state)
{
    fixture_t *const fixture = *state = g_new0(fixture_t, 1);
    fixture->config = config_load(NULL, NULL);
    fixture->collector = collector_new(&(collector_options_t){.config = fixture->config}, NULL);
    fixture->plan = plan_new(fixture->collector);
    return 0;
}

static int tear_down(void **state)
{
    fixture_t *const fixture = *state;
    raw_free(fixture->raw);
    collector_free(fixture->collector);
    config_free(fixture->config);
    g_free(fixture);
    return 0;
}

static const measurement_t *carry_out(fixture_t *fixture, const char *name)
{
    g_autoptr(GError) error = NULL;
    measure_plan(fixture->plan, &error);
    assert_no_error(error);
    fixture->raw = collector_open_raw(fixture->collector, &error);
    require(fixture->raw);
    const measurement_t *const measured = measurement_of(fixture->raw, "%s", name);
    assert_no_error(*fixture->raw->damage);
    return measured;
}

static void each_round_is_shuffled_and_keeps_groups_together(void **state)
{
    fixture_t *const fixture = *state;
    const char *const folder = scratch_dir();
    /* A run of N units says that it took N milliseconds. */
    const char *const script = write_script(
        folder, "subject",
        "printf %s $1 >>log; echo \"{\\\"region\\\": {\\\"elapsed_s\\\": ${2#*=}e-3}}\"");
    step_t *const step = plan_step(fixture->plan, (step_t){STEP_TIME, .timing.rounds = 20});
    for (const char *const *name = STRINGS("a", "b", "X", "Y"); *name; name++)
        step_add(step, (subject_t){.name = *name,
                                   .kind = SUBJECT_MARKED,
                                   .argv = plan_list(fixture->plan, STRINGS(script, *name)),
                                   .cwd = folder,
                                   .group = g_ascii_isupper(**name),
                                   .work = {.flag = "--units", .whole = 500, .timed = 7}});
    const figure_t time = series_median(measurement_series(carry_out(fixture, "a"), "elapsed_s"));
    assert_near(time.value, 0.5, 1e-12);
    assert_int_equal(time.rounds, 20);

    const char *const log = read_text(folder, "log");
    require(g_regex_match_simple("^((ab|ba)(XY|YX)|(XY|YX)(ab|ba)){20}$", log, 0, 0));
    for (const char *const *pair = STRINGS("ab", "ba", "XY", "YX"); *pair; pair++)
        assert_contains(log, *pair);
    require(!g_regex_match_simple("^([ab].{3})+$|^([XY].{3})+$", log, 0, 0));
}

static subject_t small_trainer(const fixture_t *fixture, build_t build)
{
    subject_t subject =
        plan_trainer(fixture->plan, build, plan_shape(fixture->plan, 400, 10, 8), NULL);
    subject.name = "trainer";
    return subject;
}

/* Takes the timing CPU away for less than a tick at a time, until `stop` is set. */
static void *interrupt_briefly(void *stop)
{
    cpu_set_t cpus = {0};
    CPU_SET((size_t)machine_timing_cpu(), &cpus);
    sched_setaffinity(0, sizeof cpus, &cpus);
    while (!g_atomic_int_get((const int *)stop)) {
        const gint64 until_us = g_get_monotonic_time() + 250;
        while (g_get_monotonic_time() < until_us)
            continue;
        g_usleep(100);
    }
    return NULL;
}

static void gprof_s_seconds_are_true_at_any_rate(void **state)
{
    skip_without_program("gprof");
    fixture_t *const fixture = *state;
    step_add(plan_step(fixture->plan, (step_t){STEP_PROFILE, .samples = 600}),
             small_trainer(fixture, BUILD_O3_PG));
    static int stop;
    GThread *const rival = g_thread_new("rival", interrupt_briefly, &stop);
    const measurement_t *const measured = carry_out(fixture, "trainer");
    g_atomic_int_set(&stop, 1);
    g_thread_join(rival);
    assert_true(gprof_samples(measured->gprof, measured->gprof->total_s) >= 595);
    /* gprof's own text, not our refinement of it. At 100 Hz it would say many times as much. */
    const gprof_t *const printed = gprof_load(fixture->raw, "trainer");
    assert_near(printed->sample_s, 1 / config_number(fixture->plan->config, "profile", "rate_hz"),
                1e-8);
    assert_near(printed->total_s, measured->gprof->total_s, 0.03);
    assert_near(printed->total_s / measured->profiled_cpu_s, 0.8, 0.4);
}

static size_t valgrind_runs(const raw_t *raw)
{
    size_t runs = 0;
    size_t i;
    const json_t *command;
    json_array_foreach (json_object_get(raw->record, "commands"), i, command) {
        if (g_str_equal(json_string_value(json_array_get(json_object_get(command, "argv"), 0)),
                        "valgrind"))
            runs += (size_t)json_get_number(command, "runs");
    }
    return runs;
}

static void nothing_is_counted_twice(void **state)
{
    skip_without_program("valgrind");
    fixture_t *const fixture = *state;
    const char *const names[] = {"first", "fewer-models", "more-models"};
    const count_set_t wanted[] = {COUNT_BIT(COUNT_INSTRUCTIONS) | COUNTS_OF_L1,
                                  COUNT_BIT(COUNT_INSTRUCTIONS), COUNT_BIT(COUNT_BRANCH_MISSES)};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        subject_t subject = small_trainer(fixture, BUILD_O3);
        subject.name = names[i];
        subject.work.simulated = 2;
        step_add(plan_step(fixture->plan,
                           (step_t){STEP_COUNT, .counting = {wanted[i], .is_simulated = true}}),
                 subject);
    }
    const measurement_t *const reused = carry_out(fixture, names[1]);
    assert_int_equal(valgrind_runs(fixture->raw), 2);
    assert_near(reused->counts.instructions,
                4 * counts_of(reused->callgrind, reused->disassembly, NULL).instructions, 0);
    assert_true(isnan(reused->counts.l1_misses));
}

static subject_t shell(const char *name, const char *const *argv)
{
    return (subject_t){.name = name, .kind = SUBJECT_COMMAND, .argv = argv};
}

static void a_command_is_counted_on_what_was_prepared_for_it(void **state)
{
    skip_without_program("valgrind");
    fixture_t *const fixture = *state;
    const counting_t counting = {COUNTS_OF_L1, .is_simulated = true};
    step_t *const step = plan_step(fixture->plan, (step_t){STEP_COUNT, .counting = counting});
    const char *const folder = scratch_dir();
    const process_t few = {.argv = ARGS("sh", "-c", "seq 1 >numbers"), .cwd = folder};
    const process_t many = {.argv = ARGS("sh", "-c", "seq 5000 >numbers"), .cwd = folder};
    const char *const *const sort = ARGS("sort", "numbers");
    step_add(step, (subject_t){.name = "few", .argv = sort, .cwd = folder, .prepare = &few});
    step_add(step, (subject_t){.name = "many", .argv = sort, .cwd = folder, .prepare = &many});
    const double of_few = carry_out(fixture, "few")->counts.accesses;
    require(measurement_of(fixture->raw, "many")->counts.accesses > 2 * of_few);
}

/* The request is the number of steps. */
static void plan_a_count(plan_t *plan)
{
    subject_t subject = plan_trainer(plan, BUILD_O3, plan_shape(plan, 8, 2, 8), NULL);
    subject.name = "trainer";
    subject.work.simulated = *(const size_t *)plan->request;
    const counting_t counting = {COUNTS_OF_L1, .is_simulated = true};
    step_add(plan_step(plan, (step_t){STEP_COUNT, .counting = counting}), subject);
}

static void plan_a_count_that_fails_when_long(plan_t *plan)
{
    plan_a_count(plan);
    static const char *const failing[] = {"false", NULL};
    if (*(const size_t *)plan->request > 1)
        step_add(plan_step(plan, (step_t){.kind = STEP_PLAIN}), shell("fails", failing));
}

static void a_failed_study_lends_none_of_its_earlier_files(void **state)
{
    skip_without_program("valgrind");
    fixture_t *const fixture = *state;
    GPtrArray *const studies = arena_pointers(test_arena());
    g_ptr_array_add(
        studies, &(study_t){.name = "a", .title = "A", .plan = plan_a_count_that_fails_when_long});
    g_ptr_array_add(studies, &(study_t){.name = "b", .title = "B", .plan = plan_a_count});
    const char *const out = scratch_dir();
    size_t steps = 1;
    const collector_options_t options = {fixture->config, .request = &steps};
    require(pipeline_run(out, studies, &options, NULL, NULL));
    const char *const earlier = read_text(out, "raw/b/trainer.callgrind");
    steps = 8;
    require(!pipeline_run(out, studies, &options, NULL, NULL));
    assert_string_equal(read_text(out, "raw/a/trainer.callgrind"), earlier);
    assert_string_not_equal(read_text(out, "raw/b/trainer.callgrind"), earlier);
}

static void samples_are_found_again_in_any_folder_but_no_later_study(void **state)
{
    fixture_t *const fixture = *state;
    collector_t *const collector = fixture->collector;
    const char *const folder = path_in(scratch_dir(), "caf\xE9");
    require(folder_make(folder, NULL));
    collector_begin(collector, folder);
    const subject_t subject = shell("quick", ARGS("true"));
    require(measure_samples(collector, &subject, 1, NULL));
    assert_non_null(sampler_recording(collector->arena, collector, "quick"));
    collector_begin(collector, scratch_dir());
    assert_null(sampler_recording(collector->arena, collector, "quick"));
}

static bool add_a_timing(plan_t *plan, void *earlier, GError **error G_GNUC_UNUSED)
{
    plan_step_for(plan, (step_t){STEP_TIME, .is_optional = true, .timing.rounds = 1}, earlier);
    return true;
}

static void a_failure_in_an_optional_step_costs_only_its_subject(void **state)
{
    fixture_t *const fixture = *state;
    plan_t *const plan = fixture->plan;
    step_t *const built = plan_step(plan, (step_t){STEP_BUILD, .is_optional = true});
    step_add(built, (subject_t){.name = "unbuilt", .argv = ARGS("true"), .build = ARGS("false")});
    step_add(built, shell("fails", ARGS("false")));
    step_add(built, shell("works", ARGS("true")));
    plan_call(plan, add_a_timing, built);
    plan_pause(plan);
    plan_step_for(plan, (step_t){STEP_PEAK_MEMORY, .is_optional = true}, built);

    /* The step that the call adds comes before the pause. */
    require(measure_plan(plan, NULL) && plan_is_paused(plan));
    require(json_object_get(plan_entry(plan, "works"), "timed"));
    require(!json_object_get(plan_entry(plan, "works"), "peak_bytes"));
    require(json_get_number(carry_out(fixture, "works")->entry, "peak_bytes") > 0);
    const char *const failures[][2] = {{"unbuilt", "build"}, {"fails", "time"}};
    for (size_t i = 0; i < G_N_ELEMENTS(failures); i++) {
        const measurement_t *const out = measurement_of(fixture->raw, "%s", failures[i][0]);
        assert_string_equal(measurement_problem(out, failures[i][1]),
                            "false failed with exit status 1");
        assert_int_equal(json_object_size(out->entry), 1);
        assert_int_equal(json_object_size(json_object_get(out->entry, "failures")), 1);
    }

    step_add(plan_step(plan, (step_t){STEP_TIME, .name = "needed", .timing.rounds = 1}),
             shell("also fails", ARGS("false")));
    g_autoptr(GError) error = NULL;
    assert_false(measure_plan(plan, &error));
    assert_error(error, PLAB_ERROR_MACHINE, "needed: false failed");
}

static void only_an_abandoned_scratch_folder_is_cleared(void **state G_GNUC_UNUSED)
{
    const char *const temporary = scratch_dir();
    write_text(temporary, "plab-killed/.plab-scratch", "");
    write_text(temporary, "plab-in-use/.plab-scratch", "");
    write_text(temporary, "plab-notes/mine.txt", "");
    g_autofree char *setting = g_strconcat("TMPDIR=", temporary, NULL);
    assert_status(run_program(STRINGS(setting),
                              STRINGS("flock", path_in(temporary, "plab-in-use"), plab_program(),
                                      "report", "--only=trace", "--out", scratch_dir())),
                  0);
    g_auto(GStrv) left = folder_list(temporary, NULL);
    g_autofree char *names = g_strjoinv(" ", left);
    assert_string_equal(names, "plab-in-use plab-notes");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(each_round_is_shuffled_and_keeps_groups_together, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(gprof_s_seconds_are_true_at_any_rate, set_up, tear_down),
        cmocka_unit_test_setup_teardown(nothing_is_counted_twice, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_command_is_counted_on_what_was_prepared_for_it, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(a_failed_study_lends_none_of_its_earlier_files, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(samples_are_found_again_in_any_folder_but_no_later_study,
                                        set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_failure_in_an_optional_step_costs_only_its_subject,
                                        set_up, tear_down),
        cmocka_unit_test(only_an_abandoned_scratch_folder_is_cleared),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
