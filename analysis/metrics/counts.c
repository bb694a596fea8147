#include "analysis/metrics/counts.h"

static const double unclassified_limit = 0.01;

static double sum_of(const callgrind_t *profile, const double *cost, const char *first,
                     const char *second)
{
    return callgrind_cost(profile, cost, first) + callgrind_cost(profile, cost, second);
}

/* What the events give on their own. */
static counts_t from_events(const callgrind_t *profile, const double *cost)
{
    return (counts_t){
        .instructions = callgrind_cost(profile, cost, "Ir"),
        .cycles = NAN,
        .task_clock_s = NAN,
        .cond_branches = NAN,
        .l2_accesses = sum_of(profile, cost, "D1mr", "D1mw"),
        .l2_misses = sum_of(profile, cost, "DLmr", "DLmw"),
        .accesses = sum_of(profile, cost, "Dr", "Dw"),
        .l1_misses = sum_of(profile, cost, "D1mr", "D1mw"),
        .ll_misses = sum_of(profile, cost, "DLmr", "DLmw"),
        .ll_write_backs =
            sum_of(profile, cost, "DLdmr", "DLdmw") + callgrind_cost(profile, cost, "ILdmr"),
        .predictions = sum_of(profile, cost, "Bc", "Bi"),
        .mispredictions = sum_of(profile, cost, "Bcm", "Bim"),
    };
}

counts_t counts_with_callees(const callgrind_t *profile, const callgrind_function_t *function)
{
    counts_t counts = from_events(profile, function->inclusive);
    counts.mem_ops = counts.branches = counts.uncond_branches = counts.fp_instructions =
        counts.flops = counts.vector_flops = counts.stub_instructions = counts.unclassified = NAN;
    return counts;
}

double repeated_executions(const GArray *sites, guint index)
{
    const callgrind_site_t *const site = &g_array_index(sites, callgrind_site_t, index);
    if (index + 1 == sites->len || site[1].function != site->function)
        return site->executions;
    return fmin(site->executions, site[1].calls > 0.0 ? site[1].calls : site[1].executions);
}

static void add_branch(counts_t *counts, const callgrind_site_t *site, bool is_unconditional)
{
    /* What a call costs beyond itself is a PLT stub, of which one instruction is a jump. */
    const double stub =
        is_unconditional && site->calls > 0.0 ? fmax(site->executions - site->calls, 0.0) : 0.0;
    const double branches = site->executions - stub + fmin(stub, site->calls);
    counts->stub_instructions += stub;
    counts->branches += branches;
    counts->uncond_branches += is_unconditional ? branches : 0.0;
}

static void add_site(counts_t *counts, const GArray *sites, guint index, opcode_t opcode)
{
    const callgrind_site_t *const site = &g_array_index(sites, callgrind_site_t, index);
    const double executions =
        opcode.is_repeated ? repeated_executions(sites, index) : site->executions;
    counts->instructions -= site->executions - executions;
    counts->mem_ops += fmin(site->data_accesses, executions);

    /* Code in no known object, such as a .plt.sec stub, still shows its jumps as calls. */
    if (opcode.is_branch || (!opcode.is_known && site->calls > 0.0))
        add_branch(counts, site, opcode.is_unconditional || !opcode.is_known);
    else if (!opcode.is_known)
        counts->unclassified += executions;
    counts->fp_instructions += opcode.flops ? executions : 0.0;
    counts->flops += opcode.flops * executions;
    counts->vector_flops += opcode.is_vector ? opcode.flops * executions : 0.0;
}

counts_t counts_of(const callgrind_t *profile, const disassembly_t *disassembly,
                   const callgrind_function_t *function)
{
    counts_t counts = from_events(profile, function ? function->self : profile->totals);
    EACH (const callgrind_site_t, site, profile->sites) {
        if (function && site->function != function)
            continue;
        const instruction_t *const instruction =
            disassembly_find(disassembly, site->function->object, site->address);
        add_site(&counts, profile->sites, site_index,
                 instruction ? instruction->opcode : (opcode_t){0});
    }

    const bool has_sites = profile->sites->len > 0;
    if (!has_sites || isnan(counts.accesses))
        counts.mem_ops = counts.accesses;
    if (!has_sites || !disassembly)
        counts.unclassified = counts.instructions;
    if (!disassembly || !(counts.unclassified <= unclassified_limit * counts.instructions))
        counts.branches = counts.uncond_branches = counts.fp_instructions = counts.flops =
            counts.vector_flops = counts.stub_instructions = NAN;
    return counts;
}

const instruction_t *site_instruction_in(const disassembly_t *disassembly,
                                         const callgrind_site_t *site, const char *name)
{
    const instruction_t *const instruction =
        disassembly_find(disassembly, site->function->object, site->address);
    if (!instruction)
        return NULL;
    const char *const owner = instruction->symbol ? instruction->symbol : site->function->name;
    return g_str_equal(owner, name) ? instruction : NULL;
}

double own_instructions(const callgrind_t *profile, const disassembly_t *disassembly,
                        const char *name)
{
    counts_t counts = {0};
    EACH (const callgrind_site_t, site, profile->sites) {
        const instruction_t *const instruction = site_instruction_in(disassembly, site, name);
        if (!instruction)
            continue;
        counts.instructions += site->executions;
        add_site(&counts, profile->sites, site_index, instruction->opcode);
    }
    return counts.instructions > 0.0 ? counts.instructions - counts.stub_instructions : NAN;
}
