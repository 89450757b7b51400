#include "unwind/go.h"

#include "symbols/go_table.h"
#include "unwind/walk.h"

/* Names go with the flags, which Go 1.16 lacks. In a symbol table, assembly functions end in .abi0. */
#define ASSEMBLY(name) "runtime." name ",runtime." name ".abi0,"

enum { LONGEST_CLONE = 1024, LONGEST_PROLOGUE = 64 };

GoRole go_role(DsoFiles *files, uint64_t address)
{
    uint32_t flags;
    if (!go_function_flags(files, address, &flags))
        return GO_ORDINARY;
    if (is_named(files, address, ASSEMBLY("asyncPreempt") ASSEMBLY("sigpanic0") "runtime.sigpanic"))
        return GO_INJECTED;
    if (is_named(files, address, ASSEMBLY("sigtramp") "sigtramp"))
        return GO_HANDLER;
    if (is_named(files, address, ASSEMBLY("mcall") ASSEMBLY("morestack") ASSEMBLY("morestack_noctxt") ASSEMBLY("gogo")))
        return GO_PARKS;
    if (is_named(files, address, ASSEMBLY("nanotime1") ASSEMBLY("walltime") ASSEMBLY("walltime1")))
        return GO_CALLS_VDSO;
    bool switches = is_named(files, address, ASSEMBLY("systemstack") ASSEMBLY("asmcgocall") ASSEMBLY("cgocallback"));
    return switches || (flags & GO_WRITES_SP) ? GO_SWITCHES : GO_ORDINARY;
}

/* In clone, the parent returns right after the system call. The rest is the new thread's. */
static bool is_in_new_thread(const Arch *arch, DsoFiles *files, uint64_t address)
{
    if (!is_named(files, address, ASSEMBLY("clone")))
        return false;
    InstructionKind awaited = INSTRUCTION_SYSTEM_CALL;
    for (uint64_t at = dso_symbol(files, address)->start; at <= address && address - at < LONGEST_CLONE; at++) {
        if (arch->instruction_before(files->file, at) != awaited)
            continue;
        if (awaited == INSTRUCTION_JUMP)
            return true;
        awaited = INSTRUCTION_JUMP;
    }
    return false;
}

/* The table adds what a function takes from the other stack to the frame on its own. */
static uint32_t size_after_prologue(DsoFiles *files, uint64_t start, uint32_t otherwise)
{
    uint32_t size = 0;
    for (uint64_t at = start; !size && at - start < LONGEST_PROLOGUE && go_frame_size(files, at, &size);)
        at += 2;
    return size ? size : otherwise;
}

/* A function with a frame has its return address at the top of it on x86, and at the bottom elsewhere. */
bool go_find_rule(const Arch *arch, DsoFiles *files, uint64_t address, Rule *rule)
{
    uint32_t size, flags;
    if (!go_function_flags(files, address, &flags))
        return false;
    GoRole role = go_role(files, address);
    /* A goroutine is given a return address in goexit, past an instruction that does nothing. */
    bool is_exit = is_named(files, address, ASSEMBLY("goexit"));
    if (is_exit || address == files->file->header.e_entry || ((flags & GO_TOP_FRAME) && role != GO_HANDLER) ||
        is_named(files, address, ASSEMBLY("mstart") ASSEMBLY("rt0_go")) || is_in_new_thread(arch, files, address)) {
        *rule = (Rule){.kind = RULE_ENTRY, .follows_call = is_exit};
        return true;
    }
    if (!go_frame_size(files, address, &size) || size > INT32_MAX / 2)
        return false;
    const Symbol *function = role == GO_SWITCHES || role == GO_CALLS_VDSO ? dso_symbol(files, address) : NULL;
    if (function && function->start == address)
        role = GO_ORDINARY;
    else if (function && size && arch->link != NO_SLOT)
        size = size_after_prologue(files, function->start, size);
    int32_t pushed = arch->link == NO_SLOT ? arch->word_size : 0;
    *rule = (Rule){.kind = RULE_GO,
                   .go_role = (uint8_t)role,
                   .cfa = {.kind = RECIPE_REGISTER, .operand = arch->sp, .offset = (int32_t)size + pushed},
                   .return_address = {.kind = RECIPE_SAVED, .offset = pushed ? -pushed : -(int32_t)size}};
    if (!size && !pushed)
        rule->return_address = (Recipe){.kind = RECIPE_REGISTER, .operand = arch->link};
    return true;
}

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

static Outcome read_return_address(const Walk *walk, const Rule *rule, uint64_t sp, uint64_t *address)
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
static bool find_own_frame(const Walk *walk, const RawLocation *location, const Rule *rule, uint64_t *sp)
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
static void restore_registers(Walk *walk, const Rule *rule, uint64_t sp)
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

bool step_in_go(Walk *walk, const RawLocation *location, const Rule *rule, StackEnd *end)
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
    Outcome outcome = read_return_address(walk, rule, sp, &pc);
    if (outcome == VALUE_OUTSIDE_DUMP)
        *end = END_DUMP_EXHAUSTED;
    if (outcome != VALUE_KNOWN)
        return false;
    registers->pc = pc;
    restore_registers(walk, rule, sp);
    return true;
}
