#include "analysis/sweep/sweep_collect.h"

#include "analysis/core/machine.h"
#include "analysis/measure/measure.h"
#include "analysis/measure/tools/clock.h"
#include "analysis/worksheet/dvfs_work.h"

static const double clock_reading_s = 0.02;

typedef struct {
    collector_t *collector;
    subject_t subject;
} trainer_t;

static bool calibrate(void *context, double seconds, size_t *passes, GError **error)
{
    const trainer_t *const trainer = context;
    size_t units = 0;
    if (!measure_units(trainer->collector, &trainer->subject, seconds, &units, error))
        return false;
    *passes = MAX(units / trainer->subject.work.whole, 1);
    return true;
}

static bool train(void *context, size_t passes, rapl_t *meter, double *seconds, GError **error)
{
    const trainer_t *const trainer = context;
    g_autoptr(json_t) output = measure_turn(trainer->collector, &trainer->subject,
                                            passes * trainer->subject.work.whole, meter, error);
    *seconds = json_get_number(json_object_get(output, "region"), "elapsed_s");
    return output != NULL;
}

static double clock_hz(void *context G_GNUC_UNUSED)
{
    return clock_measure_hz(machine_timing_cpu(), clock_reading_s);
}

bool sweep_collect(collector_t *collector, GError **error)
{
    const sweep_request_t *const request = collector_request(collector);
    /* The data is loaded now, so that no sweep starts and then lacks it. */
    g_autoptr(plan_t) plan = plan_new(collector);
    trainer_t trainer = {collector, dvfs_work_subject(plan)};
    if (!measure_plan(plan, error))
        return false;
    collector_record_program(collector, trainer.subject.argv[0]);
    const sweep_load_t load = {
        .calibrate = calibrate, .train = train, .clock_hz = clock_hz, .context = &trainer};
    g_autoptr(json_t) record =
        sweep_measure(collector, &request->sysfs, request->load ? request->load : &load, error);
    return record && collector_save_json(collector, "sweep.json", record, error);
}
