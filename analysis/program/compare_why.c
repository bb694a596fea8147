/* Why a command is faster or slower: its limit, instructions and CPI, and functions. */
#include <math.h>

#include "analysis/metrics/formulas.h"
#include "analysis/metrics/profile.h"
#include "analysis/program/commands.h"
#include "analysis/report/method.h"
#include "analysis/studies/limits.h"

#define MISSES (COUNTS_OF_L1 | COUNT_BIT(COUNT_BRANCH_MISSES))

/* About what each costs; callgrind with its cache and branch models. */
static const double tracer_slowdown = 5.0;
static const double callgrind_slowdown = 40.0;

/* From this on, the kernel's share of the time is worth a sentence. */
static const double notable_kernel_pct = 25.0;

/* A smaller function may be missing from one profile by chance, and not by its name. */
static const double renamed_share = 0.05;

/* A function that has less of the whole change does not explain it. */
static const double notable_share = 0.2;

/* A function whose change is this many times that of the whole has handed its work to others. */
static const double moved_factor = 1.5;

enum { LISTED_FUNCTIONS = 5 };

static bool wants(const plan_t *plan, const char *part)
{
    const commands_request_t *const request = plan->request;
    return !request->parts || g_strv_contains(request->parts, part);
}

/* For those whose misses no counter gave. That is slow, so unless asked for it gets little time. */
static bool plan_simulated_misses(plan_t *plan, void *timing, GError **error G_GNUC_UNUSED)
{
    const bool is_asked = ((const commands_request_t *)plan->request)->parts != NULL;
    step_t *const step = plan_step(
        plan, (step_t){STEP_COUNT, .is_optional = true, .name = "misses",
                       .counting = {.wanted = MISSES, .is_simulated = true},
                       .limit_s = config_number(plan->config, "compare",
                                                is_asked ? "count_limit_s" : "miss_limit_s"),
                       .slowdown = callgrind_slowdown,
                       .remedy = is_asked ? "give it less work, or raise `--count-limit`"
                                          : "ask for them with `--only counts`"});
    EACH (const subject_t, subject, ((const step_t *)timing)->subjects) {
        const json_t *const routes = json_object_get(plan_entry(plan, subject->name), "routes");
        if (!g_str_equal(json_get_text(routes, count_names[COUNT_L1_MISSES]),
                         route_names[ROUTE_PERF]))
            step_add(step, *subject);
    }
    return true;
}

/* The quickest first, so that an interrupt loses least. */
void compare_plan_why(plan_t *plan, step_t *timing)
{
    const config_t *const config = plan->config;
    timing->timing.with_clock = wants(plan, "counts");
    EACH (subject_t, subject, timing->subjects) {
        subject->sampled_s = config_number(config, "compare", "sample_limit_s");
        /* The model reads the code of the hottest functions; nothing else here does. */
        subject->listed = wants(plan, "why") ? NULL : plan_list(plan, ARGS(NULL));
    }
    if (wants(plan, "memory"))
        plan_step_for(plan, (step_t){STEP_PEAK_MEMORY, .is_optional = true}, timing);
    if (wants(plan, "functions"))
        plan_step_for(plan,
                      (step_t){STEP_PROFILE, .is_optional = true,
                               .samples = config_size(config, "compare", "samples")},
                      timing);
    const counting_t counting = {.wanted = COUNT_BIT(COUNT_INSTRUCTIONS) | COUNT_BIT(COUNT_CYCLES) |
                                           MISSES,
                                 .is_quick = true};
    if (wants(plan, "counts"))
        plan_step_for(plan,
                      (step_t){STEP_COUNT, .is_optional = true, .counting = counting,
                               .limit_s = config_number(config, "compare", "count_limit_s"),
                               .slowdown = tracer_slowdown,
                               .remedy = "give it less work, or raise `--count-limit`"},
                      timing);
    if (wants(plan, "why"))
        plan_step_for(plan, (step_t){STEP_MODEL, .is_optional = true}, timing);
    if (wants(plan, "counts"))
        plan_call(plan, plan_simulated_misses, timing);
}

static const diagnosis_t *diagnosed(const contender_t *contender)
{
    const raw_t *const raw = contender->command->measurement->raw;
    const char *const name = contender->command->subject;
    return speed_verdict_is_timed(contender->verdict) && diagnosis_saved(raw, name)
               ? diagnosis_load(raw, name)
               : NULL;
}

/* A change removed a limit only if it is known to have made the command faster. */
static void tell_limit(section_t *section, table_t **table, const contender_t *baseline,
                       const contender_t *own)
{
    report_t *const report = section->report;
    const diagnosis_t *const diagnosis = diagnosed(own);
    if (!diagnosis || diagnosis->declined)
        return;
    if (!*table)
        *table = report_add_table(report, "comparison_limits");
    for (size_t i = 0; i < diagnosis->loop_count; i++) {
        limits_put_row(*table, &diagnosis->loops[i], own->command->subject);
        TABLE_SET(*table, PUT("label", own->label));
    }
    const diagnosis_t *const before = own->verdict == SPEED_FASTER ? diagnosed(baseline) : NULL;
    g_autofree char *change = before ? diagnosis_change(before, diagnosis) : NULL;
    g_autofree char *alone = diagnosis_answer(diagnosis);
    const char *const text =
        report_format(report, "%s%s: %s", own->label, change ? " against A" : "",
                      report_message(report, change ? change : alone));
    section_answer(section, "%s", text);
    if (own != baseline && !section->headline)
        section_headline(section, "%s", text);
}

static double kernel_pct(const timed_command_t *command)
{
    return percent(series_median(measurement_series(command->measurement, "system_s")).value,
                   command->cpu_s);
}

static void tell_split(section_t *section, const timed_command_t *baseline, const contender_t *own)
{
    if (isnan(own->split.ic) || isnan(own->split.cpi.value))
        return;
    const bool is_estimated =
        measurement_route(own->command->measurement, COUNT_CYCLES) == ROUTE_CLOCK;
    section_answer(section,
                   "%s against A: a speedup of **%s** from the instruction count, times **%s** "
                   "from %s CPI.",
                   own->label, number_rounded(own->split.ic).text,
                   method_figure(section->report, own->split.cpi),
                   is_estimated ? "the estimated" : "the");
    if (fmax(kernel_pct(baseline), kernel_pct(own->command)) > notable_kernel_pct)
        section_warning(section,
                        "The kernel takes %.0f%% of A's CPU time and %.0f%% of %s's. Its "
                        "instructions are not counted, so %s.",
                        kernel_pct(baseline), kernel_pct(own->command), own->label,
                        is_estimated ? "that time shows as a higher CPI"
                                     : "the split leaves that time out");
}

/* A command's profile, and the CPU time of one run that its shares are of. */
typedef struct {
    const profile_t *profile;
    double run_s;
    double spread; /* of run_s, as a share of it */
} side_t;

enum {
    BEFORE,
    AFTER,
    SIDES,
};

typedef struct {
    const char *name;
    double sampled_s[SIDES];
    double self_s[SIDES];
    estimate_t change_s;
    double size_s; /* of the change, either way */
} change_t;

/* The shares are of the timed runs' CPU time, which was taken in pairs; a region has only its own.
 */
static side_t side_of(const profile_t *profile, const contender_t *baseline, const contender_t *own)
{
    const bool has_region = !isnan(profile->recording->run.region_s);
    return (side_t){profile,
                    has_region ? profile->total / profile->runs
                               : baseline->command->cpu_s / own->cpu_speedup.value,
                    figure_spread(own->cpu_speedup)};
}

static void weigh_change(change_t *change, const side_t *sides)
{
    estimate_t self_s[SIDES];
    for (size_t i = 0; i < SIDES; i++) {
        const estimate_t pct = profile_pct(sides[i].profile, change->sampled_s[i]);
        const double pct_s = sides[i].run_s / 100;
        const double value = change->self_s[i] = pct_s * pct.value;
        const double timing_s = sides[i].spread * value;
        self_s[i] = (estimate_t){value, value - hypot(pct_s * (pct.value - pct.low), timing_s),
                                 value + hypot(pct_s * (pct.high - pct.value), timing_s)};
    }
    change->change_s = estimate_difference(self_s[AFTER], self_s[BEFORE]);
    change->size_s = fabs(change->change_s.value);
}

/* The largest function that only this side has, if it takes a fair share of its time; or NULL. */
static change_t *largest_alone(const GPtrArray *changes, const side_t *sides, size_t side)
{
    EACH (change_t, change, changes) {
        if (change->sampled_s[SIDES - 1 - side] == 0.0 && !g_str_equal(change->name, NOT_SAMPLED) &&
            change->sampled_s[side] >= renamed_share * sides[side].profile->total)
            return change;
    }
    return NULL;
}

/*
 * Of change_t, largest first. Two builds are two objects, so functions are matched by name. One
 * that is gone and one that is new make one row, as the second has taken the first one's place.
 */
static GPtrArray *changes_between(arena_t *arena, const side_t *sides)
{
    GPtrArray *const changes = arena_pointers(arena);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t side = 0; side < SIDES; side++) {
        EACH (const profile_row_t, row, sides[side].profile->rows[BY_FUNCTION]) {
            const char *const name = row->place.function->name;
            change_t *change = g_hash_table_lookup(by_name, name);
            if (!change && row->self > 0.0) {
                change = ARENA_NEW(arena, change_t, 1);
                change->name = name;
                g_hash_table_insert(by_name, (void *)name, change);
                g_ptr_array_add(changes, change);
            }
            if (change)
                change->sampled_s[side] += row->self;
        }
    }
    EACH (change_t, change, changes)
        weigh_change(change, sides);
    SORT_BY(changes, change_t, size_s, SORT_FALLING);
    for (change_t *gone, *added; (gone = largest_alone(changes, sides, BEFORE)) &&
                                 (added = largest_alone(changes, sides, AFTER));) {
        gone->name = arena_format(arena, "%s -> %s", gone->name, added->name);
        gone->sampled_s[AFTER] = added->sampled_s[AFTER];
        weigh_change(gone, sides);
        g_ptr_array_remove(changes, added);
    }
    SORT_BY(changes, change_t, size_s, SORT_FALLING);
    return changes;
}

static void tell_clearest(section_t *section, const contender_t *own, const change_t *clear,
                          double whole_s)
{
    report_t *const report = section->report;
    const char *const kind = own->verdict == SPEED_FASTER ? "saving" : "loss";
    if (!clear || clear->size_s < notable_share * fabs(whole_s))
        section_answer(section, "The samples do not pin %s's %s on any one function.", own->label,
                       kind);
    else if (clear->size_s > moved_factor * fabs(whole_s))
        section_answer(section,
                       "In %s, work has moved between %s and other functions, so no one of them "
                       "explains its change of %s of CPU time a run.",
                       own->label, report_code(report, clear->name),
                       commands_seconds(report, whole_s));
    else
        section_answer(section, "%s's largest clear %s is in %s: from %s of CPU time a run to %s.",
                       own->label, kind, report_code(report, clear->name),
                       commands_seconds(report, clear->self_s[BEFORE]),
                       commands_seconds(report, clear->self_s[AFTER]));
}

static void tell_changes(section_t *section, table_t *table, const contender_t *own,
                         const side_t *sides)
{
    const GPtrArray *const changes = changes_between(own->command->measurement->raw->arena, sides);
    const size_t first = table_rows(table);
    const change_t *clear = NULL;
    EACH (const change_t, change, changes) {
        const estimate_t by = change->change_s;
        if (change_index == LISTED_FUNCTIONS || isnan(by.value))
            break;
        TABLE_ROW(table, SOURCE_SAMPLED | SOURCE_TIMED, PUT("label", own->label),
                  PUT("function", change->name), PUT("baseline_s", change->self_s[BEFORE]),
                  PUT("self_s", change->self_s[AFTER]), PUT("change_s", by));
        if (!clear && !g_str_equal(change->name, NOT_SAMPLED) &&
            (own->verdict == SPEED_FASTER ? by.high < 0.0 : by.low > 0.0))
            clear = change;
    }
    /* Among several functions one stands out by chance, so equal commands get no such claim. */
    if (table_rows(table) == first || own->verdict == SPEED_UNCLEAR)
        return;
    tell_clearest(section, own, clear, sides[AFTER].run_s - sides[BEFORE].run_s);
    section_screen(section, 0);
    section_rows(section, table, first, table_rows(table) - first);
    section_screen(section, SCREEN_FINDINGS);
}

static bool tell_functions(section_t *section, const contender_t *contenders, size_t count,
                           GError **error)
{
    const raw_t *const raw = contenders->command->measurement->raw;
    side_t sides[SIDES] = {0};
    table_t *table = NULL;
    for (const contender_t *own = contenders; own < contenders + count; own++) {
        if (isnan(own->speedup.value) || !profile_was_sampled(raw, own->command->subject))
            continue;
        const profile_t *const profile = profile_sampled(raw, own->command->subject, NULL, error);
        if (!profile)
            return false;
        sides[own == contenders ? BEFORE : AFTER] = side_of(profile, contenders, own);
        if (own == contenders)
            table = report_add_table(section->report, "comparison_functions");
        else if (table)
            tell_changes(section, table, own, sides);
    }
    return true;
}

/* An interrupt fails a step for all, even for those that already have its result. */
static const char *problem_of(const contender_t *contender, const char *step, const char *result)
{
    const measurement_t *const measurement = contender->command->measurement;
    const diagnosis_t *const diagnosis = g_str_equal(step, "why") ? diagnosed(contender) : NULL;
    if (diagnosis)
        return diagnosis->declined;
    return json_object_get(measurement->entry, result) ? NULL
                                                       : measurement_problem(measurement, step);
}

/* Each reason once, with all the commands that it holds for. */
static void tell_problems(section_t *section, const contender_t *contenders, size_t count)
{
    static const struct {
        const char *name;
        const char *result;
        const char *noun;
    } steps[] = {{"why", "", "cause"},
                 {"counts", "tracer", "counts"},
                 {"misses", "callgrind", "misses"},
                 {"memory", "peak_bytes", "peak of memory"},
                 {"functions", "sampler", "functions"}};
    for (size_t s = 0; s < G_N_ELEMENTS(steps); s++) {
        const char *problems[COMPARED_LIMIT];
        for (size_t i = 0; i < count; i++)
            problems[i] = problem_of(&contenders[i], steps[s].name, steps[s].result);
        for (size_t i = 0; i < count; i++) {
            const char *const problem = problems[i];
            g_autoptr(GString) labels = g_string_new(NULL);
            for (size_t j = i; problem && j < count; j++) {
                if (g_strcmp0(problems[j], problem) != 0)
                    continue;
                list_append(labels, ", ", "%s", contenders[j].label);
                problems[j] = NULL;
            }
            if (problem)
                section_warning(section, "No %s for %s: %s", steps[s].noun, labels->str,
                                report_message(section->report, problem));
        }
    }
}

static void show_counts(section_t *section, const table_t *comparison)
{
    table_t *const view = report_add_view(section->report, "comparison_counts_view", NULL);
    for (size_t row = 0; row < table_rows(comparison); row++) {
        const double peak_bytes = table_number(comparison, row, "peak_bytes");
        if (isnan(peak_bytes) && isnan(table_number(comparison, row, "instructions")))
            continue;
        table_copy_row(view, comparison, row);
        TABLE_SET(view, PUT("peak_kib", peak_bytes / 1024));
    }
    for (size_t column = 0; column < view->column_count; column++) {
        bool is_known = view->columns[column].is_text;
        for (size_t row = 0; row < table_rows(view); row++)
            is_known |= !isnan(table_cell(view, row, column).number);
        if (!is_known)
            table_hide_column(view, view->columns[column].name);
    }
    if (table_rows(view) > 0)
        section_table(section, view);
}

bool compare_tell_why(report_t *report, const table_t *comparison, const contender_t *contenders,
                      size_t count, GError **error)
{
    const report_mark_t start = report_mark(report);
    section_t *const section = report_section(report, "", "Why they differ");
    section_screen(section, SCREEN_FINDINGS);
    show_counts(section, comparison);
    table_t *limits = NULL;
    const measurement_t *counted = NULL;
    for (const contender_t *own = contenders; own < contenders + count; own++) {
        tell_limit(section, &limits, contenders, own);
        if (own != contenders)
            tell_split(section, contenders->command, own);
        if (!isnan(own->command->measurement->counts.instructions))
            counted = own->command->measurement;
    }
    if (!tell_functions(section, contenders, count, error))
        return false;
    tell_problems(section, contenders, count);
    section_screen(section, 0);
    if (limits)
        section_table(section, limits);
    if (counted)
        method_counts(section, counted);
    if (section->blocks->len == 0 && report->tables->len == start.tables)
        report_rewind(report, start);
    return true;
}
