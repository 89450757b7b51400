#include "unwind/uprobes.h"

#include "unwind/step.h"

typedef enum {
    FIT_IMPOSSIBLE,
    FIT_DOUBTFUL, /* its own caller called another function, which may have jumped */
    FIT_POSSIBLE,
    FIT_PROVEN,
} ReturnFit;

/* How well the rest of the stack bears out that the walk's frame is at this return address. */
static ReturnFit judge_fit(StackWalk walk, uint64_t return_address)
{
    RawLocation *location = cached_location(walk.unwinder->cache, walk.space, false, return_address - 1);
    const Rule *rule = cached_rule(walk.unwinder->cache, walk.arch, location);
    StackEnd end;
    walk.registers.pc = return_address;
    if (!rule || rule->kind != RULE_CFI)
        return FIT_POSSIBLE;
    if (!step_by_rule(&walk, location, rule, &end))
        return end == END_BAD_FRAME ? FIT_IMPOSSIBLE : FIT_POSSIBLE;
    if (is_probe_trampoline(&walk, walk.registers.pc))
        return FIT_POSSIBLE;
    CallerEvidence evidence = judge_caller(&walk, walk.registers.pc, location);
    if (evidence == CALLER_POSSIBLE && is_named(location->dso->files, location->address, "main"))
        return FIT_PROVEN; /* which is only ever called through a pointer */
    return evidence == CALLER_PROVEN       ? FIT_PROVEN
           : evidence == CALLER_OF_OTHER   ? FIT_DOUBTFUL
           : evidence == CALLER_IMPOSSIBLE ? FIT_IMPOSSIBLE
                                           : FIT_POSSIBLE;
}

/* A count, and the ELF addresses that the binary's direct calls of one of its functions return to. */
static const uint64_t *direct_callers(const StackWalk *walk, const MappedDso *dso, uint64_t function)
{
    AnswerCache *cache = &walk->unwinder->cache->direct_callers;
    const uint64_t question[] = {dso->index, function};
    size_t start;
    if (!answer_cache_is_new(cache, question, sizeof question, &start))
        return &cache->answers.items[start];
    vec_push(&cache->answers, 0);
    const ElfFile *file = dso->files->file;
    const ElfSection *text = elf_file_code_section(file, function);
    Cursor code = elf_file_bytes(file, text);
    for (uint64_t address = text ? text->header.sh_addr : 0; cursor_left(&code); code.at++, address++) {
        Branch branch = walk->arch->decode_branch(code, address);
        if (branch.length && branch.is_call && !branch.is_through_slot &&
            branch.target - function <= (file->header.e_machine == EM_PPC64 ? 8 : 0))
            vec_push(&cache->answers, address + branch.length);
    }
    cache->answers.items[start] = cache->answers.count - start - 1;
    return &cache->answers.items[start];
}

/* Without a sample of the probe, exactly one call of the function must fit. */
static uint64_t only_fitting_call(const StackWalk *walk, const StackFrame *callee, uint64_t function)
{
    const uint64_t *callers = direct_callers(walk, callee->location->dso, function);
    uint64_t bias = callee->address - callee->location->address, found = 0;
    for (size_t i = 1; i <= *callers; i++) {
        if (judge_fit(*walk, callers[i] + bias) != FIT_PROVEN)
            continue;
        if (found)
            return 0;
        found = callers[i] + bias;
    }
    return found;
}

/* Without their stack pointers, returns of deeper calls of the same function come first, and must not fit. */
static uint64_t next_fitting_return(const StackWalk *walk, uint64_t function)
{
    enum { MOST_TRIES = 64 };
    const ProbeReturns *returns = &walk->unwinder->machine->probe_returns;
    const ProbeReturn *next = probe_returns_find(returns, walk->input->tid, function, walk->input->time);
    for (int tries = 0; next && tries < MOST_TRIES; tries++, next = probe_returns_next(returns, next))
        if (judge_fit(*walk, next->return_address) >= FIT_POSSIBLE)
            return next->return_address;
    return 0;
}

static const ProbeReturn *return_to(const StackWalk *walk, uint64_t sp)
{
    return probe_returns_find(&walk->unwinder->machine->probe_returns, walk->input->tid, sp, walk->input->time);
}

/* The next return to this stack pointer is this call's, unless its sample was lost or filtered out. */
bool restore_return_address(StackWalk *walk)
{
    const StackFrame *callee = &walk->unwinder->frames[walk->unwinder->depth - 1];
    const ProbeReturn *recorded = return_to(walk, walk->registers.values[walk->arch->sp]);
    ReturnFit fit = recorded ? judge_fit(*walk, recorded->return_address) : FIT_IMPOSSIBLE;
    uint64_t address = 0;
    Range function;
    if (fit < FIT_POSSIBLE && binary_of(callee->location->dso) && location_function(callee->location, &function)) {
        address = next_fitting_return(walk, function.start + callee->address - callee->location->address);
        address = address ? address : only_fitting_call(walk, callee, function.start);
    }
    if (!address && recorded && fit != FIT_IMPOSSIBLE)
        address = recorded->return_address;
    if (address)
        walk->registers.pc = address;
    return address;
}

/* The soonest return to a stack pointer at or a little above this one. Those of deeper calls go to lower ones. */
static const ProbeReturn *nearest_return(const StackWalk *walk, uint64_t sp, uint64_t reach)
{
    const ProbeReturn *nearest = NULL;
    for (uint64_t above = 0; above <= reach; above += walk->arch->word_size) {
        const ProbeReturn *next = return_to(walk, sp + above);
        nearest = next && (!nearest || next->time < nearest->time) ? next : nearest;
    }
    return nearest;
}

static Guess go_to_caller(StackWalk *walk, uint64_t return_address, uint64_t sp)
{
    walk->is_exact = false;
    walk->registers.known &= walk->arch->preserved;
    walk->registers.pc = return_address;
    register_set(&walk->registers, walk->arch->sp, sp);
    return GUESS_UNCHECKED;
}

/* Whether the function of that return has been entered, and its return address taken. */
static bool is_under_way(const StackWalk *walk, const ProbeReturn *next)
{
    uint64_t address;
    bool is_known = walk->arch->link == NO_SLOT
                        ? dump_read(&walk->dump, next->key - walk->arch->word_size, &address)
                        : register_read(&walk->registers, walk->arch->link, &address) == VALUE_KNOWN;
    return is_known && is_probe_trampoline(walk, address);
}

/* Where calls push their return address: the slot of the nearest above the stack pointer, or 0. */
static uint64_t find_return_slot(const StackWalk *walk, const RawLocation *location, uint64_t end, uint64_t *word)
{
    for (uint64_t slot = walk->registers.values[walk->arch->sp];
         walk->arch->link == NO_SLOT && slot < end && dump_read(&walk->dump, slot, word); slot += walk->arch->word_size)
        if (judge_caller(walk, *word, location) != CALLER_IMPOSSIBLE)
            return slot;
    return 0;
}

/* The trampoline pushes at most three words, and a displaced first instruction makes at most a small frame. */
Guess step_out_of_probe(StackWalk *walk, const RawLocation *location)
{
    enum { MOST_PUSHED = 3, SMALL_FRAME = 256, X86_SLOT = 128, X86_PAST_SYSTEM_CALL = 13, SHORTEST_SLOT = 4 };
    const Arch *arch = walk->arch;
    bool is_in_trampoline = location->address < (arch->link == NO_SLOT ? X86_SLOT : SHORTEST_SLOT);
    uint64_t sp = walk->registers.values[arch->sp],
             pushed = arch->link == NO_SLOT ? (uint64_t)MOST_PUSHED * arch->word_size : 0, word;
    const ProbeReturn *next = nearest_return(walk, sp, is_in_trampoline ? pushed : SMALL_FRAME);
    if (next && !is_in_trampoline && is_under_way(walk, next) &&
        !find_return_slot(walk, location, MIN(next->key, sp + 2ULL * arch->word_size), &word)) {
        unwinder_push(walk->unwinder, cached_location(walk->unwinder->cache, walk->space, false, next->function),
                      next->function, sp);
        return go_to_caller(walk, next->return_address, next->key);
    }
    /* Without a return probe, or once that has put it back, the return address is there to be seen. */
    uint64_t end = !is_in_trampoline                          ? sp + 2ULL * arch->word_size
                   : location->address < X86_PAST_SYSTEM_CALL ? sp
                   : next                                     ? next->key
                                                              : sp + pushed;
    uint64_t slot = find_return_slot(walk, location, end, &word);
    if (slot)
        return go_to_caller(walk, word, slot + arch->word_size);
    return next && is_in_trampoline ? go_to_caller(walk, next->return_address, next->key) : GUESS_FAILED;
}
