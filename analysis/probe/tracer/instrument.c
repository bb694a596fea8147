/* Adds to valgrind's translation of each block the code that counts it, and notes its accesses. */
#include "analysis/probe/tracer/tool.h"

#include <pub_tool_guest.h>
#include <pub_tool_libcassert.h>
#include <pub_tool_mallocfree.h>

enum { BLOCK_INSTRUCTIONS = 128 };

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

IRSB *instrument(VgCallbackClosure *closure, IRSB *in, const VexGuestLayout *layout,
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

#ifdef VGA_amd64
/* An older valgrind works out each lane of an FMA in software. mk/tracer.mk links these in. */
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
