/* Stacks that the kernel or the hardware walked. */
#include "unwind/walk.h"

typedef struct {
    Walk *walk;
    const UnwindInput *input;
} Chain;

static RawLocation *site_at(const Chain *chain, bool is_kernel, uint64_t address)
{
    return unwinder_site(chain->walk->unwinder, is_kernel ? chain->input->kernel_space : chain->input->space, is_kernel,
                         address);
}

/* A signal handler returns to the first instruction of its trampoline, which no call precedes. */
static bool is_before_trampoline(const Walk *walk, RawLocation *location)
{
    if (atomic_load_explicit(&location->is_no_trampoline, memory_order_relaxed))
        return false;
    const ElfFile *file = location->dso->files->file;
    bool is_odd = walk->arch && file &&
                  (location->dso->files->kind == DSO_VDSO ||
                   walk->arch->call_before(file, location->address + 1).kind == CALL_NONE);
    const Rule *rule = is_odd ? unwinder_rule(walk->unwinder, walk->arch, location) : NULL;
    bool found = rule && rule->is_signal_frame;
    atomic_store_explicit(&location->is_no_trampoline, !found, memory_order_relaxed);
    return found;
}

static void push(const Chain *chain, ChainEntry entry)
{
    const Walk *walk = chain->walk;
    uint64_t address =
        (walk->arch && !entry.is_kernel ? entry.address & walk->arch->code_mask : entry.address) - !entry.is_exact;
    RawLocation *location = site_at(chain, entry.is_kernel, address);
    if (!entry.is_exact && !entry.is_kernel && is_before_trampoline(walk, location))
        location = site_at(chain, false, ++address);
    if (!unwinder_push(walk->unwinder, location, address, 0))
        walk->unwinder->end = END_MAX_STACK;
}

typedef enum { LINK_UNKNOWN, LINK_LIVE, LINK_SAVED, LINK_ELSEWHERE } LinkState;

/* Where the function at an exact address has its return address. */
static LinkState link_state(const Chain *chain, ChainEntry top)
{
    const Arch *arch = chain->walk->arch;
    const Rule *rule = unwinder_rule(chain->walk->unwinder, arch, site_at(chain, top.is_kernel, top.address));
    if (!rule || rule->kind != RULE_CFI || rule->is_signal_frame)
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
    const Walk *walk = chain->walk;
    if (!top.is_kernel && register_known(&walk->registers, walk->arch->link) && link_state(chain, top) == LINK_LIVE)
        push(chain, (ChainEntry){.address = walk->registers.values[walk->arch->link]});
}

/* One run of entries in the same mode. */
static void push_run(const Chain *chain, const ChainEntry *entries, size_t count)
{
    const Arch *arch = chain->input->chain_is_from_branches ? NULL : chain->walk->arch;
    size_t skipped = arch && arch->chains_hold_link ? false_entry(chain, entries, count) : 0;
    for (size_t i = 0; i < count; i++) {
        bool is_filler = !entries[i].address && arch && arch->link != NO_SLOT;
        if (!is_filler && (!skipped || i != skipped))
            push(chain, entries[i]);
        if (!i && arch && !arch->chains_hold_link)
            push_caller_of_leaf(chain, entries[0]);
    }
}

void walk_chain(Walk *walk, const UnwindInput *input, bool kernel_only)
{
    Chain chain = {walk, input};
    const ChainEntry *entries = input->chain, sampled = input->sampled;
    size_t count = input->chain_length;
    if ((sampled.is_kernel || !kernel_only) && (!count || entries->is_kernel != sampled.is_kernel))
        push(&chain, sampled);
    for (size_t start = 0, end; start < count; start = end) {
        for (end = start; end < count && entries[end].is_kernel == entries[start].is_kernel;)
            end++;
        if (entries[start].is_kernel ? sampled.is_kernel : !kernel_only)
            push_run(&chain, entries + start, end - start);
    }
    if (!walk->unwinder->depth && !kernel_only)
        push(&chain, sampled);
}
