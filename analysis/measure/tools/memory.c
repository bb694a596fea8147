#include "analysis/measure/tools/memory.h"

#include <string.h>

#include "analysis/core/files.h"
#include "analysis/measure/tools/valgrind.h"

typedef struct {
    const char *suffix;       /* of its file in raw/ */
    const char *output_flag;  /* names that file */
    const char *program_mark; /* how that file names the program, as a format */
    const char *options[8];
    bool (*check)(char *text, GError **error); /* may cut the text up */
} tool_t;

static bool check_memcheck(char *text, GError **error)
{
    g_autoptr(memcheck_t) log = memcheck_parse(text, error);
    return log != NULL;
}

static bool check_massif(char *text, GError **error)
{
    g_autoptr(massif_t) profile = massif_parse(text, error);
    return profile != NULL;
}

static const tool_t memcheck = {
    .suffix = ".memcheck.xml",
    .output_flag = "--xml-file",
    .program_mark = "<exe>%s</exe>",
    .options = {"--tool=memcheck", "--xml=yes", "--track-origins=yes", "--leak-check=full",
                "--show-leak-kinds=definite"},
    .check = check_memcheck,
};

/* A tree in every snapshot: a heap that never shrinks has no snapshot marked as its peak. */
static const tool_t massif = {
    .suffix = ".massif",
    .output_flag = "--massif-out-file",
    .program_mark = "\ncmd: %s",
    .options = {"--tool=massif", "--time-unit=i", "--detailed-freq=1", "--depth=3",
                "--peak-inaccuracy=0.1", "--threshold=0.01", "--max-snapshots=200"},
    .check = check_massif,
};

/* The argv[0] in the header of callgrind's file, or NULL. The caller owns it. */
static char *busiest_program(collector_t *collector, const memory_job_t *job)
{
    static const char mark[] = "\ncmd:  ";
    g_autofree char *text =
        text_read(collector_raw_path(collector, "%s.callgrind", job->name), RAW_FILE_LIMIT, NULL);
    const char *const line = text ? strstr(text, mark) : NULL;
    return line ? g_strndup(line + strlen(mark), strcspn(line + strlen(mark), " \n")) : NULL;
}

/* The text of the process to keep, as UTF-8; "" if there is none. The caller owns it. */
static char *choose_output(const tool_t *tool, const char *program, const char *folder,
                           GError **error)
{
    g_autofree char *mark = program ? g_strdup_printf(tool->program_mark, program) : NULL;
    g_auto(GStrv) names = folder_list(folder, error);
    g_autofree char *chosen = names ? g_strdup("") : NULL;
    size_t best_score = 0;
    for (char **name = names; names && *name; name++) {
        g_autofree char *text = valgrind_read_output(folder, *name, error);
        if (!text)
            return NULL;
        const size_t score = strlen(text) + (mark && strstr(text, mark) ? RAW_FILE_LIMIT : 0);
        if (score > best_score) {
            best_score = score;
            g_free(chosen);
            chosen = g_steal_pointer(&text);
        }
    }
    return g_steal_pointer(&chosen);
}

static bool run(collector_t *collector, const tool_t *tool, const memory_job_t *job,
                process_result_t *result, GError **error)
{
    const char *const folder = collector_scratch_path(collector, "%s%s.d", job->name, tool->suffix);
    g_autoptr(GPtrArray) options = g_ptr_array_new_with_free_func(g_free);
    args_add(options, tool->options);
    args_add(options, ARGS("-q", "--trace-children=yes"));
    valgrind_add_output(options, tool->output_flag, folder, "process");

    folder_remove(folder);
    if (!folder_make(folder, error) ||
        !valgrind_run(collector, options, &job->process, result, error))
        return false;
    g_autofree char *program = busiest_program(collector, job);
    g_autofree char *text = choose_output(tool, program, folder, error);
    if (!text)
        return false;
    if (!*text)
        return fail_machine(error,
                            "valgrind %s wrote nothing for %s: it was killed, or cannot run this "
                            "program; run it by hand to see why",
                            tool->options[0], job->process.argv[0]);
    g_autoptr(GError) cause = NULL;
    return file_write(collector_raw_path(collector, "%s%s", job->name, tool->suffix), text,
                      strlen(text), error) &&
           (tool->check(text, &cause) ||
            fail_machine(error, "valgrind %s left a damaged file for %s: %s", tool->options[0],
                         job->process.argv[0], cause->message));
}

bool memcheck_run(collector_t *collector, const memory_job_t *job, process_result_t *result,
                  GError **error)
{
    return run(collector, &memcheck, job, result, error);
}

bool massif_run(collector_t *collector, const memory_job_t *job, process_result_t *result,
                GError **error)
{
    return run(collector, &massif, job, result, error);
}
