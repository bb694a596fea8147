/*
 * Stands in for `perf stat` on a machine with hardware counters. A test selects it with the setting
 * `[counters] perf = BUILD/stand_ins/perf`, and the machine with $PLAB_STAND_IN_PERF:
 *
 *     haswell skylake icelake zen arm   that CPU (default: skylake)
 *     hybrid, hybrid-atom               Alder Lake, on a performance or an efficient core
 *     pantherlake                       icelake with the floating-point events renamed
 *     big-little                        Arm, where only events of the big cluster's PMU count
 *     speculative, miscounting          skylake whose loads, or instructions, count too many
 *     unknown                           counters, but a CPU that perf has no names for
 *     busy                              skylake with only two counters free
 *     filtered                          skylake in a VM where all but the generic events are 0
 *     vm, zeros                         every event <not supported>; every event 0
 *     paranoid, container               refused, at perf_event_paranoid 4 and at 2
 *     wrapper, old                      Ubuntu's wrapper with no binary; a perf with no --control
 *
 * It runs the command and speaks the control protocol. task-clock is the child's real CPU time
 * while enabled. Cycles are 3 a nanosecond of that, instructions 6, and every other event is a
 * fixed share of the instructions (see `events`). With $PLAB_STAND_IN_NS set, every run takes that
 * many nanoseconds instead, so that counts from different runs fit together exactly.
 * The routines of companions/known are not run: their counts come from known_work.h.
 */
#include <fcntl.h>
#include <glib.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "tests/stand_ins/known_work.h"

#define INSTRUCTIONS_PER_NS 6.0
#define SKYLAKE " skylake busy filtered speculative "
#define OLD_FP_NAMES SKYLAKE "icelake hybrid hybrid-atom "
#define NEW_INTEL OLD_FP_NAMES "pantherlake "
#define ARM " arm big-little "
#define BIG_CLUSTER "armv8_cortex_a76"

enum {
    EXIT_USAGE = 129,
    EXIT_REFUSED = 255,
    EVENT_LIMIT = 64,
};

#define FP_ARITH(prefix, cpus)                                                                     \
    {prefix ".scalar_double", 0.05, DOES_SCALAR_DOUBLE, cpus},                                     \
        {prefix ".scalar_single", 0.0, DOES_SCALAR_SINGLE, cpus},                                  \
        {prefix ".128b_packed_double", 0.02, DOES_PACKED_DOUBLE, cpus},                            \
        {prefix ".128b_packed_single", 0.0, DOES_PACKED_SINGLE, cpus},                             \
        {prefix ".256b_packed_double", 0.01, 0, cpus},                                             \
    {                                                                                              \
        prefix ".256b_packed_single", 0.0, 0, cpus                                                 \
    }

typedef struct {
    const char *name;
    double per_instruction;
    unsigned parts;   /* of a known routine */
    const char *cpus; /* NULL: all */
} event_t;

/* The first that fits the machine is the one. */
static const event_t events[] = {
    {"instructions", 1.0, DOES_INSTRUCTIONS | DOES_WRONG_PATH, " miscounting "},
    {"mem_inst_retired.all_loads", 0.30, DOES_LOADS | DOES_WRONG_PATH, " speculative "},
    {"instructions", 1.0, DOES_INSTRUCTIONS, NULL},
    {"cycles", 0.5, DOES_CYCLES, NULL},
    {"branches", 0.10, DOES_BRANCHES, NULL},
    {"branch-misses", 0.001, DOES_MISPREDICTIONS, NULL},
    {"mem_inst_retired.all_loads", 0.30, DOES_LOADS, NEW_INTEL},
    {"mem_inst_retired.all_stores", 0.10, DOES_STORES, NEW_INTEL},
    {"mem_uops_retired.all_loads", 0.30, DOES_LOADS, " haswell hybrid hybrid-atom "},
    {"mem_uops_retired.all_stores", 0.10, DOES_STORES, " haswell hybrid hybrid-atom "},
    {"br_inst_retired.conditional", 0.04, DOES_CONDITIONS, " haswell" SKYLAKE},
    {"br_inst_retired.cond", 0.04, DOES_CONDITIONS, " icelake pantherlake hybrid hybrid-atom "},
    {"mem_load_retired.l1_miss", 0.015, DOES_L1_LOAD_MISSES, NEW_INTEL},
    {"mem_load_retired.l2_miss", 0.003, DOES_L2_LOAD_MISSES, NEW_INTEL},
    {"mem_load_uops_retired.l1_miss", 0.015, DOES_L1_LOAD_MISSES, " haswell "},
    {"mem_load_uops_retired.l2_miss", 0.003, DOES_L2_LOAD_MISSES, " haswell "},
    {"l2_rqsts.miss", 0.02, DOES_L2_LOAD_MISSES | DOES_L2_PREFETCHES, NEW_INTEL},
    FP_ARITH("fp_arith_inst_retired", OLD_FP_NAMES),
    FP_ARITH("fp_arith_ops_retired", " pantherlake "),
    {"fp_arith_inst_retired.512b_packed_double", 0.01, 0, " icelake "},
    {"fp_arith_inst_retired.512b_packed_single", 0.0, 0, " icelake "},
    {"ex_ret_brn", 0.10, DOES_BRANCHES, " zen "},
    {"ex_ret_cond", 0.04, DOES_CONDITIONS, " zen "},
    {"fp_ret_sse_avx_ops.all", 0.13, DOES_FLOPS, " zen "},
    {"inst_retired", 1.0, DOES_INSTRUCTIONS, ARM},
    {"cpu_cycles", 0.5, DOES_CYCLES, ARM},
    {"br_retired", 0.10, DOES_BRANCHES, ARM},
    {"br_mis_pred_retired", 0.001, DOES_MISPREDICTIONS, ARM},
    {"task-clock", 0.0, 0, NULL},
};

typedef struct {
    const char *output;
    char *control;
    bool starts_disabled;
    char *events[EVENT_LIMIT];     /* without their modifiers */
    const char *pmus[EVENT_LIMIT]; /* "" where none was named */
    size_t event_count;
    char **command;
} request_t;

static const char *machine(void)
{
    const char *const name = getenv("PLAB_STAND_IN_PERF");
    return name ? name : "skylake";
}

static bool machine_is(const char *names)
{
    g_autofree char *word = g_strconcat(" ", machine(), " ", NULL);
    return strstr(names, word) != NULL;
}

/* NULL if this machine's perf does not know the name. */
static const event_t *find_event(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(events); i++) {
        if (strcmp(events[i].name, name) == 0 && (!events[i].cpus || machine_is(events[i].cpus)))
            return &events[i];
    }
    return NULL;
}

static double count_of(const request_t *request, const char *name, double ns)
{
    const event_t *const event = find_event(name);
    if (machine_is(event->cpus ? " zeros filtered " : " zeros "))
        return 0.0;
    const double known = known_count(request->command, event->parts);
    return known >= 0.0 ? known : event->per_instruction * INSTRUCTIONS_PER_NS * ns;
}

/* NAME:u or PMU/NAME/u. */
static void add_event(request_t *request, char *text)
{
    char *const slash = strchr(text, '/');
    request->pmus[request->event_count] = slash ? text : "";
    request->events[request->event_count++] = slash ? slash + 1 : text;
    g_strdelimit(text, ":/", '\0');
}

G_GNUC_PRINTF(2, 3) G_NORETURN static void die(int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    fputs(message, stderr);
    exit(status);
}

static request_t parse(char **argv)
{
    request_t request = {0};
    for (; *argv && argv[1] && strcmp(*argv, "--") != 0; argv += 2) {
        if (strcmp(*argv, "-o") == 0)
            request.output = argv[1];
        else if (strcmp(*argv, "-D") == 0)
            request.starts_disabled = strcmp(argv[1], "-1") == 0;
        else if (strcmp(*argv, "--control") == 0 && !machine_is(" old "))
            request.control = argv[1] + strlen("fifo:");
        else if (strcmp(*argv, "-e") == 0 && request.event_count < EVENT_LIMIT)
            add_event(&request, argv[1]);
        else if (strcmp(*argv, "-x") != 0)
            die(EXIT_USAGE, "  Error: unknown option `%s'\n", *argv + strspn(*argv, "-"));
    }
    if (!*argv || !argv[1] || !request.output)
        die(EXIT_USAGE, " Usage: perf stat [<options>] [<command>]\n");
    request.command = argv + 1;
    for (size_t i = 0; i < request.event_count; i++) {
        if (!find_event(request.events[i]))
            die(EXIT_USAGE, "event syntax error: '%s'\n", request.events[i]);
    }
    return request;
}

static double cpu_ns(pid_t child)
{
    clockid_t clock;
    struct timespec now = {0};
    if (clock_getcpuclockid(child, &clock) == 0)
        clock_gettime(clock, &now);
    return 1e9 * (double)now.tv_sec + (double)now.tv_nsec;
}

static bool has_ended(pid_t child)
{
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)child, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid;
}

/* The child's CPU time while the counters were enabled; 0 if they never were. */
static double serve(pid_t child, const request_t *request)
{
    struct pollfd control = {.fd = -1, .events = POLLIN};
    int ack = -1;
    if (request->control) {
        g_auto(GStrv) paths = g_strsplit(request->control, ",", 2);
        control.fd = open(paths[0], O_RDWR);
        ack = open(paths[1], O_RDWR);
    }
    bool is_enabled = !request->starts_disabled;
    double total_ns = 0.0;
    while (!has_ended(child)) {
        char command[64] = {0};
        if (poll(&control, 1, 2) != 1 || read(control.fd, command, sizeof command - 1) <= 0)
            continue;
        const bool enables = strcmp(command, "enable\n") == 0;
        if (!enables && strcmp(command, "disable\n") != 0)
            continue;
        /* At least 1 ns, since a child that is a sandbox only waits for the one that works. */
        if (enables != is_enabled)
            total_ns += enables ? -cpu_ns(child) : cpu_ns(child) + 1.0;
        is_enabled = enables;
        fprintf(stderr, "Events %s\n", enables ? "enabled" : "disabled");
        if (write(ack, "ack\n", sizeof "ack\n") < 0)
            break;
    }
    return is_enabled ? MAX(total_ns + cpu_ns(child), 1.0) : total_ns;
}

static void print_row(FILE *file, const char *label, double count, double ns, double running_pct)
{
    if (machine_is(" vm "))
        fprintf(file, "<not supported>;;%s;0;100.00;;\n", label);
    else if (ns == 0.0 || running_pct == 0.0)
        fprintf(file, "<not counted>;;%s;0;%.2f;;\n", label, ns == 0.0 ? 100.0 : 0.0);
    else
        fprintf(file, "%.0f;;%s;%.0f;%.2f;;\n", count, label, ns * running_pct / 100, running_pct);
}

/* A row for each core type that has the event; only the one that the child ran on counts. */
static void print_hybrid(FILE *file, const char *name, double count, double ns, double running_pct)
{
    const bool on_atom = machine_is(" hybrid-atom ");
    g_autofree char *atom = g_strdup_printf("cpu_atom/%s/u", name);
    g_autofree char *core = g_strdup_printf("cpu_core/%s:u/", name);
    if (!g_regex_match_simple("^(mem_inst|mem_load|fp_arith)", name, 0, 0))
        print_row(file, atom, count, ns, on_atom ? running_pct : 0.0);
    if (!g_str_has_prefix(name, "mem_uops"))
        print_row(file, core, count, ns, on_atom ? 0.0 : running_pct);
}

static void print_counts(FILE *file, const request_t *request, double ns)
{
    double hardware_events = 0.0;
    for (size_t i = 0; i < request->event_count; i++)
        hardware_events += strcmp(request->events[i], "task-clock") != 0;
    const double counters = machine_is(" busy ") ? 2.0 : 4.0;
    const double running_pct = 100.0 * counters / MAX(hardware_events, counters);
    fputs("# started on Thu Jan  1 00:00:00 2026\n\n", file);
    for (size_t i = 0; i < request->event_count; i++) {
        const char *const name = request->events[i];
        /* Scaling up a multiplexed count gets it wrong, so that a test notices its use. */
        const double count = count_of(request, name, ns) * (running_pct < 100.0 ? 1.5 : 1.0);
        g_autofree char *label = *request->pmus[i]
                                     ? g_strconcat(request->pmus[i], "/", name, "/u", NULL)
                                     : g_strconcat(name, ":u", NULL);
        if (strcmp(name, "task-clock") == 0 && ns > 0.0)
            fprintf(file, "%.2f;msec;%s;%.0f;100.00;1.000;CPUs utilized\n", ns / 1e6, label, ns);
        else if (machine_is(" hybrid hybrid-atom ") && strcmp(name, "task-clock") != 0)
            print_hybrid(file, name, count, ns, running_pct);
        else if (machine_is(" big-little ") && strcmp(request->pmus[i], BIG_CLUSTER) != 0)
            print_row(file, label, count, ns, 0.0);
        else
            print_row(file, label, count, ns, running_pct);
    }
}

int main(int argc, char **argv)
{
    if (machine_is(" wrapper "))
        die(2, "WARNING: perf not found for kernel 6.8.0-45\n");
    if (argc < 2 || strcmp(argv[1], "stat") != 0)
        return puts("perf version 6.1 (stand-in)") < 0;
    const request_t request = parse(argv + 2);
    if (machine_is(" paranoid container "))
        die(EXIT_REFUSED, "Error:\nperf_event_paranoid setting is %d:\n",
            machine_is(" paranoid ") ? 4 : 2);

    const bool is_known = known_count(request.command, 0) >= 0.0;
    const pid_t child = fork();
    if (child == 0 && is_known)
        return puts("{\"checksum\": 0, \"region\": {}}") < 0;
    if (child == 0) {
        execvp(request.command[0], request.command);
        die(EXIT_REFUSED, "Workload failed: No such file or directory\n");
    }
    const double ns = is_known ? 1e7 : serve(child, &request);
    int status = 0;
    waitpid(child, &status, 0);
    FILE *const file = fopen(request.output, "w");
    if (!file)
        die(EXIT_REFUSED, "failed to create output file\n");
    const char *const fixed_ns = getenv("PLAB_STAND_IN_NS");
    print_counts(file, &request, fixed_ns && ns > 0.0 ? strtod(fixed_ns, NULL) : ns);
    fclose(file);

    /* Like perf, it takes a child's death by a signal for success. */
    if (WIFSIGNALED(status))
        psignal(WTERMSIG(status), request.command[0]);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 0;
}
