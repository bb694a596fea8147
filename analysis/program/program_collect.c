/* Runs the user's command under each tool in turn: it may not bear running twice at once. */
#include "analysis/program/program_collect.h"

#include <math.h>
#include <signal.h>
#include <string.h>

#include "analysis/core/files.h"
#include "analysis/core/machine.h"
#include "analysis/measure/measure.h"
#include "analysis/measure/tools/clock.h"
#include "analysis/measure/tools/gprof.h"
#include "analysis/measure/tools/symbols.h"

#define COUNTED                                                                                    \
    (COUNT_BIT(COUNT_INSTRUCTIONS) | COUNT_BIT(COUNT_MEM_OPS) | COUNT_BIT(COUNT_BRANCH_MISSES) |   \
     COUNTS_OF_L1)
#define FROM_OPCODES (COUNT_BIT(COUNT_BRANCHES) | COUNT_BIT(COUNT_UNCOND_BRANCHES))

typedef struct {
    const char *run;
    program_part_t part;
    step_kind_t step;
    double slowdown; /* of user time; most programs are slowed more */
} pass_t;

static const pass_t passes[] = {
    {.run = "callgrind", .part = PROGRAM_COUNTS, .step = STEP_COUNT, .slowdown = 40},
    {.run = "massif", .part = PROGRAM_HEAP, .step = STEP_HEAP, .slowdown = 7},
    {.run = "memcheck", .part = PROGRAM_ERRORS, .step = STEP_MEMCHECK, .slowdown = 25},
};

typedef struct {
    collector_t *collector;
    const program_request_t *request;
    subject_t subject;
    json_t *record;
    json_t *runs;
    bool is_static;
    double region_share; /* of the CPU time; 1 if that is not known */
} profiling_t;

static bool is_chosen(const program_request_t *request)
{
    return memchr(request->only, true, sizeof request->only) != NULL;
}

static bool wants(const profiling_t *profiling, program_part_t part)
{
    return profiling->request->only[part] || !is_chosen(profiling->request);
}

static void note_problem(const profiling_t *profiling, const char *run, const char *problem)
{
    if (*problem)
        json_object_set_new(json_member(profiling->runs, run), "problem", json_text(problem));
}

/* A tool that fails on this program costs only its own section. Takes `problem`, if any. */
static bool go_on_past(const profiling_t *profiling, const char *run, GError *problem,
                       GError **error)
{
    if (error_is(problem, PLAB_ERROR_INTERRUPTED) || error_is(problem, PLAB_ERROR_INPUT)) {
        g_propagate_error(error, problem);
        return false;
    }
    if (problem)
        note_problem(profiling, run, problem->message);
    g_clear_error(&problem);
    return true;
}

static bool sample(profiling_t *profiling, GError **error)
{
    collector_t *const collector = profiling->collector;
    const size_t wanted = config_size(collector_config(collector), "program", "samples");
    GError *problem = NULL;
    if (!measure_profile(collector, &profiling->subject, 1, wanted, &problem))
        return go_on_past(profiling, "sampled", problem, error);
    g_autofree char *text = text_read(collector_raw_path(collector, PROGRAM_FILES SAMPLES_SUFFIX),
                                      RAW_FILE_LIMIT, error);
    if (!text)
        return false;
    samples_t *const samples = samples_parse(text, error);
    if (!samples)
        return false;
    g_autoptr(time_profile_t) profile = time_profile_new(samples);
    profiling->request->show_time(profile);
    profiling->region_share =
        fmin(profile->total_s / (samples->run.user_s + samples->run.system_s), 1.0);
    json_object_set_new(profiling->record, "clock_hz",
                        json_measure(clock_measure_hz(machine_timing_cpu(), 0.02)));
    return true;
}

/* It also shows whether the program marks a region; and for a -pg program it is gprof's run. */
static bool run_plainly(profiling_t *profiling, GError **error)
{
    const char *const folder = collector_scratch_path(profiling->collector, "gmon");
    const char *const mark = collector_scratch_path(profiling->collector, "region-seen");
    g_autofree char *prefix = g_strdup_printf("GMON_OUT_PREFIX=%s/gmon", folder);
    g_autofree char *seen = g_strconcat("PLAB_REGION_SEEN=", mark, NULL);
    subject_t subject = profiling->subject;
    subject.env = ARGS(prefix, seen);
    if (!folder_make(folder, error) || !measure_plain(profiling->collector, &subject, error))
        return false;
    profiling->subject.has_region = g_file_test(mark, G_FILE_TEST_EXISTS);
    json_object_set_new(profiling->record, "has_region",
                        json_boolean(profiling->subject.has_region));
    return true;
}

/* Why the pass is not worth starting, with how to ask for it; or NULL. The caller owns it. */
static char *reason_to_skip(const profiling_t *profiling, const pass_t *pass)
{
    const json_t *const plain = json_object_get(profiling->runs, "plain");
    const char *const part = program_part_names[pass->part];
    if (pass->step != STEP_COUNT && profiling->is_static)
        return g_strdup("valgrind cannot follow malloc in a static program");
    if (is_chosen(profiling->request))
        return NULL;
    if (json_is_true(json_object_get(plain, "timed_out")))
        return g_strdup_printf("the program reaches the time limit even without %s; raise "
                               "`--timeout`, or ask for the start of its run with `--only %s`",
                               pass->run, part);
    /* Outside a region, callgrind only translates. */
    const double share = pass->step == STEP_COUNT ? fmax(profiling->region_share, 0.1) : 1.0;
    const double expected_s = json_get_number(plain, "user_s") * pass->slowdown * share;
    if (!(expected_s > profiling->subject.timeout_s))
        return NULL;
    return g_strdup_printf("%s would take %.0f s or more, past the limit of %g s; give a smaller "
                           "input, or ask for it with `--only time,%s --timeout %.0f`",
                           pass->run, expected_s, profiling->subject.timeout_s, part,
                           100 * ceil(5 * expected_s / 100));
}

static const char *route_problem(const profiling_t *profiling, route_t route)
{
    return json_get_text(collector_measured(profiling->collector, "problems"), route_names[route]);
}

static bool run_pass(const profiling_t *profiling, const pass_t *pass, GError **error)
{
    g_autofree char *reason = reason_to_skip(profiling, pass);
    if (reason) {
        note_problem(profiling, pass->run, reason);
        return true;
    }
    collector_progress(profiling->collector, "running %s under %s", profiling->subject.argv[0],
                       pass->run);
    const counting_t counting = {.wanted = COUNTED |
                                           (process_require("objdump", NULL) ? FROM_OPCODES : 0),
                                 .is_simulated = true};
    g_autoptr(plan_t) plan = plan_new(profiling->collector);
    step_add(plan_step(plan, (step_t){pass->step, .counting = counting}), profiling->subject);
    GError *problem = NULL;
    if (measure_plan(plan, &problem) && pass->step == STEP_COUNT)
        note_problem(profiling, pass->run, route_problem(profiling, ROUTE_CALLGRIND));
    if (error_is(problem, PLAB_ERROR_MACHINE) &&
        json_is_true(json_object_get(json_object_get(profiling->runs, pass->run), "timed_out"))) {
        g_clear_error(&problem);
        set_machine_error(&problem,
                          "the program had to be killed at the time limit, before %s wrote "
                          "anything; give it a smaller input, or raise --timeout",
                          pass->run);
    }
    return go_on_past(profiling, pass->run, problem, error);
}

/*
 * Under valgrind, a tick of gprof's timer can arrive after a -pg program has removed its handler,
 * and kill it. Children inherit both cures: blocked, the tick adds nothing to the counts; and
 * where a shell unblocks it, ignored is what the program goes back to.
 */
static bool run_passes(const profiling_t *profiling, GError **error)
{
    sigset_t timer, mask;
    struct sigaction action;
    sigemptyset(&timer);
    sigaddset(&timer, SIGPROF);
    pthread_sigmask(SIG_BLOCK, &timer, &mask);
    sigaction(SIGPROF, &(const struct sigaction){.sa_handler = SIG_IGN}, &action);
    bool is_done = true;
    for (size_t i = 0; i < G_N_ELEMENTS(passes) && is_done; i++)
        is_done = !wants(profiling, passes[i].part) || run_pass(profiling, &passes[i], error);
    sigaction(SIGPROF, &action, NULL);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    return is_done;
}

static bool count_in_hardware(const profiling_t *profiling, GError **error)
{
    /* perf cannot tell a child that was killed from one that finished. */
    if (!json_object_get(json_object_get(profiling->runs, "plain"), "exit_status")) {
        note_problem(profiling, "perf", "the program does not run to its end");
        return true;
    }
    const counting_t counting = {.wanted = COUNTED | FROM_OPCODES | COUNT_BIT(COUNT_CYCLES),
                                 .is_hardware = true};
    GError *problem = NULL;
    if (measure_counts(profiling->collector, &profiling->subject, 1, &counting, &problem))
        note_problem(profiling, "perf", route_problem(profiling, ROUTE_PERF));
    return go_on_past(profiling, "perf", problem, error);
}

/* The executable that callgrind saw call into -pg's library, or NULL. The caller owns it. */
static char *pg_object(collector_t *collector)
{
    g_autofree char *text =
        text_read(collector_raw_path(collector, PROGRAM_FILES ".callgrind"), RAW_FILE_LIMIT, NULL);
    g_autoptr(callgrind_t) profile = text ? callgrind_parse(text, NULL) : NULL;
    for (guint i = 0; profile && i < profile->calls->len; i++) {
        const callgrind_call_t *const call = profile->calls->pdata[i];
        if (g_strv_contains(ARGS("monstartup", "__monstartup", "mcount", "_mcount"),
                            call->callee->name) &&
            strcmp(call->caller->object, call->callee->object) != 0 &&
            !strstr(call->caller->object, ".so"))
            return g_strdup(call->caller->object);
    }
    return NULL;
}

static bool save_gprof(const profiling_t *profiling, const char *program, GError **error)
{
    const char *const folder = collector_scratch_path(profiling->collector, "gmon");
    g_auto(GStrv) files = folder_list(folder, NULL);
    g_autofree char *object = pg_object(profiling->collector);
    const bool has_files = files && *files;
    json_object_set_new(profiling->record, "is_pg", json_boolean(object || has_files));
    if (!has_files)
        return !object ||
               fail_unavailable(error, "it was built with -pg, but wrote no profile, which happens "
                                       "only when a program returns from main or calls exit");
    g_autofree char *text =
        gprof_text(profiling->collector, object ? object : program, folder, error);
    if (!text)
        return false;
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return collector_save_text(profiling->collector, PROGRAM_FILES ".gprof", valid, error);
}

static bool run_all(profiling_t *profiling, GError **error)
{
    g_autofree char *found = g_find_program_in_path(profiling->subject.argv[0]);
    g_autofree char *program = g_canonicalize_filename(found ? found : "", NULL);
    profiling->is_static = program_is_static(program);
    json_object_set_new(profiling->record, "is_static", json_boolean(profiling->is_static));
    if (wants(profiling, PROGRAM_TIME) && !sample(profiling, error))
        return false;
    if (!run_plainly(profiling, error) || !run_passes(profiling, error))
        return false;
    if (wants(profiling, PROGRAM_COUNTS) && !count_in_hardware(profiling, error))
        return false;
    GError *problem = NULL;
    save_gprof(profiling, program, &problem);
    return go_on_past(profiling, "gprof", problem, error);
}

bool program_collect(collector_t *collector, GError **error)
{
    const program_request_t *const request = collector_request(collector);
    const config_t *const config = collector_config(collector);
    g_autofree char *cwd = g_get_current_dir();
    /* So that a -pg program leaves no gmon.out in the user's folder. */
    g_autofree char *prefix =
        g_strconcat("GMON_OUT_PREFIX=", collector_scratch_path(collector, "unused"), NULL);
    json_t *const entry = json_member(collector_measured(collector, "subjects"), PROGRAM_FILES);
    g_autoptr(json_t) record =
        json_pack("{s:[], s:{}, s:O}", "command", "parts", "runs", json_member(entry, "runs"));
    profiling_t profiling = {
        .collector = collector,
        .request = request,
        .subject = {.name = PROGRAM_FILES,
                    .kind = SUBJECT_COMMAND,
                    .argv = request->argv,
                    .env = ARGS(prefix),
                    .cwd = cwd,
                    .input = request->input,
                    .timeout_s = config_number(config, "program", "timeout_s"),
                    .is_unpinned = true,
                    .may_fail = true,
                    .sampled_s = config_number(config, "program", "sampled_s")},
        .record = record,
        .runs = json_object_get(record, "runs"),
        .region_share = 1.0,
    };
    for (const char *const *word = request->argv; *word; word++)
        json_array_append_new(json_object_get(record, "command"), json_text(*word));
    for (program_part_t part = 0; part < PROGRAM_PARTS; part++)
        json_object_set_new(json_object_get(record, "parts"), program_part_names[part],
                            json_boolean(wants(&profiling, part)));
    if (!run_all(&profiling, error))
        return false;
    json_object_del(entry, "runs");
    return collector_save_json(collector, PROGRAM_RECORD, record, error);
}
