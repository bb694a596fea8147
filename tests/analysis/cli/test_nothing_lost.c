/* What one command leaves, no other may lose. */
#include <glib/gstdio.h>
#include <signal.h>
#include <string.h>

#include "analysis/core/results.h"
#include "tests/support/testing.h"

/* As typed in `folder`. Graphs are most of a command's time, so gnuplot is not found. */
static outcome_t typed(const char *folder, const char *words)
{
    static const char *tools;
    if (!tools) {
        tools = scratch_dir();
        write_script(tools, "true", "exit 0");
        write_script(tools, "false", "exit 1");
        write_script(tools, "cc", "exit 1");
    }
    g_autofree char *path = g_strconcat("PATH=", tools, NULL);
    g_autofree char *script = g_strconcat("cd \"$1\" && exec \"$0\" ", words, NULL);
    return run_program(STRINGS(path), STRINGS("/bin/sh", "-c", script, plab_program(), folder));
}

#define QUICK " --time-limit 0.01 "
#define COMPARE "compare --only time" QUICK
#define PROFILE "profile --only time --config quick.ini "
#define MEASURE "measure --lab mylab --student a1 --config quick.ini "
#define CHECK "check --lab mylab --feedback pages --summary summary.md --canvas canvas.csv "

/* With a lab whose one program takes no time. */
static const char *working_folder(void)
{
    const char *const folder = scratch_dir();
    write_text(folder, "quick.ini", "[program]\nsampled_s = 0.1\n[lab_programs]\nrounds = 2\n");
    write_text(folder, "mylab/lab.ini",
               "[lab]\nname = mylab\n[program p]\nrun = true\nmeasure = time\n"
               "[answer time]\nunit = s\nreading = p_times.time_s\n");
    write_text(folder, "mylab/sheet.md",
               "# Lab\n\n## Q1. Time\n\n| Run | Time |\n|---|---|\n| p | |\n");
    write_text(folder, "pe-clockrate.csv", "MHz,runtime\n1000,2\n2000,1\n");
    return folder;
}

static void a_report_never_replaces_a_students_readings(void **state G_GNUC_UNUSED)
{
    const char *const folder = working_folder();
    assert_status(typed(folder, MEASURE), 0);
    write_text(folder, "results/report.md", "mine");
    write_text(folder, "results/readings/mine.csv", "mine");
    const char *const others[] = {COMPARE "true true",
                                  PROFILE "-- true",
                                  "scale" QUICK "--values 1,2,3,4 -- true {}",
                                  "race --out results",
                                  "render results",
                                  "report --only trace",
                                  "import ."};
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
        const outcome_t outcome = typed(folder, others[i]);
        assert_status(outcome, 2);
        assert_contains(outcome.err, "holds the readings of `plab measure`");
    }
    assert_lacks(typed(folder, "render results").err, "--out"); /* it has no such flag */
    assert_false(file_exists(folder, "results/tables"));
    assert_status(typed(folder, MEASURE "--again"), 0);
    assert_contains(typed(folder, "render results/earlier/all/1").err, "the readings");
    assert_string_equal(read_text(folder, "results/report.md"), "mine");
    assert_string_equal(read_text(folder, "results/readings/mine.csv"), "mine");
}

static void
a_second_run_keeps_the_first_and_a_failed_one_replaces_nothing(void **state G_GNUC_UNUSED)
{
    const char *const folder = working_folder();
    const char *const runs[][3] = {{"compare", COMPARE "true true", COMPARE "false false"},
                                   {"program", PROFILE "-- true", PROFILE "-- ./absent"}};
    for (size_t i = 0; i < G_N_ELEMENTS(runs); i++) {
        const char *const measured = path_in(path_in("raw", runs[i][0]), RAW_MEASURED);
        assert_status(typed(folder, runs[i][1]), 0);
        const char *const first = read_text(path_in(folder, "results"), measured);
        assert_int_not_equal(typed(folder, runs[i][2]).status, 0);
        assert_string_equal(read_text(path_in(folder, "results"), measured), first);

        assert_status(typed(folder, runs[i][1]), 0);
        g_autoptr(GPtrArray) earlier = results_earlier(path_in(folder, "results"), runs[i][0]);
        require(earlier->len == 1);
        assert_string_equal(read_text(earlier->pdata[0], measured), first);
    }
    assert_status(typed(folder, "render results/earlier/compare/1"), 0);
    assert_true(file_exists(folder, "results/earlier/compare/1/tables/comparison.csv"));
}

/* The converter is the one place where a check waits, with the class unpacked. */
static void a_killed_check_leaves_nothing_past_the_next_run(void **state G_GNUC_UNUSED)
{
    skip_without_program("tar");
    const char *const folder = working_folder();
    const char *const temporary = scratch_dir();
    write_text(folder, "s1/lab.html", "<html><p>answers</p></html>");
    write_script(folder, "tools/pandoc", "kill -KILL $PPID");
    assert_status(RUN("tar", "-C", folder, "-cf", path_in(folder, "class.tar"), "s1"), 0);
    g_autofree char *tmpdir = g_strconcat("TMPDIR=", temporary, NULL);
    g_autofree char *path = g_strconcat("PATH=", folder, "/tools:/bin", NULL);
    const char *const *const env = STRINGS(tmpdir, path);
    assert_status(run_program(env, STRINGS(plab_program(), "check", path_in(folder, "class.tar"))),
                  128 + SIGKILL);
    assert_int_not_equal(g_rmdir(temporary), 0);
    run_program(STRINGS(tmpdir, "PATH=/nowhere"),
                STRINGS(plab_program(), "check", path_in(folder, "class.tar")));
    assert_int_equal(g_rmdir(temporary), 0);
}

typedef struct {
    const char *folder;
    GRand *random;
    GHashTable *files; /* the user's: a path to its text */
} user_t;

static const char *pick(const user_t *user, const GPtrArray *paths)
{
    return paths->pdata[g_rand_int_range(user->random, 0, (int)paths->len)];
}

/* Save a new file in any folder, often under the name of an output; or add to any text file. */
static void work_a_little(const user_t *user, int step)
{
    static const char *const names[] = {
        "notes.txt",      "report.md", "canvas.csv",    "summary.md", "sheet.md",
        "comparison.csv", "mine.c",    "measured.json", "grader.zip", "report.new.md"};
    g_autoptr(GPtrArray) folders = g_ptr_array_new();
    g_autoptr(GPtrArray) texts = g_ptr_array_new();
    g_ptr_array_add(folders, (void *)".");
    g_auto(folder_walk_t) walk = folder_walk(user->folder);
    while (folder_next(&walk)) {
        walk.skips = strcmp(walk.name, "mylab") == 0;
        if (!walk.skips &&
            (walk.is_folder || g_regex_match_simple("\\.(md|csv|json|html)$", walk.name, 0, 0)))
            g_ptr_array_add(walk.is_folder ? folders : texts, (void *)walk.relative);
    }
    const char *const name =
        step % 3 == 0 ? pick(user, texts)
                      : path_in(pick(user, folders),
                                names[g_rand_int_range(user->random, 0, G_N_ELEMENTS(names))]);
    char *const text = file_exists(user->folder, name)
                           ? g_strconcat(read_text(user->folder, name), "\n", NULL)
                           : g_strdup_printf("written at step %d\n", step);
    if (!g_str_has_suffix(name, ".zip") || !file_exists(user->folder, name))
        g_hash_table_insert(user->files,
                            g_canonicalize_filename(write_text(user->folder, name, text), NULL),
                            g_strdup(text));
    g_free(text);
}

/* raw/ needs its own names, so a user's file there may become NAME.kept.EXT, but no other. */
static void check_files(const user_t *user, const char *command)
{
    GHashTableIter files;
    g_hash_table_iter_init(&files, user->files);
    for (void *path, *text; g_hash_table_iter_next(&files, &path, &text);) {
        g_autofree char *folder = g_path_get_dirname(path);
        g_autofree char *name = g_path_get_basename(path);
        if (file_exists(folder, name) && strcmp(read_text(folder, name), text) == 0)
            continue;
        bool is_kept = false;
        g_auto(GStrv) beside = strstr(path, "/raw/") ? folder_list(folder, NULL) : NULL;
        for (char **other = beside; other && *other; other++)
            is_kept |= strstr(*other, ".kept") && strcmp(read_text(folder, *other), text) == 0;
        if (!is_kept)
            test_fail(__FILE__, __LINE__, "`plab %s` lost %s", command, (const char *)path);
        g_hash_table_iter_remove(&files);
    }
}

static void no_order_of_commands_loses_a_users_file(void **state G_GNUC_UNUSED)
{
    static const char *const commands[] = {
        MEASURE "--out mine",
        MEASURE "--out mine --again",
        MEASURE,
        COMPARE "true true",
        COMPARE "true true --out mine",
        COMPARE "false false",
        PROFILE "-- true",
        "scale" QUICK "--values 1,2,3,4 -- true {}",
        "race --new mine.c",
        "report --only trace",
        "render results",
        "render mine",
        "import pe-clockrate.csv --out imported",
        CHECK "mine",
        CHECK "mine results",
        "autograder --lab mylab --out grader.zip",
        "autograder --lab mylab --out mylab/lab.ini",
        "lab handout mylab --out handout",
        "lab new handout",
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(21);
    g_autoptr(GHashTable) files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    const user_t user = {working_folder(), random, files};
    g_hash_table_insert(files, g_strdup(path_in(user.folder, "mylab/lab.ini")),
                        g_strdup(read_text(user.folder, "mylab/lab.ini")));
    assert_status(typed(user.folder, commands[0]), 0);
    assert_status(typed(user.folder, COMPARE "true true"), 0);
    const int steps = 80;
    int done = 0;
    for (int step = 0; step < steps; step++) {
        work_a_little(&user, step);
        const char *const command = commands[g_rand_int_range(random, 0, G_N_ELEMENTS(commands))];
        const outcome_t outcome = typed(user.folder, command);
        require(outcome.status <= EXIT_MACHINE);
        done += outcome.status <= EXIT_WRONG_ANSWERS;
        check_files(&user, command);
    }
    /* Refusing everything would lose nothing either. */
    assert_true(done > steps / 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_report_never_replaces_a_students_readings),
        cmocka_unit_test(a_second_run_keeps_the_first_and_a_failed_one_replaces_nothing),
        cmocka_unit_test(a_killed_check_leaves_nothing_past_the_next_run),
        cmocka_unit_test(no_order_of_commands_loses_a_users_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
