#include "unwind/step.h"
#include "unwind/guess.h"

static ValueStatus read_saved(const StackWalk *walk, const RegisterRule *recipe, uint64_t address, unsigned slot,
                              uint64_t *value)
{
    if (dump_read(&walk->dump, address, value))
        return VALUE_KNOWN;
    /* An epilogue has popped it, though the CFI does not say so: the register is live again. */
    bool is_popped = recipe->kind == RECIPE_SAVED && address < walk->dump.start &&
                     walk->registers.values[walk->arch->sp] == walk->dump.start;
    if (is_popped && !walk->arch->saves_below_sp)
        return register_read(&walk->registers, slot, value);
    return why_not_in_dump(&walk->dump, address);
}

/* A copy in a register that may be stale counts only while the original still agrees with it. */
static ValueStatus read_copy(const Registers *registers, const RegisterRule *recipe, unsigned slot, uint64_t *value)
{
    ValueStatus status = register_read(registers, recipe->operand, value);
    if (status != VALUE_KNOWN)
        return status;
    if ((registers->stale >> recipe->operand & 1) &&
        !(register_known(registers, slot) && registers->values[slot] == *value))
        return VALUE_LOST;
    *value += (uint64_t)recipe->offset;
    return VALUE_KNOWN;
}

static inline ValueStatus evaluate(const StackWalk *walk, const RegisterRule *recipe, unsigned slot, uint64_t cfa,
                                   uint64_t *value)
{
    uint64_t address = cfa + (uint64_t)recipe->offset;
    if (recipe->kind == RECIPE_SAVED)
        return dump_read(&walk->dump, address, value) ? VALUE_KNOWN : read_saved(walk, recipe, address, slot, value);
    if (recipe->kind == RECIPE_REGISTER)
        return read_copy(&walk->registers, recipe, slot, value);
    *value = address;
    if (recipe->kind == RECIPE_VALUE || recipe->kind == RECIPE_UNDEFINED)
        return recipe->kind == RECIPE_VALUE ? VALUE_KNOWN : VALUE_LOST;
    ValueStatus status =
        expression_run(recipe->expression, recipe->operand, walk->arch, &walk->registers, &walk->dump, cfa, value);
    if (status != VALUE_KNOWN || recipe->kind == RECIPE_VALUE_EXPRESSION)
        return status;
    return read_saved(walk, recipe, *value, slot, value);
}

/* Where proposals are mere guesses, exactly one must lead to a call of this very function. */
static bool recover_cfa(const StackWalk *walk, const RawLocation *location, const Rule *rule, uint64_t *cfa)
{
    const Arch *arch = walk->arch;
    if (!arch->propose_cfa || walk->is_exact || rule->cfa.kind != RECIPE_REGISTER)
        return false;
    size_t proven = 0;
    for (uint64_t attempt = 0, proposal, caller;
         arch->propose_cfa(&walk->dump, &walk->registers, rule, &attempt, &proposal);) {
        if (!arch->proposals_need_proof ||
            (evaluate(walk, &rule->return_address, NO_SLOT, proposal, &caller) == VALUE_KNOWN &&
             judge_caller(walk, caller, location) == CALLER_PROVEN)) {
            *cfa = proposal;
            proven++;
        }
    }
    return proven == 1;
}

/* The rule has recipes for the `touched` slots, which gave values for the `found` ones. */
static inline void settle_registers(StackWalk *walk, const Rule *rule, uint64_t cfa, uint64_t touched, uint64_t found)
{
    Registers *registers = &walk->registers;
    uint64_t kept = walk->arch->preserved & ~touched;
    registers->known = (registers->known & kept) | found;
    registers->outside &= kept;
    registers->stale &= kept;
    if (!register_known(registers, walk->arch->sp))
        register_set(registers, walk->arch->sp, cfa + (uint64_t)rule->sp_from_cfa);
}

static void restore_registers(StackWalk *walk, const Rule *rule, uint64_t cfa)
{
    Registers *registers = &walk->registers;
    uint64_t values[REGISTER_SLOTS], touched = 0, found = 0, outside = 0;
    for (const RegisterRule *recipe = rule->recipes; recipe < rule->recipes + rule->recipe_count; recipe++) {
        uint64_t bit = 1ULL << recipe->slot & ~rule->ignored;
        ValueStatus status = evaluate(walk, recipe, recipe->slot, cfa, &values[recipe->slot]);
        touched |= bit;
        found |= status == VALUE_KNOWN ? bit : 0;
        outside |= status == VALUE_OUTSIDE_DUMP || status == VALUE_ON_OTHER_STACK ? bit : 0;
    }
    for (uint64_t left = found; left; left &= left - 1)
        registers->values[__builtin_ctzll(left)] = values[__builtin_ctzll(left)];
    settle_registers(walk, rule, cfa, touched, found);
    registers->outside |= outside;
}

/* Does in one go what the recipes would, if the words that they read all lie in the dump. */
static inline bool restore_saved_words(StackWalk *walk, const Rule *rule, uint64_t *pc)
{
    Registers *registers = &walk->registers;
    const Dump dump = walk->dump;
    if (!rule->saved_size || !register_known(registers, rule->cfa.operand) ||
        (registers->stale >> rule->cfa.operand & 1))
        return false;
    uint64_t cfa = registers->values[rule->cfa.operand] + (uint64_t)rule->cfa.offset,
             from = cfa + (uint64_t)rule->saved_from - dump.start;
    if (from >= dump.size || dump.size - from < rule->saved_size)
        return false;
    Unwinder *unwinder = walk->unwinder;
    if (unwinder->return_slot_count < RETURN_SLOTS)
        unwinder->return_slots[unwinder->return_slot_count++] = cfa + (uint64_t)rule->return_address.offset;
    const uint8_t *words = dump.bytes + from;
    *pc = load_u64(words + (rule->return_address.offset - rule->saved_from), dump.big_endian);
    for (const RegisterRule *recipe = rule->recipes, *end = recipe + rule->recipe_count; recipe < end; recipe++)
        registers->values[recipe->slot] = load_u64(words + (recipe->offset - rule->saved_from), dump.big_endian);
    settle_registers(walk, rule, cfa, rule->saved, rule->saved);
    return true;
}

static ValueStatus follow_recipes(StackWalk *walk, const RawLocation *location, const Rule *rule, uint64_t *pc)
{
    uint64_t cfa;
    ValueStatus status = evaluate(walk, &rule->cfa, NO_SLOT, 0, &cfa);
    if (status != VALUE_KNOWN && !recover_cfa(walk, location, rule, &cfa))
        return status;
    status = evaluate(walk, &rule->return_address, walk->arch->link, cfa, pc);
    if (status == VALUE_KNOWN)
        restore_registers(walk, rule, cfa);
    return status;
}

static bool stop(StackEnd *end, ValueStatus status)
{
    *end = end_for_want_of_value(status);
    return false;
}

bool step_by_rule(StackWalk *walk, const RawLocation *location, const Rule *rule, StackEnd *end)
{
    const Arch *arch = walk->arch;
    Registers *registers = &walk->registers;
    if (rule->kind == RULE_SIGNAL_CONTEXT) {
        walk->is_exact = true;
        return (register_known(registers, arch->sp) &&
                arch->read_signal_context(&walk->dump, rule->signal_context, registers)) ||
               stop(end, VALUE_OUTSIDE_DUMP);
    }
    *end = END_COMPLETE;
    if (rule->kind == RULE_ENTRY || rule->return_address.kind == RECIPE_UNDEFINED)
        return false;
    uint64_t pc, sp = registers->values[arch->sp];
    ValueStatus status = restore_saved_words(walk, rule, &pc) ? VALUE_KNOWN : follow_recipes(walk, location, rule, &pc);
    if (status != VALUE_KNOWN)
        return stop(end, status);
    /* A function without a frame shares its caller's stack pointer, and only a signal can switch stacks. */
    pc &= arch->code_mask;
    bool has_advanced = registers->values[arch->sp] > sp || (registers->values[arch->sp] == sp && pc != registers->pc);
    registers->pc = pc;
    walk->is_exact = rule->is_signal_frame;
    if (!registers->pc && !rule->is_signal_frame)
        return false;
    return has_advanced || rule->is_signal_frame || stop(end, VALUE_LOST);
}
