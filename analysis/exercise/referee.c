/* Draws each run of a racer, and judges it outside its process: against the baseline's results. */
#include "analysis/exercise/field.h"

enum {
    TURNS_A_STAGE = 100000,
    LOG_BYTES = 4000,
    KEPT_REFERENCES = 200,
    ASAN_PATIENCE = 6, /* in timeouts of a plain run */
};

/* An entry that is this many times slower than the baseline does fewer steps, to save time. */
static const double much_slower = 4.0;

/* A lab's own rivals may reorder sums, so they are not held to less. */
static const double rival_tolerance = 1e-9;

static double tolerance_for(const racer_t *racer)
{
    return fmax(racer->heat->tolerance, racer->role == ROLE_RIVAL ? rival_tolerance : 0.0);
}

json_t *runs_stop(const runs_t *runs, const process_result_t *result, json_t *said)
{
    const bool names_case = strstr(runs->command, "{size}") || strstr(runs->command, "{pack}");
    const bool has_case = runs->stage >= STAGE_TIMING || (said && names_case);
    /* A compiler's and ASan's first words matter most. */
    g_autofree char *log = g_strndup(result->err ? result->err : "", LOG_BYTES);
    return json_keep(
        runs->racer->plan->arena,
        json_pack("{s:s, s:s, s:b, s:s*, s:i, s:o, s:O*}", "stage", race_stage_names[runs->stage],
                  "case", has_case ? runs->where.name : "", "timed_out", result->timed_out,
                  "signal", result->signal ? g_strsignal(result->signal) : NULL, "exit_status",
                  result->exit_status, "log", json_text(log), "said", said));
}

bool racer_is_stopped(const racer_t *racer, size_t variant)
{
    return json_at(racer->record, "stops", number_exact((double)variant).text);
}

void racer_stop(const racer_t *racer, size_t variant, json_t *stop)
{
    COLLECTOR_LOCKED(racer->plan->collector);
    if (!racer_is_stopped(racer, variant))
        json_object_set(json_member(racer->record, "stops"), number_exact((double)variant).text,
                        stop);
}

/* Nine digits each, so that every run has its stack in the same place. */
static double seed_of(const runs_t *runs)
{
    const guint32 parts[] = {runs->racer->heat->field->secret,
                             runs->stage * TURNS_A_STAGE + runs->turn, g_str_hash(runs->where.name),
                             (guint32)runs->where.variant};
    g_autoptr(GRand) source = g_rand_new_with_seed_array(parts, G_N_ELEMENTS(parts));
    return g_rand_int_range(source, 100000000, 1000000000);
}

GStrv runs_words(const runs_t *runs)
{
    const racer_t *const racer = runs->racer;
    g_autofree char *seed = g_strdup_printf("%.0f", seed_of(runs));
    g_autofree char *steps = g_strdup_printf("%zu", runs->steps);
    const number_text_t tolerance = number_exact(tolerance_for(racer));
    const placeholders_t values = {.variant = racer->exercise->variants[runs->where.variant],
                                   .size = runs->where.size,
                                   .seed = seed,
                                   .steps = steps,
                                   .tolerance = tolerance.text,
                                   .file = racer->source_name,
                                   .pack = runs->where.pack};
    GStrv words = givens_words(racer->heat->givens, runs->command, &values);
    if (runs->room && strchr(words[0], '/')) {
        g_autofree char *relative = words[0];
        words[0] = g_canonicalize_filename(relative, runs->room->folder);
    }
    return words;
}

bool runs_start(const runs_t *runs, const char *input, process_result_t *result, GError **error)
{
    const plan_t *const plan = runs->racer->plan;
    g_auto(GStrv) argv = runs_words(runs);
    const process_t process = {
        .argv = (const char *const *)argv,
        /* On every core, and with more threads than some machines have, so that a race can show. */
        .env = ARGS("OMP_NUM_THREADS=4", "OMP_WAIT_POLICY=passive", "DEBUGINFOD_URLS="),
        .cwd = runs->room->folder,
        .input = input,
        .timeout_s = (runs->room->is_sanitised ? ASAN_PATIENCE : 1) *
                     config_number(plan->config, "race", "timeout_s"),
        .may_fail = true,
        .wrapper = &runs->room->wrapper,
    };
    return collector_run(plan->collector, &process, result, error);
}

/* The same run by the baseline. */
static runs_t baselines_run(const runs_t *runs)
{
    runs_t same = *runs;
    same.racer = runs->racer->heat->baseline;
    same.room = room_of(same.racer, runs->where, false);
    return same;
}

/* What the baseline prints in this run. `own` is what the racer did. The caller owns it. */
static char *reference_for(const runs_t *runs, const char *own, GError **error)
{
    lineup_t *const heat = runs->racer->heat;
    const runs_t same = baselines_run(runs);
    g_auto(GStrv) words = runs_words(&same);
    g_autofree char *key = g_strjoinv("\n", words);
    g_autoptr(GMutexLocker) lock G_GNUC_UNUSED = g_mutex_locker_new(&heat->lock);
    if (g_hash_table_contains(heat->references, key))
        return g_strdup(g_hash_table_lookup(heat->references, key));
    /* While it is admitted the baseline is run twice, to learn whether its output repeats. */
    const bool is_at_hand = runs->racer == heat->baseline && runs->stage == STAGE_TIMING;
    g_auto(process_result_t) result = {0};
    if (!is_at_hand && !runs_start(&same, NULL, &result, error))
        return NULL;
    if (result.exit_status != 0)
        return null_machine(error,
                            "the starting code failed in `%s`, so nothing can be checked: %.600s",
                            runs->command, result.timed_out ? "it timed out" : result.err);
    if (g_hash_table_size(heat->references) == KEPT_REFERENCES)
        g_hash_table_remove_all(heat->references);
    g_hash_table_insert(heat->references, g_strdup(key), g_strdup(is_at_hand ? own : result.out));
    return g_strdup(is_at_hand ? own : result.out);
}

/* The lab's own checker reads the output in the baseline's room, which the entry cannot touch. */
static bool ask_checker(const runs_t *runs, const char *out, json_t *said, GError **error)
{
    /* Not with ^ and a dot, for which a carriage return would end a line too. */
    static pattern_t empty_or_time = {.source = "(?<![^\n])(@time [^\n]*)?\n"};
    g_autoptr(arena_t) arena = arena_new();
    const char *const results =
        arena_replace(arena, &empty_or_time, arena_format(arena, "%s\n", out), "");
    runs_t checker = baselines_run(runs);
    checker.command = runs->racer->exercise->check;
    g_autofree char *path = NULL;
    const int file = g_file_open_tmp("plab-output-XXXXXX", &path, error);
    if (file < 0)
        return false;
    g_auto(process_result_t) result = {0};
    const bool has_run = file_write(path, results, strlen(results), error) &&
                         runs_start(&checker, path, &result, error);
    close(file);
    unlink(path);
    if (has_run && result.exit_status != 0) {
        const char *const words =
            g_strstrip(arena_format(arena, "%.200s%.200s", result.out, result.err));
        json_set_text(said, "wrong",
                      arena_format(arena, "fails the lab's check%s%s", *words ? ": " : "", words));
    }
    return has_run;
}

json_t *runs_judge(const runs_t *runs, const char *out, GError **error)
{
    const lineup_t *const heat = runs->racer->heat;
    const bool is_run = runs->command == heat->exercise->run;
    g_autoptr(json_t) said = output_tagged(out, "note");
    bool is_right = !output_is_wrong(said);
    if (is_right && is_run && heat->exercise->check) {
        if (!ask_checker(runs, out, said, error))
            return NULL;
        is_right = !output_is_wrong(said);
    } else if (is_right) {
        g_autofree char *expected = reference_for(runs, out, error);
        if (!expected)
            return NULL;
        is_right = output_agrees(expected, out, tolerance_for(runs->racer), said);
    }
    if (is_right && is_run && heat->has_clock && !(output_own_s(out) > 0.0)) {
        is_right = false;
        json_set_flag(said, "missing", true);
    }
    json_set_flag(said, "is_right", is_right);
    return g_steal_pointer(&said);
}

bool runs_choose_steps(const runs_t *runs, const char *out, size_t *steps, GError **error)
{
    if (runs->racer->exercise->check || !runs->racer->heat->has_clock)
        return true;
    g_autofree char *usual = reference_for(runs, out, error);
    const double slowdown = usual ? output_own_s(out) / output_own_s(usual) : NAN;
    if (slowdown > much_slower)
        *steps = (size_t)fmax((double)*steps / slowdown, 1.0);
    return usual != NULL;
}

static GStrv draw_run(referee_t *referee, size_t units)
{
    runs_t *const runs = (runs_t *)referee;
    runs->turn++;
    runs->steps = units;
    return runs_words(runs);
}

/* Its lines "@time NAME SECONDS" become the readings NAME_s. */
static json_t *readings_of(const char *out)
{
    /* The engine chooses steps, and ends its rounds, by these two. */
    const double own_s = fmax(output_own_s(out), 0.0);
    json_t *const region = json_pack("{s:f, s:f}", "elapsed_s", own_s, "cpu_s", own_s);
    g_autoptr(json_t) times = output_tagged(out, "time");
    for (members_t at = {.object = times}; members_next(&at);) {
        g_autofree char *reading = g_strconcat(at.key, "_s", NULL);
        json_set_number(region, reading, number_decimal(json_as_text(at.value)));
    }
    return json_pack("{s:o}", "region", region);
}

static json_t *judge_run(referee_t *referee, const char *out, GError **error)
{
    const runs_t *const runs = (const runs_t *)referee;
    if (runs->racer->command) {
        json_t *const printed = json_parse(out, NULL);
        return printed ? printed : readings_of(out);
    }
    g_autoptr(json_t) said = runs_judge(runs, out, error);
    if (!said)
        return NULL;
    if (json_get_flag(said, "is_right"))
        return readings_of(out);
    racer_stop(runs->racer, runs->where.variant, runs_stop(runs, &(process_result_t){0}, said));
    return null_machine(error, "its output was wrong");
}

subject_t racer_subject(const racer_t *racer, case_t where, race_stage_t stage, size_t steps)
{
    const plan_t *const plan = racer->plan;
    const char *const command = racer->command ? racer->command : racer->exercise->run;
    const room_t *const room = room_of(racer, where, false);
    runs_t *const runs = ARENA_MAKE(plan->arena, runs_t, {draw_run, judge_run}, racer, command,
                                    where, room, stage, .steps = steps);
    return (subject_t){
        .name = arena_format(plan->arena, RACE_SUBJECT, racer->index, where.name),
        .kind = SUBJECT_MARKED,
        .argv = (const char *const *)arena_strv(plan->arena, runs_words(runs)),
        .cwd = room ? room->folder : NULL,
        .wrapper = room ? &room->wrapper : NULL,
        .referee = &runs->referee,
        .timeout_s = config_number(plan->config, "race", "timeout_s"),
        .work = {.flag = strstr(command, "{steps}") ? "{steps}" : NULL,
                 .whole = where.whole,
                 .timed = steps,
                 .counted = steps,
                 .simulated = MAX(steps / RACE_CHECKED_PART, 1)},
    };
}
