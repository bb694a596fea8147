/* heap_present.h: massif's curve, its peak, and who holds the memory then. */
#pragma once

#include "analysis/formats/valgrind/memory.h"
#include "analysis/report/report.h"

/*
 * Adds the tables PREFIXheap and PREFIXheap_sites and the graph PREFIXheap. `subject` names the run
 * in the graph. `expected_bytes` is drawn beside the curve unless it is NAN. Gives the peak's
 * bytes.
 */
double heap_present(section_t *section, const char *prefix, const massif_t *profile,
                    const char *subject, double expected_bytes);
