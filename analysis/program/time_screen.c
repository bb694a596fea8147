/* The time profile on one screen of 80 columns. */
#include <math.h>

#include "analysis/metrics/amdahl.h"
#include "analysis/metrics/formulas.h"
#include "analysis/program/time_present.h"
#include "analysis/report/terminal.h"

#define LEAST_PCT 0.5
enum {
    SHOWN_FUNCTIONS = 8,
    SHOWN_LINES = 5,
    COLUMNS = 80
};

G_GNUC_PRINTF(2, 3) static void append_row(GString *screen, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *row = g_strchomp(g_strdelimit(terminal_escape(text), "\n", ' '));
    const bool fits = g_utf8_strlen(row, -1) <= COLUMNS;
    g_autofree char *shown = fits ? g_strdup(row) : g_utf8_substring(row, 0, COLUMNS - 3);
    g_string_append_printf(screen, "%s%s\n", shown, fits ? "" : "...");
}

static void append_findings(GString *screen, const section_t *section)
{
    g_autofree char *headline = terminal_from_markdown(section->headline);
    g_string_append_printf(screen, "%s\n  %s\n", section->title, headline);
    for (guint i = 0; i < section->blocks->len; i++) {
        const block_t *const block = &g_array_index(section->blocks, block_t, i);
        if (block->kind != BLOCK_WARNING)
            continue;
        g_autofree char *warning = terminal_from_markdown(block->text);
        g_string_append_printf(screen, "  Note: %s\n", warning);
    }
}

static void append_usage(GString *screen, const time_profile_t *profile)
{
    const sampled_run_t *const run = &profile->samples->run;
    const bool is_known = run->peak_bytes >= 0.0 && run->peak_bytes < 0x1p63;
    g_autofree char *peak =
        is_known ? g_format_size((guint64)run->peak_bytes) : g_strdup("unknown");
    GString *const size = g_string_new(peak);
    g_string_replace(size, "\u00a0", " ", 0);
    append_row(screen, "  %.3f s elapsed, %.3f user, %.3f system; %.0f thread%s; peak memory %s",
               run->elapsed_s / run->runs, run->user_s / run->runs, run->system_s / run->runs,
               run->threads, run->threads == 1.0 ? "" : "s", size->str);
    g_string_free(size, true);
}

static void append_functions(GString *screen, const time_profile_t *profile)
{
    const double runs = profile->samples->run.runs;
    append_row(screen,
               "    Self    95%% interval  +Callees  Amdahl  Function (%.0f samples, %.0f run%s)",
               profile->sample_count, runs, runs == 1.0 ? "" : "s");
    for (guint i = 0; i < MIN(profile->functions->len, SHOWN_FUNCTIONS); i++) {
        const time_share_t *const share = &g_array_index(profile->functions, time_share_t, i);
        const estimate_t self = time_profile_pct(profile, share->self_s);
        if (self.value < LEAST_PCT)
            break;
        const double bound = amdahl_bound(self.value / 100.0);
        g_autofree char *shown = g_strdup_printf("%.2f", bound);
        append_row(screen, "  %5.1f%%  %5.1f to %5.1f    %5.1f%%  %6s  %s", self.value, self.low,
                   self.high, percent(share->inclusive_s, profile->total_s),
                   bound < 1000.0 ? shown : ">999", share->place->function->name);
    }
}

static void append_lines(GString *screen, const time_profile_t *profile)
{
    g_autoptr(GArray) lines = own_lines(profile);
    for (guint i = 0; i < MIN(lines->len, SHOWN_LINES); i++) {
        const own_line_t *const line = &g_array_index(lines, own_line_t, i);
        const double share_pct = percent(line->seconds, profile->total_s);
        g_autofree char *file = g_path_get_basename(line->place->file->path);
        if (share_pct >= LEAST_PCT)
            append_row(screen, "  %5.1f%%  %s:%-4u %s", share_pct, file, line->place->line,
                       line->text);
    }
}

char *time_screen(const time_profile_t *profile)
{
    g_autoptr(report_t) report = report_new();
    section_t *const time = report_section(report, "", TIME_TITLE);
    section_t *const lines = report_section(report, "", LINES_TITLE);
    time_present(time, profile);
    lines_present(lines, profile, NULL);

    GString *const screen = g_string_new(NULL);
    append_findings(screen, time);
    append_usage(screen, profile);
    if (profile->sample_count > 0.0) {
        append_functions(screen, profile);
        append_findings(screen, lines);
        append_lines(screen, profile);
    }
    return g_string_free(screen, false);
}
