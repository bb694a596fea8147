/* `plab race`: which files are raced, and what is printed. */
#include "analysis/exercise/race.h"

#include "analysis/catalogue/studies.h"
#include "analysis/class/class.h"
#include "analysis/cli/cli.h"
#include "analysis/core/writer.h"
#include "analysis/report/writers.h"

/* The first whose file to edit has the name that `path` ends in; or NULL. */
static const lab_exercise_t *exercise_editing(const lab_t *lab, const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    return FIND_BY(lab->exercises, const lab_exercise_t, edit, name);
}

/* By --exercise, as the lab's only one, or by the name of `path`, which may be NULL. */
static const lab_exercise_t *choose_exercise(const call_t *call, const lab_t *lab, const char *path,
                                             GError **error)
{
    const char *const wanted = call_text(call, "exercise");
    GString *const names = arena_string(call->arena);
    EACH (const lab_exercise_t, exercise, lab->exercises) {
        if (wanted ? g_ascii_strcasecmp(wanted, exercise->name) == 0
                   : lab->exercises->len == 1 || (path && exercise_editing(lab, path) == exercise))
            return exercise;
        list_append(names, ", ", "%s (%s)", exercise->name, exercise->edit);
    }
    if (wanted)
        return null_input(error, "there is no exercise %s; choose with --exercise, from %s", wanted,
                          names->str);
    return null_input(error, "the lab has several exercises%s%s; choose with --exercise, from %s",
                      path ? ", and none edits " : "",
                      path ? arena_basename(call->arena, path) : "", names->str);
}

static bool write_new(const call_t *call, const lab_t *lab, GError **error)
{
    const char *const path = call_text(call, "new");
    if (*call->arguments)
        return fail_input(error, "--new only writes %s; race files in a second command", path);
    const lab_exercise_t *const exercise = choose_exercise(call, lab, path, error);
    g_autofree char *start = exercise ? exercise_start_path(lab, exercise) : NULL;
    g_autofree char *text = start ? text_read(start, RACE_SOURCE_LIMIT, error) : NULL;
    if (text && folder_has(g_path_is_absolute(path) ? "/" : ".", path))
        return fail_input(error, "%s exists, and is kept; race it, or choose another name", path);
    if (!text || !file_check_target(path, error) || !file_write(path, text, strlen(text), error))
        return false;
    GString *const next = g_string_append(arena_string(call->arena), "plab race");
    if (call_has(call, "lab"))
        list_append(next, " ", "--lab %s", call_text(call, "lab"));
    if (lab->exercises->len > 1 && exercise_editing(lab, path) != exercise)
        list_append(next, " ", "--exercise %s", exercise->name);
    printf("Wrote %s. Edit it, then: %s %s\n", path, next->str, path);
    return true;
}

static bool check_distinct(const char *const *words, GError **error)
{
    EACH (const char, word, words) {
        if (g_strv_contains(words + word_index + 1, word))
            return fail_input(error, "\"%s\" is given twice; give it once", word);
    }
    return true;
}

static bool check_request(const call_t *call, const race_request_t *request, GError **error)
{
    EACH (const char, cc, request->compilers) {
        if (!process_require(cc, NULL))
            return fail_input(error,
                              "--cc: there is no compiler \"%s\"; name one program, and pass "
                              "its options with --flags",
                              cc);
    }
    EACH (const char, flags, request->flags) {
        g_auto(GStrv) words = NULL;
        if (!g_shell_parse_argv(flags, NULL, &words, NULL) || *words[0] != '-')
            return fail_input(
                error, "--flags: \"%s\" is not a list of options, such as '-O2 -mavx2'", flags);
    }
    const bool has_choices =
        (request->compilers && request->compilers[1]) || (request->flags && request->flags[1]);
    if (call_has(call, "marks") && (has_choices || !*request->paths))
        return fail_input(error, "--marks gives each student one mark an exercise; name their "
                                 "submissions, and at most one --cc and one --flags");
    return check_distinct(request->paths, error) && check_distinct(request->compilers, error) &&
           check_distinct(request->flags, error) &&
           (!call_has(call, "marks") || writer_check(call_text(call, "marks"), error));
}

/* Of several files, or for an autograder, one that is missing is an entry that has failed. */
static bool list_files(const call_t *call, race_request_t *request, GError **error)
{
    const char *const *const paths = request->paths;
    if (*paths && !paths[1] && !call_has(call, "json") && !g_file_test(*paths, G_FILE_TEST_EXISTS))
        return fail_input(error, "there is no file %s; `plab race --new %s` writes one to edit",
                          *paths, *paths);
    const char *first_folder = NULL;
    for (size_t i = 0; i == 0 || (*paths && paths[i]); i++) {
        const race_file_t file = {choose_exercise(call, request->lab, paths[i], error), paths[i],
                                  paths[i], .id = call_text(call, "student")};
        if (!file.exercise)
            return false;
        g_array_append_val(request->files, file);
        g_autofree char *whole = g_canonicalize_filename(paths[i] ? paths[i] : ".", NULL);
        const char *const folder = arena_dirname(call->arena, whole);
        first_folder = first_folder ? first_folder : folder;
        request->is_class |= !g_str_equal(folder, first_folder);
    }
    /* A student could hand in a link to the worked answer. */
    EACH (race_file_t, file, request->files) {
        if (request->is_class && leads_outside(file->path))
            file->problem = "it is a link out of its folder";
    }
    return true;
}

/* A file for each exercise, or why there is none. One's own folder may lack some. */
static bool list_handin(const call_t *call, race_request_t *request, inbox_t *inbox,
                        handin_t *handin, bool is_own, GError **error)
{
    const lab_exercise_t *const only =
        call_has(call, "exercise") ? choose_exercise(call, request->lab, NULL, error) : NULL;
    if (call_has(call, "exercise") && !only)
        return false;
    const char *id = call_text(call, "student");
    if (!id && !is_own && request->lab->has_givens)
        id = handin_student_id(inbox, handin,
                               &(marking_t){request->lab, call->config, .is_named = true});
    EACH (const lab_exercise_t, exercise, request->lab->exercises) {
        if (only && exercise != only)
            continue;
        g_autoptr(GError) problem = NULL;
        race_file_t file = {exercise, is_own ? exercise->edit : handin->key,
                            handin_find_code(inbox, handin, request->lab, exercise->edit, &problem),
                            .student = is_own ? NULL : handin->key, .id = id};
        if (problem && !error_is(problem, PLAB_ERROR_INPUT))
            return fail_from(error, problem);
        file.problem = problem ? arena_text(call->arena, problem->message) : NULL;
        if (file.path || (!is_own && !handin->is_stray))
            g_array_append_val(request->files, file);
    }
    return true;
}

static bool list_download(const call_t *call, race_request_t *request, GError **error)
{
    const inbox_rules_t rules = {&(marking_t){request->lab, call->config, .is_named = true},
                                 .outputs = ARGS(request->out_dir, call_text(call, "marks"))};
    inbox_t *const inbox = inbox_open(call->arena, request->paths, &rules, error);
    if (!inbox)
        return false;
    const bool is_one = !inbox->is_class;
    const bool is_own =
        is_one && !call_has(call, "marks") && g_file_test(*request->paths, G_FILE_TEST_IS_DIR);
    /* An autograder has its container, and keeps its one student apart as another user. */
    request->is_class = !is_own && !(is_one && request->user);
    EACH (const char, notice, inbox->notices)
        g_message("%s", notice);
    EACH (handin_t, handin, inbox->handins) {
        /* plab check gives the first member's marks to the whole group. */
        if (handin_leads(handin) && !list_handin(call, request, inbox, handin, is_own, error))
            return false;
    }
    return request->files->len > 0 ||
           fail_input(
               error, "%s holds none of the lab's files to edit, such as %s; name the file itself",
               *request->paths, ((const lab_exercise_t *)request->lab->exercises->pdata[0])->edit);
}

static bool names_a_download(const char *const *paths)
{
    static pattern_t archive = {.source = "(?i)\\.(zip|tar|tgz|gz|bz2|xz|zst|7z)$"};
    EACH (const char, path, paths) {
        if (g_file_test(path, G_FILE_TEST_IS_DIR) || pattern_matches(&archive, path))
            return true;
    }
    return false;
}

/* A student who has run `plab measure` here has readings in the usual folder, and keeps them. */
static const char *out_dir_of(const call_t *call)
{
    const char *const usual = call_text(call, "out");
    return !call_has(call, "out") && results_holds_readings(usual) ? "race-results" : usual;
}

static bool tell_outcome(const call_t *call, const race_request_t *request, const report_t *report,
                         GError **error)
{
    const table_t *const ranking = report_find_table(report, "race_ranking");
    bool is_scored = ranking != NULL;
    for (size_t row = 0; ranking && row < table_rows(ranking); row++) {
        is_scored &= !isnan(table_number(ranking, row, "points"));
        if (IS_ONE_OF(table_text(ranking, row, "verdict"), "wrong", "failed"))
            *call->status = EXIT_WRONG_ANSWERS;
    }
    if (!is_scored)
        return fail_machine(
            error, "a score could not be measured, so no points are given; see %s/report.html",
            request->out_dir);
    if (call_has(call, "marks") &&
        !marks_save_race(ranking, request->files, call_text(call, "marks"), error))
        return false;
    if (call_has(call, "json")) {
        cli_print(g_hash_table_lookup(report->files, RACE_GRADESCOPE_FILE));
    } else {
        cli_print_report(report, study_race.name);
        cli_print_results(request->out_dir);
    }
    return true;
}

bool command_race(const call_t *call, GError **error)
{
    g_autoptr(lab_t) lab = lab_load(all_studies(), call_text(call, "lab"), error);
    if (!lab)
        return false;
    if (lab->exercises->len == 0)
        return fail_input(
            error, "%s has no [exercise]; add one as docs/exercises.md says, or leave out --lab",
            lab->folder);
    if (call_has(call, "new"))
        return write_new(call, lab, error);

    race_request_t request = {lab,
                              arena_array(call->arena, sizeof(race_file_t)),
                              call_texts(call, "cc"),
                              call_texts(call, "flags"),
                              call_has(call, "tolerance"),
                              call->arguments,
                              .skips_sandbox = call_has(call, "no-sandbox"),
                              .user = call_text(call, "as-user"),
                              .out_dir = out_dir_of(call)};
    const bool is_download = call_has(call, "marks") || names_a_download(request.paths);
    if (!givens_apply_settings(&(givens_t){lab, NULL}, call->config, error) ||
        !check_request(call, &request, error) ||
        !(is_download ? list_download : list_files)(call, &request, error))
        return false;
    const collector_options_t options = call_measuring(call, &request);
    g_autoptr(pipeline_t) pipeline = pipeline_start(request.out_dir, &study_race, &options, error);
    const report_t *const report = pipeline ? pipeline_finish(pipeline, error) : NULL;
    return report && tell_outcome(call, &request, report, error);
}
