#include "symbols/scopes.h"

#include "base/limits.h"
#include "base/text.h"
#include "symbols/unit_files.h"

#include <dwarf.h>

/* A function, or an inlined call, on the way to a wanted address. */
typedef struct {
    Dwarf_Die die;
    uint32_t caller; /* NONE for a physical function */
    bool is_described;
    Scope function;              /* its names */
    const SourceFile *call_file; /* where the caller has it */
    uint32_t call_line;
} Node;

typedef struct {
    Dwarf_Die die;
    uint32_t node; /* the innermost around it, or NONE */
} Level;

typedef struct {
    Dwarf_Die *unit, *tree;
    const WantedVec *wanted;
    Interner *strings;
    DwarfImage *image;
    bool needs_lines;
    UnitFiles files;
    VEC(UnitFiles) other_files; /* of the units that hold origins, under LTO and dwz */
    Map other_files_by_unit;
    VEC(Node) nodes;
    uint32_t *innermost; /* for each wanted address */
    size_t unplaced;
    uint32_t claimant;
    Map described; /* from an origin to a node that has its names */
} Walk;

bool scopes_match_ranges(Dwarf_Die *die, const WantedVec *wanted, WantedVisitor *visit, void *context)
{
    bool matched = false;
    Dwarf_Addr base, start, end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;) {
        /* Linkers move the code that they discard to address 0 or 1. */
        if (start <= 1 || end <= start)
            continue;
        size_t first = vec_count_up_to(wanted, address, start - 1);
        if (first < wanted->count && wanted->items[first].address < end) {
            visit(context, first, vec_count_up_to(wanted, address, end - 1));
            matched = true;
        }
    }
    return matched;
}

static void claim(void *context, size_t first, size_t end)
{
    Walk *walk = context;
    bool is_physical = walk->nodes.items[walk->claimant].caller == NONE;
    for (size_t i = first; i < end; i++) {
        if (is_physical && walk->innermost[i] != NONE)
            continue;
        walk->unplaced -= walk->innermost[i] == NONE;
        walk->innermost[i] = walk->claimant;
    }
}

/* Returns whether to look among the DIE's children, and sets the node that they lie in. */
static bool enter(Walk *walk, Dwarf_Die *die, uint32_t *node, bool thorough)
{
    int tag = dwarf_tag(die);
    if (tag == DW_TAG_subprogram || (tag == DW_TAG_inlined_subroutine && *node != NONE)) {
        bool is_physical = tag == DW_TAG_subprogram;
        walk->claimant = vec_next_index(&walk->nodes);
        vec_push(&walk->nodes, (Node){.die = *die, .caller = is_physical ? NONE : *node});
        size_t unplaced = walk->unplaced;
        scopes_match_ranges(die, walk->wanted, claim, walk);
        /* An inlined call's ranges do not always cover those of the calls inside it, so it is entered regardless. */
        bool is_kept = !is_physical || walk->unplaced < unplaced;
        walk->nodes.count -= !is_kept;
        *node = is_kept ? walk->claimant : NONE;
        return is_kept || thorough;
    }
    if (tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type ||
        tag == DW_TAG_enumeration_type)
        return thorough;
    return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_lexical_block || tag == DW_TAG_try_block ||
           tag == DW_TAG_catch_block;
}

/* Only a thorough walk finds functions that are defined inside types and other functions, as gcc's lambdas are. */
static void walk_tree(Walk *walk, bool thorough)
{
    VEC(Level) levels = {0};
    Level level = {.node = NONE};
    bool more = dwarf_child(walk->tree, &level.die) == 0;
    while (more && (walk->unplaced || level.node != NONE)) {
        Level inner = {.node = level.node};
        if (enter(walk, &level.die, &inner.node, thorough) && levels.count < 4 * (size_t)LIMIT_INLINE_DEPTH &&
            dwarf_child(&level.die, &inner.die) == 0) {
            vec_push(&levels, level);
            level = inner;
            continue;
        }
        while (!(more = dwarf_siblingof(&level.die, &level.die) == 0) && levels.count)
            level = levels.items[--levels.count];
    }
    vec_free(&levels);
}

static const char *string_of(Dwarf_Die *die, unsigned name)
{
    return dwarf_formstring(dwarf_attr_integrate(die, name, &(Dwarf_Attribute){0}));
}

static Dwarf_Word number_of(Dwarf_Attribute *attribute, Dwarf_Word absent)
{
    Dwarf_Word number;
    return dwarf_formudata(attribute, &number) == 0 ? number : absent;
}

static const char *declaring_file(Walk *walk, Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    Dwarf_Die unit;
    if (!dwarf_attr_integrate(die, DW_AT_decl_file, &attribute))
        return NULL;
    UnitFiles *files = &walk->files;
    if (attribute.cu != walk->tree->cu) {
        uint32_t index =
            map_intern(&walk->other_files_by_unit, (uintptr_t)attribute.cu, 0, vec_next_index(&walk->other_files));
        if (index == walk->other_files.count) {
            bool found = dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL);
            DwarfImage *image =
                dwarf_cu_getdwarf(attribute.cu) == dwarf_cu_getdwarf(walk->unit->cu) ? walk->image : NULL;
            vec_push(&walk->other_files,
                     found ? unit_files_open(&unit, image, walk->needs_lines, walk->strings) : (UnitFiles){0});
        }
        files = &walk->other_files.items[index];
    }
    const SourceFile *file = unit_files_get(files, number_of(&attribute, UINT64_MAX));
    return file ? file->path : NULL;
}

static bool has_overloading(Dwarf_Die *unit)
{
    int language = dwarf_srclang(unit);
    return language != DW_LANG_C && language != DW_LANG_C89 && language != DW_LANG_C99 && language != DW_LANG_C11;
}

static Scope name_function(Walk *walk, Dwarf_Die *die)
{
    const char *plain = string_of(die, DW_AT_name), *linkage = string_of(die, DW_AT_linkage_name);
    linkage = linkage ? linkage : string_of(die, DW_AT_MIPS_linkage_name);
    bool is_mangled = linkage && (starts_with(linkage, "_Z") || starts_with(linkage, "_R"));
    Scope scope = {.name = intern_string(walk->strings, is_mangled || !plain ? linkage : plain)};
    scope.identity = linkage ? intern_string(walk->strings, linkage) : scope.name;
    bool is_local = !dwarf_hasattr_integrate(die, DW_AT_external);
    bool may_overload = !linkage && plain && has_overloading(walk->tree) && !text_equal(plain, "main");
    if (is_local || may_overload)
        scope.static_in = is_mangled && !strstr(linkage, "_GLOBAL__N") && !starts_with(linkage, "_ZL")
                              ? NULL
                              : declaring_file(walk, die);
    /* gcc gives no linkage name to lambdas and static overloads: only their place tells them apart. */
    if (may_overload) {
        Dwarf_Attribute attribute;
        AUTO_FREE char *placed = xprintf(
            "%s:%llu", plain, (unsigned long long)number_of(dwarf_attr_integrate(die, DW_AT_decl_line, &attribute), 0));
        scope.identity = intern_string(walk->strings, placed);
    }
    return scope;
}

static void describe(Walk *walk, uint32_t index)
{
    Node *node = &walk->nodes.items[index];
    Dwarf_Attribute attribute;
    Dwarf_Die origin;
    if (node->caller == NONE || !dwarf_formref_die(dwarf_attr(&node->die, DW_AT_abstract_origin, &attribute), &origin))
        origin = node->die;
    uint32_t twin = map_intern(&walk->described, (uintptr_t)origin.addr, 0, index);
    node->function = twin == index ? name_function(walk, &origin) : walk->nodes.items[twin].function;
    node->call_file =
        unit_files_get(&walk->files, number_of(dwarf_attr(&node->die, DW_AT_call_file, &attribute), UINT64_MAX));
    node->call_line = (uint32_t)number_of(dwarf_attr(&node->die, DW_AT_call_line, &attribute), 0);
    node->is_described = true;
}

static Scope line_at(Walk *walk, uint64_t address)
{
    Dwarf_Line *row = dwarf_getsrc_die(walk->unit, address);
    Dwarf_Files *files;
    size_t index;
    int line;
    if (!row || dwarf_lineno(row, &line) != 0 || dwarf_line_file(row, &files, &index) != 0)
        return (Scope){0};
    return (Scope){.file = unit_files_get(&walk->files, index), .line = (uint32_t)line};
}

static void set_scopes(Walk *walk, const Wanted *wanted, uint32_t innermost)
{
    Scope scopes[LIMIT_INLINE_DEPTH], position = line_at(walk, wanted->address);
    uint32_t count = 0;
    for (uint32_t index = innermost; index != NONE; index = walk->nodes.items[index].caller) {
        const Node *node = &walk->nodes.items[index];
        if (!node->is_described)
            describe(walk, index);
        wanted->location->is_cut |= count == LIMIT_INLINE_DEPTH;
        count -= count == LIMIT_INLINE_DEPTH; /* past the limit the outer calls go, but never the physical function */
        scopes[count] = node->function;
        scopes[count].file = position.file;
        scopes[count++].line = position.line;
        position = (Scope){.file = node->call_file, .line = node->call_line};
    }
    if (!count && position.file)
        scopes[count++] = position;
    wanted->location->scopes = arena_copy(&walk->strings->arena, scopes, count * sizeof *scopes);
    wanted->location->scope_count = count;
}

bool scopes_find(Dwarf_Die *unit, Dwarf_Die *tree, DwarfImage *image, bool needs_lines, const WantedVec *wanted,
                 Interner *strings)
{
    AUTO_FREE uint32_t *innermost = indices_new(wanted->count);
    Walk walk = {.unit = unit,
                 .tree = tree,
                 .wanted = wanted,
                 .strings = strings,
                 .image = image,
                 .needs_lines = needs_lines,
                 .innermost = innermost,
                 .unplaced = wanted->count};
    walk.files = unit_files_open(unit, image, needs_lines, strings);
    walk_tree(&walk, false);
    if (walk.unplaced)
        walk_tree(&walk, true);
    for (size_t i = 0; i < wanted->count; i++)
        set_scopes(&walk, &wanted->items[i], innermost[i]);
    bool has_lines = walk.files.count || !dwarf_hasattr(unit, DW_AT_stmt_list);
    unit_files_close(&walk.files);
    vec_foreach (files, &walk.other_files)
        unit_files_close(files);
    vec_free(&walk.other_files);
    map_free(&walk.other_files_by_unit);
    map_free(&walk.described);
    vec_free(&walk.nodes);
    return has_lines;
}
