/* From an instruction's text to its kind, and the registers that it reads and writes. */

#include "analysis/cycles/model.h"

/* Unless a rule says otherwise, x86 reads and writes its destination; aarch64 only writes it. */
enum {
    NO_RESULT = 1U << 0,
    OVERWRITES = 1U << 1,
    UPDATES = 1U << 2,
    TWO_RESULTS = 1U << 3,
    READS_FLAGS = 1U << 4,
    SETS_FLAGS = 1U << 5,
    FUSES = 1U << 6 | SETS_FLAGS,
    CLEARS = 1U << 7, /* with one register twice, the result is a constant */
    READS_RAX = 1U << 8,
    READS_RDX = 1U << 9,
    WRITES_RAX = 1U << 10,
    WRITES_RDX = 1U << 11,
    NO_OPERANDS = 1U << 12,
    PREFETCHES = 1U << 13,
    CALLS_KERNEL = 1U << 14,
    UNKNOWN = 1U << 15,
    MULTIPLIES_RAX = NO_RESULT | READS_RAX | WRITES_RAX | WRITES_RDX | SETS_FLAGS,
};

/* The first rule that matches the whole mnemonic applies. */
typedef struct {
    pattern_t mnemonics;
    kind_t kind;
    unsigned traits;
    jump_t jump;
} rule_t;
#define ANY(mnemonics)                                                                             \
    {                                                                                              \
        .source = "^(?:" mnemonics ")$"                                                            \
    }
#define SIZED(mnemonics) ANY("(?:" mnemonics ")[bwlq]?")

static const rule_t *rule_for(rule_t *rules, const char *mnemonic)
{
    while (!pattern_matches(&rules->mnemonics, mnemonic))
        rules++;
    return rules;
}

static void add_register(registers_t *set, int id)
{
    if (id >= 0 && set->count < sizeof set->id && !memchr(set->id, id, set->count))
        set->id[set->count++] = (uint8_t)id;
}

static operation_t operation_by(const rule_t *rule, unsigned traits)
{
    operation_t operation = {.kind = rule->kind,
                             .jump = rule->jump,
                             .fuses = (traits & FUSES) == FUSES,
                             .prefetches = traits & PREFETCHES,
                             .calls_kernel = traits & CALLS_KERNEL,
                             .is_unknown = traits & UNKNOWN};
    add_register(&operation.sources, traits & READS_FLAGS ? FLAGS_REGISTER : -1);
    return operation;
}

/* ---- x86-64, in AT&T syntax ---- */

enum {
    RAX = 0,
    RDX = 2,
    RSP = 4,
    RBP = 5,
    FIRST_UPPER_X86 = 10,
    MOST_OPERANDS = 4,
};

static rule_t x86_integer_rules[] = {
    {SIZED("mov|movabs|pop|leave|movs|stos|movnti|movbe"), KIND_MOVE, OVERWRITES, JUMP_NONE},
    {SIZED("add|and|inc|dec"), KIND_ALU, FUSES, JUMP_NONE},
    {SIZED("sub|xor"), KIND_ALU, FUSES | CLEARS, JUMP_NONE},
    {SIZED("cmp|test"), KIND_ALU, FUSES | NO_RESULT, JUMP_NONE},
    {SIZED("jmp"), KIND_BRANCH, NO_RESULT, JUMP_ALWAYS},
    {ANY("j.*|loop.*"), KIND_BRANCH, NO_RESULT | READS_FLAGS, JUMP_CONDITIONAL},
    {SIZED("call"), KIND_BRANCH, NO_RESULT, JUMP_CALL},
    {SIZED("ret"), KIND_BRANCH, NO_RESULT, JUMP_RETURN},
    {SIZED("push"), KIND_MOVE, NO_RESULT, JUMP_NONE},
    {SIZED("lea|mov[sz][bwl]"), KIND_ALU, OVERWRITES, JUMP_NONE},
    {SIZED("nop|endbr64|vzeroupper"), KIND_NOP, NO_OPERANDS, JUMP_NONE},
    {ANY("prefetch.*"), KIND_NOP, NO_RESULT | PREFETCHES, JUMP_NONE},
    {ANY("cltq|cwtl|cbtw"), KIND_ALU, READS_RAX | WRITES_RAX, JUMP_NONE},
    {ANY("cltd|cqto|cwtd"), KIND_ALU, READS_RAX | WRITES_RDX, JUMP_NONE},
    {SIZED("mul"), KIND_MULTIPLY, MULTIPLIES_RAX, JUMP_NONE},
    {ANY("mulx"), KIND_MULTIPLY, OVERWRITES | TWO_RESULTS | READS_RDX, JUMP_NONE},
    {SIZED("imul|crc32|pdep|pext|bs[fr]"), KIND_MULTIPLY, SETS_FLAGS, JUMP_NONE},
    {SIZED("i?div"), KIND_DIVIDE_32, MULTIPLIES_RAX | READS_RDX, JUMP_NONE},
    {SIZED("popcnt|[lt]zcnt"), KIND_BIT_COUNT, OVERWRITES | SETS_FLAGS, JUMP_NONE},
    {ANY("bls.*"), KIND_ALU, OVERWRITES | SETS_FLAGS, JUMP_NONE},
    {ANY("s[ah][lr]x|rorx"), KIND_SHIFT, OVERWRITES, JUMP_NONE},
    {SIZED("s[ah][lr]d?|ro[lr]|bt[crs]"), KIND_SHIFT, UPDATES | SETS_FLAGS, JUMP_NONE},
    {SIZED("bt"), KIND_SHIFT, NO_RESULT | SETS_FLAGS, JUMP_NONE},
    {ANY("cmov.*|set.*"), KIND_SELECT, READS_FLAGS, JUMP_NONE},
    {SIZED("adc|sbb|ad[co]x"), KIND_SELECT, READS_FLAGS | SETS_FLAGS, JUMP_NONE},
    {SIZED("xchg|xadd"), KIND_ALU, TWO_RESULTS, JUMP_NONE},
    {SIZED("not|bswap"), KIND_ALU, 0, JUMP_NONE},
    {ANY("syscall"), KIND_ALU, WRITES_RAX | CALLS_KERNEL, JUMP_NONE},
    {ANY("f.*|pause|.fence|cpuid|rd.*|\\(bad\\)|\\..*|"), KIND_ALU, UNKNOWN, JUMP_NONE},
    {ANY(".*"), KIND_ALU, SETS_FLAGS, JUMP_NONE},
};

/* Without AVX's leading v. */
static rule_t x86_vector_rules[] = {
    {ANY("mov(?:[au]p.|s[sd]|dq.|nt.*|[dq])|lddqu"), KIND_VECTOR_MOVE, OVERWRITES, JUMP_NONE},
    {ANY("fn?m.*"), KIND_FMA, UPDATES, JUMP_NONE},
    {ANY("h?(?:add|sub).*"), KIND_FLOAT_ADD, 0, JUMP_NONE},
    {ANY("mul.*|dp.*"), KIND_FLOAT_MULTIPLY, 0, JUMP_NONE},
    {ANY("rcp.*|rsqrt.*"), KIND_FLOAT_MULTIPLY, OVERWRITES, JUMP_NONE},
    {ANY("min.*|max.*|cmp.*"), KIND_FLOAT_MAX, 0, JUMP_NONE},
    {ANY("div.s"), KIND_FLOAT_DIVIDE_32, 0, JUMP_NONE},
    {ANY("div.d"), KIND_FLOAT_DIVIDE_64, 0, JUMP_NONE},
    {ANY("sqrt.s"), KIND_ROOT_32, OVERWRITES, JUMP_NONE},
    {ANY("sqrt.d"), KIND_ROOT_64, OVERWRITES, JUMP_NONE},
    {ANY("cvt.*2s[sd][lq]?|rounds."), KIND_CONVERT, 0, JUMP_NONE},
    {ANY("cvt.*|roundp."), KIND_CONVERT, OVERWRITES, JUMP_NONE},
    {ANY("u?comis.|ptest|testp."), KIND_CROSS, NO_RESULT | SETS_FLAGS, JUMP_NONE},
    {ANY("p?movmsk.*|pextr.|extractps"), KIND_CROSS, OVERWRITES, JUMP_NONE},
    {ANY("p?gather.*"), KIND_SHUFFLE, UPDATES, JUMP_NONE},
    {ANY("pmul.*|pmadd.*|psad.*|pclmul.*|aes.*|pcmp.str."), KIND_VECTOR_MULTIPLY, 0, JUMP_NONE},
    {ANY("perm(?:2.*|[qd]|p.)|extract.128"), KIND_PERMUTE, OVERWRITES, JUMP_NONE},
    {ANY("pshuf[dhl].*|pmov.*|mov.*dup|p?broadcast.*"), KIND_SHUFFLE, OVERWRITES, JUMP_NONE},
    {ANY(".*(?:shuf|unpck|pack|align|permil|insert|pinsr|blendv).*|mov[hl].*|ps[lr][la].*"),
     KIND_SHUFFLE, 0, JUMP_NONE},
    {ANY("pxor|xorp.|psub.|pcmpeq."), KIND_VECTOR_ALU, CLEARS, JUMP_NONE},
    {ANY("pabs."), KIND_VECTOR_ALU, OVERWRITES, JUMP_NONE},
    {ANY(".*"), KIND_VECTOR_ALU, 0, JUMP_NONE},
};

typedef struct {
    int id; /* -1 for memory or a constant */
    unsigned bits;
    bool is_memory;
    int address[2]; /* base and index, or -1 */
    bool is_scaled;
} x86_operand_t;

/* `name` follows its %. */
static x86_operand_t x86_register(const char *name)
{
    static const char families[][3] = {"ax", "cx", "dx", "bx", "sp", "bp", "si", "di"};
    const size_t length = strspn(name, G_CSET_a_2_z G_CSET_DIGITS);
    x86_operand_t found = {.id = -1, .address = {-1, -1}};
    if (length > 3 && strncmp(name + 1, "mm", 2) == 0) {
        found.id = FIRST_VECTOR_REGISTER + (int)(strtoul(name + 3, NULL, 10) % 32);
        found.bits = *name == 'x' ? 128 : 256;
    } else if (*name == 'r' && g_ascii_isdigit(name[1])) {
        found.id = (int)(strtoul(name + 1, NULL, 10) % 16);
        found.bits = g_ascii_isdigit(name[length - 1]) ? 64 : name[length - 1] == 'd' ? 32 : 16;
    } else if (length >= 2) {
        const bool is_wide = *name == 'r' || *name == 'e';
        const char *const stem = name + is_wide;
        for (int id = 7; id >= 0; id--) {
            if (stem[0] == families[id][0] &&
                (stem[1] == families[id][1] || (id < RSP && strchr("lh", stem[1]))))
                found.id = id;
        }
        found.bits = *name == 'r' ? 64 : is_wide ? 32 : 16;
    }
    return found;
}

static size_t x86_operands(const char *text, x86_operand_t operands[MOST_OPERANDS])
{
    size_t count = 0;
    for (; *text && *text != '#' && count < MOST_OPERANDS; text += strspn(text, ", ")) {
        x86_operand_t *const operand = &operands[count++];
        text += *text == '*';
        size_t length = strcspn(text, ",( ");
        const bool is_register = *text == '%' && !memchr(text, ':', length);
        *operand = x86_register(is_register ? text + 1 : "");
        operand->is_memory = !is_register && *text != '$';
        if (text[length] == '(') {
            const char *const inside = text + length + 1;
            const char *const index = inside + strcspn(inside, ",)");
            length += strcspn(text + length, ")");
            operand->address[0] = x86_register(*inside == '%' ? inside + 1 : "").id;
            operand->address[1] = x86_register(g_str_has_prefix(index, ",%") ? index + 2 : "").id;
            operand->is_scaled = *index == ',' && (text[length - 1] != '1' || *text != '(');
            length += text[length] == ')';
        }
        text += length;
    }
    return count;
}

static void x86_add_registers(operation_t *operation, const x86_operand_t *operands, size_t count,
                              unsigned traits, bool is_lea)
{
    for (size_t i = 0; i < count && !(traits & NO_OPERANDS); i++) {
        const x86_operand_t *const operand = &operands[i];
        const bool is_result = !(traits & NO_RESULT) && i + (traits & TWO_RESULTS ? 2 : 1) >= count;
        /* Writing a byte or a word keeps the rest of the register. */
        if (!is_result || !(traits & OVERWRITES) || operand->bits < 32)
            add_register(&operation->sources, operand->id);
        if (is_result)
            add_register(&operation->results, operand->id);
        for (size_t part = 0; part < 2; part++)
            add_register(is_lea ? &operation->sources : &operation->pointers,
                         operand->address[part]);
        operation->uses_frame |= operand->address[0] == RBP && operand->address[1] < 0;
        operation->uses_upper_register |=
            (operand->id >= FIRST_UPPER_X86 && operand->id < FIRST_VECTOR_REGISTER) ||
            operand->address[0] >= FIRST_UPPER_X86;
    }
    add_register(&operation->sources, traits & READS_RAX ? RAX : -1);
    add_register(&operation->sources, traits & READS_RDX ? RDX : -1);
    add_register(&operation->results, traits & WRITES_RAX ? RAX : -1);
    add_register(&operation->results, traits & WRITES_RDX ? RDX : -1);
    add_register(&operation->results, traits & SETS_FLAGS ? FLAGS_REGISTER : -1);
    if (traits & CLEARS && count >= 2 && operands[0].id >= 0 && operands[0].id == operands[1].id) {
        operation->sources.count = 0;
        operation->kind = KIND_NOP;
    }
}

/* Where the operands, and not only the mnemonic, decide the kind. */
static void x86_refine(operation_t *operation, const char *name, const x86_operand_t *operands,
                       size_t count)
{
    static pattern_t done_by_load = ANY("mov[sz][bwl][wlq]|p?broadcast.*|movddup|extract.128");
    bool has_memory = false;
    bool has_integer = false;
    for (size_t i = 0; i < count; i++) {
        has_memory |= operands[i].is_memory;
        has_integer |= operands[i].id >= 0 && operands[i].id < FIRST_VECTOR_REGISTER;
    }
    const x86_operand_t *const last = &operands[MAX(count, 1) - 1];
    if (operation->kind == KIND_DIVIDE_32 && (last->bits == 64 || g_str_has_suffix(name, "q")))
        operation->kind = KIND_DIVIDE_64;
    else if (has_memory && pattern_matches(&done_by_load, name))
        operation->kind = operation->is_vector ? KIND_VECTOR_MOVE : KIND_MOVE;
    else if (operation->kind == KIND_VECTOR_MOVE && has_integer)
        operation->kind = KIND_CROSS;
    else if (last->bits == 256 && g_str_has_prefix(name, "pmov") && !has_integer)
        operation->kind = KIND_PERMUTE;
    else if (g_str_has_prefix(name, "lea") && operands->is_scaled)
        operation->kind = KIND_SCALED_ADD;
    else if (g_str_has_prefix(name, "xchg"))
        operation->kind = has_memory ? KIND_ATOMIC : operands->id == last->id ? KIND_NOP : KIND_ALU;
    operation->crosses = operation->is_vector && has_integer && operation->kind != KIND_CROSS;
}

static operation_t x86_decode(const char *text)
{
    static pattern_t parts = {
        .source =
            "^((?:(?:rep\\w*|rex\\S*|lock|bnd|notrack|data16|addr32|[c-gs]s) +)*)(\\S*) *(.*)"};
    g_auto(GStrv) groups = pattern_groups(&parts, text);
    x86_operand_t operands[MOST_OPERANDS] = {0};
    const size_t count = x86_operands(groups[3], operands);
    const bool is_vector = strstr(groups[3], "mm") != NULL;
    const bool is_avx = is_vector && *groups[2] == 'v';
    const char *const name = groups[2] + is_avx;
    const rule_t *const rule = rule_for(is_vector ? x86_vector_rules : x86_integer_rules, name);

    unsigned traits = rule->traits;
    if (g_str_has_prefix(name, "imul") && count == 1)
        traits = MULTIPLIES_RAX;
    else if (!(traits & UPDATES) && (is_avx || (!is_vector && count == 3)))
        traits |= OVERWRITES;
    else if (is_vector && g_str_has_prefix(name, "movs") && !operands->is_memory)
        traits &= ~(unsigned)OVERWRITES; /* between registers, movsd keeps the upper half */

    operation_t operation = operation_by(rule, traits);
    operation.is_vector = is_vector;
    operation.is_indirect = operation.jump && *groups[3] == '*';
    operation.repeats = !operation.jump && g_str_has_prefix(groups[1], "rep");
    operation.gathers = strstr(name, "gather") != NULL;
    const bool is_leave = g_str_has_prefix(name, "leave");
    if (!operation.repeats)
        x86_add_registers(&operation, operands, count, traits,
                          !is_leave && g_str_has_prefix(name, "lea"));
    /* The front end keeps track of the stack pointer, so push, pop and call wait for none. */
    if (is_leave)
        operation.pointers = operation.results = (registers_t){1, {RBP}};
    else
        x86_refine(&operation, name, operands, count);
    if (strstr(groups[1], "lock"))
        operation.kind = KIND_ATOMIC;
    return operation;
}

/* ---- aarch64 ---- */

enum {
    FIRST_UPPER_ARM = 15,
    FRAME_POINTER = 29,
    LINK_REGISTER = 30,
    STACK_POINTER = 31,
};

static rule_t arm_common_rules[] = {
    {ANY("b|br|bra.*"), KIND_BRANCH, NO_RESULT, JUMP_ALWAYS},
    {ANY("bl|blr.*"), KIND_BRANCH, NO_RESULT, JUMP_CALL},
    {ANY("ret.*"), KIND_BRANCH, NO_RESULT, JUMP_RETURN},
    {ANY("bc?\\..*"), KIND_BRANCH, NO_RESULT | READS_FLAGS, JUMP_CONDITIONAL},
    {ANY("[ct]bn?z"), KIND_BRANCH, NO_RESULT, JUMP_CONDITIONAL},
    {ANY("nop|hint|bti|paci.*|auti.*"), KIND_NOP, NO_OPERANDS, JUMP_NONE},
    {ANY("prfu?m"), KIND_NOP, NO_RESULT | PREFETCHES, JUMP_NONE},
    {ANY("stl?x[rp].?|cas.*|swp.*|ld(?:add|set|clr|eor).*"), KIND_ATOMIC, UPDATES, JUMP_NONE},
    {ANY("ldn?p|ldpsw|ld[1-4]r?"), KIND_MOVE, TWO_RESULTS, JUMP_NONE},
    {ANY("ld.*|mov[zn]?|movi|mvni|adrp?"), KIND_MOVE, 0, JUMP_NONE},
    {ANY("st.*|dc"), KIND_MOVE, NO_RESULT, JUMP_NONE},
    {ANY("svc"), KIND_ALU, CALLS_KERNEL, JUMP_NONE},
    {ANY("dmb|dsb|isb|yield|brk|udf|\\..*|"), KIND_ALU, UNKNOWN, JUMP_NONE},
    {ANY(".*"), KINDS, 0, JUMP_NONE}, /* left to the next two tables */
};

static rule_t arm_integer_rules[] = {
    {ANY("cmp|cmn|tst"), KIND_ALU, NO_RESULT | FUSES, JUMP_NONE},
    {ANY("adds|subs|ands|bics|negs"), KIND_ALU, FUSES, JUMP_NONE},
    {ANY("ccm[pn]"), KIND_SELECT, NO_RESULT | READS_FLAGS | SETS_FLAGS, JUMP_NONE},
    {ANY("adcs|sbcs"), KIND_SELECT, READS_FLAGS | SETS_FLAGS, JUMP_NONE},
    {ANY("cs.*|cin.|cneg|adc|sbc"), KIND_SELECT, READS_FLAGS, JUMP_NONE},
    {ANY("[su]?m(?:ul|add|sub|neg)[lh]?|crc32.*"), KIND_MULTIPLY, 0, JUMP_NONE},
    {ANY("[su]div"), KIND_DIVIDE_32, 0, JUMP_NONE},
    {ANY("movk|bfi|bfxil|bfm"), KIND_SHIFT, UPDATES, JUMP_NONE},
    {ANY("ls[lr]|asr|ror|[su]bf.*|extr"), KIND_SHIFT, 0, JUMP_NONE},
    {ANY("cl[sz]|rbit"), KIND_BIT_COUNT, 0, JUMP_NONE},
    {ANY(".*"), KIND_ALU, 0, JUMP_NONE},
};

static rule_t arm_vector_rules[] = {
    {ANY("fml[as]"), KIND_FMA, UPDATES, JUMP_NONE},
    {ANY("fn?m(?:add|sub)"), KIND_FMA, 0, JUMP_NONE},
    {ANY("faddp?|fsub|fabd"), KIND_FLOAT_ADD, 0, JUMP_NONE},
    {ANY("fn?mulx?|frec.*|frsq.*"), KIND_FLOAT_MULTIPLY, 0, JUMP_NONE},
    {ANY("fdiv"), KIND_FLOAT_DIVIDE_32, 0, JUMP_NONE},
    {ANY("fsqrt"), KIND_ROOT_32, 0, JUMP_NONE},
    {ANY("fcmpe?"), KIND_CROSS, NO_RESULT | SETS_FLAGS, JUMP_NONE},
    {ANY("fccmpe?"), KIND_CROSS, NO_RESULT | READS_FLAGS | SETS_FLAGS, JUMP_NONE},
    {ANY("fcsel"), KIND_VECTOR_ALU, READS_FLAGS, JUMP_NONE},
    {ANY("fm(?:ax|in).*|fcm.*"), KIND_FLOAT_MAX, 0, JUMP_NONE},
    {ANY("fcvt.*|[su]cvtf|frint."), KIND_CONVERT, 0, JUMP_NONE},
    {ANY("fmov|[su]mov"), KIND_MOVE, 0, JUMP_NONE},
    {ANY("[su]?ml[as]l?2?|[su]dot"), KIND_VECTOR_MULTIPLY, UPDATES, JUMP_NONE},
    {ANY("[sup]?mull?2?|sqr?dmul.*|aes.*"), KIND_VECTOR_MULTIPLY, 0, JUMP_NONE},
    {ANY("[su]?(?:addl?|max|min)[pv]"), KIND_PERMUTE, 0, JUMP_NONE},
    {ANY("ins|tbx|.*xtn2|s[lr]i|[su]sra|[su]adalp"), KIND_SHUFFLE, UPDATES, JUMP_NONE},
    {ANY("zip.|uzp.|trn.|ext|tbl|dup|rev.*|.*xt[nl]2?|.*sh[lr].*"), KIND_SHUFFLE, 0, JUMP_NONE},
    {ANY("bsl|bi[ft]"), KIND_VECTOR_ALU, UPDATES, JUMP_NONE},
    {ANY(".*"), KIND_VECTOR_ALU, 0, JUMP_NONE},
};

/* -1 for any other word, and for the zero register. */
static int arm_register(const char *word)
{
    char *end = NULL;
    if (strcmp(word, "sp") == 0)
        return STACK_POINTER;
    if (!*word || !strchr("xwvqdshb", *word) || !g_ascii_isdigit(word[1]))
        return -1;
    const unsigned long number = strtoul(word + 1, &end, 10);
    if (number > 31 || (*end && *end != '.'))
        return -1;
    return (int)number + (strchr("xw", *word) ? 0 : FIRST_VECTOR_REGISTER);
}

/* Adds the registers in `text` to a set; "{v0.4s-v3.4s}" is four. */
static void arm_add_registers(registers_t *set, const char *text)
{
    g_auto(GStrv) words = g_strsplit_set(text, " ,{}[]!", -1);
    EACH (const char, word, words) {
        const char *const dash = strchr(word, '-');
        const int first = arm_register(word);
        const int last = dash ? MAX(first, arm_register(dash + 1)) : first;
        for (int id = first; first >= 0 && id <= last; id++)
            add_register(set, id);
    }
}

static void arm_refine(operation_t *operation, const char *first, const char *others,
                       bool has_integer)
{
    const bool is_double = *first == 'd' || strstr(first, ".2d");
    if (operation->kind == KIND_MOVE && operation->is_vector)
        operation->kind = has_integer ? KIND_CROSS : KIND_VECTOR_MOVE;
    else if (operation->kind == KIND_DIVIDE_32 && *first == 'x')
        operation->kind = KIND_DIVIDE_64;
    else if (operation->kind == KIND_FLOAT_DIVIDE_32 && is_double)
        operation->kind = KIND_FLOAT_DIVIDE_64;
    else if (operation->kind == KIND_ROOT_32 && is_double)
        operation->kind = KIND_ROOT_64;
    else if (operation->kind == KIND_ALU && (strstr(others, "sr #") || strstr(others, "ror #")))
        operation->kind = KIND_SCALED_ADD;
    operation->crosses = operation->is_vector && has_integer && operation->kind != KIND_CROSS;
    operation->is_unknown |= *first == 'z' || g_str_has_prefix(first, "{z");
}

static operation_t arm_decode(const char *text)
{
    /* The mnemonic; the first operand or list; the others; an address; and what follows that. */
    static pattern_t parts = {
        .source =
            "^(\\S*)\\s*(\\{[^}]*\\}|[^,<\\s]*)(.*?)(?:, \\[([^\\]]*)\\]([!,]?)|\\s*//|\\s<|$)"};
    g_auto(GStrv) groups = pattern_groups(&parts, text);
    registers_t first = {0};
    registers_t others = {0};
    const rule_t *rule = rule_for(arm_common_rules, groups[1]);
    const bool has_target = rule->jump && !strchr(groups[1], 'r');
    if (!has_target || strchr(groups[1], 'z'))
        arm_add_registers(&first, groups[2]);
    if (!has_target && !g_str_has_prefix(groups[1], "adr"))
        arm_add_registers(rule->traits & TWO_RESULTS ? &first : &others, groups[3]);
    bool has_side[2] = {false, false};
    for (size_t i = 0; i < (size_t)first.count + others.count; i++)
        has_side[(i < first.count ? first.id[i] : others.id[i - first.count]) >=
                 FIRST_VECTOR_REGISTER] = true;
    if (rule->kind == KINDS)
        rule = rule_for(has_side[1] ? arm_vector_rules : arm_integer_rules, groups[1]);

    operation_t operation = operation_by(rule, rule->traits);
    const bool sets_one_lane = strchr(groups[2], '[') || *groups[3] == '[';
    for (size_t i = 0; i < first.count; i++) {
        if (rule->traits & (NO_RESULT | UPDATES) || sets_one_lane)
            add_register(&operation.sources, first.id[i]);
        if (!(rule->traits & NO_RESULT))
            add_register(&operation.results, first.id[i]);
        operation.uses_upper_register |=
            first.id[i] >= FIRST_UPPER_ARM && first.id[i] < FRAME_POINTER;
    }
    for (size_t i = 0; i < others.count; i++)
        add_register(&operation.sources, others.id[i]);
    add_register(&operation.results, rule->traits & SETS_FLAGS ? FLAGS_REGISTER : -1);
    add_register(&operation.results, rule->jump == JUMP_CALL ? LINK_REGISTER : -1);
    arm_add_registers(&operation.pointers, groups[4]);
    operation.moves_pointer = *groups[5] && operation.pointers.count;
    operation.uses_frame =
        operation.pointers.count == 1 && operation.pointers.id[0] >= FRAME_POINTER;
    operation.is_indirect = rule->jump && rule->jump != JUMP_RETURN && !has_target;
    operation.is_vector = has_side[1];
    arm_refine(&operation, groups[2], groups[3], has_side[0]);
    return operation;
}

operation_t decode_operation(arch_t arch, const char *text)
{
    operation_t operation = arch == ARCH_X86_64 ? x86_decode(text) : arm_decode(text);
    const opcode_t opcode = opcode_classify(arch, text);
    operation.is_packed = opcode.is_packed || opcode.vector_bits;
    return operation;
}
