#include "analysis/core/config.h"
#include "analysis/core/files.h"
#include "tests/support/testing.h"

static config_t *load(const char *text, GError **error)
{
    return config_load(write_text(scratch_dir(), "mine.ini", text), error);
}

static void files_as_people_type_them_give_the_same_settings(void **state G_GNUC_UNUSED)
{
    const char *const forms[] = {
        "[workloads]\nmnist=7\n[limits]\ntimeout_s=2.5\n",
        "\xEF\xBB\xBF[workloads]\r\nmnist = 7\r\n\r\n[limits]\r\ntimeout_s = 2,5\r\n",
        "[workloads]\nmnist\u00A0= \"7\"\n[limits]\ntimeout_s = '2.5' # s\n",
        "[workloads] #few\nemnist = 150\n    mnist = 7 #few\n[limits]\ntimeout_s = 2.5\n",
        "; mine\n[Workloads]\n  MNIST = 7  # few\n[LIMITS]\nTimeout_S\t=\t2.50",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(config_t) config = load(forms[i], &error);
        assert_no_error(error);
        assert_int_equal(config_size(config, "workloads", "mnist"), 7);
        assert_near(config_number(config, "limits", "timeout_s"), 2.5, 0.0);
        assert_int_equal(config_size(config, "workloads", "emnist"), 150);
    }
}

static void a_bad_setting_names_the_file_and_the_key(void **state G_GNUC_UNUSED)
{
    const char *const cases[][2] = {
        {"[workloads]\nminst = 7\n", "[workloads] minst is not a setting"},
        {"[loads]\nmnist = 7\n", "the groups are"},
        {"[workloads]\nmnist = 0\n", "[workloads] mnist = 0 is not allowed"},
        {"[workloads]\nmnist = 2.5\n", "mnist = 2.5"},
        {"[workloads]\nmnist = 1,000\n", "thousands"},
        {"[workloads]\nmnist = 1.000\n", "thousands"},
        {"[workloads]\nmnist =\n", "mnist"},
        {"[workloads]\nmnist = 1\nmnist = 2\n", "mnist is set twice"},
        {"[workloads]\nmnist = 1\n[Workloads]\nMNIST = 2\n",
         "mine.ini:4: [workloads] mnist is set twice"},
        {"[scaling]\nsweep_inputs = 200, 1,000\n", "sweep_inputs"},
        {"[trace]\nworkload = imagenet\n", "one of mnist"},
        {"[memcheck]\ndataset = mnst\n", "[memcheck] dataset: unknown dataset"},
        {"[accesses]\ndataset = synthetic-0x3\n", "[accesses] dataset: "},
        {"[matmul]\nsizes =\n", "at least one"},
        {"[callgrind]\nd1_kib = 48\n", "[callgrind] d1_kib is a cache that valgrind cannot"},
        {"[callgrind]\nl2_ways = 12\n", "(l2_ways x line_bytes) a power of two"},
        {"mnist = 7\n", "[group]"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        assert_null(load(cases[i][0], &error));
        assert_error(error, PLAB_ERROR_INPUT, cases[i][1]);
        assert_contains(error->message, "mine.ini");
    }
}

static void lists_take_any_usual_separator(void **state G_GNUC_UNUSED)
{
    const char *const lists[] = {"8 24 40", "8,24,40", "8, 24, 40", "8;24;40;"};
    g_autoptr(config_t) config = config_load(NULL, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        assert_true(config_set(config, "scaling", "sweep_inputs", lists[i], NULL));
        assert_string_equal(config_text(config, "scaling", "sweep_inputs"), "8 24 40");
    }
}

static void a_record_from_another_version_keeps_what_it_has(void **state G_GNUC_UNUSED)
{
    json_t *const record = json_pack("{s:{s:s, s:s}}", "workloads", "mnist", "9", "gone", "1");
    g_autoptr(config_t) config = config_from_json(record, NULL);
    json_decref(record);
    assert_int_equal(config_size(config, "workloads", "mnist"), 9);
    assert_int_equal(config_size(config, "workloads", "cifar100"), 5);
}

static void quotes_keep_a_comment_sign(void **state G_GNUC_UNUSED)
{
    g_autoptr(config_t) config = load("[canvas]\nassignment = \"Lab #2\" # ours\n", NULL);
    assert_string_equal(config_text(config, "canvas", "assignment"), "Lab #2");
}

/* Wherever the source names a setting by two literals, or a flag names its own. */
static void every_setting_that_the_source_names_is_defined(void **state G_GNUC_UNUSED)
{
    g_autoptr(config_t) config = config_load(NULL, NULL);
    g_autoptr(GRegex) use = g_regex_new("(?|\\bconfig_\\w+\\([^\";]+\"([\\w.]+)\",\\s+\"(\\w+)\"[,)"
                                        "]|\\.setting = \"(\\w+)\\.(\\w+))",
                                        0, 0, NULL);
    size_t uses = 0;
    g_auto(folder_walk_t) walk = folder_walk(source_file("analysis"));
    while (folder_next(&walk)) {
        if (!g_str_has_suffix(walk.name, ".c"))
            continue;
        g_autoptr(GMatchInfo) match = NULL;
        g_regex_match(use, read_text(walk.root, walk.relative), 0, &match);
        for (; g_match_info_matches(match); g_match_info_next(match, NULL), uses++) {
            g_auto(GStrv) parts = g_match_info_fetch_all(match);
            config_text(config, parts[1], parts[2]); /* an unknown one is fatal here */
        }
    }
    assert_true(uses > 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_as_people_type_them_give_the_same_settings),
        cmocka_unit_test(a_bad_setting_names_the_file_and_the_key),
        cmocka_unit_test(quotes_keep_a_comment_sign),
        cmocka_unit_test(every_setting_that_the_source_names_is_defined),
        cmocka_unit_test(lists_take_any_usual_separator),
        cmocka_unit_test(a_record_from_another_version_keeps_what_it_has),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
