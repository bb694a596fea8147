/* CIFAR's binary version: batches of records, each its labels and then its pixels. */
#include "datasets/readers.h"

#include <sys/stat.h>

enum { CIFAR_SAMPLE_LIMIT = 200000 }; /* in a part */

/*
 * An archive lists its batches in any order, so a batch's place among the samples depends on
 * sizes not yet seen. They are taken to equal the first one seen, as the official ones do. When
 * one does not, its size is corrected and the reading starts again.
 */
typedef struct {
    const char *const *names;
    size_t batch_count;
    size_t wanted;
    samples_t *samples;
    size_t records[CIFAR_BATCH_LIMIT]; /* all 0 until a batch is seen */
    bool is_seen[CIFAR_BATCH_LIMIT];   /* in this pass */
} layout_t;

typedef struct {
    const catalogue_entry_t *entry;
    layout_t parts[PART_COUNT];
    bool must_restart;
} reading_t;

static size_t label_bytes(const catalogue_entry_t *entry)
{
    return entry->coarse_outputs ? 2 : 1;
}

static size_t records_before(const layout_t *layout, size_t batch)
{
    size_t sum = 0;
    for (size_t i = 0; i < batch; i++)
        sum += layout->records[i];
    return sum;
}

static bool is_needed(const layout_t *layout, size_t batch)
{
    return !layout->is_seen[batch] && records_before(layout, batch) < layout->wanted;
}

static bool is_whole(const layout_t *layout)
{
    return layout->wanted > 0 && layout->wanted >= records_before(layout, layout->batch_count);
}

static const char *first_needed(const reading_t *reading)
{
    EACH (const layout_t, layout, ROWS(reading->parts)) {
        EACH (const char, batch, layout->names) {
            if (is_needed(layout, batch_index))
                return batch;
        }
    }
    return NULL;
}

static bool count_records(const catalogue_entry_t *entry, const layout_t *layout, stream_t *stream,
                          size_t bytes, size_t *records, GError **error)
{
    const size_t record_bytes = label_bytes(entry) + CIFAR_INPUTS;
    const size_t most = CIFAR_SAMPLE_LIMIT / layout->batch_count;
    *records = bytes / record_bytes;
    if (*records > most)
        return fail_input(error, "%s claims %zu samples, over the limit of %zu; " FETCH_AGAIN,
                          stream->name, *records, most);
    if (*records > 0 && bytes % record_bytes == 0 && !stream->is_gzip)
        return true;

    char start[IMPOSTOR_BYTES + 1] = {0};
    if (stream_read_some(stream, start, IMPOSTOR_BYTES, error) < 0)
        return false;
    const char *const impostor =
        stream->is_gzip ? "gzipped on its own" : impostor_by_content(start, bytes);
    if (impostor)
        return fail_input(error, "%s is %s, not a batch of CIFAR's binary version; " FETCH_AGAIN,
                          stream->name, impostor);
    return fail_input(error,
                      "%s is truncated or is not %s: %zu bytes are not a whole number of "
                      "%zu-byte records; " FETCH_AGAIN,
                      stream->name, entry->name, bytes, record_bytes);
}

static bool check_label(const stream_t *stream, size_t record, uint8_t label, size_t classes,
                        GError **error)
{
    return label < classes ||
           fail_input(error, "%s: sample %zu has label %u, out of the range 0 to %zu; " FETCH_AGAIN,
                      stream->name, record + 1, label, classes - 1);
}

static bool read_records(const catalogue_entry_t *entry, const layout_t *layout, size_t batch,
                         stream_t *stream, GError **error)
{
    samples_t *const samples = layout->samples;
    const size_t first = records_before(layout, batch);
    for (size_t i = 0; i < layout->records[batch] && first + i < samples->count; i++) {
        uint8_t labels[2] = {0};
        if (!stream_read(stream, labels, label_bytes(entry), error))
            return false;
        const uint8_t label = labels[label_bytes(entry) - 1];
        if ((entry->coarse_outputs &&
             !check_label(stream, i, labels[0], entry->coarse_outputs, error)) ||
            !check_label(stream, i, label, entry->outputs, error) ||
            !stream_read(stream, samples->pixels + (first + i) * CIFAR_INPUTS, CIFAR_INPUTS, error))
            return false;
        samples->labels[first + i] = label;
    }
    return true;
}

static bool read_batch(reading_t *reading, layout_t *layout, size_t batch, stream_t *stream,
                       size_t bytes, GError **error)
{
    size_t records = 0;
    if (!count_records(reading->entry, layout, stream, bytes, &records, error))
        return false;
    layout->is_seen[batch] = true;
    if (layout->records[batch] != records) {
        reading->must_restart = layout->records[batch] != 0;
        for (size_t i = 0; i < layout->batch_count; i++) {
            if (i == batch || !reading->must_restart)
                layout->records[i] = records;
        }
        const size_t count = MIN(layout->wanted, records_before(layout, layout->batch_count));
        if (!samples_allocate(layout->samples, count, CIFAR_INPUTS, error))
            return false;
    }
    return reading->must_restart || read_records(reading->entry, layout, batch, stream, error);
}

static bool read_member(reading_t *reading, bundle_t *bundle, GError **error)
{
    EACH (layout_t, layout, ROWS(reading->parts)) {
        EACH (const char, batch, layout->wanted > 0 ? layout->names : NULL) {
            if (layout->is_seen[batch_index] || !names_match(bundle->member, batch))
                continue;
            stream_t *const stream = bundle_stream(bundle, error);
            return stream &&
                   read_batch(reading, layout, batch_index, stream, bundle->member_bytes, error);
        }
    }
    return true;
}

static bool read_archive(reading_t *reading, const location_t *location, GError **error)
{
    const char *const path = location->origin;
    bundle_t *const bundle = bundle_open_tar(location->arena, path, error);
    if (!bundle)
        return false;
    const char *edition = NULL;
    while (first_needed(reading) && !reading->must_restart) {
        if (!bundle_next(bundle, error))
            return false;
        if (!bundle->member && edition)
            return impostor_refuse(reading->entry, path, edition, error);
        if (!bundle->member)
            return fail_input(error, "%s holds no %s, so it is not all of %s; " FETCH_AGAIN, path,
                              first_needed(reading), reading->entry->name);
        edition = edition ? edition : impostor_by_name(reading->entry, bundle->member);
        if (!read_member(reading, bundle, error))
            return false;
    }
    const part_t main_part = reading->parts[PART_TRAIN].wanted > 0 ? PART_TRAIN : PART_TEST;
    return reading->must_restart || !is_whole(&reading->parts[main_part]) ||
           bundle_finish(bundle, error);
}

static bool read_files(reading_t *reading, const location_t *location, GError **error)
{
    EACH (layout_t, layout, ROWS(reading->parts)) {
        for (size_t batch = 0; batch < layout->batch_count && !reading->must_restart; batch++) {
            if (!is_needed(layout, batch))
                continue;
            const char *const path = location->paths[layout_index][batch];
            struct stat status;
            const size_t bytes = stat(path, &status) == 0 ? (size_t)status.st_size : 0;
            stream_t *const stream = stream_open(location->arena, path, error);
            if (!stream || !read_batch(reading, layout, batch, stream, bytes, error))
                return false;
        }
    }
    return true;
}

bool cifar_read(const location_t *location, dataset_t *dataset, GError **error)
{
    reading_t reading = {.entry = location->entry};
    for (part_t part = 0; part < PART_COUNT; part++)
        reading.parts[part] = (layout_t){
            .names = reading.entry->batches[part],
            .batch_count = g_strv_length((char **)reading.entry->batches[part]),
            .wanted = location->counts[part],
            .samples = part == PART_TRAIN ? &dataset->train : &dataset->test,
        };
    /* Each restart corrects one batch for good, so there are fewer restarts than batches. */
    do {
        reading.must_restart = false;
        EACH (layout_t, layout, ROWS(reading.parts))
            memset(layout->is_seen, 0, sizeof layout->is_seen);
        if (!(location->is_archive ? read_archive : read_files)(&reading, location, error))
            return false;
    } while (reading.must_restart);
    return true;
}
