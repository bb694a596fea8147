#include "analysis/measure/tools/sampler.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

enum {
    HELD_LIMIT = 200,
    PAUSE_NS = 50000000, /* a thread that is off the CPU for longer is surely not at work */
    HEAD_BYTES = offsetof(sampler_log_t, words),
};

typedef struct {
    double samples;
    double seconds;
} weight_t;

/* A change in how many threads are at work, or a sample that asks how many are. */
typedef struct {
    double time_ns;
    int change;
    double seconds;
} event_t;

static void log_file_close(void *data)
{
    const log_file_t *const log = data;
    for (size_t slot = 0; slot < SAMPLER_OBJECT_LIMIT; slot++) {
        if (log->held[slot] >= 0)
            close(log->held[slot]);
    }
    if (log->file >= 0)
        close(log->file);
    unlink(log->path);
}

log_file_t *log_file_new(arena_t *arena, const char *path, GError **error)
{
    log_file_t *const log =
        ARENA_MAKE(arena, log_file_t, path, .copy = ARENA_NEW(arena, sampler_log_t, 1));
    memset(log->held, -1, sizeof log->held);
    log->file = open(path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    /* All of it now: a full disk would otherwise reach the program, as SIGBUS. */
    const int problem = log->file < 0 ? errno : posix_fallocate(log->file, 0, sizeof *log->copy);
    arena_keep(arena, log, log_file_close);
    if (!problem)
        return log;
    return null_machine(error, "cannot make the sampler's log of %zu MiB at %s: %s; check TMPDIR",
                        sizeof *log->copy >> 20, path, g_strerror(problem));
}

static size_t used_words(const sampler_log_t *log)
{
    const uint64_t used = log->totals.used_words;
    return MIN(used, SAMPLER_WORD_LIMIT);
}

bool log_file_reset(log_file_t *log, GError **error)
{
    const size_t bytes = used_words(log->copy) * sizeof *log->copy->words;
    memset(log->copy->words, 0, bytes);
    log->copy->totals = (sampler_totals_t){0};
    return pwrite(log->file, log->copy, HEAD_BYTES + bytes, 0) == (ssize_t)(HEAD_BYTES + bytes) ||
           fail_machine(error, "cannot write the sampler's log: %s; check TMPDIR",
                        g_strerror(errno));
}

/* Without a build ID, two programs can have the same head; the time of the change then decides. */
static bool is_same_file(int file, const sampler_object_t *object, bool is_held)
{
    char head[SAMPLER_HEAD_BYTES] = "";
    struct stat info;
    if (fstat(file, &info) != 0 || !S_ISREG(info.st_mode) ||
        pread(file, head, sizeof head, 0) < 0 || sampler_hash(head, sizeof head) != object->head)
        return false;
    /* To lose its name changes a file's status, but not its content. */
    const struct timespec changed = is_held ? info.st_mtim : info.st_ctim;
    return 1e9 * (double)changed.tv_sec + (double)changed.tv_nsec <= (double)object->loaded_ns ||
           executable_traits_of(file).has_build_id;
}

/* The file that is now at the object's path, if it is the one that was sampled; or -1. */
static int open_object(const sampler_object_t *object)
{
    g_autofree char *path = g_strndup(object->path, SAMPLER_PATH_BYTES);
    if (!g_path_is_absolute(path) || !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return -1;
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0 || is_same_file(file, object, false))
        return file;
    close(file);
    return -1;
}

void log_file_hold_objects(void *data)
{
    log_file_t *const log = data;
    if (pread(log->file, log->copy->objects, sizeof log->copy->objects,
              offsetof(sampler_log_t, objects)) < 0)
        return;
    for (size_t slot = 0; slot < SAMPLER_OBJECT_LIMIT && log->held_count < HELD_LIMIT; slot++) {
        if (log->held[slot] >= 0 || !log->copy->objects[slot].key)
            continue;
        log->held[slot] = open_object(&log->copy->objects[slot]);
        log->held_count += log->held[slot] >= 0;
    }
}

void log_file_read(log_file_t *log)
{
    sampler_log_t *const copy = log->copy;
    log_file_hold_objects(log);
    if (pread(log->file, &copy->totals, sizeof copy->totals, offsetof(sampler_log_t, totals)) < 0 ||
        pread(log->file, copy->words, used_words(copy) * sizeof *copy->words, HEAD_BYTES) < 0)
        copy->totals.used_words = 0;
}

const char *const *log_file_objects(arena_t *arena, log_file_t *log, const char *hidden,
                                    places_t *places)
{
    const char **const names = ARENA_NEW(arena, const char *, SAMPLER_OBJECT_LIMIT);
    for (size_t slot = 0; slot < SAMPLER_OBJECT_LIMIT; slot++) {
        const sampler_object_t *const object = &log->copy->objects[slot];
        const char *const path = arena_prefix(arena, object->path, SAMPLER_PATH_BYTES);
        names[slot] = g_str_equal(path, hidden) ? NULL : path;
        const int file = open_object(object);
        if (file >= 0)
            close(file);
        if (file >= 0 || !names[slot] || !g_path_is_absolute(path))
            continue;
        const bool is_held = is_same_file(log->held[slot], object, true);
        names[slot] = places_add_replaced(places, path, is_held ? log->held[slot] : -1);
    }
    return names;
}

run_sum_t run_sum_new(arena_t *arena)
{
    return (run_sum_t){arena, arena_hashed(arena, g_bytes_hash, g_bytes_equal),
                       .run = {.region_s = NAN, .peak_bytes = NAN}};
}

static double seconds_of(const sampler_record_t *record)
{
    return 1e-9 * SAMPLER_INTERVAL_NS * record->samples;
}

static void add_stack(run_sum_t *sum, const sampler_log_t *log, const sampler_record_t *record,
                      const uint64_t *frames)
{
    g_autoptr(GBytes) key = g_bytes_new(frames, record->depth * sizeof *frames);
    weight_t *weight = g_hash_table_lookup(sum->stacks, key);
    if (!weight) {
        weight = ARENA_NEW(sum->arena, weight_t, 1);
        arena_keep(sum->arena, g_bytes_ref(key), (GDestroyNotify)g_bytes_unref);
        g_hash_table_insert(sum->stacks, key, weight);
    }
    /* A tick looks at the program once, however many samples have fallen due. */
    const double samples = log->options.uses_ticks ? 1.0 : record->samples;
    weight->samples += samples;
    weight->seconds += seconds_of(record);
    sum->samples += samples;
    sum->seconds += seconds_of(record);
}

static int by_thread_and_time(const void *a, const void *b)
{
    const sampler_record_t *const left = a;
    const sampler_record_t *const right = b;
    if (left->thread != right->thread)
        return left->thread < right->thread ? -1 : 1;
    return (left->time_ns > right->time_ns) - (left->time_ns < right->time_ns);
}

/* Whether one thread was at work all the way between two of its samples: surely, or maybe. */
static bool works_on(const sampler_record_t *earlier, const sampler_record_t *later, bool surely)
{
    const double gap_ns = (double)(later->time_ns - earlier->time_ns) - 1e9 * seconds_of(later);
    return earlier->thread == later->thread &&
           (earlier->sleeps == later->sleeps || (!surely && gap_ns <= PAUSE_NS));
}

/*
 * The time of the samples at which no other thread was at work. It goes by spells of work, as
 * threads that share a CPU take turns. `records` are by thread and time.
 */
static double serial_seconds(const GArray *records, bool surely)
{
    g_autoptr(GArray) events = g_array_new(false, false, sizeof(event_t));
    const double margin_ns = surely ? 1.0 : SAMPLER_INTERVAL_NS / 2.0;
    EACH (const sampler_record_t, record, records) {
        const double time_ns = (double)record->time_ns;
        const bool starts = record_index == 0 || !works_on(record - 1, record, surely);
        const bool ends = record_index + 1 == records->len || !works_on(record, record + 1, surely);
        const event_t three[] = {{time_ns - margin_ns, .change = starts},
                                 {time_ns, .seconds = seconds_of(record)},
                                 {time_ns + margin_ns, .change = ends ? -1 : 0}};
        g_array_append_vals(events, three, G_N_ELEMENTS(three));
    }
    SORT_BY(events, event_t, time_ns, SORT_RISING);
    double serial_s = 0.0;
    int at_work = 0;
    EACH (const event_t, event, events) {
        at_work += event->change;
        serial_s += at_work == 1 ? event->seconds : 0.0;
    }
    return serial_s;
}

static void add_samples(run_sum_t *sum, const sampler_log_t *log)
{
    g_autoptr(GArray) records = g_array_new(false, false, sizeof(sampler_record_t));
    sampler_record_t record;
    const size_t head_words = sizeof record / sizeof *log->words;
    const size_t used = used_words(log);
    for (size_t at = 0; at + head_words <= used;) {
        memcpy(&record, &log->words[at], sizeof record);
        /* A thread that was killed as it wrote leaves zeros. */
        if (!record.time_ns || !record.depth || record.depth > SAMPLER_FRAME_LIMIT ||
            at + head_words + record.depth > used) {
            at++;
            continue;
        }
        if (record.samples && (record.is_in_region || !log->totals.regions)) {
            add_stack(sum, log, &record, &log->words[at + head_words]);
            g_array_append_val(records, record);
        }
        at += head_words + record.depth;
    }
    sum->rounding_s += log->totals.regions ? 0.0 : 1e-9 * (double)log->totals.rounding_ns;

    g_array_sort(records, by_thread_and_time);
    sum->least_serial_s += serial_seconds(records, false);
    sum->most_serial_s += serial_seconds(records, true);
    unsigned workers = 0;
    EACH (const sampler_record_t, one, records)
        workers += one_index == 0 || one[-1].thread != one->thread;
    sum->run.workers = fmax(sum->run.workers, workers);
}

/* The kernel's figure for a child starts from its parent's size; the sampler's needs an exit(). */
static double peak_bytes(const process_result_t *result, const sampler_totals_t *totals)
{
    struct rusage own = {0};
    getrusage(RUSAGE_SELF, &own);
    if (result->peak_bytes > 1024.0 * (double)own.ru_maxrss)
        return result->peak_bytes;
    return totals->peak_kib ? 1024.0 * (double)totals->peak_kib : NAN;
}

void run_sum_add(run_sum_t *sum, const sampler_log_t *log, const process_result_t *result)
{
    const sampler_totals_t *const totals = &log->totals;
    sampled_run_t *const run = &sum->run;
    add_samples(sum, log);
    run->runs++;
    run->elapsed_s += result->elapsed_s;
    run->user_s += result->user_s;
    run->system_s += result->system_s;
    run->queued_s += 1e-9 * (double)totals->queued_ns;
    if (totals->regions)
        run->region_s = fmax(run->region_s, 0.0) + 1e-9 * (double)totals->region_ns;
    run->peak_bytes = fmax(run->peak_bytes, peak_bytes(result, totals));
    run->threads = fmax(run->threads, (double)totals->most_threads);
    sum->own_s += 1e-9 * (double)totals->own_ns;
    sum->bursts += (double)totals->bursts;
}

/* NULL for a frame that is not to be shown. */
static const json_t *frame_places(const char *const *objects, uint64_t frame, places_t *places)
{
    const uint64_t slot = frame >> SAMPLER_ADDRESS_BITS;
    if (slot >= SAMPLER_OBJECT_LIMIT)
        return places_nowhere(places, slot == SAMPLER_SLOT_GAP ? "(deeper calls)" : GENERATED_CODE);
    const uint64_t address = frame & (((uint64_t)1 << SAMPLER_ADDRESS_BITS) - 1);
    return objects[slot] ? places_at(places, objects[slot], address) : NULL;
}

json_t *run_sum_stacks(const run_sum_t *sum, const char *const *objects, places_t *places)
{
    /* Samples give the shares, and the threads' clocks what they are shares of. */
    const double scale = fmax(1.0 + sum->rounding_s / sum->seconds, 1e-3);
    json_t *const stacks = json_keep(sum->arena, json_array());
    GHashTableIter all;
    g_hash_table_iter_init(&all, sum->stacks);
    for (void *key, *value; g_hash_table_iter_next(&all, &key, &value);) {
        const weight_t *const weight = value;
        size_t size = 0;
        const uint64_t *const frames = g_bytes_get_data(key, &size);
        g_autoptr(json_t) row =
            json_pack("[I, f]", (json_int_t)weight->samples, scale * weight->seconds);
        for (size_t i = 0; i < size / sizeof *frames; i++) {
            const json_t *const found = frame_places(objects, frames[i], places);
            if (found && json_array_size(row) + json_array_size(found) <= RECORDING_DEPTH_LIMIT)
                json_array_extend(row, (json_t *)found);
        }
        if (json_array_size(row) > 2)
            json_array_append(stacks, row);
    }
    return stacks;
}
