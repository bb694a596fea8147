/* The commands that get a machine ready. */

#include "analysis/cli/cli.h"
#include "analysis/measure/tools/doctor.h"
#include "analysis/measure/tools/download.h"
#include "analysis/report/writers.h"
#include "datasets/dataset.h"

/* plab doctor */

bool command_doctor(const call_t *call, GError **error G_GNUC_UNUSED)
{
    static doctor_check_t *const checks[] = {tools_doctor,   perf_doctor, papi_doctor,
                                             cpufreq_doctor, rapl_doctor, data_doctor};
    const doctor_t doctor = {call->config, call_text(call, "sysfs"), call_text(call, "data-dir"),
                             arena_string(call->arena)};
    for (size_t i = 0; i < G_N_ELEMENTS(checks); i++)
        checks[i](&doctor);
    fputs(arena_take(call->arena, terminal_escape(doctor.findings->str)), stdout);
    return true;
}

/* plab data */

static GPtrArray *choose_releases(const call_t *call, GError **error)
{
    const char *const *const names = *call->arguments ? call->arguments : workload_names;
    const size_t count = *call->arguments ? g_strv_length((char **)names) : WORKLOAD_COUNT;
    GPtrArray *const releases = arena_pointers(call->arena);
    for (size_t i = 0; i < count; i++) {
        if (synthetic_is_named(names[i]))
            return null_input(error, "%s is generated when it is used; there is nothing to fetch",
                              names[i]);
        const catalogue_entry_t *const entry = catalogue_find(names[i], error);
        if (!entry)
            return NULL;
        if (!g_ptr_array_find(releases, entry->release, NULL))
            g_ptr_array_add(releases, (void *)entry->release);
    }
    return releases;
}

static bool fetch_release(download_t download, GError **error)
{
    static const char *const words[] = {
        [DOWNLOAD_PRESENT] = "already there, checksum verified",
        [DOWNLOAD_FETCHED] = "downloaded, checksum verified",
        [DOWNLOAD_REPLACED] = "downloaded, checksum verified; the different file that had this "
                              "name now ends in .old",
    };
    for (download.file = download.release->files; download.file->name; download.file++) {
        g_autofree char *path = download_path(&download);
        g_autofree char *activity = g_strdup_printf("%s ...", path);
        cli_progress(activity);
        download_outcome_t outcome;
        if (!download_run(&download, &outcome, error))
            return false;
        g_autofree char *line = g_strdup_printf("%s: %s\n", path, words[outcome]);
        cli_print(line);
    }
    return true;
}

/* A dataset that cannot be had does not stop the others. */
static bool fetch_all(download_t download, const GPtrArray *releases, GError **error)
{
    guint failures = 0;
    EACH (const release_t, release, releases) {
        download.release = release;
        g_autoptr(GError) cause = NULL;
        if (fetch_release(download, &cause))
            continue;
        if (releases->len == 1 || !error_is(cause, PLAB_ERROR_MACHINE))
            return fail_from(error, cause);
        cli_notice(cause->message);
        failures++;
    }
    return failures == 0 ||
           fail_machine(error, "%u of %u datasets were not fetched; a new run keeps the others",
                        failures, releases->len);
}

bool command_data(const call_t *call, GError **error)
{
    const GPtrArray *const releases = choose_releases(call, error);
    if (!releases)
        return false;

    const char *const from_environment[] = {g_getenv("PLAB_DATA_MIRROR"), NULL};
    const char *const named = named_data_dir(call_text(call, "data-dir"));
    g_autofree char *folder = named ? g_strdup(named) : user_data_dir();
    download_t download = {
        .data_dir = folder, .mirrors = call_texts(call, "mirror"), .progress = cli_progress};
    if (!download.mirrors && from_environment[0] && *from_environment[0])
        download.mirrors = from_environment;
    interrupt_catch();
    return fetch_all(download, releases, error);
}
