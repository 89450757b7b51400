/* One compilation unit while its addresses are resolved, on one thread. Private to symbols/. */
#pragma once

#include "symbols/line_table.h"
#include "symbols/split_units.h"

typedef struct {
    uint64_t address;
    ResolvedLocation *location;
} WantedAddress;

typedef VEC(WantedAddress) WantedVec;

typedef struct {
    DsoFiles *dso;
    const DwarfImage *image, *shared_image; /* the second is that of a dwz file, or NULL */
    Interner *strings;
    Progress *progress;
    Dwarf_Die die;

    /* Set by unit_open. */
    Dwarf_Die tree; /* `die` itself, unless DWARF is split */
    SplitUnit split;
    LineTable lines;
    DebugFlaws flaws;

    VEC(LineTable) other_tables; /* of the units that hold origins, under LTO and dwz */
    Map other_tables_by_unit;
    Ranges ranges;
} CompilationUnit;

void unit_open(CompilationUnit *unit, SplitFiles *split_files);
void unit_close(CompilationUnit *unit);

/* Linkers move the code that they discard to address 0 or 1. */
static inline bool range_is_discarded(Range range)
{
    return range.start <= 1;
}

/* The code of a DIE of the unit, which need not be open. Valid until the next call. */
const Ranges *unit_ranges(CompilationUnit *unit, Dwarf_Die *die);

/* The sorted addresses that lie in a range, as a range of their indices. */
Range wanted_in(const WantedVec *wanted, Range range);

/* Where a function is declared; NULL and 0 if that is unknown. */
const SourceFile *unit_declaring_file(CompilationUnit *unit, Dwarf_Die *function);
uint32_t declaring_line(Dwarf_Die *function);

/* The name, identity and static_in of a function that is not a copy of another. */
Scope unit_name_function(CompilationUnit *unit, Dwarf_Die *function);
