/* The functions whose time changed most, from a sampled profile of each command. */
#include <math.h>
#include <string.h>

#include "analysis/metrics/profile.h"
#include "analysis/program/compare.h"

enum {
    BEFORE,
    AFTER,
    SIDES,
    LISTED_FUNCTIONS = 5,
};

static const column_t columns[] = {
    {"label", "", SHOW_TEXT},
    {"function", "Function", SHOW_CODE},
    {"baseline_s", "In A (s)", SHOW_NUMBER},
    {"self_s", "In it (s)", SHOW_NUMBER},
    {"change_s", "Change (s)", SHOW_NUMBER},
    {"ci_low_s", "From", SHOW_NUMBER},
    {"ci_high_s", "To", SHOW_NUMBER},
};

/* A command's profile, and the CPU time of one run that its shares are of. */
typedef struct {
    const profile_t *profile;
    double run_s;
    double spread; /* of run_s, as a share of it */
} side_t;

typedef struct {
    const char *name;
    double self_s[SIDES];
    estimate_t change_s;
} change_t;

static bool has_region(const profile_t *profile)
{
    return !isnan(profile->recording->run.region_s);
}

/* Two builds are two objects, so functions are matched by name. */
static GHashTable *seconds_by_name(const side_t *sides)
{
    GHashTable *const names = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    for (size_t side = 0; side < SIDES; side++) {
        EACH (const profile_row_t, row, sides[side].profile->rows[BY_FUNCTION]) {
            const char *const name = row->place.function->name;
            if (row->self <= 0.0)
                continue;
            if (!g_hash_table_contains(names, name))
                g_hash_table_insert(names, (void *)name, g_new0(double, SIDES));
            ((double *)g_hash_table_lookup(names, name))[side] += row->self;
        }
    }
    return names;
}

static change_t change_of(const char *name, const double *sampled_s, const side_t *sides)
{
    change_t change = {.name = name};
    double below[SIDES];
    double above[SIDES];
    for (size_t i = 0; i < SIDES; i++) {
        const estimate_t pct = profile_pct(sides[i].profile, sampled_s[i]);
        change.self_s[i] = sides[i].run_s * pct.value / 100;
        const double timing_s = sides[i].spread * change.self_s[i];
        below[i] = hypot(sides[i].run_s * (pct.value - pct.low) / 100, timing_s);
        above[i] = hypot(sides[i].run_s * (pct.high - pct.value) / 100, timing_s);
    }
    /* Newcombe's interval for a difference, from those of its two terms. */
    const double change_s = change.self_s[AFTER] - change.self_s[BEFORE];
    change.change_s = (estimate_t){change_s, change_s - hypot(below[AFTER], above[BEFORE]),
                                   change_s + hypot(above[AFTER], below[BEFORE])};
    return change;
}

static int compare_changes(const void *a, const void *b)
{
    const change_t *const left = a;
    const change_t *const right = b;
    const double gap = fabs(right->change_s.value) - fabs(left->change_s.value);
    return gap > 0.0 ? 1 : gap < 0.0 ? -1 : strcmp(left->name, right->name);
}

/* Of change_t, largest first. The caller owns it. */
static GArray *changes_between(const side_t *sides)
{
    GArray *const changes = g_array_new(false, false, sizeof(change_t));
    g_autoptr(GHashTable) names = seconds_by_name(sides);
    GHashTableIter iterator;
    void *name;
    void *seconds;
    g_hash_table_iter_init(&iterator, names);
    while (g_hash_table_iter_next(&iterator, &name, &seconds)) {
        const change_t change = change_of(name, seconds, sides);
        if (!isnan(change.change_s.value))
            g_array_append_val(changes, change);
    }
    g_array_sort(changes, compare_changes);
    return changes;
}

static void tell_changes(section_t *section, table_t *table, const entry_t *entry,
                         const side_t *sides)
{
    report_t *const report = section->report;
    g_autoptr(GArray) changes = changes_between(sides);
    const size_t first = table_rows(table);
    const change_t *clear = NULL;
    for (guint i = 0; i < MIN(changes->len, LISTED_FUNCTIONS); i++) {
        const change_t *const change = &g_array_index(changes, change_t, i);
        const estimate_t by = change->change_s;
        TABLE_ADD(table, SOURCE_SAMPLED | SOURCE_TIMED, TEXT(entry->label), TEXT(change->name),
                  NUMBER(change->self_s[BEFORE]), NUMBER(change->self_s[AFTER]), NUMBER(by.value),
                  NUMBER(by.low), NUMBER(by.high));
        if (!clear && !g_str_equal(change->name, NOT_SAMPLED) &&
            (entry->verdict == SPEED_FASTER ? by.high < 0.0 : by.low > 0.0))
            clear = change;
    }
    /* Among several functions one stands out by chance, so equal commands get no such claim. */
    if (changes->len == 0 || entry->verdict == SPEED_UNCLEAR)
        return;
    section_rows(section, table, first, table_rows(table) - first);
    if (clear)
        section_answer(section, "%s's largest clear %s is in %s: from %s of CPU time a run to %s.",
                       entry->label, entry->verdict == SPEED_FASTER ? "saving" : "loss",
                       report_code(report, clear->name),
                       timed_seconds(report, clear->self_s[BEFORE]),
                       timed_seconds(report, clear->self_s[AFTER]));
    else
        section_answer(section, "The samples do not pin %s's change on any one function.",
                       entry->label);
}

/* NULL, with no error, for a command that was not sampled. The study owns it. */
static const profile_t *profile_of(const comparison_t *comparison, size_t index, GError **error)
{
    g_autofree char *name = g_strdup_printf(TIMED_COMMAND_NAME, index + 1);
    if (!speed_verdict_is_timed(comparison->entries[index].verdict) ||
        !profile_was_sampled(comparison->raw, name))
        return NULL;
    return profile_sampled(comparison->raw, name, NULL, error);
}

/* The shares are of the timed runs' CPU time, which was taken in pairs; a region has only its own.
 */
static side_t side_of(const profile_t *profile, const entry_t *baseline, const entry_t *entry)
{
    if (has_region(profile))
        return (side_t){profile, profile->total / profile->recording->run.runs,
                        figure_spread(entry->cpu_speedup)};
    return (side_t){profile, baseline->cpu_s / entry->cpu_speedup.value,
                    figure_spread(entry->cpu_speedup)};
}

bool compare_tell_functions(section_t *section, const comparison_t *comparison, GError **error)
{
    const profile_t *profiles[COMPARED_LIMIT] = {NULL};
    for (size_t i = 0; i < comparison->count; i++) {
        g_autoptr(GError) damage = NULL;
        profiles[i] = profile_of(comparison, i, &damage);
        if (damage) {
            g_propagate_error(error, g_steal_pointer(&damage));
            return false;
        }
    }
    if (!profiles[0])
        return true;
    const entry_t *const entries = comparison->entries;
    table_t *const table = REPORT_TABLE(section->report, "comparison_functions", columns);
    for (size_t i = 1; i < comparison->count; i++) {
        if (!profiles[i])
            continue;
        const side_t sides[SIDES] = {side_of(profiles[0], entries, entries),
                                     side_of(profiles[i], entries, &entries[i])};
        tell_changes(section, table, &entries[i], sides);
    }
    return true;
}
