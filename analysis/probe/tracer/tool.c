/*
 * A valgrind tool that counts instructions, and records windows of them for the cycle model. It
 * links valgrind's core, which is under the GPL, so it is a program of its own.
 */
#include "analysis/probe/tracer/tool.h"

#include <pub_tool_debuginfo.h>
#include <pub_tool_libcassert.h>
#include <pub_tool_libcfile.h>
#include <pub_tool_libcprint.h>
#include <pub_tool_libcproc.h>
#include <pub_tool_stacktrace.h>
#include <pub_tool_threadstate.h>
#include <pub_tool_vki.h>
#include <pub_tool_vkiscnums.h>

enum {
    /* In instructions. A chunk's length varies, so that it cannot fall in step with a loop. */
    SHORTEST_CHUNK = 4096,
    LONGEST_CHUNK = 2 * SHORTEST_CHUNK + 128,
    STRETCH = 300000, /* between two looks at whether the caches are warm */
    LONGEST_WARMING = 24000000,
    ALWAYS_SIMULATED = 20000000, /* at the start, so that a short program needs no warming */
    WINDOW_SPACING = 60000,

    WINDOWS_A_BURST = 3,
    EXTRA_BURSTS = 16,
    WINDOWS_OF_NEW_CODE = 400,
    MOST_OBJECTS = 1024,
    MOST_ACCESSES = 10000000,

    /* callgrind's requests, which analysis/probe/plab_region.h makes. */
    REGION_BEGINS = 0x43540004,
    REGION_ENDS = 0x43540005,
    ADVICE_HUGE_PAGES = 14,
};

static const HChar *folder = ".";
const HChar *sizes_text;
Bool wants_accesses;
static Bool wants_region;
static Long huge_pages; /* 0: never, 1: on advice, 2: always */
static cache_sizes_t sizes;

static ULong buffer[LONGEST_CHUNK * (ACCESSES_AN_INSTRUCTION + 1)];
ULong *cursor = buffer;
ULong steps, repeats, chunk_end;

static Bool is_inside;
static ULong executed; /* instructions inside the region */
static ULong reported;
static traced_total_t total = {.threads = 1};

/* ---- The file. It is opened for each write, since a program may close any descriptor. ---- */

static struct {
    HChar path[VKI_PATH_MAX + 32];
    Int process;
    UInt sites;
    UInt object_count;
    const DebugInfo *objects[MOST_OBJECTS];
    SizeT used;
    UChar bytes[4 << 20];
} file;

static void file_create(void)
{
    file.process = VG_(getpid)();
    file.sites = file.object_count = 0;
    file.used = 0;
    Int descriptor = -1;
    for (Int image = 0; descriptor < 0 && image < 1000; image++) { /* exec keeps the process ID */
        VG_(snprintf)(file.path, sizeof file.path, "%s/trace.%d.%d", folder, file.process, image);
        descriptor = VG_(fd_open)(file.path, VKI_O_CREAT | VKI_O_EXCL | VKI_O_WRONLY, 0600);
    }
    VG_(close)(descriptor);
}

static void file_flush(void)
{
    const Int descriptor = VG_(fd_open)(file.path, VKI_O_WRONLY | VKI_O_APPEND, 0);
    if (VG_(write)(descriptor, file.bytes, (Int)file.used) != (Int)file.used) {
        VG_(fmsg)("cannot write %s; check the free space in TMPDIR\n", file.path);
        VG_(exit)(1);
    }
    VG_(close)(descriptor);
    file.used = 0;
}

static void write_record(record_type_t type, const void *payload, SizeT bytes)
{
    const trace_header_t header = {type, (uint32_t)bytes};
    if (file.used + sizeof header + bytes > sizeof file.bytes)
        file_flush();
    VG_(memcpy)(file.bytes + file.used, &header, sizeof header);
    VG_(memcpy)(file.bytes + file.used + sizeof header, payload, bytes);
    file.used += sizeof header + bytes;
}

/* Code outside any object's text, such as a PLT stub, is in object 0. */
static uint64_t code_of(Addr address)
{
    const DebugInfo *const object = VG_(find_DebugInfo)(VG_(current_DiEpoch)(), address);
    UInt index = 0;
    while (index < file.object_count && file.objects[index] != object)
        index++;
    if (!object || index == MOST_OBJECTS)
        return address;
    if (index == file.object_count) {
        const HChar *const path = VG_(DebugInfo_get_filename)(object);
        file.objects[file.object_count++] = object;
        write_record(RECORD_OBJECT, path, VG_(strlen)(path));
    }
    return (uint64_t)(index + 1) << TRACE_OBJECT_SHIFT |
           (address - (Addr)VG_(DebugInfo_get_text_bias)(object));
}

static void read_stack(traced_stack_t *stack, ULong weight)
{
    Addr frames[TRACE_FRAMES];
    stack->weight = weight;
    stack->depth = VG_(get_StackTrace)(VG_(get_running_tid)(), frames, TRACE_FRAMES, NULL, NULL, 0);
    for (SizeT i = 0; i < stack->depth; i++)
        stack->frames[i] = code_of(frames[i]);
}

/* ---- What to do with a chunk ---- */

static struct {
    traced_stack_t stack;
    traced_step_t steps[LONGEST_CHUNK * ACCESSES_AN_INSTRUCTION];
} window;
static SizeT window_steps;

/* A burst warms the caches and the predictor, and then takes a few windows. */
static struct {
    Bool is_on;
    Bool is_warm;
    Bool takes_window; /* of the chunk that is running */
    ULong start;
    ULong next_look;
    ULong next_window;
    UInt windows_left;
    ULong fills; /* of L3 */
    ULong stretch_fills;
    ULong stretch_mispredictions;
    const block_t *wanted; /* it goes on until this has had a window */
    const block_t *previous;
} burst = {.is_on = True, .is_warm = True};
static ULong next_burst;
static UInt windows_taken;

static ULong scattered(ULong limit)
{
    static ULong state;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (state >> 24) % limit;
}

static void record_block(block_t *block, const ULong *addresses)
{
    if (block->written_by != file.process) {
        for (UInt i = 0; i < block->instructions; i++)
            block->sites[i].code = code_of(block->sites[i].address);
        write_record(RECORD_SITES, block->sites, block->instructions * sizeof *block->sites);
        block->written_by = file.process;
        block->first_site = file.sites;
        file.sites += block->instructions;
    }
    block->windows += burst.is_warm && block->latest_window != windows_taken;
    block->latest_window = windows_taken;
    for (UInt i = 0, a = 0; i < block->instructions; i++) {
        traced_step_t *step = &window.steps[window_steps++];
        *step = (traced_step_t){.site = block->first_site + i};
        for (; a < block->accesses && block->access[a].instruction == i; a++) {
            const access_t access = block->access[a];
            if (!addresses[a])
                continue;
            if (step->bytes) {
                step = &window.steps[window_steps++];
                *step = (traced_step_t){.site = block->first_site + i, .continues = 1};
            }
            step->address = addresses[a];
            step->bytes = access.bytes;
            step->is_store = access.is_store;
            step->lookup = hardware_access(block->sites[i].address, addresses[a], access.bytes,
                                           access.is_store);
        }
    }
}

static void warm_block(const block_t *block, const ULong *addresses)
{
    for (UInt a = 0; a < block->accesses; a++) {
        const access_t access = block->access[a];
        if (addresses[a] && !hardware_just_used(addresses[a], access.is_store)) {
            const lookup_t lookup = hardware_access(block->sites[access.instruction].address,
                                                    addresses[a], access.bytes, access.is_store);
            burst.stretch_fills += lookup.level == LEVEL_DRAM;
        }
    }
}

static void simulate_chunk(void)
{
    window_steps = 0;
    for (const ULong *word = buffer; word < cursor; word += 1 + burst.previous->accesses) {
        block_t *const block = (block_t *)*word;
        const block_t *const from = burst.previous;
        if (from && from->jump != JUMP_NONE) {
            const traced_site_t *const site = &from->sites[from->instructions - 1];
            const Bool is_wrong =
                hardware_mispredicts(from->jump, from->is_indirect, site->address,
                                     site->address + site->length, block->sites->address);
            burst.stretch_mispredictions += is_wrong;
            if (window_steps)
                window.steps[window_steps - 1].is_mispredicted = is_wrong;
        }
        if (burst.takes_window)
            record_block(block, word + 1);
        else
            warm_block(block, word + 1);
        burst.previous = block;
    }
    if (burst.takes_window)
        write_record(RECORD_WINDOW, &window,
                     sizeof window.stack + window_steps * sizeof *window.steps);
    burst.takes_window = False;
}

/* Warm once L3 stops filling or has been filled anew, and a busy predictor could learn. */
static void look_at_warmth(void)
{
    const ULong age = executed - burst.start;
    burst.fills += burst.stretch_fills;
    const Bool is_filled =
        burst.stretch_fills < STRETCH / 5000 || burst.fills > sizes.bytes[LEVEL_L3] / LINE_BYTES;
    const Bool has_learnt = burst.stretch_mispredictions < STRETCH / 2000 || age > 8UL * STRETCH;
    burst.is_warm |= (age > STRETCH * 3 / 2 && is_filled && has_learnt) || age > LONGEST_WARMING;
    burst.stretch_fills = burst.stretch_mispredictions = 0;
    burst.next_look = executed + STRETCH;
}

static void begin_burst(const block_t *wanted)
{
    if (!burst.is_on) {
        /* Lines left from a program that outgrows L3 would pass for hits. */
        if (burst.fills > sizes.bytes[LEVEL_L3] / LINE_BYTES)
            hardware_empty_l3();
        burst = (__typeof__(burst)){
            .is_on = True, .start = executed, .next_look = executed + STRETCH, .wanted = wanted};
    }
    burst.windows_left = WINDOWS_A_BURST;
}

/* Bursts thin out as the program goes on, since nobody knows how much of it is to come. */
static ULong burst_period(void)
{
    return VG_MAX(2UL * STRETCH, executed / 12);
}

/* Code that takes few of the instructions can take most of the time, so all gets a window. */
static void plan_chunk(block_t *block)
{
    static UInt extra_bursts;
    block->chunks++;
    if (executed >= next_burst && !burst.windows_left) {
        begin_burst(NULL);
    } else if (!burst.is_on && !block->windows && (block->chunks == 16 || block->chunks == 256) &&
               extra_bursts++ < EXTRA_BURSTS) {
        begin_burst(block);
    }
    if (!burst.is_on)
        return;
    if (executed >= burst.next_look)
        look_at_warmth();
    const Bool is_due = burst.is_warm && burst.windows_left && executed >= burst.next_window;
    const Bool is_new = block->chunks > 2 && windows_taken < WINDOWS_OF_NEW_CODE &&
                        (burst.is_warm ? block->windows < 2 : !block->latest_window);
    burst.takes_window = is_due || is_new;
    if (burst.takes_window) {
        windows_taken++;
        read_stack(&window.stack, burst.is_warm ? burst_period() : 1);
    }
    if (is_due) {
        burst.next_window = executed + scattered(2UL * WINDOW_SPACING);
        /* Simulating is some ten times slower than skipping, so long programs get less of it. */
        const ULong rest = VG_MIN(steps / ALWAYS_SIMULATED, 12) * (executed - burst.start);
        if (--burst.windows_left == 0)
            next_burst = executed + VG_MAX(rest, burst_period() / 2) + scattered(burst_period());
    }
    const Bool is_waiting =
        burst.wanted && !burst.wanted->windows && executed - burst.start < LONGEST_WARMING;
    burst.is_on =
        burst.takes_window || burst.windows_left || is_waiting || steps < ALWAYS_SIMULATED;
}

static void write_accesses(void)
{
    static traced_access_t list[LONGEST_CHUNK * ACCESSES_AN_INSTRUCTION];
    static ULong written;
    SizeT count = 0;
    static Addr last_run;
    ULong before = executed;
    for (const ULong *word = buffer; word < cursor;) {
        const block_t *const block = (const block_t *)*word++;
        before -= block->sites->address == last_run && before > executed;
        last_run = block->sites[block->instructions - 1].address;
        for (const access_t *a = block->access; a < block->access + block->accesses; a++, word++) {
            if (*word)
                list[count++] =
                    (traced_access_t){before + a->instruction, *word, a->bytes, a->is_store};
        }
        before += block->instructions;
    }
    write_record(RECORD_ACCESSES, list, count * sizeof *list);
    if ((written += count) > MOST_ACCESSES) {
        VG_(fmsg)("over the limit of %d accesses; trace a smaller part\n", MOST_ACCESSES);
        VG_(exit)(1);
    }
}

static void end_chunk(void)
{
    static ULong counted;
    if (wants_accesses && is_inside)
        write_accesses();
    if (sizes_text && burst.is_on)
        simulate_chunk();
    executed += is_inside ? steps - repeats - counted : 0;
    counted = steps - repeats;
    cursor = buffer;
}

void begin_chunk(block_t *block)
{
    static ULong sampled;
    end_chunk();
    chunk_end = steps + SHORTEST_CHUNK + scattered(SHORTEST_CHUNK);
    if (!sizes_text)
        return;
    if (!is_inside) {
        burst.is_on &= steps < ALWAYS_SIMULATED;
        burst.windows_left = 0;
        return;
    }
    /* The samples say how the instructions are shared among the loops. */
    if (executed - sampled > executed / 2048) {
        traced_stack_t stack;
        read_stack(&stack, executed - sampled);
        write_record(RECORD_SAMPLE, &stack, offsetof(traced_stack_t, frames) + 8 * stack.depth);
        sampled = executed;
    }
    plan_chunk(block);
}

/*
 * valgrind spends most of a short run unpacking the C library's separate debug information, of
 * which this tool needs nothing. mk/tracer.mk puts this in front of its reader of files.
 */
void *open_any_image(const HChar *path) __asm__("__real_vgModuleLocal_img_from_local_file");
void *open_image(const HChar *path) __asm__("__wrap_vgModuleLocal_img_from_local_file");

void *open_image(const HChar *path)
{
    static const HChar debug_folder[] = "/usr/lib/debug/";
    return VG_(strncmp)(path, debug_folder, sizeof debug_folder - 1) == 0 ? NULL
                                                                          : open_any_image(path);
}

/* ---- The life of a process ---- */

static void write_total(void)
{
    end_chunk();
    total.instructions = executed - reported;
    reported = executed;
    write_record(RECORD_TOTAL, &total, sizeof total);
    file_flush();
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the type is valgrind's */
static Bool hear_request(ThreadId thread, UWord *request, UWord *answer)
{
    if (*request != REGION_BEGINS && *request != REGION_ENDS)
        return False;
    end_chunk();
    is_inside = !wants_region || *request == REGION_BEGINS;
    total.regions += *request == REGION_BEGINS;
    *answer = 0;
    return True;
}

static void before_system_call(ThreadId thread, UInt number, UWord *arguments, UInt count)
{
    if (number == __NR_execve)
        write_total();
}

static void after_system_call(ThreadId thread, UInt number, UWord *arguments, UInt count,
                              SysRes result)
{
    if (number == __NR_madvise && arguments[2] == ADVICE_HUGE_PAGES)
        hardware_set_pages(arguments[0], arguments[1], huge_pages > 0);
    else if (number == __NR_mmap && !sr_isError(result))
        hardware_set_pages(sr_Res(result), arguments[1],
                           huge_pages == 2 && arguments[3] & VKI_MAP_ANONYMOUS &&
                               arguments[1] >= 4 << 20);
}

static void count_thread(ThreadId parent, ThreadId child)
{
    total.threads += parent != VG_INVALID_THREADID;
}

static void before_fork(ThreadId thread)
{
    end_chunk();
}

static void in_child(ThreadId thread)
{
    reported = executed;
    file_create();
}

static Bool read_option(const HChar *arg)
{
    return VG_STR_CLO(arg, "--folder", folder) || VG_STR_CLO(arg, "--sizes", sizes_text) ||
           VG_BOOL_CLO(arg, "--region", wants_region) ||
           VG_BOOL_CLO(arg, "--accesses", wants_accesses) ||
           VG_INT_CLO(arg, "--huge-pages", huge_pages);
}

static void print_usage(void)
{
    VG_(printf)
    ("    --folder=DIR --region=yes --accesses=yes --sizes=N,N,... --huge-pages=0|1|2\n");
}

static void begin(void)
{
    if (sizes_text) {
        HChar *end = NULL;
        for (SizeT i = 0; i < sizeof sizes / sizeof(uint64_t); i++)
            ((uint64_t *)&sizes)[i] = VG_(strtoull10)(end ? end + 1 : sizes_text, &end);
        hardware_reset(&sizes);
    }
    is_inside = !wants_region;
    /* Either would put jumps inside a block, which is counted whole when it is entered. */
    VG_(clo_vex_control).guest_chase = False;
    VG_(clo_vex_control).iropt_unroll_thresh = 0;
    VG_(atfork)(before_fork, NULL, in_child);
    file_create();
}

static void finish(Int status)
{
    write_total();
}

static void describe(void)
{
    VG_(details_name)("plab-tracer");
    VG_(details_description)("instructions and windows for the cycle model");
    VG_(details_copyright_author)("");
    VG_(details_bug_reports_to)("perceptron-lab");
    VG_(basic_tool_funcs)(begin, instrument, finish);
    VG_(needs_command_line_options)(read_option, print_usage, print_usage);
    VG_(needs_client_requests)(hear_request);
    VG_(needs_syscall_wrapper)(before_system_call, after_system_call);
    VG_(track_pre_thread_ll_create)(count_thread);
}

VG_DETERMINE_INTERFACE_VERSION(describe)
