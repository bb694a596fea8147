#include "analysis/studies/memcheck_present.h"

#include <math.h>
#include <string.h>

static const column_t columns[] = {
    {"program", "Program", SHOW_NEVER}, {"kind", "Kind", SHOW_CODE},
    {"function", "", SHOW_NEVER},       {"file", "", SHOW_NEVER},
    {"line", "", SHOW_NEVER},           {"place", "Where", SHOW_CODE},
    {"count", "Times", SHOW_COUNT},     {"leaked_bytes", "", SHOW_NEVER},
    {"meaning", "Meaning", SHOW_TEXT},  {"message", "memcheck says", SHOW_TEXT},
};

static const struct {
    const char *kind;
    const char *meaning;
} meanings[] = {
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

static const char *meaning_of(const char *kind)
{
    for (size_t i = 0; i < G_N_ELEMENTS(meanings); i++) {
        if (strcmp(meanings[i].kind, kind) == 0)
            return meanings[i].meaning;
    }
    return "See memcheck's message.";
}

table_t *memcheck_table_new(report_t *report, const char *name)
{
    return REPORT_TABLE(report, name, columns);
}

const char *memcheck_place_text(report_t *report, const memcheck_place_t *place)
{
    const char *const function = *place->function ? place->function : "code with no symbol";
    if (*place->file && !isnan(place->line))
        return report_format(report, "%s (%s:%.0f)", function, place->file, place->line);
    g_autofree char *object = g_path_get_basename(place->object);
    return *place->object ? report_format(report, "%s (in %s)", function, object)
                          : "an unknown place";
}

static const char *full_message(report_t *report, const memcheck_error_t *error)
{
    if (!*error->detail)
        return error->message;
    const bool has_place = *error->detail_place.object;
    return report_format(report, "%s. %s%s%s", error->message, error->detail,
                         has_place ? " in " : "",
                         has_place ? memcheck_place_text(report, &error->detail_place) : "");
}

/* In the middle of a run, memcheck can call a block lost that the program would go on to free. */
static bool was_stopped(const memcheck_t *log)
{
    return *log->signal;
}

void memcheck_table_add(report_t *report, table_t *table, const char *program,
                        const memcheck_t *log)
{
    for (guint i = 0; i < log->errors->len; i++) {
        const memcheck_error_t *const error = &g_array_index(log->errors, memcheck_error_t, i);
        if (was_stopped(log) && !isnan(error->leaked_bytes))
            continue;
        TABLE_ADD(table, SOURCE_COUNTED, TEXT(program), TEXT(error->kind),
                  TEXT(error->place.function), TEXT(error->place.file), NUMBER(error->place.line),
                  TEXT(memcheck_place_text(report, &error->place)), NUMBER(error->count),
                  NUMBER(error->leaked_bytes), TEXT(meaning_of(error->kind)),
                  TEXT(full_message(report, error)));
    }
}

double memcheck_leaked_bytes(const memcheck_t *log)
{
    double bytes = log->is_complete && !was_stopped(log) ? 0.0 : NAN;
    for (guint i = 0; i < log->errors->len; i++)
        bytes += fmax(g_array_index(log->errors, memcheck_error_t, i).leaked_bytes, 0.0);
    return bytes;
}
