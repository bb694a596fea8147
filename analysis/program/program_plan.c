/* The plan of `plab profile`: the user's command under each tool in turn. */
#include "analysis/core/machine.h"
#include "analysis/measure/measure.h"
#include "analysis/measure/tools/sampler.h"
#include "analysis/measure/tools/symbols.h"
#include "analysis/program/program.h"

#define COUNTED                                                                                    \
    (COUNT_BIT(COUNT_INSTRUCTIONS) | COUNT_BIT(COUNT_MEM_OPS) | COUNT_BIT(COUNT_BRANCH_MISSES) |   \
     COUNTS_OF_L1)
#define FROM_OPCODES (COUNT_BIT(COUNT_BRANCHES) | COUNT_BIT(COUNT_UNCOND_BRANCHES))

/* The parts that run under one of valgrind's slow tools. */
typedef struct {
    const char *part;
    const char *tool;
    step_kind_t step;
    double slowdown; /* of user time; most programs are slowed more */
} pass_t;

static const pass_t passes[] = {
    {.part = "counts", .tool = "callgrind", .step = STEP_COUNT, .slowdown = 40},
    {.part = "heap", .tool = "massif", .step = STEP_HEAP, .slowdown = 7},
    {.part = "errors", .tool = "memcheck", .step = STEP_MEMCHECK, .slowdown = 25},
};

static bool wants(const program_request_t *request, const char *part)
{
    return g_strv_contains(request->parts, part) || g_strv_contains(request->parts, "all");
}

bool program_pauses(const program_request_t *request)
{
    return (wants(request, "time") || wants(request, "why")) &&
           (wants(request, "counts") || wants(request, "heap") || wants(request, "errors"));
}

/* Whether the part is wanted. From now on the report then has its section. */
static bool begin_part(const plan_t *plan, const char *part)
{
    if (wants(plan->request, part))
        json_set_flag(json_member(plan->notes, "parts"), part, true);
    return wants(plan->request, part);
}

static const char *scratch_path(const plan_t *plan, const char *name)
{
    return collector_scratch_path(plan->collector, "%s", name);
}

/*
 * A -pg program writes its profile under `gmon_prefix` in the scratch folder, and so none in the
 * user's. One that marks a region says so by making a file.
 */
static subject_t subject_for(plan_t *plan, const char *gmon_prefix)
{
    subject_t subject =
        plan_command(PROGRAM_FILES, ((const program_request_t *)plan->request)->command);
    subject.env =
        plan_list(plan, subject.env,
                  ARGS(plan_format(plan, "GMON_OUT_PREFIX=%s", scratch_path(plan, gmon_prefix)),
                       plan_format(plan, "PLAB_REGION_SEEN=%s", scratch_path(plan, "marked"))));
    subject.timeout_s = config_number(plan->config, "program", "timeout_s");
    subject.sampled_s = config_number(plan->config, "program", "sampled_s");
    subject.may_fail = true;
    subject.has_region = g_file_test(scratch_path(plan, "marked"), G_FILE_TEST_EXISTS);
    return subject;
}

/* A tool that fails on this program costs only its own section. */
static void add_optional(plan_t *plan, step_t step)
{
    step.is_optional = true;
    step_add(plan_step(plan, step), subject_for(plan, "unused"));
}

static const json_t *plain_run(const plan_t *plan)
{
    return json_at(plan_entry(plan, PROGRAM_FILES), "runs", "plain");
}

/* Of the CPU time; 1 if that is not known. */
static double region_share(const plan_t *plan)
{
    const recording_t *const recording =
        sampler_recording(plan->arena, plan->collector, PROGRAM_FILES);
    if (!recording)
        return 1.0;
    const double cpu_s = recording->run.user_s + recording->run.system_s;
    return fmin(profile_of_recording(plan->arena, recording)->total / cpu_s, 1.0);
}

/* A pass that would take too long is left out, unless it is asked for by its name. */
static void plan_pass(plan_t *plan, const pass_t *pass)
{
    const program_request_t *const request = plan->request;
    const count_set_t wanted = COUNTED | (process_require("objdump", NULL) ? FROM_OPCODES : 0);
    step_t step = {pass->step, .name = pass->tool, .slowdown = pass->slowdown,
                   .counting = {.wanted = wanted, .is_simulated = true}};
    if (!g_strv_contains(request->parts, pass->part))
        step.limit_s = config_number(plan->config, "program", "timeout_s");
    /* Outside a region, callgrind only translates. */
    if (pass->step == STEP_COUNT)
        step.slowdown = round(pass->slowdown * fmax(region_share(plan), 0.1));
    const double ample_s = 5 * step.slowdown * json_get_number(plain_run(plan), "user_s");
    step.remedy = plan_format(
        plan, "give a smaller input, or ask for it with `--only time,%s --timeout %.0f`",
        pass->part, 100 * ceil(ample_s / 100));

    if (pass->step != STEP_COUNT && json_get_flag(plan->notes, "is_static"))
        plan_fail(plan, PROGRAM_FILES, pass->tool,
                  "valgrind cannot follow malloc in a static program");
    else if (step.limit_s > 0.0 && json_get_flag(plain_run(plan), "timed_out"))
        plan_fail(plan, PROGRAM_FILES, pass->tool,
                  plan_format(plan,
                              "the program reaches the time limit even without %s; raise "
                              "`--timeout`, or ask for the start of its run with `--only %s`",
                              pass->tool, pass->part));
    else
        add_optional(plan, step);
}

static bool plan_passes(plan_t *plan, void *context G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    EACH (const pass_t, pass, ROWS(passes)) {
        if (begin_part(plan, pass->part))
            plan_pass(plan, pass);
    }
    if (!wants(plan->request, "counts"))
        return true;
    json_set_number(plan->notes, "clock_hz", clock_measure_hz(machine_timing_cpu(), 0.02));
    const counting_t hardware = {.wanted = COUNTED | FROM_OPCODES | COUNT_BIT(COUNT_CYCLES),
                                 .is_hardware = true};
    /* perf cannot tell a child that was killed from one that finished. */
    if (json_at(plain_run(plan), "exit_status"))
        add_optional(plan, (step_t){STEP_COUNT, .name = "perf", .counting = hardware});
    else
        plan_fail(plan, PROGRAM_FILES, "perf", "the program does not run to its end");
    return true;
}

static bool is_pg_executable(const char *path)
{
    return !strstr(path, ".so") && executable_traits(path).is_for_gprof;
}

/* The command's own program, or one that it started and a tool saw; NULL if none has -pg. */
static const char *pg_executable(const plan_t *plan, const char *program)
{
    if (is_pg_executable(program))
        return program;
    const recording_t *const recording =
        sampler_recording(plan->arena, plan->collector, PROGRAM_FILES);
    EACH (const function_t, function, recording ? recording->functions : NULL) {
        if (is_pg_executable(function->object))
            return function->object;
    }
    g_autofree char *text = text_read(
        collector_raw_path(plan->collector, PROGRAM_FILES ".callgrind"), RAW_FILE_LIMIT, NULL);
    const callgrind_t *const callgrind = text ? callgrind_parse(plan->arena, text, NULL) : NULL;
    EACH (const callgrind_function_t, function, callgrind ? callgrind->functions : NULL) {
        if (is_pg_executable(function->object))
            return function->object;
    }
    return NULL;
}

/* `context` is the path of the command's program. */
static bool save_gprof(plan_t *plan, void *context, GError **error)
{
    g_auto(GStrv) files = folder_list(scratch_path(plan, "gmon"), NULL);
    const bool has_files = files && *files;
    if (!has_files && !is_pg_executable(context))
        return true;
    json_set_flag(plan->notes, "is_pg", true);
    if (!has_files)
        return fail_unavailable(error, "it was built with -pg, but wrote no profile, which happens "
                                       "only when a program returns from main or calls exit");
    const char *const program = pg_executable(plan, context);
    if (!program)
        return fail_unavailable(error, "the command started a -pg program that no tool saw; "
                                       "profile that program itself");
    g_autofree char *text = gprof_text(plan->collector, program, scratch_path(plan, "gmon"), error);
    return text && collector_save_text(plan->collector, PROGRAM_FILES ".gprof",
                                       arena_take(plan->arena, g_utf8_make_valid(text, -1)), error);
}

/* The plain run has shown whether the program marks a region, which the later tools must know. */
static bool plan_after_plain(plan_t *plan, void *context, GError **error G_GNUC_UNUSED)
{
    json_set_flag(plan->notes, "has_region", subject_for(plan, "unused").has_region);
    if (begin_part(plan, "why"))
        add_optional(plan, (step_t){.kind = STEP_MODEL});
    if (program_pauses(plan->request))
        plan_pause(plan);
    plan_call(plan, plan_passes, NULL);
    add_optional(plan,
                 (step_t){STEP_CALL, .name = "gprof", .call = save_gprof, .context = context});
    return true;
}

void program_plan(plan_t *plan)
{
    const command_line_t *const command = ((const program_request_t *)plan->request)->command;
    json_object_set_new(plan->notes, "command", json_texts(command->process.argv));
    json_set_text(plan->notes, "typed", command->text);

    g_autofree char *found = g_find_program_in_path(command->process.argv[0]);
    char *const program =
        arena_take(plan->arena, g_canonicalize_filename(found ? found : "", NULL));
    json_set_flag(plan->notes, "is_static", executable_traits(program).is_static);

    /* Sampling comes first, so that it sees what only a first run does. */
    const size_t samples = config_size(plan->config, "program", "samples");
    if (begin_part(plan, "time"))
        add_optional(plan, (step_t){STEP_PROFILE, .name = "sampled", .samples = samples});
    folder_make(scratch_path(plan, "gmon"), &plan->error);
    step_add(plan_step(plan, (step_t){.kind = STEP_PLAIN}), subject_for(plan, "gmon/gmon"));
    plan_call(plan, plan_after_plain, program);
}
