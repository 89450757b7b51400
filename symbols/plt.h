/* Names for the stubs through which a binary calls other binaries. */
#pragma once

#include "symbols/symbol_table.h"

bool plt_section_holds(const ElfFile *file, uint64_t address);

/* Also true where stubs lie among ordinary code, as on ppc64. */
bool plt_may_hold(const ElfFile *file, uint64_t address);

/* Fills and finishes `stubs`. `functions` gives the names of the binary's own indirect functions. */
void plt_name_stubs(const ElfFile *file, const SymbolTable *functions, SymbolTable *stubs);

/* The same without libbfd, which may not know the file's architecture. */
void plt_name_stubs_from_relocations(const ElfFile *file, const SymbolTable *functions, SymbolTable *stubs);
