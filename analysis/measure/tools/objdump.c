/* Disassembles part of a file, or the instructions that a profile executed. */
#include "analysis/measure/tools/places.h"

/* One objdump covers a run of nearby sites: starting another costs about as much as this gap. */
enum {
    GAP_BYTES = 64 << 10,
    RANGE_BYTES = 2 << 20,
    FIXED_PROGRAM_START = 0x400000, /* of one that is linked with -no-pie */
};

static size_t range_length(const callgrind_site_t *sites, size_t count)
{
    size_t length = 1;
    while (length < count && sites[length].function->object == sites->function->object &&
           sites[length].address - sites[length - 1].address < GAP_BYTES &&
           sites[length].address - sites->address < RANGE_BYTES)
        length++;
    return length;
}

/* Under the name of the sites' object, whichever file was read: that is how they are found. */
static void keep_executed(GString *kept, char *output, const callgrind_site_t *sites, size_t count)
{
    size_t next = 0;
    const char *format = NULL;
    const char *label = NULL;
    lines_t lines = {0};
    for (lines.rest = output; lines_next(&lines);) {
        guint64 address = 0;
        if (!objdump_line_address(lines.line, &address)) {
            const char *const found = g_strrstr(lines.line, OBJDUMP_FORMAT_MARK);
            format = found ? found : format;
            label = objdump_line_symbol(lines.line) ? lines.line : label;
            continue;
        }
        while (next < count && sites[next].address < address)
            next++;
        if (next == count || sites[next].address != address)
            continue;
        if (format)
            g_string_append_printf(kept, "%s%s\n", sites->function->object, format);
        if (label)
            g_string_append_printf(kept, "%s\n", label);
        g_string_append_printf(kept, "%s\n", lines.line);
        format = label = NULL;
    }
}

char *objdump_range(collector_t *collector, const char *file, guint64 start, guint64 end,
                    GError **error)
{
    g_autofree char *from = g_strdup_printf("--start-address=%#" G_GINT64_MODIFIER "x", start);
    g_autofree char *to = g_strdup_printf("--stop-address=%#" G_GINT64_MODIFIER "x", end);
    const process_t process = {
        .argv = ARGS("objdump", "-d", "--no-show-raw-insn", from, to, file),
        .env = ARGS("DEBUGINFOD_URLS="),
        .may_fail = true,
    };
    return collector_output(collector, &process, error);
}

static bool disassemble_range(collector_t *collector, const char *file,
                              const callgrind_site_t *sites, size_t count, GString *kept,
                              GError **error)
{
    if (!g_path_is_absolute(file))
        return true;
    g_autofree char *output = objdump_range(collector, file, sites->address,
                                            sites[count - 1].address + OPCODE_LONGEST_BYTES, error);
    if (output)
        keep_executed(kept, output, sites, count);
    return output != NULL;
}

char *objdump_executed(collector_t *collector, const callgrind_t *profile, const char *program,
                       GError **error)
{
    g_autoptr(GString) kept = g_string_new(NULL);
    for (size_t first = 0; first < profile->sites->len;) {
        const callgrind_site_t *const sites = array_item(profile->sites, first);
        /* A call from before counting began is placed inside an instruction: no place to start. */
        if (sites->executions == 0.0) {
            first++;
            continue;
        }
        const size_t count = range_length(sites, profile->sites->len - first);
        const size_t before = kept->len;
        if (!disassemble_range(collector, sites->function->object, sites, count, kept, error))
            return NULL;
        /* callgrind puts PLT stubs in no object, and a caller in its callee's if it misses a
         * return. */
        if (kept->len == before && sites->address >= FIXED_PROGRAM_START &&
            !disassemble_range(collector, program, sites, count, kept, error))
            return NULL;
        first += count;
    }
    return g_utf8_make_valid(kept->str, (gssize)kept->len);
}
