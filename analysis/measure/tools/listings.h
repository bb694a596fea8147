/* listings.h: copies the machine code and the source of a profile's hot functions. */
#pragma once

#include "analysis/measure/tools/places.h"
#include "analysis/metrics/profile.h"

/*
 * The `listings` of formats/recording.h: of the functions named in `wanted`, or if that is NULL of
 * the hottest few. `profile` must have been made from `places`. The caller owns the result.
 */
json_t *listings_collect(collector_t *collector, places_t *places, const profile_t *profile,
                         const char *const *wanted, GError **error);
