/* Builds a racer, checks it on fresh inputs and under ASan, and judges each later run of it. */
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "analysis/core/files.h"
#include "analysis/core/pattern.h"
#include "analysis/exercise/field.h"
#include "analysis/lab/handout.h"
#include "analysis/measure/measure.h"

enum {
    LOG_BYTES = 4000,
    KEPT_REFERENCES = 200,
    TURNS_A_STAGE = 100000,
    /* In timeouts of a plain run. */
    COMPILER_PATIENCE = 12,
    ASAN_PATIENCE = 6,
    /* A check does this part of a timed run's steps. */
    CHECKED_PART = 8,
};

/* An entry that is this many times slower than the baseline does fewer steps, to save time. */
static const double much_slower = 4.0;

/* A lab's own rivals may reorder sums, so they are not held to less. */
static const double rival_tolerance = 1e-9;

static pattern_t compiler_name = {
    .source = "(^|[-/])(cc|c\\+\\+|gcc|g\\+\\+|clang|clang\\+\\+)(-[\\d.]+)?$"};
static pattern_t cxx_suffix = {.source = "\\.(cc|cpp|cxx|C)$"};

/* One racer on its way through the checks of one variant. */
typedef struct {
    racer_t *racer;
    const field_t *field;
    GBytes *source;
    const char *name; /* of the source, in a room */
    size_t variant;
    bool is_sanitised;
    json_t *stop; /* NULL while it has passed */
} admission_t;

static json_t *stop_of(race_stage_t stage, const char *where, const process_result_t *result)
{
    /* A compiler's and ASan's first words matter most. */
    g_autofree char *log = g_strndup(result->err ? result->err : "", LOG_BYTES);
    return json_pack("{s:s, s:s, s:b, s:s*, s:i, s:o}", "stage", race_stage_names[stage], "case",
                     where, "timed_out", result->timed_out, "signal",
                     result->signal ? g_strsignal(result->signal) : NULL, "exit_status",
                     result->exit_status, "log", json_text(log));
}

static json_t *stop_saying(race_stage_t stage, const char *message)
{
    return json_pack("{s:s, s:o}", "stage", race_stage_names[stage], "message", json_text(message));
}

/* Takes over `stop`. A variant keeps its first. */
static void racer_stop(const racer_t *racer, size_t variant, json_t *stop)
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
        (const guint32[]){runs->racer->heat->field->secret, runs->turn}, 2);
    return (unsigned)g_rand_int_range(source, 100000000, 1000000000);
}

/* It is split first, so that a value stays within its word. Loading has checked that it splits. */
static GStrv words_of(const runs_t *runs, const char *file)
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

/* Equal for two cases that one build serves. The caller owns it. */
static char *build_key(const racer_t *racer, case_t where, bool is_sanitised)
{
    GString *const key = g_string_new(is_sanitised ? "asan" : "plain");
    EACH (const char, build, racer->heat->exercise->builds)
        g_string_append_printf(key, " %zu %s", strstr(build, "{variant}") ? where.variant : 0,
                               strstr(build, "{size}") ? where.size : "");
    return g_string_free(key, false);
}

static room_t *room_of(const racer_t *racer, case_t where, bool is_sanitised)
{
    g_autofree char *key = build_key(racer, where, is_sanitised);
    return g_hash_table_lookup(racer->rooms, key);
}

static bool run_once(const runs_t *runs, const char *input, process_result_t *result,
                     GError **error)
{
    const field_t *const field = runs->racer->heat->field;
    g_auto(GStrv) argv = words_of(runs, NULL);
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
    g_auto(GStrv) words = words_of(&same, NULL);
    g_autofree char *key = g_strjoinv("\n", words);
    g_autoptr(GMutexLocker) lock G_GNUC_UNUSED = g_mutex_locker_new(&heat->lock);
    if (g_hash_table_contains(heat->references, key))
        return g_strdup(g_hash_table_lookup(heat->references, key));
    /* While it is admitted the baseline is run twice, to learn whether its output repeats. */
    const bool is_at_hand = runs->racer == heat->baseline && runs->stage == STAGE_TIMING;
    g_auto(process_result_t) result = {0};
    if (!is_at_hand && !run_once(&same, NULL, &result, error))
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
                         run_once(&checker, path, &result, error);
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

static double own_seconds(const char *out)
{
    g_autoptr(json_t) times = output_tagged(out, "time");
    return number_decimal(json_get_text(times, "own"));
}

/* What is known of a run that ended well, with `is_right`. NULL if the lab or the machine failed.
 */
static json_t *judge_output(const runs_t *runs, const char *out, GError **error)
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
    if (agrees && is_run && heat->has_clock && !(own_seconds(out) > 0.0)) {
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
    return words_of(runs, NULL);
}

/* Its lines "@time NAME SECONDS" become the readings NAME_s. */
static json_t *readings_of(const char *out)
{
    /* The engine chooses steps, and ends its rounds, by these two. */
    const double own_s = fmax(own_seconds(out), 0.0);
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
    json_t *const said = judge_output(runs, out, error);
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
                     .turn = stage * TURNS_A_STAGE,
                     .steps = steps};
    return (subject_t){
        .name = arena_format(field->arena, "e%zu-%s", racer->index, where.name),
        .kind = SUBJECT_MARKED,
        .argv = arena_keep(field->arena, words_of(runs, NULL), (GDestroyNotify)g_strfreev),
        .cwd = runs->room ? runs->room->folder : NULL,
        .wrapper = runs->room ? &runs->room->wrapper : NULL,
        .referee = &runs->referee,
        .timeout_s = config_number(field->config, "race", "timeout_s"),
        .work = {.flag = strstr(runs->command, "{steps}") ? "{steps}" : NULL,
                 .whole = where.whole,
                 .timed = steps,
                 .counted = steps,
                 .simulated = MAX(steps / CHECKED_PART, 1)},
    };
}

const char *racer_compiler(const racer_t *racer)
{
    const field_t *const field = racer->heat->field;
    EACH (const char, build, racer->heat->exercise->builds) {
        const char *const first = arena_take(field->arena, g_strndup(build, strcspn(build, " \t")));
        if (pattern_matches(&compiler_name, first))
            return racer->cc                  ? racer->cc
                   : g_str_equal(first, "cc") ? config_text(field->config, "race", "cc")
                                              : first;
    }
    return NULL;
}

/* Its flags follow the files, since they may name libraries. */
static void add_compiler_words(GPtrArray *argv, const admission_t *admission, bool with_remarks)
{
    const racer_t *const racer = admission->racer;
    g_auto(GStrv) flags = NULL;
    g_shell_parse_argv(racer->flags ? racer->flags : "", NULL, &flags, NULL);
    /* DWARF 4, because valgrind 3.19 gives up on clang's DWARF 5. */
    args_add(argv, ARGS("-gdwarf-4"));
    args_add(argv, (const char *const *)flags);
    if (pattern_matches(&cxx_suffix, admission->name))
        args_add(argv, ARGS("-Wl,--as-needed", "-lstdc++"));
    if (admission->is_sanitised)
        args_add(argv, ARGS("-fsanitize=address"));
    /* `cc` may be either compiler, so its name does not tell. */
    g_autofree char *version = with_remarks ? process_version(argv->pdata[0]) : NULL;
    if (version && strstr(version, "clang"))
        args_add(argv, ARGS("-Rpass=loop-vectorize", "-Rpass-missed=loop-vectorize",
                            "-Rpass-analysis=loop-vectorize", "-fno-caret-diagnostics"));
    else if (version)
        args_add(argv, ARGS("-fopt-info-vec-optimized-missed"));
}

static bool run_build(const admission_t *admission, const runs_t *build, bool with_remarks,
                      process_result_t *result, GError **error)
{
    const field_t *const field = admission->field;
    g_auto(GStrv) words = words_of(build, admission->name);
    const bool is_compiler = pattern_matches(&compiler_name, *words);
    const bool is_replaced = is_compiler && (admission->racer->cc || g_str_equal(*words, "cc"));
    g_autoptr(GPtrArray) argv = g_ptr_array_new_with_free_func(g_free);
    args_add(argv, ARGS(is_replaced ? racer_compiler(admission->racer) : *words));
    args_add(argv, (const char *const *)words + 1);
    if (is_compiler && !collector_require(field->collector, argv->pdata[0], error))
        return false;
    if (is_compiler)
        add_compiler_words(argv, admission, with_remarks);
    g_ptr_array_add(argv, NULL);
    g_autofree char *kit = home_path("race");
    g_autofree char *headers = g_strdup_printf("CPATH=%s:%s/perceptron", kit, kit);
    const process_t process = {
        .argv = (const char *const *)argv->pdata,
        .env = ARGS(headers),
        .cwd = build->room->folder,
        .timeout_s = COMPILER_PATIENCE * config_number(field->config, "race", "timeout_s"),
        .may_fail = true,
        .wrapper = &build->room->wrapper,
    };
    process_result_clear(result);
    return collector_run(field->collector, &process, result, error);
}

static bool save(const admission_t *admission, const char *ending, const char *bytes, size_t size,
                 GError **error)
{
    g_autofree char *name = g_strdup_printf("e%zu%s", admission->racer->index, ending);
    g_autofree char *text = g_utf8_make_valid(size ? bytes : "", (gssize)size);
    return collector_save_text(admission->field->collector, name, text, error);
}

/* Those at the top of a folder, where the room has no file of that name. */
static bool copy_headers(const char *folder, const room_t *room, GError **error)
{
    static pattern_t header = {.source = "^\\w.*\\.(h|hh|hpp)$"};
    g_auto(folder_walk_t) walk = folder_walk(folder);
    while (folder_next(&walk)) {
        walk.skips = true;
        g_autofree char *copy = g_build_filename(room->folder, walk.name, NULL);
        if (walk.is_file && walk.bytes <= RACE_SOURCE_LIMIT &&
            pattern_matches(&header, walk.name) && !folder_has(room->folder, walk.name) &&
            !folder_copy(walk.path, copy, error))
            return false;
    }
    return true;
}

/* What a student is handed, with the racer's source in place of the file to edit. */
static bool furnish(const admission_t *admission, const room_t *room, GError **error)
{
    const race_request_t *const request = admission->field->request;
    const race_file_t *const file = &admission->racer->file;
    g_autofree char *beside = g_path_get_dirname(file->path);
    size_t size = 0;
    const void *const bytes = g_bytes_get_data(admission->source, &size);
    return folder_make(room->folder, error) &&
           lab_copy_files(request->lab, FILES_FOR_STUDENTS, room->folder, error) &&
           copy_headers(request->lab->folder, room, error) &&
           (file->student || admission->racer->role != ROLE_ENTRY ||
            copy_headers(beside, room, error)) &&
           folder_put(room->folder, file->exercise->edit, bytes, size, error) &&
           folder_put(room->folder, admission->name, bytes, size, error);
}

static bool build_in(const admission_t *admission, room_t *room, case_t where, GError **error)
{
    racer_t *const racer = admission->racer;
    const bool with_remarks = racer->role == ROLE_ENTRY && g_hash_table_size(racer->rooms) == 1;
    g_autoptr(GString) remarks = g_string_new(NULL);
    EACH (const char, command, racer->heat->exercise->builds) {
        const runs_t build = {.racer = racer, .command = command, .where = where, .room = room};
        g_auto(process_result_t) result = {0};
        if (!run_build(admission, &build, with_remarks, &result, error))
            return false;
        g_string_append(remarks, result.err);
        /* Again, for errors with no remarks among them. */
        if (with_remarks && result.exit_status > 0 &&
            !run_build(admission, &build, false, &result, error))
            return false;
        if (result.exit_status != 0) {
            room->stop = json_keep(admission->field->arena, stop_of(STAGE_BUILDING, "", &result));
            return true;
        }
    }
    return !with_remarks || save(admission, ".remarks", remarks->str, remarks->len, error);
}

/* The program that the exercise's `run` starts in this room; NULL if it cannot be read. */
static GBytes *program_in(racer_t *racer, const room_t *room, case_t where)
{
    const runs_t run = {
        .racer = racer, .command = racer->heat->exercise->run, .where = where, .room = room};
    g_auto(GStrv) words = words_of(&run, NULL);
    return g_str_has_prefix(*words, room->folder) ? file_read(*words, RAW_FILE_LIMIT, NULL) : NULL;
}

static size_t occurrences(GBytes *program, const char *const *needles)
{
    size_t size = 0;
    const char *const bytes = program ? g_bytes_get_data(program, &size) : NULL;
    size_t count = 0;
    for (; *needles && bytes; needles++) {
        for (const char *at = bytes;
             (at = memmem(at, size - (size_t)(at - bytes), *needles, strlen(*needles))); at++)
            count++;
    }
    return count;
}

/* What the entry's program has more of than the baseline's. */
static void inspect(const admission_t *admission, room_t *room, case_t where)
{
    static const char *const thread_starters[] = {"pthread_create",  "thrd_create",
                                                  "GOMP_parallel",   "__kmpc_fork_call",
                                                  "_M_start_thread", NULL};
    /* The rotations that start each of valgrind's requests, on x86-64 and on aarch64. */
    static const char *const requests[] = {"\x48\xc1\xc7\x03\x48\xc1\xc7\x0d\x48\xc1\xc7\x3d",
                                           "\x8c\x0d\xcc\x93\x8c\x35\xcc\x93\x8c\xcd\xcc\x93",
                                           NULL};
    racer_t *const racer = admission->racer;
    racer_t *const baseline = racer->heat->baseline;
    g_autoptr(GBytes) own = program_in(racer, room, where);
    g_autoptr(GBytes) usual = program_in(baseline, room_of(baseline, where, false), where);
    if (occurrences(own, thread_starters) > occurrences(usual, thread_starters))
        json_object_set_new(racer->record, "cores", json_integer(g_get_num_processors()));
    if (racer->heat->exercise->score != SCORE_SPEEDUP && !racer->cc && !racer->flags &&
        occurrences(own, requests) > occurrences(usual, requests))
        room->stop = json_keep(
            admission->field->arena,
            stop_saying(STAGE_BUILDING, "it sends requests to valgrind, which could stop the "
                                        "counting; remove its region marks and valgrind's macros"));
}

/* Built on first use. Its `stop` says whether that went well. */
static const room_t *room_for(const admission_t *admission, case_t where, GError **error)
{
    racer_t *const racer = admission->racer;
    room_t *room = room_of(racer, where, admission->is_sanitised);
    if (room)
        return room;
    room = sandbox_room(&admission->field->sandbox, admission->field->collector);
    g_hash_table_insert(racer->rooms, build_key(racer, where, admission->is_sanitised), room);
    if (!furnish(admission, room, error) || !room_set_building(room, true, error) ||
        !build_in(admission, room, where, error) || !room_set_building(room, false, error))
        return NULL;
    room->is_sanitised =
        admission->is_sanitised || (racer->flags && strstr(racer->flags, "-fsanitize="));
    if (racer->role == ROLE_ENTRY && !admission->is_sanitised && !room->stop)
        inspect(admission, room, where);
    return room;
}

static void note_pass(json_t *record, const json_t *said)
{
    const double error = number_decimal(json_get_text(said, "max_error"));
    json_object_set_new(record, "max_error",
                        json_measure(fmax(json_get_number(record, "max_error"), error)));
    json_object_set_new(record, "checks",
                        json_real(fmax(json_get_number(record, "checks"), 0) + 1));
    if (json_object_get(said, "passed"))
        json_object_set(record, "passed", json_object_get(said, "passed"));
}

/* An entry does the baseline's steps, so that one reference serves a whole round. */
static bool choose_steps(const runs_t *runs, const char *out, size_t *steps, GError **error)
{
    if (runs->racer->heat->exercise->check || !runs->racer->heat->has_clock)
        return true;
    g_autofree char *usual = reference_for(runs, out, error);
    const double slowdown = usual ? own_seconds(out) / own_seconds(usual) : NAN;
    if (slowdown > much_slower)
        *steps = (size_t)fmax((double)*steps / slowdown, 1.0);
    return usual != NULL;
}

/* `steps` are those of its timed runs, which this may lower; NULL if it is not timed here. */
static bool check_run(admission_t *admission, const char *command, case_t where, size_t *steps,
                      GError **error)
{
    racer_t *const racer = admission->racer;
    const race_stage_t stage = admission->is_sanitised ? STAGE_ASAN : STAGE_CHECKING;
    const runs_t runs = {.racer = racer,
                         .command = command,
                         .where = where,
                         .stage = stage,
                         .room = room_for(admission, where, error),
                         .turn = stage * TURNS_A_STAGE,
                         .steps = steps ? MAX(*steps / CHECKED_PART, 1) : 1};
    if (runs.room && runs.room->stop)
        admission->stop = json_deep_copy(runs.room->stop);
    g_auto(process_result_t) result = {0};
    if (!runs.room || admission->stop || !run_once(&runs, NULL, &result, error))
        return admission->stop != NULL;
    if (racer == racer->heat->baseline && command == racer->heat->exercise->run)
        racer->heat->has_clock = own_seconds(result.out) > 0.0;
    g_autoptr(json_t) said = result.exit_status == 0 ? judge_output(&runs, result.out, error)
                                                     : output_tagged(result.out, "note");
    if (!said)
        return false;
    if (result.exit_status == 0 && json_is_true(json_object_get(said, "is_right"))) {
        note_pass(racer->record, said);
        return !steps || racer->role != ROLE_ENTRY || admission->is_sanitised ||
               choose_steps(&runs, result.out, steps, error);
    }
    const bool names_case = strstr(command, "{size}") || strstr(command, "{pack}");
    admission->stop = stop_of(stage, names_case ? where.name : "", &result);
    json_object_set(admission->stop, "said", said);
    return true;
}

/* The lab's tests, the sizes that are only checked, and then the cases, until one fails. */
static bool check_variant(admission_t *admission, GError **error)
{
    const lineup_t *const heat = admission->racer->heat;
    const lab_exercise_t *const exercise = heat->exercise;
    bool goes_on = true;
    EACH (const char, test, exercise->tests) {
        bool is_wanted = true;
        EACH (const case_t, where, heat->cases) {
            if (where->variant != admission->variant || !is_wanted || !goes_on || admission->stop)
                continue;
            goes_on = check_run(admission, test, *where, NULL, error);
            is_wanted = strstr(test, "{size}") || strstr(test, "{pack}");
        }
    }
    for (char **size = exercise->checks; *size && goes_on && !admission->stop; size++) {
        const char *const text = arena_take(heat->field->arena, givens_expand(heat->givens, *size));
        const case_t where = {text, admission->variant, text, "", 1};
        goes_on = check_run(admission, exercise->run, where, NULL, error);
    }
    EACH (const case_t, where, heat->cases) {
        if (where->variant == admission->variant && goes_on && !admission->stop)
            goes_on = check_run(admission, exercise->run, *where,
                                &admission->racer->steps[where_index], error);
    }
    return goes_on;
}

/* Also after a wrong value or a crash, for the line that caused it. */
static bool check_memory(admission_t *admission, GError **error)
{
    json_t *const record = admission->racer->record;
    admission_t sanitised = *admission;
    sanitised.is_sanitised = true;
    sanitised.stop = NULL;
    const bool has_run = check_variant(&sanitised, error);
    g_autoptr(json_t) stop = sanitised.stop;
    const char *const finding = strstr(json_get_text(stop, "log"), "ERROR: AddressSanitizer: ");
    const json_t *const said = json_object_get(stop, "said");
    const bool is_wrong = json_object_get(said, "element") || json_object_get(said, "wrong");
    if (!admission->stop && (finding || is_wrong))
        admission->stop = json_incref(stop);
    if (finding)
        json_object_set_new(admission->stop, "asan_log", json_text(finding));
    else if (stop && !admission->stop)
        json_object_set_new(
            record, "asan",
            json_string(said ? "the sanitised program did not finish"
                             : "this compiler cannot build it with -fsanitize=address"));
    else if (!admission->stop && !json_object_get(record, "asan"))
        json_object_set_new(record, "asan", json_string("clean"));
    return has_run;
}

static bool admit_variant(admission_t *admission, GError **error)
{
    const racer_t *const racer = admission->racer;
    const lineup_t *const heat = racer->heat;
    if (!check_variant(admission, error))
        return false;
    const bool has_run = !admission->stop || json_object_get(admission->stop, "said");
    if (racer->role == ROLE_ENTRY && !racer_compiler(racer))
        json_object_set_new(racer->record, "asan", json_string("no build line is a compiler's"));
    else if (racer->role == ROLE_ENTRY && has_run &&
             !json_is_true(json_object_get(admission->stop, "timed_out")) &&
             !check_memory(admission, error))
        return false;
    if (admission->stop || !heat->exercise->explain)
        return true;
    const char *const size =
        arena_take(heat->field->arena, givens_expand(heat->givens, heat->exercise->explain));
    const room_t *const room =
        room_for(admission, (case_t){size, admission->variant, size, "", 1}, error);
    admission->stop = room ? json_deep_copy(room->stop) : NULL;
    return room != NULL;
}

/* Its own name if that is safe, so that the compiler's messages have it; else the lab's. */
static const char *name_in_room(const racer_t *racer)
{
    static pattern_t plain = {.source = "^\\w[-.\\w]{0,60}\\.(c|cc|cpp|cxx|C)$"};
    const field_t *const field = racer->heat->field;
    const char *const edit = racer->heat->exercise->edit;
    const char *const own = arena_take(field->arena, g_path_get_basename(racer->file.path));
    bool is_named = false;
    EACH (const char, build, racer->heat->exercise->builds)
        is_named |= strstr(build, "{file}") != NULL;
    const bool is_cxx = pattern_matches(&cxx_suffix, own);
    if (!is_named || (!is_cxx && !g_str_has_suffix(edit, ".c")))
        return edit;
    if (pattern_matches(&plain, own) && !folder_has(field->request->lab->folder, own))
        return own;
    return is_cxx && g_str_has_suffix(edit, ".c") ? arena_format(field->arena, "%spp", edit) : edit;
}

bool racer_calibrate(racer_t *racer, GError **error)
{
    const field_t *const field = racer->heat->field;
    const double run_s = config_number(field->config, "race", "run_s");
    /* They are found on a longer run, less of which is warming up. */
    const size_t longer = racer->command ? CHECKED_PART : 2;
    EACH (const case_t, where, racer->heat->cases) {
        const subject_t subject = racer_subject(racer, *where, STAGE_TIMING, 1);
        size_t *const steps = &racer->steps[where_index];
        if (!subject.work.flag)
            continue;
        if (!racer->command && !racer->heat->has_clock)
            return fail_input(error, "a driver that takes {steps} must time them; put them between "
                                     "plab_begin() and plab_end()");
        if (!measure_units(field->collector, &subject, (double)longer * run_s, steps, error))
            return false;
        *steps = MAX(*steps / longer, 1);
    }
    return true;
}

static bool refuse_baseline(const racer_t *baseline, const json_t *stop, GError **error)
{
    const json_t *const said = json_object_get(stop, "said");
    const char *const name = baseline->heat->exercise->name;
    if (json_object_get(said, "element") || json_object_get(said, "wrong"))
        return fail_input(error,
                          "the starting code of [exercise %s] is not right by the exercise's own "
                          "check (%s%s); with the same seed, the driver must print the same "
                          "results, and no times",
                          name, json_get_text(said, "element"), json_get_text(said, "wrong"));
    return fail_machine(
        error,
        "the starting code of [exercise %s] failed while %s%s. It sees only the "
        "files that lab.ini names, and `visible` under [race], and can write only "
        "to $TMPDIR.\n%s%s%s",
        name, json_get_text(stop, "stage"),
        json_is_true(json_object_get(stop, "timed_out")) ? ", past `timeout_s` under [race]" : "",
        json_get_text(stop, "message"), json_get_text(stop, "signal"), json_get_text(stop, "log"));
}

static GBytes *read_source(const race_file_t *file, GError **error)
{
    if (file->problem)
        set_input_error(error, "%s", file->problem);
    else if (!g_file_test(file->path, G_FILE_TEST_IS_REGULAR))
        set_input_error(error, "there is no file %s", file->name);
    else
        return file_read(file->path, RACE_SOURCE_LIMIT, error);
    return NULL;
}

bool racer_admit(racer_t *racer, GError **error)
{
    const lineup_t *const heat = racer->heat;
    for (guint c = 0; c < heat->cases->len; c++)
        racer->steps[c] = MAX(heat->baseline->steps[c], 1);
    if (racer->command)
        return true;
    g_autoptr(GError) unread = NULL;
    g_autoptr(GBytes) source = read_source(&racer->file, &unread);
    admission_t admission = {racer, heat->field, source,
                             .name = source ? name_in_room(racer) : NULL};
    json_object_set_new(racer->record, "path", json_text(admission.name));
    if (source &&
        !save(&admission, ".c", g_bytes_get_data(source, NULL), g_bytes_get_size(source), error))
        return false;
    for (; admission.variant < MAX(g_strv_length(heat->exercise->variants), 1);
         admission.variant++) {
        admission.stop = source ? NULL : stop_saying(STAGE_READING, unread->message);
        const bool has_run = !source || admit_variant(&admission, error);
        g_autoptr(json_t) stop = admission.stop;
        if (!has_run || (stop && racer == heat->baseline && !refuse_baseline(racer, stop, error)))
            return false;
        if (stop)
            racer_stop(racer, admission.variant, g_steal_pointer(&stop));
    }
    return true;
}
