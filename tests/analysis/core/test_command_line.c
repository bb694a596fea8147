#include "analysis/core/command_line.h"
#include "tests/support/testing.h"

static void what_only_a_shell_could_do_is_refused(void **state G_GNUC_UNUSED)
{
    const char *const refused[] = {
        "./spin $N",
        "./spin \"$N\"",
        "./spin \"size ${N}\"",
        "./spin \"`nproc`\"",
        "./spin \"$(nproc)\"",
        "sh -c 'echo $1' \"$N\"",
        "gcc -c \"$FILE\"",
        "PATH=~/bin tool",
        "PATH=a:~/bin tool",
        "cat ~/words",
        "a | b",
        "sort < words",
        "cat *.c",
        "push -c \"$N\"",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++) {
        g_autoptr(GError) error = NULL;
        g_auto(GStrv) words = command_line_split(refused[i], &error);
        assert_error(error, PLAB_ERROR_INPUT, "no shell runs a command");
    }
}

static void what_a_shell_would_leave_alone_is_a_word(void **state G_GNUC_UNUSED)
{
    const char *const cases[][2] = {
        {"sh -c \"echo $N\"", "echo $N"},
        {"A=1 /bin/bash -e -lc \"a | b $N\"", "a | b $N"},
        {"awk '{print $1}'", "{print $1}"},
        {"grep \"end$\"", "end$"},
        {"echo \"\\$N\"", "$N"},
        {"diff a a~", "a~"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(GStrv) words = command_line_split(cases[i][0], NULL);
        require(words);
        assert_string_equal(words[g_strv_length(words) - 1], cases[i][1]);
    }
}

static const char *output_of(const command_line_t *command)
{
    require(command);
    g_auto(process_result_t) result = {0};
    require(process_run(&command->process, &result, NULL));
    return g_intern_string(result.out);
}

static void the_commands_own_path_and_folder_find_its_program(void **state G_GNUC_UNUSED)
{
    const command_setting_t setting = {.folder = scratch_dir()};
    write_script(setting.folder, "new/true", "echo new $A");
    const char *const cases[][2] = {
        {"true", ""},
        {"PATH=new:/usr/bin:/bin true", "new\n"},
        {"PATH=none:/usr/bin:/bin true", ""},
        {"A='b c' new/true", "new b c\n"},
    };
    g_autoptr(arena_t) arena = arena_new();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const command_line_t *const typed =
            command_line_from_text(arena, cases[i][0], setting, NULL);
        assert_string_equal(output_of(typed), cases[i][1]);
        const command_line_t *const quoted =
            command_line_from_words(arena, STRINGS(cases[i][0]), setting, NULL);
        assert_string_equal(output_of(quoted), cases[i][1]);
    }
    g_autoptr(GError) error = NULL;
    assert_null(command_line_from_text(arena, "PATH=none true", setting, &error));
    assert_error(error, PLAB_ERROR_INPUT, "there is no program \"true\"");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_only_a_shell_could_do_is_refused),
        cmocka_unit_test(what_a_shell_would_leave_alone_is_a_word),
        cmocka_unit_test(the_commands_own_path_and_folder_find_its_program),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
