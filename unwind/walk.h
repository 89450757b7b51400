/* The state of unwinding one sample, shared by the files of this folder. */
#pragma once

#include "unwind/expression.h"
#include "unwind/unwinder.h"

typedef struct {
    Unwinder *unwinder;
    const Arch *arch;
    Space space;
    Dump dump;
    Registers registers;
    bool is_exact; /* the frame was interrupted rather than calling, so its link register is live */
} Walk;

const Stretch *unwinder_learn_stretch(Unwinder *unwinder, KnownSpace *known, Space space, uint64_t address);

static inline Site *unwinder_site(Unwinder *unwinder, Space space, bool is_kernel, uint64_t address)
{
    KnownSpace *known = is_kernel ? &unwinder->kernel_space
                                  : &unwinder->user_spaces[space * 0x9e3779b1U / (UINT32_MAX / KNOWN_SPACES + 1)];
    const Stretch *stretch = known->stretches,
                  *end = stretch + (known->space == space ? MIN(known->found, KNOWN_STRETCHES) : 0);
    while (stretch < end && address - stretch->first > stretch->last - stretch->first)
        stretch++;
    if (stretch == end)
        stretch = unwinder_learn_stretch(unwinder, known, space, address);
    return sites_find(&unwinder->machine->sites, stretch->image, address - stretch->bias);
}

/* NULL if the site has no file. */
static inline const Rule *unwinder_rule(Unwinder *unwinder, const Arch *arch, Site *site)
{
    const Rule *rule = atomic_load_explicit(&site->rule, memory_order_acquire);
    if (rule)
        return rule;
    Binary *binary = site->image->binary;
    if (binary->file && binary->file->header.e_machine == arch->elf_machine)
        site->rule = rule = rule_compile(arch, binary, site->address, &unwinder->rules);
    return rule;
}

static inline bool unwinder_push(Unwinder *unwinder, Site *site, uint64_t address, uint64_t sp)
{
    if (unwinder->depth == LIMIT_STACK_DEPTH)
        return false;
    unwinder->frames[unwinder->depth++] = (StackFrame){site, address, sp};
    return true;
}

/* The call instruction before a runtime address, and whether it could have led into the function at `site`. */
typedef enum { CALLER_IMPOSSIBLE, CALLER_UNREADABLE, CALLER_OF_OTHER, CALLER_POSSIBLE, CALLER_PROVEN } CallerEvidence;
CallerEvidence judge_caller(const Walk *walk, uint64_t return_address, const Site *site);

/* The bounds of the function around a site, from its symbol or its CFI. */
bool site_function(const Site *site, Range *range);

/* These turn the walk's registers into the caller's. A step by a rule fails with the reason for it. */
bool step_by_rule(Walk *walk, const Site *site, const Rule *rule, StackEnd *end);

typedef enum { GUESS_FAILED, GUESS_UNCHECKED, GUESS_CHECKED } Guess;
Guess step_by_guess(Walk *walk, const Site *site);

/* Appends the frames that the registers and the dump give. */
StackEnd walk_dump(Walk *walk);

/* Appends the chain's entries, or only those of the kernel, leaving out the ones that are known to be false. */
void walk_chain(Walk *walk, const Evidence *evidence, bool kernel_only);
