#include "analysis/formats/valgrind/memory.h"

#include <math.h>
#include <string.h>

#include "common/number.h"
#include "common/text.h"

static const massif_snapshot_t unread = {NAN, NAN, NAN};

/* What follows `key`, or NULL if the line does not start with it. */
static char *after(char *line, const char *key)
{
    return g_str_has_prefix(line, key) ? line + strlen(key) : NULL;
}

static bool read_amount(const char *text, double *amount, size_t line, GError **error)
{
    return (number_parse(text, amount) && *amount >= 0.0) ||
           fail_input(error, "line %zu: \"%.40s\" is not an amount", line, text);
}

/* heap_tree= is a snapshot's last key; its tree, if any, follows. */
static bool end_snapshot(massif_t *profile, massif_snapshot_t *snapshot, const char *tree,
                         size_t line, GError **error)
{
    GArray *const snapshots = profile->snapshots;
    if (isnan(snapshot->time + snapshot->heap_bytes + snapshot->extra_bytes))
        return fail_input(error, "line %zu: this snapshot lacks its time or its sizes", line);
    if (snapshots->len == MASSIF_SNAPSHOT_LIMIT)
        return fail_input(error, "line %zu: over %d snapshots", line, MASSIF_SNAPSHOT_LIMIT);
    g_array_append_val(snapshots, *snapshot);
    const double peak_bytes = g_array_index(snapshots, massif_snapshot_t, profile->peak).heap_bytes;
    const bool is_marked = strcmp(tree, "peak") == 0;
    if (snapshot->heap_bytes > peak_bytes || (is_marked && snapshot->heap_bytes == peak_bytes)) {
        profile->peak = snapshots->len - 1;
        profile->is_peak_exact = is_marked;
        g_array_set_size(profile->peak_sites, 0);
    }
    *snapshot = unread;
    return true;
}

/* "1: 4096 0x4011F6: name (file.c:12)", or "0: 96 in 3 places, all below massif's threshold". */
static bool read_site(massif_t *profile, char *node, size_t line, GError **error)
{
    massif_site_t site = {.function = "", .place = ""};
    strsep(&node, " ");
    const char *const bytes = strsep(&node, " ");
    if (!node || profile->peak_sites->len == MASSIF_SITE_LIMIT)
        return fail_input(error, "line %zu is not a node of a heap tree", line);
    if (!read_amount(bytes, &site.bytes, line, error))
        return false;
    char *const name = g_str_has_prefix(node, "0x") ? strstr(node, ": ") : NULL;
    if (name) {
        char *const place = g_str_has_suffix(name, ")") ? g_strrstr(name + 2, " (") : NULL;
        if (place) {
            place[strlen(place) - 1] = '\0';
            *place = '\0';
            site.place = g_string_chunk_insert_const(profile->strings, place + 2);
        }
        site.function = g_string_chunk_insert_const(profile->strings, name + 2);
    }
    g_array_append_val(profile->peak_sites, site);
    return true;
}

static bool read_line(massif_t *profile, massif_snapshot_t *snapshot, const lines_t *lines,
                      GError **error)
{
    char *rest = NULL;
    if ((rest = after(lines->line, "time=")))
        return read_amount(rest, &snapshot->time, lines->number, error);
    if ((rest = after(lines->line, "mem_heap_B=")))
        return read_amount(rest, &snapshot->heap_bytes, lines->number, error);
    if ((rest = after(lines->line, "mem_heap_extra_B=")))
        return read_amount(rest, &snapshot->extra_bytes, lines->number, error);
    if ((rest = after(lines->line, "heap_tree=")))
        return end_snapshot(profile, snapshot, rest, lines->number, error);
    /* A tree is indented by one space a level. */
    if ((rest = after(lines->line, " n")) && profile->peak + 1 == profile->snapshots->len)
        return read_site(profile, rest, lines->number, error);
    if ((rest = after(lines->line, "time_unit: ")))
        profile->time_unit = g_string_chunk_insert_const(profile->strings, rest);
    return true;
}

massif_t *massif_parse(char *text, GError **error)
{
    g_autoptr(massif_t) profile = g_new(massif_t, 1);
    *profile = (massif_t){.snapshots = g_array_new(false, false, sizeof(massif_snapshot_t)),
                          .peak_sites = g_array_new(false, false, sizeof(massif_site_t)),
                          .strings = g_string_chunk_new(1024)};
    const bool ends_in_newline = g_str_has_suffix(text, "\n");
    massif_snapshot_t snapshot = unread;
    for (lines_t lines = {.rest = text}; lines_next(&lines);) {
        if (!read_line(profile, &snapshot, &lines, error))
            return NULL;
    }
    if (!profile->time_unit || profile->snapshots->len == 0) {
        set_input_error(error, "this is not massif's output: it has no time_unit or no snapshot");
        return NULL;
    }
    if (!ends_in_newline || !isnan(snapshot.time)) {
        set_input_error(error, "massif's output is cut short");
        return NULL;
    }
    return g_steal_pointer(&profile);
}

void massif_free(massif_t *profile)
{
    if (!profile)
        return;
    g_array_unref(profile->snapshots);
    g_array_unref(profile->peak_sites);
    g_string_chunk_free(profile->strings);
    g_free(profile);
}
