/* Builds a racer in rooms of its own, and checks it on fresh inputs and under ASan. */
#include <math.h>
#include <string.h>

#include "analysis/core/files.h"
#include "analysis/exercise/race.h"
#include "analysis/lab/handout.h"
#include "analysis/measure/measure.h"
#include "common/text.h"

enum { COMPILER_PATIENCE = 12 }; /* in timeouts of a plain run */

static pattern_t compiler_name = {
    .source = "(^|[-/])(cc|c\\+\\+|gcc|g\\+\\+|clang|clang\\+\\+)(-[\\d.]+)?$"};
static pattern_t cxx_suffix = {.source = "\\.(cc|cpp|cxx|C)$"};
static const char *const thread_starters[] = {
    "pthread_create", "thrd_create", "GOMP_parallel", "__kmpc_fork_call", "_M_start_thread", NULL};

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

static json_t *stop_saying(race_stage_t stage, const char *message)
{
    return json_pack("{s:s, s:o}", "stage", race_stage_names[stage], "message", json_text(message));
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
    g_auto(GStrv) words = runs_words(build, admission->name);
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
    g_auto(GStrv) words = runs_words(&run, NULL);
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

static bool runs_alone(racer_t *baseline, const room_t *room, case_t where)
{
    g_autoptr(GBytes) program = program_in(baseline, room, where);
    /* The launcher of a valgrind that `make setup` fetched is a script, which forks. */
    g_autofree char *valgrind = process_find("valgrind");
    return valgrind && !strstr(valgrind, "/packages/bin/") &&
           occurrences(program, ARGS("\177ELF")) > 0 &&
           occurrences(program, thread_starters) +
                   occurrences(program, ARGS("fork@", "popen@", "system@", "posix_spawn")) ==
               0;
}

/* What the entry's program has more of than the baseline's. */
static void inspect(const admission_t *admission, room_t *room, case_t where)
{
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
    g_hash_table_insert(racer->rooms, room_key(racer, where, admission->is_sanitised), room);
    if (!furnish(admission, room, error) || !room_set_building(room, true, error) ||
        !build_in(admission, room, where, error) || !room_set_building(room, false, error))
        return NULL;
    room->is_sanitised =
        admission->is_sanitised || (racer->flags && strstr(racer->flags, "-fsanitize="));
    if (racer->role == ROLE_BASELINE)
        racer->heat->is_alone = runs_alone(racer, room, where);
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
                         .turn = stage * RACE_TURNS_A_STAGE,
                         .steps = steps ? MAX(*steps / RACE_CHECKED_PART, 1) : 1};
    if (runs.room && runs.room->stop)
        admission->stop = json_deep_copy(runs.room->stop);
    g_auto(process_result_t) result = {0};
    if (!runs.room || admission->stop || !runs_start(&runs, NULL, &result, error))
        return admission->stop != NULL;
    if (racer == racer->heat->baseline && command == racer->heat->exercise->run)
        racer->heat->has_clock = output_own_s(result.out) > 0.0;
    g_autoptr(json_t) said = result.exit_status == 0 ? runs_judge(&runs, result.out, error)
                                                     : output_tagged(result.out, "note");
    if (!said)
        return false;
    if (result.exit_status == 0 && json_is_true(json_object_get(said, "is_right"))) {
        note_pass(racer->record, said);
        return !steps || racer->role != ROLE_ENTRY || admission->is_sanitised ||
               runs_choose_steps(&runs, result.out, steps, error);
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
    const size_t longer = racer->command ? RACE_CHECKED_PART : 2;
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
    for (; admission.variant < heat->exercise->variant_count; admission.variant++) {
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
