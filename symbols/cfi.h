/* Call frame information: the binary's .eh_frame first, then the .debug_frame of it or of its debug file. */
#pragma once

#include "symbols/dso_files.h"

/* The rules at an ELF address, for the caller to free, or NULL. The binary's lock must be held while they are used. */
Dwarf_Frame *cfi_find(DsoFiles *dso, uint64_t address);

/* The range of the .eh_frame entry around an address: the bounds of a function that has no symbol. */
bool cfi_range(DsoFiles *dso, uint64_t address, Range *range);
