#include "tests/support/companions.h"

#include "analysis/catalogue/studies.h"
#include "analysis/measure/study.h"

static const char small[] = "[companions]\nrounds = 1\nseconds = 0.01\n"
                            "[flops]\nelements = 100000\n"
                            "[layout]\nparticles = 20000\n"
                            "[branches]\nconditions = 40000\n"
                            "[matmul]\nsizes = 16\n"
                            "[intensity]\nelements = 2000000\nrepeats = 1 4\n"
                            "dataset = synthetic-64x4\nsamples = 64\n";

static const char *write_settings(const char *settings)
{
    g_autofree char *both = g_strconcat(small, settings, NULL);
    g_autoptr(GKeyFile) merged = g_key_file_new();
    require(g_key_file_load_from_data(merged, both, (gsize)-1, G_KEY_FILE_NONE, NULL));
    GString *const text = g_string_new(NULL);
    g_auto(GStrv) groups = g_key_file_get_groups(merged, NULL);
    for (char **group = groups; *group; group++) {
        g_string_append_printf(text, "[%s]\n", *group);
        g_auto(GStrv) keys = g_key_file_get_keys(merged, *group, NULL, NULL);
        for (char **key = keys; *key; key++) {
            g_autofree char *value = g_key_file_get_value(merged, *group, *key, NULL);
            if (!g_strv_contains((const char *const *)key + 1, *key))
                g_string_append_printf(text, "%s = %s\n", *key, value);
        }
    }
    g_autofree char *ini = g_string_free(text, false);
    return write_text(scratch_dir(), "small.ini", ini);
}

outcome_t companions_run(const char *const *env, const char *studies, const char *settings,
                         const char *out)
{
    return run_program(env, STRINGS(plab_program(), "report", "--only", studies, "--config",
                                    write_settings(settings), "--out", out));
}

report_t *companions_render(const char *out, GError **error)
{
    const study_t *const studies[] = {FIND_BY(all_studies(), const study_t, name, "flops"),
                                      FIND_BY(all_studies(), const study_t, name, "layout"),
                                      FIND_BY(all_studies(), const study_t, name, "branches"),
                                      FIND_BY(all_studies(), const study_t, name, "matmul"),
                                      FIND_BY(all_studies(), const study_t, name, "intensity")};
    g_autoptr(report_t) report = report_new();
    for (size_t i = 0; i < G_N_ELEMENTS(studies); i++) {
        if (!raw_study_exists(out, studies[i]->name))
            continue;
        g_autoptr(raw_t) raw = raw_open(out, studies[i]->name, error);
        if (!raw)
            return NULL;
        report->study = studies[i]->name;
        report->study_question = studies[i]->question;
        report->study_title = studies[i]->title;
        studies[i]->present(raw, report);
        if (*raw->damage)
            return null_from(error, *raw->damage);
    }
    return g_steal_pointer(&report);
}

const table_t *companions_table(const char *out, const char *name)
{
    static report_t *report;
    g_clear_pointer(&report, report_free);
    g_autoptr(GError) error = NULL;
    report = companions_render(out, &error);
    assert_no_error(error);
    const table_t *const table = report_find_table(report, name);
    require(table);
    return table;
}

const char *row_source(const table_t *table, size_t row)
{
    return source_name(g_array_index(table->sources, source_t, row));
}
