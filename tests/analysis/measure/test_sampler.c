/*
 * The sampler on tests/subjects/, whose functions do fixed amounts of work. Their shares of CPU
 * time are then known however busy the machine is.
 */
#include <signal.h>
#include <string.h>

#include "analysis/core/machine.h"
#include "analysis/measure/tools/sampler.h"
#include "tests/support/testing.h"

/* In points. A virtual machine's CPU may change its speed between two functions. */
#define SLACK 10.0

static arena_t *arena;
static const char *printed; /* by the last command's first run */

static const profile_t *try_sampling(const char *const *argv, size_t samples, int *status,
                                     GError **error)
{
    g_autoptr(config_t) config = config_load(NULL, NULL);
    g_autoptr(collector_t) collector =
        collector_new(&(collector_options_t){.config = config}, NULL);
    const char *const folder = scratch_dir();
    collector_begin(collector, folder);
    const subject_t subject = {"job",
                               argv,
                               .cwd = folder,
                               .timeout_s = 120,
                               .may_fail = true,
                               .sampled_s = 60,
                               .kind = SUBJECT_MARKED};
    g_auto(launch_t) launch = launch_of(collector, &subject, 0, NULL);
    launch_pin(&launch);
    const bool is_sampled = sampler_run(&launch, samples, error);
    *status = launch.result.exit_status;
    printed = arena_text(arena, *status == 0 ? launch.result.out : launch.result.err);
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
    if (status != 0)
        test_fail(__FILE__, __LINE__, "%s ended with %d: %s", argv[0], status, printed);
    return profile;
}
#define AWKWARD(mode) sampled(STRINGS(built_file("stand_ins/awkward"), mode))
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
        assert_near(100 * profile->total / (run->user_s + run->system_s), 100, SLACK);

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

/* A profile of 200 samples has a standard error of 3 points, less what their even spread saves. */
static void check_bursts(void)
{
    for (const char *const *kind = STRINGS("sleeps", "threads", "children", "pipe", "barrier");
         *kind; kind++) {
        const profile_t *const profile =
            sampled(STRINGS(built_file("stand_ins/shares"), *kind, "400", "250"));
        char *rest = NULL;
        const double three_pct = g_ascii_strtod(printed, &rest);
        const double one_pct = g_ascii_strtod(rest, NULL);
        const double error = 100 * 4 * sqrt(0.25 / profile->samples);
        assert_near(self_pct(profile, "three"), three_pct, error);
        assert_near(self_pct(profile, "one"), one_pct, error);
    }
}

static void short_bursts_get_their_true_shares(void **state G_GNUC_UNUSED)
{
    check_bursts();
}

static GPid rival;

static int start_rival(void **state G_GNUC_UNUSED)
{
    const char *const cpu = arena_format(arena, "%u", machine_timing_cpu());
    const char *const *const argv =
        STRINGS("timeout", "300", "taskset", "-c", cpu, "sh", "-c", "while :; do :; done");
    require(
        g_spawn_async(NULL, (char **)argv, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &rival, NULL));
    return 0;
}

static int stop_rival(void **state G_GNUC_UNUSED)
{
    kill(rival, SIGTERM);
    return 0;
}

static void a_shared_cpu_changes_no_share(void **state G_GNUC_UNUSED)
{
    check_bursts();
}

/* Only the workers want the CPU; the main thread sleeps until they end. */
static void a_workers_wait_for_a_cpu_is_not_sleep(void **state G_GNUC_UNUSED)
{
    const sampled_run_t *const run = &BUSY("threads")->recording->run;
    require(run->queued_s > (run->elapsed_s - run->user_s - run->system_s) / 2);
}

static void no_call_is_cut_short(void **state G_GNUC_UNUSED)
{
    const profile_t *const profile = AWKWARD("waits");
    assert_string_equal(profile->recording->run.trouble, "");
    require(self_pct(profile, "read") > 0);
    assert_null(profile_find(profile, BY_FUNCTION, "pthread_sigmask"));
}

static void its_own_signals_and_cancelling_still_work(void **state G_GNUC_UNUSED)
{
    assert_near(self_pct(AWKWARD("signals"), "prepare"), 100, SLACK);
    assert_string_equal(AWKWARD("ticking")->recording->run.trouble, "");
    assert_string_equal(AWKWARD("cancels")->recording->run.trouble, "");
}

static void a_call_that_cannot_be_resumed_leads_to_ticks_or_to_a_reason(void **state G_GNUC_UNUSED)
{
    const profile_t *const profile = AWKWARD("raw");
    assert_contains(profile->recording->run.trouble, "ticks");
    assert_near(self_pct(profile, "prepare"), 90, SLACK);
    g_autoptr(GError) error = NULL;
    int status = 1;
    assert_null(try_sampling(STRINGS(built_file("stand_ins/awkward"), "raws"), 0, &status, &error));
    assert_error(error, PLAB_ERROR_UNAVAILABLE, "short bursts");
    assert_int_equal(status, 0);
}

static void no_stack_overflows(void **state G_GNUC_UNUSED)
{
    require(self_pct(AWKWARD("onstack"), "work") > 50);
    require(self_pct(AWKWARD("coroutine"), "work") > 50);
}

static void a_first_run_that_does_other_work_stands_alone(void **state G_GNUC_UNUSED)
{
    int status = 0;
    const profile_t *const profile =
        try_sampling(STRINGS(built_file("stand_ins/awkward"), "first"), 1500, &status, NULL);
    require(profile && profile->recording->run.is_first_alone && profile->runs == 1);
    assert_near(self_pct(profile, "prepare"), 90, SLACK);
}

static void a_bare_label_names_its_code(void **state G_GNUC_UNUSED)
{
    assert_near(self_pct(AWKWARD("assembly"), "spin"), 100, SLACK);
}

/* Runs shell code in a new folder, with busy.c as $1, the sources as $2 and the build as $3. */
static const char *prepared(const char *code)
{
    const char *const folder = scratch_dir();
    assert_status(RUN("env", "-C", folder, "sh", "-ec", code, "sh",
                      source_file("tests/subjects/busy.c"), source_file("."), built_file(".")),
                  0);
    return folder;
}

static void separate_debug_files_are_found(void **state G_GNUC_UNUSED)
{
    skip_without_program("objcopy");
    const char *const folder =
        prepared("cc -O1 -gdwarf-4 -I\"$2\" -pthread -o linked \"$1\" -ldl; mkdir .debug\n"
                 "objcopy --only-keep-debug linked .debug/names; strip linked\n"
                 "objcopy --add-gnu-debuglink=.debug/names linked\n"
                 "cc -O1 -g -gsplit-dwarf -I\"$2\" -pthread -c -o split.o \"$1\"\n"
                 "cc -pthread -o split split.o -ldl");
    for (const char *const *name = STRINGS("linked", "split"); *name; name++) {
        const profile_t *const profile = sampled(STRINGS(path_in(folder, *name), "inlined"));
        assert_near(self_pct(profile, "folded_in"), 71, SLACK);
        require(share_of(profile, "folded_in")->place.line > 0);
    }
}

/* `mv` leaves the old file whole for whoever holds it; `cp` writes over it. */
static void a_replaced_file_never_gets_anothers_names(void **state G_GNUC_UNUSED)
{
    const char *const code = "cd \"$1\"; cp first a.out; ./a.out; sleep 0.3; cp second new; $2 new "
                             "a.out; ./a.out mangled";
    const char *const folder =
        prepared("cc -O1 -I\"$2\" -pthread -o first \"$1\" -ldl\n"
                 "cc -O1 -Dheavy=other -I\"$2\" -pthread -o second \"$1\" -ldl -g");
    const profile_t *const moved = sampled(STRINGS("sh", "-ec", code, "sh", folder, "mv"));
    assert_near(self_pct(moved, "heavy"), 55, SLACK);
    assert_null(profile_find(moved, BY_FUNCTION, "other"));
    const profile_t *const copied = sampled(STRINGS("sh", "-ec", code, "sh", folder, "cp"));
    assert_near(self_pct(copied, "(in a.out" REPLACED_MARK ")"), 73, SLACK);
    assert_null(profile_find(copied, BY_FUNCTION, "other"));
}

/* libgcc before 12 takes the loader's lock to unwind. Without gcc-11, this tries the usual build.
 */
static void a_program_that_holds_the_loaders_lock_does_not_hang(void **state G_GNUC_UNUSED)
{
    const char *const folder = prepared(
        "command -v gcc-11 || exec cp \"$3/sampler.so\" .\n"
        "MAKEFLAGS= make -s -C \"$2\" -f mk/build.mk CC=gcc-11 BUILD=\"$PWD\" \"$PWD/sampler.so\"");
    log_file_t *const log = log_file_new(arena, path_in(folder, "log"), NULL);
    const process_t process = {
        .argv = STRINGS(built_file("stand_ins/awkward"), "libraries"),
        .env = STRINGS(arena_format(arena, "LD_PRELOAD=%s/sampler.so", folder),
                       arena_format(arena, SAMPLER_LOG_VARIABLE "=%s/log", folder)),
        .timeout_s = 120};
    require(log && process_run(&process, NULL, NULL));
    log_file_read(log);
    sampler_record_t first;
    memcpy(&first, log->copy->words, sizeof first);
    require(first.depth >= 3);
}

static void go_and_thread_sanitizer_get_their_own_reasons(void **state G_GNUC_UNUSED)
{
    const char *const folder =
        prepared("echo '__attribute__((section(\".go.buildinfo\"))) char id[8] = \"go\"; int "
                 "main(void) {}' | cc -xc - -o go\n"
                 "echo 'void __tsan_init(void) {} int main(void) {}' | cc -xc - -rdynamic -o tsan");
    const char *const cases[][2] = {{"go", "pprof"}, {"tsan", "-fsanitize=thread"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        int status = 0;
        assert_null(try_sampling(STRINGS(path_in(folder, cases[i][0])), 1, &status, &error));
        assert_error(error, PLAB_ERROR_UNAVAILABLE, cases[i][1]);
    }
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
        cmocka_unit_test(short_bursts_get_their_true_shares),
        cmocka_unit_test(no_call_is_cut_short),
        cmocka_unit_test(its_own_signals_and_cancelling_still_work),
        cmocka_unit_test(a_call_that_cannot_be_resumed_leads_to_ticks_or_to_a_reason),
        cmocka_unit_test(no_stack_overflows),
        cmocka_unit_test(a_first_run_that_does_other_work_stands_alone),
        cmocka_unit_test(a_bare_label_names_its_code),
        cmocka_unit_test(separate_debug_files_are_found),
        cmocka_unit_test(a_replaced_file_never_gets_anothers_names),
        cmocka_unit_test(a_program_that_holds_the_loaders_lock_does_not_hang),
        cmocka_unit_test(go_and_thread_sanitizer_get_their_own_reasons),
        cmocka_unit_test_setup_teardown(a_shared_cpu_changes_no_share, start_rival, stop_rival),
        cmocka_unit_test_setup_teardown(a_workers_wait_for_a_cpu_is_not_sleep, start_rival,
                                        stop_rival),
    };
    g_autoptr(arena_t) kept = arena = arena_new();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
