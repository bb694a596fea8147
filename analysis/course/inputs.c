#include "analysis/course/inputs.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/core/files.h"
#include "analysis/core/pattern.h"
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

static void profile_clear(void *data)
{
    input_profile_t *const input = data;
    g_free(input->file);
    gprof_free(input->profile);
}

inputs_t *inputs_new(const char *const *renames)
{
    inputs_t *const inputs = g_new0(inputs_t, 1);
    inputs->renames = renames;
    inputs->reasons = g_string_chunk_new(256);
    inputs->tables = g_ptr_array_new_with_free_func((GDestroyNotify)course_table_free);
    inputs->profiles = g_array_new(false, false, sizeof(input_profile_t));
    g_array_set_clear_func(inputs->profiles, profile_clear);
    return inputs;
}

void inputs_free(inputs_t *inputs)
{
    if (!inputs)
        return;
    g_ptr_array_unref(inputs->tables);
    g_array_unref(inputs->profiles);
    g_string_chunk_free(inputs->reasons);
    course_notes_clear(&inputs->notes);
    g_free(inputs);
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

void inputs_sort_names(GStrv names)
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
    gprof_t *const profile = gprof_parse(text, error);
    if (!profile)
        return false;
    gprof_merge_names(profile);
    const input_profile_t input = {shown_name(name), profile};
    g_array_append_val(inputs->profiles, input);
    return true;
}

static bool add_table(inputs_t *inputs, const char *name, const char *text,
                      const char **passed_over, GError **error)
{
    g_autofree char *file = shown_name(name);
    g_autoptr(course_table_t) table =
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
        g_ptr_array_add(inputs->tables, g_steal_pointer(&table));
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
    return g_string_chunk_insert(inputs->reasons, reason->str);
}

bool inputs_add(inputs_t *inputs, const char *folder, const char *name, const char **passed_over,
                GError **error)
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
