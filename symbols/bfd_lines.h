/* Asks libbfd for the lines that a damaged line table did not give. */
#pragma once

#include "symbols/resolve.h"

/* libbfd reads all of a file's DWARF for one question, so this is only for files with such a table,
 * which libbfd may not survive. It runs in a child process, so no worker may be running. */
void bfd_lines_fill(ResolveRequest *request, const ElfFile *dwarf_file, Interner *strings);
