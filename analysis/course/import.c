#include "analysis/course/import.h"

#include "analysis/measure/study.h"

enum {
    FILE_LIMIT = 200,
    ROW_LIMIT = 20000, /* in all tables together */
};
#define TABLE_BYTE_LIMIT (1 * MIB)
#define ALL_TABLES_BYTE_LIMIT (2 * MIB)
#define ALL_FILES_BYTE_LIMIT (128 * MIB)

/* Where the course's harness leaves its files. */
#define OUTPUTS "outputs"

import_t *import_new(arena_t *arena, const char *const *renames)
{
    return ARENA_MAKE(arena, import_t, arena, renames, .tables = arena_pointers(arena),
                      .profiles = arena_array(arena, sizeof(course_profile_t)));
}

void course_note(import_t *import, note_kind_t kind, const char *file, const char *format, ...)
{
    const size_t index = import->note_counts[kind]++;
    if (index >= NOTE_LIMIT)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    import->notes[kind][index] =
        (course_note_t){arena_take(import->arena, g_utf8_make_valid(file, -1)),
                        arena_take(import->arena, g_utf8_make_valid(text, -1))};
}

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

/* Gives `names` back with the one to believe first: trial runs and rounded copies come last. */
static GStrv sorted(GStrv names)
{
    if (names)
        qsort(names, g_strv_length(names), sizeof *names, compare_names);
    return names;
}

/* Each of the next three gives why a file is not used, "" if it is, or NULL with an error. */

static const char *add_text(import_t *import, const char *name, char *text, GError **error)
{
    /* On one line, because it becomes a graph's label, and gnuplot reads a table line by line. */
    const char *const file =
        g_strdelimit(arena_take(import->arena, g_utf8_make_valid(name, -1)), "\r\n", ' ');
    const size_t size = strlen(text);
    import->byte_count += size;
    if (size == 0)
        return "it is empty";
    if (name_has(name, "\\.gprof$") || strstr(text, "Flat profile:")) {
        gprof_t *const profile = gprof_parse(import->arena, text, error);
        if (!profile)
            return NULL;
        gprof_merge_names(profile);
        APPEND(import->profiles, course_profile_t, file, profile);
        return "";
    }
    if (size > TABLE_BYTE_LIMIT)
        return "it is too large for a table";
    course_table_t *const table = course_csv_parse(import, file, text, error);
    if (!table)
        return NULL;
    if (!table->has_header)
        return "it has no header with two known columns, such as dataset and runtime; "
               "--column HEADING=NAME names one";
    import->row_count += table->rows->len;
    import->table_byte_count += size;
    if (table->rows->len == 0)
        return "it has a header but no rows";
    g_ptr_array_add(import->tables, table);
    return "";
}

/* A file that cannot be read is an error only if it has one of the harness's own names, as to leave
 * such a file out would change the answers. */
static const char *add_path(import_t *import, const char *path, const char *name, GError **error)
{
    import->file_count++;
    g_autoptr(GError) cause = NULL;
    const size_t limit = name_has(name, "\\.(gprof|txt)$") ? GPROF_FILE_LIMIT : TABLE_BYTE_LIMIT;
    g_autofree char *text = text_read_pasted(path, limit, &cause);
    const char *const reason = text ? add_text(import, name, text, &cause) : NULL;
    if (reason)
        return reason;
    const char *const prefix = arena_format(import->arena, "%s: ", path);
    if (name_has(name, "^((baseline|optimi[sz]ed|devel)[-_ ](gprof[-_ ])?)?"
                       "(pe|inst[-_ ]?mix)(?![a-z])|\\.gprof$"))
        return null_input(error, "%s%s", text ? prefix : "", cause->message);
    GString *const without_path = g_string_append(arena_string(import->arena), cause->message);
    g_string_replace(without_path, prefix, "", 1);
    g_string_replace(without_path, path, "it", 1);
    return without_path->str;
}

static const char *add_file(import_t *import, const char *folder, const char *name, GError **error)
{
    if (name_has(name, "\\.(xlsx?|ods|numbers)$"))
        return "it is a spreadsheet's own file; save it as CSV";
    if (!name_has(name, "\\.(csv|tsv|txt|gprof)$"))
        return "it is no .csv, .tsv, .txt or .gprof file";
    g_autofree char *path = path_inside(folder, name, NULL);
    if (!path)
        return "it is a link or no plain file; put the file itself there";
    const char *const reason = add_path(import, path, name, error);
    if (!reason ||
        (import->file_count <= FILE_LIMIT && import->byte_count <= ALL_FILES_BYTE_LIMIT &&
         import->row_count <= ROW_LIMIT && import->table_byte_count <= ALL_TABLES_BYTE_LIMIT))
        return reason;
    return null_input(error,
                      "%s is over the limit of %d files and %zu MiB, or of %d rows and %zu MiB of "
                      "tables; import one set of results at a time",
                      folder, FILE_LIMIT, ALL_FILES_BYTE_LIMIT / MIB, ROW_LIMIT,
                      ALL_TABLES_BYTE_LIMIT / MIB);
}

/* The study: it copies the files into raw/imported/files/, and renders from those copies. */

typedef struct {
    collector_t *collector;
    import_t *import;
    json_t *passed_over;
    GPtrArray *copied; /* names */
} copier_t;

/* `names` is NULL after an error. */
static bool copy_files(const copier_t *copier, const char *folder, GStrv names, const char *except,
                       GError **error)
{
    arena_t *const arena = copier->import->arena;
    EACH (const char, name, sorted(arena_strv(arena, names))) {
        if (*name == '.' || g_strcmp0(name, except) == 0)
            continue;
        if (!interrupt_check(error))
            return false;
        const char *const reason = texts_contain(copier->copied, name)
                                       ? "the file of that name in " OUTPUTS "/ is used"
                                       : add_file(copier->import, folder, name, error);
        if (!reason)
            return false;
        if (*reason && json_array_size(copier->passed_over) <= NOTE_LIMIT)
            json_array_append_new(
                copier->passed_over,
                json_pack("{s:o, s:o}", "file", json_text(name), "reason", json_text(reason)));
        if (*reason)
            continue;
        if (!folder_copy(arena_path(arena, folder, name),
                         collector_raw_path(copier->collector, "files/%s", name), error))
            return false;
        g_ptr_array_add(copier->copied, (void *)name);
    }
    return names != NULL;
}

static bool copy_path(const copier_t *copier, const char *path, GError **error)
{
    arena_t *const arena = copier->import->arena;
    if (!g_file_test(path, G_FILE_TEST_IS_DIR))
        return copy_files(copier, arena_dirname(arena, path),
                          g_strdupv((char *[]){arena_basename(arena, path), NULL}), NULL, error);
    const char *const outputs = arena_path(arena, path, OUTPUTS);
    const bool has_outputs =
        g_file_test(outputs, G_FILE_TEST_IS_DIR) && !g_file_test(outputs, G_FILE_TEST_IS_SYMLINK);
    if (has_outputs && !copy_files(copier, outputs, folder_list(outputs, error), NULL, error))
        return false;
    return copy_files(copier, path, folder_list(path, error), has_outputs ? OUTPUTS : NULL, error);
}

static bool copy_step(plan_t *plan, void *context G_GNUC_UNUSED, GError **error)
{
    const import_request_t *const request = plan->request;
    g_autoptr(arena_t) arena = arena_new();
    g_autoptr(json_t) record =
        json_pack("{s:o, s:[]}", "renames", json_texts(request->renames), "passed_over");
    const copier_t copier = {plan->collector, import_new(arena, request->renames),
                             json_at(record, "passed_over"), arena_pointers(arena)};
    if (!folder_make(collector_raw_path(plan->collector, "files"), error) ||
        !copy_path(&copier, request->path, error))
        return false;
    if (copier.copied->len > 0)
        return collector_save_json(plan->collector, "import.json", record, error);
    GString *const reasons = arena_string(arena);
    EACH (const json_t, entry, copier.passed_over) {
        if (entry_index < 5)
            g_string_append_printf(reasons, "%s: %s. ", json_get_text(entry, "file"),
                                   json_get_text(entry, "reason"));
    }
    return fail_input(error,
                      "%s holds none of the course's outputs that can be read. %sName the folder "
                      "that has files such as baseline-pe.csv, baseline.gprof or pe-clockrate.csv",
                      request->path, reasons->str);
}

static void plan_import(plan_t *plan)
{
    plan_call(plan, copy_step, NULL);
}

static void present(const raw_t *raw, report_t *report)
{
    g_autoptr(json_t) record = raw_json(raw, "import.json", raw_error(raw));
    const char *renames[FIELD_COUNT + 1] = {0};
    for (size_t i = 0; i < FIELD_COUNT; i++)
        renames[i] = json_string_value(json_array_get(json_at(record, "renames"), i));
    import_t *const import = import_new(raw->arena, renames);
    const char *const folder = arena_path(raw->arena, raw->results_dir, "raw", raw->study, "files");
    if (g_file_test(folder, G_FILE_TEST_IS_SYMLINK)) {
        raw_fail(raw, "%s is a link, which is not followed; import again", folder);
        return;
    }
    EACH (const char, name, sorted(arena_strv(raw->arena, folder_list(folder, raw_error(raw))))) {
        const char *const reason = add_file(import, folder, name, raw_error(raw));
        if (!reason)
            return;
        if (*reason)
            course_note(import, NOTE_UNUSED, name, "%s", reason);
    }
    EACH (const json_t, entry, json_at(record, "passed_over"))
        course_note(import, NOTE_UNUSED, json_get_text(entry, "file"), "%s",
                    json_get_text(entry, "reason"));
    import_show(import, report, raw->config);
}

const study_t study_imported = {
    .name = "imported",
    .question = "",
    .title = "Imported files",
    .group = STUDY_COMMAND,
    .plan = plan_import,
    .present = present,
};
