#include "analysis/measure/tools/callgrind.h"

#include <string.h>

#include "analysis/core/files.h"
#include "analysis/formats/valgrind/callgrind_join.h"
#include "analysis/measure/tools/objdump.h"
#include "analysis/measure/tools/valgrind.h"

enum {
    QUOTED_LOG_BYTES = 600
};

static void add_cache(GPtrArray *options, const char *flag, cache_geometry_t cache)
{
    g_ptr_array_add(options, g_strdup_printf("%s=%zu,%zu,%zu", flag, cache.bytes, cache.ways,
                                             cache.line_bytes));
}

/* Always explicit: valgrind would copy the host's, and two machines would then disagree. */
static void add_caches(GPtrArray *options, const config_t *config, const callgrind_job_t *job)
{
    const cache_geometry_t d1 = job->d1.bytes ? job->d1 : cache_geometry(config, "d1");
    const cache_geometry_t ll = job->ll.bytes ? job->ll : cache_geometry(config, "ll");
    args_add(options, ARGS("--cache-sim=yes", job->write_backs ? "--simulate-wb=yes" : NULL));
    add_cache(options, "--I1", d1);
    add_cache(options, "--D1", d1);
    add_cache(options, "--LL", ll);
}

static GPtrArray *tool_options(const config_t *config, const callgrind_job_t *job,
                               const char *folder)
{
    GPtrArray *const options = g_ptr_array_new_with_free_func(g_free);
    args_add(options, ARGS("--tool=callgrind", "-q", "--trace-children=yes", "--combine-dumps=yes",
                           "--separate-recs=1", "--compress-pos=no"));
    /* Or each child would begin with a copy of all that its parent had counted. */
    args_add(options, ARGS("--dump-before=fork"));
    valgrind_add_output(options, "--callgrind-out-file", folder, "profile");
    valgrind_add_output(options, "--log-file", folder, "log");
    if (job->scope == CALLGRIND_REGION)
        args_add(options, ARGS("--instr-atstart=no"));
    if (job->opcodes)
        args_add(options, ARGS("--dump-instr=yes"));
#ifdef __aarch64__
    /* There callgrind can miss a return, and then charges all that follows to the stub's caller. */
    if (job->opcodes)
        args_add(options, ARGS("--skip-plt=no"));
#endif
    if (job->branch)
        args_add(options, ARGS("--branch-sim=yes"));
    if (job->cache)
        add_caches(options, config, job);
    return options;
}

typedef struct {
    char *profile; /* of all processes; NULL if none was written */
    GString *log;
} outputs_t;

static void outputs_clear(outputs_t *outputs)
{
    g_free(outputs->profile);
    g_string_free(outputs->log, TRUE);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(outputs_t, outputs_clear)

static bool outputs_read(outputs_t *outputs, const char *folder, GError **error)
{
    g_auto(GStrv) names = folder_list(folder, error);
    if (!names)
        return false;
    g_autoptr(GPtrArray) profiles = g_ptr_array_new_with_free_func(g_free);
    for (char **name = names; *name; name++) {
        g_autofree char *text = valgrind_read_output(folder, *name, error);
        if (!text)
            return false;
        if (g_str_has_prefix(*name, "log"))
            g_string_append(outputs->log, text);
        else
            g_ptr_array_add(profiles, g_steal_pointer(&text));
    }
    outputs->profile = callgrind_join(profiles);
    return true;
}

static bool check_outcome(const callgrind_job_t *job, const process_result_t *result,
                          const outputs_t *outputs, GError **error)
{
    const char *const program = job->process.argv[0];
    if (outputs->profile && (job->process.may_fail || result->exit_status == 0))
        return job->scope == CALLGRIND_WHOLE || !strstr(outputs->profile, "\ntotals: 0") ||
               fail_unavailable(error, "%s marked no region under valgrind", program);
    if (result->timed_out)
        return fail_machine(error,
                            "%s ran out of time under valgrind; if it needs longer, raise "
                            "[limits] timeout_s",
                            program);
    const char *const said = *result->err ? result->err : outputs->log->str;
    const size_t length = strlen(said);
    g_autofree char *tail =
        g_strstrip(g_utf8_make_valid(said + length - MIN(length, QUOTED_LOG_BYTES), -1));
    g_autofree char *how = result->signal ? g_strdup(g_strsignal(result->signal))
                                          : g_strdup_printf("exit status %d", result->exit_status);
    return fail_machine(error, "%s %s under valgrind (%s)%s%s", program,
                        outputs->profile ? "failed" : "left no counts", how, *tail ? ": " : "",
                        tail);
}

static bool save(collector_t *collector, const callgrind_job_t *job, char *text, GError **error)
{
    if (!file_write(collector_raw_path(collector, "%s.callgrind", job->name), text, strlen(text),
                    error))
        return false;
    g_autoptr(GError) cause = NULL;
    g_autoptr(callgrind_t) profile = callgrind_parse(text, &cause);
    if (!profile)
        return fail_machine(error, "callgrind's profile of %s cannot be read: %s",
                            job->process.argv[0], cause->message);
    if (!job->opcodes)
        return true;
    g_autofree char *code = objdump_executed(collector, profile, job->process.argv[0], error);
    return code && file_write(collector_raw_path(collector, "%s.objdump", job->name), code,
                              strlen(code), error);
}

static bool run_valgrind(collector_t *collector, const callgrind_job_t *job, const char *folder,
                         process_result_t *result, GError **error)
{
    g_autoptr(GPtrArray) options = tool_options(collector_config(collector), job, folder);
    g_autoptr(GPtrArray) env = g_ptr_array_new_with_free_func(g_free);
    /* Or a region would pay for looking up each library function that it is first to call. */
    if (job->scope != CALLGRIND_WHOLE)
        args_add(env, ARGS("LD_BIND_NOW=1"));
    args_add(env, job->process.env);
    g_ptr_array_add(env, NULL);

    process_t process = job->process;
    process.env = (const char *const *)env->pdata;
    process.may_fail = true;
    process.writes = folder;
    return folder_make(folder, error) && valgrind_run(collector, options, &process, result, error);
}

bool callgrind_run(collector_t *collector, const callgrind_job_t *job, process_result_t *result,
                   GError **error)
{
    if (!collector_require(collector, "valgrind", error) ||
        (job->opcodes && !collector_require(collector, "objdump", error)))
        return false;
    g_auto(process_result_t) unwanted = {0};
    if (!result)
        result = &unwanted;

    const char *const folder = collector_scratch_path(collector, "%s.valgrind", job->name);
    g_auto(outputs_t) outputs = {.log = g_string_new(NULL)};
    const bool ran = run_valgrind(collector, job, folder, result, error) &&
                     outputs_read(&outputs, folder, error);
    folder_remove(folder);
    return ran && check_outcome(job, result, &outputs, error) && outputs.profile &&
           save(collector, job, outputs.profile, error);
}
