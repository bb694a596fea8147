/* Builds a racer in rooms of its own, and checks it on fresh inputs and under ASan. */
#include "analysis/exercise/field.h"
#include "analysis/lab/handout.h"

enum { COMPILER_PATIENCE = 12 }; /* in timeouts of a plain run */

static pattern_t compiler_name = {
    .source = "(^|[-/])(cc|c\\+\\+|gcc|g\\+\\+|clang|clang\\+\\+)(-[\\d.]+)?$"};
static pattern_t cxx_suffix = {.source = "\\.(cc|cpp|cxx|C)$"};
static const char *const thread_starters[] = {
    "pthread_create", "thrd_create", "GOMP_parallel", "__kmpc_fork_call", "_M_start_thread", NULL};

/* ---- Building ---- */

static json_t *stop_saying(const racer_t *racer, race_stage_t stage, const char *message)
{
    return json_keep(racer->plan->arena, json_pack("{s:s, s:o}", "stage", race_stage_names[stage],
                                                   "message", json_text(message)));
}

static bool builds_have(const racer_t *racer, const char *placeholder)
{
    EACH (const char, build, racer->exercise->builds) {
        if (strstr(build, placeholder))
            return true;
    }
    return false;
}

static char *room_key(const racer_t *racer, case_t where, bool is_sanitised)
{
    return arena_format(racer->plan->arena, "%d %zu %s", is_sanitised,
                        builds_have(racer, "{variant}") ? where.variant : 0,
                        builds_have(racer, "{size}") ? where.size : "");
}

room_t *room_of(const racer_t *racer, case_t where, bool is_sanitised)
{
    return g_hash_table_lookup(racer->rooms, room_key(racer, where, is_sanitised));
}

/* What runs in place of the compiler that a build line names. */
static const char *chosen_compiler(const racer_t *racer, const char *named)
{
    if (racer->cc)
        return racer->cc;
    return g_str_equal(named, "cc") ? config_text(racer->plan->config, "race", "cc") : named;
}

const char *racer_compiler(const racer_t *racer)
{
    EACH (const char, build, racer->exercise->builds) {
        const char *const first = arena_prefix(racer->plan->arena, build, strcspn(build, " \t"));
        if (pattern_matches(&compiler_name, first))
            return chosen_compiler(racer, first);
    }
    return NULL;
}

/* `cc` may be either compiler, so its name does not tell. NULL if it does not run. */
static const char *const *remark_options(const char *cc)
{
    static const char *const of_gcc[] = {"-fopt-info-vec-optimized-missed", NULL};
    static const char *const of_clang[] = {"-Rpass=loop-vectorize", "-Rpass-missed=loop-vectorize",
                                           "-Rpass-analysis=loop-vectorize",
                                           "-fno-caret-diagnostics", NULL};
    g_autofree char *version = process_version(cc);
    if (!version)
        return NULL;
    return strstr(version, "clang") ? of_clang : of_gcc;
}

/* For a build line that starts with a compiler. The flags come last, as they may name libraries. */
static const char *const *compiler_command(const runs_t *build, const char *const *words,
                                           bool with_remarks)
{
    const racer_t *const racer = build->racer;
    const char *const cc = racer->compiler ? chosen_compiler(racer, *words) : *words;
    const bool is_cxx = pattern_matches(&cxx_suffix, racer->source_name);
    const bool is_sanitised = build->room == room_of(racer, build->where, true);
    g_auto(GStrv) flags = NULL;
    g_shell_parse_argv(racer->flags ? racer->flags : "", NULL, &flags, NULL);
    /* DWARF 4, because valgrind 3.19 gives up on clang's DWARF 5. */
    return plan_list(
        racer->plan, ARGS(cc), words + 1, ARGS("-gdwarf-4"), (const char *const *)flags,
        is_cxx ? ARGS("-Wl,--as-needed", "-lstdc++") : NULL,
        is_sanitised ? ARGS("-fsanitize=address") : NULL, with_remarks ? remark_options(cc) : NULL);
}

static bool run_build(const runs_t *build, bool with_remarks, process_result_t *result,
                      GError **error)
{
    const plan_t *const plan = build->racer->plan;
    const char *const *const words =
        (const char *const *)arena_strv(plan->arena, runs_words(build));
    const bool is_compiler = pattern_matches(&compiler_name, *words);
    const process_t process = {
        .argv = is_compiler ? compiler_command(build, words, with_remarks) : words,
        .env = ARGS(arena_take(plan->arena, lab_headers())),
        .cwd = build->room->folder,
        .timeout_s = COMPILER_PATIENCE * config_number(plan->config, "race", "timeout_s"),
        .may_fail = true,
        .wrapper = &build->room->wrapper,
    };
    process_result_clear(result);
    return (!is_compiler || collector_require(plan->collector, *process.argv, error)) &&
           collector_run(plan->collector, &process, result, error);
}

static bool save(const racer_t *racer, const char *ending, const char *bytes, size_t size,
                 GError **error)
{
    g_autofree char *name = g_strdup_printf("e%zu%s", racer->index, ending);
    g_autofree char *text = g_utf8_make_valid(size ? bytes : "", (gssize)size);
    return collector_save_text(racer->plan->collector, name, text, error);
}

/* An entry's first build also gives the compiler's remarks. */
static bool build_in(const racer_t *racer, room_t *room, case_t where, GError **error)
{
    const bool with_remarks = racer->role == ROLE_ENTRY && g_hash_table_size(racer->rooms) == 1;
    g_autoptr(GString) remarks = g_string_new(NULL);
    EACH (const char, command, racer->exercise->builds) {
        const runs_t build = {.racer = racer, command, where, room, STAGE_BUILDING};
        g_auto(process_result_t) result = {0};
        if (!run_build(&build, with_remarks, &result, error))
            return false;
        g_string_append(remarks, result.err);
        /* Again, for errors with no remarks among them. */
        if (with_remarks && result.exit_status > 0 && !run_build(&build, false, &result, error))
            return false;
        if (result.exit_status != 0) {
            room->stop = runs_stop(&build, &result, NULL);
            return true;
        }
    }
    return !with_remarks || save(racer, ".remarks", remarks->str, remarks->len, error);
}

/* Those at the top of a folder, where the room has no file of that name. */
static bool copy_headers(const char *folder, const room_t *room, GError **error)
{
    static pattern_t header = {.source = "^\\w.*\\.(h|hh|hpp)$"};
    g_auto(folder_walk_t) walk = folder_walk(folder);
    while (folder_next(&walk)) {
        walk.skips = true;
        if (walk.is_file && walk.bytes <= RACE_SOURCE_LIMIT &&
            pattern_matches(&header, walk.name) && !folder_has(room->folder, walk.name) &&
            !folder_copy(walk.path, arena_path(walk.arena, room->folder, walk.name), error))
            return false;
    }
    return true;
}

/* What a student is handed, with the racer's source in place of the file to edit. */
static bool furnish(const racer_t *racer, const room_t *room, GError **error)
{
    const lab_t *const lab = racer->heat->field->request->lab;
    const bool is_ones_own = racer->role == ROLE_ENTRY && !racer->file.student;
    g_autofree char *beside = g_path_get_dirname(racer->file.path);
    size_t size = 0;
    const void *const bytes = g_bytes_get_data(racer->source, &size);
    return folder_make(room->folder, error) &&
           lab_copy_files(lab, FILES_FOR_STUDENTS, room->folder, error) &&
           copy_headers(lab->folder, room, error) &&
           (!is_ones_own || copy_headers(beside, room, error)) &&
           folder_put(room->folder, racer->exercise->edit, bytes, size, error) &&
           folder_put(room->folder, racer->source_name, bytes, size, error);
}

/* How often these bytes are in the program that `run` starts; 0 if that is not in its room. */
static size_t occurrences(const racer_t *racer, case_t where, const char *const *needles)
{
    const runs_t run = {.racer = racer, racer->exercise->run, where, room_of(racer, where, false)};
    g_auto(GStrv) words = runs_words(&run);
    g_autoptr(GBytes) program =
        g_str_has_prefix(*words, run.room->folder) ? file_read(*words, RAW_FILE_LIMIT, NULL) : NULL;
    size_t size = 0;
    const char *const bytes = program ? g_bytes_get_data(program, &size) : NULL;
    size_t count = 0;
    EACH (const char, needle, needles) {
        for (const char *at = bytes;
             at && (at = memmem(at, size - (size_t)(at - bytes), needle, strlen(needle))); at++)
            count++;
    }
    return count;
}

static bool runs_alone(const racer_t *baseline, case_t where)
{
    /* The launcher of a valgrind that `make setup` fetched is a script, which forks. */
    g_autofree char *valgrind = process_find("valgrind");
    return valgrind && !strstr(valgrind, "/packages/bin/") &&
           occurrences(baseline, where, ARGS("\177ELF")) &&
           !occurrences(baseline, where, thread_starters) &&
           !occurrences(baseline, where, ARGS("fork@", "popen@", "system@", "posix_spawn"));
}

/* What the entry's program has more of than the baseline's. */
static void inspect(const racer_t *entry, room_t *room, case_t where)
{
    /* The rotations that start each of valgrind's requests, on x86-64 and on aarch64. */
    const char *const *const requests = ARGS("\x48\xc1\xc7\x03\x48\xc1\xc7\x0d\x48\xc1\xc7\x3d",
                                             "\x8c\x0d\xcc\x93\x8c\x35\xcc\x93\x8c\xcd\xcc\x93");
    const racer_t *const baseline = entry->heat->baseline;
    if (occurrences(entry, where, thread_starters) > occurrences(baseline, where, thread_starters))
        json_object_set_new(entry->record, "cores", json_integer(g_get_num_processors()));
    if (entry->heat->is_counted && !entry->cc && !entry->flags &&
        occurrences(entry, where, requests) > occurrences(baseline, where, requests))
        room->stop = stop_saying(entry, STAGE_BUILDING,
                                 "it sends requests to valgrind, which could stop the counting; "
                                 "remove its region marks and valgrind's macros");
}

static const room_t *build_room(const racer_t *racer, case_t where, bool is_sanitised,
                                GError **error)
{
    room_t *const room = sandbox_room(&racer->heat->field->sandbox);
    g_hash_table_insert(racer->rooms, room_key(racer, where, is_sanitised), room);
    if (!furnish(racer, room, error) || !room_set_building(room, true, error) ||
        !build_in(racer, room, where, error) || !room_set_building(room, false, error))
        return NULL;
    room->is_sanitised = is_sanitised || (racer->flags && strstr(racer->flags, "-fsanitize="));
    if (racer->role == ROLE_BASELINE)
        racer->heat->is_alone = runs_alone(racer, where);
    if (racer->role == ROLE_ENTRY && !is_sanitised && !room->stop)
        inspect(racer, room, where);
    return room;
}

/* ---- Checking ---- */

/* A variant on its way through the checks. One that it does not pass sets `stop` or *error. */
typedef struct {
    const racer_t *racer;
    size_t variant;
    race_stage_t stage; /* STAGE_CHECKING or STAGE_ASAN */
    GError **error;
    json_t *stop;
} trial_t;

/* A room is built on first use. */
static const room_t *passes_build(trial_t *trial, case_t where)
{
    const bool is_sanitised = trial->stage == STAGE_ASAN;
    const room_t *room = room_of(trial->racer, where, is_sanitised);
    if (!room && !(room = build_room(trial->racer, where, is_sanitised, trial->error)))
        return NULL;
    trial->stop = room->stop;
    return room->stop ? NULL : room;
}

static void note_pass(json_t *record, const json_t *said)
{
    const double error = number_decimal(json_get_text(said, "max_error"));
    json_set_number(record, "max_error", fmax(json_get_number(record, "max_error"), error));
    json_set_number(record, "checks", fmax(json_get_number(record, "checks"), 0) + 1);
    if (json_at(said, "passed"))
        json_object_set(record, "passed", json_at(said, "passed"));
}

/* `steps` are those of its timed runs, which this may lower; NULL if it is not timed here. */
static bool passes_run(trial_t *trial, const char *command, case_t where, size_t *steps)
{
    const racer_t *const racer = trial->racer;
    const runs_t runs = {.racer = racer,
                         command,
                         where,
                         passes_build(trial, where),
                         trial->stage,
                         .steps = steps ? MAX(*steps / RACE_CHECKED_PART, 1) : 1};
    g_auto(process_result_t) result = {0};
    if (!runs.room || !runs_start(&runs, NULL, &result, trial->error))
        return false;
    if (racer->role == ROLE_BASELINE && command == racer->exercise->run)
        racer->heat->has_clock = output_own_s(result.out) > 0.0;
    g_autoptr(json_t) said = result.exit_status == 0 ? runs_judge(&runs, result.out, trial->error)
                                                     : output_tagged(result.out, "note");
    if (!said)
        return false;
    if (result.exit_status != 0 || !json_get_flag(said, "is_right")) {
        trial->stop = runs_stop(&runs, &result, said);
        return false;
    }
    note_pass(racer->record, said);
    return !steps || racer->role != ROLE_ENTRY || trial->stage == STAGE_ASAN ||
           runs_choose_steps(&runs, result.out, steps, trial->error);
}

/* The variant at a size that is not scored. */
static case_t at_size(const trial_t *trial, const char *size)
{
    const racer_t *const racer = trial->racer;
    const char *const drawn =
        arena_take(racer->plan->arena, givens_expand(racer->heat->givens, size));
    return (case_t){drawn, trial->variant, drawn, "", 1};
}

/* The lab's tests, the sizes that are only checked, and then the cases. */
static bool passes_checks(trial_t *trial)
{
    const racer_t *const racer = trial->racer;
    const lab_exercise_t *const exercise = racer->exercise;
    EACH (const char, test, exercise->tests) {
        EACH (const case_t, where, racer->heat->cases) {
            if (where->variant != trial->variant)
                continue;
            if (!passes_run(trial, test, *where, NULL))
                return false;
            if (!strstr(test, "{size}") && !strstr(test, "{pack}"))
                break;
        }
    }
    EACH (const char, size, exercise->checks) {
        if (!passes_run(trial, exercise->run, at_size(trial, size), NULL))
            return false;
    }
    EACH (const case_t, where, racer->heat->cases) {
        if (where->variant == trial->variant &&
            !passes_run(trial, exercise->run, *where, &racer->steps[where_index]))
            return false;
    }
    return true;
}

/* Also after a wrong value or a crash, for the line that caused it. False on an error. */
static bool check_memory(trial_t *trial)
{
    json_t *const record = trial->racer->record;
    const stop_t plain = stop_read(trial->stop);
    if (!trial->racer->compiler)
        json_set_text(record, "asan", "no build line is a compiler's");
    if (!trial->racer->compiler || (plain.is_out && (!plain.said || plain.timed_out)))
        return true;
    trial_t sanitised = {trial->racer, trial->variant, STAGE_ASAN, .error = trial->error};
    if (!passes_checks(&sanitised) && !sanitised.stop)
        return false;
    const stop_t stop = stop_read(sanitised.stop);
    const char *const finding = strstr(stop.log, "ERROR: AddressSanitizer: ");
    if (!trial->stop && (finding || output_is_wrong(stop.said)))
        trial->stop = sanitised.stop;
    if (finding)
        json_set_text(trial->stop, "asan_log", finding);
    else if (!trial->stop && stop.is_out)
        json_set_text(record, "asan",
                      stop.said ? "the sanitised program did not finish"
                                : "this compiler cannot build it with -fsanitize=address");
    else if (!trial->stop && !json_at(record, "asan"))
        json_set_text(record, "asan", "clean");
    return true;
}

/* False on an error. */
static bool try_variant(trial_t *trial)
{
    const char *const explain = trial->racer->exercise->explain;
    if (!passes_checks(trial) && !trial->stop)
        return false;
    if (trial->racer->role == ROLE_ENTRY && !check_memory(trial))
        return false;
    return trial->stop || !explain || passes_build(trial, at_size(trial, explain)) || trial->stop;
}

static bool refuse_baseline(const char *exercise, stop_t stop, GError **error)
{
    if (stop.is_wrong)
        return fail_input(error,
                          "the starting code of [exercise %s] is not right by the exercise's own "
                          "check (%s%s); with the same seed, the driver must print the same "
                          "results, and no times",
                          exercise, json_get_text(stop.said, "element"),
                          json_get_text(stop.said, "wrong"));
    return fail_machine(error,
                        "the starting code of [exercise %s] failed while %s%s. It sees only the "
                        "files that lab.ini names, and `visible` under [race], and can write only "
                        "to $TMPDIR.\n%s%s%s",
                        exercise, race_stage_names[stop.stage],
                        stop.timed_out ? ", past `timeout_s` under [race]" : "", stop.message,
                        stop.signal, stop.log);
}

/* Its own name if that is safe, so that the compiler's messages have it; else the lab's. */
static const char *name_in_room(const racer_t *racer)
{
    static pattern_t plain = {.source = "^\\w[-.\\w]{0,60}\\.(c|cc|cpp|cxx|C)$"};
    const char *const edit = racer->exercise->edit;
    const char *const own = arena_basename(racer->plan->arena, racer->file.path);
    const bool is_cxx = pattern_matches(&cxx_suffix, own);
    const bool edits_c = g_str_has_suffix(edit, ".c");
    if (!builds_have(racer, "{file}") || (!is_cxx && !edits_c))
        return edit;
    if (pattern_matches(&plain, own) && !folder_has(racer->heat->field->request->lab->folder, own))
        return own;
    return is_cxx && edits_c ? arena_format(racer->plan->arena, "%spp", edit) : edit;
}

static GBytes *read_source(const race_file_t *file, GError **error)
{
    if (file->problem)
        return null_input(error, "%s", file->problem);
    if (!g_file_test(file->path, G_FILE_TEST_IS_REGULAR))
        return null_input(error, "there is no file %s", file->name);
    return file_read(file->path, RACE_SOURCE_LIMIT, error);
}

bool racer_admit(void *maker, GError **error)
{
    racer_t *const racer = maker;
    for (guint c = 0; c < racer->heat->cases->len; c++)
        racer->steps[c] = MAX(racer->heat->baseline->steps[c], 1);
    if (racer->command)
        return true;
    g_autoptr(GError) unread = NULL;
    g_autoptr(GBytes) source = racer->source = read_source(&racer->file, &unread);
    racer->source_name = source ? name_in_room(racer) : NULL;
    json_set_text(racer->record, "path", racer->source_name);
    if (source &&
        !save(racer, ".c", g_bytes_get_data(source, NULL), g_bytes_get_size(source), error))
        return false;
    for (size_t variant = 0; variant < racer->exercise->variant_count; variant++) {
        trial_t trial = {racer, variant, STAGE_CHECKING, .error = error};
        if (!source)
            trial.stop = stop_saying(racer, STAGE_READING, unread->message);
        else if (!try_variant(&trial))
            return false;
        if (trial.stop && racer->role == ROLE_BASELINE)
            return refuse_baseline(racer->exercise->name, stop_read(trial.stop), error);
        if (trial.stop)
            racer_stop(racer, variant, trial.stop);
    }
    return true;
}
