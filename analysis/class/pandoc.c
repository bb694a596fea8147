#include "analysis/class/pandoc.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "analysis/class/odt.h"
#include "analysis/core/files.h"
#include "analysis/core/process.h"

enum {
    PANDOC_BAD_OPTION = 6 /* its exit status */
};

static char *convert(const char *path, const char *format, GError **error)
{
    g_autofree char *filter = home_path("configs/plain-tables.lua");
    g_autofree char *heap = g_strdup_printf("-M%dm", PANDOC_HEAP_MIB_LIMIT);
    const process_t process = {
        .argv = ARGS("pandoc", "+RTS", heap, "-RTS", "--sandbox", "--from", format, "--to",
                     "gfm-raw_html", "--wrap=none", "--lua-filter", filter),
        .input = path,
        .timeout_s = PANDOC_SECONDS_LIMIT,
        .may_fail = true,
    };
    g_auto(process_result_t) result = {0};
    if (!process_run(&process, &result, error))
        return NULL;
    if (result.exit_status == 0)
        return text_from_bytes(result.out, strlen(result.out), error);

    g_autofree char *cause = g_utf8_make_valid(result.err, (gssize)strcspn(result.err, "\n"));
    if (result.exit_status == PANDOC_BAD_OPTION)
        g_set_error(error, PLAB_ERROR, PLAB_ERROR_UNAVAILABLE,
                    "reading it needs pandoc 2.15 or later, for its sandbox, and this is older");
    else if (result.timed_out)
        set_input_error(error, "pandoc was stopped after %d s", PANDOC_SECONDS_LIMIT);
    else
        set_input_error(error, "pandoc could not read it (%s)", cause);
    return NULL;
}

static char *convert_odt(const char *path, GError **error)
{
    g_autoptr(GBytes) odt = file_read(path, PANDOC_ODT_LIMIT, error);
    if (!odt)
        return NULL;
    g_autoptr(GBytes) mended = odt_with_plain_tables(odt, error);
    if (!mended)
        return NULL;
    const int file = memfd_create("odt", MFD_CLOEXEC);
    const size_t size = g_bytes_get_size(mended);
    g_autofree char *copy = g_strdup_printf("/proc/self/fd/%d", file);
    char *markdown = NULL;
    if (file >= 0 && write(file, g_bytes_get_data(mended, NULL), size) == (ssize_t)size)
        markdown = convert(copy, "odt", error);
    else
        set_machine_error(error, "cannot keep a copy of it in memory: %s", g_strerror(errno));
    if (file >= 0)
        close(file);
    return markdown;
}

char *pandoc_markdown(const char *path, const char *format, GError **error)
{
    if (!process_require("pandoc", NULL)) {
        g_set_error(error, PLAB_ERROR, PLAB_ERROR_UNAVAILABLE,
                    "reading it needs pandoc 2.15 or later, which is not installed; `make setup "
                    "GOALS=grading` fetches it");
        return NULL;
    }
    return strcmp(format, "odt") == 0 ? convert_odt(path, error) : convert(path, format, error);
}
