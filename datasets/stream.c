/* The bytes of a data file or of an archive's members, in order and unzipped. */
#include "datasets/readers.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "common/text.h"

enum {
    BLOCK_BYTES = 1 << 16,
    GZIP_WINDOW_BITS = 16 + MAX_WBITS,
    MEMBER_LIMIT = 1000,
};

/* Gives up to `size` bytes and says how many: 0 at the end, -1 with *error. */
typedef ssize_t stream_source_t(void *context, void *buffer, size_t size, GError **error);

struct stream {
    char *name;
    stream_source_t *source;
    void *context;
    int file; /* -1 unless stream_open made it */
    bool is_gzip;
    bool is_between_members; /* of a gzip file, which may be several in a row */
    z_stream zlib;           /* next_in and avail_in are the unread part of `block`, gzip or not */
    size_t taken;
    size_t given;
    char start[IMPOSTOR_BYTES + 1];
    uint8_t block[BLOCK_BYTES];
};

static bool refuse_size(const stream_t *stream, GError **error)
{
    return fail_input(error,
                      "%s unpacks to over the limit of %zu MiB for a data file; " FETCH_AGAIN,
                      stream->name, STREAM_BYTE_LIMIT / MIB);
}

/* Leaves avail_in at 0 only at the end. */
static bool refill(stream_t *stream, GError **error)
{
    if (stream->zlib.avail_in > 0)
        return true;
    const ssize_t size = stream->source(stream->context, stream->block, BLOCK_BYTES, error);
    if (size < 0)
        return false;
    stream->zlib.next_in = stream->block;
    stream->zlib.avail_in = (uInt)size;
    stream->taken += (size_t)size;
    return stream->taken <= STREAM_BYTE_LIMIT || refuse_size(stream, error);
}

static stream_t *stream_allocate(const char *name, stream_source_t *source)
{
    stream_t *const stream = g_new0(stream_t, 1);
    stream->name = g_strdup(name);
    stream->source = source;
    stream->file = -1;
    return stream;
}

static bool stream_begin(stream_t *stream, GError **error)
{
    if (!refill(stream, error))
        return false;
    stream->is_gzip = stream->zlib.avail_in >= 2 && memcmp(stream->block, "\x1f\x8b", 2) == 0;
    return !stream->is_gzip || inflateInit2(&stream->zlib, GZIP_WINDOW_BITS) == Z_OK ||
           fail_machine(error, "not enough memory to unzip %s", stream->name);
}

static stream_t *stream_new(const char *name, stream_source_t *source, void *context,
                            GError **error)
{
    g_autoptr(stream_t) stream = stream_allocate(name, source);
    stream->context = context;
    return stream_begin(stream, error) ? g_steal_pointer(&stream) : NULL;
}

static ssize_t file_source(void *context, void *buffer, size_t size, GError **error)
{
    const stream_t *const stream = context;
    const ssize_t got = TEMP_FAILURE_RETRY(read(stream->file, buffer, size));
    if (got < 0)
        set_input_error(error, "cannot read %s: %s; check the file", stream->name,
                        g_strerror(errno));
    return got;
}

stream_t *stream_open(const char *path, GError **error)
{
    g_autoptr(stream_t) stream = stream_allocate(path, file_source);
    stream->context = stream;
    stream->file = open(path, O_RDONLY | O_CLOEXEC);
    if (stream->file < 0) {
        set_input_error(error, "cannot open %s: %s; check the path and its permissions", path,
                        g_strerror(errno));
        return NULL;
    }
    return stream_begin(stream, error) ? g_steal_pointer(&stream) : NULL;
}

void stream_free(stream_t *stream)
{
    if (!stream)
        return;
    if (stream->is_gzip)
        inflateEnd(&stream->zlib);
    if (stream->file >= 0)
        close(stream->file);
    g_free(stream->name);
    g_free(stream);
}

const char *stream_name(const stream_t *stream)
{
    return stream->name;
}

bool stream_is_gzip(const stream_t *stream)
{
    return stream->is_gzip;
}

static bool refuse_truncated(const stream_t *stream, GError **error)
{
    return fail_input(error, "%s is truncated: it ends after %zu bytes; " FETCH_AGAIN, stream->name,
                      stream->taken);
}

static void pass_input(z_stream *zlib, uInt size)
{
    zlib->next_in += size;
    zlib->avail_in -= size;
}

static void copy_step(z_stream *zlib)
{
    const uInt size = MIN(zlib->avail_in, zlib->avail_out);
    memcpy(zlib->next_out, zlib->next_in, size);
    pass_input(zlib, size);
    zlib->next_out += size;
    zlib->avail_out -= size;
}

static bool inflate_step(stream_t *stream, GError **error)
{
    z_stream *const zlib = &stream->zlib;
    if (stream->is_between_members && *zlib->next_in == 0) {
        pass_input(zlib, 1); /* tar pads a gzip stream that it writes to a pipe with zeros */
        return true;
    }
    const int status = inflate(zlib, Z_NO_FLUSH);
    stream->is_between_members = status == Z_STREAM_END;
    if (status == Z_OK || (status == Z_STREAM_END && inflateReset(zlib) == Z_OK))
        return true;
    if (status == Z_BUF_ERROR)
        return refuse_truncated(stream, error);
    const char *const cause = zlib->msg ? zlib->msg : zError(status);
    return fail_input(error, "%s is damaged (gzip: %s); " FETCH_AGAIN, stream->name,
                      strcmp(cause, "incorrect data check") == 0 ? "bad CRC" : cause);
}

ssize_t stream_read_some(stream_t *stream, void *buffer, size_t size, GError **error)
{
    z_stream *const zlib = &stream->zlib;
    const uInt wanted = (uInt)MIN(size, STREAM_BYTE_LIMIT);
    zlib->next_out = buffer;
    zlib->avail_out = wanted;
    while (zlib->avail_out > 0) {
        if (!refill(stream, error))
            return -1;
        if (zlib->avail_in == 0 && (!stream->is_gzip || stream->is_between_members))
            break;
        if (!stream->is_gzip)
            copy_step(zlib);
        else if (!inflate_step(stream, error))
            return -1;
    }
    const size_t got = wanted - zlib->avail_out;
    if (got > 0 && stream->given < IMPOSTOR_BYTES)
        memcpy(stream->start + stream->given, buffer, MIN(got, IMPOSTOR_BYTES - stream->given));
    stream->given += got;
    return stream->given <= STREAM_BYTE_LIMIT || refuse_size(stream, error) ? (ssize_t)got : -1;
}

bool stream_read(stream_t *stream, void *buffer, size_t size, GError **error)
{
    const ssize_t got = stream_read_some(stream, buffer, size, error);
    return got >= 0 && ((size_t)got == size || refuse_truncated(stream, error));
}

bool stream_finish(stream_t *stream, size_t slack, GError **error)
{
    uint8_t rest[4096];
    for (size_t extra = 0; extra <= slack;) {
        const ssize_t got = stream_read_some(stream, rest, sizeof rest, error);
        if (got <= 0)
            return got == 0;
        extra += (size_t)got;
    }
    return fail_input(error, "%s goes on past the data that its header declares; " FETCH_AGAIN,
                      stream->name);
}

bool stream_refuse(stream_t *stream, const char *expected, GError **error)
{
    char more[IMPOSTOR_BYTES];
    if (stream->given < IMPOSTOR_BYTES && stream_read_some(stream, more, sizeof more, error) < 0)
        return false;
    const char *const impostor = impostor_by_content(stream->start, stream->given);
    if (impostor)
        return fail_input(error, "%s is %s, not %s; " FETCH_AGAIN, stream->name, impostor,
                          expected);
    const uint8_t *const magic = (const uint8_t *)stream->start;
    return fail_input(error, "%s is not %s: its magic number is %02x %02x %02x %02x; " FETCH_AGAIN,
                      stream->name, expected, magic[0], magic[1], magic[2], magic[3]);
}

/* Archives */

struct bundle {
    char *name;
    struct archive *archive;
    const char *member_path;
    size_t member_count;
    stream_t *tar;     /* zlib unzips a tar archive, because libarchive does not check the CRC */
    GError *tar_error; /* why `tar` failed inside libarchive */
    uint8_t block[BLOCK_BYTES];
};

static bool refuse(bundle_t *bundle, GError **error)
{
    if (bundle->tar_error) {
        g_propagate_error(error, g_steal_pointer(&bundle->tar_error));
        return false;
    }
    const char *const cause = archive_error_string(bundle->archive);
    g_autofree char *shown = g_strescape(cause ? cause : "no reason given", NULL);
    return fail_input(error, "%s is damaged or truncated (%s); " FETCH_AGAIN, bundle->name, shown);
}

static bundle_t *bundle_new(const char *name)
{
    bundle_t *const bundle = g_new0(bundle_t, 1);
    bundle->name = g_strdup(name);
    bundle->archive = archive_read_new();
    return bundle;
}

static la_ssize_t tar_block(struct archive *archive G_GNUC_UNUSED, void *context,
                            const void **block)
{
    bundle_t *const bundle = context;
    *block = bundle->block;
    return bundle->tar_error
               ? -1
               : stream_read_some(bundle->tar, bundle->block, BLOCK_BYTES, &bundle->tar_error);
}

bundle_t *bundle_open_tar(stream_t *stream, GError **error)
{
    g_autoptr(bundle_t) bundle = bundle_new(stream_name(stream));
    bundle->tar = stream;
    archive_read_support_format_tar(bundle->archive);
    if (archive_read_open(bundle->archive, bundle, NULL, tar_block, NULL) == ARCHIVE_OK)
        return g_steal_pointer(&bundle);
    if (bundle->tar_error)
        refuse(bundle, error);
    else
        stream_refuse(stream, "a tar archive", error);
    return NULL;
}

static bool starts_as_zip(const char *path, GError **error)
{
    g_autoptr(stream_t) stream = stream_open(path, error);
    char magic[2] = {0};
    return stream && stream_read_some(stream, magic, sizeof magic, error) >= 0 &&
           (memcmp(magic, "PK", sizeof magic) == 0 ||
            stream_refuse(stream, "a zip archive", error));
}

bundle_t *bundle_open_zip(const char *path, GError **error)
{
    if (!starts_as_zip(path, error))
        return NULL;
    g_autoptr(bundle_t) bundle = bundle_new(path);
    archive_read_support_format_zip_seekable(bundle->archive);
    if (archive_read_open_filename(bundle->archive, path, BLOCK_BYTES) == ARCHIVE_OK)
        return g_steal_pointer(&bundle);
    refuse(bundle, error);
    return NULL;
}

void bundle_free(bundle_t *bundle)
{
    if (!bundle)
        return;
    archive_read_free(bundle->archive);
    g_clear_error(&bundle->tar_error);
    g_free(bundle->name);
    g_free(bundle);
}

bool bundle_next(bundle_t *bundle, member_t *member, GError **error)
{
    *member = (member_t){0};
    while (!member->name) {
        struct archive_entry *entry = NULL;
        const int status = archive_read_next_header(bundle->archive, &entry);
        if (status == ARCHIVE_EOF && !bundle->tar_error)
            return true;
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
            return refuse(bundle, error);
        member->bytes = (size_t)archive_entry_size(entry);
        if (++bundle->member_count > MEMBER_LIMIT || member->bytes > STREAM_BYTE_LIMIT)
            return fail_input(error,
                              "%s is over the limit of %d members of %zu MiB for an "
                              "archive; " FETCH_AGAIN,
                              bundle->name, MEMBER_LIMIT, STREAM_BYTE_LIMIT / MIB);
        bundle->member_path = archive_entry_pathname(entry);
        if (bundle->member_path && archive_entry_filetype(entry) == AE_IFREG) {
            const char *const slash = strrchr(bundle->member_path, '/');
            member->name = slash ? slash + 1 : bundle->member_path;
        }
    }
    return true;
}

static ssize_t member_source(void *context, void *buffer, size_t size, GError **error)
{
    bundle_t *const bundle = context;
    const la_ssize_t got = archive_read_data(bundle->archive, buffer, size);
    return got >= 0 || refuse(bundle, error) ? got : -1;
}

stream_t *bundle_stream(bundle_t *bundle, GError **error)
{
    g_autofree char *shown = g_strescape(bundle->member_path, NULL);
    g_autofree char *name = g_strdup_printf("%s (member %s)", bundle->name, shown);
    return stream_new(name, member_source, bundle, error);
}

bool bundle_finish(bundle_t *bundle, GError **error)
{
    for (member_t member = {.name = ""}; member.name;) {
        if (!bundle_next(bundle, &member, error))
            return false;
    }
    return stream_finish(bundle->tar, MIB, error); /* tar pads its last record */
}
