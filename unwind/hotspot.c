#include "unwind/hotspot.h"

#include "unwind/guess.h"
#include "unwind/step.h"

static RawLocation *caller_at(const StackWalk *walk, uint64_t return_address)
{
    return cached_location(walk->unwinder->cache, walk->space, false, return_address - 1);
}

/* Frames hold all sorts of words, which must not each become a location. */
static const MappedDso *dso_at(const StackWalk *walk, uint64_t return_address)
{
    return cached_range(walk->unwinder->cache, walk->space, false, return_address - 1)->dso;
}

static bool returns_to_java(const StackWalk *walk, uint64_t address)
{
    return address % 2 == 0 && dso_at(walk, address)->is_of_jvm;
}

static void go_to_caller(StackWalk *walk, uint64_t return_address, uint64_t sp)
{
    walk->registers.pc = return_address;
    walk->registers.known = walk->registers.outside = walk->registers.stale = 0;
    register_set(&walk->registers, walk->arch->sp, sp);
    walk->is_exact = false;
}

/* A stub, or a method in its prologue, has no frame, and the link register leads to another piece of code. A method
 * that has a frame has there what it saved, or where its own last call returned to. */
static bool leave_frameless_code(StackWalk *walk, const RawLocation *location, uint64_t saved)
{
    uint64_t link;
    if (!walk->is_exact || register_read(&walk->registers, walk->arch->link, &link) != VALUE_KNOWN || link == saved ||
        !returns_to_java(walk, link))
        return false;
    const RawLocation *caller = caller_at(walk, link);
    const Symbol *own = dso_symbol(location->dso->files, location->address),
                 *other = dso_symbol(caller->dso->files, caller->address);
    if (!other || own == other)
        return false;
    go_to_caller(walk, link, walk->registers.values[walk->arch->sp]);
    return true;
}

/* Whether the CFI of the walk's frame leads on to a call, or out of the dump. */
static bool cfi_leads_on(StackWalk walk, RawLocation *location)
{
    const Rule *rule = cached_rule(walk.unwinder->cache, walk.arch, location);
    StackEnd end;
    if (!rule || rule->kind != RULE_CFI)
        return false;
    return step_by_rule(&walk, location, rule, &end)
               ? judge_caller(&walk, walk.registers.pc, location) != CALLER_IMPOSSIBLE
               : end == END_DUMP_EXHAUSTED;
}

/* Any frame may hold a leftover where the entry stub saves its return address. So that must lie in the JVM, and be
 * borne out by the stub's name, by the JVM's code, or by both if both are at hand. */
static bool leave_entry_stub(StackWalk *walk, const RawLocation *location, uint64_t caller_sp)
{
    const Arch *arch = walk->arch;
    uint64_t saved = caller_sp + arch->hotspot->entry_saves_at - 8ULL * arch->hotspot->entry_first_slot, pc, value;
    if (!dump_read(&walk->dump, saved + 8ULL * arch->link, &pc) || !dso_is_jvm(dso_at(walk, pc)->files))
        return false;
    StackWalk left = *walk;
    go_to_caller(&left, pc, caller_sp);
    for (unsigned slot = arch->hotspot->entry_first_slot; slot < arch->link; slot++)
        if (dump_read(&walk->dump, saved + 8ULL * slot, &value))
            register_set(&left.registers, slot, value);
    DsoFiles *files = location->dso->files;
    bool is_stub = is_named(files, location->address, "StubRoutines*,call_stub");
    bool is_entry = !binary_of(dso_at(walk, pc)) ? is_stub
                                                 : (is_stub || !dso_symbol(files, location->address)) &&
                                                       judge_caller(walk, pc, location) == CALLER_POSSIBLE &&
                                                       cfi_leads_on(left, caller_at(walk, pc));
    if (is_entry)
        *walk = left;
    return is_entry;
}

bool step_in_hotspot(StackWalk *walk, const RawLocation *location, StackEnd *end)
{
    enum { LARGEST_FRAME = 1 << 20 };
    const Arch *arch = walk->arch;
    uint64_t sp = walk->registers.values[arch->sp], caller_sp = sp, return_address = 0;
    bool has_link = dump_read(&walk->dump, sp, &caller_sp);
    bool is_sound = has_link && caller_sp > sp && caller_sp - sp < LARGEST_FRAME && caller_sp % 8 == 0;
    bool has_return = is_sound && dump_read(&walk->dump, caller_sp + arch->hotspot->return_slot, &return_address);
    if (leave_frameless_code(walk, location, return_address) ||
        (is_sound && leave_entry_stub(walk, location, caller_sp)))
        return true;
    /* Without the entry stub's slot too, the word for the return address may be a leftover. */
    bool is_dumped = has_return && dump_read(&walk->dump, caller_sp + arch->entry_cfa - 8, &(uint64_t){0});
    *end = !has_link || (is_sound && !is_dumped) ? END_DUMP_EXHAUSTED : END_NO_CFI;
    if (!is_dumped || !returns_to_java(walk, return_address))
        return false;
    go_to_caller(walk, return_address, caller_sp);
    return true;
}
