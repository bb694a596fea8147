#include "analysis/measure/collector.h"

#include "analysis/probe/region.h"
#include "datasets/dataset.h"

typedef struct progress {
    const char *stage;
    const char *activity;
    double began_s;         /* the first stage */
    double done_s;          /* the typical time of the stages so far, with this one */
    double stage_ends_s;    /* as expected */
    double later_s;         /* expected of the stages after this one */
    double activity_ends_s; /* at the latest; 0 if unknown */
    const char *shown;
} progress_t;

const char *const *args_joined(arena_t *arena, const rows_t *lists)
{
    GPtrArray *const joined = arena_pointers(arena);
    EACH (const char *const *const, list, lists) {
        EACH (const char, text, *list)
            g_ptr_array_add(joined, arena_text(arena, text));
    }
    return texts_ended(joined);
}

collector_t *collector_new(const collector_options_t *options, GError **error)
{
    arena_t *const arena = arena_new();
    g_autoptr(collector_t) collector =
        ARENA_MAKE(arena, collector_t, options->config, *options, arena,
                   .memory = json_keep(arena, json_object()), .workloads = arena_table(arena),
                   .progress = ARENA_MAKE(arena, progress_t, "", "", .began_s = region_now_s()));
    g_rec_mutex_init(&collector->lock);
    arena_keep(arena, &collector->scratch, (GDestroyNotify)scratch_close); /* after all plans */
    if (!scratch_open(&collector->scratch, error))
        return NULL;
    collector_begin(collector, collector_scratch_path(collector, "raw/scratch"));
    return folder_make(collector->raw_dir, error) ? g_steal_pointer(&collector) : NULL;
}

void collector_free(collector_t *collector)
{
    if (!collector)
        return;
    g_rec_mutex_clear(&collector->lock);
    arena_free(collector->arena);
}

void collector_begin(collector_t *collector, const char *raw_dir)
{
    collector->raw_dir = arena_take(collector->arena, g_canonicalize_filename(raw_dir, NULL));
    collector->record = json_keep(
        collector->arena,
        json_pack("{s:i, s:s, s:o, s:o, s:b, s:{}, s:{}, s:{}, s:[]}", "format_version",
                  RESULTS_FORMAT_VERSION, "program_version", PLAB_VERSION, "configuration",
                  config_to_json(collector->config), "machine", machine_describe(), "could_pin",
                  machine_can_pin(), "programs", "tools", "workloads", "commands"));
    collector->measured = json_keep(collector->arena, json_object());
    json_object_del(collector->memory, "recordings"); /* their names are one study's own */
}

bool collector_finish(collector_t *collector, const char *problem, GError **error)
{
    json_t *const record = collector->record;
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *time = g_date_time_format(now, "%FT%TZ");
    json_set_text(record, "collected", time);
    json_object_set_new(record, "collected_us", json_integer(g_get_real_time()));
    if (problem)
        json_set_text(record, "problem", problem);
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

/* What `find` says of `name` goes into each study's record, and is found only once. */
static void record_once(collector_t *collector, const char *list, const char *name,
                        char *(*find)(const char *))
{
    COLLECTOR_LOCKED(collector);
    json_t *const known = json_member(collector->memory, list);
    if (!json_at(known, name))
        json_set_text(known, name, arena_take(collector->arena, find(name)));
    json_object_set(json_at(collector->record, list), name, json_at(known, name));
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
    for (build_t build = 0; build < BUILD_COUNT && g_str_has_suffix(path, PACK_TRAINER); build++)
        record_once(collector, "programs",
                    arena_path(collector->arena, build_names[build], PACK_TRAINER),
                    shipped_checksum);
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

bool collector_save_compact(collector_t *collector, const char *name, const json_t *json,
                            GError **error)
{
    g_autofree char *text = json_dumps(json, JSON_COMPACT | JSON_REAL_PRECISION(9));
    return collector_save_text(collector, name, text, error);
}

const workload_t *collector_workload(collector_t *collector, const char *name, size_t samples,
                                     GError **error)
{
    COLLECTOR_LOCKED(collector);
    char *const key = collector_format(collector, "%s:%zu", name, samples);
    if (g_hash_table_contains(collector->workloads, key))
        return g_hash_table_lookup(collector->workloads, key);
    const dataset_request_t request = {
        .name = name, .data_dir = collector->options.data_dir, .train_count = samples};
    g_autoptr(dataset_t) dataset = dataset_load(&request, error);
    if (!dataset)
        return NULL;
    if (dataset->notice && !json_at(collector->memory, "noticed", dataset->name))
        collector_notice(collector, "%s", dataset->notice);
    json_set_flag(json_member(collector->memory, "noticed"), dataset->name, true);
    const char *const path =
        collector_scratch_path(collector, "%s-%zu.pack", dataset->name, dataset->train.count);
    if (!dataset_save_pack(dataset, path, error))
        return NULL;
    workload_t *const workload =
        ARENA_MAKE(collector->arena, workload_t, arena_text(collector->arena, dataset->name), path,
                   dataset->is_real, dataset->inputs, dataset->outputs, dataset->train.count);
    g_hash_table_insert(collector->workloads, key, workload);
    return workload;
}

bool collector_require(collector_t *collector, const char *program, GError **error)
{
    if (!process_require(program, error))
        return false;
    record_once(collector, "tools", program, process_version);
    return true;
}

/* Each distinct command once, with how often it ran. */
static void record_command(collector_t *collector, const char *const *argv)
{
    g_autoptr(json_t) words = json_texts(argv);
    COLLECTOR_LOCKED(collector);
    EACH (const json_t, command, json_at(collector->record, "commands")) {
        json_t *const runs = json_at(command, "runs");
        if (json_equal(json_at(command, "argv"), words)) {
            json_integer_set(runs, json_integer_value(runs) + 1);
            return;
        }
    }
    json_push(collector->record, "commands", json_pack("{s:O, s:i}", "argv", words, "runs", 1));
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
    progress_t *const progress = collector->progress;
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
    progress_t *const progress = collector->progress;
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
    collector->progress->activity_ends_s = region_now_s() + most_s;
    show_progress(collector);
}

bool collector_run(collector_t *collector, const process_t *process, process_result_t *result,
                   GError **error)
{
    const double usual_s = config_number(collector->config, "limits", "timeout_s");
    process_t limited = *process;
    if (limited.timeout_s == 0.0)
        limited.timeout_s = usual_s;
    /* It may well take longer than the run that it prepares, and a --timeout lowers only one. */
    process_t before = process->before ? *process->before : (process_t){0};
    before.timeout_s = fmax(usual_s, config_number(collector->config, "program", "timeout_s"));
    limited.before = process->before ? &before : NULL;
    if (!limited.tick && collector->options.progress) {
        limited.tick = show_progress;
        limited.context = collector;
    }
    show_progress(collector);
    if (!process->wrapper)
        record_command(collector, process->argv);
    return process_run(&limited, result, error);
}

char *collector_output(collector_t *collector, const process_t *process, GError **error)
{
    g_auto(process_result_t) result = {0};
    return collector_run(collector, process, &result, error) ? g_steal_pointer(&result.out) : NULL;
}

void collector_progress(collector_t *collector, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    COLLECTOR_LOCKED(collector);
    collector->progress->activity = arena_vformat(collector->arena, format, arguments);
    collector->progress->activity_ends_s = 0.0;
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
