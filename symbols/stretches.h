/* Entries of a JIT map that overlap, because the runtime used its memory again. The later line wins. */
#pragma once

#include "symbols/symbol_table.h"

/* Makes the table's stretches, if any of its symbols overlap. Their names must lie in its text. */
void stretches_settle(SymbolTable *table);
const Symbol *stretches_find(const SymbolTable *table, uint64_t address);
