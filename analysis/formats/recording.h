/*
 * recording.h: what the sampler recorded, with all that is needed to show it, as it is in raw/.
 *
 *     {run:       {the members of sampled_run_t},
 *      functions: [{name, symbol, object, kind}],
 *      files:     [{path, is_own, is_newer}],
 *      places:    [[function, holder, address, file or -1, line]],
 *      stacks:    [[samples, seconds, place, place...]],             innermost first
 *      listings:  [{holder, format, code: [[address, text, line]], source: [[file, line, text]]}]}
 *
 * Functions, files and places are referred to by their index. Any member may be absent.
 */
#pragma once

#include "analysis/core/json.h"
#include "analysis/formats/objdump.h"

#define RECORDING_SUFFIX ".samples.json"

/* The same form, with no stacks, names the instructions that callgrind saw. */
#define PLACES_SUFFIX ".places.json"

/* The rows for CPU time in which no sample could be taken, and for code that is in no file. */
#define NOT_SAMPLED "(not sampled)"
#define GENERATED_CODE "(generated code)"

/* Follows the path of an object that was no longer at that path when the command ended. */
#define REPLACED_MARK " (replaced)"

enum {
    RECORDING_DEPTH_LIMIT = 512,
    RECORDING_LISTING_LIMIT = 16,
    RECORDING_CODE_LIMIT = 20000, /* instructions, or lines of source, in one listing */
};

typedef enum {
    FUNCTION_NAMED,
    FUNCTION_UNNAMED, /* in a file without its symbol: "gzip+0x4a30" */
    FUNCTION_INLINED, /* first seen inside another */
    FUNCTION_NONE,    /* a row that is no function: "(not sampled)" */
    FUNCTION_KINDS,
} function_kind_t;
extern const char *const function_kind_names[FUNCTION_KINDS];

typedef struct {
    const char *name;   /* for people: demangled, without parameters */
    const char *symbol; /* with `object`, what tells it from all others */
    const char *object;
    function_kind_t kind;
} function_t;

typedef struct {
    const char *path;
    bool is_own;   /* it could be read, and is no system header */
    bool is_newer; /* than the program, so its lines may have moved */
} source_file_t;

/* One instruction, as part of one function. Inlined code has a place for each that it is in. */
typedef struct {
    const function_t *function;
    const function_t *holder; /* whose machine code it is: `function`, unless inlined */
    guint64 address;
    const source_file_t *file; /* NULL without debug information */
    unsigned line;
} place_t;

typedef struct {
    double samples;
    double seconds;
    GPtrArray *places; /* of place_t, innermost first; never empty */
} sampled_stack_t;

typedef struct {
    guint64 address;
    const char *text;
    unsigned line; /* 0 if unknown */
    opcode_t opcode;
} listed_instruction_t;

typedef struct {
    const source_file_t *file;
    unsigned line;
    const char *text;
} listed_line_t;

/* A hot function's machine code, by address, and the source around its hot lines. */
typedef struct {
    const function_t *holder;
    GArray *code;   /* of listed_instruction_t; empty without objdump */
    GArray *source; /* of listed_line_t; empty without the source */
} listing_t;

/* Times are sums over all runs, of the whole command. NAN where unknown. */
typedef struct {
    double runs;
    double elapsed_s;
    double user_s;
    double system_s;
    double queued_s;     /* ready to run, but without a CPU, in all threads */
    double region_s;     /* elapsed inside the marks; NAN without any, and then all is sampled */
    double serial_s;     /* sampled while no other thread or process was at work */
    double peak_bytes;   /* resident, of the largest process */
    double threads;      /* the most at once in one process */
    double workers;      /* the most threads and processes that one run's samples came from */
    bool is_first_alone; /* later runs did other work than the first, and were left out */
    const char *trouble; /* why a part was not sampled, or "" */
} sampled_run_t;

typedef struct {
    sampled_run_t run;
    GArray *functions; /* of function_t */
    GArray *files;     /* of source_file_t */
    GArray *places;    /* of place_t */
    GArray *stacks;    /* of sampled_stack_t */
    GArray *listings;  /* of listing_t, hottest first */
} recording_t;

/* The arena owns the result. */
const recording_t *recording_read(arena_t *arena, const json_t *json, GError **error);

/* Whether it is the C library or its loader. Nearly every stack has them, and no source. */
bool object_is_libc(const char *path);

/* The innermost place in the user's own source, or NULL. */
const place_t *stack_own_place(const sampled_stack_t *stack);

/* The index of the instruction that an address lies in; listing->code->len if there is none. */
guint listing_index(const listing_t *listing, guint64 address);

typedef struct {
    guint first; /* in the listing's code */
    guint count; /* 0: no loop of this function has any time */
    double seconds;
    unsigned packed;      /* instructions that compute on several values at once */
    unsigned scalar_fp;   /* floating-point arithmetic on one value */
    unsigned vector_bits; /* the widest of the packed; 0 if the CPU chooses, as with SVE */
    unsigned moved_bits;  /* the widest vector that is loaded or stored; 0 if none is */
    bool is_known;        /* whether the opcodes of this architecture are */
} listed_loop_t;

/* The loop with most time that is not in a loop within it, given each instruction's seconds. */
listed_loop_t listing_hottest_loop(const listing_t *listing, const double *seconds);
