/* symbols.h: which function and source line an address of an ELF file belongs to, through libdw. */
#pragma once

#include "common/containers.h"

/* All false for a file that is no ELF program. */
typedef struct {
    bool is_static; /* it names no dynamic loader */
    bool has_build_id;
    bool is_for_gprof;
    bool is_go;
} executable_traits_t;

executable_traits_t executable_traits(const char *path);
executable_traits_t executable_traits_of(int file);

typedef struct symbols symbols_t;

/*
 * From an open file, which stays the caller's. For -1, or what is no ELF file, it knows nothing.
 * Separate debug files are found by build ID and by .gnu_debuglink, never over a network.
 */
symbols_t *symbols_open(arena_t *arena, const char *path, int file);

typedef struct {
    const char *name; /* mangled; NULL where only the unwind table shows that a function starts */
    guint64 start;
    guint64 end;
} symbol_t;

/* Addresses are as objdump shows them. NULL if no function is known there. */
const symbol_t *symbols_find(const symbols_t *symbols, guint64 address);

typedef struct {
    const char *inlined; /* the function's mangled name; NULL for the one that holds the code */
    const char *file;    /* absolute if the compiler recorded its folder; NULL if unknown */
    unsigned line;
} source_frame_t;

/*
 * An array of source_frame_t: the inlined functions at an address, innermost first, and last the
 * function that holds them. Never empty. The caller owns the array, and `symbols` its strings.
 */
GArray *symbols_frames(symbols_t *symbols, guint64 address);
