/*
 * Holds the cycle model to programs whose limit is known, and to the clock:
 *
 *     bench-model FOLDER [PART-OF-A-NAME]
 *
 * With a name, each hot loop is shown too. FOLDER has `programs`, and those of tests/cases/causes/.
 * The status is 1 if a target is missed.
 */

#include "analysis/cycles/diagnosis.h"
#include "analysis/measure/measure.h"
#include "analysis/measure/tools/tracer.h"
#include "analysis/metrics/statistics.h"

typedef struct {
    const char *program;
    const char *argument;
    const char *function; /* NULL: the hottest loop */
    const char *limit;    /* NULL: any answer in time will do */
} known_t;

static const known_t causes[] = {
    {"grade-branches", "1", NULL, "branches"},
    {"indirect-calls", "1", "replay", "branches"},
    {"divide-stream", "262143", "slow", "dependencies"},
    {"pattern-divide", "0x9b3c52e6", "slow", "dependencies"},
    {"one-hot-function", "1024", "bump_column", "memory"},
    {"l1-rate", NULL, "sum", "instructions"},
    {"fma-wait", "5", "main", NULL},
    {"fresh-pages", "1", "touch", "system"},
    {"tiny-writes", "1", "emit", "system"},
    {"scalar-abs", NULL, "distance", "dependencies"},
};

typedef struct {
    plan_t *plan;
    const char *folder;
    const char *only;
    bool has_missed;
} bench_t;

typedef struct {
    const diagnosis_t *diagnosis;
    double timed_s; /* CPU time */
    double error_pct;
} trial_t;

G_NORETURN static void give_up(const char *reason)
{
    fprintf(stderr, "bench-model: %s\n", reason);
    exit(EXIT_MACHINE);
}

/* For the whole of the work: the median of three runs under no tool. */
static double time_region(const bench_t *bench, const subject_t *subject)
{
    double seconds[3];
    for (size_t i = 0; i < G_N_ELEMENTS(seconds); i++) {
        GError *error = NULL;
        g_autoptr(json_t) output =
            measure_turn(bench->plan->collector, subject, subject->work.timed, NULL, &error);
        if (!output)
            give_up(error->message);
        const double runs =
            (double)subject->work.whole / json_get_number(output, "region", "units");
        seconds[i] = json_get_number(output, "region", "cpu_s") * (subject->work.flag ? runs : 1.0);
    }
    return stats_median(seconds, G_N_ELEMENTS(seconds)).value;
}

static trial_t try(const bench_t *bench, subject_t subject)
{
    GError *error = NULL;
    step_add(plan_step(bench->plan, (step_t){.kind = STEP_MODEL}), subject);
    raw_t *const raw = measure_plan(bench->plan, &error)
                           ? collector_open_raw(bench->plan->collector, &error)
                           : NULL;
    if (!raw)
        give_up(error->message);
    const diagnosis_t *const diagnosis = diagnosis_load(raw, subject.name);
    if (diagnosis->declined)
        give_up(diagnosis->declined);
    const double timed_s =
        subject.kind == SUBJECT_MARKED ? time_region(bench, &subject) : diagnosis->sampled_s;
    const trial_t trial = {diagnosis, timed_s, 100.0 * (diagnosis->modelled_s / timed_s - 1.0)};
    printf("%-24s %8.1f %6.2f %8.2f %+6.0f%%  %-12s %s\n", subject.name, 1e3 * trial.timed_s,
           trial.timed_s * diagnosis->clock_hz / diagnosis->instructions, diagnosis->modelled_cpi,
           trial.error_pct, limit_names[diagnosis->limit],
           diagnosis->loops->limit == diagnosis->limit ? diagnosis->loops->detail : "");
    for (size_t i = 0; *bench->only && i < diagnosis->loop_count; i++) {
        const hot_loop_t *const loop = &diagnosis->loops[i];
        printf("  %-18.18s %4.0f %6.0f%% %6.2f %8.2f           %-12s %s\n", loop->function,
               loop->line, loop->time_pct, loop->cpi, loop->modelled_cpi, limit_names[loop->limit],
               loop->evidence);
    }
    fflush(stdout);
    return trial;
}

static subject_t command(const bench_t *bench, const char *name, const char *const *argv)
{
    const char *const path = plan_format(bench->plan, "%s/%s", bench->folder, argv[0]);
    argv = plan_list(bench->plan, ARGS(path, argv[1], argv[1] ? argv[2] : NULL));
    return (subject_t){.name = name, .argv = argv};
}

/* How far the modelled speedup of the second trial over the first is from the timed one. */
static double speedup_error_pct(const trial_t pair[2])
{
    const double modelled = pair[0].diagnosis->modelled_s / pair[1].diagnosis->modelled_s;
    return 100.0 * fabs(modelled * pair[1].timed_s / pair[0].timed_s - 1.0);
}

static void judge(bench_t *bench, const char *figure, double value, double low, double high)
{
    const bool is_met = value >= low && value <= high;
    bench->has_missed |= !is_met;
    printf("  %-52s %5.1f   target %s %g%s\n", figure, value, low > 0.0 ? "at least" : "at most",
           low > 0.0 ? low : high, is_met ? "" : "   MISSED");
}

/* The trials of a group of programs. */
typedef struct {
    double right;
    double wrong;
    double close;
    double time_errors[256];
    double speedup_errors[128];
    size_t programs;
} tally_t;

static void add_pair(tally_t *tally, const char *limit, const trial_t pair[2])
{
    const limit_t named = pair[0].diagnosis->limit;
    const bool is_right = strcmp(limit_names[named], limit) == 0;
    tally->right += is_right;
    tally->wrong += !is_right && named <= LIMIT_SYSTEM;
    for (size_t i = 0; i < 2; i++) {
        tally->time_errors[2 * tally->programs + i] = fmin(fabs(pair[i].error_pct), 1e9);
        tally->close += fabs(pair[i].error_pct) <= 25.0;
    }
    tally->speedup_errors[tally->programs++] = fmin(speedup_error_pct(pair), 1e9);
}

static void judge_tally(bench_t *bench, const char *title, const tally_t *tally)
{
    const size_t count = tally->programs;
    if (count == 0)
        return;
    printf("\n%zu programs%s, each slow and fixed\n", count, title);
    judge(bench, "the right limit (%)", 100.0 * tally->right / (double)count, 85, 100);
    judge(bench, "a wrong limit (%)", 100.0 * tally->wrong / (double)count, 0, 5);
    judge(bench, "median error of the time (%)", stats_median(tally->time_errors, 2 * count).value,
          0, 10);
    judge(bench, "times within 25% (%)", 50.0 * tally->close / (double)count, 80, 100);
    judge(bench, "median error of the fixes' speedups (%)",
          stats_median(tally->speedup_errors, count).value, 0, 15);
}

static void run_programs(bench_t *bench)
{
    g_auto(process_result_t) list = {0};
    if (!process_run(&(process_t){.argv = command(bench, "", ARGS("programs")).argv}, &list, NULL))
        give_up("the programs are not built");
    static tally_t all;
    static tally_t unseen;
    for (lines_t lines = {.rest = list.out}; lines_next(&lines);) {
        g_auto(GStrv) words = g_strsplit(lines.line, " ", 3);
        if (g_strv_length(words) < 3 || !strstr(lines.line, bench->only))
            continue;
        trial_t pair[2];
        for (size_t i = 0; i < 2; i++) {
            const char *const form = i ? "fixed" : "slow";
            subject_t subject = command(bench, plan_format(bench->plan, "%s-%s", words[0], form),
                                        ARGS("programs", words[0], form));
            subject.kind = SUBJECT_MARKED;
            pair[i] = try(bench, subject);
        }
        add_pair(&all, words[1], pair);
        if (strcmp(words[2], "unseen") == 0)
            add_pair(&unseen, words[1], pair);
        if (strcmp(limit_names[pair[0].diagnosis->limit], words[1]) != 0)
            printf("    but its limit is %s\n", words[1]);
    }
    judge_tally(bench, "", &all);
    /* The targets are for all the programs, so a miss among these alone is only shown. */
    judge_tally(&(bench_t){0}, " written after the model was frozen", &unseen);
}

static void run_causes(bench_t *bench)
{
    double right = 0.0;
    EACH (const known_t, known, ROWS(causes)) {
        const subject_t subject =
            command(bench, known->program, ARGS(known->program, known->argument));
        const diagnosis_t *const diagnosis = try(bench, subject).diagnosis;
        const hot_loop_t *loop = diagnosis->loops;
        while (known->function && loop + 1 < diagnosis->loops + diagnosis->loop_count &&
               strcmp(loop->function, known->function) != 0)
            loop++;
        if (!known->limit || strcmp(limit_names[loop->limit], known->limit) == 0)
            right++;
        else
            printf("    but the limit of %s is %s\n", loop->function, known->limit);
    }
    printf("\nThe cases of tests/cases/causes/\n");
    judge(bench, "right", right, (double)G_N_ELEMENTS(causes), INFINITY);
}

static void run_trainer(bench_t *bench)
{
    double close = 0.0;
    double mnist_accuracy_pct = 100.0;
    for (size_t w = 0; w < WORKLOAD_COUNT; w++) {
        trial_t pair[2];
        for (size_t i = 0; i < 2; i++) {
            const workload_t *const workload = plan_workload(bench->plan, w);
            subject_t subject = plan_trainer(bench->plan, i ? BUILD_O3 : BUILD_O0, workload, NULL);
            subject.work.simulated =
                (i ? 4000000 : 600000) / (workload->inputs * workload->outputs) + 1;
            subject.work.timed = (i ? 10 : 1) * subject.work.simulated;
            pair[i] = try(bench, subject);
            close += fabs(pair[i].error_pct) <= 25.0;
        }
        const double modelled = pair[0].diagnosis->modelled_s / pair[1].diagnosis->modelled_s;
        const double accuracy_pct = 100.0 - speedup_error_pct(pair);
        printf("    the speedup is %.1f, and %.1f modelled: %.0f%% accurate\n",
               pair[0].timed_s / pair[1].timed_s, modelled, accuracy_pct);
        mnist_accuracy_pct = w == 0 ? accuracy_pct : mnist_accuracy_pct;
    }
    printf("\nThe trainer: two builds, four workloads\n");
    judge(bench, "CPIs within 25%", close, 7, INFINITY);
    judge(bench, "accuracy of the modelled speedup, on mnist (%)", mnist_accuracy_pct, 85, 100);
}

int main(int argc, char **argv)
{
    GError *error = NULL;
    g_autoptr(config_t) config = argc > 1 ? config_load(NULL, &error) : NULL;
    g_autoptr(collector_t) collector =
        config ? collector_new(&(collector_options_t){.config = config}, &error) : NULL;
    if (!collector)
        give_up(error ? error->message : "give it the folder of the programs");
    plan_t *const plan = plan_new(collector);
    g_autofree char *folder = g_canonicalize_filename(argv[1], NULL);
    bench_t bench = {plan, folder, argc > 2 ? argv[2] : "", false};
    printf("%-24s %8s %6s %8s %7s  %s\n", "Program", "ms", "CPI", "modelled", "error", "limit");
    run_programs(&bench);
    if (strstr("causes", bench.only))
        run_causes(&bench);
    if (strstr("trainer", bench.only))
        run_trainer(&bench);
    return bench.has_missed;
}
