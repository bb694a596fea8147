#include "analysis/worksheet/dvfs_work.h"

#include "common/number.h"

subject_t dvfs_work_subject(plan_t *plan)
{
    const char *const name = config_text(plan->config, "sweep", "dataset");
    const workload_t *const workload =
        plan_dataset(plan, name, config_size(plan->config, "workloads", name));
    subject_t subject = plan_trainer(plan, BUILD_O3, workload, NULL);
    subject.name = "work";
    return subject;
}

const char *dvfs_work_dataset(const raw_t *raw)
{
    return config_text(raw->config, "sweep", "dataset");
}

char *dvfs_work_describe(const raw_t *raw)
{
    const char *const name = dvfs_work_dataset(raw);
    return g_strdup_printf("%s %s samples at -O3",
                           number_grouped(json_get_number(raw_workload(raw, name), "samples")).text,
                           name);
}
