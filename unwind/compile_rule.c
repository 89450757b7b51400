#include "unwind/compile_rule.h"

#include "base/text.h"
#include "unwind/go_rules.h"
#include "unwind/roots.h"
#include "unwind/v8.h"

#include <dwarf.h>

static uint8_t slot_of_column(const Arch *arch, Dwarf_Word column)
{
    if (column < arch->slot_count)
        return (uint8_t)column;
    return arch->link_column && column == arch->link_column ? LINK_SLOT : NO_SLOT;
}

static bool is_small(Dwarf_Word offset)
{
    return (int64_t)offset == (int32_t)offset;
}

static RegisterRule expression_recipe(RecipeKind kind, const Dwarf_Op *ops, size_t count, Arena *arena)
{
    count = count > UINT16_MAX ? 0 : count;
    return (RegisterRule){
        .kind = (uint8_t)kind, .operand = (uint16_t)count, .expression = arena_copy(arena, ops, count * sizeof *ops)};
}

static RegisterRule cfa_recipe(const Arch *arch, Dwarf_Frame *frame, Arena *arena)
{
    Dwarf_Op *ops;
    size_t count;
    if (dwarf_frame_cfa(frame, &ops, &count) != 0 || !count)
        return (RegisterRule){.kind = RECIPE_UNDEFINED};
    if (count == 1 && ops->atom == DW_OP_bregx && is_small(ops->number2))
        return (RegisterRule){
            .kind = RECIPE_REGISTER, .operand = slot_of_column(arch, ops->number), .offset = (int32_t)ops->number2};
    return expression_recipe(RECIPE_VALUE_EXPRESSION, ops, count, arena);
}

/* libdw phrases every rule as an expression. The common ones are turned back into offsets. */
static RegisterRule register_recipe(const Arch *arch, Dwarf_Frame *frame, int column, Arena *arena)
{
    Dwarf_Op storage[3], *ops;
    size_t count;
    if (dwarf_frame_register(frame, column, storage, &ops, &count) != 0)
        return expression_recipe(RECIPE_VALUE_EXPRESSION, NULL, 0, arena);
    if (!count)
        return ops ? (RegisterRule){.kind = RECIPE_UNDEFINED}
                   : (RegisterRule){.kind = RECIPE_REGISTER, .operand = slot_of_column(arch, (Dwarf_Word)column)};
    if (count == 1 && ops->atom == DW_OP_regx)
        return (RegisterRule){.kind = RECIPE_REGISTER, .operand = slot_of_column(arch, ops->number)};
    bool is_value = ops[count - 1].atom == DW_OP_stack_value;
    count -= is_value;
    if (ops->atom == DW_OP_call_frame_cfa &&
        (count == 1 || (count == 2 && ops[1].atom == DW_OP_plus_uconst && is_small(ops[1].number))))
        return (RegisterRule){.kind = is_value ? RECIPE_VALUE : RECIPE_SAVED,
                              .offset = count == 2 ? (int32_t)ops[1].number : 0};
    return expression_recipe(is_value ? RECIPE_VALUE_EXPRESSION : RECIPE_SAVED_EXPRESSION, ops, count, arena);
}

static void from_frame(const Arch *arch, Dwarf_Frame *frame, Arena *arena, Rule *rule)
{
    *rule = (Rule){.kind = RULE_CFI, .sp_from_cfa = -arch->cfa_bias, .cfa = cfa_recipe(arch, frame, arena)};
    int return_column = dwarf_frame_info(frame, NULL, NULL, &rule->is_signal_frame);
    rule->return_address = register_recipe(arch, frame, return_column, arena);
    /* .debug_frame may number the link register otherwise, and libdw has no default for that number. */
    if (rule->return_address.kind == RECIPE_REGISTER && rule->return_address.operand == NO_SLOT)
        rule->return_address.operand = arch->link;

    uint8_t slot_count = arch->link_column ? REGISTER_SLOTS : arch->slot_count;
    for (uint8_t slot = 0; slot < slot_count; slot++) {
        int column = slot == LINK_SLOT ? arch->link_column : slot;
        RegisterRule recipe = column == return_column ? (RegisterRule){0} : register_recipe(arch, frame, column, arena);
        recipe.slot = slot;
        /* An expoline thunk poses as a signal frame that interrupted its target, with all registers as they are. */
        bool is_kept = !rule->is_signal_frame || slot == arch->sp || ((arch->preserved | arch->lazy_slots) >> slot & 1);
        bool is_default = recipe.kind == RECIPE_UNDEFINED ||
                          (recipe.kind == RECIPE_REGISTER && recipe.operand == slot && is_kept) ||
                          (slot == arch->sp && recipe.kind == RECIPE_VALUE && recipe.offset == rule->sp_from_cfa);
        if (!is_default)
            rule->recipes[rule->recipe_count++] = recipe;
    }
    if (arch->correct_rule)
        arch->correct_rule(rule);
}

static bool from_cfi(const Arch *arch, DsoFiles *files, uint64_t address, Arena *arena, Rule *rule)
{
    HeldRules held = dso_hold_cfi(files, address);
    bool has_rules = held.rules;
    if (has_rules)
        from_frame(arch, held.rules, arena, rule);
    cfi_release(held);
    return has_rules;
}

static bool is_entry(DsoFiles *files, uint64_t address)
{
    enum { LONGEST_UNNAMED_ENTRY = 96 };
    uint64_t entry = files->file->header.e_entry;
    if (!entry || address < entry || files->recorded.kind != DSO_FILE)
        return false;
    /* A library's entry is only the start of its text, whatever function lies there. */
    const Symbol *symbol = dso_symbol(files, address);
    if (symbol)
        return (symbol->start == entry && list_contains("_start,__start", symbol->name)) ||
               text_equal(symbol->name, "_dl_start_user");
    /* Of the files with no CFI at their entry, only the dynamic loader has no .init. */
    Range range;
    return address - entry < LONGEST_UNNAMED_ENTRY && !dso_cfi_range(files, entry, &range) &&
           !elf_file_section(files->file, ".init");
}

static bool starts_function(DsoFiles *files, uint64_t address)
{
    const Symbol *symbol = dso_symbol(files, address);
    return symbol && symbol->start == address;
}

/* Just past a trampoline's system call, the next function may begin. */
static int32_t find_signal_context(const Arch *arch, DsoFiles *files, uint64_t address)
{
    int32_t context = arch->find_signal_context ? arch->find_signal_context(files->file, address) : 0;
    return context && starts_function(files, address) ? arch->find_signal_context(files->file, address - 1) : context;
}

/* Some trampolines have no CFI for the byte before them, or for the address just past their system call. */
static bool from_neighbouring_trampoline(const Arch *arch, DsoFiles *files, uint64_t address, Arena *arena, Rule *rule)
{
    for (int side = -1; side <= 1; side += 2)
        if (from_cfi(arch, files, address + (uint64_t)side, arena, rule) && rule->is_signal_frame &&
            !starts_function(files, address))
            return true;
    return false;
}

static bool find_rule(const Arch *arch, DsoFiles *files, uint64_t address, Arena *arena, Rule *rule)
{
    enum { FIRST_INSTRUCTION = 4 };
    /* A program's CFI may say only after its first instruction that it has no caller. */
    if (address == files->file->header.e_entry && from_cfi(arch, files, address + FIRST_INSTRUCTION, arena, rule) &&
        rule->return_address.kind == RECIPE_UNDEFINED)
        return true;
    return from_cfi(arch, files, address, arena, rule) ||
           from_neighbouring_trampoline(arch, files, address, arena, rule);
}

static void note_saved_words(const Arch *arch, Rule *rule)
{
    enum { WORD = 8, FARTHEST = 1 << 14 };
    if (arch->word_size != WORD || rule->ignored || rule->cfa.kind != RECIPE_REGISTER ||
        rule->return_address.kind != RECIPE_SAVED)
        return;
    int32_t lowest = rule->return_address.offset, highest = lowest;
    uint64_t saved = 0;
    for (const RegisterRule *recipe = rule->recipes; recipe < rule->recipes + rule->recipe_count; recipe++) {
        if (recipe->kind != RECIPE_SAVED)
            return;
        lowest = MIN(lowest, recipe->offset);
        highest = MAX(highest, recipe->offset);
        saved |= 1ULL << recipe->slot;
    }
    if (lowest < -FARTHEST || highest > FARTHEST)
        return;
    rule->saved_from = (int16_t)lowest;
    rule->saved_size = (uint16_t)(highest - lowest + WORD);
    rule->saved = saved;
}

const Rule *rule_compile(const Arch *arch, DsoFiles *files, uint64_t address, Interner *rules)
{
    union {
        Rule rule;
        char room[sizeof(Rule) + REGISTER_SLOTS * sizeof(RegisterRule)];
    } draft;
    Rule *rule = &draft.rule;
    /* The code is cold, and comes while the tables are searched. */
    const uint8_t *code = elf_file_read(files->file, address - CACHE_LINE / 2, CACHE_LINE);
    if (code)
        prefetch(code, 0, 2 * (size_t)CACHE_LINE);
    bool is_found = go_find_rule(arch, files, address, rule) || find_rule(arch, files, address, &rules->arena, rule);
    int32_t context = find_signal_context(arch, files, address);
    if (context)
        *rule = (Rule){.kind = RULE_SIGNAL_CONTEXT, .is_signal_frame = true, .signal_context = (int16_t)context};
    else if (!is_found)
        *rule = (Rule){.kind = is_entry(files, address) ? RULE_ENTRY : RULE_NO_CFI};
    v8_correct_rule(arch, files, rule);
    rule->follows_call |= arch->call_before(files->file, address + 1).kind != CALL_NONE;
    rule->thread_edge = (uint8_t)find_thread_edge(arch, files, address, rule);
    note_saved_words(arch, rule);
    return intern_bytes(rules, rule, sizeof *rule + rule->recipe_count * sizeof(RegisterRule));
}
