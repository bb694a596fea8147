/* memory.h: massif's heap profile, and the XML that memcheck writes with --xml=yes. */
#pragma once

#include "common/common.h"

enum {
    MASSIF_SNAPSHOT_LIMIT = 100000, /* massif itself keeps at most 1,000 */
    MASSIF_SITE_LIMIT = 100000,
};

typedef struct {
    double time;        /* in massif_t's time_unit */
    double heap_bytes;  /* asked for by the program */
    double extra_bytes; /* the allocator's headers and padding */
} massif_snapshot_t;

/* A direct caller of malloc. */
typedef struct {
    const char *function; /* "" for the sum of those under massif's threshold */
    const char *place;    /* "tensor.c:21", "in /usr/lib/libc.so.6" or "" */
    double bytes;
} massif_site_t;

typedef struct {
    const char *time_unit; /* "i" for instructions, "ms" or "B" */
    GArray *snapshots;     /* of massif_snapshot_t; never empty */
    size_t peak;           /* the index of the largest */
    bool is_peak_exact;    /* massif sees a peak only when memory is freed after it */
    GArray *peak_sites;    /* of massif_site_t, largest first; empty if the peak has no tree */
} massif_t;

/* Cuts `text` up. The arena owns the result. Errors give the line. */
massif_t *massif_parse(arena_t *arena, char *text, GError **error);

enum {
    MEMCHECK_DEPTH_LIMIT = 32,
    MEMCHECK_ERROR_LIMIT = 100000,
};

/* The innermost frame of a stack that is the program's own, else the innermost outside valgrind. */
typedef struct {
    const char *function; /* each is "" when unknown */
    const char *file;
    const char *object;
    double line; /* NAN when unknown */
} memcheck_place_t;

typedef struct {
    const char *kind;    /* "InvalidWrite", "Leak_DefinitelyLost" */
    const char *message; /* "Invalid write of size 4" */
    memcheck_place_t place;
    const char *detail; /* what memcheck knows of the address or the value; may be "" */
    memcheck_place_t detail_place;
    double count;        /* times that it happened; NAN if the log ends before saying */
    double leaked_bytes; /* NAN unless it is a leak */
} memcheck_error_t;

typedef struct {
    GArray *errors;     /* of memcheck_error_t, one for each distinct kind and stack */
    bool is_complete;   /* false if valgrind was killed before it closed the log */
    const char *signal; /* "SIGSEGV" if one ended the program, else "" */
    memcheck_place_t signal_place;
} memcheck_t;

/* The arena owns the result. */
memcheck_t *memcheck_parse(arena_t *arena, const char *text, GError **error);
