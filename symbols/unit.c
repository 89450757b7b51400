#include "symbols/unit.h"

#include "base/text.h"
#include "symbols/dies.h"

#include <ctype.h>
#include <dwarf.h>

static LineTable open_table(CompilationUnit *unit, const DwarfImage *image, Dwarf_Die *die)
{
    LineTable table = {0};
    if (dwarf_hasattr(die, DW_AT_stmt_list) &&
        !line_table_open(&table, image, die_offset(die, DW_AT_stmt_list, image->sections[DEBUG_INFO], UINT64_MAX),
                         die_string(die, DW_AT_comp_dir)))
        unit->flaws |= FLAW_DAMAGED_LINES;
    return table;
}

void unit_open(CompilationUnit *unit, SplitFiles *split_files)
{
    if (unit_is_skeleton(&unit->die))
        unit->flaws |= split_unit_open(split_files, &unit->die, &unit->split);
    unit->tree = unit->split.handle.dwarf ? unit->split.tree : unit->die;
    unit->lines = open_table(unit, unit->image, &unit->die);
}

void unit_close(CompilationUnit *unit)
{
    split_unit_close(&unit->split);
    line_table_close(&unit->lines);
    vec_foreach (table, &unit->other_tables)
        line_table_close(table);
    vec_free(&unit->other_tables);
    map_free(&unit->other_tables_by_unit);
    vec_free(&unit->ranges);
}

const Ranges *unit_ranges(CompilationUnit *unit, Dwarf_Die *die)
{
    unit->ranges.count = 0;
    /* Most functions are only declared, which their abbreviation tells quickly. */
    if (!dwarf_hasattr(die, DW_AT_high_pc) && !dwarf_hasattr(die, DW_AT_ranges))
        return &unit->ranges;
    Dwarf_Addr base, start, end;
    ptrdiff_t next = 0;
    if (!unit->split.handle.dwarf || die->cu == unit->die.cu) {
        while ((next = dwarf_ranges(die, next, &base, &start, &end)) > 0)
            vec_push(&unit->ranges, (Range){start, end});
    } else if (dwarf_lowpc(die, &start) == 0 && dwarf_highpc(die, &end) == 0) {
        vec_push(&unit->ranges, (Range){start, end});
    } else if (dwarf_hasattr(die, DW_AT_ranges) && !split_unit_ranges(&unit->split, die, &unit->ranges)) {
        next = -1;
    }
    if (next < 0 || (!unit->ranges.count && dwarf_hasattr(die, DW_AT_high_pc)))
        unit->flaws |= FLAW_DAMAGED;
    return &unit->ranges;
}

Range wanted_in(const WantedVec *wanted, Range range)
{
    if (range_is_discarded(range) || range.end <= range.start)
        return (Range){0};
    size_t first = vec_count_up_to(wanted, address, range.start - 1);
    if (first == wanted->count || wanted->items[first].address >= range.end)
        return (Range){0};
    return (Range){first, vec_count_up_to(wanted, address, range.end - 1)};
}

static LineTable *table_of(CompilationUnit *unit, Dwarf_CU *holder)
{
    if (holder == unit->tree.cu)
        return &unit->lines;
    uint32_t index = map_intern(&unit->other_tables_by_unit, (uintptr_t)holder, 0, vec_next_index(&unit->other_tables));
    if (index == unit->other_tables.count) {
        Dwarf_Die die;
        const DwarfImage *image = unit->split.handle.dwarf                                       ? NULL
                                  : dwarf_cu_getdwarf(holder) == dwarf_cu_getdwarf(unit->die.cu) ? unit->image
                                                                                                 : unit->shared_image;
        bool found = image && dwarf_cu_die(holder, &die, NULL, NULL, NULL, NULL, NULL, NULL);
        vec_push(&unit->other_tables, found ? open_table(unit, image, &die) : (LineTable){0});
    }
    return &unit->other_tables.items[index];
}

const SourceFile *unit_declaring_file(CompilationUnit *unit, Dwarf_Die *function)
{
    Dwarf_Attribute attribute;
    Dwarf_Word index;
    if (dwarf_formudata(die_inherit(function, DW_AT_decl_file, &attribute), &index) != 0)
        return NULL;
    return line_table_file(table_of(unit, attribute.cu), index, unit->strings);
}

uint32_t declaring_line(Dwarf_Die *function)
{
    Dwarf_Word line;
    return dwarf_formudata(die_inherit(function, DW_AT_decl_line, &(Dwarf_Attribute){0}), &line) == 0 ? (uint32_t)line
                                                                                                      : 0;
}

static const char *inherited_string(CompilationUnit *unit, Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    if (!die_inherit(die, name, &attribute))
        return NULL;
    const char *text = dwarf_formstring(&attribute);
    unit->flaws |= text ? 0 : FLAW_DAMAGED;
    return text;
}

/* Under LTO the function's own unit tells, not the one with its code. The units that dwz makes name no language. */
static bool has_overloading(CompilationUnit *unit, Dwarf_Die *function)
{
    enum { C17 = 0x2c };
    Dwarf_Die home;
    uint64_t language = die_number(&unit->tree, DW_AT_language, 0);
    if (dwarf_diecu(function, &home, NULL, NULL))
        language = die_number(&home, DW_AT_language, language);
    return language != DW_LANG_C && language != DW_LANG_C89 && language != DW_LANG_C99 && language != DW_LANG_C11 &&
           language != C17;
}

/* One constructor or destructor is compiled to several functions, whose mangled names differ in a digit. */
static const char *identity_of(CompilationUnit *unit, const char *linkage, const char *plain)
{
    size_t length = strlen(linkage);
    const char *kind = plain && *plain == '~' && length > 4 ? linkage + length - strlen("D2Ev") : NULL;
    for (const char *at = linkage; plain && *plain && !kind && (at = strstr(at, plain)); at++)
        if (at > linkage && isdigit((unsigned char)at[-1]) && starts_with(at + strlen(plain), "C1"))
            kind = at + strlen(plain);
    if (!kind || !starts_with(linkage, "_ZN") || !strchr("CD", *kind) || !isdigit((unsigned char)kind[1]))
        return intern_string(unit->strings, linkage);
    AUTO_FREE char *common = xstrdup(linkage);
    common[kind + 1 - linkage] = '2';
    return intern_string(unit->strings, common);
}

Scope unit_name_function(CompilationUnit *unit, Dwarf_Die *function)
{
    const char *plain = inherited_string(unit, function, DW_AT_name),
               *linkage = inherited_string(unit, function, DW_AT_linkage_name);
    linkage = linkage ? linkage : inherited_string(unit, function, DW_AT_MIPS_linkage_name);
    bool is_mangled = linkage && (starts_with(linkage, "_Z") || starts_with(linkage, "_R"));
    Scope scope = {.name = intern_string(unit->strings, is_mangled || !plain ? linkage : plain)};
    scope.start_line = declaring_line(function);
    scope.identity = linkage ? identity_of(unit, linkage, plain) : scope.name;
    bool is_local = !die_inherit(function, DW_AT_external, &(Dwarf_Attribute){0});
    /* gcc gives no linkage name to lambdas and static overloads: only their place tells them apart. A static function
     * of C is known in the same way, since its header may serve both languages. */
    bool needs_place = !linkage && plain && (is_local || has_overloading(unit, function)) && !text_equal(plain, "main");
    bool is_unique = is_mangled && !strstr(linkage, "_GLOBAL__N") && !starts_with(linkage, "_ZL");
    const SourceFile *file = (is_local || needs_place) && !is_unique ? unit_declaring_file(unit, function) : NULL;
    scope.static_in = file ? file->path : NULL;
    if (needs_place) {
        AUTO_FREE char *placed = xprintf("%s:%u", plain, scope.start_line);
        scope.identity = intern_string(unit->strings, placed);
    }
    return scope;
}
