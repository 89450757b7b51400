#include "unwind/missing_registers.h"

#include "base/text.h"
#include "symbols/plt.h"
#include "unwind/frame_size.h"
#include "unwind/guess.h"
#include "unwind/step.h"

static bool is_missing(const StackWalk *walk, const RegisterRule *recipe)
{
    return recipe->kind == RECIPE_REGISTER && !register_known(&walk->registers, recipe->operand) &&
           !(walk->registers.outside >> recipe->operand & 1);
}

bool lacks_register(const StackWalk *walk, const Rule *rule)
{
    return (rule->kind == RULE_CFI || rule->kind == RULE_GO) &&
           (is_missing(walk, &rule->cfa) || is_missing(walk, &rule->return_address));
}

static RawLocation *location_at(const StackWalk *walk, uint64_t address)
{
    return cached_location(walk->unwinder->cache, walk->space, false, address);
}

/* The call before a return address. Its target is a runtime address. */
static Call call_before(const StackWalk *walk, uint64_t return_address, DsoFiles **files, uint64_t *bias)
{
    return_address &= walk->arch->code_mask;
    const MappedRange *range = cached_range(walk->unwinder->cache, walk->space, false, return_address - 1);
    const ElfFile *file = binary_of(range->dso);
    *files = range->dso->files;
    *bias = range->bias;
    if (!file || (*files)->recorded.kind == DSO_JIT)
        return (Call){CALL_NONE, 0};
    Call call = walk->arch->call_before(file, return_address - range->bias);
    return (Call){call.kind, call.target + range->bias};
}

/* The name of the function that the call before a return address reaches through the PLT, with its "@plt"; or NULL. */
static const char *stub_called(const StackWalk *walk, uint64_t return_address)
{
    DsoFiles *files;
    uint64_t bias;
    Call call = call_before(walk, return_address, &files, &bias);
    const Symbol *stub = call.kind == CALL_DIRECT && plt_may_hold(files->file, call.target - bias)
                             ? dso_symbol(files, call.target - bias)
                             : NULL;
    return stub && ends_with(stub->name, "@plt") ? stub->name : NULL;
}

static bool is_same_name(const char *a, const char *b)
{
    size_t length = strcspn(a, "@");
    return length == strcspn(b, "@") && memcmp(a, b, length) == 0;
}

static bool has_name(const RawLocation *location, const char *name)
{
    const Symbol *symbol = dso_symbol(location->dso->files, location->address);
    size_t count = 0;
    const Symbol *aliases = symbol ? dso_aliases(location->dso->files, symbol->start, &count) : NULL;
    for (size_t i = 0; i < count; i++)
        if (is_same_name(aliases[i].name, name))
            return true;
    return symbol && is_same_name(symbol->name, name);
}

/* Like judge_caller, but a call through the PLT goes by its name. */
static CallerEvidence judge(const StackWalk *walk, uint64_t return_address, const RawLocation *callee)
{
    const char *stub = stub_called(walk, return_address);
    return !stub                    ? judge_caller(walk, return_address, callee)
           : has_name(callee, stub) ? CALLER_PROVEN
                                    : CALLER_OF_OTHER;
}

/* Earlier calls leave whole chains of return addresses behind, which lead into the live frames. There such a chain
 * meets a call that is not of its last function, but of `found`, whose frame we look for. The walk has just left that.
 */
static bool is_borne_out(StackWalk walk, const RawLocation *found)
{
    for (size_t depth = 0; depth < LIMIT_STACK_DEPTH; depth++) {
        RawLocation *location = location_at(&walk, walk.registers.pc - 1);
        const Rule *rule = cached_rule(walk.unwinder->cache, walk.arch, location);
        StackEnd end;
        if (!rule || rule->kind != RULE_CFI || rule->is_signal_frame || lacks_register(&walk, rule))
            return true;
        if (!rule->follows_call)
            return false;
        if (!step_by_rule(&walk, location, rule, &end))
            return end == END_COMPLETE ? rule->return_address.kind == RECIPE_UNDEFINED : end == END_DUMP_EXHAUSTED;
        if (location_at(&walk, walk.registers.pc - 1)->dso->files->recorded.kind == DSO_UNKNOWN ||
            (judge(&walk, walk.registers.pc, location) == CALLER_OF_OTHER &&
             judge(&walk, walk.registers.pc, found) == CALLER_PROVEN))
            return false;
    }
    return true;
}

/* Makes the step with this CFA in *trial, and says what speaks for the caller that it leads to. */
static CallerEvidence try_cfa(const StackWalk *walk, const RawLocation *location, const Rule *rule, uint64_t cfa,
                              StackWalk *trial)
{
    StackEnd end;
    *trial = *walk;
    register_set(&trial->registers, rule->cfa.operand, cfa - (uint64_t)rule->cfa.offset);
    /* On s390x a function saves the stack pointer too, which then has to agree. */
    if (!step_by_rule(trial, location, rule, &end) ||
        trial->registers.values[walk->arch->sp] != cfa - walk->arch->cfa_bias)
        return CALLER_IMPOSSIBLE;
    CallerEvidence evidence = judge(walk, trial->registers.pc, location);
    return evidence >= CALLER_OF_OTHER && is_borne_out(*trial, location) ? evidence : CALLER_IMPOSSIBLE;
}

/* Where the code gives the frame's size, any call will do, as it may have led here by a jump. Otherwise it has to name
 * this very function. A call through a pointer may be the live one or a leftover, so the search ends there. */
static bool step_without_frame_pointer(StackWalk *walk, const RawLocation *location, const Rule *rule)
{
    const Arch *arch = walk->arch;
    uint64_t sp = walk->registers.values[arch->sp], size = 0, cfa;
    bool is_known = arch->propose_cfa && !arch->proposals_need_proof &&
                    arch->propose_cfa(&walk->dump, &walk->registers, rule, &(uint64_t){0}, &cfa);
    if (!is_known) {
        is_known = fixed_frame_size(arch, location, rule, &size);
        cfa = is_known ? sp + size : sp;
    }
    StackWalk trial;
    CallerEvidence evidence = try_cfa(walk, location, rule, cfa, &trial);
    bool is_found = is_known && evidence != CALLER_IMPOSSIBLE;
    while (!is_found && evidence < CALLER_POSSIBLE && cfa - walk->dump.start < walk->dump.size + arch->entry_cfa)
        evidence = try_cfa(walk, location, rule, cfa += arch->word_size, &trial);
    if (!is_found && evidence != CALLER_PROVEN)
        return false;
    *walk = trial;
    return true;
}

/* A function that has not saved the link register leaves no trace of its caller. But the caller's own return address is
 * on the stack, and the call before that names it. */
typedef struct {
    const StackWalk *walk;
    const RawLocation *leaf;
    const Rule *rule;
    SymbolTable symbols; /* of the leaf's binary, with all aliases */
    uint64_t function;   /* the runtime address of the caller, or 0 */
    StackFrame frame;
    StackWalk beyond; /* that frame */
    bool is_ambiguous;
} CallerSearch;

/* Whether the caller's frame, were it at this return address, would hold its own in the word that named it. */
static bool fits(const CallerSearch *search, uint64_t return_address, uint64_t naming_word, StackFrame *frame,
                 StackWalk *result)
{
    StackEnd end;
    StackWalk beyond = *search->walk;
    register_set(&beyond.registers, search->rule->return_address.operand, return_address);
    if (!step_by_rule(&beyond, search->leaf, search->rule, &end))
        return false;
    uint64_t sp = beyond.registers.values[beyond.arch->sp];
    RawLocation *caller = location_at(&beyond, return_address - 1);
    const Rule *rule = cached_rule(beyond.unwinder->cache, beyond.arch, caller);
    if (!rule || (rule->kind != RULE_CFI && rule->kind != RULE_GO) || is_missing(&beyond, &rule->return_address))
        return false;
    bool has_stepped = is_missing(&beyond, &rule->cfa) ? step_without_frame_pointer(&beyond, caller, rule)
                                                       : step_by_rule(&beyond, caller, rule, &end);
    if (!has_stepped || beyond.registers.pc != (naming_word & beyond.arch->code_mask) || !is_borne_out(beyond, caller))
        return false;
    *frame = (StackFrame){caller, return_address - 1, sp};
    *result = beyond;
    return true;
}

static void try_function(CallerSearch *search, uint64_t start, uint64_t naming_word)
{
    const StackWalk *walk = search->walk;
    RawLocation *entry = location_at(walk, start);
    const ElfFile *file = binary_of(entry->dso);
    Range function;
    const uint8_t *bytes = file && start != search->function && location_function(entry, &function)
                               ? elf_file_read(file, entry->address, function.end - entry->address)
                               : NULL;
    if (!bytes)
        return;
    Cursor code = cursor_over(bytes, (size_t)(function.end - entry->address), file->big_endian);
    for (FrameEffect effect; (effect = walk->arch->decode(code)).length;) {
        code.at += effect.length;
        uint64_t return_address = start + (uint64_t)(code.at - bytes);
        if (!effect.calls || judge(walk, return_address, search->leaf) != CALLER_PROVEN ||
            !fits(search, return_address, naming_word, &search->frame, &search->beyond))
            continue;
        search->is_ambiguous |= search->function && search->function != start;
        if (search->function == start) /* with several calls, the frame claims no line but the function's first */
            search->frame = (StackFrame){entry, start, search->frame.sp};
        search->function = start;
    }
}

static void try_word(CallerSearch *search, uint64_t word, uint64_t leaf_bias)
{
    DsoFiles *files;
    uint64_t bias;
    Call call = call_before(search->walk, word, &files, &bias);
    const char *stub = stub_called(search->walk, word);
    if (call.kind == CALL_DIRECT && !stub)
        try_function(search, call.target, word);
    if (!stub)
        return;
    if (!search->symbols.symbols.count)
        symbol_table_add_elf(&search->symbols, search->leaf->dso->files->file);
    vec_foreach (symbol, &search->symbols.symbols)
        if (is_same_name(symbol->name, stub))
            try_function(search, symbol->start + leaf_bias, word);
}

/* Pushes the caller's frame, and steps over that too. */
static bool step_without_link(StackWalk *walk, const RawLocation *leaf, const Rule *rule)
{
    enum { LARGEST_FRAME = 16 << 10 };
    CallerSearch search = {walk, leaf, .rule = rule};
    uint64_t sp = walk->registers.values[walk->arch->sp], word;
    uint64_t bias = cached_range(walk->unwinder->cache, walk->space, false, walk->registers.pc)->bias;
    for (uint64_t at = sp; at - sp < LARGEST_FRAME && dump_read(&walk->dump, at, &word); at += walk->arch->word_size)
        try_word(&search, word, bias);
    symbol_table_free(&search.symbols);
    if (!search.function || search.is_ambiguous)
        return false;
    *walk = search.beyond;
    return unwinder_push(walk->unwinder, search.frame.location, search.frame.address, search.frame.sp);
}

bool step_without_register(StackWalk *walk, const RawLocation *location, const Rule *rule, StackEnd *end)
{
    size_t certain = walk->unwinder->depth;
    *end = END_NO_REGISTERS;
    bool lacks_base = is_missing(walk, &rule->cfa), lacks_link = is_missing(walk, &rule->return_address);
    if (lacks_base == lacks_link || !register_known(&walk->registers, walk->arch->sp) ||
        !(lacks_link ? step_without_link(walk, location, rule) : step_without_frame_pointer(walk, location, rule)))
        return false;
    walk->unwinder->inferred_from = MIN(walk->unwinder->inferred_from, certain);
    return true;
}
