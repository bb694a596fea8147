/* Reads the stack of interrupted code, by the unwind tables that exceptions use. */
#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>
#include <unwind.h>

#include "analysis/probe/sampler/sampler.h"

#define FRAME(slot, address) ((uint64_t)(slot) << SAMPLER_ADDRESS_BITS | (address))

/* Before glibc 2.35 this file only has to compile. */
#ifdef DLFO_STRUCT_HAS_EH_DBASE
#define CAN_NAME_OBJECTS true
#else
#define CAN_NAME_OBJECTS false
#define _dl_find_object(address, found) ((void)(address), *(found) = (struct dl_find_object){0}, -1)
struct dl_find_object {
    void *dlfo_map_start;
    struct link_map *dlfo_link_map;
};
#endif

typedef struct {
    uintptr_t interrupted;
    size_t depth; /* 0 until the walk has left the handler */
    uint64_t *inner;
    uint64_t outer[SAMPLER_OUTER_FRAMES]; /* a ring */
} walk_t;

static char program_path[SAMPLER_PATH_BYTES];
static const void *program_start;
static uint64_t started_ns;

static _Unwind_Reason_Code visit(struct _Unwind_Context *context, void *data)
{
    walk_t *const walk = data;
    int is_exact = 0;
    const uintptr_t address = _Unwind_GetIPInfo(context, &is_exact);
    if (!address || (walk->depth == 0 && address != walk->interrupted))
        return _URC_NO_REASON;
    /* A return address may already belong to the next line, or the next function. */
    const uintptr_t inside = is_exact || walk->depth == 0 ? address : address - 1;
    if (walk->depth < SAMPLER_INNER_FRAMES)
        walk->inner[walk->depth] = inside;
    else
        walk->outer[(walk->depth - SAMPLER_INNER_FRAMES) % SAMPLER_OUTER_FRAMES] = inside;
    return ++walk->depth < SAMPLER_WALK_LIMIT ? _URC_NO_REASON : _URC_END_OF_STACK;
}

/* Fills `frames` with addresses, and 0 for the gap. */
static size_t walk_stack(walk_t *walk)
{
    _Unwind_Backtrace(visit, walk);
    if (walk->depth <= SAMPLER_INNER_FRAMES)
        return walk->depth;
    size_t count = SAMPLER_INNER_FRAMES;
    const size_t beyond = walk->depth - SAMPLER_INNER_FRAMES;
    const size_t first = beyond > SAMPLER_OUTER_FRAMES ? beyond - SAMPLER_OUTER_FRAMES : 0;
    if (first > 0)
        walk->inner[count++] = 0;
    for (size_t i = first; i < beyond && walk->depth < SAMPLER_WALK_LIMIT; i++)
        walk->inner[count++] = walk->outer[i % SAMPLER_OUTER_FRAMES];
    return count;
}

/* dlopen keeps a relative name as it was given. */
static void write_path(char path[SAMPLER_PATH_BYTES], const char *name)
{
    size_t length = 0;
    if (*name != '/' && strchr(name, '/') &&
        KERNEL(SYS_getcwd, (long)path, SAMPLER_PATH_BYTES - 1) > 0) {
        length = strlen(path);
        path[length++] = '/';
    }
    memcpy(path + length, name, strnlen(name, SAMPLER_PATH_BYTES - 1 - length));
}

/* For a program with gaps between its segments, glibc gives the start of the one segment. */
static const void *object_start(const struct dl_find_object *found)
{
    return *found->dlfo_link_map->l_name ? found->dlfo_map_start : program_start;
}

/* Two files that were at one path in turn have different heads, and so a slot each. */
static size_t object_slot(sampler_log_t *log, const char *name, const void *start)
{
    const uint64_t head = sampler_hash(start, SAMPLER_HEAD_BYTES);
    uint64_t key = head;
    for (const char *at = name; *at; at++)
        key = sampler_hash((const uint64_t[]){key, (unsigned char)*at}, 2 * sizeof key);
    for (size_t step = 0; step < SAMPLER_OBJECT_LIMIT; step++) {
        const size_t slot = (key + step) % SAMPLER_OBJECT_LIMIT;
        uint64_t held = 0;
        if (atomic_compare_exchange_strong(&log->objects[slot].key, &held, key)) {
            log->objects[slot].head = head;
            log->objects[slot].loaded_ns = started_ns;
            write_path(log->objects[slot].path, name);
        }
        if (held == 0 || held == key)
            return slot;
    }
    return SAMPLER_SLOT_UNKNOWN;
}

/* Now, because by the end a library may be gone, and another in its place. */
static void name_objects(sampler_log_t *log, uint64_t *frames, size_t count)
{
    const struct link_map *last = NULL;
    size_t slot = SAMPLER_SLOT_UNKNOWN;
    for (size_t i = 0; i < count; i++) {
        struct dl_find_object found;
        if (!frames[i] || _dl_find_object((void *)frames[i], &found) != 0) {
            frames[i] = FRAME(frames[i] || i == 0 ? SAMPLER_SLOT_UNKNOWN : SAMPLER_SLOT_GAP, 0);
            continue;
        }
        if (!last || found.dlfo_link_map != last) {
            last = found.dlfo_link_map;
            slot =
                object_slot(log, *last->l_name ? last->l_name : program_path, object_start(&found));
        }
        frames[i] = FRAME(slot, frames[i] - last->l_addr);
    }
}

bool is_in_libc(uintptr_t address)
{
    struct dl_find_object found;
    return _dl_find_object((void *)address, &found) == 0 &&
           strstr(found.dlfo_link_map->l_name, "/libc.so");
}

/*
 * Before gcc 12, libgcc finds an address's object by dl_iterate_phdr, whose lock the interrupted
 * code may be taking. The linker sends it here instead. The address is the first member of `data`.
 */
// NOLINTBEGIN(bugprone-reserved-identifier)
__typeof__(dl_iterate_phdr) __wrap_dl_iterate_phdr;
int __wrap_dl_iterate_phdr(int (*visit_object)(struct dl_phdr_info *, size_t, void *), void *data)
{
    struct dl_find_object found;
    if (_dl_find_object(*(void **)data, &found) != 0 ||
        memcmp(object_start(&found), ELFMAG, SELFMAG) != 0)
        return 0;
    const ElfW(Ehdr) *const header = object_start(&found);
    struct dl_phdr_info object = {.dlpi_addr = found.dlfo_link_map->l_addr,
                                  .dlpi_phdr =
                                      (const void *)((const char *)header + header->e_phoff),
                                  .dlpi_phnum = header->e_phnum};
    /* Without the later members, libgcc does not use its cache, which that lock guards. */
    return visit_object(&object, offsetof(struct dl_phdr_info, dlpi_adds), data);
}
// NOLINTEND(bugprone-reserved-identifier)

bool stack_prepare(void)
{
    if (readlink("/proc/self/exe", program_path, sizeof program_path - 1) < 0)
        strcpy(program_path, "program"); // NOLINT(clang-analyzer-security.insecureAPI.strcpy)
    Dl_info program = {0};
    dladdr((const void *)getauxval(AT_ENTRY), &program);
    program_start = program.dli_fbase;
    started_ns = clock_ns(CLOCK_REALTIME);
    /* The unwinder sets itself up on first use, which must not be in a handler. */
    if (!CAN_NAME_OBJECTS || !program_start)
        return false;
    _Unwind_Backtrace(visit, &(walk_t){0});
    return true;
}

size_t stack_read(sampler_log_t *log, uintptr_t interrupted, uintptr_t callee, uint64_t *frames)
{
    const size_t first = callee != 0;
    frames[0] = callee;
    walk_t walk = {.interrupted = interrupted, .inner = frames + first};
    size_t count = 0;
    if (!log->options.skips_callers) {
        log->totals.walking++;
        count = walk_stack(&walk);
        log->totals.walking--;
    }
    if (count == 0)
        walk.inner[count++] = interrupted;
    name_objects(log, frames, first + count);
    return first + count;
}
