#include "analysis/class/zip.h"

#include <archive.h>
#include <archive_entry.h>
#include <time.h>

struct zip {
    struct archive *writer;
    GByteArray *bytes;
};

static la_ssize_t collect(struct archive *writer G_GNUC_UNUSED, void *all, const void *bytes,
                          size_t size)
{
    g_byte_array_append(all, bytes, (guint)size);
    return (la_ssize_t)size;
}

zip_t *zip_new(void)
{
    zip_t *const zip = g_new(zip_t, 1);
    *zip = (zip_t){.writer = archive_write_new(), .bytes = g_byte_array_new()};
    archive_write_set_format_zip(zip->writer);
    archive_write_set_bytes_per_block(zip->writer, 0);
    archive_write_open(zip->writer, zip->bytes, NULL, collect, NULL);
    return zip;
}

void zip_free(zip_t *zip)
{
    if (!zip)
        return;
    archive_write_free(zip->writer);
    g_byte_array_unref(zip->bytes);
    g_free(zip);
}

void zip_add(zip_t *zip, const char *name, unsigned mode, const void *bytes, size_t size)
{
    struct archive_entry *const entry = archive_entry_new();
    archive_entry_set_pathname(entry, name);
    archive_entry_set_mode(entry, AE_IFREG | mode);
    archive_entry_set_size(entry, (la_int64_t)size);
    archive_entry_set_mtime(entry, time(NULL), 0);
    archive_write_header(zip->writer, entry);
    archive_write_data(zip->writer, bytes, size);
    archive_entry_free(entry);
}

GBytes *zip_finish(zip_t *zip)
{
    archive_write_close(zip->writer);
    return g_bytes_new(zip->bytes->data, zip->bytes->len);
}
