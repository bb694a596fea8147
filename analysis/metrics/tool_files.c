#include "analysis/metrics/tool_files.h"

static char *read_file(const raw_t *raw, const char *name, const char *ending, GError **error)
{
    return raw_text(raw, arena_format(raw->arena, "%s%s", name, ending), error);
}

static void *keep(const raw_t *raw, const char *name, const char *ending, void *parsed,
                  GDestroyNotify release, GError **error)
{
    if (parsed)
        return raw_keep(raw, parsed, release);
    g_prefix_error(error, "%s/raw/%s/%s%s: ", raw->results_dir, raw->study, name, ending);
    return NULL;
}

callgrind_t *callgrind_load(const raw_t *raw, const char *name, GError **error)
{
    g_autofree char *text = read_file(raw, name, ".callgrind", error);
    if (!text)
        return NULL;
    return keep(raw, name, ".callgrind", callgrind_parse(text, error),
                (GDestroyNotify)callgrind_free, error);
}

disassembly_t *objdump_load(const raw_t *raw, const char *name, GError **error)
{
    g_autofree char *text = read_file(raw, name, ".objdump", error);
    if (!text)
        return NULL;
    return keep(raw, name, ".objdump", objdump_parse(text, error), (GDestroyNotify)disassembly_free,
                error);
}

gprof_t *gprof_load(const raw_t *raw, const char *name, GError **error)
{
    g_autofree char *text = read_file(raw, name, ".gprof", error);
    if (!text)
        return NULL;
    return keep(raw, name, ".gprof", gprof_parse(text, error), (GDestroyNotify)gprof_free, error);
}

massif_t *massif_load(const raw_t *raw, const char *name, GError **error)
{
    g_autofree char *text = read_file(raw, name, ".massif", error);
    if (!text)
        return NULL;
    return keep(raw, name, ".massif", massif_parse(text, error), (GDestroyNotify)massif_free,
                error);
}

memcheck_t *memcheck_load(const raw_t *raw, const char *name, GError **error)
{
    g_autofree char *text = read_file(raw, name, ".memcheck.xml", error);
    if (!text)
        return NULL;
    return keep(raw, name, ".memcheck.xml", memcheck_parse(text, error),
                (GDestroyNotify)memcheck_free, error);
}
