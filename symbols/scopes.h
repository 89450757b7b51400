/* Inline chains and lines for the addresses in one compilation unit, found in a single walk of its tree. */
#pragma once

#include "base/intern.h"
#include "symbols/dwarf_image.h"
#include "symbols/resolved_location.h"

typedef struct {
    uint64_t address;
    ResolvedLocation *location;
} Wanted;

typedef VEC(Wanted) WantedVec;

/* Calls `visit` with each run of the sorted addresses that the DIE covers. Returns whether there was any. */
typedef void WantedVisitor(void *context, size_t first, size_t end);
bool scopes_match_ranges(Dwarf_Die *die, const WantedVec *wanted, WantedVisitor *visit, void *context);

/* Sets the scopes of the locations. `tree` is `unit` itself unless DWARF is split. False if the unit has a line table
 * that libdw cannot read. */
bool scopes_find(Dwarf_Die *unit, Dwarf_Die *tree, DwarfImage *image, bool needs_lines, const WantedVec *wanted,
                 Interner *strings);
