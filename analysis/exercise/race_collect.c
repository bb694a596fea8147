#include "analysis/exercise/race_collect.h"

#include "analysis/core/files.h"
#include "analysis/core/parallel.h"
#include "analysis/exercise/race_admit.h"
#include "analysis/measure/measure.h"

enum {
    PACK_SAMPLES = 128,
    /* valgrind runs this part of a timed run's samples, and has this many times its timeout. */
    SIMULATED_PART = 8,
    VALGRIND_PATIENCE = 24,
};

/* About what the tuned kernel does. It is given whole packs, or setting it up would be all its
 * time. */
static const double tuned_updates_per_s = 8e9;

static const char *const levels[] = {"-O0", "-O1", "-O2", "-O3", "-O3 -march=native", NULL};
static const char optimised_names[] = "-O3 -Dfc_activate_optimised=fc_activate "
                                      "-Dfc_calc_grads_optimised=fc_calc_grads "
                                      "-Dfc_fix_weights_optimised=fc_fix_weights";

typedef struct {
    collector_t *collector;
    const config_t *config;
    plan_t *plan; /* owns the strings */
    const workload_t *workloads[WORKLOAD_COUNT];
    GArray *racers; /* of racer_t, the baseline first */
} field_t;

static racer_t *racer_at(const field_t *field, size_t index)
{
    return &g_array_index(field->racers, racer_t, index);
}

static void racer_clear(void *data)
{
    racer_t *const racer = data;
    g_strfreev(racer->flags);
    json_decref(racer->record);
}

static const char *shipped(const field_t *field, const char *name)
{
    g_autofree char *path = home_path(name);
    return plan_format(field->plan, "%s", path);
}

static void add_racer(const field_t *field, const char *name, racer_t racer, const char *flags)
{
    racer.index = field->racers->len;
    racer.program = collector_scratch_path(field->collector, "e%zu", racer.index);
    g_shell_parse_argv(flags, NULL, &racer.flags, NULL);
    racer.record =
        json_pack("{s:o, s:s, s:o, s:o, s:o, s:o}", "name", json_text(name), "role",
                  race_role_names[racer.role], "path", json_text(racer.source), "cc",
                  json_text(racer.cc), "flags", json_text(racer.role == RACE_ENTRY ? flags : "-O3"),
                  "program", json_text(racer.program));
    g_array_append_val(field->racers, racer);
}

/* A name has the compiler and the flags only where they tell entries apart. */
static void add_entries(const field_t *field, const char *file, const race_request_t *request)
{
    const char *const usual_cc = config_text(field->config, "race", "cc");
    const char *const *const compilers = request->compilers ? request->compilers : ARGS(usual_cc);
    const char *const *const usual_flags = file ? ARGS("-O3") : levels;
    const char *const *const flag_sets = request->flags ? request->flags : usual_flags;
    /* A compiler would read "-x.c" as an option, and "@x.c" as a file of options. */
    const char *const source =
        file ? plan_format(field->plan, "%s%s", *file == '-' || *file == '@' ? "./" : "", file)
             : racer_at(field, 0)->source;
    for (const char *const *cc = compilers; *cc; cc++) {
        for (const char *const *flags = flag_sets; *flags; flags++) {
            const bool is_usual_cc = g_str_equal(*cc, usual_cc);
            if (!file && is_usual_cc && g_str_equal(*flags, "-O3"))
                continue;
            g_autoptr(GString) name = g_string_new(file ? file : "textbook");
            if (compilers[1] || (!file && !is_usual_cc))
                g_string_append_printf(name, " %s", *cc);
            if (flag_sets[1] || !file)
                g_string_append_printf(name, " %s", *flags);
            add_racer(field, name->str, (racer_t){.role = RACE_ENTRY, .source = source, .cc = *cc},
                      *flags);
            json_object_set_new(racer_at(field, field->racers->len - 1)->record, "file",
                                json_text(file));
        }
    }
}

static bool line_up(const field_t *field, GError **error)
{
    const race_request_t *const request = collector_request(field->collector);
    const char *const cc = config_text(field->config, "race", "cc");
    const char *const textbook = shipped(field, RACE_TEXTBOOK);
    const char *const optimised = shipped(field, "race/perceptron/fc_optimised.c");
    add_racer(field, "textbook -O3", (racer_t){.role = RACE_BASELINE, .source = textbook, .cc = cc},
              "-O3");
    if (!request->files)
        add_entries(field, NULL, request);
    for (const char *const *file = request->files; file && *file; file++)
        add_entries(field, *file, request);
    if (field->racers->len - 1 > RACE_ENTRY_LIMIT)
        return fail_input(error, "that makes %u entries, and a race holds %d; split it",
                          field->racers->len - 1, RACE_ENTRY_LIMIT);
    add_racer(field, "optimised", (racer_t){.role = RACE_MARK, .source = optimised, .cc = cc},
              optimised_names);
    add_racer(field, "tuned", (racer_t){.role = RACE_MARK}, "");
    return true;
}

static bool admit(size_t index, void *context, GError **error)
{
    const field_t *const field = context;
    racer_t *const racer = racer_at(field, index);
    if (!racer->source) {
        const double updates = config_number(field->config, "race", "run_s") * tuned_updates_per_s;
        for (size_t w = 0; w < WORKLOAD_COUNT; w++) {
            const workload_t *const pack = field->workloads[w];
            const size_t packs =
                1 + (size_t)updates / (pack->inputs * pack->outputs * pack->samples);
            racer->steps[w] = packs * pack->samples;
        }
        return true;
    }
    collector_progress(field->collector, "compiling and checking %s",
                       json_get_text(racer->record, "name"));
    if (!race_admit(field->collector, racer, field->workloads, error))
        return false;
    const json_t *const stop = json_object_get(racer->record, "stop");
    return racer->role != RACE_BASELINE || !stop ||
           fail_machine(error,
                        "the textbook code itself did not pass the stage \"%s\" with %s; check the "
                        "compiler, and `timeout_s` under [race]. %s%s",
                        json_get_text(stop, "stage"), racer->cc, json_get_text(stop, "message"),
                        json_get_text(stop, "log"));
}

/* `mode` is the driver's. */
static subject_t subject_of(const field_t *field, const racer_t *racer, size_t w, const char *mode)
{
    const workload_t *const workload = field->workloads[w];
    subject_t subject = plan_trainer(field->plan, BUILD_O3, workload, ARGS("--kernel=tuned"));
    if (racer->source) {
        const char *const argv[] = {racer->program, mode, workload->pack_path, NULL};
        void *const kept = g_memdup2(argv, sizeof argv);
        g_ptr_array_add(field->plan->kept, kept);
        subject.argv = kept;
    }
    subject.name = plan_format(field->plan, "e%zu-%s", racer->index, workload_names[w]);
    subject.group = w;
    subject.timeout_s = config_number(field->config, "race", "timeout_s");
    subject.work.whole = config_size(field->config, "workloads", workload_names[w]);
    subject.work.timed = subject.work.counted = racer->steps[w];
    subject.work.simulated = MAX(racer->steps[w] / SIMULATED_PART, 1);
    return subject;
}

static bool time_all(const field_t *field, GError **error)
{
    g_autoptr(GArray) subjects = g_array_new(false, false, sizeof(subject_t));
    for (size_t i = 0; i < field->racers->len; i++) {
        for (size_t w = 0; w < WORKLOAD_COUNT && !racer_is_out(racer_at(field, i)); w++) {
            const subject_t subject = subject_of(field, racer_at(field, i), w, "split");
            g_array_append_val(subjects, subject);
        }
    }
    const timing_t timing = {
        .rounds = config_size(field->config, "race", "rounds"),
        .run_s = config_number(field->config, "race", "run_s"),
        .limit_s = config_number(field->config, "race", "limit_s") * subjects->len / WORKLOAD_COUNT,
        .tight = config_number(field->config, "race", "tight_pct") / 100.0,
        .with_clock = true,
        .drops_failures = true,
    };
    return measure_time(field->collector, (const subject_t *)(void *)subjects->data, subjects->len,
                        &timing, error);
}

/* What only explains a time may fail: the time still stands. */
static bool note_problem(const racer_t *racer, const char *key, const GError *cause, GError **error)
{
    if (error_is(cause, PLAB_ERROR_INTERRUPTED)) {
        g_propagate_error(error, g_error_copy(cause));
        return false;
    }
    json_object_set_new(racer->record, key, json_text(cause->message));
    return true;
}

static bool count(const field_t *field, const racer_t *racer, GError **error)
{
    subject_t subjects[WORKLOAD_COUNT];
    for (size_t w = 0; w < WORKLOAD_COUNT; w++) {
        subjects[w] = subject_of(field, racer, w, "whole");
        subjects[w].timeout_s *= VALGRIND_PATIENCE;
    }
    const counting_t counting = {.wanted = COUNT_BIT(COUNT_INSTRUCTIONS) | COUNT_BIT(COUNT_CYCLES) |
                                           COUNTS_OF_L1};
    g_autoptr(GError) cause = NULL;
    return measure_counts(field->collector, subjects, WORKLOAD_COUNT, &counting, &cause) ||
           note_problem(racer, "count_problem", cause, error);
}

/* On the workload whose whole takes it the most timed runs. */
static bool sample(const field_t *field, const racer_t *racer, GError **error)
{
    subject_t longest = subject_of(field, racer, 0, "whole");
    for (size_t w = 1; w < WORKLOAD_COUNT; w++) {
        const subject_t other = subject_of(field, racer, w, "whole");
        if (other.work.whole * longest.work.timed > longest.work.whole * other.work.timed)
            longest = other;
    }
    longest.sampled_s = config_number(field->config, "race", "sampled_s");
    longest.timeout_s += 4.0 * longest.sampled_s;
    json_object_set_new(racer->record, "sampled", json_text(workload_names[longest.group]));
    g_autoptr(GError) cause = NULL;
    return measure_profile(field->collector, &longest, 1, 1, &cause) ||
           note_problem(racer, "sample_problem", cause, error);
}

static bool explain(const field_t *field, GError **error)
{
    size_t left = config_size(field->config, "race", "explained");
    if (left > 0 && !count(field, racer_at(field, 0), error))
        return false;
    for (size_t i = 0; i < field->racers->len && left > 0; i++) {
        const racer_t *const racer = racer_at(field, i);
        if (racer->role != RACE_ENTRY || racer_is_out(racer))
            continue;
        left--;
        if (!count(field, racer, error) || !sample(field, racer, error))
            return false;
    }
    return true;
}

static bool is_anybody_left(const field_t *field)
{
    bool has_entries = false;
    for (size_t i = 0; i < field->racers->len; i++) {
        const racer_t *const racer = racer_at(field, i);
        if (racer->role == RACE_ENTRY && !racer_is_out(racer))
            return true;
        has_entries |= racer->role == RACE_ENTRY;
    }
    return !has_entries;
}

bool race_collect(collector_t *collector, GError **error)
{
    g_autoptr(plan_t) plan = plan_new(collector);
    g_autoptr(GArray) racers = g_array_new(false, false, sizeof(racer_t));
    g_array_set_clear_func(racers, racer_clear);
    field_t field = {
        .collector = collector, .config = plan->config, .plan = plan, .racers = racers};
    if (!line_up(&field, error))
        return false;
    for (size_t w = 0; w < WORKLOAD_COUNT; w++)
        field.workloads[w] = plan_dataset(plan, workload_names[w], PACK_SAMPLES);
    if (plan->error) {
        g_propagate_error(error, g_steal_pointer(&plan->error));
        return false;
    }
    if (!parallel_run(racers->len, admit, &field, error) ||
        (is_anybody_left(&field) && !(time_all(&field, error) && explain(&field, error))))
        return false;

    g_autoptr(json_t) record = json_pack("{s:[]}", "entries");
    for (size_t i = 0; i < racers->len; i++)
        json_array_append(json_object_get(record, "entries"), racer_at(&field, i)->record);
    return collector_save_json(collector, RACE_RECORD, record, error);
}
