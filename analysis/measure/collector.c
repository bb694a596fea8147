#include "analysis/measure/collector.h"

#include <math.h>
#include <string.h>

#include "analysis/core/files.h"
#include "analysis/core/machine.h"
#include "analysis/core/results.h"
#include "analysis/probe/region.h"
#include "datasets/dataset.h"

typedef struct {
    const char *stage;
    const char *activity;
    double began_s;         /* the first stage */
    double done_s;          /* the typical time of the stages so far, with this one */
    double stage_ends_s;    /* as expected */
    double later_s;         /* expected of the stages after this one */
    double activity_ends_s; /* at the latest; 0 if unknown */
    const char *shown;
} progress_t;

struct collector {
    collector_options_t options;
    scratch_t scratch;
    arena_t *arena;
    const char *raw_dir;
    GRecMutex lock; /* over all below, and over the callbacks */
    progress_t progress;
    GHashTable *workloads; /* "name:samples" to workload_t */
    json_t *record;
    json_t *measured;
    json_t *memory;
};

collector_t *collector_new(const collector_options_t *options, GError **error)
{
    scratch_t scratch;
    if (!scratch_open(&scratch, error))
        return NULL;
    arena_t *const arena = arena_new();
    collector_t *const collector = ARENA_NEW(arena, collector_t, 1);
    *collector = (collector_t){
        .options = *options,
        .scratch = scratch,
        .arena = arena,
        .memory = json_keep(arena, json_object()),
        .progress = {.stage = "", .activity = "", .began_s = region_now_s()},
        .workloads = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
    };
    g_rec_mutex_init(&collector->lock);
    collector_begin(collector, collector_scratch_path(collector, "raw/scratch"));
    if (folder_make(collector->raw_dir, error))
        return collector;
    collector_free(collector);
    return NULL;
}

void collector_free(collector_t *collector)
{
    if (!collector)
        return;
    scratch_close(&collector->scratch);
    g_rec_mutex_clear(&collector->lock);
    g_hash_table_unref(collector->workloads);
    arena_free(collector->arena);
}

GRecMutexLocker *collector_lock(collector_t *collector)
{
    return g_rec_mutex_locker_new(&collector->lock);
}

const config_t *collector_config(const collector_t *collector)
{
    return collector->options.config;
}

const void *collector_request(const collector_t *collector)
{
    return collector->options.request;
}

void collector_begin(collector_t *collector, const char *raw_dir)
{
    collector->raw_dir = arena_take(collector->arena, g_canonicalize_filename(raw_dir, NULL));
    collector->record = json_keep(
        collector->arena,
        json_pack("{s:i, s:s, s:o, s:o, s:b, s:{}, s:{}, s:{}, s:[]}", "format_version",
                  RESULTS_FORMAT_VERSION, "program_version", PLAB_VERSION, "configuration",
                  config_to_json(collector->options.config), "machine", machine_describe(),
                  "could_pin", machine_can_pin(), "programs", "tools", "workloads", "commands"));
    collector->measured = json_keep(collector->arena, json_object());
}

bool collector_finish(collector_t *collector, const char *problem, GError **error)
{
    json_t *const record = collector->record;
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *time = g_date_time_format(now, "%FT%TZ");
    json_object_set_new(record, "collected", json_text(time));
    json_object_set_new(record, "collected_us", json_integer(g_get_real_time()));
    if (problem)
        json_object_set_new(record, "problem", json_text(problem));
    else if (!collector_save_json(collector, RAW_MEASURED, collector->measured, error))
        return false;
    json_t *const checksums = raw_checksums(collector->raw_dir, error);
    return checksums && json_object_set_new(record, "checksums", checksums) == 0 &&
           collector_save_json(collector, RAW_RECORD, record, error);
}

raw_t *collector_open_raw(collector_t *collector, GError **error)
{
    if (!collector_finish(collector, NULL, error))
        return NULL;
    g_autofree char *study = g_path_get_basename(collector->raw_dir);
    g_autofree char *results_dir = g_canonicalize_filename("../..", collector->raw_dir);
    return raw_open(results_dir, study, error);
}

json_t *collector_measured(collector_t *collector, const char *name)
{
    return json_member(collector->measured, name);
}

json_t *collector_memory(collector_t *collector)
{
    return collector->memory;
}

/* What `find` says of `name` goes into each study's record, and is found only once. */
static void record_once(collector_t *collector, const char *list, const char *name,
                        char *(*find)(const char *))
{
    json_t *const known = json_member(collector->memory, list);
    if (!json_object_get(known, name)) {
        g_autofree char *found = find(name);
        json_object_set_new(known, name, json_text(found));
    }
    json_object_set(json_object_get(collector->record, list), name, json_object_get(known, name));
}

static char *shipped_checksum(const char *name)
{
    g_autofree char *path = home_path(name);
    return file_sha256(path, NULL);
}

void collector_record_program(collector_t *collector, const char *path)
{
    g_autofree char *home = home_path(".");
    if (!g_str_has_prefix(path, home) || path[strlen(home)] != '/')
        return;
    record_once(collector, "programs", path + strlen(home) + 1, shipped_checksum);
    /* All four, so that any two studies of the trainer can be compared. */
    for (build_t build = 0; build < BUILD_COUNT && g_str_has_suffix(path, PACK_TRAINER); build++) {
        g_autofree char *name = g_build_filename(build_names[build], PACK_TRAINER, NULL);
        record_once(collector, "programs", name, shipped_checksum);
    }
}

G_GNUC_PRINTF(3, 0)
static const char *path_under(collector_t *collector, const char *folder, const char *format,
                              va_list arguments)
{
    g_autofree char *name = g_strdup_vprintf(format, arguments);
    return arena_take(collector->arena, g_build_filename(folder, name, NULL));
}

const char *collector_raw_path(collector_t *collector, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *const path = path_under(collector, collector->raw_dir, format, arguments);
    va_end(arguments);
    return path;
}

const char *collector_scratch_path(collector_t *collector, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *const path = path_under(collector, collector->scratch.path, format, arguments);
    va_end(arguments);
    return path;
}

bool collector_save_text(collector_t *collector, const char *name, const char *text, GError **error)
{
    return file_write(collector_raw_path(collector, "%s", name), text, strlen(text), error);
}

bool collector_save_json(collector_t *collector, const char *name, const json_t *json,
                         GError **error)
{
    return json_save(json, collector_raw_path(collector, "%s", name), error);
}

static workload_t *workload_extract(collector_t *collector, const char *name, size_t samples,
                                    GError **error)
{
    const dataset_request_t request = {
        .name = name, .data_dir = collector->options.data_dir, .train_count = samples};
    g_autoptr(dataset_t) dataset = dataset_load(&request, error);
    if (!dataset)
        return NULL;
    json_t *const noticed = json_member(collector->memory, "noticed");
    if (dataset->notice && !json_object_get(noticed, dataset->name))
        collector_notice(collector, "%s", dataset->notice);
    json_object_set_new(noticed, dataset->name, json_true());
    const char *const path =
        collector_scratch_path(collector, "%s-%zu.pack", dataset->name, dataset->train.count);
    if (!dataset_save_pack(dataset, path, error))
        return NULL;
    const workload_t workload = {
        .name = arena_text(collector->arena, dataset->name),
        .pack_path = path,
        .is_real = dataset->is_real,
        .inputs = dataset->inputs,
        .outputs = dataset->outputs,
        .samples = dataset->train.count,
    };
    return g_memdup2(&workload, sizeof workload);
}

const workload_t *collector_workload(collector_t *collector, const char *name, size_t samples,
                                     GError **error)
{
    g_autofree char *key = g_strdup_printf("%s:%zu", name, samples);
    COLLECTOR_LOCKED(collector);
    workload_t *workload = g_hash_table_lookup(collector->workloads, key);
    if (!workload && (workload = workload_extract(collector, name, samples, error)))
        g_hash_table_insert(collector->workloads, g_steal_pointer(&key), workload);
    return workload;
}

void collector_record_workload(collector_t *collector, const workload_t *workload)
{
    COLLECTOR_LOCKED(collector);
    json_object_set_new(
        json_object_get(collector->record, "workloads"), workload->name,
        json_pack("{s:s, s:I, s:I, s:I}", "data", workload->is_real ? "real" : "synthetic",
                  "inputs", (json_int_t)workload->inputs, "outputs", (json_int_t)workload->outputs,
                  "samples", (json_int_t)workload->samples));
}

bool collector_require(collector_t *collector, const char *program, GError **error)
{
    if (!process_require(program, error))
        return false;
    COLLECTOR_LOCKED(collector);
    record_once(collector, "tools", program, process_version);
    return true;
}

/* Each distinct command once, with how often it ran. */
static void record_command(collector_t *collector, const char *const *argv)
{
    g_autoptr(json_t) words = json_array();
    for (; *argv; argv++)
        json_array_append_new(words, json_text(*argv));

    COLLECTOR_LOCKED(collector);
    json_t *const commands = json_object_get(collector->record, "commands");
    size_t i = 0;
    while (i < json_array_size(commands) &&
           !json_equal(json_object_get(json_array_get(commands, i), "argv"), words))
        i++;
    if (i == json_array_size(commands))
        json_array_append_new(commands, json_pack("{s:O, s:i}", "argv", words, "runs", 0));
    json_t *const runs = json_object_get(json_array_get(commands, i), "runs");
    json_integer_set(runs, json_integer_value(runs) + 1);
}

/* "45 s", or "3 min" from 100 s. */
static char *duration(double seconds)
{
    return seconds < 100.0 ? g_strdup_printf("%.0f s", fmax(ceil(seconds), 1.0))
                           : g_strdup_printf("%.0f min", seconds / 60.0);
}

/* The time comes first, since a narrow terminal cuts the line. */
static void show_progress(void *context)
{
    collector_t *const collector = context;
    if (!collector->options.progress)
        return;
    COLLECTOR_LOCKED(collector);
    progress_t *const progress = &collector->progress;
    const double now_s = region_now_s();
    const bool knows_all = progress->done_s > 0.0;
    g_autofree char *left =
        duration(knows_all ? fmax(progress->stage_ends_s - now_s, 0.0) + progress->later_s
                           : progress->activity_ends_s - now_s);
    g_autoptr(GString) line = g_string_new(NULL);
    if (knows_all)
        g_string_printf(line, "about %s left", left);
    else if (progress->activity_ends_s > now_s)
        g_string_printf(line, "up to %s more", left);
    list_append(line, " | ", "%s%s%s", progress->stage,
                *progress->stage && *progress->activity ? ": " : "", progress->activity);
    if (g_strcmp0(line->str, progress->shown) != 0) {
        progress->shown = arena_text(collector->arena, line->str);
        collector->options.progress(line->str);
    }
}

void collector_stage(collector_t *collector, const char *name, double own_s, double later_s)
{
    /* As if this much had gone at the usual pace, so that one short stage does not set it. */
    const double assumed_s = 5.0;
    progress_t *const progress = &collector->progress;
    const double now_s = region_now_s();
    const double pace = (now_s - progress->began_s + assumed_s) / (progress->done_s + assumed_s);
    *progress = (progress_t){.stage = arena_text(collector->arena, name),
                             .activity = "",
                             .began_s = progress->began_s,
                             .done_s = progress->done_s + own_s,
                             .stage_ends_s = now_s + pace * own_s,
                             .later_s = pace * later_s};
    if (collector->options.stage)
        collector->options.stage(name);
    show_progress(collector);
}

void collector_expect(collector_t *collector, double most_s)
{
    collector->progress.activity_ends_s = region_now_s() + most_s;
    show_progress(collector);
}

bool collector_run(collector_t *collector, const process_t *process, process_result_t *result,
                   GError **error)
{
    process_t limited = *process;
    if (limited.timeout_s == 0.0)
        limited.timeout_s = config_number(collector_config(collector), "limits", "timeout_s");
    if (!limited.tick && collector->options.progress) {
        limited.tick = show_progress;
        limited.context = collector;
    }
    show_progress(collector);
    if (!process->wrapper)
        record_command(collector, process->argv);
    return process_run(&limited, result, error);
}

void collector_progress(collector_t *collector, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    COLLECTOR_LOCKED(collector);
    collector->progress.activity = arena_vformat(collector->arena, format, arguments);
    collector->progress.activity_ends_s = 0.0;
    show_progress(collector);
    va_end(arguments);
}

void collector_notice(collector_t *collector, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    COLLECTOR_LOCKED(collector);
    if (collector->options.notice)
        collector->options.notice(arena_vformat(collector->arena, format, arguments));
    va_end(arguments);
}
