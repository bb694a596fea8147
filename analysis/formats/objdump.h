/* objdump.h: the output of `objdump -d`, for one object or several, with or without the bytes. */
#pragma once

#include "analysis/formats/opcodes.h"
#include "common/containers.h"
#include "common/error.h"

#define OBJDUMP_FORMAT_MARK ":     file format "

enum { OBJDUMP_INSTRUCTION_LIMIT = 4000000 };

typedef struct {
    const char *object; /* the path on the "file format" line */
    const char *symbol; /* the label above it, without its offset; NULL if there is none */
    guint64 address;
    const char *text; /* "mov    %rsp,%rbp" */
    opcode_t opcode;
} instruction_t;

typedef struct {
    GArray *instructions; /* of instruction_t, by object and address */
    const char *format;   /* of the last object: "elf64-x86-64" */
} disassembly_t;

/* Cuts `text` up. Lines that hold no instruction are passed over. The arena owns the result. */
disassembly_t *objdump_parse(arena_t *arena, char *text, GError **error);

/* NULL if no instruction starts there. */
const instruction_t *disassembly_find(const disassembly_t *disassembly, const char *object,
                                      guint64 address);

/* Whether this line of objdump's output starts with an instruction's address. */
bool objdump_line_address(const char *line, guint64 *address);

/* Where the name starts in a label such as "0000000000001000 <main+0x4>:"; NULL for other lines. */
const char *objdump_line_symbol(const char *line);
