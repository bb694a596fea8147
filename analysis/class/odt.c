#include "analysis/class/odt.h"

#include <archive.h>
#include <archive_entry.h>
#include <string.h>

#include "analysis/class/zip.h"

static gboolean mend_tag(const GMatchInfo *match, GString *xml, void *unused G_GNUC_UNUSED)
{
    const bool is_covered_cell = g_match_info_get_match_count(match) > 1;
    g_string_append(xml, is_covered_cell ? "table:table-cell" : "");
    return false;
}

static bool copy_mended(struct archive *reader, const char *name, zip_t *copy)
{
    g_autoptr(GString) xml = g_string_new(NULL);
    char block[1 << 16];
    for (la_ssize_t size; (size = archive_read_data(reader, block, sizeof block)) != 0;) {
        if (size < 0 || xml->len > ODT_XML_LIMIT)
            return false;
        g_string_append_len(xml, block, size);
    }
    g_autoptr(GRegex) tags =
        g_regex_new("</?table:table-header-rows>|(table:covered-table-cell)", G_REGEX_RAW, 0, NULL);
    g_autofree char *mended = g_regex_replace_eval(tags, xml->str, -1, 0, 0, mend_tag, NULL, NULL);
    if (!mended)
        return false;
    zip_add(copy, name, 0600, mended, strlen(mended));
    return true;
}

static bool copy_text_and_styles(struct archive *reader, zip_t *copy)
{
    size_t copied = 0;
    struct archive_entry *entry = NULL;
    while (copied < 2) {
        const int status = archive_read_next_header(reader, &entry);
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
            return false;
        const char *const name = archive_entry_pathname(entry);
        if (g_strcmp0(name, "content.xml") != 0 && g_strcmp0(name, "styles.xml") != 0)
            continue;
        if (!copy_mended(reader, name, copy))
            return false;
        copied++;
    }
    return true;
}

GBytes *odt_with_plain_tables(GBytes *odt, GError **error)
{
    g_autoptr(zip_t) copy = zip_new();
    struct archive *const reader = archive_read_new();
    archive_read_support_format_zip(reader);
    const bool is_copied = archive_read_open_memory(reader, g_bytes_get_data(odt, NULL),
                                                    g_bytes_get_size(odt)) == ARCHIVE_OK &&
                           copy_text_and_styles(reader, copy);
    archive_read_free(reader);
    if (is_copied)
        return zip_finish(copy);
    set_input_error(error, "it is damaged, or its text is over the limit of %zu MiB",
                    ODT_XML_LIMIT / MIB);
    return NULL;
}
