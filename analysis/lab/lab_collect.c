/* The plan for a lab's own programs. It builds and runs them in copies of the lab's folder. */
#include "analysis/lab/handout.h"
#include "analysis/lab/lab_run.h"

static const double tight_enough = 0.01;

#define COUNTED                                                                                    \
    (COUNT_BIT(COUNT_INSTRUCTIONS) | COUNTS_OF_L1 | COUNT_BIT(COUNT_LL_MISSES) |                   \
     COUNT_BIT(COUNT_BRANCH_MISSES))

typedef struct {
    placeholders_t values; /* its variant and its size are NULL if the program has none */
    const char *subject;
    size_t group;
    const char *folder;
} run_t;

/* A program's variants by its sizes; or those by its thread counts. */
typedef struct {
    plan_t *plan;
    const givens_t *givens;
    const lab_program_t *program;
    const char *name; /* of its steps, for their errors */
    bool is_threaded;
    GArray *runs; /* of run_t */
} batch_t;

static bool wants(const batch_t *batch, const char *measure)
{
    return texts_contain(batch->program->measures, measure) &&
           batch->is_threaded == g_str_equal(measure, "threads");
}

/* NULL for NULL. */
static char *fill(const batch_t *batch, const char *text, const run_t *run)
{
    return arena_take(batch->plan->arena, givens_fill(batch->givens, text, &run->values));
}

/* `first`, which may be NULL, and the words of a command, in each of which a value stays. */
static const char *const *words_of(const batch_t *batch, const char *const *first,
                                   const char *command, const run_t *run, GError **error)
{
    g_auto(GStrv) own = command_line_split(command, error);
    GPtrArray *const words = arena_pointers(batch->plan->arena);
    EACH (const char, word, first)
        g_ptr_array_add(words, fill(batch, word, run));
    EACH (const char, word, own)
        g_ptr_array_add(words, fill(batch, word, run));
    return own ? texts_ended(words) : NULL;
}

/* Without repeats, as two givens may come out alike; one NULL if there are none. */
static GPtrArray *values_of(const batch_t *batch, GStrv texts)
{
    GPtrArray *const values = arena_pointers(batch->plan->arena);
    EACH (const char, text, texts) {
        char *const value = fill(batch, text, &(run_t){0});
        if (!texts_contain(values, value))
            g_ptr_array_add(values, value);
    }
    if (values->len == 0)
        g_ptr_array_add(values, NULL);
    return values;
}

static void add_run(const batch_t *batch, placeholders_t values, size_t group, json_t *notes)
{
    const char *const subject =
        plan_format(batch->plan, "%s-%s%u", batch->program->name,
                    batch->is_threaded ? "threads-" : "", batch->runs->len + 1);
    APPEND(batch->runs, run_t, values, subject, .group = group);
    const double size = number_decimal(values.size ? values.size : "");
    json_push(notes, batch->is_threaded ? "thread_runs" : "runs",
              json_pack("{s:s, s:s, s:o, s:o}", "subject", subject, "variant",
                        values.variant ? values.variant : "", "size", json_measure(size), "value",
                        json_measure(batch->is_threaded ? number_decimal(values.threads) : size)));
}

/* What is compared is in one group: the variants of a size, or the thread counts of a run. */
static void add_runs(const batch_t *batch, json_t *notes)
{
    const GPtrArray *const sizes = values_of(batch, batch->program->sizes);
    const char *const *const threads =
        batch->is_threaded ? (const char *const *)batch->program->threads : ARGS("1");
    EACH (const char, variant, values_of(batch, batch->program->variants)) {
        EACH (const char, size, sizes) {
            const size_t group = size_index + (batch->is_threaded ? variant_index * sizes->len : 0);
            EACH (const char, count, threads)
                add_run(batch, (placeholders_t){variant, size, .threads = count}, group, notes);
        }
    }
}

/* `folders` holds one for each distinct build command, which has been planned. */
static bool plan_builds(const batch_t *batch, GHashTable *folders, GError **error)
{
    plan_t *const plan = batch->plan;
    const char *const build = batch->program->build;
    g_autofree char *headers = lab_headers();
    step_t *const step = plan_step(plan, (step_t){STEP_BUILD, .name = batch->name});
    EACH (run_t, run, batch->runs) {
        char *const key = fill(batch, build ? build : "", run);
        run->folder = g_hash_table_lookup(folders, key);
        if (run->folder)
            continue;
        run->folder = collector_scratch_path(plan->collector, "lab-%u", g_hash_table_size(folders));
        g_hash_table_insert(folders, key, (void *)run->folder);
        const char *const *const words =
            build ? words_of(batch, ARGS("env", headers), build, run, error) : NULL;
        if ((build && !words) || !folder_make(run->folder, error) ||
            !lab_copy_files(batch->givens->lab, FILES_TO_MEASURE, run->folder, error))
            return false;
        step_add(step, (subject_t){.name = run->subject, .build = words, .cwd = run->folder});
    }
    return true;
}

static bool add_subject(step_t *step, const batch_t *batch, const run_t *run, GError **error)
{
    const lab_program_t *const program = batch->program;
    plan_t *const plan = batch->plan;
    const char *const *const env = *program->threads ? ARGS("OMP_NUM_THREADS={threads}") : NULL;
    const char *const *const words = words_of(batch, env, program->run, run, error);
    const command_setting_t setting = {fill(batch, program->input, run),
                                       fill(batch, program->prepare, run), run->folder};
    command_line_t *const command =
        words ? command_line_from_words(plan->arena, words, setting, error) : NULL;
    if (!command)
        return false;
    subject_t subject = plan_command(run->subject, command);
    subject.group = run->group;
    subject.has_region = program->has_region;
    subject.sampled_s = config_number(plan->config, "lab_programs", "seconds") / batch->runs->len;
    step_add(step, subject);
    return true;
}

/* After the builds, as only then are there programs to find. */
static bool plan_measures(plan_t *plan, void *context, GError **error)
{
    const batch_t *const batch = context;
    step_t all = {.subjects = arena_array(plan->arena, sizeof(subject_t))};
    EACH (const run_t, run, batch->runs) {
        if (!add_subject(&all, batch, run, error))
            return fail_at(error, "%s, after its build: ", batch->name);
    }
    const timing_t timing = {
        .rounds = config_size(plan->config, "lab_programs", "rounds"),
        .limit_s = config_number(plan->config, "lab_programs", "seconds"),
        .with_clock = wants(batch, "count"),
        .with_printed = wants(batch, "output"),
        .warm_ups = 1,
        .tight = wants(batch, "threads") || wants(batch, "compare") ? tight_enough : 0,
    };
    if (timing.with_clock || timing.with_printed || timing.tight > 0 || wants(batch, "time") ||
        wants(batch, "scale"))
        plan_step_for(plan, (step_t){STEP_TIME, .name = batch->name, .timing = timing}, &all);
    /* Only callgrind tells functions apart, so beside counters it has to run as well. */
    const counting_t counting = {
        .wanted = wants(batch, "count") ? COUNTED | COUNT_BIT(COUNT_CYCLES) |
                                              COUNT_BIT(COUNT_BRANCHES) | COUNT_BIT(COUNT_FLOPS)
                                        : COUNTED,
        .is_simulated = !wants(batch, "count"),
        .is_cross_checked = wants(batch, "functions"),
        .is_required = true};
    if (wants(batch, "count") || wants(batch, "functions"))
        plan_step_for(plan, (step_t){STEP_COUNT, .name = batch->name, .counting = counting}, &all);
    const size_t samples = config_size(plan->config, "lab_programs", "samples");
    if (wants(batch, "profile"))
        plan_step_for(plan, (step_t){STEP_PROFILE, .name = batch->name, .samples = samples}, &all);
    if (wants(batch, "limits"))
        plan_step_for(plan, (step_t){STEP_MODEL, .name = batch->name}, &all);
    return true;
}

static void plan_batch(batch_t wanted, json_t *notes, GHashTable *folders)
{
    plan_t *const plan = wanted.plan;
    batch_t *const batch = arena_take(plan->arena, g_memdup2(&wanted, sizeof wanted));
    batch->name = plan_format(plan, "[program %s]", batch->program->name);
    batch->runs = arena_array(plan->arena, sizeof(run_t));
    add_runs(batch, notes);
    if (plan->error)
        return;
    if (plan_builds(batch, folders, &plan->error))
        plan_call(plan, plan_measures, batch);
    g_prefix_error(&plan->error, "%s: ", batch->name);
}

void lab_programs_plan(plan_t *plan)
{
    const givens_t *const givens = ((const lab_request_t *)plan->request)->givens;
    GHashTable *const folders = arena_table(plan->arena);
    EACH (const lab_program_t, program, givens->lab->programs) {
        json_t *const notes = json_pack("{s:s, s:{}}", "name", program->name, "measures");
        json_push(plan->notes, "programs", notes);
        EACH (const char, measure, program->measures)
            json_set_flag(json_at(notes, "measures"), measure, true);
        const bool has_threads = *program->threads;
        if (g_strv_length(program->measures) > (has_threads ? 1U : 0U))
            plan_batch((batch_t){plan, givens, program, .is_threaded = false}, notes, folders);
        if (has_threads)
            plan_batch((batch_t){plan, givens, program, .is_threaded = true}, notes, folders);
    }
}
