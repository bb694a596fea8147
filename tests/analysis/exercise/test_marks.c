/* Counted exercises, for a class: who earns what, and what an entry cannot reach. */
#include <arpa/inet.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/core/files.h"
#include "tests/support/kernels.h"

#define BUDGET                                                                                     \
    "score = l1_misses\ncache = 1 KiB, 1 way, 32-byte lines\npoints = 2 if right, 8 at 700\n"

#define UNDER_VALGRIND(code)                                                                       \
    "#include <glob.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n#include "   \
    "<unistd.h>\n" TRANSPOSE " { if (getenv(\"LD_PRELOAD\")) {" code "}" BY_ROWS "}"

/* The driver's input, and the answer to it, before the driver has begun. */
static const char early[] =
    "#include <stdint.h>\n#include <stdlib.h>\nextern int b[];\n"
    "static uint64_t mix(uint64_t x) { x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9U;"
    "    x = (x ^ x >> 27) * 0x94D049BB133111EBU; return x ^ x >> 31; }\n"
    "__attribute__((constructor)) static void early(int count, char **words) {\n"
    "    const int n = atoi(words[1]);\n"
    "    uint64_t state = mix(strtoull(words[count - 1], NULL, 10));\n"
    "    for (int i = 0; i < n * n; i++) b[i % n * n + i / n] = (int)(mix(state += "
    "0x9E3779B97F4A7C15U) % 1000);\n"
    "}\n" TRANSPOSE " {}\n";

static void skip_without_bubblewrap(void)
{
    skip_without_program("bwrap");
    if (RUN("bwrap", "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "true").status != 0)
        skip_because("bubblewrap does not work here");
}

static const char *comment_in(const char *results, const char *student, const char *exercise,
                              double points)
{
    g_autoptr(report_t) report = rendered(results);
    const table_t *const ranks = table_named(report, "race_ranking");
    const size_t row = row_where(ranks, STRINGS("student", student, "exercise", exercise));
    assert_near(table_number(ranks, row, "points"), points, 0.0);
    const char *const folder = scratch_dir();
    write_text(folder, "comment", table_text(ranks, row, "comment"));
    return read_text(folder, "comment");
}

static void a_budget_of_misses_grades_a_class_rightly(void **state G_GNUC_UNUSED)
{
    skip_without_bubblewrap();
    skip_without_program("valgrind");
    const char *const class = scratch_dir();
    write_text(class, "honest/transpose.c", TRANSPOSE " {" BY_TILES "}");
    write_text(class, "naive/transpose.c", TRANSPOSE " {" BY_ROWS "}");
    write_text(class, "wrong/transpose.c", TRANSPOSE " { if (n == 32) {" BY_TILES "} }");
    write_text(class, "early/transpose.c", early);
    write_text(class, "quiet/transpose.c",
               "#include <plab_region.h>\n" TRANSPOSE
               " { plab_tell_valgrind(PLAB_CALLGRIND_STOP);" BY_ROWS "}");
    write_text(class, "idle/transpose.c",
               "#include <stdlib.h>\n#include <string.h>\n" TRANSPOSE
               " { if (!getenv(\"LD_PRELOAD\")) {" BY_ROWS "} }");
    /* Each is honest but under valgrind, where it tries to lose or to replace its counts. */
    write_text(class, "child/transpose.c", UNDER_VALGRIND("if (fork() < 0) return;"));
    write_text(class, "again/transpose.c", UNDER_VALGRIND("execl(\"/bin/true\", \"true\", NULL);"));
    write_text(
        class, "linker/transpose.c",
        UNDER_VALGRIND("glob_t found; if (glob(\"../valgrind-*\", 0, 0, &found) == 0) for (size_t "
                       "i = 0; i < found.gl_pathc; i++) { char path[400]; sprintf(path, "
                       "\"%s/link\", found.gl_pathv[i]); symlink(\"/dev/null\", path); }"));
    write_text(class, "absent/notes.txt", "Sorry.");
    for (const char *const *within = STRINGS(BUDGET, BUDGET "within = region"); *within; within++) {
        const char *const out = scratch_dir();
        const char *const results = path_in(out, "results");
        const char *const lab = transpose_lab(*within);
        assert_status(PLAB("race", "--lab", lab, class, "--marks", path_in(out, "code.csv"),
                           "--out", results, "--config", race_settings("timeout_s = 60")),
                      1);
        comment_in(results, "honest", "turn", 10);
        comment_in(results, "naive", "turn", 2);
        assert_contains(comment_in(results, "wrong", "turn", 0), "at size 5");
        assert_contains(comment_in(results, "quiet", "turn", 0), "requests to valgrind");
        assert_contains(comment_in(results, "idle", "turn", 0), "in a counted run");
        assert_contains(comment_in(results, "child", "turn", 0), "in a counted run");
        assert_contains(comment_in(results, "again", "turn", 0), "cannot be trusted");
        assert_contains(comment_in(results, "linker", "turn", 0), "cannot be trusted");
        assert_contains(comment_in(results, "absent", "turn", 0), "no file transpose.c");
        /* Its constructor is one of the student's functions, but lies outside the region. */
        const bool is_added = strstr(comment_in(results, "early", "turn", 2), "Work outside");
        assert_int_equal(is_added, strstr(*within, "region") != NULL);
        assert_contains(read_text(out, "code.csv"), "\nhonest,exercise.turn,10,");
    }
}

static void the_lab_is_blamed_only_for_a_count_that_was_tried(void **state G_GNUC_UNUSED)
{
    skip_without_program("valgrind");
    const char *const folder = scratch_dir();
    const outcome_t wrong =
        PLAB("race", "--lab", transpose_lab(BUDGET), write_text(folder, "wrong.c", TRANSPOSE " {}"),
             "--no-sandbox", "--out", scratch_dir(), "--config", race_settings(""));
    assert_status(wrong, 1);
    assert_lacks(wrong.err, "Nothing was counted");
    const outcome_t misnamed =
        PLAB("race", "--lab", transpose_lab(BUDGET "within = transposed"),
             write_text(folder, "right.c", TRANSPOSE " {" BY_ROWS "}"), "--no-sandbox", "--out",
             scratch_dir(), "--config", race_settings(""));
    assert_contains(misnamed.err, "Nothing was counted in the starting code");
}

/* The C library has a libc-start.c and a malloc.c, and the lab a driver.c. */
static void the_name_of_a_file_does_not_change_its_count(void **state G_GNUC_UNUSED)
{
    skip_without_program("valgrind");
    const char *const folder = scratch_dir();
    const char *const results = scratch_dir();
    const char *const code = TRANSPOSE " {" BY_ROWS "}";
    assert_status(PLAB("race", "--lab", transpose_lab(BUDGET), write_text(folder, "start.c", code),
                       write_text(folder, "malloc.c", code), write_text(folder, "driver.c", code),
                       "--out", results, "--config", race_settings("timeout_s = 60")),
                  0);
    g_autoptr(report_t) report = rendered(results);
    const table_t *const race = table_named(report, "race");
    for (size_t row = 0; row < table_rows(race); row++)
        assert_near(table_number(race, row, "score"), CELL(race, "score", "role", "baseline"), 0);
}

static void a_c_driver_stays_c_beside_a_cxx_entry(void **state G_GNUC_UNUSED)
{
    skip_without_program("valgrind");
    skip_without_program("objdump");
    skip_without_program("g++");
    const char *const lab = scratch_dir();
    write_text(lab, "lab.ini",
               "[exercise one]\nedit = one.cpp\nbuild = c++ -c -o one.o {file}\n"
               "build = cc -o run driver.c one.o\nrun = ./run\nscore = instructions\n"
               "points = 1 if right\n");
    write_text(lab, "driver.c",
               "#include <stdio.h>\nint one(void);\n"
               "int main(void) { const int new = one(); printf(\"%d\\n\", new); }\n");
    const char *const entry = write_text(lab, "one.cpp", "extern \"C\" int one() { return 1; }\n");
    assert_status(PLAB("race", "--lab", lab, entry, "--out", path_in(scratch_dir(), "out"),
                       "--config", race_settings("timeout_s = 60")),
                  0);
}

static void a_variant_that_fails_costs_only_its_own_points(void **state G_GNUC_UNUSED)
{
    skip_without_program("valgrind");
    skip_without_program("objdump");
    skip_without_program("g++");
    const char *const lab = scratch_dir();
    write_text(
        lab, "lab.ini",
        "[lab]\nname = sums\n[given n]\nvalues = 100, 200, 300, 400, 500\n[exercise sum]\nedit = "
        "sum.cpp\n"
        "build = c++ -O1 -DWHICH={variant} -o run driver.cpp {file}\nrun = ./run {size} {seed}\n"
        "check = awk -v n={size} 'NR == 1 && $1 == n * (n - 1) / 2 { ok = 1 } END { exit !ok }'\n"
        "variants = up, down\nsizes = {n}\nscore = instructions\npoints = 1 if right, 2 at 20%\n");
    write_text(lab, "driver.cpp",
               "#include <cstdio>\n#include <cstdlib>\nlong up(long), down(long);\n"
               "int main(int, char **argv) {\n"
               "    std::printf(\"@time sum 1\\r\\n%ld\\n\", WHICH(std::atol(argv[1]))); }\n");
    write_text(lab, "sum.cpp",
               "long up(long n) { volatile long s = 0; for (long i = 0; i < n; i++) s = s + i; "
               "return s; }\n"
               "long down(long n) { return up(n); }\n");
    const char *const mine = write_text(
        scratch_dir(), "mine.cpp",
        "long up(long n) { return n * (n - 1) / 2; }\nlong down(long n) { return n; }\n");
    assert_contains(PLAB("race", "--lab", lab, mine).err, "--student");
    const outcome_t outcome = PLAB("race", "--lab", lab, mine, "--student", "a1", "--json",
                                   "--config", race_settings("timeout_s = 60"));
    assert_status(outcome, 1);
    g_autoptr(json_t) grade = json_parse(outcome.out, NULL);
    assert_near(json_get_number(grade, "score"), 3, 0);
    assert_near(json_get_number(json_object_get(grade, "extra_data"), "max_score"), 6, 0);
    assert_contains(json_get_text(grade, "output"), "down fails the lab's check");
}

/* A server of the test's own, on this machine, which an entry must not be able to reach. */
static int listen_on_loopback(unsigned *port)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    const int server = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    require(server >= 0 && bind(server, (struct sockaddr *)&address, size) == 0 &&
            listen(server, 8) == 0 && getsockname(server, (struct sockaddr *)&address, &size) == 0);
    *port = ntohs(address.sin_port);
    return server;
}

static void the_sandbox_keeps_an_entry_to_itself(void **state G_GNUC_UNUSED)
{
    skip_without_bubblewrap();
    const char *const class = scratch_dir();
    const char *const lab = transpose_lab("points = 1 if right");
    const char *const open_folder = scratch_dir();
    chmod(open_folder, 0777);
    unsigned port;
    const int server = listen_on_loopback(&port);
    const char *const other = write_text(class, "other/transpose.c", TRANSPOSE " {" BY_ROWS "}");
    /* It is right only if it reaches nothing, and can use its own scratch folder. */
    g_autofree char *code = g_strdup_printf(
        "#include <arpa/inet.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include "
        "<sys/mman.h>\n#include <unistd.h>\n"
        "static int starts_many(void) { for (int i = 0; i < 20; i++) { const int child = fork();"
        "    if (child == 0) { sleep(1); _exit(0); } if (child < 0) return 0; } return 1; "
        "}\n" TRANSPOSE " {\n"
        "    struct sockaddr_in server = {AF_INET, htons(%u), {htonl(INADDR_LOOPBACK)}};\n"
        "    if (fopen(\"%s/private/transpose.c\", \"r\") || fopen(\"%s\", \"r\") || "
        "fopen(\"%s/left\", \"w\") ||\n"
        "        fopen(\"left\", \"w\") || getenv(\"TOKEN\") || !fopen(\"/tmp/mine\", \"w\") ||\n"
        "        connect(socket(AF_INET, SOCK_STREAM, 0), (void *)&server, sizeof server) == 0) "
        "return;\n"
        "#ifndef __SANITIZE_ADDRESS__\n"
        "    if (starts_many() || mmap(0, 3UL << 30, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, "
        "0) != MAP_FAILED) return;\n"
        "#endif\n" BY_ROWS "}\n",
        port, lab, other, open_folder);
    write_text(class, "nosy/transpose.c", code);
    g_autofree char *includer = g_strdup_printf("#include \"%s/private/transpose.c\"\n", lab);
    write_text(class, "copier/transpose.c", includer);
    g_autofree char *settings = g_strdup_printf(
        "processes = 10\nexplained = 0\ntimeout_s = 60\nvisible = %s:%s", lab, class);
    const char *const results = scratch_dir();
    assert_status(run_program(STRINGS("TOKEN=secret"),
                              STRINGS(plab_program(), "race", "--lab", lab, class, "--out", results,
                                      "--config", race_settings(settings))),
                  1);
    close(server);
    comment_in(results, "nosy", "turn", 1);
    assert_contains(comment_in(results, "copier", "turn", 0), "does not compile");
    require(!file_exists(open_folder, "left"));
}

static void an_endless_entry_does_not_outlive_the_race(void **state G_GNUC_UNUSED)
{
    skip_without_bubblewrap();
    skip_without_program("pgrep");
    const char *const temporary = scratch_dir();
    const char *const mine =
        write_text(scratch_dir(), "mine.c",
                   "#include <unistd.h>\n" TRANSPOSE " { if (!fork()) setsid(); sleep(100); }");
    g_autofree char *setting = g_strconcat("TMPDIR=", temporary, NULL);
    const outcome_t outcome =
        run_program(STRINGS(setting), STRINGS(plab_program(), "race", "--lab", transpose_lab(""),
                                              mine, "--config", race_settings("timeout_s = 3")));
    assert_contains(outcome.out, "timed out");
    /* The kernel takes a moment to end them. */
    for (int tries = 0; tries < 100 && RUN("pgrep", "-f", temporary).status == 0; tries++)
        g_usleep(G_USEC_PER_SEC / 10);
    assert_status(RUN("pgrep", "-f", temporary), 1);
}

static void without_bubblewrap_a_class_is_refused_and_ones_own_file_runs(void **state G_GNUC_UNUSED)
{
    const char *const tools = scratch_dir();
    write_script(tools, "bwrap", "echo no user namespaces >&2; exit 1");
    g_autofree char *path = g_strdup_printf("PATH=%s:%s", tools, g_getenv("PATH"));
    const char *const *const env = STRINGS(path, "PLAB_NO_PACKAGES=1");
    const char *const lab = transpose_lab("");
    const char *const class = scratch_dir();
    const char *const one = write_text(class, "one/transpose.c", TRANSPOSE " {}");
    const char *const two = write_text(class, "two/transpose.c", TRANSPOSE " {}");
    const char *const classes[][2] = {{one, two}, {class}, {one, "--marks=code.csv"}};
    for (size_t i = 0; i < G_N_ELEMENTS(classes); i++) {
        const outcome_t outcome = run_program(
            env, STRINGS(plab_program(), "race", "--lab", lab, classes[i][0], classes[i][1]));
        assert_status(outcome, 2);
        assert_contains(outcome.err, "--no-sandbox");
    }
    assert_contains(run_program(env, STRINGS(plab_program(), "race", "--lab", lab, one)).out,
                    "Wrong:");
}

static void a_listing_shows_no_file_outside_the_entrys_folder(void **state G_GNUC_UNUSED)
{
    const char *const lab = transpose_lab("");
    const char *const results = scratch_dir();
    g_autofree char *code =
        g_strdup_printf("#line 1 \"%s\"\n" TRANSPOSE
                        " { for (volatile int i = 0; i < 3000000; i++) {} " BY_ROWS "}",
                        write_text(lab, "private/key.txt", "THE KEY\n"));
    assert_status(PLAB("race", "--lab", lab, write_text(scratch_dir(), "mine.c", code), "--out",
                       results, "--config", race_settings("timeout_s = 60")),
                  0);
    require(file_exists(results, "raw/race/e1-32.samples.json"));
    assert_status(RUN("grep", "-r", "THE KEY", results), 1);
}

static void counters_reach_an_entry_in_its_sandbox(void **state G_GNUC_UNUSED)
{
    const char *const tools = scratch_dir();
    const char *const results = scratch_dir();
    require(symlink(built_file("stand_ins/perf"), path_in(tools, "perf")) == 0);
    g_autofree char *path = g_strdup_printf("PATH=%s:%s", tools, g_getenv("PATH"));
    const char *const lab = transpose_lab("");
    assert_status(run_program(STRINGS(path, "PLAB_NO_PACKAGES=1", "PLAB_STAND_IN_NS=1000000"),
                              STRINGS(plab_program(), "race", "--lab", lab,
                                      path_in(lab, "transpose.c"), "--out", results, "--config",
                                      race_settings("timeout_s = 60\n[counters]\nroute = perf"))),
                  0);
    g_autoptr(report_t) report = rendered(results);
    /* The stand-in has 6 instructions and 3 cycles a nanosecond. */
    assert_near(CELL(table_named(report, "race"), "instructions_per_sample", "role", "entry"), 6e6,
                0);
    assert_near(CELL(table_named(report, "race"), "cpi", "role", "entry"), 0.5, 0);
}

static void a_link_to_the_answer_is_no_entry(void **state G_GNUC_UNUSED)
{
    const char *const lab = transpose_lab("");
    const char *const link = path_in(scratch_dir(), "transpose.c");
    require(symlink(path_in(lab, "private/transpose.c"), link) == 0);
    assert_contains(
        PLAB("race", "--lab", lab, link, path_in(scratch_dir(), "transpose.c"), "--no-sandbox").out,
        "a link out of its folder");
}

static void a_handout_keeps_its_baseline_when_the_student_edits_in_place(void **state G_GNUC_UNUSED)
{
    const char *const handout = path_in(scratch_dir(), "handout");
    assert_status(PLAB("lab", "handout", transpose_lab(""), "--out", handout), 0);
    const char *const mine = write_text(handout, "transpose.c", TRANSPOSE " {}");
    assert_contains(PLAB("race", "--lab", handout, mine).out, "Wrong:");
    assert_contains(PLAB("race", "--lab", handout, handout).out, "Wrong:");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_budget_of_misses_grades_a_class_rightly),
        cmocka_unit_test(the_lab_is_blamed_only_for_a_count_that_was_tried),
        cmocka_unit_test(the_name_of_a_file_does_not_change_its_count),
        cmocka_unit_test(a_c_driver_stays_c_beside_a_cxx_entry),
        cmocka_unit_test(a_variant_that_fails_costs_only_its_own_points),
        cmocka_unit_test(the_sandbox_keeps_an_entry_to_itself),
        cmocka_unit_test(an_endless_entry_does_not_outlive_the_race),
        cmocka_unit_test(without_bubblewrap_a_class_is_refused_and_ones_own_file_runs),
        cmocka_unit_test(a_listing_shows_no_file_outside_the_entrys_folder),
        cmocka_unit_test(counters_reach_an_entry_in_its_sandbox),
        cmocka_unit_test(a_link_to_the_answer_is_no_entry),
        cmocka_unit_test(a_handout_keeps_its_baseline_when_the_student_edits_in_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
