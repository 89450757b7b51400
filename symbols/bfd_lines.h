/* Asks libbfd for the lines that a damaged line table did not give. Private to symbols/. */
#pragma once

#include "symbols/elf_file.h"
#include "symbols/resolved_location.h"

/* libbfd reads all of a file's DWARF for one question, so this is only for files with such a table,
 * which libbfd may not survive. It runs in a child process, so no worker may be running. */
void bfd_lines_fill(ResolvedLocation *locations, size_t count, const ElfFile *dwarf_file, Interner *strings);
