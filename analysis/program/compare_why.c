/* Why a command is faster or slower: its limit, instructions and CPI, and functions. */
#include "analysis/metrics/formulas.h"
#include "analysis/metrics/profile.h"
#include "analysis/program/commands.h"
#include "analysis/report/method.h"
#include "analysis/studies/limits.h"

#define MISSES (COUNTS_OF_L1 | COUNT_BIT(COUNT_BRANCH_MISSES))
#define COUNT_REMEDY "give it less work, or raise `--count-limit`"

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
    step_t *const step =
        plan_step(plan, (step_t){STEP_COUNT, .is_optional = true, .name = "misses",
                                 .limit_s = config_number(plan->config, "compare", "count_limit_s"),
                                 .slowdown = callgrind_slowdown, .remedy = COUNT_REMEDY,
                                 .counting = {.wanted = MISSES, .is_simulated = true}});
    if (!((const commands_request_t *)plan->request)->parts) {
        step->limit_s = config_number(plan->config, "compare", "miss_limit_s");
        step->remedy = "ask for them with `--only counts`";
    }
    EACH (const subject_t, subject, ((const step_t *)timing)->subjects) {
        const char *const route =
            json_get_text(plan_entry(plan, subject->name), "routes", count_names[COUNT_L1_MISSES]);
        if (!g_str_equal(route, route_names[ROUTE_PERF]))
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
    const step_t sampling = {STEP_PROFILE, .is_optional = true,
                             .samples = config_size(config, "compare", "samples")};
    const count_set_t wanted = COUNT_BIT(COUNT_INSTRUCTIONS) | COUNT_BIT(COUNT_CYCLES) | MISSES;
    const step_t counting = {STEP_COUNT,
                             .is_optional = true,
                             .limit_s = config_number(config, "compare", "count_limit_s"),
                             .slowdown = tracer_slowdown,
                             .remedy = COUNT_REMEDY,
                             .counting = {.wanted = wanted, .is_quick = true}};
    if (wants(plan, "memory"))
        plan_step_for(plan, (step_t){STEP_PEAK_MEMORY, .is_optional = true}, timing);
    if (wants(plan, "functions"))
        plan_step_for(plan, sampling, timing);
    if (wants(plan, "counts"))
        plan_step_for(plan, counting, timing);
    if (wants(plan, "why"))
        plan_step_for(plan, (step_t){STEP_MODEL, .is_optional = true}, timing);
    if (wants(plan, "counts"))
        plan_call(plan, plan_simulated_misses, timing);
}

static const diagnosis_t *diagnosed(const timed_command_t *own)
{
    return speed_verdict_is_timed(own->verdict) && diagnosis_saved(own->raw, own->subject)
               ? diagnosis_load(own->raw, own->subject)
               : NULL;
}

/* A change removed a limit only if it is known to have made the command faster. */
static void tell_limit(section_t *section, table_t **table, const timed_command_t *baseline,
                       const timed_command_t *own)
{
    const diagnosis_t *const diagnosis = diagnosed(own);
    if (!diagnosis || diagnosis->declined)
        return;
    if (!*table)
        *table = report_add_table(section->report, "comparison_limits");
    for (size_t i = 0; i < diagnosis->loop_count; i++) {
        limits_put_row(*table, &diagnosis->loops[i], own->subject);
        TABLE_SET(*table, PUT("label", own->label));
    }
    const diagnosis_t *const before = own->verdict == SPEED_FASTER ? diagnosed(baseline) : NULL;
    g_autofree char *change = before ? diagnosis_change(before, diagnosis) : NULL;
    g_autofree char *alone = diagnosis_answer(diagnosis);
    const char *const text = phrase("%s%s: %s", own->label, change ? " against A" : "",
                                    phrase_message(change ? change : alone));
    section_answer(section, "%s", text);
    if (own != baseline && !section->headline)
        section_headline(section, "%s", text);
}

static double kernel_pct(const timed_command_t *command)
{
    return percent(series_median(measurement_series(command->measurement, "system_s")).value,
                   command->cpu_s);
}

static void tell_split(section_t *section, const timed_command_t *baseline,
                       const timed_command_t *own)
{
    if (isnan(own->split.ic) || isnan(own->split.cpi.value))
        return;
    const bool is_estimated = measurement_route(own->measurement, COUNT_CYCLES) == ROUTE_CLOCK;
    section_answer(section,
                   "%s against A: a speedup of **%s** from the instruction count, times **%s** "
                   "from %s CPI.",
                   own->label, ROUNDED(own->split.ic), phrase_figure(own->split.cpi),
                   is_estimated ? "the estimated" : "the");
    if (fmax(kernel_pct(baseline), kernel_pct(own)) > notable_kernel_pct)
        section_warning(section,
                        "The kernel takes %.0f%% of A's CPU time and %.0f%% of %s's. Its "
                        "instructions are not counted, so %s.",
                        kernel_pct(baseline), kernel_pct(own), own->label,
                        is_estimated ? "that time shows as a higher CPI"
                                     : "the split leaves that time out");
}

/* A command's profile, and the CPU time of one run that its shares are of. */
typedef struct {
    const profile_t *profile;
    double run_s;
    double spread; /* of run_s, as a share of it */
} side_t;

enum { BEFORE, AFTER, SIDES };

typedef struct {
    const char *name;
    double sampled_s[SIDES];
    double self_s[SIDES];
    estimate_t change_s;
    double size_s; /* of the change, either way */
} change_t;

/* The shares are of the timed runs' CPU time, taken in pairs; a region has only its own. */
static side_t side_of(const profile_t *profile, const timed_command_t *baseline,
                      const timed_command_t *own)
{
    const bool has_region = !isnan(profile->recording->run.region_s);
    const double timed_s = baseline->cpu_s / own->cpu_speedup.value;
    return (side_t){profile, has_region ? profile->total / profile->runs : timed_s,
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
    GHashTable *const by_name = arena_table(arena);
    for (size_t side = 0; side < SIDES; side++) {
        EACH (const profile_row_t, row, sides[side].profile->rows[BY_FUNCTION]) {
            const char *const name = row->place.function->name;
            change_t *change = g_hash_table_lookup(by_name, name);
            if (!change && row->self > 0.0) {
                change = ARENA_MAKE(arena, change_t, .name = name);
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

static void tell_clearest(section_t *section, const timed_command_t *own, const change_t *clear,
                          double whole_s)
{
    const char *const kind = own->verdict == SPEED_FASTER ? "saving" : "loss";
    if (!clear || clear->size_s < notable_share * fabs(whole_s))
        section_answer(section, "The samples do not pin %s's %s on any one function.", own->label,
                       kind);
    else if (clear->size_s > moved_factor * fabs(whole_s))
        section_answer(section,
                       "In %s, work has moved between %s and other functions, so no one of them "
                       "explains its change of %s of CPU time a run.",
                       own->label, phrase_code(clear->name), phrase_seconds(whole_s));
    else
        section_answer(section, "%s's largest clear %s is in %s: from %s of CPU time a run to %s.",
                       own->label, kind, phrase_code(clear->name),
                       phrase_seconds(clear->self_s[BEFORE]), phrase_seconds(clear->self_s[AFTER]));
}

static void tell_changes(section_t *section, table_t *table, const timed_command_t *own,
                         const side_t *sides)
{
    const GPtrArray *const changes = changes_between(own->raw->arena, sides);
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

static void tell_functions(section_t *section, const GPtrArray *commands)
{
    side_t sides[SIDES] = {0};
    table_t *table = NULL;
    EACH (const timed_command_t, own, commands) {
        const profile_t *const profile =
            isnan(own->speedup.value) ? NULL : profile_if_sampled(own->raw, own->subject, NULL);
        if (!profile)
            continue;
        sides[own_index == 0 ? BEFORE : AFTER] = side_of(profile, commands->pdata[0], own);
        if (own_index == 0)
            table = report_add_table(section->report, "comparison_functions");
        else if (table)
            tell_changes(section, table, own, sides);
    }
}

/* Why that step left no `result` in the command's entry; or NULL. */
static const char *problem_of(const timed_command_t *own, const char *step, const char *result)
{
    const diagnosis_t *const diagnosis = g_str_equal(step, "why") ? diagnosed(own) : NULL;
    if (diagnosis)
        return diagnosis->declined;
    /* An interrupt fails a step for all, even for those that already have its result. */
    return json_at(own->measurement->entry, result) ? NULL
                                                    : measurement_problem(own->measurement, step);
}

/* Each reason once, with all the commands that it holds for. */
static void tell_problems(section_t *section, const GPtrArray *commands, const char *step,
                          const char *result, const char *noun)
{
    g_autoptr(json_t) labels = json_object();
    EACH (const timed_command_t, own, commands) {
        const char *const problem = problem_of(own, step, result);
        if (!problem)
            continue;
        const char *const others = json_get_text(labels, problem);
        json_set_text(labels, problem, phrase("%s%s%s", others, *others ? ", " : "", own->label));
    }
    for (members_t at = {.object = labels}; members_next(&at);)
        section_warning(section, "No %s for %s: %s", noun, json_as_text(at.value),
                        phrase_message(at.key));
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
    table_hide_unknown(view);
    if (table_rows(view) > 0)
        section_table(section, view);
}

void compare_tell_why(report_t *report, const table_t *comparison, const GPtrArray *commands)
{
    const report_mark_t start = report_mark(report);
    section_t *const section = report_section(report, "", "Why they differ");
    section_screen(section, SCREEN_FINDINGS);
    show_counts(section, comparison);
    table_t *limits = NULL;
    const measurement_t *counted = NULL;
    EACH (const timed_command_t, own, commands) {
        tell_limit(section, &limits, commands->pdata[0], own);
        if (own_index > 0)
            tell_split(section, commands->pdata[0], own);
        if (!isnan(own->measurement->counts.instructions))
            counted = own->measurement;
    }
    tell_functions(section, commands);
    tell_problems(section, commands, "why", "", "cause");
    tell_problems(section, commands, "counts", "tracer", "counts");
    tell_problems(section, commands, "misses", "callgrind", "misses");
    tell_problems(section, commands, "memory", "peak_bytes", "peak of memory");
    tell_problems(section, commands, "functions", "sampler", "functions");
    section_screen(section, 0);
    if (limits)
        section_table(section, limits);
    if (counted)
        method_counts(section, counted);
    if (section->blocks->len == 0 && report->tables->len == start.tables)
        report_rewind(report, start);
}
