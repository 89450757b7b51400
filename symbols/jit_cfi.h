/* The call frame information of the functions in a jitdump. */
#pragma once

#include "symbols/dso_files.h"

/* CPython's first tables for aarch64 count bytes where they mean instructions. Its trampolines are plain functions, so
 * their prologues tell as much. */
bool jit_cfi_yields_to_code(const DsoFiles *dso, uint64_t address);

/* As cfi_find, for a DSO that has a dump. */
Dwarf_Frame *jit_cfi_find(DsoFiles *dso, uint64_t address);
