#include "analysis/lab/lab_study.h"

#include "analysis/core/files.h"

json_t *lab_record_read(const char *results_dir)
{
    g_autofree char *path = path_inside(results_dir, "raw/" LAB_STUDY "/" LAB_RECORD, NULL);
    return path ? json_read(path, MIB, NULL) : NULL;
}

static void plan_record(plan_t *plan)
{
    const lab_request_t *const request = collector_request(plan->collector);
    collector_save_json(plan->collector, LAB_RECORD, request->record, &plan->error);
}

static bool render(const raw_t *raw, report_t *report, GError **error)
{
    g_autoptr(json_t) record = raw_json(raw, LAB_RECORD, error);
    if (!record)
        return false;
    const char *const student = json_get_text(record, "student");
    section_t *const section = study_section(report);
    section_headline(section, "%s%s%s.", report_code(report, json_get_text(record, "lab")),
                     *student ? ", for " : "", *student ? report_code(report, student) : "");
    g_autoptr(GString) givens = g_string_new(NULL);
    const char *name;
    json_t *value;
    json_object_foreach (json_object_get(record, "givens"), name, value) {
        g_string_append_printf(
            givens, "%s%s = %s", givens->len ? ", " : " The givens are ",
            report_escape(report, name),
            report_escape(report, json_is_string(value) ? json_string_value(value) : ""));
    }
    section_text(section, "These are the results of the lab %s%s%s", section->headline, givens->str,
                 givens->len ? "." : "");
    return true;
}

const study_t study_lab = {
    .name = LAB_STUDY,
    .question = "",
    .title = "The lab",
    .group = STUDY_COMMAND,
    .plan = plan_record,
    .render = render,
};
