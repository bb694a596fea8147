/* The hot functions' source and loops, and what to do where there is no source to show. */
#include <string.h>

#include "analysis/metrics/formulas.h"
#include "analysis/program/code_view.h"
#include "analysis/program/time_present.h"

#define NOTABLE_PCT 10.0

static const char *text_of(const listing_t *listing, const place_t *place)
{
    for (guint i = 0; i < listing->source->len; i++) {
        const listed_line_t *const line = &g_array_index(listing->source, listed_line_t, i);
        if (line->file == place->file && line->line == place->line)
            return line->text + strspn(line->text, " \t");
    }
    return "";
}

static int hottest_first(const void *a, const void *b)
{
    const double left = ((const own_line_t *)a)->seconds;
    const double right = ((const own_line_t *)b)->seconds;
    return (left < right) - (left > right);
}

GArray *own_lines(const time_profile_t *profile)
{
    GArray *const lines = g_array_new(false, false, sizeof(own_line_t));
    for (guint l = 0; l < profile->samples->listings->len; l++) {
        const listing_t *const listing = &g_array_index(profile->samples->listings, listing_t, l);
        g_autoptr(hot_code_t) hot = hot_code_of(profile->samples, listing->holder);
        for (guint i = 0; i < hot->lines->len; i++) {
            const hot_place_t *const at = &g_array_index(hot->lines, hot_place_t, i);
            const own_line_t line = {at->place, at->seconds, text_of(listing, at->place)};
            if (at->place->file->is_own)
                g_array_append_val(lines, line);
        }
    }
    g_array_sort(lines, hottest_first);
    return lines;
}

/* The object with most time that has no line, and that no line of the user's own called. */
static const sampled_function_t *least_known(const time_profile_t *profile, double *share_pct)
{
    g_autoptr(GHashTable) sums = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    const sampled_function_t *worst = NULL;
    double worst_s = 0.0;
    for (guint i = 0; i < profile->samples->stacks->len; i++) {
        const sampled_stack_t *const stack =
            &g_array_index(profile->samples->stacks, sampled_stack_t, i);
        const place_t *const place = stack->places->pdata[0];
        if (place->file || place->function->kind == FUNCTION_NONE || stack_own_place(stack) ||
            object_is_libc(place->function->object))
            continue;
        if (!g_hash_table_contains(sums, place->function->object))
            g_hash_table_insert(sums, (void *)place->function->object, g_new0(double, 1));
        double *const sum_s = g_hash_table_lookup(sums, place->function->object);
        *sum_s += stack->seconds;
        if (*sum_s > worst_s) {
            worst_s = *sum_s;
            worst = place->function;
        }
    }
    *share_pct = percent(worst_s, profile->total_s);
    return worst;
}

static bool lacks_symbols(const time_profile_t *profile, const char *object)
{
    for (guint i = 0; i < profile->functions->len; i++) {
        const time_share_t *const share = &g_array_index(profile->functions, time_share_t, i);
        const sampled_function_t *const function = share->place->function;
        if (function->object == object && function->kind == FUNCTION_UNNAMED &&
            percent(share->self_s, profile->total_s) >= 1.0)
            return true;
    }
    return false;
}

static void advise(section_t *section, const time_profile_t *profile)
{
    double share_pct = 0.0;
    const sampled_function_t *const function = least_known(profile, &share_pct);
    if (!function || share_pct < NOTABLE_PCT)
        return;
    g_autofree char *name = g_path_get_basename(function->object);
    const bool is_stripped = lacks_symbols(profile, function->object);
    const char *const remedy =
        is_stripped ? "Compile it with `-g`, and do not strip it" : "Compile it with `-g`";
    section_warning(section, "%s has no %s. %s.", report_code(section->report, name),
                    is_stripped ? "symbols, so its functions are named by their addresses"
                                : "line numbers",
                    g_str_has_prefix(function->object, "/usr/")
                        ? "Install its debug symbols, or build it with `-g`"
                        : remedy);
}

static const char *loop_text(report_t *report, const time_profile_t *profile)
{
    hot_loop_t hottest = {0};
    const char *name = NULL;
    for (guint i = 0; i < profile->samples->listings->len; i++) {
        const listing_t *const listing = &g_array_index(profile->samples->listings, listing_t, i);
        g_autoptr(hot_code_t) hot = hot_code_of(profile->samples, listing->holder);
        const hot_loop_t loop = hot_loop_of(hot, listing);
        if (loop.seconds > hottest.seconds) {
            hottest = loop;
            name = listing->holder->name;
        }
    }
    if (!name)
        return "";
    return report_format(report, "A loop in %s has %.1f%% of the time, and %s.",
                         report_code(report, name), percent(hottest.seconds, profile->total_s),
                         code_view_vectors(report, hottest));
}

static const char *line_text(report_t *report, const time_profile_t *profile)
{
    g_autoptr(GArray) lines = own_lines(profile);
    if (lines->len == 0)
        return "No source to show.";
    const own_line_t *const line = &g_array_index(lines, own_line_t, 0);
    g_autofree char *file = g_path_get_basename(line->place->file->path);
    return report_format(
        report, "%s has %.1f%% of the time.",
        report_code(report, report_format(report, "%s:%u", file, line->place->line)),
        percent(line->seconds, profile->total_s));
}

void lines_present(section_t *section, const time_profile_t *profile, const placed_counts_t *counts)
{
    report_t *const report = section->report;
    code_view_line_table(report, "program_lines", profile, counts);
    const table_t *const loops = code_view_loop_table(report, "program_loops", profile);
    const char *const loop = loop_text(report, profile);
    section_headline(section, "%s%s%s", line_text(report, profile), *loop ? " " : "", loop);
    advise(section, profile);
    if (profile->samples->listings->len == 0) {
        section_text(section, "No function has enough of the time to be shown line by line.");
        return;
    }
    if (table_rows(loops))
        section_table(section, loops);
    code_view_add_legend(section, counts);
    for (guint i = 0; i < profile->samples->listings->len; i++)
        code_view_add(section, profile, &g_array_index(profile->samples->listings, listing_t, i),
                      counts);
}
