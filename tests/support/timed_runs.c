#include "tests/support/timed_runs.h"

#include "analysis/program/commands.h"

timed_run_t timed_run(const char *const *words)
{
    const char *const folder = path_in(scratch_dir(), "results");
    const char *const settings = write_text(scratch_dir(), "few.ini", "[compare]\nrounds = 8\n");
    g_autoptr(GPtrArray) args = g_ptr_array_new_with_free_func(g_free);
    args_add(args, STRINGS(plab_program(), words[0], "--out", folder));
    args_add(args, g_strv_contains(words, "--config") ? STRINGS("--time-limit", "0.01")
                                                      : STRINGS("--config", settings));
    args_add(args, words + 1);
    g_ptr_array_add(args, NULL);
    return (timed_run_t){folder, run_program(NULL, (const char *const *)args->pdata)};
}

void timed_run_set(timed_run_t run, const char *study, const double *times_s)
{
    g_autofree char *file = g_build_filename(study, RAW_MEASURED, NULL);
    g_autoptr(json_t) measured = json_parse(read_text(path_in(run.folder, "raw"), file), NULL);
    const json_t *const subjects = json_object_get(measured, "subjects");
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t i = 0; i < json_object_size(subjects); i++) {
        g_autofree char *name = g_strdup_printf("command-%zu", i + 1);
        g_autoptr(json_t) times = json_array();
        g_autoptr(json_t) clock = json_array();
        for (size_t round = 0; round < 20; round++) {
            json_array_append_new(times,
                                  json_real(times_s[i] * g_rand_double_range(random, 0.99, 1.01)));
            json_array_append_new(clock, json_real(3e9));
        }
        json_t *const timed = json_object_get(json_object_get(subjects, name), "timed");
        json_object_del(timed, "first");
        json_object_set_new(timed, "load",
                            json_pack("{s:i, s:i, s:i}", "cpus", 8, "others", 0, "free_cores", 8));
        json_object_set_new(
            timed, "rounds",
            json_pack("{s:O, s:O, s:O}", "elapsed_s", times, "cpu_s", times, "clock_hz", clock));
    }
    g_autofree char *text = json_print(measured);
    rewrite_raw(run.folder, file, text);
}
