/* What a Go binary's own tables tell of its functions, even when it is stripped. Any thread may call these. Addresses
 * are ELF addresses. */
#pragma once

#include "symbols/dso_files.h"
#include "symbols/resolved_location.h"

/* The runtime's marks on a function. Go 1.16 has none. */
enum {
    GO_TOP_FRAME = 1, /* stacks end here */
    GO_WRITES_SP = 2, /* it moves the stack pointer in a way that the frame size does not follow */
    GO_ASSEMBLY = 4,
};

bool go_has_table(DsoFiles *dso);

/* How far the stack pointer is below where it was at the function's entry. These two are false outside Go code. */
bool go_frame_size(DsoFiles *dso, uint64_t address, uint32_t *size);
bool go_function_flags(DsoFiles *dso, uint64_t address, uint32_t *flags);

/* The names stay in the file. They lack the ".abi0" that some have in a symbol table. */
void go_add_symbols(DsoFiles *dso, SymbolTable *table);

/* Sets the scopes of those sorted locations in Go code that have none, or no line: Go's DWARF leaves out the
 * ends of some functions. False if the tables are damaged. */
bool go_find_scopes(DsoFiles *dso, ResolvedLocation *locations, size_t count, Interner *strings);
