/* massif's curve and who holds the memory at its peak; memcheck's findings, with their meanings. */
#include "analysis/metrics/formulas.h"
#include "analysis/studies/valgrind_view.h"

enum { SHOWN_SITES = 6 };

double heap_present(section_t *section, const char *prefix, const massif_t *profile,
                    const char *subject, double expected_bytes)
{
    report_t *const report = section->report;
    const char *const name = phrase("%sheap", prefix);
    table_t *const curve = report_add_table_as(report, "heap_curve", name);
    EACH (const massif_snapshot_t, at, profile->snapshots) {
        TABLE_ROW(curve, SOURCE_COUNTED, PUT("run", subject), PUT("instructions", at->time),
                  PUT("heap_bytes", at->heap_bytes), PUT("extra_bytes", at->extra_bytes),
                  PUT("expected_bytes", expected_bytes));
    }
    const double peak_bytes = table_number(curve, profile->peak, "heap_bytes");
    table_t *const sites = report_add_table_as(report, "heap_sites", phrase("%s_sites", name));
    EACH (const massif_site_t, site, profile->peak_sites) {
        if (site->bytes > 0.0)
            TABLE_ROW(sites, SOURCE_COUNTED,
                      PUT("function", *site->function ? site->function : "(small ones)"),
                      PUT("place", site->place), PUT("bytes", site->bytes),
                      PUT("share_pct", percent(site->bytes, peak_bytes)));
    }
    if (peak_bytes == 0.0)
        return peak_bytes;

    SECTION_PLOT(section, curve, "Bytes on the heap against instructions executed",
                 .script = "heap");
    section_rows(section, sites, 0, SHOWN_SITES);
    if (!profile->is_peak_exact)
        section_text(section, "Nothing was freed after the largest snapshot, and massif fixes a "
                              "peak only then, so the last allocations may be missing from it.");
    return peak_bytes;
}

typedef struct {
    const char *kind;
    const char *meaning;
} meaning_t;

static const meaning_t meanings[] = {
    {"InvalidWrite", "A write outside any live block, which corrupts whatever is there."},
    {"InvalidRead",
     "A read outside any live block: past an end, after free, or through a bad pointer."},
    {"UninitCondition",
     "A branch depends on memory that was never set, so either way may be taken."},
    {"UninitValue", "A value that was never set is used as an address or an index."},
    {"FishyValue", "A size is so large that it must be a negative number converted to size_t."},
    {"InvalidFree",
     "A pointer is freed that is not a live block: freed before, or never allocated."},
    {"MismatchedFree", "A block is released by the wrong function, such as new[] by free."},
    {"InvalidJump", "A jump or return goes where there is no code, often from a damaged stack."},
    {"Overlap", "The source and destination of a copy overlap; memmove allows that."},
    {"SyscallParam", "Memory that is unset or out of bounds is passed to the kernel."},
    {"ReallocSizeZero", "realloc is given the size 0, which C libraries treat differently."},
    {"Leak_DefinitelyLost",
     "A block allocated here was never freed, and no pointer to it is left."},
};

const char *phrase_place(const memcheck_place_t *place)
{
    const char *const function = *place->function ? place->function : "code with no symbol";
    if (*place->file && !isnan(place->line))
        return phrase("%s (%s:%.0f)", function, place->file, place->line);
    g_autofree char *object = g_path_get_basename(place->object);
    return *place->object ? phrase("%s (in %s)", function, object) : "an unknown place";
}

static const char *full_message(const memcheck_error_t *error)
{
    if (!*error->detail)
        return error->message;
    const bool has_place = *error->detail_place.object;
    return phrase("%s. %s%s%s", error->message, error->detail, has_place ? " in " : "",
                  has_place ? phrase_place(&error->detail_place) : "");
}

/* In the middle of a run, memcheck can call a block lost that the program would go on to free. */
static bool was_stopped(const memcheck_t *log)
{
    return *log->signal;
}

void memcheck_add_rows(table_t *table, const char *program, const memcheck_t *log)
{
    EACH (const memcheck_error_t, error, log->errors) {
        if (was_stopped(log) && !isnan(error->leaked_bytes))
            continue;
        const meaning_t *const known = FIND_BY(ROWS(meanings), const meaning_t, kind, error->kind);
        TABLE_ROW(table, SOURCE_COUNTED, PUT("program", program), PUT("kind", error->kind),
                  PUT("function", error->place.function), PUT("file", error->place.file),
                  PUT("line", error->place.line), PUT("place", phrase_place(&error->place)),
                  PUT("count", error->count), PUT("leaked_bytes", error->leaked_bytes),
                  PUT("meaning", known ? known->meaning : "See memcheck's message."),
                  PUT("message", full_message(error)));
    }
}

double memcheck_leaked_bytes(const memcheck_t *log)
{
    double bytes = log->is_complete && !was_stopped(log) ? 0.0 : NAN;
    EACH (const memcheck_error_t, error, log->errors)
        bytes += fmax(error->leaked_bytes, 0.0);
    return bytes;
}
