#include "analysis/report/profile_view.h"

#include "analysis/metrics/formulas.h"

enum {
    SHOWN_INSTRUCTIONS = 60,
    NEARBY_INSTRUCTIONS = 8,
    TAB_COLUMNS = 4,
};

/* gprof's rounding can put a share over 100%. */
static double bound_of(estimate_t pct)
{
    return amdahl_bound(pct.value > 100.0 ? 1.0 : pct.value / 100.0);
}

void profile_put_row(table_t *table, const profile_t *profile, const profile_row_t *row)
{
    const place_t *const place = &row->place;
    const executed_t executed = profile_executed(profile, row->grouping, place);
    source_t source = profile->source;
    if (table_has_column(table, "instructions") && !isnan(executed.instructions))
        source |= SOURCE_COUNTED | (isnan(executed.l1_misses) ? 0 : SOURCE_SIMULATED);
    table_row(table, source);
    TABLE_OFFER(
        table, PUT("function", place->function->name), PUT("object", place->function->object),
        PUT("inlined_into", place->holder == place->function ? "" : place->holder->name),
        PUT("file", place->file ? place->file->path : ""), PUT("line", place->line),
        PUT("calls", row->calls), PUT("samples", row->samples), PUT("self_pct", row->self_pct),
        PUT("inclusive_pct", row->inclusive_pct),
        PUT("amdahl_max", row->is_blurred ? NAN : bound_of(row->self_pct)),
        PUT("inclusive_amdahl_max", bound_of(row->inclusive_pct)),
        PUT("self_s", ratio(row->self, profile->runs)), PUT("self_instructions", row->self),
        PUT("instructions", executed.instructions), PUT("l1_misses", executed.l1_misses),
        PUT("mispredictions", executed.mispredictions), PUT("function_pct", row->inclusive_pct),
        PUT("loop_pct", profile_pct(profile, row->loop.seconds)),
        PUT("loop_instructions", row->loop.count),
        PUT("packed_instructions", row->loop.is_known ? (double)row->loop.packed : NAN),
        PUT("vector_bits", row->loop.vector_bits ? (double)row->loop.vector_bits : NAN));
}

table_t *profile_tabulate(table_t *table, const profile_t *profile, profile_grouping_t grouping,
                          size_t limit)
{
    size_t rank = 0;
    EACH (const profile_row_t, row, profile->rows[grouping]) {
        if (rank == limit || (grouping == BY_LOOP && row->loop.count == 0) ||
            (grouping == BY_LINE && row->self == 0.0 && !row->place.file->is_own))
            continue;
        profile_put_row(table, profile, row);
        rank++;
        TABLE_OFFER(table, PUT("rank", rank));
    }
    return table;
}

const char *phrase_short_name(const char *name, size_t letters)
{
    if (strlen(name) <= letters)
        return name;
    g_autoptr(GString) kept = g_string_new(NULL);
    size_t depth = 0;
    for (const char *at = name; *at; at++) {
        if (depth == 0 && g_str_has_prefix(at, "operator")) {
            const size_t length = strlen("operator") + strspn(at + strlen("operator"), "<=>-");
            g_string_append_len(kept, at, (gssize)length);
            at += length - 1;
        } else if (*at == '<') {
            g_string_append(kept, depth++ == 0 ? "<>" : "");
        } else if (depth == 0) {
            g_string_append_c(kept, *at);
        } else if (*at == '>') {
            depth--;
        }
    }
    return phrase("%s", kept->str);
}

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

static void add_source(section_t *section, const profile_t *profile, const listing_t *listing)
{
    const bool has_counts = profile->most_executed != NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    EACH (const listed_line_t, line, listing->source) {
        if (line_index == 0 || line[-1].file != line->file) {
            g_autofree char *name = g_path_get_basename(line->file->path);
            g_string_append_printf(text, "%s    Time%s   Line  ", line_index ? "\n" : "",
                                   has_counts ? "  Instr. L1 miss Mispred" : "");
            append_code(text, name);
        } else if (line[-1].line + 1 != line->line) {
            g_string_append_printf(text, "%*s\n", has_counts ? 39 : 15, "...");
        }
        const place_t place = {.holder = listing->holder, .file = line->file, .line = line->line};
        const profile_row_t *const row = profile_row_at(profile, BY_HELD_LINE, &place);
        append_share(text, row ? row->inclusive : 0.0, profile->total);
        if (has_counts) {
            const executed_t on = profile_executed(profile, BY_HELD_LINE, &place);
            append_share(text, on.instructions, profile->executed.instructions);
            append_share(text, on.l1_misses, profile->executed.l1_misses);
            append_share(text, on.mispredictions, profile->executed.mispredictions);
        }
        g_string_append_printf(text, "%7u  ", line->line);
        append_code(text, line->text);
    }
    section_listing(section, text->str);
}

const char *phrase_vectors(listed_loop_t loop)
{
    if (!loop.is_known)
        return "is for a CPU whose instructions plab does not know";
    if (loop.packed && !loop.vector_bits)
        return "uses vectors as wide as the CPU has (SVE)";
    if (loop.packed && loop.scalar_fp > loop.packed)
        return phrase("is mostly scalar, with some %u-bit vectors", loop.vector_bits);
    if (loop.packed)
        return phrase("uses %u-bit vectors", loop.vector_bits);
    if (loop.moved_bits)
        return phrase("moves %u-bit vectors, but computes on none", loop.moved_bits);
    return "is scalar: it uses no vectors";
}

/* Of a long loop, the stretch with most time. */
static guint first_shown(listed_loop_t loop, const double *seconds)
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

static void add_instructions(section_t *section, const profile_t *profile, const profile_row_t *row,
                             guint first, guint count)
{
    g_autoptr(GString) text = g_string_new("    Time   Line  Address  Instruction\n");
    for (guint i = first; i < MIN(first + count, row->listing->code->len); i++) {
        const listed_instruction_t *const at = ITEM_AT(row->listing->code, i);
        append_share(text, row->instruction_s[i], profile->total);
        /* With no precision, a line that is not known, 0, is blank. */
        g_string_append_printf(text, "%7.0u %8" G_GINT64_MODIFIER "x  ", at->line, at->address);
        /* A jump's label repeats the function's name, mangled. */
        g_autofree char *code =
            g_strndup(at->text, at->opcode.target ? strcspn(at->text, "<") : strlen(at->text));
        append_code(text, g_strchomp(code));
    }
    section_listing(section, text->str);
}

static void add_loop(section_t *section, const profile_t *profile, const profile_row_t *row)
{
    const listed_loop_t loop = row->loop;
    if (loop.count) {
        section_text(section,
                     "Its hottest loop has %u instructions and %.1f%% of the time. It %s.%s",
                     loop.count, percent(loop.seconds, profile->total), phrase_vectors(loop),
                     loop.count > SHOWN_INSTRUCTIONS ? " This is its hottest stretch:" : "");
        add_instructions(section, profile, row, first_shown(loop, row->instruction_s),
                         MIN(loop.count, SHOWN_INSTRUCTIONS));
        return;
    }
    guint hottest = 0;
    for (guint i = 1; i < row->listing->code->len; i++)
        hottest = row->instruction_s[i] > row->instruction_s[hottest] ? i : hottest;
    section_text(section, "None of its time is in a loop of its own. Most of it is here:");
    add_instructions(section, profile, row, hottest - MIN(hottest, NEARBY_INSTRUCTIONS),
                     2 * NEARBY_INSTRUCTIONS + 1);
}

static void explain_source(section_t *section, const profile_t *profile, const listing_t *listing)
{
    const source_file_t *file = NULL;
    EACH (const profile_row_t, line, profile->rows[BY_HELD_LINE])
        file = !file && line->place.holder == listing->holder ? line->place.file : file;
    if (file && listing->source->len == 0)
        section_text(section, "Its source, %s, was not on the machine.", phrase_code(file->path));
    else if (file && file->is_newer)
        section_warning(section,
                        "%s was changed after the program was built, so these may be the wrong "
                        "lines. Build it again.",
                        phrase_code(file->path));
}

void profile_show_code(section_t *section, const profile_t *profile, const profile_row_t *row)
{
    const listing_t *const listing = row->listing;
    g_autofree char *object = g_path_get_basename(listing->holder->object);
    const double library_pct = row->inclusive_pct.value - row->self_pct.value;
    section_text(section, "### %s\n\nIn %s, with %.1f%% of the time%s.",
                 phrase_code(listing->holder->name), phrase_code(object), row->inclusive_pct.value,
                 library_pct > 0.5
                     ? phrase(", of which %.1f points are in the libraries it calls", library_pct)
                     : "");
    explain_source(section, profile, listing);
    if (listing->source->len)
        add_source(section, profile, listing);
    if (listing->code->len)
        add_loop(section, profile, row);
    else
        section_text(section,
                     "Its machine code is not shown: objdump was missing, or could not read it.");
}

void profile_show_legend(section_t *section, const profile_t *profile)
{
    section_text(section,
                 "Every share below is of the whole profile. Time is sampled, and a line's "
                 "includes the library functions that it calls. A sample usually lands on the "
                 "instruction after the one that was slow.%s",
                 profile->most_executed
                     ? " Instructions are counted, and L1 misses and mispredictions simulated, "
                       "under valgrind; those are of the line's own code."
                     : "");
}
