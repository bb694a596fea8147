#include "analysis/report/publish.h"

#include <string.h>

#include "analysis/core/files.h"
#include "analysis/core/raw.h"
#include "analysis/report/csv.h"
#include "analysis/report/html.h"
#include "analysis/report/manifest.h"
#include "analysis/report/page.h"
#include "analysis/report/plots.h"

static const char *const subfolders[] = {"tables", "plots"};

static bool save(const char *folder, const char *name, const char *text, GError **error)
{
    return folder_put(folder, name, text, strlen(text), error);
}

static bool save_tables(report_t *report, const char *draft, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(subfolders); i++) {
        if (!folder_make(report_format(report, "%s/%s", draft, subfolders[i]), error))
            return false;
    }
    for (guint i = 0; i < report->tables->len; i++) {
        const table_t *const table = report->tables->pdata[i];
        g_autofree char *csv = csv_from_table(table);
        if (!save(draft, report_format(report, "tables/%s.csv", table->name), csv, error))
            return false;
    }
    GHashTableIter files;
    g_hash_table_iter_init(&files, report->files);
    for (void *name, *text; g_hash_table_iter_next(&files, &name, &text);) {
        if (!save(draft, name, text, error))
            return false;
    }
    return true;
}

/* Everything in tables/ and plots/, as relative paths. */
static json_t *list_files(const char *folder)
{
    json_t *const files = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(subfolders); i++) {
        g_autofree char *path = g_build_filename(folder, subfolders[i], NULL);
        g_auto(GStrv) names =
            g_file_test(path, G_FILE_TEST_IS_SYMLINK) ? NULL : folder_list(path, NULL);
        for (char **name = names; name && *name; name++) {
            g_autofree char *relative = g_build_filename(subfolders[i], *name, NULL);
            json_array_append_new(files, json_string_nocheck(relative));
        }
    }
    return files;
}

bool publish(report_t *report, const char *draft, const char *earlier_folder, GError **failure,
             GError **error)
{
    g_autoptr(json_t) manifest = manifest_gather(draft);
    if (!save_tables(report, draft, error) ||
        !plots_draw(report, draft, earlier_folder, failure, error))
        return false;
    json_object_set_new(manifest, "files", list_files(draft));

    g_autofree char *markdown = page_markdown(report, manifest);
    g_autofree char *html = html_from_markdown(markdown, draft);
    return save(draft, "report.md", markdown, error) && save(draft, "report.html", html, error) &&
           json_save(manifest, report_format(report, "%s/manifest.json", draft), error);
}
