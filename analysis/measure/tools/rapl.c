#include "analysis/measure/tools/sysfs.h"

#include "analysis/measure/tools/doctor.h"

#define POWERCAP "class/powercap"

enum {
    READ_ATTEMPTS = 3,
    MIRROR_GAP_UJ = 2000000, /* a few updates of the counter, at the highest power there is */
};

typedef struct {
    const char *folder;
    const char *name;
    bool is_dram;
    double range_uj; /* 0: unknown */
    double last_uj;
    double used_uj; /* since the start; NAN once the count is lost */
} zone_t;

/* In microjoules. A read can fail with EIO and work the next time. */
static attribute_t zone_read(const rapl_t *meter, const zone_t *zone)
{
    for (int attempt = 1;; attempt++) {
        const attribute_t energy = sysfs_read_count(&meter->sysfs, zone->folder, "energy_uj");
        if (!energy.cause || attempt == READ_ATTEMPTS)
            return energy;
        sysfs_sleep(&meter->sysfs, 0.001);
    }
}

static double zone_energy_uj(const rapl_t *meter, const zone_t *zone)
{
    const attribute_t energy = zone_read(meter, zone);
    return energy.cause ? NAN : energy.count;
}

/* On some Threadrippers every package-N-die-M shows the one counter of package N. */
static bool is_mirror(const rapl_t *meter, const zone_t *zone)
{
    const char *const die = strstr(zone->name, "-die-");
    EACH (const zone_t, other, meter->zones) {
        if (die &&
            strncmp(other->name, zone->name, (size_t)(die - zone->name) + strlen("-die-")) == 0 &&
            fabs(zone_energy_uj(meter, zone) - zone_energy_uj(meter, other)) < MIRROR_GAP_UJ)
            return true;
    }
    return false;
}

/*
 * By name, since the numbers mean nothing. core and uncore are inside the package, psys overlaps
 * everything, and intel-rapl-mmio repeats the package: none of them is added.
 */
static bool add_zone(arena_t *arena, rapl_t *meter, const char *entry, GError **error)
{
    const char *const folder = arena_format(arena, POWERCAP "/%s", entry);
    const attribute_t name = sysfs_read(&meter->sysfs, folder, "name");
    if (name.cause)
        return fail_unavailable(
            error,
            "the RAPL zone %s is listed but cannot be opened (%s), as in a container; run on "
            "the host, or mount its /sys elsewhere and name that with --sysfs",
            entry, g_strerror(name.cause));
    zone_t zone = {folder, arena_text(arena, name.text), .is_dram = g_str_equal(name.text, "dram")};
    if (!(zone.is_dram || g_str_has_prefix(zone.name, "package-")) || is_mirror(meter, &zone))
        return true;
    zone.range_uj = sysfs_read_count(&meter->sysfs, folder, "max_energy_range_uj").count;
    g_array_append_val(meter->zones, zone);
    list_append(meter->names, ", ", "%s", zone.name);
    meter->source |= sysfs_source(&meter->sysfs, folder);
    return true;
}

/* The sum of some packages would pass for the whole, so all must be readable. */
static bool check_packages(const rapl_t *meter, GError **error)
{
    bool has_package = false;
    EACH (const zone_t, zone, meter->zones) {
        has_package |= !zone->is_dram;
        const int cause = zone->is_dram ? 0 : zone_read(meter, zone).cause;
        if (cause == EACCES)
            return fail_forbidden(error,
                                  "only root may read the RAPL energy counters; use sudo, or "
                                  "until the next boot `sudo chmod a+r %s/" POWERCAP
                                  "/intel-rapl:*/energy_uj`",
                                  meter->sysfs.root);
        if (cause)
            return fail_unavailable(error, "cannot read %s/%s/energy_uj: %s; see `sudo dmesg`",
                                    meter->sysfs.root, zone->folder, g_strerror(cause));
    }
    return has_package ||
           fail_unavailable(error, "there is no RAPL package counter, as on Arm and in most "
                                   "virtual machines; on Intel or AMD hardware try `sudo modprobe "
                                   "intel_rapl_msr`");
}

rapl_t *rapl_open(arena_t *arena, const sysfs_t *sysfs, GError **error)
{
    rapl_t *const meter = ARENA_MAKE(arena, rapl_t, *sysfs, arena_array(arena, sizeof(zone_t)),
                                     .names = arena_string(arena));
    EACH (const char, entry, arena_strv(arena, sysfs_list(sysfs, POWERCAP))) {
        if (g_str_has_prefix(entry, "intel-rapl:") && !add_zone(arena, meter, entry, error))
            return NULL;
    }
    if (!check_packages(meter, error))
        return NULL;
    rapl_start(meter);
    return meter;
}

void rapl_start(rapl_t *meter)
{
    if (!meter)
        return;
    EACH (zone_t, zone, meter->zones) {
        zone->last_uj = zone_energy_uj(meter, zone);
        zone->used_uj = isnan(zone->last_uj) ? NAN : 0.0;
    }
    meter->start_s = sysfs_now_s(&meter->sysfs);
}

/* What it has used so far; NAN if that cannot be told now. */
static double zone_advance(const rapl_t *meter, zone_t *zone)
{
    const double now_uj = isnan(zone->used_uj) ? NAN : zone_energy_uj(meter, zone);
    if (isnan(now_uj))
        return NAN;
    if (now_uj < zone->last_uj) /* it wrapped */
        zone->used_uj += zone->range_uj >= zone->last_uj ? zone->range_uj : NAN;
    zone->used_uj += now_uj - zone->last_uj;
    zone->last_uj = now_uj;
    return zone->used_uj;
}

void rapl_tick(void *meter)
{
    rapl_stop(meter);
}

rapl_energy_t rapl_stop(rapl_t *meter)
{
    if (!meter)
        return (rapl_energy_t){NAN, NAN, NAN};
    const double elapsed_s = sysfs_now_s(&meter->sysfs) - meter->start_s;
    double package_uj = 0.0;
    double dram_uj = 0.0;
    EACH (zone_t, zone, meter->zones)
        *(zone->is_dram ? &dram_uj : &package_uj) += zone_advance(meter, zone);
    /* Some virtual machines show counters that never move. That is not a use of no energy. */
    return (rapl_energy_t){.package_j = package_uj > 0.0 ? package_uj / 1e6 : NAN,
                           .dram_j = dram_uj > 0.0 ? dram_uj / 1e6 : NAN,
                           .elapsed_s = elapsed_s};
}

void rapl_doctor(const doctor_t *doctor)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(arena_t) arena = arena_new();
    rapl_t *const meter = rapl_open(arena, &(sysfs_t){.root = doctor->sysfs}, &error);
    if (!meter) {
        doctor_say(doctor, "rapl", false, "energy is not measured: %s", error->message);
        return;
    }
    const bool is_real = meter->source == SOURCE_HARDWARE;
    sysfs_sleep(&meter->sysfs, 0.02);
    if (is_real && isnan(rapl_stop(meter).package_j))
        doctor_say(doctor, "rapl", false,
                   "the counters of %s do not advance, as in some virtual machines; measure "
                   "energy on the host",
                   meter->names->str);
    else
        doctor_say(doctor, "rapl", true, "energy of %s%s", meter->names->str,
                   is_real ? "" : " (simulated: not a real sysfs)");
}
