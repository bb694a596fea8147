/*
 * callgrind.h: the profile that callgrind writes, and cachegrind's subset of it.
 *
 * A cost is an array with one number an event, in the file's order; callgrind_cost picks one by
 * name. The parts and threads in one file are added up.
 */
#pragma once

#include "common/common.h"

enum {
    CALLGRIND_EVENT_LIMIT = 32,
    CALLGRIND_FUNCTION_LIMIT = 250000, /* and as many objects and names */
    CALLGRIND_CALL_LIMIT = 1000000,    /* distinct caller and callee pairs */
    CALLGRIND_SITE_LIMIT = 4000000,
};

/* One name in one object: copies of a static function are added up. */
typedef struct {
    const char *name;
    const char *object; /* the executable's or library's path; "???" if unknown */
    const char *file;   /* of its source; "???" if unknown */
    double calls;       /* to it, from all callers */
    double *self;
    double *inclusive; /* with its callees; an upper bound where functions call each other */
} callgrind_function_t;

/* All calls from one function to another. */
typedef struct {
    const callgrind_function_t *caller;
    const callgrind_function_t *callee;
    double calls; /* 0 for a call that began before counting did */
    double *inclusive;
} callgrind_call_t;

/* One machine instruction. A call's site also bears the cost of the PLT stub that it runs. */
typedef struct {
    const callgrind_function_t *function;
    guint64 address;      /* within function->object, as objdump shows it */
    double executions;    /* Ir */
    double data_accesses; /* Dr + Dw; 0 without those events */
    double calls;         /* made from here, tail calls included */
    double l1_misses;     /* these three are 0 too without their events */
    double ll_misses;
    double mispredictions;
} callgrind_site_t;

typedef struct {
    const char *events[CALLGRIND_EVENT_LIMIT];
    size_t event_count;
    double totals[CALLGRIND_EVENT_LIMIT]; /* the sum of all self costs */
    GPtrArray *functions;                 /* of callgrind_function_t, most of event 0 first */
    GPtrArray *calls;                     /* of callgrind_call_t, in order of appearance */
    GArray *sites; /* of callgrind_site_t, by object and address; needs --dump-instr=yes */
} callgrind_t;

/* Cuts `text` up. A file that was cut short is refused. The arena owns the result. */
callgrind_t *callgrind_parse(arena_t *arena, char *text, GError **error);

/* callgrind_cost(callgrind, callgrind->totals, "Ir"). NAN if the file lacks the event. */
double callgrind_cost(const callgrind_t *callgrind, const double *cost, const char *event);

/* Puts `functions` back in order, after their costs were changed. */
void callgrind_sort_functions(callgrind_t *callgrind);

bool callgrind_has_symbol(const callgrind_function_t *function);

/* Its name, or "OBJECT+ADDRESS" if it has no symbol. The caller owns it. */
char *callgrind_name(const callgrind_function_t *function);

/* The costliest function of this name, or NULL. */
const callgrind_function_t *callgrind_find(const callgrind_t *callgrind, const char *name);

/*
 * The profiles of a command's processes, as one that callgrind's viewers open.
 *
 * `texts` holds callgrind's files, written with --compress-pos=no; they are cut up. The result has
 * one part, under the header of the process that did most. Files that were never finished are left
 * out; NULL if all were. The caller owns it.
 */
char *callgrind_join(const GPtrArray *texts);
