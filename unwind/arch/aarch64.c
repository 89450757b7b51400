/* 64-bit Arm. */
#include "unwind/arch.h"

enum { FP = 29, LINK = 30, SP = 31, SIGNAL_CONTEXT = 312 };
static const uint32_t SYSTEM_CALL = 0xd4000001;

static bool is_direct_call(uint32_t word)
{
    return word >> 26 == 0x25;
}

static bool is_indirect_call(uint32_t word)
{
    return (word & 0xfefff000) == 0xd63f0000; /* blr, with or without authentication */
}

static Call call_before(const ElfFile *file, uint64_t address)
{
    uint32_t word = address % 4 ? 0 : arch_word_at(file, address - 4);
    if (is_direct_call(word))
        return (Call){CALL_DIRECT, address - 4 + (uint64_t)(4 * sign_extend(word, 26))};
    return (Call){is_indirect_call(word) ? CALL_INDIRECT : CALL_NONE, 0};
}

static Branch decode_branch(Cursor code, uint64_t address)
{
    uint32_t word = cursor_u32(&code);
    bool is_branch = address % 4 == 0 && (word >> 26 & 0x1f) == 5; /* b, bl */
    return (Branch){is_branch ? 4 : 0, is_direct_call(word), false, address + (uint64_t)(4 * sign_extend(word, 26))};
}

static InstructionKind instruction_before(const ElfFile *file, uint64_t address)
{
    uint32_t word = address % 4 ? 0 : arch_word_at(file, address - 4);
    if (word == SYSTEM_CALL)
        return INSTRUCTION_SYSTEM_CALL;
    return (word & 0xffbffc1f) == 0xd61f0000 ? INSTRUCTION_JUMP : INSTRUCTION_OTHER; /* br, ret */
}

static void decode_transfer(uint32_t word, FrameEffect *effect)
{
    bool is_pair = (word & 0x3a000000) == 0x28000000, is_store = !(word >> 22 & 1), is_integer = !(word >> 26 & 1);
    bool is_indexed = (word & 0x3b200400) == 0x38000400, is_plain = (word & 0xffc00000) == 0xf9000000;
    if (!is_pair && !is_indexed && !is_plain)
        return;
    int64_t scale = is_integer ? 4 << (word >> 31) : 4 << (word >> 30);
    int64_t offset = is_pair      ? scale * sign_extend(word >> 15, 7)
                     : is_indexed ? sign_extend(word >> 12, 9)
                                  : 8LL * (word >> 10 & 0xfff);
    bool writes_back = is_pair ? word >> 23 & 1 : is_indexed,
         is_after = writes_back && !(word >> (is_pair ? 24 : 11) & 1);
    bool is_second = is_pair && (word >> 10 & 31) == LINK;
    effect->stack_change = writes_back ? offset : 0;
    effect->saves_return_address = is_store && is_integer && (is_second || (word & 31) == LINK);
    effect->saved_at = (is_after ? 0 : offset) + (is_second ? 8 : 0);
}

static FrameEffect decode(Cursor code)
{
    uint32_t word = cursor_u32(&code);
    FrameEffect effect = {.length = code.overrun ? 0 : 4,
                          .calls = is_direct_call(word) || is_indirect_call(word),
                          .returns = (word & 0xfffff000) == 0xd65f0000};
    effect.sets_frame_pointer = (word & 0xffc003ff) == 0x910003fd;
    bool from_sp = (word >> 5 & 31) == SP, to_sp = (word & 31) == SP;
    if ((word & 0xbf800000) == 0x91000000 && to_sp) { /* add or sub of a constant */
        int64_t amount = (int64_t)(word >> 10 & 0xfff) << (word >> 22 & 1 ? 12 : 0);
        effect.stack_change = word >> 30 & 1 ? -amount : amount;
        effect.loses_stack = !from_sp;
    } else if (((word & 0xbfe00000) == 0x8b200000 || (word & 0xff800000) == 0x92000000) && to_sp) {
        effect.loses_stack = true;
    } else if (from_sp) {
        decode_transfer(word, &effect);
    }
    return effect;
}

/* The record may lie anywhere in its frame, so it does not give the caller's stack pointer. */
static bool follow_link(const Dump *dump, const Registers *registers, Link *link)
{
    *link = (Link){.return_slot = registers->values[FP] + 8};
    return register_known(registers, FP) && dump_read(dump, registers->values[FP], &link->caller_fp);
}

/* The address may be one before `mov x8, #139; svc 0`, in it, or past it. */
static int32_t find_signal_context(const ElfFile *file, uint64_t address)
{
    uint64_t first = address % 4 ? address + 1 : address;
    for (uint64_t back = 0; back <= (address % 4 ? 0 : 8); back += 4)
        if (arch_word_at(file, first - back) == 0xd2801168 && arch_word_at(file, first - back + 4) == SYSTEM_CALL)
            return SIGNAL_CONTEXT;
    return 0;
}

static bool read_signal_context(const Dump *dump, int32_t place, Registers *registers)
{
    uint64_t context = registers->values[SP] + (uint64_t)place, value;
    *registers = (Registers){.outside = UINT64_MAX};
    for (unsigned slot = 0; slot <= SP; slot++)
        if (dump_read(dump, context + 8ULL * slot, &value))
            register_set(registers, slot, value);
    return dump_read(dump, context + 8ULL * (SP + 1), &registers->pc);
}

/* glibc's lazy binder has its return address above its CFA, in 16 bytes that the PLT pushed and its CFI forgets. */
static void correct_rule(Rule *rule)
{
    if (!rule->is_signal_frame && rule->return_address.kind == RECIPE_SAVED && rule->return_address.offset == 8)
        rule->sp_from_cfa = 16;
}

/* x29 points to where the function saved the previous x29. */
static bool propose_cfa(const Dump *dump, const Registers *registers, const Rule *rule, uint64_t *attempt,
                        uint64_t *cfa)
{
    (void)dump;
    const RegisterRule *fp = rule_recipe(rule, FP);
    if ((*attempt)++ || !fp || fp->kind != RECIPE_SAVED || !register_known(registers, FP))
        return false;
    *cfa = registers->values[FP] - (uint64_t)fp->offset;
    return true;
}

static const uint8_t slots[] = {SLOTS_IN_ORDER_TO_31, PC_SLOT};

const Arch arch_aarch64 = {
    .name = "aarch64",
    .uname_names = "aarch64,arm64",
    .usual_mask = 0x1ffffffff,
    .elf_machine = EM_AARCH64,
    .word_size = 8,
    .slot_of_bit = slots,
    .bit_count = ARRAY_LENGTH(slots),
    .slot_count = 32,
    .sp = SP,
    .sp_bit = 31,
    .fp = FP,
    .link = LINK,
    .preserved = SLOTS(19, FP),
    .code_mask = (1ULL << 48) - 1, /* above it is the pointer authentication code */
    .go_kept_sp = 20,
    .go_injected_frame = 16,
    .interrupt_entries = "el1h_64_irq,el1h_64_fiq,el1h_64_sync,el1h_64_error,ret_to_kernel,"
                         "el1_irq,el1_sync,el1_error,el1_da,el1_ia,el1_sp_pc", /* before Linux 5.14 */
    .call_before = call_before,
    .instruction_before = instruction_before,
    .decode = decode,
    .decode_branch = decode_branch,
    .follow_link = follow_link,
    .find_signal_context = find_signal_context,
    .read_signal_context = read_signal_context,
    .correct_rule = correct_rule,
    .propose_cfa = propose_cfa,
};
