/* An entry's hot loops, on the workload where it spends most of its time. */
#include "analysis/exercise/race.h"
#include "analysis/metrics/formulas.h"
#include "analysis/report/profile_view.h"

/* The driver's loop and the C library are not the entry's to improve. */
static bool is_own(const race_entry_t *entry, const listing_t *listing)
{
    g_autofree char *object = g_path_get_basename(listing->holder->object);
    g_autofree char *program = g_path_get_basename(json_get_text(entry->record, "program"));
    return g_str_equal(object, program) && !g_str_has_prefix(listing->holder->name, "race_train");
}

static void say_hottest(race_page_t page, const profile_t *profile, const profile_row_t *row,
                        const char *dataset)
{
    report_t *const report = page.section->report;
    const char *const name = report_code(report, row->place.holder->name);
    const listed_loop_t loop = row->loop;
    if (loop.count == 0)
        race_say(page, "**Hot code** on %s: %s has %.0f%% of the samples, in no loop of its own.",
                 dataset, name, row->inclusive_pct.value);
    else
        race_say(page,
                 "**Hot loop** on %s: %u instructions in %s have %.0f%% of the samples. It %s.",
                 dataset, loop.count, name, percent(loop.seconds, profile->total),
                 profile_vectors_text(report, loop));
}

static bool add_listings(race_page_t page, const race_t *race, const race_entry_t *entry, size_t w,
                         GError **error)
{
    const char *const name =
        report_format(race->report, "e%zu-%s", entry->index, workload_names[w]);
    const profile_t *const profile =
        profile_sampled(race->raw, name, entry->runs[w]->callgrind, error);
    if (!profile)
        return false;
    size_t shown = 0;
    EACH (const profile_row_t, row, profile->rows[BY_LOOP]) {
        if (shown == PHASE_COUNT || !is_own(entry, row->listing))
            continue;
        if (shown++ == 0) {
            say_hottest(page, profile, row, workload_names[w]);
            section_text(page.section,
                         "That workload takes it longest. The profile has %s samples.",
                         number_grouped(profile->samples).text);
            profile_show_legend(page.section, profile);
        }
        profile_show_code(page.section, profile, row);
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
