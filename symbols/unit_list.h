/* Sorts a binary's addresses into its compilation units. Private to symbols/. */
#pragma once

#include "symbols/unit.h"

typedef struct {
    Dwarf_Off offset;
    uint64_t size;
    WantedVec wanted;
} ListedUnit;

typedef struct {
    VEC(ListedUnit) units; /* those with an address */
    size_t total;          /* of all units */
    WordVec suspects;      /* the offsets of those whose functions may have been folded into others */
} UnitList;

DebugFlaws unit_list_fill(UnitList *list, const DwarfImage *image, Dwarf *dwarf, ResolvedLocation *locations,
                          size_t count, Progress *progress);
void unit_list_free(UnitList *list);

typedef struct {
    Range code;
    Dwarf_Off unit; /* of its header */
} UnitRange;

typedef VEC(UnitRange) UnitRanges;

/* To learn a unit's own ranges, libdw reads nearly all its abbreviations. .debug_aranges spares that, though clang
 * writes none. A unit whose entry cannot be read gets a discarded range, and one without code an empty one. */
UnitRanges read_aranges(Cursor aranges);
