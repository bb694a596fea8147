#include "analysis/lab/lab_run.h"

#include <string.h>

#include "analysis/core/files.h"
#include "analysis/lab/lab_collect.h"
#include "analysis/lab/lab_study.h"
#include "analysis/lab/readings.h"
#include "analysis/lab/worksheet.h"
#include "analysis/report/manifest.h"

typedef struct {
    const lab_run_t *run;
    const givens_t *givens;
    const collector_options_t *options;
    GPtrArray *notices; /* for when the folder is in place */
} handing_t;

static bool holds(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

bool lab_refuse_readings_folder(const char *out_dir, GError **error)
{
    if (!holds(out_dir, READINGS_FOLDER) || !raw_study_exists(out_dir, LAB_STUDY))
        return true;
    return fail_input(error, "%s holds the readings of `plab measure`; give --out another folder",
                      out_dir);
}

/* One folder is one student's work on one lab. */
static bool check_folder(const lab_run_t *run, const json_t *earlier, GError **error)
{
    const char *const student = json_get_text(earlier, "student");
    if (earlier && strcmp(json_get_text(earlier, "lab"), run->lab->name) != 0)
        return fail_input(error, "%s was measured for another lab; give --out another folder",
                          run->out_dir);
    if (*student && run->student && !givens_same_student(student, run->student))
        return fail_input(error, "%s was measured for another student; give --out another folder",
                          run->out_dir);
    if (!run->is_readings_only)
        return lab_refuse_readings_folder(run->out_dir, error);
    return !holds(run->out_dir, "tables") ||
           fail_input(error, "%s holds a report; give --out another folder", run->out_dir);
}

static GPtrArray *choose_studies(const lab_run_t *run, GError **error)
{
    const char *const *const own = (const char *const *)run->lab->studies;
    const bool has_programs = run->lab->programs->len > 0;
    g_autofree char *lower = g_ascii_strdown(run->only ? run->only : "", -1);
    g_auto(GStrv) names = ini_split(lower, ",; ");
    for (char **name = names; *name; name++) {
        if (g_strv_contains(own, *name) || (has_programs && strcmp(*name, LAB_PROGRAMS) == 0))
            continue;
        g_autofree char *listed = g_strjoinv(", ", run->lab->studies);
        set_input_error(error, "--only: the lab %s does not measure \"%s\"; choose from %s%s%s",
                        run->lab->name, *name, listed, *listed && has_programs ? ", " : "",
                        has_programs ? LAB_PROGRAMS : "");
        return NULL;
    }
    GPtrArray *const chosen = g_ptr_array_new();
    g_ptr_array_add(chosen, (void *)&study_lab);
    /* First, as a failure of theirs ends the run. */
    if (has_programs && (!*names || g_strv_contains((const char *const *)names, LAB_PROGRAMS)))
        g_ptr_array_add(chosen, (void *)&study_lab_programs);
    const study_t *study = NULL;
    for (size_t i = 0; (study = study_at(i)); i++) {
        if (g_strv_contains(*names ? (const char *const *)names : own, study->name))
            g_ptr_array_add(chosen, (void *)study);
    }
    return chosen;
}

static json_t *record_of(const lab_run_t *run, const givens_t *givens)
{
    json_t *const values = json_object();
    LAB_EACH (const lab_given_t, given, run->lab->givens)
        json_object_set_new(values, given->name, json_text(givens->texts->pdata[given->index]));
    return json_pack("{s:o, s:o, s:o, s:b}", "lab", json_text(run->lab->name), "student",
                     json_text(givens->student), "givens", values, "readings_only",
                     run->is_readings_only);
}

static void note_gaps(const handing_t *handing, const report_t *report)
{
    g_autoptr(answer_key_t) key = answer_key_new(handing->givens, report, handing->options->config);
    g_autoptr(GPtrArray) gaps = g_ptr_array_new();
    LAB_EACH (const lab_cell_t, cell, key->gaps) {
        if (!handing->run->only || report_find_table(report, cell->reading->table->name))
            g_ptr_array_add(gaps, (void *)cell);
    }
    if (gaps->len == 0)
        return;
    const lab_cell_t *const first = gaps->pdata[0];
    g_ptr_array_add(handing->notices,
                    g_strdup_printf("the tables have no value for %u of the lab's readings; the "
                                    "first is %s, from %s.%s",
                                    gaps->len, first->name, first->reading->table->name,
                                    first->reading->column->name));
}

/* A sheet that is there may hold an evening's work. */
static bool write_sheet(const handing_t *handing, const char *draft, GError **error)
{
    g_autofree char *earlier_path = g_build_filename(handing->run->out_dir, LAB_SHEET_NAME, NULL);
    g_autofree char *blank = worksheet_for_folder(handing->givens, handing->run->out_dir);
    if (!g_file_test(earlier_path, G_FILE_TEST_EXISTS)) {
        g_autofree char *path = g_build_filename(draft, LAB_SHEET_NAME, NULL);
        return file_write(path, blank, strlen(blank), error);
    }
    g_autofree char *earlier = text_read(earlier_path, SHEET_BYTES_LIMIT, NULL);
    if (g_strcmp0(earlier, blank) != 0)
        g_ptr_array_add(handing->notices,
                        g_strdup_printf("%s stays as it is, but what was measured again has new "
                                        "readings, and the sheet will be checked against those",
                                        earlier_path));
    return true;
}

static bool write_readings(report_t *report, const char *draft, const void *context, GError **error)
{
    const handing_t *const handing = context;
    g_autoptr(json_t) manifest = manifest_gather(draft);
    note_gaps(handing, report);
    return json_save(manifest, report_format(report, "%s/manifest.json", draft), error) &&
           readings_write(handing->run->lab, report,
                          report_format(report, "%s/" READINGS_FOLDER, draft), error) &&
           write_sheet(handing, draft, error);
}

bool lab_run(const lab_run_t *run, config_t *config, collector_options_t options, GError **error)
{
    g_autoptr(json_t) earlier = lab_record_read(run->out_dir);
    const char *const student =
        run->student ? run->student : json_string_value(json_object_get(earlier, "student"));
    if (!check_folder(run, earlier, error) || !givens_check_student(run->lab, student, error))
        return false;
    g_autoptr(GPtrArray) studies = choose_studies(run, error);
    if (!studies)
        return false;
    g_autoptr(givens_t) givens = givens_draw(run->lab, student);
    LAB_EACH (const ini_entry_t, setting, run->lab->settings) {
        if (!givens_apply_setting(givens, setting->value, config, error)) {
            g_prefix_error(error, "%s/" LAB_SETTINGS_FILE ":%zu: ", run->lab->folder,
                           setting->line);
            return false;
        }
    }

    g_autoptr(json_t) record = record_of(run, givens);
    const lab_request_t request = {record, givens};
    options.collect = lab_collect;
    options.request = &request;
    if (!run->is_readings_only)
        return pipeline_run(run->out_dir, studies, &options, error);
    g_autoptr(GPtrArray) notices = g_ptr_array_new_with_free_func(g_free);
    const handing_t handing = {run, givens, &options, notices};
    const publisher_t publisher = {write_readings, &handing};
    const bool is_done = pipeline_run_with(run->out_dir, studies, &options, &publisher, error);
    LAB_EACH (const char, notice, notices)
        options.notice(notice);
    return is_done;
}
