#include "analysis/lab/lab_run.h"

#include <string.h>

#include "analysis/core/results.h"
#include "analysis/lab/handout.h"
#include "analysis/lab/lab_study.h"
#include "analysis/lab/readings.h"
#include "analysis/lab/sheet.h"
#include "analysis/report/publish.h"
#include "common/text.h"

typedef struct {
    const lab_run_t *run;
    const givens_t *givens;
    const config_t *config;
    const json_t *earlier; /* the folder's lab record; NULL in a new folder */
    bool is_other_student; /* than the folder was measured for */
    char *source;          /* a checksum of the lab's programs */
} handing_t;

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

/* What a makefile or an #include may use without lab.ini naming it. */
static bool is_source_code(const char *name)
{
    static pattern_t ending = {.source = "(?i)\\.([ch](pp|xx)?|cc|hh|inc|s|mk|sh|py|rs|go|f90)$"};
    return pattern_matches(&ending, name);
}

static void add_to_checksum(GChecksum *checksum, const char *name, const char *value)
{
    g_autofree char *line = g_strdup_printf("%s = %s\n", name, value ? value : "");
    g_checksum_update(checksum, (const guchar *)line, -1);
}

/* Of the programs' sections and files, but not of a student's notes beside them. */
static char *source_checksum(const givens_t *givens, GError **error)
{
    const lab_t *const lab = givens->lab;
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    EACH (const ini_section_t, section, lab->sections) {
        if (strcmp(section->kind, "program") != 0)
            continue;
        EACH (const ini_entry_t, entry, section->entries) {
            g_autofree char *key = g_strconcat(section->name, ".", entry->key, NULL);
            g_autofree char *value = givens_expand(givens, entry->value);
            add_to_checksum(checksum, key, value);
        }
    }
    g_autoptr(GPtrArray) named = lab_files(lab, FILES_FOR_STUDENTS, NULL, error);
    g_autoptr(GPtrArray) all = named ? lab_files(lab, FILES_TO_MEASURE, NULL, error) : NULL;
    EACH (const char, name, all) {
        if (!is_source_code(name) &&
            !g_ptr_array_find_with_equal_func(named, name, g_str_equal, NULL))
            continue;
        g_autofree char *path = g_build_filename(lab->folder, name, NULL);
        g_autofree char *content = file_sha256(path, NULL);
        add_to_checksum(checksum, name, content);
    }
    return all ? g_strdup(g_checksum_get_string(checksum)) : NULL;
}

/* The trainer or a companion has been edited and built again. */
static bool has_other_programs(const raw_t *raw)
{
    const char *name;
    json_t *recorded;
    json_object_foreach (json_object_get(raw->record, "programs"), name, recorded) {
        g_autofree char *home = home_path(".");
        g_autofree char *path = g_canonicalize_filename(name, home);
        g_autofree char *now = g_str_has_prefix(path, home) ? file_sha256(path, NULL) : NULL;
        if (g_strcmp0(now, json_string_value(recorded)) != 0)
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

static GPtrArray *choose_studies(const lab_run_t *run, const char *only, GError **error)
{
    const char *const *const own = (const char *const *)run->lab->studies;
    const bool has_programs = run->lab->programs->len > 0;
    g_autofree char *lower = g_ascii_strdown(only ? only : "", -1);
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

/* The source is that of the programs' last run, which need not be this one. */
static json_t *record_of(const handing_t *handing, bool measures_programs)
{
    const lab_t *const lab = handing->run->lab;
    json_t *const values = json_object();
    EACH (const lab_given_t, given, lab->givens)
        json_object_set_new(values, given->name,
                            json_text(handing->givens->texts->pdata[given->index]));
    return json_pack("{s:o, s:o, s:o, s:b, s:s}", "lab", json_text(lab->name), "student",
                     json_text(handing->givens->student), "givens", values, "readings_only",
                     handing->run->is_readings_only, "source",
                     measures_programs ? handing->source
                                       : json_get_text(handing->earlier, "source"));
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

static bool write_readings(report_t *report, const char *draft, const void *context, GError **error)
{
    const handing_t *const handing = context;
    g_autoptr(json_t) manifest = manifest_gather(draft);
    handing->run->tell_gaps(handing->givens, report, handing->config, handing->run->only != NULL);
    return json_save(manifest, report_format(report, "%s/manifest.json", draft), error) &&
           readings_write(handing->run->lab, report,
                          report_format(report, "%s/" READINGS_FOLDER, draft), error) &&
           write_sheet(handing, draft, error);
}

static bool apply_settings(const givens_t *givens, config_t *config, GError **error)
{
    EACH (const ini_entry_t, setting, givens->lab->settings) {
        if (!givens_apply_setting(givens, setting->value, config, error)) {
            g_prefix_error(error, "%s/" LAB_SETTINGS_FILE ":%zu: ", givens->lab->folder,
                           setting->line);
            return false;
        }
    }
    return true;
}

static bool measure(const handing_t *handing, collector_options_t options, GError **error)
{
    const lab_run_t *const run = handing->run;
    /* No study of another ID may stay behind under this one. */
    const bool takes_all = run->is_readings_only && handing->is_other_student;
    g_autoptr(GPtrArray) studies = choose_studies(run, takes_all ? NULL : run->only, error);
    if (!studies)
        return false;
    const publisher_t publisher = {write_readings, handing,
                                   .keeps_earlier =
                                       run->is_readings_only && drop_fresh(handing, studies)};
    g_autoptr(json_t) record =
        record_of(handing, g_ptr_array_find(studies, &study_lab_programs, NULL));
    const lab_request_t request = {record, handing->givens};
    options.request = &request;
    if (!pipeline_run_with(run->out_dir, studies, &options,
                           run->is_readings_only ? &publisher : NULL, error))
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
    g_autoptr(givens_t) givens = givens_draw(run->lab, student);
    g_autofree char *source = source_checksum(givens, error);
    const handing_t handing = {
        .run = run,
        .givens = givens,
        .config = config,
        .earlier = earlier,
        .is_other_student =
            earlier && student && !givens_same_student(json_get_text(earlier, "student"), student),
        .source = source,
    };
    return source && check_folder(&handing, error) && apply_settings(givens, config, error) &&
           measure(&handing, options, error);
}
