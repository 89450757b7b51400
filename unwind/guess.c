#include "unwind/guess.h"

#include "base/text.h"
#include "symbols/jit_cfi.h"
#include "symbols/plt.h"
#include "unwind/v8.h"

enum { LONGEST_SCAN = 8 << 10, LONGEST_STUB = 64, LONGEST_FRAME_IN_WORDS = 512 };

static bool is_stub(DsoFiles *files, uint64_t address)
{
    if (plt_section_holds(files->file, address) || is_named(files, address, "__x86_indirect_thunk*,__llvm_retpoline_*"))
        return true;
    const Symbol *symbol = plt_may_hold(files->file, address) ? dso_symbol(files, address) : NULL;
    return symbol && (strstr(symbol->name, ".plt_") || strstr(symbol->name, ".long_branch"));
}

/* A JIT patches its calls, and builds frames in ways that no prologue shows, so its bytes are no evidence. */
static const ElfFile *readable_code_of(const MappedDso *dso)
{
    return dso->files->recorded.kind == DSO_JIT ? NULL : dso->files->file;
}

/* The call before a return address, and the DSO that holds it. */
static Call call_at(const StackWalk *walk, uint64_t return_address, MappedDso **dso)
{
    uint64_t within;
    *dso = machine_locate(walk->unwinder->machine, walk->space, false, (return_address & walk->arch->code_mask) - 1,
                          &within);
    const ElfFile *file = binary_of(*dso);
    return file && readable_code_of(*dso) ? walk->arch->call_before(file, within + 1) : (Call){CALL_NONE, within};
}

CallerEvidence judge_caller(const StackWalk *walk, uint64_t return_address, const RawLocation *location)
{
    enum { SECOND_ENTRY = 8 }; /* on ppc64, calls from the same file skip two instructions */
    MappedDso *dso;
    Call call = call_at(walk, return_address, &dso);
    DsoFiles *files = dso->files;
    if (files->recorded.kind == DSO_JIT)
        return dso_symbol(files, call.target) ? CALLER_PROVEN : CALLER_UNREADABLE;
    if (call.kind != CALL_DIRECT)
        return call.kind == CALL_NONE ? CALLER_IMPOSSIBLE : CALLER_POSSIBLE;
    Range function;
    if (dso == location->dso &&
        (location_function(location, &function) ? call.target - function.start <= SECOND_ENTRY
                                                : location->address - call.target < LONGEST_STUB))
        return CALLER_PROVEN;
    return is_stub(files, call.target) ? CALLER_POSSIBLE : CALLER_OF_OTHER;
}

static Guess go_to_caller(StackWalk *walk, uint64_t return_address, uint64_t sp, uint64_t kept, CallerEvidence evidence)
{
    Registers *registers = &walk->registers;
    registers->pc = return_address & walk->arch->code_mask;
    registers->known &= kept;
    registers->outside = 0;
    if (sp)
        register_set(registers, walk->arch->sp, sp);
    walk->is_exact = false;
    return evidence == CALLER_PROVEN ? GUESS_CHECKED : GUESS_UNCHECKED;
}

/* A function's frame at one address. Offsets are from the stack pointer on entry. */
typedef struct {
    int64_t sp, return_slot;
    bool has_slot, has_called, has_frame_pointer, is_lost;
} FrameLayout;

static void apply(FrameLayout *layout, const FrameEffect *effect)
{
    if (effect->saves_return_address && !layout->has_slot) {
        layout->has_slot = true;
        layout->return_slot = layout->sp + effect->saved_at;
    }
    layout->sp = effect->restores_all ? 0 : layout->sp + effect->stack_change;
    layout->has_called |= effect->calls;
    layout->has_frame_pointer = (layout->has_frame_pointer || effect->sets_frame_pointer) && layout->sp < 0;
    layout->is_lost |= effect->loses_stack || layout->sp > 0;
}

/* Reads from the function's start as if it had no branches. A caller is surely past its prologue and before any
 * epilogue. For an interrupted frame that is unknown once a return, or half an epilogue, lies in the way. */
static FrameLayout read_layout(const StackWalk *walk, const RawLocation *location, uint64_t start)
{
    const Arch *arch = walk->arch;
    const ElfFile *file = location->dso->files->file;
    uint64_t length = location->address - start;
    const uint8_t *bytes = length < LONGEST_SCAN ? elf_file_read(file, start, length + 1) : NULL;
    FrameLayout layout = {.has_slot = arch->link == NO_SLOT, .is_lost = !bytes};
    if (!bytes)
        return layout;
    Cursor code = {bytes, file->bytes + file->size, file->big_endian, false};
    FrameEffect effect = arch->decode((Cursor){bytes + length, code.end, code.big_endian, false});
    if (walk->is_exact && effect.returns)
        return (FrameLayout){.has_slot = layout.has_slot};
    bool is_leaving = walk->is_exact && effect.stack_change > 0;
    while (code.at < bytes + length && (effect = arch->decode(code)).length) {
        if (!walk->is_exact && (effect.restores_all || effect.stack_change > 0 || effect.returns))
            break;
        layout.is_lost |= effect.returns;
        apply(&layout, &effect);
        code.at += effect.length;
    }
    layout.is_lost |= is_leaving && code.at < bytes + length;
    return layout;
}

/* Without a symbol, a nearby target of the call that the link register comes from is as good. */
static bool find_start(const StackWalk *walk, const RawLocation *location, uint64_t *start)
{
    Range function;
    MappedDso *dso;
    if (location_function(location, &function)) {
        *start = function.start;
        return true;
    }
    if (!register_known(&walk->registers, walk->arch->link))
        return false;
    Call call = call_at(walk, walk->registers.values[walk->arch->link], &dso);
    *start = call.target;
    return call.kind == CALL_DIRECT && dso == location->dso && location->address - call.target < LONGEST_STUB;
}

static Guess guess_from_code(StackWalk *walk, const RawLocation *location, bool *has_frame_pointer)
{
    const Arch *arch = walk->arch;
    uint64_t start, return_address;
    if (!register_known(&walk->registers, arch->sp) || !find_start(walk, location, &start))
        return GUESS_FAILED;
    FrameLayout layout = read_layout(walk, location, start);
    *has_frame_pointer = layout.has_frame_pointer && !(layout.is_lost && walk->is_exact);
    uint64_t entry_sp = walk->registers.values[arch->sp] - (uint64_t)layout.sp;
    bool in_slot = layout.has_slot && layout.return_slot >= layout.sp;
    /* Reading without branches may have met a call, or a save, that was never reached. */
    if (walk->is_exact && !layout.sp && layout.has_called && register_known(&walk->registers, arch->link) &&
        judge_caller(walk, walk->registers.values[arch->link], location) == CALLER_PROVEN)
        layout.has_called = in_slot = false;
    bool in_link = walk->is_exact && (!layout.has_called || layout.has_slot);
    if (layout.is_lost ||
        (in_slot ? !dump_read(&walk->dump, entry_sp + (uint64_t)layout.return_slot, &return_address)
                 : !in_link || register_read(&walk->registers, arch->link, &return_address) != VALUE_KNOWN))
        return GUESS_FAILED;
    /* An untouched link register is right even after a tail call. A stack slot has to prove more. */
    CallerEvidence evidence = judge_caller(walk, return_address, location);
    if (evidence < (in_slot ? CALLER_POSSIBLE : CALLER_UNREADABLE) || (*has_frame_pointer && arch->link == NO_SLOT))
        return GUESS_FAILED;
    uint64_t caller_sp = entry_sp + arch->entry_cfa - arch->cfa_bias;
    Link link;
    bool has_record = arch->fp != NO_SLOT && arch->follow_link(&walk->dump, &walk->registers, &link) &&
                      link.return_slot == entry_sp + (uint64_t)layout.return_slot;
    Guess guess = go_to_caller(walk, return_address, caller_sp, layout.sp ? 0 : arch->preserved, evidence);
    if (in_slot && has_record)
        register_set(&walk->registers, arch->fp, link.caller_fp);
    return guess;
}

/* An x86 stub has pushed at most two words, neither of which can look like a return address. */
static Guess guess_from_pushing_stub(StackWalk *walk, const RawLocation *location)
{
    uint64_t slot = walk->registers.values[walk->arch->sp], return_address;
    for (int pushed = 0; pushed <= 2 && dump_read(&walk->dump, slot, &return_address); pushed++) {
        slot += walk->arch->word_size;
        if (judge_caller(walk, return_address, location) > CALLER_IMPOSSIBLE)
            return go_to_caller(walk, return_address, slot, walk->arch->preserved, CALLER_PROVEN);
    }
    return GUESS_FAILED;
}

/* CPython 3.12 lists its trampolines in a map, without their code. On x86-64 that is known by its size: perhaps an
 * endbr64, and then sub $8, %rsp; call *%rcx; add $8, %rsp; ret. */
static Guess guess_from_python_trampoline(StackWalk *walk, const RawLocation *location)
{
    enum { SIZE = 11, ENDBR_SIZE = 4, FROM_CALL = 7, FROM_RETURN = 1, WORD = 8 };
    DsoFiles *files = location->dso->files;
    const Arch *arch = walk->arch;
    if (files->recorded.kind != DSO_JIT || arch->elf_machine != EM_X86_64 ||
        !register_known(&walk->registers, arch->sp))
        return GUESS_FAILED;
    const Symbol *symbol = dso_symbol(files, location->address);
    if (!symbol || !starts_with(symbol->name, "py::"))
        return GUESS_FAILED;
    const uint64_t size = symbol->end - symbol->start, left = symbol->end - location->address;
    uint64_t slot = walk->registers.values[arch->sp] + (left <= FROM_CALL && left > FROM_RETURN ? WORD : 0), caller;
    if ((size != SIZE && size != SIZE + ENDBR_SIZE) || !dump_read(&walk->dump, slot, &caller) ||
        judge_caller(walk, caller, location) == CALLER_IMPOSSIBLE)
        return GUESS_FAILED;
    return go_to_caller(walk, caller, slot + WORD, arch->preserved, CALLER_PROVEN);
}

/* A language runtime calls a function through assembly of its own, which then jumps to it. */
static bool calls_dispatcher(const StackWalk *walk, uint64_t return_address)
{
    MappedDso *dso;
    Call call = call_at(walk, return_address, &dso);
    Range range;
    return call.kind == CALL_DIRECT && !dso_cfi_range(dso->files, call.target, &range);
}

/* If this function keeps no frame pointer, the link belongs to some outer function, and our own return address lies
 * on the way to it. */
static bool skips_a_caller(const StackWalk *walk, const RawLocation *location, const Link *link)
{
    uint64_t slot = walk->registers.values[walk->arch->sp], word;
    if (link->return_slot - slot > (uint64_t)LONGEST_FRAME_IN_WORDS * walk->arch->word_size)
        return true;
    if (walk->arch->fp == NO_SLOT) /* a back chain cannot belong to another frame */
        return false;
    for (bool is_top = walk->is_exact; slot < link->return_slot && dump_read(&walk->dump, slot, &word);
         is_top = false) {
        MappedDso *dso;
        CallerEvidence evidence = judge_caller(walk, word, location);
        call_at(walk, word, &dso);
        /* A call of another function may have jumped here. Generated frames, though, are full of leftovers. */
        bool is_strict = is_top || location->dso->files->recorded.kind != DSO_JIT;
        if (dso->files->recorded.kind == DSO_JIT
                ? is_strict && (is_top || evidence == CALLER_PROVEN)
                : evidence >= CALLER_POSSIBLE || (is_strict && evidence == CALLER_OF_OTHER) ||
                      calls_dispatcher(walk, word))
            return true;
        slot += walk->arch->word_size;
    }
    return false;
}

/* An interrupted function that has a frame holds in the link register either its return address or, after a call, an
 * address of its own. Anything else means a leaf without a frame. */
static bool is_frameless_leaf(const StackWalk *walk, const RawLocation *location, uint64_t saved_return_address)
{
    uint64_t link, within;
    if (!walk->is_exact || register_read(&walk->registers, walk->arch->link, &link) != VALUE_KNOWN)
        return false;
    Range function;
    bool is_own = machine_locate(walk->unwinder->machine, walk->space, false, link - 1, &within) == location->dso &&
                  location_function(location, &function) && within - function.start < function.end - function.start;
    return ((link ^ saved_return_address) & walk->arch->code_mask) && !is_own;
}

static Guess guess_from_link(StackWalk *walk, const RawLocation *location, bool has_frame_pointer)
{
    const Arch *arch = walk->arch;
    Link link;
    uint64_t return_address = 0, sp = walk->registers.values[arch->sp];
    bool is_v8 = v8_has_own_links(arch, location->dso->files, location->address);
    bool is_linked = (is_v8 ? v8_follow_link(arch, &walk->dump, &walk->registers, &link)
                            : arch->follow_link(&walk->dump, &walk->registers, &link)) &&
                     link.return_slot > sp && (!link.caller_sp || link.caller_sp > sp) &&
                     dump_read(&walk->dump, link.return_slot, &return_address);
    if (is_frameless_leaf(walk, location, return_address)) {
        uint64_t caller = walk->registers.values[arch->link];
        bool is_credible =
            (is_v8 || !readable_code_of(location->dso)) && judge_caller(walk, caller, location) == CALLER_POSSIBLE;
        return is_credible ? go_to_caller(walk, caller, sp, arch->preserved, CALLER_POSSIBLE) : GUESS_FAILED;
    }
    CallerEvidence evidence = is_linked ? judge_caller(walk, return_address, location) : CALLER_IMPOSSIBLE;
    bool may_be_ours = evidence != CALLER_OF_OTHER || calls_dispatcher(walk, return_address);
    if (evidence == CALLER_IMPOSSIBLE ||
        (!has_frame_pointer && (!may_be_ours || skips_a_caller(walk, location, &link))))
        return GUESS_FAILED;
    walk->registers.values[arch->sp] = link.return_slot; /* a lower bound, if the link gives no better */
    Guess guess = go_to_caller(walk, return_address, link.caller_sp, 0, evidence);
    if (is_v8 || arch->fp != NO_SLOT)
        register_set(&walk->registers, is_v8 ? arch->v8_fp : arch->fp, link.caller_fp);
    return guess;
}

Guess step_by_guess(StackWalk *walk, const RawLocation *location)
{
    const DsoFiles *files = location->dso->files;
    const ElfFile *file =
        jit_cfi_yields_to_code(files->jit_code, location->address) ? files->file : readable_code_of(location->dso);
    if (file && file->header.e_machine != walk->arch->elf_machine)
        return GUESS_FAILED;
    if (file && walk->arch->link == NO_SLOT && plt_section_holds(file, location->address))
        return guess_from_pushing_stub(walk, location);
    if (v8_has_own_links(walk->arch, location->dso->files, location->address))
        return guess_from_link(walk, location, false);
    bool has_frame_pointer = false;
    Guess guess =
        file ? guess_from_code(walk, location, &has_frame_pointer) : guess_from_python_trampoline(walk, location);
    return guess == GUESS_FAILED ? guess_from_link(walk, location, has_frame_pointer) : guess;
}
