#include "analysis/program/code_view.h"

#include <math.h>
#include <string.h>

#include "analysis/metrics/formulas.h"

enum {
    SHOWN_INSTRUCTIONS = 60,
    NEARBY_INSTRUCTIONS = 8,
    LISTED_LINES = 1000,
    TAB_COLUMNS = 4
};

static const column_t loop_columns[] = {
    {"function", "Function", SHOW_CODE},
    {"function_pct", "Time (%)", SHOW_NUMBER},
    {"loop_pct", "In its hottest loop (%)", SHOW_NUMBER},
    {"ci_low_pct", "95% from", SHOW_NUMBER},
    {"ci_high_pct", "to", SHOW_NUMBER},
    {"loop_instructions", "Instructions in the loop", SHOW_COUNT},
    {"packed_instructions", "On vectors", SHOW_COUNT},
    {"vector_bits", "Vector bits", SHOW_COUNT},
};

static const column_t line_columns[] = {
    {"file", "File", SHOW_CODE},
    {"line", "Line", SHOW_COUNT},
    {"function", "Function", SHOW_CODE},
    {"self_pct", "Time (%)", SHOW_NUMBER},
    {"instructions", "Instructions", SHOW_COUNT},
    {"l1_misses", "L1 misses", SHOW_COUNT},
    {"mispredictions", "Mispredictions", SHOW_COUNT},
    {"inclusive_pct", "With calls (%)", SHOW_NUMBER},
};

/* Blank for nothing at all, so that the eye finds the lines that matter. */
static void append_share(GString *text, double part, double whole)
{
    if (part == 0.0)
        g_string_append_printf(text, "%8s", "");
    else if (isnan(percent(part, whole)))
        g_string_append_printf(text, "%8s", "n/a");
    else
        g_string_append_printf(text, "%7.1f%%", percent(part, whole));
}

/* On one line, with tabs as spaces. */
static void append_code(GString *text, const char *code)
{
    const size_t start = text->len;
    for (; *code; code++) {
        g_string_append_c(text, g_ascii_iscntrl(*code) ? ' ' : *code);
        while (*code == '\t' && (text->len - start) % TAB_COLUMNS)
            g_string_append_c(text, ' ');
    }
    g_string_append_c(text, '\n');
}

static double line_seconds(const hot_code_t *hot, const listed_line_t *line)
{
    for (guint i = 0; i < hot->lines->len; i++) {
        const hot_place_t *const at = &g_array_index(hot->lines, hot_place_t, i);
        if (at->place->file == line->file && at->place->line == line->line)
            return at->seconds;
    }
    return 0.0;
}

static void add_source(section_t *section, const time_profile_t *profile, const hot_code_t *hot,
                       const listing_t *listing, const placed_counts_t *counts)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < listing->source->len; i++) {
        const listed_line_t *const line = &g_array_index(listing->source, listed_line_t, i);
        if (i == 0 || line[-1].file != line->file) {
            g_autofree char *name = g_path_get_basename(line->file->path);
            g_string_append_printf(text, "%s    Time%s   Line  ", i ? "\n" : "",
                                   counts ? "  Instr. L1 miss Mispred" : "");
            append_code(text, name);
        } else if (line[-1].line + 1 != line->line) {
            g_string_append_printf(text, "%*s\n", counts ? 39 : 15, "...");
        }
        append_share(text, line_seconds(hot, line), profile->total_s);
        if (counts) {
            const placed_t on = placed_on_held_line(counts, hot->holder, line->file, line->line);
            append_share(text, on.instructions, counts->total.instructions);
            append_share(text, on.l1_misses, counts->total.l1_misses);
            append_share(text, on.mispredictions, counts->total.mispredictions);
        }
        g_string_append_printf(text, "%7u  ", line->line);
        append_code(text, line->text);
    }
    section_listing(section, text->str);
}

const char *code_view_vectors(report_t *report, hot_loop_t loop)
{
    if (!loop.is_known)
        return "is for a CPU whose instructions plab does not know";
    if (loop.packed && !loop.vector_bits)
        return "uses vectors as wide as the CPU has (SVE)";
    if (loop.packed && loop.scalar_fp > loop.packed)
        return report_format(report, "is mostly scalar, with some %u-bit vectors",
                             loop.vector_bits);
    if (loop.packed)
        return report_format(report, "uses %u-bit vectors", loop.vector_bits);
    if (loop.moved_bits)
        return report_format(report, "moves %u-bit vectors, but computes on none", loop.moved_bits);
    return "is scalar: it uses no vectors";
}

/* Of a long loop, the stretch with most time. */
static guint first_shown(hot_loop_t loop, const double *seconds)
{
    guint best = loop.first;
    double gained_s = 0.0;
    double most_s = 0.0;
    for (guint i = loop.first; i + SHOWN_INSTRUCTIONS < loop.first + loop.count; i++) {
        gained_s += seconds[i + SHOWN_INSTRUCTIONS] - seconds[i];
        if (gained_s > most_s + 1e-9) {
            most_s = gained_s;
            best = i + 1;
        }
    }
    return best;
}

static void add_instructions(section_t *section, const time_profile_t *profile,
                             const hot_code_t *hot, const listing_t *listing, hot_loop_t loop)
{
    g_autoptr(GArray) seconds = hot_code_seconds(hot, listing);
    const guint first = first_shown(loop, (const double *)seconds->data);
    g_autoptr(GString) text = g_string_new("    Time   Line  Address  Instruction\n");
    for (guint i = first; i < first + MIN(loop.count, SHOWN_INSTRUCTIONS); i++) {
        const listed_instruction_t *const at =
            &g_array_index(listing->code, listed_instruction_t, i);
        append_share(text, g_array_index(seconds, double, i), profile->total_s);
        /* With no precision, a line that is not known, 0, is blank. */
        g_string_append_printf(text, "%7.0u %8" G_GINT64_MODIFIER "x  ", at->line, at->address);
        /* A jump's label repeats the function's name, mangled. */
        g_autofree char *code =
            g_strndup(at->text, at->opcode.target ? strcspn(at->text, "<") : strlen(at->text));
        append_code(text, g_strchomp(code));
    }
    section_listing(section, text->str);
}

static hot_loop_t around_hottest(const hot_code_t *hot, const listing_t *listing)
{
    g_autoptr(GArray) seconds = hot_code_seconds(hot, listing);
    guint hottest = 0;
    for (guint i = 1; i < seconds->len; i++) {
        if (g_array_index(seconds, double, i) > g_array_index(seconds, double, hottest))
            hottest = i;
    }
    const guint first = hottest - MIN(hottest, NEARBY_INSTRUCTIONS);
    return (hot_loop_t){.first = first,
                        .count = MIN(seconds->len - first, 2 * NEARBY_INSTRUCTIONS + 1)};
}

void code_view_add_loop(section_t *section, const time_profile_t *profile, const listing_t *listing)
{
    if (listing->code->len == 0) {
        section_text(section, "Its machine code is not shown: objdump was missing, or could not "
                              "read it.");
        return;
    }
    g_autoptr(hot_code_t) hot = hot_code_of(profile->samples, listing->holder);
    hot_loop_t loop = hot_loop_of(hot, listing);
    if (loop.count == 0) {
        section_text(section, "None of its time is in a loop of its own. Most of it is here:");
        loop = around_hottest(hot, listing);
    } else {
        section_text(section,
                     "Its hottest loop has %u instructions and %.1f%% of the time. It %s.%s",
                     loop.count, percent(loop.seconds, profile->total_s),
                     code_view_vectors(section->report, loop),
                     loop.count > SHOWN_INSTRUCTIONS ? " This is its hottest stretch:" : "");
    }
    add_instructions(section, profile, hot, listing, loop);
}

static void explain_source(section_t *section, const hot_code_t *hot, const listing_t *listing)
{
    const sampled_file_t *const file =
        hot->lines->len ? g_array_index(hot->lines, hot_place_t, 0).place->file : NULL;
    if (file && listing->source->len == 0)
        section_text(section, "Its source, %s, was not on the machine.",
                     report_code(section->report, file->path));
    else if (file && file->is_newer)
        section_warning(section,
                        "%s was changed after the program was built, so these may be the wrong "
                        "lines. Build it again.",
                        report_code(section->report, file->path));
}

void code_view_add(section_t *section, const time_profile_t *profile, const listing_t *listing,
                   const placed_counts_t *counts)
{
    report_t *const report = section->report;
    g_autoptr(hot_code_t) hot = hot_code_of(profile->samples, listing->holder);
    g_autofree char *object = g_path_get_basename(listing->holder->object);
    section_text(section, "### %s\n\nIn %s, with %.1f%% of the time%s.",
                 report_code(report, listing->holder->name), report_code(report, object),
                 percent(hot->seconds, profile->total_s),
                 hot->call_s > 0.005 * profile->total_s
                     ? report_format(report, ", of which %.1f points are in the libraries it calls",
                                     percent(hot->call_s, profile->total_s))
                     : "");
    explain_source(section, hot, listing);
    if (listing->source->len)
        add_source(section, profile, hot, listing, counts);
    code_view_add_loop(section, profile, listing);
}

const table_t *code_view_loop_table(report_t *report, const char *name,
                                    const time_profile_t *profile)
{
    table_t *const table = REPORT_TABLE(report, name, loop_columns);
    for (guint i = 0; i < profile->samples->listings->len; i++) {
        const listing_t *const listing = &g_array_index(profile->samples->listings, listing_t, i);
        g_autoptr(hot_code_t) hot = hot_code_of(profile->samples, listing->holder);
        const hot_loop_t loop = hot_loop_of(hot, listing);
        if (loop.count == 0)
            continue;
        const estimate_t share = time_profile_pct(profile, loop.seconds);
        TABLE_ADD(table, SOURCE_SAMPLED, TEXT(listing->holder->name),
                  NUMBER(percent(hot->seconds, profile->total_s)), NUMBER(share.value),
                  NUMBER(share.low), NUMBER(share.high), NUMBER(loop.count),
                  NUMBER(loop.is_known ? (double)loop.packed : NAN),
                  NUMBER(loop.vector_bits ? (double)loop.vector_bits : NAN));
    }
    return table;
}

const table_t *code_view_line_table(report_t *report, const char *name,
                                    const time_profile_t *profile, const placed_counts_t *counts)
{
    table_t *const table = REPORT_TABLE(report, name, line_columns);
    for (guint i = 0; i < profile->lines->len && table_rows(table) < LISTED_LINES; i++) {
        const time_share_t *const share = &g_array_index(profile->lines, time_share_t, i);
        const place_t *const place = share->place;
        if (share->self_s == 0.0 && !place->file->is_own)
            continue;
        const placed_t on = placed_on_line(counts, place);
        const source_t source = SOURCE_SAMPLED | (isnan(on.instructions) ? 0 : SOURCE_COUNTED) |
                                (isnan(on.l1_misses) ? 0 : SOURCE_SIMULATED);
        TABLE_ADD(table, source, TEXT(place->file->path), NUMBER(place->line),
                  TEXT(place->function->name), NUMBER(percent(share->self_s, profile->total_s)),
                  NUMBER(on.instructions), NUMBER(on.l1_misses), NUMBER(on.mispredictions),
                  NUMBER(percent(share->inclusive_s, profile->total_s)));
    }
    return table;
}

void code_view_add_legend(section_t *section, const placed_counts_t *counts)
{
    section_text(
        section,
        "Every share below is of the whole profile. Time is sampled, and a line's includes "
        "the library functions that it calls. A sample usually lands on the instruction "
        "after the one that was slow.%s",
        counts ? " Instructions are counted, and L1 misses and mispredictions simulated, "
                 "under valgrind; those are of the line's own code."
               : "");
}
