/* source.h: where a number came from. A value that mixes sources is their bitwise or. */
#pragma once

enum {
    SOURCE_HARDWARE = 1U << 0,
    SOURCE_TIMED = 1U << 1,
    SOURCE_SAMPLED = 1U << 2,
    SOURCE_COUNTED = 1U << 3,
    SOURCE_SIMULATED = 1U << 4,
    SOURCE_ESTIMATED = 1U << 5,
    SOURCE_MODELLED = 1U << 6,
    SOURCE_IMPORTED = 1U << 7,
    SOURCE_OBSERVED = 1U << 8,
};
typedef unsigned source_t;

enum {
    SOURCE_KINDS = 9
};

/* "timed+counted". The string lives as long as the program. */
const char *source_name(source_t source);

/* What one source means, as a phrase. */
const char *source_meaning(source_t one);
