/* Makes an address's symbol that of the function whose lines and inline chain it has.
 *
 * Linkers and compilers fold functions with equal code into one, which then has all their symbols. Aliases look the
 * same in a symbol table, but are one function, and its public name stays: malloc, not __libc_malloc. Private to
 * symbols/. */
#pragma once

#include "symbols/dso_files.h"

/* `suspects` are the offsets of the units that have one of the addresses, or have lost code to the linker. */
void name_folded_code(DsoFiles *dso, ResolvedLocation *locations, size_t count, Dwarf *dwarf, const WordVec *suspects,
                      Interner *strings);
