#include "analysis/measure/measure.h"

#include <math.h>
#include <string.h>

#include "analysis/core/files.h"

launch_t launch_of(collector_t *collector, const subject_t *subject, size_t units,
                   const char *const *options)
{
    const work_t *const work = &subject->work;
    launch_t launch = {.units = units && work->flag ? units : MAX(work->whole, 1),
                       .argv = g_ptr_array_new_with_free_func(g_free)};
    referee_t *const referee = subject->referee;
    g_auto(GStrv) drawn = referee ? referee->command(referee, launch.units) : NULL;
    args_add(launch.argv, drawn ? (const char *const *)drawn : subject->argv);
    if (work->flag && !drawn)
        g_ptr_array_add(launch.argv, g_strdup_printf("%s=%zu", work->flag, launch.units));
    args_add(launch.argv, options);
    g_ptr_array_add(launch.argv, NULL);
    launch.process = (process_t){
        .argv = (const char *const *)launch.argv->pdata,
        .env = subject->env,
        .cwd = subject->cwd ? subject->cwd : collector_scratch_path(collector, "."),
        .input = subject->input,
        .timeout_s = subject->timeout_s,
        .keep_locale = subject->kind == SUBJECT_COMMAND,
        .may_fail = subject->may_fail,
        .awaits_all = subject->kind == SUBJECT_COMMAND && !subject->wrapper,
        .before = subject->prepare,
        .wrapper = subject->wrapper,
    };
    return launch;
}

void launch_clear(launch_t *launch)
{
    g_clear_pointer(&launch->argv, g_ptr_array_unref);
}

char *launch_key(const launch_t *launch)
{
    const process_t *const process = &launch->process;
    GString *const key = g_string_new(process->cwd);
    const char *const *const lists[] = {process->argv, process->env, ARGS(process->input)};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        for (const char *const *word = lists[i]; word && *word; word++)
            g_string_append_printf(key, "\n%zu %s", i, *word);
    }
    g_autofree char *text = g_string_free(key, false);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
}

json_t *launch_output(const subject_t *subject, const char *out, GError **error)
{
    if (subject->kind == SUBJECT_COMMAND)
        return json_object();
    if (subject->referee)
        return subject->referee->judge(subject->referee, out, error);
    g_autoptr(json_t) output = json_parse(out, NULL);
    if (json_get_number(json_object_get(output, "region"), "elapsed_s") >= 0.0)
        return g_steal_pointer(&output);
    set_machine_error(error,
                      "%s ended without reporting its result; it may have been killed, for "
                      "instance for lack of memory",
                      subject->argv[0]);
    return NULL;
}

double launch_units(const json_t *output, size_t asked)
{
    const double done = json_get_number(json_object_get(output, "region"), "units");
    return done > 0.0 ? done : (double)asked;
}

json_t *subject_entry(collector_t *collector, const subject_t *subject)
{
    COLLECTOR_LOCKED(collector);
    collector_record_program(collector, subject->argv[0]);
    return json_member(collector_measured(collector, "subjects"), subject->name);
}

json_t *subject_part(collector_t *collector, const subject_t *subject, const char *name,
                     json_t *output, size_t asked_units)
{
    json_t *const part =
        json_pack("{s:f, s:I, s:O*}", "units", launch_units(output, asked_units), "whole",
                  (json_int_t)MAX(subject->work.whole, 1), "output", output);
    json_object_set_new(subject_entry(collector, subject), name, part);
    return part;
}

static json_t *remembered_parts(collector_t *collector)
{
    return json_member(collector_memory(collector), "parts");
}

void subject_remember(collector_t *collector, const subject_t *subject, const char *part,
                      const char *key, json_t *terms)
{
    COLLECTOR_LOCKED(collector);
    json_object_set_new(
        remembered_parts(collector), key,
        json_pack("{s:o, s:O, s:O}", "stem",
                  json_string_nocheck(collector_raw_path(collector, "%s", subject->name)), "part",
                  json_object_get(subject_entry(collector, subject), part), "terms", terms));
}

const json_t *subject_remembered(collector_t *collector, const char *key)
{
    COLLECTOR_LOCKED(collector);
    return json_object_get(json_object_get(remembered_parts(collector), key), "terms");
}

bool subject_recall(collector_t *collector, const subject_t *subject, const char *part,
                    const char *key, const char *const *endings)
{
    COLLECTOR_LOCKED(collector);
    const json_t *const earlier = json_object_get(remembered_parts(collector), key);
    for (; *endings; endings++) {
        g_autofree char *from = g_strconcat(json_get_text(earlier, "stem"), *endings, NULL);
        if (!folder_copy(from, collector_raw_path(collector, "%s%s", subject->name, *endings),
                         NULL))
            return false;
    }
    json_t *const copy = json_deep_copy(json_object_get(earlier, "part"));
    json_object_set_new(copy, "whole", json_integer((json_int_t)MAX(subject->work.whole, 1)));
    json_object_set_new(subject_entry(collector, subject), part, copy);
    return true;
}

enum { KEPT_STDERR_BYTES = 1500 };

static char *describe_ending(const process_result_t *result, double timeout_s)
{
    if (result->timed_out)
        return g_strdup_printf("was stopped at the time limit of %g s", timeout_s);
    if (result->is_unfinished)
        return g_strdup_printf("left work running, which was stopped %.2g s later", result->left_s);
    if (result->signal)
        return g_strdup_printf("crashed with signal %d (%s)", result->signal,
                               g_strsignal(result->signal));
    return result->exit_status ? g_strdup_printf("failed with exit status %d", result->exit_status)
                               : g_strdup("finished with exit status 0");
}

void subject_note_run(collector_t *collector, const subject_t *subject, const char *name,
                      const process_result_t *result)
{
    if (!subject->may_fail || !result->err)
        return;
    g_autofree char *ending = describe_ending(result, subject->timeout_s);
    const size_t length = strlen(result->err);
    json_t *const run =
        json_pack("{s:o, s:b, s:o, s:o, s:o, s:o}", "ending", json_text(ending), "timed_out",
                  result->timed_out, "elapsed_s", json_measure(result->elapsed_s), "user_s",
                  json_measure(result->user_s), "system_s", json_measure(result->system_s),
                  "stderr", json_text(result->err + length - MIN(length, KEPT_STDERR_BYTES)));
    if (result->left_s > 0.0)
        json_object_set_new(run, "left_s", json_measure(result->left_s));
    if (result->exit_status >= 0)
        json_object_set_new(run, "exit_status", json_integer(result->exit_status));
    if (result->signal && !result->timed_out)
        json_object_set_new(run, "signal", json_integer(result->signal));
    json_object_set_new(json_member(subject_entry(collector, subject), "runs"), name, run);
}
