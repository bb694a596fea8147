#include "analysis/course/import.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/core/files.h"
#include "analysis/core/process.h"
#include "analysis/measure/study.h"
#include "common/text.h"
#include "datasets/catalogue.h"

static bool name_has(const char *name, const char *expression)
{
    return g_regex_match_simple(expression, name, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

file_hints_t file_hints(const char *name)
{
    static const char *const datasets[WORKLOAD_COUNT] = {"(?<![a-z])mnist", "emnist",
                                                         "cifar[-_]?10(?!0)", "cifar[-_]?100"};
    file_hints_t hints = {
        .level = name_has(name, "baseline|unopt|(?<![a-z])O0") ? LEVEL_O0
                 : name_has(name, "optimi[sz]ed|(?<![a-z])O3") ? LEVEL_O3
                                                               : LEVEL_UNKNOWN,
        .has_gprof = name_has(name, "(?<!no|no[-_])gprof"),
        .is_trial = name_has(name, "devel"),
        .is_mix = name_has(name, "mix"),
        .is_sweep = name_has(name, "clock|sweep|dvfs|mhz|pe[-_]\\d{3,4}(?!\\d)"),
    };
    hints.is_one_build = hints.level != LEVEL_UNKNOWN && !hints.is_sweep &&
                         (hints.is_mix || name_has(name, "(?<![a-z])pe(?![a-z])"));
    while (hints.workload < WORKLOAD_COUNT && !name_has(name, datasets[hints.workload]))
        hints.workload++;
    return hints;
}

build_t build_of(level_t level, bool has_gprof)
{
    if (level == LEVEL_O0)
        return has_gprof ? BUILD_O0_PG : BUILD_O0;
    return has_gprof ? BUILD_O3_PG : BUILD_O3;
}

size_t workload_find(const char *name)
{
    const catalogue_entry_t *const entry = catalogue_find(name, NULL);
    size_t i = entry ? 0 : WORKLOAD_COUNT;
    while (i < WORKLOAD_COUNT && strcmp(entry->name, workload_names[i]) != 0)
        i++;
    return i;
}

inputs_t *inputs_new(const char *const *renames)
{
    arena_t *const arena = arena_new();
    inputs_t *const inputs = ARENA_NEW(arena, inputs_t, 1);
    inputs->arena = inputs->notes.arena = arena;
    inputs->renames = renames;
    inputs->tables = arena_pointers(arena);
    inputs->profiles = arena_array(arena, sizeof(input_profile_t));
    return inputs;
}

void inputs_free(inputs_t *inputs)
{
    arena_free(inputs->arena);
}

static int distrust(const char *name)
{
    return 2 * (strcasestr(name, "devel") != NULL) + (strcasestr(name, "pretty") != NULL);
}

/* The shorter of two names is the original: "pe.csv" before "pe (1).csv". */
static int compare_names(const void *a, const void *b)
{
    const char *const left = *(char *const *)a;
    const char *const right = *(char *const *)b;
    if (distrust(left) != distrust(right))
        return distrust(left) - distrust(right);
    if (strlen(left) != strlen(right))
        return strlen(left) < strlen(right) ? -1 : 1;
    return strcmp(left, right);
}

/* Sorts file names so that the one to believe comes first: trial runs and rounded copies last. */
static void inputs_sort_names(GStrv names)
{
    qsort(names, g_strv_length(names), sizeof *names, compare_names);
}

/* On one line, because it becomes a graph's label, and gnuplot reads a table line by line. */
static char *shown_name(const char *name)
{
    return g_strdelimit(g_utf8_make_valid(name, -1), "\r\n", ' ');
}

static bool add_profile(inputs_t *inputs, const char *name, char *text, GError **error)
{
    gprof_t *const profile = gprof_parse(inputs->arena, text, error);
    if (!profile)
        return false;
    gprof_merge_names(profile);
    const input_profile_t input = {arena_take(inputs->arena, shown_name(name)), profile};
    g_array_append_val(inputs->profiles, input);
    return true;
}

static bool add_table(inputs_t *inputs, const char *name, const char *text,
                      const char **passed_over, GError **error)
{
    g_autofree char *file = shown_name(name);
    course_table_t *const table =
        course_csv_parse(file, text, inputs->renames, &inputs->notes, error);
    if (!table)
        return false;
    inputs->row_count += table->rows->len;
    inputs->table_byte_count += table->has_header ? strlen(text) : 0;
    if (!table->has_header)
        *passed_over = "it has no header with two known columns, such as dataset and runtime; "
                       "--column HEADING=NAME names one";
    else if (table->rows->len == 0)
        *passed_over = "it has a header but no rows";
    else
        g_ptr_array_add(inputs->tables, table);
    return true;
}

static const char *judge_by_name(const char *name)
{
    static pattern_t workbook = {.source = "(?i)\\.(xlsx?|ods|numbers)$"};
    static pattern_t text = {.source = "(?i)\\.(csv|tsv|txt|gprof)$"};
    if (pattern_matches(&workbook, name))
        return "it is a spreadsheet's own file; save it as CSV";
    return pattern_matches(&text, name) ? NULL : "it is no .csv, .tsv, .txt or .gprof file";
}

static bool check_limits(const inputs_t *inputs, const char *folder, GError **error)
{
    if (inputs->file_count <= INPUT_FILE_LIMIT && inputs->byte_count <= INPUT_BYTE_LIMIT &&
        inputs->row_count <= INPUT_ROW_LIMIT && inputs->table_byte_count <= INPUT_TABLE_BYTE_LIMIT)
        return true;
    return fail_input(error,
                      "%s is over the limit of %d files and %zu MiB, or of %d rows and %zu MiB of "
                      "tables; import one set of results at a time",
                      folder, INPUT_FILE_LIMIT, INPUT_BYTE_LIMIT / MIB, INPUT_ROW_LIMIT,
                      INPUT_TABLE_BYTE_LIMIT / MIB);
}

/* The harness's own names. To leave such a file out would change the answers. */
static bool is_course_name(const char *name)
{
    return name_has(name, "^((baseline|optimi[sz]ed|devel)[-_ ](gprof[-_ ])?)?"
                          "(pe|inst[-_ ]?mix)(?![a-z])|\\.gprof$");
}

static bool read_file(inputs_t *inputs, const char *path, const char *name,
                      const char **passed_over, GError **error)
{
    const bool is_gprof = name_has(name, "\\.gprof$");
    const bool may_be_gprof = is_gprof || name_has(name, "\\.txt$");
    inputs->file_count++;
    g_autofree char *text =
        text_read_pasted(path, may_be_gprof ? GPROF_FILE_LIMIT : COURSE_FILE_LIMIT, error);
    if (!text)
        return false;
    const size_t size = strlen(text);
    inputs->byte_count += size;
    bool is_read = true;
    if (size > 0 && (is_gprof || strstr(text, "Flat profile:")))
        is_read = add_profile(inputs, name, text, error);
    else if (size > 0 && size <= COURSE_FILE_LIMIT)
        is_read = add_table(inputs, name, text, passed_over, error);
    else
        *passed_over = size ? "it is too large for a table" : "it is empty";
    if (!is_read)
        g_prefix_error(error, "%s: ", path);
    return is_read;
}

/* A message that starts with the path, without it. It lasts as long as `inputs`. */
static const char *as_reason(inputs_t *inputs, const char *path, const GError *cause)
{
    g_autoptr(GString) reason = g_string_new(cause->message);
    g_autofree char *prefix = g_strconcat(path, ": ", NULL);
    g_string_replace(reason, prefix, "", 1);
    g_string_replace(reason, path, "it", 1);
    return arena_text(inputs->arena, reason->str);
}

/*
 * Reads folder/name. Sets *passed_over to why it is not used, for the life of `inputs`, or to NULL.
 * A file that cannot be read is an error only if it is named as the course's outputs are.
 */
static bool inputs_add(inputs_t *inputs, const char *folder, const char *name,
                       const char **passed_over, GError **error)
{
    *passed_over = judge_by_name(name);
    if (*passed_over)
        return true;
    g_autofree char *path = path_inside(folder, name, NULL);
    if (!path) {
        *passed_over = "it is a link or no plain file; put the file itself there";
        return true;
    }
    g_autoptr(GError) cause = NULL;
    if (!read_file(inputs, path, name, passed_over, &cause)) {
        if (is_course_name(name))
            return fail_input(error, "%s", cause->message);
        *passed_over = as_reason(inputs, path, cause);
    }
    return check_limits(inputs, folder, error);
}

/* The study: it copies the files into raw/imported/files/, and renders from those copies. */

/* Where the course's harness leaves its files. */
#define OUTPUTS "outputs"

typedef struct {
    collector_t *collector;
    inputs_t *inputs;
    json_t *passed_over;
    GHashTable *copied; /* names */
} copier_t;

static bool copy_files(const copier_t *copier, const char *folder, GStrv names, const char *except,
                       GError **error)
{
    inputs_sort_names(names);
    for (char **name = names; *name; name++) {
        const char *reason = NULL;
        g_autofree char *path = g_build_filename(folder, *name, NULL);
        if (**name == '.' || g_strcmp0(*name, except) == 0)
            continue;
        if (g_hash_table_contains(copier->copied, *name))
            reason = "the file of that name in " OUTPUTS "/ is used";
        else if (!interrupt_check(error) ||
                 !inputs_add(copier->inputs, folder, *name, &reason, error))
            return false;
        if (reason && json_array_size(copier->passed_over) <= NOTE_LIMIT)
            json_array_append_new(
                copier->passed_over,
                json_pack("{s:o, s:o}", "file", json_text(*name), "reason", json_text(reason)));
        if (reason)
            continue;
        if (!folder_copy(path, collector_raw_path(copier->collector, "files/%s", *name), error))
            return false;
        g_hash_table_add(copier->copied, g_strdup(*name));
    }
    return true;
}

static bool copy_folder(const copier_t *copier, const char *folder, GError **error)
{
    g_autofree char *outputs = g_build_filename(folder, OUTPUTS, NULL);
    const bool has_outputs =
        g_file_test(outputs, G_FILE_TEST_IS_DIR) && !g_file_test(outputs, G_FILE_TEST_IS_SYMLINK);
    if (has_outputs) {
        g_auto(GStrv) inner = folder_list(outputs, error);
        if (!inner || !copy_files(copier, outputs, inner, NULL, error))
            return false;
    }
    g_auto(GStrv) names = folder_list(folder, error);
    return names && copy_files(copier, folder, names, has_outputs ? OUTPUTS : NULL, error);
}

static bool copy_path(const copier_t *copier, const char *path, GError **error)
{
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return copy_folder(copier, path, error);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);
    return copy_files(copier, folder, (char *[]){name, NULL}, NULL, error);
}

static bool refuse_nothing(const char *path, const json_t *passed_over, GError **error)
{
    g_autoptr(GString) reasons = g_string_new(NULL);
    for (size_t i = 0; i < MIN(json_array_size(passed_over), 5); i++) {
        const json_t *const entry = json_array_get(passed_over, i);
        g_string_append_printf(reasons, "%s: %s. ", json_get_text(entry, "file"),
                               json_get_text(entry, "reason"));
    }
    return fail_input(error,
                      "%s holds none of the course's outputs that can be read. %sName the folder "
                      "that has files such as baseline-pe.csv, baseline.gprof or pe-clockrate.csv",
                      path, reasons->str);
}

static bool copy_step(plan_t *plan, void *context G_GNUC_UNUSED, GError **error)
{
    collector_t *const collector = plan->collector;
    const import_request_t *const request = plan->request;
    g_autoptr(json_t) record = json_pack("{s:[], s:[]}", "renames", "passed_over");
    for (const char *const *rename = request->renames; rename && *rename; rename++)
        json_array_append_new(json_object_get(record, "renames"), json_text(*rename));
    g_autoptr(inputs_t) inputs = inputs_new(request->renames);
    g_autoptr(GHashTable) copied = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const copier_t copier = {collector, inputs, json_object_get(record, "passed_over"), copied};
    if (!folder_make(collector_raw_path(collector, "files"), error) ||
        !copy_path(&copier, request->path, error))
        return false;
    if (g_hash_table_size(copied) == 0)
        return refuse_nothing(request->path, copier.passed_over, error);
    return collector_save_json(collector, "import.json", record, error);
}

static void plan_import(plan_t *plan)
{
    plan_call(plan, copy_step, NULL);
}

static bool read_inputs(const raw_t *raw, const json_t *record, inputs_t *inputs, GError **error)
{
    g_autofree char *folder = g_build_filename(raw->results_dir, "raw", raw->study, "files", NULL);
    if (g_file_test(folder, G_FILE_TEST_IS_SYMLINK))
        return fail_input(error, "%s is a link, which is not followed; import again", folder);
    g_auto(GStrv) names = folder_list(folder, error);
    if (!names)
        return false;
    inputs_sort_names(names);
    for (char **name = names; *name; name++) {
        const char *reason = NULL;
        if (!inputs_add(inputs, folder, *name, &reason, error))
            return false;
        if (reason)
            course_note(&inputs->notes, NOTE_UNUSED, *name, "%s", reason);
    }
    const json_t *const passed_over = json_object_get(record, "passed_over");
    for (size_t i = 0; i < json_array_size(passed_over); i++) {
        const json_t *const entry = json_array_get(passed_over, i);
        course_note(&inputs->notes, NOTE_UNUSED, json_get_text(entry, "file"), "%s",
                    json_get_text(entry, "reason"));
    }
    return true;
}

static bool render(const raw_t *raw, report_t *report, GError **error)
{
    g_autoptr(json_t) record = raw_json(raw, "import.json", error);
    const json_t *const listed = json_object_get(record, "renames");
    const char *renames[FIELD_COUNT + 1] = {0};
    for (size_t i = 0; i < FIELD_COUNT; i++)
        renames[i] = json_string_value(json_array_get(listed, i));
    g_autoptr(inputs_t) inputs = inputs_new(renames);
    if (!record || !read_inputs(raw, record, inputs, error))
        return false;
    import_show(report, raw->config, inputs);
    return true;
}

const study_t study_imported = {
    .name = "imported",
    .question = "",
    .title = "Imported files",
    .group = STUDY_COMMAND,
    .plan = plan_import,
    .render = render,
};
