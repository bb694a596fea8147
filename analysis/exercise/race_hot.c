/* An entry's hot loops, on the workload where it spends most of its time. */
#include "analysis/exercise/race.h"
#include "analysis/metrics/formulas.h"
#include "analysis/program/code_view.h"

/* The driver's loop and the C library are not the entry's to improve. */
static bool is_own(const race_entry_t *entry, const listing_t *listing)
{
    g_autofree char *object = g_path_get_basename(listing->holder->object);
    g_autofree char *program = g_path_get_basename(json_get_text(entry->record, "program"));
    return g_str_equal(object, program) && !g_str_has_prefix(listing->holder->name, "race_train");
}

static void say_hottest(race_page_t page, const time_profile_t *profile, const listing_t *listing,
                        const char *dataset)
{
    report_t *const report = page.section->report;
    const char *const name = report_code(report, listing->holder->name);
    g_autoptr(hot_code_t) hot = hot_code_of(profile->samples, listing->holder);
    const hot_loop_t loop = hot_loop_of(hot, listing);
    if (loop.count == 0)
        race_say(page, "**Hot code** on %s: %s has %.0f%% of the samples, in no loop of its own.",
                 dataset, name, percent(hot->seconds, profile->total_s));
    else
        race_say(page,
                 "**Hot loop** on %s: %u instructions in %s have %.0f%% of the samples. It %s.",
                 dataset, loop.count, name, percent(loop.seconds, profile->total_s),
                 code_view_vectors(report, loop));
}

static bool add_listings(race_page_t page, const race_t *race, const race_entry_t *entry, size_t w,
                         GError **error)
{
    const char *const name =
        report_format(race->report, "e%zu-%s", entry->index, workload_names[w]);
    const time_profile_t *const profile = time_profile_load(race->raw, name, error);
    const placed_counts_t *counts = NULL;
    if (!profile || !placed_counts_load(race->raw, name, entry->runs[w]->callgrind, &counts, error))
        return false;
    size_t shown = 0;
    for (guint i = 0; i < profile->samples->listings->len && shown < PHASE_COUNT; i++) {
        const listing_t *const listing = &g_array_index(profile->samples->listings, listing_t, i);
        if (!is_own(entry, listing))
            continue;
        if (shown++ == 0) {
            say_hottest(page, profile, listing, workload_names[w]);
            section_text(page.section,
                         "That workload takes it longest. The profile has %s samples.",
                         number_grouped(profile->sample_count).text);
            code_view_add_legend(page.section, counts);
        }
        code_view_add(page.section, profile, listing, counts);
    }
    if (shown == 0)
        race_say(page, "No hot loop is shown: hardly a sample fell in the entry's own functions.");
    return true;
}

bool race_add_hot_loops(race_page_t page, const race_t *race, const race_entry_t *entry,
                        GError **error)
{
    const char *const problem = json_get_text(entry->record, "sample_problem");
    if (*problem) {
        race_say(page, "No hot loop is shown: %s.", race_message(race, entry, problem));
        return true;
    }
    for (size_t w = 0; w < WORKLOAD_COUNT; w++) {
        if (g_str_equal(json_get_text(entry->record, "sampled"), workload_names[w]))
            return add_listings(page, race, entry, w, error);
    }
    return true;
}
