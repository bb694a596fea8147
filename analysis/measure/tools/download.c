#include "analysis/measure/tools/download.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>

#include "analysis/core/files.h"
#include "analysis/core/process.h"

enum {
    CURL_CANNOT_WRITE = 23,
    PROGRESS_STEP_PCT = 10,
};

typedef struct {
    const download_t *download;
    const char *part_path;
    size_t shown_pct;
} transfer_t;

char *download_path(const download_t *download)
{
    return g_build_filename(download->data_dir, download->release->folder, download->file->name,
                            NULL);
}

static size_t file_size(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? (size_t)status.st_size : 0;
}

static bool is_official(const char *path, const official_file_t *official)
{
    g_autoptr(FILE) file = file_size(path) == official->bytes ? file_open(path, NULL) : NULL;
    if (!file)
        return false;
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    guchar block[1 << 16];
    for (size_t size; interrupt_check(NULL) && (size = fread(block, 1, sizeof block, file)) > 0;)
        g_checksum_update(checksum, block, (gssize)size);
    return strcmp(g_checksum_get_string(checksum), official->sha256) == 0;
}

/* A mirror is laid out like a data folder, or holds the files side by side. */
static GPtrArray *list_urls(const download_t *download)
{
    GPtrArray *const urls = g_ptr_array_new_with_free_func(g_free);
    const char *const name = download->file->name;
    EACH (const char, mirror, download->mirrors) {
        g_autofree char *folder = g_canonicalize_filename(mirror, NULL);
        g_autofree char *base =
            strstr(mirror, "://") ? g_strdup(mirror) : g_filename_to_uri(folder, NULL, NULL);
        g_ptr_array_add(urls, g_build_path("/", base, download->release->folder, name, NULL));
        g_ptr_array_add(urls, g_build_path("/", base, name, NULL));
    }
    EACH (const char, base, download->mirrors ? NULL : &download->release->addresses[0])
        g_ptr_array_add(urls, g_strconcat(base, name, NULL));
    return urls;
}

static void show_progress(void *context)
{
    transfer_t *const transfer = context;
    const download_t *const download = transfer->download;
    const size_t pct = 100 * file_size(transfer->part_path) / download->file->bytes;
    if (!download->progress || pct < transfer->shown_pct + PROGRESS_STEP_PCT)
        return;
    transfer->shown_pct = pct;
    g_autofree char *size = g_format_size(download->file->bytes);
    g_autofree char *text = g_strdup_printf("%s: %zu%% of %s", download->file->name, pct, size);
    download->progress(text);
}

/* Goes on to the next address only after a failure which that may cure. */
static bool fetch(const download_t *download, const char *part_path, GError **error)
{
    const official_file_t *const official = download->file;
    g_autofree char *most = g_strdup_printf("%zu", official->bytes);
    g_autoptr(GPtrArray) urls = list_urls(download);
    g_autoptr(GString) failures = g_string_new(NULL);
    EACH (const char, url, urls) {
        const process_t curl = {
            .argv = ARGS("curl", "--fail", "--location", "--silent", "--show-error", "--globoff",
                         "--proto", "=https,http,file", "--connect-timeout", "20", "--speed-limit",
                         "1000", "--speed-time", "60", "--max-filesize", most, "--output",
                         part_path, "--url", url),
            .may_fail = true,
            .tick = show_progress,
            .context = &(transfer_t){.download = download, .part_path = part_path},
        };
        g_auto(process_result_t) result = {0};
        if (!process_run(&curl, &result, error))
            return false;
        if (result.exit_status == CURL_CANNOT_WRITE || result.signal == SIGXFSZ)
            return fail_machine(error, "cannot write %s (%zu bytes) under %s; check the free space",
                                official->name, official->bytes, download->data_dir);
        const bool is_done = result.exit_status == 0 && is_official(part_path, official);
        if (!interrupt_check(error))
            return false;
        if (is_done)
            return true;
        g_string_append_printf(failures, "%s: %s; ", url,
                               result.exit_status == 0 ? "wrong checksum (SHA-256)"
                               : result.signal         ? "curl was killed"
                                                       : g_strstrip(result.err));
    }
    return fail_machine(error,
                        "cannot fetch %s. %scheck the connection, or name another source with "
                        "--mirror or PLAB_DATA_MIRROR",
                        official->name, failures->str);
}

static bool cannot_write(const char *path, GError **error)
{
    return fail_machine(error, "cannot write %s (%s); check free space and permissions", path,
                        g_strerror(errno));
}

static bool put_in_place(const char *part_path, const char *path, download_outcome_t *outcome,
                         GError **error)
{
    g_autofree char *old_path = g_strconcat(path, ".old", NULL);
    for (int number = 2; folder_has("", old_path); number++) {
        g_free(old_path);
        old_path = g_strdup_printf("%s.%d.old", path, number);
    }
    *outcome = rename(path, old_path) == 0 ? DOWNLOAD_REPLACED : DOWNLOAD_FETCHED;
    return ((*outcome == DOWNLOAD_REPLACED || errno == ENOENT) && rename(part_path, path) == 0) ||
           cannot_write(path, error);
}

bool download_run(const download_t *download, download_outcome_t *outcome, GError **error)
{
    g_autofree char *path = download_path(download);
    *outcome = DOWNLOAD_PRESENT;
    if (is_official(path, download->file))
        return true;

    g_autofree char *folder = g_path_get_dirname(path);
    if (!interrupt_check(error) || !process_require("curl", error) || !folder_make(folder, error))
        return false;
    g_autofree char *absolute = g_canonicalize_filename(folder, NULL);
    g_autofree char *part_path = g_build_filename(absolute, ".download-XXXXXX", NULL);
    const int part = g_mkstemp_full(part_path, O_WRONLY | O_CLOEXEC, 0666);
    if (part < 0)
        return cannot_write(path, error);
    const bool is_done = fetch(download, part_path, error) &&
                         (fsync(part) == 0 || cannot_write(path, error)) &&
                         put_in_place(part_path, path, outcome, error);
    close(part);
    if (!is_done) {
        unlink(part_path);
        rmdir(folder); /* if nothing else is in it */
    }
    return is_done;
}
