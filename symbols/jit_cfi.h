/* The call frame information of the functions in a jitdump. */
#pragma once

#include "symbols/dso_files.h"

/* As cfi_find, for a DSO that has a dump. */
Dwarf_Frame *jit_cfi_find(DsoFiles *dso, uint64_t address);
