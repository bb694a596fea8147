#include "analysis/program/commands_collect.h"

#include <math.h>

#include "analysis/core/cpu_load.h"
#include "analysis/measure/launch.h"
#include "analysis/measure/tools/peak_memory.h"
#include "analysis/metrics/statistics.h"
#include "analysis/probe/region.h"
#include "analysis/program/timed_commands.h"

/* About what callgrind costs with its cache and branch models. */
static const double callgrind_slowdown = 40.0;

static json_t *notes_of(collector_t *collector)
{
    return collector_measured(collector, "notes");
}

static json_t *note_of(collector_t *collector, size_t index)
{
    return json_array_get(json_object_get(notes_of(collector), "commands"), index);
}

/* As in the user's shell: in its folder, and on any CPU. The plan owns their strings. */
static step_t *plan_commands(plan_t *plan, const GPtrArray *commands)
{
    const timing_t timing = {
        .rounds = config_size(plan->config, "compare", "rounds"),
        .limit_s = config_number(plan->config, "compare", "limit_s"),
        .warm_ups = config_size(plan->config, "compare", "warm_ups"),
        .tight = config_number(plan->config, "compare", "tight_pct") / 100,
        .drops_failures = true,
    };
    step_t *const step = plan_step(plan, (step_t){STEP_TIME, .timing = timing});
    json_t *const notes = json_array();
    for (guint i = 0; i < commands->len; i++) {
        const command_line_t *const command = commands->pdata[i];
        step_add(step, (subject_t){.name = plan_format(plan, TIMED_COMMAND_NAME, (size_t)i + 1),
                                   .kind = SUBJECT_COMMAND,
                                   .argv = (const char *const *)command->argv,
                                   .env = (const char *const *)command->env,
                                   .cwd = ".",
                                   .input = command->input,
                                   .is_unpinned = true});
        json_array_append_new(notes, json_pack("{s:o}", "text", json_text(command->text)));
    }
    json_object_set_new(notes_of(plan->collector), "commands", notes);
    return step;
}

static bool time_commands(plan_t *plan, GError **error)
{
    const cpu_load_t start = cpu_load_read();
    if (!measure_plan(plan, error))
        return false;
    json_object_set_new(notes_of(plan->collector), "load", cpu_load_since(start));
    return true;
}

bool scale_collect(collector_t *collector, GError **error)
{
    const scale_request_t *const request = collector_request(collector);
    g_autoptr(plan_t) plan = plan_new(collector);
    plan_commands(plan, request->commands);
    json_object_set_new(notes_of(collector), "pattern", json_text(request->pattern));
    for (guint i = 0; i < request->values->len; i++)
        json_object_set_new(note_of(collector, i), "value",
                            json_measure(g_array_index(request->values, double, i)));
    return time_commands(plan, error);
}

static double median_reading(collector_t *collector, const subject_t *subject, const char *name)
{
    const json_t *const timed = json_object_get(subject_entry(collector, subject), "timed");
    g_autoptr(GArray) values =
        json_numbers(json_object_get(json_object_get(timed, "rounds"), name));
    return stats_median((const double *)(void *)values->data, values->len).value;
}

static bool count(collector_t *collector, const subject_t *timed, json_t *note, GError **error)
{
    const double limit_s = config_number(collector_config(collector), "compare", "count_limit_s");
    const double simulated_s = callgrind_slowdown * median_reading(collector, timed, "cpu_s");
    const counting_t counting = {
        .wanted = COUNT_BIT(COUNT_INSTRUCTIONS) | COUNT_BIT(COUNT_CYCLES) | COUNTS_OF_L1 |
                  COUNT_BIT(COUNT_BRANCH_MISSES),
        .is_hardware = simulated_s > limit_s,
    };
    if (counting.is_hardware)
        json_object_set_new(note, "simulation_s", json_measure(simulated_s));
    /* The estimate is rough, and counters run the command on one CPU. */
    subject_t subject = *timed;
    subject.timeout_s = 3 * fmax(limit_s, median_reading(collector, timed, "elapsed_s") +
                                              median_reading(collector, timed, "cpu_s"));
    const double start_s = region_now_s();
    g_autoptr(GError) cause = NULL;
    if (measure_counts(collector, &subject, 1, &counting, &cause))
        return true;
    if (error_is(cause, PLAB_ERROR_MACHINE) && region_now_s() - start_s > subject.timeout_s)
        return fail_machine(
            error, "counting was stopped after %.3g s; give it less work, or raise `--count-limit`",
            subject.timeout_s);
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

static bool weigh(collector_t *collector, const subject_t *subject, json_t *note, GError **error)
{
    g_auto(launch_t) launch = launch_of(collector, subject, 0, NULL);
    double bytes = NAN;
    if (!peak_memory_measure(collector, &launch.process, &bytes, error))
        return false;
    json_object_set_new(note, "peak_bytes", json_measure(bytes));
    return true;
}

static bool sample(collector_t *collector, const subject_t *timed, json_t *note G_GNUC_UNUSED,
                   GError **error)
{
    const config_t *const config = collector_config(collector);
    subject_t subject = *timed;
    subject.sampled_s = config_number(config, "compare", "sample_limit_s");
    subject.listed = (const char *const[]){NULL};
    return measure_profile(collector, &subject, 1, config_size(config, "compare", "samples"),
                           error);
}

/* What explains the times is worth having, but its failure does not cost them. */
static bool explain(collector_t *collector, const subject_t *subject, json_t *note, GError **error)
{
    const compare_request_t *const request = collector_request(collector);
    const struct {
        const char *name;
        bool is_wanted;
        bool (*take)(collector_t *, const subject_t *, json_t *, GError **);
    } parts[] = {
        {.name = "memory", .is_wanted = request->with_memory, .take = weigh},
        {.name = "functions", .is_wanted = request->with_functions, .take = sample},
        {.name = "counts", .is_wanted = request->with_counts, .take = count},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        if (!parts[i].is_wanted)
            continue;
        collector_progress(collector, "%s: %s", parts[i].name, json_get_text(note, "text"));
        g_autoptr(GError) cause = NULL;
        if (parts[i].take(collector, subject, note, &cause))
            continue;
        if (error_is(cause, PLAB_ERROR_INTERRUPTED)) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return false;
        }
        json_object_set_new(json_member(note, "problems"), parts[i].name,
                            json_text(cause->message));
    }
    return true;
}

bool compare_collect(collector_t *collector, GError **error)
{
    const compare_request_t *const request = collector_request(collector);
    g_autoptr(plan_t) plan = plan_new(collector);
    step_t *const step = plan_commands(plan, request->commands);
    step->timing.with_clock = request->with_counts;
    json_object_set_new(notes_of(collector), "needs_same_output",
                        json_boolean(request->needs_same_output));
    if (!time_commands(plan, error))
        return false;
    for (guint i = 0; i < step->subjects->len; i++) {
        const subject_t *const subject = &g_array_index(step->subjects, subject_t, i);
        if (!plan_is_out(plan, subject->name) &&
            !explain(collector, subject, note_of(collector, i), error))
            return false;
    }
    return true;
}
