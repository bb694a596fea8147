#include "analysis/core/machine.h"

#include <sched.h>
#include <sys/resource.h>
#include <sys/utsname.h>

#include "analysis/core/json.h"
#include "analysis/core/subject.h"
#include "analysis/probe/region.h"

static cpu_set_t usable_cpus(void)
{
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    sched_getaffinity(0, sizeof cpus, &cpus);
    return cpus;
}

unsigned machine_cpu_count(void)
{
    const cpu_set_t cpus = usable_cpus();
    return (unsigned)MAX(CPU_COUNT(&cpus), 1);
}

bool machine_list_has_cpu(const char *list, unsigned cpu)
{
    g_auto(GStrv) ranges = g_strsplit(list, ",", -1);
    EACH (const char, range, ranges) {
        char *end = NULL;
        const guint64 first = g_ascii_strtoull(range, &end, 10);
        if (end != range && cpu >= first &&
            cpu <= (*end == '-' ? g_ascii_strtoull(end + 1, NULL, 10) : first))
            return true;
    }
    return false;
}

/* NAN unless that word of the file is a positive number; "max" and -1 mean no limit. */
static double number_in(const char *folder, const char *name, guint word)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *text = text_read(path, MIB, NULL);
    g_auto(GStrv) words = g_strsplit(text ? text : "", " ", -1);
    const double value = word < g_strv_length(words) ? g_ascii_strtod(words[word], NULL) : 0.0;
    return value > 0.0 ? value : NAN;
}

static void *choose_timing_cpu(void *chosen)
{
    const cpu_set_t cpus = usable_cpus();
    double best = -1.0;
    for (unsigned cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (!CPU_ISSET(cpu, &cpus))
            continue;
        g_autofree char *folder = g_strdup_printf("/sys/devices/system/cpu/cpu%u", cpu);
        const double capacity = fmax(number_in(folder, "cpu_capacity", 0), 1.0);
        const double khz = fmax(number_in(folder, "cpufreq/cpuinfo_max_freq", 0), 0.0);
        const double speed = capacity * khz + capacity;
        /* The last of equals, because the first CPU tends to serve the interrupts. */
        if (speed >= best) {
            best = speed;
            *(unsigned *)chosen = cpu;
        }
    }
    return chosen;
}

unsigned machine_timing_cpu(void)
{
    /* Chosen once: switching turbo off changes the speeds that the choice rests on. */
    static GOnce once = G_ONCE_INIT;
    static unsigned cpu;
    return *(const unsigned *)g_once(&once, choose_timing_cpu, &cpu);
}

bool machine_can_pin(void)
{
    const cpu_set_t cpus = usable_cpus();
    return sched_setaffinity(0, sizeof cpus, &cpus) == 0;
}

/* Arm's /proc/cpuinfo has no model name: a board's Model, or the part number, stands in. */
static char *cpu_name(void)
{
    g_autofree char *text = text_read("/proc/cpuinfo", 16 * MIB, NULL);
    static pattern_t patterns[] = {{.source = "(?m)^model name\\s*: (.+)$"},
                                   {.source = "(?m)^Model\\s*: (.+)$"},
                                   {.source = "(?m)^(CPU part.+)$"}};
    for (size_t i = 0; text && i < G_N_ELEMENTS(patterns); i++) {
        g_auto(GStrv) found = pattern_groups(&patterns[i], text);
        if (found)
            return g_strdelimit(g_strdup(found[1]), "\t", ' ');
    }
    return g_strdup("unknown CPU");
}

json_t *machine_describe(void)
{
    struct utsname system = {0};
    uname(&system);
    g_autofree char *cpu = cpu_name();
    return json_pack("{s:o, s:i, s:o, s:o, s:s, s:{s:s, s:s, s:s, s:s}}", "cpu", json_text(cpu),
                     "cpus", (int)machine_cpu_count(), "architecture", json_text(system.machine),
                     "kernel", json_text(system.release), "compiler", PLAB_COMPILER, "flags",
                     build_names[BUILD_O0], PLAB_FLAGS_O0, build_names[BUILD_O0_PG],
                     PLAB_FLAGS_O0_PG, build_names[BUILD_O3], PLAB_FLAGS_O3,
                     build_names[BUILD_O3_PG], PLAB_FLAGS_O3_PG);
}

/* Its load */

/* A CPU counts as free while others use no more of it than a desktop at rest does. */
static const double tolerated_cpus = 0.25;

/* Of a line of /proc/stat after its name: user nice system idle iowait irq softirq steal. */
static double busy_ticks(char *fields)
{
    double ticks = 0.0;
    for (size_t field = 0; field < 8; field++) {
        const double value = g_ascii_strtod(fields, &fields);
        ticks += field == 3 || field == 4 ? 0.0 : value;
    }
    return ticks;
}

static double busy_s(void)
{
    cpu_set_t usable;
    g_autofree char *text = text_read("/proc/stat", 16 * MIB, NULL);
    if (!text || sched_getaffinity(0, sizeof usable, &usable) != 0)
        return NAN;
    double ticks = 0.0;
    for (lines_t lines = {.rest = text}; lines_next(&lines);) {
        if (!g_str_has_prefix(lines.line, "cpu") || !g_ascii_isdigit(lines.line[3]))
            continue;
        char *fields = NULL;
        const size_t cpu = g_ascii_strtoull(lines.line + 3, &fields, 10);
        ticks += CPU_ISSET(cpu, &usable) ? busy_ticks(fields) : 0.0;
    }
    return ticks > 0.0 ? ticks / (double)sysconf(_SC_CLK_TCK) : NAN;
}

static double used_s(int who)
{
    struct rusage usage = {0};
    getrusage(who, &usage);
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           1e-6 * (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
}

cpu_load_t cpu_load_read(void)
{
    return (cpu_load_t){.now_s = region_now_s(),
                        .busy_s = busy_s(),
                        .own_s = used_s(RUSAGE_SELF) + used_s(RUSAGE_CHILDREN)};
}

/* The tightest limit of a control group and those above it, in either version's files. */
static double quota_along(const char *mount, const char *group)
{
    g_autofree char *folder = g_build_filename(mount, group, NULL);
    const double own =
        fmin(number_in(folder, "cpu.max", 0) / number_in(folder, "cpu.max", 1),
             number_in(folder, "cpu.cfs_quota_us", 0) / number_in(folder, "cpu.cfs_period_us", 0));
    g_autofree char *parent = g_path_get_dirname(group);
    return g_str_equal(parent, group) ? own : fmin(own, quota_along(mount, parent));
}

static double quota_cpus(const char *root)
{
    g_autofree char *path = g_build_filename(root, "proc/self/cgroup", NULL);
    g_autofree char *text = text_read(path, MIB, NULL);
    double quota = NAN;
    for (lines_t lines = {.rest = text}; lines_next(&lines);) {
        g_auto(GStrv) fields = g_strsplit(lines.line, ":", 3); /* number:controllers:group */
        if (g_strv_length(fields) < 3)
            continue;
        g_autofree char *mount = g_build_filename(root, "sys/fs/cgroup", fields[1], NULL);
        quota = fmin(quota, quota_along(mount, fields[2]));
    }
    return quota;
}

json_t *cpu_load_between(cpu_load_t start, cpu_load_t end, unsigned cpus, const char *root)
{
    const double others_s = (end.busy_s - start.busy_s) - (end.own_s - start.own_s);
    const double others = others_s < 0.0 ? 0.0 : others_s / (end.now_s - start.now_s);
    const double quota = quota_cpus(root);
    const double left = fmin(cpus - fmax(others, 0.0), quota);
    return json_pack("{s:i, s:o, s:o, s:f, s:b}", "cpus", (int)cpus, "others", json_measure(others),
                     "quota", json_measure(quota), "free_cores",
                     fmax(floor(left + tolerated_cpus), 1.0), "has_siblings",
                     number_in(root, "sys/devices/system/cpu/smt/active", 0) > 0.0);
}

json_t *cpu_load_since(cpu_load_t start)
{
    return cpu_load_between(start, cpu_load_read(), machine_cpu_count(), "/");
}

/* Its clock rate */

/* A slice is far shorter than a scheduler's turn, so the median one was never interrupted. */
enum { CYCLES_PER_TURN = 128, TURNS_PER_SLICE = 4096, FEWEST_SLICES = 9 };

/* Each adds two registers: recent Intel cores fold a chain of `add $1` into no cycles at all. */
#if defined(__x86_64__)
#define TWO_CYCLES "add %1, %0\n add %0, %1\n"
#elif defined(__aarch64__)
#define TWO_CYCLES "add %0, %0, %1\n add %1, %1, %0\n"
#endif

#ifdef TWO_CYCLES
static double slice_hz(void)
{
    register guint64 a = 1;
    register guint64 b = 1;
    const double start_s = region_now_s();
    for (int turn = 0; turn < TURNS_PER_SLICE; turn++)
        __asm__ volatile(".rept %c2\n" TWO_CYCLES ".endr"
                         : "+r"(a), "+r"(b)
                         : "i"(CYCLES_PER_TURN / 2)
                         : "cc");
    return (double)CYCLES_PER_TURN * TURNS_PER_SLICE / (region_now_s() - start_s);
}
#else
static double slice_hz(void)
{
    return NAN;
}
#endif

typedef struct {
    unsigned cpu;
    double seconds;
    double hz;
} clock_reading_t;

static void *read_clock(void *data)
{
    clock_reading_t *const reading = data;
    cpu_set_t only;
    CPU_ZERO(&only);
    CPU_SET(reading->cpu, &only);
    if (sched_setaffinity(0, sizeof only, &only) != 0 || isnan(slice_hz()))
        return NULL;

    g_autoptr(GArray) rates = g_array_new(false, false, sizeof(double));
    const double end_s = region_now_s() + reading->seconds;
    while (rates->len < FEWEST_SLICES || region_now_s() < end_s)
        APPEND(rates, double, slice_hz());
    array_sort_by(rates, 0, SORT_RISING);
    reading->hz = g_array_index(rates, double, rates->len / 2);
    return NULL;
}

double clock_measure_hz(unsigned cpu, double seconds)
{
    clock_reading_t reading = {.cpu = cpu, .seconds = seconds, .hz = NAN};
    GThread *const thread = g_thread_try_new("clock", read_clock, &reading, NULL);
    if (thread)
        g_thread_join(thread);
    return isfinite(reading.hz) ? reading.hz : NAN;
}
