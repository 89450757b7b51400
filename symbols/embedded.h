/* Binaries that are mapped from inside a bigger file, such as a zip archive that stores them at whole pages. */
#pragma once

#include "symbols/dso_description.h"

/* Where the binary starts whose code is at `code_offset` of the file. 0 if that is an ELF file itself, or holds none.
 */
uint64_t embedded_binary_offset(const SearchOptions *search, const DsoOrigin *origin, const char *path);
