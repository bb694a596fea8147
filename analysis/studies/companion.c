#include "analysis/studies/companion.h"

step_t *companion_timing(plan_t *plan, size_t subjects)
{
    const timing_t timing = {
        .rounds = config_size(plan->config, "companions", "rounds"),
        .limit_s =
            fmax(config_number(plan->config, "companions", "seconds"), 1e-9) * (double)subjects,
        .with_clock = true,
    };
    return plan_step(plan, (step_t){STEP_TIME, .timing = timing});
}

static const char together[] = "together";

/* Gives each subject its own readings, as if it had been timed alone. */
static bool share_out(plan_t *plan, void *subjects, GError **error G_GNUC_UNUSED)
{
    const json_t *const timed = json_at(plan_entry(plan, together), "timed");
    const json_t *const rounds = json_at(timed, "rounds");
    EACH (const subject_t, subject, (GArray *)subjects) {
        const char *const number = subject_index ? plan_format(plan, " %u", subject_index) : "";
        json_object_set_new(plan_entry(plan, subject->name), "timed",
                            json_pack("{s:I, s:I, s:O*, s:{s:O*, s:O*}}", "units",
                                      (json_int_t)MAX(subject->work.timed, 1), "whole",
                                      (json_int_t)MAX(subject->work.whole, 1), "load",
                                      json_at(timed, "load"), "rounds", "elapsed_s",
                                      json_at(rounds, plan_format(plan, "elapsed_s%s", number)),
                                      "cpu_s",
                                      json_at(rounds, plan_format(plan, "cpu_s%s", number))));
    }
    json_object_del(collector_measured(plan->collector, "subjects"), together);
    return true;
}

static bool join_subjects(plan_t *plan, void *context, GError **error G_GNUC_UNUSED)
{
    GArray *const subjects = context;
    g_autoptr(GPtrArray) argv = g_ptr_array_new_with_free_func(g_free);
    EACH (const subject_t, subject, subjects) {
        args_add(argv, ARGS(subject_index ? "+" : subject->argv[0]));
        args_add(argv, subject->argv + 1);
        if (subject->work.flag)
            g_ptr_array_add(argv,
                            g_strdup_printf("%s=%zu", subject->work.flag, subject->work.timed));
    }
    g_ptr_array_add(argv, NULL);
    /* Without its set-up, a subject needs about a quarter of its usual seconds. */
    step_add(companion_timing(plan, subjects->len / 4 + 1),
             (subject_t){.name = together,
                         .kind = SUBJECT_COMPANION,
                         .argv = plan_list(plan, (const char *const *)argv->pdata)});
    plan_call(plan, share_out, subjects);
    return true;
}

step_t *companion_timing_together(plan_t *plan)
{
    step_t *const step = plan_call(plan, join_subjects, NULL);
    step->context = step->subjects;
    return step;
}

figure_t companion_time_s(const measurement_t *measured)
{
    return series_median(measurement_series(measured, "cpu_s"));
}

figure_t companion_time_ratio(const measurement_t *over, const measurement_t *under)
{
    return measurement_ratio(over, under, "cpu_s");
}

void companion_add_row(table_t *table, const measurement_t *measured)
{
    table_row(table, SOURCE_TIMED | counts_source(&measured->counts));
    table_offer_counts(table, &measured->counts);
    TABLE_OFFER(table, PUT("time_s", companion_time_s(measured)));
}

double companion_share_pct(const measurement_t *measured, const char *part)
{
    return percent(measurement_units(measured, part), measurement_whole(measured, part));
}

double companion_checksum(const measurement_t *measured)
{
    if (measurement_units(measured, "timed") != measurement_whole(measured, "timed"))
        return NAN;
    return json_get_number(measurement_output(measured, "timed"), "checksum");
}
