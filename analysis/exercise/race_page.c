#include <math.h>
#include <string.h>

#include "analysis/exercise/race.h"
#include "analysis/report/terminal.h"

enum {
    SCREEN_COLUMNS = 96,
    QUOTED_LINES = 12
};

void race_say(race_page_t page, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *markdown = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    section_text(page.section, "%s", markdown);

    g_autofree char *plain = terminal_from_markdown(markdown);
    g_auto(GStrv) words = g_strsplit(plain, " ", -1);
    size_t column = 0;
    for (char **word = words; *word; word++) {
        const bool is_full = column > 0 && column + 1 + strlen(*word) > SCREEN_COLUMNS;
        const char *const gap = is_full ? "\n  " : column ? " " : "";
        g_string_append_printf(page.screen, "%s%s", gap, *word);
        column = (is_full ? 0 : column) + strlen(gap) + strlen(*word);
    }
    g_string_append_c(page.screen, '\n');
}

void race_show(race_page_t page, const table_t *table)
{
    section_table(page.section, table);
    g_autofree char *text = terminal_from_table(table);
    const bool has_gap = page.screen->len == 0 || g_str_has_suffix(page.screen->str, "\n\n");
    g_string_append_printf(page.screen, "%s%s\n", has_gap ? "" : "\n", text);
}

void race_quote(race_page_t page, const char *text)
{
    g_autofree char *safe = g_strchomp(terminal_escape(text));
    if (!*safe)
        return;
    section_listing(page.section, safe);
    g_auto(GStrv) lines = g_strsplit(safe, "\n", QUOTED_LINES + 1);
    for (size_t i = 0; lines[i]; i++)
        g_string_append_printf(page.screen, "    %s\n", i < QUOTED_LINES ? lines[i] : "...");
}

const char *race_cell(report_t *report, const race_entry_t *entry, figure_t speedup)
{
    const char *const verdict = race_verdict(entry, speedup);
    if (isnan(speedup.value))
        return verdict;
    return report_format(report, "%.*f %s", speedup.value < 0.1 ? 3 : 2, speedup.value, verdict);
}
