#include "analysis/measure/tools/sysfs.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "analysis/measure/tools/doctor.h"

#define POWERCAP "class/powercap"

enum {
    READ_ATTEMPTS = 3,
    MIRROR_GAP_UJ = 2000000, /* a few updates of the counter, at the highest power there is */
};

typedef struct {
    char *folder;
    char *name;
    bool is_dram;
    guint64 range_uj; /* 0: unknown */
    guint64 last_uj;
    double used_uj; /* since the start; NAN once the count is lost */
} zone_t;

struct rapl {
    sysfs_t sysfs;
    arena_t *arena;
    GArray *zones; /* of zone_t */
    source_t source;
    double start_s;
};

/* A read can fail with EIO and work the next time. */
static int zone_read(const rapl_t *meter, const zone_t *zone, guint64 *energy_uj)
{
    int cause = sysfs_read_count(&meter->sysfs, zone->folder, "energy_uj", energy_uj);
    for (int attempt = 1; cause && attempt < READ_ATTEMPTS; attempt++) {
        sysfs_sleep(&meter->sysfs, 0.001);
        cause = sysfs_read_count(&meter->sysfs, zone->folder, "energy_uj", energy_uj);
    }
    return cause;
}

/* On some Threadrippers every package-N-die-M shows the one counter of package N. */
static bool is_mirror(const rapl_t *meter, const zone_t *zone)
{
    const char *const die = strstr(zone->name, "-die-");
    for (guint i = 0; die && i < meter->zones->len; i++) {
        const zone_t *const other = &g_array_index(meter->zones, zone_t, i);
        guint64 own_uj = 0;
        guint64 other_uj = 0;
        if (strncmp(other->name, zone->name, (size_t)(die - zone->name) + strlen("-die-")) == 0 &&
            zone_read(meter, zone, &own_uj) == 0 && zone_read(meter, other, &other_uj) == 0 &&
            MAX(own_uj, other_uj) - MIN(own_uj, other_uj) < MIRROR_GAP_UJ)
            return true;
    }
    return false;
}

/*
 * By name, since the numbers mean nothing. core and uncore are inside the package, psys overlaps
 * everything, and intel-rapl-mmio repeats the package: none of them is added.
 */
static int add_zone(rapl_t *meter, const char *entry)
{
    g_autofree char *folder = g_build_filename(POWERCAP, entry, NULL);
    char name[SYSFS_TEXT_SIZE];
    const int cause = sysfs_read(&meter->sysfs, folder, "name", name);
    zone_t zone = {.folder = folder, .name = name, .is_dram = strcmp(name, "dram") == 0};
    if (cause || !(zone.is_dram || g_str_has_prefix(name, "package-")) || is_mirror(meter, &zone))
        return cause;
    sysfs_read_count(&meter->sysfs, folder, "max_energy_range_uj", &zone.range_uj);
    meter->source |= sysfs_source(&meter->sysfs, folder);
    zone.folder = arena_text(meter->arena, folder);
    zone.name = arena_text(meter->arena, name);
    g_array_append_val(meter->zones, zone);
    return 0;
}

static bool find_zones(rapl_t *meter, GError **error)
{
    g_auto(GStrv) entries = sysfs_list(&meter->sysfs, POWERCAP);
    for (char **entry = entries; *entry; entry++) {
        const int cause = g_str_has_prefix(*entry, "intel-rapl:") ? add_zone(meter, *entry) : 0;
        if (cause)
            return fail_unavailable(
                error,
                "the RAPL zone %s is listed but cannot be opened (%s), as in a container; run on "
                "the host, or mount its /sys elsewhere and name that with --sysfs",
                *entry, g_strerror(cause));
    }
    return true;
}

/* The sum of some packages would pass for the whole, so all must be readable. */
static bool check_packages(const rapl_t *meter, int *cause, GError **error)
{
    bool has_package = false;
    EACH (const zone_t, zone, meter->zones) {
        guint64 energy_uj = 0;
        has_package |= !zone->is_dram;
        *cause = zone->is_dram ? 0 : zone_read(meter, zone, &energy_uj);
        if (*cause == EACCES)
            return fail_unavailable(error,
                                    "only root may read the RAPL energy counters; use sudo, or "
                                    "until the next boot `sudo chmod a+r %s/" POWERCAP
                                    "/intel-rapl:*/energy_uj`",
                                    meter->sysfs.root);
        if (*cause)
            return fail_unavailable(error, "cannot read %s/%s/energy_uj: %s; see `sudo dmesg`",
                                    meter->sysfs.root, zone->folder, g_strerror(*cause));
    }
    return has_package ||
           fail_unavailable(error,
                            "there is no RAPL package counter, as on Arm and in most virtual "
                            "machines; on Intel or AMD hardware try `sudo modprobe "
                            "intel_rapl_msr`");
}

static rapl_t *meter_open(const sysfs_t *sysfs, int *cause, GError **error)
{
    arena_t *const arena = arena_new();
    g_autoptr(rapl_t) meter = ARENA_NEW(arena, rapl_t, 1);
    *meter = (rapl_t){*sysfs, arena, .zones = arena_array(arena, sizeof(zone_t))};
    meter->sysfs.root = arena_text(arena, sysfs->root);
    if (!find_zones(meter, error) || !check_packages(meter, cause, error))
        return NULL;
    rapl_start(meter);
    return g_steal_pointer(&meter);
}

rapl_t *rapl_open(const sysfs_t *sysfs, GError **error)
{
    int cause = 0;
    return meter_open(sysfs, &cause, error);
}

bool rapl_is_forbidden(const sysfs_t *sysfs)
{
    int cause = 0;
    rapl_free(meter_open(sysfs, &cause, NULL));
    return cause == EACCES;
}

void rapl_free(rapl_t *meter)
{
    if (meter)
        arena_free(meter->arena);
}

void rapl_start(rapl_t *meter)
{
    if (!meter)
        return;
    EACH (zone_t, zone, meter->zones)
        zone->used_uj = zone_read(meter, zone, &zone->last_uj) == 0 ? 0.0 : NAN;
    meter->start_s = sysfs_now_s(&meter->sysfs);
}

static bool zone_advance(const rapl_t *meter, zone_t *zone)
{
    guint64 now_uj = 0;
    if (isnan(zone->used_uj) || zone_read(meter, zone, &now_uj) != 0)
        return false;
    if (now_uj >= zone->last_uj)
        zone->used_uj += (double)(now_uj - zone->last_uj);
    else if (zone->range_uj >= zone->last_uj)
        zone->used_uj += (double)(zone->range_uj - zone->last_uj + now_uj);
    else
        zone->used_uj = NAN;
    zone->last_uj = now_uj;
    return true;
}

void rapl_tick(void *meter)
{
    const rapl_t *const self = meter;
    for (guint i = 0; self && i < self->zones->len; i++)
        zone_advance(self, &g_array_index(self->zones, zone_t, i));
}

rapl_energy_t rapl_stop(rapl_t *meter)
{
    if (!meter)
        return (rapl_energy_t){NAN, NAN, NAN};
    const double elapsed_s = sysfs_now_s(&meter->sysfs) - meter->start_s;
    double package_uj = 0.0;
    double dram_uj = 0.0;
    EACH (zone_t, zone, meter->zones)
        *(zone->is_dram ? &dram_uj : &package_uj) +=
            zone_advance(meter, zone) ? zone->used_uj : NAN;
    /* Some virtual machines show counters that never move. That is not a use of no energy. */
    return (rapl_energy_t){.package_j = package_uj > 0.0 ? package_uj / 1e6 : NAN,
                           .dram_j = dram_uj > 0.0 ? dram_uj / 1e6 : NAN,
                           .elapsed_s = elapsed_s};
}

source_t rapl_source(const rapl_t *meter)
{
    return meter ? meter->source : 0;
}

char *rapl_zone_names(const rapl_t *meter)
{
    GString *const names = g_string_new(NULL);
    EACH (const zone_t, zone, meter ? meter->zones : NULL)
        list_append(names, ", ", "%s", zone->name);
    return g_string_free(names, false);
}

void rapl_doctor(const doctor_t *doctor)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(rapl_t) meter = rapl_open(&(sysfs_t){.root = doctor->sysfs}, &error);
    if (!meter) {
        doctor_say(doctor, "rapl", false, "energy is not measured: %s", error->message);
        return;
    }
    g_autofree char *names = rapl_zone_names(meter);
    sysfs_sleep(&meter->sysfs, 0.02);
    if (meter->source != SOURCE_HARDWARE)
        doctor_say(doctor, "rapl", true, "energy of %s (simulated: not a real doctor->sysfs)",
                   names);
    else if (isnan(rapl_stop(meter).package_j))
        doctor_say(doctor, "rapl", false,
                   "the counters of %s do not advance, as in some virtual machines; measure "
                   "energy on the host",
                   names);
    else
        doctor_say(doctor, "rapl", true, "energy of %s", names);
}
