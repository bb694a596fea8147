/* gprof.h: gprof's text output: the flat profile, the call graph, or both. */
#pragma once

#include "common/common.h"

#define GPROF_FILE_LIMIT (64 * MIB)

typedef struct {
    const char *name;
    double self_pct; /* NAN when no time was sampled at all */
    double self_s;
    double calls; /* NAN when the function was not compiled with -pg */
} gprof_function_t;

/* One entry of the call graph: a function, or a recursion cycle as a whole. */
typedef struct {
    const char *name;
    double total_pct; /* its own time and its children's */
    double self_s;
    double children_s;
    double calls; /* from others; NAN if not counted */
    double recursive_calls;
} gprof_node_t;

typedef struct {
    const char *caller;
    const char *callee;
    double calls;
    double time_s; /* in the callee and below it, for this caller; NAN inside a cycle */
} gprof_arc_t;

typedef struct {
    GArray *functions; /* of gprof_function_t, hottest first; static functions can share a name */
    GArray *nodes;     /* of gprof_node_t; empty without a call graph */
    GArray *arcs;      /* of gprof_arc_t */
    double sample_s;   /* the sampling period; NAN if the text does not state it */
    double total_s;
} gprof_t;

/* Cuts `text` up. A profile with no rows is not an error. The arena owns the result. */
gprof_t *gprof_parse(arena_t *arena, char *text, GError **error);

/*
 * Flat profiles added up, one row a name; one alone keeps its shares. The arena owns it,
 * but it borrows their names.
 */
gprof_t *gprof_sum(arena_t *arena, const gprof_t *const *profiles, size_t count);

/* The same for one profile, in place; its call graph stays. */
void gprof_merge_names(gprof_t *gprof);

/* The first row of that name, or NULL. */
const gprof_function_t *gprof_find(const gprof_t *gprof, const char *name);

/* How many samples `seconds` of this profile stand for; NAN if the period is not stated. */
double gprof_samples(const gprof_t *gprof, double seconds);

/*
 * Whether a row gives real work to the C runtime's start-up code. gprof drops symbols such as
 * `grind.isra.0`, and charges their time and calls to the function before them.
 */
bool gprof_is_misfiled(const gprof_function_t *row);
