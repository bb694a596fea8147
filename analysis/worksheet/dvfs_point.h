/* dvfs_point.h: what is known at one clock speed. */
#pragma once

#include <stdbool.h>

/* NAN is unknown; so is 0, which lets an initialiser leave out what it does not have. */
typedef struct {
    double mhz; /* asked for */
    double achieved_mhz;
    double time_s;
    double energy_j; /* of the package; either of these two follows from the other and the time */
    double power_w;
    double dram_j;
    double idle_w;
    double time_low_s; /* the spread of the repeats */
    double time_high_s;
    bool was_overridden; /* the limits did not read back as they were set */
} dvfs_point_t;
