/* Where a user's program spends its time: what it used, its functions, its lines and its loops. */
#include "analysis/metrics/formulas.h"
#include "analysis/program/program.h"
#include "analysis/report/profile_view.h"

#define NOTABLE_PCT 25.0
#define UNKNOWN_CODE_PCT 10.0 /* of the time, in code that has no lines: worth a word of advice */
#define LEAST_SCREEN_PCT 0.5
#define LEAST_WAIT_S 0.02 /* starting any process and seeing it end takes a little */
enum {
    LISTED_ROWS = 1000,
    PAGE_FUNCTIONS = 12,
    SCREEN_FUNCTIONS = 6,
    SCREEN_LINES = 4,
    SCREEN_NAME_LETTERS = 26,
    SCREEN_SOURCE_LETTERS = 52,
};

const profile_row_t *program_hottest(const profile_t *profile, const profile_row_t *other_than)
{
    EACH (const profile_row_t, row, profile->rows[BY_FUNCTION]) {
        if (row != other_than && row->self > 0.0 && row->place.function->kind != FUNCTION_NONE)
            return row;
    }
    return NULL;
}

bool is_openmp_runtime(const function_t *function)
{
    return g_regex_match_simple("/lib(g|i)?omp5?[.-][^/]*$", function->object, 0, 0);
}

static double self_of(const profile_t *profile, const char *name)
{
    const profile_row_t *const row = profile_find(profile, BY_FUNCTION, name);
    return row ? row->self : 0.0;
}

static double serial_pct(const profile_t *profile)
{
    const double sampled_s = profile->total - self_of(profile, NOT_SAMPLED);
    const double serial = percent(profile->recording->run.serial_s, sampled_s);
    return serial > 100.0 ? 100.0 : serial;
}

typedef struct {
    double elapsed_s;
    double waited_s; /* 0 unless that is most of it */
} waiting_t;

static waiting_t waiting_of(const profile_t *profile)
{
    const sampled_run_t *const run = &profile->recording->run;
    const bool is_region = !isnan(run->region_s);
    const double elapsed_s = is_region ? run->region_s : run->elapsed_s;
    const double waited_s = elapsed_s - (is_region ? profile->total : run->user_s + run->system_s);
    const bool is_most = waited_s > elapsed_s / 2 && waited_s > LEAST_WAIT_S * run->runs;
    return (waiting_t){elapsed_s, is_most ? waited_s : 0.0};
}

bool program_mostly_sleeps(const profile_t *profile)
{
    return waiting_of(profile).waited_s > 2 * profile->recording->run.queued_s;
}

/* A sentence that leads on to the rest; or "". */
static const char *waiting_text(const profile_t *profile)
{
    const sampled_run_t *const run = &profile->recording->run;
    const waiting_t waiting = waiting_of(profile);
    if (waiting.waited_s == 0.0)
        return "";
    const bool sleeps = program_mostly_sleeps(profile);
    return phrase("It spent %.0f%% of its %s s waiting%s. Of its CPU time: ",
                  percent(waiting.waited_s - (sleeps ? run->queued_s : 0.0), waiting.elapsed_s),
                  ROUNDED(waiting.elapsed_s / run->runs),
                  sleeps
                      ? " (asleep, or for input, output or a lock), which no faster code shortens"
                      : ", mostly for a CPU on this busy machine");
}

static const char *whereabouts(const profile_t *profile, const place_t *place)
{
    const function_t *const caller = profile_caller(profile, place->function);
    if (is_openmp_runtime(place->function))
        return ", in OpenMP's library, where threads spin as they wait for each other,";
    if (caller)
        return phrase(", called under %s,", phrase_code(caller->name));
    if (place->function->kind == FUNCTION_INLINED)
        return phrase(", inlined into %s,", phrase_code(place->holder->name));
    return "";
}

/* Generated code has no names, but may still be where the time goes. */
static bool is_mostly_generated(const profile_t *profile)
{
    const profile_row_t *const hottest = program_hottest(profile, NULL);
    return self_of(profile, GENERATED_CODE) > (hottest ? hottest->self : 0.0);
}

static const char *hottest_text(const profile_t *profile)
{
    const profile_row_t *const hottest = program_hottest(profile, NULL);
    const char *const whole =
        isnan(profile->recording->run.region_s) ? "time" : "marked region's time";
    if (is_mostly_generated(profile)) {
        const estimate_t share = profile_pct(profile, self_of(profile, GENERATED_CODE));
        return phrase("Code that it generated as it ran, as Java and JavaScript do, has "
                      "%.1f%% of the %s (%.1f to %.1f). Only its own runtime's profiler can "
                      "name those functions.",
                      share.value, whole, share.low, share.high);
    }
    if (!hottest)
        return "No sample fell in a function: it needs more work to be profiled.";
    const estimate_t share = hottest->self_pct;
    const profile_row_t *const second = program_hottest(profile, hottest);
    const char *bound = "Amdahl's law sets no bound.";
    if (hottest->is_blurred)
        bound = "A mispredicted branch's time is sampled where it leads, so the functions of this "
                "loop get no Amdahl bounds.";
    else if (share.value < 100.0)
        bound = phrase("Amdahl bound: %.2f.", amdahl_bound(share.value / 100.0));
    const char *const tie =
        second && second->self_pct.high >= share.low
            ? phrase(" The samples cannot tell it from %s, with %.1f%%.",
                     phrase_code(second->place.function->name), second->self_pct.value)
            : "";
    return phrase("%s%s has %.1f%% of the %s (%.1f to %.1f). %s%s",
                  phrase_code(hottest->place.function->name), whereabouts(profile, &hottest->place),
                  share.value, whole, share.low, share.high, bound, tie);
}

/* With a space before it; "" for a program that does one thing at a time. */
static const char *parallel_text(const profile_t *profile)
{
    const sampled_run_t *const run = &profile->recording->run;
    const double serial = serial_pct(profile);
    if (!(run->workers > 1.0) || isnan(serial) || (!(run->threads > 1.0) && serial > 95.0))
        return "";
    return phrase(
        " It ran %s %s, and about %.0f%% of the CPU time was serial, with only one at work.",
        GROUPED(run->threads > 1.0 ? run->threads : run->workers),
        run->threads > 1.0 ? "threads" : "processes", serial);
}

static void add_doubts(section_t *section, const profile_t *profile)
{
    const sampled_run_t *const run = &profile->recording->run;
    const double unsampled_pct = percent(self_of(profile, NOT_SAMPLED), profile->total);
    if (*run->trouble)
        section_warning(section, "The profile is not whole: %s.", phrase_message(run->trouble));
    else if (unsampled_pct >= NOTABLE_PCT)
        section_warning(section,
                        "%.0f%% of the CPU time could not be sampled. That is starting and ending "
                        "processes, and any child that is static or runs with a cleared "
                        "environment.",
                        unsampled_pct);
    if (run->is_first_alone)
        section_warning(section,
                        "Later runs did other work than the first, as when a program finds a file "
                        "that it has left. These shares are of the first run alone, and all other "
                        "findings of later ones; use `--prepare` to make every run a first.");
    if (profile->samples < FEW_SAMPLES)
        section_warning(
            section, "There are only %s samples, so the shares say little. Give the %s more work.",
            GROUPED(profile->samples), isnan(run->region_s) ? "program" : "region");
}

static void add_usage(section_t *section, const profile_t *profile)
{
    const sampled_run_t *const run = &profile->recording->run;
    TABLE_ROW(section_add_table(section, "program_usage"), SOURCE_TIMED | SOURCE_SAMPLED,
              PUT("elapsed_s", ratio(run->elapsed_s, run->runs)),
              PUT("user_s", ratio(run->user_s, run->runs)),
              PUT("system_s", ratio(run->system_s, run->runs)),
              PUT("region_s", ratio(run->region_s, run->runs)), PUT("threads", run->threads),
              PUT("peak_bytes", run->peak_bytes), PUT("serial_pct", serial_pct(profile)),
              PUT("runs", run->runs), PUT("samples", profile->samples));
    if (!isnan(run->region_s))
        section_text(section,
                     "That row is of the whole program. It marks a region, which lasts %s s, and "
                     "the shares and counts below are of the region alone.",
                     ROUNDED(run->region_s / run->runs));

    section_screen(section, SCREEN_TEXT | SCREEN_ONLY);
    section_text(section, "A run: %.3f s elapsed, %.3f user, %.3f system; %s peak; %s samples.",
                 run->elapsed_s / run->runs, run->user_s / run->runs, run->system_s / run->runs,
                 isnan(run->peak_bytes) ? "unknown"
                                        : phrase("%s MB", ROUNDED(run->peak_bytes / 1e6)),
                 GROUPED(profile->samples));
}

static void add_functions(section_t *section, const profile_t *profile)
{
    report_t *const report = section->report;
    const table_t *const table = profile_tabulate(report_add_table(report, "program_time"), profile,
                                                  BY_FUNCTION, LISTED_ROWS);
    if (!(profile->samples > 0.0))
        return;
    section_screen(section, SCREEN_TABLES | SCREEN_ONLY);
    table_t *const screen = section_add_view(section, "program_time_screen", NULL);
    size_t with_time = 0;
    EACH (const profile_row_t, row, profile->rows[BY_FUNCTION]) {
        with_time += row->self > 0.0;
        if (row_index >= SCREEN_FUNCTIONS || row->self_pct.value < LEAST_SCREEN_PCT)
            continue;
        const char *const name = phrase_short_name(row->place.function->name, SCREEN_NAME_LETTERS);
        profile_put_row(screen, profile, row);
        TABLE_SET(screen, PUT("function", name));
    }
    section_screen(section, 0);
    section_rows(section, table, 0, MIN(with_time, PAGE_FUNCTIONS));
    section_text(section,
                 "Shares are of CPU time, in all threads and processes. The kernel's time, in "
                 "system calls and page faults, counts for the function that caused it. The Amdahl "
                 "bound, 1 / (1 - self), is the most that the CPU time could gain if that "
                 "function's own code took none.%s",
                 *parallel_text(profile)
                     ? " With several at work, the elapsed time may gain more or less than that."
                     : "");
    profile_show_flames(section, profile, "program_flame");
}

/* What is known of a program that could not be sampled. */
static void present_plain_time(const json_t *plain, section_t *section)
{
    const char *const times = phrase("It took %s s elapsed, %s s user and %s s system.",
                                     ROUNDED(json_get_number(plain, "elapsed_s")),
                                     ROUNDED(json_get_number(plain, "user_s")),
                                     ROUNDED(json_get_number(plain, "system_s")));
    section_text(section, "%s", times);
    section_headline(section, "%s %s", section->headline ? section->headline : "Not measured.",
                     times);
}

void program_present_time(const program_t *program, section_t *section)
{
    const profile_t *const profile = program->sampled;
    if (!profile) {
        present_plain_time(program_run(program, "plain"), section);
        return;
    }
    section_headline(section, "%s%s%s", waiting_text(profile), hottest_text(profile),
                     parallel_text(profile));
    section_answer(section, "%s", section->headline);
    section_screen(section, SCREEN_HEADLINE | SCREEN_WARNINGS);
    add_doubts(section, profile);
    add_usage(section, profile);
    add_functions(section, profile);
}

/* The object with most time that has no line, and that no line of the user's own called. */
static const function_t *least_known(const profile_t *profile)
{
    g_autoptr(GHashTable) sums = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    const function_t *worst = NULL;
    double worst_s = UNKNOWN_CODE_PCT / 100.0 * profile->total;
    EACH (const sampled_stack_t, stack, profile->recording->stacks) {
        const place_t *const place = stack->places->pdata[0];
        if (place->file || place->function->kind == FUNCTION_NONE || stack_own_place(stack) ||
            object_is_libc(place->function->object))
            continue;
        if (!g_hash_table_contains(sums, place->function->object))
            g_hash_table_insert(sums, (void *)place->function->object, g_new0(double, 1));
        double *const sum_s = g_hash_table_lookup(sums, place->function->object);
        *sum_s += stack->seconds;
        if (*sum_s > worst_s) {
            worst_s = *sum_s;
            worst = place->function;
        }
    }
    return worst;
}

static void advise(section_t *section, const profile_t *profile)
{
    const function_t *const function = least_known(profile);
    if (!function || is_mostly_generated(profile))
        return;
    g_autofree char *name = g_path_get_basename(function->object);
    bool is_stripped = false;
    EACH (const profile_row_t, row, profile->rows[BY_FUNCTION])
        is_stripped |= row->place.function->object == function->object &&
                       row->place.function->kind == FUNCTION_UNNAMED && row->self_pct.value >= 1.0;
    const char *remedy =
        is_stripped ? "Compile it with `-g`, and do not strip it" : "Compile it with `-g`";
    if (g_str_has_prefix(function->object, "/usr/"))
        remedy = "Install its debug symbols, or build it with `-g`";
    if (g_str_has_suffix(function->object, REPLACED_MARK))
        remedy = "The command replaced that file as it ran: build each program under its own name";
    section_warning(section, "%s has no %s. %s.", phrase_code(name),
                    is_stripped ? "symbols, so its functions cannot be named" : "line numbers",
                    remedy);
}

static const char *loop_text(const profile_t *profile)
{
    const profile_row_t *hottest = NULL;
    EACH (const profile_row_t, row, profile->rows[BY_LOOP])
        hottest = row->loop.seconds > (hottest ? hottest->loop.seconds : 0.0) ? row : hottest;
    if (!hottest)
        return "";
    return phrase(" A loop in %s has %.1f%% of the time, and %s.",
                  phrase_code(hottest->place.holder->name),
                  percent(hottest->loop.seconds, profile->total), phrase_vectors(hottest->loop));
}

/* Without its indentation; NULL if it was not saved. */
static const char *source_text(const profile_t *profile, const place_t *place)
{
    EACH (const listing_t, listing, profile->recording->listings) {
        EACH (const listed_line_t, line, listing->source) {
            if (line->file == place->file && line->line == place->line)
                return line->text + strspn(line->text, " \t");
        }
    }
    return NULL;
}

/* The hottest lines of the user's own source, for the screen. Gives a sentence on the first. */
static const char *add_own_lines(section_t *section, const profile_t *profile)
{
    g_autoptr(GString) listing = g_string_new(NULL);
    const char *sentence = "No source to show.";
    size_t shown = 0;
    EACH (const profile_row_t, row, profile->rows[BY_HELD_LINE]) {
        const char *const text = row->place.file->is_own ? source_text(profile, &row->place) : NULL;
        if (!text || shown == SCREEN_LINES || row->inclusive_pct.value < LEAST_SCREEN_PCT)
            continue;
        g_autofree char *file = g_path_get_basename(row->place.file->path);
        const char *const where = phrase("%s:%u", file, row->place.line);
        const long letters = MIN(g_utf8_strlen(text, -1), SCREEN_SOURCE_LETTERS);
        g_autofree char *start = g_strdelimit(g_utf8_substring(text, 0, letters), "\n", ' ');
        g_string_append_printf(listing, "%5.1f%%  %s  %s%s\n", row->inclusive_pct.value, where,
                               start, text[strlen(start)] ? "..." : "");
        if (shown++ == 0)
            sentence =
                phrase("%s has %.1f%% of the time.", phrase_code(where), row->inclusive_pct.value);
    }
    section_screen(section, SCREEN_HEADLINE | SCREEN_LISTINGS | SCREEN_ONLY);
    if (shown)
        section_listing(section, listing->str);
    section_screen(section, SCREEN_WARNINGS);
    return sentence;
}

void program_present_lines(const program_t *program, section_t *section)
{
    const profile_t *const profile = program->sampled;
    report_t *const report = section->report;
    profile_tabulate(report_add_table(report, "program_lines"), profile, BY_LINE, LISTED_ROWS);
    const table_t *const loops =
        profile_tabulate(report_add_table(report, "program_loops"), profile, BY_LOOP, LISTED_ROWS);
    section_headline(section, "%s%s", add_own_lines(section, profile), loop_text(profile));
    advise(section, profile);
    if (profile->rows[BY_LOOP]->len == 0) {
        section_text(section, "No function has enough of the time to be shown line by line.");
        return;
    }
    if (table_rows(loops))
        section_table(section, loops);
    profile_show_legend(section, profile);
    EACH (const profile_row_t, row, profile->rows[BY_LOOP])
        profile_show_code(section, profile, row);
}
