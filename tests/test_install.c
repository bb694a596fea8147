/* The make targets around the build: install and uninstall. */
#include <string.h>

#include "tests/support/testing.h"

static const char prefix[] = "opt/our lab's";

static outcome_t make(const char *target, const char *destination)
{
    g_autofree char *build = g_strconcat("BUILD=", built_file(""), NULL);
    g_autofree char *destdir = g_strconcat("DESTDIR=", destination, NULL);
    g_autofree char *prefix_option = g_strconcat("PREFIX=/", prefix, NULL);
    /* -o all: the programs are built, and others are running them. */
    return RUN("make", "-C", source_file(""), "-o", "all", target, build, destdir, prefix_option);
}

static void an_installed_copy_works_alone_and_uninstalls_cleanly(void **state G_GNUC_UNUSED)
{
    const char *const staged = scratch_dir();
    const char *const root = path_in(staged, prefix);
    write_text(root, "share/man/man1/plab-unrelated.1", "somebody else's");
    assert_status(make("install", staged), 0);
    assert_status(make("install", staged), 0);

    const char *const results = scratch_dir();
    assert_status(RUN("env", "-u", "PLAB_HOME", "-u", "PLAB_NO_PACKAGES", path_in(root, "bin/plab"),
                      "report", "--only=trace,flops", "--out", results),
                  0);
    assert_contains(read_text(results, "manifest.json"), "lib/perceptron-lab/O3/perceptron");
    const char *const idle =
        write_text(scratch_dir(), "idle.c",
                   "#include \"perceptron/fc_layer.h\"\nvoid fc_activate(const fc_layer_t *l) {}\n"
                   "void fc_calc_grads(const fc_layer_t *l) {}\n"
                   "void fc_fix_weights(const fc_layer_t *l) {}\n");
    assert_contains(RUN("env", "-u", "PLAB_HOME", "-u", "PLAB_NO_PACKAGES",
                        path_in(root, "bin/plab"), "race", idle)
                        .out,
                    "Wrong: fc_activate gives sums[0]");
    assert_status(RUN(path_in(root, "bin/perceptron"), "--dataset=synthetic-8x2"), 0);
    assert_contains(read_text(root, "share/man/man1/plab-check.1"), "\\fB\\-\\-json\\fR");
    assert_contains(read_text(root, "share/man/man1/perceptron.1"), ".SH EXAMPLES");

    assert_status(make("uninstall", staged), 0);
    const outcome_t left = RUN("find", staged, "!", "-type", "d", "-printf", "%f\n");
    assert_string_equal(left.out, "plab-unrelated.1\n");
}

static void bash_completes_commands_options_and_names(void **state G_GNUC_UNUSED)
{
    skip_without_program("bash");
    const char *const script = "source \"$1\"; shift; COMP_WORDS=(\"$@\"); COMP_CWORD=$(($# - 1));"
                               "_perceptron_lab \"$1\"; echo \"${COMPREPLY[*]}\"";
    const char *const cases[][4] = {
        {"render report\n", "re"},
        {"--only --out\n", "report", "--o"},
        {"mix matmul memcheck machine\n", "report", "--only", "m"},
        {"cifar10 cifar100\n", "run", "ci"},
        {"counts\n", "profile", "--only", "c"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const outcome_t outcome =
            RUN("bash", "-c", script, "bash", source_file("packaging/completion.bash"),
                plab_program(), cases[i][1], cases[i][2], cases[i][3]);
        g_auto(GStrv) wanted = g_strsplit_set(cases[i][0], " \n", -1);
        for (char **word = wanted; **word; word++)
            assert_contains(outcome.out, *word);
        assert_int_equal(strlen(outcome.out), strlen(cases[i][0]));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_installed_copy_works_alone_and_uninstalls_cleanly),
        cmocka_unit_test(bash_completes_commands_options_and_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
