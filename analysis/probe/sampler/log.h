/*
 * log.h: the file through which the preloaded sampler reports to plab.
 *
 * plab makes it, and every process of the command maps it shared. So what was written survives a
 * crash, _exit, exec and SIGKILL, and the program has no descriptor more than it would have had.
 */
#pragma once

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define SAMPLER_LOG_VARIABLE "PLAB_SAMPLER_LOG"

enum {
    SAMPLER_INTERVAL_NS = 1000000, /* of CPU time: what one sample stands for */
    SAMPLER_OBJECT_LIMIT = 1024,
    SAMPLER_HEAD_BYTES = 4096, /* of an object: its headers and its build ID */
    SAMPLER_PATH_BYTES = 1000,
    SAMPLER_WORD_LIMIT = 6 << 20,

    /* Of a deeper stack, both ends are kept. Past the walk's limit, the outer end is not found. */
    SAMPLER_INNER_FRAMES = 96,
    SAMPLER_OUTER_FRAMES = 31,
    SAMPLER_FRAME_LIMIT = 1 + SAMPLER_INNER_FRAMES + 1 + SAMPLER_OUTER_FRAMES,
    SAMPLER_WALK_LIMIT = 4096,

    /* A frame is its object's slot, shifted by this, plus its address as objdump shows it. */
    SAMPLER_ADDRESS_BITS = 48,
    SAMPLER_SLOT_UNKNOWN = SAMPLER_OBJECT_LIMIT, /* code in no file */
    SAMPLER_SLOT_GAP,                            /* stands for the frames that were left out */
};

/* Why a process was not sampled, or not to its end. */
enum {
    SAMPLER_SIGNAL_TAKEN = 1U << 0,
    SAMPLER_NO_TIMER = 1U << 1,
    SAMPLER_OLD_LIBC = 1U << 2,
    SAMPLER_LOG_FULL = 1U << 3,
    SAMPLER_THREAD_SANITIZER = 1U << 4,
    SAMPLER_INTERRUPTED = 1U << 5, /* a system call that could not be resumed */
};

typedef struct {
    _Atomic uint64_t key; /* of the name and the head; 0 while the slot is free */
    uint64_t head;        /* sampler_hash of its first bytes */
    uint64_t loaded_ns;   /* CLOCK_REALTIME when the first process that has it started */
    char path[SAMPLER_PATH_BYTES];
} sampler_object_t;

/* In `words`, followed by its frames, innermost first. */
typedef struct {
    uint64_t time_ns; /* CLOCK_MONOTONIC */
    uint32_t samples; /* more than one if they fell due during one system call */
    uint32_t thread;
    uint32_t sleeps; /* of that thread so far */
    uint16_t is_in_region;
    uint16_t depth;
} sampler_record_t;

typedef struct {
    _Atomic uint64_t used_words;
    _Atomic uint64_t own_ns;       /* spent taking samples */
    _Atomic int64_t rounding_ns;   /* the CPU time of the threads that ended, less their samples' */
    _Atomic uint64_t queued_ns;    /* for which threads were ready, but had no CPU */
    _Atomic uint64_t bursts;       /* of work, each ended by a sleep or by its thread's end */
    _Atomic uint64_t region_ns;    /* elapsed, in the process whose regions lasted longest */
    _Atomic uint64_t peak_kib;     /* resident, of the largest process that reached exit() */
    _Atomic uint64_t most_threads; /* at once, in one process */
    _Atomic uint32_t images;       /* programs that loaded the sampler */
    _Atomic uint32_t regions;
    _Atomic uint32_t walking; /* threads that are now walking their stack */
    _Atomic uint32_t troubles;
} sampler_totals_t;

/* What plab asks for, after a run that went wrong without it. */
typedef struct {
    uint32_t skips_callers;
    uint32_t uses_ticks; /* only the timers that the kernel looks at once a tick */
} sampler_options_t;

typedef struct {
    sampler_options_t options;
    sampler_totals_t totals;
    sampler_object_t objects[SAMPLER_OBJECT_LIMIT];
    uint64_t words[SAMPLER_WORD_LIMIT];
} sampler_log_t;

/* FNV-1a by words, with a shift so that the high bits count too. `size` is a multiple of 8. */
static inline uint64_t sampler_hash(const void *bytes, size_t size)
{
    uint64_t hash = 0xcbf29ce484222325U;
    for (size_t at = 0; at < size; at += sizeof hash) {
        uint64_t word;
        memcpy(&word, (const char *)bytes + at, sizeof word);
        hash = (hash ^ word ^ hash >> 32) * 0x100000001b3U;
    }
    return hash;
}
