#include "analysis/marking/evidence.h"

#include "analysis/lab/lab_study.h"

evidence_t *evidence_open(const char *folder, GError **error)
{
    g_autoptr(report_t) report = studies_render(folder, error);
    if (!report)
        return NULL;
    evidence_t *const evidence = g_new0(evidence_t, 1);
    evidence->folder = g_strdup(folder);
    evidence->report = g_steal_pointer(&report);
    g_autoptr(json_t) record = lab_record_read(folder);
    evidence->lab = g_strdup(json_string_value(json_object_get(record, "lab")));
    evidence->student = g_strdup(json_string_value(json_object_get(record, "student")));
    evidence->givens = json_incref(json_object_get(record, "givens"));
    evidence->is_readings = json_is_true(json_object_get(record, "readings_only"));
    return evidence;
}

void evidence_free(evidence_t *evidence)
{
    if (!evidence)
        return;
    g_free(evidence->folder);
    g_free(evidence->lab);
    g_free(evidence->student);
    json_decref(evidence->givens);
    report_free(evidence->report);
    g_free(evidence);
}
