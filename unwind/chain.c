#include "unwind/chain.h"

#include "symbols/go_table.h"
#include "unwind/go_rules.h"

typedef struct {
    StackWalk *walk;
    const UnwindInput *input;
} Chain;

static RawLocation *site_at(const Chain *chain, bool is_kernel, uint64_t address)
{
    return cached_location(chain->walk->unwinder->cache, is_kernel ? chain->input->kernel_space : chain->input->space,
                           is_kernel, address);
}

typedef enum {
    ROLE_UNKNOWN,
    ROLE_ORDINARY,
    ROLE_BEFORE_TRAMPOLINE, /* a signal handler returns to the next address, which no call precedes */
    ROLE_INTERRUPTS,        /* the next entry is where its function was stopped */
} FrameRole;

static FrameRole find_role(const StackWalk *walk, RawLocation *location, bool is_kernel)
{
    DsoFiles *files = location->dso->files;
    const Arch *arch = is_kernel ? walk->unwinder->machine->arch : walk->arch;
    if (!arch)
        return ROLE_ORDINARY;
    if (is_kernel) /* entry code is cut up by labels, so it goes by the return address itself */
        return files->recorded.kind == DSO_KERNEL && is_named(files, location->address + 1, arch->interrupt_entries)
                   ? ROLE_INTERRUPTS
                   : ROLE_ORDINARY;
    if (files->file && go_role(files, location->address) == GO_INJECTED)
        return ROLE_INTERRUPTS;
    bool is_odd = files->file && (files->recorded.kind == DSO_VDSO ||
                                  arch->call_before(files->file, location->address + 1).kind == CALL_NONE);
    const Rule *rule = is_odd ? cached_rule(walk->unwinder->cache, arch, location) : NULL;
    return rule && rule->is_signal_frame ? ROLE_BEFORE_TRAMPOLINE : ROLE_ORDINARY;
}

static inline FrameRole role_of(const StackWalk *walk, RawLocation *location, bool is_kernel)
{
    FrameRole role = atomic_load_explicit(&location->role, memory_order_relaxed);
    if (role == ROLE_UNKNOWN) {
        role = find_role(walk, location, is_kernel);
        atomic_store_explicit(&location->role, (unsigned char)role, memory_order_relaxed);
    }
    return role;
}

/* Returns whether the frame interrupted the next one. The last of a chain needs no symbols to tell. */
static bool push(const Chain *chain, ChainEntry entry, bool has_next)
{
    const StackWalk *walk = chain->walk;
    uint64_t address =
        (walk->arch && !entry.is_kernel ? entry.address & walk->arch->code_mask : entry.address) - !entry.is_exact;
    RawLocation *location = site_at(chain, entry.is_kernel, address);
    FrameRole role =
        (entry.is_kernel ? has_next : !entry.is_exact) ? role_of(walk, location, entry.is_kernel) : ROLE_ORDINARY;
    if (role == ROLE_BEFORE_TRAMPOLINE)
        location = site_at(chain, false, ++address);
    if (!unwinder_push(walk->unwinder, location, address, 0))
        walk->unwinder->end = END_MAX_STACK;
    return role == ROLE_INTERRUPTS;
}

typedef enum { LINK_UNKNOWN, LINK_LIVE, LINK_SAVED, LINK_ELSEWHERE } LinkState;

/* Where the function at an exact address has its return address. */
static LinkState link_state(const Chain *chain, ChainEntry top)
{
    const Arch *arch = chain->walk->arch;
    const Rule *rule = cached_rule(chain->walk->unwinder->cache, arch, site_at(chain, top.is_kernel, top.address));
    if (!rule || (rule->kind != RULE_CFI && rule->kind != RULE_GO) || rule->is_signal_frame)
        return LINK_UNKNOWN;
    if (rule->return_address.kind != RECIPE_REGISTER)
        return LINK_SAVED;
    return rule->return_address.operand == arch->link ? LINK_LIVE : LINK_ELSEWHERE;
}

static bool has_own_frame(const Chain *chain, ChainEntry top)
{
    const Rule *rule = site_at(chain, top.is_kernel, top.address)->rule;
    return rule->cfa.kind != RECIPE_REGISTER || rule->cfa.operand != chain->walk->arch->sp || rule->cfa.offset;
}

static bool returns_into_itself(const Chain *chain, ChainEntry top, ChainEntry link)
{
    const RawLocation *location = site_at(chain, top.is_kernel, top.address),
                      *other = site_at(chain, link.is_kernel, link.address - 1);
    Range range;
    return location->dso == other->dso && location_function(location, &range) &&
           other->address - range.start < range.end - range.start;
}

/* The kernel writes the address, the link register, and then the saved return address of every frame. If the function
 * has a frame, the second is a leftover or the third is not yet saved. Returns which to leave out, or 0. */
static size_t false_entry(const Chain *chain, const ChainEntry *entries, size_t count)
{
    if (count < 2)
        return 0;
    LinkState state = link_state(chain, entries[0]);
    if (state == LINK_UNKNOWN)
        return entries[1].address == entries[0].address || (count > 2 && entries[1].address == entries[2].address);
    if (!has_own_frame(chain, entries[0]))
        return returns_into_itself(chain, entries[0], entries[1]);
    return state == LINK_SAVED || (state == LINK_ELSEWHERE && returns_into_itself(chain, entries[0], entries[1])) ? 1
                                                                                                                  : 2;
}

/* A leaf that has not saved the link register is missing from the frame-pointer chain's idea of who called whom. */
static void push_caller_of_leaf(const Chain *chain, ChainEntry top)
{
    const StackWalk *walk = chain->walk;
    if (!top.is_kernel && register_known(&walk->registers, walk->arch->link) && link_state(chain, top) == LINK_LIVE)
        push(chain, (ChainEntry){.address = walk->registers.values[walk->arch->link]}, false);
}

/* With only kallsyms, an address inside a function shows as the byte before it does, and is treated like any caller's.
 */
static bool byte_before_differs(const Chain *chain, ChainEntry entry)
{
    const RawLocation *location = site_at(chain, entry.is_kernel, entry.address);
    DsoFiles *files = location->dso->files;
    const Symbol *symbol =
        files->recorded.kind == DSO_KERNEL && !files->file ? dso_symbol(files, location->address) : NULL;
    return !symbol || symbol->start == location->address;
}

/* Go keeps no back chain, so what the kernel read beyond a frame of it is no caller, but for a live link register. */
static bool ends_back_chain(const Chain *chain, const ChainEntry *entries, size_t index)
{
    const Unwinder *unwinder = chain->walk->unwinder;
    const RawLocation *last = unwinder->depth ? unwinder->frames[unwinder->depth - 1].location : NULL;
    return last && dso_go_module(last->dso->files) &&
           go_frame_size(dso_go_module(last->dso->files), last->address, &(uint32_t){0}) &&
           (index || link_state(chain, entries[0]) != LINK_LIVE);
}

/* Most entries are return addresses that were met before, in the same mapping as the one before them. With no call in
 * this loop, their look-ups overlap. Returns how many it took. */
static size_t push_ordinary_callers(const Chain *chain, const ChainEntry *entries, size_t count)
{
    Unwinder *unwinder = chain->walk->unwinder;
    bool is_kernel = entries->is_kernel;
    uint64_t mask = is_kernel ? UINT64_MAX : chain->walk->arch->code_mask;
    const MappedRange range =
        *cached_range(unwinder->cache, is_kernel ? chain->input->kernel_space : chain->input->space, is_kernel,
                      (entries->address & mask) - 1);
    const RawLocations *locations = &unwinder->machine->locations;
    StackFrame *frames = unwinder->frames + unwinder->depth;
    size_t taken = 0;
    for (count = MIN(count, LIMIT_STACK_DEPTH - unwinder->depth); taken < count; taken++) {
        uint64_t address = (entries[taken].address & mask) - 1;
        RawLocation *location = raw_locations_guess(locations, range.dso, address - range.bias);
        if (!entries[taken].address || !mapped_range_has(&range, address) ||
            !raw_location_is_at(location, range.dso, address - range.bias) ||
            atomic_load_explicit(&location->role, memory_order_relaxed) != ROLE_ORDINARY)
            break;
        frames[taken] = (StackFrame){location, address, 0};
    }
    unwinder->depth += taken;
    return taken;
}

/* One run of entries, from a context marker on. */
static void push_run(const Chain *chain, const ChainEntry *entries, size_t count)
{
    const Arch *arch = chain->input->chain_is_from_branches ? NULL : chain->walk->arch;
    size_t skipped = arch && arch->chains_hold_link ? false_entry(chain, entries, count) : 0;
    bool was_interrupted = false, may_end_early = arch && arch->fp == NO_SLOT && !entries->is_kernel;
    for (size_t i = 0; i < count; i++) {
        if (i > skipped && arch && !was_interrupted && !may_end_early)
            i += push_ordinary_callers(chain, entries + i, count - i);
        if (i == count)
            return;
        ChainEntry entry = entries[i];
        entry.is_exact |= was_interrupted && byte_before_differs(chain, entry);
        bool is_filler = !entry.address && arch && arch->link != NO_SLOT;
        if (!is_filler && (!skipped || i != skipped))
            was_interrupted = push(chain, entry, i + 1 < count);
        if (!i && arch && !arch->chains_hold_link)
            push_caller_of_leaf(chain, entries[0]);
        if (may_end_early && !is_filler && ends_back_chain(chain, entries, i))
            return;
    }
}

/* On ppc64le a marker also stands before the registers of an interrupt or a signal. */
static bool starts_run(const Chain *chain, const ChainEntry *entry)
{
    return entry->is_kernel != entry[-1].is_kernel || (entry->is_exact && !chain->input->chain_is_from_branches);
}

void walk_chain(StackWalk *walk, const UnwindInput *input, bool kernel_only)
{
    Chain chain = {walk, input};
    const ChainEntry *entries = input->chain, sampled = input->sampled;
    size_t count = input->chain_length;
    if ((sampled.is_kernel || !kernel_only) && (!count || entries->is_kernel != sampled.is_kernel))
        push(&chain, sampled, false);
    for (size_t start = 0, end; start < count; start = end) {
        for (end = start + 1; end < count && !starts_run(&chain, &entries[end]);)
            end++;
        if (entries[start].is_kernel ? sampled.is_kernel : !kernel_only)
            push_run(&chain, entries + start, end - start);
    }
    if (!walk->unwinder->depth && !kernel_only)
        push(&chain, sampled, false);
}

void continue_by_chain(StackWalk *walk, const UnwindInput *input)
{
    Unwinder *unwinder = walk->unwinder;
    const StackFrame *last = &unwinder->frames[unwinder->depth - 1];
    const ChainEntry *entry = input->chain, *end = entry + input->chain_length;
    while (entry < end && (entry->is_kernel || entry->is_exact || entry->address - 1 != last->address))
        entry++;
    GoRole role = go_role(last->location->dso->files, last->location->address);
    /* The kernel follows frame pointers, which Go keeps on x86-64 and aarch64 only. */
    if (end - entry < 2 || walk->arch->fp == NO_SLOT || walk->arch->word_size != 8 ||
        (role != GO_SWITCHES && role != GO_CALLS_VDSO))
        return;
    unwinder->end = END_RECORDED;
    for (bool was_interrupted = false; ++entry < end;)
        was_interrupted = push(&(Chain){walk, input}, (ChainEntry){entry->address, false, was_interrupted}, true);
    const Rule *rule = cached_rule(unwinder->cache, walk->arch, unwinder->frames[unwinder->depth - 1].location);
    if (rule && rule->kind == RULE_ENTRY)
        unwinder->end = END_COMPLETE;
}
