/* Holds the model's findings to the clock, loop by loop, and puts the result in words. */
#include "analysis/cycles/diagnosis.h"

const char *const limit_names[LIMIT_KINDS] = {
    "memory", "branches", "dependencies", "instructions", "system", "unexplained", "balanced"};

static const double least_time_pct = 3.0; /* of a loop that is shown */
static const double sure_pct = 30.0; /* with more unexplained, a limit only seems to be the one */

enum { SHOWN_LOOPS = 8 };

/* ---- A loop against the clock ---- */

/* Each limit costs what its removal saves after those before it are gone. */
static void stack_of(const json_t *cpi, double stack[LIMITS_MODELLED])
{
    static const char *const removed[LIMITS_MODELLED] = {"full", "memory", "memory_branches",
                                                         "memory_branches_dependencies"};
    double left = json_get_number(cpi, "full");
    for (size_t limit = 0; limit + 1 < LIMITS_MODELLED; limit++) {
        stack[limit] = left - fmin(left, json_get_number(cpi, removed[limit + 1]));
        left -= stack[limit];
    }
    stack[LIMIT_INSTRUCTIONS] = left;
}

/* Of a loop, or of the whole run. */
static double modelled_seconds(const json_t *run, const json_t *found)
{
    return json_get_number(found, "cpi", "full") * json_get_number(found, "instructions") /
           json_get_number(run, "clock_hz");
}

static double left_over_s(const json_t *run, const json_t *found)
{
    return fmax(0.0, json_get_number(found, "seconds") - fmax(modelled_seconds(run, found), 0.0));
}

/* The kernel's time is known only in all. It goes where the model leaves time over. */
static double system_seconds(const json_t *run, const json_t *found)
{
    double left_s = json_get_number(run, "sampled_s");
    EACH (const json_t, row, json_at(run, "loops"))
        left_s += left_over_s(run, row) - json_get_number(row, "seconds");
    const double share = fmin(fmax(json_get_number(run, "system_s") / left_s, 0.0), 1.0);
    /* The way into the kernel and out again is slow too, and may be counted as the user's time. */
    const double calls = json_get_number(found, "mix", "system_calls");
    return (calls > 0.001 && share > 0.2 ? 1.0 : share) * left_over_s(run, found);
}

/* What the kernel and the unexplained leave of its time is shared out as the model's stack is. */
static void share_time(hot_loop_t *loop, const json_t *cpi, double system_pct)
{
    double *const pct = loop->share_pct;
    pct[LIMIT_SYSTEM] = system_pct;
    pct[LIMIT_UNEXPLAINED] =
        isnan(loop->modelled_cpi) ? 100.0 - system_pct : fmax(loop->unexplained_pct, 0.0);
    const double modelled_pct = 100.0 - system_pct - pct[LIMIT_UNEXPLAINED];
    stack_of(cpi, pct);
    for (size_t limit = 0; limit < LIMITS_MODELLED; limit++)
        pct[limit] = fmax(modelled_pct * pct[limit] / loop->modelled_cpi, 0.0);
}

static hot_loop_t diagnose_loop(arena_t *arena, const json_t *run, const json_t *found)
{
    const bool is_stopped = json_get_number(run, "stopped_s") > 0.0;
    const double sampled_s = json_get_number(run, "sampled_s");
    const double seconds = sampled_s > 0.0 ? json_get_number(found, "seconds") : NAN;
    const double held_s = is_stopped ? NAN : seconds;
    const double modelled_s = modelled_seconds(run, found);
    const double system_s = system_seconds(run, found);
    const double cpi =
        held_s * json_get_number(run, "clock_hz") / json_get_number(found, "instructions");
    hot_loop_t loop = {
        .function = json_get_text(found, "function"),
        .file = json_get_text(found, "file"),
        .line = json_get_number(found, "line") > 0.0 ? json_get_number(found, "line") : NAN,
        .time_pct = 100.0 * seconds / sampled_s,
        .cpi = isfinite(cpi) ? cpi : NAN,
        .modelled_cpi = json_get_number(found, "cpi", "full"),
        .unexplained_pct = 100.0 * (held_s - fmax(modelled_s, 0.0) - system_s) / held_s,
        .iteration_instructions = json_get_number(found, "iteration_instructions"),
    };
    const double multipliers = json_get_number(found, "mix", "multipliers");
    const double multipliers_pct = 100.0 * multipliers * loop.modelled_cpi / loop.cpi;
    const double width_pct = 100.0 / (loop.cpi * json_get_number(run, "width"));
    loop.peak_pct = MIN(100.0, fmax(width_pct, multipliers_pct));
    loop.iteration_cycles = loop.cpi * loop.iteration_instructions;
    share_time(&loop, json_object_get(found, "cpi"), fmax(100.0 * system_s / seconds, 0.0));

    const double explained = modelled_s / (seconds - system_s);
    loop_name_limit(
        &(loop_case_t){arena, run, found, &loop, is_stopped, explained, multipliers_pct});
    if (loop.limit == LIMIT_MEMORY) {
        loop.addresses = json_at(found, "access", "addresses");
        loop.miss_curve = json_at(found, "access", "miss_curve");
    }
    return loop;
}

/* ---- The whole ---- */

static void diagnose_loops(arena_t *arena, const json_t *run, diagnosis_t *diagnosis)
{
    double time_pct[LIMIT_KINDS] = {0};
    diagnosis->loops = ARENA_NEW(arena, hot_loop_t, SHOWN_LOOPS);
    EACH (const json_t, found, json_at(run, "loops")) {
        const hot_loop_t loop = diagnose_loop(arena, run, found);
        const double modelled_pct =
            100.0 * modelled_seconds(run, found) / modelled_seconds(run, run);
        const double pct = isnan(loop.time_pct) ? modelled_pct : loop.time_pct;
        if (found_index == SHOWN_LOOPS || (found_index > 0 && !(pct >= least_time_pct)))
            break;
        diagnosis->loops[diagnosis->loop_count++] = loop;
        time_pct[loop.limit] += pct;
        if (found_index == 0 || time_pct[loop.limit] > time_pct[diagnosis->limit])
            diagnosis->limit = loop.limit;
    }
}

static void add_notes(arena_t *arena, const json_t *findings, diagnosis_t *diagnosis)
{
    const double stopped_s = json_get_number(findings, "stopped_s");
    GPtrArray *const notes = diagnosis->notes;
    if (stopped_s > 0.0)
        g_ptr_array_add(
            notes,
            arena_format(
                arena,
                "The last run was stopped after %g s of tracing, so files that it writes may "
                "be incomplete. The model saw only its start, and is not held to the clock: "
                "give the program less to do, or raise [model] limit_s.",
                stopped_s));
    if (!(diagnosis->sampled_s > 0.0))
        g_ptr_array_add(
            notes, (char *)"The program has no samples, so the model is not held to the clock.");
    if (json_get_number(findings, "threads") > 1.0)
        g_ptr_array_add(notes,
                        (char *)"Its threads were modelled one at a time on one core: locks, "
                                "shared cache lines and shared bandwidth are left out.");
    if (json_get_flag(findings, "hides_avx512"))
        g_ptr_array_add(notes, (char *)"valgrind hides this CPU's AVX-512, so a library that picks "
                                       "its routines as it runs was modelled with its AVX2 ones.");
}

/* NULL if there is something to diagnose. */
static const char *why_declined(const json_t *findings)
{
    const json_t *const hottest = json_array_get(json_at(findings, "loops"), 0);
    const char *const reason = json_get_text(findings, "declined");
    if (!hottest)
        return *reason ? reason : "the cycle model was not run";
    if (100.0 * json_get_number(hottest, "seconds") <
        least_time_pct * json_get_number(findings, "sampled_s"))
        return "no loop has as much as 3% of the time; if the run is short, give it more to do";
    return NULL;
}

static const char *file_of(const raw_t *raw, const char *name)
{
    return arena_format(raw->arena, "%s" MODEL_SUFFIX, name);
}

bool diagnosis_saved(const raw_t *raw, const char *name)
{
    return raw_has(raw, file_of(raw, name));
}

const diagnosis_t *diagnosis_of(arena_t *arena, const json_t *findings, double runs)
{
    const char *const declined = why_declined(findings);
    findings = declined ? NULL : findings;
    const bool is_part = json_get_number(findings, "stopped_s") > 0.0;
    const double instructions = is_part ? NAN : runs * json_get_number(findings, "instructions");
    const double clock_hz = json_get_number(findings, "clock_hz");
    const double cpi = json_get_number(findings, "cpi", "full");
    /* At half the clock, the time that does not scale with it takes half the cycles. */
    const double unscaled = 2.0 * (1.0 - json_get_number(findings, "cpi", "half_clock") / cpi);
    diagnosis_t *const diagnosis = ARENA_NEW(arena, diagnosis_t, 1);
    *diagnosis = (diagnosis_t){
        .declined = declined,
        .instructions = instructions,
        .clock_hz = clock_hz,
        .modelled_cpi = cpi,
        .modelled_s = instructions * cpi / clock_hz,
        .unscaled_share = CLAMP(unscaled, 0.0, 1.0),
        .sampled_s = runs * json_get_number(findings, "sampled_s"),
        .system_s = runs * json_get_number(findings, "system_s"),
        .limit = LIMIT_UNEXPLAINED,
        .notes = arena_pointers(arena),
    };
    stack_of(json_at(findings, "cpi"), diagnosis->stack_cpi);
    if (!declined) {
        diagnose_loops(arena, findings, diagnosis);
        add_notes(arena, findings, diagnosis);
    }
    return diagnosis;
}

const diagnosis_t *diagnosis_load(const raw_t *raw, const char *name)
{
    g_autoptr(GError) cause = NULL;
    json_t *findings =
        diagnosis_saved(raw, name) ? raw_json(raw, file_of(raw, name), &cause) : NULL;
    if (cause)
        findings = json_pack("{s:o}", "declined", json_text(cause->message));
    const double whole = json_get_number(raw->measured, "subjects", name, "model", "whole");
    const double runs = whole / json_get_number(findings, "units");
    return diagnosis_of(raw->arena, json_keep(raw->arena, findings), runs > 0.0 ? runs : 1.0);
}

/* ---- In words ---- */

static const char *limit_in_words(limit_t limit)
{
    return limit == LIMIT_SYSTEM ? "the system" : limit_names[limit];
}

char *hot_loop_finding(const hot_loop_t *loop)
{
    GString *const text = g_string_new(NULL);
    g_string_printf(text, "`%s`", loop->function);
    if (loop->line > 0.0)
        g_string_append_printf(text, ", line %.0f", loop->line);
    if (loop->time_pct >= 0.0)
        g_string_append_printf(text, " (%.0f%% of the time)", loop->time_pct);
    const bool is_sure = fabs(loop->unexplained_pct) < sure_pct || loop->limit == LIMIT_SYSTEM;
    if (loop->limit > LIMIT_SYSTEM)
        g_string_append_printf(text, " is %s", limit_names[loop->limit]);
    else
        g_string_append_printf(text, " %s limited by %s", is_sure ? "is" : "seems",
                               limit_in_words(loop->limit));
    g_string_append_printf(text, ": %s.%s%s", loop->evidence, *loop->advice ? " " : "",
                           loop->advice);
    return g_string_free(text, false);
}

char *diagnosis_answer(const diagnosis_t *diagnosis)
{
    return diagnosis->declined ? g_strdup_printf("No cause is named: %s.", diagnosis->declined)
                               : hot_loop_finding(diagnosis->loops);
}

/* The hottest loop that has the limit of most of the time. */
static const hot_loop_t *leading_loop(const diagnosis_t *diagnosis)
{
    const hot_loop_t *loop = diagnosis->loops;
    while (loop->limit != diagnosis->limit)
        loop++;
    return loop;
}

/* What a limit costs the whole run; of the instructions, their number, which is exact. */
static double cost_of(const diagnosis_t *diagnosis, limit_t limit)
{
    if (limit == LIMIT_INSTRUCTIONS)
        return diagnosis->instructions;
    if (limit < LIMITS_MODELLED)
        return diagnosis->instructions * diagnosis->stack_cpi[limit];
    return diagnosis->system_s;
}

/* "The limit was memory (conflicts), and the change did not ease it." */
static char *what_was_eased(const diagnosis_t *before, const diagnosis_t *after)
{
    const limit_t limit = before->limit;
    if (limit > LIMIT_SYSTEM)
        return g_strdup(limit == LIMIT_BALANCED ? "Before, no one limit stood out."
                                                : "Before, the time was unexplained.");
    const double kept = cost_of(after, limit) / cost_of(before, limit);
    const char *const measure = limit == LIMIT_INSTRUCTIONS ? "them"
                                : limit == LIMIT_SYSTEM     ? "the kernel's time"
                                                            : "its modelled cycles";
    GString *const text = g_string_new(NULL);
    g_string_printf(text, "The limit was %s (%s)", limit_in_words(limit),
                    leading_loop(before)->detail);
    if (kept < 0.9)
        g_string_append_printf(text, ", and the change removed %.0f%% of %s",
                               floor(100.0 * (1.0 - kept)), measure);
    else if (!isnan(kept))
        g_string_append(text, ", and the change did not ease it");
    return g_string_free(g_string_append_c(text, '.'), false);
}

char *diagnosis_change(const diagnosis_t *before, const diagnosis_t *after)
{
    if (before->declined || after->declined)
        return NULL;
    g_autofree char *eased = what_was_eased(before, after);
    const hot_loop_t *const loop = leading_loop(after);
    if (loop->limit > LIMIT_SYSTEM)
        return g_strdup_printf("%s Now %s.", eased,
                               loop->limit == LIMIT_BALANCED ? "no one limit stands out"
                                                             : "the time is unexplained");
    return g_strdup_printf("%s %s %s (%s), in `%s`.", eased,
                           loop->limit == before->limit ? "It is still" : "Now it is",
                           limit_in_words(loop->limit), loop->detail, loop->function);
}
