#include "unwind/go_step.h"

#include "unwind/guess.h"

static bool has_frame(const Arch *arch, const Rule *rule)
{
    return rule->cfa.offset > (arch->link == NO_SLOT ? arch->word_size : 0);
}

/* On x86-64 and aarch64, a function with a frame saves the frame pointer in the word below its return address, and
 * then points it there. This is that word's place from the stack pointer. */
static bool find_frame_record(const Arch *arch, const Rule *rule, uint64_t *place)
{
    *place = (uint64_t)(int64_t)(rule->cfa.offset + rule->return_address.offset - arch->word_size);
    return arch->fp != NO_SLOT && arch->word_size == 8 && has_frame(arch, rule);
}

static ValueStatus read_return_address(const StackWalk *walk, const Rule *rule, uint64_t sp, uint64_t *address)
{
    if (rule->return_address.kind == RECIPE_REGISTER)
        return register_read(&walk->registers, walk->arch->link, address);
    uint64_t cfa = sp + (uint64_t)rule->cfa.offset;
    if (!dump_read(&walk->dump, cfa + (uint64_t)rule->return_address.offset, address))
        return VALUE_OUTSIDE_DUMP;
    /* On ppc64le, the assembly that C or the kernel calls has a frame like C's, with a back chain in that word. */
    Link link;
    if (*address == cfa && walk->arch->fp == NO_SLOT && walk->arch->follow_link(&walk->dump, &walk->registers, &link))
        return dump_read(&walk->dump, link.return_slot, address) ? VALUE_KNOWN : VALUE_OUTSIDE_DUMP;
    return VALUE_KNOWN;
}

/* The function may not have switched yet, or not have needed to, or its old stack may lie in the dump too. Its stack
 * pointer from before counts only if it leads to a call of this very function. Only the best source for it is tried, as
 * a thread's stack is full of such calls that have returned. */
static bool find_own_frame(const StackWalk *walk, const RawLocation *location, const Rule *rule, uint64_t *sp)
{
    const Arch *arch = walk->arch;
    const Registers *registers = &walk->registers;
    uint64_t record, caller;
    if (rule->go_role != GO_PARKS && find_frame_record(arch, rule, &record) && register_known(registers, arch->fp))
        *sp = registers->values[arch->fp] - record;
    else if (rule->go_role == GO_CALLS_VDSO && register_read(registers, arch->go_kept_sp, sp) != VALUE_KNOWN)
        return false;
    /* A return address in the link register says nothing about the stack. */
    return rule->return_address.kind == RECIPE_SAVED && *sp >= registers->values[arch->sp] &&
           read_return_address(walk, rule, *sp, &caller) == VALUE_KNOWN &&
           judge_caller(walk, caller, location) == CALLER_PROVEN;
}

/* A Go function preserves no register but the frame pointer. */
static void restore_registers(StackWalk *walk, const Rule *rule, uint64_t sp)
{
    const Arch *arch = walk->arch;
    Registers *registers = &walk->registers;
    uint64_t cfa = sp + (uint64_t)rule->cfa.offset, record, value;
    registers->known &= has_frame(arch, rule) ? 0 : arch->preserved;
    registers->outside = 0;
    if (find_frame_record(arch, rule, &record) && dump_read(&walk->dump, sp + record, &value))
        register_set(registers, arch->fp, value);
    walk->is_exact = rule->go_role == GO_INJECTED;
    if (walk->is_exact && arch->link != NO_SLOT) {
        if (dump_read(&walk->dump, cfa, &value))
            register_set(registers, arch->link, value);
        else
            registers->outside = 1ULL << arch->link;
        cfa += arch->go_injected_frame;
    }
    register_set(registers, arch->sp, cfa);
}

bool step_in_go(StackWalk *walk, const RawLocation *location, const Rule *rule, StackEnd *end)
{
    Registers *registers = &walk->registers;
    uint64_t sp = registers->values[walk->arch->sp], pc;
    walk->has_left_signal_stack |= rule->go_role == GO_HANDLER;
    *end = END_BAD_FRAME;
    if (!register_known(registers, walk->arch->sp))
        return false;
    if (rule->go_role >= GO_SWITCHES && !find_own_frame(walk, location, rule, &sp)) {
        *end = END_STACK_SWITCH;
        return false;
    }
    ValueStatus status = read_return_address(walk, rule, sp, &pc);
    if (status == VALUE_OUTSIDE_DUMP)
        *end = END_DUMP_EXHAUSTED;
    if (status != VALUE_KNOWN)
        return false;
    registers->pc = pc;
    restore_registers(walk, rule, sp);
    return true;
}
