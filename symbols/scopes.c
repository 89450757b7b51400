#include "symbols/scopes.h"

#include "base/limits.h"
#include "symbols/dies.h"
#include "symbols/unit_lines.h"

#include <dwarf.h>

/* A function, or an inlined call, on the way to a wanted address. */
typedef struct {
    Dwarf_Die die;
    uint32_t caller;   /* NONE for a physical function */
    uint32_t physical; /* the function that it is, or lies in */
    bool is_described;
    Scope function;              /* its names */
    const SourceFile *call_file; /* where the caller has it */
    uint32_t call_line;
} ScopeNode;

typedef struct {
    Dwarf_Die die;
    uint32_t node; /* the innermost around it, or NONE */
} Level;

typedef struct {
    CompilationUnit *unit;
    const WantedVec *wanted;
    uint64_t discarded_size; /* of the unit's longest discarded section */
    bool is_assembly;
    VEC(ScopeNode) nodes;
    uint32_t *innermost; /* for each wanted address */
    size_t unplaced;
    Map described; /* from an origin to a node that has its names */
} TreeWalk;

/* gold leaves each function of a discarded section at its offset in that section, where other code may lie. */
static bool is_left_by_gold(const TreeWalk *walk, Range range)
{
    if (range.end > walk->discarded_size)
        return false;
    const Symbol *symbol = dso_symbol(walk->unit->dso, range.start);
    return !symbol || symbol->start != range.start || symbol->end != range.end;
}

/* An address stays with the first function that has it, so that its chain is never made of two. */
static void claim(TreeWalk *walk, Dwarf_Die *die, uint32_t claimant)
{
    uint32_t physical = walk->nodes.items[claimant].physical;
    const Ranges *ranges = unit_ranges(walk->unit, die);
    vec_foreach (range, ranges) {
        Range among = wanted_in(walk->wanted, *range);
        if (among.start == among.end || (physical == claimant && is_left_by_gold(walk, *range)))
            continue;
        for (uint32_t *holder = &walk->innermost[among.start]; holder < &walk->innermost[among.end]; holder++) {
            walk->unplaced -= *holder == NONE;
            if (*holder == NONE || walk->nodes.items[*holder].physical == physical)
                *holder = claimant;
        }
    }
}

/* Returns whether to look among the DIE's children, and sets the node that they lie in. */
static bool enter(TreeWalk *walk, Dwarf_Die *die, uint32_t *node, bool thorough)
{
    int tag = dwarf_tag(die);
    if (tag == DW_TAG_subprogram || (tag == DW_TAG_inlined_subroutine && *node != NONE)) {
        bool is_physical = tag == DW_TAG_subprogram;
        uint32_t claimant = vec_next_index(&walk->nodes);
        vec_push(&walk->nodes, (ScopeNode){.die = *die,
                                           .caller = is_physical ? NONE : *node,
                                           .physical = is_physical ? claimant : walk->nodes.items[*node].physical});
        size_t unplaced = walk->unplaced;
        claim(walk, die, claimant);
        /* An inlined call's ranges do not always cover those of the calls inside it, so it is entered regardless. */
        bool is_kept = !is_physical || walk->unplaced < unplaced;
        walk->nodes.count -= !is_kept;
        *node = is_kept ? claimant : NONE;
        return is_kept || thorough;
    }
    uint64_t jump;
    if (*node != NONE && die_is_call_site(die) && die_tail_call(die, &jump, &(bool){0})) {
        Range among = wanted_in(walk->wanted, (Range){jump, jump + 1});
        if (among.start < among.end)
            walk->wanted->items[among.start].location->is_tail_call = true;
    }
    walk->unit->flaws |= tag == DW_TAG_invalid ? FLAW_DAMAGED : 0;
    if (tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type ||
        tag == DW_TAG_enumeration_type)
        return thorough;
    return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_lexical_block || tag == DW_TAG_try_block ||
           tag == DW_TAG_catch_block;
}

/* Takes libdw's answer to a step through the tree. */
static bool has_stepped(TreeWalk *walk, int status)
{
    walk->unit->flaws |= status < 0 ? FLAW_DAMAGED : 0;
    return status == 0;
}

/* Damage that leaves zeros reads as the end of the tree, long before that of the unit. */
static bool is_last_in_unit(Dwarf_Die *die)
{
    enum { MOST_PADDING = 16 };
    Dwarf_Die after = {0};
    Dwarf_Off offset = dwarf_dieoffset(die), end;
    if (dwarf_siblingof(die, &after) != 1 || !after.addr ||
        dwarf_nextcu(dwarf_cu_getdwarf(die->cu), offset - dwarf_cuoffset(die), &end, NULL, NULL, NULL, NULL) != 0)
        return true;
    return offset + ((uintptr_t)after.addr - (uintptr_t)die->addr) + MOST_PADDING >= end;
}

/* Only a thorough walk finds functions that are defined inside types and other functions, as gcc's lambdas are. */
static void walk_tree(TreeWalk *walk, bool thorough)
{
    enum { DIES_BETWEEN_LOOKS = 4096 };
    CompilationUnit *unit = walk->unit;
    VEC(Level) levels = {0};
    Level level = {.node = NONE};
    bool more = has_stepped(walk, dwarf_child(&unit->tree, &level.die));
    for (size_t seen = 1; more && (walk->unplaced || level.node != NONE); seen++) {
        if (seen % DIES_BETWEEN_LOOKS == 0 && progress_cancelled(unit->progress)) {
            unit->flaws |= FLAW_CANCELLED;
            break;
        }
        Level inner = {.node = level.node};
        if (enter(walk, &level.die, &inner.node, thorough) && has_stepped(walk, dwarf_child(&level.die, &inner.die))) {
            if (levels.count < 4 * (size_t)LIMIT_INLINE_DEPTH) {
                vec_push(&levels, level);
                level = inner;
                continue;
            }
            unit->flaws |= FLAW_TOO_DEEP;
        }
        Dwarf_Die next;
        while (!(more = has_stepped(walk, dwarf_siblingof(&level.die, &next))) && levels.count)
            level = levels.items[--levels.count];
        if (more)
            level.die = next;
        else if (!is_last_in_unit(&level.die))
            unit->flaws |= FLAW_DAMAGED;
    }
    vec_free(&levels);
}

/* A clone has a linkage name of its own under LTO, so the names are those of the function that it was made from. */
static void describe(TreeWalk *walk, uint32_t index)
{
    CompilationUnit *unit = walk->unit;
    ScopeNode *node = &walk->nodes.items[index];
    Dwarf_Die origin;
    bool is_sound = die_origin(&node->die, &origin);
    uint32_t twin = map_intern(&walk->described, (uintptr_t)origin.addr, 0, index);
    node->function = twin == index ? unit_name_function(unit, &origin) : walk->nodes.items[twin].function;
    uint64_t file = die_number(&node->die, DW_AT_call_file, 0);
    node->call_file =
        dwarf_hasattr(&node->die, DW_AT_call_file) ? line_table_file(&unit->lines, file, unit->strings) : NULL;
    node->call_line = (uint32_t)die_number(&node->die, DW_AT_call_line, 0);
    node->is_described = true;
    unit->flaws |= is_sound ? 0 : FLAW_DAMAGED;
    unit->flaws |= file && !node->call_file ? FLAW_DAMAGED_LINES : 0;
}

static void set_scopes(TreeWalk *walk, ResolvedLocation *location, uint32_t innermost, Scope position)
{
    Scope scopes[LIMIT_INLINE_DEPTH];
    uint32_t count = 0;
    for (uint32_t index = innermost; index != NONE; index = walk->nodes.items[index].caller) {
        const ScopeNode *node = &walk->nodes.items[index];
        if (!node->is_described)
            describe(walk, index);
        location->is_cut |= count == LIMIT_INLINE_DEPTH;
        count -= count == LIMIT_INLINE_DEPTH; /* past the limit the outer calls go, but never the physical function */
        scopes[count] = node->function;
        scopes[count].file = position.file;
        scopes[count++].line = position.line;
        position = (Scope){.file = node->call_file, .line = node->call_line};
    }
    if (!count && position.file)
        scopes[count++] = position;
    location->scopes = arena_copy(&walk->unit->strings->arena, scopes, count * sizeof *scopes);
    location->scope_count = count;
    location->is_assembly = walk->is_assembly;
}

static void set_all_scopes(TreeWalk *walk)
{
    const WantedVec *wanted = walk->wanted;
    AUTO_FREE Scope *positions = xcalloc(wanted->count, sizeof *positions);
    AUTO_FREE Dwarf_Die **functions = xcalloc(wanted->count, sizeof(Dwarf_Die *));
    for (size_t i = 0; i < wanted->count; i++)
        if (walk->innermost[i] < walk->nodes.count)
            functions[i] = &walk->nodes.items[walk->nodes.items[walk->innermost[i]].physical].die;
    if (!walk->unit->dso->recorded.target->search->skips_lines)
        unit_find_lines(walk->unit, wanted, functions, positions);
    for (size_t i = 0; i < wanted->count; i++)
        set_scopes(walk, wanted->items[i].location, walk->innermost[i], positions[i]);
}

void scopes_find(CompilationUnit *unit, const WantedVec *wanted)
{
    AUTO_FREE uint32_t *innermost = indices_new(wanted->count);
    TreeWalk walk = {.unit = unit, .wanted = wanted, .innermost = innermost, .unplaced = wanted->count};
    walk.is_assembly = die_number(&unit->tree, DW_AT_language, 0) == DW_LANG_Mips_Assembler;
    const Ranges *ranges = unit_ranges(unit, &unit->die);
    vec_foreach (range, ranges)
        walk.discarded_size = MAX(walk.discarded_size, range_is_discarded(*range) ? range->end : 0);
    walk_tree(&walk, false);
    if (walk.unplaced && !(unit->flaws & FLAW_CANCELLED))
        walk_tree(&walk, true);
    if (!(unit->flaws & FLAW_CANCELLED))
        set_all_scopes(&walk);
    map_free(&walk.described);
    vec_free(&walk.nodes);
}
