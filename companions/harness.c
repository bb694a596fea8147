#include "companions/harness.h"

#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

#include "analysis/probe/counters.h"
#include "analysis/probe/region.h"

#ifdef PLAB_HAVE_VALGRIND
#include <valgrind/callgrind.h>
#else
#define CALLGRIND_START_INSTRUMENTATION
#define CALLGRIND_ZERO_STATS
#endif

enum {
    EXIT_USAGE = 2,
    EXIT_MACHINE = 3,
    LINE_BYTES = 64,
    PAGE_BYTES = 4096,
    HUGE_PAGE_BYTES = 2 << 20,
    COUNT_LIMIT = 1000000,
};

typedef struct {
    const program_t *program;
    const variant_t *variant;
    problem_t problem;
    size_t bytes; /* of its data */
    size_t count; /* as given */
    size_t rounds;
    double seconds;
    bool is_region;
    counter_t counters[COUNTER_LIMIT];
    size_t counter_count;
    struct timespec thread_cpu[2], realtime[2]; /* around the last run */
    region_time_t time;                         /* of the last run */
    double checksum;                            /* NAN until there has been a run */
    bool has_run;
} harness_t;

static bool parse_count(const char *text, size_t low, size_t high, size_t *count)
{
    *count = strtoull(text, NULL, 10);
    return *text && !text[strspn(text, "0123456789")] && *count >= low && *count <= high;
}

static bool parse_seconds(const char *text, double *seconds)
{
    char *end;
    *seconds = strtod(text, &end);
    return end != text && !*end && *seconds >= 0.0;
}

/* Names go into the JSON as they are, so they may hold nothing that would need escaping. */
static bool parse_events(harness_t *harness, char *list)
{
    for (const char *c = list; *c; c++) {
        if (*c <= ' ' || *c > '~' || *c == '"' || *c == '\\')
            return false;
    }
    for (const char *name = strtok(list, ","); name; name = strtok(NULL, ",")) {
        if (harness->counter_count == COUNTER_LIMIT)
            return false;
        harness->counters[harness->counter_count++].event = name;
    }
    return true;
}

static bool parse_arguments(harness_t *harness, int argc, char **argv)
{
    static const struct option options[] = {
        {"turns", required_argument, NULL, 't'},   {"rounds", required_argument, NULL, 'n'},
        {"seconds", required_argument, NULL, 's'}, {"events", required_argument, NULL, 'e'},
        {"region", no_argument, NULL, 'r'},        {0},
    };
    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        harness->is_region |= option == 'r';
        if (option == '?' ||
            (option == 'n' && !parse_count(optarg, 1, COUNT_LIMIT, &harness->rounds)) ||
            (option == 't' &&
             !parse_count(optarg, 1, harness->program->size_limit, &harness->problem.turns)) ||
            (option == 's' && !parse_seconds(optarg, &harness->seconds)) ||
            (option == 'e' && !parse_events(harness, optarg)))
            return false;
    }
    const int given = argc - optind;
    if (given < 2 || given > 3)
        return false;
    harness->variant = harness->program->variants;
    while (harness->variant->name && strcmp(harness->variant->name, argv[optind]) != 0)
        harness->variant++;
    if (given == 3 && !parse_count(argv[optind + 2], 0, COUNT_LIMIT, &harness->count))
        return false;
    if (!harness->program->count_is_turns)
        harness->problem.repeats = harness->count;
    else if (given == 3)
        harness->problem.turns = harness->count;
    return harness->variant->name &&
           parse_count(argv[optind + 1], 1, harness->program->size_limit, &harness->problem.size);
}

static int print_usage(const program_t *program, const char *name)
{
    fprintf(stderr,
            "usage: %s VARIANT SIZE [COUNT] [--turns N] [--rounds N] [--seconds S] [--events A,B] "
            "[--region]\n"
            "%s\nSIZE is 1 to %zu. VARIANT is one of:",
            name, program->arguments, program->size_limit);
    for (const variant_t *variant = program->variants; variant->name; variant++)
        fprintf(stderr, " %s", variant->name);
    fputc('\n', stderr);
    return EXIT_USAGE;
}

/* Later runs add to the first one's results, so only its checksum can be compared. */
static void keep_checksum(harness_t *harness)
{
    const program_t *const program = harness->program;
    if (harness->has_run && isnan(harness->checksum))
        harness->checksum =
            program->checksum ? program->checksum(&harness->problem) : harness->problem.result;
}

static void warm(harness_t *harness)
{
    if (harness->program->warm)
        harness->program->warm(harness->variant, &harness->problem);
}

static void prepare(void *context)
{
    harness_t *const harness = context;
    keep_checksum(harness);
    const volatile char *const bytes = harness->problem.data;
    for (size_t i = 0; i < harness->bytes; i += LINE_BYTES)
        (void)bytes[i];
    warm(harness);
}

/* No floating point here: it would be counted with the variant's. */
static void run_timed(void *context)
{
    harness_t *const harness = context;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &harness->thread_cpu[0]);
    clock_gettime(CLOCK_REALTIME, &harness->realtime[0]);
    harness->variant->run(&harness->problem);
    clock_gettime(CLOCK_REALTIME, &harness->realtime[1]);
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &harness->thread_cpu[1]);
    harness->has_run = true;
}

static bool run_region(harness_t *harness)
{
    /* The simulated caches see the preparation, whose counts are then dropped. */
    CALLGRIND_START_INSTRUMENTATION;
    prepare(harness);
    if (!region_begin())
        return false;
    CALLGRIND_ZERO_STATS;
    harness->variant->run(&harness->problem);
    harness->has_run = true;
    return region_end(&harness->time);
}

static double span_s(const struct timespec ends[2])
{
    return (double)(ends[1].tv_sec - ends[0].tv_sec) +
           1e-9 * (double)(ends[1].tv_nsec - ends[0].tv_nsec);
}

static void print_round(const harness_t *harness)
{
    printf("{\"thread_cpu_s\": %.9f, \"realtime_s\": %.9f, \"events\": {", harness->time.cpu_s,
           harness->time.elapsed_s);
    for (size_t i = 0; i < harness->counter_count; i++) {
        const counter_t *const counter = &harness->counters[i];
        printf("%s\"%s\": ", i ? ", " : "", counter->event);
        if (counter->pass)
            printf("{\"value\": %lld, \"pass\": %u}", counter->value, counter->pass);
        else
            printf("{\"problem\": \"%s\"}", counter->problem);
    }
    printf("}}");
}

static void run_rounds(harness_t *harness)
{
    const counted_work_t work = {.prepare = prepare, .run = run_timed, .context = harness};
    const double deadline_s = region_now_s() + harness->seconds;
    for (size_t i = 0; i < harness->rounds && (i == 0 || region_now_s() < deadline_s); i++) {
        if (counters_count(harness->counters, harness->counter_count, &work) == 0) {
            prepare(harness);
            run_timed(harness);
        }
        harness->time = (region_time_t){span_s(harness->realtime), span_s(harness->thread_cpu)};
        printf("%s\n  ", i ? "," : "");
        print_round(harness);
    }
}

/* How many arguments there are up to the next "+", which stands for a job's argv[0]. */
static int job_length(char **argv)
{
    int length = 1;
    while (argv[length] && strcmp(argv[length], "+") != 0)
        length++;
    return length;
}

/* The jobs after the first, each timed once on its data. NULL, or what is wrong. */
static const char *run_further_jobs(const harness_t *first, char **argv)
{
    for (size_t number = 1; *argv; number++, argv += job_length(argv)) {
        harness_t job = {.program = first->program, .problem.data = first->problem.data};
        optind = 0; /* restarts getopt */
        if (!parse_arguments(&job, job_length(argv), argv) ||
            job.problem.size != first->problem.size || job.variant->fill != first->variant->fill)
            return "each job after a + must be a variant on the same data as the first";
        warm(&job);
        run_timed(&job);
        printf(", \"elapsed_s %zu\": %.9f, \"cpu_s %zu\": %.9f", number, span_s(job.realtime),
               number, span_s(job.thread_cpu));
    }
    return NULL;
}

static const char *run_and_print(harness_t *harness, char **further_jobs)
{
    harness->variant->fill(&harness->problem);
    if (harness->is_region && !run_region(harness))
        return "perf did not answer on its control pipe; it needs to be version 5.10 or later";
    printf("{\"variant\": \"%s\", \"size\": %zu, \"count\": %zu, \"rounds\": [",
           harness->variant->name, harness->problem.size, harness->count);
    if (!harness->is_region)
        run_rounds(harness);
    keep_checksum(harness);
    printf("], \"region\": {\"elapsed_s\": %.9f, \"cpu_s\": %.9f", harness->time.elapsed_s,
           harness->time.cpu_s);
    const char *const failure = run_further_jobs(harness, further_jobs);
    if (failure)
        return failure;
    printf("}, \"checksum\": %.17g}\n", harness->checksum);
    return fflush(stdout) == 0 && !ferror(stdout) ? NULL : "the result could not be written";
}

int harness_main(const program_t *program, int argc, char **argv)
{
    harness_t harness = {.program = program, .rounds = 1, .seconds = INFINITY, .checksum = NAN};
    const int length = argc > 0 ? job_length(argv) : 0;
    if (!parse_arguments(&harness, length, argv))
        return print_usage(program, argv[0]);
    const size_t rows = program->is_square ? harness.problem.size : 1;
    harness.bytes = rows * harness.problem.size * program->element_bytes;
    const size_t page = program->wants_huge_pages ? HUGE_PAGE_BYTES : PAGE_BYTES;
    const size_t size = (harness.bytes / page + 1) * page;
    harness.problem.data = aligned_alloc(page, size);
    if (harness.problem.data && program->wants_huge_pages)
        madvise(harness.problem.data, size, MADV_HUGEPAGE);
    const char *const failure = harness.problem.data ? run_and_print(&harness, argv + length)
                                                     : "not enough memory; choose a smaller size";
    free(harness.problem.data);
    if (failure)
        fprintf(stderr, "%s: %s\n", argv[0], failure);
    return failure ? EXIT_MACHINE : EXIT_SUCCESS;
}
