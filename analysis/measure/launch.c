#include "analysis/measure/measure.h"

enum { KEPT_STDERR_BYTES = 1500 };

launch_t launch_of(collector_t *collector, const subject_t *subject, size_t units,
                   const char *const *options)
{
    arena_t *const arena = arena_new();
    const work_t *const work = &subject->work;
    const bool is_command = subject->kind == SUBJECT_COMMAND;
    units = units && work->flag ? units : MAX(work->whole, 1);
    const char *const *argv = subject->argv;
    if (subject->referee)
        argv = (const char **)arena_strv(arena, subject->referee->command(subject->referee, units));
    else if (work->flag)
        argv = ARGS_JOINED(arena, argv, ARGS(arena_format(arena, "%s=%zu", work->flag, units)));
    const process_t process = {
        .argv = ARGS_JOINED(arena, argv, options),
        .env = subject->env,
        .cwd = subject->cwd ? subject->cwd : arena_path(arena, collector->scratch.path, "."),
        .input = subject->input,
        .timeout_s = subject->timeout_s,
        .keep_locale = is_command,
        .may_fail = subject->may_fail,
        .awaits_all = is_command && !subject->wrapper,
        .before = subject->prepare,
        .wrapper = subject->wrapper,
    };
    return (launch_t){collector, subject, arena,
                      process,   units,   .is_region = !is_command || subject->has_region};
}

void launch_clear(launch_t *launch)
{
    process_result_clear(&launch->result);
    arena_free(launch->arena);
}

void launch_pin(launch_t *launch)
{
    launch->process.pin = true;
    launch->process.cpu = machine_timing_cpu();
}

bool launch_run(launch_t *launch, GError **error)
{
    return collector_run(launch->collector, &launch->process, &launch->result, error);
}

const char *launch_key(const launch_t *launch)
{
    const process_t *const process = &launch->process;
    g_autoptr(GString) key = g_string_new(process->cwd);
    const char *const *const lists[] = {process->argv, process->env, ARGS(process->input)};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        EACH (const char, word, lists[i])
            g_string_append_printf(key, "\n%zu %s", i, word);
    }
    return arena_take(launch->collector->arena,
                      g_compute_checksum_for_string(G_CHECKSUM_SHA256, key->str, -1));
}

json_t *launch_output(const subject_t *subject, const char *out, GError **error)
{
    if (subject->kind == SUBJECT_COMMAND)
        return json_object();
    if (subject->referee)
        return subject->referee->judge(subject->referee, out, error);
    g_autoptr(json_t) output = json_parse(out, NULL);
    if (json_get_number(output, "region", "elapsed_s") >= 0.0)
        return g_steal_pointer(&output);
    return null_machine(error,
                        "%s ended without reporting its result; it may have been killed, for "
                        "instance for lack of memory",
                        subject->argv[0]);
}

double launch_units(const json_t *output, size_t asked)
{
    const double done = json_get_number(output, "region", "units");
    return done > 0.0 ? done : (double)asked;
}

static const char *describe_ending(const launch_t *launch)
{
    const process_result_t *const result = &launch->result;
    arena_t *const arena = launch->arena;
    if (result->timed_out)
        return arena_format(arena, "was stopped at the time limit of %g s",
                            launch->subject->timeout_s);
    if (result->is_unfinished)
        return arena_format(arena, "left work running, which was stopped %.2g s later",
                            result->left_s);
    if (result->signal)
        return arena_format(arena, "crashed with signal %d (%s)", result->signal,
                            g_strsignal(result->signal));
    return arena_format(arena, "%s with exit status %d",
                        result->exit_status ? "failed" : "finished", result->exit_status);
}

void launch_note_ending(const launch_t *launch, const char *name)
{
    const process_result_t *const result = &launch->result;
    if (!launch->subject->may_fail || !result->err)
        return;
    const size_t length = strlen(result->err);
    json_t *const run = json_pack(
        "{s:o, s:b, s:o, s:o, s:o, s:o}", "ending", json_text(describe_ending(launch)), "timed_out",
        result->timed_out, "elapsed_s", json_measure(result->elapsed_s), "user_s",
        json_measure(result->user_s), "system_s", json_measure(result->system_s), "stderr",
        json_text(result->err + length - MIN(length, KEPT_STDERR_BYTES)));
    if (result->left_s > 0.0)
        json_set_number(run, "left_s", result->left_s);
    if (result->exit_status >= 0)
        json_object_set_new(run, "exit_status", json_integer(result->exit_status));
    if (result->signal && !result->timed_out)
        json_object_set_new(run, "signal", json_integer(result->signal));
    json_t *const entry = subject_entry(launch->collector, launch->subject);
    json_object_set_new(json_member(entry, "runs"), name, run);
}

json_t *launch_record(const launch_t *launch, const char *part, GError **error)
{
    g_autoptr(json_t) output = launch_output(launch->subject, launch->result.out, error);
    return output ? subject_part(launch->collector, launch->subject, part, output, launch->units)
                  : NULL;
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

bool subject_is_shipped(const subject_t *subject)
{
    return subject->kind != SUBJECT_COMMAND && !subject->wrapper;
}

void subject_remember(collector_t *collector, const subject_t *subject, const reusable_t *reusable)
{
    if (!subject_is_shipped(subject))
        return;
    COLLECTOR_LOCKED(collector);
    json_object_set_new(
        json_member(collector->memory, "parts"), reusable->key,
        json_pack("{s:o, s:o, s:O, s:O}", "stem",
                  json_string_nocheck(collector_raw_path(collector, "%s", subject->name)),
                  "endings", json_texts(reusable->endings), "terms", reusable->terms, "part",
                  json_at(subject_entry(collector, subject), reusable->part)));
}

bool subject_recall(collector_t *collector, const subject_t *subject, const reusable_t *reusable)
{
    COLLECTOR_LOCKED(collector);
    const json_t *const earlier = json_at(collector->memory, "parts", reusable->key);
    if (!earlier)
        return false;
    for (members_t term = {.object = reusable->terms}; members_next(&term);) {
        const json_t *const had = json_at(earlier, "terms", term.key);
        if (!json_equal(had, term.value) && !(json_as_number(had) > json_as_number(term.value)))
            return false;
    }
    EACH (const json_t, item, json_at(earlier, "endings")) {
        const char *const ending = json_as_text(item);
        if (!folder_copy(
                collector_format(collector, "%s%s", json_get_text(earlier, "stem"), ending),
                collector_raw_path(collector, "%s%s", subject->name, ending), NULL))
            return false;
    }
    json_t *const copy = json_deep_copy(json_at(earlier, "part"));
    json_object_set_new(copy, "whole", json_integer((json_int_t)MAX(subject->work.whole, 1)));
    json_object_set_new(subject_entry(collector, subject), reusable->part, copy);
    return true;
}
