#include "analysis/measure/plan.h"

#include "analysis/core/builds.h"
#include "analysis/core/files.h"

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
