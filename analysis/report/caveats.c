#include "analysis/report/caveats.h"

#include "analysis/core/builds.h"
#include "analysis/core/process.h"

static void warn_sections(report_t *report, const char *study, const char *tag, const char *warning)
{
    for (guint i = 0; i < report->sections->len; i++) {
        section_t *const section = report->sections->pdata[i];
        if (!g_str_equal(section->study, study))
            continue;
        section_warning(section, "%s", warning);
        if (tag)
            section_headline(section, "**%s** %s", tag, section->headline ? section->headline : "");
    }
}

static bool has_trainer(const json_t *record)
{
    return json_object_get(json_object_get(record, "programs"), "O3/" PACK_TRAINER) != NULL;
}

static bool is_outdated_by(const json_t *record, const json_t *other)
{
    json_t *const programs = json_object_get(record, "programs");
    /* Format 1 kept no hashes, but its trainer cannot be today's. */
    if (!programs)
        return json_object_size(json_object_get(record, "workloads")) > 0 && has_trainer(other);
    if (!(json_get_number(other, "collected_us") > json_get_number(record, "collected_us")))
        return false;
    const char *name;
    json_t *hash;
    json_object_foreach (programs, name, hash) {
        const json_t *const later = json_object_get(json_object_get(other, "programs"), name);
        if (later && !json_equal(later, hash))
            return true;
    }
    return false;
}

static bool is_stale(const json_t *record, json_t *records)
{
    const char *name;
    json_t *other;
    json_object_foreach (records, name, other) {
        if (is_outdated_by(record, other))
            return true;
    }
    return false;
}

/* The last -O is the one that counts. */
static const char *level_of(report_t *report, const char *flags)
{
    g_auto(GStrv) words = g_strsplit(flags, " ", -1);
    const char *level = "-O0";
    for (char **word = words; *word; word++) {
        if (g_str_has_prefix(*word, "-O"))
            level = report_format(report, "%s", *word);
    }
    return level;
}

static void check_levels(report_t *report, const json_t *record)
{
    const json_t *const flags = json_object_get(json_object_get(record, "machine"), "flags");
    for (size_t i = 0; i < LEVEL_COUNT && has_trainer(record); i++) {
        const char *const build = build_names[plain_builds[i]];
        const char *const level = level_of(report, json_get_text(flags, build));
        const char *const alert = report_format(
            report, "The build that this report calls -%s was compiled with %s.", build, level);
        if (!g_str_equal(level + 1, build) &&
            !g_ptr_array_find_with_equal_func(report->alerts, alert, g_str_equal, NULL))
            report_alert(report, alert);
    }
}

void caveats_add(report_t *report, json_t *records)
{
    g_autoptr(GString) stale = g_string_new(NULL);
    const char *study;
    json_t *record;
    json_object_foreach (records, study, record) {
        check_levels(report, record);
        if (json_is_false(json_object_get(record, "could_pin")))
            warn_sections(report, study, NULL,
                          "This machine does not let a program be pinned to one CPU, so timed runs "
                          "may have moved between them.");
        if (!is_stale(record, records))
            continue;
        g_string_append_printf(stale, "%s%s", stale->len ? "," : "", study);
        warn_sections(report, study, "Stale.",
                      "This was measured on an earlier build of the programs than other studies in "
                      "this folder, so it may not describe the present code.");
    }
    if (stale->len)
        report_alert(report, report_format(report,
                                           "These studies are stale, having measured an earlier "
                                           "build than the rest: %s. Measure them again.",
                                           stale->str));
}
