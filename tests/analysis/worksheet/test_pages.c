/* Every study's whole page, from the fixed timings of a stored folder. */
#include "analysis/measure/study.h"
#include "tests/support/golden.h"
#include "tests/support/releases.h"

static void assert_pages(const char *root, const char *folder)
{
    g_autoptr(report_t) report = rendered(path_in(root, folder));
    const study_t *study = NULL;
    for (size_t i = 0; (study = study_at(i)); i++) {
        g_autofree char *name = g_strdup_printf("studies/%s/%s", folder, study->name);
        if (study->group != STUDY_COMMAND && raw_study_exists(path_in(root, folder), study->name))
            assert_golden_report(name, report, study->name);
    }
}

static void each_page_is_as_expected_with_counters_and_without(void **state G_GNUC_UNUSED)
{
    const char *const root = release_unpacked("format2.tar.xz");
    assert_pages(root, "results");
    assert_pages(root, "counters");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_page_is_as_expected_with_counters_and_without),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
