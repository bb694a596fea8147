/* The sampler on tests/subjects/busy.c, whose functions do fixed amounts of work. */
#include <string.h>

#include "analysis/measure/tools/sampler.h"
#include "analysis/metrics/profile.h"
#include "tests/support/testing.h"

/* In points. A function's time is off by up to a tick at either end, and a tick may be 10 ms. */
#define SLACK 15.0

static arena_t *arena;

static const profile_t *try_sampling(const char *const *argv, size_t samples, int *status,
                                     GError **error)
{
    g_autoptr(config_t) config = config_load(NULL, NULL);
    g_autoptr(collector_t) collector =
        collector_new(&(collector_options_t){.config = config}, NULL);
    const char *const folder = scratch_dir();
    collector_begin(collector, folder);
    const sampler_job_t job = {.name = "job",
                               .process = {.argv = argv, .may_fail = true},
                               .samples = samples,
                               .budget_s = 60};
    g_auto(process_result_t) result = {0};
    const bool is_sampled = sampler_run(collector, &job, &result, error);
    *status = result.exit_status;
    if (!is_sampled)
        return NULL;
    return profile_of_recording(arena, sampler_recording(arena, collector, "job"));
}

static const profile_t *sampled(const char *const *argv)
{
    g_autoptr(GError) error = NULL;
    int status = 0;
    const profile_t *const profile = try_sampling(argv, 0, &status, &error);
    assert_no_error(error);
    assert_int_equal(status, 0);
    return profile;
}
#define BUSY(...) sampled(STRINGS(built_file("stand_ins/busy-plain"), __VA_ARGS__))

static const profile_row_t *share_of(const profile_t *profile, const char *name)
{
    const profile_row_t *const share = profile_find(profile, BY_FUNCTION, name);
    if (!share)
        test_fail(__FILE__, __LINE__, "no sample is in %s", name);
    return share;
}

static double self_pct(const profile_t *profile, const char *name)
{
    return profile_pct(profile, share_of(profile, name)->self).value;
}

static double inclusive_pct(const profile_t *profile, const char *name)
{
    return profile_pct(profile, share_of(profile, name)->inclusive).value;
}

static void shares_source_and_loop_are_those_of_the_program(void **state G_GNUC_UNUSED)
{
    skip_without_program("objdump");
    for (const char *const *build = STRINGS("stand_ins/busy-plain", "stand_ins/busy-fixed"); *build;
         build++) {
        const profile_t *const profile = sampled(STRINGS(built_file(*build)));
        assert_near(self_pct(profile, "heavy"), 75, SLACK);
        assert_near(inclusive_pct(profile, "main"), 100, SLACK);
        const sampled_run_t *const run = &profile->recording->run;
        assert_near(profile->total, run->user_s + run->system_s, 0.02);

        const profile_row_t *const row = profile_find(profile, BY_LOOP, "heavy");
        const listing_t *const listing = row ? row->listing : NULL;
        require(listing && listing->source->len == 7);
        assert_contains(g_array_index(listing->source, listed_line_t, 3).text, "SPIN(120)");
        const listed_loop_t loop = row->loop;
        assert_in_range(loop.count, 3, 9);
        assert_near(profile_pct(profile, loop.seconds).value, 75, SLACK);
    }
}

static void a_short_program_is_repeated(void **state G_GNUC_UNUSED)
{
    int status = 0;
    const profile_t *const profile =
        try_sampling(STRINGS(built_file("stand_ins/busy-plain"), "mangled"), 100, &status, NULL);
    require(profile && profile->recording->run.runs > 1 && profile->samples >= 100);
}

static void threads_that_block_every_signal_are_sampled(void **state G_GNUC_UNUSED)
{
    const profile_t *const profile = BUSY("threads");
    assert_near(self_pct(profile, "heavy"), 86, SLACK);
    assert_near(profile->recording->run.threads, 3, 0);
    assert_null(profile_find(profile, BY_FUNCTION, "run_posix_thread"));
}

static void forked_and_executed_children_are_sampled(void **state G_GNUC_UNUSED)
{
    skip_without_program("c++filt");
    const profile_t *const profile = BUSY("children");
    assert_near(self_pct(profile, "heavy"), 55, SLACK);
    assert_near(self_pct(profile, "shape::area"), 27, SLACK);
    assert_near(profile->recording->run.workers, 3, 0);
}

static void a_library_that_was_closed_again_is_named(void **state G_GNUC_UNUSED)
{
    const profile_t *const profile = BUSY("plugin", built_file("stand_ins/busy-plugin.so"));
    assert_near(self_pct(profile, "heavy"), 75, SLACK);
    assert_contains(share_of(profile, "heavy")->place.function->object, "/busy-plugin.so");
}

static void kernel_time_goes_to_the_function_that_asked(void **state G_GNUC_UNUSED)
{
    const profile_t *const profile = BUSY("kernel");
    require(inclusive_pct(profile, "in_kernel") > 75 - SLACK);
    const profile_row_t *const hottest = profile->rows[BY_FUNCTION]->pdata[0];
    const function_t *const caller = profile_caller(profile, hottest->place.function);
    require(caller);
    assert_string_equal(caller->name, "in_kernel");
}

static void an_inlined_function_has_its_own_row(void **state G_GNUC_UNUSED)
{
    const profile_t *const profile = BUSY("inlined");
    assert_near(self_pct(profile, "folded_in"), 71, SLACK);
    assert_string_equal(share_of(profile, "folded_in")->place.holder->name, "host");
    assert_near(inclusive_pct(profile, "host"), 71, SLACK);
}

static void deep_recursion_counts_once_and_keeps_main(void **state G_GNUC_UNUSED)
{
    const profile_t *const profile = BUSY("deep");
    assert_near(inclusive_pct(profile, "deep"), 75, SLACK);
    assert_near(inclusive_pct(profile, "main"), 100, SLACK);
}

static void only_a_marked_region_is_sampled(void **state G_GNUC_UNUSED)
{
    const profile_t *const profile = BUSY("region");
    assert_null(profile_find(profile, BY_FUNCTION, "light"));
    const sampled_run_t *const run = &profile->recording->run;
    assert_near(100 * profile->total / (run->user_s + run->system_s), 60, SLACK);
    require(run->region_s > profile->total / 2);
    assert_status(RUN(built_file("stand_ins/busy-plain"), "region"), 0);
}

static void a_stripped_program_still_has_its_functions_apart(void **state G_GNUC_UNUSED)
{
    const profile_t *const profile = sampled(STRINGS(built_file("stand_ins/busy-stripped")));
    const profile_row_t *const hottest = profile->rows[BY_FUNCTION]->pdata[0];
    assert_contains(hottest->place.function->name, "busy-stripped+0x");
    assert_near(profile_pct(profile, hottest->self).value, 75, SLACK);
}

static void the_program_cannot_tell_nor_switch_it_off(void **state G_GNUC_UNUSED)
{
    const profile_t *const profile = BUSY("unaware");
    assert_near(self_pct(profile, "heavy"), 75, SLACK);
}

static void samples_outlive_sigkill(void **state G_GNUC_UNUSED)
{
    int status = 0;
    const profile_t *const profile =
        try_sampling(STRINGS(built_file("stand_ins/busy-plain"), "killed"), 1000, &status, NULL);
    require(profile && status == -1 && profile->recording->run.runs == 1);
    assert_near(self_pct(profile, "heavy"), 75, SLACK);
}

static void a_child_without_the_sampler_is_not_dropped(void **state G_GNUC_UNUSED)
{
    const profile_t *const profile =
        sampled(STRINGS("env", "-i", built_file("stand_ins/busy-plain")));
    assert_near(self_pct(profile, NOT_SAMPLED), 100, SLACK);
}

static void what_cannot_be_sampled_says_why(void **state G_GNUC_UNUSED)
{
    g_autoptr(GError) error = NULL;
    int status = 1;
    const profile_t *const profile =
        try_sampling(STRINGS(built_file("stand_ins/busy-plain"), "signal"), 1, &status, &error);
    assert_contains(profile ? profile->recording->run.trouble : error->message, "uses SIGURG");
    assert_int_equal(status, 0);
    g_clear_error(&error);
    assert_null(try_sampling(STRINGS(built_file("stand_ins/static")), 1, &status, &error));
    assert_error(error, PLAB_ERROR_UNAVAILABLE, "without -static");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shares_source_and_loop_are_those_of_the_program),
        cmocka_unit_test(a_short_program_is_repeated),
        cmocka_unit_test(threads_that_block_every_signal_are_sampled),
        cmocka_unit_test(forked_and_executed_children_are_sampled),
        cmocka_unit_test(a_library_that_was_closed_again_is_named),
        cmocka_unit_test(kernel_time_goes_to_the_function_that_asked),
        cmocka_unit_test(an_inlined_function_has_its_own_row),
        cmocka_unit_test(deep_recursion_counts_once_and_keeps_main),
        cmocka_unit_test(only_a_marked_region_is_sampled),
        cmocka_unit_test(a_stripped_program_still_has_its_functions_apart),
        cmocka_unit_test(the_program_cannot_tell_nor_switch_it_off),
        cmocka_unit_test(samples_outlive_sigkill),
        cmocka_unit_test(a_child_without_the_sampler_is_not_dropped),
        cmocka_unit_test(what_cannot_be_sampled_says_why),
    };
    g_autoptr(arena_t) kept = arena = arena_new();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
