#include "unwind/roots.h"

bool is_fiber_maker(const RawLocation *location)
{
    const Symbol *symbol = dso_symbol(location->dso->files, location->address);
    return symbol && strstr(symbol->name, "make_fcontext");
}

/* makecontext and its kin plant the first instruction of a function. Boost.Context plants a label in its assembly that
 * nothing else leads to, and that may have no name. */
bool is_planted(const Arch *arch, const RawLocation *location, const Rule *rule)
{
    Range range;
    return (location_function(location, &range) && range.start == location->address) || is_fiber_maker(location) ||
           (rule->kind == RULE_NO_CFI &&
            arch->instruction_before(location->dso->files->file, location->address) == INSTRUCTION_JUMP);
}

static bool has_no_caller(DsoFiles *files, uint64_t address)
{
    Dwarf_Op storage[3], *ops;
    size_t count;
    HeldRules held = dso_hold_cfi(files, address);
    Dwarf_Frame *frame = held.rules;
    bool is_undefined =
        frame && dwarf_frame_register(frame, dwarf_frame_info(frame, NULL, NULL, NULL), storage, &ops, &count) == 0 &&
        !count && ops;
    cfi_release(held);
    return is_undefined;
}

/* A stripped glibc has no name for clone3. The new thread's own code comes right after, with CFI that ends stacks. */
static bool precedes_thread_start(DsoFiles *files, uint64_t address)
{
    enum { REACH = 32, STEP = 4 };
    if (files->file->header.e_entry - address <= REACH)
        return false;
    for (uint64_t ahead = STEP; ahead <= REACH; ahead += STEP)
        if (has_no_caller(files, address + ahead))
            return true;
    return false;
}

/* Symbols are asked last, so that most binaries are unwound without them. */
ThreadEdge find_thread_edge(const Arch *arch, DsoFiles *files, uint64_t address, const Rule *rule)
{
    enum { TO_BRANCH = 12, TO_CALL = 64 };
    if (!follows_system_call(arch, files->file, address, rule->kind == RULE_NO_CFI ? TO_CALL : TO_BRANCH))
        return EDGE_NONE;
    if (follows_system_call(arch, files->file, address, 0) && has_no_caller(files, address - 1) &&
        !has_no_caller(files, address))
        return EDGE_AFTER_EXIT;
    bool is_clone = dso_symbol(files, address) ? is_named(files, address,
                                                          "clone,__clone,__GI___clone,clone3,__clone3,__GI___clone3,"
                                                          "runtime.clone,runtime.clone.abi0")
                                               : follows_system_call(arch, files->file, address, TO_BRANCH) &&
                                                     precedes_thread_start(files, address);
    return is_clone ? EDGE_AFTER_CLONE : EDGE_NONE;
}
