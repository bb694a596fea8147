/* race_admit.h: inside race_collect. Whether an entry compiles and is right, before it is timed. */
#pragma once

#include "analysis/core/subject.h"
#include "analysis/exercise/race_record.h"
#include "analysis/measure/collector.h"

typedef struct {
    size_t index;
    race_role_t role;
    const char *source; /* NULL for the tuned kernel, which is not compiled */
    const char *cc;
    GStrv flags;
    const char *program;
    size_t steps[WORKLOAD_COUNT]; /* of one timed run, once it is admitted */
    json_t *record;               /* see race_record.h */
} racer_t;

/* Fills the racer's record, with a "stop" if it is out. Safe from several threads. */
bool race_admit(collector_t *collector, racer_t *racer, const workload_t *const *workloads,
                GError **error);

static inline bool racer_is_out(const racer_t *racer)
{
    return json_object_get(racer->record, "stop") != NULL;
}
