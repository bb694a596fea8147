/* The plan for a lab's own programs. It builds and runs them in copies of the lab's folder. */
#include <string.h>

#include "analysis/core/files.h"
#include "analysis/lab/handout.h"
#include "analysis/lab/lab.h"
#include "analysis/lab/lab_study.h"

static const double tight_enough = 0.01;

#define COUNTED                                                                                    \
    (COUNT_BIT(COUNT_INSTRUCTIONS) | COUNTS_OF_L1 | COUNT_BIT(COUNT_LL_MISSES) |                   \
     COUNT_BIT(COUNT_BRANCH_MISSES))

typedef struct {
    const char *variant; /* each is NULL if the program has none */
    const char *size;
    const char *threads;
    size_t group;
    const char *subject;
    const char *folder;
} run_t;

/* A program's variants by its sizes; or those by its thread counts. */
typedef struct {
    const lab_program_t *program;
    const char *name; /* of its steps, for their errors */
    bool is_threaded;
    GArray *runs; /* of run_t */
    json_t *notes;
} batch_t;

static const givens_t *givens_of(const plan_t *plan)
{
    return ((const lab_request_t *)plan->request)->context;
}

static bool wants(const batch_t *batch, const char *measure)
{
    return g_strv_contains((const char *const *)batch->program->measures, measure) &&
           batch->is_threaded == g_str_equal(measure, "threads");
}

/* NULL for NULL. */
static const char *expand(plan_t *plan, const char *text, const run_t *run)
{
    if (!text)
        return NULL;
    g_autofree char *given = givens_expand(givens_of(plan), text);
    GString *const whole = g_string_append(arena_string(plan->arena), given);
    g_string_replace(whole, "{variant}", run->variant ? run->variant : "", 0);
    g_string_replace(whole, "{size}", run->size ? run->size : "", 0);
    g_string_replace(whole, "{threads}", run->threads ? run->threads : "1", 0);
    return whole->str;
}

/* `first`, which may be NULL, and its words. It is split first, so that a value stays in its word.
 */
static const char *const *words_of(plan_t *plan, const char *const *first, const char *command,
                                   const run_t *run, GError **error)
{
    g_auto(GStrv) words = command_line_split(command, error);
    GPtrArray *const filled = arena_pointers(plan->arena);
    for (; first && *first; first++)
        g_ptr_array_add(filled, arena_text(plan->arena, *first));
    for (char **word = words; words && *word; word++)
        g_ptr_array_add(filled, (void *)expand(plan, *word, run));
    g_ptr_array_add(filled, NULL);
    return words ? (const char *const *)filled->pdata : NULL;
}

/* Without repeats, as two givens may come out alike; one NULL if there are none. */
static GPtrArray *values_of(plan_t *plan, char *const *texts)
{
    GPtrArray *const values = arena_pointers(plan->arena);
    for (; texts && *texts; texts++) {
        const char *const value = expand(plan, *texts, &(run_t){0});
        if (!g_ptr_array_find_with_equal_func(values, value, g_str_equal, NULL))
            g_ptr_array_add(values, (void *)value);
    }
    if (values->len == 0)
        g_ptr_array_add(values, NULL);
    return values;
}

static void add_run(plan_t *plan, const batch_t *batch, run_t run)
{
    run.subject = plan_format(plan, "%s-%s%u", batch->program->name,
                              batch->is_threaded ? "threads-" : "", batch->runs->len + 1);
    g_array_append_val(batch->runs, run);
    const double size = number_decimal(run.size ? run.size : "");
    json_array_append_new(
        batch->notes, json_pack("{s:s, s:s, s:o, s:o}", "subject", run.subject, "variant",
                                run.variant ? run.variant : "", "size", json_measure(size), "value",
                                json_measure(run.threads ? number_decimal(run.threads) : size)));
}

/* What is compared is in one group: the variants of a size, or the thread counts of a run. */
static void add_runs(plan_t *plan, const batch_t *batch)
{
    const GPtrArray *const variants = values_of(plan, batch->program->variants);
    const GPtrArray *const sizes = values_of(plan, batch->program->sizes);
    const GPtrArray *const threads =
        values_of(plan, batch->is_threaded ? batch->program->threads : NULL);
    EACH (const char, variant, variants) {
        EACH (const char, size, sizes) {
            const size_t group = size_index + (batch->is_threaded ? variant_index * sizes->len : 0);
            EACH (const char, count, threads)
                add_run(plan, batch, (run_t){variant, size, count, .group = group});
        }
    }
}

/* `folders` holds one for each distinct build command, which has been planned. */
static bool plan_builds(plan_t *plan, const batch_t *batch, GHashTable *folders, GError **error)
{
    const char *const build = batch->program->build;
    g_autofree char *headers = home_path("race");
    const char *const *const with_headers = ARGS("env", plan_format(plan, "CPATH=%s", headers));
    step_t *const step = plan_step(plan, (step_t){STEP_BUILD, .name = batch->name});
    EACH (run_t, run, batch->runs) {
        const char *const key = expand(plan, build ? build : "", run);
        run->folder = g_hash_table_lookup(folders, key);
        if (run->folder)
            continue;
        run->folder = collector_scratch_path(plan->collector, "lab-%u", g_hash_table_size(folders));
        g_hash_table_insert(folders, (void *)key, (void *)run->folder);
        const char *const *const words =
            build ? words_of(plan, with_headers, build, run, error) : NULL;
        if ((build && !words) || !folder_make(run->folder, error) ||
            !lab_copy_files(givens_of(plan)->lab, FILES_TO_MEASURE, run->folder, error))
            return false;
        step_add(step, (subject_t){.name = run->subject, .build = words, .cwd = run->folder});
    }
    return true;
}

static bool add_subject(plan_t *plan, step_t *step, const batch_t *batch, const run_t *run,
                        GError **error)
{
    const lab_program_t *const program = batch->program;
    const char *const threads = expand(plan, "OMP_NUM_THREADS={threads}", run);
    const char *const *const words =
        words_of(plan, *program->threads ? ARGS(threads) : NULL, program->run, run, error);
    const command_setting_t setting = {expand(plan, program->input, run),
                                       expand(plan, program->prepare, run), run->folder};
    command_line_t *const command = words ? command_line_from_words(words, setting, error) : NULL;
    if (!command)
        return false;
    subject_t subject = plan_command(
        run->subject, arena_keep(plan->arena, command, (GDestroyNotify)command_line_free));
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
        if (!add_subject(plan, &all, batch, run, error)) {
            g_prefix_error(error, "%s, after its build: ", batch->name);
            return false;
        }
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

static void plan_batch(plan_t *plan, const lab_program_t *program, bool is_threaded, json_t *notes,
                       GHashTable *folders)
{
    batch_t *const batch = ARENA_NEW(plan->arena, batch_t, 1);
    *batch = (batch_t){program, plan_format(plan, "[program %s]", program->name), is_threaded,
                       arena_array(plan->arena, sizeof(run_t)), json_array()};
    json_object_set_new(notes, is_threaded ? "thread_runs" : "runs", batch->notes);
    add_runs(plan, batch);
    if (plan->error)
        return;
    if (plan_builds(plan, batch, folders, &plan->error))
        plan_call(plan, plan_measures, batch);
    g_prefix_error(&plan->error, "%s: ", batch->name);
}

void lab_programs_plan(plan_t *plan)
{
    g_autoptr(GHashTable) folders = g_hash_table_new(g_str_hash, g_str_equal);
    json_t *const programs = json_array();
    json_object_set_new(plan->notes, "programs", programs);
    EACH (const lab_program_t, program, givens_of(plan)->lab->programs) {
        json_t *const measures = json_object();
        for (char **measure = program->measures; *measure; measure++)
            json_object_set_new(measures, *measure, json_true());
        json_t *const notes = json_pack("{s:s, s:o}", "name", program->name, "measures", measures);
        json_array_append_new(programs, notes);
        const bool has_threads = json_object_get(measures, "threads") != NULL;
        if (json_object_size(measures) > (has_threads ? 1 : 0))
            plan_batch(plan, program, false, notes, folders);
        if (has_threads)
            plan_batch(plan, program, true, notes, folders);
    }
}
