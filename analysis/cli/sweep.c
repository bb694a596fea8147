/*
 * `plab sweep`, the one command that is run as root. An administrator may allow students this and
 * nothing else through sudo, so nothing that they give it may be read or written as root:
 *
 *  1. privilege_lower makes the process the user who typed sudo, before any argument is parsed.
 *  2. sysfs_raise is root again for single files under /sys and for the saved settings.
 *  3. privilege_abandon ends that for good: at once for a --sysfs tree, else when all is restored.
 */

#include "analysis/sweep/sweep.h"
#include "analysis/cli/cli.h"

static void append_word(GString *line, const char *flag, const char *word)
{
    static pattern_t plain = {.source = "^[A-Za-z0-9_./+-]+\\z"};
    if (!word || !*word)
        return;
    g_autofree char *quoted = pattern_matches(&plain, word) ? g_strdup(word) : g_shell_quote(word);
    g_string_append_printf(line, " %s%s", flag, quoted);
}

/* sudo has its own PATH and drops $PLAB_DATA_DIR, so both are spelled out. */
static void suggest_sudo(const call_t *call, const sysfs_t *sysfs, GError **error)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_autoptr(GString) line = g_string_new("sudo");
    /* Plain sudo would open another tree as the caller again. */
    if (!sysfs_is_own(sysfs))
        g_string_append(line, " /usr/bin/env -u SUDO_UID");
    append_word(line, "", program ? program : "plab");
    g_string_append(line, call_has(call, "restore") ? " sweep --restore" : " sweep");
    EACH (const char, flag, ARGS("sysfs", "out", "config", "data-dir")) {
        if (call_has(call, flag))
            append_word(line, arena_format(call->arena, "--%s ", flag), call_text(call, flag));
    }
    if (!call_has(call, "data-dir"))
        append_word(line, "--data-dir ", g_getenv("PLAB_DATA_DIR"));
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

/* Put back what is saved, if anything. *is_certain: all of it then read back as it was saved. */
static bool restore(const sysfs_t *sysfs, bool *is_certain, GError **error)
{
    g_autoptr(GPtrArray) doubts = g_ptr_array_new_with_free_func(g_free);
    const bool is_restored = sweep_restore(sysfs, doubts, error);
    EACH (const char, doubt, doubts)
        cli_notice(doubt);
    *is_certain = doubts->len == 0;
    return is_restored;
}

static bool restore_only(const sysfs_t *sysfs, GError **error)
{
    bool is_certain = false;
    if (!cpufreq_store_exists(sysfs))
        puts("Nothing to restore: no sweep has left settings saved.");
    else if (!restore(sysfs, &is_certain, error))
        return false;
    else if (is_certain)
        puts("Restored the clock settings that an unfinished sweep had saved.");
    else
        puts(
            "Wrote back the settings that an unfinished sweep had saved; check those named above.");
    return true;
}

static bool measure(const call_t *call, const sysfs_t *sysfs, GError **error)
{
    const char *const out_dir = call_text(call, "out");
    const sweep_request_t request = {.sysfs = *sysfs};
    const collector_options_t options = call_measuring(call, &request);
    GPtrArray *const studies = arena_pointers(call->arena);
    g_ptr_array_add(studies, (void *)&study_sweep);
    if (!can_create(out_dir))
        return fail_machine(error,
                            "cannot write the results to %s%s. Nothing was measured; name a folder "
                            "of your own with --out",
                            out_dir,
                            getuid() != 0 && g_getenv("SUDO_UID")
                                ? ": under sudo they are still written as the user who typed it"
                                : "");
    if (!sweep_check(sysfs, error) || !pipeline_run(out_dir, studies, &options, NULL, error))
        return false;
    cli_print_results(out_dir);
    return true;
}

static bool sweep(const call_t *call, const sysfs_t *sysfs, GError **error)
{
    bool is_certain = false;
    if (cpufreq_store_exists(sysfs)) {
        if (!restore(sysfs, &is_certain, error))
            return false;
        cli_notice(is_certain
                       ? "first restored the clock settings that an unfinished sweep had saved"
                       : "first wrote back the settings that an unfinished sweep had saved");
    }
    g_autoptr(GError) problem = NULL;
    const bool is_measured = measure(call, sysfs, &problem);
    /* Measuring restores the clock itself. If it could not, that outranks any other problem. */
    if (!restore(sysfs, &is_certain, error)) {
        if (!is_measured)
            cli_notice(problem->message);
        return false;
    }
    return is_measured || fail_from(error, problem);
}

bool command_sweep(const call_t *call, GError **error)
{
    const char *const named = call_text(call, "sysfs");
    g_autofree char *plain = g_canonicalize_filename(named, NULL);
    const sysfs_t sysfs = {.root = strcmp(plain, SYSFS_OWN) == 0 ? SYSFS_OWN : named};
    if (!sysfs_is_own(&sysfs))
        privilege_abandon();

    interrupt_catch();
    const int lock = cpufreq_store_lock(&sysfs, error);
    if (lock < 0)
        return false;
    const bool is_done =
        call_has(call, "restore") ? restore_only(&sysfs, error) : sweep(call, &sysfs, error);
    close(lock);
    privilege_abandon();

    if (!is_done && g_error_matches(*error, NEEDS_ROOT, 0) && !sysfs_was_tried_as_root(&sysfs))
        suggest_sudo(call, &sysfs, error);
    return is_done;
}
