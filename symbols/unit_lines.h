/* The lines of the addresses in one compilation unit. Private to symbols/. */
#pragma once

#include "symbols/unit.h"

/* Sets the file and line of each wanted address that has them. `functions` holds each one's physical function or NULL:
 * code that the linker folded has the rows of several functions, and only those of that one count. */
void unit_find_lines(CompilationUnit *unit, const WantedVec *wanted, Dwarf_Die *const *functions, Scope *positions);
