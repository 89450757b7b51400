#include "unwind/go_rules.h"

#include "symbols/go_table.h"

/* Names go with the flags, which Go 1.16 lacks. In a symbol table, assembly functions end in .abi0. */
#define ASSEMBLY(name) "runtime." name ",runtime." name ".abi0,"

enum { LONGEST_CLONE = 1024, LONGEST_PROLOGUE = 64 };

GoRole go_role(DsoFiles *files, uint64_t address)
{
    uint32_t flags;
    if (!go_function_flags(dso_go_module(files), address, &flags))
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
    for (uint64_t at = start; !size && at - start < LONGEST_PROLOGUE && go_frame_size(dso_go_module(files), at, &size);)
        at += 2;
    return size ? size : otherwise;
}

/* A function with a frame has its return address at the top of it on x86, and at the bottom elsewhere. */
bool go_find_rule(const Arch *arch, DsoFiles *files, uint64_t address, Rule *rule)
{
    uint32_t size, flags;
    if (!go_function_flags(dso_go_module(files), address, &flags))
        return false;
    GoRole role = go_role(files, address);
    /* A goroutine is given a return address in goexit, past an instruction that does nothing. */
    bool is_exit = is_named(files, address, ASSEMBLY("goexit"));
    if (is_exit || address == files->file->header.e_entry || ((flags & GO_TOP_FRAME) && role != GO_HANDLER) ||
        is_named(files, address, ASSEMBLY("mstart") ASSEMBLY("rt0_go")) || is_in_new_thread(arch, files, address)) {
        *rule = (Rule){.kind = RULE_ENTRY, .follows_call = is_exit};
        return true;
    }
    if (!go_frame_size(dso_go_module(files), address, &size) || size > INT32_MAX / 2)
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
        rule->return_address = (RegisterRule){.kind = RECIPE_REGISTER, .operand = arch->link};
    return true;
}
