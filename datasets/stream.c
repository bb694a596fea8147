/* The bytes of a data file or of an archive's members, in order and unzipped. */
#include "datasets/readers.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>

enum { GZIP_WINDOW_BITS = 16 + MAX_WBITS, MEMBER_LIMIT = 1000 };

static bool refuse_bundle(const bundle_t *bundle, GError **error)
{
    if (bundle->tar_error)
        return fail_from(error, bundle->tar_error);
    const char *const cause = archive_error_string(bundle->archive);
    g_autofree char *shown = g_strescape(cause ? cause : "no reason given", NULL);
    return fail_input(error, "%s is damaged or truncated (%s); " FETCH_AGAIN, bundle->file->name,
                      shown);
}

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
    const ssize_t size =
        stream->bundle
            ? archive_read_data(stream->bundle->archive, stream->block, sizeof stream->block)
            : TEMP_FAILURE_RETRY(read(stream->file, stream->block, sizeof stream->block));
    if (size < 0)
        return stream->bundle ? refuse_bundle(stream->bundle, error)
                              : fail_input(error, "cannot read %s: %s; check the file",
                                           stream->name, g_strerror(errno));
    stream->zlib.next_in = stream->block;
    stream->zlib.avail_in = (uInt)size;
    stream->taken += (size_t)size;
    return stream->taken <= STREAM_BYTE_LIMIT || refuse_size(stream, error);
}

static void stream_close(void *object)
{
    stream_t *const stream = object;
    if (stream->is_gzip)
        inflateEnd(&stream->zlib);
    if (stream->file >= 0)
        close(stream->file);
}

static stream_t *stream_begin(arena_t *arena, const char *name, int file, bundle_t *bundle,
                              GError **error)
{
    stream_t *const stream = ARENA_MAKE(arena, stream_t, name, .file = file, .bundle = bundle);
    if (!refill(arena_keep(arena, stream, stream_close), error))
        return NULL;
    stream->is_gzip = stream->zlib.avail_in >= 2 && memcmp(stream->block, "\x1f\x8b", 2) == 0;
    if (stream->is_gzip && inflateInit2(&stream->zlib, GZIP_WINDOW_BITS) != Z_OK)
        return null_machine(error, "not enough memory to unzip %s", name);
    return stream;
}

stream_t *stream_open(arena_t *arena, const char *path, GError **error)
{
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return null_input(error, "cannot open %s: %s; check the path and its permissions", path,
                          g_strerror(errno));
    return stream_begin(arena, path, file, NULL, error);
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

static void bundle_close(void *object)
{
    bundle_t *const bundle = object;
    archive_read_free(bundle->archive);
    g_clear_error(&bundle->tar_error);
}

static bundle_t *bundle_new(arena_t *arena, const char *path, GError **error)
{
    stream_t *const file = stream_open(arena, path, error);
    if (!file)
        return NULL;
    bundle_t *const bundle =
        ARENA_MAKE(arena, bundle_t, .arena = arena, .archive = archive_read_new(), .file = file);
    return arena_keep(arena, bundle, bundle_close);
}

static la_ssize_t tar_block(struct archive *archive G_GNUC_UNUSED, void *context,
                            const void **block)
{
    bundle_t *const bundle = context;
    *block = bundle->block;
    if (bundle->tar_error)
        return -1;
    return stream_read_some(bundle->file, bundle->block, sizeof bundle->block, &bundle->tar_error);
}

bundle_t *bundle_open_tar(arena_t *arena, const char *path, GError **error)
{
    bundle_t *const bundle = bundle_new(arena, path, error);
    if (!bundle)
        return NULL;
    archive_read_support_format_tar(bundle->archive);
    if (archive_read_open(bundle->archive, bundle, NULL, tar_block, NULL) == ARCHIVE_OK)
        return bundle;
    if (bundle->tar_error)
        return null_from(error, bundle->tar_error);
    stream_refuse(bundle->file, "a tar archive", error);
    return NULL;
}

bundle_t *bundle_open_zip(arena_t *arena, const char *path, GError **error)
{
    bundle_t *const bundle = bundle_new(arena, path, error);
    char magic[2] = {0};
    if (!bundle || stream_read_some(bundle->file, magic, sizeof magic, error) < 0)
        return NULL;
    archive_read_support_format_zip_seekable(bundle->archive);
    if (memcmp(magic, "PK", sizeof magic) != 0)
        stream_refuse(bundle->file, "a zip archive", error);
    else if (archive_read_open_filename(bundle->archive, path, STREAM_BLOCK_BYTES) != ARCHIVE_OK)
        refuse_bundle(bundle, error);
    else
        return bundle;
    return NULL;
}

bool bundle_next(bundle_t *bundle, GError **error)
{
    for (bundle->member = NULL; !bundle->member;) {
        struct archive_entry *entry = NULL;
        const int status = archive_read_next_header(bundle->archive, &entry);
        if (status == ARCHIVE_EOF && !bundle->tar_error)
            return true;
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
            return refuse_bundle(bundle, error);
        bundle->member_bytes = (size_t)archive_entry_size(entry);
        if (++bundle->member_count > MEMBER_LIMIT || bundle->member_bytes > STREAM_BYTE_LIMIT)
            return fail_input(
                error, "%s is over the limit of %d members of %zu MiB for an archive; " FETCH_AGAIN,
                bundle->file->name, MEMBER_LIMIT, STREAM_BYTE_LIMIT / MIB);
        bundle->member_path = archive_entry_pathname(entry);
        if (bundle->member_path && archive_entry_filetype(entry) == AE_IFREG) {
            const char *const slash = strrchr(bundle->member_path, '/');
            bundle->member = slash ? slash + 1 : bundle->member_path;
        }
    }
    return true;
}

stream_t *bundle_stream(bundle_t *bundle, GError **error)
{
    g_autofree char *shown = g_strescape(bundle->member_path, NULL);
    const char *const name =
        arena_format(bundle->arena, "%s (member %s)", bundle->file->name, shown);
    return stream_begin(bundle->arena, name, -1, bundle, error);
}

bool bundle_finish(bundle_t *bundle, GError **error)
{
    do {
        if (!bundle_next(bundle, error))
            return false;
    } while (bundle->member);
    return stream_finish(bundle->file, MIB, error); /* tar pads its last record */
}
