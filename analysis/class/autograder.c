#include "analysis/class/autograder.h"

#include <string.h>

#include "analysis/class/unpack.h"
#include "analysis/class/zip.h"
#include "analysis/core/files.h"

static const char setup[] = "#!/bin/sh\n"
                            "set -e\n"
                            "export DEBIAN_FRONTEND=noninteractive\n"
                            "apt-get update\n"
                            "apt-get install -y --no-install-recommends make\n"
                            "mkdir -p /autograder/perceptron-lab\n"
                            "cd /autograder/perceptron-lab\n"
                            "tar -xzf /autograder/source/source.tar.gz\n"
                            "make setup install\n";

/* Wrong answers and unreadable files are results too, so the exit status is not passed on. */
static const char run[] = "#!/bin/sh\n"
                          "/usr/local/bin/plab check --json --lab /autograder/source/lab/* \\\n"
                          "    --config /autograder/source/rubric.ini /autograder/submission \\\n"
                          "    >/autograder/results/results.json\n"
                          "test -s /autograder/results/results.json\n";

static bool add_file(zip_t *zip, const char *name, const char *path, GError **error)
{
    g_autoptr(GBytes) bytes = file_read(path, AUTOGRADER_FILE_LIMIT, error);
    if (!bytes)
        return false;
    zip_add(zip, name, 0644, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    return true;
}

static bool add_folder(zip_t *zip, const char *name, const char *folder, int depth, GError **error)
{
    if (depth == UNPACK_DEPTH_LIMIT)
        return fail_input(error, "%s is over the limit of %d folders deep; remove it", folder,
                          depth);
    g_auto(GStrv) entries = folder_list(folder, error);
    if (!entries)
        return false;
    for (char **entry = entries; *entry; entry++) {
        g_autofree char *inside = g_build_filename(name, *entry, NULL);
        g_autofree char *path = g_build_filename(folder, *entry, NULL);
        /* The last zip may have been written into the lab's folder. */
        if (is_clutter(*entry) || g_str_has_suffix(*entry, ".zip"))
            continue;
        if (g_file_test(path, G_FILE_TEST_IS_DIR) &&
            !add_folder(zip, inside, path, depth + 1, error))
            return false;
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR) && !add_file(zip, inside, path, error))
            return false;
    }
    return true;
}

GBytes *autograder_zip(const lab_t *lab, const char *rubric_path, GError **error)
{
    g_autoptr(zip_t) zip = zip_new();
    zip_add(zip, "setup.sh", 0755, setup, strlen(setup));
    zip_add(zip, "run_autograder", 0755, run, strlen(run));
    g_autofree char *sources = home_path("source.tar.gz");
    g_autofree char *lab_name = g_build_filename("lab", lab->name, NULL);
    if (!add_file(zip, "source.tar.gz", sources, error) ||
        !add_file(zip, "rubric.ini", rubric_path ? rubric_path : "/dev/null", error) ||
        !add_folder(zip, lab_name, lab->folder, 0, error))
        return NULL;
    return zip_finish(zip);
}
