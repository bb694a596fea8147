#include "analysis/measure/plan.h"

#include "analysis/measure/tools/tracer.h"
#include "analysis/measure/tools/valgrind.h"
#include "analysis/metrics/statistics.h"
#include "analysis/probe/region.h"

plan_t *plan_new(collector_t *collector)
{
    arena_t *const arena = collector->arena;
    plan_t *const plan =
        ARENA_MAKE(arena, plan_t, collector, collector->config, collector->options.request,
                   .notes = collector_measured(collector, "notes"), .steps = arena_pointers(arena),
                   .arena = arena);
    arena_keep(arena, &plan->error, (GDestroyNotify)g_clear_error);
    return plan;
}

step_t *plan_step(plan_t *plan, step_t step)
{
    step.subjects = arena_array(plan->arena, sizeof(subject_t));
    step_t *const added = arena_take(plan->arena, g_memdup2(&step, sizeof step));
    g_ptr_array_insert(plan->steps, (gint)(plan->steps->len - plan->to_come), added);
    return added;
}

void step_add(step_t *step, subject_t subject)
{
    g_array_append_val(step->subjects, subject);
}

step_t *plan_step_for(plan_t *plan, step_t step, const step_t *earlier)
{
    step_t *const added = plan_step(plan, step);
    g_array_append_vals(added->subjects, earlier->subjects->data, earlier->subjects->len);
    return added;
}

step_t *plan_call(plan_t *plan, step_function_t function, void *context)
{
    return plan_step(plan, (step_t){STEP_CALL, .call = function, .context = context});
}

void plan_pause(plan_t *plan)
{
    plan_step(plan, (step_t){.kind = STEP_PAUSE});
}

/* After an error, one that stands in so that the study can go on planning. */
static const workload_t *load_workload(plan_t *plan, const char *name, size_t samples)
{
    static const workload_t placeholder = {
        .name = "", .pack_path = "", .inputs = 1, .outputs = 1, .samples = 1};
    const workload_t *const workload =
        plan->error ? NULL : collector_workload(plan->collector, name, samples, &plan->error);
    return workload ? workload : &placeholder;
}

const workload_t *plan_dataset(plan_t *plan, const char *name, size_t samples)
{
    const workload_t *const workload = load_workload(plan, name, samples);
    if (!plan->error)
        json_object_set_new(
            json_at(plan->collector->record, "workloads"), workload->name,
            json_pack("{s:s, s:I, s:I, s:I}", "data", workload->is_real ? "real" : "synthetic",
                      "inputs", (json_int_t)workload->inputs, "outputs",
                      (json_int_t)workload->outputs, "samples", (json_int_t)workload->samples));
    return workload;
}

const workload_t *plan_workload(plan_t *plan, size_t index)
{
    const char *const name = workload_names[index];
    return plan_dataset(plan, name, config_size(plan->config, "workloads", name));
}

const workload_t *plan_shape(plan_t *plan, size_t inputs, size_t outputs, size_t samples)
{
    return load_workload(plan, plan_format(plan, "synthetic-%zux%zu", inputs, outputs), samples);
}

/* A program that ships with plab, then two lists of arguments, of which either may be NULL. */
static const char *const *command(plan_t *plan, const char *program, const char *const *arguments,
                                  const char *const *more)
{
    return plan_list(plan, ARGS(arena_take(plan->arena, home_path(program))), arguments, more);
}

subject_t plan_trainer(plan_t *plan, build_t build, const workload_t *workload,
                       const char *const *options)
{
    return (subject_t){
        .name = plan_format(plan, "%s-%s", build_names[build], workload->name),
        .kind = SUBJECT_MARKED,
        .argv = command(plan, plan_format(plan, "%s/" PACK_TRAINER, build_names[build]),
                        ARGS("--json", "--pack", workload->pack_path), options),
        .is_for_gprof = build_is_profiled(build),
        .work = {.flag = "--steps",
                 .whole = workload->samples,
                 /* At -O0 the accessors are called 8 times a weight, and a little more. */
                 .calls = build == BUILD_O0_PG
                              ? 9.0 * (double)(workload->inputs * workload->outputs)
                              : 0.0},
    };
}

subject_t plan_companion(plan_t *plan, const char *program, const char *const *arguments)
{
    const char *const *const argv =
        command(plan, plan_format(plan, "companions/%s", program), arguments, NULL);
    return (subject_t){.name = argv[1], .kind = SUBJECT_COMPANION, .argv = argv};
}

subject_t plan_command(const char *name, const command_line_t *command)
{
    return (subject_t){.name = name,
                       .kind = SUBJECT_COMMAND,
                       .argv = command->process.argv,
                       .env = command->process.env,
                       .cwd = command->process.cwd,
                       .input = command->process.input,
                       .prepare = command->process.before,
                       .is_unpinned = true};
}

/* ---- The engine: it carries out the steps, and records what failed ---- */

json_t *plan_entry(const plan_t *plan, const char *subject)
{
    COLLECTOR_LOCKED(plan->collector);
    return json_member(collector_measured(plan->collector, "subjects"), subject);
}

void plan_fail(const plan_t *plan, const char *subject, const char *step, const char *reason)
{
    json_set_text(json_member(plan_entry(plan, subject), "failures"), step, reason);
}

static bool has_failed(const plan_t *plan, const subject_t *subject, const char *step)
{
    COLLECTOR_LOCKED(plan->collector);
    return json_at(plan->collector->measured, "subjects", subject->name, "failures", step);
}

bool task_excuse(const task_t *task, const subject_t *subject, const GError *cause, GError **error)
{
    if (!task->step->is_optional || error_is(cause, PLAB_ERROR_INTERRUPTED))
        return fail_from(error, cause);
    plan_fail(task->plan, subject->name, task->name, cause->message);
    return true;
}

typedef struct {
    const task_t *task;
    job_kind_t kind;
    subject_job_t job;
} jobs_t;

/* The median of its timed runs; or, if it was not timed, that of its plain run. */
static double usual_s(const task_t *task, const subject_t *subject, const char *reading)
{
    const json_t *const entry = plan_entry(task->plan, subject->name);
    g_autoptr(GArray) values = json_numbers(json_at(entry, "timed", "rounds", reading));
    return values->len ? stats_median((const double *)(void *)values->data, values->len).value
                       : json_get_number(entry, "runs", "plain", reading);
}

static bool do_within_limit(const task_t *task, subject_job_t job, subject_t subject,
                            GError **error)
{
    const step_t *const step = task->step;
    const double expected_s = step->slowdown * usual_s(task, &subject, "user_s");
    if (expected_s > step->limit_s)
        return fail_unavailable(
            error,
            "that takes about %g times a run's CPU time, which is past the limit of %g s; %s",
            step->slowdown, step->limit_s, step->remedy);
    if (subject.timeout_s > 0.0)
        return job(task, &subject, error);
    /* Some code is slowed many times more than most. A run's own waiting comes on top. */
    subject.timeout_s = CLAMP(20 * expected_s, step->limit_s, 3 * step->limit_s) +
                        3 * usual_s(task, &subject, "elapsed_s");
    const double start_s = region_now_s();
    if (job(task, &subject, error))
        return true;
    if (!error_is(*error, PLAB_ERROR_MACHINE) || !(region_now_s() - start_s > subject.timeout_s))
        return false;
    g_clear_error(error);
    return fail_machine(error, "it was stopped after %.3g s; %s", subject.timeout_s, step->remedy);
}

static bool do_job(size_t index, void *context, GError **error)
{
    const jobs_t *const jobs = context;
    const task_t *const task = jobs->task;
    const subject_t *const subject = &task->subjects[index];
    if (has_failed(task->plan, subject, task->name))
        return true;
    g_autoptr(GError) cause = NULL;
    const bool is_done = jobs->kind == JOB_SLOWED && task->step->limit_s > 0.0
                             ? do_within_limit(task, jobs->job, *subject, &cause)
                             : jobs->job(task, subject, &cause);
    return is_done || task_excuse(task, subject, cause, error);
}

bool task_each(const task_t *task, job_kind_t kind, subject_job_t job, GError **error)
{
    jobs_t jobs = {task, kind, job};
    bool is_parallel = kind != JOB_ALONE;
    EACH (const subject_t, subject, FIRST_ROWS(task->subjects, task->count))
        is_parallel &= subject->kind != SUBJECT_COMMAND || task->step->kind == STEP_BUILD;
    if (is_parallel)
        return parallel_run(task->count, do_job, &jobs, error);
    for (size_t i = 0; i < task->count; i++) {
        if (!do_job(i, &jobs, error))
            return false;
    }
    return true;
}

static bool build(const task_t *task, const subject_t *subject, GError **error)
{
    collector_progress(task->collector, "building %s", subject->name);
    if (subject->make)
        return subject->make(subject->maker, error);
    const process_t process = {.argv = subject->build, .cwd = subject->cwd};
    return !subject->build || collector_run(task->collector, &process, NULL, error);
}

static bool run_plainly(const task_t *task, const subject_t *subject, GError **error)
{
    collector_progress(task->collector, "running %s plainly", subject->argv[0]);
    g_auto(launch_t) launch = launch_of(task->collector, subject, 0, NULL);
    const bool is_done = launch_run(&launch, error);
    launch_note_ending(&launch, "plain");
    return is_done;
}

/* The kernel's figure starts from the parent's size, so a small launcher is the parent. */
static bool weigh(const task_t *task, const subject_t *subject, GError **error)
{
    collector_progress(task->collector, "reading the peak of memory: %s", subject->name);
    const char *const path = collector_scratch_path(task->collector, "%s.peak", subject->name);
    subject_t launcher = *subject;
    launcher.argv = command(task->plan, "companions/peak-memory", ARGS(path), subject->argv);
    g_auto(launch_t) launch = launch_of(task->collector, &launcher, 0, NULL);
    g_autofree char *kib = launch_run(&launch, error) ? text_read(path, MIB, error) : NULL;
    if (kib)
        json_set_number(plan_entry(task->plan, subject->name), "peak_bytes",
                        1024.0 * number_decimal(kib));
    return kib != NULL;
}

static bool take_call(const task_t *task, GError **error)
{
    plan_t *const plan = task->plan;
    plan->to_come = plan->steps->len - plan->taken - 1;
    const bool is_done = task->step->call(plan, task->step->context, error);
    plan->to_come = 0;
    return is_done;
}

/* A kind of step takes all of its subjects together, or is a job for each. */
static const struct {
    const char *name;
    bool (*take)(const task_t *task, GError **error);
    subject_job_t job;
    job_kind_t job_kind;
} kinds[] = {
    [STEP_BUILD] = {"build", .job = build, JOB_BESIDE},
    [STEP_PLAIN] = {"plain", .job = run_plainly, JOB_ALONE},
    [STEP_TIME] = {"time", .take = measure_time},
    [STEP_PEAK_MEMORY] = {"memory", .job = weigh, JOB_ALONE},
    [STEP_COUNT] = {"counts", .take = measure_counts},
    [STEP_PROFILE] = {"functions", .take = measure_profile},
    [STEP_MODEL] = {"why", .take = measure_model},
    [STEP_MEMCHECK] = {"errors", .job = measure_memory, JOB_SLOWED},
    [STEP_HEAP] = {"heap", .job = measure_memory, JOB_SLOWED},
    [STEP_CALL] = {"call", .take = take_call},
    [STEP_PAUSE] = {.name = "pause"},
};

static const char *step_name(const step_t *step)
{
    return step->name ? step->name : kinds[step->kind].name;
}

static bool take_step(plan_t *plan, const step_t *step, GError **error)
{
    GArray *const left = arena_array(plan->arena, sizeof(subject_t));
    EACH (const subject_t, subject, step->subjects) {
        if (has_failed(plan, subject, "build") || has_failed(plan, subject, "time"))
            continue;
        g_array_append_vals(left, subject, 1);
        /* A command was looked for when it was read. */
        if (step->kind == STEP_CALL || subject->kind == SUBJECT_COMMAND)
            continue;
        if (!process_require(subject->argv[0], error))
            return false;
        collector_record_program(plan->collector, subject->argv[0]);
    }
    if (left->len == 0 && step->kind != STEP_CALL)
        return true;
    const task_t task = {
        plan, plan->collector, step, step_name(step), (void *)left->data, .count = left->len};
    g_autoptr(GError) cause = NULL;
    if (kinds[step->kind].take
            ? kinds[step->kind].take(&task, &cause)
            : task_each(&task, kinds[step->kind].job_kind, kinds[step->kind].job, &cause))
        return true;
    if (step->is_optional && !step->counting.is_required &&
        !error_is(cause, PLAB_ERROR_INTERRUPTED)) {
        EACH (const subject_t, subject, left)
            plan_fail(plan, subject->name, task.name, cause->message);
        return true;
    }
    if (step->name)
        g_prefix_error(&cause, "%s: ", step->name);
    return fail_from(error, cause);
}

bool measure_plan(plan_t *plan, GError **error)
{
    while (!plan->error && plan_is_paused(plan)) {
        const step_t *const step = plan->steps->pdata[plan->taken];
        if (!take_step(plan, step, error))
            return false;
        plan->taken++;
        if (step->kind == STEP_PAUSE)
            break;
    }
    return !plan->error || fail_from(error, plan->error);
}

bool plan_is_paused(const plan_t *plan)
{
    return plan->taken < plan->steps->len;
}

void plan_abandon(plan_t *plan, const char *reason)
{
    for (; plan_is_paused(plan); plan->taken++) {
        const step_t *const step = plan->steps->pdata[plan->taken];
        EACH (const subject_t, subject, step->subjects)
            plan_fail(plan, subject->name, step_name(step), reason);
    }
}
