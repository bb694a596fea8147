#include "analysis/sweep/sweep.h"

#include "analysis/core/machine.h"
#include "analysis/measure/tools/doctor.h"

/* For the hardware to follow the limits, once the kernel shows them. */
static const double settle_s = 0.02;

typedef struct {
    arena_t *arena;
    const sysfs_t *sysfs;
    collector_t *collector;
    const sweep_load_t *load;
    cpufreq_t *cpufreq; /* either may be NULL, with the reason beside it */
    const char *no_cpufreq;
    rapl_t *meter;
    const char *no_rapl;
    GArray *settings; /* as they were found */
    size_t passes;
    json_t *runs;
} sweep_t;

static bool open_devices(sweep_t *sweep, GError **error)
{
    g_autoptr(GError) no_cpufreq = NULL;
    g_autoptr(GError) no_rapl = NULL;
    sweep->cpufreq = cpufreq_open(sweep->arena, sweep->sysfs, machine_timing_cpu(), &no_cpufreq);
    sweep->meter = rapl_open(sweep->arena, sweep->sysfs, &no_rapl);
    sweep->no_rapl = no_rapl ? arena_text(sweep->arena, no_rapl->message) : NULL;
    if (sweep->cpufreq) {
        sweep->settings = cpufreq_snapshot(sweep->cpufreq, error);
        return sweep->settings != NULL;
    }
    sweep->no_cpufreq = arena_text(sweep->arena, no_cpufreq->message);
    if (!error_is(no_cpufreq, PLAB_ERROR_UNAVAILABLE))
        return fail_machine(error, "%s", sweep->no_cpufreq);
    if (g_error_matches(no_rapl, NEEDS_ROOT, 0))
        return fail_forbidden(error, "there is no cpufreq driver to set the clock with, and "
                                     "reading the energy at the present clock needs root");
    return sweep->meter || fail_unavailable(error,
                                            "there is nothing to sweep: %s. And %s. `make report` "
                                            "draws the three graphs from a model",
                                            sweep->no_cpufreq, sweep->no_rapl);
}

bool sweep_check(const sysfs_t *sysfs, GError **error)
{
    g_autoptr(arena_t) arena = arena_new();
    return open_devices(&(sweep_t){.arena = arena, .sysfs = sysfs}, error);
}

static double setting(const sweep_t *sweep, const char *key)
{
    return config_number(sweep->collector->config, "sweep", key);
}

/* A `khz` of NAN, here and below, stands for the present clock on a machine with no cpufreq. */
static bool pin(const sweep_t *sweep, double khz, GError **error)
{
    if (!interrupt_check(error) ||
        (sweep->cpufreq &&
         !cpufreq_pin(sweep->cpufreq, khz, setting(sweep, "tolerance_pct"), error)))
        return false;
    sysfs_sleep(sweep->sysfs, settle_s);
    return true;
}

static rapl_energy_t measure_idle(const sweep_t *sweep)
{
    rapl_t *const meter = setting(sweep, "idle_s") > 0.0 ? sweep->meter : NULL;
    rapl_start(meter);
    if (meter)
        sysfs_sleep(sweep->sysfs, setting(sweep, "idle_s"));
    return rapl_stop(meter);
}

static bool measure_run(const sweep_t *sweep, double khz, GError **error)
{
    const sweep_load_t *const load = sweep->load;
    if (!pin(sweep, khz, error))
        return false;
    const rapl_energy_t idle = measure_idle(sweep);
    const double before_hz = load->clock_hz(load->context);

    double train_s = NAN;
    rapl_start(sweep->meter);
    if (!load->train(load->context, sweep->passes, sweep->meter, &train_s, error))
        return false;
    const rapl_energy_t busy = rapl_stop(sweep->meter);

    const double after_hz = load->clock_hz(load->context);
    const bool was_overridden =
        sweep->cpufreq && !policy_is_pinned(sweep->sysfs, sweep->cpufreq->timed, khz,
                                            setting(sweep, "tolerance_pct"));
    json_array_append_new(
        sweep->runs,
        json_pack("{s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:b}", "mhz", json_measure(khz / 1e3),
                  "achieved_mhz", json_measure((before_hz + after_hz) / 2e6), "train_s",
                  json_measure(train_s), "package_j", json_measure(busy.package_j), "dram_j",
                  json_measure(busy.dram_j), "metered_s", json_measure(busy.elapsed_s), "idle_j",
                  json_measure(idle.package_j), "idle_s", json_measure(idle.elapsed_s),
                  "was_overridden", was_overridden));
    return true;
}

/*
 * The same work at every clock, long enough at the fastest. Down, then up, so that the warming of
 * the chip does not pass for an effect of the clock.
 */
static bool measure_clocks(sweep_t *sweep, const double *khz, size_t count, GError **error)
{
    const sweep_load_t *const load = sweep->load;
    if (!pin(sweep, khz[count - 1], error) ||
        !load->calibrate(load->context, setting(sweep, "seconds"), &sweep->passes, error))
        return false;
    const size_t total = count * (size_t)setting(sweep, "repeats");
    const double slowdown = sweep->cpufreq ? khz[count - 1] / khz[0] : 1.0;
    const double longest_s = setting(sweep, "idle_s") + slowdown * setting(sweep, "seconds");
    for (size_t run = 0; run < total; run++) {
        const size_t index = run / count % 2 ? run % count : count - 1 - run % count;
        if (sweep->cpufreq)
            collector_progress(sweep->collector, "run %zu of %zu: %.0f MHz", run + 1, total,
                               khz[index] / 1e3);
        collector_expect(sweep->collector, longest_s * (double)(total - run));
        if (!measure_run(sweep, khz[index], error))
            return false;
    }
    return true;
}

static const GArray *plan_clocks(const sweep_t *sweep, GError **error)
{
    g_autoptr(GArray) wanted = config_numbers(sweep->collector->config, "sweep", "mhz");
    return cpufreq_plan(sweep->cpufreq, wanted, setting(sweep, "step_mhz"), error);
}

/* Switching turbo off lowers the top of the range, so the range is found again after it. */
static bool measure_range(sweep_t *sweep, GError **error)
{
    if (!cpufreq_trace_limits(sweep->cpufreq, sweep->settings, error) ||
        !cpufreq_store_save(sweep->sysfs, sweep->settings, error) ||
        !cpufreq_take_over(sweep->cpufreq, error))
        return false;
    sysfs_sleep(sweep->sysfs, settle_s);
    sweep->cpufreq = cpufreq_open(sweep->arena, sweep->sysfs, machine_timing_cpu(), error);
    if (!sweep->cpufreq)
        return false;
    const policy_t *const timed = sweep->cpufreq->timed;
    const double listed_khz = timed->highest_khz;
    if (!cpufreq_find_ceilings(sweep->cpufreq, error))
        return false;
    if (timed->highest_khz < listed_khz)
        collector_notice(sweep->collector,
                         "the sweep ends at %.0f MHz, the most that the kernel now allows; the "
                         "rest of the range, to %.0f MHz, is turbo or under a cap",
                         timed->highest_khz / 1e3, listed_khz / 1e3);
    const GArray *const plan = plan_clocks(sweep, error);
    return plan && measure_clocks(sweep, array_item(plan, 0), plan->len, error);
}

/* From memory, so that nothing which befell the file stands in the way. */
static void put_back(const sweep_t *sweep)
{
    g_autoptr(GPtrArray) doubts = g_ptr_array_new_with_free_func(g_free);
    if (!cpufreq_restore(sweep->sysfs, sweep->settings, doubts, NULL))
        return;
    cpufreq_store_remove(sweep->sysfs, NULL);
    EACH (const char, doubt, doubts)
        collector_notice(sweep->collector, "%s", doubt);
    if (doubts->len == 0)
        collector_notice(sweep->collector, "the clock settings are restored, and read as before");
}

/* A plan is tried first, so that a clock which the CPU lacks is refused with nothing changed. */
static bool measure_guarded(sweep_t *sweep, GError **error)
{
    if (!plan_clocks(sweep, error) || !cpufreq_store_save(sweep->sysfs, sweep->settings, error))
        return false;
    const bool is_measured = measure_range(sweep, error);
    put_back(sweep);
    return is_measured;
}

json_t *sweep_measure(collector_t *collector, const sysfs_t *sysfs, const sweep_load_t *load,
                      GError **error)
{
    g_autoptr(arena_t) arena = arena_new();
    sweep_t sweep = {arena, sysfs, collector, load, .runs = json_keep(arena, json_array())};
    if (!open_devices(&sweep, error))
        return NULL;
    if (!sweep.meter)
        collector_notice(collector, "measuring time only: %s", sweep.no_rapl);
    if (!sweep.cpufreq)
        collector_notice(collector, "measuring at the present clock only: %s", sweep.no_cpufreq);
    if (!(sweep.cpufreq ? measure_guarded(&sweep, error)
                        : measure_clocks(&sweep, &(const double){NAN}, 1, error)))
        return NULL;
    /* What follows parses the caller's folder, and must have no way back to root. */
    if (!cpufreq_store_exists(sysfs))
        privilege_abandon();

    const source_t source = (sweep.meter ? sweep.meter->source : 0) |
                            (sweep.cpufreq ? sysfs_source(sysfs, CPUFREQ_CPUS) : 0);
    return json_pack("{s:o, s:o, s:o, s:o, s:b, s:I, s:O}", "driver",
                     json_text(sweep.cpufreq ? sweep.cpufreq->timed->driver : NULL), "zones",
                     json_text(sweep.meter ? sweep.meter->names->str : ""), "cpufreq_problem",
                     json_text(sweep.no_cpufreq), "rapl_problem", json_text(sweep.no_rapl),
                     "is_simulated", source != SOURCE_HARDWARE, "passes", (json_int_t)sweep.passes,
                     "runs", sweep.runs);
}

/* With plab's whole path, for sudo. The caller owns it. */
static char *restore_command(const sysfs_t *sysfs)
{
    g_autofree char *path = home_path("plab");
    g_autofree char *program = g_shell_quote(path);
    g_autofree char *root = g_shell_quote(sysfs->root);
    return sysfs_is_own(sysfs)
               ? g_strdup_printf("sudo %s sweep --restore", program)
               : g_strdup_printf("sudo %s sweep --restore --sysfs %s", program, root);
}

bool sweep_restore(const sysfs_t *sysfs, GPtrArray *doubts, GError **error)
{
    if (!cpufreq_store_exists(sysfs))
        return true;
    g_autoptr(GArray) settings = cpufreq_store_load(sysfs, error);
    if (!settings)
        return false;
    g_autoptr(GError) cause = NULL;
    if (cpufreq_restore(sysfs, settings, doubts, &cause))
        return cpufreq_store_remove(sysfs, error);
    g_autofree char *remedy = restore_command(sysfs);
    return fail_machine(error,
                        "the clock settings are NOT all restored: %s. They stay saved in %s; "
                        "remove the cause and run `%s`, or reboot",
                        cause->message, cpufreq_store_path(sysfs), remedy);
}

/* For `plab doctor` */

static void check_leftovers(const sysfs_t *sysfs, const doctor_t *doctor)
{
    if (!cpufreq_store_exists(sysfs))
        return;
    g_autofree char *remedy = restore_command(sysfs);
    const int lock = cpufreq_store_lock(sysfs, NULL);
    if (lock < 0) {
        doctor_say(doctor, "sweep", false,
                   "one is running, so the clock is pinned. Wait for it before timing anything");
        return;
    }
    close(lock);
    doctor_say(doctor, "sweep", false,
               "one ended without restoring the clock settings, which are saved in %s. Fix: `%s`",
               cpufreq_store_path(sysfs), remedy);
}

void cpufreq_doctor(const doctor_t *doctor)
{
    const sysfs_t tree = {.root = doctor->sysfs};
    check_leftovers(&tree, doctor);
    g_autoptr(arena_t) arena = arena_new();
    g_autoptr(GError) error = NULL;
    const cpufreq_t *const cpufreq = cpufreq_open(arena, &tree, machine_timing_cpu(), &error);
    if (!cpufreq) {
        doctor_say(doctor, "cpufreq", false, "W10 is modelled: %s", error->message);
        return;
    }
    const policy_t *const timed = cpufreq->timed;
    const bool is_real = sysfs_source(&tree, CPUFREQ_CPUS) == SOURCE_HARDWARE;
    const char *const range =
        arena_format(arena, "%s, %.0f to %.0f MHz%s", timed->driver, timed->lowest_khz / 1e3,
                     timed->highest_khz / 1e3, is_real ? "" : " (simulated: not a real sysfs)");
    if (cpufreq_snapshot(cpufreq, &error))
        doctor_say(doctor, "cpufreq", true, "%s; `make sweep` measures W10", range);
    else if (g_error_matches(error, NEEDS_ROOT, 0))
        doctor_say(doctor, "cpufreq", false,
                   "%s, but only root may set the clock. Fix: `sudo make sweep`", range);
    else
        doctor_say(doctor, "cpufreq", false, "%s, but %s", range, error->message);
}
