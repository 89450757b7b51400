/* Finds the instructions at which a function returns. Private to model/code/. */
#pragma once

#include "base/range.h"
#include "symbols/elf_file.h"

/* Appends their ELF addresses. `parts` is the function's code, with its entry at the start of the first. False if it
 * may also be left otherwise, as by a tail call, or if that cannot be told. */
bool function_find_returns(const ElfFile *file, const Ranges *parts, WordVec *returns);
