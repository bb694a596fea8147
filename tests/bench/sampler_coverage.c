/*
 * `make bench-sampler`: how often the sampler's 95% intervals hold the truth, beside perf's.
 *
 * Each profile is of one run of tests/subjects/shares.c, which prints its own true shares. It runs
 * on one CPU, which is otherwise idle or is shared with a process that never sleeps. That truth is
 * of the sampled run, so the tool's own cost is in its total.
 */
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analysis/core/files.h"
#include "analysis/core/machine.h"
#include "analysis/measure/tools/sampler.h"
#include "analysis/metrics/profile.h"

#define WANTED_PCT 90.0
#define WORK_MS "120"
enum { PERF_EVERY = 4 }; /* perf takes a second to start and to report */

static const char *const kinds[] = {"steady", "sleeps", "threads", "children", "pipe", "barrier"};
static const char *const bursts_us[] = {"200", "400", "1000", "3000", "8000"};
static const char *const functions[] = {"three", "one"};
enum { PROFILES_A_ROW = 4 * G_N_ELEMENTS(bursts_us) };

typedef struct {
    double profiles;
    double intervals;
    double held;
    double error; /* in points, of `three`, added up */
    double width;
} score_t;

static void add_score(score_t *score, const char *truths, const estimate_t *pct)
{
    score->profiles++;
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++) {
        const double truth = g_ascii_strtod(truths, (char **)&truths);
        score->intervals++;
        score->held += pct[i].low <= truth && truth <= pct[i].high;
        score->error += i == 0 ? pct[i].value - truth : 0.0;
        score->width += pct[i].high - pct[i].low;
    }
}

static bool score_sampler(collector_t *collector, const process_t *process, score_t *score,
                          GError **error)
{
    g_autoptr(arena_t) arena = arena_new();
    const subject_t subject = {"job", process->argv, .listed = ARGS("")};
    g_auto(launch_t) launch = launch_of(collector, &subject, 0, NULL);
    launch.process = *process;
    if (!sampler_run(&launch, 0, error))
        return false;
    const profile_t *const profile =
        profile_of_recording(arena, sampler_recording(arena, collector, "job"));
    estimate_t pct[G_N_ELEMENTS(functions)];
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++) {
        const profile_row_t *const row = profile_find(profile, BY_FUNCTION, functions[i]);
        pct[i] = profile_pct(profile, row ? row->self : 0.0);
    }
    add_score(score, launch.result.out, pct);
    return true;
}

/* At the same rate, and with the same interval from its counts. Nothing is added if perf fails. */
static void score_perf(collector_t *collector, const process_t *subject, score_t *score)
{
    const char *const data = collector_scratch_path(collector, "perf.data");
    const char *const *const words = subject->argv;
    process_t record = *subject;
    record.argv = ARGS("perf", "record", "-q", "-N", "-B", "--no-bpf-event", "-e", "cpu-clock",
                       "-F", "1000", "-o", data, "--", words[0], words[1], words[2], words[3]);
    const process_t script = {.argv = ARGS("perf", "script", "-i", data, "-F", "ip,sym")};
    g_auto(process_result_t) run = {0};
    g_auto(process_result_t) samples = {0};
    if (!process_run(&record, &run, NULL) || !process_run(&script, &samples, NULL))
        return;
    double counts[G_N_ELEMENTS(functions)] = {0};
    lines_t lines = {.rest = samples.out};
    while (lines_next(&lines)) {
        const char *const name = strrchr(lines.line, ' ');
        for (size_t i = 0; name && i < G_N_ELEMENTS(functions); i++)
            counts[i] += g_str_equal(name + 1, functions[i]);
    }
    estimate_t pct[G_N_ELEMENTS(functions)];
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++) {
        const estimate_t share = stats_share(counts[i], (double)lines.number);
        pct[i] = (estimate_t){100 * share.value, 100 * share.low, 100 * share.high};
    }
    add_score(score, run.out, pct);
}

static pid_t start_rival(unsigned cpu)
{
    const pid_t rival = fork();
    if (rival != 0)
        return rival;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    cpu_set_t only;
    CPU_ZERO(&only);
    CPU_SET(cpu, &only);
    sched_setaffinity(0, sizeof only, &only);
    for (volatile unsigned long turns = 0;; turns++) {
    }
}

static void print_row(const char *kind, const char *cpu, const score_t *scores)
{
    printf("%-9s %-7s", kind, cpu);
    for (const score_t *score = scores; score < scores + 2 && score->profiles > 0.0; score++)
        printf("  %8.0f %8.1f %+7.1f %6.1f", score->profiles, 100 * score->held / score->intervals,
               score->error / score->profiles, score->width / score->intervals);
    putchar('\n');
    fflush(stdout);
}

/* `totals` are the sampler's and perf's. */
static bool score_row(collector_t *collector, const char *kind, bool is_shared, score_t *totals,
                      GError **error)
{
    g_autofree char *subject = home_path("stand_ins/shares");
    score_t scores[2] = {0};
    for (size_t i = 0; i < PROFILES_A_ROW; i++) {
        const process_t process = {
            .argv = ARGS(subject, kind, bursts_us[i % G_N_ELEMENTS(bursts_us)], WORK_MS),
            .pin = true,
            .cpu = machine_timing_cpu()};
        if (!score_sampler(collector, &process, &scores[0], error))
            return false;
        if (i % PERF_EVERY == 0)
            score_perf(collector, &process, &scores[1]);
    }
    print_row(kind, is_shared ? "shared" : "idle", scores);
    for (size_t i = 0; i < 2; i++)
        totals[i] =
            (score_t){totals[i].profiles + scores[i].profiles,
                      totals[i].intervals + scores[i].intervals, totals[i].held + scores[i].held,
                      totals[i].error + scores[i].error, totals[i].width + scores[i].width};
    return true;
}

static bool score_all(collector_t *collector, score_t *totals, GError **error)
{
    bool is_done = true;
    for (size_t i = 0; i < G_N_ELEMENTS(kinds) && is_done; i++)
        is_done = score_row(collector, kinds[i], false, totals, error);
    const pid_t rival = start_rival(machine_timing_cpu());
    if (rival < 0)
        return fail_machine(error, "cannot start a process to share the CPU with");
    for (size_t i = 0; i < G_N_ELEMENTS(kinds) && is_done; i++)
        is_done = score_row(collector, kinds[i], true, totals, error);
    kill(rival, SIGKILL);
    waitpid(rival, NULL, 0);
    return is_done;
}

int main(void)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(config_t) config = config_load(NULL, &error);
    g_autoptr(collector_t) collector =
        config ? collector_new(&(collector_options_t){.config = config}, &error) : NULL;
    score_t totals[2] = {0};
    printf("%-17s  %-32s  perf, where it may run\n", "", "plab");
    printf("%-17s%s%s\n", "Program   CPU", "  Profiles Held (%)    Bias  Width",
           "  Profiles Held (%)    Bias  Width");
    if (!collector || !score_all(collector, totals, &error)) {
        fprintf(stderr, "bench-sampler: %s\n", error->message);
        return EXIT_MACHINE;
    }
    print_row("all", "", totals);
    printf("Held: of the 95%% intervals, two a profile; %.0f%% are wanted. Bias, of the larger "
           "share, and width are means, in points.\n",
           WANTED_PCT);
    return 100 * totals->held / totals->intervals >= WANTED_PCT ? EXIT_SUCCESS : EXIT_FAILURE;
}
