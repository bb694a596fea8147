#include "analysis/lab/lab_collect.h"

#include <string.h>

#include "analysis/core/cpu_load.h"
#include "analysis/core/files.h"
#include "analysis/lab/givens.h"
#include "analysis/lab/handout.h"
#include "analysis/lab/lab_study.h"
#include "analysis/measure/measure.h"

static const double tight_enough = 0.01;

typedef struct {
    collector_t *collector;
    plan_t *plan; /* it keeps the subjects' strings */
    const givens_t *givens;
    const lab_program_t *program;
    GHashTable *built; /* a build command to the folder that it ran in */
} job_t;

typedef struct {
    const char *variant; /* each is NULL if the program has none */
    const char *size;
    const char *threads;
} choice_t;

static bool wants(const job_t *job, const char *measure)
{
    return g_strv_contains((const char *const *)job->program->measures, measure);
}

static const char *expand(const job_t *job, const char *text, choice_t choice)
{
    g_autofree char *given = givens_expand(job->givens, text);
    g_autoptr(GString) whole = g_string_new(given);
    g_string_replace(whole, "{variant}", choice.variant ? choice.variant : "", 0);
    g_string_replace(whole, "{size}", choice.size ? choice.size : "", 0);
    g_string_replace(whole, "{threads}", choice.threads ? choice.threads : "1", 0);
    return plan_format(job->plan, "%s", whole->str);
}

/* It is split first, so that a value stays within its word. Loading has checked that it splits. */
static GStrv words_of(const job_t *job, const char *command, choice_t choice, const char *folder)
{
    GStrv words = NULL;
    g_shell_parse_argv(command, NULL, &words, NULL);
    for (char **word = words; *word; word++) {
        const char *const text = expand(job, *word, choice);
        g_free(*word);
        *word = word == words && strchr(text, '/') ? g_canonicalize_filename(text, folder)
                                                   : g_strdup(text);
    }
    return words;
}

/* In a copy of the lab's folder, one for each distinct command. NULL sets *error. */
static const char *build(const job_t *job, choice_t choice, GError **error)
{
    const char *const command = job->program->build ? expand(job, job->program->build, choice) : "";
    if (g_hash_table_contains(job->built, command))
        return g_hash_table_lookup(job->built, command);
    const char *const folder =
        collector_scratch_path(job->collector, "lab-%u", g_hash_table_size(job->built));
    if (!folder_make(folder, error) ||
        !lab_copy_files(job->givens->lab, FILES_TO_MEASURE, folder, error))
        return NULL;
    if (*command) {
        collector_progress(job->collector, "building: %s", command);
        g_auto(GStrv) argv = words_of(job, job->program->build, choice, folder);
        const process_t process = {.argv = (const char *const *)argv, .cwd = folder};
        if (!collector_run(job->collector, &process, NULL, error))
            return NULL;
    }
    g_hash_table_insert(job->built, (void *)command, (void *)folder);
    return folder;
}

static void subject_clear(void *pointer)
{
    g_strfreev((char **)((subject_t *)pointer)->argv);
    g_strfreev((char **)((subject_t *)pointer)->env);
}

static bool check_file(const char *path, const char *folder, GError **error)
{
    if (!path || !g_str_has_prefix(path, folder) || g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return true;
    return fail_input(error, "there is no file %s after the build; correct build, run or input",
                      path + strlen(folder) + 1);
}

typedef struct {
    GArray *subjects; /* of subject_t */
    json_t *runs;
    bool is_threaded;
} batch_t;

static bool add_run(const job_t *job, const batch_t *batch, choice_t choice, size_t group,
                    GError **error)
{
    const lab_program_t *const program = job->program;
    const char *const folder = build(job, choice, error);
    if (!folder)
        return false;
    g_autofree char *input =
        program->input ? g_canonicalize_filename(expand(job, program->input, choice), folder)
                       : NULL;
    const char *const threads =
        plan_format(job->plan, "OMP_NUM_THREADS=%s", choice.threads ? choice.threads : "1");
    const subject_t subject = {
        .name = plan_format(job->plan, "%s-%s%u", program->name,
                            batch->is_threaded ? "threads-" : "", batch->subjects->len + 1),
        .kind = SUBJECT_COMMAND,
        .argv = (const char *const *)words_of(job, program->run, choice, folder),
        .env = *program->threads ? (const char *const *)g_strdupv((char **)ARGS(threads)) : NULL,
        .cwd = folder,
        .input = input ? plan_format(job->plan, "%s", input) : NULL,
        .is_unpinned = true,
        .group = group,
    };
    g_array_append_val(batch->subjects, subject);
    json_array_append_new(
        batch->runs,
        json_pack("{s:s, s:s, s:o, s:o}", "subject", subject.name, "variant",
                  choice.variant ? choice.variant : "", "size",
                  json_measure(number_decimal(choice.size ? choice.size : "")), "threads",
                  json_measure(number_decimal(choice.threads ? choice.threads : ""))));
    return check_file(subject.argv[0], folder, error) && check_file(subject.input, folder, error);
}

/* Without repeats, as two givens may come out alike; one NULL if there are none. */
static GPtrArray *values_of(const job_t *job, char *const *texts)
{
    GPtrArray *const values = g_ptr_array_new();
    for (; texts && *texts; texts++) {
        const char *const value = expand(job, *texts, (choice_t){0});
        if (!g_ptr_array_find_with_equal_func(values, value, g_str_equal, NULL))
            g_ptr_array_add(values, (void *)value);
    }
    if (values->len == 0)
        g_ptr_array_add(values, NULL);
    return values;
}

/* What is compared is in one group: the variants of a size, or the thread counts of a run. */
static bool fill_batch(const job_t *job, const batch_t *batch, GError **error)
{
    g_autoptr(GPtrArray) variants = values_of(job, job->program->variants);
    g_autoptr(GPtrArray) sizes = values_of(job, job->program->sizes);
    g_autoptr(GPtrArray) threads =
        values_of(job, batch->is_threaded ? job->program->threads : NULL);
    for (size_t v = 0; v < variants->len; v++) {
        for (size_t s = 0; s < sizes->len; s++) {
            for (size_t t = 0; t < threads->len; t++) {
                const choice_t choice = {variants->pdata[v], sizes->pdata[s], threads->pdata[t]};
                if (!add_run(job, batch, choice, batch->is_threaded ? v * sizes->len + s : s,
                             error))
                    return false;
            }
        }
    }
    return true;
}

static batch_t batch_new(json_t *notes, bool is_threaded)
{
    const batch_t batch = {g_array_new(false, false, sizeof(subject_t)), json_array(), is_threaded};
    g_array_set_clear_func(batch.subjects, subject_clear);
    json_object_set_new(notes, is_threaded ? "thread_runs" : "runs", batch.runs);
    return batch;
}

static void batch_clear(batch_t *batch)
{
    g_array_unref(batch->subjects);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(batch_t, batch_clear)

static bool time_batch(const job_t *job, const batch_t *batch, GError **error)
{
    const bool needs_verdicts = batch->is_threaded || wants(job, "compare");
    const timing_t timing = {
        .rounds = config_size(job->plan->config, "lab_programs", "rounds"),
        .limit_s = config_number(job->plan->config, "lab_programs", "seconds"),
        .with_clock = !batch->is_threaded && wants(job, "count"),
        .warm_ups = 1,
        .tight = needs_verdicts ? tight_enough : 0,
    };
    return measure_time(job->collector, (const subject_t *)batch->subjects->data,
                        batch->subjects->len, &timing, error);
}

static bool count_batch(const job_t *job, const batch_t *batch, GError **error)
{
    const counting_t counting = {.wanted = COUNT_BIT(COUNT_INSTRUCTIONS) | COUNT_BIT(COUNT_CYCLES) |
                                           COUNTS_OF_L1 | COUNT_BIT(COUNT_BRANCHES) |
                                           COUNT_BIT(COUNT_BRANCH_MISSES),
                                 .is_required = true};
    return measure_counts(job->collector, (const subject_t *)batch->subjects->data,
                          batch->subjects->len, &counting, error);
}

static bool profile_batch(const job_t *job, const batch_t *batch, GError **error)
{
    const config_t *const config = job->plan->config;
    for (guint i = 0; i < batch->subjects->len; i++) {
        subject_t subject = g_array_index(batch->subjects, subject_t, i);
        subject.sampled_s = config_number(config, "lab_programs", "seconds") / batch->subjects->len;
        if (!measure_profile(job->collector, &subject, 1,
                             config_size(config, "lab_programs", "samples"), error))
            return false;
    }
    return true;
}

static bool measure_alone(const job_t *job, json_t *notes, GError **error)
{
    const bool is_timed =
        wants(job, "time") || wants(job, "count") || wants(job, "compare") || wants(job, "scale");
    if (!is_timed && !wants(job, "profile"))
        return true;
    g_auto(batch_t) batch = batch_new(notes, false);
    return fill_batch(job, &batch, error) && (!is_timed || time_batch(job, &batch, error)) &&
           (!wants(job, "count") || count_batch(job, &batch, error)) &&
           (!wants(job, "profile") || profile_batch(job, &batch, error));
}

static bool measure_threads(const job_t *job, json_t *notes, GError **error)
{
    g_auto(batch_t) batch = batch_new(notes, true);
    if (!fill_batch(job, &batch, error))
        return false;
    const cpu_load_t start = cpu_load_read();
    if (!time_batch(job, &batch, error))
        return false;
    json_t *const load = cpu_load_since(start);
    json_object_set_new(notes, "load", load);
    const double free_cores = json_get_number(load, "free_cores");
    const char *const most = job->program->threads[g_strv_length(job->program->threads) - 1];
    if (number_decimal(most) > free_cores)
        collector_notice(job->collector,
                         "%s ran on up to %s threads, with %s core%s free, so those times say "
                         "little about the program; measure again on an idle machine with more",
                         job->program->name, most, number_exact(free_cores).text,
                         free_cores == 1 ? "" : "s");
    return true;
}

bool lab_collect(collector_t *collector, GError **error)
{
    const lab_request_t *const request = collector_request(collector);
    g_autoptr(plan_t) plan = plan_new(collector);
    g_autoptr(GHashTable) built = g_hash_table_new(g_str_hash, g_str_equal);
    job_t job = {collector, plan, request->context, NULL, built};
    json_t *const programs = json_array();
    json_object_set_new(collector_measured(collector, "notes"), "programs", programs);
    LAB_EACH (const lab_program_t, program, job.givens->lab->programs) {
        json_t *const notes = json_pack("{s:s, s:{}}", "name", program->name, "measures");
        json_array_append_new(programs, notes);
        for (char **measure = program->measures; *measure; measure++)
            json_object_set_new(json_object_get(notes, "measures"), *measure, json_true());
        job.program = program;
        if (!measure_alone(&job, notes, error) ||
            (wants(&job, "threads") && !measure_threads(&job, notes, error))) {
            g_prefix_error(error, "[program %s]: ", program->name);
            return false;
        }
    }
    return true;
}
