#include "analysis/lab/lab_run.h"

#include "analysis/core/writer.h"
#include "analysis/lab/handout.h"
#include "analysis/lab/sheet.h"
#include "analysis/report/publish.h"
#include "analysis/report/writers.h"

#define LAB_RECORD "lab.json"

typedef struct {
    const lab_run_t *run;
    const givens_t *givens;
    const config_t *config;
    const json_t *earlier; /* the folder's lab record; NULL in a new folder */
    bool is_other_student; /* than the folder was measured for */
    char *source;          /* a checksum of the lab's programs */
} handing_t;

json_t *lab_record_read(const char *results_dir)
{
    g_autofree char *path = path_inside(results_dir, "raw/" LAB_STUDY "/" LAB_RECORD, NULL);
    return path ? json_read(path, MIB, NULL) : NULL;
}

static void plan_record(plan_t *plan)
{
    const lab_request_t *const request = plan->request;
    collector_save_json(plan->collector, LAB_RECORD, request->record, &plan->error);
}

static void present_record(const raw_t *raw, report_t *report)
{
    g_autoptr(json_t) record = raw_json(raw, LAB_RECORD, raw_error(raw));
    const char *const student = json_get_text(record, "student");
    section_t *const section = study_section(report);
    section_headline(section, "%s%s%s.", phrase_code(json_get_text(record, "lab")),
                     *student ? ", for " : "", *student ? phrase_code(student) : "");
    g_autoptr(GString) givens = g_string_new(NULL);
    for (members_t at = {.object = json_at(record, "givens")}; members_next(&at);)
        list_append(givens, ", ", "%s = %s", phrase_text(at.key),
                    phrase_text(json_as_text(at.value)));
    section_text(section, "These are the results of the lab %s%s", section->headline,
                 givens->len ? phrase(" The givens are %s.", givens->str) : "");
}

const study_t study_lab = {
    .name = LAB_STUDY,
    .question = "",
    .title = "The lab",
    .group = STUDY_COMMAND,
    .plan = plan_record,
    .present = present_record,
};

/* One folder is the work on one lab. Only readings keep what another ID's run would replace. */
static bool check_folder(const handing_t *handing, GError **error)
{
    const lab_run_t *const run = handing->run;
    if (handing->earlier && strcmp(json_get_text(handing->earlier, "lab"), run->lab->name) != 0)
        return fail_input(error, "%s was measured for another lab; give --out another folder",
                          run->out_dir);
    if (run->is_readings_only)
        return !folder_has(run->out_dir, "manifest.json") || results_holds_readings(run->out_dir) ||
               fail_input(error, "%s holds a report; give --out another folder", run->out_dir);
    if (handing->is_other_student && *json_get_text(handing->earlier, "student"))
        return fail_input(error, "%s was measured for another student; give --out another folder",
                          run->out_dir);
    return true;
}

/* Of the programs' sections and files, but not of a student's notes beside them. */
static char *source_checksum(const givens_t *givens, GError **error)
{
    /* What a makefile or an #include may use without lab.ini naming it. */
    static pattern_t code = {.source = "(?i)\\.([ch](pp|xx)?|cc|hh|inc|s|mk|sh|py|rs|go|f90)$"};
    const lab_t *const lab = givens->lab;
    g_autoptr(GString) source = g_string_new(NULL);
    EACH (const lab_program_t, program, lab->programs) {
        EACH (const ini_entry_t, entry, program->section->entries) {
            g_autofree char *value = givens_expand(givens, entry->value);
            g_string_append_printf(source, "%s.%s = %s\n", program->name, entry->key, value);
        }
    }
    g_autoptr(GPtrArray) named = lab_files(lab, FILES_FOR_STUDENTS, NULL, error);
    g_autoptr(GPtrArray) all = named ? lab_files(lab, FILES_TO_MEASURE, NULL, error) : NULL;
    EACH (const char, name, all) {
        if (!pattern_matches(&code, name) && !texts_contain(named, name))
            continue;
        g_autofree char *path = g_build_filename(lab->folder, name, NULL);
        g_autofree char *content = file_sha256(path, NULL);
        g_string_append_printf(source, "%s = %s\n", name, content ? content : "");
    }
    return all ? g_compute_checksum_for_string(G_CHECKSUM_SHA256, source->str, -1) : NULL;
}

/* The trainer or a companion has been edited and built again. */
static bool has_other_programs(const raw_t *raw)
{
    g_autofree char *home = home_path(".");
    for (members_t at = {.object = json_at(raw->record, "programs")}; members_next(&at);) {
        g_autofree char *path = g_canonicalize_filename(at.key, home);
        g_autofree char *now = g_str_has_prefix(path, home) ? file_sha256(path, NULL) : NULL;
        if (g_strcmp0(now, json_string_value(at.value)) != 0)
            return true;
    }
    return false;
}

/* Why a study that the folder holds has to be measured again; NULL if it does not. */
static const char *why_stale(const handing_t *handing, const study_t *study)
{
    if (handing->is_other_student)
        return "the student ID has changed";
    g_autoptr(raw_t) raw = raw_open(handing->run->out_dir, study->name, NULL);
    if (!raw || raw_problem(raw))
        return raw ? "it could not be measured before" : "its files are damaged";
    g_autoptr(json_t) then = config_to_json(raw->config);
    g_autoptr(json_t) now = config_to_json(handing->config);
    if (!json_equal(then, now))
        return "the settings have changed";
    const bool has_other_source =
        study == &study_lab_programs
            ? strcmp(json_get_text(handing->earlier, "source"), handing->source) != 0
            : has_other_programs(raw);
    return has_other_source ? "its source has changed" : NULL;
}

/* Takes the studies that are up to date out of `studies`. Gives whether any other is replaced. */
static bool drop_fresh(const handing_t *handing, GPtrArray *studies)
{
    bool replaces = false;
    g_autoptr(GString) fresh = g_string_new(NULL);
    for (guint i = 0; i < studies->len;) {
        const study_t *const study = studies->pdata[i];
        const char *const name = study == &study_lab_programs ? LAB_PROGRAMS : study->name;
        const bool is_held =
            study != &study_lab && raw_study_exists(handing->run->out_dir, study->name);
        const char *const reason = is_held ? why_stale(handing, study) : NULL;
        if (is_held && !reason && !handing->run->is_again) {
            list_append(fresh, ", ", "%s", name);
            g_ptr_array_remove_index(studies, i);
            continue;
        }
        if (reason)
            g_message("measuring %s again, as %s", name, reason);
        replaces |= is_held;
        i++;
    }
    if (fresh->len > 0)
        g_message("already measured, and kept: %s; --again measures anew", fresh->str);
    return replaces;
}

static GPtrArray *choose_studies(const lab_t *lab, const char *only, GError **error)
{
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    EACH (char, name, lab->studies)
        g_ptr_array_add(own, name);
    if (lab->programs->len > 0)
        g_ptr_array_add(own, (void *)LAB_PROGRAMS);
    g_autofree char *lower = g_ascii_strdown(only ? only : "", -1);
    g_auto(GStrv) names = ini_split(lower, ",; ");
    EACH (const char, name, names) {
        g_autofree char *listed = texts_join(own, ", ", ", ");
        if (!texts_contain(own, name))
            return null_input(error, "--only: the lab %s does not measure \"%s\"; choose from %s",
                              lab->name, name, listed);
    }
    const char *const *const wanted = *names ? (const char *const *)names : texts_ended(own);
    GPtrArray *const chosen = g_ptr_array_new();
    g_ptr_array_add(chosen, (void *)&study_lab);
    /* First, as a failure of theirs ends the run. */
    if (g_strv_contains(wanted, LAB_PROGRAMS))
        g_ptr_array_add(chosen, (void *)&study_lab_programs);
    EACH (const study_t, study, lab->catalogue) {
        if (g_strv_contains(wanted, study->name))
            g_ptr_array_add(chosen, (void *)study);
    }
    return chosen;
}

/* The source is that of the programs' last run, which need not be this one. */
static json_t *record_of(const handing_t *handing, bool measures_programs)
{
    const lab_t *const lab = handing->run->lab;
    json_t *const values = json_object();
    EACH (const lab_given_t, given, lab->givens) {
        g_autofree char *text = givens_text(handing->givens, given);
        json_set_text(values, given->name, text);
    }
    return json_pack("{s:o, s:o, s:o, s:b, s:s}", "lab", json_text(lab->name), "student",
                     json_text(handing->givens->student), "givens", values, "readings_only",
                     handing->run->is_readings_only, "source",
                     measures_programs ? handing->source
                                       : json_get_text(handing->earlier, "source"));
}

/* The names of those that some cell reads, or picks its row by. */
static GHashTable *columns_read(arena_t *arena, const lab_t *lab, const lab_table_t *table)
{
    GHashTable *const columns = arena_table(arena);
    EACH (const lab_cell_t, cell, lab->cells) {
        EACH (const lab_reading_t, reading, cell->handed) {
            if (reading->table != table)
                continue;
            g_hash_table_add(columns, (void *)reading->column->name);
            if (reading->sort)
                g_hash_table_add(columns, (void *)reading->sort->name);
            EACH (const lab_filter_t, filter, reading->filters)
                g_hash_table_add(columns, (void *)filter->column->name);
        }
    }
    return columns;
}

/* Without these a row would not say what it is of. */
static bool tells_rows_apart(const table_t *table, size_t column)
{
    const cell_t first = table_rows(table) ? table_cell(table, 0, column) : (cell_t){.text = ""};
    return IS_ONE_OF(table->columns[column].name, "build", "dataset", "kernel", "variant", "size",
                     "threads") &&
           (first.text ? *first.text != '\0' : first.number > 0);
}

/* Six digits are more than a sheet needs, and easier to copy than seventeen. */
static cell_t shortened(cell_t cell)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    if (cell.text || !(fabs(cell.number) < 1e6))
        return cell;
    cell.number = g_ascii_strtod(g_ascii_formatd(text, sizeof text, "%.6g", cell.number), NULL);
    return cell;
}

static char *csv_of(const table_t *whole, GHashTable *wanted)
{
    g_autoptr(table_t) part = table_new(whole->name, NULL, 0);
    for (size_t i = 0; i < whole->column_count; i++) {
        if (g_hash_table_contains(wanted, whole->columns[i].name) || tells_rows_apart(whole, i))
            table_add_column(part, whole->columns[i]);
    }
    for (size_t row = 0; row < table_rows(whole); row++) {
        table_copy_row(part, whole, row);
        for (size_t i = 0; i < part->column_count; i++)
            TABLE_SET(part, {.column = part->columns[i].name,
                             .cell = shortened(table_cell(part, row, i))});
    }
    return csv_from_table(part);
}

/* A sheet that has been worked on needs no blank one beside it, unless its givens are another's. */
static bool write_sheet(const handing_t *handing, const char *draft, GError **error)
{
    const char *const out_dir = handing->run->out_dir;
    g_autofree char *earlier = g_build_filename(out_dir, LAB_SHEET_NAME, NULL);
    if (folder_has(out_dir, LAB_SHEET_NAME) && !writer_owns(earlier) && !handing->is_other_student)
        return true;
    g_autofree char *blank = worksheet_for_folder(handing->givens, out_dir);
    return folder_put(draft, LAB_SHEET_NAME, blank, strlen(blank), error);
}

/* The student's tables have only the columns that the lab's readings need. */
static bool write_readings(report_t *report, const char *draft, const void *context, GError **error)
{
    const handing_t *const handing = context;
    const lab_t *const lab = handing->run->lab;
    const char *const folder = phrase("%s/" READINGS_FOLDER, draft);
    g_autoptr(json_t) manifest = manifest_gather(draft);
    handing->run->tell_gaps(handing->givens, report, handing->config, handing->run->only != NULL);
    if (!json_save(manifest, phrase("%s/manifest.json", draft), error) ||
        !folder_make(folder, error))
        return false;
    EACH (const lab_table_t, table, lab->tables) {
        const table_t *const whole = report_find_table(report, table->name);
        GHashTable *const wanted = columns_read(report->arena, lab, table);
        g_autofree char *csv =
            whole && g_hash_table_size(wanted) > 0 ? csv_of(whole, wanted) : NULL;
        if (csv && !folder_put(folder, phrase("%s.csv", table->name), csv, strlen(csv), error))
            return false;
    }
    return write_sheet(handing, draft, error);
}

static bool measure(const handing_t *handing, collector_options_t options, GError **error)
{
    const lab_run_t *const run = handing->run;
    /* No study of another ID may stay behind under this one. */
    const bool takes_all = run->is_readings_only && handing->is_other_student;
    g_autoptr(GPtrArray) studies = choose_studies(run->lab, takes_all ? NULL : run->only, error);
    if (!studies)
        return false;
    const publisher_t publisher = {write_readings, handing,
                                   .keeps_earlier =
                                       run->is_readings_only && drop_fresh(handing, studies)};
    g_autoptr(json_t) record =
        record_of(handing, g_ptr_array_find(studies, &study_lab_programs, NULL));
    const lab_request_t request = {record, handing->givens};
    options.request = &request;
    if (!pipeline_run(run->out_dir, studies, &options, run->is_readings_only ? &publisher : NULL,
                      error))
        return false;
    if (publisher.keeps_earlier)
        g_message("the earlier readings are kept in %s/earlier, and a sheet that was filled from "
                  "them under this ID stays right",
                  run->out_dir);
    return true;
}

bool lab_run(const lab_run_t *run, config_t *config, collector_options_t options, GError **error)
{
    g_autoptr(json_t) earlier = lab_record_read(run->out_dir);
    const char *const student =
        run->student ? run->student : json_string_value(json_object_get(earlier, "student"));
    if (!givens_check_student(run->lab, student, error))
        return false;
    const givens_t givens = {run->lab, student};
    g_autofree char *source = source_checksum(&givens, error);
    const handing_t handing = {
        .run = run,
        .givens = &givens,
        .config = config,
        .earlier = earlier,
        .is_other_student =
            earlier && student && !givens_same_student(json_get_text(earlier, "student"), student),
        .source = source,
    };
    return source && check_folder(&handing, error) &&
           givens_apply_settings(&givens, config, error) && measure(&handing, options, error);
}
