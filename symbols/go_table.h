/* What a Go binary's own tables tell of its functions, even when it is stripped. The module may be NULL. Addresses
 * are ELF addresses. */
#pragma once

#include "symbols/go_module.h"
#include "symbols/resolved_location.h"
#include "symbols/symbol_table.h"

/* The runtime's marks on a function. Go 1.16 has none. */
enum {
    GO_TOP_FRAME = 1, /* stacks end here */
    GO_WRITES_SP = 2, /* it moves the stack pointer in a way that the frame size does not follow */
};

/* How far the stack pointer is below where it was at the function's entry. These two are false outside Go code. */
bool go_frame_size(const GoModule *module, uint64_t address, uint32_t *size);
bool go_function_flags(const GoModule *module, uint64_t address, uint32_t *flags);

/* The names stay in the file. They lack the ".abi0" that some have in a symbol table. */
void go_add_symbols(const GoModule *module, SymbolTable *table);

/* Sets the scopes of those sorted locations in Go code that have none, or no line: Go's DWARF leaves out the
 * ends of some functions. False if the tables are damaged. */
bool go_find_scopes(const GoModule *module, bool skips_lines, ResolvedLocation *locations, size_t count,
                    Interner *strings);
