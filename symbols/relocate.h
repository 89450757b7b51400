/* Does for the debug sections of a kernel module what a linker does for those of a program. Private to symbols/. */
#pragma once

#include "symbols/elf_file.h"

/* NULL unless the file is relocatable and the section has some. */
const ElfSection *relocations_of(const ElfFile *file, const ElfSection *section);

/* Applies them to a copy of the section. Code lies at its section's sh_addr; if that is 0 it counts as discarded.
 * False if they are damaged, or for an unknown machine. */
bool relocate(const ElfFile *file, const ElfSection *relocations, uint8_t *bytes, size_t size);
