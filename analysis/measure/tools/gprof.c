#include "analysis/measure/tools/gprof.h"

#include <string.h>
#include <sys/gmon_out.h>
#include <unistd.h>

#include "analysis/core/files.h"

static bool keep_file(const char *from, const char *to, guint32 rate_hz, double *samples,
                      GError **error)
{
    g_autofree char *bytes = NULL;
    size_t size = 0;
    if (!g_file_get_contents(from, &bytes, &size, error))
        return false;
    /* The histogram comes first, after one byte for its tag. */
    const size_t header_at = sizeof(struct gmon_hdr) + 1;
    const size_t bins_at = header_at + sizeof(struct gmon_hist_hdr);
    guint32 bins = 0;
    if (size >= bins_at)
        memcpy(&bins, bytes + header_at + offsetof(struct gmon_hist_hdr, hist_size), sizeof bins);
    if (size < bins_at + bins * sizeof(guint16) || bytes[header_at - 1] != GMON_TAG_TIME_HIST)
        return fail_machine(error, "%s was cut short; check the free space in TMPDIR", from);
    memcpy(bytes + header_at + offsetof(struct gmon_hist_hdr, prof_rate), &rate_hz, sizeof rate_hz);
    for (size_t i = 0; i < bins; i++) {
        guint16 ticks;
        memcpy(&ticks, bytes + bins_at + i * sizeof ticks, sizeof ticks);
        *samples += ticks;
    }
    unlink(from);
    return file_write(to, bytes, size, error);
}

bool gprof_keep_run(const char *folder, const char *prefix, unsigned rate_hz, double *samples,
                    GError **error)
{
    g_auto(GStrv) names = folder_list(folder, error);
    if (!names)
        return false;
    for (char **name = names; *name; name++) {
        if (!g_str_has_prefix(*name, prefix))
            continue;
        g_autofree char *from = g_build_filename(folder, *name, NULL);
        g_autofree char *to = g_strdup_printf("%s/gmon.%u", folder, g_strv_length(names));
        return keep_file(from, to, rate_hz, samples, error);
    }
    return fail_machine(error,
                        "the run left no profile in %s; check the free space in TMPDIR, and that "
                        "it was built with -pg",
                        folder);
}

char *gprof_text(collector_t *collector, const char *program, const char *folder, GError **error)
{
    g_auto(GStrv) names = folder_list(folder, error);
    if (!names || !collector_require(collector, "gprof", error))
        return NULL;
    g_autoptr(GPtrArray) argv = g_ptr_array_new_with_free_func(g_free);
    args_add(argv, ARGS("gprof", "-b", program));
    for (char **name = names; *name; name++) {
        if (g_str_has_prefix(*name, "gmon"))
            g_ptr_array_add(argv, g_strdup(*name));
    }
    g_ptr_array_add(argv, NULL);
    const process_t process = {.argv = (const char *const *)argv->pdata, .cwd = folder};
    g_auto(process_result_t) result = {0};
    return collector_run(collector, &process, &result, error) ? g_steal_pointer(&result.out) : NULL;
}
