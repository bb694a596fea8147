/* The study renders the course's files from their copies in raw/imported/files/. */
#include "analysis/core/files.h"
#include "analysis/course/sections.h"
#include "analysis/measure/studies.h"

static bool read_inputs(const raw_t *raw, const json_t *record, inputs_t *inputs, GError **error)
{
    g_autofree char *folder = g_build_filename(raw->results_dir, "raw", raw->study, "files", NULL);
    if (g_file_test(folder, G_FILE_TEST_IS_SYMLINK))
        return fail_input(error, "%s is a link, which is not followed; import again", folder);
    g_auto(GStrv) names = folder_list(folder, error);
    if (!names)
        return false;
    inputs_sort_names(names);
    for (char **name = names; *name; name++) {
        const char *reason = NULL;
        if (!inputs_add(inputs, folder, *name, &reason, error))
            return false;
        if (reason)
            course_note(&inputs->notes, NOTE_UNUSED, *name, "%s", reason);
    }
    const json_t *const passed_over = json_object_get(record, "passed_over");
    for (size_t i = 0; i < json_array_size(passed_over); i++) {
        const json_t *const entry = json_array_get(passed_over, i);
        course_note(&inputs->notes, NOTE_UNUSED, json_get_text(entry, "file"), "%s",
                    json_get_text(entry, "reason"));
    }
    return true;
}

static bool render(const raw_t *raw, report_t *report, GError **error)
{
    g_autoptr(json_t) record = raw_json(raw, "import.json", error);
    const json_t *const listed = json_object_get(record, "renames");
    const char *renames[FIELD_COUNT + 1] = {0};
    for (size_t i = 0; i < FIELD_COUNT; i++)
        renames[i] = json_string_value(json_array_get(listed, i));
    g_autoptr(inputs_t) inputs = inputs_new(renames);
    if (!record || !read_inputs(raw, record, inputs, error))
        return false;
    import_show(report, raw->config, inputs);
    return true;
}

const study_t study_imported = {
    .name = "imported",
    .question = "",
    .title = "Imported files",
    .group = STUDY_COMMAND,
    .render = render,
};
