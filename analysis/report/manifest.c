#include "analysis/report/manifest.h"

#include <string.h>

#include "analysis/core/results.h"
#include "analysis/measure/study.h"

static void add_data_kinds(json_t *kinds, const raw_t *raw)
{
    for (size_t i = 0; i < WORKLOAD_COUNT; i++) {
        const json_t *const workload = raw_workload(raw, workload_names[i]);
        if (!workload)
            continue;
        const char *const kind =
            strcmp(json_get_text(workload, "data"), "real") == 0 ? "real" : "synthetic";
        const char *const earlier = json_get_text(kinds, workload_names[i]);
        const bool differs = *earlier && strcmp(earlier, kind) != 0;
        json_object_set_new(kinds, workload_names[i],
                            json_string(differs ? "real+synthetic" : kind));
    }
}

json_t *manifest_gather(const char *results_dir)
{
    g_autoptr(json_t) manifest =
        json_pack("{s:s, s:i, s:s, s:n, s:{}, s:{}, s:[], s:{}}", "format", RESULTS_FORMAT,
                  "format_version", RESULTS_FORMAT_VERSION, "program_version", PLAB_VERSION,
                  "machine", "tools", "data", "files", "studies");
    const study_t *study = NULL;
    for (size_t i = 0; (study = study_at(i)); i++) {
        g_autoptr(raw_t) raw = raw_open(results_dir, study->name, NULL);
        if (!raw)
            continue;
        json_object_del(raw->record, "checksums");
        /* Imported numbers were not measured on the machine that read them in. */
        if (strcmp(study->name, "imported") == 0)
            json_object_del(raw->record, "machine");
        json_t *const machine = json_object_get(raw->record, "machine");
        if (machine && json_is_null(json_object_get(manifest, "machine")))
            json_object_set(manifest, "machine", machine);
        json_object_update(json_object_get(manifest, "tools"),
                           json_object_get(raw->record, "tools"));
        add_data_kinds(json_object_get(manifest, "data"), raw);
        json_object_set(json_object_get(manifest, "studies"), study->name, raw->record);
    }
    return g_steal_pointer(&manifest);
}
