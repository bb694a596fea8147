/*
 * model.h: the cycle model, from the tracer's files to the findings that raw/ keeps.
 *
 *     trace_read -> trace_decode -> loops_find -> core_replay, a limit at a time -> model_findings
 */
#pragma once

#include "analysis/core/json.h"
#include "analysis/formats/recording.h"
#include "analysis/probe/calibrate/cpu.h"

/* ---- decode.c ---- */

enum {
    FIRST_VECTOR_REGISTER = 32,
    FLAGS_REGISTER = 64,
    REGISTERS,
};

typedef struct {
    uint8_t count;
    uint8_t id[7];
} registers_t;

typedef struct {
    kind_t kind;
    jump_t jump;
    registers_t sources;
    registers_t pointers; /* what its address is made of */
    registers_t results;
    bool moves_pointer; /* aarch64 adds to the first of `pointers` as well */
    bool is_indirect;
    bool is_vector; /* it runs on the vector side, as scalar floating point does too */
    bool is_packed; /* it works on several values at once */
    bool crosses;   /* besides its own work, it carries a value from one side to the other */
    bool fuses;     /* with a conditional jump that follows it */
    bool repeats;
    bool prefetches;
    bool gathers;
    bool calls_kernel;
    bool is_unknown; /* the model has no costs for it: x87, SVE */

    /* Unoptimised code keeps every variable in its frame, and never needs the upper registers. */
    bool uses_frame;
    bool uses_upper_register;
} operation_t;

/* `text` is one instruction as objdump prints it. */
operation_t decode_operation(arch_t arch, const char *text);

/* ---- trace.c ---- */

/* One instruction of the program; or only an address, in a stack. */
typedef struct site site_t;
struct site {
    uint64_t code; /* as in trace.h, with the object's number in this trace */
    const char *object;
    bool is_library; /* it is in one of the system's, or in no file at all */
    guint index;     /* among the trace's */
    uint8_t length;  /* 0 if it is in no window */
    uint8_t bytes[23];
    const char *text;
    operation_t operation;

    /* For loops.c. */
    site_t *group[2];    /* towards the root of its short loop, and of its long one; or NULL */
    site_t *function;    /* stands for the function that it is in */
    site_t *instruction; /* that its address lies in; itself if none is known */
    guint path_index;
    bool jumps_back; /* on a condition, as at the end of a loop */
    double line;     /* of such a jump, or 0 */
};

typedef struct {
    double weight;
    GPtrArray *frames; /* of site_t, outermost first */
    GArray *steps;     /* of traced_step_t, whose `site` is an index of the trace's; or NULL */
} snapshot_t;

typedef struct {
    GPtrArray *objects; /* paths; the first is "", for code that is in none */
    GPtrArray *sites;
    GPtrArray *samples; /* of snapshot_t */
    GPtrArray *windows; /* of snapshot_t */
    GArray *accesses;   /* of traced_access_t */
    double instructions;
    double threads; /* the most in one process */
    double regions;
    bool is_cut_short;   /* a process did not come to its end */
    GHashTable *by_code; /* the sites */
    arena_t *arena;
} trace_t;

trace_t *trace_new(void);
void trace_free(trace_t *trace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(trace_t, trace_free)

/* Adds the file of one process. It may end anywhere; anything else that is wrong is an error. */
bool trace_read(trace_t *trace, const void *bytes, size_t size, GError **error);

/* The site at an address of objdump's, which is added if it is new. */
site_t *trace_site(trace_t *trace, const char *object, uint64_t address);
uint64_t site_address(const site_t *site);

/* The bytes of all sites, end to end; and their meaning, from objdump's output for those. */
GByteArray *trace_code(const trace_t *trace);
bool trace_decode(trace_t *trace, arch_t arch, char *disassembly, GError **error);

typedef struct {
    uint64_t address;
    uint8_t bytes; /* 0: there is none */
    lookup_t lookup;
} memory_use_t;

typedef struct {
    site_t *site;
    memory_use_t load;
    memory_use_t store;
    bool is_counted; /* false for the further lanes of a gather, and turns of a `rep` */
    bool is_taken;
    bool is_mispredicted;
} event_t;

/* A window as the core runs it: an array of event_t, which the caller owns. */
GArray *window_events(const trace_t *trace, const snapshot_t *window);

/* ---- core.c ---- */

/* What a replay leaves out. */
enum {
    WITHOUT_MEMORY = 1U << 0, /* every access hits L1 and the TLB */
    WITHOUT_TLB = 1U << 1,
    WITHOUT_BRANCHES = 1U << 2,
    WITHOUT_CHAINS = 1U << 3,       /* every result is ready at once */
    WITHOUT_THROUGHPUT = 1U << 4,   /* there is no end to the width or to the units */
    WITHOUT_HALF_OF_DRAM = 1U << 5, /* as it would be at half the clock */
};

typedef struct {
    double done;
    double retired;
    int producer;           /* the event that it had to wait for last, or -1 */
    bool is_through_memory; /* that was a store */
} timeline_t;

typedef struct core core_t;
core_t *core_new(const cpu_t *cpu); /* for g_free */

/* Runs the events on an empty core, and fills in a timeline_t for each. */
void core_replay(core_t *core, const event_t *events, size_t count, unsigned without,
                 timeline_t *timeline);

/* False if a number of calibration.json is missing, or is none that a CPU could have. */
bool cpu_from_json(cpu_t *cpu, const json_t *json, GError **error);

/* ---- loops.c ---- */

/* How the model learns about the program's code. */
typedef struct {
    uint64_t (*function_start)(void *context, const char *object, uint64_t address);
    /* A new object with "function", "file" and "line". */
    json_t *(*describe)(void *context, const char *object, uint64_t address);
    void *context;
} locator_t;

/* Groups the sites into loops, by how they recur in the windows. */
void loops_find(trace_t *trace, const locator_t *locator);

/* What stands for a site's loop; NULL if it is in none. */
site_t *loop_of(site_t *site);

typedef struct {
    site_t *key;   /* equal for all that one row of the findings has */
    site_t *frame; /* where the row's own code was at the time */
} owner_t;

/* The loop or function that a stack's time belongs to. `frames` is not empty, outermost first. */
owner_t loops_owner(trace_t *trace, const locator_t *locator, const GPtrArray *frames);

/* ---- findings.c ---- */

/*
 * The findings of a decoded trace, as docs/why.md lists them. `samples` may be NULL; its seconds
 * times `scale` are those of one traced run. The caller owns the result.
 */
json_t *model_findings(trace_t *trace, const cpu_t *cpu, const locator_t *locator,
                       const recording_t *samples, double scale);
