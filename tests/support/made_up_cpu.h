/* made_up_cpu.h: a CPU with round numbers, so that the cycle model's answers can be worked by hand.
 */
#pragma once

#include "analysis/cycles/model.h"

/*
 * Four instructions a cycle, one taken branch, a window of 100. Everything takes one cycle, four at
 * a time, except: multiply 3, one at a time; divide 12, one each 6; load 4, two at a time.
 */
static inline cpu_t made_up_cpu(void)
{
    cpu_t cpu = {.clock_hz = 1e9,
                 .width = 4,
                 .fetch_width = 8,
                 .taken_gap = 1,
                 .call_gap = 2,
                 .indirect_gap = 2,
                 .misprediction = 15,
                 .float_gap = 0.25,
                 .forward = {5, 5, 8, 20},
                 .loads_pass_stores = 1,
                 .store_line_gap = 1,
                 .window = {100, 100, 100, 100, 100},
                 .scheduler = {100, 100},
                 .cache_bytes = {32768, 262144, 4194304},
                 .cache_ways = {8, 8, 16},
                 .miss_latency = {4, 14, 48, 320},
                 .misses_at_once = {0, 0, 8, 10},
                 .read_gap = {0, 2, 4, 16},
                 .stride_gap = {0, 2, 4, 24},
                 .tlb_latency = {7, 100},
                 .walk_gap = 50};
    for (size_t kind = KIND_ALU; kind < KINDS; kind++) {
        cpu.latency[kind] = 1;
        cpu.gap[kind] = 0.25;
    }
    cpu.latency[KIND_MULTIPLY] = 3;
    cpu.gap[KIND_MULTIPLY] = 1;
    cpu.latency[KIND_FLOAT_DIVIDE_64] = 12;
    cpu.gap[KIND_FLOAT_DIVIDE_64] = 6;
    cpu.latency[KIND_LOAD] = 4;
    cpu.gap[KIND_LOAD] = 0.5;
    return cpu;
}
