#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "analysis/cli/commands.h"
#include "analysis/core/interrupt.h"
#include "analysis/measure/pipeline.h"
#include "analysis/measure/studies.h"
#include "analysis/sweep/cpufreq.h"
#include "analysis/sweep/cpufreq_store.h"
#include "analysis/sweep/privilege.h"
#include "analysis/sweep/sweep_collect.h"

typedef struct {
    char *out;
    char *config;
    char *data_dir;
    char *sysfs;
    gboolean restore;
} flags_t;

static void flags_clear(flags_t *flags)
{
    g_free(flags->out);
    g_free(flags->config);
    g_free(flags->data_dir);
    g_free(flags->sysfs);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(flags_t, flags_clear)

static void append_word(GString *line, const char *flag, const char *word)
{
    if (!word || !*word)
        return;
    const bool is_plain = g_regex_match_simple("^[A-Za-z0-9_./+-]+\\z", word, 0, 0);
    g_autofree char *quoted = is_plain ? g_strdup(word) : g_shell_quote(word);
    g_string_append_printf(line, " %s%s", flag, quoted);
}

/* sudo has its own PATH and drops $PLAB_DATA_DIR, so both are spelled out. */
static void suggest_sudo(const flags_t *flags, const sysfs_t *sysfs, GError **error)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_autoptr(GString) line = g_string_new("sudo");
    /* Plain sudo would open another tree as the caller again. */
    if (!sysfs_is_own(sysfs))
        g_string_append(line, " /usr/bin/env -u SUDO_UID");
    append_word(line, "", program ? program : "plab");
    g_string_append(line, flags->restore ? " sweep --restore" : " sweep");
    append_word(line, "--sysfs ", flags->sysfs);
    append_word(line, "--out ", flags->out);
    append_word(line, "--config ", flags->config);
    append_word(line, "--data-dir ", flags->data_dir ? flags->data_dir : g_getenv("PLAB_DATA_DIR"));
    g_autoptr(GError) cause = g_steal_pointer(error);
    set_machine_error(error, "%s. Nothing was changed. Run: %s", cause->message, line->str);
}

/* Whether `path`, or the nearest folder above it that exists, can be written. */
static bool can_create(const char *path)
{
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_autofree char *parent = g_path_get_dirname(absolute);
    return access(absolute, F_OK) == 0 ? access(absolute, W_OK | X_OK) == 0 : can_create(parent);
}

static bool check_out(const char *out_dir, GError **error)
{
    if (can_create(out_dir))
        return true;
    return fail_machine(error,
                        "cannot write the results to %s%s. Nothing was measured; name a folder of "
                        "your own with --out",
                        out_dir,
                        getuid() != 0 && g_getenv("SUDO_UID")
                            ? ": under sudo they are still written as the user who typed it"
                            : "");
}

typedef enum {
    RESTORE_FAILED,
    RESTORE_DOUBTED,
    RESTORE_CHECKED,
} restored_t;

/* A failure here outranks any earlier error, which is then shown as a notice. */
static restored_t restore(const sysfs_t *sysfs, GError **error)
{
    g_autoptr(GPtrArray) doubts = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GError) cause = NULL;
    const bool is_restored = sweep_restore(sysfs, doubts, &cause);
    for (guint i = 0; i < doubts->len; i++)
        cli_notice(doubts->pdata[i]);
    if (is_restored)
        return doubts->len > 0 ? RESTORE_DOUBTED : RESTORE_CHECKED;
    if (*error)
        cli_notice((*error)->message);
    g_clear_error(error);
    g_propagate_error(error, g_steal_pointer(&cause));
    return RESTORE_FAILED;
}

static void restore_only(const sysfs_t *sysfs, GError **error)
{
    if (!cpufreq_store_exists(sysfs)) {
        puts("Nothing to restore: no sweep has left settings saved.");
        return;
    }
    const restored_t restored = restore(sysfs, error);
    if (restored == RESTORE_CHECKED)
        puts("Restored the clock settings that an unfinished sweep had saved.");
    else if (restored == RESTORE_DOUBTED)
        puts(
            "Wrote back the settings that an unfinished sweep had saved; check those named above.");
}

static void sweep(const flags_t *flags, const sweep_request_t *request, GError **error)
{
    const char *const out_dir = flags->out ? flags->out : "results";
    if (cpufreq_store_exists(&request->sysfs)) {
        const restored_t restored = restore(&request->sysfs, error);
        if (restored == RESTORE_FAILED)
            return;
        cli_notice(restored == RESTORE_CHECKED
                       ? "first restored the clock settings that an unfinished sweep had saved"
                       : "first wrote back the settings that an unfinished sweep had saved");
    }
    if (!check_out(out_dir, error))
        return;
    g_autoptr(config_t) config = config_load(flags->config, error);
    if (!config || !sweep_check(&request->sysfs, error))
        return;

    g_autoptr(GPtrArray) studies = g_ptr_array_new();
    g_ptr_array_add(studies, (void *)&study_sweep);
    collector_options_t options = cli_collector_options(config, flags->data_dir);
    options.collect = sweep_collect;
    options.request = request;
    if (pipeline_run(out_dir, studies, &options, error))
        cli_print_results(out_dir);
    restore(&request->sysfs, error);
}

/* The caller owns it. */
static char *sysfs_root(const char *chosen)
{
    g_autofree char *plain = g_canonicalize_filename(chosen ? chosen : SYSFS_OWN, NULL);
    return g_strdup(strcmp(plain, SYSFS_OWN) == 0 ? SYSFS_OWN : chosen);
}

/* This may be all that a student can run as root, so it is the student before it reads a word. */
static int run(const command_t *command, int argc, char **argv, GError **error)
{
    const bool began_as_root = geteuid() == 0;
    if (!privilege_lower(error))
        return EXIT_MACHINE;
    g_auto(flags_t) flags = {0};
    const GOptionEntry options[] = {
        OPTION_OUT(flags.out),
        OPTION_CONFIG(flags.config),
        OPTION_DATA_DIR(flags.data_dir),
        {"sysfs", 0, 0, G_OPTION_ARG_FILENAME, &flags.sysfs, "A folder that stands for /sys",
         "DIR"},
        {"restore", 0, 0, G_OPTION_ARG_NONE, &flags.restore,
         "Only put back the settings that a killed sweep left", NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_auto(GStrv) arguments = cli_parse(command, options, argc, argv, error);
    if (!arguments)
        return EXIT_BAD_INPUT;

    interrupt_catch();
    g_autofree char *root = sysfs_root(flags.sysfs);
    const sweep_request_t request = {.sysfs.root = root};
    if (!sysfs_is_own(&request.sysfs))
        privilege_abandon();
    const int lock = cpufreq_store_lock(&request.sysfs, error);
    if (lock < 0)
        return EXIT_MACHINE;
    if (flags.restore)
        restore_only(&request.sysfs, error);
    else
        sweep(&flags, &request, error);
    close(lock);
    privilege_abandon();
    const bool is_own = sysfs_is_own(&request.sysfs);
    if (g_error_matches(*error, NEEDS_ROOT, 0) && (is_own ? !began_as_root : geteuid() != 0))
        suggest_sudo(&flags, &request.sysfs, error);
    return EXIT_SUCCESS;
}

const command_t command_sweep = {
    .name = "sweep",
    .arguments = "",
    .summary = "measure time and energy at each clock speed, then restore the clock",
    .examples = "  sudo plab sweep\n"
                "  sudo plab sweep --config lab-clocks.ini --out week2\n"
                "  sudo plab sweep --restore\n",
    .run = run,
};
