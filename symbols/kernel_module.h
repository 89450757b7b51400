/* A kernel module's names, and its ELF file placed where the module was loaded. Its addresses are runtime addresses.
 * Private to symbols/. */
#pragma once

#include "symbols/kernel.h"

/* Adds its symbols. Its file, if it has one, gets the addresses of its code sections, or is closed and set to NULL. */
void kernel_module_load(const DsoDescription *module, const ModuleIndex *index, ElfFile **file, SearchReport *report,
                        SymbolTable *symbols);
