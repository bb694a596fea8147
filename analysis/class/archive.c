/* Somebody else's archive as plain files, and zips of our own. */
#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <locale.h>
#include <time.h>

#include "analysis/class/documents.h"
#include "analysis/core/process.h"

enum { BLOCK_BYTES = 1 << 16 };

typedef struct {
    shown_path_t archive;
    const char *folder;
    struct archive *reader;
    allowance_t *allowance;
    allowance_t granted;
    GPtrArray *left_out;
} unpacking_t;

bool is_clutter(const char *name)
{
    return *name == '.' || g_str_has_prefix(name, "~$") || strcmp(name, "__MACOSX") == 0;
}

/* Here and below, `name` is the entry's path in the archive, with a slash in front. */
static void leave_out(const unpacking_t *unpacking, const char *name, const char *reason)
{
    if (unpacking->left_out && unpacking->left_out->len < UNPACK_LEFT_OUT_LIMIT)
        g_ptr_array_add(unpacking->left_out,
                        g_strdup_printf("%s%.1000s was not unpacked: %s", unpacking->archive.shown,
                                        name, reason));
}

static const char *reader_problem(const unpacking_t *unpacking)
{
    const char *const problem = archive_error_string(unpacking->reader);
    return problem ? problem : "it is damaged";
}

static bool fail_unreadable(const unpacking_t *unpacking, GError **error)
{
    return fail_input(error, "%s cannot be unpacked (%s); download it, or ask for it, again",
                      unpacking->archive.shown, reader_problem(unpacking));
}

static bool fail_over_limit(const unpacking_t *unpacking, GError **error)
{
    return fail_input(error,
                      "%s unpacks to over the limit of %zu MiB or %zu files; unpack what is needed "
                      "by hand, and check that",
                      unpacking->archive.shown, unpacking->granted.bytes / MIB,
                      unpacking->granted.entries);
}

/* A name that cannot be is the archive's fault. A full disk is not, and must cost nobody points. */
static bool note_write_failure(const unpacking_t *unpacking, const char *name, GError **error)
{
    const int cause = errno;
    if (cause != EEXIST && cause != ENOTDIR && cause != ENAMETOOLONG && cause != EILSEQ)
        return fail_machine(error, "cannot unpack %s%s: %s; set TMPDIR to a folder with more room",
                            unpacking->archive.shown, name, g_strerror(cause));
    leave_out(unpacking, name, cause == EEXIST ? "its name stands twice" : g_strerror(cause));
    return true;
}

/* What cannot be read whole stays as an empty file, so that its owner still gets a row. */
static bool abandon(const unpacking_t *unpacking, int file, const char *name, const char *reason,
                    GError **error)
{
    leave_out(unpacking, name, reason);
    return ftruncate(file, 0) == 0 || note_write_failure(unpacking, name, error);
}

static bool copy_data(const unpacking_t *unpacking, struct archive_entry *entry, int file,
                      const char *name, GError **error)
{
    static const char too_large[] = "it is over the limit of 1 GiB a file";
    if (archive_entry_size(entry) > (la_int64_t)UNPACK_FILE_LIMIT)
        return abandon(unpacking, file, name, too_large, error);
    if (archive_entry_size(entry) > (la_int64_t)unpacking->allowance->bytes)
        return fail_over_limit(unpacking, error);
    if (archive_entry_is_encrypted(entry))
        return abandon(unpacking, file, name, "it needs a password", error);

    /* The stated size may be missing, or false. */
    char block[BLOCK_BYTES];
    for (size_t total = 0; interrupt_check(error);) {
        const la_ssize_t size = archive_read_data(unpacking->reader, block, sizeof block);
        if (size == 0)
            return true;
        if (size == ARCHIVE_FATAL)
            return fail_unreadable(unpacking, error);
        if (size < 0)
            return abandon(unpacking, file, name, reader_problem(unpacking), error);
        if ((size_t)size > unpacking->allowance->bytes)
            return fail_over_limit(unpacking, error);
        unpacking->allowance->bytes -= (size_t)size;
        total += (size_t)size;
        if (total > UNPACK_FILE_LIMIT)
            return abandon(unpacking, file, name, too_large, error);
        for (ssize_t done = 0, written; done < size; done += written) {
            written = write(file, block + done, (size_t)(size - done));
            if (written < 0)
                return note_write_failure(unpacking, name, error);
        }
    }
    return false;
}

static int create_file(const char *path)
{
    g_autofree char *parent = g_path_get_dirname(path);
    if (g_mkdir_with_parents(parent, 0700) != 0)
        return -1;
    return open(path, O_WRONLY | O_CREAT | O_EXCL | O_NOFOLLOW | O_CLOEXEC, 0600);
}

static bool unpack_entry(const unpacking_t *unpacking, struct archive_entry *entry, GError **error)
{
    const char *const stored = archive_entry_pathname(entry);
    g_autofree char *name = g_utf8_make_valid(stored ? stored : "a file with no readable name", -1);
    /* Some Windows programs put backslashes between folders. */
    g_auto(GStrv) parts = g_strsplit_set(name, "/\\", -1);
    g_autoptr(GString) path = g_string_new(NULL);
    bool has_clutter = false;
    EACH (const char, part, parts) {
        if (IS_ONE_OF(part, "", "."))
            continue;
        has_clutter |= is_clutter(part);
        g_string_append_printf(path, "/%s", part);
    }

    const char *refusal = NULL;
    if (texts_contain(parts, ".."))
        refusal = "its path leads out of the archive";
    else if (has_clutter || archive_entry_filetype(entry) == AE_IFDIR ||
             g_str_has_suffix(name, "\\"))
        return true;
    else if (archive_entry_filetype(entry) != AE_IFREG || archive_entry_hardlink(entry))
        refusal = "it is a link or a device";
    else if (g_strv_length(parts) > UNPACK_DEPTH_LIMIT)
        refusal = "it is over the limit of 32 folders deep";
    if (refusal) {
        leave_out(unpacking, path->str, refusal);
        return true;
    }

    g_autofree char *target = g_strconcat(unpacking->folder, path->str, NULL);
    const int file = create_file(target);
    if (file < 0)
        return note_write_failure(unpacking, path->str, error);
    const bool is_copied = copy_data(unpacking, entry, file, path->str, error);
    close(file);
    return is_copied;
}

static bool unpack_entries(const unpacking_t *unpacking, GError **error)
{
    /* Not "all": for some other filters, libarchive starts a program. */
    archive_read_support_format_zip(unpacking->reader);
    archive_read_support_format_tar(unpacking->reader);
    archive_read_support_format_7zip(unpacking->reader);
    archive_read_support_filter_gzip(unpacking->reader);
    archive_read_support_filter_bzip2(unpacking->reader);
    archive_read_support_filter_xz(unpacking->reader);
    if (archive_read_open_filename(unpacking->reader, unpacking->archive.path, BLOCK_BYTES) !=
        ARCHIVE_OK)
        return fail_unreadable(unpacking, error);
    while (interrupt_check(error)) {
        struct archive_entry *entry = NULL;
        const int status = archive_read_next_header(unpacking->reader, &entry);
        if (status == ARCHIVE_EOF)
            return true;
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
            return fail_unreadable(unpacking, error);
        if (unpacking->allowance->entries == 0)
            return fail_over_limit(unpacking, error);
        unpacking->allowance->entries--;
        if (!unpack_entry(unpacking, entry, error))
            return false;
    }
    return false;
}

bool unpack(shown_path_t archive, const char *folder, allowance_t *allowance, GPtrArray *left_out,
            GError **error)
{
    /* libarchive converts names to the locale's encoding, and C's has no letter but ASCII. */
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    locale_t before = uselocale(utf8);
    const unpacking_t unpacking = {archive,
                                   folder,
                                   archive_read_new(),
                                   allowance,
                                   .granted = *allowance,
                                   .left_out = left_out};
    const bool is_unpacked = unpack_entries(&unpacking, error);
    archive_read_free(unpacking.reader);
    uselocale(before);
    if (utf8)
        freelocale(utf8);
    return is_unpacked;
}

static la_ssize_t collect(struct archive *writer G_GNUC_UNUSED, void *all, const void *bytes,
                          size_t size)
{
    g_byte_array_append(all, bytes, (guint)size);
    return (la_ssize_t)size;
}

GBytes *zip_of(arena_t *arena, const zip_entry_t *entries, size_t count)
{
    GByteArray *const zip = g_byte_array_new();
    struct archive *const writer = archive_write_new();
    archive_write_set_format_zip(writer);
    archive_write_set_bytes_per_block(writer, 0);
    archive_write_open(writer, zip, NULL, collect, NULL);
    for (const zip_entry_t *file = entries; file < entries + count; file++) {
        struct archive_entry *const entry = archive_entry_new();
        archive_entry_set_pathname(entry, file->name);
        archive_entry_set_mode(entry, AE_IFREG | (file->is_program ? 0755U : 0644U));
        archive_entry_set_size(entry, (la_int64_t)file->size);
        archive_entry_set_mtime(entry, time(NULL), 0);
        archive_write_header(writer, entry);
        archive_write_data(writer, file->bytes, file->size);
        archive_entry_free(entry);
    }
    archive_write_free(writer);
    return arena_bytes(arena, g_byte_array_free_to_bytes(zip));
}
