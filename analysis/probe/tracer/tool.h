/*
 * tool.h: between the code that instrument.c generates and tool.c, which reads what that notes.
 *
 * The generated code notes each block and its addresses in a buffer, with no calls. After a chunk
 * of a few thousand instructions the buffer is thrown away, or run through the caches and the
 * predictor to warm them, or also written out as a window.
 */
#pragma once

#include <pub_tool_basics.h>

#include <pub_tool_libcbase.h>
#include <pub_tool_machine.h>
#include <pub_tool_options.h>
#include <pub_tool_tooliface.h>

#include "analysis/probe/tracer/trace.h"

enum { ACCESSES_AN_INSTRUCTION = 8 };

typedef struct {
    UChar instruction;
    UChar bytes;
    Bool is_store;
} access_t;

/* Straight code that ends in at most one jump. */
typedef struct {
    UInt instructions;
    UInt accesses;
    traced_site_t *sites;
    access_t *access;
    jump_t jump;
    Bool is_indirect;
    UInt first_site; /* its number in the file of `written_by` */
    Int written_by;
    UInt chunks;  /* that began here */
    UInt windows; /* that it was in, with warm caches */
    UInt latest_window;
} block_t;

/* The options: without either, instructions are only counted. */
extern const HChar *sizes_text;
extern Bool wants_accesses;

/* What the generated code updates. A `rep` takes a step for each element, and counts once. */
extern ULong *cursor;
extern ULong steps, repeats;

/* It calls this before a block, once `steps` has reached `chunk_end`. */
extern ULong chunk_end;
void begin_chunk(block_t *block);

IRSB *instrument(VgCallbackClosure *closure, IRSB *in, const VexGuestLayout *layout,
                 const VexGuestExtents *extents, const VexArchInfo *host, IRType guest_word,
                 IRType host_word);
