#include "analysis/measure/tools/compiler.h"

#include <string.h>

#include "analysis/core/files.h"

/* `cc` may be either, so its name does not tell. */
static void add_remark_flags(GPtrArray *argv, const char *cc)
{
    g_autofree char *version = process_version(cc);
    if (version && strstr(version, "clang"))
        args_add(argv, ARGS("-Rpass=loop-vectorize", "-Rpass-missed=loop-vectorize",
                            "-Rpass-analysis=loop-vectorize", "-fno-caret-diagnostics"));
    else
        args_add(argv, ARGS("-fopt-info-vec-optimized-missed"));
}

bool compiler_run(collector_t *collector, const compile_job_t *job, process_result_t *result,
                  GError **error)
{
    g_autofree char *kit = home_path("race");
    g_autofree char *headers = home_path("race/perceptron");
    g_autofree char *driver = home_path("race/driver.o");
    if (!g_file_test(driver, G_FILE_TEST_IS_REGULAR))
        return fail_unavailable(error, "%s is missing; run `make`, or install again", driver);
    if (!collector_require(collector, job->cc, error))
        return false;

    /*
     * Aligned functions: editing one phase then does not move another's loops across cache lines.
     * DWARF 4, because valgrind 3.19 gives up on clang's DWARF 5. The user's flags follow the
     * files, since they may name libraries.
     */
    g_autoptr(GPtrArray) argv = g_ptr_array_new_with_free_func(g_free);
    args_add(argv,
             ARGS(job->cc, "-O3", "-gdwarf-4", "-falign-functions=64", "-no-pie", "-I", kit, "-I",
                  headers, "-o", job->program, "-x", "c", job->source, "-x", "none", driver));
    args_add(argv, job->flags);
    args_add(argv, ARGS("-lm", "-pthread", job->with_asan ? "-fsanitize=address" : NULL));
    if (job->with_remarks)
        add_remark_flags(argv, job->cc);
    g_ptr_array_add(argv, NULL);

    g_autofree char *temporary =
        g_strconcat("TMPDIR=", collector_scratch_path(collector, "."), NULL);
    const process_t process = {.argv = (const char *const *)argv->pdata,
                               .env = ARGS(temporary),
                               .timeout_s = job->timeout_s,
                               .may_fail = true};
    return collector_run(collector, &process, result, error);
}
