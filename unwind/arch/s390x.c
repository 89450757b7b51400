/* 64-bit IBM Z. A function saves registers in the 160 bytes that its caller left at the bottom of its own frame. */
#include "unwind/arch.h"

enum { LINK = 14, SP = 15, FIRST_FPR = 16, SAVE_AREA = 160, SAVED_LINK = 112, SAVED_SP = 120 };
enum { SIGRETURN = 0x0a77, RT_SIGRETURN = 0x0aad, CONTEXT_POINTER = 168, RT_CONTEXT = 336, CONTEXT_FPRS = 216 };

/* perf's order is r0 to r15, f0 to f15, the PSW mask and address. DWARF has even FPRs before odd ones. */
static const uint8_t slots[] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,      16,
                                20, 17, 21, 18, 22, 19, 23, 24, 28, 25, 29, 26, 30, 27, 31, NO_SLOT, PC_SLOT};

static uint16_t halfword_at(const ElfFile *file, uint64_t address)
{
    const uint8_t *bytes = elf_file_read(file, address, 2);
    return bytes ? load_u16(bytes, true) : 0;
}

static bool is_register_jump(uint16_t halfword)
{
    return halfword > 0x07f0 && halfword <= 0x07ff;
}

/* An expoline thunk executes a jump to a register out of line, and is itself only a loop: `exrl` or `larl; ex`, then
 * `j .`, then `br`. */
static bool is_expoline(const ElfFile *file, uint64_t address)
{
    uint16_t first = halfword_at(file, address);
    uint64_t loop = address + (first == 0xc600 ? 6 : 10);
    return (first == 0xc600 || (first & 0xff0f) == 0xc000) && arch_word_at(file, loop) == 0xa7f40000 &&
           is_register_jump(halfword_at(file, loop + 4));
}

static Call call_before(const ElfFile *file, uint64_t address)
{
    if ((halfword_at(file, address - 6) & 0xff0f) == 0xc005) { /* brasl */
        uint64_t target = address - 6 + (uint64_t)(2 * sign_extend(arch_word_at(file, address - 4), 32));
        return is_expoline(file, target) ? (Call){CALL_INDIRECT, 0} : (Call){CALL_DIRECT, target};
    }
    uint16_t four_back = halfword_at(file, address - 4), two_back = halfword_at(file, address - 2);
    if ((four_back & 0xff0f) == 0xa705) /* bras */
        return (Call){CALL_DIRECT, address - 4 + (uint64_t)(2 * sign_extend(two_back, 16))};
    bool is_call = two_back >> 8 == 0x0d || two_back >> 8 == 0x05 || four_back >> 8 == 0x4d; /* basr, balr, bas */
    return (Call){is_call && address % 2 == 0 ? CALL_INDIRECT : CALL_NONE, 0};
}

static Branch decode_branch(Cursor code, uint64_t address)
{
    uint16_t opcode = cursor_u16(&code) & 0xff0f;
    bool is_long = opcode == 0xc004 || opcode == 0xc005,
         is_short = opcode == 0xa704 || opcode == 0xa705; /* brcl, brasl, brc, bras */
    int64_t halfwords = is_long ? sign_extend(cursor_u32(&code), 32) : sign_extend(cursor_u16(&code), 16);
    return (Branch){code.overrun || address % 2 ? 0
                    : is_long                   ? 6
                    : is_short                  ? 4
                                                : 0,
                    opcode & 1, false, address + (uint64_t)(2 * halfwords)};
}

static InstructionKind instruction_before(const ElfFile *file, uint64_t address)
{
    uint16_t last = address % 2 ? 0 : halfword_at(file, address - 2);
    return last >> 8 == 0x0a ? INSTRUCTION_SYSTEM_CALL : is_register_jump(last) ? INSTRUCTION_JUMP : INSTRUCTION_OTHER;
}

static FrameEffect decode(Cursor code)
{
    uint8_t opcode = code.at < code.end ? *code.at : 0, length = opcode < 0x40 ? 2 : opcode < 0xc0 ? 4 : 6;
    const uint8_t *bytes = cursor_take(&code, length);
    if (!bytes)
        return (FrameEffect){0};
    FrameEffect effect = {.length = length};
    int first = bytes[1] >> 4, second = bytes[1] & 15;
    effect.returns = opcode == 0x07 && bytes[1] == 0xfe;
    effect.calls =
        first == LINK && (opcode == 0x0d || opcode == 0x4d || ((opcode == 0xc0 || opcode == 0xa7) && second == 5));
    if (opcode == 0xa7 && bytes[1] == 0xfb) /* aghi %r15 */
        effect.stack_change = sign_extend(load_u16(bytes + 2, true), 16);
    effect.loses_stack = (opcode == 0xb9 || opcode == 0xb3) && bytes[3] >> 4 == SP;
    if (opcode != 0xeb && opcode != 0xe3)
        return effect;
    bool from_sp = bytes[2] >> 4 == SP, has_link = opcode == 0xeb ? first <= LINK && second >= LINK : first == LINK;
    int64_t displacement = sign_extend((uint64_t)bytes[4] << 12 | (load_u16(bytes + 2, true) & 0xfffU), 20);
    effect.saves_return_address = bytes[5] == 0x24 && from_sp && has_link; /* stmg, stg */
    effect.saved_at = displacement + 8LL * (LINK - first);
    effect.restores_all = opcode == 0xeb && bytes[5] == 0x04 && second == SP; /* lmg */
    if (opcode == 0xe3 && bytes[5] == 0x71 && first == SP) {                  /* lay %r15 */
        effect.stack_change = displacement;
        effect.loses_stack = !from_sp;
    }
    return effect;
}

/* Few programs keep a back chain, but where there is one the saved r15 repeats it. */
static bool follow_link(const Dump *dump, const Registers *registers, Link *link)
{
    uint64_t saved_sp = 0;
    *link = (Link){0};
    if (!register_known(registers, SP) || !dump_read(dump, registers->values[SP], &link->caller_sp))
        return false;
    link->return_slot = link->caller_sp + SAVED_LINK;
    return dump_read(dump, link->caller_sp + SAVED_SP, &saved_sp) && saved_sp == link->caller_sp;
}

/* The address may be one before the trampoline, at it, or past its system call. */
static int32_t find_signal_context(const ElfFile *file, uint64_t address)
{
    uint16_t call = halfword_at(file, address + address % 2);
    bool is_vdso = file->segments.count == 1; /* elsewhere, two such bytes before an instruction are mostly chance */
    if (call != SIGRETURN && call != RT_SIGRETURN && is_vdso && address % 2 == 0)
        call = halfword_at(file, address - 2);
    return call == SIGRETURN ? CONTEXT_POINTER : call == RT_SIGRETURN ? RT_CONTEXT : 0;
}

static bool read_signal_context(const Dump *dump, int32_t place, Registers *registers)
{
    uint64_t context = registers->values[SP] + (uint64_t)place, value;
    if (place == CONTEXT_POINTER && !dump_read(dump, context, &context))
        return false;
    *registers = (Registers){.outside = UINT64_MAX};
    for (unsigned bit = 0; bit < 32; bit++)
        if (dump_read(dump, context + (bit < FIRST_FPR ? 16 + 8 * bit : CONTEXT_FPRS + 8 * (bit - FIRST_FPR)), &value))
            register_set(registers, slots[bit], value);
    return dump_read(dump, context + 8, &registers->pc);
}

/* A leaf may keep r15 in an FPR, which can be stale. The CFA always gives it. */
static void correct_rule(Rule *rule)
{
    const RegisterRule *sp = rule_recipe(rule, SP);
    if (sp && sp->kind == RECIPE_REGISTER && sp->operand >= FIRST_FPR)
        rule->ignored |= SLOTS(SP, SP);
}

/* A function that saved r15 left a word that holds the address of its own save area. */
static bool propose_cfa(const Dump *dump, const Registers *registers, const Rule *rule, uint64_t *attempt,
                        uint64_t *cfa)
{
    const RegisterRule *sp = rule_recipe(rule, SP);
    if (!sp || sp->kind != RECIPE_SAVED || !register_known(registers, SP))
        return false;
    for (uint64_t saved;;) {
        *cfa = registers->values[SP] + (uint64_t)rule->cfa.offset + 8 * (*attempt)++;
        if (!dump_read(dump, *cfa + (uint64_t)sp->offset, &saved))
            return false;
        if (saved == *cfa - SAVE_AREA)
            return true;
    }
}

static const HotSpotLayout hotspot = {.return_slot = 8, .entry_first_slot = 6, .entry_saves_at = 16};

const Arch arch_s390x = {
    .name = "s390x",
    .uname_names = "s390x,s390",
    .usual_mask = 0x3ffffffff,
    .elf_machine = EM_S390,
    .word_size = 8,
    .big_endian = true,
    .slot_of_bit = slots,
    .bit_count = ARRAY_LENGTH(slots),
    .slot_count = 32,
    .sp = SP,
    .sp_bit = 15,
    .fp = NO_SLOT,
    .link = LINK,
    .entry_cfa = SAVE_AREA,
    .cfa_bias = SAVE_AREA,
    .preserved = SLOTS(6, 13) | SLOTS(24, 31),
    .lazy_slots = SLOTS(FIRST_FPR, 31),
    .code_mask = UINT64_MAX,
    .result = 2,
    .v8_fp = 11,
    .go_kept_sp = 7,
    .go_injected_frame = 8,
    .interrupt_entries = "ext_int_handler,io_int_handler,mcck_int_handler,pgm_check_handler",
    .call_before = call_before,
    .instruction_before = instruction_before,
    .decode = decode,
    .decode_branch = decode_branch,
    .follow_link = follow_link,
    .hotspot = &hotspot,
    .find_signal_context = find_signal_context,
    .read_signal_context = read_signal_context,
    .correct_rule = correct_rule,
    .propose_cfa = propose_cfa,
    .proposals_need_proof = true,
};
