/* x86_64, and i386 on either kernel. */
#include "unwind/arch.h"

enum { RBP = 6, RSP = 7, R12 = 12, ESP = 4, EBP = 5 };

/* The length of an instruction from its ModRM byte on. */
static size_t operand_length(const uint8_t *modrm, const uint8_t *end)
{
    int mode = *modrm >> 6, base = *modrm & 7;
    bool has_index = mode != 3 && base == 4;
    if (has_index && modrm + 1 < end)
        base = modrm[1] & 7;
    return 1U + has_index + (mode == 1 ? 1U : mode == 2 || (mode == 0 && base == 5) ? 4U : 0U);
}

static Call call_before(const ElfFile *file, uint64_t address)
{
    enum { LONGEST = 7 };
    const uint8_t *code = elf_file_read(file, address - LONGEST, LONGEST);
    size_t available = code ? LONGEST : 5;
    code = code ? code : elf_file_read(file, address - available, available);
    if (!code)
        return (Call){CALL_NONE, 0};
    const uint8_t *end = code + available;
    uint64_t target = address + (uint64_t)sign_extend(load_u32(end - 4, false), 32);
    if (end[-5] == 0xe8 && elf_file_read(file, target, 1))
        return (Call){CALL_DIRECT, target};
    for (const uint8_t *at = code; at + 2 <= end; at++)
        if (at[0] == 0xff && (at[1] >> 3 & 7) == 2 && at + 1 + operand_length(at + 1, end) == end)
            return (Call){CALL_INDIRECT, 0};
    return (Call){end[-5] == 0xe8 ? CALL_INDIRECT : CALL_NONE, 0};
}

static Branch decode_branch(Cursor code, uint64_t address)
{
    uint8_t opcode = cursor_u8(&code), second = opcode == 0x0f || opcode == 0xff ? cursor_u8(&code) : 0;
    bool is_short = opcode == 0xeb || (opcode & 0xf0) == 0x70,
         is_through_slot = opcode == 0xff && (second == 0x15 || second == 0x25);
    bool is_long = opcode == 0xe8 || opcode == 0xe9 || (opcode == 0x0f && (second & 0xf0) == 0x80) || is_through_slot;
    if (!is_short && !is_long)
        return (Branch){0};
    uint8_t length = is_short ? 2 : second ? 6 : 5;
    int64_t distance = is_short ? sign_extend(cursor_u8(&code), 8) : sign_extend(cursor_u32(&code), 32);
    return (Branch){code.overrun ? 0 : length, opcode == 0xe8 || second == 0x15, is_through_slot,
                    address + length + (uint64_t)distance};
}

static InstructionKind instruction_before(const ElfFile *file, uint64_t address)
{
    const uint8_t *code = elf_file_read(file, address - 2, 2);
    if (!code)
        return INSTRUCTION_OTHER;
    if ((code[0] == 0x0f && code[1] == 0x05) || (code[0] == 0xcd && code[1] == 0x80)) /* syscall, int $0x80 */
        return INSTRUCTION_SYSTEM_CALL;
    return code[1] == 0xc3 || (code[0] == 0xff && code[1] >> 3 == 0x1c) ? INSTRUCTION_JUMP
                                                                        : INSTRUCTION_OTHER; /* ret, jmp *%reg */
}

/* Only what prologues and epilogues are made of. */
static FrameEffect decode_with_word(Cursor code, int64_t word_size)
{
    const uint8_t *start = code.at;
    uint8_t first = cursor_u8(&code);
    uint8_t opcode = word_size == 8 && (first & 0xf0) == 0x40 ? cursor_u8(&code) : first;
    FrameEffect effect = {0};
    if ((opcode & 0xf0) == 0x50) {
        effect.stack_change = opcode & 8 ? word_size : -word_size;
    } else if (opcode == 0xc3) {
        effect.returns = true;
    } else {
        uint8_t operands = cursor_u8(&code);
        effect.sets_frame_pointer = opcode == 0x89 && operands == 0xe5 && (word_size == 4 || first == 0x48);
        if ((opcode == 0x83 || opcode == 0x81) && (operands == 0xec || operands == 0xc4) && first != 0x49) {
            int64_t amount = opcode == 0x83 ? sign_extend(cursor_u8(&code), 8) : sign_extend(cursor_u32(&code), 32);
            effect.stack_change = operands == 0xec ? -amount : amount;
        } else if (opcode == 0xf3 && operands == 0x0f && cursor_u8(&code) == 0x1e) { /* endbr */
            cursor_u8(&code);
        } else if (!((opcode == 0x89 || opcode == 0x31) && operands >= 0xc0 && (operands & 7) != 4)) { /* mov, xor */
            return effect;
        }
    }
    effect.length = code.overrun ? 0 : (uint8_t)(code.at - start);
    return effect;
}

static FrameEffect decode_64(Cursor code)
{
    return decode_with_word(code, 8);
}

static FrameEffect decode_32(Cursor code)
{
    return decode_with_word(code, 4);
}

static bool follow_link(const Dump *dump, const Registers *registers, Link *link)
{
    unsigned slot = dump->word_size == 8 ? RBP : EBP;
    uint64_t fp = registers->values[slot];
    *link = (Link){.return_slot = fp + dump->word_size, .caller_sp = fp + 2ULL * dump->word_size};
    return register_known(registers, slot) && dump_read(dump, fp, &link->caller_fp);
}

/* The trampolines of Go and musl have no CFI. The address may be one before one, in it, or past its system call. */
static int32_t find_signal_context(const ElfFile *file, uint64_t address)
{
    enum { FIRST_REGISTER = 40, MOVE = 7, LENGTH = 9 };
    static const uint8_t trampoline[LENGTH] = {0x48, 0xc7, 0xc0, 15, 0, 0, 0, 0x0f, 0x05}; /* mov $15, %rax; syscall */
    const uint64_t starts[] = {address + 1, address, address - MOVE, address - LENGTH};
    for (size_t i = 0; i < ARRAY_LENGTH(starts); i++) {
        const uint8_t *code = elf_file_read(file, starts[i], LENGTH);
        if (code && memcmp(code, trampoline, LENGTH) == 0 &&
            (i || instruction_before(file, starts[i]) != INSTRUCTION_JUMP))
            return FIRST_REGISTER;
    }
    return 0;
}

static bool read_signal_context(const Dump *dump, int32_t place, Registers *registers)
{
    static const uint8_t slots[] = {8, 9, 10, 11, 12, 13, 14, 15, 5, 4, RBP, 3, 1, 0, 2, RSP};
    uint64_t context = registers->values[RSP] + (uint64_t)place, value;
    *registers = (Registers){.outside = UINT64_MAX};
    for (size_t i = 0; i < ARRAY_LENGTH(slots); i++)
        if (dump_read(dump, context + 8 * i, &value))
            register_set(registers, slots[i], value);
    return dump_read(dump, context + 8 * ARRAY_LENGTH(slots), &registers->pc);
}

/* perf's order is ax bx cx dx si di bp sp ip, flags and six segments, r8 to r15. */
static const uint8_t slots_64[] = {0,       3,       2,       1,       4, 5, 6,  7,  PC_SLOT, NO_SLOT, NO_SLOT, NO_SLOT,
                                   NO_SLOT, NO_SLOT, NO_SLOT, NO_SLOT, 8, 9, 10, 11, 12,      13,      14,      15};
static const uint8_t slots_32[] = {0, 3, 1, 2, 6, 7, 5, 4, PC_SLOT};

/* Before Linux 5.8 they had no prefix. common_interrupt, since then the name of a C function, is not among them: its
 * call returns to ret_from_intr. */
static const char interrupt_entries[] =
    "ret_from_intr,apic_timer_interrupt,reschedule_interrupt,call_function_interrupt,call_function_single_interrupt,"
    "irq_work_interrupt,irq_move_cleanup_interrupt,thermal_interrupt,threshold_interrupt,deferred_error_interrupt,"
    "error_interrupt,reboot_interrupt,x86_platform_ipi,kvm_posted_intr_ipi,kvm_posted_intr_wakeup_ipi,"
    "kvm_posted_intr_nested_ipi,hyperv_callback_vector,hyperv_reenlightenment_vector,hv_stimer0_callback_vector,"
    "acrn_hv_callback_vector,xen_hvm_callback_vector,xen_do_hypervisor_callback,page_fault,async_page_fault,"
    "general_protection,stack_segment,invalid_op,device_not_available,int3,debug,machine_check,nmi,end_repeat_nmi,"
    "retint_kernel,error_exit,error_return,paranoid_exit,common_interrupt_return,restore_regs_and_return_to_kernel,"
    "native_iret,native_irq_return_iret,irq_entries_start,__irqentry_text_start,exc_xen_hypervisor_callback,"
    "asm_common_interrupt,asm_spurious_interrupt,asm_fred_entrypoint_kernel,asm_exc_*,asm_sysvec_*";

const Arch arch_x86_64 = {
    .name = "x86_64",
    .uname_names = "x86_64,amd64,x86",
    .usual_mask = 0xff0fff,
    .elf_machine = EM_X86_64,
    .word_size = 8,
    .narrow = &arch_i386,
    .slot_of_bit = slots_64,
    .bit_count = ARRAY_LENGTH(slots_64),
    .slot_count = 16,
    .sp = RSP,
    .sp_bit = 7,
    .fp = RBP,
    .link = NO_SLOT,
    .entry_cfa = 8,
    .preserved = SLOTS(3, 3) | SLOTS(RBP, RBP) | SLOTS(12, 15),
    .code_mask = UINT64_MAX,
    .go_kept_sp = R12,
    .interrupt_entries = interrupt_entries,
    .call_before = call_before,
    .instruction_before = instruction_before,
    .decode = decode_64,
    .decode_branch = decode_branch,
    .follow_link = follow_link,
    .find_signal_context = find_signal_context,
    .read_signal_context = read_signal_context,
};

const Arch arch_i386 = {
    .name = "i386",
    .uname_names = "i386,i486,i586,i686",
    .elf_machine = EM_386,
    .word_size = 4,
    .narrow = &arch_i386,
    .slot_of_bit = slots_32,
    .bit_count = ARRAY_LENGTH(slots_32),
    .slot_count = 8,
    .sp = ESP,
    .sp_bit = 7,
    .fp = EBP,
    .link = NO_SLOT,
    .entry_cfa = 4,
    .preserved = SLOTS(3, 3) | SLOTS(5, 7),
    .code_mask = UINT32_MAX,
    .go_kept_sp = EBP,
    .call_before = call_before,
    .instruction_before = instruction_before,
    .decode = decode_32,
    .decode_branch = decode_branch,
    .follow_link = follow_link,
};
