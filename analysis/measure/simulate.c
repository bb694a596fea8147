#include "analysis/measure/simulate.h"

#include "analysis/core/parallel.h"
#include "analysis/measure/launch.h"
#include "analysis/measure/tools/sampler.h"
#include "analysis/measure/tools/valgrind.h"

#define NEEDS_OPCODES                                                                              \
    (COUNT_BIT(COUNT_BRANCHES) | COUNT_BIT(COUNT_UNCOND_BRANCHES) |                                \
     COUNT_BIT(COUNT_FP_INSTRUCTIONS) | COUNT_BIT(COUNT_FLOPS) | COUNT_BIT(COUNT_VECTOR_FLOPS))
#define NEEDS_CACHE                                                                                \
    (COUNT_BIT(COUNT_MEM_OPS) | COUNTS_OF_L1 | COUNTS_OF_L2 | COUNT_BIT(COUNT_LL_MISSES) |         \
     COUNT_BIT(COUNT_LL_WRITE_BACKS))

/* With opcodes, a `rep` counts once in these, as it does in hardware. */
#define GAINS_FROM_OPCODES (COUNT_BIT(COUNT_INSTRUCTIONS) | COUNT_BIT(COUNT_MEM_OPS))

typedef struct {
    const subject_t *subject;
    launch_t launch;
    char *key;
    const recording_t *sampled; /* or NULL */
    json_t *output;
    GError *failure;
} run_t;

typedef struct {
    collector_t *collector;
    callgrind_job_t models;
    const counting_t *counting;
    GArray *runs; /* of run_t */
} batch_t;

static void run_clear(void *data)
{
    run_t *const run = data;
    launch_clear(&run->launch);
    g_free(run->key);
    json_decref(run->output);
    g_clear_error(&run->failure);
}

const char *const *counted_region_options(const subject_t *subject)
{
    static const char *const region[] = {"--region", NULL};
    return subject->kind == SUBJECT_COMPANION ? region : NULL;
}

static callgrind_job_t models_for(const config_t *config, const counting_t *counting)
{
    const count_set_t wanted = counting->wanted;
    return (callgrind_job_t){
        .opcodes = wanted & NEEDS_OPCODES ||
                   (wanted & GAINS_FROM_OPCODES && process_require("objdump", NULL)),
        .cache = wanted & NEEDS_CACHE,
        .write_backs = wanted & COUNT_BIT(COUNT_LL_WRITE_BACKS),
        .branch = wanted & (COUNT_BIT(COUNT_BRANCH_MISSES) | COUNT_BIT(COUNT_PREDICTIONS)),
        .d1 = counting->d1,
        /* The model has two levels, so its last one plays L2 where that is wanted. */
        .ll = counting->ll.bytes ? counting->ll
                                 : cache_geometry(config, wanted & COUNTS_OF_L2 ? "l2" : "ll"),
    };
}

static json_t *terms_of(const callgrind_job_t *models)
{
    g_autofree char *cache =
        g_strdup_printf("%zu %zu %zu %zu %d", models->d1.bytes, models->d1.ways, models->ll.bytes,
                        models->ll.ways, models->write_backs);
    return json_pack("{s:o*, s:o*, s:s*}", "opcodes", models->opcodes ? json_true() : NULL,
                     "branch", models->branch ? json_true() : NULL, "cache",
                     models->cache ? cache : NULL);
}

/* An earlier run serves if it had at least the same models. */
static bool recall(collector_t *collector, const run_t *run, json_t *terms)
{
    const json_t *const earlier = subject_remembered(collector, run->key);
    if (!earlier)
        return false;
    const char *name;
    json_t *term;
    json_object_foreach (terms, name, term) {
        if (!json_equal(term, json_object_get(earlier, name)))
            return false;
    }
    return subject_recall(
        collector, run->subject, "callgrind", run->key,
        ARGS(".callgrind", json_object_get(earlier, "opcodes") ? ".objdump" : NULL));
}

static bool run_one(size_t index, void *context, GError **error)
{
    const batch_t *const batch = context;
    run_t *const run = &g_array_index(batch->runs, run_t, index);
    collector_progress(batch->collector, "counting under callgrind: %s (%zu of %u)",
                       run->subject->name, index + 1, batch->runs->len);
    callgrind_job_t job = batch->models;
    job.name = run->subject->name;
    job.process = run->launch.process;
    job.sampled = run->sampled;
    const bool is_whole = run->subject->kind == SUBJECT_COMMAND && !run->subject->has_region;
    job.scope = is_whole || batch->counting->is_whole ? CALLGRIND_WHOLE : CALLGRIND_REGION;
    g_auto(process_result_t) result = {0};
    const bool is_counted = callgrind_run(batch->collector, &job, &result, &run->failure);
    subject_note_run(batch->collector, run->subject, "callgrind", &result);
    if (is_counted)
        run->output = launch_output(run->subject, result.out, &run->failure);
    if (run->output ||
        (batch->counting->drops_failures && !error_is(run->failure, PLAB_ERROR_INTERRUPTED)))
        return true;
    g_propagate_error(error, g_steal_pointer(&run->failure));
    return false;
}

static bool run_all(batch_t *batch, GError **error)
{
    bool has_command = false;
    for (guint i = 0; i < batch->runs->len; i++)
        has_command |= g_array_index(batch->runs, run_t, i).subject->kind == SUBJECT_COMMAND;
    if (!has_command)
        return parallel_run(batch->runs->len, run_one, batch, error);
    for (guint i = 0; i < batch->runs->len; i++) {
        if (!run_one(i, batch, error))
            return false;
    }
    return true;
}

/* valgrind starts it in a third of the time, and its loops are the same code: see companions.mk. */
static void prefer_static_twin(run_t *run)
{
    char **const program = (char **)run->launch.argv->pdata;
    g_autofree char *twin = g_strconcat(*program, "-static", NULL);
    if (run->subject->kind == SUBJECT_COMPANION && g_file_test(twin, G_FILE_TEST_IS_EXECUTABLE)) {
        g_free(*program);
        *program = g_steal_pointer(&twin);
    }
}

bool simulate(collector_t *collector, const subject_t *subjects, size_t count,
              const counting_t *counting, GError **error)
{
    g_autoptr(arena_t) arena = arena_new();
    g_autoptr(GArray) runs = g_array_new(false, false, sizeof(run_t));
    g_array_set_clear_func(runs, run_clear);
    batch_t batch = {collector, models_for(collector_config(collector), counting), counting, runs};
    g_autoptr(json_t) terms = terms_of(&batch.models);
    if (!collector_require(collector, "valgrind", error))
        return false;
    for (const subject_t *subject = subjects; subject < subjects + count; subject++) {
        run_t run = {.subject = subject,
                     .launch = launch_of(collector, subject, subject->work.simulated,
                                         counted_region_options(subject))};
        prefer_static_twin(&run);
        run.key = launch_key(&run.launch);
        run.sampled = sampler_recording(arena, collector, subject->name);
        if (!run.sampled && recall(collector, &run, terms))
            run_clear(&run);
        else
            g_array_append_val(runs, run);
    }
    if (!run_all(&batch, error))
        return false;
    for (guint i = 0; i < runs->len; i++) {
        const run_t *const run = &g_array_index(runs, run_t, i);
        if (run->failure) {
            subject_fail_counts(collector, run->subject, run->failure);
            continue;
        }
        subject_part(collector, run->subject, "callgrind", run->output, run->launch.units);
        subject_remember(collector, run->subject, "callgrind", run->key, terms);
    }
    return true;
}
