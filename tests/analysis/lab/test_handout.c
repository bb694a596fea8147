/* Students get only what is named, and a lab that may be misread is not handed out. */
#include <string.h>
#include <unistd.h>

#include "analysis/core/files.h"
#include "tests/support/sheets.h"

static void edit_file(const char *folder, const char *name, const char *old,
                      const char *replacement)
{
    write_text(folder, name, edited(read_text(folder, name), old, replacement));
}

static const char *new_lab(void)
{
    const char *const lab = path_in(scratch_dir(), "mylab");
    assert_status(PLAB("lab", "new", lab), 0);
    return lab;
}

static void assert_holds(const char *folder, const char *expected)
{
    g_autoptr(GString) names = g_string_new(NULL);
    g_auto(folder_walk_t) walk = folder_walk(folder);
    while (folder_next(&walk)) {
        if (walk.is_file && *walk.name != '.')
            list_append(names, " ", "%s", walk.relative);
    }
    assert_string_equal(names->str, expected);
}

static void a_handout_gives_nothing_away(void **state G_GNUC_UNUSED)
{
    skip_without_program("cc");
    const char *const lab = new_lab();
    write_text(lab, "key.md", PLAB("worksheet", "--lab", lab, "--student", "x1").out);
    assert_status(PLAB("autograder", "--lab", lab, "--out", path_in(lab, "autograder.zip")), 0);
    for (const char *const *name = STRINGS("private/notes.txt", "key.txt", "Copy of lab.ini",
                                           "solution.c", "gradebook.csv", "pages/a1.html", "walk");
         *name; name++)
        write_text(lab, *name, "the answer");
    const char *const out = path_in(lab, "handout");
    const outcome_t outcome = PLAB("lab", "handout", lab, "--out", out);
    assert_status(outcome, 0);
    assert_holds(out, "lab.ini sheet.md walk.c");
    assert_contains(outcome.out, ": Copy of lab.ini, autograder.zip, gradebook.csv, key.md, "
                                 "key.txt, pages, private, solution.c, walk\n");
    for (const char *const *secret = STRINGS("formula", "percent(", "hit rate", "must", "amdahl");
         *secret; secret++)
        assert_lacks(read_text(out, "lab.ini"), *secret);
    assert_lacks(read_text(out, "sheet.md"), "cache line");
    g_autoptr(GString) theirs =
        g_string_new(PLAB("worksheet", "--lab", out, "--student", "x1").out);
    g_string_replace(theirs, out, lab, 0);
    assert_string_equal(theirs->str, read_text(lab, "key.md"));
    assert_status(PLAB("lab", "handout", lab, "--out", out), 2);
    assert_contains(PLAB("worksheet", "--lab", out).err, "add --student ID");
}

static const char *lab_with(const char *settings)
{
    const char *const lab = scratch_dir();
    g_autofree char *text = g_strconcat(settings, "[answer time]\nunit = s\nformula = 1\n", NULL);
    write_text(lab, "lab.ini", text);
    write_text(lab, "sheet.md", "## Q1. How long\n\n| Run | Time |\n|-|-|\n| a | |\n");
    return lab;
}

static void commands_and_the_files_key_name_what_is_copied(void **state G_GNUC_UNUSED)
{
    const char *const lab = lab_with("[lab]\nname = x\nfiles = data/, *.pdf, private/x.txt\n"
                                     "[given n]\nvalues = 3, 4\n"
                                     "[program p]\nbuild = true -Iinclude {variant}.c ../up.c .\n"
                                     "run = ./tools/go.sh --from=in{size}.txt\ninput = words.txt\n"
                                     "variants = a, b\nsizes = 1, {n}\nmeasure = time\n");
    for (const char *const *name =
             STRINGS("a.c", "b.c", "c.c", "include/x.h", "in1.txt", "in2.txt", "in4.txt",
                     "words.txt", "data/1", "data/private/2", "data/.3", "notes.pdf",
                     "old/notes.pdf", "private/x.txt", "tools/solve.sh");
         *name; name++)
        write_text(lab, *name, "");
    write_script(lab, "tools/go.sh", "true");
    require(symlink("../c.c", path_in(lab, "data/link")) == 0);
    const char *const out = path_in(scratch_dir(), "out");
    assert_status(PLAB("lab", "handout", lab, "--out", out), 0);
    assert_holds(out, "a.c b.c data/1 in1.txt in4.txt include/x.h lab.ini notes.pdf sheet.md "
                      "tools/go.sh words.txt");
    require(g_file_test(path_in(out, "tools/go.sh"), G_FILE_TEST_IS_EXECUTABLE));

    edit_file(lab, "lab.ini", "*.pdf", "note.pdf");
    const outcome_t mistyped = PLAB("lab", "handout", lab, "--out", path_in(lab, "again"));
    assert_status(mistyped, 2);
    assert_contains(mistyped.err, "lab.ini:3: note.pdf names no file");
}

static void a_copy_that_does_not_build_is_not_written(void **state G_GNUC_UNUSED)
{
    skip_without_program("cc");
    skip_without_program("make");
    const char *const lab =
        lab_with("[lab]\nname = x\n[program p]\nbuild = make\nrun = ./go\nmeasure = time\n");
    write_text(lab, "Makefile", "go: go.c\n\tcc -o go go.c\n");
    write_text(lab, "go.c", "int main(void) { return 0; }\n");
    assert_status(RUN("make", "-C", lab), 0);
    const char *const out = path_in(scratch_dir(), "out");
    const outcome_t refused = PLAB("lab", "handout", lab, "--out", out);
    assert_status(refused, 2);
    assert_contains(refused.err, "go.c");
    assert_contains(refused.err, "files = ");
    require(!file_exists(out, "lab.ini"));

    edit_file(lab, "lab.ini", "name = x\n", "name = x\nfiles = go.c\n");
    assert_status(PLAB("lab", "handout", lab, "--out", out), 0);
    assert_holds(out, "Makefile go.c lab.ini sheet.md");
}

static void other_words_may_stand_before_the_program(void **state G_GNUC_UNUSED)
{
    skip_without_program("make");
    const char *const lab = lab_with("[lab]\nname = x\n[program p]\nbuild = MADE=go make\n"
                                     "run = LOG=a/b ./go\nmeasure = time\n[program q]\n"
                                     "build = MADE=on make\nrun = nice ./on\nmeasure = time\n");
    write_text(lab, "Makefile", "all:\n\ttouch $(MADE)\n");
    write_text(lab, "go", "\177ELF, as the author built it");
    write_text(lab, "on", "\177ELF, as the author built it");
    const char *const out = path_in(scratch_dir(), "out");
    assert_status(PLAB("lab", "handout", lab, "--out", out), 0);
    assert_holds(out, "Makefile lab.ini sheet.md");
}

static void a_copy_is_proved_as_it_would_be_measured(void **state G_GNUC_UNUSED)
{
    const char *const lab =
        lab_with("[lab]\nname = x\n[program p]\nbuild = true\nrun = cat\n"
                 "prepare = touch made.txt\ninput = made.txt\nmeasure = time\n");
    assert_status(PLAB("lab", "handout", lab, "--out", path_in(scratch_dir(), "out")), 0);

    edit_file(lab, "lab.ini", "prepare = touch made.txt\ninput = made.txt", "input = my words");
    write_text(lab, "my words", "");
    assert_status(PLAB("lab", "handout", lab, "--out", path_in(scratch_dir(), "out")), 0);

    edit_file(lab, "lab.ini", "build = true", "build = true $CFLAGS");
    const outcome_t refused = PLAB("lab", "handout", lab, "--out", path_in(scratch_dir(), "out"));
    assert_status(refused, 2);
    assert_contains(refused.err, "lab.ini:4: no shell runs a command");
}

static void what_may_be_misread_is_a_fault(void **state G_GNUC_UNUSED)
{
    static const struct {
        const char *file;
        const char *old;
        const char *replacement;
        const char *fault;
    } slips[] = {
        {"sheet.md", "<!-- key:", "`x`<!-- key:", "would see this key"},
        {"sheet.md", "<!-- key:", "<!\xE2\x80\x93 key:", "would see this key"},
        {"sheet.md", "<!-- key:", "<-- Key:", "would see this key"},
        {"sheet.md", "it. -->", "it. \xE2\x80\x93>", "never ends"},
        {"sheet.md", "it. -->", "it. \xE2\x80\x93>\n<!-- a note -->", "still open"},
        {"sheet.md", "A column uses", "--> A column uses", "has ended the key"},
        {"lab.ini", "the hit rate\n", "the hit rate\n points = 5\n", "looks like a key"},
        {"lab.ini", "4, 6, 8, 12, 16", "1,500, 2,500", "starts a new value"},
        {"lab.ini", "4, 6, 8, 12, 16", "1,500", "starts a new value"},
        {"lab.ini", "4, 6, 8, 12, 16", "1,5 2,5", "starts a new value"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(slips); i++) {
        const char *const lab = new_lab();
        edit_file(lab, slips[i].file, slips[i].old, slips[i].replacement);
        const outcome_t check = PLAB("lab", "check", lab);
        assert_status(check, 1);
        assert_contains(check.out, slips[i].file);
        assert_contains(check.out, slips[i].fault);
        assert_status(PLAB("lab", "handout", lab, "--out", path_in(lab, "out")), 2);
        assert_status(PLAB("worksheet", "--lab", lab, "--student", "x1"), 2);
        assert_status(PLAB("lab", "tables", lab), 0);
    }
}

static void plain_lists_arrows_and_quoted_comments_are_not(void **state G_GNUC_UNUSED)
{
    const char *const lab = new_lab();
    edit_file(lab, "lab.ini", "4, 6, 8, 12, 16", "100,200,300");
    edit_file(lab, "sheet.md", "## Q2.", "Rows --> columns. `<!--` starts a comment.\n\n## Q2.");
    assert_status(PLAB("lab", "check", lab), 0);
    for (const char *const *name = STRINGS("perceptron", "companions", "example"); *name; name++)
        assert_status(PLAB("lab", "check", *name), 0);
}

static void a_handout_has_just_the_readings_that_are_copied(void **state G_GNUC_UNUSED)
{
    const char *const lab = scratch_dir();
    write_text(lab, "sheet.md", "## Q1. Time\n\n|Run|Time|Gain|\n|-|-|-|\n|a| | |\n|b| | |\n");
    write_text(lab, "lab.ini",
               "[program go]\nrun = true {variant}\nvariants = a, b\nmeasure = time, compare\n"
               "[answer time]\nunit = s\npredict = no\n"
               "reading = go_times.time_s where variant={case}\n"
               "[answer gain]\nunit = x\nformula[a] = 1\nformula[b] = time[a] / time[b]\n"
               "reading = go_comparison.speedup where variant={case}\n");
    const char *const out = path_in(scratch_dir(), "handout");
    assert_status(PLAB("lab", "handout", lab, "--out", out), 0);
    assert_contains(read_text(out, "lab.ini"), "go_times.time_s");
    assert_lacks(read_text(out, "lab.ini"), "go_comparison");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_handout_gives_nothing_away),
        cmocka_unit_test(commands_and_the_files_key_name_what_is_copied),
        cmocka_unit_test(a_copy_that_does_not_build_is_not_written),
        cmocka_unit_test(other_words_may_stand_before_the_program),
        cmocka_unit_test(a_copy_is_proved_as_it_would_be_measured),
        cmocka_unit_test(what_may_be_misread_is_a_fault),
        cmocka_unit_test(plain_lists_arrows_and_quoted_comments_are_not),
        cmocka_unit_test(a_handout_has_just_the_readings_that_are_copied),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
