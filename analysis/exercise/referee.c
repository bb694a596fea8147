/* Draws each run of a racer, and judges it: its results against the baseline's, outside its
 * process. */
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "analysis/core/files.h"
#include "analysis/exercise/race.h"

enum {
    TAGGED_LIMIT = 32,
    TAGGED_BYTES = 400,
    QUOTED_BYTES = 60,
    LOG_BYTES = 4000,
    KEPT_REFERENCES = 200,
    ASAN_PATIENCE = 6, /* in timeouts of a plain run */
};

/* An entry that is this many times slower than the baseline does fewer steps, to save time. */
static const double much_slower = 4.0;

/* A lab's own rivals may reorder sums, so they are not held to less. */
static const double rival_tolerance = 1e-9;

#define RESULT_TAG "@result "
#define BETWEEN_WORDS " \t\r,;:=()[]"

static json_t *shortened(const char *text, size_t bytes)
{
    g_autofree char *start = g_strndup(text, bytes);
    return json_text(start);
}

json_t *output_tagged(const char *out, const char *tag)
{
    json_t *const tagged = json_object();
    g_autofree char *text = g_strdup(out);
    g_autofree char *start = g_strdup_printf("@%s ", tag);
    for (lines_t lines = {.rest = text}; lines_next(&lines);) {
        if (!g_str_has_prefix(lines.line, start))
            continue;
        g_auto(GStrv) parts = g_strsplit(lines.line + strlen(start), " ", 2);
        if (parts[0] && strlen(parts[0]) < QUOTED_BYTES &&
            (json_object_size(tagged) < TAGGED_LIMIT || json_object_get(tagged, parts[0])))
            json_object_set_new(tagged, parts[0],
                                shortened(parts[1] ? parts[1] : "", TAGGED_BYTES));
    }
    return tagged;
}

/* The words of one output's results. If the baseline tags its results, no other line is one. */
typedef struct {
    lines_t lines;
    bool is_tagged;
    char *rest;       /* of the line */
    size_t word;      /* of the last one that was given, from 0 */
    const char *name; /* these three of a tagged line: "@result NAME COUNT EACH VALUE..." */
    double count;
    double each; /* how many elements a value stands for */
} words_t;

static char *next_word(words_t *words)
{
    words->word++;
    return strtok_r(NULL, words->is_tagged ? " " : BETWEEN_WORDS, &words->rest);
}

/* False at the end of the output. */
static bool next_line(words_t *words)
{
    while (lines_next(&words->lines)) {
        char *const line = words->lines.line;
        const bool is_result = words->is_tagged ? g_str_has_prefix(line, RESULT_TAG)
                                                : line[strspn(line, " \t\r")] &&
                                                      !g_str_has_prefix(line, "@time ") &&
                                                      !g_str_has_prefix(line, "@note ");
        if (!is_result)
            continue;
        words->rest = line + (words->is_tagged ? strlen(RESULT_TAG) : 0);
        if (words->is_tagged) {
            words->name = next_word(words);
            const char *const count = next_word(words);
            const char *const each = next_word(words);
            words->count = count ? number_decimal(count) : NAN;
            words->each = each ? number_decimal(each) : NAN;
        }
        words->word = (size_t)-1;
        return true;
    }
    return false;
}

/* What the last word stands for. The caller owns it. */
static char *element_of(const words_t *words)
{
    const double first = (double)words->word * words->each;
    if (!words->is_tagged)
        return g_strdup_printf("word %zu of line %zu", words->word + 1, words->lines.number);
    if (words->count == 1 || !(first < words->count))
        return g_strdup(words->name);
    if (words->each == 1)
        return g_strdup_printf("%s[%.0f]", words->name, first);
    return g_strdup_printf("a digest of %s[%.0f to %.0f]", words->name, first,
                           fmin(first + words->each, words->count) - 1);
}

static bool is_whole_number(const char *word)
{
    return !word[strspn(word, "+-0123456789")];
}

/* Relative above 1. Whole numbers get no tolerance, or checksums could differ in their last digits.
 */
static double error_between(const char *expected, const char *got)
{
    double wanted;
    double value;
    if (g_strcmp0(expected, got) == 0)
        return 0.0;
    if (!expected || !got || (is_whole_number(expected) && is_whole_number(got)) ||
        !number_parse(expected, &wanted) || !number_parse(got, &value))
        return NAN;
    return fabs(value - wanted) / fmax(fabs(wanted), 1.0);
}

static bool line_agrees(words_t *expected, words_t *got, double tolerance, json_t *said,
                        double *max_error)
{
    for (;;) {
        const char *const wanted = next_word(expected);
        const char *const value = next_word(got);
        if (!wanted && !value)
            return true;
        const double error = error_between(wanted, value);
        *max_error = error <= *max_error ? *max_error : error;
        if (error <= tolerance)
            continue;
        g_autofree char *element = element_of(expected);
        json_object_update_new(
            said, json_pack("{s:o, s:o, s:o}", "element", json_text(element), "expected",
                            shortened(wanted ? wanted : "nothing", QUOTED_BYTES), "got",
                            shortened(value ? value : "nothing", QUOTED_BYTES)));
        return false;
    }
}

bool output_agrees(const char *expected, const char *got, double tolerance, json_t *said)
{
    const bool is_tagged = strstr(expected, "\n" RESULT_TAG) != NULL;
    g_autofree char *expected_copy = g_strdup(expected);
    g_autofree char *got_copy = g_strdup(got);
    words_t wanted = {.lines.rest = expected_copy, .is_tagged = is_tagged};
    words_t given = {.lines.rest = got_copy, .is_tagged = is_tagged};
    double max_error = 0.0;
    bool agrees = true;
    while (agrees && next_line(&wanted)) {
        agrees = next_line(&given);
        if (!agrees)
            json_object_set_new(said, "missing", json_true());
        agrees = agrees && line_agrees(&wanted, &given, tolerance, said, &max_error);
    }
    if (agrees && next_line(&given)) {
        agrees = false;
        json_object_set_new(said, "wrong", json_string("prints more than the baseline does"));
    }
    if (!agrees && !is_tagged)
        json_object_set_new(said, "is_untagged", json_true());
    /* A driver that checks for itself has its own. */
    const double own = number_decimal(json_get_text(said, "max_error"));
    json_object_set_new(said, "max_error",
                        json_string(number_exact(own > max_error ? own : max_error).text));
    return agrees;
}

json_t *stop_of(race_stage_t stage, const char *where, const process_result_t *result)
{
    /* A compiler's and ASan's first words matter most. */
    return json_pack("{s:s, s:s, s:b, s:s*, s:i, s:o}", "stage", race_stage_names[stage], "case",
                     where, "timed_out", result->timed_out, "signal",
                     result->signal ? g_strsignal(result->signal) : NULL, "exit_status",
                     result->exit_status, "log",
                     shortened(result->err ? result->err : "", LOG_BYTES));
}

void racer_stop(const racer_t *racer, size_t variant, json_t *stop)
{
    g_autofree char *key = g_strdup_printf("%zu", variant);
    g_autoptr(GMutexLocker) lock G_GNUC_UNUSED = g_mutex_locker_new(&racer->heat->field->lock);
    g_autoptr(json_t) one = json_pack("{s:o}", key, stop);
    json_object_update_missing(json_member(racer->record, "stops"), one);
}

bool racer_is_stopped(const racer_t *racer, size_t variant)
{
    g_autofree char *key = g_strdup_printf("%zu", variant);
    return json_object_get(json_object_get(racer->record, "stops"), key) != NULL;
}

/* Nine digits each, so that every run has its stack in the same place. */
static unsigned seed_of(const runs_t *runs)
{
    g_autoptr(GRand) source = g_rand_new_with_seed_array(
        (const guint32[]){runs->racer->heat->field->secret, runs->turn,
                          g_str_hash(runs->where.name), (guint32)runs->where.variant},
        4);
    return (unsigned)g_rand_int_range(source, 100000000, 1000000000);
}

GStrv runs_words(const runs_t *runs, const char *file)
{
    const lineup_t *const heat = runs->racer->heat;
    const char *const variant = heat->exercise->variants[runs->where.variant];
    g_autofree char *home = home_path(".");
    g_autofree char *steps = g_strdup_printf("%zu", runs->steps);
    g_autofree char *seed_text = g_strdup_printf("%u", seed_of(runs));
    const number_text_t tolerance = number_exact(
        runs->racer->role == ROLE_RIVAL ? fmax(heat->tolerance, rival_tolerance) : heat->tolerance);
    const char *const values[][2] = {
        {"{variant}", variant},          {"{size}", runs->where.size},
        {"{seed}", seed_text},           {"{steps}", steps},
        {"{tolerance}", tolerance.text}, {"{file}", file},
        {"{pack}", runs->where.pack},    {"{plab}", home},
    };
    /* It is split first, so that a value stays within its word. Loading has checked that it splits.
     */
    GStrv words = NULL;
    g_shell_parse_argv(runs->command, NULL, &words, NULL);
    for (char **word = words; *word; word++) {
        g_autofree char *given = givens_expand(heat->givens, *word);
        GString *const text = g_string_new(given);
        for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
            g_string_replace(text, values[i][0], values[i][1] ? values[i][1] : "", 0);
        g_free(*word);
        *word = runs->room && word == words && strchr(text->str, '/')
                    ? g_canonicalize_filename(text->str, runs->room->folder)
                    : g_strdup(text->str);
        g_string_free(text, true);
    }
    return words;
}

char *room_key(const racer_t *racer, case_t where, bool is_sanitised)
{
    GString *const key = g_string_new(is_sanitised ? "asan" : "plain");
    EACH (const char, build, racer->heat->exercise->builds)
        g_string_append_printf(key, " %zu %s", strstr(build, "{variant}") ? where.variant : 0,
                               strstr(build, "{size}") ? where.size : "");
    return g_string_free(key, false);
}

room_t *room_of(const racer_t *racer, case_t where, bool is_sanitised)
{
    g_autofree char *key = room_key(racer, where, is_sanitised);
    return g_hash_table_lookup(racer->rooms, key);
}

bool runs_start(const runs_t *runs, const char *input, process_result_t *result, GError **error)
{
    const field_t *const field = runs->racer->heat->field;
    g_auto(GStrv) argv = runs_words(runs, NULL);
    const process_t process = {
        .argv = (const char *const *)argv,
        /* On every core, and with more threads than some machines have, so that a race can show. */
        .env = ARGS("OMP_NUM_THREADS=4", "OMP_WAIT_POLICY=passive", "DEBUGINFOD_URLS="),
        .cwd = runs->room->folder,
        .input = input,
        .timeout_s = (runs->room->is_sanitised ? ASAN_PATIENCE : 1) *
                     config_number(field->config, "race", "timeout_s"),
        .may_fail = true,
        .wrapper = &runs->room->wrapper,
    };
    return collector_run(field->collector, &process, result, error);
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
    g_auto(GStrv) words = runs_words(&same, NULL);
    g_autofree char *key = g_strjoinv("\n", words);
    g_autoptr(GMutexLocker) lock G_GNUC_UNUSED = g_mutex_locker_new(&heat->lock);
    if (g_hash_table_contains(heat->references, key))
        return g_strdup(g_hash_table_lookup(heat->references, key));
    /* While it is admitted the baseline is run twice, to learn whether its output repeats. */
    const bool is_at_hand = runs->racer == heat->baseline && runs->stage == STAGE_TIMING;
    g_auto(process_result_t) result = {0};
    if (!is_at_hand && !runs_start(&same, NULL, &result, error))
        return NULL;
    if (result.exit_status != 0) {
        set_machine_error(error,
                          "the starting code failed in `%s`, so nothing can be checked: %.600s",
                          runs->command, result.timed_out ? "it timed out" : result.err);
        return NULL;
    }
    if (g_hash_table_size(heat->references) == KEPT_REFERENCES)
        g_hash_table_remove_all(heat->references);
    g_hash_table_insert(heat->references, g_strdup(key), g_strdup(is_at_hand ? own : result.out));
    return g_strdup(is_at_hand ? own : result.out);
}

/* The lab's own checker reads the output in the baseline's room, which the entry cannot touch. */
static bool ask_checker(const runs_t *runs, const char *out, json_t *said, GError **error)
{
    const lineup_t *const heat = runs->racer->heat;
    runs_t checker = baselines_run(runs);
    checker.command = heat->exercise->check;
    g_autofree char *path = NULL;
    const int file = g_file_open_tmp("plab-output-XXXXXX", &path, error);
    if (file < 0)
        return false;
    g_autoptr(GString) results = g_string_new(NULL);
    g_autofree char *text = g_strdup(out);
    for (lines_t lines = {.rest = text}; lines_next(&lines);) {
        if (*lines.line && !g_str_has_prefix(lines.line, "@time "))
            g_string_append_printf(results, "%s\n", lines.line);
    }
    g_auto(process_result_t) result = {0};
    const bool has_run = file_write(path, results->str, results->len, error) &&
                         runs_start(&checker, path, &result, error);
    close(file);
    unlink(path);
    if (has_run && result.exit_status != 0) {
        g_autofree char *words = g_strdup_printf("%.200s%.200s", result.out, result.err);
        g_autofree char *wrong =
            g_strdup_printf("fails the lab's check%s%s", *g_strstrip(words) ? ": " : "", words);
        json_object_set_new(said, "wrong", json_text(wrong));
    }
    return has_run;
}

double output_own_s(const char *out)
{
    g_autoptr(json_t) times = output_tagged(out, "time");
    return number_decimal(json_get_text(times, "own"));
}

json_t *runs_judge(const runs_t *runs, const char *out, GError **error)
{
    const lineup_t *const heat = runs->racer->heat;
    const bool is_run = runs->command == heat->exercise->run;
    g_autoptr(json_t) said = output_tagged(out, "note");
    bool agrees = true;
    if (json_object_get(said, "wrong") || json_object_get(said, "element")) {
        agrees = false;
    } else if (is_run && heat->exercise->check) {
        if (!ask_checker(runs, out, said, error))
            return NULL;
        agrees = !json_object_get(said, "wrong");
    } else {
        g_autofree char *expected = reference_for(runs, out, error);
        if (!expected)
            return NULL;
        const bool is_rival = runs->racer->role == ROLE_RIVAL;
        agrees = output_agrees(expected, out, fmax(heat->tolerance, is_rival ? rival_tolerance : 0),
                               said);
    }
    if (agrees && is_run && heat->has_clock && !(output_own_s(out) > 0.0)) {
        agrees = false;
        json_object_set_new(said, "missing", json_true());
    }
    json_object_set_new(said, "is_right", json_boolean(agrees));
    return g_steal_pointer(&said);
}

static GStrv draw_run(referee_t *referee, size_t units)
{
    runs_t *const runs = (runs_t *)referee;
    runs->turn++;
    runs->steps = units;
    return runs_words(runs, NULL);
}

/* Its lines "@time NAME SECONDS" become the readings NAME_s. */
static json_t *readings_of(const char *out)
{
    /* The engine chooses steps, and ends its rounds, by these two. */
    const double own_s = fmax(output_own_s(out), 0.0);
    json_t *const region = json_pack("{s:f, s:f}", "elapsed_s", own_s, "cpu_s", own_s);
    g_autoptr(json_t) times = output_tagged(out, "time");
    const char *name;
    json_t *seconds;
    json_object_foreach (times, name, seconds) {
        g_autofree char *reading = g_strconcat(name, "_s", NULL);
        json_object_set_new(region, reading,
                            json_measure(number_decimal(json_string_value(seconds))));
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
    json_t *const said = runs_judge(runs, out, error);
    if (!said)
        return NULL;
    if (json_is_true(json_object_get(said, "is_right"))) {
        json_decref(said);
        return readings_of(out);
    }
    json_t *const stop = stop_of(runs->stage, runs->where.name, &(process_result_t){0});
    json_object_set_new(stop, "said", said);
    racer_stop(runs->racer, runs->where.variant, stop);
    set_machine_error(error, "its output was wrong");
    return NULL;
}

subject_t racer_subject(racer_t *racer, case_t where, race_stage_t stage, size_t steps)
{
    const field_t *const field = racer->heat->field;
    runs_t *const runs = ARENA_NEW(field->arena, runs_t, 1);
    *runs = (runs_t){{draw_run, judge_run},
                     racer,
                     racer->command ? racer->command : racer->heat->exercise->run,
                     where,
                     stage,
                     racer->command ? NULL : room_of(racer, where, false),
                     .turn = stage * RACE_TURNS_A_STAGE,
                     .steps = steps};
    return (subject_t){
        .name = arena_format(field->arena, "e%zu-%s", racer->index, where.name),
        .kind = SUBJECT_MARKED,
        .argv = arena_keep(field->arena, runs_words(runs, NULL), (GDestroyNotify)g_strfreev),
        .cwd = runs->room ? runs->room->folder : NULL,
        .wrapper = runs->room ? &runs->room->wrapper : NULL,
        .referee = &runs->referee,
        .timeout_s = config_number(field->config, "race", "timeout_s"),
        .work = {.flag = strstr(runs->command, "{steps}") ? "{steps}" : NULL,
                 .whole = where.whole,
                 .timed = steps,
                 .counted = steps,
                 .simulated = MAX(steps / RACE_CHECKED_PART, 1)},
    };
}

bool runs_choose_steps(const runs_t *runs, const char *out, size_t *steps, GError **error)
{
    if (runs->racer->heat->exercise->check || !runs->racer->heat->has_clock)
        return true;
    g_autofree char *usual = reference_for(runs, out, error);
    const double slowdown = usual ? output_own_s(out) / output_own_s(usual) : NAN;
    if (slowdown > much_slower)
        *steps = (size_t)fmax((double)*steps / slowdown, 1.0);
    return usual != NULL;
}
