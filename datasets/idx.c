/* The IDX format of the MNIST family: one file of images and one of labels. */
#include "datasets/readers.h"

enum { LABELS_MAGIC = 0x801, IMAGES_MAGIC = 0x803, IDX_SAMPLE_LIMIT = 1000000 };

static bool read_number(stream_t *stream, uint32_t *number, GError **error)
{
    if (!stream_read(stream, number, sizeof *number, error))
        return false;
    *number = GUINT32_FROM_BE(*number);
    return true;
}

static bool read_count(stream_t *stream, uint32_t expected_magic, uint32_t *count, GError **error)
{
    uint32_t magic = 0;
    if (stream_read_some(stream, &magic, sizeof magic, error) < 0)
        return false;
    if (GUINT32_FROM_BE(magic) != expected_magic)
        return stream_refuse(stream,
                             expected_magic == IMAGES_MAGIC ? "IDX images (00 00 08 03)"
                                                            : "IDX labels (00 00 08 01)",
                             error);
    if (!read_number(stream, count, error))
        return false;
    return (*count > 0 && *count <= IDX_SAMPLE_LIMIT) ||
           fail_input(error, "%s claims %u samples, and the limit is 1 to %d; " FETCH_AGAIN,
                      stream->name, *count, IDX_SAMPLE_LIMIT);
}

static bool read_shape(const catalogue_entry_t *entry, stream_t *images, GError **error)
{
    uint32_t rows = 0;
    uint32_t columns = 0;
    if (!read_number(images, &rows, error) || !read_number(images, &columns, error))
        return false;
    return (rows == IDX_SIDE && columns == IDX_SIDE) ||
           fail_input(error, "%s claims images of %ux%u pixels, but %s has %dx%d; " FETCH_AGAIN,
                      images->name, rows, columns, entry->name, IDX_SIDE, IDX_SIDE);
}

static bool read_labels(const catalogue_entry_t *entry, stream_t *labels, samples_t *samples,
                        GError **error)
{
    g_autofree uint8_t *bytes = g_malloc(samples->count);
    if (!stream_read(labels, bytes, samples->count, error))
        return false;
    const size_t last_label = entry->first_label + entry->outputs - 1;
    for (size_t i = 0; i < samples->count; i++) {
        if (bytes[i] < entry->first_label || bytes[i] > last_label)
            return fail_input(error,
                              "%s: sample %zu has label %u, out of the range %u to %zu of "
                              "%s; " FETCH_AGAIN,
                              labels->name, i + 1, bytes[i], entry->first_label, last_label,
                              entry->name);
        samples->labels[i] = (uint16_t)(bytes[i] - entry->first_label);
    }
    return true;
}

/* On its own, or inside EMNIST's zip. */
static stream_t *open_file(const location_t *location, part_t part, size_t index, GError **error)
{
    if (!location->is_archive)
        return stream_open(location->arena, location->paths[part][index], error);
    const char *const name = official_name(location, part, index);
    bundle_t *const zip = bundle_open_zip(location->arena, location->origin, error);
    while (zip && bundle_next(zip, error)) {
        if (!zip->member)
            return null_input(error, "%s holds no %s.gz; " FETCH_AGAIN, location->origin, name);
        if (is_copy_of(zip->member, name))
            return bundle_stream(zip, error);
    }
    return NULL;
}

bool idx_read(const location_t *location, part_t part, samples_t *samples, GError **error)
{
    const catalogue_entry_t *const entry = location->entry;
    const size_t count = location->counts[part];
    if (count == 0)
        return true;
    stream_t *const images = open_file(location, part, IDX_IMAGES, error);
    stream_t *const labels = images ? open_file(location, part, IDX_LABELS, error) : NULL;
    uint32_t image_count = 0;
    uint32_t label_count = 0;
    if (!labels || !read_count(images, IMAGES_MAGIC, &image_count, error) ||
        !read_shape(entry, images, error) || !read_count(labels, LABELS_MAGIC, &label_count, error))
        return false;
    if (image_count != label_count)
        return fail_input(error,
                          "counts disagree: %s has %u images but %s has %u labels; replace the "
                          "two with `make data` (or `plab data`)",
                          images->name, image_count, labels->name, label_count);

    const bool is_whole = count >= image_count;
    return samples_allocate(samples, MIN(count, image_count), entry->inputs, error) &&
           read_labels(entry, labels, samples, error) &&
           (!is_whole || stream_finish(labels, 0, error)) &&
           stream_read(images, samples->pixels, samples->count * entry->inputs, error) &&
           (!is_whole || stream_finish(images, 0, error));
}

void idx_signature(const char *labels_path, char signature[SIGNATURE_LABELS + 1])
{
    g_autoptr(arena_t) arena = arena_new();
    stream_t *const stream = stream_open(arena, labels_path, NULL);
    uint32_t count = 0;
    uint8_t labels[SIGNATURE_LABELS];
    const bool is_read = stream && read_count(stream, LABELS_MAGIC, &count, NULL) &&
                         stream_read(stream, labels, sizeof labels, NULL);
    for (size_t i = 0; is_read && i < SIGNATURE_LABELS; i++)
        signature[i] = (char)(labels[i] < 10 ? '0' + labels[i] : '?');
    signature[is_read ? SIGNATURE_LABELS : 0] = '\0';
}
