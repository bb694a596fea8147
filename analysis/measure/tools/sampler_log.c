#include "analysis/measure/tools/sampler_log.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* A thread is taken to be at work between two of its samples that are at most this far apart. */
#define PAUSE_NS 50000000U
#define SAME_TICK_NS 500000U

typedef struct {
    double samples;
    double seconds;
} weight_t;

/* A change in how many threads are at work, or a sample that asks how many are. */
typedef struct {
    uint64_t time_ns;
    int change;
    double seconds;
} event_t;

sampler_log_t *sampler_log_new(const char *path, GError **error)
{
    const int file = open(path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    /* All of it now: a full disk would otherwise reach the program, as SIGBUS. */
    int problem = file < 0 ? errno : posix_fallocate(file, 0, sizeof(sampler_log_t));
    void *log = NULL;
    if (!problem) {
        log = mmap(NULL, sizeof(sampler_log_t), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
        problem = log == MAP_FAILED ? errno : 0;
    }
    if (file >= 0)
        close(file);
    if (!problem)
        return log;
    set_machine_error(error, "cannot make the sampler's log of %zu MiB at %s: %s; check TMPDIR",
                      sizeof(sampler_log_t) >> 20, path, g_strerror(problem));
    return NULL;
}

void sampler_log_free(sampler_log_t *log)
{
    if (log)
        munmap(log, sizeof *log);
}

static size_t used_words(const sampler_log_t *log)
{
    const uint64_t used = log->totals.used_words;
    return MIN(used, SAMPLER_WORD_LIMIT);
}

void sampler_log_reset(sampler_log_t *log)
{
    memset(log->words, 0, used_words(log) * sizeof *log->words);
    log->totals = (sampler_totals_t){.skips_callers = log->totals.skips_callers};
}

static void release_bytes(void *bytes)
{
    g_bytes_unref(bytes);
}

stack_tally_t stack_tally_start(void)
{
    return (stack_tally_t){
        .stacks = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, release_bytes, g_free)};
}

void stack_tally_clear(stack_tally_t *tally)
{
    g_hash_table_unref(tally->stacks);
}

static void add_stack(stack_tally_t *tally, const sampler_record_t *record, const uint64_t *frames)
{
    g_autoptr(GBytes) key = g_bytes_new(frames, record->depth * sizeof *frames);
    weight_t *weight = g_hash_table_lookup(tally->stacks, key);
    if (!weight) {
        weight = g_new0(weight_t, 1);
        g_hash_table_insert(tally->stacks, g_bytes_ref(key), weight);
    }
    weight->samples++;
    weight->seconds += 1e-9 * (double)record->cpu_ns;
    tally->samples++;
    tally->seconds += 1e-9 * (double)record->cpu_ns;
}

static int by_thread_and_time(const void *a, const void *b)
{
    const sampler_record_t *const left = a;
    const sampler_record_t *const right = b;
    if (left->thread != right->thread)
        return left->thread < right->thread ? -1 : 1;
    return (left->time_ns > right->time_ns) - (left->time_ns < right->time_ns);
}

static int by_time(const void *a, const void *b)
{
    const uint64_t left = ((const event_t *)a)->time_ns;
    const uint64_t right = ((const event_t *)b)->time_ns;
    return (left > right) - (left < right);
}

static bool follows_on(const sampler_record_t *earlier, const sampler_record_t *later)
{
    return earlier->thread == later->thread &&
           later->time_ns - earlier->time_ns <= later->cpu_ns + PAUSE_NS;
}

/* By spells of work, not by single ticks: threads that share a CPU take turns. */
static void add_concurrency(stack_tally_t *tally, GArray *records)
{
    g_array_sort(records, by_thread_and_time);
    g_autoptr(GArray) events = g_array_new(false, false, sizeof(event_t));
    size_t workers = 0;
    for (guint i = 0; i < records->len; i++) {
        const sampler_record_t *const record = &g_array_index(records, sampler_record_t, i);
        const event_t start = {.time_ns = record->time_ns - SAME_TICK_NS, .change = 1};
        const event_t sample = {.time_ns = record->time_ns,
                                .seconds = 1e-9 * (double)record->cpu_ns};
        const event_t end = {.time_ns = record->time_ns + SAME_TICK_NS, .change = -1};
        workers += i == 0 || record[-1].thread != record->thread;
        if (i == 0 || !follows_on(record - 1, record))
            g_array_append_val(events, start);
        g_array_append_val(events, sample);
        if (i + 1 == records->len || !follows_on(record, record + 1))
            g_array_append_val(events, end);
    }
    g_array_sort(events, by_time);
    int at_work = 0;
    for (guint i = 0; i < events->len; i++) {
        const event_t *const event = &g_array_index(events, event_t, i);
        at_work += event->change;
        tally->serial_s += at_work == 1 ? event->seconds : 0.0;
    }
    tally->workers = MAX(tally->workers, workers);
}

void stack_tally_add(stack_tally_t *tally, const sampler_log_t *log)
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
        if (record.cpu_ns && (record.is_in_region || !log->totals.regions)) {
            add_stack(tally, &record, &log->words[at + head_words]);
            g_array_append_val(records, record);
        }
        at += head_words + record.depth;
    }
    add_concurrency(tally, records);
}

/* NULL for a frame that is not to be shown. */
static const json_t *frame_places(const sampler_log_t *log, uint64_t frame, const char *hidden,
                                  places_t *places)
{
    const uint64_t slot = frame >> SAMPLER_ADDRESS_BITS;
    if (slot >= SAMPLER_OBJECT_LIMIT)
        return places_nowhere(places,
                              slot == SAMPLER_SLOT_GAP ? "(deeper calls)" : "(generated code)");
    g_autofree char *path = g_strndup(log->objects[slot].path, SAMPLER_PATH_BYTES);
    if (strcmp(path, hidden) == 0)
        return NULL;
    return places_at(places, path, frame & (((uint64_t)1 << SAMPLER_ADDRESS_BITS) - 1));
}

json_t *stack_tally_json(const stack_tally_t *tally, const sampler_log_t *log,
                         const char *sampler_path, places_t *places)
{
    json_t *const stacks = json_array();
    GHashTableIter all;
    g_hash_table_iter_init(&all, tally->stacks);
    for (void *key, *value; g_hash_table_iter_next(&all, &key, &value);) {
        const weight_t *const weight = value;
        size_t size = 0;
        const uint64_t *const frames = g_bytes_get_data(key, &size);
        g_autoptr(json_t) row = json_pack("[I, f]", (json_int_t)weight->samples, weight->seconds);
        for (size_t i = 0; i < size / sizeof *frames; i++) {
            const json_t *const found = frame_places(log, frames[i], sampler_path, places);
            if (found && json_array_size(row) + json_array_size(found) <= RECORDING_DEPTH_LIMIT)
                json_array_extend(row, (json_t *)found);
        }
        if (json_array_size(row) > 2)
            json_array_append(stacks, row);
    }
    return stacks;
}
