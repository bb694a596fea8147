#include "analysis/measure/plan.h"

#include <math.h>

#include "analysis/core/builds.h"
#include "analysis/core/files.h"
#include "analysis/core/parallel.h"
#include "analysis/measure/launch.h"
#include "analysis/measure/tools/memory.h"
#include "analysis/measure/tools/peak_memory.h"
#include "analysis/measure/tools/tracer.h"
#include "analysis/metrics/statistics.h"
#include "analysis/probe/region.h"

static void step_free(void *step)
{
    g_array_unref(((step_t *)step)->subjects);
    g_free(step);
}

plan_t *plan_new(collector_t *collector)
{
    plan_t *const plan = g_new(plan_t, 1);
    *plan = (plan_t){
        .collector = collector,
        .config = collector_config(collector),
        .request = collector_request(collector),
        .notes = collector_measured(collector, "notes"),
        .steps = g_ptr_array_new_with_free_func(step_free),
        .arena = arena_new(),
        .kept = g_ptr_array_new_with_free_func(g_free),
    };
    return plan;
}

void plan_free(plan_t *plan)
{
    g_ptr_array_unref(plan->steps);
    g_ptr_array_unref(plan->kept);
    arena_free(plan->arena);
    g_clear_error(&plan->error);
    g_free(plan);
}

step_t *plan_step(plan_t *plan, step_t step)
{
    step.subjects = g_array_new(false, false, sizeof(subject_t));
    step_t *const added = g_memdup2(&step, sizeof step);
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

void *plan_keep(plan_t *plan, void *memory)
{
    g_ptr_array_add(plan->kept, memory);
    return memory;
}

const char *plan_format(plan_t *plan, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *const text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return plan_keep(plan, text);
}

static const workload_t placeholder = {
    .name = "", .pack_path = "", .inputs = 1, .outputs = 1, .samples = 1};

const workload_t *plan_dataset(plan_t *plan, const char *name, size_t samples)
{
    if (plan->error)
        return &placeholder;
    const workload_t *const workload =
        collector_workload(plan->collector, name, samples, &plan->error);
    if (!workload)
        return &placeholder;
    collector_record_workload(plan->collector, workload);
    return workload;
}

const workload_t *plan_workload(plan_t *plan, size_t index)
{
    const char *const name = workload_names[index];
    return plan_dataset(plan, name, config_size(plan->config, "workloads", name));
}

const workload_t *plan_shape(plan_t *plan, size_t inputs, size_t outputs, size_t samples)
{
    if (plan->error)
        return &placeholder;
    const workload_t *const workload =
        collector_workload(plan->collector, plan_format(plan, "synthetic-%zux%zu", inputs, outputs),
                           samples, &plan->error);
    return workload ? workload : &placeholder;
}

const char *const *plan_list(plan_t *plan, const char *const *words)
{
    char **const copy = plan_keep(plan, g_strdupv((char **)words));
    for (char **word = copy; *word; word++)
        plan_keep(plan, *word);
    return (const char *const *)copy;
}

/* A program that ships with plab, then two lists of arguments, of which either may be NULL. */
static const char *const *command(plan_t *plan, const char *program, const char *const *arguments,
                                  const char *const *more)
{
    g_autoptr(GPtrArray) argv = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(argv, home_path(program));
    args_add(argv, arguments);
    args_add(argv, more);
    g_ptr_array_add(argv, NULL);
    return plan_list(plan, (const char *const *)argv->pdata);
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
                       .prepare = command->prepare ? &command->prepare->process : NULL,
                       .is_unpinned = true};
}

/* ---- The engine: it carries out the steps, and records what failed ---- */

/* A run under a step's limit is stopped at this many times the limit. */
static const double limit_slack = 3.0;

/* A step, for some of its subjects. */
typedef struct {
    plan_t *plan;
    const step_t *step;
    const subject_t *subjects;
    size_t count;
} task_t;

static const char *step_name(const step_t *step);

json_t *plan_entry(const plan_t *plan, const char *subject)
{
    return json_member(collector_measured(plan->collector, "subjects"), subject);
}

void plan_fail(const plan_t *plan, const char *subject, const char *step, const char *reason)
{
    subject_fail(plan->collector, subject, step, reason);
}

bool plan_is_out(const plan_t *plan, const char *subject)
{
    const json_t *const failures = json_object_get(plan_entry(plan, subject), "failures");
    return json_object_get(failures, "build") || json_object_get(failures, "time");
}

/* Records the cause for the task's subjects if the step is optional, and else passes it on. */
static bool excuse(const task_t *task, const GError *cause, GError **error)
{
    if (!task->step->is_optional || error_is(cause, PLAB_ERROR_INTERRUPTED)) {
        g_propagate_error(error, g_error_copy(cause));
        return false;
    }
    for (size_t i = 0; i < task->count; i++)
        plan_fail(task->plan, task->subjects[i].name, step_name(task->step), cause->message);
    return true;
}

typedef struct {
    collector_t *collector;
    const subject_t *subject;
    process_result_t result;
    GError *failure;
} build_run_t;

static bool run_build(size_t index, void *context, GError **error)
{
    build_run_t *const run = (build_run_t *)context + index;
    if (!run->subject)
        return true;
    g_autofree char *text = g_strjoinv(" ", (char **)run->subject->build);
    collector_progress(run->collector, "building: %s", text);
    const process_t process = {.argv = run->subject->build, .cwd = run->subject->cwd};
    if (collector_run(run->collector, &process, &run->result, &run->failure) ||
        !error_is(run->failure, PLAB_ERROR_INTERRUPTED))
        return true;
    g_propagate_error(error, g_error_copy(run->failure));
    return false;
}

/* The first of the subjects that has the same build, in the same folder. */
static size_t first_with_build(const subject_t *subjects, size_t index)
{
    size_t first = 0;
    while (!subjects[first].build || g_strcmp0(subjects[first].cwd, subjects[index].cwd) != 0 ||
           !g_strv_equal(subjects[first].build, subjects[index].build))
        first++;
    return first;
}

static bool take_build(const task_t *task, GError **error)
{
    g_autofree build_run_t *runs = g_new0(build_run_t, task->count);
    for (size_t i = 0; i < task->count; i++) {
        if (task->subjects[i].build && first_with_build(task->subjects, i) == i)
            runs[i] = (build_run_t){task->plan->collector, .subject = &task->subjects[i]};
    }
    bool is_done = parallel_run(task->count, run_build, runs, error);
    for (size_t i = 0; i < task->count && is_done; i++) {
        if (!task->subjects[i].build)
            continue;
        const build_run_t *const run = &runs[first_with_build(task->subjects, i)];
        if (run->subject == &task->subjects[i] && run->result.err && *run->result.err)
            json_object_set_new(plan_entry(task->plan, run->subject->name), "build_log",
                                json_text(run->result.err));
        const task_t one = {task->plan, task->step, &task->subjects[i], 1};
        is_done = !run->failure || excuse(&one, run->failure, error);
    }
    for (size_t i = 0; i < task->count; i++) {
        process_result_clear(&runs[i].result);
        g_clear_error(&runs[i].failure);
    }
    return is_done;
}

static bool take_plain(const task_t *task, GError **error)
{
    return measure_plain(task->plan->collector, task->subjects, error);
}

static bool take_time(const task_t *task, GError **error)
{
    timing_t timing = task->step->timing;
    timing.drops_failures |= task->step->is_optional;
    return measure_time(task->plan->collector, task->subjects, task->count, &timing, error);
}

static bool take_peak_memory(const task_t *task, GError **error)
{
    collector_progress(task->plan->collector, "reading the peak of memory: %s",
                       task->subjects->name);
    g_auto(launch_t) launch = launch_of(task->plan->collector, task->subjects, 0, NULL);
    double bytes = NAN;
    if (!peak_memory_measure(task->plan->collector, &launch.process, &bytes, error))
        return false;
    json_object_set_new(plan_entry(task->plan, task->subjects->name), "peak_bytes",
                        json_measure(bytes));
    return true;
}

static bool take_counts(const task_t *task, GError **error)
{
    return measure_counts(task->plan->collector, task->subjects, task->count, &task->step->counting,
                          error);
}

static bool take_profile(const task_t *task, GError **error)
{
    return measure_profile(task->plan->collector, task->subjects, task->count, task->step->samples,
                           error);
}

static bool take_model(const task_t *task, GError **error)
{
    return measure_model(task->plan->collector, task->subjects, task->count, error);
}

/* The tools that watch memory each leave one file, named after the subject. */
static bool watch_one(size_t index, void *context, GError **error)
{
    const task_t *const task = context;
    collector_t *const collector = task->plan->collector;
    const subject_t *const subject = &task->subjects[index];
    g_auto(launch_t) launch = launch_of(collector, subject, subject->work.simulated, NULL);
    const memory_job_t job = {.name = subject->name, .process = launch.process};
    const bool is_heap = task->step->kind == STEP_HEAP;
    collector_progress(collector, "running %s under %s", subject->name,
                       is_heap ? "massif" : "memcheck");
    g_auto(process_result_t) result = {0};
    const bool is_done = (is_heap ? massif_run : memcheck_run)(collector, &job, &result, error);
    subject_note_run(collector, subject, is_heap ? "massif" : "memcheck", &result);
    return is_done;
}

static bool take_watch(const task_t *task, GError **error)
{
    return subjects_run(task->subjects, task->count, watch_one, (void *)task, error);
}

static bool take_call(const task_t *task, GError **error)
{
    plan_t *const plan = task->plan;
    plan->to_come = plan->steps->len - plan->taken - 1;
    const bool is_done = task->step->call(plan, task->step->context, error);
    plan->to_come = 0;
    return is_done;
}

typedef enum {
    ALWAYS_TOGETHER, /* it deals with each subject's failure itself */
    APART_IF_OPTIONAL,
    ALWAYS_APART,
} grouping_t;

static const struct {
    const char *name;
    bool (*take)(const task_t *task, GError **error);
    grouping_t grouping; /* whether `take` gets all the subjects, or one at a time */
} kinds[] = {
    [STEP_BUILD] = {"build", take_build, ALWAYS_TOGETHER},
    [STEP_PLAIN] = {"plain", take_plain, ALWAYS_APART},
    [STEP_TIME] = {"time", take_time, ALWAYS_TOGETHER},
    [STEP_PEAK_MEMORY] = {"memory", take_peak_memory, ALWAYS_APART},
    [STEP_COUNT] = {"counts", take_counts, APART_IF_OPTIONAL},
    [STEP_PROFILE] = {"functions", take_profile, APART_IF_OPTIONAL},
    [STEP_MODEL] = {"why", take_model, ALWAYS_TOGETHER},
    [STEP_MEMCHECK] = {"errors", take_watch, APART_IF_OPTIONAL},
    [STEP_HEAP] = {"heap", take_watch, APART_IF_OPTIONAL},
    [STEP_CALL] = {"call", take_call, ALWAYS_TOGETHER},
    [STEP_PAUSE] = {"pause", NULL, ALWAYS_TOGETHER},
};

static const char *step_name(const step_t *step)
{
    return step->name ? step->name : kinds[step->kind].name;
}

/* Of one run, as timed or else as run plainly; NAN before either. */
static double known_seconds(const json_t *entry, const char *reading)
{
    const json_t *const rounds = json_object_get(json_object_get(entry, "timed"), "rounds");
    g_autoptr(GArray) values = json_numbers(json_object_get(rounds, reading));
    if (values->len > 0)
        return stats_median((const double *)(void *)values->data, values->len).value;
    return json_get_number(json_object_get(json_object_get(entry, "runs"), "plain"), reading);
}

/* Counters cost no time, so a count that is too slow to simulate still tries them. */
static bool take_counters_alone(const task_t *task)
{
    step_t step = *task->step;
    if (step.kind != STEP_COUNT || step.counting.is_simulated)
        return false;
    step.counting.is_hardware = true;
    const json_t *const entry = plan_entry(task->plan, task->subjects->name);
    return take_counts(&(task_t){task->plan, &step, task->subjects, 1}, NULL) &&
           json_object_get(entry, "perf");
}

static bool take_within_limit(const task_t *task, GError **error)
{
    const step_t *const step = task->step;
    const json_t *const entry = plan_entry(task->plan, task->subjects->name);
    const double cpu_s = known_seconds(entry, "user_s");
    if (step->slowdown * cpu_s > step->limit_s)
        return take_counters_alone(task) ||
               fail_unavailable(error,
                                "that takes about %g times a run's CPU time, which is past the "
                                "limit of %g s; %s",
                                step->slowdown, step->limit_s, step->remedy);
    /* Under a tool its threads take turns, so they add to the time that it waits. */
    subject_t subject = *task->subjects;
    subject.timeout_s =
        limit_slack * fmax(step->limit_s, known_seconds(entry, "elapsed_s") + cpu_s);
    const double start_s = region_now_s();
    g_autoptr(GError) cause = NULL;
    if (kinds[step->kind].take(&(task_t){task->plan, step, &subject, 1}, &cause))
        return true;
    if (error_is(cause, PLAB_ERROR_MACHINE) && region_now_s() - start_s > subject.timeout_s)
        return fail_machine(error, "it was stopped after %.3g s; %s", subject.timeout_s,
                            step->remedy);
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

static bool take_task(const task_t *task, GError **error)
{
    const step_t *const step = task->step;
    g_autoptr(GError) cause = NULL;
    return (step->limit_s > 0.0 ? take_within_limit : kinds[step->kind].take)(task, &cause) ||
           excuse(task, cause, error);
}

static bool take_step(plan_t *plan, const step_t *step, GError **error)
{
    g_autoptr(GArray) left = g_array_new(false, false, sizeof(subject_t));
    for (guint i = 0; i < step->subjects->len; i++) {
        const subject_t *const subject = &g_array_index(step->subjects, subject_t, i);
        if (plan_is_out(plan, subject->name))
            continue;
        g_array_append_vals(left, subject, 1);
        if (step->kind == STEP_CALL || subject->kind == SUBJECT_COMMAND || subject->build)
            continue;
        if (!process_require(subject->argv[0], error))
            return false;
        collector_record_program(plan->collector, subject->argv[0]);
    }
    const subject_t *const subjects = (const subject_t *)(void *)left->data;
    const grouping_t grouping = kinds[step->kind].grouping;
    const bool is_apart = grouping == ALWAYS_APART || step->limit_s > 0.0 ||
                          (grouping == APART_IF_OPTIONAL && step->is_optional);
    if (!is_apart)
        return (left->len == 0 && step->kind != STEP_CALL) ||
               take_task(&(task_t){plan, step, subjects, left->len}, error);
    for (guint i = 0; i < left->len; i++) {
        if (!take_task(&(task_t){plan, step, &subjects[i], 1}, error))
            return false;
    }
    return true;
}

bool measure_plan(plan_t *plan, GError **error)
{
    while (!plan->error && plan_is_paused(plan)) {
        const step_t *const step = plan->steps->pdata[plan->taken];
        if (step->kind != STEP_PAUSE && !take_step(plan, step, error)) {
            if (step->name && !step->is_optional)
                g_prefix_error(error, "%s: ", step->name);
            return false;
        }
        plan->taken++;
        if (step->kind == STEP_PAUSE)
            break;
    }
    if (plan->error)
        g_propagate_error(error, g_error_copy(plan->error));
    return !plan->error;
}

bool plan_is_paused(const plan_t *plan)
{
    return plan->taken < plan->steps->len;
}

void plan_abandon(plan_t *plan, const char *reason)
{
    for (; plan_is_paused(plan); plan->taken++) {
        const step_t *const step = plan->steps->pdata[plan->taken];
        for (guint i = 0; i < step->subjects->len; i++)
            plan_fail(plan, g_array_index(step->subjects, subject_t, i).name, step_name(step),
                      reason);
    }
}
