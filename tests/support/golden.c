#include "tests/support/golden.h"

#include <string.h>

#include "analysis/report/writers.h"

enum { SCREEN_WIDTH = 80 };

static char *without_scratch_dirs(const char *text)
{
    g_autoptr(GRegex) scratch =
        g_regex_new("(/[\\w.-]+)*/plab-test-\\w{6}/\\w{6}", G_REGEX_RAW, 0, NULL);
    return g_regex_replace_literal(scratch, text, -1, 0, "SCRATCH", 0, NULL);
}

void check_golden(const char *name, const char *text, const char *file, int line)
{
    const char *const folder = source_file("tests/golden");
    g_autofree char *actual = without_scratch_dirs(text);
    if (g_getenv("PLAB_UPDATE_GOLDEN"))
        write_text(folder, name, actual);
    if (!file_exists(folder, name))
        test_fail(file, line, "there is no tests/golden/%s; `make golden` writes it", name);
    if (strcmp(actual, read_text(folder, name)) == 0)
        return;
    const outcome_t diff =
        RUN("diff", "-u", path_in(folder, name), write_text(scratch_dir(), "actual", actual));
    fputs(diff.out, stderr);
    test_fail(file, line, "tests/golden/%s differs; if that is meant, run `make golden`", name);
}

void check_golden_report(const char *name, const report_t *report, const char *study,
                         const char *file, int line)
{
    g_autoptr(GString) page = g_string_new(NULL);
    for (guint i = 0; i < report->sections->len; i++) {
        const section_t *const section = report->sections->pdata[i];
        if (study && g_strcmp0(section->study, study) != 0)
            continue;
        page_append_section(page, section);
        if (section->headline)
            g_string_append_printf(page, "In the summary: %s\n\n", section->headline);
    }
    require(page->len > 0);
    g_autofree char *page_name = g_strconcat(name, ".md", NULL);
    check_golden(page_name, page->str, file, line);

    g_autofree char *screen = terminal_from_report(report, study, SCREEN_WIDTH);
    g_autofree char *screen_name = g_strconcat(name, ".txt", NULL);
    if (*screen || file_exists(source_file("tests/golden"), screen_name))
        check_golden(screen_name, screen, file, line);
}
