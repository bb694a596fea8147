/*
 * A valgrind tool that counts instructions, and records windows of them for the cycle model. It
 * links valgrind's core, which is under the GPL, so it is a program of its own.
 *
 * The generated code notes each block and its addresses in a buffer, with no calls. After a chunk
 * of a few thousand instructions the buffer is thrown away, or run through the caches and the
 * predictor to warm them, or also written out as a window.
 */
#include <pub_tool_basics.h>

#include <pub_tool_debuginfo.h>
#include <pub_tool_guest.h>
#include <pub_tool_libcassert.h>
#include <pub_tool_libcbase.h>
#include <pub_tool_libcfile.h>
#include <pub_tool_libcprint.h>
#include <pub_tool_libcproc.h>
#include <pub_tool_machine.h>
#include <pub_tool_mallocfree.h>
#include <pub_tool_options.h>
#include <pub_tool_stacktrace.h>
#include <pub_tool_threadstate.h>
#include <pub_tool_tooliface.h>
#include <pub_tool_vki.h>
#include <pub_tool_vkiscnums.h>

#include "analysis/probe/tracer/trace.h"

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
    ACCESSES_AN_INSTRUCTION = 8,
    BLOCK_INSTRUCTIONS = 128,
    MOST_OBJECTS = 1024,
    MOST_ACCESSES = 10000000,

    /* callgrind's requests, which analysis/probe/plab_region.h makes. */
    REGION_BEGINS = 0x43540004,
    REGION_ENDS = 0x43540005,
    ADVICE_HUGE_PAGES = 14,
};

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

static const HChar *folder = ".";
static const HChar *sizes_text;
static Bool wants_region, wants_accesses;
static Long huge_pages; /* 0: never, 1: on advice, 2: always */
static cache_sizes_t sizes;

/* What the generated code updates. A `rep` takes a step for each element, and counts once. */
static ULong buffer[LONGEST_CHUNK * (ACCESSES_AN_INSTRUCTION + 1)];
static ULong *cursor = buffer;
static ULong steps, repeats, chunk_end;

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
        (burst.takes_window ? record_block(block, word + 1) : warm_block(block, word + 1));
        burst.previous = block;
    }
    if (burst.takes_window)
        write_record(RECORD_WINDOW, &window,
                     sizeof window.stack + window_steps * sizeof *window.steps);
    burst.takes_window = False;
}

/* Warm once L3 stops filling or has been filled anew, and a busy predictor has had time to learn.
 */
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

static void begin_chunk(block_t *block)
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

/* ---- Instrumenting ---- */

static IRSB *out;

static IRExpr *word(ULong value)
{
    return IRExpr_Const(IRConst_U64(value));
}

static IRExpr *let(IRExpr *value)
{
    const IRTemp temporary = newIRTemp(out->tyenv, typeOfIRExpr(out->tyenv, value));
    addStmtToIRSB(out, IRStmt_WrTmp(temporary, value));
    return IRExpr_RdTmp(temporary);
}

static IRExpr *add(IRExpr *a, IRExpr *b)
{
    return let(IRExpr_Binop(Iop_Add64, a, b));
}

static IRExpr *load(const void *variable)
{
    return let(IRExpr_Load(Iend_LE, Ity_I64, word((Addr)variable)));
}

static void store(IRExpr *address, IRExpr *value)
{
    addStmtToIRSB(out, IRStmt_Store(Iend_LE, address, value));
}

static void increase(ULong *counter, IRExpr *by)
{
    store(word((Addr)counter), add(load(counter), by));
}

/* base + (index << shift) + offset, from the guest's registers; an index below 0 is none. */
static IRExpr *guest_address(Int base, Int index, UInt shift, Long offset)
{
#ifdef VGA_amd64
    const Int first = offsetof(VexGuestArchState, guest_RAX);
#else
    const Int first = offsetof(VexGuestArchState, guest_X0);
#endif
    IRExpr *const address = add(let(IRExpr_Get(first + 8 * base, Ity_I64)), word((ULong)offset));
    if (index < 0)
        return address;
    return add(address, let(IRExpr_Binop(Iop_Shl64, let(IRExpr_Get(first + 8 * index, Ity_I64)),
                                         IRExpr_Const(IRConst_U8((UChar)shift)))));
}

/* VEX drops a software prefetch, so its address is worked out from its bytes. NULL for others. */
static IRExpr *prefetch_address(const UChar *code)
{
#ifdef VGA_amd64
    const Int rex = (*code & 0xF0) == 0x40 ? *code++ : 0;
    if (code[0] != 0x0F || (code[1] != 0x18 && code[1] != 0x0D))
        return NULL;
    const Int mode = code[2] >> 6;
    const Int has_sib = (code[2] & 7) == 4;
    const Int base = code[2 + has_sib] & 7;
    const Int index = has_sib ? (code[3] >> 3 & 7) | (rex & 2) << 2 : 4;
    const void *const offset = code + 3 + has_sib;
    if (mode == 3 || (mode == 0 && base == 5))
        return NULL;
    return guest_address(base | (rex & 1) << 3, index == 4 ? -1 : index, code[3] >> 6,
                         mode == 1   ? *(const Char *)offset
                         : mode == 2 ? *(const Int *)offset
                                     : 0);
#else
    const UInt bits = *(const UInt *)code;
    if ((bits & 0xFFC00000) == 0xF9800000) /* prfm [base, #offset] */
        return guest_address((Int)(bits >> 5 & 31), -1, 0, 8L * (bits >> 10 & 0xFFF));
    if ((bits & 0xFFE0EC00) == 0xF8A06800) /* prfm [base, index, lsl #0 or #3] */
        return guest_address((Int)(bits >> 5 & 31), (Int)(bits >> 16 & 31), bits & 0x1000 ? 3 : 0,
                             0);
    return NULL;
#endif
}

static struct {
    block_t *block;
    IRExpr *slots; /* its place in the buffer, or NULL when only counting */
    UInt instruction_accesses;

    Bool has_prefetch;
    traced_site_t sites[BLOCK_INSTRUCTIONS];
    access_t access[BLOCK_INSTRUCTIONS * ACCESSES_AN_INSTRUCTION];
} draft;

static void note_access(IRExpr *address, Int bytes, Bool is_store, IRExpr *guard)
{
    block_t *const block = draft.block;
    if (!draft.slots || !block->instructions ||
        draft.instruction_accesses++ >= ACCESSES_AN_INSTRUCTION)
        return;
    draft.access[block->accesses++] =
        (access_t){(UChar)(block->instructions - 1), (UChar)VG_MIN(bytes, LINE_BYTES), is_store};
    store(add(draft.slots, word(8UL * block->accesses)),
          guard ? let(IRExpr_ITE(guard, address, word(0))) : address);
}

static void note_instruction(Addr address, UInt length)
{
    tl_assert(draft.block->instructions < BLOCK_INSTRUCTIONS);
    traced_site_t *const site = &draft.sites[draft.block->instructions++];
    *site = (traced_site_t){.address = address, .length = (uint8_t)length};
    VG_(memcpy)(site->bytes, (const void *)address, VG_MIN(length, sizeof site->bytes));
    draft.instruction_accesses = 0;
    IRExpr *const prefetched = sizes_text ? prefetch_address(site->bytes) : NULL;
    if (prefetched)
        note_access(prefetched, 1, False, NULL);
    draft.has_prefetch |= prefetched != NULL;
}

/* An instruction that jumps to itself is a `rep`, and no branch. */
static void note_jump(const IRConst *target, IRExpr *guard, jump_t jump)
{
    block_t *const block = draft.block;
    const traced_site_t *const last = &draft.sites[block->instructions - 1];
    if (target && target->Ico.U64 == last->address) {
        increase(&repeats, guard ? let(IRExpr_Unop(Iop_1Uto64, guard)) : word(1));
        block->jump = JUMP_NONE;
    } else if (guard ||
               (block->jump == JUMP_NONE && (jump != JUMP_ALWAYS || !target ||
                                             target->Ico.U64 != last->address + last->length))) {
        block->jump = jump;
        block->is_indirect = !target;
    }
}

static void note_statement(const IRStmt *s)
{
    if (s->tag == Ist_IMark) {
        note_instruction(s->Ist.IMark.addr, s->Ist.IMark.len);
    } else if (s->tag == Ist_WrTmp && s->Ist.WrTmp.data->tag == Iex_Load) {
        const IRExpr *const data = s->Ist.WrTmp.data;
        note_access(data->Iex.Load.addr, sizeofIRType(data->Iex.Load.ty), False, NULL);
    } else if (s->tag == Ist_Store) {
        const Int bytes = sizeofIRType(typeOfIRExpr(out->tyenv, s->Ist.Store.data));
        note_access(s->Ist.Store.addr, bytes, True, NULL);
    } else if (s->tag == Ist_LoadG) {
        note_access(s->Ist.LoadG.details->addr, 4, False, s->Ist.LoadG.details->guard);
    } else if (s->tag == Ist_StoreG) {
        note_access(s->Ist.StoreG.details->addr, 4, True, s->Ist.StoreG.details->guard);
    } else if (s->tag == Ist_CAS) {
        note_access(s->Ist.CAS.details->addr, 8, True, NULL);
    } else if (s->tag == Ist_LLSC) {
        note_access(s->Ist.LLSC.addr, 8, s->Ist.LLSC.storedata != NULL, NULL);
    } else if (s->tag == Ist_Dirty && s->Ist.Dirty.details->mFx != Ifx_None) {
        const IRDirty *const dirty = s->Ist.Dirty.details;
        note_access(dirty->mAddr, dirty->mSize, dirty->mFx != Ifx_Read, NULL);
    } else if (s->tag == Ist_Exit && s->Ist.Exit.jk == Ijk_Boring && draft.block->instructions) {
        note_jump(s->Ist.Exit.dst, s->Ist.Exit.guard, JUMP_CONDITIONAL);
        /* A `rep` that has finished leaves before its accesses, whose slots would be stale. */
        const Bool is_rep = (draft.sites[draft.block->instructions - 1].bytes[0] & 0xFE) == 0xF2;
        for (ULong i = 1; draft.slots && is_rep && i <= 2; i++)
            store(add(draft.slots, word(8 * (draft.block->accesses + i))), word(0));
    }
}

/* Ends the chunk if it is due, and counts the block. Its lengths are filled in when known. */
static void open_block(IRExpr *instructions, IRExpr *buffer_bytes)
{
    if (sizes_text || wants_accesses) {
        IRDirty *const call =
            unsafeIRDirty_0_N(0, "begin_chunk", VG_(fnptr_to_fnentry)(begin_chunk),
                              mkIRExprVec_1(word((Addr)draft.block)));
        call->guard = let(IRExpr_Binop(Iop_CmpLE64U, load(&chunk_end), load(&steps)));
        call->mFx = Ifx_Modify; /* or the load of the cursor could move across the call */
        call->mAddr = word((Addr)&cursor);
        call->mSize = sizeof cursor;
        addStmtToIRSB(out, IRStmt_Dirty(call));
        draft.slots = load(&cursor);
        store(draft.slots, word((Addr)draft.block));
        store(word((Addr)&cursor), add(draft.slots, buffer_bytes));
    }
    increase(&steps, instructions);
}

/*
 * A prefetch's address needs the registers up to date at each instruction, which is slow. So a
 * block that turns out to have one throws itself away, to be translated once more like that.
 */
static IRSB *translate_precisely(const IRSB *in, Addr address)
{
    VG_(clo_px_file_backed) = VexRegUpdAllregsAtEachInsn;
    out = deepCopyIRSBExceptStmts(in);
    addStmtToIRSB(out, IRStmt_Put(offsetof(VexGuestArchState, guest_CMSTART), word(address)));
    addStmtToIRSB(out, IRStmt_Put(offsetof(VexGuestArchState, guest_CMLEN), word(1)));
    out->next = word(address);
    out->jumpkind = Ijk_InvalICache;
    return out;
}

static void *copy_of(const void *data, SizeT bytes)
{
    return VG_(memcpy)(VG_(malloc)("tracer", bytes + 1), data, bytes);
}

static IRSB *instrument(VgCallbackClosure *closure, IRSB *in, const VexGuestLayout *layout,
                        const VexGuestExtents *extents, const VexArchInfo *host, IRType guest_word,
                        IRType host_word)
{
    out = deepCopyIRSBExceptStmts(in);
    Int i = 0;
    for (; i < in->stmts_used && in->stmts[i]->tag != Ist_IMark; i++)
        addStmtToIRSB(out, in->stmts[i]);
    if (i == in->stmts_used)
        return in;
    block_t *const block = draft.block = VG_(calloc)("tracer", 1, sizeof(block_t));
    IRExpr *const instructions = word(0);
    IRExpr *const buffer_bytes = word(0);
    draft.has_prefetch = False;
    open_block(instructions, buffer_bytes);
    for (; i < in->stmts_used; i++) {
        note_statement(in->stmts[i]);
        addStmtToIRSB(out, in->stmts[i]);
    }
    if (in->jumpkind == Ijk_Boring || in->jumpkind == Ijk_Call || in->jumpkind == Ijk_Ret)
        note_jump(in->next->tag == Iex_Const ? in->next->Iex.Const.con : NULL, NULL,
                  in->jumpkind == Ijk_Call  ? JUMP_CALL
                  : in->jumpkind == Ijk_Ret ? JUMP_RETURN
                                            : JUMP_ALWAYS);
    instructions->Iex.Const.con->Ico.U64 = block->instructions;
    buffer_bytes->Iex.Const.con->Ico.U64 = 8UL * (block->accesses + 1);
    block->sites = copy_of(draft.sites, block->instructions * sizeof *block->sites);
    block->access = copy_of(draft.access, block->accesses * sizeof *block->access);

    if (draft.has_prefetch && VG_(clo_px_file_backed) != VexRegUpdAllregsAtEachInsn)
        return translate_precisely(in, closure->nraddr);
    VG_(clo_px_file_backed) = VexRegUpd_INVALID;
    return out;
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

#ifdef VGA_amd64
/* Older versions of valgrind work out each lane of an FMA in software. mk/tracer.mk links these in.
 */
void fused_double(double *result, const double *x, const double *y,
                  const double *z) __asm__("__wrap_h_generic_calc_MAddF64");
void fused_float(float *result, const float *x, const float *y,
                 const float *z) __asm__("__wrap_h_generic_calc_MAddF32");

__attribute__((target("fma"))) void fused_double(double *result, const double *x, const double *y,
                                                 const double *z)
{
    *result = __builtin_fma(*x, *y, *z);
}

__attribute__((target("fma"))) void fused_float(float *result, const float *x, const float *y,
                                                const float *z)
{
    *result = __builtin_fmaf(*x, *y, *z);
}
#endif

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
