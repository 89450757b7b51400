/* Little-endian 64-bit POWER. Every frame starts with a back chain, and a function saves its return address in its
 * caller's frame. */
#include "unwind/arch.h"

enum { SP = 1, SAVED_LINK = 16 };

static Call call_before(const ElfFile *file, uint64_t address)
{
    uint32_t word = address % 4 ? 0 : arch_word_at(file, address - 4), opcode = word >> 26;
    if (opcode == 18 && (word & 3) == 1)
        return (Call){CALL_DIRECT, address - 4 + (uint64_t)sign_extend(word & ~3U, 26)};
    return (Call){(opcode == 19 || opcode == 16) && (word & 1) ? CALL_INDIRECT : CALL_NONE, 0};
}

static Branch decode_branch(Cursor code, uint64_t address)
{
    uint32_t word = cursor_u32(&code);
    bool is_branch = address % 4 == 0 && word >> 26 == 18 && !(word & 2); /* b, bl */
    return (Branch){is_branch ? 4 : 0, word & 1, false, address + (uint64_t)sign_extend(word & ~3U, 26)};
}

static InstructionKind instruction_before(const ElfFile *file, uint64_t address)
{
    uint32_t word = address % 4 ? 0 : arch_word_at(file, address - 4);
    if (word == 0x44000002 || word == 0x44000001) /* sc, scv */
        return INSTRUCTION_SYSTEM_CALL;
    return word == 0x4e800020 || word == 0x4e800420 ? INSTRUCTION_JUMP : INSTRUCTION_OTHER; /* blr, bctr */
}

static FrameEffect decode(Cursor code)
{
    uint32_t word = cursor_u32(&code), opcode = word >> 26;
    FrameEffect effect = {.length = code.overrun ? 0 : 4, .returns = word == 0x4e800020};
    /* scv, a system call, overwrites the link register too. */
    effect.calls = opcode >= 16 && opcode <= 19 && (word & 1);
    /* std r0, after mflr r0; glibc's system calls use r9 */
    effect.saves_return_address = (word & 0xffff0003) == 0xf8010000 || word == 0xf9210010;
    effect.saved_at = sign_extend(word & ~3U, 16);
    if ((word & 0xffff0003) == 0xf8210001) /* stdu r1 */
        effect.stack_change = effect.saved_at;
    else if (word >> 16 == 0x3821) /* addi r1, r1 */
        effect.stack_change = sign_extend(word, 16);
    else /* stdux to r1, or a move, load or addition into it */
        effect.loses_stack = (word & 0xfc1f07fe) == 0x7c01016a || (word & 0xfc1f07fe) == 0x7c010378 ||
                             ((opcode == 14 || opcode == 58) && (word >> 21 & 31) == SP);
    return effect;
}

static bool follow_link(const Dump *dump, const Registers *registers, Link *link)
{
    *link = (Link){0};
    if (!register_known(registers, SP) || !dump_read(dump, registers->values[SP], &link->caller_sp))
        return false;
    link->return_slot = link->caller_sp + SAVED_LINK;
    return true;
}

/* The new stack is clone's second argument, and a C library starts it with a null back chain. */
static bool is_on_new_stack(const Dump *dump, const Registers *registers)
{
    enum { SECOND_ARGUMENT = 4 };
    uint64_t sp = registers->values[SP], back_chain = 0;
    return (register_known(registers, SECOND_ARGUMENT) && registers->values[SECOND_ARGUMENT] == sp) ||
           (dump_read(dump, sp, &back_chain) && !back_chain);
}

static bool propose_cfa(const Dump *dump, const Registers *registers, const Rule *rule, uint64_t *attempt,
                        uint64_t *cfa)
{
    return !(*attempt)++ && rule->cfa.offset && register_known(registers, SP) &&
           dump_read(dump, registers->values[SP], cfa);
}

/* perf's order is r0 to r31, nip, msr, orig_r3, ctr, link. */
static const uint8_t slots[] = {SLOTS_IN_ORDER_TO_31, PC_SLOT, NO_SLOT, NO_SLOT, NO_SLOT, LINK_SLOT};

const Arch arch_ppc64le = {
    .name = "ppc64le",
    .uname_names = "ppc64le,powerpc",
    .usual_mask = 0x1fffffffffff,
    .elf_machine = EM_PPC64,
    .word_size = 8,
    .slot_of_bit = slots,
    .bit_count = ARRAY_LENGTH(slots),
    .slot_count = 32,
    .sp = SP,
    .sp_bit = 1,
    .fp = NO_SLOT,
    .link = LINK_SLOT,
    .link_column = 65,
    .preserved = SLOTS(14, 31),
    .code_mask = UINT64_MAX,
    .result = 3,
    .v8_fp = 31,
    .go_kept_sp = 15,
    .go_injected_frame = 32,
    .saves_below_sp = true,
    .chains_hold_link = true,
    .call_before = call_before,
    .instruction_before = instruction_before,
    .decode = decode,
    .decode_branch = decode_branch,
    .follow_link = follow_link,
    .is_on_new_stack = is_on_new_stack,
    .propose_cfa = propose_cfa,
};
